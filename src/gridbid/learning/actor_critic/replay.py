"""A ring buffer of steps. Each team samples its own column, so in effect it has a buffer of its own."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from gridbid.learning.actor_critic.priorities import Priorities


class Transition(NamedTuple):
    """For hindsight, the observations are stored as the game's states instead."""

    observation: Float[Array, "*batch member feature"]
    action: Float[Array, "*batch member slot"]  # on [-1, 1]
    reward: Float[Array, "*batch member"]
    continues: Float[Array, "*batch"]  # 0 only where the game ended; a time limit still bootstraps
    next_observation: Float[Array, "*batch member feature"]


class Replay(NamedTuple):
    rows: Float[Array, "capacity team packed"]  # one array, so that a sample is one read
    cursor: Int[Array, ""]  # the next row to write
    size: Int[Array, ""]  # how many of the newest rows may be sampled
    priorities: Priorities | None  # stacked by team

    @classmethod
    def empty(cls, capacity: int, teams: int, like: Any, prioritized: bool) -> "Replay":
        """`like` has the shapes of one team's one step."""
        rows = jnp.asarray(np.zeros((capacity, teams, sum(leaf.size for leaf in jax.tree.leaves(like))), np.float32))
        priorities = Priorities.empty(capacity, (teams,)) if prioritized else None
        return cls(rows, jax.device_put(np.int64(0)), jax.device_put(np.int64(0)), priorities)

    def add(self, episode: Any) -> "Replay":
        """Every leaf of `episode` starts with the axes [step, team]."""
        (capacity, teams, _), priorities = self.rows.shape, self.priorities
        parts = [leaf.reshape(*leaf.shape[:2], math.prod(leaf.shape[2:])) for leaf in jax.tree.leaves(episode)]
        packed = jnp.concatenate([part.astype(jnp.float32) for part in parts], axis=-1)[-capacity:]
        places = (self.cursor + jnp.arange(len(packed))) % capacity
        if priorities is not None:
            priorities = jax.lax.fori_loop(
                0, teams, lambda team, old: old.set(places, jnp.full(len(places), old.top[team]), (team,)), priorities
            )
        rows = self.rows.at[places].set(packed, unique_indices=True)
        return Replay(rows, (places[-1] + 1) % capacity, jnp.minimum(self.size + len(packed), capacity), priorities)

    def draw(self, chance: Float[Array, "*batch"], team: Int[Array, ""]) -> tuple[Int[Array, "*batch"], Array | None]:
        """A row for each uniform number, and under prioritized replay its priority."""
        if self.priorities is None:
            return (self.cursor - 1 - (chance * self.size).astype(int)) % len(self.rows), None
        rows, priorities = self.priorities.draw(chance.ravel(), (team,))
        return rows.reshape(chance.shape), priorities.reshape(chance.shape)

    def read(self, rows: Int[Array, "*batch"], team: Int[Array, ""], like: Any) -> Any:
        leaves, structure = jax.tree.flatten(like)
        parts = jnp.split(self.rows[rows, team], np.cumsum([leaf.size for leaf in leaves])[:-1], axis=-1)
        shaped = [part.reshape(*rows.shape, *leaf.shape) for part, leaf in zip(parts, leaves, strict=True)]
        exact = [jnp.issubdtype(leaf.dtype, jnp.floating) for leaf in leaves]
        return jax.tree.unflatten(
            structure,
            [part if keep else part.astype(leaf.dtype) for part, leaf, keep in zip(shaped, leaves, exact, strict=True)],
        )

    @jax.jit
    def newest_half(self) -> "Replay":
        size, priorities, places = (self.size + 1) // 2, self.priorities, jnp.arange(len(self.rows))
        if priorities is not None:
            newest = (self.cursor - 1 - places) % len(places) < size
            priorities = jax.vmap(lambda old: old.set(places, old.levels[-1].ravel()[places] * newest))(priorities)
        return self._replace(size=size, priorities=priorities)
