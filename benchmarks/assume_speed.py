"""gridbid beside ASSUME on a scenario folder: one seed each, as whole processes, with the learners' profit.

    python -m venv .venv-assume && .venv-assume/bin/pip install torch==2.13.0 "assume-framework[learning]==0.6.0"
    uv run benchmarks/assume_speed.py .venv-assume/bin/python FOLDER

The best profit is gridbid's profit plus its Nash gap, which for one learner is the most that it can earn.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from timing import GRIDBID, print_header, print_row, timed

import gridbid

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("python", type=Path, help="a Python that has assume-framework")
parser.add_argument("folder", type=Path)
parser.add_argument("--case", default="base")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    study = f"{shutil.copytree(options.folder, Path(scratch, 'inputs/scenario'))}:{options.case}"
    ours = [
        timed([*GRIDBID, "train", study, "--seeds", 1, "--out", out], cache=Path(scratch, "cache"), folder=scratch)[0]
        for out in ("cold", "warm")
    ]
    (outcome,) = json.loads(Path(scratch, "warm/summary.json").read_bytes())["seeds"]
    assume = [
        options.python.absolute().with_name("assume"),
        "-i",
        "inputs",
        "-s",
        "scenario",
        "-c",
        options.case,
        "-csv",
        "results",
        "-db",
        "sqlite:///results.db",
    ]
    theirs = timed(assume, folder=scratch)[0]

    # ASSUME's own accepted orders, at the same true costs.
    costs = gridbid.fleet(study).generators.query("strategic")["cost"]
    orders = pd.read_csv(next(Path(scratch, "results").glob("*/market_orders.csv"))).query("unit_id in @costs.index")
    margin = orders["accepted_price"] - orders["unit_id"].map(costs)
    their_profit = (margin * orders["accepted_volume"]).sum() / outcome["periods"]

best = outcome["profit"] + outcome["nash_gap"]
print_header("", "Seconds", "Profit per hour", "Of the best")
for name, seconds, profit in (
    ("ASSUME", theirs, their_profit),
    ("gridbid, cold", ours[0], outcome["profit"]),
    ("gridbid, warm", ours[1], outcome["profit"]),
):
    print_row(name, f"{seconds:.1f}", f"{profit:,.0f}", f"{profit / best:.2%}")
