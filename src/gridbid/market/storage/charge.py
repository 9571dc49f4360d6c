"""A store's charge, and what that charge is worth to it. A flow is MW sold, or if negative, bought."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from gridbid.market.model import Stores
from gridbid.market.offers.auction import Offers

FLOW_LEVELS = 17


def feasible(store: Stores, charge: Any, flow: Array) -> Array:
    """As much of a flow as the charge, or the room left, allows."""
    return jnp.fmax(jnp.fmin(flow, charge / store.drain), (charge - store.energy) / store.gain)


def store_offers(stores: Stores, charge: Any, flows: Any, floor: Any, cap: Any) -> Offers:
    """A store takes whatever price results: it sells from the floor up and buys up to the cap."""
    flows = feasible(stores, charge, flows)
    return Offers(jnp.minimum(flows, 0), jnp.maximum(flows, 0), jnp.where(flows > 0, floor, cap), 0 * flows)


def charge_after(store: Stores, charge: Any, flow: Array) -> Array:
    return jnp.clip(charge - flow * jnp.where(flow > 0, store.drain, store.gain), 0, store.energy)


def cycle_periods(stores: Stores) -> float:
    """How long the slowest store takes to fill and to empty."""
    span = np.asarray(stores.highest) - np.asarray(stores.lowest)
    rates = np.multiply(np.array([stores.power, stores.charge_power]), np.array([stores.drain, stores.gain]))
    return float((span / rates).sum(axis=0).max())


def charge_levels(stores: Stores, per_period: int, fewest: int, most: int) -> int:
    """Enough that a period at full power crosses about `per_period` of them."""
    return int(np.clip(np.ceil(per_period * cycle_periods(stores) / 80) * 40 + 1, fewest, most))


def flow_levels(store: Stores, count: int) -> Float[Array, "*store level"]:
    """From buying flat out to selling flat out. An odd count has 0 among them."""
    shares = np.linspace(-1, 1, count)
    return shares * jnp.where(shares > 0, store.power[..., None], store.charge_power[..., None])


def takings(store: Stores, prices: Float[Array, "flow"]) -> Float[Array, "level"]:
    """A price taker's payoffs, given the price at a few flows: each further MW counts at the price that it meets."""
    steps = jnp.diff(flow_levels(store, FLOW_LEVELS))
    middles = (np.arange(FLOW_LEVELS - 1) + 0.5) / (FLOW_LEVELS - 1)
    totals = jnp.append(0, jnp.cumsum(steps * _between(prices, jnp.asarray(middles))))
    return totals - totals[FLOW_LEVELS // 2]


def charge_grid(store: Stores, count: int) -> Float[Array, "charge"]:
    return store.lowest + jnp.linspace(0, 1, count) * (store.highest - store.lowest)


def worth_of(store: Stores, worth: Float[Array, "charge"], charge: Array) -> Array:
    return _between(worth, (charge - store.lowest) / (store.highest - store.lowest))


def options(
    store: Stores, payoffs: Float[Array, "level"], later: Float[Array, "charge"], charge: Float[Array, "*batch 1"]
) -> tuple[Float[Array, "*batch level"], Float[Array, "*batch level"]]:
    """The flows that are open at a charge, and what each earns now and later."""
    flows = feasible(store, charge, flow_levels(store, len(payoffs)))
    now = _between(payoffs, 0.5 + flows / jnp.where(flows > 0, store.power, store.charge_power) / 2)
    return flows, now + worth_of(store, later, charge_after(store, charge, flows))


def later_worth(
    store: Stores, payoffs: Float[Array, "period world level"], is_last: Any, final: Any
) -> Float[Array, "period charge"]:
    """What each charge left at a period's end will earn at best, by backward induction.

    The store learns which world it is in one period at a time, so it has no hindsight. Where a period `is_last`,
    the worth is `final`: by charge, and perhaps first by period.
    """
    levels = final.shape[-1]
    charges = charge_grid(store, levels)[:, None]

    def back(later: Array, given: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        later = jnp.where(given[1], given[2], later)
        later -= later[0]
        best = jax.vmap(lambda payoffs: options(store, payoffs, later, charges)[1].max(axis=1))(given[0])
        return best.mean(axis=0), later

    given = payoffs, is_last, jnp.broadcast_to(final, (len(payoffs), levels))
    return lax.scan(back, jnp.zeros(levels), given, reverse=True)[1]


def _between(values: Float[Array, "point"], share: Array) -> Array:
    """Straight lines between values spread evenly from 0 to 1."""
    place = share * (len(values) - 1)
    below = jnp.clip(place.astype(jnp.int32), 0, len(values) - 2)
    low, high = (values.at[index].get(mode="promise_in_bounds") for index in (below, below + 1))
    return low + (place - below) * (high - low)
