"""The matrices of a MATPOWER case, from a file or from a PYPOWER or pandapower dictionary."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gridbid.errors import InputError
from gridbid.readers.matpower.matlab import read_workspace

MOST_BYTES = 100_000_000
LEAST_COLUMNS = {"baseMVA": 1, "bus": 5, "gen": 10, "branch": 11, "gencost": 4, "dcline": 17, "dclinecost": 4}
OPTIONAL = ("dcline", "dclinecost")
# Fields that would change the clearing, and that the market cannot express.
UNSUPPORTED = {
    "a DC grid with converters": ("dcbus", "busdc", "bus_dc", "dcconv", "convdc", "vsc"),
    "custom constraints": ("A",),
    "custom costs": ("N", "Cw", "H"),
    "interface limits": ("if",),
    "reserve requirements": ("reserves",),
    "soft limits": ("softlims",),
    "controllable series capacitors": ("tcsc",),
    "callbacks": ("userfcn",),
}


class Row(NamedTuple):
    number: int  # from 1
    values: list[float]
    place: str

    def refuse(self, reason: str) -> InputError:
        return InputError(f"{self.place}: {reason}")

    def finite(self, column: int, name: str) -> float:
        if not np.isfinite(self.values[column]):
            raise self.refuse(f"{name} is {self.values[column]}. Give a finite number.")
        return self.values[column]

    def bound(self, column: int, name: str) -> float:
        """A number that may be infinite."""
        return self.values[column] if np.isinf(self.values[column]) else self.finite(column, name)


class Tables(NamedTuple):
    source: str
    matrices: dict[str, np.ndarray]
    lines: dict[str, list[int]]

    def place(self, field: str, index: int = 0) -> str:
        lines = self.lines.get(field)
        return f"{self.source}, line {lines[min(index, len(lines) - 1)]}" if lines else self.source

    def rows(self, field: str) -> Iterator[Row]:
        for index, values in enumerate(self.matrices.get(field, np.zeros((0, 0))).tolist()):
            yield Row(index + 1, values, f"{self.place(field, index)} ({field} row {index + 1})")


def read_tables(source: Path | Mapping[str, Any]) -> Tables:
    tables = _from_dictionary(source) if isinstance(source, Mapping) else _from_file(Path(source))
    for field in tables.lines:
        filled = field not in tables.matrices or tables.matrices[field].size
        for feature, fields in UNSUPPORTED.items():
            if filled and field.partition(".")[0] in fields:
                raise InputError(
                    f"{tables.place(field)}: '{field}' describes {feature}, which gridbid does not model. "
                    "Remove it to clear the case without."
                )
    for field, columns in LEAST_COLUMNS.items():
        matrix = tables.matrices.get(field)
        if matrix is None or not matrix.size:
            if field in OPTIONAL or (field == "branch" and matrix is not None):
                continue
            if field == "gencost":
                raise InputError(f"{tables.source} has no generator costs. Add gencost, with a row for each generator.")
            raise InputError(f"{tables.source} has no '{field}'. A case needs baseMVA, bus, gen, branch and gencost.")
        if matrix.ndim != 2 or matrix.shape[1] < columns:
            raise InputError(f"{tables.place(field)}: '{field}' needs at least {columns} columns in each row.")
    return tables


def _from_file(path: Path) -> Tables:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB, too large for a case that gridbid can clear.")
        values, lines, outputs = read_workspace(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    # Version 1 files return each matrix on its own.
    prefix = "" if len(outputs) > 1 else f"{outputs[0] if outputs else 'mpc'}."
    fields = {name.removeprefix(prefix): name for name in lines if name.startswith(prefix)}
    matrices = {field: values[name] for field, name in fields.items() if name in values}
    return Tables(str(path), matrices, {field: lines[name] for field, name in fields.items()})


def _from_dictionary(case: Mapping[str, Any]) -> Tables:
    case = case.get("mpc", case)  # pandapower's to_mpc wraps it
    matrices = {}
    for field, value in case.items():
        if field in LEAST_COLUMNS:
            try:
                # Some pandapower versions keep branches as complex numbers.
                matrices[field] = np.atleast_2d(np.asarray(value, complex).real)
            except (TypeError, ValueError):
                raise InputError(f"The case dictionary's '{field}' is not a matrix of numbers.") from None
        elif value is None or 0 in getattr(value, "shape", ()) or (isinstance(value, list | dict) and not value):
            matrices[field] = np.zeros((0, 0))
    return Tables("The case dictionary", matrices, {str(field): [] for field in case})
