"""Bid forms, settlement, and what a firm sees."""

from typing import get_args

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markets_in_process import first_round, fixed, scorer_of

from gridbid.equilibrium.gap.effort import FINAL
from gridbid.market.observe.observation import FEATURES
from gridbid.study.learner import Present, Remembered

pytestmark = pytest.mark.usefixtures("unoptimised")


def market(generators, demand, **rules):
    named = [{"name": f"G{number}", **generator} for number, generator in enumerate(generators, start=1)]
    return {"market": {"generators": named, "demand": demand, **rules}}


CURVED = {"capacity": 100, "cost_linear": 20, "cost_quadratic": 0.05}


@pytest.mark.parametrize(
    ("form", "bid", "price"),
    [("markup", 1.2, 30), ("price", 41, 41), ("curve_markup", 1.5, 39), ("intercept", 25, 31), ("slope", 2, 32)],
)
def test_each_form_prices_60_mw(form, bid, price):
    game = scorer_of(market([CURVED], [{"load": 60}], bidding={"form": form})).game
    played = first_round(game, [bid])
    assert played.cleared.price == pytest.approx([price])
    assert played.ledger.profit == pytest.approx([60 * price - 1380])


def test_pay_as_bid_pays_the_area_under_the_offer():
    game = scorer_of("supply-functions", {"market.pricing": "pay_as_bid"}).game
    ledger = first_round(game, [30, 30, 30]).ledger
    assert ledger.dispatch == pytest.approx([175] * 3)
    assert ledger.revenue == pytest.approx([30 * 175 + 0.05 * 175**2] * 3)
    assert ledger.value == pytest.approx(100 * 525 - 0.05 * 525**2)


def test_a_firm_earns_what_its_units_earn_even_those_that_do_not_bid():
    units = [{"capacity": 50, "cost_linear": cost, "owner": "A", "strategic": cost > 5} for cost in (5, 10, 20)]
    study = market([*units, {"capacity": 50, "cost_linear": 30}], [{"load": 120}], bidding={"form": "price"})
    game = scorer_of(study).game
    assert game.spaces.action_mask.tolist() == [[True, True], [True, False]]
    assert game.payoffs(game.opening, np.array([[10.0, 28], [30, 0]])).tolist() == [50 * 23 + 50 * 18 + 20 * 8, 0]


def test_a_piecewise_cost_is_offered_and_charged_piece_by_piece():
    unit = {"capacity": 100, "min_output": 10, "cost_points": [[10, 300], [40, 900], [80, 2100]]}
    played = first_round(scorer_of(market([unit], [{"load": 90}], bidding={"form": "curve_markup"})).game, [2])
    assert (played.cleared.price[0], played.ledger.cost[0]) == pytest.approx((60, 2400))


@pytest.mark.parametrize(("volume", "paid"), [(100, 100 * (40 - 25)), ("output", 60 * (40 - 25))])
def test_a_contract_pays_the_difference_and_goes_on_the_buyers_bill(volume, paid):
    scorer = scorer_of(market([{**CURVED, "contract": {"volume": volume, "strike": 40}}], [{"load": 60}]))
    outcome = scorer.score([fixed([25])], (0,), None).outcome
    assert (outcome["price"], outcome["profit"]) == pytest.approx((25, 1500 - 1380 + paid))
    assert outcome["buyers_bill"] == pytest.approx(1500 + paid)


@pytest.mark.parametrize(
    ("form", "cap", "bid", "price"), [("price", 35, 70, 35), ("price", 10, 70, 25), ("intercept", 40, 70, 36)]
)
def test_an_offer_cap_lowers_a_bid_but_not_below_cost(form, cap, bid, price):
    game = scorer_of(market([CURVED], [{"load": 60}], bidding={"form": form, "offer_cap": cap})).game
    assert first_round(game, [bid]).cleared.price == pytest.approx([price])


def test_priority_dispatch_runs_a_share_of_every_unit():
    game = scorer_of("bertrand", {"market.priority_share": 0.1}).game
    assert first_round(game, [20, 30, 40]).ledger.dispatch == pytest.approx([60, 10, 10])


def test_must_run_output_beyond_demand_is_curtailed_in_proportion():
    units = [{**CURVED, "min_output": least} for least in (20, 60)]
    played = first_round(scorer_of(market(units, [{"load": 40}], price_floor=-50)).game, [1, 1])
    assert played.ledger.dispatch == pytest.approx([10, 30])
    assert played.ledger.payments == pytest.approx(-2000)


@pytest.mark.parametrize("pricing", ["uniform", "pay_as_bid"])
@pytest.mark.parametrize("limit", [None, 30])
@settings(max_examples=25)
@given(seed=st.integers(0, 10**6))
def test_the_books_balance(pricing, limit, seed):
    rng = np.random.default_rng(seed)
    units = [
        {**CURVED, "bus": bus, "min_output": rng.uniform(1, 60), "cost_linear": rng.uniform(-5, 50)}
        for bus in (1, 2, 3)
    ]
    demand = [{"bus": 2, "load": rng.uniform(0, 350)}, {"bus": 3, "intercept": rng.uniform(10, 90), "slope": 1}]
    lines = [{"from": bus, "to": bus % 3 + 1, "reactance": bus, "limit": limit} for bus in (1, 2, 3)] if limit else []
    game = scorer_of(market(units, demand, lines=lines, pricing=pricing, bidding={"form": "intercept"})).game
    _, cleared, ledger, _ = first_round(game, rng.uniform(0, 80, 3))
    rent = cleared.flow @ (np.roll(cleared.price, -1) - cleared.price) if limit and pricing == "uniform" else 0
    assert ledger.payments == pytest.approx(ledger.revenue.sum() + rent, rel=1e-6, abs=0.01)
    assert ledger.dispatch.sum() == pytest.approx(ledger.served, abs=1e-4)


def test_negative_load_is_a_seller_and_no_part_of_the_buyers_price():
    units = [{"bus": bus, "capacity": 200, "cost_linear": cost} for bus, cost in ((1, 10), (2, 50))]
    lines = [{"from": 1, "to": 2, "reactance": 1, "limit": 120}]
    scorer = scorer_of(market(units, [{"bus": 1, "load": -100}, {"bus": 2, "load": 150}], lines=lines))
    outcome = scorer.score([fixed([10, 50])], (0,), None).outcome
    assert (outcome["price"], outcome["congestion_rent"]) == pytest.approx((50, 120 * 40), rel=1e-6)


def test_a_bid_that_cannot_move_its_offer_counts_as_bound():
    units = [{"capacity": 100, "cost_linear": cost} for cost in (0, 40)]
    scorer = scorer_of(market(units, [{"load": 50}], bidding={"form": "markup"}))
    outcome = scorer.score([fixed([1, 1])], (0,), FINAL).outcome
    assert (outcome["bid_bound_share"], outcome["pinned"]) == (1, ["G1"])
    assert outcome["gains_outside_range"] == pytest.approx({"G1": 50 * 40}, rel=1e-4)


def test_costs_are_drawn_each_episode_and_noise_each_period():
    scorer = scorer_of("five-units-ddpg")
    played = scorer.score([fixed([1] * 5)], (0,), None, 1200).played.kept
    costs, loads = played.marginal_cost[:, 0, 0].reshape(50, 24), played.books.load.reshape(50, 24)
    assert (np.ptp(costs, axis=1) == 0).all() and len(set(costs[:, 0])) == 50
    assert 16.2 <= costs.min() < 16.6 and 19.4 < costs.max() <= 19.8
    noise = loads - (480 + 170 * np.cos(2 * np.pi * (np.arange(24) - 16) / 24))
    assert (noise.mean(), noise.std()) == pytest.approx((0, 15), abs=1.2)


def test_random_ties_are_fair_and_never_shared():
    scorer = scorer_of("pivotal", {"market.ties": "random"})
    dispatch = scorer.score([fixed([50, 50])], (0,), None, 1200).played.kept.books.dispatch[:, 0]
    assert set(dispatch) == {50, 100} and dispatch.mean() == pytest.approx(75, abs=2.5)


def test_a_firm_sees_its_own_bus_price_and_the_lines_loading():
    game = scorer_of("three-bus", features=("last_price", "last_line_loading")).game
    step = jax.jit(type(game).step)(game, game.opening, np.array([[20.29267], [22.98388]]), jax.random.key(0))
    seen = np.asarray(game.observe(step.state))
    assert seen[:, 0] == pytest.approx([21.529544, 25.298973], rel=1e-6)
    assert seen[:, 1] == pytest.approx([1, 1], rel=1e-6)


def test_every_feature_that_a_study_can_name_exists_and_none_shows_a_rivals_cost():
    names = (*get_args(Present), *get_args(Remembered))
    assert set(names) == set(FEATURES) - {"neighbourhood", "last_neighbourhood"}
    game = scorer_of("private-costs", {"market.storage": [{"name": "B", "power": 1, "energy": 1}]}, names).game
    moment = game.opening.moment
    dearer = game.opening._replace(moment=moment._replace(chance=moment.chance.at[1].set(0.75)))
    change = np.asarray(jax.jit(lambda game: game.observe(dearer) - game.observe(game.opening))(game))
    assert change.shape == game.spaces.observation_low.shape
    assert np.abs(change).sum(axis=1) == pytest.approx([10, 0, 0, 0])


def test_the_monitors_figures():
    scorer = scorer_of("bertrand", {"market.generators.G1.capacity": 200, "market.demand.0.load": 250})
    monitor = scorer.score_beside_competition([fixed([90, 30, 40])], (0,), None)[0].outcome["monitor"]
    assert monitor.pop("pivotal_shares") == {"G1": 1, "G2": 0, "G3": 0}
    assert monitor == pytest.approx(
        {
            "lerner_index": (90 - 30) / 90,
            "hhi": 50**2 + 2 * 25**2,
            "residual_supply_index": 200 / 250,
            "pivotal_share": 1,
            "withheld_mw": 0,
            "buyers_extra_cost": 250 * 60,
            "welfare_lost": (50 * 20 + 100 * 30 + 100 * 40) - (200 * 20 + 50 * 30),
            "congestion_rent": 0,
        }
    )
    withholding = scorer.score_beside_competition([fixed([50, 90, 40])], (0,), None)[0].outcome
    assert withholding["monitor"]["withheld_mw"] == 100
