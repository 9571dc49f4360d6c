"""Forward sales, and `solve` on fleets."""

import itertools

import numpy as np
import pytest
from markets_in_process import fixed, scorer_of

import gridbid
from gridbid import work
from gridbid.api import markets
from gridbid.equilibrium.gap import meter
from gridbid.equilibrium.gap.effort import FINAL
from gridbid.equilibrium.solve.hedging import price_by_hedge
from gridbid.errors import InputError
from gridbid.reports import terminal
from gridbid.scoring import play

pytestmark = pytest.mark.usefixtures("unoptimised")


def market(hedge, load=850, **rules):
    """Under competition Big makes 600 MW at a price of 40. Of 850 MW, its rivals can serve all but 50."""
    units = ("Big", 600, 12), ("Mid", 300, 40), ("Peak", 500, 45)
    generators = [{"name": name, "capacity": mw, "cost_linear": cost} for name, mw, cost in units]
    return {"market": {"generators": generators, "demand": [{"load": load}], "hedge": hedge, **rules}}


def test_a_hedge_is_settled_against_the_competitive_price():
    outcome = gridbid.clear(market({"Big": 0.5}), [12, 44, 45], gap=True).summary
    assert outcome["profits"] == pytest.approx({"Big": 600 * 32 - 300 * 4, "Mid": 250 * 4, "Peak": 0})
    assert outcome["buyers_bill"] == pytest.approx(850 * 44 - 300 * 4)
    assert outcome["competitive_profits"]["Big"] == pytest.approx(600 * 28)


def test_a_pivotal_firm_stops_asking_the_cap_once_it_has_sold_what_it_is_sure_to_make(capsys):
    # At the cap Big earns 50 * 2988 less 2960 on each MW sold forward; at 45, 600 * 33 less 5 on each.
    assert gridbid.solve(market(0.07))["price_low"] == pytest.approx(3000, rel=1e-5)
    solution = gridbid.solve(market(0.08)).summary
    assert solution["price_low"] == pytest.approx(45, rel=1e-5) and solution["equilibrium"]
    terminal.print_solution(solution)
    assert "per MWh with 8% sold forward" in capsys.readouterr().out
    points = price_by_hedge(scorer_of(market(1)), 1e9)
    assert [point["price"] for point in points] == pytest.approx([3000, 45, 45, 45, 45, 45, 40], rel=1e-5)


def test_on_a_network_each_generator_sells_forward_at_its_own_bus():
    study = market(1, lines=[{"from": 1, "to": 2, "reactance": 0.1, "limit": 400}])
    for entry, bus in zip([*study["market"]["generators"], *study["market"]["demand"]], (1, 2, 2, 2), strict=True):
        entry["bus"] = bus
    # Under competition the prices are 12 and 45, and these bids leave the dispatch as it is.
    profits = gridbid.clear(study, [20, 40, 90])["profits"]
    assert profits == pytest.approx({"Big": 0, "Mid": 300 * 5, "Peak": 0}, abs=1e-3)


def test_under_hidden_costs_the_expected_output_is_sold():
    study = market(1, load=300, periods=1)
    study["market"]["generators"][0]["cost_linear"] = {"uniform": [10, 50]}
    game = scorer_of(study).game
    assert game.conditions(game.opening).contract_volume.tolist() == pytest.approx([225, 75, 0], abs=0.5)


def test_with_a_store_the_hedge_follows_its_competitive_schedule():
    game = scorer_of(market(1, load=[400, 800], storage=[{"name": "S", "power": 100, "energy": 100}])).game
    assert game.conditions(game.opening).contract_volume.tolist() == pytest.approx([500, 0, 0])


def test_a_hedge_for_no_such_firm_is_refused():
    with pytest.raises(InputError, match=r"market.hedge names 'Bigg'.*Big"):
        gridbid.clear(market({"Bigg": 0.5}))
    with pytest.raises(InputError, match=r"market\.hedge\.Big\b[^\n]{0,80}$"):
        gridbid.clear(market({"Big": 80}))


def small_fleet(rng, contracts):
    generators = [
        {
            "name": f"G{number}",
            "owner": "ABC"[number // 2],
            "capacity": 20 * int(rng.integers(2, 6)),
            "cost_linear": 10 * int(rng.integers(1, 9)),
            "min_output": 10 * (number == 1),
            "availability": float(rng.choice([0.5, 1])),
            **({"contract": {"volume": 10 * int(rng.integers(1, 5)), "strike": 40}} if contracts else {}),
        }
        for number in range(6)
    ]
    limits = {"price_floor": 0, "price_cap": 100, "periods": 1, "hedge": 0.1 + 0.5 * rng.random()}
    return {"market": {"generators": generators, "demand": [{"load": 7 + 10 * int(rng.integers(8, 28))}], **limits}}


def profit_by_hand(study, offers, firm):
    """For each row of offers."""
    given = study["market"]
    mw = np.array([unit["capacity"] * unit["availability"] for unit in given["generators"]])
    cost, least = (np.array([unit[key] for unit in given["generators"]]) for key in ("cost_linear", "min_output"))

    def cleared(offers):
        left = given["demand"][0]["load"] - least.sum()
        covered = ((mw - least) * (offers[:, None, :] <= offers[:, :, None])).sum(axis=2) >= left
        price = np.where(covered, offers, 100).min(axis=1, keepdims=True)
        under, tied = (mw - least) * (offers < price), (mw - least) * (offers == price)
        share = (left - under.sum(axis=1)) / np.maximum(tied.sum(axis=1), 1e-12)
        return price, least + under + tied * share.clip(0, 1)[:, None]

    (price, output), (strike, competitive) = cleared(offers), cleared(cost[None] * 1.0)
    volume = np.array([unit.get("contract", {}).get("volume", 0) for unit in given["generators"]])
    profits = (price - cost) * output + given["hedge"] * competitive * (strike - price) + volume * (40 - price)
    return profits[:, 2 * firm : 2 * firm + 2].sum(axis=1)


@pytest.mark.parametrize("contracts", [False, True])
def test_no_pair_of_offers_beats_a_solved_equilibrium(contracts):
    near = (np.arange(0, 101, 10)[:, None] + [-1e-3, -1e-4, 0, 1e-4]).ravel().clip(0, 100)
    pairs, pure = np.array(list(itertools.product(near, repeat=2))), 0
    for rng in map(np.random.default_rng, range(8 if contracts else 20)):
        solution = gridbid.solve(study := small_fleet(rng, contracts)).summary
        assert (solution["price_low"] or 0) <= (solution["price_high"] or 0) and (solution["equilibrium"] or contracts)
        for found in (found for found in solution["equilibria"] if found["equilibrium"] and not found["mixed"]):
            offers, pure = np.array(list(found["bids"].values())), pure + 1
            for firm in range(3):
                trials = np.tile(offers, (len(pairs) + 1, 1))
                trials[1:, 2 * firm : 2 * firm + 2] = pairs
                profits = profit_by_hand(study, trials, firm)
                assert profits[0] == pytest.approx(found["profits"]["ABC"[firm]], abs=1e-6)
                assert profits.max() <= profits[0] + 0.1
    assert pure >= 6


def test_the_gap_is_the_same_in_small_parts_and_progress_rises(monkeypatch):
    scorer, shares = scorer_of(market(0.05, load=np.linspace(500, 1300, 50).tolist())), []
    whole = scorer.score([fixed([12, 40, 45])], (0,), FINAL)
    monkeypatch.setattr(meter, "BYTES_AT_ONCE", 1)
    monkeypatch.setattr(play, "CHUNK", 8)
    with work.watched(shares.append, cores=2):
        work.expect(50 * 3 * 11)
        parts = scorer.score([fixed([12, 40, 45])], (0,), FINAL)
    assert parts.gains == pytest.approx(whole.gains) and parts.peak.step == whole.peak.step == 49
    assert parts.outcome["doublings"] == whole.outcome["doublings"] != []
    assert shares == sorted(shares) and len(shares) > 5 and shares[-1] == 0.99


def test_a_large_table_is_made_when_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(markets, "SMALL_TABLE", 0)
    outcome = gridbid.clear(market(0.5), [12, 44, 45])
    assert callable(outcome.table) and outcome.periods["price"].tolist() == pytest.approx([44] * outcome["periods"])


def test_a_table_that_would_not_fit_is_refused_before_training(tmp_path):
    study = market(0, load=[900] * 100_000)
    study["market"]["generators"] = [{"name": f"G{n}", "capacity": 10, "cost_linear": n} for n in range(300)]
    with pytest.raises(InputError, match=r"100,000 periods would need about [\d.]+ GB.*`resample`"):
        gridbid.train(study, tmp_path / "run")


def test_the_made_up_country_is_copied_with_its_tables(tmp_path):
    assert len(gridbid.fleet(gridbid.new("country", tmp_path / "mine.yaml")).generators) == 200
    assert (tmp_path / "country" / "hourly.csv").exists()
