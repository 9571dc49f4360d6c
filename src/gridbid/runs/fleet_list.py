"""A study's generators as gridbid understands them."""

from typing import Any

import numpy as np

from gridbid.runs.build import build_market
from gridbid.study.study import Study


def fleet_list(study: Study) -> dict[str, Any]:
    """`cost` is per MWh at full load, with fuel and emissions, as a mean over the periods."""
    market = build_market(study, calm=True).market
    scenario, pieces, capacity = market.scenario, market.pieces, market.fleet.capacity
    linear, quadratic = (
        part.factor * scenario.table.mean(axis=0)[part.column]
        for part in (scenario.cost_linear, scenario.cost_quadratic)
    )
    within = np.clip(capacity[pieces.generator] - pieces.start, 0, pieces.end - pieces.start) * (
        1 if pieces.share is None else pieces.share
    )
    costs = (
        linear
        + quadratic * capacity
        + np.bincount(pieces.generator, pieces.rise * within) / np.where(capacity > 0, capacity, 1)
    )
    keys = {"name", "owner", "bus", "fuel", "capacity", "min_output", "strategic"}
    generators = [
        unit.model_dump(include=keys) | {"cost": cost}
        for unit, cost in zip(study.market.fleet[: market.store_rows.start], costs.tolist(), strict=False)
    ]
    by_fuel: dict[str, float] = {}
    for unit in generators:
        by_fuel[unit["fuel"] or ""] = by_fuel.get(unit["fuel"] or "", 0) + unit["capacity"]
    return {"capacity": sum(by_fuel.values()), "capacity_by_fuel": by_fuel, "generators": generators}
