"""One period's costs, capacities and demand, from the scenario and the period's draws."""

from types import SimpleNamespace
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtri
from jaxtyping import Array, Float, Int

from gridbid.market.model import Market, Quantities, Rules


class Moment(NamedTuple):
    """Where in the scenario the market is, and what chance holds."""

    period: Int[Array, ""]
    load_period: Int[Array, ""]  # differs only when a firm imagines a load that it cannot see
    chance: Float[Array, "draw"]  # each uniform on (0, 1)
    tie_chance: Float[Array, "segment"]  # empty unless ties are random
    charge: Float[Array, "store"] | None = None  # MWh; NaN lifts its limits, for planning a schedule


class Conditions(NamedTuple):
    cost_linear: Float[Array, "generator"]
    cost_quadratic: Float[Array, "generator"]
    least: Float[Array, "generator"]  # MW that must run
    available: Float[Array, "generator"]
    loads: Float[Array, "load"]
    intercept: Float[Array, "elastic"]
    bus_load: Float[Array, "bus"]
    charge: Float[Array, "store"] | None
    tie_chance: Float[Array, "segment"]
    contract_volume: Float[Array, "generator"]  # MW sold forward
    contract_value: Float[Array, "generator"]  # per hour, at their strike
    fixed_bids: Float[Array, "generator"] | None


def conditions(market: Market, rules: Rules, moment: Moment) -> Conditions:
    scenario, fleet, buyers = market.scenario, market.fleet, market.buyers
    random = len(moment.chance) > 1
    draws = scenario.deviates(moment.chance, ndtri) if random else None

    def value(quantities: Quantities, period: Array) -> Array:
        known = quantities.factor
        if scenario.table.shape[1] > 1:
            known = known * scenario.table[period][quantities.column]
        return known if draws is None else known + quantities.spread * draws[quantities.draw]

    def never_negative(quantities: Quantities, period: Array) -> Array:
        """Noise alone does not change a sign."""
        return jnp.maximum(value(quantities, period), jnp.where(quantities.least >= 0, 0.0, -jnp.inf))

    profile = never_negative(scenario.profile, moment.load_period)
    loads = never_negative(scenario.load, moment.load_period) * jnp.where(buyers.follows_profile, profile, 1.0)
    intercept = never_negative(scenario.intercept, moment.load_period)
    available = fleet.capacity * jnp.clip(value(scenario.availability, moment.period), 0, 1)
    least = jnp.minimum(fleet.min_output, available)
    if scenario.health is not None:
        least, available = jnp.where(value(scenario.health, moment.period) < 0, 0.0, jnp.stack([least, available]))
    if rules.must_run:
        most_demand = jnp.maximum(loads.sum(), 0) + (intercept / buyers.slope).sum()
        share = jnp.minimum(market.priority_share, most_demand / jnp.maximum(available.sum(), 1e-300))
        least = jnp.where(share > 0, jnp.maximum(least, share * available), least)
    now = Conditions(
        cost_linear=value(scenario.cost_linear, moment.period),
        cost_quadratic=never_negative(scenario.cost_quadratic, moment.period),
        least=least,
        available=available,
        loads=loads,
        intercept=intercept,
        bus_load=add_up(loads, buyers.load_bus, rules.buses),
        charge=moment.charge,
        tie_chance=moment.tie_chance,
        contract_volume=fleet.contract_volume,
        contract_value=fleet.contract_volume * fleet.strike,
        fixed_bids=None if scenario.fixed_bid is None else value(scenario.fixed_bid, moment.period),
    )
    return _with_own_bids(market, rules, moment, now) if rules.bidding_rules else now


def _with_own_bids(market: Market, rules: Rules, moment: Moment, now: Conditions) -> Conditions:
    """Each user's function is shown what its generator may know of the period."""
    bids = now.fixed_bids
    assert bids is not None
    common = {"period": moment.period, "hour": market.scenario.hours[moment.period]}
    common |= {} if rules.hide_load else {"load": now.loads.sum()}
    cost = now.cost_linear + now.cost_quadratic * market.fleet.capacity
    for unit, place, rule in rules.bidding_rules:
        seen = SimpleNamespace(cost=cost[unit], available=now.available[unit], **common)
        bids = bids.at[unit].set(rule(place, seen, ()))
    return now._replace(fixed_bids=bids)


def add_up(values: Float[Array, "item"], group: Int[Array, "item"], groups: int) -> Float[Array, "group"]:
    return values.sum()[None] if groups == 1 else jax.ops.segment_sum(values, group, groups)


def pick(values: Float[Array, "group"], group: Int[Array, "item"]) -> Float[Array, "item"]:
    """`values[group]`, without a gather in the usual case of one bus or one slot."""
    return jnp.broadcast_to(values, group.shape) if len(values) == 1 else values[group]
