"""The Nash gap: what each firm could still gain by bidding otherwise while its rivals do not."""

import numpy as np

from gridbid.equilibrium.gap import kinks, search
from gridbid.equilibrium.gap.cases import Reach, make_cases, reaches_beyond
from gridbid.equilibrium.gap.effort import Effort, follows_kinks, hides_something, needs_no_search, world_count, zooms
from gridbid.equilibrium.gap.exact import exact_deviations
from gridbid.equilibrium.gap.payoffs import Deviations, Worlds, expected_payoffs
from gridbid.equilibrium.gap.schedules import as_flowed, with_best_schedules
from gridbid.market.game import MarketGame
from gridbid.scoring.books import Period
from gridbid.scoring.play import Strategy, take

VALUES_AT_ONCE = 20_000_000


def deviations(
    game: MarketGame, strategy: Strategy, periods: Period, effort: Effort, rng: np.random.Generator
) -> Deviations:
    """Under hidden information each deviation is chosen on one sample of worlds and scored on another."""
    if not periods.actions.size:
        return Deviations(np.zeros(periods.actions.shape[:2]), periods.actions)
    if needs_no_search(game):
        return exact_deviations(game, periods.moment, periods.actions, effort.thorough and bool(reaches_beyond(game)))
    periods = periods if game.rules.spot.horizon == "period" else as_flowed(game, periods)
    if hides_something(game):
        choosing, scoring = (Worlds.imagined(game, strategy, periods, world_count(game, effort), rng) for _ in range(2))
    else:
        choosing = scoring = Worlds.known(periods.moment, periods.actions)

    def within(reach: Reach) -> Deviations:
        if choosing is not scoring:
            # Outside the range it matters only whether a gain is large, so fewer worlds serve to choose in.
            fewer = choosing if reach == "range" else choosing.first(max(choosing.actions.shape[1] // 8, 16))
            return _scored_apart(game, periods, best_deviations(game, periods, fewer, reach), scoring, reach)
        _, first, copy = np.unique(_fingerprints(game, periods), axis=0, return_index=True, return_inverse=True)
        if len(first) == len(copy):
            return best_deviations(game, periods, choosing, reach)
        return take(best_deviations(game, take(periods, first), take(choosing, first), reach), copy.ravel())

    found = within("range")
    if effort.thorough:
        outside = [within(reach).gains for reach in reaches_beyond(game)]
        found = found._replace(beyond=np.max(outside, axis=0) - found.gains if outside else 0 * found.gains)
    if game.rules.spot.horizon == "period":
        return found
    return with_best_schedules(game, strategy, periods, found, (choosing, scoring), rng)


def _scored_apart(game: MarketGame, periods: Period, found: Deviations, worlds: Worlds, reach: Reach) -> Deviations:
    period, agent = np.indices(found.gains.shape).reshape(2, -1)
    deviating, staying = (
        expected_payoffs(game, worlds, period, agent, bids[period, agent, None], flat).reshape(found.gains.shape)
        for bids, flat in ((found.bids, reach == "flat"), (periods.actions, False))
    )
    return found._replace(gains=deviating - staying, expected=staying)


def _fingerprints(game: MarketGame, periods: Period) -> np.ndarray:
    table = np.asarray(game.market.scenario.table)
    alike = np.unique(table, axis=0, return_inverse=True)[1].ravel()[periods.moment.period]
    rest = np.c_[periods.moment.chance[:, 1:], periods.actions.reshape(len(alike), -1)]
    return np.c_[alike, rest] if len(np.unique(alike)) < len(alike) else alike[:, None]


def best_deviations(game: MarketGame, periods: Period, worlds: Worlds, reach: Reach = "range") -> Deviations:
    """The best reply of every agent in every period."""
    if needs_no_search(game) and worlds.actions.shape[1] == 1:
        return exact_deviations(game, periods.moment, periods.actions)
    *shape, slots = periods.actions.shape
    all_periods, all_agents = np.indices(shape).reshape(2, -1)
    gains, bids = np.zeros(len(all_periods)), np.zeros((len(all_periods), slots))
    points = 4 * search.GRID + 3 * periods.offers.price.shape[1]
    at_once = max(1, VALUES_AT_ONCE // (max(slots, 8) * points))
    for first in range(0, len(gains), at_once):
        part = slice(first, first + at_once)
        gains[part], bids[part] = _searched(game, periods, worlds, all_periods[part], all_agents[part], reach)
    return Deviations(gains.reshape(shape), bids.reshape(*shape, slots))


def _searched(
    game: MarketGame, periods: Period, worlds: Worlds, period: np.ndarray, agent: np.ndarray, reach: Reach
) -> tuple[np.ndarray, np.ndarray]:
    def payoffs(rows: np.ndarray, trials: np.ndarray) -> np.ndarray:
        return expected_payoffs(game, worlds, period[rows], agent[rows], trials, reach == "flat")

    cases, several = make_cases(game, periods, period, agent, reach=reach), worlds.actions.shape[1] > 1
    if follows_kinks(game) and not several:
        best = kinks.best_response(game, take(worlds, period), agent, cases, reach == "flat")
    else:
        # Over many worlds the rivals' offers differ, and one world's cliffs no longer mark out a portfolio's reply.
        best = search.best_response(payoffs, cases, max(zooms(game), several and periods.actions.shape[2] > 1))
    if reach != "flat":
        return best.gain, best.bids
    present = expected_payoffs(game, worlds, period, agent, periods.actions[period, agent, None])[:, 0]
    return best.payoff - present, best.bids
