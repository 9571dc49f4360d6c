"""Tables with one row a day, or one column a day, as one row an interval."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gridbid.readers.tables.cells import kind_of, sample_of
from gridbid.readers.tables.table import Table
from gridbid.readers.time.dates import LEADING_DATE
from gridbid.readers.time.time_columns import TimeColumns
from gridbid.readers.time.time_headers import names_end

VALUES = "values"
_CLOCK_HEADER = re.compile(r"\D*?(\d\d?[:：]\d\d(?::\d\d)?(?: ?[ap]m)?(?: ?[-–~] ?\d\d?:\d\d)?|\d\d? ?[ap]m)(.*)", re.I)
_PACKED_HEADER = re.compile(r"[a-z]{0,2}_?([012]\d)([0-5]\d)", re.I)
_NUMBERED_HEADER = re.compile(r"(\D*?)(\d{1,3})(?:[abx*]| \(\d\))?(\D*)", re.I)


def unfold(table: Table, times: TimeColumns) -> tuple[Table, TimeColumns, str] | None:
    """The long table, its time columns and a header that may state the unit. None if the table is long already."""
    others = [name for name in table.columns if name not in times.every]
    if times.has_time_of_day:
        days = [name for name in others if LEADING_DATE.match(name)]
        if times.has_dates or len(days) < 2:
            return None
        long = _melt(table, dict(zip(days, days, strict=True)), "date in the header", by_row=False)
        return long, replace(times, date="date in the header"), ""
    if clocks := _clock_headers(others):
        header = "time ending" if names_end(next(iter(clocks))) else "time in the header"
        return _melt(table, clocks, header), replace(times, clock=header), next(iter(clocks))
    numbered = _numbered_headers(table)
    if numbered and (times.has_dates or "day" in times.parts):
        parts = {part: name for part, name in times.parts.items() if name not in numbered}
        header = "number in the header"
        return _melt(table, numbered, header), replace(times, parts=parts | {"period": header}), next(iter(numbered))
    return None


def _clock_headers(names: list[str]) -> dict[str, str]:
    clocks = {name: match[1] for name in names if (match := _CLOCK_HEADER.fullmatch(name))}
    if len(clocks) > 1:
        return clocks
    packed = {name: f"{match[1]}:{match[2]}" for name in names if (match := _PACKED_HEADER.fullmatch(name))}
    # Years and bus numbers also have four digits, but do not start the day.
    return packed if len(packed) > 2 and min(packed.values()) <= "01:00" and max(packed.values()) > "12:00" else {}


def _numbered_headers(table: Table) -> dict[str, str]:
    """Headers such as 1 to 24, 'HE01' or 'P96' that count through a whole day."""
    families: dict[tuple[str, str], dict[str, str]] = {}
    for name in table.columns:
        match = _NUMBERED_HEADER.fullmatch(name)
        if match and "time" not in map(kind_of, sample_of(table.cells[name], 3)):
            families.setdefault((match[1].casefold(), match[3].casefold()), {})[name] = match[2]
    for (prefix, _), family in families.items():
        numbers = sorted({int(number) for number in family.values()})
        if prefix == "column ":  # a table without a header
            family = {name: str(position) for position, name in enumerate(family, 1)}
        elif numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers) or re.search("bus|node|zone|area|gen", prefix):
            continue
        if len(numbers) in (24, 25, 48, 50, 96, 100, 288):
            return family
    return {}


def _melt(table: Table, labels: dict[str, str], header: str, by_row: bool = True) -> Table:
    """One row for each cell under the given headers, with its header's label in the new column `header`."""
    rows, columns = (axis.ravel("C" if by_row else "F") for axis in np.indices((len(table.cells), len(labels))))
    long = table.cells.drop(columns=list(labels)).iloc[rows]
    added = {
        header: np.array(list(labels.values()), dtype=object)[columns],
        VALUES: table.cells[list(labels)].to_numpy(dtype=object)[rows, columns],
    }
    cells = long.assign(**{name: pd.Series(cells, index=long.index, dtype=object) for name, cells in added.items()})
    origins = np.array(list(labels), dtype=object)[columns].tolist()
    return replace(table, cells=cells, origins=dict.fromkeys(added, origins))
