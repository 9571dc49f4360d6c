"""Whole training, on games whose equilibrium is known."""

import jax
import numpy as np
import pytest
from markets_in_process import QUIET, scorer_of

import gridbid
from gridbid.equilibrium.seeds.summary import summarise
from gridbid.equilibrium.verdict import diagnose, swings
from gridbid.learning.make import make_learner
from gridbid.learning.record import Record
from gridbid.study.loading import load_study

unsolved = pytest.mark.usefixtures("without_benchmarks")

NASH_PRICE = 580 / 13


def trained(study, changes=None, seeds=1):
    return gridbid.train(study, seeds=seeds, set=changes, **QUIET).summary


@pytest.mark.parametrize(("money", "size"), [(1, 1), (700, 0.01), (0.02, 50)])
def test_the_default_learner_finds_the_equilibrium_in_any_currency_and_size(money, size):
    changes = {
        "market.generators.*.capacity": 1000 * size,
        "market.generators.*.cost_linear": 20 * money,
        "market.generators.*.cost_quadratic": 0.05 * money / size,
        "market.demand": [{"intercept": 100 * money, "slope": 0.1 * money / size}],
        "market.bidding.range": [0, 80 * money],
    }
    summary = trained("supply-functions", changes)
    (outcome,) = summary["seeds"]
    assert outcome["price"] == pytest.approx(NASH_PRICE * money, rel=1e-3)
    assert (outcome["verdict"], outcome["episodes"]) == ("equilibrium", 1000)
    assert outcome["truthful"]["nash_gap"] == pytest.approx(400 * money * size, rel=1e-6)
    assert summary["benchmarks"]["cartel"]["price"] == pytest.approx(460 / 7 * money, rel=1e-4)


@unsolved
def test_a_merged_firm_bids_its_units_together():
    (outcome,) = trained("supply-functions", {"market.owners": {"Merged": ["G1", "G2", "G3"]}})["seeds"]
    assert (outcome["price"], outcome["profits"]["Merged"]) == pytest.approx((460 / 7, 96_000 / 7), rel=2e-3)


@unsolved
def test_flat_bidders_follow_the_load():
    """G1 undercuts G2 at 80 MW; at 280 MW all are needed, and one bids the top of the range."""
    run = gridbid.train("bertrand", seeds=1, set={"market.demand.0.load": [80, 280]}, **QUIET)
    assert run.periods["price"].tolist() == pytest.approx([30, 100], abs=0.5)


@unsolved
def test_a_bidder_leaves_a_lesser_peak():
    """G1 earns 160 from the last 2 MW at the top of the range, and 1,020 just under G2."""
    changes = {
        "market.generators.G1.capacity": 150,
        "market.generators.G3.in_service": False,
        "market.demand.0.load": 102,
    }
    assert trained("bertrand", changes, seeds=2)["verdicts"]["equilibrium"] == 2


@unsolved
def test_seeds_in_different_equilibria_are_kept_apart():
    equilibria = trained("pivotal", seeds=4)["equilibria"]
    assert sorted(round(found["profits"]["G1"], -1) for found in equilibria) == [4000, 8000]


@pytest.mark.parametrize("load", [120, 150])
@unsolved
def test_a_game_without_a_pure_equilibrium_cycles_about_the_mixed_one(load):
    """Each firm can always earn 80 on the load that the other cannot serve, and in the mixed equilibrium it does."""
    (outcome,) = trained("pivotal", {"market.pricing": "pay_as_bid", "market.demand.0.load": load})["seeds"]
    assert (outcome["verdict"], outcome["equilibrium"]) == ("cycling", False)
    assert outcome["price"] == pytest.approx(20 + 2 * 80 * (load - 100) / load, rel=0.06)


@pytest.mark.parametrize(
    ("changes", "updates"),
    [
        ({"learner.algorithm": "ddpg"}, 3),
        ({"learner.algorithm": "td3", "learner.discount": 0.3, "learner.replay": "prioritized"}, 6),
        ({"learner.algorithm": "maddpg", "learner.observation": ["last_bids"]}, 3),
    ],
)
@unsolved
def test_actor_critics_come_near_the_equilibrium(changes, updates):
    (outcome,) = trained("supply-functions", {**changes, "learner.episodes": 1000})["seeds"]
    assert outcome["price"] == pytest.approx(NASH_PRICE, rel=0.05) and outcome["nash_gap_percent"] < 2
    assert outcome["updates"] == updates * 6 * 970


@pytest.mark.parametrize("algorithm", ["roth_erev", "q_learning"])
@unsolved
def test_a_tabular_monopolist_finds_its_best_bid(algorithm):
    """Profit is (p - 20)(100 - p), and 60 is one of the six levels."""
    unit = {"name": "G", "capacity": 1000, "cost_linear": 20}
    market = {
        "bidding": {"form": "price", "range": [0, 100]},
        "generators": [unit],
        "demand": [{"intercept": 100, "slope": 1}],
    }
    (outcome,) = trained({"market": market, "learner": {"algorithm": algorithm, "levels": 6}})["seeds"]
    assert outcome["price"] == pytest.approx(60, abs=20 * (algorithm == "roth_erev") + 1e-9)


def test_the_tabular_rules():
    game = scorer_of("pivotal").game
    roth_erev, q_learning = (
        make_learner(load_study("pivotal", {"learner": {"algorithm": name, "levels": 3, **more}}).learner, game)
        for name, more in (("roth_erev", {}), ("q_learning", {"discount": 0.5}))
    )
    row, chosen = np.array([100.0, 200, 300]), np.array([0.0, 1, 0])
    np.testing.assert_allclose(roth_erev.revise(row, chosen, 50, row), [100, 220, 300])
    np.testing.assert_allclose(roth_erev.chances(row, 0), jax.nn.softmax(row / 400))
    np.testing.assert_allclose(q_learning.revise(row, chosen, 60, row), [100, 200.1, 300])
    np.testing.assert_allclose(q_learning.chances(row, 5000), np.array([0, 0, 0.95]) + 0.05 / 3)


@unsolved
def test_a_seed_that_goes_non_finite_says_so():
    changes = {"learner.algorithm": "ddpg", "learner.episodes": 1000, "learner.critic_rate": 1e15}
    (outcome,) = trained("supply-functions", changes)["seeds"]
    assert outcome["diagnoses"][0]["name"] == "non_finite" and outcome["episodes"] < 1000
    assert outcome["verdict"] == "not_converged" and np.isfinite(outcome["nash_gap"])


def test_named_diagnoses():
    rows = [
        {"episode": episode, "critic_loss.A": 1 + episode, "critic_loss.B": 1 / episode} for episode in range(1, 11)
    ]
    outcome = {
        "bids": {"A": 1.5, "B": 1.495},
        "win_rates": {"A": 1, "B": 0},
        "tolerance_used": {"A": 9, "B": 9},
        "equilibrium": False,
    }
    context = Record(None, rows=rows, updates=1), dict.fromkeys("AB", (0.5, 1.5)), {"A": "A", "B": "B"}
    learner = load_study("five-units-ddpg").learner
    found = {entry["name"]: entry["finding"] for entry in diagnose(outcome, *context, learner)}
    assert list(found) == ["everyone_at_cap", "never_wins", "critic_not_learning"]
    assert found["never_wins"].startswith("B never") and "of A ended" in found["critic_not_learning"]
    assert diagnose({**outcome, "tolerance_used": {"A": 0, "B": 0}, "equilibrium": True}, *context, learner) == []


def test_the_best_round_is_reported_and_training_outlasts_a_setback():
    record = Record(None)
    for policy, tolerances in ("first", 3), ("second", 1.2), ("third", 1.9):
        record.end_round(policy, tolerances, 0.3)
    assert (record.policy, record.settled, record.worth_another_round) == ("second", False, True)
    record.end_round("fourth", 0.5, 0.1)
    assert (record.policy, record.settled, record.worth_another_round) == ("fourth", True, False)


def test_swings_count_only_large_reversals():
    assert [swings(np.array(values), 2) for values in ([0, 1, 0, 1], [0, 3, 6, 9], [0, 5, 4, 6, 1, 7])] == [0, 1, 3]


def test_only_seeds_in_equilibrium_make_up_the_equilibria():
    def seed(number, price, settled):
        verdict = "equilibrium" if settled else "cycling"
        return {
            "seed": number,
            "price": price,
            "competitive_price": 1,
            "profits": {"A": price},
            "cost": 1,
            "equilibrium": settled,
            "verdict": verdict,
        }

    found = summarise([seed(0, 50, True), seed(1, 100, True), seed(2, 100.2, True), seed(3, 100, False)])["equilibria"]
    assert [(entry["seeds"], entry["price"]) for entry in found] == [([1, 2], 100.1), ([0], 50)]
