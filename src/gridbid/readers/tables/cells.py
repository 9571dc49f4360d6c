"""What one cell of a table looks like: blank, a number, a time or text."""

import datetime
import re
import unicodedata
from typing import Any, Literal

import pandas as pd

from gridbid.readers.time.dates import LEADING_DATE

Kind = Literal["blank", "number", "time", "text"]

NO_VALUE = frozenset(
    {"", "-", "--", "---", "–", "—", "——", ".", "..", "...", "?", "/", "\\n", "na", "n/a", "n.a.", "n/e", "#n/a"}
    | {"<na>", "nan", "nat", "null", "none", "missing", "无", "缺失", "空"}
)
_NUMBER = re.compile(
    r"[-+−–(]?[$€£¥]? ?(?:\d+(?:(?:,\d\d)*[.,'’ ]\d{3})*(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?[-)]?", re.I
)
# Failed calculations count as numbers, so that they are refused and never taken for a header or a footer.
_FAILED_NUMBER = re.compile(r"[-+]?inf(inity)?|#(div/0|value|ref|num|null|name)[!?]|#{4,}", re.I)
_CLOCK = re.compile(r"(?:[上下]午 ?)?\d\d?(?:[:：]\d\d[^;,|\t]*| ?[ap]m| ?[-–] ?\d\d?)", re.I)


def kind_of(cell: object) -> Kind:
    """Classify a cell by its looks alone; whether it is valid is decided with its column."""
    if not isinstance(cell, str):
        return "time" if isinstance(cell, datetime.date) else "number" if text_of(cell) else "blank"
    cell = unicodedata.normalize("NFKC", cell)
    if cell.casefold() in NO_VALUE:
        return "blank"
    if _NUMBER.fullmatch(cell) or _FAILED_NUMBER.fullmatch(cell):
        return "number"
    dated = LEADING_DATE.match(cell) and not re.search(r"[;|\t]|:\d\d,", cell)
    return "time" if dated or _CLOCK.fullmatch(cell) else "text"


def text_of(cell: Any) -> str:
    """A cell as a person would type it: 3.0 is '3', and no value is ''."""
    if isinstance(cell, str):
        return cell
    if pd.isna(cell) is True:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def texts_of(column: pd.Series) -> pd.Series:
    """Every cell of a column as text."""
    return pd.Series([text_of(cell) for cell in column.tolist()], index=column.index, name=column.name, dtype=object)


def sample_of(column: pd.Series, size: int = 100) -> list[Any]:
    """Cells that hold something, spread over the whole column."""
    filled = column[column.notna() & (column != "")]
    spread = filled.iloc[:: max(1, len(filled) // size) | 1]
    return [cell for cell in spread.tolist() if kind_of(cell) != "blank"]


def plain(name: object) -> str:
    """A name without the differences that people overlook: case, spacing, underscores and full-width forms."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", text_of(name)).casefold())
