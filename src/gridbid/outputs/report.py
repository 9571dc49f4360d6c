"""The report that belongs to a result."""

from pathlib import Path

from gridbid.outputs.comparison_report import comparison_page
from gridbid.outputs.comparison_tables import write_tables
from gridbid.outputs.market_report import market_page
from gridbid.outputs.page import Page, write_page
from gridbid.outputs.team_report import team_page
from gridbid.runs.results import Comparison, Run


def page_of(result: Run | Comparison) -> Page:
    if isinstance(result, Comparison):
        return comparison_page(result)
    return market_page(result) if result.manifest["kind"] == "market" else team_page(result)


def write_report(result: Run | Comparison) -> Path:
    if isinstance(result, Comparison):
        write_tables(result)
    return write_page(page_of(result), result.folder)
