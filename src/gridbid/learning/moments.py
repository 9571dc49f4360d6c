"""A running mean and variance, merged a batch at a time (Chan, Golub and LeVeque)."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float


class Moments(NamedTuple):
    samples: Float[Array, ""]
    mean: Float[Array, "*shape"]
    variance: Float[Array, "*shape"]

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "Moments":
        return cls(*map(jnp.asarray, (np.zeros(()), np.zeros(shape), np.zeros(shape))))

    def add(self, batch: Float[Array, "batch *shape"]) -> "Moments":
        samples = self.samples + len(batch)
        share, shift = len(batch) / samples, batch.mean(axis=0) - self.mean
        variance = (1 - share) * self.variance + share * batch.var(axis=0) + share * (1 - share) * shift**2
        return Moments(samples, self.mean + share * shift, variance)
