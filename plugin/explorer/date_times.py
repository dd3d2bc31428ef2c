"""Conversion between Unix time, in seconds, and `QDateTime`."""

from __future__ import annotations

from qgis.PyQt.QtCore import QDateTime


def to_qdatetime(unix_time: float) -> QDateTime:
    """Return `unix_time` as a date-time in UTC, rounded to a millisecond."""
    return QDateTime.fromMSecsSinceEpoch(round(1000 * unix_time)).toUTC()


def to_unix_time(date_time: QDateTime) -> float:
    """Return `date_time` as seconds since 1970-01-01 UTC."""
    return date_time.toMSecsSinceEpoch() / 1000
