"""Best replies that are worked out, with no search."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from gridbid.equilibrium.gap.payoffs import Deviations, in_batches
from gridbid.market.conditions import Moment, conditions
from gridbid.market.game import MarketGame
from gridbid.market.offers.bidding import truthful_bids
from gridbid.market.replies.reply_bids import reply_bids, situation
from gridbid.market.replies.residual_demand import best_replies
from gridbid.market.round import Orders


def exact_deviations(game: MarketGame, moments: Moment, actions: np.ndarray, whole_range: bool = False) -> Deviations:
    """With `whole_range`, a firm may offer any price from floor to cap, and only the gains mean anything."""
    return Deviations(*in_batches(game, lambda *given: _replies(game, *given, whole_range), moments, actions))


@jax.jit
def _replies(game: MarketGame, moments: Moment, actions: Array, whole_range: Array) -> tuple[Array, Array]:
    market, rules = game.market, game.rules

    def one(moment: Moment, actions: Array) -> tuple[Array, Array]:
        state = game.opening._replace(moment=moment)
        now, present = game.conditions(state), game.payoffs(state, actions)
        faced = situation(market, rules, now, Orders.of(market, now, actions).bids, whole_range)
        reply, before = best_replies(faced.auction, faced.owners, sloped=rules.sloped_offers)
        bids = reply_bids(market, rules, faced, reply, before, truthful_bids(market, rules, now))[market.slots.block]
        gains = jnp.maximum(reply.profit - present, 0)
        return gains, jnp.where((gains > 0)[:, None] & market.slots.mask, bids, actions)

    return jax.vmap(one)(moments, actions)
