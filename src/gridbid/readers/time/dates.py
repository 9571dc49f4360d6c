"""Dates as people spell them, with the order of day and month settled by all of them together."""

import datetime
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

# English, German, French, Spanish, Italian, Portuguese and Dutch, by their first letters.
_MONTH_NAMES = (
    "jan ene gen", "feb fev", "mar mrz maa mrt", "apr avr abr", "may mai mag mei", "jun juin giu",
    "jul juil lug", "aug aou ago", "sep set", "oct okt ott out", "nov", "dec dez dic",
)  # fmt: skip
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = rf"(?:{'|'.join(_MONTHS)}|mär|fév|aoû|déc)[a-zà-ÿ]{{0,7}}"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
LEADING_DATE = re.compile(
    r"(?:[a-zà-ÿ]{2,10}\.?,? )?"  # a weekday
    r"(\d{1,4}(?:[-/]\d\d?[-/]|\. ?\d\d?\. ?)\d{1,4}(?!\d|[.,]\d{3})"
    r"|\d{4} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日号일]?"
    rf"|(?:\d{{4}}|{_DAY})[-/. ]{{0,2}}{_MONTH}[-/., ]{{0,2}}(?:\d{{4}}|\d\d)(?!\d)"
    rf"|{_MONTH}[-/. ]{{1,2}}{_DAY}[-/, ]{{1,2}}(?:\d{{4}}|\d\d(?!:))(?!\d)"
    r"|(?:19|2\d)\d\d[01]\d[0-3]\d(?![.,]\d))",
    re.I,
)
ORDER_FORMATS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%Y/%m/%d"}


def order_in(date_format: str) -> str | None:
    """The order of day, month and year in '%d/%m/%Y', 'DD.MM.YYYY' or 'dmy'."""
    if "%" in date_format:
        letters = "".join(re.findall(r"%-?([dmbByY])", date_format)).lower().replace("b", "m")
    else:
        letters = "".join(re.findall(r"[dmy]", date_format.lower()))
    order = "".join(dict.fromkeys(letters))
    return order if order in ORDER_FORMATS else None


def readings_of(texts: Sequence[str], order: str | None, within_days: bool) -> dict[str, np.ndarray]:
    """The distinct ways to read these distinct dates, by order. More than one means that they are ambiguous.

    `within_days` says that rows are less than a day apart, so that the days should follow one another.
    """
    fields = [_fields(text) for text in texts]
    orders = [order] if order else list(ORDER_FORMATS)
    readings = {each: np.array([_date(parts, each) for parts in fields], dtype="datetime64[s]") for each in orders}
    fewest_invalid = min(np.isnat(days).sum() for days in readings.values())
    readings = {each: days for each, days in readings.items() if np.isnat(days).sum() == fewest_invalid}
    if fewest_invalid:
        return dict([next(iter(readings.items()))])
    unbroken = {each: days for each, days in readings.items() if _mostly_consecutive(days)}
    if unbroken and (within_days or len(texts) > 12):
        readings = unbroken
    if len(readings) > 1:
        readings.pop("ymd", None)  # A two-digit year comes last unless the dates show otherwise.
    if "dmy" in readings and all("." in text for text in texts):
        return {"dmy": readings["dmy"]}  # No country writes month.day.year.
    first = next(iter(readings))
    return {each: days for each, days in readings.items() if each == first or (days != readings[first]).any()}


def _mostly_consecutive(days: np.ndarray) -> bool:
    gaps = np.diff(np.unique(days))
    return len(gaps) > 0 and 2 * np.sum(gaps == np.timedelta64(1, "D")) >= len(gaps)


def _fields(text: str) -> list[str]:
    if text.isdigit():
        return [text[:4], text[4:6], text[6:]]
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))
    return re.findall(r"\d+|[a-z]{3,}", unaccented)


def _date(fields: list[str], order: str) -> datetime.date | None:
    if len(fields) != 3:
        return None
    if len(fields[0]) == 4 and fields[0].isdigit():
        order = "ymd"
    elif fields[0].isalpha():
        order = "mdy"
    elif fields[1].isalpha() and order == "mdy":
        order = "dmy"
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    try:
        century = {2: 2000 if int(year) < 70 else 1900, 4: 0}[len(year)]
        number = int(month) if month.isdigit() else _MONTHS.get(month[:4]) or _MONTHS[month[:3]]
        return datetime.date(century + int(year), number, int(day))
    except (KeyError, ValueError):
        return None
