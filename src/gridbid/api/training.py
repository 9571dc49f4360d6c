"""The verbs that train."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gridbid.api.files import PathLike
from gridbid.api.files import report as write_report
from gridbid.errors import InputError
from gridbid.outputs.comparison_tables import write_tables
from gridbid.outputs.progress import progress_bar
from gridbid.runs import collusion as collusion_test
from gridbid.runs import folder as files
from gridbid.runs.cluster import Cluster
from gridbid.runs.plan import make_plan
from gridbid.runs.results import Comparison, Run, resume_hint
from gridbid.runs.study_run import Order, Progress, default_folder, seed_count, train_runs
from gridbid.runs.variants import Vary, make_variants, train_variants
from gridbid.runs.workers import Executor, Workers
from gridbid.study.loading import Overrides, Source, load_study

COMPARED_SEEDS = 8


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
    """Train seeds 0 to `seeds` - 1 (4 if left out), check each, and write a run folder. `study` may be a Game."""
    loaded = load_study(study, set)
    plan = make_plan(loaded)
    seed_count(None, seeds)
    if resume and out is None:
        raise InputError("--resume needs --out, the folder of the run to go on with.")
    folder = default_folder(loaded.source) if out is None else Path(out).expanduser()
    if not resume and not files.is_vacant(folder):
        raise InputError(f"{folder} already exists. Choose another --out, or add --resume to go on with a run there.")
    order = Order(plan, folder, seed_count(folder, seeds))
    with _working(loaded.source, order.seeds + 1, workers, cluster, progress, resume_hint(folder)) as (executor, show):
        failures = train_runs([order], executor, show)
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
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
    report: bool = True,
) -> Comparison:
    """Train one or more studies under every combination of `vary`, which maps dotted keys to lists of values.

    All variants get the same seeds (8 if left out). Whatever `out` already holds of them is kept.
    """
    variants = make_variants(study if isinstance(study, list | tuple) else [study], vary, set)  # type: ignore[list-item]
    source = variants[0].plan.study.source
    folder = default_folder(f"{Path(source).stem}-compared") if out is None else Path(out).expanduser()
    if not files.is_vacant(folder) and not files.holds(folder, "comparison"):
        raise InputError(f"{folder} already exists and is not a comparison. Choose another --out.")
    count = COMPARED_SEEDS if seeds is None else seeds
    hint = f"To go on, run the same command with --out {folder}"
    with _working(source, seed_count(None, count) * len(variants), workers, cluster, progress, hint) as (
        executor,
        show,
    ):
        train_variants(variants, folder, count, executor, show)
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
    from gridbid.outputs.collusion_report import collusion_page
    from gridbid.outputs.page import write_page

    opened = run if isinstance(run, Run) else Run(Path(run).expanduser().absolute())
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
