"""An XLSX sheet as rows of cells."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from gridbid.errors import InputError, suggest
from gridbid.readers.tables.cells import kind_of, plain
from gridbid.readers.tables.files import Rows, refuse_oversize


def read_sheet_rows(path: Path, sheet: str | None) -> Rows:
    """The rows of the named sheet, or of the only sheet that holds a table."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            refuse_oversize(path, sum(member.file_size for member in archive.infolist()))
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
