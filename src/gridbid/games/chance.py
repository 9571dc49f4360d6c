"""Random arrays. They are drawn flat and shaped afterwards, since XLA vectorises only along the last axis."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray


def uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """float64, strictly between 0 and 1."""
    bits = jax.random.bits(key, (math.prod(shape),), jnp.uint32)
    return ((bits.astype(float) + 0.5) / 2**32).reshape(shape)


def normal(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """float32, standard."""
    return jax.random.normal(key, (math.prod(shape),), jnp.float32).reshape(shape)


def spread_over(total: int, count: int) -> np.ndarray:
    """Up to `count` of the numbers below `total`, in golden-section steps, which favour no hour or season."""
    return np.unique((np.arange(count) * (5**0.5 - 1) / 2 % 1 * total).astype(int))
