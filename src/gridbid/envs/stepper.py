"""An arena played one period at a time, by the game's own compiled step."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import equinox as eqx
import gymnasium
import jax
import jax.numpy as jnp
import numpy as np

from gridbid.envs.arena import Arena
from gridbid.errors import ClearingError, InputError
from gridbid.games.game import Game
from gridbid.learning.loop import key_at
from gridbid.workers.processes import XLA_OPTIONS

LARGE = 10_000  # values


class Stepped(NamedTuple):
    observations: dict[str, np.ndarray]
    rewards: dict[str, float]
    terminated: bool
    truncated: bool


class Stepper:
    def __init__(self, arena: Arena) -> None:
        self.arena, self.state, self.left = arena, None, 0
        game = self._load(arena.problem.solver_sizes[0])
        self.periods = game.periods
        low, high = (np.asarray(end, np.float32) for end in game.spaces[:2])
        self.action_spaces = {
            name: gymnasium.spaces.Box(low[row, arena.slots[name]], high[row, arena.slots[name]])
            for name, row in arena.players.items()
        }
        self.observation_spaces = {
            name: gymnasium.spaces.Box(-np.inf, np.inf, columns.shape) for name, columns in arena.columns.items()
        }

    def _load(self, solver_size: int) -> Game:
        with jax.enable_x64(True):
            game = self.arena.problem.game(self.arena.features, solver_size)
            # Every argument costs time at every call, so only large arrays are passed; the rest are compiled in.
            whole = jax.device_put((game, self.arena.rivals(game), self.arena.is_player))
            large, small = eqx.partition(whole, lambda leaf: leaf.size > LARGE)
        self.solver_size, (self.leaves, structure) = solver_size, jax.tree.flatten(large)

        def compiled(call: Callable) -> Callable:
            return jax.jit(
                lambda leaves, *rest: call(*eqx.combine(jax.tree.unflatten(structure, leaves), small), *rest),
                compiler_options=XLA_OPTIONS,
            )

        self._step, self._reset = compiled(_step), compiled(_reset)
        self.state = self.arena.problem.carried_over(self.state, game)
        return game

    def reset(self, rng: np.random.Generator, forget: bool) -> dict[str, np.ndarray]:
        """What the firms remember carries over to the next episode, unless they `forget`."""
        with jax.enable_x64(True):
            last = None if forget or self.state is None else self.state[0]
            self.state, observations = self._reset(self.leaves, last, rng.integers(2**32, size=2, dtype=np.uint32))
        self.left = self.periods
        return self._seen(np.asarray(observations))

    def step(self, actions: Mapping[str, Any]) -> Stepped:
        if not self.left:
            raise InputError("The episode is over, or has not begun. Call reset first.")
        placed, arena = self.arena.placed(actions), self.arena

        def stepped(solver_size: int) -> tuple[Any, np.ndarray]:
            if solver_size != self.solver_size:
                self._load(solver_size)
            with jax.enable_x64(True):
                state, packed = self._step(self.leaves, self.state, placed)
            if solver_size and np.isnan((packed := np.asarray(packed))[0, 0]):
                raise ClearingError
            return state, np.asarray(packed)

        self.state, packed = arena.problem.with_enough_solver(stepped, self.solver_size)
        terminated, truncated = bool(packed[0, 1]), bool(packed[0, 2]) or self.left == 1
        self.left = 0 if terminated or truncated else self.left - 1
        rewards = {name: float(packed[row, 0]) for name, row in arena.players.items()}
        return Stepped(self._seen(packed[:, 3:]), rewards, terminated, truncated and not terminated)

    def _seen(self, observations: np.ndarray) -> dict[str, np.ndarray]:
        return {name: self.arena.seen_by(name, observations) for name in self.arena.players}


def _reset(game: Game, rivals: Any, is_player: Any, last: Any, key_data: Any) -> tuple:
    key = key_at(key_data, jnp.array(0))
    state = game.reset(key) if last is None else game.restart(last, key)
    return (state, key_data), game.observe(state)


def _step(game: Game, rivals: Any, is_player: Any, carried: tuple, chosen: Any) -> tuple:
    """Rewards, the two ends and the observations come back as one array, a row for each agent."""
    state, key_data = carried
    actions = jnp.clip(chosen, game.spaces.action_low, game.spaces.action_high)
    if rivals is not None:
        actions = jnp.where(is_player[:, None], actions, rivals(game, state))
    key = key_at(key_data, jnp.array(1))
    step = game.step(state, actions, key)
    ends = jnp.broadcast_to(jnp.stack([step.terminated, step.truncated]), (len(is_player), 2))
    return (step.state, jax.random.key_data(key)), jnp.column_stack([step.rewards, ends, game.observe(step.state)])
