"""Trying a user's functions on a spread of periods and bids, before anything depends on them."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array

from gridbid.errors import InputError
from gridbid.games.chance import uniform
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.model import Names
from gridbid.market.offers.bidding import capped
from gridbid.market.round import Orders

TRIED = 96


def check_own_rules(game: MarketGame, names: Names) -> None:
    periods, fixed, mitigated, paid = jax.tree.map(np.asarray, _tried(game))
    unit, rules = np.asarray(game.market.blocks.generator), game.rules
    results = [
        *((place, rule, np.where(unit == index, fixed, 0)) for index, place, rule in rules.bidding_rules),
        ("market.bidding.mitigation", rules.mitigation, mitigated),
        ("market.pricing", rules.pricing.own, paid[:, unit]),
    ]
    for place, rule, values in results:
        if rule and len(wrong := np.argwhere(~np.isfinite(values))):
            row, block = wrong[0]
            raise InputError(
                f"{place}: {rule.name} returns {values[row, block]} for {names.generators[unit[block]]} in period "
                f"{periods[row]}. Look for a division by 0, as where a generator does not run."
            )


@jax.jit
def _tried(game: MarketGame) -> tuple[Array, ...]:
    market, knots = game.market, game.market.slots.knots
    states = MarketGame.sample(game, jax.random.key(0), TRIED, lambda seen: seen)
    chosen = (uniform(jax.random.key(1), (TRIED, *knots.shape[:2], 1)) * knots.shape[2]).astype(int)

    def one(given: tuple[Array, MarketState, Array]) -> tuple[Array, ...]:
        index, state, chosen = given
        actions = jnp.where(index % 2, jnp.take_along_axis(knots, chosen, axis=2)[..., 0], game.truthful(state))
        now, played = game.conditions(state), game.auction(state, actions)
        bids = Orders.of(market, now, actions).bids
        return state.moment.period, bids, capped(market, game.rules, now, bids), played.ledger.revenue

    return lax.map(one, (jnp.arange(TRIED), states, chosen))
