"""Stores that take prices, against one optimisation of the whole market that is written out here."""

import highspy
import numpy as np
import pandas as pd
import pytest
from markets_in_process import scorer_of

import gridbid
from gridbid.scoring.play import Schedule, Strategy

pytestmark = pytest.mark.usefixtures("unoptimised")
CAP, PERIODS = 300, 12
STORES = [
    {"name": "B", "power": 20, "energy": 45, "charge_efficiency": 0.9, "discharge_efficiency": 0.8, "initial": 10},
    {"name": "C", "power": 10, "charge_power": 25, "energy": 60, "charge_efficiency": 0.7},
]


def played(market, periods=None, **flag):
    scorer = scorer_of({"market": market})
    nothing = Schedule(np.zeros((1, *scorer.game.spaces.action_mask.shape)))
    return scorer.score([Strategy(nothing, **flag or {"competitive": np.True_})], (0,), None, periods)


def add_store(model, store, periods, whole):
    """Its net sales. With `whole`, it cannot buy and sell at once."""
    charge, flows, buys = store.get("initial", 0), [], store.get("charge_power", store["power"])
    for _ in range(periods):
        bought, sold = model.addVariable(0, buys), model.addVariable(0, store["power"])
        if whole:
            sells = model.addBinary()
            model.addConstrs(sold <= store["power"] * sells, bought <= buys * (1 - sells))
        charge = charge + store.get("charge_efficiency", 1) * bought - sold / store.get("discharge_efficiency", 1)
        model.addConstrs(charge >= 0, charge <= store["energy"])
        flows.append(sold - bought)
    return flows


def new_model():
    model = highspy.Highs()
    model.silent()
    model.setOptionValue("mip_rel_gap", 0)
    return model


def least_cost(market, whole=False):
    """With shed load at the cap. A network is a triangle of equal lines, of which only 1-2 has a limit."""
    model, cost, (demand,) = new_model(), 0, market["demand"]
    stores = [(store, add_store(model, store, PERIODS, whole)) for store in market["storage"]]
    for period, load in enumerate(demand["load"]):
        shed = model.addVariable(0, load)
        units = [(unit, model.addVariable(0, unit["capacity"])) for unit in market["generators"]]
        cost = cost + CAP * shed + sum(unit["cost_linear"] * output for unit, output in units)
        injections = [*units, *((store, flows[period]) for store, flows in stores), (demand, shed - load)]
        model.addConstr(sum(mw for _, mw in injections) == 0)
        if "lines" in market:
            flow = sum({1: 1 / 3, 2: -1 / 3, 3: 0}[at["bus"]] * mw for at, mw in injections)
            model.addConstrs(flow <= market["lines"][0]["limit"], flow >= -market["lines"][0]["limit"])
    model.minimize(cost)
    return model.getObjectiveValue() / PERIODS


def best_profit(store, prices):
    model = new_model()
    model.maximize(
        sum(p * flow for p, flow in zip(prices.tolist(), add_store(model, store, len(prices), False), strict=True))
    )
    return model.getObjectiveValue() / len(prices)


def blocks(seed, costs=(10, 25, 40, 80), most=190):
    units = [{"name": f"G{n}", "capacity": 50, "cost_linear": c, "strategic": False} for n, c in enumerate(costs)]
    loads = np.random.default_rng(seed).uniform(30, most, PERIODS).tolist()
    return {"generators": units, "storage": STORES, "demand": [{"load": loads}], "price_cap": CAP}


def on_a_triangle(market):
    lines = [{"from": a, "to": b, "reactance": 0.1} for a, b in ((1, 2), (2, 3), (1, 3))]
    lines[0]["limit"] = 45
    buses = {"generators": (1, 1, 3, 2), "storage": (2, 3), "demand": (2,)}
    placed = {key: [x | {"bus": bus} for x, bus in zip(market[key], at, strict=True)] for key, at in buses.items()}
    return market | placed | {"lines": lines}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("most", "network"), [(190, False), (260, False), (190, True), (260, True)])
def test_the_cost_is_least_and_each_store_does_its_best_at_the_prices(seed, most, network):
    market = on_a_triangle(blocks(seed, most=most)) if network else blocks(seed, most=most)
    outcome, play, *_ = played(market)
    assert outcome["cost"] + CAP * outcome["unserved"] == pytest.approx(least_cost(market), rel=1e-6)
    for store in market["storage"]:
        prices = play.kept.books.bus_prices[:, list(outcome["bus_prices"]).index(str(store["bus"])) if network else 0]
        assert outcome["profits"][store["name"]] == pytest.approx(best_profit(store, prices), rel=1e-5, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_at_negative_prices_no_store_buys_and_sells_at_once(seed):
    market = blocks(seed, costs=(-60, -50, -40, 20))
    outcome = played(market).outcome
    assert outcome["cost"] == pytest.approx(least_cost(market, whole=True), rel=1e-6)
    assert outcome["cost"] > least_cost(market) + 1 and min(outcome["profits"]["B"], outcome["profits"]["C"]) > 0


def test_on_slopes_the_stores_trade_until_the_spread_just_pays_the_losses():
    """Buying q costs 20 + q, and selling 0.8 q fetches 100 - 0.8 q."""
    grid = {"name": "G", "capacity": 500, "cost_linear": 0, "cost_quadratic": 0.5, "strategic": False}
    store = {"name": "B", "power": 90, "energy": 90, "charge_efficiency": 0.8}
    bought = (80 - 20) / (1 + 0.64)
    books = played({"generators": [grid], "storage": [store], "demand": [{"load": [20, 100]}]}).played.kept.books
    assert books.bus_prices[:, 0] == pytest.approx([20 + bought, 100 - 0.8 * bought], rel=1e-4)
    # With elastic demand the price is half the intercept, plus half of what the store buys.
    demand = [{"intercept": [120, 300], "slope": 1}]
    books = played({"generators": [grid], "storage": [store], "demand": demand}).played.kept.books
    assert books.dispatch[:, 1] == pytest.approx([-2 * bought, 1.6 * bought], rel=1e-4)


def test_a_store_that_ends_on_the_edge_of_a_block_sets_the_price():
    """It buys at 10 the 5 MW that keep the dear unit off, so the price is its cost of 10 / 0.8."""
    market = blocks(0, costs=(10, 80)) | {"demand": [{"load": [20, 55, 50]}]}
    market["storage"] = [{"name": "B", "power": 20, "energy": 20, "charge_efficiency": 0.8}]
    outcome, play, *_ = played(market, truthful=np.True_)
    assert play.kept.books.bus_prices[:, 0] == pytest.approx([10, 12.5, 10], rel=1e-6)
    assert play.kept.books.dispatch[:, 2] == pytest.approx([-6.25, 5, 0], abs=1e-9)
    assert outcome["profits"]["B"] == pytest.approx(0, abs=1e-4)


def test_each_random_episode_is_planned_with_its_own_draws():
    market = blocks(0, costs=(10, 80)) | {"periods": 2, "demand": [{"load": {"mean": 50, "noise": 15}}]}
    market["storage"] = [{"name": "B", "power": 10, "energy": 10}]
    books = played(market, 600).played.kept.books
    first, second = books.load.reshape(-1, 2).T
    saved = 70 * np.clip(np.minimum(50 - first, second - 50), 0, 10)
    alone = 10 * books.load + 70 * np.maximum(books.load - 50, 0)
    served = ((books.load > 0) & (books.load < 100)).reshape(-1, 2).all(axis=1)
    assert books.cost.reshape(-1, 2).sum(axis=1)[served] == pytest.approx(
        (alone.reshape(-1, 2).sum(axis=1) - saved)[served]
    )


def test_a_store_that_lasts_for_days_plans_over_the_whole_series():
    hours = np.arange(24 * 50)
    prices = 50 + 30 * np.sin(hours * np.pi / 170) + np.random.default_rng(0).normal(0, 3, len(hours))
    series = pd.Series(prices, pd.date_range("2026-01-01", periods=len(hours), freq="h"))
    store = {"name": "B", "power": 1, "energy": 150, "initial": 40, "charge_efficiency": 0.8}
    grid = {"name": "G", "capacity": 100, "cost_linear": series, "strategic": False}
    outcome = played({"generators": [grid], "storage": [store], "demand": [{"load": 50}]}).outcome
    assert outcome["profits"]["B"] == pytest.approx(best_profit(store, prices), rel=1e-6)


def test_clear_plans_the_stores_against_the_bids_that_are_given():
    units = [{"name": name, "capacity": 50, "cost_linear": 10} for name in ("G1", "G2")]
    store = {"name": "B", "power": 5, "energy": 5}
    study = {"market": {"generators": units, "storage": [store], "demand": [{"load": [20, 80]}]}}
    assert gridbid.clear(study, [20, 70])["profits"]["B"] == pytest.approx(5 * 50 / 2)
