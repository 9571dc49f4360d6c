"""Worker processes: one to a core, each with a single thread, so that a seed's result is the same on any of them."""

import abc
import contextlib
import functools
import gc
import importlib.util
import os
import queue
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, wait
from typing import Any, TypeVar

import loky
import platformdirs
from loky.backend import get_context

from gridbid.errors import GridbidError, InputError
from gridbid.workers import tasks
from gridbid.workers.progress import report_to

IDLE_SECONDS = 300
CACHE_BYTES = 2_000_000_000
# The library fusions and the tree reductions that XLA prefers on a CPU slow small sums by 3 to 30 times.
XLA_OPTIONS: dict[str, Any] = {
    "xla_cpu_multi_thread_eigen": False,
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_experimental_ynn_fusion_type": "",
    "xla_disable_hlo_passes": "tree_reduction_rewriter",
}
XLA_FLAGS = " ".join(f"--{key}={str(value).lower()}" for key, value in XLA_OPTIONS.items())
ONE_THREAD = dict.fromkeys(("NPROC", "PJRT_NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Loky would take compiled programs and replay buffers for a leak, and restart a warm worker.
OTHER_VARIABLES = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12"}
MOST_PROGRAMS = 60  # kept loaded in a worker; each takes memory and many of the process's memory maps
COLLECT_AFTER = 100_000  # new objects; importing and tracing make many that live on, and sweeping them is slow

T = TypeVar("T")


class Executor(abc.ABC):
    """Somewhere to run the functions of workers/tasks.py."""

    @property
    @abc.abstractmethod
    def count(self) -> int:
        """How many tasks to keep in hand."""

    @abc.abstractmethod
    def submit(self, task: Callable[..., T], *arguments: Any) -> Future[T]: ...

    @abc.abstractmethod
    def stopping_on_error(self) -> contextlib.AbstractContextManager[None]:
        """An exception, Ctrl-C included, ends the tasks that are running."""

    def progress(self) -> Iterator[tuple[str, float]]:
        """The reports that have come in."""
        return iter(())

    def result(self, future: Future[T]) -> T:
        try:
            return future.result()
        except GridbidError as error:
            raise error from None
        except BrokenExecutor:
            raise GridbidError("A worker died, perhaps for lack of memory. Try --workers 1.") from None
        except CancelledError:
            raise GridbidError("The connection to the workers was lost. What was finished is kept.") from None
        except Exception as error:
            raise GridbidError(f"A worker failed with {type(error).__name__}: {error}") from error

    def run(self, task: Callable[..., T], *arguments: Any) -> T:
        return self.result(self.submit(task, *arguments))


class Workers(Executor):
    """Processes on this machine."""

    def __init__(self, jobs: int, most: int | None = None) -> None:
        if most is not None and most < 1:
            raise InputError(f"--workers should be at least 1, not {most}.")
        self._count = min(jobs, most or loky.cpu_count())
        if importlib.util.find_spec("jax_plugins"):
            # A GPU is driven by one process.
            wanted, self._count = self._count, 1
            self._count = wanted if self.run(tasks.device).kind == "cpu" else 1
        self._pool().submit(int)  # starts them, so that they load JAX while the caller reads its files

    @property
    def count(self) -> int:
        return self._count

    def _pool(self) -> Any:
        """Running workers have their programs loaded, so the pool never shrinks. A broken one is replaced."""
        global _size, _running
        _size = max(_size, self._count)
        cache = os.environ.get("GRIDBID_CACHE") or platformdirs.user_cache_dir("gridbid")
        _running = loky.get_reusable_executor(
            _size,
            timeout=IDLE_SECONDS,
            initializer=_prepare,
            initargs=(_progress_queue(), cache, os.getpid()),
            env=worker_variables(),
        )
        return _running

    def submit(self, task: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._pool().submit(_perform, task, *arguments)

    @contextlib.contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not isinstance(error, InputError):
                stop_workers()
            raise

    def progress(self) -> Iterator[tuple[str, float]]:
        with contextlib.suppress(queue.Empty):
            while True:
                yield _progress_queue().get_nowait()


def stop_workers() -> None:
    """At once, since a worker takes a while to unload JAX and has nothing to save."""
    if _running is not None:
        _running.shutdown(wait=True, kill_workers=True)
    _progress_queue.cache_clear()  # a killed worker may have held its lock


def run_once(task: Callable[..., T], *arguments: Any, show: Callable[[float], None] = lambda _: None) -> T:
    """On all the cores. `show` is told the share that is done, a few times a second."""
    workers, share = Workers(1), 0.0
    with workers.stopping_on_error():
        list(workers.progress())  # what an earlier task left
        running = workers.submit(tasks.watched, task, loky.cpu_count(), *arguments)
        while not wait([running], timeout=0.2).done:
            show(share := dict(workers.progress()).get(task.__name__, share))
        return workers.result(running)


_size = 0
_running: Any = None


@functools.cache
def _progress_queue() -> Any:
    return get_context().Queue()


def worker_variables() -> dict[str, str]:
    return {**ONE_THREAD, "XLA_FLAGS": f"{XLA_FLAGS} {os.environ.get('XLA_FLAGS', '')}".strip(), **OTHER_VARIABLES}


def configure_jax(cache: str) -> None:
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_compilation_cache_max_size", CACHE_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def _prepare(to_parent: Any, cache: str, parent: int) -> None:
    report_to(to_parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    os.dup2(2, 1)  # standard output is the parent's alone
    threading.Thread(target=_outlive_nobody, args=(parent,), daemon=True).start()

    gc.set_threshold(COLLECT_AFTER)
    configure_jax(cache)
    import gridbid.equilibrium.judge  # most of what any task needs
    import gridbid.workers.seeds  # noqa: F401

    gc.freeze()


def _outlive_nobody(parent: int) -> None:
    while os.getppid() == parent or os.name == "nt":
        time.sleep(1)
    os._exit(1)


def unload_surplus_programs() -> None:
    import jax.extend

    if len(jax.extend.backend.get_backend().live_executables()) > MOST_PROGRAMS:
        jax.clear_caches()


def _perform(task: Callable[..., T], *arguments: Any) -> T:
    unload_surplus_programs()
    return task(*arguments)
