"""What workers do. Each task takes and returns plain data, and imports what needs JAX only when it runs."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from gridbid import work
from gridbid.problems.market import MarketProblem
from gridbid.problems.problem import Problem, T
from gridbid.workers.jobs import Device, ExportSample, Result, SeedJob
from gridbid.workers.progress import report_progress

if TYPE_CHECKING:
    from gridbid.equilibrium.outcome import Scored, Scorer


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


def clear(problem: MarketProblem, bids: np.ndarray | None, with_gap: bool, tables: bool) -> Result:
    """`bids` is [agent, slot]; None is true cost."""
    from gridbid.equilibrium.gap import effort
    from gridbid.scoring.play import OFFERS_A_PLAY, Schedule, Strategy

    def task(scorer: Scorer) -> tuple[Scored, Scored]:
        given, game = problem.model.market.slots.low if bids is None else bids, scorer.game
        strategy, periods = Strategy(Schedule(given[None]), truthful=np.bool_(bids is None)), scorer.scenario_length
        searched = (
            len(effort.sample_periods(game, periods, effort.FINAL)) * effort.offers_per_period(game) if with_gap else 0
        )
        work.expect(2 * periods * game.size * OFFERS_A_PLAY + searched)
        return scorer.score_beside_competition([strategy], (0,), effort.FINAL if with_gap else None, periods)

    return _scored(problem, task, tables)


def solve(problem: MarketProblem, most_offers: int, tables: bool = False) -> Result:
    from gridbid.equilibrium.gap.budget import limited_to
    from gridbid.equilibrium.solve import solution as solver

    def task(scorer: Scorer) -> tuple[Scored, Scored]:
        with limited_to(most_offers):
            return solver.solve(scorer, most_offers)

    return _scored(problem, task, tables)


def _scored(problem: MarketProblem, task: Callable[[Scorer], tuple[Scored, Scored]], tables: bool) -> Result:
    from gridbid.equilibrium.tables import period_table

    def result(scorer: Scorer) -> Result:
        scored, competitive = task(scorer._replace(tables=tables))
        return Result(scored.outcome, period_table(scorer, scored, competitive) if tables else None)

    return problem.with_scorer((), result)


def benchmarks(problem: MarketProblem, most_offers: int) -> dict[str, Any]:
    """The solution, and where a firm is pivotal, the price at other hedges."""
    from gridbid.equilibrium.solve.hedging import price_by_hedge

    solution = solve(problem, most_offers).outcome
    # A search is repeated for each hedge only if the study has one.
    if not solution["monitor"]["pivotal_share"] or (solution["starts"] and problem.model.market.hedge is None):
        return solution
    return solution | {
        "by_hedge": problem.fully_hedged.with_scorer((), lambda scorer: price_by_hedge(scorer, most_offers))
    }


def watched(task: Callable[..., T], cores: int, *arguments: Any) -> T:
    """A task that has the machine to itself, and tells how far it has come."""
    with work.watched(functools.partial(report_progress, task.__name__), cores):
        return task(*arguments)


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
