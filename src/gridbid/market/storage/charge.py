"""A store's charge, and what that charge is worth to it. A flow is MW sold, or if negative, bought."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from gridbid.market.model import Stores


def feasible(store: Stores, charge: Any, flow: Array) -> Array:
    """As much of a flow as the charge, or the room left, allows."""
    return jnp.fmax(jnp.fmin(flow, charge / store.drain), (charge - store.energy) / store.gain)


def charge_after(store: Stores, charge: Any, flow: Array) -> Array:
    return jnp.clip(charge - flow * jnp.where(flow > 0, store.drain, store.gain), 0, store.energy)


def flow_levels(store: Stores, count: int) -> Float[Array, "level"]:
    """From buying flat out to selling flat out. An odd count has 0 among them."""
    shares = np.linspace(-1, 1, count)
    return shares * jnp.where(shares > 0, store.power, store.charge_power)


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
    store: Stores, payoffs: Float[Array, "period world level"], is_last: Bool[Array, "period"], levels: int
) -> Float[Array, "period charge"]:
    """What each charge left at a period's end will earn at best, by backward induction.

    The store learns which world it is in one period at a time, so it has no hindsight.
    """
    charges = store.lowest + np.linspace(0, 1, levels)[:, None] * (store.highest - store.lowest)

    def back(later: Array, given: tuple[Array, Array]) -> tuple[Array, Array]:
        later = jnp.where(given[1], 0.0, later - later[0])
        best = jax.vmap(lambda payoffs: options(store, payoffs, later, charges)[1].max(axis=1))(given[0])
        return best.mean(axis=0), later

    return lax.scan(back, jnp.zeros(levels), (payoffs, is_last), reverse=True)[1]


def _between(values: Float[Array, "point"], share: Array) -> Array:
    """Straight lines between values spread evenly from 0 to 1."""
    place = share * (len(values) - 1)
    below = jnp.clip(place.astype(jnp.int32), 0, len(values) - 2)
    low, high = (values.at[index].get(mode="promise_in_bounds") for index in (below, below + 1))
    return low + (place - below) * (high - low)
