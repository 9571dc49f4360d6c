"""Large fleets, as whole commands. Studies of real fleets are named by path, since their data is not shipped."""

import argparse
import json
import runpy
import tempfile
import time
from pathlib import Path

import numpy as np
from markets import large_fleet
from timing import GRIDBID, print_header, print_row, timed

from gridbid.market.build.market import build_market
from gridbid.runs.folder.portable import portable
from gridbid.study.loading import load_study

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--solve", type=Path, nargs="*", default=[], help="further studies to solve")
parser.add_argument("--train", type=Path, nargs="*", default=[], help="further studies to train, with one seed")
parser.add_argument("--beside", help="a Python file with equilibria(firm, cost, mw, load, cap), to time on --solve")
options = parser.parse_args()


def written(study, folder):
    study, inputs = portable(load_study(study))
    (folder / "inputs").mkdir(parents=True)
    for name, content in {**inputs, "study.yaml": json.dumps(study).encode()}.items():
        (folder / name).write_bytes(content)
    return folder / "study.yaml"


def with_owners(study, count):
    """Their sizes follow Zipf's law."""
    rng, sizes = np.random.default_rng(0), 1 / np.arange(1, count + 1)
    for generator in study["market"]["generators"][:-1]:
        generator["owner"] = f"F{rng.choice(count, p=sizes / sizes.sum())}"
    return study


def measure(label, verb, study, *flags, warm=True):
    with tempfile.TemporaryDirectory() as scratch:
        cache, printed, times = Path(scratch, "cache"), Path(scratch, "printed.json"), []
        for _ in range(1 + warm):
            with printed.open("w") as output:
                command = [*GRIDBID, verb, study, *flags, "--json"]
                times.append(timed(command, cache=cache, folder=scratch, output=output))
        result = json.loads(printed.read_text())
    worst = max(result.get("seeds", [result]), key=lambda outcome: outcome["nash_gap_percent"])
    gap = f"{worst['nash_gap_percent']:.2g}, {worst['nash_gap_kind'].replace('_', ' ')}"
    seconds = [f"{seconds:.1f}" for seconds, _ in times] + [""] * (not warm)
    memory = f"{max(memory for _, memory in times):.1f}"
    print_row(
        label,
        f"`{' '.join([verb, *flags])}`",
        *seconds,
        memory,
        f"{worst['price']:.2f}",
        gap,
        worst["nash_gap_periods"],
    )


def measure_other(path):
    market = build_market(load_study(path)).market
    scenario, fleet = market.scenario, market.fleet
    cost, share, load = (
        scenario.table[:, part.column] * part.factor
        for part in (scenario.cost_linear, scenario.availability, scenario.load)
    )
    firm, mw, equilibria = (
        np.where(fleet.strategic, fleet.firm, -1),
        share * fleet.capacity,
        runpy.run_path(options.beside)["equilibria"],
    )
    start = time.perf_counter()
    (price, _, _), _ = equilibria(firm, cost, mw, load := load.sum(axis=1), market.price_cap)
    print_row(
        path.stem,
        "beside it",
        "",
        f"{time.perf_counter() - start:.1f}",
        "",
        f"{price @ load / load.sum():.2f}",
        "",
        len(load),
    )


print_header("Study", "Command", "Cold, s", "Warm, s", "Peak GB", "Price", "Gap, % of profit", "Periods in the gap")
with tempfile.TemporaryDirectory() as inputs:
    for path in options.solve:
        measure(path.stem, "solve", path.absolute())
        if options.beside:
            measure_other(path)
    measure("country", "solve", "country")
    measure("100 units", "train", written(large_fleet(100, seed=1), Path(inputs, "a")), "--seeds", "4")
    measure("2,000 units", "clear", written(large_fleet(2000, seed=1), Path(inputs, "b")), "--gap", warm=False)
    owned = written(with_owners(large_fleet(2000, seed=2), 150), Path(inputs, "c"))
    measure("2,000 units, 150 owners", "clear", owned, "--gap", warm=False)
    measure("country", "train", "country", "--seeds", "1", warm=False)
    for path in options.train:
        measure(path.stem, "train", path.absolute(), "--seeds", "1", warm=False)
