"""A file or a pandas object as a table of cells under named columns."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gridbid.errors import InputError, suggest
from gridbid.readers.tables.cells import plain, text_of, texts_of
from gridbid.readers.tables.csv_text import read_csv_rows
from gridbid.readers.tables.files import Rows, file_format, read_parquet_frame
from gridbid.readers.tables.headers import find_layout
from gridbid.readers.tables.workbooks import read_sheet_rows

_BRACKETS = re.compile(r"[(\[](.*?)[)\]]")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells are stripped text, or numbers and times where the source has types. The index is the row's number."""

    name: str
    cells: pd.DataFrame
    separator: str | None = None  # None unless the source is a text file
    title: str = ""  # the text above the header
    origins: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each cell's header, in an unfolded column

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, wanted: object, option: str = "column") -> str:
        """The header that a user means, in any letter case and with or without its bracketed unit."""
        if wanted in self.columns:
            return str(wanted)
        forms = {name: plain(name) for name in self.columns}
        for matches in (
            [name for name, form in forms.items() if form == plain(wanted)],
            [name for name, form in forms.items() if plain(wanted) in _BRACKETS.split(form) and plain(wanted)],
            [name for name, form in forms.items() if form.replace("-", "") == plain(wanted).replace("-", "")],
        ):
            if len(matches) == 1:
                return matches[0]
            if matches:
                raise InputError(f"{self.name}: `{option}` '{wanted}' fits several columns: {quoted(matches)}.")
        hint = suggest(wanted, self.columns)
        raise InputError(f"{self.name}: `{option}` names '{wanted}', but there is no such column. {hint}")

    def keep(self, where: Mapping[str, object]) -> "Table":
        """Only the rows that hold the given value in each given column."""
        cells = self.cells
        for wanted, value in where.items():
            texts = texts_of(cells[self.find(wanted, "where")])
            present = list(texts.unique())
            spellings = [value] if value in present else [text for text in present if plain(text) == plain(value)]
            if not spellings:
                raise InputError(
                    f"{self.name}: `where` keeps no row, as column '{texts.name}' never holds '{value}'. "
                    + suggest(value, present)
                )
            cells = cells[texts.isin(spellings).to_numpy()]
        return replace(self, cells=cells)

    def error(self, position: int, column: str, problem: str) -> InputError:
        """An error that names a cell, given its position in the table."""
        column = self.origins[column][position] if column in self.origins else column
        return InputError(f"{self.name}, row {self.cells.index[position]}, column '{column}': {problem}")


def quoted(names: list[str], most: int = 30) -> str:
    """List candidates in a message."""
    return ", ".join(f"'{name}'" for name in names[:most]) + (", ..." if len(names) > most else "")


def read_table(
    source: Path | str | pd.Series | pd.DataFrame,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    footers: bool = False,
) -> Table:
    """Read CSV, XLSX, Parquet or a pandas object, without its title rows, empty rows and, unless asked, footers."""
    if isinstance(source, pd.Series):
        return _from_frame("the Series", source.to_frame("value" if source.name is None else source.name))
    if isinstance(source, pd.DataFrame):
        return _from_frame("the DataFrame", source)
    path = Path(source)
    form = file_format(path)
    if form == "xlsx":
        return _from_rows(str(path), read_sheet_rows(path, sheet), None, footers)
    if sheet is not None:
        raise InputError(f"{path}: is not a workbook, so it has no sheet '{sheet}'. Leave `sheet` out.")
    if form == "parquet":
        return _from_frame(str(path), read_parquet_frame(path))
    return _from_rows(str(path), *read_csv_rows(path, encoding), footers)


def _from_rows(name: str, rows: Rows, separator: str | None, footers: bool) -> Table:
    numbers = [number for number, row in enumerate(rows, 1) if row.count("") < len(row)]
    rows = [rows[number - 1] for number in numbers]
    if not rows:
        raise InputError(f"{name}: the file is empty. It needs a header and at least one row of values.")
    names, header, start, stop = find_layout(rows)
    # Exports pasted end to end repeat their header.
    kept = [row for row in range(start, len(rows) if footers else stop) if not names or rows[row] != rows[header]]
    if not kept:
        raise InputError(f"{name}: there are no rows under the header. Add at least one row of values.")
    width = max(len(names), *(len(rows[row]) for row in kept))
    padded = [rows[row] if len(rows[row]) == width else rows[row] + [""] * (width - len(rows[row])) for row in kept]
    cells = pd.DataFrame(padded, index=np.array(numbers)[kept], dtype=object)
    if names and separator is not None and (surplus := (cells.iloc[:, len(names) :] != "").any(axis=1)).any():
        raise InputError(
            f"{name}, row {surplus.idxmax()}: has more cells than the header in row {numbers[header]}. "
            f"Put quotes around values that hold a '{separator}', or name every column."
        )
    names += [""] * (width - len(names))
    used = [column for column, label in enumerate(names) if label or (cells[column] != "").any()]
    cells = cells[used].set_axis(_distinct([names[column] for column in used]), axis=1)
    return Table(name, cells, separator, " ".join(text_of(cell) for row in rows[:header] for cell in row))


def _from_frame(name: str, frame: pd.DataFrame) -> Table:
    if frame.empty:
        raise InputError(f"{name}: is empty. It needs at least one row of values.")
    columns = [(label, frame.iloc[:, position]) for position, label in enumerate(frame.columns)]
    if frame.index.name is not None or not pd.api.types.is_numeric_dtype(frame.index):
        levels = [(label, frame.index.get_level_values(level)) for level, label in enumerate(frame.index.names)]
        columns = [(label or "index", level) for label, level in levels if label not in frame.columns] + columns
    labels = [" ".join(map(text_of, label)) if isinstance(label, tuple) else text_of(label) for label, _ in columns]
    cells = {
        label: _typed(pd.Series(cells.array)) for label, (_, cells) in zip(_distinct(labels), columns, strict=True)
    }
    return Table(name, pd.DataFrame(cells).set_axis(pd.RangeIndex(1, len(frame) + 1)))


def _typed(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if isinstance(column.dtype, pd.DatetimeTZDtype) or pd.api.types.is_datetime64_dtype(column):
        return column
    if column.dtype.kind in "iuf":
        return column.astype(float)
    cells = [cell if type(cell) in (int, float) else text_of(cell).strip() for cell in column.tolist()]
    return pd.Series(cells, dtype=object)


def _distinct(names: list[str]) -> list[str]:
    """Name blank headers by position, and number repeated ones so that neither is picked by accident."""
    names = [" ".join(name.split()) or f"column {position}" for position, name in enumerate(names, 1)]
    total = Counter(names)
    return [f"{name} ({names[:end].count(name)})" if total[name] > 1 else name for end, name in enumerate(names, 1)]
