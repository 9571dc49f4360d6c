"""A market's game.json."""

from typing import Any

import numpy as np

from gridbid.market.model import MarketModel
from gridbid.study.study import Study


def describe_market(study: Study, model: MarketModel) -> dict[str, Any]:
    """What a report needs to know of the market, with every default worked out."""
    market, rules, names, _ = model
    fleet, slots = market.fleet, market.slots
    generators = [
        {
            "name": name,
            "firm": names.firms[fleet.firm[index]],
            "bus": names.buses[fleet.bus[index]],
            "unresponsive": bool(fleet.strategic[index] and not fleet.responsive[index]),
            "capacity": float(fleet.capacity[index]),
            "bid_range": [float(end[fleet.firm[index], market.blocks.slot[index]]) for end in (slots.low, slots.high)]
            if fleet.strategic[index]
            else None,
        }
        for index, name in enumerate(names.generators)
    ]
    stores = [
        {"name": store.name, "firm": store.owner or store.name, "bus": names.buses[bus], "capacity": store.power}
        for store, bus in zip(study.market.stores, market.of_stores(market.sellers.bus), strict=True)
    ]
    branches = [line for line in (*study.market.lines, *study.market.dc_lines) if line.in_service]
    lines = [
        {
            "name": name,
            "from": line.start,
            "to": line.end,
            "flow_range": line.bounds,
            "dc": not hasattr(line, "reactance"),
        }
        for name, line in zip(names.lines, branches, strict=True)
    ]
    return {
        "description": study.description,
        "form": rules.form.name,
        "pricing": rules.pricing.name,
        "ties": study.market.ties,
        "periods": rules.periods,
        "price_cap": float(market.price_cap),
        "priority_share": float(market.priority_share),
        "hedge": study.market.hedge,
        "hide_load": rules.hide_load,
        "firms": names.firms[: len(slots.mask)],
        "generators": generators + stores,
        "storage": [
            store.model_dump(include={"name", "power", "energy"}) for store in study.market.storage if store.in_service
        ],
        "buses": names.buses,
        "lines": lines,
        "reference_bids": {name: np.array(bid).tolist() for name, bid in study.reference_bids.items()},
    }
