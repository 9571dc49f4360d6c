"""Prices and gaps by load level, and the price duration curve."""

import numpy as np
import pandas as pd

from gridbid.reports.figures.bands import spread
from gridbid.reports.figures.scales import spare_extremes
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BENCHMARK, COLOURS, PRICE_LABEL
from gridbid.reports.market.view import ROUNDING, MarketView
from gridbid.reports.page import Plate
from gridbid.reports.wording import counted

LEVELS = 24
MOST_STEPS = 1000
RARE = 0.05  # of the periods
LOAD_LABELS = {"load": "Load (MW)", "served": "Demand served (MW)"}


def by_level(load: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean load and values in equally wide bands of load. Rows with a missing value are left out."""
    known = np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
    levels = np.digitize(load, np.linspace(load.min(), load.max(), LEVELS + 1)[1:-1])
    bands = [known & (levels == level) for level in np.unique(levels[known])]
    return np.array([load[rows].mean() for rows in bands]), np.array([values[rows].mean(axis=0) for rows in bands])


def _rare_shortages(periods: pd.DataFrame) -> pd.Series:
    """A few periods at the price cap would flatten all the others."""
    short = periods["unserved"] > ROUNDING
    return short & (short.mean() < RARE)


def _shortage_note(view: MarketView, fate: str) -> str:
    count = sum(int(_rare_shortages(view.periods(group)).sum()) for group in view.shown)
    return f" {fate}: {counted(count, 'period')} in which load is shed at the price cap." * bool(count)


def load_levels_plate(view: MarketView) -> Plate | None:
    if not view.load_column:
        return None
    sheet = Sheet(2, columns=2)
    prices, gaps = sheet.panels
    for group, colour in zip(view.shown, COLOURS, strict=False):
        periods = view.periods(group)[~_rare_shortages(view.periods(group))]
        load = periods[view.load_column].to_numpy()
        gap = periods[[f"gain.{firm}" for firm in view.market["firms"]]].to_numpy(float).sum(axis=1)
        for panel, values in (prices, periods["price"].to_numpy(float)), (gaps, gap):
            panel.plot(*by_level(load, values), color=colour, marker="o", markersize=2.5)
        sheet.key(group.typical_label, color=colour, marker="o", markersize=2.5)
    prices.plot(*by_level(load, periods["competitive_price"].to_numpy(float)), **BENCHMARK)
    spare_extremes(prices, "y", view.ordinary_price)
    gaps.update_datalim([(load.mean(), 0)])
    sheet.key("Competitive", **BENCHMARK)
    sheet.label(LOAD_LABELS[view.load_column], PRICE_LABEL)
    gaps.set_ylabel("Nash gap (per hour)")
    caption = "The mean price and Nash gap at each level of load. A small gap overall can hide a large one at the peak."
    return Plate("load_levels", sheet.finish(), caption + _shortage_note(view, "Left out") + view.shown_note)


def price_duration_plate(view: MarketView) -> Plate | None:
    first = view.periods(view.shown[0])
    if first["price"].count() < 2 or (first[["price", "competitive_price"]].round(6).nunique() < 2).all():
        return None
    sheet = Sheet(height=1.9)
    curves = [
        (group.typical_label, view.periods(group)["price"], {"color": colour})
        for group, colour in zip(view.shown, COLOURS, strict=False)
    ]
    for label, column, look in [*curves, ("Competitive", first["competitive_price"], BENCHMARK)]:
        prices = np.sort(column.dropna().to_numpy(float))[::-1]
        if len(prices):
            rows = spread(len(prices), MOST_STEPS)
            shares = [*(100 * rows / len(prices)), 100]
            sheet.panels[0].plot(shares, [*prices[rows], prices[-1]], drawstyle="steps-post", **look)
            sheet.key(label, **look)
    tables = [view.periods(group) for group in view.shown]
    spare_extremes(sheet.panels[0], "y", view.ordinary_price)
    if any(_rare_shortages(table).any() for table in tables):
        usual = pd.concat(table.loc[~_rare_shortages(table), ["price", "competitive_price"]] for table in tables)
        low, high = usual.min().min(), usual.max().max()
        margin = 0.08 * (high - low) or 1
        sheet.panels[0].set_ylim(low - margin, high + margin)
    sheet.label("Periods with at least this price (%)", PRICE_LABEL)
    caption = f"The price duration curve over {len(first):,} periods, beside the competitive one on the same draws."
    return Plate("price_duration", sheet.finish(), caption + _shortage_note(view, "Off the scale") + view.shown_note)
