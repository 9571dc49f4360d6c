"""Equilibria on one node in which one firm lifts the price and the others offer their cost.

Each firm wants the price that would be best for it if its rivals offered their costs. It can set that price in
equilibrium if every firm that wants a higher one earns at least as much by taking this one. That always holds for the
highest wanted price. Crawford, Crespo and Tauchen (2007) study equilibria of this form.
"""

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from gridbid.market.game import MarketGame, MarketState
from gridbid.market.offers.bidding import in_slots
from gridbid.market.replies.reply_bids import Wishes, wishes
from gridbid.market.replies.residual_demand import price_takers_profit
from gridbid.market.sorting import rising_order
from gridbid.scoring.play import Conduct, Strategy


class PriceSetter(Conduct):
    highest: np.bool_  # whether the highest price that holds is set, or the lowest
    merged: np.bool_  # whether all the firms act as one

    def bids_in(self, game: MarketGame, state: MarketState) -> Float[Array, "agent slot"]:
        wished = wishes(game.market, game.rules, game.conditions(state), self.merged)
        # Where several firms want the same price, the two ends have different ones set it.
        rising = rising_order(wished.price)
        setter = rising[
            lax.cond(self.highest, lambda: len(rising) - 1, lambda: _first_content(wished, wished.price[rising]))
        ]
        moves = (game.market.blocks.firm == setter) | self.merged
        return in_slots(game.market, jnp.where(moves, wished.replying, wished.resting))


LOWEST = Strategy(PriceSetter(np.False_, np.False_))
HIGHEST = Strategy(PriceSetter(np.True_, np.False_))
CARTEL = Strategy(PriceSetter(np.True_, np.True_))


def _first_content(wished: Wishes, prices: Array) -> Array:
    """The first of these rising prices that every firm would rather take than raise. Each higher one is so too."""

    def halve(_: int, span: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (span[0] + span[1]) // 2
        taking = price_takers_profit(wished.situation.auction, wished.situation.owners, prices[middle])
        content = ((wished.price <= prices[middle]) | (taking >= wished.profit)).all()
        return jnp.where(content, span[0], middle + 1), jnp.where(content, middle, span[1])

    return lax.fori_loop(0, len(prices).bit_length(), halve, (jnp.array(0), jnp.array(len(prices) - 1)))[1]
