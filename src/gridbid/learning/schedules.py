"""How noise and step sizes change as `progress` goes from 0 to 1."""

import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

Scalar = Float[Array, ""]


def ramp(progress: Scalar, hold: Scalar, length: Scalar) -> Scalar:
    """0 until `hold`, then rising to 1 over `length`."""
    return jnp.clip((progress - hold) / jnp.maximum(length, 1e-9), 0, 1)


def linear(first: Scalar, last: Scalar, progress: Scalar) -> Scalar:
    return first + (last - first) * progress


def geometric(first: Scalar, last: Scalar, progress: Scalar) -> Scalar:
    return first ** (1 - progress) * last**progress


def cosine(last_share: Scalar | float, progress: Scalar) -> Scalar:
    """From 1 to `last_share`."""
    return optax.cosine_decay_schedule(1, 1, last_share)(progress)
