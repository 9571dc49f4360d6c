"""An evaluation is a run in which every policy is frozen and nothing is trained."""

import json
from pathlib import Path
from typing import Any

from gridbid.errors import InputError
from gridbid.problems.kinds import problem_of
from gridbid.runs.folder.results import Run
from gridbid.runs.plan import Plan, make_plan
from gridbid.runs.variants import plain_value
from gridbid.study.loading import Overrides, as_changes, load_study
from gridbid.study.notices import sentences
from gridbid.study.yaml_text import read_yaml
from gridbid.workers.jobs import WarmStart

KEPT = (
    "price",
    "competitive_price",
    "profit",
    "nash_gap",
    "nash_gap_percent",
    "equilibrium",
    "success_rate",
    "mean_return",
)


def evaluation_plan(run: Run, overrides: Overrides) -> Plan:
    if "evaluates" in run.game:
        raise InputError(f"{run.folder} is itself an evaluation. Name the run that was trained.")
    changes = as_changes(overrides)
    for key in changes:
        if key.split(".")[0] in ("learner", "start_from"):
            raise InputError(
                f"--set {key}: the policies are frozen, so that changes nothing. Use `gridbid train --from`."
            )
    path = run.folder / "study.yaml"
    functions = {key: value for key, value in changes.items() if callable(value)}
    trained_in = problem_of(load_study(path, {"start_from": None} | _stored_functions(path, functions)))
    changed = load_study(path, {"start_from": None} | trained_in.training_only | changes)
    plan = make_plan(changed.model_copy(update={"source": f"{run.summary['study']}-evaluated"}))
    stored = []
    for outcome in run.summary["seeds"]:
        policy = run.policy(outcome["seed"])
        before = {key: outcome[key] for key in KEPT if key in outcome}
        stored.append(WarmStart(policy, tuple(policy["agents"].tolist()), trained_in, before))
    plan.problem.check_features(f"{run.folder}: the policies' observation", stored[0].features)
    evaluates = {
        "study": run.summary["study"],
        "changes": {key: plain_value(value, "a series") for key, value in changes.items()},
    }
    notices = sentences(plan.problem.idle_settings(changed))
    return plan._replace(game=plan.game | {"evaluates": evaluates, "notices": notices}, warm_starts=tuple(stored))


def _stored_functions(path: Path, functions: dict[str, Any]) -> dict[str, Any]:
    """Those of the functions that stand in for one that the run was trained with."""
    stored = json.dumps(read_yaml(path), default=str)
    return {key: value for key, value in functions.items() if f'"{key.rsplit(".")[-1]}": {{"function"' in stored}
