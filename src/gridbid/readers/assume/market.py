"""A study case as the `market` section of a study."""

import re
from typing import Any

from gridbid.errors import InputError, suggest
from gridbid.readers.assume.case import MECHANISMS, Case
from gridbid.readers.assume.units import Row, bidders, rows
from gridbid.readers.tables.numbers import read_numbers
from gridbid.readers.tables.table import Table

# ASSUME's defaults.
DEMAND_PRICE, MINIMUM_BID_PRICE, MAX_BID_PRICE = 3000.0, -500.0, 100.0
RENEWABLE = re.compile(r"renewable|wind|solar|hydro$|water|river", re.I)
PLANT_NUMBERS = ("max_power", "efficiency", "emission_factor", "additional_cost")
STORE_NUMBERS = (
    "max_power_charge",
    "max_power_discharge",
    "capacity",
    "efficiency_charge",
    "efficiency_discharge",
    "min_soc",
    "max_soc",
    "initial_soc",
)


def read_market(case: Case) -> dict[str, Any]:
    cap = case.market.get("maximum_bid_price") or DEMAND_PRICE
    highest_bid = case.section(case.config, "learning_config").get("max_bid_price", MAX_BID_PRICE)
    volume = case.market.get("maximum_bid_volume") or float("inf")
    for key, value in ("maximum_bid_price", cap), ("max_bid_price", highest_bid), ("maximum_bid_volume", volume):
        if not isinstance(value, int | float):
            raise case.error(key, f"should be a number, not '{value}'.")
    demand, prices = _demand(case)
    if len({min(price, cap) for price in prices}) > 1:
        raise case.unmodelled("demand_units", "demand at several prices", "Give all one price")
    market = {
        "pricing": MECHANISMS[case.market["market_mechanism"]],
        "price_cap": min(cap, *prices),
        "price_floor": case.market.get("minimum_bid_price", MINIMUM_BID_PRICE),
        "bidding": {"form": "price", "range": [0, highest_bid]},
        **_plants(case),
        "demand": demand,
    }
    if max(*(plant["capacity"] for plant in market["generators"]), *(entry["load"].max() for entry in demand)) > volume:
        raise case.unmodelled("maximum_bid_volume", "a limit that would reject a bid", "Raise it")
    if storage := _storage(case):
        # A store keeps its charge from one day to the next, so the whole horizon is one episode.
        market |= {"storage": storage, "periods": len(case.delivery)}
    return market | (_network(case) if case.is_nodal else {})


def _placed(case: Case, row: Row) -> dict[str, str]:
    return {"name": row.name} | ({"bus": row.text("node")} if case.is_nodal and row.text("node") else {})


def _demand(case: Case) -> tuple[list[dict[str, Any]], list[float]]:
    table, demand, prices = case.table("demand_df"), [], []
    for row, learns in bidders(case.table("demand_units"), case.market_id, ("max_power", "price")):
        if learns:
            raise row.error(
                f"bidding_{case.market_id}", "gridbid does not model demand that learns. Use a naive strategy."
            )
        if table is None or row.name not in table.columns:
            raise row.error("name", f"demand_df.csv has no column '{row.name}'. Add it.")
        load = case.series(table, row.name).abs()
        if load.max() > abs(row.number("max_power", float("inf"))):
            raise row.error("max_power", f"is below the load's peak of {load.max():g}. Raise it.")
        demand.append({**_placed(case, row), "load": load})
        prices.append(row.number("price", DEMAND_PRICE))
    if not demand:
        raise InputError(f"{case.folder}: no demand unit bids in {case.market_id}. Add one to demand_units.csv.")
    return demand, prices


def _plants(case: Case) -> dict[str, Any]:
    shares, fuels = case.table("availability_df"), case.table("fuel_prices_df")
    priced, plants = [] if fuels is None else fuels.columns[1:], []
    prices: dict[str, Any] = {}
    for row, learns in bidders(case.table("powerplant_units"), case.market_id, PLANT_NUMBERS, ("fuel_type",)):
        plant = {**_placed(case, row), "capacity": row.number("max_power"), "strategic": learns}
        plant["cost_linear"], fuel, emissions = (
            row.number("additional_cost", 0),
            row.text("fuel_type"),
            row.number("emission_factor", 0),
        )
        if shares is not None and row.name in shares.columns:
            plant["availability"] = case.series(shares, row.name)
        like_wind = (
            "availability" in plant and row.number("efficiency", 1) == 1 and "Did you" not in suggest(fuel, priced)
        )
        if fuel not in priced and (emissions or not (like_wind or RENEWABLE.search(fuel))):
            raise row.error(
                "fuel_type",
                f"'{fuel}' has no price in fuel_prices_df.csv, and {row.name} is no renewable. {suggest(fuel, priced)}",
            )
        if emissions and "co2" not in priced:
            raise row.error(
                "emission_factor", "fuel_prices_df.csv has no column 'co2'. Add it, as 0 if emissions are free."
            )
        if fuels is not None and fuel in priced:
            plant |= {"fuel": fuel, "efficiency": row.number("efficiency", 1), "emission_factor": emissions}
            prices |= {
                name: _price(case, fuels, name) for name in [fuel, "co2"][: 1 + bool(emissions)] if name not in prices
            }
        plants.append(plant)
    others = {row.name for stem in ("storage_units", "demand_units") for row in rows(case.table(stem), ())}
    spellings = {str(plant["name"]).casefold() for plant in plants if "availability" not in plant}
    for column in shares.columns[1:] if shares else ():
        if shares and (column in others or column.casefold() in spellings):
            raise InputError(f"{shares.name}, column '{column}': only a power plant, by its exact name, can have one.")
    if not plants:
        raise InputError(f"{case.folder}: no power plant bids in {case.market_id}. Add one to powerplant_units.csv.")
    return {"generators": plants, "co2_price": prices.pop("co2", None), "fuel_prices": prices}


def _price(case: Case, table: Table, column: str) -> Any:
    if len(table.cells) > 1:
        return case.series(table, column)
    return Row(table, 0, {column: read_numbers(table, column)}).number(column)


def _storage(case: Case) -> list[dict[str, Any]]:
    stores = []
    for row, learns in bidders(case.table("storage_units"), case.market_id, STORE_NUMBERS):
        if not learns:
            raise row.error(
                f"bidding_{case.market_id}", "gridbid models only storage that learns. Use a learning strategy."
            )
        capacity, least = row.number("capacity"), row.number("min_soc", 0)
        if not 0 <= least < row.number("max_soc", 1) <= 1 or row.number("initial_soc", 0) > row.number("max_soc", 1):
            raise row.error("max_soc", "min_soc, initial_soc and max_soc should be shares of capacity, in that order.")
        stores.append({
            **_placed(case, row),
            "power": abs(row.number("max_power_discharge")),
            "charge_power": abs(row.number("max_power_charge")),
            "energy": capacity * (row.number("max_soc", 1) - least),
            "initial": capacity * max(row.number("initial_soc", 0) - least, 0),
            "charge_efficiency": row.number("efficiency_charge", 1),
            "discharge_efficiency": row.number("efficiency_discharge", 1),
        })  # fmt: skip
    return stores


def _is_active(line: Row) -> bool:
    if line.text("s_nom_extendable").casefold() in ("true", "1"):
        raise line.error("s_nom_extendable", "gridbid does not model lines that can be extended. Set it to False.")
    return line.text("active").casefold() not in ("false", "0")


def _network(case: Case) -> dict[str, Any]:
    """PyPSA's x is in ohms, so it counts over the square of the first bus's voltage."""
    volts = {row.name: row.number("v_nom", 1) for row in rows(case.table("buses"), ("v_nom",))}
    lines = [
        {
            "name": row.name,
            "from": row.text("bus0"),
            "to": row.text("bus1"),
            "reactance": row.number("x") / (volts.get(row.text("bus0")) or 1) ** 2,
            "limit": row.number("s_nom") * row.number("s_max_pu", 1),
        }
        for row in rows(case.table("lines"), ("x", "s_nom", "s_max_pu"))
        if _is_active(row)
    ]
    if not (volts and lines):
        raise InputError(f"{case.folder}: nodal_clearing needs buses.csv and lines.csv. Add them.")
    return {"buses": list(volts), "lines": lines}
