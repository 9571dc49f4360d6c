"""Every verb, from the command line and from Python, on a small input and on ones ten times larger in one respect.

Cold is an empty cache of compilations. In Python the cache is warm, and the second call also finds the workers running.
"""

import argparse
import json
import os
import shlex
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import GRIDBID, print_header, print_row, timed

import gridbid
from gridbid.workers.processes import stop_workers

# Each verb's arguments on the command line, and the same call in Python. Results go to `out`.
VERBS = {
    "--help": ("", None),
    "series": ("load.csv", lambda study, seeds: gridbid.series("load.csv")),
    "fleet": ("{study}", lambda study, seeds: gridbid.fleet(study)),
    "clear": ("{study} --gap", lambda study, seeds: gridbid.clear(study, gap=True)),
    "solve": ("{study}", lambda study, seeds: gridbid.solve(study)),
    "train": (
        "{study} --seeds {seeds} --out out",
        lambda study, seeds: gridbid.train(study, "out", seeds=seeds, progress=False),
    ),
    "report": ("run", lambda study, seeds: gridbid.report("run")),
    "evaluate": ("run --out out", lambda study, seeds: gridbid.evaluate("run", "out", progress=False)),
    "export": ("run --out out", lambda study, seeds: gridbid.export("run", "out")),
    "collusion": ("run", lambda study, seeds: gridbid.collusion("run", progress=False)),
    "compare": (
        "{study} --seeds {seeds} --out out --vary market.price_cap=2000,3000",
        lambda study, seeds: gridbid.compare(
            study, {"market.price_cap": [2000, 3000]}, "out", seeds=seeds, progress=False
        ),
    ),
}
# Each input's sizes, and the verbs whose work depends on what it changes.
INPUTS = {
    "small": ({}, list(VERBS)),
    "agents": ({"agents": 30}, ["clear", "train", "export"]),
    "periods": ({"days": 10}, ["series", "clear", "solve", "train"]),
    "few-buses": ({"buses": 3}, ["clear", "train"]),
    "buses": ({"buses": 30}, ["clear", "train"]),
    "seeds": ({"seeds": 10}, ["train"]),
    "small-buffer": ({"buffer": 2400}, ["train"]),
    "buffer": ({"buffer": 24_000}, ["train"]),
}
BUILT_IN = {"five-units": (4, ["clear", "train"]), "three-bus": (1, ["train"]), "thirty-bus": (8, ["train"])}


def write_study(agents=3, days=1, buses=1, buffer=None, seeds=1):
    rng, hours = np.random.default_rng(7), np.arange(24 * days)
    load = 55 * agents * (1 + 0.3 * np.sin(hours * np.pi / 12) + rng.normal(0, 0.02, len(hours)))
    pd.Series(load, pd.date_range("2026-01-13", periods=len(hours), freq="h"), name="MW").to_csv(
        "load.csv", index_label="time"
    )
    costs = rng.uniform(15, 45, agents)
    market = {
        "bidding": {"form": "intercept"},
        "generators": [
            {"name": f"G{n}", "bus": n % buses, "capacity": 130, "cost_linear": costs[n], "cost_quadratic": 0.1}
            for n in range(agents)
        ],
        "demand": [{"bus": buses - 1, "load": {"file": "load.csv"}}],
        "lines": [{"from": n, "to": (n + 1) % buses, "reactance": 1, "limit": 150} for n in range(buses * (buses > 1))],
    }
    learner = {"episodes": 1000} | (
        {"algorithm": "ddpg", "buffer_size": buffer, "updates_per_episode": 2} if buffer else {}
    )
    Path("study.yaml").write_text(json.dumps({"market": market, "learner": learner}))
    return "study.yaml", seeds


def keep_run():
    if Path("out/summary.json").exists() and not Path("run").exists():
        shutil.move("out", "run")
    shutil.rmtree("out", ignore_errors=True)


def time_verb(name, verb, study, seeds):
    (arguments, call), cells, peak = VERBS[verb], [], 0
    os.environ["GRIDBID_CACHE"] = tempfile.mkdtemp(dir=".")
    for _ in range(2):
        seconds, memory = timed([*GRIDBID, verb, *shlex.split(arguments.format(study=study, seeds=seeds))])
        cells, peak = [*cells, f"{seconds:.2f}"], max(peak, memory)
        keep_run()
    for _ in range(2 * bool(call)):
        start = time.perf_counter()
        call(study, seeds)
        cells.append(f"{time.perf_counter() - start:.2f}")
        keep_run()
    stop_workers()
    print_row(name, f"`{verb}`", *cells, *[""] * (4 - len(cells)), f"{peak:.2f}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("inputs", nargs="*", default=[*INPUTS, *BUILT_IN])
print_header("Input", "Verb", "Cold, s", "Warm, s", "Python, s", "Second call, s", "Peak GB")
for name in parser.parse_args().inputs:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sizes, verbs = (INPUTS | BUILT_IN)[name]
        study, seeds = write_study(**sizes) if name in INPUTS else (name, sizes)
        for verb in verbs:
            time_verb(name, verb, study, seeds)
