"""The learned bids against what they answer to: the load, or the bidder's own cost."""

import numpy as np
from matplotlib.colors import CenteredNorm, SymLogNorm

from gridbid.reports.figures.bands import spread
from gridbid.reports.figures.lettering import shortened
from gridbid.reports.figures.load_levels import LOAD_LABELS, by_level
from gridbid.reports.figures.scales import FAR, spare_extremes
from gridbid.reports.figures.sheet import Sheet
from gridbid.reports.figures.style import BENCHMARK, COLOURS, FAINT, dashed
from gridbid.reports.figures.training import key_names
from gridbid.reports.market.view import MarketView, varies
from gridbid.reports.page import Plate

MOST_DOTS = 1500  # in a panel
MOST_NAMED_ROWS = 30


def bids_plate(view: MarketView) -> Plate | None:
    if not view.bidders:
        return None
    periods = view.periods(view.groups[0])
    if view.load_column != "load" and any(varies(periods[f"cost.{name}"]) for name in view.bidders):
        caption = "Each learned bid against the generator's own cost; a dot is a period."
        return Plate("bids_by_cost", _dots(view, None).finish(), caption + view.shown_note)
    if not view.load_column:
        return None
    if len(view.bidders) > len(COLOURS):
        caption = "How far each generator bids above or below its true-cost bid, by load."
        return Plate("bids_by_load", _heat_map(view, view.load_column).finish(), caption + view.shown_note)
    caption = "Each learned bid against load; a dot is a period. Far from the margin, many bids come to the same."
    return Plate("bids_by_load", _dots(view, view.load_column).finish(), caption + view.shown_note)


def _dots(view: MarketView, load: str | None) -> Sheet:
    sheet, colours = Sheet(len(view.shown), columns=2, height=2.5), view.bidder_colours
    for panel, group in zip(sheet.panels, view.shown, strict=True):
        periods = view.periods(group)
        bids, truths = (periods[[f"{key}.{name}" for name in view.bidders]].to_numpy() for key in ("bid", "true_bid"))
        costs = periods[[f"cost.{name}" for name in view.bidders]].to_numpy()
        across = np.broadcast_to(periods[[load]].to_numpy(), bids.shape) if load else costs
        one_truth = bool(np.ptp(truths) == 0 or (across == truths).all())
        for column, name in enumerate(view.bidders):
            rows = np.argsort(across[:, column])[spread(len(bids), max(MOST_DOTS // len(view.bidders), 10))]
            colour, size = colours.get(name, FAINT), 2.2 if len(rows) > 50 else 4
            panel.plot(
                across[rows, column], bids[rows, column], "o", c=colour, ms=size, mew=0, zorder=2 + (name in colours)
            )
            if not one_truth:
                panel.plot(*by_level(across[:, column], truths[:, column]), **dashed(colour))
        if one_truth:
            panel.plot([across.min(), across.max()], [truths.min(), truths.max()], zorder=4, **BENCHMARK)
        spare_extremes(panel, "y", view.ordinary_bid)
    key_names(sheet, colours, len(view.bidders) - len(colours))
    sheet.key("True-cost bid", **BENCHMARK)
    sheet.titles([group.typical_label for group in view.shown])
    sheet.same_heights()
    sheet.label(LOAD_LABELS[load] if load else "Own marginal cost at 0 MW (per MWh)", view.bid_label)
    return sheet


def _heat_map(view: MarketView, load: str) -> Sheet:
    sellers = view.run.peak(view.groups[0].typical["seed"])["sellers"]
    first_costs = dict(zip(sellers["generator"][::-1], sellers["cost"][::-1], strict=True))
    names = sorted(view.bidders, key=first_costs.__getitem__)
    named = len(names) <= MOST_NAMED_ROWS and len(view.shown) == 1
    sheet = Sheet(len(view.shown), columns=2, height=max(2.6, 0.14 * len(names) * named))
    maps = []
    for group in view.shown:
        periods = view.periods(group)
        bids, truths = (periods[[f"{key}.{name}" for name in names]].to_numpy() for key in ("bid", "true_bid"))
        maps.append(by_level(periods[load].to_numpy(), bids - truths))
    most = max(np.abs(excess).max() for _, excess in maps) or 1
    far = most > FAR * view.ordinary_bid > 0
    scale = SymLogNorm(view.ordinary_bid / 2, vmin=-most, vmax=most) if far else CenteredNorm(halfrange=most)
    for panel, (levels, excess) in zip(sheet.panels, maps, strict=True):
        rows = np.arange(1, len(names) + 1)
        cells = panel.pcolormesh(levels, rows, excess.T, cmap="RdBu_r", norm=scale, shading="nearest", rasterized=True)
        if named:
            panel.set_yticks(rows, [shortened(name) for name in names])
    sheet.colour_bar(cells, view.bid_label.replace("Bid", "Excess bid"))
    sheet.titles([group.typical_label for group in view.shown])
    sheet.label(LOAD_LABELS[load], "Generators, from the cheapest up")
    return sheet
