"""What workers do. Each task takes and returns plain data, and imports what needs JAX only when it runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridbid.problems.market import MarketProblem
from gridbid.problems.problem import Problem
from gridbid.workers.jobs import Device, ExportSample, Result, SeedJob

if TYPE_CHECKING:
    from gridbid.equilibrium.outcome import Scorer


def device() -> Device:
    import jax

    first = jax.devices()[0]
    precision = jax.default_matmul_precision.value or "default, which is TF32 where the card has it"
    is_cpu = first.platform == "cpu"
    return Device(
        first.device_kind,
        None if is_cpu else (first.memory_stats() or {}).get("bytes_limit"),
        "float32" if is_cpu else precision,
    )


def clear(problem: MarketProblem, bids: np.ndarray | None, with_gap: bool) -> Result:
    """`bids` is [agent, slot]; None is true cost."""
    from gridbid.equilibrium.gap.effort import FINAL
    from gridbid.equilibrium.tables import period_table
    from gridbid.scoring.play import Schedule, Strategy

    def task(scorer: Scorer) -> Result:
        given = problem.model.market.slots.low if bids is None else bids
        strategy = Strategy(Schedule(given[None]), truthful=np.bool_(bids is None))
        periods = len(problem.model.market.scenario.hours)
        scored, competitive = scorer.score_beside_competition([strategy], (0,), FINAL if with_gap else None, periods)
        return Result(scored.outcome, period_table(scorer, scored, competitive))

    return problem.with_scorer((), task)


def solve(problem: MarketProblem, most_offers: int) -> Result:
    from gridbid.equilibrium.gap.budget import limited_to
    from gridbid.equilibrium.solve import solution as solver
    from gridbid.equilibrium.tables import period_table

    def task(scorer: Scorer) -> Result:
        with limited_to(most_offers):
            scored, competitive = solver.solve(scorer, most_offers)
        return Result(scored.outcome, period_table(scorer, scored, competitive))

    return problem.with_scorer((), task)


def train(jobs: list[SeedJob]) -> list[Result | bytes]:
    from gridbid.workers.seeds import train_together

    return train_together(jobs)


def check_own_code(problem: Problem) -> None:
    problem.check_own_code()


def check_warm_start(job: SeedJob) -> None:
    from gridbid.workers import seeds

    seeds.check_warm_start(job)


def export_samples(policy: dict[str, np.ndarray]) -> list[ExportSample]:
    from gridbid.workers.export_samples import by_agent

    return by_agent(policy)


def deviate(
    problem: MarketProblem, policy: dict[str, np.ndarray], seed: int, tolerances: dict[str, float], discount: float
) -> dict[str, Any]:
    """Force each firm in turn to deviate for one period from a trained policy."""
    from gridbid.equilibrium.collusion.impulse import impulse_responses
    from gridbid.equilibrium.collusion.verdict import judge_deviations
    from gridbid.learning.policies.policy import from_arrays
    from gridbid.scoring.play import Strategy

    def task(scorer: Scorer) -> dict[str, Any]:
        undisturbed, disturbed = impulse_responses(scorer, Strategy(from_arrays(policy)), seed)
        deviations = judge_deviations(list(tolerances), undisturbed, disturbed, tolerances, discount)
        return {"undisturbed_price": undisturbed.price.tolist(), "deviations": deviations}

    return problem.with_scorer(tuple(policy["features"].tolist()), task)
