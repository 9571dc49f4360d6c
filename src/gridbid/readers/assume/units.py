"""ASSUME's tables of units, row by row."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gridbid.errors import InputError
from gridbid.readers.tables.cells import NO_VALUE, text_of
from gridbid.readers.tables.numbers import read_numbers
from gridbid.readers.tables.table import Table

# No clearing depends on these: min_power is not enforced, and the rest describe or belong to what is refused.
HARMLESS = {
    "technology", "unit_operator", "location", "latitude", "longitude", "min_power", "min_power_charge",
    "min_power_discharge", "soc_tick", "downtime_hot_start", "downtime_warm_start", "node", "carrier",
}  # fmt: skip
UP_TO_A_STEP = ("min_operating_time", "min_down_time")


class Row(NamedTuple):
    table: Table
    position: int
    numbers: Mapping[str, np.ndarray]

    @property
    def name(self) -> str:
        return self.text("name" if "name" in self.table.columns else self.table.columns[0])

    def text(self, column: str) -> str:
        text = text_of(self.table.cells[column].iloc[self.position]) if column in self.table.columns else ""
        return "" if text.casefold() in NO_VALUE else text

    def number(self, column: str, default: float | None = None) -> float:
        """A default stands for a column that is absent; a blank counts as 0 only where that is the default."""
        value = self.numbers[column][self.position] if column in self.numbers else default
        if default is not None and value is not None and np.isnan(value) and default == 0:
            return 0.0
        if value is None or np.isnan(value):
            raise self.error(column, f"{self.name} needs a value here. Fill it in.")
        return float(value)

    def error(self, column: str, problem: str) -> InputError:
        return self.table.error(self.position, column, problem)


def rows(table: Table | None, numeric: tuple[str, ...]) -> Iterator[Row]:
    if table is not None:
        numbers = {column: read_numbers(table, column) for column in numeric if column in table.columns}
        yield from (Row(table, position, numbers) for position in range(len(table.cells)))


def bidders(
    table: Table | None, market_id: str, numeric: tuple[str, ...], worded: tuple[str, ...] = ()
) -> Iterator[tuple[Row, bool]]:
    """The units that bid in the market, each with whether it learns."""
    if table is None:
        return
    column = f"bidding_{market_id}"
    if column not in table.columns:
        raise InputError(f"{table.name}: has no column '{column}', so none of its units would bid. Add it.")
    known = {*numeric, *worded, *HARMLESS, "name", table.columns[0]}
    others = [
        other
        for other in table.columns
        if other not in known and (other == "bidding_params" or not other.startswith("bidding_"))
    ]
    for row in rows(table, numeric):
        if not (strategy := row.text(column)):
            continue
        plain_naive = "naive" in strategy and not any(
            word in strategy for word in ("redispatch", "profile", "otc", "balancing")
        )
        if "learning" not in strategy and not plain_naive:
            raise row.error(column, f"gridbid does not model the strategy '{strategy}'. Use a naive or a learning one.")
        for other in others:
            if not _has_no_effect(row, other):
                raise row.error(
                    other, f"gridbid does not model {other}, which would change the result. Remove the column."
                )
        yield row, "learning" in strategy


def _has_no_effect(row: Row, column: str) -> bool:
    text = row.text(column)
    try:
        value: Any = 0.0 if text.casefold() in ("", "false") else float(text)
    except ValueError:
        return False
    if column.startswith("ramp_") and value:
        sizes = [abs(row.number(key, 0)) for key in ("max_power", "max_power_charge", "max_power_discharge")]
        return bool(abs(value) >= sum(sizes))
    return bool(value <= 1 if column in UP_TO_A_STEP else value == 0)
