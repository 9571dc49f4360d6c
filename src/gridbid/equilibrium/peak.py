"""The peak period in detail, for the report."""

from typing import Any

import numpy as np

from gridbid.equilibrium.gap import effort
from gridbid.equilibrium.gap.cases import make_cases
from gridbid.equilibrium.gap.payoffs import Worlds, expected_payoffs
from gridbid.equilibrium.gap.search import GRID, marked_grid
from gridbid.equilibrium.outcome import Scored, Scorer
from gridbid.market.game import MarketGame
from gridbid.scoring.books import Period
from gridbid.scoring.outcome import prices_paid
from gridbid.scoring.play import Strategy, take

MOST_CURVES = 9
CURVE_GRID = 161


def peak_picture(scorer: Scorer, strategy: Strategy, scored: Scored) -> dict[str, Any]:
    """The offers of the peak period, and each firm's profit against its own bid there."""
    game, names = scorer.game, scorer.names
    peak = scored.peak.period
    one = take(peak, 0)
    sellers = [names.generators[index] for index in np.asarray(game.market.pieces.generator)]
    offers = one.offers._asdict()
    count, (cost, cost_slope) = len(sellers), _costs_by_step(scorer.game, one)

    worlds = Worlds.known(peak.moment, peak.actions)
    if effort.hides_something(game):
        worlds = Worlds.imagined(
            game, strategy, peak, effort.world_count(game, effort.BESIDE), np.random.default_rng(0)
        )
    profits, setting = (
        scorer.by_firm(values)[: len(one.actions)] for values in (one.books.spot_profit, one.books.sets_price)
    )
    others = np.array(names.firms[: len(profits)]) != scored.outcome["worst_firm"]
    agents = np.lexsort((-profits, -setting, others))
    agents = np.sort(agents[np.isin(agents, np.flatnonzero(np.any(game.market.slots.bids, axis=1)))][:MOST_CURVES])
    return {
        "step": scored.peak.step,
        "period": int(one.moment.period),
        "load": float(one.books.load),
        "served": float(one.books.served),
        "from_storage": float(game.market.of_stores(one.books.dispatch).sum()),
        "price": float(prices_paid(one.books)),
        "sellers": {
            "generator": sellers,
            **{key: values[:count].tolist() for key, values in offers.items()},
            "cost": cost.tolist(),
            "cost_slope": cost_slope.tolist(),
        },
        "buyers": {key: game.market.by_kind(values)[1].tolist() for key, values in offers.items()},
        "profit_curves": _profit_curves(scorer, peak, worlds, agents) if len(agents) else [],
    }


def _costs_by_step(game: MarketGame, period: Period) -> tuple[np.ndarray, np.ndarray]:
    """A generator's cheapest step is drawn with its cheapest MW."""
    (cost, slope), (_, high, price, _), owner = (
        period.marginal_cost,
        period.offers,
        np.asarray(game.market.pieces.generator),
    )
    if game.market.pieces.share is None:
        return cost, slope
    count, share = len(owner), np.asarray(game.market.pieces.share)
    order = np.lexsort((price[:count], owner))
    rank = np.empty(count)
    rank[order] = np.arange(count) - np.searchsorted(owner[order], owner[order])
    return cost + slope * share * high[:count] * rank, slope * share


def _profit_curves(scorer: Scorer, peak: Period, worlds: Worlds, agents: np.ndarray) -> list[dict[str, Any]]:
    game, names = scorer.game, scorer.names
    cases = make_cases(game, peak, 0 * agents, agents)
    # A firm with several units moves the bid of its largest.
    generator = np.asarray(game.market.blocks.generator)[np.asarray(game.market.slots.block)[agents]]
    slot = np.where(cases.mask, np.asarray(game.market.fleet.capacity)[generator], -1).argmax(axis=1)
    fine = np.linspace(0, GRID - 1, CURVE_GRID)
    grid = np.apply_along_axis(lambda knots: np.interp(fine, np.arange(GRID), knots), -1, cases.grid)
    bids = marked_grid(cases._replace(grid=grid), slot)
    moved = np.arange(cases.bids.shape[1]) == slot[:, None, None]
    trials = np.concatenate([cases.bids[:, None], np.where(moved, bids[..., None], cases.bids[:, None])], axis=1)
    payoffs = expected_payoffs(game, worlds, 0 * agents, agents, trials)
    return [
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
