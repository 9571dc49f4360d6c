"""Sorting. XLA sorts plain integers five times as fast as keys with values beside them, so each is packed into one."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int


def rising_order(values: Float[Array, "item"]) -> Int[Array, "item"]:
    """A stable `argsort`, but for values that agree in their first 11 digits or more."""
    bits = lax.bitcast_convert_type(jnp.where(values == 0, 0.0, values), jnp.int64)
    return order_of(jnp.where(bits < 0, bits ^ jnp.iinfo(jnp.int64).max, bits) >> len(values).bit_length())


def order_of(keys: Int[Array, "item"]) -> Int[Array, "item"]:
    """A stable `argsort` of integers that leave room for an index."""
    room = len(keys).bit_length()
    return lax.sort(keys << room | jnp.arange(len(keys)), is_stable=False) & (2**room - 1)
