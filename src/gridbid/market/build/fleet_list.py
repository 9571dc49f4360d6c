"""A study's generators as gridbid understands them."""

from typing import Any

import numpy as np

from gridbid.market.build.market import build_market
from gridbid.study.study import Study


def fleet_list(study: Study, may_lack_prices: bool) -> dict[str, Any]:
    units = study.market.fleet
    costs: list[float | None] = [None] * len(units)
    if (
        not may_lack_prices
        or study.market.fuel_prices
        or all(unit.fuel_use is None and unit.cost_linear is not None for unit in units)
    ):
        costs = _costs(study).tolist()
    keys = {"name", "owner", "bus", "fuel", "capacity", "min_output", "strategic", "outage_rate"}
    generators = [unit.model_dump(include=keys) | {"cost": cost} for unit, cost in zip(units, costs, strict=True)]
    by_fuel: dict[str, float] = {}
    for unit in units:
        by_fuel[unit.fuel or ""] = by_fuel.get(unit.fuel or "", 0) + unit.capacity
    return {"capacity": sum(by_fuel.values()), "capacity_by_fuel": by_fuel, "generators": generators}


def _costs(study: Study) -> np.ndarray:
    """Per MWh at full load, with fuel and emissions, as a mean over the periods."""
    market = build_market(study, calm=True).market
    scenario, pieces, capacity = market.scenario, market.pieces, market.fleet.capacity
    linear, quadratic = (
        part.factor * scenario.table.mean(axis=0)[part.column]
        for part in (scenario.cost_linear, scenario.cost_quadratic)
    )
    within = np.clip(capacity[pieces.generator] - pieces.start, 0, pieces.end - pieces.start) * (
        1 if pieces.share is None else pieces.share
    )
    return (
        linear
        + quadratic * capacity
        + np.bincount(pieces.generator, pieces.rise * within) / np.where(capacity > 0, capacity, 1)
    )
