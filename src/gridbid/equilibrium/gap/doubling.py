"""The periods in which one firm's best reply would double the price, however small its gain on average."""

from typing import Any

import jax
import numpy as np
from jax import lax
from jaxtyping import Array

from gridbid.equilibrium.gap.payoffs import Deviations, in_batches
from gridbid.equilibrium.gap.tolerance import LEAST_PRICE
from gridbid.market.conditions import Moment
from gridbid.market.game import MarketGame
from gridbid.market.model import Names
from gridbid.scoring.books import Period
from gridbid.scoring.outcome import prices_paid
from gridbid.scoring.play import take

MOST_NAMED = 10
MOST_TRIED = 3  # firms in a period: those that gain most


def describe_doubling(game: MarketGame, names: Names, periods: Period, found: Deviations) -> dict[str, Any]:
    block, mask = np.asarray(game.market.slots.block), np.asarray(game.market.slots.bids)
    price, offers = prices_paid(periods.books), periods.offers
    double = 2 * np.maximum(price, LEAST_PRICE * float(game.market.price_level))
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
            doubled[period[row]] = row
    largest = sorted(doubled.values(), key=lambda row: -found.gains[period[row], agent[row]])[:MOST_NAMED]
    places = periods.moment.period[period]
    return {
        "doubling_periods": len(doubled),
        "doublings": [
            {
                "period": int(places[row]),
                "time": names.times[places[row]] if names.times else None,
                "firm": names.firms[agent[row]],
                "price": float(price[period[row]]),
                "price_after": float(after[row]),
            }
            for row in largest
        ],
    }


@jax.jit
def _prices(game: MarketGame, moments: Moment, actions: Array) -> Array:
    def one(given: tuple[Moment, Array]) -> Array:
        ledger = game.auction(game.opening._replace(moment=given[0]), given[1]).ledger
        return ledger.payments / ledger.served

    return lax.map(one, (moments, actions))
