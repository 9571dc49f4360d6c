"""The one training loop, and what it asks of a learner."""

import abc
import functools
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from gridbid.games.game import Game
from gridbid.learning.policies.policy import Policy


class Log(NamedTuple):
    """Sums over a stretch of training."""

    reward: Float[Array, "agent"]  # each episode's mean, exploration included
    q: Float[Array, "agent"]  # each update's mean
    critic_loss: Float[Array, "agent"]
    updates: Int[Array, ""]  # for each critic
    failures: Int[Array, ""]  # episodes in which the game gave no reward for a proper action

    @classmethod
    def of(cls, rewards: Float[Array, "period agent"], failed: Array) -> "Log":
        """An episode without a critic."""
        nothing = jnp.zeros(rewards.shape[1])
        return cls(rewards.mean(axis=0), nothing, nothing, jnp.zeros((), int), failed.astype(int))


class Learner(eqx.Module):
    """Settings and pure methods. All that changes is in the state that `start` makes."""

    episodes: eqx.AbstractVar[Any]  # the count at which this round of training ends

    @abc.abstractmethod
    def start(self, game: Game, rng: np.random.Generator) -> Any: ...

    @abc.abstractmethod
    def episode(self, game: Game, state: Any, number: Int[Array, ""], key: PRNGKeyArray) -> tuple[Any, Log]: ...

    @abc.abstractmethod
    def policy(self, game: Game, state: Any) -> Policy: ...

    def taking_over(self, state: Any, policy: Any, learns: Bool[np.ndarray, "agent"]) -> tuple[Self, Any]:
        """The learner and state that go on from a policy shaped like its own. Only `learns` agents change."""
        raise NotImplementedError

    @property
    def has_rounds(self) -> bool:
        """Whether it trains in rounds, stops once the gap is settled, and keeps its best round's policy."""
        return False

    def critic_count(self, game: Game) -> int:
        return 0

    @abc.abstractmethod
    def parameters(self, state: Any) -> int:
        """How many numbers are learned."""

    def next_round(self) -> Self | None:
        """The learner for a further round, which is played if the gap is still falling."""
        return None

    def free_round(self) -> Self | None:
        """A round at steady steps. Shrinking steps freeze play that has no equilibrium to find; this lets it cycle."""
        return None

    def after_evaluation(self, state: Any, shift: float) -> Any:
        """`shift` is the most that a mean action moved since the evaluation before, as a share of its range."""
        return state


def first_state(game: Game, rng: np.random.Generator) -> Any:
    return _reset(game, rng.integers(2**32, size=2, dtype=np.uint32))


@jax.jit
def _reset(game: Game, key_data: Array) -> Any:
    # Through `astype`, no leaf keeps the weak type of a Python number, which a loop's carry would then lose.
    return jax.tree.map(
        lambda leaf: jnp.asarray(leaf).astype(jnp.asarray(leaf).dtype), game.reset(key_at(key_data, np.int64(0)))
    )


def seeded_key(*path: int) -> np.ndarray:
    """Key data for the stream with this name, such as (seed, purpose)."""
    return np.random.SeedSequence(path).generate_state(2)


def key_at(key_data: Array, index: Array) -> PRNGKeyArray:
    """A stream's key number `index`. Nothing is consumed, so a run can stop and go on anywhere."""
    return jax.random.wrap_key_data(
        key_data + jnp.array([0, 1], jnp.uint32) * index.astype(jnp.uint32), impl="threefry2x32"
    )


@functools.partial(jax.jit, donate_argnames="state")
def advance(learner: Learner, game: Game, state: Any, key_data: Array, first: int, last: int) -> tuple[Any, Log]:
    """Play and learn from episodes `first` to `last - 1`."""

    def one_episode(number: Array, carried: tuple[Any, Log]) -> tuple[Any, Log]:
        state, log = learner.episode(game, carried[0], number, key_at(key_data, number))
        return state, jax.tree.map(jnp.add, carried[1], log)

    empty = Log.of(jnp.zeros((1, len(game.spaces.action_mask))), jnp.array(False))
    return lax.fori_loop(first, last, one_episode, (state, empty))
