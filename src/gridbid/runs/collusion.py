"""The collusion test of a finished run: forced deviations in each seed, and two control runs."""

from pathlib import Path
from typing import Any

from gridbid.equilibrium.collusion.verdict import MEANINGS, collusion_verdict, profit_index
from gridbid.equilibrium.seeds.statistics import interval
from gridbid.errors import InputError
from gridbid.problems.market import MarketProblem
from gridbid.runs.folder.results import Run
from gridbid.runs.plan import make_plan
from gridbid.runs.scheduler import Progress
from gridbid.runs.solving import SOLVE_OFFERS, Benchmarks
from gridbid.runs.training import Order, train_runs
from gridbid.study.loading import load_market_study
from gridbid.study.study import Study
from gridbid.workers import tasks
from gridbid.workers.processes import Executor

FOLDER = "collusion"


def study_of(run: Run) -> Study:
    if run.manifest["kind"] != "market":
        raise InputError(f"{run.folder} is not a run of a market. Name a folder that `gridbid train` made from one.")
    if run.game["storage"] or "evaluates" in run.game:
        raise InputError(f"{run.folder} has storage or is an evaluation. The collusion test is for trained generators.")
    return load_market_study(run.folder / "study.yaml")


def examine(run: Run, study: Study, with_controls: bool, executor: Executor, progress: Progress) -> dict[str, Any]:
    problem, discount = MarketProblem.of(study), getattr(study.learner, "discount", 0.0)
    outcomes, benchmarks = run.summary["seeds"], run.summary["benchmarks"]
    policies = [run.policy(outcome["seed"]) for outcome in outcomes]
    tests = [
        executor.submit(tasks.deviate, problem, policy, outcome["seed"], outcome["tolerances"], discount)
        for outcome, policy in zip(outcomes, policies, strict=True)
    ]
    if "refused" in benchmarks:
        benchmarks = Benchmarks(problem, executor, SOLVE_OFFERS).summary()
    seeds = []
    for outcome, test in zip(outcomes, map(executor.result, tests), strict=True):
        index = profit_index(outcome["profit"], benchmarks)
        verdict = collusion_verdict(test["deviations"], index)
        # Where no bids are best replies to each other, someone can always gain, however well they learn.
        restless = outcome["verdict"] == "cycling" or any(found["mixed"] for found in benchmarks.get("equilibria", ()))
        verdict = "inconclusive" if restless and verdict == "failed_learning" else verdict
        entry = {"seed": outcome["seed"], "verdict": verdict, "profit_index": index}
        entry |= {"untrained_profit_index": profit_index(outcome["untrained"]["profit"], benchmarks)}
        seeds.append({**entry, "price": outcome["price"], "profit": outcome["profit"], **test})
    controls = _train_controls(run, study, list(policies[0]["features"]), executor, progress) if with_controls else {}
    verdicts = [seed["verdict"] for seed in seeds]
    commonest = max(MEANINGS, key=verdicts.count)
    return {
        "study": run.summary["study"],
        "verdict": commonest if 2 * verdicts.count(commonest) > len(verdicts) else "mixed",
        "verdicts": {verdict: verdicts.count(verdict) for verdict in MEANINGS},
        "discount": discount,
        "profit_index": interval([seed["profit_index"] for seed in seeds]),
        "controls": {
            name: {
                "is_the_run_itself": folder == run.folder,
                "profit_index": interval(
                    [profit_index(seed["profit"], benchmarks) for seed in Run(folder).summary["seeds"]]
                ),
                "price": interval([seed["price"] for seed in Run(folder).summary["seeds"]]),
            }
            for name, folder in controls.items()
        },
        "benchmarks": benchmarks,
        "seeds": seeds,
    }


def _train_controls(
    run: Run, study: Study, features: list[str], executor: Executor, progress: Progress
) -> dict[str, Path]:
    """Firms that cannot remember cannot punish, and firms without patience have no reason to fear it."""
    learner, present = study.learner, [str(name) for name in features if not name.startswith("last_")]
    forgetful = {"price_band": 1e15} if learner.algorithm == "q_learning" else {"observation": present}
    # The patient run's observation is kept even where it was a default that a discount brings.
    impatient = {"discount": 0.0} | (
        {"observation": list(map(str, features))} if hasattr(learner, "observation") else {}
    )
    changes = {
        "no_memory": forgetful if len(present) < len(features) else None,
        "no_patience": impatient if getattr(learner, "discount", 0) > 0 else None,
    }
    folders = {name: run.folder / FOLDER / name if change else run.folder for name, change in changes.items()}
    orders = [
        Order(
            make_plan(study.model_copy(update={"learner": learner.model_copy(update=change)})),
            folders[name],
            len(run.summary["seeds"]),
        )
        for name, change in changes.items()
        if change
    ]
    for error in train_runs(orders, executor, progress).values() if orders else ():
        raise error
    return folders
