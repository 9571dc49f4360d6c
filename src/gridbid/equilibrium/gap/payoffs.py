"""A firm's expected payoff from trial bids, averaged over what it cannot see."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from gridbid.equilibrium.gap.budget import spend
from gridbid.errors import ClearingError
from gridbid.market.conditions import Moment
from gridbid.market.game import MarketGame, MarketState
from gridbid.scoring.books import Period
from gridbid.scoring.play import Strategy, take

TRIALS = 16  # in one row of a compiled call
OFFERS_AT_ONCE = 131_072


class Deviations(NamedTuple):
    gains: Float[np.ndarray, "period agent"]
    bids: Float[np.ndarray, "period agent slot"]
    expected: Float[np.ndarray, "period agent"] | None = None  # profit as it stands, averaged over what is hidden
    beyond: Float[np.ndarray, "period agent"] | None = None  # what offers outside the range gain over `gains`


class Worlds(NamedTuple):
    """For each period, the ways it might be, as far as all can see, and what everyone bids in each."""

    moments: Moment  # [period, world]
    actions: Float[np.ndarray, "period world agent slot"]
    true_chance: Float[np.ndarray, "period draw"]

    @classmethod
    def known(cls, moments: Moment, actions: np.ndarray) -> "Worlds":
        return cls(take(moments, np.s_[:, None]), actions[:, None], moments.chance)

    @classmethod
    def imagined(
        cls, game: MarketGame, strategy: Strategy, periods: Period, count: int, rng: np.random.Generator
    ) -> "Worlds":
        true, scenario = periods.moment, game.market.scenario
        (rows, draws), length = true.chance.shape, len(scenario.hours)
        points = even_points(rng, rows, count, draws + true.tie_chance.shape[1])
        period = np.repeat(true.period[:, None], count, axis=1)
        load_period = period
        if game.rules.hide_load:
            # The same time of any day that has it.
            offset = period % game.periods
            days = -(-(length - offset) // game.periods)
            load_period = offset + game.periods * (points[..., 0] * days).astype(int)
        chance = np.where(np.asarray(scenario.public), true.chance[:, None], points[..., :draws])
        charge = None if true.charge is None else np.repeat(true.charge[:, None], count, axis=1)
        moments = Moment(period, load_period, chance, points[..., draws:], charge)
        actions = np.repeat(periods.actions[:, None], count, axis=1)
        if (np.asarray(scenario.seen_by)[~np.asarray(scenario.public)] >= 0).any():
            row, world = np.divmod(np.arange(rows * count), count)
            states = MarketState(take(moments, (row, world)), take(periods.last, row), None)
            actions = acted(game, strategy, states).reshape(actions.shape)
        return cls(moments, actions, true.chance)


def acted(game: MarketGame, strategy: Strategy, states: MarketState) -> Float[np.ndarray, "state agent slot"]:
    return in_batches(game, lambda states: _act(game, strategy, states), states)


def expected_payoffs(
    game: MarketGame,
    worlds: Worlds,
    period: Int[np.ndarray, "case"],
    agent: Int[np.ndarray, "case"],
    trials: Float[np.ndarray, "case trial slot"],
    flat: bool = False,
) -> Float[np.ndarray, "case trial"]:
    """If `flat`, the trials are prices for whole blocks, whatever the market's bid form."""
    as_prices = None if game.rules.form.is_price else np.bool_(flat)
    (cases, count, slots), world_count = trials.shape, worlds.actions.shape[1]
    groups = -(-count // TRIALS)
    trials = trials[:, np.minimum(np.arange(groups * TRIALS), count - 1)].reshape(cases * groups, TRIALS, slots)
    rows_at_once = _power_of_two(OFFERS_AT_ONCE / (TRIALS * game.size), 1024)
    seen_by, totals = np.asarray(game.market.scenario.seen_by), np.zeros((cases * groups, TRIALS))
    listed = jax.tree.map(lambda leaf: leaf.reshape(leaf.shape[0] * world_count, *leaf.shape[2:]), worlds[:2])
    for first, part in zip(
        itertools.count(0, rows_at_once), _padded(len(totals) * world_count, rows_at_once), strict=False
    ):
        group, world = np.divmod(part, world_count)
        own, at = agent[group // groups, None], period[group // groups]
        moments, actions = jax.tree.map(functools.partial(np.take, indices=at * world_count + world, axis=0), listed)
        if world_count > 1:
            moments = moments._replace(chance=np.where(seen_by == own, worlds.true_chance[at], moments.chance))
        payoffs = np.asarray(
            _what_if(game, MarketState(moments, None, None), actions, own, trials[group, None], as_prices)
        )
        spend(rows_at_once * TRIALS * game.size)
        real = part[-1] - first + 1
        starts = np.flatnonzero(np.diff(group[:real], prepend=-1))
        totals[group[starts]] += np.add.reduceat(payoffs[:real, 0], starts)
    if np.isnan(totals).any():
        raise ClearingError("The network did not clear.")
    return totals.reshape(cases, -1)[:, :count] / world_count


def in_batches(game: MarketGame, compiled: Callable[..., Any], *by_period: Any) -> Any:
    """Apply a compiled function to the periods, a batch of one size at a time."""
    count, size = len(jax.tree.leaves(by_period)[0]), _power_of_two(OFFERS_AT_ONCE / (16 * game.size), 256)
    parts = [jax.tree.map(np.asarray, compiled(*take(by_period, part))) for part in _padded(count, size)]
    return jax.tree.map(lambda *leaves: np.concatenate(leaves)[:count], *parts)


def _power_of_two(near: float, most: int) -> int:
    return int(np.clip(2 ** (np.log2(near) // 1), 1, most))


def _padded(count: int, size: int) -> Iterator[np.ndarray]:
    """0 to count - 1 in parts of one size, the last repeating its end, so that one compiled shape serves."""
    return (np.minimum(np.arange(first, first + size), count - 1) for first in range(0, count, size))


def even_points(rng: np.random.Generator, rows: int, count: int, size: int) -> Float[np.ndarray, "row point size"]:
    """A Halton sequence, shifted at random for each row: each point is uniform, and together they leave no holes."""
    from scipy.stats import qmc

    points = qmc.Halton(size, rng=rng).random(count)
    return np.clip((rng.random((rows, 1, size)) + points) % 1, 1e-12, 1 - 1e-12)


@jax.jit
def _act(game: MarketGame, strategy: Strategy, states: MarketState) -> Array:
    return jax.vmap(lambda state: strategy(game, state))(states)


_what_if = jax.jit(MarketGame.what_if)
