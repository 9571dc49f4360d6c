"""The periods in which one firm's best reply would double the price, however small its gain on average."""

from typing import Any, NamedTuple

import jax
import numpy as np
from jax import lax
from jaxtyping import Array

from gridbid.equilibrium.gap.payoffs import Deviations, in_batches
from gridbid.market.conditions import Moment
from gridbid.market.game import MarketGame
from gridbid.market.model import Names
from gridbid.scoring.books import Period
from gridbid.scoring.outcome import prices_paid
from gridbid.scoring.play import take

MOST_NAMED = 10
MOST_TRIED = 3  # firms in a period: those that gain most


class Doubling(NamedTuple):
    gain: float
    period: int
    agent: int
    price: float
    price_after: float


def doublings(game: MarketGame, periods: Period, found: Deviations) -> list[Doubling]:
    """At most one in a period."""
    block, mask = np.asarray(game.market.slots.block), np.asarray(game.market.slots.bids)
    price, offers = prices_paid(periods.books), periods.offers
    double = 2 * np.maximum(price, float(game.market.least_price))
    agent = np.argsort(-found.gains, axis=1)[:, :MOST_TRIED]
    period, agent = np.repeat(np.arange(len(agent)), agent.shape[1]), agent.ravel()
    bids, own = found.bids[period, agent], (period[:, None], block[agent])
    line = periods.price_line[own[0], :, own[1]]
    asked = np.where(offers.slope[own] > 0, np.inf, line[..., 0] + bids * line[..., 1])
    # The price can pass what it is now only by way of an offer that does.
    could = (np.where(mask[agent], asked, 0).max(axis=1) > price[period]) & (
        found.gains[period, agent] > 1e-4 * np.abs(periods.books.payments[period])
    )
    period, agent, doubled = period[could], agent[could], {}
    if len(period):
        actions = periods.actions[period]
        actions[np.arange(len(period)), agent] = bids[could]
        after = in_batches(game, lambda *given: _prices(game, *given), take(periods.moment, period), actions)
        for row in np.flatnonzero(after >= double[period])[::-1]:
            at, by = period[row], agent[row]
            doubled[at] = Doubling(
                found.gains[at, by], int(periods.moment.period[at]), by, float(price[at]), float(after[row])
            )
    return list(doubled.values())


def describe_doubling(names: Names, found: list[Doubling]) -> dict[str, Any]:
    return {
        "doubling_periods": len(found),
        "doublings": [
            {
                "period": one.period,
                "time": names.times[one.period] if names.times else None,
                "firm": names.firms[one.agent],
                "price": one.price,
                "price_after": one.price_after,
            }
            for one in sorted(found, key=lambda one: -one.gain)[:MOST_NAMED]
        ],
    }


@jax.jit
def _prices(game: MarketGame, moments: Moment, actions: Array) -> Array:
    def one(given: tuple[Moment, Array]) -> Array:
        ledger = game.auction(game.opening._replace(moment=given[0]), given[1]).ledger
        return ledger.payments / ledger.served

    return lax.map(one, (moments, actions))
