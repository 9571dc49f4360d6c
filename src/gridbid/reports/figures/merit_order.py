"""Offers, true costs and demand in the peak period."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from gridbid.reports.figures.lettering import inches, shortened
from gridbid.reports.figures.scales import spare_extremes
from gridbid.reports.figures.sheet import WIDTH, Sheet
from gridbid.reports.figures.style import BENCHMARK, BLUE, GREEN, INK, PRICE_LABEL, RED
from gridbid.reports.market.view import MarketView, is_short
from gridbid.reports.page import Plate
from gridbid.reports.wording import number

BLOCK = "#CFE3F0"
COST: dict[str, Any] = {"color": RED, "linewidth": 1.3}
DEMAND: dict[str, Any] = {"color": GREEN, "linestyle": "-."}


def offer_curve(low: np.ndarray, high: np.ndarray, price: np.ndarray, slope: np.ndarray) -> tuple[np.ndarray, ...]:
    """The corners, as MW and price, of the segments added up side by side."""
    corners = np.unique([price + slope * low, price + slope * high])[:, None]
    sloped = np.clip((corners - price) / np.where(slope > 0, slope, 1), low, high)
    before, after = (
        np.where(slope > 0, sloped, np.where(taken, high, low)).sum(axis=1)
        for taken in (price < corners, price <= corners)
    )
    return np.column_stack([before, after]).ravel(), np.repeat(corners, 2)


def merit_order_plate(view: MarketView) -> Plate:
    sheet = Sheet(len(view.shown), columns=2, height=2.4)
    peaks = [view.run.peak(group.typical["seed"]) for group in view.shown]
    flat = not any(any(peak["sellers"]["slope"]) for peak in peaks)
    for panel, peak in zip(sheet.panels, peaks, strict=True):
        sellers = {key: np.array(values) for key, values in peak["sellers"].items()}
        low, high = sellers["low"], sellers["high"]
        panel.plot(*offer_curve(low, high, sellers["price"], sellers["slope"]), color=BLUE, zorder=3)
        if not flat:
            panel.plot(*offer_curve(low, high, sellers["cost"], sellers["cost_slope"]), **COST)
        # A price at the cap would flatten the offers.
        if peak["price"] is not None and not is_short(peak):
            panel.axhline(peak["price"], zorder=4, **BENCHMARK)
        if flat:
            _draw_blocks(panel, sellers, WIDTH / sheet.columns - 0.9)
        spare_extremes(panel, "y", view.ordinary_price)
        _draw_demand(panel, peak)
    sheet.key("Offers", Patch(facecolor=BLOCK, edgecolor=BLUE) if flat else None, color=BLUE)
    sheet.key("True marginal cost", **COST)
    sheet.key("Demand", **DEMAND)
    if not all(map(is_short, peaks)):
        one_price = view.market["pricing"] == "uniform" and not view.market["lines"]
        sheet.key("Price" if one_price else "Mean price paid", **BENCHMARK)
    sheet.titles([group.typical_label for group in view.shown])
    sheet.label("Cumulative output (MW)", PRICE_LABEL)
    caption = "The merit order in the period when most is served."
    if shortage := next(filter(is_short, peaks), None):
        caption += f" Where load is shed, the price ({number(shortage['price'])}) is left off the scale."
    caption += " Demand is net of what the stores sell." * bool(view.market["storage"])
    caption += " Each block has its own marginal cost drawn across it." * flat
    caption += " The curves ignore line limits, so they need not cross at the price." * bool(view.market["lines"])
    return Plate("merit_order", sheet.finish(), caption + view.shown_note)


def _draw_blocks(panel: Axes, sellers: dict[str, np.ndarray], panel_inches: float) -> None:
    """Must-run output comes first, whatever its price, so the blocks start after it."""
    order = np.argsort(sellers["price"], kind="stable")
    low, high, price, cost, slope = (sellers[key][order] for key in ("low", "high", "price", "cost", "cost_slope"))
    ends = low.sum() + np.cumsum(high - low)
    starts, base = ends - (high - low), min(0.0, 1.2 * price.min(), 1.2 * cost.min())
    blocks = [[(a, base), (a, top), (b, top), (b, base)] for a, b, top in zip(starts, ends, price, strict=True)]
    costs = np.stack([np.column_stack([starts, cost + slope * low]), np.column_stack([ends, cost + slope * high])], 1)
    panel.add_collection(PolyCollection(blocks, facecolors=BLOCK, edgecolors="white", linewidths=0.5))
    panel.add_collection(LineCollection(list(costs), zorder=3, **COST))
    panel.autoscale_view()
    panel.set_ylim(bottom=base)
    for name, start, end in zip(sellers["generator"][order], starts, ends, strict=True):
        room, label = (
            panel_inches * (end - start) / (1.1 * ends[-1] - min(starts[0], 0) or 1),
            shortened(str(name), 1.1),
        )
        if room > 0.13:
            text = panel.text((start + end) / 2, 0.03, label, transform=panel.get_xaxis_transform(), zorder=5)
            text.set(rotation=0 if inches(label) < room else 90, ha="center", va="bottom", color=INK)
            text.set_bbox({"facecolor": BLOCK, "linewidth": 0, "pad": 0.5})


def _draw_demand(panel: Axes, peak: dict[str, Any]) -> None:
    buyers = [np.array(peak["buyers"][key]) for key in ("low", "high", "price", "slope")]
    load = peak["load"] - peak["from_storage"]
    if not len(buyers[0]):
        panel.axvline(load, zorder=4, **DEMAND)
    else:
        bought, prices = offer_curve(*buyers)
        right, (bottom, top) = max(panel.get_xlim()[1], 1.05 * peak["served"]), panel.get_ylim()
        top = max(top, min(prices[-1], 2 * top))
        panel.plot([*(load - bought), load], [*prices, max(top, prices[-1])], **DEMAND)
        panel.set(xlim=(None, right), ylim=(bottom - 0.1 * (top - bottom), top))
    panel.set_xlim(left=min(0.0, sum(peak["sellers"]["low"]), load))
