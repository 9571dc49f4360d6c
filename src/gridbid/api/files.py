"""The verbs that read and write files, and compute nothing."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridbid.errors import InputError, suggest
from gridbid.runs.folder import files
from gridbid.runs.folder.results import Comparison, Run
from gridbid.study.loading import BUILT_IN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gridbid.readers.time.series import TimeSeries

PathLike = str | os.PathLike


def studies() -> dict[str, str]:
    """The built-in studies, each with its description."""
    first_lines = {name: path.read_text(encoding="utf-8").partition("\n")[0] for name, path in BUILT_IN.items()}
    return {name: line.removeprefix("description: ") for name, line in sorted(first_lines.items())}


def new(name: str, out: PathLike | None = None) -> Path:
    """Write a built-in study to a file to edit, with any tables in a folder beside it."""
    if name not in BUILT_IN:
        raise InputError(f"'{name}' is not a built-in study to start from. {suggest(name, BUILT_IN)}")
    path = Path(out or f"{name}.yaml")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if (tables := BUILT_IN[name].with_suffix("")).is_dir() and not path.exists():
            shutil.copytree(tables, path.with_name(name), copy_function=shutil.copyfile)
        with path.open("xb") as file:
            file.write(BUILT_IN[name].read_bytes())
    except OSError as error:
        raise InputError(
            f"{error.filename or path} cannot be written: {error.strerror}. Choose another place with --out."
        ) from None
    return path


def open_run(folder: PathLike) -> Run | Comparison:
    """The results in a folder that `train` or `compare` finished."""
    path = Path(folder).expanduser().absolute()
    return Comparison(path) if files.read_manifest(path)["kind"] == "comparison" else Run(path)


def trained_run(run: Run | PathLike) -> Run:
    opened = run if isinstance(run, Run | Comparison) else open_run(run)
    if isinstance(opened, Comparison):
        raise InputError(f"{opened.folder} is a comparison. Name one of the runs in its variants/ folder.")
    return opened


def report(run: Run | Comparison | PathLike) -> Path:
    """Draw the report and figures again."""
    opened = run if isinstance(run, Run | Comparison) else open_run(run)
    from gridbid.reports.pages import write_report

    with files.writing(opened.folder):
        return write_report(opened)


def figures(run: Run | Comparison | PathLike) -> dict[str, "Figure"]:
    """The report's figures, by name, to restyle or show in a notebook."""
    from gridbid.reports.pages import page_of

    return page_of(run if isinstance(run, Run | Comparison) else open_run(run)).figures


def series(source: Any, *, column: str | Sequence[str] = (), **options: Any) -> "TimeSeries":
    """Read a time series as a study would. The options are those of a series in a study file."""
    from gridbid.readers.time.series import read_series

    source = Path(source).expanduser() if isinstance(source, str | os.PathLike) else source
    return read_series(source, column=[column] if isinstance(column, str) else column, **options)
