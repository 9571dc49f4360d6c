"""An evaluation is a run in which every policy is frozen and nothing is trained."""

from typing import Any

from gridbid.errors import InputError
from gridbid.runs.folder.results import Run
from gridbid.runs.limits import check_observation
from gridbid.runs.plan import Plan, make_plan
from gridbid.runs.variants import plain_value
from gridbid.study.loading import Overrides, as_changes, load_study
from gridbid.study.notices import idle_in_market, sentences
from gridbid.study.study import Study
from gridbid.workers.jobs import Setting, Start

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
    study = load_study(run.folder / "study.yaml", {"start_from": None})
    is_market = study.kind == "market"
    fixed: dict[str, Any] = {"start_from": None} | ({"market.hold_out": 0} if is_market else {})
    changed = load_study(run.folder / "study.yaml", fixed | changes)
    plan = make_plan(changed.model_copy(update={"source": f"{run.summary['study']}-evaluated"}))
    trained = make_plan(study).setting if is_market else None
    starts = []
    for outcome in run.summary["seeds"]:
        policy = run.policy(outcome["seed"])
        before = {key: outcome[key] for key in KEPT if key in outcome}
        starts.append(Start(policy, tuple(policy["agents"].tolist()), True, trained, before))
    if isinstance(plan.setting, Setting):
        check_observation(
            f"{run.folder}: the policies' observation", starts[0].policy["features"].tolist(), plan.setting.model
        )
    evaluates = {
        "study": run.summary["study"],
        "changes": {key: plain_value(value, "a series") for key, value in changes.items()},
    }
    notices = sentences(idle_in_market(changed)) if isinstance(changed, Study) else []
    return plan._replace(game=plan.game | {"evaluates": evaluates, "notices": notices}, starts=tuple(starts))
