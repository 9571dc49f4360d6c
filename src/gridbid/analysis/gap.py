"""The Nash gap: what each firm could still gain by bidding otherwise while its rivals do not."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from gridbid.analysis import search
from gridbid.analysis.books import Period
from gridbid.analysis.payoffs import Worlds, expected_payoffs
from gridbid.analysis.play import Strategy, take
from gridbid.games.market.bid_forms import BID_FORMS
from gridbid.games.market.game import MarketGame

ZOOMS = 5  # from a grid step down to under a millionth of the range
NOISY_ZOOMS = 1  # on an average over worlds, finer steps only fit the sample
VALUES_AT_ONCE = 20_000_000


class Effort(NamedTuple):
    """Effort sets how many periods and worlds are sampled, never how finely bids are searched."""

    nanoseconds: float
    fewest_periods: int
    most_worlds: int

    def shared(self, among: int) -> "Effort":
        return self._replace(nanoseconds=self.nanoseconds / among, fewest_periods=max(self.fewest_periods // among, 4))


FINAL = Effort(2e9, 24, 512)
BESIDE = Effort(3e8, 24, 128)  # for the gaps that a result is set beside
CHECK = Effort(3e7, 4, 32)


class Deviations(NamedTuple):
    gains: Float[np.ndarray, "period agent"]
    bids: Float[np.ndarray, "period agent slot"]


def hides_something(game: MarketGame) -> bool:
    return game.hides_payoffs or game.rules.random_ties


def search_is_exact(game: MarketGame) -> bool:
    """On one node of flat offers, a single unit's profit is linear in its bid between its rivals' offers."""
    market = game.market
    one_piece_each = len(market.pieces.generator) == len(market.fleet.bus) or BID_FORMS[game.rules.form].flat
    return market.grid is None and not game.sloped_offers and market.slots.mask.shape[1] == 1 and one_piece_each


def may_miss_a_peak(game: MarketGame) -> bool:
    """Matching a rival's offer exactly is not tried. It beats both sides only if a tie is shared and cost is convex."""
    market = game.market
    convex = (
        np.asarray(market.scenario.cost_quadratic.most)[np.asarray(market.fleet.strategic)].any()
        or market.pieces.rise.any()
    )
    return not search_is_exact(game) or (bool(convex) and not game.rules.random_ties)


def world_count(game: MarketGame, effort: Effort) -> int:
    if not hides_something(game):
        return 1
    affordable = int(effort.nanoseconds / (4 * effort.fewest_periods * period_cost(game)))
    return int(np.clip(affordable, 16, effort.most_worlds if game.hides_payoffs else min(effort.most_worlds, 64)))


def sample_periods(game: MarketGame, periods: int, effort: Effort) -> np.ndarray:
    """All periods if that is affordable, or else a spread of them that favours no hour."""
    affordable = int(effort.nanoseconds / (period_cost(game) * world_count(game, effort)))
    count = max(affordable, effort.fewest_periods)
    if count >= periods:
        return np.arange(periods)
    return np.unique((np.arange(count) * (5**0.5 - 1) / 2 % 1 * periods).astype(int))


def period_cost(game: MarketGame) -> float:
    mask = np.asarray(game.spaces.action_mask)
    units = mask.sum(axis=1)
    lines = np.where(units > 1, 4 * (units + 4), 1).sum()
    trials = search.GRID + 2 * len(game.market.pieces.generator) + 10 * search.ZOOM_POINTS * (_zooms(game) > 0)
    return max(float(lines * trials * (game.payoff_cost + 20)), 1)


def _zooms(game: MarketGame) -> int:
    return NOISY_ZOOMS if game.hides_payoffs else 0 if search_is_exact(game) else ZOOMS


def deviations(
    game: MarketGame, strategy: Strategy, periods: Period, effort: Effort, rng: np.random.Generator
) -> Deviations:
    """Under hidden information each deviation is chosen on one sample of worlds and scored on another."""
    if not hides_something(game):
        _, first, copy = np.unique(_fingerprints(game, periods), axis=0, return_index=True, return_inverse=True)
        distinct = take(periods, first)
        return take(best_deviations(game, distinct, Worlds.known(distinct.moment, distinct.actions)), copy.ravel())
    count = world_count(game, effort)
    chosen = best_deviations(game, periods, Worlds.imagined(game, strategy, periods, count, rng))
    fresh = Worlds.imagined(game, strategy, periods, count, rng)
    period, agent = np.indices(chosen.gains.shape).reshape(2, -1)
    pairs = np.stack([chosen.bids[period, agent], periods.actions[period, agent]], axis=1)
    deviating, staying = expected_payoffs(game, fresh, period, agent, pairs).T
    return chosen._replace(gains=(deviating - staying).reshape(chosen.gains.shape))


def _fingerprints(game: MarketGame, periods: Period) -> np.ndarray:
    table = np.asarray(game.market.scenario.table)[periods.moment.period]
    return np.c_[table, periods.moment.chance[:, 1:], periods.actions.reshape(len(table), -1)]


def best_deviations(game: MarketGame, periods: Period, worlds: Worlds, agents: np.ndarray | None = None) -> Deviations:
    """The best reply of every agent, or of those given, in every period."""
    agents = np.arange(periods.actions.shape[1]) if agents is None else agents
    shape, slots = (len(periods.actions), len(agents)), periods.actions.shape[2]
    all_periods, all_agents = np.repeat(np.arange(shape[0]), shape[1]), np.tile(agents, shape[0])
    gains, bids = np.zeros(len(all_periods)), np.zeros((len(all_periods), slots))
    at_once = max(1, VALUES_AT_ONCE // (slots * (4 * search.GRID + 3 * periods.offers.price.shape[1])))
    for first in range(0, len(gains), at_once):
        part = slice(first, first + at_once)
        period, agent = all_periods[part], all_agents[part]

        def payoffs(
            rows: np.ndarray, trials: np.ndarray, period: np.ndarray = period, agent: np.ndarray = agent
        ) -> np.ndarray:
            return expected_payoffs(game, worlds, period[rows], agent[rows], trials)

        best = search.best_response(payoffs, make_cases(game, periods, period, agent), _zooms(game))
        bids[part], gains[part] = best.bids, best.gain
    return Deviations(gains.reshape(shape), bids.reshape(*shape, slots))


def make_cases(
    game: MarketGame, periods: Period, period: np.ndarray, agent: np.ndarray, undercut: float = search.UNDERCUT
) -> search.Cases:
    generator, low, high, mask = (np.asarray(array)[agent] for array in game.market.slots)
    offers, bus = periods.offers, np.asarray(game.market.fleet.bus)[generator]
    flat = np.where((offers.slope == 0) & (offers.high > offers.low), offers.price, np.inf)
    bounds = np.broadcast_to([game.market.price_floor, game.market.price_cap], (len(period), 2))
    cliffs = np.c_[flat[period], bounds, periods.books.bus_prices[period[:, None], bus]]
    line = periods.price_line[period[:, None], :, generator]
    return search.Cases(periods.actions[period, agent], low, high, mask, cliffs, line[..., 0], line[..., 1], undercut)
