"""Whole DDPG training beside eager PyTorch: equal networks, batch and updates, and one seed on each core.

    python -m venv .venv-torch && .venv-torch/bin/pip install torch==2.13.0 numpy
    uv run benchmarks/training_speed.py .venv-torch/bin/python

Both are timed as whole processes. gridbid's time also holds its evaluations, Nash gaps and run folder.
"""

import argparse
import tempfile
from pathlib import Path

import loky
from timing import GRIDBID, print_header, print_row, timed

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("python", type=Path, help="a Python that has torch")
parser.add_argument("--sizes", nargs="+", default=["256:3000", "64:8000"], metavar="WIDTH:EPISODES")
options, cores = parser.parse_args(), loky.cpu_count()

print_header("Width", "Episodes", "PyTorch, s", "gridbid cold, s", "gridbid warm, s", "Times as fast, cold", "warm")
for width, episodes in (size.split(":") for size in options.sizes):
    with tempfile.TemporaryDirectory() as scratch:
        changes = "--set", f"learner.hidden=[{width},{width}]", "--set", f"learner.episodes={episodes}"
        ours = [*GRIDBID, "train", "five-units-ddpg", "--seeds", cores, "--no-report", *changes]
        cold, warm = (timed(ours, cache=Path(scratch, "cache"), folder=scratch)[0] for _ in range(2))
    theirs = timed(*[[options.python.absolute(), Path(__file__).with_name("torch_ddpg.py"), width, episodes]] * cores)[
        0
    ]
    print_row(width, episodes, *(f"{value:.1f}" for value in (theirs, cold, warm, theirs / cold, theirs / warm)))
