"""Time zones by name, and local clock times as instants."""

import datetime
import re
import zoneinfo

import numpy as np
import pandas as pd

from gridbid.errors import InputError, suggest
from gridbid.readers.tables.cells import plain
from gridbid.readers.time.clocks import offset_seconds


def find_zone(name: str, source: str) -> datetime.tzinfo:
    """An IANA zone in any letter case, or a fixed offset such as 'UTC+8'."""
    if fixed := re.fullmatch(r"(?:utc|gmt)?([+-](?:1[0-4]|0?\d)(?::?[0-5]\d)?)", plain(name)):
        return fixed_zone(offset_seconds(fixed[1]))
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        known = {plain(key): key for key in sorted(zoneinfo.available_timezones())}
    if plain(name) in known:
        return zoneinfo.ZoneInfo(known[plain(name)])
    by_city = [key for key in known.values() if plain(key).endswith("/" + plain(name).rpartition("/")[2])]
    near = suggest(by_city[0] if by_city else name, known.values())
    hint = near if near.startswith("Did") else "Use a name such as 'Europe/Berlin' or 'Asia/Shanghai', or 'UTC+8'."
    raise InputError(f"{source}: `timezone` '{name}' is not a time zone. {hint}")


def fixed_zone(seconds_ahead: float) -> datetime.tzinfo:
    return datetime.timezone(datetime.timedelta(seconds=float(seconds_ahead)))


def to_instants(wall: np.ndarray, zone: datetime.tzinfo) -> np.ndarray:
    """Clock times as seconds since 1970 UTC; NaN for a time that the clock skips.

    A time that the clock shows twice is the earlier instant the first time that it comes.
    """
    earlier, later = (_localise(wall, zone, summer) for summer in (True, False))
    twice = np.flatnonzero(abs(earlier - later) > 0)
    if not len(twice):
        return earlier
    times = pd.Series(wall[twice])
    # Where one of a pair is missing, the other is the later one if the clock has already gone back.
    night = (times + 43_200) // (7 * 86_400)
    gone_back = (times.groupby(night).diff() < 0).groupby(night).cummax()
    second = np.where(times.duplicated(keep=False), times.duplicated(), gone_back)
    instants = earlier.copy()
    instants[twice] = np.where(second, np.maximum(earlier, later)[twice], np.minimum(earlier, later)[twice])
    return instants


def _localise(wall: np.ndarray, zone: datetime.tzinfo, summer: bool) -> np.ndarray:
    index = as_index(wall).tz_localize(zone, ambiguous=np.full(len(wall), summer), nonexistent="NaT")
    return np.where(index.isna(), np.nan, index.tz_convert(None).to_numpy(dtype="datetime64[s]").astype(np.int64))


def as_index(seconds: np.ndarray) -> pd.DatetimeIndex:
    """Seconds since 1970 as times without a zone."""
    return pd.DatetimeIndex(np.round(seconds).astype(np.int64).astype("datetime64[s]"))
