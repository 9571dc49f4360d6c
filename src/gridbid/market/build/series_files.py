"""Reading a study's series, each once, and checking that they line up."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridbid.errors import InputError
from gridbid.study.quantities import MOST_PERIODS, SeriesFile

if TYPE_CHECKING:
    from gridbid.readers.time.series import TimeSeries


def identity(given: SeriesFile, is_power: bool) -> str:
    options = given.model_dump(exclude={"file", "scale", "peak"})
    return repr((given.file if isinstance(given.file, str) else id(given.file), options, is_power))


def read_all(wanted: Iterable[tuple[str, SeriesFile, bool]]) -> dict[str, "TimeSeries"]:
    """Each is a dotted key, its settings, and whether it is a power."""
    found: dict[str, TimeSeries] = {}
    tables: dict[tuple, Any] = {}
    first = ""
    for place, given, is_power in wanted:
        if identity(given, is_power) in found:
            continue
        try:
            series = found[identity(given, is_power)] = _read(given, is_power, tables)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        first, reference = first or place, next(iter(found.values()))
        if not _line_up(series, reference):
            raise InputError(
                f"{place} ({_extent(series)}) does not line up with {first} ({_extent(reference)}). "
                "Give them the same `start`, `end` and `timezone`, and use `resample` for the same step."
            )
    return found


def _line_up(one: "TimeSeries", other: "TimeSeries") -> bool:
    starts = [series.values.index[0] for series in (one, other)]
    dated = all(hasattr(start, "tzinfo") for start in starts)
    same_shape = (len(one.values), one.step_minutes) == (len(other.values), other.step_minutes)
    return same_shape and (not dated or starts[0] == starts[1])


def _extent(series: "TimeSeries") -> str:
    return f"{len(series.values):,} periods of {series.step_minutes:g} minutes from {series.values.index[0]}"


def _read(given: SeriesFile, is_power: bool, tables: dict[tuple, Any]) -> "TimeSeries":
    from gridbid.readers.tables.table import read_table
    from gridbid.readers.time.series import read_series

    source = given.file
    if isinstance(source, str):
        if (key := (source, given.sheet, given.encoding)) not in tables:
            tables[key] = read_table(Path(source), sheet=given.sheet, encoding=given.encoding)
        source = tables[key]
    options = given.model_dump(exclude={"file", "start", "end", "fill", "resample", "scale", "peak"})
    series = read_series(source, power=is_power, **options).between(given.start, given.end).filled(given.fill)
    series = series.resampled(given.resample) if given.resample else series
    if len(series.values) > MOST_PERIODS:
        raise InputError(f"has {len(series.values):,} periods, over {MOST_PERIODS:,}. Use `resample`.")
    return series
