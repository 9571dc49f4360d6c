"""Means over seeds, with Student's 95% intervals."""

from collections.abc import Sequence

import numpy as np

CONFIDENCE = 0.95
Interval = dict[str, float | None]


def interval(values: Sequence[float | None]) -> Interval:
    """One seed gives no interval; a seed without the value gives no mean, since leaving it out would bias it."""
    from scipy.special import stdtrit

    if not len(values) or any(value is None for value in values):
        return {"mean": None, "low": None, "high": None}
    known, count = np.array(values, float), len(values)
    if count == 1:
        return {"mean": float(known[0]), "low": None, "high": None}
    reach = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * known.std(ddof=1) / count**0.5
    return {"mean": float(known.mean()), "low": float(known.mean() - reach), "high": float(known.mean() + reach)}


def paired_difference(values: Sequence[float | None], baseline: Sequence[float | None]) -> Interval:
    """Seed by seed, so that what the seeds' draws have in common cancels."""
    pairs = zip(values, baseline, strict=True)
    return interval([None if one is None or other is None else one - other for one, other in pairs])


def excludes_zero(found: Interval) -> bool:
    return found["low"] is not None and found["high"] is not None and (found["low"] > 0 or found["high"] < 0)
