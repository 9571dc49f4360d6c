"""The progress bar. It goes to standard error, so that standard output holds only the result."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from gridbid.runs import training as study_run

PATIENCE = 1.5  # seconds before a calculation shows its bar


@contextlib.contextmanager
def _bar(shown: bool) -> Iterator[Callable[[str, float], None]]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    console = Console(stderr=True, force_jupyter=False)
    bar = Progress(*columns, console=console, disable=not shown, refresh_per_second=4, redirect_stdout=False)
    task = bar.add_task("", total=1)

    def show(description: str, share: float) -> None:
        bar.update(task, completed=share, description=description)
        bar.start()  # not before: a refused study prints its error alone

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()


@contextlib.contextmanager
def progress_bar(name: str, shown: bool) -> Iterator[study_run.Progress]:
    with _bar(shown) as show:
        yield lambda share, finished, seeds: show(f"{name}: {finished} of {seeds} seeds", share)


@contextlib.contextmanager
def calculation_bar(description: str, shown: bool) -> Iterator[Callable[[float], None]]:
    """It appears only if the calculation is slow."""
    due = time.monotonic() + PATIENCE
    with _bar(shown) as show:

        def if_slow(share: float) -> None:
            if time.monotonic() > due:
                show(description, share)

        yield if_slow
        if_slow(1.0)
