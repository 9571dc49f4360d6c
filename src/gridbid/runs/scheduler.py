"""Keeping the workers busy with seeds, and storing what they hand back."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import NamedTuple

from gridbid.errors import GridbidError
from gridbid.runs.folder import files
from gridbid.workers import tasks
from gridbid.workers.jobs import SeedJob, StaleCheckpointError
from gridbid.workers.processes import Executor

Progress = Callable[[float, int, int], None]  # the share done, seeds finished, seeds in all
MOST_BATCHED = 256
COPIES = 4  # of a seed's state while a batch advances: its own, the stack, the result, and working space

log = logging.getLogger("gridbid")  # its warnings go to standard error unless the caller says otherwise


class Entry(NamedTuple):
    folder: Path
    job: SeedJob
    memory: float

    @property
    def checkpoint(self) -> Path:
        return files.checkpoint_path(self.folder, self.job.seed)


def in_batches(entries: Sequence[Entry], size: int | None, memory: float | None) -> list[list[Entry]]:
    """`memory` is an accelerator's, in bytes."""
    size, used = size or (MOST_BATCHED if memory else 1), 0.0
    batches: list[list[Entry]] = []
    for entry in entries:
        used += COPIES * entry.memory
        if not batches or len(batches[-1]) == size or used > (memory or float("inf")):
            batches.append([entry])
            used = COPIES * entry.memory
        else:
            batches[-1].append(entry)
    return batches


def train_seeds(
    executor: Executor, waiting: list[list[Entry]], total: int, progress: Progress
) -> dict[Path, GridbidError]:
    running: dict[Future, list[Entry]] = {}
    shares: dict[str, float] = {}
    failures: dict[Path, GridbidError] = {}
    from_before = {entry.checkpoint for batch in waiting for entry in batch if entry.checkpoint.exists()}

    def fill_workers() -> None:
        while waiting and len(running) < executor.count:
            batch = waiting.pop(0)
            jobs = [
                e.job._replace(checkpoint=e.checkpoint.read_bytes() if e.checkpoint.exists() else None) for e in batch
            ]
            running[executor.submit(tasks.train, jobs)] = batch
            shares.update({job.label: shares.get(job.label, 0.0) for job in jobs})

    fill_workers()
    while running:
        shares |= {label: share for label, share in executor.progress() if label in shares}
        finished = total - sum(map(len, [*waiting, *running.values()]))
        progress((finished + 0.95 * sum(shares.values())) / total, finished, total)
        for future in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            try:
                results = list(zip(batch, executor.result(future), strict=True))
            except GridbidError as error:
                results = []
                if len(batch) > 1:
                    # Halving finds the seed that fails, and also copes with too little memory.
                    waiting[:0] = batch[: len(batch) // 2], batch[len(batch) // 2 :]
                elif isinstance(error, StaleCheckpointError) and (stale := batch[0].checkpoint) in from_before:
                    log.warning(f"{stale} does not fit this release, so seed {batch[0].job.seed} starts anew.")
                    from_before.remove(stale)
                    stale.unlink()
                    waiting.insert(0, batch)
                else:
                    error.args = (
                        f"{batch[0].checkpoint if batch[0].checkpoint.exists() else batch[0].folder}: {error}",
                    )
                    failures[batch[0].folder] = error
                    del shares[batch[0].job.label]
            stopped = [(entry, result) for entry, result in results if isinstance(result, bytes)]
            for entry, checkpoint in stopped:
                files.replace(entry.checkpoint, checkpoint)
            waiting[:0] = [[entry for entry, _ in stopped]] * bool(stopped)
            fill_workers()
            for entry, result in results:
                if not isinstance(result, bytes):
                    del shares[entry.job.label]
                    files.write_seed(entry.folder, result)
    progress(1.0, total, total)
    return failures
