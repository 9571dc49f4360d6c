"""Frozen policies in new scenarios, runs that start from others, and ONNX files."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from markets_in_process import QUIET

import gridbid
from gridbid.exports import onnx_files as export

pytestmark = pytest.mark.usefixtures("unoptimised", "without_benchmarks", "small_gaps")
LOADS = {"market.demand.0.load": [80, 160, 280], "learner.episodes": 1000}
BRIEF = {"learner.episodes": 50, "learner.hidden": [8, 8]}
ENTRANT = [
    {"name": name, "capacity": 100, "cost_linear": cost}
    for name, cost in (("New", 25), ("G3", 40), ("G2", 30), ("G1", 20))
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return gridbid.train("bertrand", tmp_path_factory.mktemp("runs") / "run", seeds=1, set=LOADS, **QUIET)


def evaluated(run, changes=None):
    return gridbid.evaluate(run, set=changes, **QUIET)


def bids_of(run):
    return run.periods_of(0).filter(regex=r"^bid\.G")


def test_the_training_scenario_gives_the_training_outcome(run):
    before, (after,) = run.summary["seeds"][0], evaluated(run).summary["seeds"]
    assert [after[key] for key in ("price", "nash_gap")] == pytest.approx([before["price"], before["nash_gap"]])
    assert after["outside_training"]["share"] == 0 and after["episodes"] == 0


def test_scaling_stays_as_trained_and_what_is_new_is_counted(run):
    done = gridbid.evaluate(run, "new", set={"market.demand.0.load": [160, 280, 500, 120]}, progress=False)
    assert bids_of(done).iloc[:2].to_numpy() == pytest.approx(bids_of(run).iloc[1:].to_numpy())
    outside = done.summary["seeds"][0]["outside_training"]
    assert outside == {"share": 0.5, "observations": 0.5, "demand": 0.25, "costs": 0, "availability": 0, "rules": 0}
    assert (
        Path("new/figures/against_training.png").is_file()
        and "50.0% of the periods" in Path("new/report.html").read_text()
    )
    with pytest.raises(gridbid.InputError, match="is an evaluation"):
        gridbid.train("new/study.yaml", "new", seeds=2, resume=True, **QUIET)


def test_a_cost_that_the_policies_cannot_see_is_outside_training(run):
    (outcome,) = evaluated(run, {"market.generators.G1.cost_linear": 35}).summary["seeds"]
    assert outcome["outside_training"]["costs"] == 1 and not outcome["equilibrium"] and "frozen" in outcome["cause"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"market.generators.G3.strategic": False}, "for 3 agents and this scenario has 2"),
        ({"market.bidding.form": "markup"}, "Keep market.bidding.form"),
        ({"market.hide_load": True}, "hide_load"),
        ({"learner.episodes": 5}, "frozen"),
    ],
)
def test_a_change_that_the_policies_cannot_take_is_refused_before_anything_is_written(run, changes, message):
    with pytest.raises(gridbid.InputError, match=message):
        evaluated(run, changes)
    assert not Path("runs").exists()


def test_an_entrant_learns_against_frozen_firms(run):
    changes = LOADS | {"market.generators": ENTRANT, "learner.episodes": 300}
    entered = gridbid.train("bertrand", "entered", seeds=1, set=changes, start_from=run, freeze="all", **QUIET)
    (outcome,) = entered.summary["seeds"]
    assert bids_of(entered)[bids_of(run).columns].to_numpy() == pytest.approx(bids_of(run).to_numpy(), abs=1e-4)
    assert outcome["frozen"] == ["G1", "G2", "G3"] and outcome["gains"]["New"] < 0.02 * outcome["profits"]["New"]
    shutil.move("entered", "moved")
    assert len(gridbid.train("moved/study.yaml", "moved", seeds=2, resume=True, **QUIET).seeds) == 2


@pytest.mark.parametrize("algorithm", ["ddpg", "maddpg"])
def test_only_the_free_actor_critics_move(algorithm):
    changes = {"learner.algorithm": algorithm, **BRIEF, "learner.batch_size": 8, "learner.observation": ["last_bids"]}
    first = gridbid.train("bertrand", seeds=1, set=changes, **QUIET)
    second = gridbid.train("bertrand", seeds=1, set=changes, start_from=first, freeze=["G1", "G3"], **QUIET)
    moved = np.abs(first.policy(0)["weight_1"] - second.policy(0)["weight_1"]).max(axis=(1, 2))
    assert moved[[0, 2]].tolist() == [0, 0] and 0 < moved[1] < 0.1
    with pytest.raises(gridbid.InputError, match="actor-critic networks with hidden"):
        gridbid.train("bertrand", start_from=first, **QUIET)


@pytest.mark.parametrize(
    "learner", [{"network": "graph", "algorithm": "ddpg"}, {"observation": ["last_line_loading"], "algorithm": "ddpg"}]
)
def test_a_policy_runs_with_a_line_out(learner):
    run = gridbid.train(
        "three-bus", seeds=1, set={"learner": learner | {"episodes": 100, "hidden": [8], "batch_size": 8}}, **QUIET
    )
    (outcome,) = evaluated(run, {"market.lines.0.in_service": False}).summary["seeds"]
    assert (
        len(outcome["flows"]) == 2
        and outcome["outside_training"]["observations"] == 1 == outcome["outside_training"]["rules"]
    )
    assert gridbid.export(run, "onnx")["largest_error"] < 1e-5


def onnx_outputs(path, observations):
    session = onnxruntime.InferenceSession(path)
    names = json.loads(session.get_modelmeta().custom_metadata_map["feature_names"])
    (output,) = session.get_outputs()
    return names, output.name, session.run(None, {"observation": np.array(observations, np.float32)})[0]


def test_an_onnx_file_gives_the_runs_bids_from_raw_megawatts(run):
    files = gridbid.export(run, "onnx")["files"]
    names, output, bids = onnx_outputs(files["G2"], [[80], [160], [280]])
    assert (names, output) == (["load"], "bid") and bids[:, 0] == pytest.approx(
        bids_of(run)["bid.G2"].tolist(), abs=1e-3
    )
    Path(files["G2"]).write_text("mine")
    with pytest.raises(gridbid.InputError, match="already exists"):
        gridbid.export(run, "onnx")


def test_a_graph_that_differs_is_not_written(run, monkeypatch):
    build = export.onnx_model
    monkeypatch.setattr(export, "onnx_model", lambda policy, *rest: build(policy | {"high": policy["high"] + 1}, *rest))
    with pytest.raises(gridbid.GridbidError, match="differs"):
        gridbid.export(run, "onnx")
    assert not Path("onnx").exists()


def test_names_become_safe_files_and_steps_rise():
    changes = {
        "market.bidding.form": "steps",
        "market.owners": {"../x": ["G1", "G2"], "._/X": ["G3"]},
        "learner.actors": "shared",
    }
    run = gridbid.train("bertrand", seeds=1, set=changes | BRIEF | {"learner.observation": []}, **QUIET)
    files = gridbid.export(run, "onnx")["files"]
    assert {Path(file).parent.name for file in files.values()} == {"onnx"} and len(list(Path("onnx").iterdir())) == 2
    steps, bids = run.summary["seeds"][0]["steps"], onnx_outputs(files["../x"], np.zeros((2, 0)))[2]
    assert bids.shape == (2, 6) and bids[1] == pytest.approx(steps["G1"] + steps["G2"], abs=1e-3)


@pytest.mark.parametrize(
    ("study", "changes", "output"),
    [
        ("bertrand", {"learner.algorithm": "q_learning"}, "bid"),
        ("bertrand", {"learner.algorithm": "roth_erev"}, "bid"),
        ("navigation-published", {"navigation.agents": 2, "learner.episodes": 20, "learner.hidden": [8, 8]}, "action"),
    ],
)
def test_tables_and_shared_trunks_are_exported_and_evaluated(study, changes, output):
    run = gridbid.train(study, seeds=1, set=changes, **QUIET)
    done = gridbid.export(run, "onnx")
    assert done["largest_error"] < 1e-5
    assert [onnxruntime.InferenceSession(file).get_outputs()[0].name for file in done["files"].values()] == [
        output
    ] * len(run.policy(0)["agents"])
    key = "price" if output == "bid" else "mean_return"
    assert gridbid.evaluate(run, progress=False).summary["seeds"][0][key] == pytest.approx(run.summary["seeds"][0][key])
