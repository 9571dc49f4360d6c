"""Offers in steps."""

import numpy as np
import pytest
from markets_in_process import QUIET, first_round, fixed, scorer_of

import gridbid
from gridbid.equilibrium.gap import effort

pytestmark = pytest.mark.usefixtures("unoptimised", "small_gaps")

# The fringe's marginal cost is its output, so selling q MW fetches 100 - q. Half of the unit earns most: 50 x 50.
DOMINANT = {
    "market": {
        "bidding": {"form": "steps", "steps": 2, "range": [0, 100]},
        "generators": [
            {"name": "Big", "capacity": 100, "cost_linear": 0},
            {"name": "Fringe", "capacity": 200, "cost_linear": 0, "cost_quadratic": 0.5, "strategic": False},
        ],
        "demand": [{"load": 100}],
    }
}


def test_true_cost_is_each_steps_own_average():
    changes = {"market.bidding": {"form": "steps", "steps": 4}, "market.demand.0.load": 120}
    outcome = gridbid.clear("five-units", set=changes)
    assert outcome["steps"]["G1"] == pytest.approx([18.5, 19.5, 20.5, 21.5]) and outcome["price"] == pytest.approx(20.5)
    assert outcome["cost"] == pytest.approx(18 * 120 + 0.01 * 120**2)
    assert outcome["competitive_price"] == pytest.approx(18 + 0.02 * 120)


def test_steps_of_a_piecewise_cost():
    unit = {"name": "Big", "capacity": 100, "cost_points": [[0, 0], [25, 250], [100, 2500]]}
    outcome = gridbid.clear(DOMINANT, set={"market.generators.0": unit})
    assert outcome["steps"]["Big"] == pytest.approx([20, 30]) and outcome["competitive_price"] == pytest.approx(30)
    assert outcome["cost"] == pytest.approx(250 + 45 * 30 + 0.5 * 30**2)


@pytest.mark.parametrize("pricing", ["uniform", "pay_as_bid"])
def test_the_order_of_a_units_bids_does_not_matter(pricing):
    game = scorer_of("five-units", {"market.bidding": {"form": "steps"}, "market.pricing": pricing}).game
    bids = np.random.default_rng(0).uniform(15, 40, (5, 3))
    np.testing.assert_allclose(first_round(game, bids).ledger.profit, first_round(game, np.sort(bids)).ledger.profit)


def test_withholding_part_of_a_unit_shows_in_the_gap_and_the_monitor():
    study = {"market": DOMINANT["market"] | {"pricing": "uniform"}}
    assert scorer_of(study).score([fixed([[0, 0]])], (0,), effort.FINAL).outcome["gains"]["Big"] == pytest.approx(2500)
    outcome = gridbid.clear(study, [90, 0], gap=True)
    assert (outcome["price"], outcome["monitor"]["withheld_mw"], outcome["steps"]["Big"]) == (50, 50, [0, 90])
    assert outcome["nash_gap"] == pytest.approx(0, abs=1e-6)


def test_steps_are_learned_solved_and_reported():
    run = gridbid.train(DOMINANT, seeds=1, **QUIET)
    assert run.summary["seeds"][0]["profit"] == pytest.approx(2500, rel=2e-3)
    assert run.summary["benchmarks"]["equilibria"][0]["profit"] == pytest.approx(2500)
    assert "Step 2" in gridbid.report(run).read_text(encoding="utf-8")
