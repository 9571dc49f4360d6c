"""The running scales of observations and rewards."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.games.game import Spaces
from gridbid.learning.policies.policy import Scaling

# A feature that has hardly varied yet is not blown up past this many times its usual span.
MOST_MAGNIFICATION = 20


class Moments(NamedTuple):
    """A mean and variance, merged a batch at a time (Chan, Golub and LeVeque)."""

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


class Normaliser(NamedTuple):
    observations: Moments
    rewards: Moments
    scaling: Scaling

    @classmethod
    def new(cls, spaces: Spaces) -> "Normaliser":
        shape = spaces.observation_low.shape
        return cls(Moments.empty(shape), Moments.empty(shape[:1]), Scaling.onto_unit_range(spaces))

    def with_observations(self, batch: Array, spaces: Spaces, every: Array) -> "Normaliser":
        """The scaling is refreshed only once in `every` observations, so that networks see steady inputs."""
        seen, span = self.observations.add(batch), spaces.observation_high - spaces.observation_low
        due = seen.samples // every > self.observations.samples // every
        least = jnp.where(span > 0, span / MOST_MAGNIFICATION, self.scaling.width)
        fresh = Scaling(seen.mean, jnp.maximum(jnp.sqrt(seen.variance), least))
        return self._replace(observations=seen, scaling=_choose(due, fresh, self.scaling))

    def with_rewards(self, batch: Array, counts: Array) -> "Normaliser":
        return self._replace(rewards=_choose(counts, self.rewards.add(batch), self.rewards))

    @property
    def reward_scales(self) -> Float[Array, "agent"]:
        spread = jnp.maximum(jnp.sqrt(self.rewards.variance), jnp.abs(self.rewards.mean) / 20)
        # An agent that has earned nothing yet borrows its scale from the others.
        return jnp.where(spread.max() > 0, jnp.maximum(spread, spread.max() / 100), 1).astype(jnp.float32)


def _choose(condition: Array, if_true: Any, if_false: Any) -> Any:
    return jax.tree.map(lambda one, other: jnp.where(condition, one, other), if_true, if_false)
