"""From a study's loads, costs and availabilities to one table of periods."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gridbid.errors import InputError
from gridbid.market.build.series_files import identity, read_all
from gridbid.market.model import Quantities
from gridbid.study.quantities import Cycle, SeriesFile, Uniform

EVERYONE, NOBODY = -2, -1
MOST_TABLE_VALUES = 100_000_000


class Item(NamedTuple):
    place: str  # its dotted key
    given: Any
    seen_by: int  # a firm, EVERYONE or NOBODY
    is_power: bool = False
    allowed: tuple[float, float] = (-np.inf, np.inf)
    plus: Sequence[tuple[float, Any]] = ()  # further Items, each with its weight


class Timeline:
    """Collects the distinct columns and the random draws of a study's quantities."""

    def __init__(self, items: Sequence[Item], periods: int | None, calm: bool) -> None:
        self.calm, self.is_calmed = calm, False
        items = [*items, *(term for item in items for _, term in item.plus)]
        self.series = read_all((i.place, i.given, i.is_power) for i in items if isinstance(i.given, SeriesFile))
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
        self.draws: dict[str, int] = {}  # by place, so that all who burn a fuel meet one price

    @property
    def table(self) -> np.ndarray:
        return np.stack([values for _, values in self.columns.values()], axis=1)

    def add(self, items: Sequence[Item]) -> Quantities:
        rows = np.array([self._add(item) for item in items], float).reshape(-1, 6).T
        return Quantities(rows[0].astype(int), rows[1], rows[2].astype(int), *rows[3:])

    def _add(self, item: Item) -> tuple[float, ...]:
        terms = [(1.0, item), *item.plus]
        values: Any = sum(weight * self._values(term) for weight, term in terms)
        random = [(weight, term) for weight, term in terms if weight * _spread(term)]
        if len(random) > 1:
            raise InputError(
                f"{random[0][1].place} and {random[1][1].place} are both random, and in one cost. Fix one."
            )
        weight, drawn = random[0] if random else (0.0, item)
        spread, is_uniform = weight * _spread(drawn), isinstance(drawn.given, Uniform)
        least, most = (values, values) if isinstance(values, float) else (values.min(), values.max())
        _check(item, least - spread * is_uniform, most + spread * is_uniform)
        column = self._column(values, item.place) if most > least else 0
        factor = 1.0 if column else least
        if self.calm or not spread:
            self.is_calmed |= spread > 0
            return column, factor, 0, 0.0, least, most
        if drawn.place not in self.draws:
            self.draws[drawn.place] = len(self.seen_by)
            self.per_episode.append(is_uniform)
            self.seen_by.append(drawn.seen_by)
        reach = spread if is_uniform else 3 * spread
        lowest = max(least - reach, 0) if least >= 0 and not is_uniform else least - reach
        return column, factor, self.draws[drawn.place], spread, lowest, min(most + reach, item.allowed[1])

    def _values(self, item: Item) -> Any:
        """A number or one for each period, without any draw."""
        given = item.given
        if isinstance(given, list):
            return np.resize(given, len(self.hours))
        if isinstance(given, Cycle):
            return given.mean + given.daily_swing * np.cos((self.hours - given.peak_hour) * (np.pi / 12))
        if isinstance(given, SeriesFile):
            return _scaled(self.series[identity(given, item.is_power)].values.to_numpy(), given, item.place)
        return sum(given.uniform) / 2 if isinstance(given, Uniform) else given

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


def _spread(item: Item) -> float:
    given = item.given
    return (given.uniform[1] - given.uniform[0]) / 2 if isinstance(given, Uniform) else getattr(given, "noise", 0.0)
