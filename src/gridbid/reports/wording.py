"""Numbers as people read them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from gridbid.equilibrium.collusion.verdict import MEANINGS

GAP_KINDS = {"exact": "exact", "estimated": "estimated", "lower_bound": "a lower bound"}


def number(value: float | None, digits: int = 4) -> str:
    """About `digits` significant digits, never in powers of ten."""
    if value is None or not math.isfinite(value):
        return "-"
    if abs(value) < 5e-6:
        return "0"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{min(max(decimals, 0), 5)}f}"


def signed(change: float, beside: float) -> str:
    """A change, which is 0 if it would not show in the figure that it is `beside`."""
    return "0" if abs(change) < 5e-5 * abs(beside) else "+" * (change > 0) + number(change, 3)


def gap_text(outcome: dict[str, Any]) -> str:
    error = f" ± {number(outcome['nash_gap_error'], 2)}" if outcome["nash_gap_error"] else ""
    share = "" if outcome["nash_gap_percent"] is None else f"{number(outcome['nash_gap_percent'], 3)}% of profit; "
    return f"{number(outcome['nash_gap'])}{error} per hour ({share}{GAP_KINDS[outcome['nash_gap_kind']]})"


def interval_text(found: dict[str, Any], signed: bool = False) -> str:
    """A mean and the reach of its interval."""
    sign = "+" * (signed and (found["mean"] or 0) > 0)
    mean, digits = found["mean"], 3 if signed else 4
    if found["low"] is None:
        return f"{sign}{number(mean, digits)}"
    reach = found["high"] - mean
    if reach > 0 and mean:
        digits = min(digits, 2 + math.floor(math.log10(abs(mean))) - math.floor(math.log10(reach)))
    return f"{sign}{number(mean, digits)} ± {number(reach, 2)}"


def collusion_lines(found: dict[str, Any]) -> list[tuple[str, str]]:
    """Headlines, each with its detail."""
    total, counts = len(found["seeds"]), sorted(found["verdicts"].items(), key=lambda entry: -entry[1])
    lines = [
        (f"{name.replace('_', ' ').capitalize()} in {count} of {counted(total, 'seed')}.", MEANINGS[name])
        for name, count in counts
        if count
    ]
    if found["profit_index"]["mean"] is None:
        return [
            *lines,
            ("There is no profit index.", found["benchmarks"].get("refused", "A cartel earns no more than Nash.")),
        ]
    controls = [
        f"With {name.replace('_', ' ')}: {interval_text(control['profit_index'])}"
        + (" (the run itself)." if control["is_the_run_itself"] else ".")
        for name, control in found["controls"].items()
    ]
    return [*lines, (f"The profit index is {interval_text(found['profit_index'])}.", " ".join(controls))]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{number(100 * share, 3 if abs(share) >= 0.1 else 2)}%"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def span(values: Iterable[float | None], digits: int = 4) -> str:
    """From the least to the most, or one number if they read the same."""
    known = [value for value in values if value is not None]
    low, high = (number(end(known, default=None), digits) for end in (min, max))
    return low if low == high else f"{low} to {high}"


def seeds_text(outcomes: Sequence[dict[str, Any]], most: int = 8) -> str:
    return f"seed{'s' * (len(outcomes) > 1)} {listed((outcome['seed'] for outcome in outcomes), most)}"
