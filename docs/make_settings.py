"""Writes settings.md from the models that validate a study."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from gridbid.study import fleet_table, learner, market, navigation, network, quantities, study, units

SECTIONS = {
    "A study": study.Study,
    "market": market.Market,
    "market.bidding": market.Bidding,
    "market.generators": units.Generator,
    "A generator's contract": units.Contract,
    "A fleet table": fleet_table.FleetTable,
    "market.storage": units.Storage,
    "market.demand": market.Demand,
    "market.lines": network.Line,
    "market.dc_lines": network.DcLine,
    "A daily cycle": quantities.Cycle,
    "A series": quantities.SeriesFile,
    "start_from": study.Start,
    "navigation": navigation.Navigation,
    "learner: what_if": learner.WhatIfSettings,
    "learner: ddpg, td3, maddpg, matd3": learner.ActorCriticSettings,
    "learner: roth_erev": learner.RothErevSettings,
    "learner: q_learning": learner.QLearningSettings,
}


def row(name, field):
    default = "needed" if field.is_required() else field.default
    if not field.is_required():
        plain = isinstance(default, str | int | float)
        default = f"`{json.dumps(default).strip(chr(34))}`" if plain or (default and isinstance(default, list)) else ""
    literals = [kind for kind in (field.annotation, *get_args(field.annotation)) if get_origin(kind) is Literal]
    choices = [f"`{choice}`" for kind in literals for choice in get_args(kind)]
    listed = f" One of {', '.join(choices)}." if len(choices) > 1 else ""
    return f"| `{field.alias or name}` | {default} | {field.description}{listed} |"


def settings_page():
    lines = [
        "# Settings",
        "",
        "Every key of a [study file](studies.md), which may also have `extends` and `market.case`.",
    ]
    for title, model in SECTIONS.items():
        lines += ["", f"## {title}", "", "| Key | Default | Meaning |", "|---|---|---|"]
        lines += [row(name, field) for name, field in model.model_fields.items() if not field.exclude]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(settings_page(), encoding="utf-8")
