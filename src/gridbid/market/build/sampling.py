"""A random market as a fixed sample of its periods."""

import dataclasses
from statistics import NormalDist
from typing import Any

import numpy as np

from gridbid.market.model import MarketModel, Quantities

SAMPLED_PERIODS = 240


def as_sample(model: MarketModel) -> MarketModel:
    """The scenario is repeated up to SAMPLED_PERIODS, and each of its periods meets evenly spread draws."""
    scenario, rng = model.market.scenario, np.random.default_rng(0)
    length, draws = len(scenario.hours), len(scenario.public)
    repeats = -(-SAMPLED_PERIODS // length)
    ranks = rng.random((draws, repeats, length)).argsort(axis=1) * length + rng.random((draws, 1, length)).argsort(
        axis=2
    )
    chance = (ranks.reshape(draws, -1) + 0.5) / (repeats * length)
    values = scenario.deviates(chance.T, np.vectorize(NormalDist().inv_cdf)).T
    columns = list(np.tile(scenario.table, (repeats, 1)).T)

    def fixed(quantities: Quantities) -> Quantities:
        column, factor = quantities.column.copy(), quantities.factor.copy()
        for item in np.flatnonzero(quantities.draw):
            columns.append(
                columns[column[item]] * factor[item] + quantities.spread[item] * values[quantities.draw[item]]
            )
            column[item], factor[item] = len(columns) - 1, 1.0
        return quantities._replace(column=column, factor=factor, draw=0 * column, spread=0 * factor)

    changes: dict[str, Any] = {
        name: fixed(part) for name, part in scenario._asdict().items() if isinstance(part, Quantities)
    }
    changes |= {name: getattr(scenario, name)[:1] for name in ("per_episode", "public", "seen_by")}
    scenario = scenario._replace(table=np.stack(columns, axis=1), hours=np.tile(scenario.hours, repeats), **changes)
    names = dataclasses.replace(model.names, times=model.names.times * repeats)
    return MarketModel(model.market._replace(scenario=scenario), model.rules, names)
