"""Equilibria on one node in which one firm lifts the price and the others offer their cost.

Each firm wants the price that would be best for it if its rivals offered their costs. It can set that price in
equilibrium if every firm that wants a higher one earns at least as much by taking this one. That always holds for the
highest wanted price. Crawford, Crespo and Tauchen (2007) study equilibria of this form.
"""

from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from gridbid.equilibrium.gap.exact import replies_to
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.offers.bidding import in_slots
from gridbid.market.replies.exactness import replies_are_exact
from gridbid.market.replies.reply_bids import Wishes, wishes
from gridbid.market.replies.residual_demand import price_takers_profit
from gridbid.market.sorting import rising_order
from gridbid.scoring.play import Conduct, Strategy

MOST_TURNS = 40
WORTH_A_TURN = 1e-5  # of a firm's capacity at ordinary prices


class PriceSetter(Conduct):
    highest: np.bool_  # whether the highest price that holds is set, or the lowest
    merged: np.bool_  # whether all the firms act as one
    takes_turns: bool = eqx.field(static=True)  # whether exact replies follow

    def bids_in(self, game: MarketGame, state: MarketState) -> Float[Array, "agent slot"]:
        wished = wishes(game.market, game.rules, game.conditions(state), self.merged)
        # Where several firms want the same price, the two ends have different ones set it.
        rising = rising_order(wished.price)
        setter = rising[
            lax.cond(self.highest, lambda: len(rising) - 1, lambda: _first_content(wished, wished.price[rising]))
        ]
        moves = (game.market.blocks.firm == setter) | self.merged
        actions = in_slots(game.market, jnp.where(moves, wished.replying, wished.resting))
        if not self.takes_turns:
            return actions
        return _after_turns(game, state, actions, jnp.where(self.merged, 0, MOST_TURNS))


class PriceSetters(NamedTuple):
    lowest: Strategy
    highest: Strategy
    cartel: Strategy


def price_setters(game: MarketGame) -> PriceSetters:
    """One compiled program plays all three."""
    takes_turns = game.rules.contracts and replies_are_exact(game.market, game.rules)
    kinds = (False, False), (True, False), (True, True)
    return PriceSetters(*(Strategy(PriceSetter(np.bool_(high), np.bool_(one), takes_turns)) for high, one in kinds))


def _after_turns(game: MarketGame, state: MarketState, actions: Array, most: Array) -> Array:
    """A firm that has sold more than it makes wants a lower price. The firm that gains most replies, until none does.

    If that does not end, the bids with the least gain left are kept.
    """
    stakes = jnp.maximum(game.stakes(state), 1e-300)

    def turn(carried: tuple) -> tuple:
        count, actions, least, best = carried
        gains, replies, _ = replies_to(game, state, actions, False)
        left, mover = (gains / stakes).max(), (gains / stakes).argmax()
        best = jnp.where(left < least, actions, best)
        return count + 1, actions.at[mover].set(replies[mover]), jnp.minimum(left, least), best

    start = 0, actions, jnp.inf, actions
    return lax.while_loop(lambda carried: (carried[0] < most) & (carried[2] > WORTH_A_TURN), turn, start)[-1]


def _first_content(wished: Wishes, prices: Array) -> Array:
    """The first of these rising prices that every firm would rather take than raise. Each higher one is so too."""

    def halve(_: int, span: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (span[0] + span[1]) // 2
        taking = price_takers_profit(wished.situation.auction, wished.situation.owners, prices[middle])
        content = ((wished.price <= prices[middle]) | (taking >= wished.profit)).all()
        return jnp.where(content, span[0], middle + 1), jnp.where(content, middle, span[1])

    return lax.fori_loop(0, len(prices).bit_length(), halve, (jnp.array(0), jnp.array(len(prices) - 1)))[1]
