"""Vickrey pricing, mitigation, fixed bids, and rules that users write."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from markets_in_process import QUIET, first_round, fixed, scorer_of

import gridbid
from gridbid.equilibrium.gap.effort import FINAL
from gridbid.rules.own import OwnRule

pytestmark = pytest.mark.usefixtures("unoptimised", "small_gaps")

UNITS = (("Big", 600, 12), ("Gas1", 300, 40), ("Gas2", 500, 45))
PIVOTAL = {
    "market": {
        "periods": 1,
        "generators": [{"name": name, "capacity": mw, "cost_linear": cost} for name, mw, cost in UNITS],
        "demand": [{"load": 950}],
    }
}


def judged(study, bids, changes):
    return scorer_of(study, changes).score([fixed(bids)], (0,), FINAL).outcome


def test_vickrey_pays_what_a_firm_saves_the_others_and_makes_cost_the_best_offer():
    outcome = judged(PIVOTAL, [12, 40, 45], {"market.pricing": "vickrey"})
    saved = {"Big": 450 * 45 + 150 * 3000 - 600 * 12, "Gas1": 300 * 5, "Gas2": 50 * (3000 - 45)}
    assert outcome["profits"] == pytest.approx(saved) and outcome["nash_gap"] == pytest.approx(0, abs=1e-6)
    assert outcome["buyers_bill"] == pytest.approx(sum(saved.values()) + outcome["cost"])


def test_vickrey_counts_a_firms_units_together_and_heeds_the_lines():
    units = [(1, 10, "A"), (2, 30, "A"), (2, 50, "B")]
    generators = [
        {"name": f"G{cost}", "bus": bus, "capacity": 100, "cost_linear": cost, "owner": firm}
        for bus, cost, firm in units
    ]
    lines, demand = [{"from": 1, "to": 2, "reactance": 1, "limit": 30}], [{"bus": 2, "load": 80}]
    game = scorer_of(
        {"market": {"generators": generators, "lines": lines, "demand": demand, "pricing": "vickrey"}}
    ).game
    assert first_round(game, [[10, 30], [50, 0]]).ledger.revenue[:2].sum() == pytest.approx(80 * 50, rel=1e-6)


def test_a_pivotal_cap_cuts_only_pivotal_firms_and_only_then():
    changes = {"market.bidding.pivotal_cap": 1.1, "market.demand.0.load": [850, 950], "market.periods": 2}
    bids = scorer_of(PIVOTAL, changes).score([fixed([900] * 3)], (0,), None).played.kept.books.bids
    np.testing.assert_allclose(bids, [[13.2, 900, 900], [13.2, 900, 49.5]])


def test_a_users_mitigation_can_be_the_pivotal_cap():
    def mitigation(offer):
        return jnp.where(offer.pivotal, jnp.minimum(offer.price, 1.1 * offer.cost), offer.price)

    own = judged(PIVOTAL, [900, 40, 900], {"market.bidding.mitigation": mitigation})
    built_in = judged(PIVOTAL, [900, 40, 900], {"market.bidding.pivotal_cap": 1.1})
    assert own["price"] == built_in["price"] == pytest.approx(49.5)
    assert own["gains"] == pytest.approx(built_in["gains"], abs=0.1) and own["nash_gap_kind"] == "lower_bound"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"market.bidding": {"form": "slope", "pivotal_cap": 1.1}}, "needs the form price"),
        ({"market.bidding.pivotal_cap": 2, "market.demand.0": {"intercept": 9, "slope": 1}}, "needs a fixed load"),
        ({"market.bidding.mitigation": "half"}, "only from Python"),
        ({"market.pricing": lambda sale: sale.price.sum()}, r"market.pricing: lambda should return .* \(3,\)"),
        ({"market.pricing": lambda sale: np.minimum(sale.price, 9)}, "market.pricing: lambda fails under jax.jit"),
        ({"market.pricing": lambda sale: sale.offered_cost / sale.dispatch * sale.dispatch}, "returns nan for"),
        ({"market.generators.Big.fixed_bid": lambda seen: seen.price}, "Big.fixed_bid: lambda fails"),
    ],
)
def test_a_slip_is_named_before_any_training(changes, words):
    with pytest.raises(gridbid.InputError, match=words):
        gridbid.train(PIVOTAL, "run", seeds=1, set=changes, **QUIET)
    assert not Path("run").exists()


@pytest.mark.usefixtures("without_benchmarks")
def test_pay_as_bid_as_a_function_gives_the_built_in_results_and_is_asked_for_again():
    def as_bid(sale):
        return sale.offered_cost

    changes = {"market.demand.0.load": 500, "market.generators.Gas1.capacity": 600, "learner.episodes": 200}
    own, built_in = (
        gridbid.train(PIVOTAL, seeds=1, set=changes | {"market.pricing": rule}, **QUIET)
        for rule in (as_bid, "pay_as_bid")
    )
    for key in "price", "bids", "profits", "buyers_bill":
        assert own.summary["seeds"][0][key] == built_in.summary["seeds"][0][key]
    stored = (own.folder / "study.yaml").read_text(encoding="utf-8")
    assert own.game["pricing"] == "as_bid" and "function: as_bid" in stored and "offered_cost" not in stored
    with pytest.raises(gridbid.InputError, match="'as_bid', and a run folder holds no code"):
        gridbid.evaluate(own, **QUIET)
    again = gridbid.evaluate(own, set={"market.pricing": as_bid}, **QUIET)
    assert again.seeds["price"].item() == pytest.approx(40, rel=1e-5)


def test_functions_are_told_apart_by_the_values_that_they_use():
    def capped_at(limit):
        return lambda sale: jnp.minimum(sale.price, limit) * sale.dispatch

    rules = [OwnRule.of(capped_at(limit)) for limit in (20, 20, 30)]
    assert rules[0] == rules[1] != rules[2] and rules[0].digest != rules[2].digest


@pytest.mark.parametrize("bid", [[90, 95], lambda seen: 70 + seen.cost + 5 * seen.hour], ids=["series", "function"])
def test_a_fixed_bid_is_followed_and_its_gain_is_no_part_of_the_verdict(bid):
    outcome = judged("bertrand", [39.999, 40], {"market.generators.G1.fixed_bid": bid, "market.periods": 2})
    assert outcome["bids"]["G1"] == 92.5 and outcome["equilibrium"] and outcome["nash_gap"] < 0.1
    assert outcome["gains"]["G1"] == pytest.approx(80 * 19.999, rel=1e-4) and "G1" not in outcome["tolerances"]


def test_a_firm_that_learns_keeps_its_fixed_bid_while_it_deviates():
    changes = {"market.generators.G1.fixed_bid": 35, "market.owners": {"A": ["G1", "G2"]}}
    assert judged("bertrand", [50, 40], changes)["gains"]["A"] == pytest.approx(0, abs=1e-6)
