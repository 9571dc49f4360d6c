"""What a firm can be shown. Each feature gives its values, with their usual span, for all agents or for each."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.games.market.conditions import Conditions, Moment
from gridbid.games.market.model import Market, Quantities, Rules
from gridbid.study.learner import ActorCriticSettings, LearnerSettings, WhatIfSettings


class Memory(NamedTuple):
    """The period before. It carries over from one episode to the next."""

    bus_prices: Float[Array, "bus"]
    dispatch: Float[Array, "generator"]
    bids: Float[Array, "agent slot"]
    flow: Float[Array, "line"]


class View(NamedTuple):
    market: Market
    moment: Moment
    now: Conditions
    last: Memory


class Feature(NamedTuple):
    value: Callable[[View], Array]  # [feature] if all see the same, or [agent, feature]
    span: Callable[[Market, tuple[float, float]], tuple]  # given the span of prices
    unit: str


def _own(market: Market, values: Array) -> Array:
    return values[market.slots.generator] * market.slots.mask


def _own_costs(market: Market, linear: Array, quadratic: Array) -> Array:
    xp = np if isinstance(linear, np.ndarray) else jnp
    return xp.concatenate([_own(market, linear), _own(market, quadratic)], axis=1)


def _own_cost_span(market: Market, _: object) -> tuple:
    a, b = market.scenario.cost_linear, market.scenario.cost_quadratic
    return _own_costs(market, a.least, b.least), _own_costs(market, a.most, b.most)


def _loads_span(market: Market) -> tuple[np.ndarray, np.ndarray]:
    load, profile = market.scenario.load, market.scenario.profile
    factors = [np.where(market.buyers.follows_profile, end, 1.0) for end in (profile.least, profile.most)]
    corners = [end * factor for end in (load.least, load.most) for factor in factors]
    return np.min(corners, axis=0), np.max(corners, axis=0)


def _demands_span(market: Market, _: object) -> tuple:
    least, most = _loads_span(market)
    return np.r_[least, market.scenario.intercept.least], np.r_[most, market.scenario.intercept.most]


def _available_span(market: Market) -> list[np.ndarray]:
    share = market.scenario.availability
    return [market.fleet.capacity * end for end in (share.least, share.most)]


def _mean_bid(market: Market, bids: Array) -> Array:
    return ((bids * market.slots.mask).sum() / market.slots.mask.sum())[None]


def _clock(view: View) -> Array:
    angle = view.market.scenario.hours[view.moment.period] * (np.pi / 12)
    return jnp.stack([jnp.sin(angle), jnp.cos(angle)])


def _expected_capacity(view: View) -> Array:
    """Rivals' draws stay hidden, so this is the forecast."""
    share, table = view.market.scenario.availability, view.market.scenario.table
    return (view.market.fleet.capacity * share.factor * table[view.moment.period][share.column]).sum()[None]


FEATURES = {
    "own_cost": Feature(
        lambda v: _own_costs(v.market, v.now.cost_linear, v.now.cost_quadratic), _own_cost_span, "cost"
    ),
    "own_availability": Feature(
        lambda v: _own(v.market, v.now.available), lambda m, _: tuple(_own(m, end) for end in _available_span(m)), "MW"
    ),
    "load": Feature(lambda v: v.now.loads.sum()[None], lambda m, _: tuple(end.sum() for end in _loads_span(m)), "MW"),
    "loads": Feature(lambda v: jnp.concatenate([v.now.loads, v.now.intercept]), _demands_span, "MW, then price"),
    "available_capacity": Feature(
        _expected_capacity, lambda m, _: tuple(end.sum() for end in _available_span(m)), "MW"
    ),
    "time_of_day": Feature(_clock, lambda m, _: (-1, 1), "sine and cosine"),
    "period": Feature(lambda v: v.moment.period[None] * 1.0, lambda m, _: (0, len(m.scenario.hours) - 1), "index"),
    "last_dispatch": Feature(
        lambda v: _own(v.market, v.last.dispatch), lambda m, _: (0, _own(m, m.fleet.capacity)), "MW"
    ),
    "last_price": Feature(lambda v: _own(v.market, v.last.bus_prices[v.market.fleet.bus]), lambda m, p: p, "price"),
    "last_prices": Feature(lambda v: v.last.bus_prices[v.market.fleet.bus], lambda m, p: p, "price"),
    "last_mean_price": Feature(lambda v: v.last.bus_prices.mean()[None], lambda m, p: p, "price"),
    "last_mean_bid": Feature(
        lambda v: _mean_bid(v.market, v.last.bids),
        lambda m, _: (_mean_bid(m, m.slots.low), _mean_bid(m, m.slots.high)),
        "bid",
    ),
    "last_bids": Feature(
        lambda v: v.last.bids.ravel(), lambda m, _: (m.slots.low.ravel(), m.slots.high.ravel()), "bid"
    ),
    "last_line_loading": Feature(
        lambda v: v.last.flow / jnp.maximum(v.market.line_limits, 1e-9), lambda m, _: (-1, 1), "share of limit"
    ),
}


def observe(view: View, features: tuple[str, ...]) -> list[Float[Array, "agent feature"]]:
    agents = len(view.market.slots.mask)
    values = [FEATURES[name].value(view) for name in features]
    return [jnp.broadcast_to(value, (agents, value.shape[-1])) for value in values]


def changes(*quantities: Quantities) -> np.ndarray:
    return np.concatenate([q.most > q.least for q in quantities])


def chosen_features(learner: LearnerSettings, market: Market, rules: Rules) -> tuple[str, ...]:
    if not isinstance(learner, WhatIfSettings | ActorCriticSettings):
        return ("last_mean_price",) if learner.algorithm == "q_learning" else ()
    if learner.observation is not None:
        return tuple(dict.fromkeys(learner.observation))
    return what_varies(market, rules) + ("last_price",) * (getattr(learner, "discount", 0) > 0)


def what_varies(market: Market, rules: Rules) -> tuple[str, ...]:
    """The features that tell a firm all that it may know about the period's payoffs."""
    scenario, strategic = market.scenario, market.fleet.strategic
    timed_cost = (scenario.cost_linear.column > 0) | (scenario.cost_quadratic.column > 0)
    timed_demand = any(q.column.any() for q in (scenario.load, scenario.profile, scenario.intercept))
    separate_demands = changes(scenario.load).sum() * (rules.buses > 1) + changes(scenario.profile).sum() > 1
    wanted = {
        "own_cost": (changes(scenario.cost_linear) | changes(scenario.cost_quadratic))[strategic].any(),
        "own_availability": changes(scenario.availability)[strategic].any(),
        "load": not rules.hide_load and changes(scenario.load, scenario.profile).any(),
        "loads": not rules.hide_load and (changes(scenario.intercept).any() or separate_demands),
        "available_capacity": scenario.availability.column.any(),
        "time_of_day": rules.hide_load and timed_demand and len(scenario.hours) > rules.periods,
        "period": timed_cost.any() or (rules.hide_load and timed_demand and len(scenario.hours) == rules.periods),
    }
    return tuple(name for name, useful in wanted.items() if useful)
