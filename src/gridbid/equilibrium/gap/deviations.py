"""The Nash gap: what each firm could still gain by bidding otherwise while its rivals do not."""

from typing import NamedTuple

import numpy as np

from gridbid.equilibrium.gap import search
from gridbid.equilibrium.gap.payoffs import Deviations, Worlds, expected_payoffs
from gridbid.equilibrium.gap.schedules import as_flowed, sample_for_stores, schedule_trials, with_best_schedules
from gridbid.games.chance import spread_over
from gridbid.market.game import MarketGame
from gridbid.market.offers.forms import BID_FORMS
from gridbid.scoring.books import Period
from gridbid.scoring.play import Strategy, take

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


def hides_something(game: MarketGame) -> bool:
    return game.hides_payoffs or game.rules.random_ties


def search_is_exact(game: MarketGame) -> bool:
    """On one node of flat offers, a single unit's profit is linear in its bid between its rivals' offers."""
    market = game.market
    one_piece_each = len(market.pieces.generator) == len(market.fleet.bus) or BID_FORMS[game.rules.form].flat
    return market.grid is None and not game.rules.sloped_offers and market.slots.mask.shape[1] == 1 and one_piece_each


def may_miss_a_peak(game: MarketGame) -> bool:
    """Matching a rival's offer exactly is not tried. It beats both sides only if a tie is shared and cost is convex."""
    market = game.market
    convex = (
        np.asarray(market.scenario.cost_quadratic.most)[np.asarray(market.fleet.strategic)].any()
        or market.pieces.rise.any()
    )
    return market.stores is not None or not search_is_exact(game) or (bool(convex) and not game.rules.random_ties)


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
    if game.market.stores is None:
        return spread_over(periods, count)
    return sample_for_stores(game, periods, count)


def period_cost(game: MarketGame) -> float:
    mask = np.asarray(game.spaces.action_mask)
    units = mask.sum(axis=1)
    lines = np.where(units > 1, 4 * (units + 4), 1).sum()
    trials = search.GRID + 2 * len(game.market.pieces.generator) + 10 * search.ZOOM_POINTS * (_zooms(game) > 0)
    return max(float(lines * trials * (8 * game.size)) + 64 * schedule_trials(game), 1)


def _zooms(game: MarketGame) -> int:
    return NOISY_ZOOMS if game.hides_payoffs else 0 if search_is_exact(game) else ZOOMS


def deviations(
    game: MarketGame, strategy: Strategy, periods: Period, effort: Effort, rng: np.random.Generator
) -> Deviations:
    """Under hidden information each deviation is chosen on one sample of worlds and scored on another."""
    periods = periods if game.market.stores is None else as_flowed(game, periods)
    if not hides_something(game):
        choosing = scoring = Worlds.known(periods.moment, periods.actions)
        _, first, copy = np.unique(_fingerprints(game, periods), axis=0, return_index=True, return_inverse=True)
        distinct = take(periods, first)
        found = take(best_deviations(game, distinct, take(choosing, first)), copy.ravel())
    else:
        choosing, scoring = (Worlds.imagined(game, strategy, periods, world_count(game, effort), rng) for _ in range(2))
        found = best_deviations(game, periods, choosing)
        period, agent = np.indices(found.gains.shape).reshape(2, -1)
        pairs = np.stack([found.bids[period, agent], periods.actions[period, agent]], axis=1)
        deviating, staying = expected_payoffs(game, scoring, period, agent, pairs).T
        found = found._replace(gains=(deviating - staying).reshape(found.gains.shape))
    if game.market.stores is None:
        return found
    return with_best_schedules(game, strategy, periods, found, (choosing, scoring), rng)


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
    market, offers, bids = game.market, periods.offers, periods.actions[period, agent]
    block, low, high, mask = (np.asarray(array)[agent] for array in market.slots[:4])
    bus = np.asarray(market.fleet.bus)[np.asarray(market.blocks.generator)[block]]
    # A store's flow belongs to its schedule, and stays as it is here.
    stays = market.is_store(len(market.blocks.slot))[block] & mask
    low, high, mask = np.where(stays, bids, low), np.where(stays, bids, high), mask & ~stays
    flat = np.where((offers.slope == 0) & (offers.high > offers.low), offers.price, np.inf)
    bounds = np.broadcast_to([game.market.price_floor, game.market.price_cap], (len(period), 2))
    cliffs = np.c_[flat[period], bounds, periods.books.bus_prices[period[:, None], bus]]
    line = periods.price_line[period[:, None], :, block]
    return search.Cases(bids, low, high, mask, cliffs, line[..., 0], line[..., 1], undercut)
