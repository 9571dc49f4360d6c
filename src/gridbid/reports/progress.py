"""The progress bar. It goes to standard error, so that standard output holds only the result."""

import contextlib
from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from gridbid.runs import training as study_run


@contextlib.contextmanager
def progress_bar(name: str, shown: bool) -> Iterator[study_run.Progress]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    console = Console(stderr=True, force_jupyter=False)
    bar = Progress(*columns, console=console, disable=not shown, refresh_per_second=4, redirect_stdout=False)
    task = bar.add_task(name, total=1)

    def show(share: float, finished: int, seeds: int) -> None:
        bar.start()  # not before: a refused study prints its error alone
        bar.update(task, completed=share, description=f"{name}: {finished} of {seeds} seeds")

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
