"""Wall time and memory of whole commands."""

import contextlib
import os
import subprocess
import sys
import time

import psutil

GRIDBID = [sys.executable, "-m", "gridbid"]


def timed(*commands, cache=None, folder=None, output=subprocess.DEVNULL):
    """Run the commands side by side. Returns seconds, and the peak GB of all their processes together."""
    variables = {**os.environ, **({"GRIDBID_CACHE": str(cache)} if cache else {})}
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": output, "stderr": subprocess.DEVNULL}
    running = [subprocess.Popen(list(map(str, command)), env=variables, cwd=folder, **quiet) for command in commands]
    for process in running:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):
                peak = max(peak, sum(child.memory_info().rss for child in psutil.Process().children(recursive=True)))
                process.wait(0.1)
    if any(process.returncode for process in running):
        raise SystemExit(f"failed: {commands}")
    return time.perf_counter() - start, peak / 1e9


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")
