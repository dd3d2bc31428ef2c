"""Detect times that Qt 6 shifts at a daylight saving transition.

Qt 6 adds an hour to a time without a UTC offset if that time does not exist in the system time
zone.
"""

from __future__ import annotations

from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import override

import numpy as np
from qgis.PyQt.QtCore import QT_VERSION, QDateTime, QTimeZone

from ...algorithms.arrays.types import AnyArray, BoolArray, FloatArray
from ...algorithms.timestamps.time_zones import HOUR_S, from_wall_clock, to_wall_clock
from .date_times import parse_layer_time_column

QT_SHIFTS_NONEXISTENT_TIMES = QT_VERSION >= 0x060000


class _SystemZone(tzinfo):
    """Qt's local time zone, which may have no IANA name, as a target for `astimezone`."""

    @override
    def fromutc(self, moment: datetime) -> datetime:
        moment = moment.replace(tzinfo=UTC)
        instant = QDateTime.fromSecsSinceEpoch(int(moment.timestamp()), QTimeZone.utc())
        return moment.astimezone(timezone(timedelta(seconds=instant.toLocalTime().offsetFromUtc())))

    @override
    def utcoffset(self, moment: datetime | None) -> None:
        return None

    @override
    def dst(self, moment: datetime | None) -> None:
        return None

    @override
    def tzname(self, moment: datetime | None) -> None:
        return None


def has_times_shifted_by_qt(values: AnyArray) -> bool:
    """Return whether Qt would shift any of `values`, which are times as stored in the file."""
    return QT_SHIFTS_NONEXISTENT_TIMES and bool(
        _mark_nonexistent_times(_parse_naive_times(values), _get_system_zone()).any()
    )


def mark_possibly_shifted_times(values: AnyArray, time_zone: tzinfo) -> BoolArray:
    """Return a mask of the `values` that Qt may have shifted forward by an hour.

    `values` were read through Qt, and `time_zone` is the time zone of the source data.
    """
    if not QT_SHIFTS_NONEXISTENT_TIMES:
        return np.zeros(len(values), dtype=bool)
    unshifted_s = _parse_naive_times(values) - HOUR_S
    return _mark_nonexistent_times(unshifted_s, _get_system_zone()) & ~_mark_nonexistent_times(
        unshifted_s, time_zone
    )


def _get_system_zone() -> tzinfo:
    """Return the system time zone as Qt applies it."""
    return _SystemZone()


def _parse_naive_times(values: AnyArray) -> FloatArray:
    """Return wall-clock seconds since 1970; NaN for a time that is missing or has a UTC offset."""
    time_in_utc_s = parse_layer_time_column(values).unix_time
    time_in_utc_plus_1_s = parse_layer_time_column(
        values, time_zone=timezone(timedelta(hours=1))
    ).unix_time
    return np.where(time_in_utc_s > time_in_utc_plus_1_s, time_in_utc_s, np.nan)


def _mark_nonexistent_times(wall_s: FloatArray, time_zone: tzinfo) -> BoolArray:
    """Return a mask of the wall-clock times `wall_s` that do not exist in `time_zone`."""
    row_index = np.flatnonzero(np.isfinite(wall_s))
    is_nonexistent = np.zeros(len(wall_s), dtype=bool)
    is_nonexistent[row_index] = (
        to_wall_clock(from_wall_clock(wall_s[row_index], time_zone)[0], time_zone)
        != wall_s[row_index]
    )
    return is_nonexistent
