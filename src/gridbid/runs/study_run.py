"""Training seeds into run folders. Only this process writes; workers need no disk."""

import contextlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any, NamedTuple

from gridbid.analysis.seeds import summarise
from gridbid.errors import GridbidError, InputError
from gridbid.runs import folder as files
from gridbid.runs.jobs import SeedJob
from gridbid.runs.plan import Plan
from gridbid.runs.solving import Benchmarks
from gridbid.runs.workers import Executor
from gridbid.study.study import Study

USUAL_SEEDS = 4
MOST_SEEDS = 10_000
Progress = Callable[[float, int, int], None]  # the share done, seeds finished, seeds in all


class Order(NamedTuple):
    """One run to train."""

    plan: Plan
    folder: Path
    seeds: int


def default_folder(source: str) -> Path:
    """Made at once, so that two runs started in the same second get one each."""
    stem, number = f"{Path(source).stem}-{time.strftime('%Y%m%d-%H%M%S')}", 1
    while True:
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
            return folder
        except FileExistsError:
            number += 1
        except OSError as error:
            raise InputError(f"{folder} cannot be made: {error.strerror}. Name a folder with --out.") from None


def seed_count(folder: Path | None, asked: int | None) -> int:
    """A run never loses a finished seed."""
    if asked is not None and not 1 <= asked <= MOST_SEEDS:
        raise InputError(f"--seeds should be from 1 to {MOST_SEEDS:,}, not {asked}.")
    if folder is None or files.is_vacant(folder):
        return asked or USUAL_SEEDS
    finished = (int(path.name) + 1 for path in folder.glob("seeds/[0-9]*") if path.name.isdecimal())
    return max(asked or files.read_manifest(folder).get("seeds", USUAL_SEEDS), *finished, 1)


def train_runs(orders: Sequence[Order], executor: Executor, progress: Progress) -> dict[Path, GridbidError]:
    """Train whatever the folders lack. A run that fails is returned with its error, and the others finish."""
    with contextlib.ExitStack() as held:
        device, benchmarks = executor.run("device"), {}
        for plan, folder, seeds in orders:
            held.enter_context(files.writing(folder))
            files.start_run(folder, plan.study, plan.game, seeds, device)
        waiting = [
            (folder, SeedJob(plan.setting, plan.study.learner, seed, label=f"{folder}:{seed}"))
            for plan, folder, seeds in orders
            for seed in range(seeds)
            if not files.seed_folder(folder, seed).exists()
        ]
        unfinished = [
            o for o in orders if any(o.folder == f for f, _ in waiting) or not (o.folder / "summary.json").exists()
        ]
        for plan, folder, _ in unfinished:
            (folder / "summary.json").unlink(missing_ok=True)
            if isinstance(plan.study, Study):
                benchmarks[folder] = Benchmarks(plan.study, plan.setting.model, executor)
        failures = _train_seeds(executor, waiting, sum(order.seeds for order in orders), progress)
        for order in unfinished:
            if order.folder not in failures:
                _write_summary(order, benchmarks.get(order.folder))
    return failures


def _train_seeds(
    executor: Executor, waiting: list[tuple[Path, SeedJob]], total: int, progress: Progress
) -> dict[Path, GridbidError]:
    running: dict[Future, tuple[Path, SeedJob]] = {}
    shares: dict[str, float] = {}
    failures: dict[Path, GridbidError] = {}

    def fill_workers() -> None:
        while waiting and len(running) < executor.count:
            folder, job = waiting.pop(0)
            saved = files.checkpoint_path(folder, job.seed)
            sent = job._replace(checkpoint=saved.read_bytes() if saved.exists() else None)
            running[executor.submit("train", sent)] = folder, job
            shares.setdefault(job.label, 0.0)

    fill_workers()
    while running:
        shares |= {label: share for label, share in executor.progress() if label in shares}
        finished = total - len(waiting) - len(running)
        progress((finished + 0.95 * sum(shares.values())) / total, finished, total)
        for future in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
            folder, job = running.pop(future)
            saved = files.checkpoint_path(folder, job.seed)
            try:
                result = executor.result(future)
            except GridbidError as error:
                failures[folder], result = _placed(error, saved if saved.exists() else folder), None
            if isinstance(result, bytes):
                files.replace(saved, result)
                waiting.insert(0, (folder, job))
            else:
                del shares[job.label]
            fill_workers()
            if result is not None and not isinstance(result, bytes):
                files.write_seed(folder, result)
    progress(1.0, total, total)
    return failures


def _placed(error: GridbidError, place: Path) -> GridbidError:
    error.args = (f"{place}: {error}",)
    return error


def _write_summary(order: Order, benchmarks: Benchmarks | None) -> None:
    import pandas as pd

    folders = [files.seed_folder(order.folder, seed) for seed in range(order.seeds)]
    logs = pd.concat({seed: pd.read_csv(path / "training.csv") for seed, path in enumerate(folders)}, names=["seed"])
    files.replace(order.folder / "training.csv", logs.droplevel(1).to_csv(float_format="%.9g"))
    outcomes = [files.read_json(path / "outcome.json") for path in folders]
    summary: dict[str, Any] = {
        "study": files.read_manifest(order.folder)["name"],
        "algorithm": order.plan.study.learner.algorithm,
    }
    summary |= (
        {"seeds": outcomes} if benchmarks is None else {**summarise(outcomes), "benchmarks": benchmarks.summary()}
    )
    files.replace(order.folder / "summary.json", files.to_json(summary))
