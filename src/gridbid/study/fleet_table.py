"""`generators: {file: ...}`, and its expansion into a list."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from gridbid.errors import InputError, suggest
from gridbid.study.base import Name, Number, Settings
from gridbid.study.market import MOST_GENERATORS
from gridbid.study.overrides import merge
from gridbid.study.quantities import is_table
from gridbid.study.study import problems_of


class FleetTable(Settings):
    file: Any
    """A CSV, XLSX or Parquet file with a row for each generator; in Python also a DataFrame."""
    columns: dict[str, Name | list[Name] | None] = {}
    """For a generator's key, the header of its column; `null` passes over a column that would be found by name."""
    scale: dict[str, Number] = {}
    """For a key, what its column is multiplied by, in place of any unit in its header."""
    by_fuel: dict[Name, dict[str, Any]] = {}
    """Settings for every generator of a fuel, such as `{Wind: {strategic: false}}`."""
    where: dict[Name, Name] = {}
    """Keep the rows with these values."""
    decimal: str | None = None
    """The decimal mark."""
    sheet: Name | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """Such as `gbk`; UTF-8 if left out."""


@dataclass
class FleetNotes:
    """How a table was read."""

    rows: dict[str, str] = field(default_factory=dict)  # each unit's place in the file
    columns: dict[str, list[str]] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)


def is_about_units(key: str) -> bool:
    """Whether a dotted key needs the generators as a list."""
    return key.startswith("market.generators.") and key.split(".")[2] not in FleetTable.model_fields


def with_fleet_listed(raw: dict[str, Any], notes: FleetNotes) -> dict[str, Any]:
    """Further keys beside the table's change units by name."""
    given = raw["market"].get("generators") if isinstance(raw.get("market"), Mapping) else None
    if not isinstance(given, Mapping) or "file" not in given:
        return raw
    from gridbid.readers.fleet.table import read_fleet
    from gridbid.readers.tables.table import read_table

    changes = {key: value for key, value in given.items() if key not in FleetTable.model_fields}
    try:
        options = FleetTable.model_validate({key: value for key, value in given.items() if key not in changes})
    except ValidationError as error:
        raise InputError(f"market.generators.{problems_of(error, given)[0]}") from None
    if not (isinstance(options.file, str) or is_table(options.file)):
        raise InputError("market.generators.file needs the name of a file.")
    table = read_table(options.file, sheet=options.sheet, encoding=options.encoding, footers=True).keep(options.where)
    if len(table.cells) > MOST_GENERATORS:
        raise InputError(f"{table.name} has {len(table.cells):,} generators; the limit is {MOST_GENERATORS:,}.")
    units, numbers, notes.columns = read_fleet(table, options.columns, options.scale, options.decimal)
    notes.rows = rows = {unit["name"]: f"{table.name}, row {row}" for unit, row in zip(units, numbers, strict=True)}
    notes.unused = [header for header in table.columns if not any(header in used for used in notes.columns.values())]
    fuels = [unit.get("fuel", "") for unit in units]
    for fuel, settings in options.by_fuel.items():
        if fuel.casefold() not in map(str.casefold, fuels):
            raise InputError(
                f"market.generators.by_fuel: {table.name} has no fuel '{fuel}'. {suggest(fuel, filter(None, fuels))}"
            )
        units = [
            merge(unit, settings) if own.casefold() == fuel.casefold() else unit
            for unit, own in zip(units, fuels, strict=True)
        ]
    for key in changes:
        if key != "*" and str(key) not in rows and not str(key).isdecimal():
            raise InputError(
                f"market.generators: unknown key '{key}'. {suggest(key, [*FleetTable.model_fields, *rows])}"
            )
    return {**raw, "market": {**raw["market"], "generators": merge(units, changes, "market.generators")}}
