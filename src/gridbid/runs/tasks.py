"""What workers do. Each task takes and returns plain data."""

import time
from collections.abc import Callable
from typing import TypeVar

import jax
import numpy as np

from gridbid.analysis import gap
from gridbid.analysis.judge import MarketJudge
from gridbid.analysis.outcome import Scorer, Tolerance
from gridbid.analysis.play import Schedule, Strategy
from gridbid.analysis.tables import period_table
from gridbid.errors import ClearingError
from gridbid.games.market.grid import first_slots, most_slots
from gridbid.games.market.observation import chosen_features
from gridbid.games.market.setup import make_game
from gridbid.learning.policy import as_arrays
from gridbid.runs.jobs import Result, SeedJob, Setting
from gridbid.runs.training import Training
from gridbid.runs.workers import report_progress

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


def train(job: SeedJob) -> Result | bytes:
    """Train a seed to its end, or hand back a checkpoint once the job's time is up."""
    deadline = time.monotonic() + job.seconds

    def task(scorer: Scorer) -> Result | bytes:
        judge = MarketJudge(scorer, job.seed)
        training = Training(scorer.game, job.learner, judge, job.seed)
        if job.checkpoint is not None:
            training.restore(job.checkpoint)
        while not training.finished:
            training.advance()
            report_progress(job.seed, training.share_done)
            if time.monotonic() > deadline and not training.finished:
                return training.checkpoint()
        final = judge.final(training.record, training.untrained, job.learner)
        outcome = {"seed": job.seed, "episodes": training.record.episode, "updates": training.updates, **final.outcome}
        policy = as_arrays(training.record.policy, scorer.game.features)
        return Result(outcome, final.periods, final.peak, training.record.rows, policy)

    model = job.setting.model
    return _with_enough_room(job.setting, chosen_features(job.learner, model.market, model.rules), task)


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
