"""Turns stamps into the instants at which intervals start, through clock changes."""

import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from gridbid.readers.tables.table import Table
from gridbid.readers.time.clocks import DAY_SECONDS
from gridbid.readers.time.stamps import Stamps
from gridbid.readers.time.zones import fixed_zone, to_instants


class Timeline(NamedTuple):
    starts: np.ndarray  # seconds since 1970, UTC if there is a zone; NaN for a blank row at a time that never was
    step: float  # seconds
    zone: datetime.tzinfo | None
    offsets: np.ndarray | None = None  # each row's, where they vary and no zone explains them


def place_rows(table: Table, stamps: Stamps, blank: np.ndarray, zone: datetime.tzinfo | None) -> Timeline:
    """When each row's interval starts. `blank` marks the rows without a value."""
    midnights = _undated_midnights(stamps) if stamps.days is None else stamps.days.astype(np.int64).astype(float)
    wall = midnights + stamps.seconds
    zone = zone or stamps.zone
    stated = wall if stamps.offsets is None else wall - stamps.offsets
    step = stamps.counted_step or _commonest_step(stated)
    shift = step if stamps.marks == "end" else 0.0
    if stamps.days is None:
        return Timeline(wall - shift, step, None)
    if _commonest_step(wall) >= DAY_SECONDS and not stamps.counted_step:
        # Local days differ in length, so daily values stay on the calendar.
        daily = stated if len(np.unique(stated % DAY_SECONDS)) < len(np.unique(wall % DAY_SECONDS)) else wall
        return Timeline(daily - shift, _commonest_step(daily), None)
    if stamps.offsets is not None:
        first_offset = stamps.offsets[stated.argmin()]
        return Timeline(stated - shift, step, zone or fixed_zone(first_offset), None if zone else stamps.offsets)
    if zone is None:
        if stamps.counted_step:
            return Timeline(
                _within_day(table, stamps, wall - shift, blank, np.full(len(wall), DAY_SECONDS)), step, None
            )
        return Timeline(wall - shift, step, None)

    # Reading backwards restores the order of a repeated hour in a table that has the newest row first.
    order = slice(None, None, -1 if _runs_backwards(wall) else 1)
    by_clock = to_instants((wall - shift)[order], zone)[order]
    if stamps.counted_step:
        day_starts, day_ends = (_day_starts(midnights + days * DAY_SECONDS, zone) for days in (0, 1))
        elapsed = day_starts + stamps.seconds - shift
        overflows = (stamps.seconds >= day_ends - day_starts) & ~blank
        # Some tables number the hours by the clock instead: 1, 2, 4 in spring and 1, 2, 2, 3 in autumn.
        numbered_by_clock = (overflows.any() or not _fits(elapsed, blank)) and stamps.seconds.max() < DAY_SECONDS
        if not numbered_by_clock:
            return Timeline(_within_day(table, stamps, elapsed, blank, day_ends - day_starts), step, zone)
    if not _fits(by_clock, blank) and (shift or stamps.counted_step):
        # Ends may be what the clock showed at that moment: the hour after 01:00 in spring ends at 03:00.
        by_end = to_instants((wall - shift + step)[order], zone)[order] - step
        by_clock = by_end if _fits(by_end, blank) else by_clock
    if (skipped := np.isnan(by_clock) & ~blank).any():
        position = int(skipped.argmax())
        raise table.error(
            position,
            stamps.column,
            f"the interval from {pd.Timestamp((wall - shift)[position], unit='s')} has a value, but clocks in {zone} "
            "skip that time. If the file ignores summer time, set `timezone` (--timezone) to a fixed offset such as "
            "'UTC+1'; if its stamps are interval ends, set `stamp` (--stamp) to 'end'.",
        )
    return Timeline(by_clock, step, zone)


def _fits(starts: np.ndarray, blank: np.ndarray) -> bool:
    return not np.isnan(starts[~blank]).any() and pd.Index(starts[~blank]).is_unique


def _commonest_step(times: np.ndarray) -> float:
    gaps, counts = np.unique(np.diff(np.unique(times)), return_counts=True)
    return float(gaps[counts.argmax()]) if len(gaps) else 3600.0


def _runs_backwards(times: np.ndarray) -> bool:
    moves = np.diff(times)
    return bool(np.sum(moves < 0) > np.sum(moves > 0))


def _undated_midnights(stamps: Stamps) -> np.ndarray:
    """Without dates, a new day begins each time that the clock falls back by most of its range."""
    direction = -1 if _runs_backwards(stamps.seconds) else 1
    wraps = direction * np.diff(stamps.seconds) < -np.ptp(stamps.seconds) / 2
    # A count of periods may run longer than a day before it starts again.
    cycle = max(DAY_SECONDS, stamps.seconds.max() + stamps.counted_step) if stamps.counted_step else DAY_SECONDS
    return direction * cycle * np.append(0.0, np.cumsum(wraps))


def _day_starts(midnights: np.ndarray, zone: datetime.tzinfo) -> np.ndarray:
    days, codes = np.unique(midnights, return_inverse=True)
    starts = to_instants(days, zone)
    return np.where(np.isnan(starts), to_instants(days + 3600, zone), starts)[codes]  # Some zones skip midnight.


def _within_day(table: Table, stamps: Stamps, starts: np.ndarray, blank: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Drop blank periods past their day's end, and refuse those with a value."""
    late = stamps.seconds >= lengths
    if (late & ~blank).any():
        position = int((late & ~blank).argmax())
        raise table.error(
            position,
            stamps.column,
            f"'{table.cells[stamps.column].iloc[position]}' is past the end of a {lengths[position] / 3600:g}-hour "
            "day. If the clocks change then, set `timezone` (--timezone) to the file's zone, such as 'Europe/London'.",
        )
    return np.where(late, np.nan, starts)
