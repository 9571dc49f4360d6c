"""Who is paid what, per hour, once the market has cleared."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from gridbid.market.conditions import Conditions, add_up, pick
from gridbid.market.model import Market, Rules
from gridbid.market.offers.auction import Cleared, Offers
from gridbid.market.offers.bidding import by_generator, variable_cost


class Ledger(NamedTuple):
    dispatch: Float[Array, "generator"]  # MW
    revenue: Float[Array, "generator"]  # from the spot market
    cost: Float[Array, "generator"]
    contract: Float[Array, "generator"]
    injections: Float[Array, ""]  # what negative load is paid
    load_served: Float[Array, ""]  # MW, inelastic
    served: Float[Array, ""]  # MW, with elastic demand
    payments: Float[Array, ""]  # what buyers pay in the spot market
    value: Float[Array, ""]  # what it is worth to them

    @property
    def profit(self) -> Float[Array, "generator"]:
        return self.revenue - self.cost + self.contract


def settle(market: Market, rules: Rules, now: Conditions, offers: Offers, cleared: Cleared, as_bid: Any) -> Ledger:
    """If `as_bid`, sellers get the area under their accepted offers; if not, their bus's price."""
    fleet, sellers = market.fleet, len(market.pieces.generator)
    accepted, load = cleared.accepted, now.bus_load - cleared.unserved
    if rules.must_run:
        accepted, load = _curtail(market, rules, offers, cleared, load)

    dispatch = by_generator(market, accepted[:sellers])
    own_price = pick(cleared.price, fleet.bus)
    area = (offers.price + offers.slope * accepted / 2) * accepted
    names_a_price = ~market.is_store(len(dispatch))
    revenue = jnp.where(as_bid & names_a_price, by_generator(market, area[:sellers]), own_price * dispatch)

    # Negative load is sold at its bus's price, and is no part of what buyers take.
    injections, load = (cleared.price * jnp.maximum(-load, 0)).sum(), jnp.maximum(load, 0)
    bought = -accepted[sellers:]
    marginal_payments = (cleared.price * load).sum() + (pick(cleared.price, market.buyers.elastic_bus) * bought).sum()
    contracted = fleet.contract_volume + fleet.contract_share * dispatch
    return Ledger(
        dispatch=dispatch,
        revenue=revenue,
        cost=variable_cost(market, now, dispatch) + fleet.cost_constant,
        contract=(fleet.strike - own_price) * contracted if rules.contracts else jnp.zeros_like(dispatch),
        injections=injections,
        load_served=load.sum(),
        served=load.sum() + bought.sum(),
        payments=jnp.where(as_bid, revenue.sum() + injections, marginal_payments),
        value=market.price_cap * load.sum() - area[sellers:].sum(),
    )


def _curtail(market: Market, rules: Rules, offers: Offers, cleared: Cleared, load: Array) -> tuple[Array, Array]:
    """Cut must-run output and negative load at each bus in proportion."""
    bus = jnp.concatenate([market.fleet.bus[market.pieces.generator], market.buyers.elastic_bus])
    must_run, injected = jnp.maximum(offers.low, 0), jnp.maximum(-load, 0)
    total = add_up(must_run, bus, rules.buses) + injected
    share = cleared.curtailed / jnp.where(total > 0, total, 1.0)
    return cleared.accepted - pick(share, bus) * must_run, load + share * injected
