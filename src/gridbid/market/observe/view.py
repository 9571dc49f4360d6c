"""What features are worked out from, and the usual spans of their values."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.market.conditions import Conditions, Moment, conditions
from gridbid.market.model import Market, Rules


class Memory(NamedTuple):
    """The period before. It carries over from one episode to the next."""

    bus_prices: Float[Array, "bus"]
    dispatch: Float[Array, "generator"]
    bids: Float[Array, "agent slot"]
    flow: Float[Array, "line"]


class View(NamedTuple):
    market: Market
    rules: Rules
    moment: Moment
    now: Conditions
    last: Memory

    @property
    def forecast(self) -> Conditions:
        """The period as all can see it: private draws stand at their middle."""
        chance = jnp.where(self.market.scenario.public, self.moment.chance, 0.5)
        seen = conditions(self.market, self.rules, self.moment._replace(chance=chance))
        return seen._replace(contract_volume=self.now.contract_volume, contract_value=self.now.contract_value)

    @property
    def loading(self) -> Float[Array, "line"]:
        return self.last.flow / jnp.maximum(self.market.line_limits, 1e-9)


def own(market: Market, *values: Any) -> Any:
    """Each agent's units' values, one kind after another. They are by seller, or by generator."""
    values = tuple(map(market.by_seller, values))
    xp = np if all(isinstance(kind, np.ndarray) for kind in values) else jnp
    return xp.concatenate([kind[market.holdings.seller] * market.holdings.mask for kind in values], axis=1)


def loads_span(market: Market) -> tuple[np.ndarray, np.ndarray]:
    load, profile = market.scenario.load, market.scenario.profile
    factors = [np.where(market.buyers.follows_profile, end, 1.0) for end in (profile.least, profile.most)]
    corners = [end * factor for end in (load.least, load.most) for factor in factors]
    return np.min(corners, axis=0), np.max(corners, axis=0)


def available_span(market: Market) -> list[np.ndarray]:
    share, health = market.scenario.availability, market.scenario.health
    return [market.fleet.capacity * end for end in (share.least * (health is None or health.least >= 0), share.most)]


def total_span(market: Market, less_load: bool) -> tuple[float, float]:
    """Of the available MW in all, perhaps less the load. Series seldom reach their ends together, nor do draws."""
    scenario, capacity = market.scenario, market.fleet.capacity

    def total(column: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return scenario.table @ np.bincount(column, weights, scenario.table.shape[1])

    share, health, load = scenario.availability, scenario.health, scenario.load
    out = np.zeros(len(capacity)) if health is None else np.maximum(-health.least, 0)
    totals = total(share.column, capacity * share.factor * (1 - out))
    variance = (np.square(capacity * share.spread) + np.square(capacity * share.most) * out * (1 - out)).sum()
    if less_load:
        follows, profile = market.buyers.follows_profile, total(scenario.profile.column, scenario.profile.factor)
        totals = (
            totals - profile * total(load.column, load.factor * follows) - total(load.column, load.factor * ~follows)
        )
        variance += np.square(load.spread).sum() + np.square(scenario.profile.spread[0] * load.most[follows].sum())
    return totals.min() - 3 * variance**0.5, totals.max() + 3 * variance**0.5


def price_span(market: Market) -> tuple[float, float]:
    """Where prices usually lie: from the lowest cost to twice the highest."""
    linear, quadratic = market.scenario.cost_linear, market.scenario.cost_quadratic
    highest = (linear.most + quadratic.most * market.fleet.capacity).max() + market.pieces.rise.max()
    return float(linear.least.min()), float(min(max(2 * highest, linear.least.min() + 1e-3), market.price_cap))
