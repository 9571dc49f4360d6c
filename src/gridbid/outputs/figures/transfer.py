"""Frozen policies in a new scenario, beside the one that they were trained in."""

from typing import Any

from gridbid.outputs.figures.load_levels import LOAD_LABELS, by_level
from gridbid.outputs.figures.sheet import Sheet
from gridbid.outputs.figures.style import FAINT, GREY, INK, PRICE_LABEL
from gridbid.outputs.figures.training import key_names
from gridbid.outputs.market_view import MarketView
from gridbid.outputs.page import Plate

TRAINED: dict[str, Any] = {"linestyle": "--", "marker": "x", "markersize": 3.5, "linewidth": 0.9}
NEW: dict[str, Any] = {"marker": "o", "markersize": 3.5}


def transfer_plate(view: MarketView) -> Plate:
    group, colours = view.shown[0], view.bidder_colours
    trained, new = view.run.trained_periods(group.typical["seed"]), view.periods(group)
    level = "load" if trained["load"].any() or new["load"].any() else "served"
    sheet = Sheet(1 + bool(colours), columns=2, height=2.4)
    for table, look in (trained, TRAINED), (new, NEW):
        load = table[level].to_numpy(float)
        sheet.panels[0].plot(
            *by_level(load, table["price"].to_numpy(float)), color=INK if table is new else GREY, **look
        )
        for name, colour in colours.items():
            sheet.panels[1].plot(*by_level(load, table[f"bid.{name}"].to_numpy(float)), color=colour, **look)
    for panel in sheet.panels:
        panel.axvspan(trained[level].min(), trained[level].max(), color=FAINT, alpha=0.25, linewidth=0, zorder=0)
    sheet.key("Training scenario", color=GREY, **TRAINED)
    sheet.key("New scenario", color=INK, **NEW)
    key_names(sheet, colours, 0)
    sheet.label(LOAD_LABELS[level], PRICE_LABEL)
    for panel in sheet.panels[1:]:
        panel.set_ylabel(view.bid_label)
    caption = (
        f"Mean prices and bids by level of demand. The shading is the range that training met. {group.typical_label}."
    )
    return Plate("against_training", sheet.finish(), caption)
