"""Between a learner's actions on [-1, 1] and a game's actions in their own units."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from gridbid.games.game import Game


class ActionScale(NamedTuple):
    low: Float[Array, "agent slot"]
    high: Float[Array, "agent slot"]
    knots: Float[Array, "agent slot knot"] | None = (
        None  # the actions at evenly spaced points; None for a straight line
    )

    @classmethod
    def of(cls, game: Game) -> "ActionScale":
        return cls(game.spaces.action_low, game.spaces.action_high, game.action_knots())

    @classmethod
    def explored(cls, game: Game) -> "ActionScale":
        knots = game.explored_knots()
        return cls.of(game) if knots is None else cls(knots[..., 0], knots[..., -1], knots)

    def copy(self) -> "ActionScale":
        return jax.device_put(jax.tree.map(np.array, self))

    @property
    def for_several(self) -> "ActionScale":
        """For actions of the shape [agent, trial, slot]."""
        return jax.tree.map(lambda leaf: leaf[:, None], self)

    def keeping(self, other: "ActionScale", agents: np.ndarray) -> "ActionScale":
        """This scale, but the other's for these agents."""
        count = max(0 if scale.knots is None else scale.knots.shape[-1] for scale in (self, other))
        own, kept = (
            scale._replace(knots=jnp.linspace(*scale[:2], count, axis=-1)) if count and scale.knots is None else scale
            for scale in (self, other)
        )
        return jax.tree.map(lambda new, old: np.where(agents, old.T, new.T).T, own, kept)

    def from_unit(self, unit: Float[Array, "*batch agent slot"]) -> Float[Array, "*batch agent slot"]:
        """It hits both ends exactly."""
        share, low, high = (unit.astype(self.low.dtype) + 1) / 2, self.low, self.high
        if self.knots is not None:
            place = share * (self.knots.shape[-1] - 1)
            below = jnp.clip(place.astype(jnp.int32), 0, self.knots.shape[-1] - 2)
            (low, high), share = self._between(below), place - below
        return low * (1 - share) + high * share

    def to_unit(self, action: Float[Array, "*batch agent slot"], dtype: Any = jnp.float32) -> Array:
        low, high, below, parts = self.low, self.high, jnp.zeros((), jnp.int32), 1
        if self.knots is not None:
            below, parts = (
                (action[..., None] > self.knots[..., 1:-1]).sum(axis=-1, dtype=jnp.int32),
                self.knots.shape[-1] - 1,
            )
            low, high = self._between(below)
        return (2 * (below + (action - low) / jnp.where(high > low, high - low, 1)) / parts - 1).astype(dtype)

    def _between(self, below: Array) -> tuple[Array, Array]:
        assert self.knots is not None
        first = jnp.arange(0, self.knots.size, self.knots.shape[-1], dtype=jnp.int32).reshape(self.low.shape) + below
        low, high = (self.knots.ravel().at[index].get(mode="promise_in_bounds") for index in (first, first + 1))
        return low, high
