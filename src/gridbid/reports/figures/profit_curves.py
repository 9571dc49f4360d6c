"""Each firm's profit against its own bid in the peak period, its rivals' bids held still."""

from typing import Any

import numpy as np

from gridbid.reports.figures.scales import spare_extremes
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BLUE, PROFIT_LABEL, RED
from gridbid.reports.market.view import MarketView, is_short
from gridbid.reports.page import Plate

MOST_PANELS = 9
LEARNED: dict[str, Any] = {"color": RED, "marker": "o", "markersize": 5, "linestyle": ""}


def profit_curves_plate(view: MarketView) -> Plate | None:
    group = view.shown[0]
    peak = view.run.peak(group.typical["seed"])
    curves = peak["profit_curves"]
    if not curves:
        return None
    if len(curves) > MOST_PANELS:
        worst = group.typical["worst_firm"]
        curves = sorted(curves, key=lambda curve: (curve["firm"] != worst, -np.ptp(curve["profits"])))[:MOST_PANELS]
    sheet = Sheet(len(curves), columns=2 if len(curves) == 4 else 3, height=1.25 if len(curves) > 3 else 1.7)
    for panel, curve in zip(sheet.panels, curves, strict=True):
        panel.plot(*zip(*sorted(zip(curve["bids"], curve["profits"], strict=True)), strict=True), color=BLUE)
        panel.plot(curve["learned_bid"], curve["learned_profit"], clip_on=False, **LEARNED)
        spare_extremes(panel, "x", view.ordinary_bid)
    sheet.titles([": ".join(dict.fromkeys([curve["firm"], curve["generator"]])) for curve in curves])
    sheet.key("Profit at each bid", color=BLUE)
    sheet.key(f"Learned bid ({group.typical_label.lower()})", **LEARNED)
    sheet.label(view.bid_label, PROFIT_LABEL)
    caption = (
        "Each firm's profit in the peak period if it alone changed its bid. "
        "In an equilibrium every dot is at the top of its curve."
    )
    if is_short(peak):
        caption += " Load is shed in this period, so the cap sets the price."
    if len(view.bidders) > len(view.market["firms"]):
        caption += " A firm with several units moves the bid of its largest."
    if len(curves) < len(view.market["firms"]):
        caption += f" Shown are the {len(curves)} large firms whose bids matter most."
    return Plate("profit_curves", sheet.finish(), caption + view.shown_note * (not group.settled))
