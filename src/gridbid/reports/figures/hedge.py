"""The equilibrium price against the share that the firms have sold forward."""

from typing import Any

from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BLUE, INK, PRICE_LABEL
from gridbid.reports.market.view import MarketView
from gridbid.reports.page import Plate

SOLVED: dict[str, Any] = {"color": INK, "marker": "D", "markersize": 4}
COMPETITIVE: dict[str, Any] = {"color": INK, "linestyle": ":"}
LEARNED: dict[str, Any] = {"color": BLUE, "marker": "o", "linestyle": ""}


def hedge_plate(view: MarketView) -> Plate | None:
    if len(points := view.price_by_hedge) < 2:
        return None
    sheet, competitive = Sheet(height=1.8), view.run.summary["benchmarks"]["competitive"]["price"]
    panel = sheet.panels[0]
    panel.plot([100 * point["hedge"] for point in points], [point["price"] for point in points], **SOLVED)
    panel.axhline(competitive, **COMPETITIVE)
    sheet.key("Lowest solved equilibrium", **SOLVED)
    sheet.key("Competitive", **COMPETITIVE)
    if not isinstance(hedge := view.market["hedge"], dict):
        prices = [outcome["price"] for outcome in view.outcomes]
        panel.plot([100 * hedge] * len(prices), prices, **LEARNED)
        sheet.key("Learned", **LEARNED)
    sheet.label("Sold forward (% of competitive output)", PRICE_LABEL)
    caption = "The price if every strategic firm has sold the same share of its competitive output forward."
    return Plate("hedge", sheet.finish(), caption)
