"""CSV, XLSX and Parquet files as grids of cells, before any header is known."""

import csv
import datetime
import io
import sys
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from gridbid.errors import InputError, suggest
from gridbid.readers.cells import kind_of, plain

MAX_FILE_BYTES = 500_000_000
Rows = list[list[Any]]


def file_format(path: Path) -> str:
    """Tell the format from the first bytes, since operators also ship plain text as '.xls'."""
    try:
        _refuse_oversize(path, path.stat().st_size)
        with path.open("rb") as file:
            opening = file.read(4)
    except FileNotFoundError:
        neighbours = [other.name for other in path.parent.glob(f"*{path.suffix}")] if path.suffix else []
        hint = suggest(path.name, neighbours) if neighbours else "Check the path."
        raise InputError(f"{path}: there is no such file. {hint}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Name a CSV, XLSX or Parquet file.") from None
    if opening == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path}: is an old or password-protected Excel file. Save it as plain XLSX or CSV.")
    return {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}.get(opening, "csv")


def read_csv_rows(path: Path, encoding: str | None) -> tuple[Rows, str]:
    """The rows of a text file, and the separator that splits it ('' for a single column)."""
    fix = "Set the `encoding` option (--encoding), such as gbk, cp1252 or utf-16, or save the file as UTF-8."
    try:
        text = path.read_bytes().decode(encoding or "utf-8").lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, row {line}: the text is not {encoding or 'UTF-8'}. {fix}") from None
    except (LookupError, UnicodeError):
        raise InputError(f"{path}: '{encoding}' is not a text encoding that fits. {fix}") from None
    if "\0" in text:
        raise InputError(f"{path}: the file is not {encoding or 'UTF-8'} text. {fix}")
    separator = _separator([line for line in islice(io.StringIO(text[:200_000], newline=None), 120) if line.strip()])
    rows: Rows = []
    try:
        rows.extend(_split(io.StringIO(text, newline=None), separator))
    except csv.Error:
        raise InputError(f"{path}, row {len(rows) + 1}: a quote is never closed. Close or remove it.") from None
    if rows and rows[-1] and "\n" in rows[-1][-1] and text.count('"') % 2:
        raise InputError(f"{path}, row {len(rows)}: a quote is never closed. Close or remove it.")
    return rows, separator


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    for row in csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=True):
        # Long tables repeat most of their cells; interning keeps one copy of each.
        yield [sys.intern(cell.strip()) for cell in row]


def _separator(lines: list[str]) -> str:
    """The separator that leaves the most numbers and times in one piece."""
    rows = {separator: list(_split(lines, separator)) for separator in ("", "\t", ";", "|", ",", "，", " ")}
    values = {key: sum(kind_of(cell) in ("number", "time") for row in rows[key] for cell in row) for key in rows}
    splitting = [key for key in rows if key.strip(" ") and any(len(row) > 1 for row in rows[key])]
    best = max(splitting, key=lambda key: (values[key], sum(len(row) > 1 for row in rows[key])), default="")
    whole_numbers = [kind_of(row[0]) == "number" for row in rows[""]]
    if best == "," and any(whole_numbers):
        # Under a one-cell header, '12,5' is one number.
        first = whole_numbers.index(True)
        if first and len(rows[","][first - 1]) == 1 and sum(whole_numbers) > len(lines) / 3:
            return ""
    if values[best] < values[""] or not values[best]:
        best = "" if values[""] else best
    spaced = sum(len(row) > 1 and kind_of(row[-1]) == "number" for row in rows[" "])
    return " " if not best and spaced > len(lines) / 2 > sum(whole_numbers) else best


def read_sheet_rows(path: Path, sheet: str | None) -> Rows:
    """The rows of the named sheet, or of the only sheet that holds a table."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _refuse_oversize(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return list(_sheet_rows(_choose_sheet(path, {page.title: page for page in book.worksheets}, sheet)))
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError):
        raise InputError(f"{path}: is not a readable XLSX workbook. Unpack it, or save it as XLSX or CSV.") from None


def _choose_sheet(path: Path, pages: dict[str, Any], sheet: str | None) -> Any:
    if sheet is not None:
        for title, page in pages.items():
            if plain(title) == plain(sheet):
                return page
        raise InputError(f"{path}: there is no `sheet` '{sheet}'. {suggest(sheet, pages)}")
    tables = [
        title
        for title, page in pages.items()
        if sum("number" in map(kind_of, row) for row in islice(_sheet_rows(page), 100)) > 1
    ]
    if len(tables) > 1:
        raise InputError(f"{path}: several sheets hold tables. Pick one with `sheet` (--sheet): {', '.join(tables)}.")
    return pages[tables[0] if tables else next(iter(pages))]


def _sheet_rows(page: Any) -> Iterator[list[Any]]:
    page.reset_dimensions()  # Some exporters state a wrong size, which would cut the table short.
    for row in page.iter_rows(values_only=True):
        yield [_sheet_cell(cell) for cell in row]


def _sheet_cell(cell: Any) -> Any:
    """Numbers stay numbers; times become the text that a CSV file would hold."""
    if isinstance(cell, datetime.datetime) and cell.year <= 1900:  # Excel's form of 24:00
        cell = cell - datetime.datetime(1899, 12, 31)
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell
    return "" if cell is None else str(cell).strip()


def read_parquet_frame(path: Path) -> pd.DataFrame:
    """A Parquet file, with the column types that it states."""
    try:
        return pd.read_parquet(path, engine="pyarrow")
    except ImportError:
        raise InputError(f"{path}: Parquet needs an extra: pip install 'gridbid[parquet]'.") from None
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error}). Export it again.") from None


def _refuse_oversize(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path}: holds {size / 1e6:,.0f} MB, and the limit is {MAX_FILE_BYTES / 1e6:.0f} MB. "
            "Export only the columns and dates that you need."
        )
