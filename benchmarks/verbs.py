"""Each verb from the command line, with an empty cache of compilations and a filled one, and from a running Python."""

import os
import shlex
import tempfile
import time
from pathlib import Path

from timing import GRIDBID, print_header, print_row, timed

import gridbid

QUIET = {"progress": False}
VERBS = {
    "--help": None,
    "clear five-units --gap": lambda: gridbid.clear("five-units", gap=True),
    "solve five-units": lambda: gridbid.solve("five-units"),
    "train three-bus --seeds 1": lambda: gridbid.train("three-bus", seeds=1, **QUIET),
    "train five-units": lambda: gridbid.train("five-units", **QUIET),
    "train thirty-bus --seeds 8": lambda: gridbid.train("thirty-bus", seeds=8, **QUIET),
}

print_header("gridbid ...", "Cold, s", "Warm, s", "Second call in Python, s", "Peak GB")
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    rows = {}
    for number, verb in enumerate(VERBS):
        rows[verb] = [timed([*GRIDBID, *shlex.split(verb)], cache=Path(scratch, f"cache-{number}")) for _ in range(2)]
    for verb, call in VERBS.items():
        seconds = []
        for _ in range(2 * bool(call)):
            start = time.perf_counter()
            call()
            seconds.append(f"{time.perf_counter() - start:.2f}")
        (cold, memory), (warm, _) = rows[verb]
        print_row(f"`{verb}`", f"{cold:.1f}", f"{warm:.1f}", seconds[-1] if call else "", f"{memory:.2f}")
