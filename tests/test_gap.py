"""The Nash gap, against gains worked out on paper."""

import numpy as np
import pytest
from markets_in_process import fixed, scorer_of

from gridbid.equilibrium.gap import effort
from gridbid.learning.policies.policy import Policy
from gridbid.scoring.play import Strategy


def gap_of(scorer, strategy, how=effort.BESIDE):
    return scorer.score([strategy], (0,), how).outcome


def test_flat_blocks_gain_most_just_under_a_rival():
    outcome = gap_of(scorer_of("five-units", {"market.demand.0.load": 310}), fixed([1.05] * 5))
    assert list(outcome["gains"].values()) == pytest.approx([276, 231, 0, 0, 0], abs=0.02)
    # Convex costs: matching G2 exactly, which is not tried, would earn G3 2.75.
    assert (outcome["nash_gap_kind"], outcome["nash_gap_error"], outcome["equilibrium"]) == ("lower_bound", None, False)


def test_everyone_at_the_cap_is_an_equilibrium_when_supply_is_tight():
    outcome = gap_of(scorer_of("five-units", {"market.demand.0.load": 690}), fixed([1.5] * 5), effort.FINAL)
    assert (outcome["nash_gap"], outcome["equilibrium"], outcome["bid_bound_share"]) == (0, True, 1)


def test_sloped_offers():
    scorer = scorer_of("supply-functions")
    assert gap_of(scorer, fixed([20] * 3))["gains"] == pytest.approx(dict.fromkeys(["G1", "G2", "G3"], 400 / 3))
    at_nash = gap_of(scorer, fixed([340 / 13] * 3))
    assert (at_nash["nash_gap"], at_nash["nash_gap_kind"]) == (pytest.approx(0, abs=1e-6), "lower_bound")


def test_a_firm_deviates_with_all_its_units_at_once():
    """Either of A's units alone is undercut by the other; together they rise to just under B."""
    changes = {"market.owners": {"A": ["G1", "G2"]}, "market.generators.G2.cost_linear": 20}
    outcome = gap_of(scorer_of("bertrand", changes), fixed([[25, 25], [40, 0]]))
    assert outcome["gains"] == pytest.approx({"A": 80 * 15, "G3": 0}, abs=0.02)


def test_the_worst_firm_and_hour_are_named():
    outcome = gap_of(scorer_of("bertrand", {"market.demand.0.load": [10, 90, 20]}), fixed([25, 30, 40]))
    assert (outcome["worst_firm"], outcome["worst_hour"], outcome["nash_gap_kind"]) == ("G1", 1, "exact")
    assert outcome["nash_gap"] == pytest.approx(5 * 40, abs=0.01)


class ShadedCost(Policy):
    share: float

    def __call__(self, observation):
        cost = observation[:, :1]
        return cost + (60 - cost) * self.share


def test_the_gap_is_near_zero_at_the_equilibrium_of_private_costs():
    outcome = gap_of(scorer_of("private-costs", features=("own_cost",)), Strategy(ShadedCost(1 / 3)), effort.FINAL)
    assert outcome["price"] == pytest.approx(40, abs=0.7)
    assert outcome["nash_gap_percent"] < 0.2 and outcome["equilibrium"]
    assert outcome["nash_gap_kind"] == "estimated" and 0 < outcome["nash_gap_error"] < 2


def test_the_gap_of_truthful_bids_under_private_costs():
    """With cost c the best bid earns 100 * 4/27 * (60 - c)^3 / 1600, whose mean over c is 148.1."""
    outcome = gap_of(scorer_of("private-costs", features=("own_cost",)), Strategy(ShadedCost(0.0)), effort.FINAL)
    assert outcome["nash_gap"] == pytest.approx(3 * 4000 / 27, abs=3 * outcome["nash_gap_error"])
    assert outcome["nash_gap_error"] < 30


def test_a_hidden_load_is_averaged_over_before_choosing():
    """At 100, G1 sells what G2 cannot, 25 MW on average; just under G2 it would sell 75."""
    changes = {"market.demand.0.load": {"uniform": [0, 200]}, "market.hide_load": True, "market.pricing": "pay_as_bid"}
    outcome = gap_of(scorer_of("pivotal", changes), fixed([100, 60]), effort.FINAL)
    assert outcome["gains"]["G1"] == pytest.approx(75 * 40 - 25 * 80, rel=0.02)


def test_random_ties_are_averaged_over():
    scorer = scorer_of("pivotal", {"market.ties": "random", "market.pricing": "pay_as_bid"})
    outcome = gap_of(scorer, fixed([60, 60]))
    assert outcome["nash_gap"] == pytest.approx(2 * (100 - 75) * 40, rel=0.02)
    assert outcome["nash_gap_kind"] == "estimated"


@pytest.mark.parametrize("seed", range(4))
def test_no_bid_on_a_fine_grid_beats_the_search(seed):
    rng = np.random.default_rng(seed)
    game_changes = {"market.bidding": {"form": "markup", "range": [0.5, 2]}, "market.periods": 1}
    game_changes["market.demand"] = [{"intercept": rng.uniform(40, 90), "slope": rng.uniform(0.05, 0.2)}]
    scorer, bids = scorer_of("five-units", game_changes), rng.uniform(0.8, 1.6, (5, 1))
    states = scorer.game.sample(None, 1, None)
    trials = np.broadcast_to(np.linspace(0.5, 2, 3001)[:, None], (1, 5, 3001, 1))
    brute = np.asarray(scorer.game.what_if(states, bids[None], np.arange(5)[None], trials))[0].max(axis=1)
    outcome = gap_of(scorer, fixed(bids))
    found = np.array([outcome["gains"][firm] + outcome["profits"][firm] for firm in outcome["gains"]])
    assert (found >= brute - 0.02).all() and found == pytest.approx(brute, abs=3)
