"""Training seeds into run folders. Only this process writes; workers need no disk."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gridbid.errors import GridbidError, InputError
from gridbid.runs.folder import files
from gridbid.runs.folder.files import safe_name
from gridbid.runs.folder.resuming import check_resumable
from gridbid.runs.plan import Plan
from gridbid.runs.scheduler import MOST_BATCHED, Entry, Progress, in_batches, log, train_seeds
from gridbid.runs.solving import Benchmarks, price_range
from gridbid.workers import tasks
from gridbid.workers.processes import Executor

USUAL_SEEDS = 4
MOST_SEEDS = 10_000


class Pace(NamedTuple):
    batch: int | None = None  # seeds in one program; None is 1 on a CPU, and on a GPU as many as fit
    seconds: float = 60  # between checkpoints

    @classmethod
    def checked(cls, batch: int | None, seconds: float = 60) -> "Pace":
        if (batch is not None and not 1 <= batch <= MOST_BATCHED) or not seconds > 0:
            raise InputError(f"--batch should be from 1 to {MOST_BATCHED}, and --checkpoint-seconds above 0.")
        return cls(batch, seconds)


USUAL_PACE = Pace()


class Order(NamedTuple):
    """One run to train."""

    plan: Plan
    folder: Path
    seeds: int


def default_folder(source: str) -> Path:
    """Made at once, so that two runs started in the same second get one each."""
    stem, number = f"{safe_name(Path(source).stem)}-{time.strftime('%Y%m%d-%H%M%S')}", 1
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
    finished = (seed + 1 for seed in files.finished_seeds(folder))
    return max(asked or files.read_manifest(folder).get("seeds", USUAL_SEEDS), *finished, 1)


def train_runs(
    orders: Sequence[Order], executor: Executor, progress: Progress, pace: Pace = USUAL_PACE
) -> dict[Path, GridbidError]:
    """Train whatever the folders lack. A run that fails is returned with its error, and the others finish."""
    with contextlib.ExitStack() as held:
        device, benchmarks = executor.run(tasks.device), {}
        for order in orders:
            if order.plan.problem.has_own_code:
                executor.run(tasks.check_own_code, order.plan.problem)
        for plan, folder, seeds in orders:
            held.enter_context(files.writing(folder))
            if not files.is_vacant(folder):
                check_resumable(folder, plan)
                _name_lost_seeds(folder)
            files.start_run(folder, plan.study, plan.game, seeds, device)
        waiting = [
            Entry(folder, plan.job(seed, label=f"{folder}:{seed}", seconds=pace.seconds), plan.memory)
            for plan, folder, seeds in orders
            for seed in range(seeds)
            if not files.seed_folder(folder, seed).exists()
        ]
        lacking = {entry.folder for entry in waiting}
        unfinished = [o for o in orders if o.folder in lacking or not (o.folder / "summary.json").exists()]
        for plan, folder, _ in unfinished:
            (folder / "summary.json").unlink(missing_ok=True)
            benchmarks[folder] = Benchmarks(plan.problem, executor)
        failures = train_seeds(
            executor, in_batches(waiting, pace.batch, device.memory), sum(order.seeds for order in orders), progress
        )
        for order in unfinished:
            if order.folder not in failures:
                _write_summary(order, benchmarks[order.folder].summary())
    return failures


def _name_lost_seeds(folder: Path) -> None:
    had = files.read_manifest(folder)["seeds"] * (folder / "summary.json").exists()
    for seed in sorted(set(range(had)) - set(files.finished_seeds(folder))):
        log.warning(f"{files.seed_folder(folder, seed)} is gone, so seed {seed} starts anew.")


def _write_summary(order: Order, benchmarks: dict[str, Any]) -> None:
    import pandas as pd

    folders = [files.seed_folder(order.folder, seed) for seed in range(order.seeds)]
    logs = pd.concat({seed: files.read_csv(path / "training.csv") for seed, path in enumerate(folders)}, names=["seed"])
    files.replace(order.folder / "training.csv", logs.droplevel(1).to_csv(float_format="%.9g"))
    outcomes = [files.read_json(path / "outcome.json", "seed", "episodes") for path in folders]
    summary: dict[str, Any] = {
        "study": files.read_manifest(order.folder)["name"],
        "algorithm": order.plan.study.learner.algorithm,
        **{key: order.plan.game[key] for key in ("notices", "hedge") if key in order.plan.game},
    }
    summary |= {**price_range(benchmarks), "benchmarks": benchmarks} if benchmarks else {}
    summary |= order.plan.problem.summarise(outcomes)
    files.replace(order.folder / "summary.json", files.to_json(summary))
