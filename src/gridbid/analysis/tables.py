"""Play laid out for the run folder: period by period, and the peak period in detail."""

from typing import Any

import numpy as np

from gridbid.analysis import gap
from gridbid.analysis.books import Books
from gridbid.analysis.outcome import Scored, Scorer
from gridbid.analysis.payoffs import Worlds, expected_payoffs
from gridbid.analysis.play import Strategy, take
from gridbid.analysis.search import marked_grid

MOST_CURVES = 9
CURVE_GRID = 161


def period_table(scorer: Scorer, scored: Scored, competitive: Scored) -> dict[str, Any]:
    """The first rows of play. `gain` is empty where the gap was not sampled."""
    names, kept, at = scorer.names, scored.played.kept, scored.played.kept_at
    books, period = kept.books, kept.moment.period
    table: dict[str, Any] = {"step": at, "period": period}
    if names.times:
        table["time"] = np.array(names.times)[period]
    table |= {
        "hour": np.asarray(scorer.game.market.scenario.hours)[period],
        "load": books.load,
        "served": books.served,
        "unserved": books.unserved,
        "price": _prices(books),
        "competitive_price": _prices(competitive.played.kept.books),
        "cost": books.cost,
        "congestion_rent": (books.payments - books.revenue) * (len(names.buses) > 1),
    }
    strategic = np.asarray(scorer.game.market.fleet.strategic)
    for key, labels, values in (
        ("bid", scorer.bid_ranges, books.bids[:, strategic]),
        ("true_bid", scorer.bid_ranges, competitive.played.kept.books.bids[:, strategic]),
        ("cost", scorer.bid_ranges, kept.marginal_cost[:, 0, : len(strategic)][:, strategic]),
        ("dispatch", names.generators, books.dispatch),
        ("profit", names.firms, scorer.by_firm(books.spot_profit + books.contract)),
        ("gain", names.firms[: scored.gains.shape[1]], scored.gains),
        ("bus_price", names.buses, books.bus_prices),
        ("flow", names.lines, books.flows),
    ):
        table |= {f"{key}.{label}": column for label, column in zip(labels, values.T, strict=True)}
    return table


def _prices(books: Books) -> np.ndarray:
    return books.payments / np.where(books.served > 1e-9, books.served, np.nan)


def peak_picture(scorer: Scorer, strategy: Strategy, scored: Scored) -> dict[str, Any]:
    """The offers of the peak period, and each firm's profit against its own bid there."""
    game, names = scorer.game, scorer.names
    books = scored.played.kept.books
    # In a shortage no bid matters, so such a period is shown only if there is no other.
    row = int(np.lexsort((-books.served, books.unserved > 0))[0])
    peak = take(scored.played.kept, [row])
    one = take(peak, 0)
    sellers = [names.generators[index] for index in np.asarray(game.market.pieces.generator)]
    offers = {key: values.tolist() for key, values in one.offers._asdict().items()}
    count = len(sellers)

    worlds = Worlds.known(peak.moment, peak.actions)
    if gap.hides_something(game):
        worlds = Worlds.imagined(game, strategy, peak, gap.world_count(game, gap.BESIDE), np.random.default_rng(0))
    profits, setting = (
        scorer.by_firm(values)[: len(one.actions)] for values in (one.books.spot_profit, one.books.sets_price)
    )
    others = np.array(names.firms[: len(profits)]) != scored.outcome["worst_firm"]
    agents = np.sort(np.lexsort((-profits, -setting, others))[:MOST_CURVES])
    cases = gap.make_cases(game, peak, 0 * agents, agents)
    # A firm with several units moves the bid of its largest.
    generator = np.asarray(game.market.slots.generator)[agents]
    slot = np.where(cases.mask, np.asarray(game.market.fleet.capacity)[generator], -1).argmax(axis=1)
    bids = marked_grid(cases, slot, CURVE_GRID)
    moved = np.arange(cases.bids.shape[1]) == slot[:, None, None]
    trials = np.concatenate([cases.bids[:, None], np.where(moved, bids[..., None], cases.bids[:, None])], axis=1)
    payoffs = expected_payoffs(game, worlds, 0 * agents, agents, trials)
    curves = [
        {
            "firm": names.firms[agent],
            "generator": names.generators[generator[case, slot[case]]],
            "bids": bids[case].tolist(),
            "profits": payoffs[case, 1:].tolist(),
            "learned_bid": float(cases.bids[case, slot[case]]),
            "learned_profit": float(payoffs[case, 0]),
        }
        for case, agent in enumerate(agents)
    ]
    return {
        "step": int(scored.played.kept_at[row]),
        "period": int(one.moment.period),
        "load": float(one.books.load),
        "served": float(one.books.served),
        "price": float(_prices(one.books)),
        "sellers": {
            "generator": sellers,
            **{key: values[:count] for key, values in offers.items()},
            "cost": one.marginal_cost[0].tolist(),
            "cost_slope": one.marginal_cost[1].tolist(),
        },
        "buyers": {key: values[count:] for key, values in offers.items()},
        "profit_curves": curves,
    }
