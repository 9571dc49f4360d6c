"""A ring buffer of transitions. Each agent samples its own column, so in effect it has a buffer of its own."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from gridbid.games.chance import uniform


class Transition(NamedTuple):
    observation: Float[Array, "*batch feature"]
    action: Float[Array, "*batch slot"]  # on [-1, 1]
    reward: Float[Array, "*batch"]
    continues: Float[Array, "*batch"]  # 0 only where the game ended; a time limit still bootstraps
    next_observation: Float[Array, "*batch feature"]


class Replay(NamedTuple):
    rows: Float[Array, "capacity agent packed"]  # one array, so that a sample is one read
    cursor: Int[Array, ""]  # the next row to write
    size: Int[Array, ""]  # how many of the newest rows may be sampled

    @classmethod
    def empty(cls, capacity: int, agents: int, features: int, slots: int) -> "Replay":
        rows = jnp.zeros((capacity, agents, 2 * features + slots + 2), jnp.float32)
        return cls(rows, *jax.device_put([np.int64(0), np.int64(0)]))

    def add(self, episode: Transition) -> "Replay":
        capacity = len(self.rows)
        parts = [part if part.ndim == 3 else part[..., None] for part in episode]
        packed = jnp.concatenate([part.astype(jnp.float32) for part in parts], axis=-1)[-capacity:]
        rows = self.rows.at[(self.cursor + jnp.arange(len(packed))) % capacity].set(packed, unique_indices=True)
        return Replay(rows, (self.cursor + len(packed)) % capacity, jnp.minimum(self.size + len(packed), capacity))

    def draw(self, key: PRNGKeyArray, shape: tuple[int, ...]) -> Int[Array, "*shape"]:
        """Row numbers, uniformly."""
        age = (uniform(key, shape) * self.size).astype(int)
        return (self.cursor - 1 - age) % len(self.rows)

    def read(self, rows: Int[Array, "*batch"], agent: Int[Array, ""], features: int) -> Transition:
        packed = self.rows[rows, agent]
        end = packed.shape[-1] - features
        observation, action = packed[..., :features], packed[..., features : end - 2]
        return Transition(observation, action, packed[..., end - 2], packed[..., end - 1], packed[..., end:])

    def newest_half(self) -> "Replay":
        return self._replace(size=(self.size + 1) // 2)
