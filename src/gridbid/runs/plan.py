"""What is to be trained: a study, checked and made ready for the workers."""

from typing import Any, NamedTuple

import numpy as np

from gridbid.games.market.model import MarketModel
from gridbid.runs.build import build_market
from gridbid.runs.jobs import Setting
from gridbid.runs.limits import check_team_trainable, check_trainable
from gridbid.study.study import AnyStudy, NavigationStudy, Study


class Plan(NamedTuple):
    study: AnyStudy
    setting: Any  # as a SeedJob takes it
    game: dict[str, Any]  # game.json


def make_plan(study: AnyStudy) -> Plan:
    if isinstance(study, Study):
        model = build_market(study)
        check_trainable(study, model)
        return Plan(study, Setting.of(study, model), describe_market(study, model))
    check_team_trainable(study)
    described = {"description": study.description, "learner": study.learner.model_dump()}
    if isinstance(study, NavigationStudy):
        return Plan(study, study.navigation, described | study.navigation.model_dump())
    return Plan(study, study.game, described | {"agents": len(study.game.spaces[2]), "steps": study.game.periods})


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
            "bid_range": [float(end[fleet.firm[index], fleet.slot[index]]) for end in (slots.low, slots.high)]
            if fleet.strategic[index]
            else None,
        }
        for index, name in enumerate(names.generators)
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
        "form": rules.form,
        "pricing": rules.pricing,
        "ties": study.market.ties,
        "periods": rules.periods,
        "price_cap": float(market.price_cap),
        "priority_share": float(market.priority_share),
        "hide_load": rules.hide_load,
        "firms": names.firms[: len(slots.mask)],
        "generators": generators,
        "buses": names.buses,
        "lines": lines,
        "reference_bids": {name: np.array(bid).tolist() for name, bid in study.reference_bids.items()},
    }
