"""Random arrays. They are drawn flat and shaped afterwards, since XLA vectorises only along the last axis."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray


def uniform(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """float64, strictly between 0 and 1."""
    bits = jax.random.bits(key, (math.prod(shape),), jnp.uint32)
    return ((bits.astype(float) + 0.5) / 2**32).reshape(shape)


def normal(key: PRNGKeyArray, shape: tuple[int, ...]) -> Array:
    """float32, standard."""
    return jax.random.normal(key, (math.prod(shape),), jnp.float32).reshape(shape)
