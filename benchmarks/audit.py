"""Are the verdicts true? Seeded one-node markets with no `bidding` are trained, and judged by brute force.

Markets below 5000 are for tuning. The published figure uses 5000 to 5199, which nothing was tuned on.
"""

import argparse
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loky
import numpy as np
from brute_force import tolerance_used
from timing import print_header, print_row

import gridbid

KINDS = ("plain", "portfolios", "pivotal firm", "small firms", "free units", "shortage")
PERIODS = 24


def audited_market(seed):
    """Six to twelve units, at prices from 1 to 1,000 and sizes from 10 MW to 50 GW, over a day of varying load."""
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    price, size = np.exp(rng.uniform(np.log([1, 10]), np.log([1000, 50_000])))
    count = int(rng.choice([6, 12]))
    capacity, cost = rng.dirichlet(np.full(count, 3)) * size, price * rng.uniform(0.3, 2, count)
    cost = cost.round(int(-np.log10(price) + 1.5)) if rng.random() < 0.3 else cost  # which makes some costs equal
    owners, strategic = np.arange(count), np.arange(count) > 0
    if kind == "portfolios" or rng.random() < 0.2:
        owners = np.r_[0, 1 + np.arange(count - 1) // 3]
        owners[0] = count == 12
    level = rng.uniform(0.3, 0.6) + rng.uniform(0, 0.25) * np.cos(np.arange(PERIODS) * np.pi / 12)
    level = level + rng.normal(0, 0.02, PERIODS)
    available = np.ones((PERIODS, count))
    available[:, 0] = rng.uniform(0.999 if kind == "small firms" else 0, 1, PERIODS)
    if kind == "pivotal firm":
        capacity[1] += size * rng.uniform(0.4, 1)
    elif kind == "small firms":
        capacity[0], cost[0] = size * rng.uniform(50, 500), cost.min() * 0.8
    elif kind == "free units":
        cost[:3], available[:, 1] = 0, available[:, 0]
    elif kind == "shortage":
        level += 1.03 - level.max()
    load = capacity[0] + level.clip(0.02) * size if kind == "small firms" else level.clip(0.02) * capacity.sum()
    cost = np.tile(cost, (PERIODS, 1))
    cost[:, -2:] *= 1 + rng.uniform(0, 0.2) * rng.uniform(-1, 1, (PERIODS, 2))  # as a fuel's price moves
    return kind, owners, strategic, cost, capacity, available, load


def examine(seed):
    kind, owners, strategic, cost, capacity, available, load = audited_market(seed)
    generators = [
        {
            "name": f"G{unit}",
            "owner": f"F{owners[unit]}",
            "capacity": capacity[unit],
            "cost_linear": cost[:, unit],
            "availability": available[:, unit],
            "strategic": bool(strategic[unit]),
        }
        for unit in range(len(owners))
    ]
    with tempfile.TemporaryDirectory() as scratch:
        study = {"market": {"generators": generators, "demand": [{"load": load}]}}
        run = gridbid.train(study, Path(scratch, "run"), seeds=1, workers=options.workers, progress=False, report=False)
        table, cap, outcome = run.periods_of(0), run.game["price_cap"], run.summary["seeds"][0]
    offers = cost.copy()
    for unit in np.flatnonzero(strategic):
        # The table keeps nine digits, which would turn a tie with a passive unit's cost into an undercut.
        offers[:, unit] = np.where(
            np.isclose(table[f"bid.G{unit}"], cost[:, unit], 2e-8, 0), cost[:, unit], table[f"bid.G{unit}"]
        )
    used = tolerance_used(owners, strategic, offers, cost, capacity * available, capacity, load, -cap, cap)
    return kind, len(set(owners)) == len(owners), outcome["equilibrium"], max(used.values())


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--first", type=int, default=5000)
parser.add_argument("--count", type=int, default=200)
parser.add_argument("--workers", type=int, default=loky.cpu_count())
options = parser.parse_args()
seeds, tally = range(options.first, options.first + options.count), Counter()

with ThreadPoolExecutor(options.workers) as threads:
    for seed, (kind, single, claimed, used) in zip(seeds, threads.map(examine, seeds), strict=True):
        if not claimed or used > 1:
            print(
                f"Market {seed} ({kind}): equilibrium is {claimed}; the judge finds {used:.3g} tolerances.", flush=True
            )
        for group in kind, "one unit a firm" if single else "several units a firm", "all":
            tally.update(
                {
                    (group, "markets"): 1,
                    (group, "true"): int(claimed and used <= 1),
                    (group, "false"): int(claimed and used > 1),
                }
            )

print_header("Markets", "Count", "True equilibrium", "False equilibrium")
for group in *KINDS, "one unit a firm", "several units a firm", "all":
    print_row(group, *(tally[group, column] for column in ("markets", "true", "false")))
