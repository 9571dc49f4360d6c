"""Run folders, workers and the command line."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pytest
from command_line import command
from markets_in_process import QUIET
from small_studies import SMALL_DDPG

import gridbid
from gridbid.learning.loop import advance
from gridbid.runs.plan import make_plan
from gridbid.study.loading import load_study
from gridbid.workers import tasks, training
from gridbid.workers.processes import Workers

pytestmark = pytest.mark.usefixtures("unoptimised")


@pytest.mark.usefixtures("without_benchmarks")
def test_a_seed_gives_the_same_result_whatever_else_runs(request):
    alone = gridbid.train("bertrand", "alone", seeds=2, set=SMALL_DDPG, workers=1, **QUIET)
    request.getfixturevalue("real_workers")
    among = gridbid.train("bertrand", "among", seeds=3, set=SMALL_DDPG, workers=2, **QUIET)
    assert alone.summary["seeds"] == among.summary["seeds"][:2] and alone.training.equals(among.training.loc[:1])
    assert alone.seeds["price"].nunique() == 2 and alone.seeds["periods"].tolist() == [4_000] * 2
    assert alone.training["q.G1"].dropna().index.get_level_values("episode")[:3].tolist() == [50, 100, 150]

    grown = gridbid.train("alone/study.yaml", "alone", seeds=3, resume=True, **QUIET)
    assert grown.summary == among.summary


@pytest.mark.parametrize(
    ("study", "changes"),
    [("bertrand", SMALL_DDPG), ("pivotal", {"market.pricing": "pay_as_bid", "learner.hidden": [8]})],
)
def test_stopping_at_checkpoints_changes_nothing(study, changes):
    plan, workers = make_plan(load_study(study, changes)), Workers(1)
    job = plan.job(0)
    (whole,), result, stops = workers.run(tasks.train, [job]), None, 0
    while not hasattr(result, "outcome"):
        resumed = job._replace(checkpoint=result, seconds=0 if stops < 3 else 0.1)
        (result,), stops = workers.run(tasks.train, [resumed]), stops + 1
    assert stops > 2 and result.outcome == whole.outcome and repr(result.training) == repr(whole.training)


@pytest.mark.usefixtures("without_benchmarks")
def test_a_run_holds_its_data_and_can_be_moved():
    times = pd.date_range("2026-10-24", periods=60, freq="h", tz="Europe/Berlin")
    load = pd.Series(np.linspace(50, 250, 60), times, name="负荷")
    run = gridbid.train("bertrand", "run", seeds=1, set={"market.demand.0.load": load, "learner.episodes": 50}, **QUIET)
    assert run.periods["load"].tolist() == pytest.approx(load.tolist()) and run.periods["hour"].tolist() == list(
        times.hour
    )
    shutil.move("run", "moved")
    again = gridbid.train("moved/study.yaml", "again", seeds=1, **QUIET)
    assert again.periods.equals(gridbid.open_run("moved").periods)
    assert gridbid.report("moved").is_file()
    assert gridbid.train("moved/study.yaml", "moved", seeds=2, resume=True, **QUIET).seeds.index.tolist() == [0, 1]


@pytest.mark.usefixtures("without_benchmarks")
def test_the_stored_policy_gives_the_bids_by_the_documented_formula():
    changes = {"market.demand.0.load": [80, 160, 280], "learner.episodes": 50}
    run = gridbid.train("bertrand", seeds=1, set=changes, **QUIET)
    policy, steps = run.policy(0), 16
    x = (160 - policy["centre"]) / policy["width"]
    x = np.clip((x - ((2 * np.arange(steps) + 1) / steps - 1)) * steps, -1, 1)
    for layer in range(3):
        x = (
            np.einsum("ai,aio->ao", np.maximum(x, 0) if layer else x, policy[f"weight_{layer}"])
            + policy[f"bias_{layer}"]
        )
    bids = policy["low"] + (np.clip(x, -1, 1) + 1) / 2 * (policy["high"] - policy["low"])
    assert bids[:, 0] == pytest.approx(run.periods_of(0).loc[1, ["bid.G1", "bid.G2", "bid.G3"]].tolist(), abs=1e-3)


@pytest.mark.usefixtures("without_benchmarks")
def test_nothing_is_overwritten():
    gridbid.train("pivotal", "run", seeds=1, **QUIET)
    summary = Path("run/summary.json").read_bytes()
    with pytest.raises(gridbid.InputError, match="already exists"):
        gridbid.train("pivotal", "run", **QUIET)
    with pytest.raises(gridbid.InputError, match="another study"):
        gridbid.train("pivotal", "run", set={"market.demand.0.load": 151}, resume=True, **QUIET)
    with filelock.FileLock("run/.lock"), pytest.raises(gridbid.InputError, match="another process"):
        gridbid.train("pivotal", "run", resume=True, **QUIET)
    assert Path("run/summary.json").read_bytes() == summary

    Path("run/checkpoint-1.npz").write_bytes(b"PK damaged")
    with pytest.raises(gridbid.InputError, match=r"checkpoint-1\.npz.*damaged"):
        gridbid.train("pivotal", "run", seeds=2, resume=True, **QUIET)
    assert Path("run/seeds/0/outcome.json").exists()


def spokes(load=100):
    """Six spokes, each with a cheap unit behind a full line."""
    generators = [
        {"name": f"G{bus}", "bus": bus, "capacity": 100, "cost_linear": 10 + bus if bus else 50} for bus in range(7)
    ]
    lines = [{"from": bus, "to": 0, "reactance": 1, "limit": 10} for bus in range(1, 7)]
    return {"market": {"generators": generators, "lines": lines, "demand": [{"bus": 0, "load": load}]}}


def test_a_seed_goes_on_from_its_last_block_when_the_solver_must_grow(monkeypatch):
    """Three lines bind at most, until the third block is made to fail."""
    study = spokes(25) | {"learner": {"algorithm": "q_learning", "episodes": 200}}
    job, played = make_plan(load_study(study, {"market.periods": 2})).job(0), []

    def failing_late(learner, game, state, key, first, last):
        played.append((first, len(game.opening.basis.active.row) - 1))
        state, log = advance(learner, game, state, key, first, last)
        return state, log._replace(failures=log.failures + (played[-1] == (100, 3)))

    monkeypatch.setattr(training, "advance", failing_late)
    (whole,), result = tasks.train([job]), None
    assert played == [(0, 3), (50, 3), (100, 3), (100, 6), (150, 6)]
    while not hasattr(result, "outcome"):
        (result,) = tasks.train([job._replace(checkpoint=result, seconds=0)])
    assert played[5:] == played[:5]
    assert result.outcome == whole.outcome and repr(result.training) == repr(whole.training)
    assert [row["episode"] for row in whole.training] == [0, 50, 100, 150, 200]


def test_a_network_with_many_binding_lines_is_solved_again_with_a_larger_solver():
    outcome, spoke_buses = gridbid.clear(spokes()), range(1, 7)
    assert outcome["bus_prices"] == pytest.approx({"0": 50, **{str(bus): 10 + bus for bus in spoke_buses}}, rel=1e-6)
    assert outcome["congestion_rent"] == pytest.approx(10 * sum(40 - bus for bus in spoke_buses), rel=1e-6)


def test_json_is_all_that_standard_output_holds_and_the_callers_process_never_loads_jax():
    script = "import sys, gridbid.cli\ntry: gridbid.cli.main()\nfinally: assert 'jax' not in sys.modules"
    arguments = ["train", "pivotal", "--seeds", "1", "--workers", "1", "--out", "run", "--json"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["seeds"][0]["price"] == pytest.approx(100) and "1 of 1 seeds" in done.stderr
    assert Path("run/report.html").is_file()


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["clear", "pivotal", "--bids", "40,90", "--gap", "--set", "market.generators.G1.name='[bold]x'"], "[bold]x"),
        (["solve", "pivotal"], "cartel"),
        (["train", "pivotal", "--seeds", "1", "--no-report"], "equilibrium"),
        (["compare", "pivotal", "bertrand", "--seeds", "1", "--no-report"], "-70.0"),
        (["studies"], "five-units-ddpg"),
    ],
)
def test_commands_print_for_people(arguments, shown):
    done = command(*arguments)
    assert done.returncode == 0 and shown in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["clear", "five-units", "--bids", "1,1"], "each of 5 strategic generators"),
        (["clear", "five-units", "--bids", "25,25,25,25,25"], "outside its range"),
        (["clear", "five-units", "--bids", "1;1"], "commas"),
        (["train", "five-units", "--seeds", "0"], "--seeds"),
        (["report", "."], "not a run folder"),
    ],
)
def test_bad_input_exits_2_without_a_traceback(arguments, message):
    done = command(*arguments)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr and "Traceback" not in done.stderr
