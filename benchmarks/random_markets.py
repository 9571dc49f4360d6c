"""The default learner on random markets: how often is it within tolerance where `solve` finds a pure equilibrium?

Markets below 2000 are for tuning. The published figure uses 2000 to 2049, which nothing was tuned on.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky
from markets import random_market
from timing import print_header, print_row

import gridbid
from gridbid.workers.processes import Workers


def examine(number):
    market = random_market(number)
    with tempfile.TemporaryDirectory() as scratch:
        summary = gridbid.train(market, Path(scratch, "run"), seeds=1, progress=False, report=False).summary
    solved = summary["benchmarks"]
    if "do not settle" in solved.get("refused", ""):
        return market["description"], False, summary["seeds"][0]
    solution = (gridbid.solve(market).summary if "refused" in solved else solved)["equilibria"][0]
    return market["description"], solution["equilibrium"] and not solution["mixed"], summary["seeds"][0]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--first", type=int, default=2000)
parser.add_argument("--count", type=int, default=50)
options = parser.parse_args()
numbers, reached = range(options.first, options.first + options.count), []

print_header("Market", "Kind", "Pure equilibrium", "Verdict", "Gap, % of profit")
with ThreadPoolExecutor(Workers(loky.cpu_count()).count) as threads:
    for number, (kind, pure, outcome) in zip(numbers, threads.map(examine, numbers), strict=True):
        print_row(number, kind, "yes" if pure else "no", outcome["verdict"], f"{outcome['nash_gap_percent'] or 0:.3f}")
        reached += [outcome["equilibrium"]] * pure
print(f"\nWithin tolerance in {sum(reached)} of the {len(reached)} markets with a pure equilibrium.")
