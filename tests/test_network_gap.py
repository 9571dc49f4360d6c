"""The search that follows kinks, against gains worked out on paper, brute force and the grid search."""

import itertools

import numpy as np
import pytest
from markets_in_process import fixed, scorer_of

from gridbid.equilibrium.gap import effort, search
from gridbid.equilibrium.gap.cases import make_cases
from gridbid.equilibrium.gap.deviations import best_deviations
from gridbid.equilibrium.gap.payoffs import Worlds, expected_payoffs
from gridbid.learning.loop import seeded_key
from gridbid.market.build.market import build_market
from gridbid.market.setup import make_game
from gridbid.scoring.play import Schedule, Strategy, play
from gridbid.study.loading import load_study

HOURS, OWNERS = 4, "AAABBC"


def meshed(seed, owners=OWNERS, hours=HOURS, **market):
    """A ring of four buses with a chord. Even seeds have round numbers, and so ties and lines that are just full."""
    rng = np.random.default_rng(seed)

    def draw(low, high, *size):
        return rng.uniform(low, high, size).round(2 if seed % 2 else -1).tolist()

    generators = [
        {"name": f"G{unit}", "owner": owner, "bus": unit % 4, "capacity": draw(40, 120), "cost_linear": draw(10, 50)}
        for unit, owner in enumerate(owners)
    ]
    lines = [
        {"from": start, "to": end, "reactance": draw(10, 30), "limit": draw(20, 60)}
        for start, end in [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)]
    ]
    demand = [{"bus": bus, "load": draw(10, 100, hours)} for bus in (1, 2, 3)]
    return {"market": {"price_cap": 200, "generators": generators, "lines": lines, "demand": demand, **market}}


@pytest.mark.parametrize("reach", ["range", "flat"])
def test_kinks_find_what_brute_force_and_the_grid_find(reach):
    totals, congested = np.zeros(3), 0
    for seed in range(8):
        study = load_study(meshed(seed, bidding={"form": "markup", "range": [1, 3]}))
        game = make_game(build_market(study), (), solver_size=4)
        bids = np.random.default_rng(seed).uniform(1, 3, (HOURS, 3, 3)).round(2 if seed % 2 else 0)
        periods = play(game, Strategy(Schedule(bids)), seeded_key(0), HOURS, np.arange(HOURS)).kept
        worlds, (period, agent) = Worlds.known(periods.moment, periods.actions), np.indices((HOURS, 3)).reshape(2, -1)
        congested += (np.ptp(periods.books.bus_prices, axis=1) > 1).sum()

        def payoffs(rows, trials, flat=reach == "flat", given=(game, worlds), period=period, agent=agent):
            return expected_payoffs(*given, period[rows], agent[rows], trials, flat)

        rows, cases = np.arange(len(agent)), make_cases(game, periods, period, agent, reach=reach)
        present = payoffs(rows, periods.actions[period, agent, None], flat=False)[:, 0]
        found = best_deviations(game, periods, worlds, reach)
        gains = found.gains.ravel()
        assert payoffs(rows, found.bids[period, agent, None])[:, 0] - present == pytest.approx(gains, abs=0.01)

        lattice = np.array(list(itertools.product(range(0, search.GRID, 4), repeat=3)))
        brute = payoffs(rows, cases.grid[:, np.arange(3), lattice]).max(axis=1) - present
        by_grid = search.best_response(payoffs, cases, effort.ZOOMS).payoff - present
        # For a single unit nothing is missed, but for the margin kept from a kink.
        assert (gains >= np.maximum(brute, by_grid) - 0.1)[agent == 2].all()
        totals += gains.sum(), np.maximum(brute, gains).sum(), np.maximum(by_grid, gains).sum()
    assert congested > 16
    assert totals[0] > 0.995 * totals[1:].max()


def test_a_unit_behind_a_loop_flow_stops_at_a_price_that_no_rival_offers():
    """Line 1-3 is full. 1 MW more at bus 3 takes 2 MW more from bus 2 and 1 less from bus 1: 2 x 30 - 10 = 50."""
    units = [("G1", 1, 10, False), ("G2", 2, 30, False), ("G3", 3, 20, True)]
    market = {
        "bidding": {"form": "price", "range": [0, 100]},
        "generators": [
            {"name": name, "bus": bus, "cost_linear": cost, "capacity": 30 if learns else 500, "strategic": learns}
            for name, bus, cost, learns in units
        ],
        "lines": [
            {"from": 1, "to": 2, "reactance": 1},
            {"from": 2, "to": 3, "reactance": 1},
            {"from": 1, "to": 3, "reactance": 1, "limit": 60},
        ],
        "demand": [{"bus": 3, "load": 110}],
    }
    scorer = scorer_of({"market": market})
    assert effort.follows_kinks(scorer.game)
    # G3 serves the 20 MW that G1 cannot deliver, and at its cost it earns nothing.
    outcome = scorer.score([fixed([20])], (0,), effort.BESIDE).outcome
    assert outcome["gains"] == pytest.approx({"G3": 20 * (50 - 20)}, abs=0.01)
