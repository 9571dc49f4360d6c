"""How policies fare where they were not trained: on held-out episodes, or in a new scenario."""

import json
from typing import Any

from gridbid.reports.wording import counted, listed, percent, span

OUTSIDE = {
    "observations": "what the firms observe",
    "demand": "demand",
    "costs": "costs",
    "availability": "availability",
    "rules": "rules or lines",
}


def transfer_lines(outcomes: list[dict[str, Any]], evaluates: dict[str, Any] | None = None) -> list[tuple[str, str]]:
    """Headlines, each with its detail."""
    lines, first = [], outcomes[0]
    if "held_out" in first:
        held, trained = ([outcome[key] for outcome in outcomes] for key in ("held_out", "trained_on"))
        settled = sum(part["equilibrium"] for part in held)
        lines.append((
            f"On the held-out episodes the Nash gap is {_gaps(held)}, against {_gaps(trained)} on those of training.",
            f"There, {settled} of {counted(len(held), 'seed')} are within tolerance. All other figures are over both.",
        ))  # fmt: skip
    if "outside_training" in first:
        shares = {
            key: max(outcome["outside_training"][key] for outcome in outcomes) for key in first["outside_training"]
        }
        causes = listed(f"{words} in {percent(shares[key])}" for key, words in OUTSIDE.items() if shares[key])
        before = [outcome["in_training"] for outcome in outcomes]
        detail = f"Outside it: {causes}. " * bool(causes) + (
            f"The Nash gap is {_gaps(outcomes)}, against {_gaps(before)} in training, and the price is "
            f"{span(outcome['price'] for outcome in outcomes)}, against {span(outcome['price'] for outcome in before)}."
        )
        if changes := (evaluates or {}).get("changes"):
            told = (f"{key} = {json.dumps(value, ensure_ascii=False):.80}" for key, value in changes.items())
            detail += f" Changed: {', '.join(told)}."
        lines.append((f"{percent(shares['share'])} of the periods lie outside what training saw.", detail))
    elif first.get("frozen"):
        lines.append(
            (f"Frozen: {listed(first['frozen'])}.", "They did not learn here, but their gains count in the gap.")
        )
    return lines


def _gaps(outcomes: list[dict[str, Any]]) -> str:
    """In money, since a few hours of shortage can multiply the profit that a percentage is of."""
    return f"{span((outcome['nash_gap'] for outcome in outcomes), 3)} an hour"
