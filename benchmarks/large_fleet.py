"""A year of hours for a large fleet in which every unit learns, with and without one shared policy."""

import argparse
import json
import tempfile
from pathlib import Path

from markets import large_fleet
from timing import GRIDBID, print_header, print_row, timed

import gridbid
from gridbid.runs.folder.portable import portable
from gridbid.study.loading import load_study

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--units", type=int, default=100)
parser.add_argument("--seeds", type=int, default=4)
parser.add_argument("--actors", nargs="+", default=["shared", "separate"])
options = parser.parse_args()

print_header(
    "Actors", "Seeds", "Seconds", "Peak GB", "Gap, % of profit", "Truthful", "In equilibrium", "Hours in the gap"
)
with tempfile.TemporaryDirectory() as scratch:
    study, inputs = portable(load_study(large_fleet(options.units, seed=1)))
    Path(scratch, "inputs").mkdir()
    for name, content in {**inputs, "study.yaml": json.dumps(study).encode()}.items():
        Path(scratch, name).write_bytes(content)
    for actors in options.actors:
        command = [
            "train",
            "study.yaml",
            "--seeds",
            options.seeds,
            "--out",
            actors,
            "--set",
            f"learner.actors={actors}",
        ]
        seconds, memory = timed([*GRIDBID, *command], cache=Path(scratch, "cache"), folder=scratch)
        run = gridbid.open_run(Path(scratch, actors))
        gaps = ", ".join(f"{gap:.2f}" for gap in run.seeds["nash_gap_percent"])
        truthful = run.summary["seeds"][0]["truthful"]["nash_gap_percent"]
        checked = run.seeds["equilibrium"].sum(), run.seeds["nash_gap_periods"].min()
        print_row(f"`{actors}`", options.seeds, f"{seconds:.0f}", f"{memory:.1f}", gaps, f"{truthful:.2f}", *checked)
