"""Equilibria without neural networks, period by period, beside the competitive and cartel outcomes."""

import dataclasses

import numpy as np

from gridbid.equilibrium.gap import deviations as gap
from gridbid.equilibrium.outcome import Outcome, Scored, Scorer
from gridbid.equilibrium.seeds.summary import distinct
from gridbid.equilibrium.solve import no_regret
from gridbid.equilibrium.solve.best_replies import take_turns
from gridbid.equilibrium.solve.cartel import cartel_bids
from gridbid.equilibrium.solve.periods import Bids, Stages
from gridbid.errors import InputError
from gridbid.learning.loop import seeded_key
from gridbid.scoring.play import Schedule, Strategy, play, take

MOST_STARTS = 6
USUAL_SWEEPS = 25  # at the cost of a full search, for the estimate of work
SETTLED = 1e-5  # a period is in pure equilibrium if the gains are below this share of its stakes
MIXED_DRAWS = 256
STREAM = (0,)


def solve(scorer: Scorer, seconds: float) -> tuple[Scored, Scored]:
    """The first equilibrium with the others listed in it, and the competitive outcome.

    `seconds` bounds the work as estimated from the market's size, so that the result does not depend on the machine.
    """
    stages, copy = _distinct_periods(scorer)
    count, rng = len(stages.stakes), np.random.default_rng(0)
    one_start = count * gap.period_cost(scorer.game) * USUAL_SWEEPS / 1e9
    _refuse_over(seconds, one_start, f"{count:,} different periods")
    starts = int(np.clip(seconds / 10 / one_start, 1, MOST_STARTS))
    tried = stages.take(np.tile(np.arange(count), starts))
    first_mover = np.repeat(np.arange(starts) % tried.truthful.shape[1], count)
    bids = take_turns(tried, _starting_points(stages, starts, rng), first_mover)
    gains = tried.gains(bids).reshape(starts, count, -1)
    bids, misses = bids.reshape(starts, count, *bids.shape[1:]), gains.sum(axis=-1) / stages.stakes
    # In a period where one start failed to settle, it borrows from the one that came nearest.
    source = np.where(misses <= SETTLED, np.arange(starts)[:, None], misses.argmin(axis=0))
    bids, gains = bids[source, np.arange(count)], gains[source, np.arange(count)]
    draws, mixed = bids[:, None], np.flatnonzero(misses.min(axis=0) > SETTLED)
    if len(mixed):
        clearings = (
            len(mixed) * bids.shape[2] * no_regret.ROUNDS * no_regret.worlds_per_round(scorer.game) * no_regret.LEVELS
        )
        _refuse_over(
            seconds, clearings * (scorer.game.size * 8 + 20) / 1e9, f"{len(mixed):,} periods that do not settle"
        )
        mixture = no_regret.average_play(stages.take(mixed), rng)
        mixed_gains = mixture.gains(rng)
        nearer = np.maximum(mixed_gains, 0).sum(axis=1) < gains[0, mixed].sum(axis=1)
        if len(mixed := mixed[nearer]):
            draws = np.repeat(draws, MIXED_DRAWS, axis=1)
            draws[:, :, mixed], gains[:, mixed] = (
                mixture.draw(MIXED_DRAWS, rng)[nearer].swapaxes(0, 1),
                mixed_gains[nearer],
            )

    mixed_share = float(np.isin(copy, mixed).mean())
    found = [_score(scorer, draws[start][:, copy], gains[start, copy], mixed_share) for start in range(starts)]
    equilibria = [found[group[0]][0].outcome for group in sorted(distinct([scored.outcome for scored, _ in found]))]
    scored, competitive = found[0]
    cartel = scorer.score([_scheduled(cartel_bids(stages, rng)[copy])], STREAM, None, len(copy)).outcome
    outcome = {**scored.outcome, "equilibria": equilibria, "competitive": competitive.outcome, "cartel": cartel}
    return scored._replace(outcome={**outcome, "starts": starts}), competitive


def _refuse_over(seconds: float, needed: float, what: str) -> None:
    if needed > seconds:
        raise InputError(
            f"solving {what} would take about {needed:,.0f} s, over the limit of {seconds:,.0f}. "
            "Use fewer periods or strategic generators, or `gridbid train`."
        )


def _scheduled(bids: Bids) -> Strategy:
    return Strategy(Schedule(bids))


def _distinct_periods(scorer: Scorer) -> tuple[Stages, np.ndarray]:
    """Also which of them each period is. The search shares ties by volume, which is their mean under a random order."""
    game, length = scorer.game, scorer.scenario_length
    anything = np.repeat(np.asarray(game.spaces.action_low)[None], length, axis=0)
    periods = play(
        game, _scheduled(anything)._replace(truthful=np.True_), seeded_key(*STREAM), length, np.arange(length)
    ).kept
    table = np.asarray(game.market.scenario.table)
    rounded = (table / np.maximum(np.abs(table).max(axis=0), 1e-300)).round(12)
    _, first, copy = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    periods = take(periods, first)
    periods = periods._replace(moment=periods.moment._replace(tie_chance=periods.moment.tie_chance[:, :0]))
    game = dataclasses.replace(game, rules=dataclasses.replace(game.rules, random_ties=False))
    return Stages(game, periods), copy.ravel()


def _starting_points(stages: Stages, starts: int, rng: np.random.Generator) -> Bids:
    """True cost, with two different first movers; the top of the range; and points between."""
    truthful, high = stages.truthful, stages.ranges[1]
    shares = np.concatenate([np.array([0, 0, 1])[:, None, None] + 0 * high, rng.random((MOST_STARTS, *high.shape))])
    return np.concatenate([truthful + share * (high - truthful) for share in shares[:starts]])


def _score(scorer: Scorer, draws: np.ndarray, gains: np.ndarray, mixed_share: float) -> tuple[Scored, Scored]:
    length, strategies = scorer.scenario_length, [_scheduled(bids) for bids in draws]
    scored, competitive = scorer.score_beside_competition(
        strategies, STREAM, None if mixed_share else gap.FINAL, length
    )
    outcome: Outcome = scored.outcome
    if mixed_share:
        outcome |= scorer.describe_gap(scored.played.mean, gains, np.arange(length), length)
        kind = "lower_bound" if gap.may_miss_a_peak(scorer.game) else "estimated"
        outcome |= {"nash_gap_kind": kind, "nash_gap_error": None}
        scored = scored._replace(gains=gains)
    outcome |= {"mixed": mixed_share > 0, "mixed_share": mixed_share}
    return scored, competitive
