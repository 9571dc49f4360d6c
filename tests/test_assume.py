"""ASSUME's scenario folders."""

from pathlib import Path

import pandas as pd
import pytest

import gridbid
from gridbid.study.loading import load_study

pytestmark = pytest.mark.usefixtures("unoptimised")

CONFIG = """
base: &base
  start_date: 2026-01-01 00:00
  end_date: 2026-01-01 04:00
  time_step: 1h
  learning_config: {max_bid_price: 90}
  markets_config:
    EOM:
      products: [{duration: 1h, count: 1, first_delivery: 1h}]
      opening_frequency: 1h
      maximum_bid_price: 3000
      market_mechanism: pay_as_clear
dear:
  <<: *base
  fuel_prices_df: dear.csv
"""
TIMES = pd.date_range("2026-01-01", periods=10, freq="30min")
FILES = {
    "config.yaml": CONFIG,
    "powerplant_units.csv": "name,bidding_EOM,fuel_type,emission_factor,max_power,"
    "efficiency,additional_cost,unit_operator,node\n"
    "wind,powerplant_energy_naive,renewable,0,50,1,0,A,N\n"
    "coal,powerplant_energy_naive,hard coal,0.3,100,0.4,2,A,N\n"
    "gas,powerplant_energy_learning,natural gas,0.2,100,0.5,3,A,S\n",
    "demand_units.csv": "name,bidding_EOM,max_power,node\ncity,demand_energy_naive,1000,S\n",
    "demand_df.csv": pd.DataFrame({"city": [0, 0, -30, -50, -100, -120, -180, -200, 0, 0]}, TIMES).to_csv(
        index_label="datetime"
    ),
    "availability_df.csv": pd.DataFrame({"wind": [1, 1, 0.5, 0.2, 0]}, TIMES[::2]).to_csv(index_label="datetime"),
    "fuel_prices_df.csv": "fuel,hard coal,natural gas,co2\nprice,10,25,20\n",
    "dear.csv": "datetime,hard coal,natural gas,co2\n2026-01-01 00:00,10,25,20\n2026-01-01 02:00,14,45,20\n",
}


def scenario(old="", new="", **more):
    Path("s").mkdir()
    for name, text in (FILES | {f"{stem}.csv": text for stem, text in more.items()}).items():
        Path("s", name).write_text(text.replace(old, new))
    return "s"


def test_delivery_hours_averages_costs_and_cases():
    outcome = gridbid.clear(scenario())
    assert outcome.periods["load"].tolist() == [40, 110, 190] and outcome.periods["price"].tolist() == [0, 42, 61]
    assert outcome["bids"] == {"gas": 61} and load_study("s").market.bidding.range == (0, 90)
    assert gridbid.clear("s:dear").periods["price"].tolist() == pytest.approx([0, 52, 101])


def test_nodal_clearing():
    lines = "name,bus0,bus1,x,s_nom,s_max_pu\nL,N,S,10,200,0.5\n"
    outcome = gridbid.clear(scenario("pay_as_clear", "nodal_clearing", buses="name,v_nom\nN,380\nS,380\n", lines=lines))
    assert outcome.periods["flow.L"].tolist() == pytest.approx([40, 100, 100])
    assert outcome.periods.loc[1, ["bus_price.N", "bus_price.S"]].tolist() == pytest.approx([42, 61])


def test_storage_keeps_its_usable_energy():
    table = (
        "name,bidding_EOM,max_power_charge,max_power_discharge,capacity,min_soc,max_soc,initial_soc\n"
        "B,storage_energy_learning,-5,8,100,0.1,0.9,0.5\n"
    )
    market = load_study(scenario(storage_units=table)).market
    (store,) = market.storage
    assert (store.power, store.charge_power, store.energy, store.initial, market.periods) == pytest.approx(
        (8, 5, 80, 40, 3)
    )


@pytest.mark.parametrize(
    ("old", "new", "more", "message"),
    [
        ("pay_as_clear", "complex_clearing", {}, "does not model 'complex_clearing'"),
        ("count: 1", "count: 24", {}, "products"),
        ("time_step: 1h", "time_step: 1h\n  grid_tariffs: yes", {}, "grid_tariffs"),
        ("", "", {"industrial_dsm_units": "name\nsteel\n"}, "industrial_dsm_units"),
        ("energy_learning", "energy_heuristic_flexable", {}, "row 4.*heuristic_flexable"),
        ("additional_cost", "ramp_up", {}, "row 3, column 'ramp_up'"),
        ("additional_cost", "cold_start_cost", {}, "cold_start_cost"),
        ("learning,natural gas", "learning,natural gs", {}, "'natural gs' has no price.*natural gas"),
        ("price,10,25", "price,10,", {}, "natural gas"),
        ("end_date: 2026-01-01 04:00", "end_date: 2026-01-01 09:00", {}, "has no value for 2026-01-01 05:00"),
        ("renewable,0,50,1,", "uranium,0,50,0.3,", {}, "'uranium' has no price"),
        ("datetime,wind", "datetime,Wind", {}, "column 'Wind'"),
        ("pay_as_clear", "nodal_clearing", {"links": "name\nx\n"}, "links"),
        ("city,demand", "town,demand", {}, "no column 'town'"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name(old, new, more, message):
    with pytest.raises(gridbid.InputError, match=message):
        load_study(scenario(old, new, **more))
