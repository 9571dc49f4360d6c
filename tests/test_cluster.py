"""Training on a real Dask scheduler with two workers, all on loopback."""

import contextlib
import subprocess
import sys
import threading
import time

import distributed
import psutil
import pytest
from markets_in_process import QUIET
from small_studies import SMALL_DDPG

import gridbid

pytestmark = pytest.mark.usefixtures("unoptimised", "without_benchmarks")


@pytest.fixture
def cluster(tmp_path):
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=False, protocol="tcp"
    ) as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--host", "127.0.0.1"]
        folders = [tmp_path / f"worker-{number}" for number in range(2)]
        workers = []
        for folder in folders:
            folder.mkdir()
            options = ["--nthreads", "1", "--no-dashboard", "--name", folder.name]
            options += ["--no-nanny"] * (not workers)  # the first is to be killed, and stay dead
            workers.append(subprocess.Popen([*command, *options], cwd=folder))
        try:
            local.wait_for_workers(2, timeout=60)
            yield local, workers, folders
        finally:
            for worker in workers:
                for process in psutil.Process(worker.pid).children(recursive=True):
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
                worker.kill()
                worker.wait()


def test_results_equal_the_local_ones_though_a_worker_is_killed(cluster):
    local, workers, folders = cluster
    here = gridbid.train("bertrand", "here", seeds=3, set=SMALL_DDPG, **QUIET)  # first, to fill the cache
    killed = threading.Event()

    def kill_one_at_work():
        for _ in range(2400):
            busy = {state.name: len(state.processing) for state in list(local.scheduler.workers.values())}
            if busy.get("worker-0") and busy.get("worker-1"):
                workers[0].kill()
                return killed.set()
            time.sleep(0.05)

    threading.Thread(target=kill_one_at_work, daemon=True).start()
    there = gridbid.train("bertrand", "there", seeds=3, set=SMALL_DDPG, cluster=local.scheduler_address, **QUIET)
    assert killed.is_set() and there.summary == here.summary and there.training.equals(here.training)
    assert not any(list(folder.iterdir()) for folder in folders)
