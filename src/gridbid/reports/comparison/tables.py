"""A comparison's figures as rows of text, for the terminal, the report and the table files."""

from collections.abc import Sequence
from typing import Any

from gridbid.equilibrium.seeds.comparison import ENDS, MEASURES
from gridbid.reports.comparison.table_files import to_csv, to_latex, to_markdown
from gridbid.reports.wording import interval_text, number, signed
from gridbid.runs.folder.files import replace
from gridbid.runs.folder.results import Comparison

Rows = tuple[list[str], list[list[str]]]


def trained(summary: dict[str, Any]) -> list[dict[str, Any]]:
    return [variant for variant in summary["variants"] if "error" not in variant]


def means_table(summary: dict[str, Any], measures: Sequence[str]) -> Rows:
    variants = trained(summary)
    markets = all("equilibrium_seeds" in variant for variant in variants)
    rows = [
        [
            variant["name"],
            *(interval_text(variant[key]) for key in measures),
            *([f"{variant['equilibrium_seeds']} of {len(variant['seeds'])}"] if markets else []),
        ]
        for variant in variants
    ]
    return ["Variant", *(MEASURES[key] for key in measures), *(["In equilibrium"] if markets else [])], rows


def differences_table(summary: dict[str, Any], measures: Sequence[str]) -> Rows:
    rows = [
        [variant["name"], *(interval_text(variant["difference"][key], signed=True) for key in measures)]
        for variant in trained(summary)[1:]
    ]
    return ["Variant", *(MEASURES[key] for key in measures)], rows


def ends_table(summary: dict[str, Any]) -> Rows | None:
    """Each variant's lowest and highest equilibrium price, where they were solved."""

    def cell(variant: dict[str, Any], end: str) -> str:
        change = variant.get("difference_of_ends", {}).get(end)
        return number(variant.get(end)) + ("" if change is None else f" ({signed(change, variant[end])})")

    if all(variant.get(ENDS[0]) is None for variant in trained(summary)):
        return None
    rows = [[variant["name"], *(cell(variant, end) for end in ENDS)] for variant in trained(summary)]
    return ["Variant", "Lowest equilibrium price", "Highest equilibrium price"], rows


def write_tables(comparison: Comparison) -> None:
    summary, folder = comparison.summary, comparison.folder / "tables"
    folder.mkdir(exist_ok=True)
    for name, table, rows in (
        ("means", means_table, comparison.rows),
        ("differences", differences_table, comparison.difference_rows),
    ):
        replace(
            folder / f"{name}.csv", to_csv(list(rows[0]) if rows else ["variant"], [list(row.values()) for row in rows])
        )
        replace(folder / f"{name}.md", to_markdown(*table(summary, summary["measures"])))
        replace(folder / f"{name}.tex", to_latex(*table(summary, summary["measures"])))
