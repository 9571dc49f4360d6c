"""Which studies `solve` takes, and its place in a training run."""

from concurrent.futures import Future
from typing import Any

from gridbid.errors import GridbidError, InputError
from gridbid.market.build.sampling import as_sample
from gridbid.market.model import MarketModel
from gridbid.study.study import Study
from gridbid.workers.jobs import Setting
from gridbid.workers.processes import Executor

SOLVE_SECONDS = 600.0
BENCHMARK_SECONDS = 10.0
KEYS = ("price", "profit", "profits", "nash_gap", "nash_gap_percent", "equilibrium", "mixed", "range_binds")


def price_range(summary: dict[str, Any]) -> dict[str, float | None]:
    """The lowest and highest equilibrium prices; None where `solve` gave none."""
    return {key: summary.get(key) for key in ("price_low", "price_high")}


def solvable(study: Study, model: MarketModel) -> Setting:
    """The study, or a sample of its periods if it is random, provided that nothing in it is hidden."""
    if not model.market.slots.mask.any():
        raise InputError(
            f"{study.source}: no generator is strategic, so there is nothing to solve. Use `gridbid clear`."
        )
    if model.market.stores is not None:
        raise InputError(
            f"{study.source}: `solve` takes each period alone, but storage links them. Use `gridbid train`."
        )
    if model.hides_payoffs:
        hidden = "market.hide_load is on" if model.rules.hide_load else "generators have random costs or availability"
        raise InputError(
            f"{study.source}: `solve` needs every firm to know the period's costs and load, but {hidden}. "
            "Use `gridbid train`."
        )
    return Setting.of(study, as_sample(model) if model.has_draws else model)


class Benchmarks:
    """The competitive, equilibrium and cartel outcomes for a report, worked out beside the seeds if that is quick."""

    def __init__(
        self, study: Study, model: MarketModel, executor: Executor, seconds: float = BENCHMARK_SECONDS
    ) -> None:
        self.executor, self.sampled = executor, model.has_draws
        self.solving: Future = Future()
        try:
            self.solving = executor.submit("solve", solvable(study, model), seconds)
        except InputError as error:
            self.solving.set_exception(InputError(str(error).removeprefix(f"{study.source}: ")))

    def summary(self) -> dict[str, Any]:
        try:
            solution = self.executor.result(self.solving).outcome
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
        }
