"""What is to be trained: a study, checked and made ready for the workers."""

from typing import Any, NamedTuple

import numpy as np

from gridbid.market.build.hold_out import held_out_periods
from gridbid.market.build.market import build_market
from gridbid.market.model import MarketModel
from gridbid.runs.limits import check_observation, check_team_trainable, check_trainable
from gridbid.runs.warm_starts import read_starts
from gridbid.study.notices import idle_in_learner, idle_in_market, sentences
from gridbid.study.study import AnyStudy, NavigationStudy, Study
from gridbid.workers.jobs import SeedJob, Setting, Start

MANY_FIRMS = 20


class Plan(NamedTuple):
    study: AnyStudy
    setting: Any  # as a SeedJob takes it
    game: dict[str, Any]  # game.json
    memory: float  # bytes for one seed, roughly
    starts: tuple[Start, ...]

    def job(self, seed: int, **options: Any) -> SeedJob:
        return SeedJob(
            self.setting,
            self.study.learner,
            seed,
            start=self.starts[seed % len(self.starts)] if self.starts else None,
            **options,
        )


def make_plan(study: AnyStudy) -> Plan:
    if isinstance(study, Study):
        model = build_market(study)
        study = _with_sharing_settled(study, model)
        memory, game = check_trainable(study, model), describe_market(study, model)
        game["notices"] = sentences([*idle_in_market(study), *idle_in_learner(study.learner)])
        starts = read_starts(study, list(game["firms"]))
        for start in starts[:1]:
            check_observation(
                f"{study.source}: the observation of start_from.run", start.policy["features"].tolist(), model
            )
        return Plan(study, Setting.of(study, model, held_out_periods(study, model)), game, memory, starts)
    rest = check_team_trainable(study), read_starts(study, None)
    described: dict[str, Any] = {"description": study.description, "learner": study.learner.model_dump()}
    described["notices"] = sentences(idle_in_learner(study.learner))
    if isinstance(study, NavigationStudy):
        return Plan(study, study.navigation, described | study.navigation.model_dump(), *rest)
    return Plan(
        study, study.game, described | {"agents": len(study.game.spaces[2]), "steps": study.game.periods}, *rest
    )


def _with_sharing_settled(study: Study, model: MarketModel) -> Study:
    if study.learner.algorithm != "what_if" or study.learner.actors:
        return study
    market = model.market
    alike = market.grid is None and market.stores is None and not model.rules.hide_load
    shared = alike and len(market.slots.mask) >= MANY_FIRMS and not study.start_from
    return study.model_copy(
        update={"learner": study.learner.model_copy(update={"actors": "shared" if shared else "separate"})}
    )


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
        "storage": [
            store.model_dump(include={"name", "power", "energy"}) for store in study.market.storage if store.in_service
        ],
        "buses": names.buses,
        "lines": lines,
        "reference_bids": {name: np.array(bid).tolist() for name, bid in study.reference_bids.items()},
    }
