"""The published DDPG experiments on markets. Runs are kept in --out, so a second call only prints."""

import argparse
from pathlib import Path

from timing import print_header, print_row

import gridbid

# The first 3,000 of the recipe's 8,000 episodes, with the same noise in each.
FIRST_3000 = {"learner.episodes": 3000, "learner.noise_hold": 800 / 3000, "learner.noise_decay": 4000 / 3000}


def trained(name, study, changes, seeds):
    out = options.out / name.replace(" ", "-").replace(",", "")
    return gridbid.train(study, out, seeds=options.seeds or seeds, set=changes, resume=out.exists(), report=False)


def spread(values, decimals):
    return f"{values.mean():.{decimals}f} ({values.min():.{decimals}f} to {values.max():.{decimals}f})"


def article():
    print_header("Run", "Seeds", "Mean bid", "Price", "Competitive price", "Gap, % of profit", "In equilibrium")
    for name, changes, seeds in (
        ("8,000 episodes", {}, 4),
        ("3,000 episodes", FIRST_3000, 4),
        ("3,000, width 128", {**FIRST_3000, "learner.hidden": [128, 128]}, 4),
        ("3,000, width 512", {**FIRST_3000, "learner.hidden": [512, 512]}, 4),
        ("3,000, discount 0.95", {**FIRST_3000, "learner.discount": 0.95}, 4),
    ):
        run = trained(name, "five-units-ddpg", changes, seeds)
        bids, table = run.generators["bid"].groupby("seed").mean(), run.seeds
        outcome = (
            spread(table["price"], 1),
            f"{run.summary['competitive_price']:.1f}",
            spread(table["nash_gap_percent"], 1),
        )
        print_row(name, len(table), spread(bids, 2), *outcome, table["equilibrium"].sum())


def recipes():
    print_header("Study", "Price", "Gap, % of profit", "In equilibrium")
    for study in "three-bus-ddpg", "thirty-bus-ddpg":
        table = trained(study, study, {}, 8).seeds
        print_row(
            f"`{study}`", spread(table["price"], 2), spread(table["nash_gap_percent"], 2), table["equilibrium"].sum()
        )


def discount():
    print_header("Discount", "Price", "Profit index", "Without memory", "Verdicts")
    for value in 0, 0.5, 0.7, 0.9, 0.99:
        run = trained(f"discount {value}", "three-bus-ddpg", {"learner.discount": value}, 8)
        found = gridbid.collusion(run)
        indices = (
            f"{i['mean']:.2f} ± {i['high'] - i['mean']:.2f}"
            for i in (found["profit_index"], found["controls"]["no_memory"]["profit_index"])
        )
        verdicts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in found["verdicts"].items() if count)
        print_row(value, spread(run.seeds["price"], 1), *indices, verdicts)


EXPERIMENTS = {"article": article, "recipes": recipes, "discount": discount}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("experiment", choices=EXPERIMENTS)
parser.add_argument("--seeds", type=int, help="in place of each run's own count")
parser.add_argument("--out", type=Path, default=Path("runs/published"))
options = parser.parse_args()
EXPERIMENTS[options.experiment]()
