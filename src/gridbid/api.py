"""The verbs of the command line, for Python.

A study is a built-in name, a YAML or MATPOWER file, or a dictionary. `set` maps dotted keys to values, as `--set` does.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gridbid.errors import InputError, suggest
from gridbid.games.market.model import MarketModel
from gridbid.runs import folder as files
from gridbid.runs.build import build_market
from gridbid.runs.cluster import Cluster
from gridbid.runs.jobs import Setting
from gridbid.runs.plan import make_plan
from gridbid.runs.results import Outcome, Run, resume_hint
from gridbid.runs.solving import SOLVE_SECONDS, solvable
from gridbid.runs.study_run import Order, default_folder, seed_count, train_runs
from gridbid.runs.workers import Workers
from gridbid.study.loading import BUILT_IN, Overrides, Source, load_market_study, load_study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gridbid.readers.series import TimeSeries

PathLike = str | os.PathLike


def studies() -> dict[str, str]:
    """The built-in studies, each with its description."""
    first_lines = {name: path.read_text(encoding="utf-8").partition("\n")[0] for name, path in BUILT_IN.items()}
    return {name: line.removeprefix("description: ") for name, line in sorted(first_lines.items())}


def new(name: str, out: PathLike | None = None) -> Path:
    """Write a built-in study to a file to edit."""
    if name not in BUILT_IN:
        raise InputError(f"'{name}' is not a built-in study to start from. {suggest(name, BUILT_IN)}")
    path = Path(out or f"{name}.yaml")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(BUILT_IN[name].read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another name with --out.") from None
    return path


def clear(
    study: Source,
    bids: Sequence[float] | Mapping[str, float] | None = None,
    *,
    gap: bool = False,
    set: Overrides = None,
) -> Outcome:
    """Clear every period once, without noise, at one bid for each strategic generator, or at true cost."""
    loaded = load_market_study(study, set)
    workers = Workers(1)
    model = build_market(loaded, calm=True)
    result = workers.run("clear", Setting.of(loaded, model), None if bids is None else _in_slots(bids, model), gap)
    return Outcome(result.outcome, result.periods)


def _in_slots(bids: Any, model: MarketModel) -> np.ndarray:
    fleet, slots = model.market.fleet, model.market.slots
    bidders = {
        model.names.generators[index]: (fleet.firm[index], fleet.slot[index])
        for index in np.flatnonzero(fleet.strategic)
    }
    by_name = hasattr(bids, "keys") and all(name in bids for name in bidders)
    if len(bids) != len(bidders) or (isinstance(bids, Mapping) and not by_name):
        raise InputError(
            f"--bids has {len(bids)} bids, but needs one for each of the {len(bidders)} strategic generators, in order: "
            f"{', '.join(list(bidders)[:20])}{', ...' * (len(bidders) > 20)}"
        )
    placed = slots.low.copy()
    for (name, slot), bid in zip(bidders.items(), [bids[name] for name in bidders] if by_name else bids, strict=True):
        if not slots.low[slot] <= bid <= slots.high[slot]:
            raise InputError(
                f"--bids: {bid:g} for {name} is outside its range of {model.rules.form} bids, {slots.low[slot]:g} to "
                f"{slots.high[slot]:g}. Change the bid, or market.bidding.range."
            )
        placed[slot] = bid
    return placed


def solve(study: Source, *, set: Overrides = None) -> Outcome:
    """An equilibrium of each period, without noise. Its summary also has `equilibria`, `competitive` and `cartel`."""
    loaded = load_market_study(study, set)
    setting = solvable(loaded, build_market(loaded))
    try:
        result = Workers(1).run("solve", setting, SOLVE_SECONDS)
    except InputError as error:
        raise InputError(f"{loaded.source}: {error}") from None
    return Outcome(result.outcome, result.periods)


def train(
    study: Source,
    out: PathLike | None = None,
    *,
    seeds: int | None = None,
    set: Overrides = None,
    resume: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
    report: bool = True,
) -> Run:
    """Train seeds 0 to `seeds` - 1 (4 if left out), check each against the Nash gap, and write a run folder."""
    from gridbid.outputs.progress import progress_bar

    loaded = load_study(study, set)
    if resume and out is None:
        raise InputError("--resume needs --out, the folder of the run to go on with.")
    folder = default_folder(loaded.source) if out is None else Path(out).expanduser()
    if not resume and not files.is_vacant(folder):
        raise InputError(f"{folder} already exists. Choose another --out, or add --resume to go on with a run there.")
    order = Order(make_plan(loaded), folder, seed_count(folder, seeds))
    executor = Cluster(cluster) if cluster else Workers(order.seeds + 1, workers)
    try:
        with progress_bar(Path(loaded.source).stem, shown=progress) as show:
            failures = train_runs([order], executor, show)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(resume_hint(folder) if (folder / "study.yaml").exists() else "") from None
    if failures:
        raise failures[folder]
    run = Run(folder.absolute())
    if report:
        _write_report(run)
    return run


def open_run(folder: PathLike) -> Run:
    """A finished run's results."""
    return Run(Path(folder).expanduser().absolute())


def report(run: Run | PathLike) -> Path:
    """Draw a run's report and figures again."""
    return _write_report(run if isinstance(run, Run) else open_run(run))


def _write_report(run: Run) -> Path:
    from gridbid.outputs.report import write_report

    with files.writing(run.folder):
        return write_report(run)


def figures(run: Run | PathLike) -> dict[str, "Figure"]:
    """The report's figures, by name, to restyle or show in a notebook."""
    from gridbid.outputs.report import draw_figures

    return draw_figures(run if isinstance(run, Run) else open_run(run))


def series(source: Any, *, column: str | Sequence[str] = (), **options: Any) -> "TimeSeries":
    """Read a time series as a study would. The options are those of a series in a study file."""
    from gridbid.readers.series import read_series

    source = Path(source).expanduser() if isinstance(source, str | os.PathLike) else source
    return read_series(source, column=[column] if isinstance(column, str) else column, **options)
