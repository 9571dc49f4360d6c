"""What a firm can be shown. Each feature gives its values and their usual span, for all agents or for each."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from gridbid.games.inputs import NODES
from gridbid.market.conditions import add_up
from gridbid.market.model import Market
from gridbid.market.observe.suggestions import SIGNALS, SUGGESTING, SUGGESTIONS, suggested, suggested_span
from gridbid.market.observe.view import View, available_span, loads_span, own, price_span, total_span
from gridbid.market.storage.advice import ADVICE, advice
from gridbid.market.storage.outlook import SIGNS

PRICE = "per MWh"


class Part(NamedTuple):
    """One value, or one for each of the things that it is `over`."""

    name: str
    unit: str
    over: str | None = None


class Feature(NamedTuple):
    value: Callable[[View], Array]  # [feature] if all see the same, or [agent, feature]
    span: Callable[[Market], Any]
    parts: list[Part]


def _own_cost_span(market: Market) -> tuple:
    a, b = market.scenario.cost_linear, market.scenario.cost_quadratic
    return own(market, a.least, b.least), own(market, a.most, b.most)


def _demands_span(market: Market) -> tuple:
    least, most = loads_span(market)
    return np.r_[least, market.scenario.intercept.least], np.r_[most, market.scenario.intercept.most]


def _mean_bid(market: Market, bids: Array) -> Array:
    return ((bids * market.slots.mask).sum() / market.slots.mask.sum())[None]


def _mean_cost(market: Market, cost: Any) -> Any:
    return (cost @ market.fleet.capacity / (market.sellers.capacity.sum() + 1e-300))[None]


def _clock(view: View) -> Array:
    angle = view.market.scenario.hours[view.moment.period] * (np.pi / 12)
    return jnp.stack([jnp.sin(angle), jnp.cos(angle)])


def _own_stores(market: Market, *values: Any) -> Any:
    """From values by store. A generator has 0."""
    generators = np.zeros(len(market.fleet.bus))
    return own(market, *(kind.__array_namespace__().concatenate([generators, kind]) for kind in values))


def _standing(view: View) -> Array:
    """The distance from the margin is in mean capacities, through asinh, which is fine near 0 and coarse far off."""
    market, seen = view.market, view.forecast
    capacity, cost = (
        market.sellers.capacity,
        market.by_seller(seen.cost_linear + seen.cost_quadratic * market.fleet.capacity),
    )
    ahead = (jnp.sign(cost[:, None] - cost) + 1) / 2 @ market.by_seller(seen.available) - seen.loads.sum()
    return own(market, cost, capacity, jnp.arcsinh(ahead / capacity.mean()))


def _standing_span(market: Market) -> list:
    capacity, scenario, bids = market.fleet.capacity, market.scenario, market.fleet.strategic
    costs = (scenario.cost_linear.least, scenario.cost_linear.most + scenario.cost_quadratic.most * capacity)
    ends = [
        (costs[0].min(where=bids, initial=costs[0].max()), 0, -1),
        (costs[1].max(where=bids, initial=0), capacity.max(where=bids, initial=0), 1),
    ]
    return [
        np.repeat([cost, size, side * np.arcsinh(len(capacity) / 2)], market.holdings.mask.shape[1])
        for cost, size, side in ends
    ]


def _graph(view: View, remembered: bool) -> Array:
    market, seen, buses = view.market, view.forecast, view.rules.buses
    assert market.neighbourhoods is not None
    bus, present, line, sign = market.neighbourhoods
    here = market.sellers.bus[market.holdings.seller][:, None] == bus[..., None]
    mine = (here * own(market, seen.available)[:, None]).sum(axis=-1)
    demand = seen.bus_load + add_up(seen.intercept / market.buyers.slope, market.buyers.elastic_bus, buses)
    others = add_up(seen.available, market.fleet.bus, buses)[bus] - mine
    prices = view.last.bus_prices[bus] * remembered
    nodes = jnp.stack(
        [mine * present, others * present, demand[bus] * present * (not view.rules.hide_load), prices], axis=-1
    )
    parts = nodes, jnp.abs(sign), sign * view.loading[line] * remembered
    return jnp.concatenate([part.reshape(len(bus), -1) for part in parts], axis=1)


def _graph_span(market: Market) -> list:
    """The same at every bus, and even about 0, which stands for a bus or line that is not there."""
    capacity, (low, high) = market.fleet.capacity.max(), price_span(market)
    demand = np.abs(np.r_[*loads_span(market), market.scenario.intercept.most / market.buyers.slope]).max()
    nodes = (-capacity, -capacity, -demand, low), (capacity, capacity, demand, high)
    return [np.r_[np.tile(node, NODES), np.full(2 * NODES**2, side)] for node, side in zip(nodes, (-1, 1), strict=True)]


_NODE = {"own_mw": "MW", "other_mw": "MW", "demand": "MW", "last_price": PRICE}
_GRAPH_PARTS = [Part(f"node{node}.{name}", unit) for node in range(NODES) for name, unit in _NODE.items()] + [
    Part(f"{name}.{one}-{other}", unit)
    for name, unit in (("link", "0 or 1"), ("link_loading", "share of limit"))
    for one, other in np.ndindex(NODES, NODES)
]

FEATURES = {
    "own_cost": Feature(
        lambda v: own(v.market, v.now.cost_linear, v.now.cost_quadratic),
        _own_cost_span,
        [Part("cost_linear", PRICE, "own"), Part("cost_quadratic", "per MWh per MW", "own")],
    ),
    "own_availability": Feature(
        lambda v: own(v.market, v.now.available),
        lambda m: [own(m, end) for end in available_span(m)],
        [Part("available", "MW", "own")],
    ),
    "own_charge": Feature(
        lambda v: _own_stores(v.market, v.now.charge),
        lambda m: (0, _own_stores(m, m.stores.highest)),  # type: ignore[union-attr]
        [Part("charge", "MWh", "own store")],
    ),
    "charge_worth": Feature(
        lambda v: _own_stores(v.market, *advice(v.market, v.moment).T),
        lambda m: (-1, 1),
        [Part(name, "1", "own store") for name in ADVICE],
    ),
    "own_standing": Feature(
        _standing,
        _standing_span,
        [Part("cost", PRICE, "own"), Part("capacity", "MW", "own"), Part("margin_distance", "1", "own")],
    ),
    "load": Feature(
        lambda v: v.now.loads.sum()[None], lambda m: [e.sum() for e in loads_span(m)], [Part("load", "MW")]
    ),
    "loads": Feature(
        lambda v: jnp.concatenate([v.now.loads, v.now.intercept]),
        _demands_span,
        [Part("load", "MW", "load"), Part("intercept", PRICE, "elastic")],
    ),
    "available_capacity": Feature(
        lambda v: v.forecast.available.sum()[None], lambda m: total_span(m, False), [Part("available_capacity", "MW")]
    ),
    "availabilities": Feature(
        lambda v: v.market.by_seller(v.forecast.available),
        lambda m: [m.by_seller(end) for end in available_span(m)],
        [Part("forecast_mw", "MW", "generator")],
    ),
    "spare_capacity": Feature(
        lambda v: (v.forecast.available.sum() - v.now.loads.sum())[None],
        lambda m: total_span(m, True),
        [Part("spare_capacity", "MW")],
    ),
    "mean_cost": Feature(
        lambda v: _mean_cost(v.market, v.forecast.cost_linear),
        lambda m: [_mean_cost(m, end) for end in m.scenario.cost_linear[-2:]],
        [Part("mean_cost", PRICE)],
    ),
    "price_outlook": Feature(
        lambda v: v.market.forecast.outlook[v.moment.period],  # type: ignore[index, union-attr]
        lambda m: (-1, 1),
        [Part(f"outlook.{sign}", "1") for sign in SIGNS],
    ),
    "time_of_day": Feature(_clock, lambda m: (-1, 1), [Part("hour_sine", "1"), Part("hour_cosine", "1")]),
    "period": Feature(
        lambda v: v.moment.period[None] * 1.0, lambda m: (0, len(m.scenario.hours) - 1), [Part("period", "index")]
    ),
    "periods_left": Feature(
        lambda v: 1 - (v.moment.period[None] % v.rules.periods) / max(v.rules.periods - 1, 1),
        lambda m: (0, 1),
        [Part("periods_left", "share of the episode")],
    ),
    "neighbourhood": Feature(functools.partial(_graph, remembered=False), _graph_span, _GRAPH_PARTS),
    "last_neighbourhood": Feature(functools.partial(_graph, remembered=True), _graph_span, _GRAPH_PARTS),
    SUGGESTING: Feature(
        suggested,
        suggested_span,
        [*(Part(name, "1") for name in SIGNALS), *(Part(name, "bid", "own slot") for name in SUGGESTIONS)],
    ),
    "last_dispatch": Feature(
        lambda v: own(v.market, v.last.dispatch),
        lambda m: (0, own(m, m.sellers.capacity)),
        [Part("last_dispatch", "MW", "own")],
    ),
    "last_price": Feature(
        lambda v: own(v.market, v.last.bus_prices[v.market.sellers.bus]),
        price_span,
        [Part("last_own_price", PRICE, "own")],
    ),
    "last_prices": Feature(
        lambda v: v.last.bus_prices[v.market.sellers.bus], price_span, [Part("last_price", PRICE, "generator")]
    ),
    "last_mean_price": Feature(lambda v: v.last.bus_prices.mean()[None], price_span, [Part("last_mean_price", PRICE)]),
    "last_mean_bid": Feature(
        lambda v: _mean_bid(v.market, v.last.bids),
        lambda m: (_mean_bid(m, m.slots.low), _mean_bid(m, m.slots.high)),
        [Part("last_mean_bid", "bid")],
    ),
    "last_bids": Feature(
        lambda v: v.last.bids.ravel(),
        lambda m: (m.slots.low.ravel(), m.slots.high.ravel()),
        [Part("last_bid", "bid", "slot")],
    ),
    "last_line_loading": Feature(
        lambda v: v.loading, lambda m: (-1, 1), [Part("last_loading", "share of limit", "line")]
    ),
}
