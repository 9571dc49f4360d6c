"""A column of dates, with or without times, as days and seconds into the day."""

import datetime
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gridbid.errors import InputError
from gridbid.readers.tables.cells import texts_of
from gridbid.readers.tables.table import Table
from gridbid.readers.time.clocks import read_clocks
from gridbid.readers.time.dates import LEADING_DATE, ORDER_FORMATS, order_in, readings_of

_RANGE_END = re.compile(r"(?: - | ?[–~/] ?|-(?=\d+[./]\d+[./]))\d+[-./]\d.*")
_SERIAL_NUMBER = re.compile(r"[2-7]\d{4}(?:[.,]\d+)?|1\d{9}(?:000|\.0+)?")
_DATE_AS_NUMBER = re.compile(r"(19|2\d)[,.\s]?(\d{3})[,.\s]?(\d{3})(?:[.,]0+)?")
_FORMAT_FIX = "Correct it, or give the spelling with `date_format` (--date-format), such as '%d/%m/%Y %H:%M'."


@dataclass(frozen=True, eq=False)
class Stamps:
    """When each row of a table is, as the table states it."""

    column: str  # the header to blame
    days: np.ndarray | None  # datetime64 midnights; None if the table has no dates
    seconds: np.ndarray  # since that midnight
    offsets: np.ndarray | None = None  # seconds ahead of UTC, where the table says
    zone: datetime.tzinfo | None = None  # of a typed column
    marks: str | None = None  # "start" or "end" where the layout leaves no choice
    counted_step: float | None = None  # seconds, where rows are numbered through the day


def looks_dated(text: str, date_format: str | None, headed_as_time: bool) -> bool:
    """Whether a cell starts with a date. A bare number is one only under a header that says so."""
    if headed_as_time and _SERIAL_NUMBER.fullmatch(text):
        return True
    text = _digits_only(text)
    if LEADING_DATE.match(text):
        return not text.isdigit() or (len(text) in (8, 10, 12, 14) and "01" <= text[4:6] <= "12")
    return _by_format(pd.Series([text]), date_format) is not None


def read_stamps(table: Table, column: str, date_format: str | None, within_days: bool) -> Stamps:
    """Read a dated column. `within_days` says that another column gives the time of day."""
    cells = table.cells[column]
    if cells.dtype.kind == "M":
        if cells.isna().any():
            raise table.error(int(cells.isna().argmax()), column, "the time is missing. Fill it in or drop the row.")
        return _from_typed(column, cells)
    texts = texts_of(cells)
    if _DATE_AS_NUMBER.fullmatch(texts.iloc[0]):
        texts = texts.map(_digits_only)
    typed = _by_format(texts, date_format)
    if typed is None and all(map(_SERIAL_NUMBER.fullmatch, texts)):
        typed = _from_serial_numbers(texts.str.replace(",", ".").astype(float))
    if typed is not None:
        return _from_typed(column, typed)
    order = order_in(date_format) if date_format else None
    if date_format and not order:
        raise InputError(f"{table.name}: `date_format` '{date_format}' does not fit '{texts.iloc[0]}'. {_FORMAT_FIX}")

    def refuse(bad: np.ndarray, problem: str) -> InputError:
        return table.error(int(bad.argmax()), column, f"'{texts.iloc[int(bad.argmax())]}' {problem}")

    # A year has few distinct dates and few distinct times of day, so each is read once.
    parts = np.array([_split(text) for text in texts.tolist()], dtype=object)
    (date_codes, dates), (clock_codes, clock_texts) = pd.factorize(parts[:, 0]), pd.factorize(parts[:, 1])
    clocks = read_clocks(clock_texts.tolist())
    readings = readings_of(dates.tolist(), order, within_days or len(clock_texts) > 1)
    days, seconds = next(iter(readings.values()))[date_codes], clocks.seconds[clock_codes]
    if (invalid := np.isnat(days) | np.isnan(seconds)).any():
        raise refuse(invalid, f"is not a date and time that fits the rest of the column. {_FORMAT_FIX}")
    if len(readings) > 1:
        formats = " or ".join(f"'{ORDER_FORMATS[each]}'" for each in readings)
        differing = days != list(readings.values())[1][date_codes]
        raise refuse(differing, f"may have the day or the month first. Set `date_format` (--date-format) to {formats}.")
    offsets = clocks.offsets[clock_codes]
    stated = ~np.isnan(offsets)
    # 'GMT' in winter beside 'BST' in summer are names of one local clock, not offsets.
    if stated.any() and not stated.all() and not texts[stated].str.contains("GMT").all():
        raise refuse(~stated, "has no offset from UTC, but other rows do. Give every row one, or none.")
    return Stamps(column, days, seconds, offsets if stated.all() else None, marks="start" if clocks.ranges else None)


def _digits_only(text: str) -> str:
    """Undo a spreadsheet's number format on a date such as 20120101."""
    match = _DATE_AS_NUMBER.fullmatch(text)
    return "".join(match.groups()) if match else text


def _split(text: str) -> tuple[str, str]:
    match = LEADING_DATE.match(text)
    if not match:
        return "", ""
    rest = text[match.end() :]
    if len(rest) > 14 and (end := _RANGE_END.search(rest)):
        rest = rest[: end.start()] + " - "
    return match[1], rest


def _by_format(texts: pd.Series, date_format: str | None) -> pd.Series | None:
    if not date_format or "%" not in date_format:
        return None
    if "%z" in date_format.lower() and LEADING_DATE.match(texts.iloc[0]):
        return None  # pandas would lose the local clock where offsets vary.
    try:
        times = pd.to_datetime(texts, format=date_format, utc="%z" in date_format.lower())
    except (ValueError, re.error):
        return None
    return None if times.isna().any() else times


def _from_serial_numbers(numbers: pd.Series) -> pd.Series:
    """Spreadsheet days since 1900, or Unix seconds or milliseconds."""
    if numbers.max() < 1e5:
        # A spreadsheet shows too few decimals to give the second.
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("min")
    return pd.to_datetime(numbers.where(numbers < 1e11, numbers / 1000), unit="s", utc=True)


def _from_typed(column: str, times: pd.Series) -> Stamps:
    wall = times.dt.tz_localize(None).dt.round("s").to_numpy(dtype="datetime64[s]")
    days = wall.astype("datetime64[D]").astype("datetime64[s]")
    offsets = None
    if times.dt.tz is not None:
        offsets = (wall - times.dt.tz_convert(None).dt.round("s").to_numpy(dtype="datetime64[s]")).astype(float)
    return Stamps(column, days, (wall - days).astype(float), offsets, times.dt.tz)
