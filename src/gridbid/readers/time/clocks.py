"""Times of day as people spell them: '9:15 PM', '24:00', '00:00-00:15', 'T0015', '02:00+01:00'."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

DAY_SECONDS = 86_400
_CLOCK = re.compile(
    r"(?P<before>上午|下午)? ?"
    r"(?:(?P<hour>\d\d?)(?:[:.h时点時] ?(?P<minute>\d\d)分?(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?)秒?)?|[h时点時시])?"
    r"|(?P<packed>\d{4}|\d{6}))"
    r" ?(?P<half>[ap]\.? ?m\.?)?"
    r" ?(?P<utc>z|\(?(?:utc|gmt)\)?)? ?(?P<offset>[+-]\d\d?(?::?\d\d)?)?"
    r" ?(?:\(?[a-z]{3,4}\)?|uhr|[abx*]|\[[\w/]+\])?"  # Marks of a repeated hour: file order settles those.
)
_RANGE = re.compile(r" - | to | bis | ?[–—~至] ?")


class Clocks(NamedTuple):
    seconds: np.ndarray  # since midnight; NaN where the text is no time of day
    offsets: np.ndarray  # seconds ahead of UTC; NaN where none is stated
    ranges: bool  # the cells give a start and an end, and these are the starts


def read_clocks(texts: Sequence[str]) -> Clocks:
    """Read distinct texts that follow a date or stand alone. An empty text is midnight."""
    starts = [_RANGE.split(unicodedata.normalize("NFKC", text).lower(), maxsplit=1) for text in texts]
    seconds, offsets = np.array([_clock(start[0].lstrip("t ,_:-").strip()) for start in starts]).reshape(-1, 2).T
    # '00:00-01:00' is a range if the second part moves with the first, and an offset from UTC if it stays.
    dashed = len(np.unique(offsets[offsets <= 0])) > 2
    if dashed:
        offsets = np.full_like(offsets, np.nan)
    return Clocks(seconds, offsets, dashed or any(len(start) > 1 for start in starts))


def offset_seconds(text: str) -> float:
    """Read '+1', '-0500' or '+05:30'."""
    digits = text[1:].replace(":", "")
    hours, minutes = (digits, 0) if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return (-1 if text[0] == "-" else 1) * (3600.0 * int(hours) + 60 * int(minutes))


def _clock(text: str) -> tuple[float, float]:
    if text in ("", "z"):
        return 0.0, 0.0 if text else math.nan
    match = _CLOCK.fullmatch(text)
    if not match:
        return math.nan, math.nan
    packed = match["packed"]
    fields = (packed[:2], packed[2:4], packed[4:]) if packed else match.group("hour", "minute", "second")
    hour, minute, second = (float((field or "0").replace(",", ".")) for field in fields)
    half = match["half"] or match["before"]
    if half and hour <= 12:
        hour = hour % 12 + (12 if half[0] in "p下" else 0)
    seconds = round(3600 * hour + 60 * minute + second)
    if minute >= 60 or second > 60 or seconds > DAY_SECONDS:
        return math.nan, math.nan
    return seconds, offset_seconds(match["offset"]) if match["offset"] else 0.0 if match["utc"] else math.nan
