"""What workers do. Each task takes and returns plain data."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import numpy as np

from gridbid.analysis import gap
from gridbid.analysis import solve as solver
from gridbid.analysis.collusion import judge_deviations
from gridbid.analysis.impulse import impulse_responses
from gridbid.analysis.judge import MarketJudge
from gridbid.analysis.outcome import Scorer, Tolerance
from gridbid.analysis.play import Schedule, Strategy
from gridbid.analysis.record import Judge
from gridbid.analysis.tables import period_table
from gridbid.analysis.team_judge import TeamJudge
from gridbid.errors import ClearingError
from gridbid.games.game import Game
from gridbid.games.market.grid import first_slots, most_slots
from gridbid.games.market.observation import chosen_features
from gridbid.games.market.setup import make_game
from gridbid.games.navigation import NavigationGame
from gridbid.games.own_game import checked
from gridbid.learning.policy import as_arrays, from_arrays
from gridbid.runs.jobs import Result, SeedJob, Setting
from gridbid.runs.training import Training
from gridbid.runs.workers import report_progress
from gridbid.study.navigation import Navigation

T = TypeVar("T")


def device() -> str:
    return jax.devices()[0].device_kind


def clear(setting: Setting, bids: np.ndarray | None, with_gap: bool) -> Result:
    """`bids` is [agent, slot]; None is true cost."""

    def task(scorer: Scorer) -> Result:
        given = setting.model.market.slots.low if bids is None else bids
        strategy = Strategy(Schedule(given[None]), truthful=np.bool_(bids is None))
        periods = len(setting.model.market.scenario.hours)
        scored, competitive = scorer.score_beside_competition(
            [strategy], (0,), gap.FINAL if with_gap else None, periods
        )
        return Result(scored.outcome, period_table(scorer, scored, competitive))

    return _with_enough_room(setting, (), task)


def solve(setting: Setting, seconds: float) -> Result:
    def task(scorer: Scorer) -> Result:
        scored, competitive = solver.solve(scorer, seconds)
        return Result(scored.outcome, period_table(scorer, scored, competitive))

    return _with_enough_room(setting, (), task)


def train(job: SeedJob) -> Result | bytes:
    """Train a seed to its end, or hand back a checkpoint once the job's time is up."""
    if not isinstance(job.setting, Setting):
        game = (
            jax.device_put(NavigationGame(job.setting)) if isinstance(job.setting, Navigation) else checked(job.setting)
        )
        return _train(job, game, TeamJudge(game, job.seed), ())
    features = chosen_features(job.learner, job.setting.model.market, job.setting.model.rules)

    def task(scorer: Scorer) -> Result | bytes:
        return _train(job, scorer.game, MarketJudge(scorer, job.seed, job.learner), features)

    return _with_enough_room(job.setting, features, task)


def _train(job: SeedJob, game: Game, judge: Judge, features: tuple[str, ...]) -> Result | bytes:
    deadline = time.monotonic() + job.seconds
    training = Training(game, job.learner, judge, job.seed)
    if job.checkpoint is not None:
        training.restore(job.checkpoint)
    while not training.finished:
        training.advance()
        report_progress(job.label, training.share_done)
        if time.monotonic() > deadline and not training.finished:
            return training.checkpoint()
    record, final = training.record, judge.final(training.record, training.untrained)
    counts = {
        "episodes": record.episode,
        "updates": training.updates,
        "parameters": training.learner.parameters(training.state),
    }
    outcome = {"seed": job.seed, **counts, **final.outcome}
    return Result(outcome, final.periods, final.documents, record.rows, as_arrays(record.policy, features))


def deviate(
    setting: Setting, policy: dict[str, np.ndarray], seed: int, tolerances: dict[str, float], discount: float
) -> dict[str, Any]:
    """Force each firm in turn to deviate for one period from a trained policy."""

    def task(scorer: Scorer) -> dict[str, Any]:
        undisturbed, disturbed = impulse_responses(scorer, Strategy(from_arrays(policy)), seed)
        deviations = judge_deviations(list(tolerances), undisturbed, disturbed, tolerances, discount)
        return {"undisturbed_price": undisturbed.price.tolist(), "deviations": deviations}

    return _with_enough_room(setting, tuple(policy["features"].tolist()), task)


def _with_enough_room(setting: Setting, features: tuple[str, ...], task: Callable[[Scorer], T]) -> T:
    """A task in which a clearing fails is dropped whole, and done again with room for more binding lines."""
    grid = setting.model.market.grid
    slots = 0 if grid is None else first_slots(grid)
    while True:
        try:
            return task(
                Scorer(make_game(setting.model, features, slots), setting.model.names, Tolerance(*setting.tolerance))
            )
        except ClearingError:
            if grid is None or slots >= most_slots(grid):
                raise ClearingError(
                    "The network has no dispatch within its limits, even with load shed and output curtailed. "
                    "Check `flow_range`, `shift` and `limit` of its lines, and any DC line that must carry power."
                ) from None
            slots = min(2 * slots + 1, most_slots(grid))
