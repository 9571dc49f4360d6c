"""What the stores do in a few days, beside the price."""

import numpy as np

from gridbid.reports.figures.lettering import shortened
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BENCHMARK, COLOURS, INK, PRICE_LABEL
from gridbid.reports.market.view import MarketView
from gridbid.reports.page import Plate

EPISODES, MOST_PERIODS = 3, 288


def storage_plate(view: MarketView) -> Plate | None:
    if not (stores := sorted(view.market["storage"], key=lambda store: -store["power"])[: len(COLOURS)]):
        return None
    group, length = view.shown[0], view.market["periods"]
    periods = view.periods(group)
    length = min(length * (EPISODES if periods["period"].max() >= length else 1), MOST_PERIODS)
    stretch = (periods["period"] % length == 0).cumsum()
    widest = periods["price"].fillna(0).groupby(stretch).agg(np.ptp).idxmax()
    shown = periods[stretch == widest]
    edges = shown["period"].iloc[0] + np.arange(len(shown) + 1)
    sheet = Sheet(3, height=1.1)
    prices, flows, charges = sheet.panels
    for column, label, look in (
        ("price", "Price", {"color": INK}),
        ("competitive_price", "Competitive", BENCHMARK),
    ):
        prices.plot(edges, [*shown[column], shown[column].iloc[-1]], drawstyle="steps-post", **look)
        sheet.key(label, **look)
    for store, colour in zip(stores, COLOURS, strict=False):
        flows.stairs(shown[f"dispatch.{store['name']}"], edges, color=colour, linewidth=1.4)
        charges.plot(edges[:-1], shown[f"charge.{store['name']}"], color=colour)
        sheet.key(shortened(store["name"]), color=colour)
    sheet.label("Period", PRICE_LABEL)
    for panel, label in (flows, "Sold (MW)"), (charges, "Charge (MWh)"):
        panel.set(ylabel=label, xlim=prices.get_xlim())
    caption = f"The stores in the stretch with the widest range of prices. Below 0 they buy. {group.typical_label}."
    caption += f" It starts at {shown['time'].iloc[0]}." if "time" in shown else ""
    return Plate("storage", sheet.finish(), f"{caption} The charge is that at each period's start.{view.shown_note}")
