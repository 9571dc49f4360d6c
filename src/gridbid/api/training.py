"""The verbs that train."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gridbid.api.files import PathLike, trained_run
from gridbid.api.files import report as write_report
from gridbid.errors import GridbidError, InputError
from gridbid.reports.comparison.tables import write_tables
from gridbid.reports.progress import progress_bar
from gridbid.runs import collusion as collusion_test
from gridbid.runs.evaluation import evaluation_plan
from gridbid.runs.folder import files
from gridbid.runs.folder.results import Comparison, Run, resume_hint
from gridbid.runs.plan import Plan, make_plan
from gridbid.runs.scheduler import Progress, log
from gridbid.runs.training import Order, Pace, default_folder, seed_count, train_runs
from gridbid.runs.variants import Vary, make_variants, train_variants
from gridbid.study.loading import Overrides, Source, as_changes, load_study
from gridbid.study.study import with_frozen
from gridbid.workers import tasks
from gridbid.workers.cluster import Cluster
from gridbid.workers.processes import Executor, Workers, run_once

COMPARED_SEEDS = 8


def train(
    study: Source,
    out: PathLike | None = None,
    *,
    seeds: int | None = None,
    set: Overrides = None,
    resume: bool = False,
    start_from: Run | PathLike | None = None,
    freeze: str | Sequence[str] = (),
    batch: int | None = None,
    checkpoint_seconds: float = 60,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
    report: bool = True,
) -> Run:
    """Train seeds 0 to `seeds` - 1 (4 if left out), check each, and write a run folder. `study` may be a Game.

    Agents that the run `start_from` has begin with its policies, and those in `freeze`, or "all", keep them.
    """
    changes, pace = as_changes(set), Pace.checked(batch, checkpoint_seconds)
    if start_from is not None:
        changes["start_from.run"] = start_from
    loaded = load_study(study, changes)
    if freeze:
        if loaded.start_from is None:
            raise InputError("--freeze needs --from, the run whose policies are to be kept.")
        loaded = with_frozen(loaded, [freeze] if isinstance(freeze, str) and freeze != "all" else freeze)
    plan = make_plan(loaded)
    seed_count(None, seeds)
    if resume and out is None:
        raise InputError("--resume needs --out, the folder of the run to go on with.")
    if not resume:
        _refuse_if_taken(out, ", or add --resume to go on with a run there")
    folder = _folder_for(plan, out)
    if resume and files.is_vacant(folder):
        log.warning(f"{folder} holds no run to resume, so this one starts anew.")
    order = Order(plan, folder, seed_count(folder, seeds))
    with _working(plan.study.source, order.seeds + 1, workers, cluster, progress, resume_hint(folder)) as (
        executor,
        show,
    ):
        failures = train_runs([order], executor, show, pace)
    return _finished(folder, failures, report)


def evaluate(
    run: Run | PathLike,
    out: PathLike | None = None,
    *,
    set: Overrides = None,
    workers: int | None = None,
    progress: bool = True,
    report: bool = True,
) -> Run:
    """Score every seed's frozen policies in the run's study as changed by `set`, and write a folder like a run's."""
    plan = evaluation_plan(trained_run(run), set)
    _refuse_if_taken(out)
    order = Order(plan, _folder_for(plan, out), len(plan.warm_starts))
    with _working(plan.study.source, order.seeds + 1, workers, None, progress, "Run it again.") as (executor, show):
        failures = train_runs([order], executor, show, Pace(batch=1))
    return _finished(order.folder, failures, report)


def _refuse_if_taken(out: PathLike | None, or_else: str = "") -> None:
    if out is not None and not files.is_vacant(Path(out).expanduser()):
        raise InputError(f"{out} already exists. Choose another --out{or_else}.")


def _folder_for(plan: Plan, out: PathLike | None) -> Path:
    """Nothing is made until the plan is known to work."""
    try:
        if plan.warm_starts:
            run_once(tasks.check_warm_start, plan.job(0))
    except InputError as error:
        raise InputError(f"{plan.study.source}: {error}") from None
    return default_folder(plan.study.source) if out is None else Path(out).expanduser()


def _finished(folder: Path, failures: dict[Path, GridbidError], report: bool) -> Run:
    if failures:
        raise failures[folder]
    run = Run(folder.absolute())
    if report:
        write_report(run)
    return run


def compare(
    study: Source | Sequence[Source],
    vary: Vary = None,
    out: PathLike | None = None,
    *,
    seeds: int | None = None,
    set: Overrides = None,
    batch: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
    report: bool = True,
) -> Comparison:
    """Train one or more studies under every combination of `vary`, which maps dotted keys to lists of values.

    All variants get the same seeds (8 if left out). Whatever `out` already holds of them is kept.
    """
    variants = make_variants(study if isinstance(study, list | tuple) else [study], vary, set)  # type: ignore[list-item]
    source, pace = variants[0].plan.study.source, Pace.checked(batch)
    folder = default_folder(f"{Path(source).stem}-compared") if out is None else Path(out).expanduser()
    if not files.is_vacant(folder) and not files.holds(folder, "comparison"):
        raise InputError(f"{folder} already exists and is not a comparison. Choose another --out.")
    count = COMPARED_SEEDS if seeds is None else seeds
    hint = f"To go on, run the same command with --out {folder}"
    with _working(source, seed_count(None, count) * len(variants), workers, cluster, progress, hint) as (
        executor,
        show,
    ):
        train_variants(variants, folder, count, executor, show, pace)
    comparison = Comparison(folder.absolute())
    if report:
        write_report(comparison)
    else:
        write_tables(comparison)
    return comparison


def collusion(
    run: Run | PathLike,
    *,
    controls: bool = True,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> dict[str, Any]:
    """Test a run for tacit collusion, and write the findings and a report to its collusion/ folder."""
    from gridbid.reports.collusion import collusion_page
    from gridbid.reports.page import write_page

    opened = trained_run(run)
    study = collusion_test.study_of(opened)
    folder, jobs = opened.folder / collusion_test.FOLDER, 2 * len(opened.summary["seeds"])
    with files.writing(folder):
        with _working("controls", jobs, workers, cluster, progress, "To go on, run it again.") as (executor, show):
            found = collusion_test.examine(opened, study, controls, executor, show)
        files.replace(folder / "summary.json", files.to_json(found))
        return {**found, "report": str(write_page(collusion_page(found), folder))}


@contextlib.contextmanager
def _working(
    source: str, jobs: int, workers: int | None, cluster: str | None, progress: bool, how_to_go_on: str
) -> Iterator[tuple[Executor, Progress]]:
    executor = Cluster(cluster) if cluster else Workers(jobs, workers)
    try:
        with executor.stopping_on_error(), progress_bar(Path(source).stem, shown=progress) as show:
            yield executor, show
    except KeyboardInterrupt:
        print(f"Stopped. {how_to_go_on}", file=sys.stderr)
        raise
