"""Playing a market with frozen strategies."""

import abc
import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from gridbid.errors import ClearingError
from gridbid.learning.loop import key_at
from gridbid.learning.policies.policy import Policy
from gridbid.market.game import MarketGame, MarketState
from gridbid.scoring.books import Books, Period, record

CHUNK = 240  # periods in one compiled call
SETTLING_PERIODS = 96  # played unscored first, if the firms remember the period before


class Conduct(eqx.Module):
    """Unlike a policy, it may look at the whole state."""

    @abc.abstractmethod
    def bids_in(self, game: MarketGame, state: MarketState) -> Float[Array, "agent slot"]: ...


class Schedule(Conduct):
    """Bids fixed beforehand: one row for each period, or one for all."""

    bids: Float[Array, "period agent slot"]

    def bids_in(self, game: MarketGame, state: MarketState) -> Float[Array, "agent slot"]:
        return self.bids[state.moment.period % len(self.bids)]


class Strategy(NamedTuple):
    """The two flags set the policy aside; as arrays, they let one compiled program serve all three."""

    policy: Policy | Conduct
    truthful: Any = np.False_
    competitive: Any = np.False_  # everyone offers marginal cost

    def __call__(self, game: MarketGame, state: MarketState) -> Float[Array, "agent slot"]:
        def chosen() -> Array:
            return (
                self.policy.bids_in(game, state)
                if isinstance(self.policy, Conduct)
                else self.policy(game.observe(state))
            )

        return lax.cond(self.truthful | self.competitive, lambda: game.truthful(state), chosen)


class Play(NamedTuple):
    mean: Books
    periods: int
    kept: Period  # stacked
    kept_at: np.ndarray  # their places among the periods


def play(game: MarketGame, strategy: Strategy, key_data: np.ndarray, periods: int, keep: np.ndarray) -> Play:
    """Play the scenario from its start, over and over. Too few periods for that are spread over all of it."""
    sums, kept, done = [], [], 0
    for chunk in _chunks(game, strategy, key_data, periods):
        if not chunk.ok[np.isfinite(chunk.actions).all(axis=(1, 2))].all():
            raise ClearingError("The network did not clear.")
        sums.append(jax.tree.map(lambda entry: entry.sum(axis=0), chunk.books))
        rows = keep[(keep >= done) & (keep < done + len(chunk.ok))] - done
        kept.append(take(chunk, rows))
        done += len(chunk.ok)
    mean = jax.tree.map(lambda *entries: np.sum(entries, axis=0) / periods, *sums)
    return Play(mean, periods, jax.tree.map(lambda *parts: np.concatenate(parts), *kept), keep)


def take(stacked: Any, rows: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[rows], stacked)


def playable(game: MarketGame, wanted: int) -> int:
    """The least count of periods, from `wanted` up, that can be scored. Stores need whole episodes."""
    if game.market.stores is None:
        return wanted
    length = len(game.market.scenario.hours)
    whole = game.periods if wanted <= length - game.periods else length
    return -(-wanted // whole) * whole


def remembers(game: MarketGame) -> bool:
    return any(feature.startswith("last_") for feature in game.features)


def _chunks(game: MarketGame, strategy: Strategy, key_data: np.ndarray, periods: int) -> Iterator[Period]:
    settling = SETTLING_PERIODS if remembers(game) else 0
    # One period more, whose only use is to draw the chance of the next.
    start, state, length = -settling - 1, game.opening, len(game.market.scenario.hours)
    # Stores need whole episodes, so with them the stride is from one episode to another.
    whole = game.market.stores is not None
    stride = 1 if settling or periods >= length else _stride(length // game.periods if whole else length)
    state = state._replace(moment=state.moment._replace(period=np.int64(start * (1 if whole else stride) % length)))
    for first in range(start, periods, CHUNK):
        count = min(CHUNK, periods - first)
        state, chunk = _play_chunk(game, strategy, state, key_data, first - start, count, stride)
        yield take(jax.tree.map(np.asarray, chunk), slice(max(-first, 0), count))


def _stride(length: int) -> int:
    """Near the golden section of the length, so that the periods visited favour no hour or season."""
    return next(stride for stride in itertools.count(max(int(length * 0.618), 1)) if math.gcd(stride, length) == 1)


@jax.jit
def _play_chunk(
    game: MarketGame, strategy: Strategy, state: MarketState, key_data: Array, first: Array, count: Array, stride: Array
) -> tuple[MarketState, Period]:
    def one_period(state: MarketState, index: Array) -> tuple[MarketState, Period]:
        actions = strategy(game, state)
        played = game.auction(state, game.bids(actions), strategy.competitive)
        period, length = state.moment.period, len(game.market.scenario.hours)
        following = (period + stride) % length
        new_episode = (following % game.periods == 0) | (stride > 1)
        if game.market.stores is not None:
            new_episode, leap = game.is_last(period), (period // game.periods + stride) % (length // game.periods)
            following = jnp.where(new_episode & (stride > 1), leap * game.periods, (period + 1) % length)
        after = game.after(state, actions, played, key_at(key_data, first + index), new_episode)
        return game.move(after, after.moment, following), record(game, state, actions, played)

    def write(index: Array, carried: tuple[MarketState, Period]) -> tuple[MarketState, Period]:
        state, period = one_period(carried[0], index)
        return state, jax.tree.map(
            lambda rows, row: lax.dynamic_update_index_in_dim(rows, row, index, 0), carried[1], period
        )

    one_period = jax.jit(one_period)  # traced once, though used twice
    shapes = jax.eval_shape(one_period, state, count)[1]
    blank = jax.tree.map(lambda leaf: jnp.zeros((CHUNK, *leaf.shape), leaf.dtype), shapes)
    return lax.fori_loop(0, count, write, (state, blank))
