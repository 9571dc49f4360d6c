"""From a study's loads, costs and availabilities to one table of periods."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridbid.errors import InputError
from gridbid.games.market.model import Quantities
from gridbid.study.quantities import MOST_PERIODS, Cycle, SeriesFile, Uniform

if TYPE_CHECKING:
    from gridbid.readers.series import TimeSeries

EVERYONE, NOBODY = -2, -1
MOST_TABLE_VALUES = 100_000_000


class Item(NamedTuple):
    place: str  # its dotted key
    given: Any
    seen_by: int  # a firm, EVERYONE or NOBODY
    is_power: bool = False
    allowed: tuple[float, float] = (-np.inf, np.inf)


class Timeline:
    """Collects the distinct columns and the random draws of a study's quantities."""

    def __init__(self, items: Sequence[Item], periods: int | None, calm: bool) -> None:
        self.calm, self.is_calmed = calm, False
        self.series = _read_all(items)
        first = next(iter(self.series.values()), None)
        lists = [item for item in items if isinstance(item.given, list)]
        if first is None:
            self.periods = periods or (len(lists[0].given) if lists else 24)
            self.hours = np.arange(self.periods) % 24.0
        else:
            one_day = max(1, round(24 * 60 / first.step_minutes))
            self.periods = min(periods or (len(lists[0].given) if lists else one_day), len(first.hours))
            self.hours = np.asarray(first.hours, float)
        self.step_minutes = 60.0 if first is None else first.step_minutes
        index = None if first is None else first.values.index
        self.times = tuple(index.astype(str)) if hasattr(index, "tz") and index is not None else ()
        for item in lists:
            if len(item.given) not in (self.periods, len(self.hours)):
                raise InputError(
                    f"{item.place} lists {len(item.given)} values, but an episode has {self.periods} periods. "
                    "Give one value a period, or set market.periods."
                )
        self.columns = {b"": (0, np.ones(len(self.hours)))}
        self.per_episode, self.seen_by = [True], [EVERYONE]

    @property
    def table(self) -> np.ndarray:
        return np.stack([values for _, values in self.columns.values()], axis=1)

    def add(self, items: Sequence[Item]) -> Quantities:
        rows = np.array([self._add(item) for item in items], float).reshape(-1, 6).T
        return Quantities(rows[0].astype(int), rows[1], rows[2].astype(int), *rows[3:])

    def _add(self, item: Item) -> tuple[float, ...]:
        given, spread, reach = item.given, 0.0, 0.0
        values: Any = given
        if isinstance(given, list):
            values = np.resize(given, len(self.hours))
        elif isinstance(given, Cycle):
            values = given.mean + given.daily_swing * np.cos((self.hours - given.peak_hour) * (np.pi / 12))
            spread = given.noise
        elif isinstance(given, Uniform):
            values, spread = sum(given.uniform) / 2, (given.uniform[1] - given.uniform[0]) / 2
            reach = spread
        elif isinstance(given, SeriesFile):
            values = _scaled(self.series[_identity(item)].values.to_numpy(), given, item.place)
        least, most = (values, values) if isinstance(values, float | int) else (values.min(), values.max())
        _check(item, least - reach, most + reach)
        column = self._column(values, item.place) if most > least else 0
        factor = 1.0 if column else least
        if self.calm or not spread:
            self.is_calmed |= spread > 0
            return column, factor, 0, 0.0, least, most
        self.per_episode.append(isinstance(given, Uniform))
        self.seen_by.append(item.seen_by)
        reach = reach or 3 * spread
        lowest = max(least - reach, 0) if least >= 0 and isinstance(given, Cycle) else least - reach
        return column, factor, len(self.seen_by) - 1, spread, lowest, min(most + reach, item.allowed[1])

    def _column(self, values: np.ndarray, place: str) -> int:
        if len(self.columns) * len(values) > MOST_TABLE_VALUES:
            raise InputError(f"{place}: the study's series hold over {MOST_TABLE_VALUES:,} values. Use `resample`.")
        return self.columns.setdefault(values.tobytes(), (len(self.columns), values))[0]


def _check(item: Item, least: float, most: float) -> None:
    low, high = item.allowed
    if least < low - 1e-12 or most > high + 1e-12:
        allowed = f"at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
        hint = " Use `scale` or `peak` on the series." if isinstance(item.given, SeriesFile) else ""
        raise InputError(f"{item.place} should be {allowed}, but reaches {least if least < low else most:g}.{hint}")


def _scaled(values: np.ndarray, given: SeriesFile, place: str) -> np.ndarray:
    if given.peak is None:
        return values * (1 if given.scale is None else given.scale)
    if values.max() <= 0:
        raise InputError(f"{place}: the series has no positive value to scale to `peak`. Use `scale`.")
    return values / values.max() * given.peak


def _identity(item: Item) -> str:
    file = item.given.file
    options = item.given.model_dump(exclude={"file", "scale", "peak"})
    return repr((file if isinstance(file, str) else id(file), options, item.is_power))


def _read_all(items: Sequence[Item]) -> dict[str, "TimeSeries"]:
    found: dict[str, TimeSeries] = {}
    first = ""
    for item in items:
        if isinstance(item.given, SeriesFile) and _identity(item) not in found:
            series = found[_identity(item)] = _read(item)
            first, reference = first or item.place, next(iter(found.values()))
            if not _line_up(series, reference):
                raise InputError(
                    f"{item.place} ({_extent(series)}) does not line up with {first} ({_extent(reference)}). "
                    "Give them the same span and `timezone`, and use `resample` for the same step."
                )
    return found


def _line_up(one: "TimeSeries", other: "TimeSeries") -> bool:
    starts = [series.values.index[0] for series in (one, other)]
    dated = all(hasattr(start, "tzinfo") for start in starts)
    same_shape = (len(one.values), one.step_minutes) == (len(other.values), other.step_minutes)
    return same_shape and (not dated or starts[0] == starts[1])


def _extent(series: "TimeSeries") -> str:
    return f"{len(series.values):,} periods of {series.step_minutes:g} minutes from {series.values.index[0]}"


def _read(item: Item) -> "TimeSeries":
    from gridbid.readers.series import read_series

    given = item.given
    options = given.model_dump(exclude={"file", "fill", "resample", "scale", "peak"})
    try:
        source = Path(given.file) if isinstance(given.file, str) else given.file
        series = read_series(source, power=item.is_power, **options).filled(given.fill)
        series = series.resampled(given.resample) if given.resample else series
    except InputError as error:
        raise InputError(f"{item.place}: {error}") from None
    if len(series.values) > MOST_PERIODS:
        raise InputError(f"{item.place} has {len(series.values):,} periods, over {MOST_PERIODS:,}. Use `resample`.")
    return series
