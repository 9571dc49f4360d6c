import contextlib
import gc
import os
import pickle
from concurrent.futures import Future
from pathlib import Path
from unittest import mock

import cloudpickle
import jax
import pytest
from hypothesis import settings

from gridbid.errors import InputError
from gridbid.problems.market import MarketProblem
from gridbid.workers import processes

# This process, its workers and the commands that it starts compile alike, so that each finds the others' programs.
CACHE = Path(os.environ.get("GRIDBID_TEST_CACHE") or Path(__file__).parent.parent / ".compiled_cache")
# Most tests spend longer compiling than running. An unknown flag is fatal, and later releases may lack the last two.
QUICK_TO_COMPILE = ["--xla_backend_optimization_level=1", "--xla_llvm_disable_expensive_passes=true"]
if jax.__version_info__ < (0, 11):
    QUICK_TO_COMPILE += ["--xla_cpu_use_fusion_emitters=false", "--xla_cpu_parallel_codegen_split_count=1"]
os.environ |= {"GRIDBID_CACHE": str(CACHE), "XLA_FLAGS": " ".join(QUICK_TO_COMPILE)}
gc.set_threshold(processes.COLLECT_AFTER)
with pytest.MonkeyPatch.context() as starting:
    for name, value in processes.worker_variables().items():
        starting.setenv(name, value)
    processes.configure_jax(str(CACHE))
    jax.devices()
# Each write to the cache reads all its entries, which takes longer than compiling a small program.
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
processes.MOST_PROGRAMS = 500  # most here are single operations, and unloading them means tracing the rest again
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
WORKERS_POOL = processes.Workers._pool


class InProcess:
    """A pool that does each task at once. As for a worker, all that goes in and out is pickled."""

    def submit(self, task, *arguments):
        future = Future()
        try:
            future.set_result(_copied(task(*_copied(arguments))))
        except Exception as error:
            future.set_exception(error)
        return future


def _copied(value):
    return pickle.loads(cloudpickle.dumps(value))


@pytest.fixture(autouse=True, scope="session")
def in_process():
    """Tasks run here, where the programs that earlier tests traced are still loaded."""
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(processes.Workers, "_pool", lambda self: InProcess())
        yield


@contextlib.contextmanager
def _optimising(wanted):
    """Here, and in the processes that start meanwhile."""
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", not wanted)
    with mock.patch.dict(os.environ, JAX_DISABLE_MOST_OPTIMIZATIONS=str(not wanted)):
        yield
    jax.config.update("jax_disable_most_optimizations", before)


@pytest.fixture(scope="module")
def unoptimised():
    """Programs compile in half the time, and run several times slower."""
    with _optimising(False):
        yield


@pytest.fixture
def optimised():
    """For a test that trains at length, in a file of `unoptimised` ones."""
    with _optimising(True):
        yield


@pytest.fixture
def without_benchmarks():
    """Solving a market beside its training doubles what is compiled."""
    with mock.patch.object(MarketProblem, "solvable", side_effect=InputError("Benchmarks are left out.")):
        yield


@pytest.fixture(scope="module")
def small_gaps():
    """A trained policy's gap is searched in fewer periods and draws."""
    from gridbid.equilibrium import judge

    efforts = {"FINAL": judge.FINAL, "BESIDE": judge.BESIDE, "CHECK": judge.CHECK}
    small = {
        name: full._replace(offers=min(full.offers, 2_000_000), fewest_periods=4) for name, full in efforts.items()
    }
    with mock.patch.multiple(judge, **small):
        yield


@pytest.fixture
def real_workers(monkeypatch):
    """For tests of which worker processes are the subject."""
    monkeypatch.setattr(processes.Workers, "_pool", WORKERS_POOL)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def few_loaded_programs():
    processes.unload_surplus_programs()
