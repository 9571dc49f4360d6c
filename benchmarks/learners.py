"""Each learner, with its default settings, on each game whose equilibrium is known."""

import argparse
import tempfile
import time
from pathlib import Path

import loky
import numpy as np
from timing import print_header, print_row

import gridbid

GAMES = [
    "supply-functions",
    "three-bus",
    "thirty-bus",
    "bertrand",
    "pivotal",
    "private-costs",
    "five-units",
]
LEARNERS = ["what_if", "ddpg", "td3", "roth_erev", "q_learning"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="*", default=GAMES)
parser.add_argument("--learners", nargs="+", default=LEARNERS)
parser.add_argument("--seeds", type=int, default=8)
options = parser.parse_args()

print("Each cell: the median gap in percent of profit; seeds in equilibrium; core seconds a seed.\n")
print_header("Game", *(f"`{learner}`" for learner in options.learners))
for game in options.games:
    cells = []
    for learner in options.learners:
        with tempfile.TemporaryDirectory() as scratch:
            start, changes = time.perf_counter(), {"learner.algorithm": learner}
            run = gridbid.train(
                game, Path(scratch, "run"), seeds=options.seeds, set=changes, progress=False, report=False
            )
            seconds = (time.perf_counter() - start) * min(loky.cpu_count(), options.seeds) / options.seeds
            gap = np.median(run.seeds["nash_gap_percent"].astype(float).fillna(np.inf))
            cells.append(f"{gap:.3f}%; {run.seeds['equilibrium'].sum()}; {seconds:.1f} s")
    print_row(f"`{game}`", *cells)
