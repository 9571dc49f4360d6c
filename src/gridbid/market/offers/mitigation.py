"""Limits that the market puts on offers."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from gridbid.market.conditions import Conditions, add_up
from gridbid.market.model import Market, Rules


class Offered(NamedTuple):
    """What a user's mitigation is given. With the form `steps` there is an entry for each step."""

    price: Float[Array, "block"]  # per MWh
    cost: Float[Array, "block"]  # per MWh, on average
    available: Float[Array, "block"]  # MW of its generator
    firm: Int[Array, "block"]
    pivotal: Bool[Array, "block"]
    load: Float[Array, ""]  # MW


def pivotal_firms(market: Market, rules: Rules, now: Conditions, demand: Array) -> Bool[Array, "firm"]:
    """Those without whose generators demand cannot be met, whatever the lines."""
    available = add_up(now.available, market.fleet.firm, rules.firms)
    return (available.sum() - available < demand * (1 - 1e-9)) & (available > 0)


def offer_limits(market: Market, rules: Rules, now: Conditions, cost: Float[Array, "block"]) -> Float[Array, "block"]:
    """The highest price that each block may ask. It can always ask its `cost`, whatever this is."""
    limit = jnp.full_like(cost, jnp.inf if market.offer_cap is None else market.offer_cap)
    if market.pivotal_cap is None:
        return limit
    pivotal = pivotal_firms(market, rules, now, now.loads.sum())[market.blocks.firm]
    return jnp.where(pivotal, jnp.minimum(limit, market.pivotal_cap * cost), limit)


def by_own_rule(market: Market, rules: Rules, now: Conditions, prices: Array, cost: Array) -> Float[Array, "block"]:
    if rules.mitigation is None:
        return prices
    blocks, load = market.blocks, now.loads.sum()
    pivotal = pivotal_firms(market, rules, now, load)[blocks.firm]
    offered = Offered(prices, cost, now.available[blocks.generator], blocks.firm, pivotal, load)
    return rules.mitigation("market.bidding.mitigation", offered, prices.shape)
