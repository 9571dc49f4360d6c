"""Default ranges, the tolerance, and what qualifies a verdict."""

import numpy as np
import pytest
from markets_in_process import QUIET, first_round, fixed, scorer_of

import gridbid
from gridbid.equilibrium.gap.effort import FINAL
from gridbid.equilibrium.seeds.comparison import compare
from gridbid.learning.policies.action_scale import ActionScale
from gridbid.reports import terminal
from gridbid.reports.comparison.page import _findings


def market(units, load, **rules):
    """`units` are three pairs of MW and cost."""
    generators = [{"name": f"G{n}", "capacity": mw, "cost_linear": cost} for n, (mw, cost) in enumerate(units, 1)]
    return {"market": {"generators": generators, "demand": [{"load": load}], **rules}}


def judged(study, bids, changes=None):
    return scorer_of(study, changes).score([fixed(bids)], (0,), FINAL).outcome


PIVOTAL = market([(600, 12), (300, 40), (500, 45)], 950)
EQUAL = [(100, 20)] * 3


@pytest.mark.parametrize("form", ["price", "markup", "intercept", "curve_markup"])
def test_a_range_left_out_reaches_the_cap_and_as_near_the_floor_as_its_form_can(form):
    game = scorer_of(market([(100, 20)] * 3, 50, price_floor=-500, bidding={"form": form})).game
    lowest, highest = (first_round(game, np.asarray(end)).cleared.price[0] for end in game.spaces[:2])
    assert (lowest, highest) == pytest.approx((0 if form == "curve_markup" else -500, 3000))


@pytest.mark.parametrize(("cost", "bidding", "cap"), [(40, {"range": [0, 9000]}, 3000), (19_000, {}, 100_000)])
def test_the_default_cap_follows_from_the_costs_alone(cost, bidding, cap):
    assert scorer_of(market([(100, cost)] * 3, 50, bidding=bidding)).game.market.price_cap == cap


def test_a_wide_range_keeps_most_of_its_grades_for_usual_prices():
    scale = ActionScale.of(scorer_of(PIVOTAL).game)
    unit = np.linspace(-1, 1, 101)[:, None, None] + np.zeros((3, 1))
    bids = np.asarray(scale.from_unit(unit))
    assert (bids[0, 0, 0], bids[-1, 0, 0]) == (-3000, 3000) and ((bids > 0) & (bids < 90)).mean() > 0.65
    np.testing.assert_allclose(scale.to_unit(bids), unit, atol=1e-6)


def test_a_narrow_range_is_said_to_bind_and_leads_the_finding(capsys):
    changes = {"market.bidding": {"form": "markup", "range": [0.5, 1.5]}, "market.demand": [{"load": 850}]}
    outcome = gridbid.clear(PIVOTAL, [1, 1.125 - 1e-7, 1], gap=True, set=changes).summary
    assert (outcome["equilibrium"], outcome["range_binds"]) == (True, True)
    assert outcome["gains_outside_range"]["G1"] == pytest.approx(50 * 2988 - 600 * 33, rel=1e-5)
    terminal.print_outcome(outcome)
    assert capsys.readouterr().out.startswith("The bid range decides this result.")


def test_a_range_does_not_bind_just_because_a_bid_is_near_its_end_or_could_be_bettered_within_it():
    assert not judged("bertrand", [29.999, 30, 40], {"market.bidding.range": [0, 3000]})["range_binds"]
    assert not judged("bertrand", [20, 30, 40])["range_binds"]


def test_a_sloped_form_rules_out_the_flat_offer_that_pay_as_bid_rewards():
    assert not judged("supply-functions", [340 / 13] * 3)["range_binds"]
    assert judged("supply-functions", [30] * 3, {"market.pricing": "pay_as_bid"})["range_binds"]


def test_a_pinned_firm_is_not_called_best_responding():
    outcome = judged("bertrand", [90, 39.999, 40], {"market.generators.G1.bid_range": [90, 90]})
    assert outcome["pinned"] == ["G1"] and outcome["gains_outside_range"] == pytest.approx({"G1": 1600}, rel=1e-3)


def test_small_firms_are_measured_by_their_own_size():
    changes = {"market.generators.G1": {"name": "Base", "capacity": 30_000, "cost_linear": 45, "strategic": False}}
    outcome = judged(market([(1, 1), (40, 60), (40, 60)], 30_030), [100, 100], changes)
    # Each earns 15 x 40, of which 1% is more than 0.1% of 40 x 100, and would double that.
    assert outcome["tolerance_used"] == pytest.approx({"G2": 100, "G3": 100}) and not outcome["equilibrium"]


def test_one_short_hour_excuses_no_other():
    outcome = judged(market(EQUAL, [150] * 23 + [310]), [22] * 3)
    assert outcome["nash_gap_percent"] < 1 and outcome["tolerance_used"]["G1"] == pytest.approx(100 / 2.2 * 23 / 24)


def test_a_period_whose_price_a_reply_would_double_is_named():
    outcome = judged(market(EQUAL, [150] * 23 + [201]), [20] * 3)
    assert outcome["doubling_periods"] == 1
    assert outcome["doublings"] == [
        {"period": 23, "time": None, "firm": "G1", "price": 20, "price_after": pytest.approx(3000)}
    ]


@pytest.mark.parametrize(
    ("study", "price"),
    [
        (PIVOTAL, 3000),
        (market([(600, 12), (600, 40), (500, 45)], 550), 40),
        (market([(100, 10), (400, 50), (400, 50)], 300, pricing="pay_as_bid"), 50),
    ],
)
def test_the_default_learner_bids_to_within_a_thousandth_of_a_rival_in_the_whole_range(study, price):
    summary = gridbid.train(study, seeds=1, **QUIET).summary
    (outcome,) = summary["seeds"]
    assert (outcome["price"], summary["price_low"]) == pytest.approx((price, price), rel=1e-3)
    assert outcome["equilibrium"] and not outcome["range_binds"]


def test_a_policy_that_chooses_among_replies_is_exported_and_evaluated():
    run = gridbid.train(PIVOTAL, seeds=1, **QUIET)
    assert gridbid.export(run, "onnx")["largest_error"] < 1e-6
    (dearer,) = gridbid.evaluate(run, set={"market.price_cap": 2000}, **QUIET).summary["seeds"]
    assert dearer["price"] == pytest.approx(2000, rel=1e-5) and dearer["equilibrium"]


def variant(name, prices, low, high):
    seeds = [{"price": price, "verdict": "equilibrium", "equilibrium": False} for price in prices]
    return {"name": name, "settings": {}, "seeds": seeds, "price_low": low, "price_high": high}


def test_a_choice_among_equilibria_is_not_reported_as_an_effect():
    base = variant("a", [70, 70, 69.9], 44, 70)
    variants = compare([base, variant("b", [44, 44, 44], 44, 70), variant("c", [10, 10, 10], 10, 12)])["variants"]
    assert [one["within_equilibrium_range"] for one in variants[1:]] == [True, False]
    assert variants[2]["difference_of_ends"] == {"price_low": -34, "price_high": -58}
    _, same, lower = _findings(variants, "price")
    assert "no more than the market's own equilibria" in same.headline and "c lowers the price" in lower.headline


def test_a_difference_from_one_seed_is_untested():
    variants = compare([variant("a", [30], 30, 30), variant("b", [49], 49, 49)])["variants"]
    assert "untested" in _findings(variants, "price")[1].headline


def test_an_idle_backstop_does_not_loosen_the_tolerance():
    outcome = judged(market([(100, 20), (100, 21), (10_000, 15_000)], 90), [20.5, 21, 15_000])
    assert not outcome["equilibrium"] and outcome["tolerances"]["G1"] == pytest.approx(0.001 * 100 * 20.5)


def test_a_cost_below_the_floor_is_offered_at_the_floor():
    outcome = gridbid.clear(market([(100, -20), (100, -10), (100, 30)], 150, price_floor=0))
    assert list(outcome["dispatch"].values()) == pytest.approx([75, 75, 0]) and outcome["price"] == 0


def test_trial_and_error_learners_try_the_cap_only_for_a_pivotal_firm():
    game = scorer_of(market([(600, 12), (300, 40), (500, 45)], 850)).game
    scale = ActionScale.explored(game)
    assert np.c_[scale.low, scale.high].tolist() == [[-3000, 3000], [20, 60], [22.5, 67.5]]
    assert np.asarray(game.spaces.action_high).ravel().tolist() == [3000] * 3
