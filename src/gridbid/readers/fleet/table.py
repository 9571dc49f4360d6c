"""A table of generators as a study's list of them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gridbid.errors import InputError, suggest
from gridbid.readers.fleet.columns import FLAGS, KEYS, NUMBERS, SHARES, TEXTS, find_columns, unit_factor
from gridbid.readers.tables.cells import NO_VALUE, plain, text_of, texts_of
from gridbid.readers.tables.numbers import read_numbers
from gridbid.readers.tables.table import Table

YES, NO = {"true", "yes", "y", "1", "是", "wahr", "ja"}, {"false", "no", "n", "0", "否", "falsch", "nein"}
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|summe?|gesamt)\b.*|.*\b(sub-?)?total|.*[合总小]计.*", re.I)
_STATISTIC = re.compile(r"average|mean|平均值?", re.I)


class FleetRead(NamedTuple):
    units: list[dict[str, Any]]
    rows: list[int]
    headers: dict[str, list[str]]  # by key


def read_fleet(table: Table, columns: Mapping[str, Any], scale: Mapping[str, float], decimal: str | None) -> FleetRead:
    """`columns` maps keys to headers, or to None to pass one over. An empty cell leaves its key out."""
    for option, given, allowed in ("columns", columns, KEYS), ("scale", scale, NUMBERS):
        for key in given.keys() - set(allowed):
            raise InputError(f"{table.name}: `{option}` has the unknown key '{key}'. {suggest(key, allowed)}")
    headers = find_columns(table, columns)
    table = _units_only(table, headers, decimal)
    for key in scale.keys() - headers.keys():
        raise InputError(f"{table.name}: `scale` has '{key}', but no column stands for it. Add it to `columns`.")
    values: dict[str, list] = {}
    for key, (header, *more) in headers.items():
        if more and not key.startswith("heat_rate"):
            raise InputError(f"{table.name}: `columns` gives {key} several headers. Give it one.")
        if key in TEXTS:
            values[key] = [
                text.removeprefix("'") if text and (key == "name" or text.casefold() not in NO_VALUE) else None
                for text in texts_of(table.cells[header])
            ]
        elif key in FLAGS:
            values[key] = _flags(table, header)
        elif key in NUMBERS:
            numbers = (
                _heat_rates(table, headers, decimal)
                if key == "heat_rate"
                else _numbers(table, key, headers, decimal, key in scale)
            )
            values[key] = [None if np.isnan(number) else number for number in (numbers * scale.get(key, 1)).tolist()]
    names = values.setdefault("name", [f"G{number + 1}" for number in range(len(table.cells))])
    for key in "name", "capacity":
        if None in values[key]:
            raise table.error(
                values[key].index(None), headers[key][0], f"the {key} is missing. Fill it in, or remove the row."
            )
    first: dict[str, int] = {}
    for row, name in enumerate(names):
        if first.setdefault(name, row) != row:
            raise table.error(
                row,
                headers["name"][0],
                f"'{name}' is also in row {table.cells.index[first[name]]}. Give each unit its own name.",
            )
    spellings: dict[str, str] = {}
    values["owner"] = [
        owner and spellings.setdefault(plain(owner), owner) for owner in values.get("owner", [None] * len(names))
    ]
    units = [
        {key: column[row] for key, column in values.items() if column[row] is not None} for row in range(len(names))
    ]
    emitting = {plain(unit.get("fuel", "")) for unit in units if unit.get("emission_factor")}
    for row, unit in enumerate(units):
        if "emission_factor" not in unit and plain(unit.get("fuel", "")) in emitting:
            raise table.error(
                row, headers["emission_factor"][0], "is empty, though others on this fuel emit. Fill it in."
            )
    return FleetRead(units, table.cells.index.tolist(), headers)


def _units_only(table: Table, headers: Mapping[str, list[str]], decimal: str | None) -> Table:
    """Without notes, and without the rows that are called totals and are the sum of those above them."""
    rows = [[text_of(cell) for cell in row] for row in table.cells.to_numpy().tolist()]
    notes = [not any(row[1:]) and bool(re.search(r"[\s:：*#]", row[0])) and len(row) > 1 for row in rows]
    table = replace(table, cells=table.cells[~np.array(notes)])
    sizes = read_numbers(table, headers["capacity"][0], decimal)
    names = texts_of(table.cells[headers.get("name", table.columns)[0]])
    labels = [name or text_of(first) for name, first in zip(names, table.cells.iloc[:, 0], strict=True)]
    kept = np.ones(len(sizes), bool)
    for row, label in enumerate(labels):
        if _TOTAL.fullmatch(label):
            sums = np.nancumsum(sizes[:row][kept[:row]][::-1])
            kept[row] = not np.isclose(sums, sizes[row], rtol=1e-3).any()
        if _STATISTIC.fullmatch(label) or (kept[row] and re.fullmatch(r"(sub)?total|[合总小]计", label, re.I)):
            raise table.error(
                row, headers["capacity"][0], f"'{label}' is no sum of the rows above. Remove or rename it."
            )
    return replace(table, cells=table.cells[kept])


def _numbers(
    table: Table, key: str, headers: Mapping[str, list[str]], decimal: str | None, is_scaled: bool
) -> np.ndarray:
    (header,) = headers[key]
    percent: Any = "%" in header
    if key in SHARES:
        texts = texts_of(table.cells[header])
        if (marked := texts.str.endswith("%").to_numpy(bool)).any():
            percent = marked | percent
            table = replace(table, cells=table.cells.assign(**{header: texts.str.rstrip("% ")}))
    numbers = read_numbers(table, header, decimal)
    if key == "efficiency":
        numbers[numbers == 0] = np.nan  # a usual way to fill in a renewable's row
    if is_scaled:
        return numbers
    if key not in SHARES:
        return numbers * unit_factor(table, key, headers)
    if (over := (numbers := numbers / np.where(percent, 100, 1)) > 1).any():
        raise table.error(
            int(over.argmax()), header, f"the {key} is above 1. For percentages, add `scale: {{{key}: 0.01}}`."
        )
    return numbers


def _heat_rates(table: Table, headers: dict[str, list[str]], decimal: str | None) -> np.ndarray:
    """A curve, each rate holding up to its share of capacity, becomes the average at full load."""
    rates, ends = (
        np.array([read_numbers(table, header, decimal) for header in headers.get(key, [])])
        for key in ("heat_rate", "heat_rate_up_to")
    )
    if len(rates) == 1 and not len(ends):
        return rates[0]
    if len(ends) != len(rates):
        raise InputError(
            f"{table.name}: `columns` needs a heat_rate_up_to header for each of the {len(rates)} of heat_rate."
        )
    widths = np.diff(np.fmax.accumulate(np.nan_to_num(ends)), axis=0, prepend=0)
    for stretch, row in np.argwhere((np.isnan(rates) & (widths > 0)) | (np.isnan(ends) & (rates > 0))):
        raise table.error(
            int(row), headers["heat_rate"][stretch], "a heat rate and its share of capacity go together. Give both."
        )
    covered = widths.sum(axis=0)
    return np.where(covered > 0, np.nansum(rates * widths, axis=0) / np.where(covered > 0, covered, 1), rates[0])


def _flags(table: Table, header: str) -> list[bool | None]:
    words = [plain(text) for text in texts_of(table.cells[header])]
    for row, word in enumerate(words):
        if word and word not in YES | NO:
            raise table.error(row, header, f"'{word}' is neither yes nor no. Write true or false.")
    return [word in YES if word else None for word in words]
