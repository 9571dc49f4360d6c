"""The two baselines of Liang et al. (2020), on a grid of actions. Each slot of an agent learns by itself."""

import abc
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from gridbid.games.chance import uniform
from gridbid.games.game import Game
from gridbid.learning.loop import Learner, Log, first_state
from gridbid.learning.policies.action_scale import ActionScale
from gridbid.learning.policies.policy import TablePolicy

Row = Float[Array, "agent slot level"]


class State(NamedTuple):
    world: Any
    table: Float[Array, "agent band slot level"]


class Tabular(Learner):
    episodes: Int[Array, ""]
    band_width: Float[Array, ""]
    initial: float = eqx.field(static=True)
    bands: int = eqx.field(static=True)
    levels: int = eqx.field(static=True)

    @abc.abstractmethod
    def chances(self, row: Row, round_number: Array) -> Row:
        """The probability of each level."""

    @abc.abstractmethod
    def revise(self, row: Row, chosen: Row, reward: Float[Array, "agent 1 1"], following: Row) -> Row: ...

    def start(self, game: Game, rng: np.random.Generator) -> State:
        agents, slots = game.spaces.action_mask.shape
        # A trace of chance breaks ties, so that an untrained agent has no favourite end of the range.
        table = self.initial + 1e-9 * rng.random((agents, self.bands, slots, self.levels))
        return State(first_state(game, rng), jnp.asarray(table))

    def parameters(self, state: State) -> int:
        return state.table.size

    def action(self, level: Int[Array, "*batch"], scale: ActionScale) -> Float[Array, "*batch"]:
        return scale.from_unit(2 * level / (self.levels - 1) - 1)

    def policy(self, game: Game, state: State) -> TablePolicy:
        return TablePolicy(
            self.action(state.table.argmax(axis=-1), ActionScale.explored(game).for_several), self.band_width
        )

    def episode(self, game: Game, state: State, number: Int[Array, ""], key: PRNGKeyArray) -> tuple[State, Log]:
        spaces, band = game.spaces, self.policy(game, state).band
        keys, agents = jax.random.split(key, game.periods + 2), jnp.arange(len(spaces.action_mask))
        dice = uniform(keys[0], (game.periods, *spaces.action_mask.shape, 1))

        def period(state: State, given: tuple[Array, Array, PRNGKeyArray]) -> tuple[State, Array]:
            round_number, die, key = given
            here = band(game.observe(state.world))
            row = state.table[agents, here]
            level = (jnp.cumsum(self.chances(row, round_number), axis=-1)[..., :-1] < die).sum(axis=-1)
            step = game.step(state.world, self.action(level, ActionScale.explored(game)), key)
            following = state.table[agents, band(game.observe(step.state))] * ~step.terminated
            row = self.revise(row, jax.nn.one_hot(level, self.levels), step.rewards[:, None, None], following)
            return State(step.state, state.table.at[agents, here].set(row)), step.rewards

        rounds = number * game.periods + jnp.arange(game.periods)
        state = state._replace(world=game.restart(state.world, keys[1]))
        state, rewards = lax.scan(period, state, (rounds, dice, keys[2:]))
        return state, Log.of(rewards, jnp.isnan(rewards).any())


class RothErev(Tabular):
    """The variant of Nicolaisen, Petrov and Tesfatsion (2001), which still learns from a profit of 0."""

    recency: Float[Array, ""]
    experimentation: Float[Array, ""]
    temperature: Float[Array, ""]

    def chances(self, row: Row, round_number: Array) -> Row:
        scale = self.temperature * jnp.abs(row.mean(axis=-1, keepdims=True))
        return jax.nn.softmax(row / jnp.maximum(scale, 1e-100), axis=-1)

    def revise(self, row: Row, chosen: Row, reward: Array, following: Row) -> Row:
        spill = row * self.experimentation / (self.levels - 1)
        return (1 - self.recency) * row + chosen * reward * (1 - self.experimentation) + (1 - chosen) * spill


class QLearning(Tabular):
    rate: Float[Array, ""]
    discount: Float[Array, ""]
    epsilon_decay: Float[Array, ""]
    final_epsilon: Float[Array, ""]

    def chances(self, row: Row, round_number: Array) -> Row:
        epsilon = self.epsilon_decay**round_number
        epsilon = jnp.where(epsilon > 0.1, epsilon, self.final_epsilon)
        return epsilon / self.levels + (1 - epsilon) * jax.nn.one_hot(row.argmax(axis=-1), self.levels)

    def revise(self, row: Row, chosen: Row, reward: Array, following: Row) -> Row:
        return row + self.rate * chosen * (reward + self.discount * following.max(axis=-1, keepdims=True) - row)
