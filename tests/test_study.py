"""Study files: extending, overriding, and what is said of mistakes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gridbid
from gridbid.market.build.market import build_market
from gridbid.runs.plan import make_plan
from gridbid.study.loading import load_study


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def loads(study, changes=None):
    scenario = build_market(load_study(study, changes)).market.scenario
    return (scenario.table[:, scenario.load.column] * scenario.load.factor).sum(axis=1).tolist()


@pytest.mark.parametrize("name", gridbid.studies())
def test_a_built_in_study_written_out_is_the_same_study(name):
    assert make_plan(load_study(gridbid.new(name))).game == make_plan(load_study(name)).game


def test_new_never_overwrites():
    write("pivotal.yaml", "mine")
    with pytest.raises(gridbid.InputError, match="--out"):
        gridbid.new("pivotal")
    assert Path("pivotal.yaml").read_text() == "mine"


def test_the_published_recipe():
    learner = load_study("five-units-ddpg").learner
    assert (learner.hidden, learner.batch_size, learner.buffer_size, learner.episodes) == (
        [256, 256],
        64,
        200_000,
        8000,
    )
    assert (learner.actor_rate, learner.critic_rate, learner.discount, learner.soft_update) == (1e-4, 3e-4, 0.99, 0.005)
    assert (learner.noise, learner.final_noise, learner.noise_hold, learner.noise_decay) == (0.2, 0.02, 0.1, 0.5)


def test_items_are_addressed_by_name_index_or_star():
    changes = ["market.generators.*.owner=A", "market.generators.1.owner=B", "market.generators.G3.name=No. 3"]
    generators = load_study("bertrand", [*changes, "market.generators.No. 3.capacity=1e1"]).market.generators
    assert [(g.owner, g.capacity) for g in generators] == [("A", 100), ("B", 100), ("A", 10)]


def test_extends_merges_and_finds_files_beside_the_study_that_names_them():
    write("base/load.csv", "MW\n100\n150\n")
    write("base/base.yaml", "extends: bertrand\nmarket: {demand: [{load: {file: load.csv}}]}")
    write(
        "mine.yaml",
        "extends: base/base.yaml\nmarket: {generators: {G2: {capacity: 7}}, demand: {0: {load: {scale: 2}}}}",
    )
    assert [g.capacity for g in load_study("mine.yaml").market.generators] == [100, 7, 100]
    assert loads("mine.yaml") == [200, 300]


def test_a_quantity_in_another_form_replaces_the_old_one():
    assert loads("five-units", ["market.demand.0.load.uniform=[100, 300]"]) == [200] * 24
    assert loads("five-units", ["market.demand.0.load.mean=500"])[16] == 670


def test_another_family_of_learner_starts_from_its_own_defaults():
    assert load_study("five-units-ddpg", ["learner.episodes=7", "learner.algorithm=what_if"]).learner.hidden == [64, 64]
    assert load_study("five-units-ddpg", ["learner.algorithm=td3"]).learner.hidden == [256, 256]
    assert load_study("navigation", ["learner.algorithm=ddpg"]).learner.critic is None


def test_a_range_is_not_carried_over_from_prices_to_multipliers():
    assert make_plan(load_study("three-bus", ["market.bidding.form=markup"])).game["generators"][0][
        "bid_range"
    ] == pytest.approx([-3000 / 17.5, 3000 / 17.5])
    assert load_study("three-bus", ["market.bidding.form=price"]).market.generators[0].bid_range == (0, 45)


@pytest.mark.parametrize(
    ("study", "changes", "message"),
    [
        ("three-bus", ["market.bidding.range=[0, 25]"], "changes nothing"),
        ("three-bus", ["market.buses=[1, 2, 3]", "market.lines.2-3.to=33"], "bus 33, which is not in market.buses"),
        ("bertrand", ["market.bidding.form=slope"], "no bid of form slope can change an offer"),
    ],
)
def test_a_setting_that_would_silently_miss_is_refused(study, changes, message):
    with pytest.raises(gridbid.InputError, match=message):
        make_plan(load_study(study, changes))


def test_a_series_sets_the_periods_and_a_cycle_follows_its_clock():
    series = pd.Series(np.arange(96.0), pd.date_range("2026-03-01 06:00", periods=96, freq="30min"))
    demand = [{"load": series}, {"load": {"mean": 100, "daily_swing": 50, "peak_hour": 6}}]
    assert build_market(load_study("bertrand", {"market.demand": demand})).rules.periods == 48
    assert loads("bertrand", {"market.demand": demand})[::24] == pytest.approx([150, 74, 198, 122])


def test_an_unset_cap_rises_above_a_dear_currency():
    changes = {"market.generators.*.cost_linear": 90_000, "market.bidding": {"form": "markup"}}
    assert build_market(load_study("bertrand", changes)).market.price_cap == 1e6
    assert build_market(load_study("bertrand")).market.price_cap == 3000


def test_settings_go_on_top_of_a_case():
    case = {
        "baseMVA": 100,
        "bus": np.array([[1, 3, 0, 0, 0], [2, 1, 50, 0, 10]]),
        "gen": np.array([[bus, 0, 0, 0, 0, 1, 100, 1, 80, 0] for bus in (1, 2)]),
        "branch": np.array([[1, 2, 0, 0.1, 0, 0, 0, 0, 0, 0, 1, -360, 360]]),
        "gencost": np.array([[2, 0, 0, 2, cost, 0] for cost in (10, 30)]),
    }
    top = {"load_profile": [0.2, 1], "lines": {"L1": {"limit": 40}}, "generators": {"G2": {"strategic": False}}}
    outcome = gridbid.clear({"market": {"case": case, **top}})
    assert outcome.periods["load"].tolist() == [20, 60] and outcome["bids"] == {"G1": 1}
    assert outcome.periods["bus_price.2"].tolist() == pytest.approx([10, 30], rel=1e-6)
    added = [{"name": "L1", "limit": 10}, {"from": 1, "to": 2, "reactance": 0.3}]
    assert gridbid.clear({"market": {"case": case, "lines": added}})["flows"] == pytest.approx(
        {"L1": 10, "1-2": 10 / 3}
    )
    outage = gridbid.clear({"market": {"case": case, **top}}, set={"market.generators.G1.in_service": False})
    assert outage["price"] == pytest.approx(30, rel=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("market.generators.G1.capcity=5", "generators.G1: unknown key 'capcity'. Did you mean 'capacity'"),
        ("market.generators.G2.capacity=-5", "G2.capacity: should be greater than or equal to 0"),
        ("market.generators.G2.capacity=true", "needs a number"),
        ("market.generators.G2.capacity=.nan", "G2.capacity"),
        ("market.generators.G9.capacity=5", "has no item 'G9'"),
        ("market.generators.G2.name=G1", "2 generators are named 'G1'"),
        ("market.generators.G2.availability=90", "G2.availability should be from 0 to 1"),
        ("market.pricing=pay-as-bid", "Did you mean 'pay_as_bid'"),
        ("market.demand.0.load.nois=3", "load: unknown key 'nois'. Did you mean 'noise'"),
        ("market.demand.0.load=[1, 2]", "lists 2 values, but an episode has 24"),
        ("market.demand.0.slope=1", "either load, or both"),
        ("market.bidding.range=[2, 1]", r"lower end first: \[1, 2\]"),
        ("market.bidding={form: price, range: [0.5, 1.5]}", "far below the costs"),
        ("market.demand.0.load=load.csv", "Write a series as"),
        ("market.load_profile=20000", "add `peak: 1`"),
        ("episodes=100", "as learner.episodes"),
        ("market.price_floor=15", "below market.price_floor"),
        ("market.owners={A: [G1, G7]}", "owners names 'G7'"),
        ("learner.algorithm=dpg", "Did you mean 'ddpg'"),
        ("learner.discount=0.9", "unknown key 'discount'"),
        ("learner.hidden=[4096, 4096, 4096, 4096]", "GB"),
        ("market.pricing", "key=value"),
    ],
)
def test_a_mistake_is_named_with_its_fix(change, message):
    with pytest.raises(gridbid.InputError, match=message):
        make_plan(load_study("five-units", [change]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a study"),
        ("extends: bad.yaml", "leads back to itself"),
        ("extends: five-unit", "Did you mean 'five-units'"),
        ("market:\n  ties: random\n  ties: random", "line 3: found duplicate key"),
        ("market:\n\tties: random", "line 2.*not tabs"),
        ("market: !!python/object/apply:print [1]", "could not determine a constructor"),
        ("market: " + "[" * 30 + "]" * 30, "nested over"),
        (
            "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "expands to over",
        ),
    ],
)
def test_a_bad_file_is_refused(text, message):
    with pytest.raises(gridbid.InputError, match=f"bad.yaml.*{message}"):
        load_study(write("bad.yaml", text))
