"""What a header says about time, in the languages of the common exports."""

import re
import unicodedata

from gridbid.readers.time.clocks import offset_seconds

_WORDS = {
    "year": r"year|yyyy|yr|jahr|année|año|年份?",
    "month": r"month|mm|mon|monat|mois|mes|月份?",
    "day": r"day|dd|day of month|tag|jour|d[ií]a|日|天",
    "minute": r"minutes?|min|分钟?",
    "hour": r"(\w+ )?(hours?|hr|he|hb|hh?|stunde|heures?|hora|ora|uur|godz\w*)"
    r"( (end\w*|begin\w*|start\w*|of day|number|no))?|hour(end|begin)\w*|小时|时|時",
    "period": r"(\w+ )?(period[eo]?|interval|step|slot|block|quarter)( (id|number|no|index))?"
    r"|(settlement|trading)(period|interval)|timestep|sp|t|ptu|isp|时段|时点|点号",
}
_TIME = re.compile(
    r"time|date|stamp|datum|zeit|fecha|epoch|\b(ymd|day|data|ts|dt|utc|gmt|mtu|from|start|von|tid)\b|日期|时间|时刻|日時|時刻"
)
_START = re.compile(r"start|begin|\b(from|von|hb|anfang|début)\b|开始|起始")
_END = re.compile(r"ending|endtime|(interval|hour|period|time)end|\b(ende?|ended|he|to|bis|fin)\b|结束|截止")
_BOOKKEEPING = re.compile(r"publish|updat|creat|modif|issued|lastchanged|更新|发布")


def _words(header: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def part_named(header: str) -> str | None:
    """Which part of a time a column counts: year, month, day, hour, minute or period."""
    normal = unicodedata.normalize("NFKC", header)
    words = re.sub(r" (utc|gmt|local|[ecmp][sdp]t|cet)$", "", _words(re.sub(r"[(\[].*", "", normal) or normal))
    if unit := re.fullmatch(r"(?:time|t) (h|hours?|min|minutes?)", _words(header)):
        words = unit[1]
    if re.search(r"\b(per|[kmg]w|load|demand|price)\b", words):
        return None
    return next((part for part, pattern in _WORDS.items() if re.fullmatch(pattern, words)), None)


def names_time(header: str) -> bool:
    return bool(_TIME.search(_words(header))) and not re.search(r"real ?time|ahead|[kmg]wh?\b|load", _words(header))


def names_start(header: str) -> bool:
    return bool(_START.search(_words(header)))


def names_end(header: str) -> bool:
    return bool(_END.search(_words(header))) and not names_start(header)


def names_bookkeeping(header: str) -> bool:
    """Whether a time is that of the record, not of the interval."""
    return bool(_BOOKKEEPING.search(_words(header)))


def offset_named(header: str) -> float | None:
    """Seconds ahead of UTC, for 'Time (UTC)' or 'Date (GMT+1)'. 'GMT/BST' is a local clock."""
    match = re.search(r"(?:utc|gmt) ?([+-]\d\d?(?::?\d\d)?)?", header.casefold())
    if not match or "bst" in header.casefold():
        return None
    return offset_seconds(match[1]) if match[1] else 0.0
