"""What workers do. Each task takes and returns plain data."""

from typing import Any

import jax
import numpy as np

from gridbid.equilibrium.collusion.impulse import impulse_responses
from gridbid.equilibrium.collusion.verdict import judge_deviations
from gridbid.equilibrium.gap import deviations as gap
from gridbid.equilibrium.gap.budget import limited_to
from gridbid.equilibrium.outcome import Scorer
from gridbid.equilibrium.solve import solution as solver
from gridbid.equilibrium.tables import period_table
from gridbid.learning.policies.policy import from_arrays
from gridbid.scoring.play import Schedule, Strategy
from gridbid.workers import export_samples as by_agent
from gridbid.workers import seeds
from gridbid.workers.jobs import Device, Result, SeedJob, Setting, Specimen
from gridbid.workers.solver_capacity import with_scorer


def device() -> Device:
    first = jax.devices()[0]
    precision = jax.default_matmul_precision.value or "default, which is TF32 where the card has it"
    is_cpu = first.platform == "cpu"
    return Device(
        first.device_kind,
        None if is_cpu else (first.memory_stats() or {}).get("bytes_limit"),
        "float32" if is_cpu else precision,
    )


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

    return with_scorer(setting, (), task)


def solve(setting: Setting, seconds: float) -> Result:
    def task(scorer: Scorer) -> Result:
        with limited_to(seconds):
            scored, competitive = solver.solve(scorer, seconds)
        return Result(scored.outcome, period_table(scorer, scored, competitive))

    return with_scorer(setting, (), task)


def train(jobs: list[SeedJob]) -> list[Result | bytes]:
    return seeds.train_together(jobs)


def check_start(job: SeedJob) -> None:
    seeds.prepared(job, 0)


def specimens(policy: dict[str, np.ndarray]) -> list[Specimen]:
    return by_agent.specimens(policy)


def deviate(
    setting: Setting, policy: dict[str, np.ndarray], seed: int, tolerances: dict[str, float], discount: float
) -> dict[str, Any]:
    """Force each firm in turn to deviate for one period from a trained policy."""

    def task(scorer: Scorer) -> dict[str, Any]:
        undisturbed, disturbed = impulse_responses(scorer, Strategy(from_arrays(policy)), seed)
        deviations = judge_deviations(list(tolerances), undisturbed, disturbed, tolerances, discount)
        return {"undisturbed_price": undisturbed.price.tolist(), "deviations": deviations}

    return with_scorer(setting, tuple(policy["features"].tolist()), task)
