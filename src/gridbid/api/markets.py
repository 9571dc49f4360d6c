"""The verbs that work a market out without training."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from gridbid.errors import InputError
from gridbid.market.build.fleet_list import fleet_list
from gridbid.market.build.given_bids import placed_bids
from gridbid.problems.market import MarketProblem
from gridbid.runs.folder.results import Fleet, Outcome
from gridbid.runs.solving import SOLVE_OFFERS
from gridbid.study.fleet_table import FleetNotes
from gridbid.study.loading import BUILT_IN, Overrides, Source, as_changes, load_market_study
from gridbid.study.notices import Idle, idle_in_market, idle_without_chance, idle_without_training, sentences
from gridbid.study.quantities import is_table
from gridbid.study.study import Study
from gridbid.workers import tasks
from gridbid.workers.processes import Workers, run_once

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
    Workers(1)  # it loads JAX while the market is built
    problem = MarketProblem.of(loaded, calm=True)
    model, idle = problem.model, _idle(loaded, "clear", set) + _draws_added(loaded)
    if loaded.market.hide_load and not (gap and model.hides_payoffs):
        idle.append(("market.hide_load", "`clear` takes the bids as given"))
    result = run_once(tasks.clear, problem, None if bids is None else placed_bids(bids, model, "--bids"), gap)
    remarks = {"draws": "middle" if model.is_calmed else None, "notices": sentences(idle)}
    return Outcome(result.outcome | remarks, result.periods or {})


def solve(study: Source, *, set: Overrides = None) -> Outcome:
    """An equilibrium of each period. Its summary also has `equilibria`, `competitive` and `cartel`."""
    loaded = load_market_study(study, set)
    Workers(1)  # it loads JAX while the market is built
    problem = MarketProblem.of(loaded)
    idle = _idle(loaded, "solve", set)
    if problem.model.rules.random_ties:
        idle.append(("market.ties", "`solve` looks for equilibria with ties shared pro rata"))
    try:
        result = run_once(tasks.solve, problem.solvable(), SOLVE_OFFERS)
    except InputError as error:
        raise InputError(f"{loaded.source}: {error}") from None
    remarks = {
        "draws": "sample" if problem.model.has_draws else None,
        "notices": sentences(idle),
    }
    return Outcome(result.outcome | remarks, result.periods or {})


def _idle(study: Study, verb: str, changes: Overrides) -> list[Idle]:
    return [*idle_in_market(study), *idle_without_training(study, verb, as_changes(changes))]


def _draws_added(study: Study) -> list[Idle]:
    """The noise of a built-in study is not the user's setting."""
    built_in = dict(idle_without_chance(load_market_study(study.source).market)) if study.source in BUILT_IN else {}
    return [(key, reason) for key, reason in idle_without_chance(study.market) if key not in built_in]


def fleet(study: Source, *, set: Overrides = None) -> Fleet:
    """A study's generators with their costs worked out, or those of a table by itself."""
    bare = is_table(study) or (isinstance(study, str | os.PathLike) and Path(study).suffix.lower() in TABLES)
    notes, source = (
        FleetNotes(),
        {"market": {"generators": {"file": study}, "demand": [{"load": 0}]}} if bare else study,
    )
    listed = fleet_list(load_market_study(source, set, notes), may_lack_prices=bare)
    return Fleet(listed | {"columns": notes.columns, "unused_columns": notes.unused})
