"""The report of a comparison, with its tables as files."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridbid.equilibrium.seeds.comparison import ENDS, MEASURES
from gridbid.equilibrium.seeds.statistics import excludes_zero
from gridbid.reports.comparison.tables import differences_table, ends_table, means_table, trained
from gridbid.reports.figures.bands import band
from gridbid.reports.figures.lettering import shortened
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BLUE, COLOURS, FAINT, GREY, paper_style
from gridbid.reports.page import Finding, Page, Plate, Section, Table
from gridbid.reports.wording import counted, interval_text, listed, number, signed
from gridbid.runs.folder.results import Comparison, Run

MOST_FINDINGS = 8
MOST_DRAWN = 40
COLUMNS = 3  # measures in one table of the page
ENDS_CAPTION = "Equilibrium prices worked out without learning, and in brackets each less the baseline's."
MONITORED = {
    "lerner_index": "Lerner index",
    "hhi": "HHI",
    "residual_supply_index": "Residual supply index",
    "pivotal_share": "Pivotal share",
    "withheld_mw": "Withheld MW",
    "buyers_extra_cost": "Buyers' extra cost",
    "welfare_lost": "Welfare lost",
}


def comparison_page(comparison: Comparison) -> Page:
    summary, variants = comparison.summary, trained(comparison.summary)
    cautions = [Finding("Take care.", text, caution=True) for text in summary["cautions"][: 2 * MOST_FINDINGS]]
    if not variants:
        return Page(summary["study"], "No variant could be trained.", cautions, [])
    measures = summary["measures"]
    parts = [measures[first : first + COLUMNS] for first in range(0, len(measures), COLUMNS)]
    with paper_style():
        plates = (
            _intervals_plate(variants[:MOST_DRAWN], measures[0]),
            _training_plate(comparison, variants, measures[0]),
        )
    means = [Table("Means over seeds, with 95% intervals.", *means_table(summary, part)) for part in parts]
    ends = ends_table(summary)
    caption = f"Each variant less the baseline ({summary['baseline']}), seed by seed, with 95% intervals."
    sections = [
        Section("Outcomes", [plates[0], *means, ends and Table(ENDS_CAPTION, *ends), _monitor_table(variants)]),
        Section(
            "Paired differences", [Table(caption, *differences_table(summary, part)) for part in parts if variants[1:]]
        ),
        Section("Training", [plates[1]]),
        Section(
            "Runs",
            [
                Table(
                    "To draw a variant's own report, run gridbid report on its folder.",
                    ["Variant", "Folder"],
                    [[v["name"], v["folder"]] for v in variants],
                    (0, 1),
                )
            ],
        ),
    ]
    seeds = counted(len(variants[0]["seeds"]), "seed")
    subtitle = f"{counted(len(summary['variants']), 'variant')}, each retrained on the same {seeds} and draws."
    footer = "Money is per hour and prices are per MWh, weighted by load. tables/ has CSV, Markdown and LaTeX."
    return Page(summary["study"], subtitle, [*_findings(variants, measures[0]), *cautions], sections, footer)


def _findings(variants: Sequence[dict[str, Any]], key: str) -> list[Finding]:
    word, first = MEASURES[key].lower(), variants[0]
    findings = [Finding(f"The baseline, {first['name']}, has a {word} of {interval_text(first[key])}.")]
    for variant in variants[1 : 1 + MOST_FINDINGS]:
        change = variant["difference"][key]
        if change["mean"] is None:
            continue
        share = f", or {100 * change['mean'] / abs(first[key]['mean']):+.1f}%" if first[key]["mean"] else ""
        detail, verb = f"{interval_text(change, signed=True)}{share}.", "raises" if change["mean"] > 0 else "lowers"
        if ends := variant.get("difference_of_ends"):
            low, high = (signed(ends[end], variant[end]) for end in ENDS)
            detail += f" The lowest equilibrium price changes by {low}, and the highest by {high}."
        if variant.get("within_equilibrium_range"):
            headline = f"{variant['name']} differs in price by no more than the market's own equilibria do:"
        elif change["low"] is None:
            headline = f"{variant['name']} differs in {word}, untested with one seed:"
        else:
            headline = f"{variant['name']} {verb if excludes_zero(change) else 'makes no clear change to'} the {word}:"
        findings.append(Finding(headline, detail))
    if bound := [variant["name"] for variant in variants if any(seed.get("range_binds") for seed in variant["seeds"])]:
        detail = (
            "A firm would gain by an offer between the price floor and cap that the range or form of bids rules out."
        )
        findings.insert(0, Finding(f"The bid range decides the result of {listed(bound)}.", detail, caution=True))
    return findings


def _monitor_table(variants: Sequence[dict[str, Any]]) -> Table | None:
    def mean(variant: dict[str, Any], key: str) -> str:
        values = [seed["monitor"][key] for seed in variant["seeds"]]
        return number(None if None in values else float(np.mean(values)), 3)

    if "monitor" not in variants[0]["seeds"][0]:
        return None
    rows = [[variant["name"], *(mean(variant, key) for key in MONITORED)] for variant in variants]
    return Table("A market monitor's figures, as means over seeds.", ["Variant", *MONITORED.values()], rows)


def _intervals_plate(variants: Sequence[dict[str, Any]], key: str) -> Plate:
    sheet = Sheet(height=0.34 * len(variants) + 0.3)
    panel = sheet.panels[0]
    dots: dict[str, Any] = {"marker": "o", "linestyle": "", "color": GREY, "markersize": 3.5}
    for row, variant in enumerate(variants):
        for seed in variant["seeds"]:
            if seed[key] is not None:
                panel.plot(
                    seed[key], row + 0.22, markerfacecolor=GREY if seed.get("equilibrium", True) else "none", **dots
                )
        if (found := variant[key])["mean"] is not None:
            panel.plot(found["mean"], row, "D", color=BLUE)
        if found["low"] is not None:
            panel.plot([found["low"], found["high"]], [row, row], color=BLUE)
    panel.set_yticks(range(len(variants)), [shortened(variant["name"], 2.8) for variant in variants])
    panel.set_ylim(len(variants) - 0.4, -0.6)
    sheet.key("Mean and 95% interval", color=BLUE, marker="D")
    sheet.key("Seed", **dots)
    if any(not seed.get("equilibrium", True) for variant in variants for seed in variant["seeds"]):
        sheet.key("Seed without an equilibrium", markerfacecolor="none", **dots)
    sheet.label(MEASURES[key], "")
    return Plate("variants", sheet.finish(), f"{MEASURES[key]} under each variant.")


def _training_plate(comparison: Comparison, variants: Sequence[dict[str, Any]], key: str) -> Plate:
    sheet = Sheet(height=2.2)
    for index, variant in enumerate(variants[:MOST_DRAWN]):
        colour = COLOURS[index] if index < len(COLOURS) else FAINT
        if found := band(Run(comparison.folder / variant["folder"]).training, range(len(variant["seeds"])), [key]):
            found.draw(sheet.panels[0], 0, colour)
        if index <= len(COLOURS):
            sheet.key(shortened(variant["name"], 2.6) if index < len(COLOURS) else "Others", color=colour)
    sheet.label("Episode", MEASURES[key])
    return Plate("training", sheet.finish(), "Medians over seeds, with bands from the lowest seed to the highest.")
