"""What qualifies a verdict, as headlines with their details, for the terminal and the report alike.

A run from an earlier release lacks some of these figures.
"""

from collections.abc import Sequence
from typing import Any

from gridbid.reports.wording import counted, listed, number, percent, seeds_text

Line = tuple[str, str]
Outcomes = Sequence[dict[str, Any]]


def range_lines(outcomes: Outcomes) -> list[Line]:
    """These come before all else, since every other figure then depends on a choice of the study's author."""
    lines, bound = [], [outcome for outcome in outcomes if outcome.get("range_binds")]
    if bound:
        worst = max(bound, key=lambda outcome: sum(outcome["gains_outside_range"].values()))
        gains = sorted(worst["gains_outside_range"].items(), key=lambda entry: -entry[1])
        amounts = listed((f"{firm} would gain {number(gain)} an hour" for firm, gain in gains), 2)
        where = f" in {seeds_text(bound)}" if len(bound) < len(outcomes) else ""
        lines.append((
            f"The bid range decides this result{where}.",
            f"With offers between the price floor and cap that the form or range of bids rules out, {amounts}. "
            f"The range binds in {percent(worst['bid_bound_share'])} of periods. "
            "Unless the real market has this limit, leave out market.bidding and any bid_range.",
        ))  # fmt: skip
    if pinned := outcomes[0].get("pinned"):
        lines.append((
            f"{listed(pinned)} {'has' if len(pinned) == 1 else 'have'} no choice of offer.",
            "The range or form of bids fixes it, so a gain of 0 there is no sign of a best reply.",
        ))  # fmt: skip
    return lines


def doubling_lines(outcomes: Outcomes) -> list[Line]:
    worst = max(outcomes, key=lambda outcome: outcome.get("doubling_periods", 0))
    if not (count := worst.get("doubling_periods")):
        return []
    told = dict.fromkeys(
        f"{one['time'] or 'period ' + str(one['period'])} ({one['firm']}, from {number(one['price'])} to "
        f"{number(one['price_after'])})"
        for one in worst["doublings"]
    )
    where = f" of {seeds_text([worst])}" if len(outcomes) > 1 else ""
    return [(
        f"In {counted(count, 'period')}{where}, one firm's best reply would at least double the price.",
        f"The largest gains are in {listed(list(told)[:3])}.",
    )]  # fmt: skip


def price_range_lines(summary: dict[str, Any]) -> list[Line]:
    low, high = (number(summary.get(end)) for end in ("price_low", "price_high"))
    if low == high:
        return []
    return [(
        f"The market has equilibria priced from {low} to {high} per MWh.",
        "Which of them the firms reach is a matter of chance and custom, so quote the range.",
    )]  # fmt: skip


def gap_verdict(outcome: dict[str, Any]) -> str:
    if not outcome["equilibrium"]:
        return "not an equilibrium"
    within = " within the bid range" * bool(outcome.get("range_binds"))
    return ("no better reply found" if outcome["nash_gap_kind"] == "lower_bound" else "an equilibrium") + within


def hedge_text(hedge: float | dict[str, float]) -> str:
    """What follows a price."""
    shares = {firm: share for firm, share in hedge.items() if share} if isinstance(hedge, dict) else {}
    if shares:
        return "with " + listed((f"{100 * share:g}% sold forward by {firm}" for firm, share in shares.items()), 3)
    return "with no hedge" if isinstance(hedge, dict) or not hedge else f"with {100 * hedge:g}% sold forward"


def hedge_lines(outcomes: Outcomes, by_hedge: Sequence[dict[str, float]], hedge: Any) -> list[Line]:
    """A pivotal firm's wish for a high price depends on how much it has left to sell."""
    pivotal = {firm: share for firm, share in outcomes[0]["monitor"]["pivotal_shares"].items() if share}
    if not pivotal:
        return []
    firm, prices = max(pivotal, key=pivotal.__getitem__), {point["hedge"]: number(point["price"]) for point in by_hedge}
    if hedge and not prices:
        return []
    detail = "Real firms sell most of their output forward; market.hedge sets that share." * (not hedge)
    if 0 in prices and 0.8 in prices:
        detail = (
            f"The lowest equilibrium is {prices[0]} with no hedge, and {prices[0.8]} with 80% sold forward. {detail}"
        )
    return [(f"{firm} is pivotal in {percent(pivotal[firm])} of periods.", detail.strip())]
