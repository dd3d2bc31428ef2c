"""Numeric date-time columns, which hold a wall-clock time and an optional UTC offset per row.

Such a column has an opaque dtype, so it can be masked, indexed and concatenated like any other.
"""

from __future__ import annotations

import math
from dataclasses import replace
from datetime import tzinfo
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QDateTime, Qt, QTimeZone

from ...algorithms.arrays.types import AnyArray, FloatArray, IndexArray
from ...algorithms.progress import ProgressCallback, discard_progress
from ...algorithms.timestamps.parsing import ParsedTimes, parse_times
from ...algorithms.timestamps.time_zones import MAX_UNIX_TIME, MIN_UNIX_TIME, UTC
from . import iso8601

_COLUMN_RECORD = np.dtype([("wall_ms", np.int64), ("offset_s", np.float64)])
_COLUMN_DTYPE = np.dtype(f"V{_COLUMN_RECORD.itemsize}")
_LOCAL_TIME = Qt.TimeSpec.LocalTime
_UTC_ZONE = QTimeZone.utc()
# These run for each feature, and PyQt is slow to look up a method on an instance.
_is_valid = QDateTime.isValid
_get_time_spec = QDateTime.timeSpec
_get_offset_s = QDateTime.offsetFromUtc
_get_epoch_ms = QDateTime.toMSecsSinceEpoch
_set_time_zone = QDateTime.setTimeZone


def pack_date_times(wall_ms: IndexArray, offset_s: FloatArray) -> AnyArray:
    """Return a date-time column. Raise `FastPathUnavailableError` for a year outside 1 to 9999.

    `wall_ms` is the wall-clock time in milliseconds since 1970. `offset_s` is the UTC offset, or
    NaN for a time without one.
    """
    iso8601.validate_year_range(wall_ms)
    records = np.empty(len(wall_ms), _COLUMN_RECORD)
    records["wall_ms"] = wall_ms
    records["offset_s"] = offset_s
    return records.view(_COLUMN_DTYPE)


class PackedDateTimes:
    """Collects the values of a date-time field as numbers, whatever the system's time zone.

    Keeping the `QDateTime` objects until the end of a batch would slow the garbage collector.
    """

    def __init__(self) -> None:
        self._wall_ms: list[int] = []
        self._offset_s: list[float] = []
        self.unconverted: dict[int, Any] = {}
        """By row index: NULL, and any other value that is not a date-time in the years 1 to 9999."""

    def append(self, value: Any) -> None:
        """Add `value`, which may be modified. A feature returns a new copy on each access."""
        wall_ms = None
        offset_s = math.nan
        if type(value) is QDateTime:
            if _get_time_spec(value) != _LOCAL_TIME and _is_valid(value):
                offset_s = _get_offset_s(value)
                wall_ms = _get_epoch_ms(value) + offset_s * 1000
            else:
                # This keeps the date and the time, even if the system's zone skips or repeats them.
                _set_time_zone(value, _UTC_ZONE)
                wall_ms = _get_epoch_ms(value) if _is_valid(value) else None
        if wall_ms is None or not iso8601.MIN_WALL_MS <= wall_ms <= iso8601.MAX_WALL_MS:
            self.unconverted[len(self._wall_ms)] = value
            wall_ms = 0
        self._wall_ms.append(wall_ms)
        self._offset_s.append(offset_s)

    def build_column(self) -> AnyArray:
        """Return a date-time column in which the rows of `unconverted` are masked."""
        is_masked = np.zeros(len(self._wall_ms), dtype=bool)
        is_masked[list(self.unconverted)] = True
        column = pack_date_times(np.array(self._wall_ms, np.int64), np.array(self._offset_s, float))
        return np.ma.masked_array(column, is_masked)


def format_date_times(column: AnyArray) -> AnyArray:
    """Return a date-time column as masked ISO 8601 bytes, and any other column unchanged."""
    if column.dtype != _COLUMN_DTYPE:
        return column
    records = np.ma.getdata(column).view(_COLUMN_RECORD)
    texts = iso8601.format_iso8601(records["wall_ms"], records["offset_s"])
    return np.ma.masked_array(texts, np.ma.getmaskarray(column))


def parse_layer_time_column(
    column: AnyArray,
    *,
    time_of_day: AnyArray | None = None,
    time_format: str = "",
    time_zone: tzinfo = UTC,
    allow_relative_times: bool = False,
    progress: ProgressCallback = discard_progress,
) -> ParsedTimes:
    """Apply `parse_times` to `column` and `time_of_day`, either of which may be a date-time column.

    A date-time column is converted to text only if `time_of_day` or `time_format` is set, or if
    only some rows have a UTC offset.
    """
    if column.dtype == _COLUMN_DTYPE and time_of_day is None and not time_format:
        records = np.ma.getdata(column).view(_COLUMN_RECORD)
        is_null = np.ma.getmaskarray(column)
        wall_times = np.ma.masked_array(records["wall_ms"].astype("M8[ms]"), is_null)
        is_naive = np.isnan(records["offset_s"][~is_null])
        if is_naive.all() or not is_naive.any():
            wall_zone = time_zone if is_naive.all() else UTC
            times = parse_times(wall_times, time_zone=wall_zone, progress=progress)
            unix_time = (
                np.round((times.unix_time - np.nan_to_num(records["offset_s"])) * 1000) / 1000
            )
            unix_time[(unix_time < MIN_UNIX_TIME) | (unix_time > MAX_UNIX_TIME)] = np.nan
            return replace(times, unix_time=unix_time)
    return parse_times(
        format_date_times(column),
        clock=None if time_of_day is None else format_date_times(time_of_day),
        time_format=time_format,
        time_zone=time_zone,
        allow_relative_times=allow_relative_times,
        progress=progress,
    )
