"""Playing a market with frozen strategies."""

import abc
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float

from gridbid import work
from gridbid.errors import ClearingError
from gridbid.learning.loop import key_at
from gridbid.learning.policies.policy import Policy
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.round import Variation
from gridbid.market.storage.horizon import window_length
from gridbid.market.storage.price_takers import Plan, plan_stores
from gridbid.market.storage.response import Auctions
from gridbid.scoring.books import Books, Period, record

CHUNK = 240  # periods in one compiled call, if their books are not too large
VALUES_IN_A_CHUNK = 2_000_000
OFFERS_A_PLAY = 3  # for each offer: the work of keeping the books, counted as clearing
SETTLING_PERIODS = 96  # played unscored first, if the firms remember the period before


class Conduct(eqx.Module):
    """Unlike a policy, it may look at the whole state."""

    @abc.abstractmethod
    def bids_in(self, game: MarketGame, state: MarketState) -> Float[Array, "agent slot"]: ...


class Schedule(Conduct):
    """Bids fixed beforehand: one row for each period, or one for all. NaN stands for truthful play."""

    bids: Float[Array, "period agent slot"]

    def bids_in(self, game: MarketGame, state: MarketState) -> Float[Array, "agent slot"]:
        bids = self.bids[state.moment.period % len(self.bids)]
        return jnp.where(jnp.isnan(bids), game.truthful(state), bids)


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


Watcher = Callable[[Period, int], None]  # of each run of periods, with the place of its first


def play(
    game: MarketGame,
    strategy: Strategy,
    key_data: np.ndarray,
    periods: int,
    keep: np.ndarray,
    watchers: Sequence[Watcher] = (),
    trimmed: Callable[[Period], Period] = lambda chunk: chunk,
) -> Play:
    """Play the scenario from its start, over and over. Too few periods for that are spread over all of it."""
    sums, kept, done = [], [], 0
    for chunk in _chunks(game, strategy, key_data, periods, _plan(game, strategy, key_data, periods)):
        if np.isfinite(chunk.actions[~chunk.ok]).all(axis=(1, 2)).any():
            raise ClearingError("The network did not clear.")
        sums.append(jax.tree.map(lambda entry: entry.sum(axis=0), chunk.books))
        kept.append(rows_among(trimmed(chunk), done, keep))
        for watcher in watchers:
            watcher(chunk, done)
        done += len(chunk.ok)
        work.count(len(chunk.ok) * game.size * OFFERS_A_PLAY)
    mean = jax.tree.map(lambda *entries: np.sum(entries, axis=0) / periods, *sums)
    return Play(mean, periods, joined(kept), keep)


def rows_among(chunk: Period, first: int, places: np.ndarray) -> Period:
    rows = places[slice(*np.searchsorted(places, [first, first + len(chunk.ok)]))] - first
    return chunk if len(rows) == len(chunk.ok) else take(chunk, rows)


def joined(parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts)


def take(stacked: Any, rows: Any) -> Any:
    return jax.tree.map(lambda leaf: leaf[rows], stacked)


def playable(game: MarketGame, wanted: int) -> int:
    """The least count of periods, from `wanted` up, that can be scored. Stores need whole episodes."""
    if game.market.stores is None:
        return wanted
    length = len(game.market.scenario.hours)
    whole = game.periods if wanted <= length - window_length(game, wanted) - game.periods else length
    return -(-wanted // whole) * whole


def remembers(game: MarketGame) -> bool:
    return any(feature.startswith("last_") for feature in game.features)


def _plan(game: MarketGame, strategy: Strategy, key_data: np.ndarray, periods: int) -> Plan | None:
    """If the stores are price takers: their best schedule for the draws and bids that this play will meet."""
    if (stores := game.market.stores) is None:
        return None
    policy = strategy.policy
    left_open = isinstance(policy, Schedule) and np.isnan(np.asarray(policy.bids)[:, stores.firm, stores.slot]).all()
    if not (strategy.truthful or strategy.competitive or left_open):
        return None
    rehearsal = [
        (chunk.moment._replace(charge=None), chunk.actions) for chunk in _chunks(game, strategy, key_data, periods)
    ]
    moments, actions = joined(rehearsal)
    actions = actions.copy()
    actions[:, stores.firm, stores.slot], market = 0, game.market._replace(forecast=None, neighbourhoods=None)
    return plan_stores(
        Auctions(market, game.rules, game.opening.basis, moments, actions, np.bool_(strategy.competitive))
    )


def _chunks(
    game: MarketGame, strategy: Strategy, key_data: np.ndarray, periods: int, plan: Plan | None = None
) -> Iterator[Period]:
    # One period more, whose only use is to draw the chance of the next.
    lead, length = 1 + SETTLING_PERIODS * remembers(game), _chunk_length(game)
    order = _order(game, np.arange(-lead, periods + length), periods)
    state = game.opening._replace(moment=game.opening.moment._replace(period=order[0]))
    for first in range(0, lead + periods, length):
        steps, count = np.arange(first, first + length) - lead, min(length, lead + periods - first)
        if plan is not None:
            part = take(plan, np.clip(steps, 0, periods - 1))
        elif (stores := game.market.stores) is not None:
            part = Plan(np.full((length, len(stores.power)), np.nan), np.full((length, game.rules.buses), np.nan))
        else:
            part = None
        following = order[first + 1 : first + 1 + length]
        state, chunk = _play_chunk(game, strategy, state, key_data, first, count, (following, part))
        yield take(jax.tree.map(np.asarray, chunk), slice(max(lead - first, 0), count))


def _chunk_length(game: MarketGame) -> int:
    values = 2 * game.market.slots.mask.size + 16 * len(game.market.offer_bus)
    return int(np.clip(VALUES_IN_A_CHUNK // values, 4, CHUNK))


def _order(game: MarketGame, steps: np.ndarray, periods: int) -> np.ndarray:
    """The period at each step. Too few for the scenario leap through it: singly, or with stores by whole windows."""
    length = len(game.market.scenario.hours)
    if remembers(game) or periods >= length:
        return steps % length
    if game.market.stores is None:
        return steps * _stride(length) % length
    window = window_length(game, periods)
    leaping = steps // window * _stride(length // window) % (length // window) * window + steps % window
    return np.where(steps < 0, steps % length, leaping)


def _stride(length: int) -> int:
    """Near the golden section of the length, so that the periods visited favour no hour or season."""
    return next(stride for stride in itertools.count(max(int(length * 0.618), 1)) if math.gcd(stride, length) == 1)


@jax.jit
def _play_chunk(
    game: MarketGame, strategy: Strategy, state: MarketState, key_data: Array, first: Array, count: Array, given: tuple
) -> tuple[MarketState, Period]:
    def one_period(state: MarketState, index: Array) -> tuple[MarketState, Period]:
        actions, (following, planned), prices = strategy(game, state), take(given, index), None
        if (stores := game.market.stores) is not None:
            flows = jnp.where(jnp.isnan(planned.flows), actions[stores.firm, stores.slot], planned.flows)
            actions, prices = actions.at[stores.firm, stores.slot].set(flows), planned.prices
        variation = Variation(strategy.competitive, prices=prices)
        played, after = game.advance(state, actions, key_at(key_data, first + index), following, variation)
        return after, record(game, state, actions, played)

    def write(index: Array, carried: tuple[MarketState, Period]) -> tuple[MarketState, Period]:
        state, period = one_period(carried[0], index)
        return state, jax.tree.map(
            lambda rows, row: lax.dynamic_update_index_in_dim(rows, row, index, 0), carried[1], period
        )

    one_period = jax.jit(one_period)  # traced once, though used twice
    shapes = jax.eval_shape(one_period, state, count)[1]
    blank = jax.tree.map(lambda leaf: jnp.zeros((len(given[0]), *leaf.shape), leaf.dtype), shapes)
    return lax.fori_loop(0, count, write, (state, blank))
