"""Frozen policies in a new scenario, beside the one that they were trained in."""

from typing import Any

import numpy as np
import pandas as pd

from gridbid.reports.figures.load_levels import LOAD_LABELS, by_level
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import FAINT, GREY, INK, PRICE_LABEL
from gridbid.reports.figures.training import key_names
from gridbid.reports.market.view import ROUNDING, MarketView, varies
from gridbid.reports.page import Plate

TRAINED: dict[str, Any] = {"linestyle": "--", "marker": "x", "markersize": 3.5, "linewidth": 0.9}
NEW: dict[str, Any] = {"marker": "o", "markersize": 3.5}


def transfer_plate(view: MarketView) -> Plate:
    group, colours = view.shown[0], view.bidder_colours
    trained, new = view.run.trained_periods(group.typical["seed"]), view.periods(group)
    level = "load" if trained["load"].any() or new["load"].any() else "served"
    if not (varies(trained[level]) or varies(new[level])):
        return _paired(view, trained, new)
    # A price at the cap would flatten all the others.
    off_scale = ROUNDING if (new["unserved"] <= ROUNDING).any() else np.inf
    sheet = Sheet(1 + bool(colours), columns=2, height=2.4)
    for table, look in (trained, TRAINED), (new, NEW):
        load, prices = table[level].to_numpy(float), table["price"].mask(table["unserved"] > off_scale).to_numpy(float)
        sheet.panels[0].plot(*by_level(load, prices), color=INK if table is new else GREY, **look)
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
    caption += " Prices at the cap, where load is shed, are left out." * bool((new["unserved"] > off_scale).any())
    return Plate("against_training", sheet.finish(), caption)


def _paired(view: MarketView, trained: pd.DataFrame, new: pd.DataFrame) -> Plate:
    """Where demand has one level in each."""
    colours = view.bidder_colours
    sheet = Sheet(1 + bool(colours), columns=2, height=2.2)
    for side, column, colour in (0, "price", INK), *((1, f"bid.{name}", colour) for name, colour in colours.items()):
        sheet.panels[side].plot([trained[column].mean(), new[column].mean()], color=colour, **NEW)
    sheet.label("", PRICE_LABEL)
    for panel in sheet.panels:
        panel.update_datalim([(-0.3, 0), (1.3, 0)])
        panel.set_xticks([0, 1], ["Training scenario", "New scenario"])
    for panel in sheet.panels[1:]:
        panel.set_ylabel(view.bid_label)
    key_names(sheet, colours, 0)
    return Plate("against_training", sheet.finish(), f"Mean prices and bids. {view.shown[0].typical_label}.")
