"""Which columns hold a series' values, and in what unit."""

import re
from collections.abc import Collection

import numpy as np

from gridbid.errors import InputError
from gridbid.readers.tables.cells import plain, texts_of
from gridbid.readers.tables.numbers import holds_numbers
from gridbid.readers.tables.table import Table, quoted
from gridbid.readers.tables.units import MW, Unit, unit_in, unit_named

_UNIT_WORDS = "units?|einheit|unité|单位"
_ROW_NUMBER_HEADER = re.compile(r"column\d+|unnamed:0|index|id|no\.?|nr\.?|row|#|序号|编号")


def only_value_column(table: Table, others: Collection[str]) -> str:
    """The one column of numbers outside `others`. Headers are no guide: several often say 'load'."""
    free = [name for name in table.columns if name not in others]
    candidates = [name for name in free if holds_numbers(table.cells[name])]
    candidates = [name for name in candidates if not _numbers_the_rows(table, name)] or candidates
    if len(candidates) > 1:
        raise InputError(
            f"{table.name}: several columns hold numbers. Pick one with `column` (--column), or several to be "
            f"summed: {quoted(candidates)}."
        )
    if not candidates and len(free) != 1:
        raise InputError(
            f"{table.name}: no column holds numbers, apart from times. Name the values with `column` (--column): "
            f"{quoted(table.columns)}."
        )
    return (candidates or free)[0]


def _numbers_the_rows(table: Table, name: str) -> bool:
    if not _ROW_NUMBER_HEADER.fullmatch(plain(name)):
        return False
    texts = texts_of(table.cells[name])
    return all(map(str.isdecimal, texts)) and set(np.diff(texts.astype(float))) in ({1}, {-1})


def unit_of(table: Table, header: str, unit: str | None) -> Unit:
    """The `unit` option, or else the header's unit, a Unit column's, a title's 'Unit: kW', or MW."""
    if unit is not None:
        if given := unit_named(unit):
            return given
        raise InputError(f"{table.name}: `unit` '{unit}' is unknown. Choose from: MW, kW, GW, MWh, kWh, GWh, 万kW.")
    if stated := unit_in(header):
        return stated
    for name in table.columns:
        if re.fullmatch(_UNIT_WORDS, plain(name)):
            labels = [label for label in texts_of(table.cells[name]).unique() if label]
            units = {found for found in map(unit_named, labels) if found}
            if len(units) > 1:
                raise InputError(
                    f"{table.name}, column '{name}': the rows are in several units, {quoted(labels)}. "
                    "Keep one with `where` (--where COLUMN=VALUE)."
                )
            if units:
                return units.pop()
    titled = re.search(rf"(?:{_UNIT_WORDS})[:： ]+(\S+)", table.title, re.I)
    return (unit_in(titled[1]) if titled else None) or MW
