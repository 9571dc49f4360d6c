"""The verbs that work a market out without training."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gridbid.errors import InputError
from gridbid.market.build.fleet_list import fleet_list
from gridbid.market.build.given_bids import placed_bids
from gridbid.problems.limits import check_table_fits, table_cells
from gridbid.problems.market import MarketProblem
from gridbid.reports.progress import calculation_bar
from gridbid.runs.folder.results import Fleet, Outcome
from gridbid.runs.solving import SOLVE_OFFERS
from gridbid.study.fleet_table import FleetNotes
from gridbid.study.loading import BUILT_IN, Overrides, Source, as_changes, load_market_study
from gridbid.study.notices import Idle, idle_in_market, idle_without_chance, idle_without_training, sentences
from gridbid.study.quantities import is_table
from gridbid.study.study import Study
from gridbid.workers import tasks
from gridbid.workers.jobs import Result, Table
from gridbid.workers.processes import Workers, run_once

TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet")
SMALL_TABLE = 2_000_000  # cells


def clear(
    study: Source,
    bids: Sequence[float] | Mapping[str, float] | None = None,
    *,
    gap: bool = False,
    set: Overrides = None,
    progress: bool = True,
) -> Outcome:
    """Clear every period once, without noise, at one bid for each strategic generator, or at true cost."""
    loaded = load_market_study(study, set)
    Workers(1)  # it loads JAX while the market is built
    problem = MarketProblem.of(loaded, calm=True)
    model, idle = problem.model, _idle(loaded, "clear", set) + _draws_added(loaded)
    if loaded.market.hide_load and not (gap and model.hides_payoffs):
        idle.append(("market.hide_load", "`clear` takes the bids as given"))
    placed = None if bids is None else placed_bids(bids, model, "--bids")
    outcome, table = _worked_out(loaded, progress, tasks.clear, problem, placed, gap)
    remarks = {"draws": "middle" if model.is_calmed else None, "hedge": loaded.market.hedge, "notices": sentences(idle)}
    return Outcome(outcome | remarks, table)


def solve(study: Source, *, set: Overrides = None, progress: bool = True) -> Outcome:
    """An equilibrium of each period. Its summary also has `equilibria`, `competitive` and `cartel`."""
    loaded = load_market_study(study, set)
    Workers(1)  # it loads JAX while the market is built
    problem = MarketProblem.of(loaded)
    idle = _idle(loaded, "solve", set)
    if problem.model.rules.random_ties:
        idle.append(("market.ties", "`solve` looks for equilibria with ties shared pro rata"))
    try:
        outcome, table = _worked_out(loaded, progress, tasks.solve, problem.solvable(), SOLVE_OFFERS)
    except InputError as error:
        raise InputError(f"{loaded.source}: {error}") from None
    remarks = {
        "draws": "sample" if problem.model.has_draws else None,
        "hedge": loaded.market.hedge,
        "notices": sentences(idle),
    }
    return Outcome(outcome | remarks, table)


def _worked_out(
    study: Study, progress: bool, task: Callable[..., Result], problem: MarketProblem, *arguments: Any
) -> tuple[dict[str, Any], Table | Callable[[], Table]]:
    """A large table of periods is worked out only when it is asked for."""

    def run(tables: bool) -> Result:
        with calculation_bar(f"{Path(study.source).stem}: {task.__name__}", progress) as show:
            return run_once(task, problem, *arguments, tables, show=show)

    def table() -> Table:
        check_table_fits(study.source, problem.model)
        return run(tables=True).periods or {}

    result = run(tables=table_cells(problem.model) <= SMALL_TABLE)
    return result.outcome, result.periods or table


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
