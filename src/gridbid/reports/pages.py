"""The report that belongs to a result."""

from pathlib import Path

from gridbid.reports.comparison.page import comparison_page
from gridbid.reports.comparison.tables import write_tables
from gridbid.reports.market.page import market_page
from gridbid.reports.page import Page, write_page
from gridbid.reports.team import team_page
from gridbid.runs.folder.results import Comparison, Run


def page_of(result: Run | Comparison) -> Page:
    if isinstance(result, Comparison):
        return comparison_page(result)
    return market_page(result) if result.manifest["kind"] == "market" else team_page(result)


def write_report(result: Run | Comparison) -> Path:
    if isinstance(result, Comparison):
        write_tables(result)
    return write_page(page_of(result), result.folder)
