"""Fleet tables, fuels, renewables, outages and held-out days."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markets_in_process import QUIET, scorer_of

import gridbid
from gridbid.market.observe.observation import what_varies
from gridbid.runs.plan import make_plan
from gridbid.scoring.play import Schedule, Strategy
from gridbid.study.loading import load_study

pytestmark = pytest.mark.usefixtures("unoptimised", "without_benchmarks", "small_gaps")
TABLE = "name,capacity,fuel,efficiency,emission_factor\nA,100,coal,0.4,0.3\nB,50.5,gas,0.5,0.2\nW,30,wind,,\n"
PRICES = {"fuel_prices": {"coal": 10, "gas": 25, "wind": 0}, "co2_price": 20}


def study(text=TABLE, market=PRICES, encoding="utf-8", **options):
    Path("fleet.csv").write_bytes(text.encode(encoding))
    table = {"file": "fleet.csv", "encoding": encoding, **options}
    return {"market": {"generators": table, "demand": [{"load": 150}], **market}}


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "Our fleet\n\nName;Capacity (kW);Fuel;Efficiency (%);Emission factor\n"
        "A;100000;Coal;40;0,3\n\nB;50500;GAS;50;0,2\nW;30000;wind;;\nTotal;180500;;;\n",
        "unit\tp_nom\tcarrier\tefficiency\temission_factor\n"
        "A\t100\tcoal\t40%\t0.3\nB\t50.5\tgas\t50 %\t0.2\nW\t30\twind\tN/A\t-\n",
    ],
)
def test_costs_are_worked_out_however_the_table_is_written(text):
    units = gridbid.fleet(study(text)).generators
    assert units["capacity"].to_dict() == pytest.approx({"A": 100, "B": 50.5, "W": 30})
    assert units["cost"].tolist() == pytest.approx([(10 + 6) / 0.4, (25 + 4) / 0.5, 0])


def test_a_chinese_table_in_gbk():
    text = "机组名称,装机容量(万kW),边际成本(元/kWh),发电集团\n一号,60,0.3,华东\n二号,30,0.35,华东\n"
    units = gridbid.fleet(study(text, {}, "gbk")).generators
    assert units[["capacity", "cost"]].to_numpy().tolist() == [[600, 300], [300, 350]] and set(units["owner"]) == {
        "华东"
    }


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_other_formats_and_a_bare_table(suffix):
    frame = pd.DataFrame({"name": [101, 102], "capacity": [5, 7], "marginal_cost": [20, 30], "efficiency": [0.3, 0.4]})
    getattr(frame, "to_excel" if suffix == "xlsx" else "to_parquet")(f"fleet.{suffix}", index=False)
    for source in f"fleet.{suffix}", frame:
        assert gridbid.fleet(source).generators["cost"].to_dict() == {"101": 20, "102": 30}


def test_a_heat_rate_curve_becomes_its_average_at_full_load():
    text = "id,MW,price,p0,p1,p2,h0,h1,h2\nA,20,3,0.4,0.7,1,12000,8000,9000\nB,10,2,0.5,1,NA,10000,8000,NA\n"
    columns = {
        "name": "id",
        "capacity": "MW",
        "fuel_price": "price",
        "heat_rate": ["h0", "h1", "h2"],
        "heat_rate_up_to": ["p0", "p1", "p2"],
    }
    units = gridbid.fleet(study(text, {}, columns=columns, scale={"heat_rate": 0.001})).generators
    assert units["cost"].tolist() == pytest.approx([3 * (4.8 + 2.4 + 2.7), 2 * 9])
    with pytest.raises(gridbid.InputError, match=r"scale: \{heat_rate: 0.001\}.*fleet.csv, row 2"):
        gridbid.fleet(study(text, {}, columns=columns))


def test_settings_go_on_top_by_fuel_and_by_name():
    given = study(by_fuel={"Wind": {"strategic": False}}, A={"owner": "North"})
    units = gridbid.fleet({"extends": "five-units", **given}, set=["market.generators.B.capacity=60"]).generators
    assert (units["strategic"].tolist(), units.loc["A", "owner"], units.loc["B", "capacity"]) == (
        [True, True, False],
        "North",
        60,
    )


@pytest.mark.parametrize(
    ("text", "market", "message"),
    [
        (TABLE.replace("gas", "gass"), PRICES, "B: its fuel 'gass' has no price"),
        (TABLE, {}, "A: its fuel 'coal' has no price"),
        (TABLE, {"fuel_prices": PRICES["fuel_prices"]}, "co2_price is missing"),
        (TABLE, PRICES | {"fuel_prices": {**PRICES["fuel_prices"], "oil": 1}}, "'oil', which no generator burns"),
        (TABLE.replace("0.5,0.2", ","), PRICES, "B has a fuel price or emission_factor, but no efficiency"),
        (TABLE.replace("0.4,", "40,"), PRICES, r"row 2, column 'efficiency'.*scale"),
        (TABLE.replace("50.5", ""), PRICES, "row 3, column 'capacity': the capacity is missing"),
        (TABLE.replace("B,", "A,"), PRICES, "row 3, column 'name': 'A' is also in row 2"),
        (TABLE.replace("capacity", "size"), PRICES, "no column is known to be the capacity"),
        ("name,capacity,cost\nA,5,\nB,6,20\n", {}, r"A: give its cost.*row 2"),
    ],
)
def test_what_is_missing_is_never_zero(text, market, message):
    with pytest.raises(gridbid.InputError, match=message):
        gridbid.fleet(study(text, market))


def test_fuel_prices_may_vary_and_all_who_burn_one_meet_the_same_draw():
    varying = {"market.fuel_prices.gas": [20, 40], "market.co2_price": [0, 50]}
    assert gridbid.clear(study(), set=varying).periods["price"].tolist() == pytest.approx([40, 100])
    two_on_gas = study(
        TABLE.replace("coal", "gas"), {"fuel_prices": {"gas": {"uniform": [20, 40]}, "wind": 0}, "co2_price": 0}
    )
    scorer = scorer_of(two_on_gas)
    costs = scorer.score([Strategy(Schedule(np.ones((1, 3, 1))))], (0,), None, 240).played.kept.marginal_cost[:, 0]
    assert (
        costs[:, 0] * 0.4 == pytest.approx(costs[:, 1] * 0.5)
        and np.ptp(costs[:, 1]) > 20
        and not scorer.game.hides_payoffs
    )


def test_subsidised_wind_makes_prices_negative():
    wind = {"name": "W", "capacity": 200, "cost_linear": -15, "availability": [1, 0.25], "strategic": False}
    market = {"generators": [wind, {"name": "G", "capacity": 100, "cost_linear": 30}], "demand": [{"load": 100}]}
    periods = gridbid.clear({"market": market}).periods
    assert periods["price"].tolist() == [-15, 30] and periods["dispatch.W"].tolist() == [100, 50]


def test_outages_last_an_episode_come_at_their_rate_and_are_seen():
    changes = {"market.generators.G1.outage_rate": 0.2, "market.generators.G1.min_output": 10, "market.periods": 4}
    scorer = scorer_of("bertrand", changes)
    played = scorer.score([Strategy(Schedule(np.array([[[20.0], [30], [40]]])))], (0,), None).played
    out = (played.kept.books.dispatch[:, 0] == 0).reshape(-1, 4)
    assert (out.all(axis=1) == out.any(axis=1)).all() and played.mean.won[0] == pytest.approx(0.8, abs=0.04)
    model = make_plan(load_study("bertrand", changes)).problem.model
    assert what_varies(model.market, model.rules) == ("own_availability", "spare_capacity", "availabilities")


def test_held_out_days_are_never_trained_on():
    """The held-out days alone have a load at which the dearest unit is needed, so training never meets it."""
    load = pd.Series(np.repeat([60.0, 70, 280, 80], 24), pd.date_range("2026-01-01", periods=96, freq="h"))
    changes = {
        "market.demand.0.load": load,
        "market.periods": 24,
        "market.hold_out": ["2026-01-03"],
        "learner.episodes": 1500,
        "learner.hidden": [16],
    }
    (outcome,) = gridbid.train("bertrand", seeds=1, set=changes, **QUIET).summary["seeds"]
    assert (outcome["periods"], outcome["held_out"]["periods"], outcome["trained_on"]["periods"]) == (96, 24, 72)
    assert (
        outcome["trained_on"]["equilibrium"]
        and not outcome["held_out"]["equilibrium"]
        and "held-out" in outcome["cause"]
    )
    with pytest.raises(gridbid.InputError, match="no period lies in '2026-02'"):
        make_plan(load_study("bertrand", changes | {"market.hold_out": ["2026-02"]}))


def test_series_are_cut_to_line_up():
    load = pd.Series([50, 150, 250, 50], pd.date_range("2026-01-01", periods=4, freq="h"))
    share = pd.Series([1, 1, 1, 1], pd.date_range("2026-01-01 01:00", periods=4, freq="30min"))
    changes = {"market.demand.0.load": load, "market.generators.G1.availability": {"file": share, "resample": 60}}
    with pytest.raises(gridbid.InputError, match="does not line up"):
        gridbid.clear("bertrand", set=changes)
    changes["market.demand.0.load"] = {"file": load, "start": "2026-01-01 01:00", "end": "2026-01-01 03:00"}
    assert gridbid.clear("bertrand", set=changes).periods["load"].tolist() == [150, 250]


@pytest.mark.parametrize(
    ("start", "step", "date", "count"),
    [
        ("2026-03-27", "h", "2026-03-30", 24),
        ("2026-03-27", "h", "2026-03-29", 23),
        ("2026-10-23", "h", "2026-10-25", 25),
        ("2026-10-23", "15min", "2026-10-26", 96),
        ("2026-03-27 13:00", "h", "2026-03-27", 11),
        ("2026-03-27 13:00", "30min", "2026-03", 2 * (11 + 4 * 24 - 1)),
    ],
)
def test_exactly_the_calendar_days_named_are_held_out(start, step, date, count):
    times = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta(days=7), freq=step, tz="Europe/Berlin")
    changes = {"market.demand.0.load": pd.Series(100.0, times), "market.hold_out": [date]}
    held = times[make_plan(load_study("bertrand", changes)).problem.held_out]
    assert len(held) == count and held.strftime("%Y-%m-%d").str.startswith(date).all()
    for wrong, message in ("2026-1", "not a day, a month"), ("2025", "no period lies"):
        with pytest.raises(gridbid.InputError, match=message):
            gridbid.clear("bertrand", set=changes | {"market.hold_out": [wrong]})


def test_totals_and_notes_are_skipped_but_no_unit_is():
    text = (
        "owner,name,capacity,cost\nRWE,A,100,2\nRwe,B,200,3\n,Subtotal RWE,300,\n"
        "Total,C,300,4\nTotal,Total Nord,7,4\nSource: ours,,,\n"
    )
    assert gridbid.fleet(study(text, {})).generators["owner"].to_dict() == {
        "A": "RWE",
        "B": "RWE",
        "C": "Total",
        "Total Nord": "Total",
    }
    for last in "C,,", "C,tbd,tbd", "Total,999,":
        with pytest.raises(gridbid.InputError, match="row 4"):
            gridbid.fleet(study(f"name,capacity,cost\nA,100,2\nB,200,3\n{last}\n", {}))


@pytest.mark.parametrize(
    ("headers", "row", "capacity", "cost"),
    [
        ("capacity (kWe),cost (ct/kWh)", "100000,4.5", 100, 45),
        ("capacity,cost (mills/kWh),Unit", "1.2,45,GW", 1200, 45),
        ("capacity,fuel_price (EUR/GJ),efficiency,emission_factor (kg/MWh),VOM", "1,8,0.5,200,3", 1, 3 + 57.6 + 8),
        ("capacity,Marginal cost,heat_rate,fuel_price", "1,63,7,4", 1, 63),
    ],
)
def test_units_in_headers(headers, row, capacity, cost):
    market = {"co2_price": 20} if "emission" in headers else {}
    (unit,) = gridbid.fleet(study(f"station,{headers}\nDrax,{row}\n", market)).summary["generators"]
    assert (unit["name"], unit["capacity"], unit["cost"]) == ("Drax", pytest.approx(capacity), pytest.approx(cost))


@pytest.mark.parametrize("header", ["emission_factor (t/MWh_el)", "availabilty", "cost"])
def test_a_column_whose_meaning_is_open_is_refused(header):
    with pytest.raises(gridbid.InputError, match=header[:4]):
        gridbid.fleet(study(f"name,capacity,fuel_price,efficiency,{header}\nA,1,8,0.5,0.4\n", {}))
