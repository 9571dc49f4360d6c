"""The report of a collusion test."""

from typing import Any

import numpy as np

from gridbid.equilibrium.collusion.verdict import MEANINGS
from gridbid.reports.figures.lettering import shortened
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BENCHMARK, COLOURS, PRICE_LABEL, paper_style
from gridbid.reports.page import Finding, Page, Plate, Section, Table
from gridbid.reports.wording import collusion_lines, counted, number

SHOWN_PERIODS = 20
MOST_ROWS = 200
PANELS = {
    "price": PRICE_LABEL,
    "profit_change": "Deviator's profit (change per hour)",
    "own_bid_change": "Deviator's bid (change, share of range)",
    "rival_bid_change": "Rivals' bids (change, share of range)",
}


def collusion_page(found: dict[str, Any]) -> Page:
    seeds = found["seeds"]
    by_seed = [
        [
            str(seed["seed"]),
            seed["verdict"].replace("_", " "),
            number(seed["price"]),
            *(number(seed[key], 2) for key in ("profit_index", "untrained_profit_index")),
        ]
        for seed in seeds
    ]
    by_firm = [
        [
            str(seed["seed"]),
            firm,
            *(number(deviation[key], 3) for key in ("gain", "later_loss", "net_gain")),
            *("yes" if deviation[key] else "no" for key in ("tempted", "punished", "pays", "returns")),
        ]
        for seed in seeds
        for firm, deviation in seed["deviations"].items()
    ]
    kinds = [verdict for verdict in MEANINGS if found["verdicts"][verdict]]
    with paper_style():
        plates = [_impulse_plate(next(seed for seed in seeds if seed["verdict"] == verdict)) for verdict in kinds]
    index = (
        "The profit index is 0 at the one-period Nash equilibrium and 1 at the cartel. "
        "Alone it proves nothing: untrained bidders score on it too."
    )
    caption = "A firm is tempted if its gain is above its tolerance. The net gain is discounted as in training."
    headers = ["Seed", "Firm", "Gain", "Later loss", "Net gain", "Tempted", "Punished", "Pays", "Play returns"]
    sections = [
        Section(
            "Verdicts", [Table(index, ["Seed", "Verdict", "Price", "Profit index", "Untrained index"], by_seed, (1,))]
        ),
        Section("Forced deviations", [*plates, Table(caption, headers, by_firm[:MOST_ROWS], (1,))]),
    ]
    subtitle = f"{counted(len(seeds), 'seed')}, trained with a discount of {found['discount']:g}."
    return Page(
        f"Collusion test of {found['study']}", subtitle, [Finding(*line) for line in collusion_lines(found)], sections
    )


def _impulse_plate(seed: dict[str, Any]) -> Plate:
    deviations = sorted(seed["deviations"].items(), key=lambda entry: -entry[1]["gain"])[: len(COLOURS) - 1]
    sheet, periods = Sheet(len(PANELS), columns=2, height=1.5), np.arange(-1, SHOWN_PERIODS)
    for panel, key in zip(sheet.panels, PANELS, strict=True):
        calm = np.array(seed["undisturbed_price"][:SHOWN_PERIODS]) * (key == "price")
        for (_, deviation), colour in zip(deviations, COLOURS, strict=False):
            panel.plot(periods, [calm[0], *deviation[key][:SHOWN_PERIODS]], color=colour, marker="o", markersize=2)
        panel.plot(periods, [calm[0], *calm], **BENCHMARK)
        panel.set_xticks(range(0, SHOWN_PERIODS, 5))
    for (firm, _), colour in zip(deviations, COLOURS, strict=False):
        sheet.key(f"{shortened(firm)} deviates", color=colour)
    sheet.key("Undisturbed", **BENCHMARK)
    sheet.titles(list(PANELS.values()))
    sheet.label("Periods after the deviation", "")
    caption = (
        f"Seed {seed['seed']} ({seed['verdict'].replace('_', ' ')}): "
        "one firm plays its best one-period bid in period 0, and then its policy again."
    )
    return Plate(f"impulse_response_{seed['verdict']}", sheet.finish(), caption)
