"""Kills, Ctrl-C, a full disk and a seed that blows up."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from markets_in_process import QUIET
from small_studies import SMALL_DDPG

import gridbid

pytestmark = pytest.mark.usefixtures("unoptimised", "without_benchmarks")
CHANGES = SMALL_DDPG | {"learner.episodes": 800}
SETS = [part for key, value in CHANGES.items() for part in ("--set", f"{key}={json.dumps(value)}")]


def started(*more):
    command = [
        "train",
        "bertrand",
        "--out",
        "run",
        "--seeds",
        "1",
        "--workers",
        "1",
        "--no-report",
        "--checkpoint-seconds",
        "1e-9",
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    # A test runner in the background ignores Ctrl-C, and its children would inherit that.
    heeding = "import signal as s, gridbid.cli; s.signal(s.SIGINT, s.default_int_handler)"
    without_benchmarks = "from gridbid.problems.market import MarketProblem as M; M.solvable = lambda _: None"
    script = f"{heeding}; {without_benchmarks}; gridbid.cli.main()"
    return subprocess.Popen([sys.executable, "-c", script, *command, *SETS, *more], **quiet)


def wait_for_a_new(path, process):
    def stamp():
        return Path(path).stat().st_mtime_ns if Path(path).exists() else None

    before = stamp()
    while stamp() == before:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def kill(process):
    for victim in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
        victim.kill()
    process.communicate()


def test_a_run_that_is_killed_and_interrupted_ends_as_an_unbroken_one():
    unbroken = gridbid.train("bertrand", "unbroken", seeds=1, set=CHANGES, **QUIET)  # first, to fill the cache
    process = started()
    wait_for_a_new("run/manifest.json", process)
    kill(process)
    process = started("--resume")
    wait_for_a_new("run/checkpoint-0.npz", process)
    kill(process)
    process = started("--resume")
    wait_for_a_new("run/checkpoint-0.npz", process)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert process.returncode and "--out run --resume" in said and "Traceback" not in said
    with pytest.raises(gridbid.InputError, match="not finished"):
        gridbid.open_run("run")

    resumed = gridbid.train("run/study.yaml", "run", resume=True, **QUIET)
    assert resumed.summary == unbroken.summary and resumed.training.equals(unbroken.training)


def test_a_full_disk_keeps_the_last_good_checkpoint(monkeypatch):
    sync, kept = os.fsync, []

    def until_full(descriptor):
        if Path("run/checkpoint-0.npz").exists():
            kept.append(Path("run/checkpoint-0.npz").read_bytes())
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(descriptor)

    with monkeypatch.context() as patched, pytest.raises(gridbid.GridbidError, match="No space left"):
        patched.setattr(os, "fsync", until_full)
        gridbid.train("pivotal", "run", seeds=1, checkpoint_seconds=1e-9, **QUIET)
    assert [Path("run/checkpoint-0.npz").read_bytes()] == kept and not list(Path("run").glob("*.partial"))
    assert gridbid.train("pivotal", "run", resume=True, **QUIET).seeds["price"].tolist() == pytest.approx([100])
