"""Equilibria on one node in which one firm lifts the price and the others offer their cost.

Each firm wants the price that would be best for it if its rivals offered their costs. It can set that price in
equilibrium if every firm that wants a higher one earns at least as much by taking this one. That always holds for the
highest wanted price. Crawford, Crespo and Tauchen (2007) study equilibria of this form.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

from gridbid.equilibrium.gap.payoffs import in_batches
from gridbid.equilibrium.solve.periods import Bids, PeriodGames
from gridbid.market.conditions import Moment, conditions
from gridbid.market.game import MarketGame
from gridbid.market.replies.reply_bids import Wishes, reply_bids, wishes
from gridbid.market.replies.residual_demand import best_replies, price_takers_profit


class PriceSetters(NamedTuple):
    lowest: Bids
    highest: Bids
    cartel: Bids  # the best reply of all the firms as one


def price_setters(games: PeriodGames) -> PriceSetters:
    return PriceSetters(*in_batches(games.game, lambda batch: _in_periods(games.game, batch), games.periods.moment))


@jax.jit
def _in_periods(game: MarketGame, moments: Moment) -> list[Array]:
    market, rules = game.market, game.rules

    def one(moment: Moment) -> list[Array]:
        wished = wishes(market, rules, conditions(market, rules, moment))
        # Where several firms want the same price, the two ends have different ones set it.
        rising = jnp.argsort(wished.price)
        ends = (
            jnp.where(market.blocks.firm == setter, wished.replying, wished.resting)
            for setter in (rising[_first_content(wished, wished.price[rising])], rising[-1])
        )
        merged = (owners := wished.situation.owners)._replace(
            firm=1 * (owners.firm == len(rising)),
            position=owners.position.sum()[None],
            fixed_profit=owners.fixed_profit.sum()[None],
        )
        reply, before = best_replies(wished.situation.auction, merged, sloped=rules.sloped_offers)
        cartel = reply_bids(market, rules, wished.situation._replace(owners=merged), reply, before, wished.resting)
        return [bids[market.slots.block] * market.slots.mask for bids in (*ends, cartel)]

    return jax.vmap(one)(moments)


def _first_content(wished: Wishes, prices: Array) -> Array:
    """The first of these rising prices that every firm would rather take than raise. Each higher one is so too."""

    def halve(_: int, span: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (span[0] + span[1]) // 2
        taking = price_takers_profit(wished.situation.auction, wished.situation.owners, prices[middle])
        content = ((wished.price <= prices[middle]) | (taking >= wished.profit)).all()
        return jnp.where(content, span[0], middle + 1), jnp.where(content, middle, span[1])

    return lax.fori_loop(0, len(prices).bit_length(), halve, (jnp.array(0), jnp.array(len(prices) - 1)))[1]
