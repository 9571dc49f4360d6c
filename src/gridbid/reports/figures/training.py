"""A market over training: gap, price, and what each bidder did."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from gridbid.reports.figures.bands import Band, band
from gridbid.reports.figures.lettering import shortened
from gridbid.reports.figures.sheet import Sheet, log_scale
from gridbid.reports.figures.style import BENCHMARK, COLOURS, FAINT, GREY, PRICE_LABEL, PROFIT_LABEL, dashed
from gridbid.reports.market.view import MOST_SHOWN, MarketView
from gridbid.reports.page import Plate
from gridbid.reports.wording import counted

LOG_RANGE = 1e6  # a log axis cannot show zero, so smaller values lie this far below the largest


def training_plates(view: MarketView) -> list[Plate]:
    firms, bidders, published = view.market["firms"], view.bidders, view.market["reference_bids"]
    by_bidder, by_firm = (bidders, view.bidder_colours), (firms, view.firm_colours)
    drawn = {
        "gap": (
            _gap(view),
            "The Nash gap: what the firms could gain by changing their bids, one firm at a time. "
            "Gaps below a millionth of the largest are drawn at that level.",
        ),
        "price": (_price(view), "The price without exploration."),
        "bids": (
            _by_name(view, "bid", view.bid_label, *by_bidder, published),
            "Each generator's mean bid."
            + " Dashed lines are the study's reference bids; of a range, the nearer end." * bool(published),
        ),
        "profit": (_by_name(view, "profit", PROFIT_LABEL, *by_firm), "Each strategic firm's profit."),
        "win_rate": (
            _by_name(view, "win_rate", "Win rate (share of periods)", *by_bidder),
            "How often each generator runs above its least output.",
        ),
        "q": (_by_name(view, "q", "Mean Q (scaled reward)", *by_firm), "The value that each critic expects."),
        "critic_loss": (
            _by_name(view, "critic_loss", "Critic loss (scaled reward²)", *by_firm),
            "Each critic's error. A low loss does not show an equilibrium; the gap does.",
        ),
    }
    return [Plate(f"training_{name}", figure, caption) for name, (figure, caption) in drawn.items() if figure]


def _seed_sets(view: MarketView) -> dict[str, list[int]]:
    """Different equilibria never share a band."""
    everyone = [outcome["seed"] for outcome in view.outcomes]
    if len(view.equilibria) < 2:
        return {"Learned": everyone}
    apart = view.equilibria[: MOST_SHOWN - (len(view.groups) > MOST_SHOWN or not view.groups[-1].settled)]
    sets = {group.label: [outcome["seed"] for outcome in group.outcomes] for group in apart}
    unsettled = [outcome["seed"] for outcome in view.outcomes if outcome["verdict"] != "equilibrium"]
    sets |= {"No equilibrium": unsettled} if unsettled else {}
    return {f"{label} ({counted(len(seeds), 'seed')})": seeds for label, seeds in sets.items()}


def _bands(view: MarketView, columns: Sequence[str]) -> dict[str, Band]:
    bands = {label: band(view.run.training, seeds, columns) for label, seeds in _seed_sets(view).items()}
    return {label: found for label, found in bands.items() if found}


def _above_zero(bands: dict[str, Band], level: float = 0) -> dict[str, Band]:
    floor = (max(level, *(np.nanmax(found.high, initial=0) for found in bands.values())) or 1) / LOG_RANGE
    return {
        label: Band(found.episodes, *(np.maximum(values, floor) for values in found[1:]))
        for label, found in bands.items()
    }


def _beside_level(bands: dict[str, Band], level: float | None, level_name: str, label: str) -> Sheet:
    sheet = Sheet(height=1.8)
    for (name, found), colour in zip(bands.items(), COLOURS, strict=False):
        found.draw(sheet.panels[0], 0, colour)
        sheet.key(name, color=colour)
    if level is not None:
        sheet.panels[0].axhline(level, **BENCHMARK)
        sheet.key(level_name, **BENCHMARK)
    sheet.label("Episode", label)
    return sheet


def _gap(view: MarketView) -> Figure | None:
    """In money, since truthful bidding often leaves no profit to take a percentage of."""
    if not (bands := _bands(view, ["nash_gap"])):
        return None
    truthful = float(np.mean([outcome["truthful"]["nash_gap"] for outcome in view.outcomes]))
    sheet = _beside_level(_above_zero(bands, truthful), truthful or None, "Truthful bidding", "Nash gap (per hour)")
    log_scale(sheet.panels[0])
    return sheet.finish()


def _price(view: MarketView) -> Figure | None:
    if not (bands := _bands(view, ["price"])):
        return None
    return _beside_level(bands, view.run.summary["competitive_price"], "Competitive", PRICE_LABEL).finish()


def _by_name(
    view: MarketView,
    key: str,
    label: str,
    names: list[str],
    colours: dict[str, str],
    levels: Mapping[str, float | list[float]] | None = None,
) -> Figure | None:
    if not names or not (bands := _bands(view, [f"{key}.{name}" for name in names])):
        return None
    logarithmic = key == "critic_loss"
    sheet = Sheet(len(bands), columns=2, height=1.8)
    others = [column for column, name in enumerate(names) if name not in colours]
    for panel, found in zip(sheet.panels, (_above_zero(bands) if logarithmic else bands).values(), strict=True):
        if others:
            lines = [np.column_stack([found.episodes, found.middle[:, column]]) for column in others]
            panel.add_collection(LineCollection(lines, colors=FAINT, linewidths=0.5, zorder=0))
        for name, colour in colours.items():
            found.draw(panel, names.index(name), colour)
        for name, level in (levels or {}).items():
            if name in names:
                nearest = np.abs(np.ravel(level) - found.middle[-1, names.index(name)]).argmin()
                panel.axhline(np.ravel(level)[nearest], **dashed(colours.get(name, FAINT)))
        if key == "win_rate":
            panel.set_ylim(-0.04, 1.04)
        if logarithmic:
            log_scale(panel)
    key_names(sheet, colours, len(others))
    if levels:
        sheet.key("Reference bid", **dashed(GREY))
    if len(bands) > 1:
        sheet.titles(list(bands))
        sheet.same_heights()
    sheet.label("Episode", label)
    return sheet.finish()


def key_names(sheet: Sheet, colours: dict[str, str], others: int) -> None:
    for name, colour in colours.items():
        sheet.key(shortened(name), color=colour, linewidth=2.5)
    if others:
        sheet.key(counted(others, "other"), color=FAINT)
