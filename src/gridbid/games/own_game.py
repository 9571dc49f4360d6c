"""A user's game, checked and held as a constant of the compiled program.

A class from a script or notebook reaches a worker without its fields registered, so it cannot be an argument of `jit`.
"""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from gridbid.errors import InputError
from gridbid.games.game import Game, GoalGame, Spaces, Step


class Held:
    """Equal only to itself, whatever it holds."""

    def __init__(self, game: Any) -> None:
        self.game = game


class OwnGame(Game):
    spaces: Spaces
    held: Held = eqx.field(static=True)
    periods: int = eqx.field(static=True)
    shares_rewards: bool = eqx.field(static=True)  # type: ignore[misc]
    ends_early: bool = eqx.field(static=True)  # type: ignore[misc]

    @classmethod
    def around(cls, game: Any, **fields: Any) -> "OwnGame":
        own = cls(**fields)
        own.check()
        return own

    def traced(self, method: str, *arguments: Any) -> Any:
        """The shapes of what a method gives."""
        try:
            return jax.eval_shape(lambda *given: getattr(self, method)(*given), *arguments)
        except Exception as error:
            name = type(self.held.game).__name__
            raise InputError(f"{name}.{method} fails under jax.jit: {type(error).__name__}: {error}") from None

    def check(self) -> None:
        name, spaces, key = type(self.held.game).__name__, self.spaces, jax.random.key(0)
        state = self.traced("reset", key)
        step, seen = self.traced("step", state, spaces.action_low, key), self.traced("observe", state)
        for what, found, wanted in (
            ("observe should give the shape of spaces.observation_low,", seen.shape, spaces.observation_low.shape),
            ("step should give rewards of shape", step.rewards.shape, spaces.action_mask.shape[:1]),
            (
                "step should give `terminated` and `truncated` for the whole game, of shapes",
                (step[2].shape, step[3].shape),
                ((), ()),
            ),
            ("step should give a state like that of reset,", types_of(step.state), types_of(state)),
        ):
            expect(f"{name}.{what}", found, wanted)

    def reset(self, key: PRNGKeyArray) -> Any:
        return widened(self.held.game.reset(key))

    def restart(self, state: Any, key: PRNGKeyArray) -> Any:
        return widened(self.held.game.restart(state, key))

    def observe(self, state: Any) -> Array:
        return jnp.asarray(self.held.game.observe(state), float)

    def step(self, state: Any, actions: Array, key: PRNGKeyArray) -> Step:
        following, rewards, *ends = self.held.game.step(state, actions, key)
        return Step(widened(following), jnp.asarray(rewards, float), *(jnp.asarray(end, bool) for end in ends))

    def reward_bounds(self) -> tuple[float, float] | None:
        return self.held.game.reward_bounds()

    def measures(self, state: Any) -> dict[str, Array]:
        return self.held.game.measures(state)


class OwnGoalGame(OwnGame, GoalGame):
    def at_goal(self, state: Any) -> Array:
        return self.held.game.at_goal(state)

    def rewards(self, state: Any) -> Array:
        return jnp.asarray(self.held.game.rewards(state), float)

    def relabel(self, state: Any, later: Any, chance: Array) -> Any:
        return self.held.game.relabel(state, later, chance)


def widened(state: Any) -> Any:
    """Actions are float64, so a float32 state would change its type in the first step."""
    leaves = jax.tree.map(jnp.asarray, state)
    return jax.tree.map(
        lambda leaf: leaf.astype(float if jnp.issubdtype(leaf.dtype, jnp.floating) else leaf.dtype), leaves
    )


def expect(what: str, found: Any, wanted: Any) -> None:
    if found != wanted:
        raise InputError(f"{what} {wanted}, not {found}.")


def types_of(state: Any) -> Any:
    return jax.tree.map(lambda leaf: f"{leaf.dtype}{list(leaf.shape)}", state)
