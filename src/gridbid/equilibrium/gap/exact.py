"""Best replies that are worked out, with no search."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array

from gridbid import work
from gridbid.equilibrium.gap.effort import OFFERS_A_REPLY
from gridbid.equilibrium.gap.payoffs import Deviations, in_batches
from gridbid.market.clearing.one_node import ROUNDING
from gridbid.market.conditions import Moment
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.offers.bidding import truthful_bids
from gridbid.market.replies.reply_bids import reply_bids, situation
from gridbid.market.replies.residual_demand import best_replies
from gridbid.market.round import Orders
from gridbid.scoring.play import take


def exact_deviations(game: MarketGame, moments: Moment, actions: np.ndarray, outside: bool = False) -> Deviations:
    """With `outside`, also what offers at any price from floor to cap would gain beyond that."""

    def replies(rows: Any, whole_range: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chosen = take((moments, actions), rows)
        work.count(len(chosen[1]) * game.size * OFFERS_A_REPLY)
        return in_batches(game, lambda *given: _replies(game, *given, whole_range), *chosen)

    widest, bids, fits = replies(slice(None), outside)
    gains = widest.copy()
    if outside and not fits.all():
        gains[~fits], bids[~fits], _ = replies(~fits, False)
    return Deviations(gains, bids, beyond=widest - gains)


@jax.jit
def _replies(game: MarketGame, moments: Moment, actions: Array, whole_range: Array) -> tuple[Array, Array, Array]:
    return lax.map(
        lambda given: replies_to(game, game.opening._replace(moment=given[0]), given[1], whole_range),
        (moments, actions),
    )


def replies_to(game: MarketGame, state: MarketState, actions: Array, whole_range: Any) -> tuple[Array, Array, Array]:
    """Each firm's gain and bids, and whether all those replies lie within the ranges."""
    market, rules, now, present = game.market, game.rules, game.conditions(state), game.payoffs(state, actions)
    offered = Orders.of(market, now, actions).bids
    ranged, faced = (situation(market, rules, now, offered, wide) for wide in (False, whole_range))
    reply, before = best_replies(faced.auction, faced.owners, sloped=rules.sloped_offers)
    bids = reply_bids(market, rules, faced, reply, before, truthful_bids(market, rules, now))[market.slots.block]
    gains, owners = jnp.maximum(reply.profit - present, 0), ranged.owners
    price, matters = reply.price[owners.firm], owners.moves & (gains > ROUNDING * jnp.abs(present))[owners.firm]
    fits = (price > owners.lowest) & ((price < owners.highest) | (owners.highest >= market.price_cap))
    return gains, jnp.where((gains > 0)[:, None] & market.slots.mask, bids, actions), (fits | ~matters).all()
