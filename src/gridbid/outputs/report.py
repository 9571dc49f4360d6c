"""The HTML report and its figures."""

from pathlib import Path
from typing import Any

from gridbid.runs.results import Run


def draw_figures(run: Run) -> dict[str, Any]:
    return {}


def write_report(run: Run) -> Path:
    return run.folder / "report.html"
