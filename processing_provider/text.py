"""Translation of user-facing text, and formatting of distances, durations, speeds and times."""

from __future__ import annotations

import math
from collections.abc import Callable
from string import Formatter
from typing import Any, override

import numpy as np
from qgis.PyQt.QtCore import QCoreApplication

from ..algorithms.arrays.types import IndexArray
from ..algorithms.data.formatting import (
    MISSING_VALUE_TEXT,
    format_rounded_duration,
    format_rounded_speed,
)
from ..algorithms.data.per_object import FloatOrPerObject, PerObjectValue
from ..algorithms.timestamps.time_zones import HOUR_S, to_utc_datetime
from .display import get_display_settings


class _PluralFormatter(Formatter):
    """A formatter in which the format spec `singular|plural` selects a word by the value."""

    @override
    def format_field(self, value: Any, format_spec: str) -> str:
        singular, separator, plural = format_spec.partition("|")
        return (singular if value == 1 else plural) if separator else format(value, format_spec)


class _PluralTemplate(str):
    """A string whose `format` replaces `{count:trip|trips}` with the form that matches `count`."""

    @override
    def format(self, *args: object, **values: object) -> str:
        return _PluralFormatter().vformat(self, args, values)


def tr(text: str) -> str:
    """Translate `text` into the user's language. The whole plugin uses one translation context."""
    translated = QCoreApplication.translate("TrackMiner", text)
    # Some PyQt methods reject subclasses of str, so use one only where it is needed.
    return _PluralTemplate(translated) if "|" in translated else translated


def format_distance(distance_m: float) -> str:
    """Format `distance_m` in meters, or in kilometers from 100 km."""
    if distance_m >= 100_000:
        return tr("{value:,.0f} km").format(value=distance_m / 1000)
    if distance_m >= 10:
        return tr("{value:,.0f} m").format(value=distance_m)
    return tr("{value:.2g} m").format(value=distance_m)


def format_duration(duration_s: float) -> str:
    """Format `duration_s` in minutes, or in hours from 3 hours."""
    if duration_s >= 3 * HOUR_S:
        return tr("{value:g} h").format(value=round(duration_s / HOUR_S, 2))
    return tr("{value:g} min").format(value=round(duration_s / 60, 3))


def format_approximate_duration(duration_s: float) -> str:
    """Format `duration_s`, rounded in a unit that suits its magnitude."""
    return format_rounded_duration(duration_s, tr)


def format_speed(speed_mps: float) -> str:
    """Format `speed_mps` in km/h, or in knots if the display settings are nautical."""
    return format_rounded_speed(speed_mps, tr, get_display_settings().is_nautical)


def format_per_object_value(value: FloatOrPerObject, format_value: Callable[[float], str]) -> str:
    """Format `value` with `format_value`, as a median and a range if it varies between objects."""
    min_value, max_value = value.range if isinstance(value, PerObjectValue) else (value, value)
    median_text = format_value(float(value))
    min_text = format_value(min_value)
    max_text = format_value(max_value)
    if min_text == max_text:
        return median_text
    template = tr("{median} (median; {minimum} to {maximum} depending on the object)")
    return template.format(median=median_text, minimum=min_text, maximum=max_text)


def format_utc_time(unix_time: float) -> str:
    """Format `unix_time` as a UTC date and time, or as `MISSING_VALUE_TEXT` if it is not finite."""
    if not math.isfinite(unix_time):
        return MISSING_VALUE_TEXT
    return to_utc_datetime(unix_time).isoformat(" ", "seconds").replace("+00:00", " UTC")


def format_local_time(unix_time: float, has_zone_name: bool = True) -> str:
    """Format `unix_time` in the display time zone, or as `MISSING_VALUE_TEXT` if it is not finite.

    With `has_zone_name`, the zone's abbreviation at that time follows, such as "EST".
    """
    if not math.isfinite(unix_time):
        return MISSING_VALUE_TEXT
    local_time = to_utc_datetime(unix_time).astimezone(get_display_settings().time_zone)
    text = local_time.replace(tzinfo=None).isoformat(" ", "seconds")
    return f"{text} {local_time.tzname()}" if has_zone_name else text


def format_date_ranges(days: IndexArray) -> str:
    """Format `days`, sorted day numbers since 1970-01-01, as ranges of consecutive dates."""
    runs = np.split(days, np.flatnonzero(np.diff(days) > 1) + 1) if len(days) else []
    endpoint_dates = [dict.fromkeys(map(str, run[[0, -1]].astype("M8[D]"))) for run in runs]
    return ", ".join(" \u2013 ".join(dates) for dates in endpoint_dates) or tr("none")
