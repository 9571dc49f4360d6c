"""The one reader of time series, for every operator's layout."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from gridbid.errors import InputError
from gridbid.readers.tables.cells import plain
from gridbid.readers.tables.numbers import holds_numbers, read_numbers
from gridbid.readers.tables.table import Table, read_table
from gridbid.readers.tables.units import MW
from gridbid.readers.time import wide
from gridbid.readers.time.grid import on_grid, where_fix
from gridbid.readers.time.row_times import read_row_times
from gridbid.readers.time.time_columns import find_time_columns
from gridbid.readers.time.time_headers import names_time, part_named
from gridbid.readers.time.time_series import MAX_INTERVALS, TimeSeries
from gridbid.readers.time.timeline import Timeline, place_rows
from gridbid.readers.time.value_columns import only_value_column, unit_of
from gridbid.readers.time.zones import find_zone

__all__ = ["TimeSeries", "read_series"]


def read_series(
    source: Path | pd.Series | pd.DataFrame | Table,
    *,
    column: Sequence[str] = (),
    where: Mapping[str, str] | None = None,
    unit: str | None = None,
    timezone: str | None = None,
    stamp: Literal["start", "end"] | None = None,
    time_column: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    power: bool = True,
) -> TimeSeries:
    """Read a CSV, XLSX or Parquet file, or a pandas object, as one regular series.

    Several columns are summed. With `power`, values become MW; without it, as for costs, they stay as written.
    Whatever the table leaves ambiguous raises an InputError that names the option that settles it.
    """
    table = source if isinstance(source, Table) else read_table(source, sheet=sheet, encoding=encoding)
    table = table.keep(where or {})
    marks = None if stamp is None else plain(stamp)
    if marks not in (None, "start", "end"):
        raise InputError(f"{table.name}: `stamp` is '{stamp}'. It must be 'start' or 'end'.")
    if unit is not None and not power:
        raise InputError(f"{table.name}: `unit` is for power and energy only. Leave it out, or use `scale`.")
    zone = None if timezone is None else find_zone(timezone, table.name)
    names = [table.find(name) for name in ([column] if isinstance(column, str) else column)]
    if len(set(names)) < len(names):
        raise InputError(f"{table.name}: `column` names '{max(names, key=names.count)}' twice. Name it once.")
    if not names and isinstance(source, pd.Series):
        names = table.columns[-1:]

    times = find_time_columns(table, names, time_column, date_format, marks)
    headers = names
    if not names and (unfolded := wide.unfold(table, times)):
        table, times, header = unfolded
        names, headers = [wide.VALUES], [header]
    elif not names:
        names = headers = [only_value_column(table, times.every | {table.find(name) for name in where or {}})]
    units = [unit_of(table, header, unit) if power else MW for header in headers]
    numbers = [_values(table, name, decimal) for name in names]

    stamps = read_row_times(table, times, date_format, marks)
    if stamps is None:
        if len(table.cells) > MAX_INTERVALS:
            raise InputError(f"{table.name}: has over {MAX_INTERVALS:,} intervals, the limit. Use a shorter file.")
        timeline = Timeline(3600.0 * np.arange(len(table.cells)), 3600.0, None)
    else:
        timeline = place_rows(table, stamps, np.isnan(np.fmax.reduce(numbers)), zone)
    labels = [name for name in table.columns if name not in {*times.every, *names, stamps and stamps.column}]
    if stamps is not None and stamps.days is None:
        _refuse_stacked_days(table, stamps.seconds, labels)
    if stamps is not None and any(each.energy for each in units):
        _refuse_changing_step(table, stamps.column, timeline)
    values = np.sum([each.to_mw(timeline.step / 60) * part for each, part in zip(units, numbers, strict=True)], axis=0)
    if np.isnan(values).all():
        raise InputError(f"{table.name}: no row has a value in every `column`. Leave out the ones with gaps.")
    dated = stamps is not None and stamps.days is not None
    return on_grid(table, stamps.column if stamps else names[0], timeline, values, labels, dated)


def _values(table: Table, name: str, decimal: str | None) -> np.ndarray:
    numbers = read_numbers(table, name, decimal)
    if np.isnan(numbers).all():
        raise InputError(f"{table.name}, column '{name}': holds no numbers. Pick another with `column` (--column).")
    return numbers


def _refuse_stacked_days(table: Table, seconds: np.ndarray, labels: list[str]) -> None:
    """Without dates, one zone's day under another's would pass for two days."""
    worded = [name for name in labels if not (holds_numbers(table.cells[name]) or names_time(name) or part_named(name))]
    rows = np.flatnonzero(seconds == seconds[0])
    if fix := where_fix(table, rows, worded):
        raise InputError(f"{table.name}, row {table.cells.index[rows[1]]}: repeats a time, and has no date. {fix}")


def _refuse_changing_step(table: Table, column: str, timeline: Timeline) -> None:
    """An hour's MWh among quarter-hours would pass for four times the power, followed by gaps."""
    rows = np.argsort(timeline.starts)
    gaps = np.diff(timeline.starts[rows])
    longer = (gaps[1:] == gaps[:-1]) & (gaps[1:] > timeline.step)
    if len(longer) >= 4 and (runs := np.convolve(longer, np.ones(4), "valid") == 4).any():
        raise table.error(
            int(rows[runs.argmax()]),
            column,
            f"rows are {gaps[runs.argmax()] / 60:g} minutes apart here and {timeline.step / 60:g} elsewhere, so their "
            "energies cannot be compared. Give the file one step.",
        )
