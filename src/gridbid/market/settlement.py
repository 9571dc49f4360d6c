"""Who is paid what, per hour, once the market has cleared."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float

from gridbid.market.conditions import Conditions, add_up, pick
from gridbid.market.model import Market, Rules
from gridbid.market.offers.auction import Cleared, Offers
from gridbid.market.offers.bidding import by_generator, variable_cost
from gridbid.rules.sale import Sale


class Ledger(NamedTuple):
    """The sellers are the generators and then the stores."""

    dispatch: Float[Array, "seller"]  # MW
    revenue: Float[Array, "seller"]  # from the spot market
    cost: Float[Array, "seller"]
    contract: Float[Array, "seller"]
    injections: Float[Array, ""]  # what negative load is paid
    load_served: Float[Array, ""]  # MW, inelastic
    served: Float[Array, ""]  # MW, with elastic demand
    payments: Float[Array, ""]  # what buyers pay in the spot market
    value: Float[Array, ""]  # what it is worth to them

    @property
    def profit(self) -> Float[Array, "seller"]:
        return self.revenue - self.cost + self.contract


def settle(
    market: Market, rules: Rules, now: Conditions, offers: Offers, cleared: Cleared, by_rule: Any, saving: Callable
) -> Ledger:
    """Generators are paid `by_rule`, or else their bus's price. A store names no price, so it always gets its bus's."""
    fleet, accepted, load = market.fleet, cleared.accepted, now.bus_load - cleared.unserved
    if rules.must_run:
        accepted, load = _curtail(market, rules, offers, cleared, load)
    sold, taken, flows = market.by_kind(accepted)
    asked, wanted, _ = market.by_kind(offers.area(accepted))

    output, price = by_generator(market, sold), pick(cleared.price, fleet.bus)
    cost, firm_output = variable_cost(market, now, output), add_up(output, fleet.firm, rules.firms)[fleet.firm]
    sale = Sale(price, output, by_generator(market, asked), cost, now.available, fleet.firm, firm_output, saving)
    paid = jnp.where(by_rule, rules.pricing.pay(sale), price * output)
    contract = now.contract_value - price * now.contract_volume + fleet.contract_share * (fleet.strike - price) * output
    dispatch = jnp.concatenate([output, flows])
    revenue = jnp.concatenate([paid, pick(cleared.price, market.sellers.bus[len(output) :]) * flows])

    # Negative load is sold at its bus's price, and is no part of what buyers take.
    injections, load = (cleared.price * jnp.maximum(-load, 0)).sum(), jnp.maximum(load, 0)
    at_bus_prices = (cleared.price * load).sum() - (pick(cleared.price, market.buyers.elastic_bus) * taken).sum()
    return Ledger(
        dispatch=dispatch,
        revenue=revenue,
        cost=market.by_seller(cost + fleet.cost_constant),
        contract=market.by_seller(contract) if rules.contracts or market.hedge else jnp.zeros_like(dispatch),
        injections=injections,
        load_served=load.sum(),
        served=load.sum() - taken.sum(),
        payments=jnp.where(by_rule & (not rules.pricing.marginal), revenue.sum() + injections, at_bus_prices),
        value=market.price_cap * load.sum() - wanted.sum(),
    )


def offered_cost(market: Market, offers: Offers, cleared: Cleared) -> Float[Array, ""]:
    """What clearing makes least: the accepted offers, shed load at the cap, and curtailed output at the floor."""
    relief = market.price_cap * cleared.unserved.sum() - market.price_floor * cleared.curtailed.sum()
    return offers.area(cleared.accepted).sum() + relief


def _curtail(market: Market, rules: Rules, offers: Offers, cleared: Cleared, load: Array) -> tuple[Array, Array]:
    """Cut must-run output and negative load at each bus in proportion."""
    must_run, injected = jnp.maximum(offers.low, 0), jnp.maximum(-load, 0)
    total = add_up(must_run, market.offer_bus, rules.buses) + injected
    share = cleared.curtailed / jnp.where(total > 0, total, 1.0)
    return cleared.accepted - pick(share, market.offer_bus) * must_run, load + share * injected
