"""Columns of cells as numbers, with the decimal mark settled by the whole column."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from gridbid.errors import InputError
from gridbid.readers.tables.cells import NO_VALUE, kind_of, plain, sample_of
from gridbid.readers.tables.table import Table

_MARK_NAMES = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}
_OTHER_MARK = {".": ",", ",": "."}
_SPELLING = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}([{group}' ])(?:\d\d\1)*\d{{3}}(?:\1\d{{3}})*)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, group in _OTHER_MARK.items()
}
_TYPOGRAPHY = str.maketrans("−–’\xa0\u202f\u2009．，", "--'   .,", "$€£¥")


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column is mostly numbers, so that a stray word in it is an error and not its nature."""
    kinds = [kind_of(cell) for cell in sample_of(column)]
    return 2 * kinds.count("number") >= len(kinds) > 0


def read_numbers(table: Table, column: str, decimal: str | None = None) -> np.ndarray:
    """A column as floats, with NaN where a cell is blank or says that there is no value."""
    if decimal is not None and plain(decimal) not in _MARK_NAMES:
        raise InputError(f"{table.name}: `decimal` is '{decimal}'. It must be '.' or ','.")
    if table.cells[column].dtype.kind == "f":
        numbers = table.cells[column].to_numpy(dtype=float, copy=True)
    else:
        numbers = _parse(table, column, _MARK_NAMES[plain(decimal)] if decimal else None)
    if np.isinf(numbers).any():
        raise table.error(
            int(np.isinf(numbers).argmax()), column, "the value is infinite. Correct it or leave it blank."
        )
    return numbers


def _parse(table: Table, column: str, mark: str | None) -> np.ndarray:
    codes, uniques = pd.factorize(table.cells[column], use_na_sentinel=False)
    cells = uniques.tolist()
    texts = {code: _tidy(cell) for code, cell in enumerate(cells) if isinstance(cell, str)}
    texts = {code: text for code, text in texts.items() if text.casefold() not in NO_VALUE}

    def refuse(code: int, problem: str) -> InputError:
        return table.error(int((codes == code).argmax()), column, f"'{cells[code]}' {problem}")

    mark = mark or _proven_mark(texts.values())
    marked = next((code for code, text in texts.items() if "." in text or "," in text), None)
    if mark is None and marked is not None and _SPELLING["."].fullmatch(texts[marked]):
        mark = _mark_from_context(table, list(texts.values()))
        if mark is None:
            raise refuse(marked, "may have a decimal or a thousands mark. Set `decimal` (--decimal) to '.' or ','.")
    mark = mark or "."
    numbers = np.array([cell if isinstance(cell, int | float) else np.nan for cell in cells], dtype=float)
    is_number, to_python = _SPELLING[mark].fullmatch, str.maketrans(mark, ".", _OTHER_MARK[mark] + "' ")
    for code, text in texts.items():
        if not is_number(text):
            spelt_otherwise = _SPELLING[_OTHER_MARK[mark]].fullmatch(text)
            reason = f" where the decimal mark (`decimal`) is '{mark}'" if spelt_otherwise else ""
            raise refuse(code, f"is not a number{reason}. Correct it or leave it blank.")
    numbers[list(texts)] = [float(text.translate(to_python)) for text in texts.values()]
    return numbers[codes]


def _tidy(text: str) -> str:
    if text[:1].isdigit() and text[-1].isdigit() and text.isascii():
        return text
    text = text.translate(_TYPOGRAPHY).strip().removeprefix("'")
    accounting_negative = re.fullmatch(r"\((\d.*)\)|(\d.*)-", text)
    return f"-{accounting_negative[1] or accounting_negative[2]}" if accounting_negative else text


def _proven_mark(texts: Iterable[str]) -> str | None:
    """The mark of most numbers that can be read only one way. The rest are then refused as typing errors."""
    votes = {".": 0, ",": 0}
    for text in texts:
        fitting = [mark for mark in votes if _SPELLING[mark].fullmatch(text)]
        if len(fitting) == 1:
            votes[fitting[0]] += 1
            if votes[fitting[0]] == 50:
                break
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _mark_from_context(table: Table, texts: list[str]) -> str | None:
    """Settle a column whose every mark is followed by three digits, as in '1.234'."""
    marked = [text for text in texts if "." in text or "," in text]
    mark = "." if "." in marked[0] else ","
    if table.separator == "," and mark == ".":
        return "."
    # A program that kept the zero of a decimal '1.230' would not write '987' bare.
    if any(text.endswith("0") for text in marked) and any(text.lstrip("-").isdigit() for text in texts):
        return _OTHER_MARK[mark]
    neighbours = (
        _tidy(cell) for name in table.columns for cell in sample_of(table.cells[name]) if isinstance(cell, str)
    )
    return _proven_mark(neighbours) or (
        "." if table.separator == "," or (mark == "." and not table.separator) else None
    )
