"""Numbers as people read them."""

import math
from typing import Any

GAP_KINDS = {"exact": "exact", "estimated": "estimated", "lower_bound": "a lower bound"}


def number(value: float | None, digits: int = 4) -> str:
    """About `digits` significant digits, never in powers of ten."""
    if value is None or not math.isfinite(value):
        return "-"
    if abs(value) < 5e-6:
        return "0"
    decimals = digits - 1 - math.floor(math.log10(abs(value)))
    return f"{value:,.{min(max(decimals, 0), 5)}f}"


def gap_text(outcome: dict[str, Any]) -> str:
    error = f" ± {number(outcome['nash_gap_error'], 2)}" if outcome["nash_gap_error"] else ""
    share = "" if outcome["nash_gap_percent"] is None else f"{number(outcome['nash_gap_percent'], 3)}% of profit; "
    return f"{number(outcome['nash_gap'])}{error} per hour ({share}{GAP_KINDS[outcome['nash_gap_kind']]})"
