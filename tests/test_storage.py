"""Stores: their physics, their place in the books, their gap and their learning."""

import highspy
import jax
import numpy as np
import pandas as pd
import pytest
from markets_in_process import QUIET, scorer_of

import gridbid
from gridbid.equilibrium.gap import effort
from gridbid.scoring.play import Schedule, Strategy

pytestmark = pytest.mark.usefixtures("unoptimised", "small_gaps")
observe = jax.jit(lambda game, state: game.observe(state))
at_period = jax.jit(lambda game, period: game.move(game.opening, game.opening.moment, period))
STORE = {"name": "B", "power": 10, "energy": 15, "charge_efficiency": 0.9, "discharge_efficiency": 0.8}


def price_taker(prices, store=STORE, **market):
    grid = {"name": "Grid", "capacity": 1e4, "cost_linear": prices, "strategic": False}
    return {"market": {"generators": [grid], "demand": [{"load": 100}], "storage": [store], **market}}


def scored(study, flows, how=effort.FINAL):
    flows = np.array(flows, float)
    return scorer_of(study).score([Strategy(Schedule(flows.reshape(len(flows), 1, -1)))], (0,), how)


def best_by_highs(prices, store, hours=1.0):
    model = highspy.Highs()
    model.silent()
    charge, profit = store.get("initial", 0), 0
    for price in prices:
        bought, sold = (
            model.addVariable(0, store.get("charge_power", store["power"])),
            model.addVariable(0, store["power"]),
        )
        charge = charge + hours * (store["charge_efficiency"] * bought - sold / store["discharge_efficiency"])
        model.addConstrs(charge >= 0, charge <= store["energy"])
        profit = profit + float(price) * (sold - bought)
    model.maximize(profit)
    return model.getObjectiveValue() / len(prices)


@pytest.mark.parametrize("pricing", ["uniform", "pay_as_bid"])
def test_flows_stop_at_full_and_at_empty(pricing):
    outcome, played, *_ = scored(price_taker([10, 20, 50, 60], pricing=pricing), [-10, -10, 10, 10], None)
    assert played.kept.moment.charge[:, 0] == pytest.approx([0, 9, 15, 2.5])
    assert played.kept.books.dispatch[:, 1] == pytest.approx([-10, -6 / 0.9, 10, 2])
    assert outcome["profits"]["B"] == pytest.approx((-100 - 20 * 6 / 0.9 + 500 + 120) / 4)
    assert outcome["storage"]["B"] == pytest.approx({"bought": (10 + 6 / 0.9) / 4, "sold": 3})
    assert outcome["price"] == pytest.approx(35) and played.mean.payments == pytest.approx(played.mean.revenue)


@pytest.mark.parametrize("seed", range(4))
def test_an_idle_stores_gap_is_the_profit_of_the_best_schedule(seed):
    rng = np.random.default_rng(seed)
    store = STORE | {"energy": rng.uniform(8, 40), "charge_power": rng.uniform(5, 15), "initial": 3}
    prices = rng.uniform(10, 90, 12)
    best, found = best_by_highs(prices, store), scored(price_taker(prices.tolist(), store), [0]).outcome
    assert 0.99 * best <= found["gains"]["B"] <= best + 1e-9 and not found["equilibrium"]


def test_a_store_far_larger_than_an_episode_can_fill():
    study = price_taker([20, 60], {"name": "B", "power": 1, "energy": 1000})
    assert scored(study, [0]).outcome["nash_gap"] == pytest.approx(20, rel=1e-3)


def test_energy_follows_the_length_of_a_period():
    prices = pd.Series([10, 12, 11, 13, 50, 60, 70, 40.0], pd.date_range("2026-01-01", periods=8, freq="15min"))
    store = STORE | {"energy": 5}
    found = scored(price_taker(prices, store), [0]).outcome
    assert found["gains"]["B"] == pytest.approx(best_by_highs(prices, store, 0.25), rel=0.01)


def test_the_best_schedule_allows_for_its_own_effect_on_prices():
    """The price is the MW produced, so moving q MW earns q (100 - q) - q (20 + q), which is most at 20."""
    study = price_taker(0, {"name": "B", "power": 40, "energy": 40})
    study["market"]["generators"][0]["cost_quadratic"], study["market"]["demand"] = 0.5, [{"load": [20, 100]}]
    assert scored(study, [0]).outcome["gains"]["B"] == pytest.approx(800 / 2, rel=1e-3)
    assert scored(study, [-20, 20]).outcome["equilibrium"]


def test_energy_that_a_shortage_denies_is_not_free():
    study = price_taker(30, {"name": "B", "power": 10, "energy": 10})
    study["market"]["demand"] = [{"load": [2e4, 100]}]
    outcome, played, *_ = scored(study, [-10, 10])
    assert played.kept.books.dispatch[:, 1].tolist() == [0, 0] and outcome["nash_gap"] == pytest.approx(0, abs=1e-6)


def test_noise_that_is_yet_to_come_cannot_be_traded_on():
    """Prices are 50 on average at both times. With hindsight the store would earn 0.4 x 14 x 10 / 2 = 28."""
    study = price_taker(0, {"name": "B", "power": 10, "energy": 10})
    study["market"] |= {"periods": 2, "hide_load": True, "demand": [{"load": {"mean": 5000, "noise": 1000}}]}
    study["market"]["generators"][0]["cost_quadratic"] = 0.005
    assert scored(study, [0], effort.BESIDE).outcome["nash_gap"] < 3


def test_an_episode_with_storage_terminates_and_the_next_starts_afresh():
    game = scorer_of(price_taker([10, 20], STORE | {"initial": 4}), features=("own_charge",)).game
    key, step = jax.random.key(0), jax.jit(type(game).step)
    first = step(game, jax.jit(type(game).reset)(game, key), np.array([[-10.0]]), key)
    second = step(game, first.state, np.array([[0.0]]), key)
    assert [observe(game, s.state).item() for s in (first, second)] == pytest.approx([13, 4])
    assert [(s.terminated, s.truncated) for s in (first, second)] == [(False, False), (True, False)]


def hourly(prices):
    return pd.Series(prices, pd.date_range("2026-01-01", periods=len(prices), freq="h"))


def test_the_charge_carries_through_a_series_and_only_its_end_terminates():
    study = price_taker(hourly(np.arange(72.0) + 10), STORE | {"initial": 15})
    assert scored(study, [10], None).outcome["storage"]["B"]["sold"] == pytest.approx(15 * 0.8 / 72)
    game, key = scorer_of(study).game, jax.random.key(0)
    step = jax.jit(type(game).step)
    midnight, end = (step(game, at_period(game, np.int64(p)), np.array([[4.0]]), key) for p in (23, 71))
    assert [(s.terminated, s.truncated, *s.state.moment.charge) for s in (midnight, end)] == [(0, 1, 10), (1, 0, 15)]
    starts = jax.tree.map(np.asarray, jax.jit(lambda: jax.vmap(game.reset)(jax.random.split(key, 60)).moment)())
    assert (starts.charge[starts.period == 0] == 15).all() and np.ptp(starts.charge[starts.period > 0]) == 15


@pytest.mark.parametrize("energy", [15, 1500])
def test_the_gap_is_over_the_whole_series(energy):
    hours, store = np.arange(24 * 20), STORE | {"energy": energy, "initial": 10}
    prices = 50 + 30 * np.sin(hours * np.pi / 170) + np.random.default_rng(0).normal(0, 6, len(hours))
    best = best_by_highs(prices, store)
    assert 0.99 * best <= scored(price_taker(hourly(prices), store), [0]).outcome["gains"]["B"] <= best + 1e-9


def test_a_sampled_window_gives_and_takes_no_free_energy():
    """At one price, a full store that sells all at the very end loses nothing by waiting."""
    store, flows = STORE | {"initial": 15}, np.r_[np.zeros(24 * 20 - 2), 10, 10]
    found = scored(price_taker(hourly(np.full(len(flows), 50.0)), store), flows, effort.CHECK).outcome
    assert found["nash_gap_periods"] < len(flows) / 2 and found["nash_gap"] == pytest.approx(0, abs=1e-9)
    # Each day it could buy 15 / 0.9 MWh at 10 and sell 12 at 50. It is full, so a window's first night is lost.
    prices = np.tile(np.repeat([10.0, 50.0], 12), 20)
    found = scored(price_taker(hourly(prices), store), flows, effort.CHECK).outcome
    assert found["nash_gap"] == pytest.approx(3 / 4 * (600 - 150 / 0.9) / 24, rel=0.01)


def test_a_store_is_told_to_buy_for_tomorrow_but_not_at_the_end():
    prices = np.tile(np.repeat([60.0, 10.0], 12), 2)
    game = scorer_of(price_taker(hourly(prices)), features=("charge_worth",)).game
    tonight, last_night = (observe(game, at_period(game, np.int64(p)))[0] for p in (23, 47))
    assert tonight[0] == -1 and tonight[2] > 0 and last_night[0] == 0 and last_night[2] < 0


@pytest.mark.usefixtures("optimised")
def test_a_store_learns_days_that_it_never_saw_and_gets_a_report():
    rng, hours = np.random.default_rng(0), np.arange(6 * 60)
    prices = pd.Series(
        50 + 25 * np.cos(hours * np.pi / 3) + rng.normal(0, 12, len(hours)),
        pd.date_range("2026-01-01", periods=len(hours), freq="4h"),
    )
    store = STORE | {"power": 3}
    run = gridbid.train(
        price_taker(prices, store, hold_out=0.25), seeds=1, set={"learner.episodes": 2000}, progress=False
    )
    (outcome,) = run.summary["seeds"]
    best = best_by_highs(prices, store, 4)
    assert 0.95 * best < outcome["profit"] <= best and outcome["profit"] + outcome["nash_gap"] == pytest.approx(
        best, rel=0.01
    )
    assert (outcome["held_out"]["periods"], outcome["trained_on"]["periods"]) == (90, 270)
    assert outcome["held_out"]["nash_gap_percent"] < 10 and (run.folder / "figures/storage.png").is_file()


def test_a_store_is_refused_by_solve_and_by_tabular_learners():
    study = {"extends": "bertrand", "market": {"storage": [STORE | {"initial": 15, "owner": "G1"}]}}
    with pytest.raises(gridbid.InputError, match="storage links"):
        gridbid.solve(study)
    with pytest.raises(gridbid.InputError, match="charge"):
        gridbid.train(study, set={"learner.algorithm": "q_learning"}, **QUIET)
