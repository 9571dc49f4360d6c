"""A user's game, checked and held as a constant of the compiled program.

A class from a script or notebook reaches a worker without its fields registered, so it cannot be an argument of `jit`.
"""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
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

    def reset(self, key: PRNGKeyArray) -> Any:
        return _widened(self.held.game.reset(key))

    def restart(self, state: Any, key: PRNGKeyArray) -> Any:
        return _widened(self.held.game.restart(state, key))

    def observe(self, state: Any) -> Array:
        return jnp.asarray(self.held.game.observe(state), float)

    def step(self, state: Any, actions: Array, key: PRNGKeyArray) -> Step:
        following, rewards, *ends = self.held.game.step(state, actions, key)
        return Step(_widened(following), jnp.asarray(rewards, float), *(jnp.asarray(end, bool) for end in ends))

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


def _widened(state: Any) -> Any:
    """Actions are float64, so a float32 state would change its type in the first step."""
    leaves = jax.tree.map(jnp.asarray, state)
    return jax.tree.map(
        lambda leaf: leaf.astype(float if jnp.issubdtype(leaf.dtype, jnp.floating) else leaf.dtype), leaves
    )


def checked(game: Any) -> OwnGame:
    name = type(game).__name__
    spaces = Spaces(*(np.asarray(part, bool if index == 2 else float) for index, part in enumerate(game.spaces)))
    kind = OwnGoalGame if isinstance(game, GoalGame) else OwnGame
    flags = {"shares_rewards": bool(game.shares_rewards), "ends_early": bool(game.ends_early)}
    own = jax.device_put(kind(spaces=spaces, held=Held(game), periods=int(game.periods), **flags))

    def traced(method: str, *arguments: Any) -> Any:
        try:
            return jax.eval_shape(lambda *given: getattr(own, method)(*given), *arguments)
        except Exception as error:
            raise InputError(f"{name}.{method} fails under jax.jit: {type(error).__name__}: {error}") from None

    state = traced("reset", jax.random.key(0))
    step, seen = traced("step", state, spaces.action_low, jax.random.key(0)), traced("observe", state)
    for what, found, wanted in (
        ("observe should give the shape of spaces.observation_low,", seen.shape, spaces.observation_low.shape),
        ("step should give rewards of shape", step.rewards.shape, spaces.action_mask.shape[:1]),
        (
            "step should give `terminated` and `truncated` for the whole game, of shapes",
            (step[2].shape, step[3].shape),
            ((), ()),
        ),
        ("step should give a state like that of reset,", _types(step.state), _types(state)),
    ):
        if found != wanted:
            raise InputError(f"{name}.{what} {wanted}, not {found}.")
    return own


def _types(state: Any) -> Any:
    return jax.tree.map(lambda leaf: f"{leaf.dtype}{list(leaf.shape)}", state)
