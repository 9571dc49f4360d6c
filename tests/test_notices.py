"""The output names each setting that was given and has no effect."""

import pandas as pd
import pytest
from command_line import command

import gridbid
from gridbid.runs.plan import make_plan
from gridbid.study.loading import BUILT_IN, load_study
from gridbid.study.notices import idle_without_training

pytestmark = pytest.mark.usefixtures("unoptimised")

G1, BUYER = "market.generators.G1", {"intercept": 90, "slope": 1}
DDPG = {"learner.algorithm": "ddpg"}


def notices(study, changes=None):
    return make_plan(load_study(study, changes)).game["notices"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_studies_are_silent(name):
    assert notices(name) == []
    assert name.startswith("navigation") or not list(idle_without_training(load_study(name), "clear", ()))


@pytest.mark.parametrize(
    ("key", "value", "idle_with", "useful_with"),
    [
        ("market.bidding.steps", 4, {}, {"market.bidding.form": "steps"}),
        (f"{G1}.bid_range", [0, 50], {f"{G1}.strategic": False}, {}),
        (f"{G1}.bus", "North", {}, None),
        ("market.demand.0.follows_profile", False, {}, None),
        ("market.load_profile", [1, 2], {"market.demand": [BUYER]}, {}),
        ("market.hide_load", True, {}, {"market.demand.0.load": {"uniform": [50, 150]}}),
        ("market.demand.0.load.peak_hour", 3, {}, {"market.demand.0.load.daily_swing": 5}),
        (
            f"{G1}.fuel_price",
            9,
            {f"{G1}.fuel": "gas", f"{G1}.efficiency": 0.5, "market.fuel_prices": {"Gas": 5}},
            {f"{G1}.efficiency": 0.5},
        ),
        ("learner.priority_exponent", 0.9, DDPG, DDPG | {"learner.replay": "prioritized"}),
        ("learner.target_noise", 0.2, DDPG, DDPG | {"learner.discount": 0.5}),
        ("learner.noise_shape", "linear", DDPG | {"learner.final_noise": 0.25}, DDPG),
    ],
)
def test_a_setting_is_named_only_where_it_does_nothing(key, value, idle_with, useful_with):
    (notice,) = notices("bertrand", idle_with | {key: value})
    assert notice.startswith(f"{key} has no effect: ")
    assert useful_with is None or notices("bertrand", useful_with | {key: value}) == []


def test_clear_names_what_only_training_uses():
    load = pd.Series(100.0, pd.date_range("2026-01-01", periods=48, freq="h"))
    changes = {f"{G1}.outage_rate": 0.1, "market.hold_out": 0.5, "learner.episodes": 9, "market.hide_load": True}
    said = gridbid.clear("bertrand", set=changes | {"market.demand.0.load": load})["notices"]
    assert sorted(notice.split()[0] for notice in said) == sorted(changes)
    done = command("clear", "bertrand", "--set", "market.generators.*.outage_rate=0.1")
    assert "G2.outage_rate and market.generators.G3.outage_rate have no effect" in done.stdout
    assert gridbid.clear("five-units")["notices"] == []


def test_solve_names_random_ties():
    (notice,) = gridbid.solve("pivotal", set={"market.ties": "random"})["notices"]
    assert notice.startswith("market.ties has no effect")
