"""Puts rows on a regular grid of intervals, and refuses those that do not fit one."""

import numpy as np
import pandas as pd

from gridbid.errors import InputError
from gridbid.readers.tables.cells import texts_of
from gridbid.readers.tables.numbers import holds_numbers
from gridbid.readers.tables.table import Table, quoted
from gridbid.readers.time.time_series import MAX_INTERVALS, TimeSeries, clock_hours
from gridbid.readers.time.timeline import Timeline
from gridbid.readers.time.zones import as_index


def on_grid(
    table: Table, column: str, timeline: Timeline, values: np.ndarray, labels: list[str], dated: bool
) -> TimeSeries:
    """The series from first to last interval. `labels` are the columns that could tell repeated times apart."""
    rows = np.flatnonzero(~np.isnan(timeline.starts))
    rows = rows[np.argsort(timeline.starts[rows], kind="stable")]
    starts, step = timeline.starts[rows], timeline.step
    gaps = np.diff(starts)

    def refuse(place: int, problem: str) -> InputError:
        return table.error(int(rows[place]), column, f"'{table.cells[column].iloc[rows[place]]}' {problem}")

    if (gaps == 0).any():
        place = int((gaps == 0).argmax())
        fix = _repeat_fix(table, rows[starts == starts[place]], labels, mostly=bool(np.mean(gaps == 0) > 0.2))
        raise refuse(place + 1, f"repeats the time of row {table.cells.index[rows[place]]}. {fix}")
    count = int((starts[-1] - starts[0]) // step) + 1
    # One mistyped year would otherwise pass as a long gap.
    widest = int(gaps.argmax()) if len(gaps) else 0
    stray = len(rows) > 10 and widest in (0, len(gaps) - 1) and gaps[widest] > max(300 * 86_400, 20 * step)
    if count > MAX_INTERVALS or stray:
        limit = f", and the limit is {MAX_INTERVALS:,}" if count > MAX_INTERVALS else ""
        raise refuse(
            widest if widest < len(gaps) / 2 else widest + 1,
            f"is {gaps[widest] / 86_400:,.0f} days from its neighbour. The series would have {count:,} intervals"
            f"{limit}. Correct the date, or use a shorter file.",
        )
    if (gaps % step != 0).any():
        phases = pd.Series(starts % step)
        raise refuse(
            int((phases != phases.mode()[0]).argmax()),
            f"is off the {step / 60:g}-minute step of the other rows. Correct it, or give the file one step.",
        )
    slots = ((starts - starts[0]) // step).astype(int)
    regular, instants = np.full(count, np.nan), starts[0] + step * np.arange(count)
    regular[slots] = values[rows]
    index = as_index(instants)
    if timeline.zone is not None:
        index = index.tz_localize("UTC").tz_convert(timeline.zone)
    hours = clock_hours(index)
    if timeline.offsets is not None:
        latest_row = rows[np.searchsorted(slots, np.arange(count), side="right") - 1]
        hours = clock_hours(as_index(instants + timeline.offsets[latest_row]))
    return TimeSeries(pd.Series(regular, index=index if dated else None), step / 60, hours, table.name)


def where_fix(table: Table, rows: np.ndarray, labels: list[str]) -> str | None:
    """Offer the `where` choices that tell these rows apart."""
    choices = {name: list(texts_of(table.cells[name].iloc[rows]).unique()) for name in labels}
    choices = {name: found for name, found in choices.items() if len(found) > 1}
    worded = {name: found for name, found in choices.items() if not holds_numbers(table.cells[name])}
    listed = "; ".join(f"{name} is {quoted(found, 40)}" for name, found in list((worded or choices).items())[:5])
    return f"Keep one series with `where` (--where COLUMN=VALUE): {listed}." if listed else None


def _repeat_fix(table: Table, rows: np.ndarray, labels: list[str], mostly: bool) -> str:
    where = where_fix(table, rows, labels)
    if mostly:
        return where or (
            "Name the column with the time of day in `time_column` (--time-column), or keep one series with "
            "`where` (--where COLUMN=VALUE)."
        )
    return (
        "If the clocks go back there, set `timezone` (--timezone) to the file's zone, such as 'Europe/Berlin'; "
        f"otherwise remove one of the rows. {where or ''}"
    ).strip()
