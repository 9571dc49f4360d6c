"""The place of `solve` in a training run."""

from concurrent.futures import Future
from typing import Any

from gridbid.errors import GridbidError, InputError
from gridbid.problems.problem import Problem
from gridbid.workers import tasks
from gridbid.workers.processes import Executor

# The most trial offers that a search may clear: when it is asked for, and beside a training run.
SOLVE_OFFERS, BENCHMARK_OFFERS = 75_000_000_000, 1_250_000_000
KEYS = ("price", "profit", "profits", "nash_gap", "nash_gap_percent", "equilibrium", "mixed", "range_binds")


def price_range(summary: dict[str, Any]) -> dict[str, float | None]:
    """The lowest and highest equilibrium prices; None where `solve` gave none."""
    return {key: summary.get(key) for key in ("price_low", "price_high")}


class Benchmarks:
    """The competitive, equilibrium and cartel outcomes for a report, worked out beside the seeds if that is quick."""

    def __init__(self, problem: Problem, executor: Executor, offers: int = BENCHMARK_OFFERS) -> None:
        self.executor, self.sampled = executor, False
        self.solving: Future | None = None
        try:
            if solvable := problem.solvable():
                self.solving, self.sampled = executor.submit(tasks.benchmarks, solvable, offers), solvable.is_sample
        except InputError as error:
            self.solving = Future()
            self.solving.set_exception(error)

    def summary(self) -> dict[str, Any]:
        """Empty for a kind of problem that has none."""
        if self.solving is None:
            return {}
        try:
            solution = self.executor.result(self.solving)
        except GridbidError as error:
            return {"refused": str(error).partition(". Use ")[0] + ".", **price_range({})}

        def brief(outcome: dict[str, Any]) -> dict[str, Any]:
            return {key: outcome[key] for key in KEYS if key in outcome}

        equilibria = [brief(outcome) for outcome in solution["equilibria"]]
        return {
            "sampled": self.sampled,
            **price_range(solution),
            "equilibria": equilibria,
            "competitive": brief(solution["competitive"]),
            "cartel": brief(solution["cartel"]),
            "by_hedge": solution.get("by_hedge", []),
        }
