"""Joins a table's date, clock and counting columns into one stamp a row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gridbid.errors import InputError
from gridbid.readers.tables.cells import texts_of
from gridbid.readers.tables.table import Table
from gridbid.readers.time.clocks import DAY_SECONDS, read_clocks
from gridbid.readers.time.stamps import Stamps, read_stamps
from gridbid.readers.time.time_columns import COUNT, TimeColumns
from gridbid.readers.time.time_headers import names_end, offset_named

_USUAL_PERIODS_A_DAY = (24, 48, 96, 144, 288, 1440)


def read_row_times(table: Table, columns: TimeColumns, date_format: str | None, stamp: str | None) -> Stamps | None:
    """Each row's stamp, marked as its interval's start or end. None if the table tells no time."""
    stamps = _dates(table, columns, date_format)
    counting = columns.parts.get("hour") or columns.parts.get("period")
    if columns.clock:
        stamps = _with_clock(table, columns.clock, stamps)
    elif counting:
        stamps = _with_count(table, columns.parts, stamps)
    elif minutes := columns.parts.get("minute"):
        stamps = Stamps(minutes, stamps.days if stamps else None, 60 * _counts(table, minutes))
    if stamps is None:
        return None
    headers = [stamps.column, columns.date or ""]
    offset = next((offset for offset in map(offset_named, headers) if offset is not None), None)
    if stamps.offsets is None and offset is not None:
        stamps = replace(stamps, offsets=np.full(len(stamps.seconds), offset))
    seconds = _midnight_as_day_end(stamps)
    # Days that run from after 00:00 up to 24:00 are stamped at their intervals' ends.
    whole_days = seconds.max() == DAY_SECONDS and seconds.min() > 0 and _first_second(stamps, seconds) < DAY_SECONDS
    ending = names_end(stamps.column) or whole_days
    return replace(stamps, seconds=seconds, marks=stamps.marks or stamp or ("end" if ending else "start"))


def _first_second(stamps: Stamps, seconds: np.ndarray) -> float:
    return float((seconds if stamps.days is None else seconds[stamps.days == stamps.days.min()]).min())


def _midnight_as_day_end(stamps: Stamps) -> np.ndarray:
    """Some tables close each day with 00:00 under that same day's date."""
    seconds = stamps.seconds
    if stamps.days is None or stamps.counted_step:
        return seconds
    same_day, moves = stamps.days[1:] == stamps.days[:-1], np.diff(seconds)
    closing = same_day & (seconds[1:] == 0) & (seconds[:-1] >= DAY_SECONDS - 3600)
    in_order = np.sum(same_day & (moves < 0) & ~closing) <= len(seconds) / 100
    return np.where(np.append(False, closing) & in_order, DAY_SECONDS, seconds)


def _dates(table: Table, columns: TimeColumns, date_format: str | None) -> Stamps | None:
    if columns.date:
        return read_stamps(table, columns.date, date_format, columns.has_time_of_day)
    if not columns.has_dates:
        return None
    parts = pd.DataFrame({part: _counts(table, columns.parts[part]) for part in ("year", "month", "day")})
    days = pd.to_datetime(parts.clip(upper=9999), errors="coerce").to_numpy(dtype="datetime64[s]")
    if np.isnat(days).any():
        position = int(np.isnat(days).argmax())
        date = "-".join(f"{number:g}" for number in parts.iloc[position])
        raise table.error(position, columns.parts["day"], f"{date} is not a year, month and day. Correct it.")
    return Stamps(columns.parts["day"], days, np.zeros(len(days)))


def _with_clock(table: Table, column: str, dates: Stamps | None) -> Stamps:
    codes, texts = pd.factorize(texts_of(table.cells[column]))
    clocks = read_clocks(texts.tolist())
    if (invalid := (np.isnan(clocks.seconds) | (texts == ""))[codes]).any():
        position = int(invalid.argmax())
        raise table.error(position, column, f"'{texts[codes[position]]}' is not a time of day. Write it like 13:45.")
    offsets = None if np.isnan(clocks.offsets).any() or dates is None else clocks.offsets[codes]
    days, zone = (dates.days, dates.zone) if dates else (None, None)
    return Stamps(column, days, clocks.seconds[codes], offsets, zone, "start" if clocks.ranges else None)


def _with_count(table: Table, parts: dict[str, str], dates: Stamps | None) -> Stamps:
    column = parts.get("hour") or parts["period"]
    counts = _counts(table, column)
    days, zone = (dates.days, dates.zone) if dates else (None, None)
    first = 0 if counts.min() == 0 else 1
    if "hour" in parts and "minute" in parts:
        hours = counts - (counts.max() == 24 and first == 1)
        return Stamps(column, days, 3600 * hours + 60 * _counts(table, parts["minute"]), zone=zone)
    if (counts % 1 != 0).any():  # hours with a fraction
        return Stamps(column, days, np.round(60 * counts) * 60, zone=zone)
    if 2300 <= counts.max() <= 2400 and (counts % 100 < 60).all() and (days is not None or len(set(counts)) > 23):
        return Stamps(column, days, 3600 * (counts // 100) + 60 * (counts % 100), zone=zone)  # 2345 is 23:45
    if "hour" in parts and "period" in parts:
        within = _counts(table, parts["period"])
        if within.max() in (2, 4, 6, 12) and within.min() == 1:  # periods within the hour
            step = 3600 / within.max()
            return Stamps(column, days, 3600 * (counts - first) + step * (within - 1), None, zone, "start", step)
        if within.max() > counts.max() + 1 and days is not None:
            return _with_count(table, {"period": parts["period"]}, dates)
    if first == 0 and len(strides := np.diff(np.unique(counts))) > 1 and strides.min() > 1:
        if "hour" in parts:
            return Stamps(column, days, 3600 * counts, zone=zone)
        raise InputError(
            f"{table.name}, column '{column}': goes up by {strides.min():g}, and does not say of what. "
            "Head it 'Hour' or 'Minute', or write clock times."
        )
    hourly = days is None or ("hour" in parts and counts.max() <= 25)
    step = 3600 if hourly else DAY_SECONDS / _periods_a_day(table, column, counts + 1 - first, days)
    # A count from 1 names its interval outright; a count from 0 is a clock, which `stamp` may still move.
    return Stamps(column, days, step * (counts - first), None, zone, "start" if first else None, step)


def _periods_a_day(table: Table, column: str, counts: np.ndarray, days: np.ndarray | None) -> int:
    longest = pd.Series(counts).groupby(days).max()
    for usual in _USUAL_PERIODS_A_DAY:
        # A clock change adds or takes an hour's worth. A larger count is refused later, with its row.
        if (abs(longest - usual) <= usual / 24).mean() >= 0.5 and longest.median() <= usual * 25 / 24:
            return usual
    if len(longest) > 1 and longest.nunique() == 1 and 1440 % longest.iloc[0] == 0:
        return int(longest.iloc[0])
    if longest.max() in _USUAL_PERIODS_A_DAY:
        return int(longest.max())
    raise InputError(
        f"{table.name}, column '{column}': a day has up to {longest.max():g} periods, which does not tell how long "
        "one is. Give whole days, head the column 'Hour' if they are hours, or write clock times."
    )


def _counts(table: Table, column: str) -> np.ndarray:
    codes, texts = pd.factorize(texts_of(table.cells[column]))
    matches = [COUNT.fullmatch(text) for text in texts]
    counts = np.array([float(match[1].replace(",", ".")) if match else np.nan for match in matches])[codes]
    if (invalid := ~(counts < 1e8)).any():
        position = int(invalid.argmax())
        raise table.error(position, column, f"'{texts[codes[position]]}' is not a count of time. Write a whole number.")
    return counts
