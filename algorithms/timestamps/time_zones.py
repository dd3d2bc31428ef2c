"""Time zone conversions for arrays of times, and the constants for units of time.

Wall-clock time is what a local clock shows, expressed as seconds since 1970: Unix time plus the UTC
offset.
"""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from ..arrays.operations import find_unique_values
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ..errors import TrackMinerError

MILLISECOND_S = 1e-3
"""Times that differ by less than this are the same instant, because layers store no finer times."""
HOUR_S = 3600
"""The number of seconds in an hour."""
DAY_S = 86_400
"""The number of seconds in a day without a daylight saving transition."""
LONGITUDE_DEG_PER_HOUR = 15
"""The difference in longitude that shifts solar time by one hour."""
SATURDAY = 5
"""In the numbering of `to_weekday`."""
UTC = UTC
"""`datetime.UTC`, re-exported."""
MIN_UNIX_TIME = -62_135_000_000
"""Python's `datetime` starts with the year 1. The margin leaves room for any UTC offset."""
MAX_UNIX_TIME = 253_401_000_000
"""Python's `datetime` ends with the year 9999. The margin leaves room for any UTC offset."""
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
"""Unix time 0."""
_FIXED_OFFSET_PATTERN = re.compile(
    r"(?:UTC|GMT)?\s*([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?", re.I | re.A
)
"""Matches an offset such as UTC+08:00. Its groups are the sign, the hours and the minutes."""
_UNIX_EPOCH_WEEKDAY = 3
"""1 January 1970 was a Thursday."""


class LocalizedTimes(NamedTuple):
    """Wall-clock times that were converted to Unix time. Both arrays have the shape of the input."""

    unix_time: FloatArray
    """An ambiguous time is converted with the UTC offset from before the transition."""
    is_ambiguous: BoolArray
    """Whether a daylight saving transition skipped or repeated the wall-clock time."""


def parse_time_zone(name: str) -> tzinfo:
    """Return the time zone for a `name` such as "Europe/Athens", "UTC" or "+08:00". Empty is UTC."""
    name = name.strip()
    if name.upper() in ("", "UTC", "GMT", "Z"):
        return UTC
    if match := _FIXED_OFFSET_PATTERN.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise TrackMinerError(
            "Unknown time zone '{name}'. Use a name such as Europe/Athens or Asia/Shanghai, "
            "or an offset such as +08:00.",
            name=name,
        ) from error


def lookup_abbreviation_offset_s(abbreviation: str, time_zone: tzinfo) -> float:
    """Return the UTC offset that `time_zone` calls `abbreviation` in winter or summer, or else NaN.

    >>> lookup_abbreviation_offset_s("cest", parse_time_zone("Europe/Paris"))
    7200.0
    """
    for month in (1, 7):
        local_datetime = datetime(2024, month, 1, tzinfo=time_zone)
        if local_datetime.tzname() == abbreviation.upper():
            return _get_utc_offset_s(local_datetime.timestamp(), time_zone)
    return np.nan


def to_utc_datetime(unix_time: float) -> datetime:
    """Return `unix_time` as an aware `datetime` in UTC."""
    return _UNIX_EPOCH + timedelta(seconds=float(unix_time))


def _get_utc_offset_s(unix_time: float, time_zone: tzinfo) -> float:
    """Return the UTC offset of `time_zone` at `unix_time`, clamped to the range of `datetime`."""
    clamped_time = min(max(unix_time, MIN_UNIX_TIME), MAX_UNIX_TIME)
    offset = to_utc_datetime(clamped_time).astimezone(time_zone).utcoffset()
    return offset.total_seconds() if offset else 0.0


def compute_utc_offsets_s(unix_time: FloatArray, time_zone: tzinfo) -> FloatArray:
    """Return the UTC offset of `time_zone`, in seconds, at each `unix_time`."""
    if isinstance(time_zone, timezone) or not unix_time.size:
        return np.full(unix_time.shape, _get_utc_offset_s(0, time_zone))
    # Tabulate the offset at the start of each day that occurs, and at any transition within it.
    start_times = []
    offsets_s = []
    for epoch_day in find_unique_values(np.floor(unix_time.ravel() / DAY_S)).tolist():
        lower_time = epoch_day * DAY_S
        upper_time = (epoch_day + 1) * DAY_S
        offset_before_s = _get_utc_offset_s(lower_time, time_zone)
        offset_after_s = _get_utc_offset_s(upper_time, time_zone)
        start_times.append(lower_time)
        offsets_s.append(offset_before_s)
        if offset_before_s != offset_after_s:
            # Find the second of the transition by bisection.
            while upper_time - lower_time > 1:
                middle_time = (lower_time + upper_time) // 2
                if _get_utc_offset_s(middle_time, time_zone) == offset_before_s:
                    lower_time = middle_time
                else:
                    upper_time = middle_time
            start_times.append(upper_time)
            offsets_s.append(offset_after_s)
    return np.array(offsets_s)[np.searchsorted(start_times, unix_time, side="right") - 1]


def to_wall_clock(unix_time: FloatArray, time_zone: tzinfo) -> FloatArray:
    """Convert `unix_time` to the wall-clock time of `time_zone`."""
    return unix_time + compute_utc_offsets_s(unix_time, time_zone)


def from_wall_clock(wall_time: FloatArray, time_zone: tzinfo) -> LocalizedTimes:
    """Convert the `wall_time` of `time_zone` to Unix time, and mark skipped and repeated times."""
    if isinstance(time_zone, timezone):
        unix_time = wall_time - _get_utc_offset_s(0, time_zone)
        return LocalizedTimes(unix_time, np.zeros(wall_time.shape, dtype=bool))
    offset_before_s = compute_utc_offsets_s(wall_time - DAY_S, time_zone)
    offset_after_s = compute_utc_offsets_s(wall_time + DAY_S, time_zone)
    unix_time = wall_time - offset_before_s
    is_ambiguous = np.zeros(wall_time.shape, dtype=bool)

    # Near a transition, an offset is valid if it applies at the Unix time that it gives. Both are
    # valid for a repeated time, and neither for a skipped time.
    is_near = offset_before_s != offset_after_s
    time_if_before = unix_time[is_near]
    time_if_after = wall_time[is_near] - offset_after_s[is_near]
    is_valid_before = compute_utc_offsets_s(time_if_before, time_zone) == offset_before_s[is_near]
    is_valid_after = compute_utc_offsets_s(time_if_after, time_zone) == offset_after_s[is_near]
    unix_time[is_near] = np.where(is_valid_after & ~is_valid_before, time_if_after, time_if_before)
    is_ambiguous[is_near] = is_valid_before == is_valid_after
    return LocalizedTimes(unix_time, is_ambiguous)


def find_second_occurrence(wall_time: FloatArray, time_zone: tzinfo) -> FloatArray:
    """Return the Unix time at which each `wall_time` recurs after the clocks are set back.

    The result is NaN for a wall-clock time that does not occur twice.
    """
    offset_before_s = compute_utc_offsets_s(wall_time - DAY_S, time_zone)
    offset_after_s = compute_utc_offsets_s(wall_time + DAY_S, time_zone)
    is_ambiguous = from_wall_clock(wall_time, time_zone).is_ambiguous
    is_repeated = (offset_before_s > offset_after_s) & is_ambiguous
    return np.where(is_repeated, wall_time - offset_after_s, np.nan)


def to_local_day(unix_time: FloatArray, time_zone: tzinfo) -> IndexArray:
    """Return the calendar date of each `unix_time` in `time_zone`, in days since 1 January 1970."""
    return np.floor(to_wall_clock(unix_time, time_zone) / DAY_S).astype(np.int64)


def to_weekday(epoch_day: AnyArray) -> AnyArray:
    """Return the weekday of `epoch_day` (days since 1970) in its dtype: 0 is Monday and 6 is Sunday."""
    return (epoch_day + _UNIX_EPOCH_WEEKDAY) % 7
