"""Outcomes over seeds. Seeds that reach different equilibria are kept apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Outcome = dict[str, Any]
SAME_PRICE = 0.01  # share of the price
SAME_PROFITS = 0.05  # share of the total profit that would have to change hands


def same_outcome(one: Outcome, other: Outcome) -> bool:
    """By price and profits, not bids: a unit that runs flat out, or not at all, can bid many things to one end."""
    prices = [outcome["price"] or 0.0 for outcome in (one, other)]
    profits = np.array([list(outcome["profits"].values()) for outcome in (one, other)])
    scale = max(np.abs(profits).sum(axis=1).max(), abs(one["cost"]) / 10)
    near_in_price = abs(prices[0] - prices[1]) <= SAME_PRICE * max(map(abs, prices))
    return bool(near_in_price and np.abs(profits[0] - profits[1]).sum() <= SAME_PROFITS * scale)


def distinct(outcomes: Sequence[Outcome]) -> list[list[int]]:
    """The indices of outcomes that are alike, largest group first."""
    groups: list[list[int]] = []
    for index, outcome in enumerate(outcomes):
        alike = next((group for group in groups if same_outcome(outcomes[group[0]], outcome)), None)
        if alike is None:
            groups.append([index])
        else:
            alike.append(index)
    return sorted(groups, key=len, reverse=True)


def limits_met(outcomes: Sequence[Outcome]) -> list[str]:
    """Where something other than competition sets the price."""
    unserved, curtailed = (max(outcome.get(key, 0) for outcome in outcomes) for key in ("unserved", "curtailed"))
    found = {
        f"on average {unserved:,.3g} MW of load is shed, at the price cap.": unserved > 1e-6,
        f"on average {curtailed:,.3g} MW of must-run output is curtailed, at the price floor.": curtailed > 1e-6,
    }
    return [text for text, applies in found.items() if applies]


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    settled = [outcome for outcome in outcomes if outcome["equilibrium"]]
    groups = [[settled[index] for index in group] for group in distinct(settled)]
    equilibria = [
        {
            "seeds": [outcome["seed"] for outcome in group],
            "price": _mean([outcome["price"] for outcome in group]),
            "profits": {firm: _mean([outcome["profits"][firm] for outcome in group]) for firm in group[0]["profits"]},
        }
        for group in groups
    ]
    verdicts = [outcome["verdict"] for outcome in outcomes]
    return {
        "verdicts": {name: verdicts.count(name) for name in ("equilibrium", "cycling", "not_converged")},
        "equilibria": equilibria,
        "competitive_price": _mean([outcome["competitive_price"] for outcome in outcomes]),
        "seeds": list(outcomes),
    }


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
