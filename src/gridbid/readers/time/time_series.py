"""A series on a regular grid of intervals."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from gridbid.errors import InputError

MAX_INTERVALS = 2_000_000


def clock_hours(index: pd.DatetimeIndex) -> np.ndarray:
    """The local time of day, in hours."""
    return index.tz_localize(None).to_numpy(dtype="datetime64[s]").astype(np.int64) % 86_400 / 3600


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """One value an interval, in MW if it is a power, with NaN at gaps."""

    values: pd.Series  # by interval start, or numbered from 0 if the source has no dates
    step_minutes: float
    hours: np.ndarray  # the local clock hour at which each interval starts
    source: str = "the series"  # names it in errors

    def summary(self) -> dict[str, Any]:
        """What `gridbid series` prints. Gaps are left out of the statistics."""
        first = self.values.index[0]
        return {
            "intervals": len(self.values),
            "missing": int(self.values.isna().sum()),
            "step_minutes": int(self.step_minutes) if self.step_minutes % 1 == 0 else float(self.step_minutes),
            "start": first.isoformat() if isinstance(first, pd.Timestamp) else None,
            "mean_mw": float(self.values.mean()),
            "min_mw": float(self.values.min()),
            "max_mw": float(self.values.max()),
        }

    def between(self, start: Any, end: Any) -> "TimeSeries":
        """The intervals that begin from `start` up to, but not at, `end`. Either may be None."""
        index, kept = self.values.index, np.ones(len(self.values), bool)
        for name, given in ("start", start), ("end", end):
            if given is None:
                continue
            if not isinstance(index, pd.DatetimeIndex):
                raise InputError(f"{self.source}: has no dates, so `{name}` cannot cut it. Leave `{name}` out.")
            try:
                time = pd.to_datetime(str(given), format="ISO8601")
                before = (index if time.tz else index.tz_localize(None)) < time
            except (ValueError, TypeError):
                raise InputError(
                    f"{self.source}: `{name}` is '{given}'. Write it as 2024-03-01 or 2024-03-01 06:00."
                ) from None
            kept &= before == (name == "end")
        if not kept.any():
            raise InputError(f"{self.source}: runs from {index[0]} to {index[-1]}, so `start` and `end` leave nothing.")
        return replace(self, values=self.values[kept], hours=self.hours[kept])

    def filled(self, how: Literal["interpolate", "previous"] | None) -> "TimeSeries":
        """The series without gaps. A gap at either end takes the nearest value."""
        if how not in (None, "interpolate", "previous"):
            raise InputError(f"{self.source}: `fill` is '{how}'. It must be 'interpolate' or 'previous'.")
        gaps = self.values.isna().to_numpy()
        if not gaps.any():
            return self
        if how is None:
            first = self.values.index[gaps.argmax()]
            place = first.isoformat() if isinstance(first, pd.Timestamp) else f"interval {first + 1}"
            raise InputError(
                f"{self.source}: there is no value for {gaps.sum():,} of {len(gaps):,} intervals; the first gap is at "
                f"{place}. Set `fill` to 'interpolate' or 'previous', or complete the data."
            )
        values = self.values.interpolate() if how == "interpolate" else self.values.ffill()
        return replace(self, values=values.bfill())

    def resampled(self, minutes: float) -> "TimeSeries":
        """Means over longer steps, or repeats over shorter ones, so that energy is kept."""
        ratio = max(minutes / self.step_minutes, self.step_minutes / minutes) if 0 < minutes < math.inf else 0.5
        if not math.isclose(ratio, round(ratio)):
            raise InputError(
                f"{self.source}: cannot `resample` {self.step_minutes:g}-minute steps to {minutes:g} minutes. "
                f"Choose a whole multiple or a whole fraction of {self.step_minutes:g}."
            )
        if round(ratio) == 1:
            return self
        if minutes > self.step_minutes:
            return self._coarser(round(ratio), minutes)
        return self._finer(round(ratio), minutes)

    def _coarser(self, size: int, minutes: float) -> "TimeSeries":
        """Steps begin on the clock's multiples, and one that holds a gap is a gap."""
        on_the_clock = 1440 % minutes == 0
        lead = round(self.hours[0] * 60 % minutes / self.step_minutes) % size if on_the_clock else 0
        if lead or len(self.values) % size:
            raise InputError(
                f"{self.source}: cannot `resample` to {minutes:g} minutes, as the series "
                f"{'starts' if lead else 'ends'} part of the way through such a step. "
                + ("If its stamps are interval ends, set `stamp` to 'end'; otherwise trim" if lead else "Trim")
                + " it to whole steps."
            )
        dated = isinstance(self.values.index, pd.DatetimeIndex)
        means = self.values.to_numpy().reshape(-1, size).mean(axis=1)
        values = pd.Series(means, index=self.values.index[::size] if dated else None)
        return TimeSeries(values, float(minutes), self.hours[::size], self.source)

    def _finer(self, parts: int, minutes: float) -> "TimeSeries":
        count = len(self.values) * parts
        if count > MAX_INTERVALS:
            raise InputError(
                f"{self.source}: `resample` to {minutes:g} minutes makes {count:,} intervals, and the limit is "
                f"{MAX_INTERVALS:,}. Choose a longer step."
            )
        index = None
        if isinstance(self.values.index, pd.DatetimeIndex):
            index = self.values.index[0] + pd.to_timedelta(np.arange(count) * minutes, unit="min")
        hours = (self.hours[:, None] + np.arange(parts) * minutes / 60).ravel() % 24
        values = pd.Series(np.repeat(self.values.to_numpy(), parts), index=index)
        return TimeSeries(values, float(minutes), hours, self.source)
