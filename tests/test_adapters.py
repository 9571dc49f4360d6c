"""PettingZoo, Gymnasium, and the gap of a policy that is a Python function."""

import subprocess
import sys

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from markets_in_process import QUIET
from pettingzoo.test import parallel_api_test, parallel_seed_test

import gridbid
from gridbid.envs import own_policy

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*(Box|infinity|render|spec)"),
    pytest.mark.usefixtures("unoptimised", "without_benchmarks"),
]
WITH_STORE = {"market.storage": [{"name": "B", "power": 5, "energy": 9}], "market.owners": {"Both": ["G1", "G2"]}}


@pytest.mark.parametrize(("study", "changes"), [("five-units", WITH_STORE), ("three-bus", {}), ("navigation", {})])
def test_pettingzoos_own_tests(study, changes):
    parallel_api_test(gridbid.parallel_env(study, set=changes), num_cycles=60)
    parallel_seed_test(lambda: gridbid.parallel_env(study, set=changes), num_cycles=60)


def test_gymnasiums_own_checker():
    check_env(gridbid.gym_env("five-units", firm="G2"), skip_render_check=True)


def test_rewards_are_profits_and_an_episode_ends_on_time():
    env = gridbid.parallel_env("bertrand", set={"market.demand.0.load": [80, 160]})
    bids = {"G1": [25], "G2": 35, "G3": np.array([45.0])}
    assert env.reset(seed=0)[0]["G1"].tolist() == [80] and env.observation_names["G1"] == ["load"]
    first, second = env.step(bids), env.step(bids)
    assert (first[1], second[1]) == ({"G1": 400, "G2": 0, "G3": 0}, {"G1": 1500, "G2": 300, "G3": 0})
    assert [(step[2]["G1"], step[3]["G1"]) for step in (first, second)] == [
        (False, False),
        (False, True),
    ] and not env.agents
    with pytest.raises(gridbid.InputError, match="reset"):
        env.step(bids)
    env.reset()
    with pytest.raises(gridbid.InputError, match="G2 needs one number"):
        env.step({"G1": 25})


def test_rivals_are_truthful_fixed_or_trained():
    changes = {"market.demand.0.load": [160, 80], "learner.episodes": 50}
    run = gridbid.train("bertrand", seeds=1, set=changes, **QUIET)
    second_lowest = run.periods_of(0).loc[0, ["bid.G2", "bid.G3"]].min()
    for rivals, price in ("truthful", 30), ({"G2": 50, "G3": 44}, 44), (run, second_lowest):
        env = gridbid.gym_env("bertrand", "G1", rivals=rivals, set=changes)
        env.reset(seed=0)
        assert env.step([env.action_space.low[0]])[1] == pytest.approx(100 * (price - 20), abs=1e-3)


def test_an_entrant_meets_trained_incumbents():
    run = gridbid.train("bertrand", seeds=1, set={"learner.episodes": 50}, **QUIET)
    units = [
        {"name": name, "capacity": 100, "cost_linear": cost}
        for name, cost in (("New", 1), ("G1", 20), ("G2", 30), ("G3", 40))
    ]
    outcome = gridbid.nash_gap("bertrand", {"New": lambda seen: 2}, rivals=run, set={"market.generators": units})
    assert outcome["bids"] == pytest.approx({"New": 2, **run.summary["seeds"][0]["bids"]}, abs=1e-4)


@pytest.mark.parametrize("rivals", [35, None, {"G2": print, "G3": 4}])
def test_rivals_that_are_no_bids_are_refused(rivals):
    with pytest.raises(gridbid.InputError, match="should be numbers"):
        gridbid.gym_env("bertrand", "G1", rivals=rivals)


def test_a_network_that_needs_a_larger_solver_is_stepped_all_the_same():
    generators = [
        {"name": f"G{bus}", "bus": bus, "capacity": 100, "cost_linear": 10 + bus if bus else 50} for bus in range(7)
    ]
    lines = [{"from": bus, "to": 0, "reactance": 1, "limit": 10} for bus in range(1, 7)]
    env = gridbid.gym_env(
        {"market": {"generators": generators, "lines": lines, "demand": [{"bus": 0, "load": 100}]}}, "G0"
    )
    env.reset(seed=0)
    assert env.step([75])[1] == pytest.approx(40 * 25, rel=1e-5)


def test_a_function_gets_the_same_gap_as_fixed_bids():
    bids = {"G1": 25.123456789, "G2": 35, "G3": 45}
    own = gridbid.nash_gap("bertrand", {"G1": lambda seen: bids["G1"]}, rivals=bids)
    assert own["gains"] == gridbid.clear("bertrand", bids, gap=True)["gains"] and own["gains"]["G1"] > 0
    with pytest.raises(ZeroDivisionError):
        gridbid.nash_gap("bertrand", lambda seen: 1 / 0)


@pytest.mark.usefixtures("optimised")
def test_the_known_equilibrium_under_private_costs_has_no_gap(monkeypatch):
    monkeypatch.setattr(own_policy, "FINAL", own_policy.FINAL._replace(offers=own_policy.FINAL.offers // 5))
    outcome = gridbid.nash_gap("private-costs", lambda seen: seen[0] + (60 - seen[0]) / 3)
    assert outcome["price"] == pytest.approx(40, abs=0.6) and outcome["nash_gap_percent"] < 1


def test_the_callers_jax_settings_are_left_alone():
    script = "import gridbid, jax; e = gridbid.gym_env('pivotal', 'G1'); e.reset(); assert e.step([99])[1] == 3950"
    assert subprocess.run([sys.executable, "-c", script + "; assert not jax.config.jax_enable_x64"]).returncode == 0
