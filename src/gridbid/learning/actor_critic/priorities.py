"""Prioritized replay (Schaul et al., 2016): a tree of sums, for sampling rows in proportion to their priority."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

FAN = 8  # children of a node: one cache line


class Priorities(NamedTuple):
    """For one team. The last level has the rows' own priorities; each entry above is the sum of FAN below it."""

    levels: tuple[Float[Array, "node FAN"], ...]
    top: Float[Array, ""]  # the highest so far, which new rows get

    @classmethod
    def empty(cls, capacity: int, copies: tuple[int, ...] = ()) -> "Priorities":
        nodes = [-(-capacity // FAN)]
        while nodes[0] > 1:
            nodes.insert(0, -(-nodes[0] // FAN))
        return cls(tuple(jnp.asarray(np.zeros((*copies, count, FAN))) for count in nodes), jnp.asarray(np.ones(copies)))

    def set(self, rows: Int[Array, "count"], priorities: Float[Array, "count"], at: tuple = ()) -> "Priorities":
        """Each sum is worked out again from its children, so rounding never builds up. `at` picks a stacked copy."""
        levels, values = [], priorities.astype(float)
        for level in reversed(self.levels):
            rows, child = jnp.divmod(rows, FAN)
            levels.append(level.at[(*at, rows, child)].set(values))
            values = levels[-1][(*at, rows)].sum(axis=-1)
        return Priorities(tuple(reversed(levels)), self.top.at[at].max(priorities.max()))

    def draw(self, chance: Float[Array, "count"], at: tuple = ()) -> tuple[Int[Array, "count"], Float[Array, "count"]]:
        """A row for each uniform number, with its priority."""
        rows, left = jnp.zeros(len(chance), int), chance * self.levels[0][at].sum()
        for level in self.levels:
            children = level[(*at, rows)]
            before = children @ np.triu(np.ones((FAN, FAN)), k=1)
            # The last child that starts at or before the mark and is not empty: rounding cannot reach an empty row.
            child = jnp.where((before <= left[:, None]) & (children > 0), np.arange(FAN), 0).max(axis=1)
            chosen = child[:, None] == np.arange(FAN)
            rows, left = rows * FAN + child, left - jnp.where(chosen, before, 0).sum(axis=1)
        return rows, jnp.where(chosen, children, 0).sum(axis=1)


def importance_weights(priorities: Float[Array, "*batch sample"], exponent: Float[Array, ""]) -> Array:
    """(1 / chance) ** exponent, scaled so that the largest in each batch is 1."""
    return ((priorities.min(axis=-1, keepdims=True) / priorities) ** exponent).astype(jnp.float32)
