"""Trials that are answered from one sort of the period, against clearing the whole market for each."""

import dataclasses

import jax
import numpy as np
import pytest
from markets_in_process import fixed, scorer_of

from gridbid.equilibrium.gap.payoffs import Worlds, expected_payoffs
from gridbid.learning.loop import seeded_key
from gridbid.scoring.play import play

pytestmark = pytest.mark.usefixtures("unoptimised")

FLOOR, CAP, FIRMS, UNITS = -20, 120, 20, 48
LOADS = [-0.1, 0, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1, 1.1]  # of all capacity
what_if = jax.jit(lambda game, *given: game.what_if(*given))


def random_market(rng, bidding, curved=False, elastic=False, must_run=True, hidden=False, **rules):
    """Round numbers make for ties, and loads that end on an edge. Every seed gives arrays of the same shapes."""
    generators = []
    for number in range(UNITS):
        size, cost = 20 * int(rng.integers(1, 5)), 10 * int(rng.integers(1, 9))
        unit = {"name": f"G{number}", "capacity": size, "cost_linear": cost, "strategic": number < 26}
        unit |= {"owner": f"F{number % FIRMS}"} if number < 30 else {}
        unit |= {"min_output": [10, -10][number == 25]} if must_run and number % 5 == 0 else {}
        unit |= {"cost_quadratic": float(rng.choice([0.125, 0.25]))} if curved and number % 3 else {}
        unit |= {"availability": 0} if number == 7 else {}
        if number % 4 == 0:
            unit["contract"] = {"volume": "output" if number == 8 else 30, "strike": 40}
        if curved and number in (3, 6, 27, 33):
            unit |= {"cost_linear": None, "cost_points": [[0, 0], [10, 10 * cost], [size, size * (cost + 10) - 100]]}
        elif hidden and number < 3:
            unit["cost_linear"] = {"uniform": [cost, cost + 20]}
        generators.append(unit)
    capacity = sum(unit["capacity"] * unit.get("availability", 1) for unit in generators)
    demand = [{"load": [10 * round(share * capacity / 10) for share in LOADS]}]
    demand += [{"intercept": 100, "slope": 0.5}] * elastic
    limits = {"price_floor": FLOOR, "price_cap": CAP, "periods": len(LOADS)}
    return {"market": {"generators": generators, "demand": demand, "bidding": bidding, **limits, **rules}}


def random_bids(rng, game, *batch):
    """Mostly round, some off by a rounding error, and some that make an offer all but flat."""
    low, high = (np.asarray(end)[:, None] for end in game.spaces[:2])
    shape = len(LOADS), len(low), *batch, low.shape[-1]
    bids = rng.integers(-2, 13, shape) * (0.25 if game.rules.form.multiplier else 10.0)
    bids = bids * rng.choice([1, 1, 1, 1 + 2e-16, 1 - 2e-16, 1 + 1e-6, 0.937], shape) + 1e-7 * (rng.random(shape) < 0.1)
    return np.clip(bids, low, high)


def both_ways(study):
    game = scorer_of(study).game
    assert game.sorts_once
    return game, dataclasses.replace(game, portfolios=None)


MARKETS = {
    "flat": {"bidding": {"form": "price", "pivotal_cap": 1.5}, "must_run": False},
    "steps": {"bidding": {"form": "steps", "steps": 2, "offer_cap": 90}, "curved": True, "pricing": "pay_as_bid"},
    "elastic": {"bidding": {"form": "intercept"}, "curved": True, "elastic": True},
    "slope": {"bidding": {"form": "slope", "range": [0, 3], "offer_cap": 110}, "curved": True},
}


@pytest.mark.parametrize("kind", MARKETS)
def test_a_trial_earns_what_it_would_in_the_whole_market(kind):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        fast, plain = both_ways(random_market(rng, **MARKETS[kind]))
        states = jax.vmap(fast.move, (None, None, 0))(fast.opening, fast.opening.moment, np.arange(len(LOADS)))
        flat = None if fast.rules.form.is_price else np.bool_(seed % 4 == 3)
        bids, trials = random_bids(rng, fast, 1)[:, :, 0], random_bids(rng, fast, 12)
        trials *= 40 if flat and fast.rules.form.multiplier else 1
        given = states, bids, np.tile(np.arange(FIRMS), (len(LOADS), 1)), trials, flat
        np.testing.assert_allclose(what_if(fast, *given), what_if(plain, *given), rtol=1e-6, atol=1e-3)


def test_the_gap_shares_a_sort_only_among_firms_that_see_the_same():
    rng = np.random.default_rng(0)
    fast, plain = both_ways(random_market(rng, {"form": "price"}, hidden=True))
    strategy, everything = fixed(random_bids(rng, fast, 1)[0]), np.arange(len(LOADS))
    periods = play(fast, strategy, seeded_key(0), len(LOADS), everything).kept
    worlds = Worlds.imagined(fast, strategy, periods, 11, rng)
    period, agent = rng.integers(len(LOADS), size=200), rng.integers(6, size=200)
    given = worlds, period, agent, random_bids(rng, fast, 20)[period, agent]
    np.testing.assert_allclose(expected_payoffs(fast, *given), expected_payoffs(plain, *given), atol=1e-6)


@pytest.mark.parametrize("rules", [{"pricing": "vickrey"}, {"ties": "random"}])
def test_rules_that_look_at_the_whole_market_clear_it_all(rules):
    assert not scorer_of(random_market(np.random.default_rng(0), {}, **rules)).game.sorts_once
