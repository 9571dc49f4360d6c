"""A firm's expected payoff from trial bids, averaged over what it cannot see."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from gridbid import work
from gridbid.equilibrium.gap.budget import spend
from gridbid.errors import ClearingError
from gridbid.market.conditions import Moment
from gridbid.market.game import MarketGame, MarketState
from gridbid.market.portfolios import SORT_SIZE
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

    def first(self, count: int) -> "Worlds":
        return Worlds(take(self.moments, np.s_[:, :count]), self.actions[:, :count], self.true_chance)

    @classmethod
    def imagined(
        cls, game: MarketGame, strategy: Strategy, periods: Period, count: int, rng: np.random.Generator
    ) -> "Worlds":
        true, scenario = periods.moment, game.market.scenario
        rows, draws = true.chance.shape
        points = even_points(rng, rows, count, draws + true.tie_chance.shape[1])
        period = np.repeat(true.period[:, None], count, axis=1)
        load_period = scenario.on_any_day(period, game.periods, points[..., 0]) if game.rules.hide_load else period
        chance = np.where(np.asarray(scenario.public), true.chance[:, None], points[..., :draws])
        charge = None if true.charge is None else np.repeat(true.charge[:, None], count, axis=1)
        moments = Moment(period, load_period, chance, points[..., draws:], charge)
        actions = np.repeat(periods.actions[:, None], count, axis=1)
        if (np.asarray(scenario.seen_by)[~np.asarray(scenario.public)] >= 0).any():
            row, world = np.divmod(np.arange(rows * count), count)
            states = MarketState(take(moments, (row, world)), take(periods.last, row), None)
            actions = acted(game, strategy, states).reshape(actions.shape)
        return cls(moments, actions, true.chance)

    def as_seen(
        self, game: MarketGame, period: np.ndarray, world: np.ndarray, agent: np.ndarray
    ) -> tuple[MarketState, np.ndarray]:
        """The states and actions in these worlds, with the draws that each agent sees as they truly are."""
        moments, actions = take(self[:2], (period, world))
        if self.actions.shape[1] > 1:
            seen = np.asarray(game.market.scenario.seen_by) == agent[:, None]
            moments = moments._replace(chance=np.where(seen, self.true_chance[period], moments.chance))
        return MarketState(moments, None, None), actions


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
    totals = np.zeros((cases * groups, TRIALS))
    rows = _Rows(period.repeat(groups), agent.repeat(groups), trials)
    for row, payoffs in (_by_sorting if game.sorts_once else _by_clearing)(game, worlds, rows, as_prices):
        starts = np.flatnonzero(np.diff(row, prepend=-1))
        totals[row[starts]] += np.add.reduceat(payoffs, starts)
    if np.isnan(totals).any():
        raise ClearingError("The network did not clear.")
    return totals.reshape(cases, -1)[:, :count] / world_count


class _Rows(NamedTuple):
    period: Int[np.ndarray, "row"]
    agent: Int[np.ndarray, "row"]
    trials: Float[np.ndarray, "row trial slot"]


# Some rows, each listed once for each of some worlds and with its listings together, and their payoffs there.
_Batches = Iterator[tuple[Int[np.ndarray, "listed"], Float[np.ndarray, "listed trial"]]]


def _by_clearing(game: MarketGame, worlds: Worlds, rows: _Rows, as_prices: Any) -> _Batches:
    world_count, at_once = worlds.actions.shape[1], _rows_at_once(game)
    for part, real in _padded(len(rows.period) * world_count, at_once):
        row, world = np.divmod(part, world_count)
        states, actions = worlds.as_seen(game, rows.period[row], world, rows.agent[row])
        payoffs = _what_if(game, states, actions, rows.agent[row, None], rows.trials[row, None], as_prices)
        spend(at_once * TRIALS * game.size)
        yield row[:real], np.asarray(payoffs)[:real, 0]


def _by_sorting(game: MarketGame, worlds: Worlds, rows: _Rows, as_prices: Any) -> _Batches:
    """The rows in which the market looks the same share one sort for each world."""
    world_count, at_once, scenario = worlds.actions.shape[1], _rows_at_once(game), game.market.scenario
    private = np.isin(rows.agent, np.asarray(scenario.seen_by)[~np.asarray(scenario.public)]) & (world_count > 1)
    view = rows.period * (worlds.actions.shape[2] + 1) + private * (rows.agent + 1)
    order = np.argsort(view, kind="stable")
    _, first, count = np.unique(view[order], return_index=True, return_counts=True)
    sorts_at_once = _power_of_two(OFFERS_AT_ONCE / (SORT_SIZE * game.size), 256)
    for part, sorts in _padded(len(first) * world_count, sorts_at_once):
        view, world = np.divmod(part, world_count)
        leader = order[first[view]]
        periods = _sorted(game, *worlds.as_seen(game, rows.period[leader], world, rows.agent[leader]))
        spend(sorts_at_once * SORT_SIZE * game.size)
        sort = np.repeat(np.arange(sorts), count[view[:sorts]])
        row = order[first[view[sort]] + np.arange(len(sort)) - np.searchsorted(sort, sort)]
        row, sort = np.sort(row), sort[np.argsort(row, kind="stable")]
        for listed, real in _padded(len(row), at_once):
            own = row[listed]
            payoffs = _what_if_sorted(game, periods, sort[listed], rows.agent[own], rows.trials[own], as_prices)
            spend(at_once * TRIALS * game.trial_size)
            yield own[:real], np.asarray(payoffs)[:real]


def _rows_at_once(game: MarketGame) -> int:
    return _power_of_two(OFFERS_AT_ONCE / (TRIALS * game.trial_size), 1024)


def in_batches(game: MarketGame, compiled: Callable[..., Any], *by_period: Any) -> Any:
    """Apply a compiled function to the periods, a batch of one size at a time."""
    count, size = len(jax.tree.leaves(by_period)[0]), _power_of_two(OFFERS_AT_ONCE / (16 * game.size), 256)

    def applied(part: np.ndarray) -> Any:
        return jax.tree.map(np.asarray, compiled(*take(by_period, part)))

    first, *rest = (part for part, _ in _padded(count, size))
    parts = [applied(first), *work.side_by_side(applied, rest)]  # the first compiles it
    return jax.tree.map(lambda *leaves: np.concatenate(leaves)[:count], *parts)


def _power_of_two(near: float, most: int) -> int:
    return int(np.clip(2 ** (np.log2(near) // 1), 1, most))


def _padded(count: int, size: int) -> Iterator[tuple[np.ndarray, int]]:
    """0 to count - 1 in parts of one size, so that one compiled shape serves. Also how much of each is no padding."""
    for first in range(0, count, size):
        yield np.minimum(np.arange(first, first + size), count - 1), min(size, count - first)


def even_points(rng: np.random.Generator, rows: int, count: int, size: int) -> Float[np.ndarray, "row point size"]:
    """A Halton sequence, shifted at random for each row: each point is uniform, and together they leave no holes."""
    from scipy.stats import qmc

    points = qmc.Halton(size, rng=rng).random(count)
    return np.clip((rng.random((rows, 1, size)) + points) % 1, 1e-12, 1 - 1e-12)


@jax.jit
def _act(game: MarketGame, strategy: Strategy, states: MarketState) -> Array:
    return jax.vmap(lambda state: strategy(game, state))(states)


_what_if = jax.jit(MarketGame.what_if)
_sorted = jax.jit(MarketGame.sorted)
_what_if_sorted = jax.jit(MarketGame.what_if_sorted)
