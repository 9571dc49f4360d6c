"""`solve`, against closed forms and published equilibria."""

import pytest
from markets_in_process import fixed, scorer_of

import gridbid
from gridbid.equilibrium.gap import effort
from gridbid.equilibrium.gap.budget import limited_to


@pytest.mark.parametrize(
    ("bidding", "price"),
    [({"form": "intercept", "range": [0, 80]}, 580 / 13), ({"form": "slope", "range": [0.5, 6]}, 45.630179)],
)
def test_supply_functions(bidding, price):
    solution = gridbid.solve("supply-functions", set={"market.bidding": bidding})
    assert solution["price"] == pytest.approx(price, rel=1e-4) and solution["nash_gap_percent"] < 1e-4
    assert len(solution["equilibria"]) == 1 and not solution["mixed"]
    assert (solution["competitive"]["price"], solution["cartel"]["price"]) == pytest.approx((40, 460 / 7), rel=1e-4)


def test_three_bus():
    solution = gridbid.solve("three-bus")
    assert solution["bids"] == pytest.approx({"G1": 20.29267, "G2": 22.98388}, abs=2e-3)
    assert solution["cartel"]["profit"] == pytest.approx(3354.293458, rel=1e-5)


def test_both_equilibria_of_a_pivotal_pair_are_listed():
    equilibria = gridbid.solve("pivotal")["equilibria"]
    assert sorted(found["profits"]["G1"] for found in equilibria) == pytest.approx([4000, 8000])


def test_each_period_is_solved_by_itself():
    solution = gridbid.solve("bertrand", set={"market.demand.0.load": [80, 280, 80]})
    assert solution.periods["price"].tolist() == pytest.approx([30, 100, 30], abs=1e-3)


def test_a_random_load_is_solved_over_its_draws_and_not_at_its_middle():
    """Under competition the price is 20, 30 and 40 on thirds that hold 1/9, 3/9 and 5/9 of the energy."""
    solution = gridbid.solve("bertrand", set={"market.demand.0.load": {"uniform": [0, 300]}, "market.periods": 1})
    assert solution["competitive_price"] == pytest.approx(310 / 9, rel=1e-3) and solution["draws"] == "sample"


def test_a_mixed_equilibrium():
    solution = gridbid.solve("pivotal", set={"market.pricing": "pay_as_bid"})
    assert solution["mixed"] and solution["price"] == pytest.approx(220 / 3, rel=0.02)
    assert solution["nash_gap_percent"] < 2.5


@pytest.mark.parametrize(
    ("study", "changes", "words"),
    [
        ("private-costs", {}, "random costs"),
        ("five-units", {"market.hide_load": True}, "hide_load"),
        ("pivotal", {"market.generators.*.strategic": False}, "no generator is strategic"),
        ("navigation", {}, "no `market`"),
    ],
)
def test_refusals(study, changes, words):
    with pytest.raises(gridbid.InputError, match=words):
        gridbid.solve(study, set=changes)


def test_a_search_gives_up_when_its_work_is_spent():
    scorer, bids = scorer_of("bertrand", {"market.pricing": "pay_as_bid"}), fixed([25, 35, 45])
    with limited_to(10), pytest.raises(gridbid.InputError, match="had not ended"):
        scorer.score([bids], (0,), effort.FINAL)
    assert scorer.score([bids], (0,), effort.FINAL).outcome["gains"]["G1"] == pytest.approx(800, rel=1e-4)
