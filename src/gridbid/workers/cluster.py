"""Workers on a Dask cluster. They get their jobs, and return their results, through the scheduler."""

import contextlib
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any

from gridbid.errors import GridbidError, InputError
from gridbid.workers.processes import Executor, T, Workers

CONNECT_SECONDS = 10


class Cluster(Executor):
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('--cluster needs Dask. In the gridbid folder, run: pip install ".[cluster]"') from None
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--cluster {address}: no Dask scheduler answers ({error}). Check the address.") from None
        self._pool = self._client.get_executor(pure=False)

    @property
    def count(self) -> int:
        """One more than there are threads, so that a scheduler that adds workers on demand sees the demand."""
        return sum(self._client.nthreads().values()) + 1

    def submit(self, task: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._pool.submit(_perform, version("gridbid"), task, *arguments)

    @contextlib.contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        with contextlib.closing(self._client):
            yield


def _perform(expected: str, task: Callable[..., T], *arguments: Any) -> T:
    """A Dask worker hands the task to a process of our own, set up as a local worker is, so results are the same."""
    import distributed

    if version("gridbid") != expected:
        raise GridbidError(
            f"A worker has gridbid {version('gridbid')}, not {expected}. Install the same release on all."
        )
    # Dask's nanny starts its workers as daemons, which may have no children. Ours end with their parent regardless.
    multiprocessing.current_process().daemon = False
    workers = Workers(distributed.get_worker().state.nthreads)
    try:
        return workers.run(task, *arguments)
    finally:
        list(workers.progress())  # nobody reads these here
