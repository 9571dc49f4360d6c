"""A text file as rows of cells, whatever separates them."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from gridbid.errors import InputError
from gridbid.readers.tables.cells import kind_of
from gridbid.readers.tables.files import Rows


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
    values = {key: max(0, sum(_merit(cell) for row in rows[key] for cell in row)) for key in rows}
    splitting = [key for key in rows if key.strip(" ") and any(len(row) > 1 for row in rows[key])]
    best = max(splitting, key=lambda key: (values[key], sum(len(row) > 1 for row in rows[key])), default="")
    whole_numbers = [kind_of(line.strip()) == "number" for line in lines]
    if best == "," and any(whole_numbers):
        # Under a one-cell header, '12,5' is one number.
        first = whole_numbers.index(True)
        if first and "," not in lines[first - 1] and sum(whole_numbers) > len(lines) / 3:
            return ""
    if values[best] < values[""] or not values[best]:
        best = "" if values[""] else best
    spaced = sum(len(row) > 1 and kind_of(row[-1]) == "number" for row in rows[" "])
    return " " if not best and spaced > len(lines) / 2 > sum(whole_numbers) else best


def _merit(cell: str) -> int:
    """A number cut at its comma leaves a piece such as 'G1;18', which counts against the cut."""
    return 1 if kind_of(cell) in ("number", "time") else -1 if re.search(r"[;\t]-?\d+$", cell) else 0
