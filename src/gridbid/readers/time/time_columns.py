"""Finds the columns that say when each row is."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from gridbid.errors import InputError
from gridbid.readers.tables.cells import kind_of, sample_of, text_of
from gridbid.readers.tables.table import Table, quoted
from gridbid.readers.time import time_headers
from gridbid.readers.time.dates import LEADING_DATE
from gridbid.readers.time.stamps import looks_dated

_CLOCK = re.compile(r"\d\d?(?:[:：]\d\d|[h时点時]|\s?[ap]m|\s?[-–~]\s?\d)|[上下]午|t\d{4}$", re.I)
_WHOLE_DAY = re.compile(r"(\d{5}|\d\d\D?\d{3}\D?\d{3})([.,]0+)?")  # a spreadsheet's day number, or 20120101 as a number
COUNT = re.compile(r"(?:[a-z第]{1,6}[ _]?)?(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?) ?(?:[abx*点时]|dst)?", re.I)


@dataclass(frozen=True)
class TimeColumns:
    """The columns in use, and every column that tells time and so holds no values."""

    date: str | None = None
    clock: str | None = None
    parts: dict[str, str] = field(default_factory=dict)  # year, month, day, hour, minute, period
    every: frozenset[str] = frozenset()
    date_has_clock: bool = False

    @property
    def has_dates(self) -> bool:
        return self.date is not None or {"year", "month", "day"} <= set(self.parts)

    @property
    def has_time_of_day(self) -> bool:
        return self.date_has_clock or self.clock is not None or bool({"hour", "minute", "period"} & set(self.parts))


def find_time_columns(
    table: Table, values: Collection[str], time_column: str | None, date_format: str | None, stamp: str | None
) -> TimeColumns:
    """Sort the columns other than `values` by what they hold, and keep one way of telling time."""
    chosen = table.find(time_column, "time_column") if time_column is not None else None
    samples = {name: [text_of(cell) for cell in sample_of(table.cells[name], 30)] for name in table.columns}
    samples = {name: texts for name, texts in samples.items() if name not in values or name == chosen}

    def mostly(name: str, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(text)) for text in samples[name]) > len(samples[name])

    def is_dated(name: str) -> bool:
        headed = name == chosen or time_headers.names_time(name)
        if not headed and name != table.columns[0] and mostly(name, lambda text: kind_of(text) == "number"):
            return False
        return mostly(name, lambda text: looks_dated(text, date_format, headed))

    dated = [name for name in samples if is_dated(name)]
    clocks = [name for name in samples if name not in dated and mostly(name, _CLOCK.match)]
    counts: dict[str, list[str]] = {}
    for name in samples:
        if name in dated or name in clocks:
            continue
        part, timely = time_headers.part_named(name), name == chosen or time_headers.names_time(name)
        if mostly(name, COUNT.fullmatch) and (part or name == chosen or (timely and " " not in name.split(" (")[0])):
            counts.setdefault(part or "period", []).append(name)
        elif name == chosen or (timely and not dated and mostly(name, _unread_time)):
            dated.append(name)  # Reading it then names the first cell that is no date.
    every = frozenset([*dated, *clocks, *(name for names in counts.values() for name in names)])

    def best(names: list[str], *first: Callable[[str], bool]) -> str | None:
        return chosen if chosen in names else _best(table, names, stamp, first)

    def has_clock(name: str) -> bool:
        return _has_clock(table, name, samples[name])

    if chosen in every and chosen not in dated:
        dated = [name for name in dated if not has_clock(name)] or dated
        clocks = [chosen] if chosen in clocks else []
    date = best(dated, has_clock)
    if date is not None and has_clock(date) and chosen in (None, date):
        return TimeColumns(date, every=every, date_has_clock=True)
    if date is not None and chosen in (None, date) and len(table.cells) > 2 and table.cells[date].is_unique:
        # With one row a day, a column such as 'Peak hour' is data.
        return TimeColumns(date, every=every - {*counts.get("hour", ()), *counts.get("period", ())})
    parts = {part: best(names) or names[0] for part, names in counts.items()}
    return TimeColumns(date, best(clocks), parts, every)


def _unread_time(text: str) -> bool:
    return kind_of(text) != "number" and len(re.findall(r"\d+", text)) > 1


def _has_clock(table: Table, name: str, sample: list[str]) -> bool:
    """Whether the time of day varies: spreadsheets write a plain date with midnight after it."""
    cells = table.cells[name]
    if cells.dtype.kind == "M":
        return bool((cells.dt.hour.nunique() > 1) or (cells.dt.minute.nunique() > 1))
    texts = sample + [text_of(cell) for cell in cells.iloc[:50].tolist()]
    matches = [match for match in map(LEADING_DATE.match, texts) if match]
    if not matches:
        return not all(_WHOLE_DAY.fullmatch(text) for text in sample)
    return len({re.split(r"\+| - |(?<=:\d\d)-", match.string[match.end() :])[0] for match in matches}) > 1


def _best(table: Table, names: list[str], stamp: str | None, first: tuple[Callable[[str], bool], ...]) -> str | None:
    """Narrow several time columns to one by each preference in turn."""
    if len(names) < 2:
        return names[0] if names else None
    preferences: list[Callable[[str], bool]] = [
        lambda name: not time_headers.names_bookkeeping(name),
        *first,
        lambda name: time_headers.offset_named(name) == 0,
        time_headers.names_end if stamp == "end" else time_headers.names_start,
        lambda name: not time_headers.names_end(name),
        lambda name: table.cells[name].nunique() > 1,
        lambda name: bool(re.search(r":\d\d ?(Z|[+-]\d\d:?\d\d)$", text_of(table.cells[name].iloc[0]))),
    ]
    for preferred in preferences:
        names = [name for name in names if preferred(name)] or names
    if not all(table.cells[name].equals(table.cells[names[0]]) for name in names):
        raise InputError(
            f"{table.name}: several columns hold times. Pick one with `time_column` (--time-column): {quoted(names)}."
        )
    return names[0]
