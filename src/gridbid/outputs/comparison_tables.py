"""A comparison's figures as rows of text, for the terminal, the report and the table files."""

from collections.abc import Sequence
from typing import Any

from gridbid.analysis.comparison import MEASURES
from gridbid.outputs.wording import interval_text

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
