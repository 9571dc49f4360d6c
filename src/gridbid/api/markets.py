"""The verbs that work a market out without training."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from gridbid.errors import InputError
from gridbid.market.build.fleet_list import fleet_list
from gridbid.market.build.given_bids import in_slots
from gridbid.market.build.market import build_market
from gridbid.runs.folder.results import Fleet, Outcome
from gridbid.runs.solving import SOLVE_SECONDS, solvable
from gridbid.study.fleet_table import FleetNotes
from gridbid.study.loading import Overrides, Source, load_market_study
from gridbid.study.quantities import is_table
from gridbid.workers.jobs import Setting
from gridbid.workers.processes import run_once

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet")


def clear(
    study: Source,
    bids: Sequence[float] | Mapping[str, float] | None = None,
    *,
    gap: bool = False,
    set: Overrides = None,
) -> Outcome:
    """Clear every period once, without noise, at one bid for each strategic generator, or at true cost."""
    loaded = load_market_study(study, set)
    model = build_market(loaded, calm=True)
    result = run_once(
        "clear", Setting.of(loaded, model), None if bids is None else in_slots(bids, model, "--bids"), gap
    )
    return Outcome(result.outcome | {"draws": "middle" if model.is_calmed else None}, result.periods)


def solve(study: Source, *, set: Overrides = None) -> Outcome:
    """An equilibrium of each period. Its summary also has `equilibria`, `competitive` and `cartel`."""
    loaded = load_market_study(study, set)
    model = build_market(loaded)
    setting = solvable(loaded, model)
    try:
        result = run_once("solve", setting, SOLVE_SECONDS)
    except InputError as error:
        raise InputError(f"{loaded.source}: {error}") from None
    return Outcome(result.outcome | {"draws": "sample" if model.has_draws else None}, result.periods)


def fleet(study: Source, *, set: Overrides = None) -> Fleet:
    """A study's generators with their costs worked out, or those of a table by itself."""
    bare = is_table(study) or (isinstance(study, str | os.PathLike) and Path(study).suffix.lower() in TABLES)
    notes, source = (
        FleetNotes(),
        {"market": {"generators": {"file": study}, "demand": [{"load": 0}]}} if bare else study,
    )
    listed = fleet_list(load_market_study(source, set, notes), may_lack_prices=bare)
    return Fleet(listed | {"columns": notes.columns, "unused_columns": notes.unused})
