"""A table of generators as a study's list of them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gridbid.errors import InputError, suggest
from gridbid.readers.cells import NO_VALUE, plain, texts_of
from gridbid.readers.numbers import read_numbers
from gridbid.readers.tables import Table, quoted
from gridbid.readers.value_columns import unit_of

TEXTS = ("name", "fuel", "bus", "owner")
POWERS = ("capacity", "min_output")
SHARES = ("efficiency", "availability", "outage_rate")
OTHER_NUMBERS = ("cost_linear", "cost_quadratic", "cost_constant", "fuel_price", "heat_rate", "emission_factor")
FLAGS = ("strategic", "in_service")
NUMBERS = (*POWERS, *SHARES, *OTHER_NUMBERS)
KEYS = (*TEXTS, *NUMBERS, *FLAGS, "heat_rate_up_to")
# Headers that are found without a mapping, beside the keys themselves.
SYNONYMS = {
    "name": ("unit", "generator", "plant", "机组", "机组名称", "名称"),
    "capacity": ("p_nom", "pmax", "max_power", "容量", "装机容量"),
    "min_output": ("pmin", "最小出力"),
    "cost_linear": ("marginal_cost", "cost", "边际成本"),
    "fuel": ("carrier", "fuel_type", "燃料"),
    "owner": ("firm", "company", "发电集团"),
}
YES, NO = {"true", "yes", "y", "1", "是", "wahr", "ja"}, {"false", "no", "n", "0", "否", "falsch", "nein"}
_UNITS = re.compile(r"[(\[].*?[)\]]|(万|亿)?[kmg]w$")


def read_fleet(
    table: Table, columns: Mapping[str, Any], scale: Mapping[str, float], decimal: str | None
) -> list[dict[str, Any]]:
    """`columns` maps keys to headers, or to None to pass one over. An empty cell leaves its key out."""
    for option, given, allowed in ("columns", columns, KEYS), ("scale", scale, NUMBERS):
        for key in given.keys() - set(allowed):
            raise InputError(f"{table.name}: `{option}` has the unknown key '{key}'. {suggest(key, allowed)}")
    headers = _headers(table, columns)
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
                else _numbers(table, key, header, decimal, key in scale)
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
    return [
        {key: column[row] for key, column in values.items() if column[row] is not None} for row in range(len(names))
    ]


def _headers(table: Table, columns: Mapping[str, Any]) -> dict[str, list[str]]:
    found = {
        key: [table.find(name, f"columns.{key}") for name in (given if isinstance(given, list) else [given])]
        for key, given in columns.items()
        if given not in (None, [])
    }
    free = {
        header: _UNITS.sub("", plain(header))
        for header in table.columns
        if not any(header in taken for taken in found.values())
    }
    whole_cost = False
    for key in (key for key in ("cost_linear", *KEYS) if key not in columns and key not in found):
        by_key, by_synonym = (
            [header for header, bare in free.items() if bare in map(plain, names)]
            for names in ([key], SYNONYMS.get(key, ()))
        )
        matches = by_key or by_synonym
        if len(matches) > 1:
            raise InputError(
                f"{table.name}: {quoted(matches)} could each be the {key}. Name one in `columns`, as {{{key}: HEADER}}."
            )
        # A marginal cost already holds the fuel.
        whole_cost |= key == "cost_linear" and bool(matches) and not by_key
        if matches and not (whole_cost and key in ("efficiency", "heat_rate", "fuel_price", "emission_factor")):
            found[key] = matches
    if "capacity" not in found:
        raise InputError(
            f"{table.name}: no column is known to be the capacity. "
            f"Add `columns: {{capacity: HEADER}}` with one of {quoted(table.columns)}."
        )
    return found


def _numbers(table: Table, key: str, header: str, decimal: str | None, is_scaled: bool) -> np.ndarray:
    """In MW, shares of 1 and money per MWh, unless the user gives a scale."""
    percent: Any = "%" in header
    if key in SHARES:
        texts = texts_of(table.cells[header])
        if (marked := texts.str.endswith("%").to_numpy(bool)).any():
            percent = marked | percent
            table = replace(table, cells=table.cells.assign(**{header: texts.str.rstrip("% ")}))
    numbers = read_numbers(table, header, decimal)
    if is_scaled:
        return numbers
    if key in POWERS:
        # A column headed Unit names the generators here, and one called W is not in watts.
        return numbers * unit_of(replace(table, cells=table.cells[[header]]), header, None).size
    if key == "cost_linear" and re.search(r"(/|per)(kwh|千瓦时|度)", plain(header)):
        return numbers * 1000
    if key in SHARES and (over := (numbers := numbers / np.where(percent, 100, 1)) > 1).any():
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
