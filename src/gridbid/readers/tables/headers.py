"""Finds a table's header and body among title rows, unit rows and footers."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from gridbid.readers.tables.cells import Kind, kind_of, text_of
from gridbid.readers.tables.units import is_unit_label

_SUMMARY = re.compile(
    r"(grand )?(totals?|sum(me)?|gesamt|average|avg|mean|min(imum)?|max(imum)?|count|合计|总计|平均值?|最[大小]值?)\W*",
    re.I,
)


class Layout(NamedTuple):
    """Positions are into the list of rows that are not empty."""

    names: list[str]  # empty if the table has no header
    header: int  # rows before this one are titles
    start: int
    stop: int


def find_layout(rows: Sequence[list[Any]]) -> Layout:
    """Compare each row with the commonest pattern of numbers and times, which is the body's."""
    kinds = [tuple(map(kind_of, row)) for row in rows[:150]]
    patterns = Counter(tuple(_values(row).items()) for row in kinds if _values(row))
    if not patterns:
        header = max(range(len(kinds)), key=lambda row: kinds[row].count("text"))
        return Layout([text_of(cell) for cell in rows[header]], header, header + 1, len(rows))
    # A title can look like a short body row, so longer patterns weigh more.
    weights = {pattern: count * len(pattern) for pattern, count in reversed(patterns.items())}
    body = dict(max(weights, key=weights.__getitem__))
    fits = [_fits(row, body) for row in kinds] + [True]
    start = next(
        row for row in range(len(kinds)) if fits[row] and (fits[row + 1] or _matches(kinds[row], body) == len(body))
    )
    stop = len(rows)
    while stop > start + 1 and _is_footer(rows[stop - 1], body):
        stop -= 1

    def rank(row: int) -> tuple[int, int, int]:
        # pandas leaves the first header cell empty, so that one counts as named either way.
        named = sum(column == 0 or kind != "blank" for column, kind in enumerate(kinds[row][: max(body) + 1]))
        return named, -_matches(kinds[row], body), row

    # In a single column, only its looks tell a mistyped first value from a header under a title.
    while max(body) == 0 and start > 1 and len(rows[start - 1]) == 1 and _is_odd_value(rows[start - 1][0]):
        start -= 1
    header = max(range(start), key=rank, default=-1)
    if header < 0 or rank(header)[0] <= (max(body) + 1) / 2:
        return Layout([], start, start, stop)
    if header and rank(header - 1)[0] >= rank(header)[0]:
        unnamed_first = kinds[header][0] == "blank" != kinds[header - 1][0]
        header -= unnamed_first or _holds_units(rows[header], body)
    names, below = [text_of(cell) for cell in rows[header]], header + 1
    while below < start and _continues_header(kinds[below], body):
        for column, label in enumerate(
            re.sub(r"^[(\[](.*)[)\]]$", r"\1", text_of(cell)) for cell in rows[below][: len(names)]
        ):
            if label.strip("-=_: ") and label != names[column]:
                names[column] = f"{names[column]} ({label})" if names[column] else label
        below += 1
    return Layout(names, header, below, stop)


def _continues_header(kinds: Sequence[Kind], body: dict[int, Kind]) -> bool:
    """A row of units or a rule, as opposed to a first row whose values are missing."""
    if set(kinds) == {"blank"}:
        return True
    return not _matches(kinds, body) and any(kind == "text" and column in body for column, kind in enumerate(kinds))


def _is_odd_value(cell: Any) -> bool:
    return kind_of(cell) == "blank" or bool(re.search(r"^-?\d+\D?\d*$|\d[.,]\d+$", text_of(cell)))


def _values(kinds: Sequence[Kind]) -> dict[int, Kind]:
    return {column: kind for column, kind in enumerate(kinds) if kind in ("number", "time")}


def _matches(kinds: Sequence[Kind], body: dict[int, Kind]) -> int:
    return sum(body.get(column) == kind for column, kind in enumerate(kinds))


def _fits(kinds: Sequence[Kind], body: dict[int, Kind]) -> bool:
    """Judge by the first value alone, since the later headers may be numbers: 'Date,1,2,3'."""
    for column, kind in enumerate(kinds):
        if column in body and (kind != "blank" or column == 0):
            return kind == body[column]
    return False


def _holds_units(row: list[Any], body: dict[int, Kind]) -> bool:
    labels = [text_of(cell) for column, cell in enumerate(row) if body.get(column) == "number"]
    return 2 * sum(map(is_unit_label, labels)) >= len(labels) > 0


def _is_footer(row: list[Any], body: dict[int, Kind]) -> bool:
    """A note or a total. A mistyped last row is neither: it stays, to be refused by name."""
    kinds = [kind_of(cell) for cell in row]
    if "text" not in kinds:
        return False
    if _SUMMARY.fullmatch(text_of(row[kinds.index("text")])) and not _matches(kinds[: kinds.index("text")], body):
        return True
    key = min(body)
    numeral = key < len(row) and bool(re.match(r"-?\d", text_of(row[key])))
    if len(body) == 1 and numeral:
        return False
    # A note may hold a number, but has no time where the rows have theirs.
    keyed = body[key] == "time" or key == 0
    return not _matches(kinds, body) or (keyed and not numeral and kinds[key] != body[key])
