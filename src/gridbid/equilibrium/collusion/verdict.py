"""Telling tacit collusion from market power and from failed learning."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

PUNISHMENT = 0.01  # of their range: the least by which rivals must cut their bids
RETURNED = 0.1  # of the largest disturbance: the most that may be left at the end
MEANINGS = {
    "collusion": "Every firm that could gain in one period is punished, loses by it, and play then returns.",
    "market_power": "No firm gains by deviating for one period, so these prices need no threat to hold them up.",
    "failed_learning": "A firm gains by deviating even after its rivals' answer: it has not learned its best bid.",
    "inconclusive": "Play cycles or needs mixed bids, or it is held up by something other than passing punishment.",
}


def judge_deviations(
    firms: Sequence[str], undisturbed: Any, disturbed: Any, tolerances: Mapping[str, float], discount: float
) -> dict[str, dict[str, Any]]:
    """The paths are those of `impulse_responses`."""
    judged = {}
    for agent, firm in enumerate(firms):
        profits = disturbed.profits[agent, :, agent] - undisturbed.profits[:, agent]
        bids = disturbed.bids[agent] - undisturbed.bids
        rivals = np.delete(bids, agent, axis=1).mean(axis=1) if len(firms) > 1 else 0 * profits
        moved, allowed = np.abs(bids).max(axis=1), tolerances[firm]
        net = float(profits @ discount ** np.arange(len(profits)))
        judged[firm] = {
            "gain": float(profits[0]),
            "later_loss": float(-profits[1:].sum()),
            "net_gain": net,
            "tempted": bool(profits[0] > allowed),
            "punished": bool(rivals.min() < -PUNISHMENT and -profits[1:].sum() > allowed),
            "pays": net > 0,
            "returns": bool(moved[-len(moved) // 4 :].max() <= max(RETURNED * moved.max(), PUNISHMENT / 10)),
            "price": disturbed.price[agent].tolist(),
            "own_bid_change": bids[:, agent].tolist(),
            "rival_bid_change": rivals.tolist(),
            "profit_change": profits.tolist(),
        }
    return judged


def collusion_verdict(deviations: Mapping[str, Mapping[str, Any]], index: float | None) -> str:
    tempted = [deviation for deviation in deviations.values() if deviation["tempted"]]
    if not tempted:
        return "market_power"
    if any(deviation["pays"] for deviation in tempted):
        return "failed_learning"
    enforced = all(deviation["punished"] and deviation["returns"] for deviation in tempted)
    return "collusion" if enforced and (index is None or index > 0) else "inconclusive"


def profit_index(profit: float, benchmarks: Mapping[str, Any]) -> float | None:
    """0 at the most profitable one-period equilibrium and 1 at the cartel (Calvano et al., 2020)."""
    if "refused" in benchmarks:
        return None
    nash, cartel = max(found["profit"] for found in benchmarks["equilibria"]), benchmarks["cartel"]["profit"]
    return (profit - nash) / (cartel - nash) if cartel - nash > 1e-6 * abs(cartel) else None
