"""Best replies and price-setter equilibria on one node, against brute force through the plain clearing."""

import itertools

import jax
import numpy as np
import pytest
from markets_in_process import fixed, scorer_of

from gridbid.equilibrium.gap.effort import BESIDE, needs_no_search
from gridbid.equilibrium.solve.solution import solve

pytestmark = pytest.mark.usefixtures("unoptimised")

OWNERS = ["A", "A", "A", "B", "B", "C", "A", None]
FLOOR, CAP = -20, 150
what_if = jax.jit(lambda game, *given: game.what_if(jax.tree.map(lambda leaf: leaf[None], game.opening), *given))


def random_market(rng, must_run=10, elastic=False, supported=False, **rules):
    """Firm A has three units and a passive one. Round numbers make for ties, and loads that end on an edge."""
    generators = [
        {
            "name": f"G{number}",
            "owner": owner,
            "capacity": 20 * int(rng.integers(1, 6)),
            "cost_linear": 10 * int(rng.integers(1, 9)),
            "min_output": must_run * (number == 1),
            "strategic": number < 6,
            "contract": {"volume": 20 * int(rng.integers(6) * rng.integers(2)) * (number in (0, 3)), "strike": 40},
        }
        for number, owner in enumerate(OWNERS)
    ]
    if supported:
        generators[2]["contract"]["volume"] = "output"
    load = 10 * int(rng.uniform(0.2, 1.05) * sum(unit["capacity"] for unit in generators) / 10)
    demand = [{"load": load / 2}, {"intercept": 120, "slope": 120 / load}] if elastic else [{"load": load}]
    limits = {"price_floor": FLOOR, "price_cap": CAP, "periods": 1}
    return {"market": {"generators": generators, "demand": demand, **limits, **rules}}


def by_brute_force(game, bids, prices):
    """The most that firm A earns if each unit offers one of the prices or an end of its range, in any order."""
    low, high = (np.asarray(end)[0] for end in game.spaces[:2])
    roles = np.array(list(itertools.product(range(5), repeat=3)))
    near = prices[:, None, None] + 1e-6 * (roles - 3)
    trials = np.clip(np.where(roles == 0, low, np.where(roles == 1, high, near)), low, high).reshape(1, 1, -1, 3)
    return float(np.max(what_if(game, bids[None], np.zeros((1, 1), int), trials)))


def found_and_best(study, rng, step=10):
    scorer, bids = scorer_of(study), 10.0 * rng.integers(1, 10, (3, 3))
    outcome = scorer.score([fixed(bids)], (0,), BESIDE).outcome
    prices = (np.arange(FLOOR, CAP + 1, step)[:, None] + [-1e-5, 1e-5]).ravel()
    best = max(by_brute_force(scorer.game, bids, prices), outcome["profits"]["A"])
    return scorer.game, outcome, outcome["profits"]["A"] + outcome["gains"]["A"], best


@pytest.mark.parametrize("bidding", [{}, {"range": [5, 100]}, {"pivotal_cap": 1.5}], ids=["open", "narrow", "capped"])
def test_a_portfolios_reply_is_worked_out_exactly(bidding):
    for rng in map(np.random.default_rng, range(25)):
        study = random_market(rng, bidding=bidding)
        for unit in study["market"]["generators"] if "pivotal_cap" in bidding else ():
            unit["cost_linear"] *= 2 if unit["cost_linear"] % 20 and unit["cost_linear"] < 50 else 1
        game, outcome, found, best = found_and_best(study, rng, step=5)
        assert needs_no_search(game) and outcome["nash_gap_kind"] == "exact"
        assert found == pytest.approx(best, abs=0.02)


def test_elastic_demand_puts_the_best_price_between_the_offers():
    for rng in map(np.random.default_rng, range(10)):
        _, outcome, found, best = found_and_best(random_market(rng, elastic=True), rng, step=1)
        assert outcome["nash_gap_kind"] == "exact" and best - 0.02 <= found <= best + 3


@pytest.mark.parametrize(
    "rules", [{"supported": True}, {"pricing": "pay_as_bid", "must_run": 0}], ids=["supported", "pay_as_bid"]
)
def test_where_it_must_search_a_portfolio_misses_nothing(rules):
    for rng in map(np.random.default_rng, range(20)):
        game, outcome, found, best = found_and_best(random_market(rng, **rules), rng)
        assert not needs_no_search(game) and outcome["nash_gap_kind"] == "exact"
        assert found == pytest.approx(best, abs=0.3)


@pytest.mark.usefixtures("optimised")
def test_with_rising_costs_the_joint_moves_still_find_the_cliffs():
    for rng in map(np.random.default_rng, range(10)):
        study = random_market(rng)
        for unit in study["market"]["generators"][:6]:
            unit["cost_quadratic"] = 0.02
        _, outcome, found, best = found_and_best(study, rng)
        assert outcome["nash_gap_kind"] == "lower_bound" and found >= best - 0.3 - 0.002 * abs(best)


def test_the_ends_are_the_lowest_and_highest_price_that_one_firm_can_hold():
    """Every firm in turn tries every rival's cost and the cap, with the others at cost."""
    for rng in map(np.random.default_rng, range(12)):
        costs, sizes = rng.uniform(10, 90, 5), rng.uniform(30, 200, 5)
        units = [{"name": f"G{n}", "capacity": sizes[n], "cost_linear": costs[n]} for n in range(5)]
        load = rng.uniform(0.2, 0.9) * sizes.sum()
        scorer = scorer_of({"market": {"generators": units, "demand": [{"load": load}], "periods": 1}})
        prices = []
        for firm, price in itertools.product(range(5), [*costs, 3000]):
            bids = np.where(np.arange(5) == firm, max(price - 1e-7, costs[firm]), costs)
            outcome = scorer.score([fixed(bids)], (0,), BESIDE).outcome
            prices += [outcome["price"]] * (outcome["nash_gap"] < 1e-3)
        solved = solve(scorer, 1e9)[0].outcome
        assert (solved["price_low"], solved["price_high"]) == pytest.approx((min(prices), max(prices)), rel=1e-5)
        assert solved["price"] == solved["price_low"] and solved["nash_gap_percent"] < 1e-3
