"""Formatting distances, durations and speeds as rounded text with a unit.

Each function takes `tr`, which translates a format template. By default nothing is translated.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from ..timestamps.time_zones import DAY_S, HOUR_S

Translator = Callable[[str], str]
"""A function from English text to its translation."""
KMH_PER_MPS = 3.6
"""Multiplies a speed in m/s to give km/h."""
MISSING_VALUE_TEXT = "\u2013"
"""An en dash, shown for a value that is not finite."""
NAUTICAL_MILE_M = 1852
"""The length of a nautical mile, in meters."""
MPS_PER_KNOT = NAUTICAL_MILE_M / HOUR_S
"""Multiplies a speed in knots to give m/s."""


def format_rounded_distance(
    distance_m: float, tr: Translator = str, is_nautical: bool = False
) -> str:
    """Return `distance_m` in m or km: two significant digits, or whole kilometres from 10 km.

    With `is_nautical`, nautical miles replace kilometres.

    >>> format_rounded_distance(1234), format_rounded_distance(87.6)
    ('1.2 km', '88 m')
    >>> format_rounded_distance(4630, is_nautical=True)
    '2.5 NM'
    """
    if is_nautical and distance_m >= 1000:
        return tr("{value:,g} NM").format(value=_round_for_display(distance_m / NAUTICAL_MILE_M))
    if distance_m >= 10_000:
        return tr("{value:,.0f} km").format(value=distance_m / 1000)
    if distance_m >= 1000:
        return tr("{value:.2g} km").format(value=round(distance_m / 1000, 1))
    return tr("{value:g} m").format(value=float(f"{distance_m:.2g}"))


def format_rounded_duration(duration_s: float, tr: Translator = str) -> str:
    """Return `duration_s` in seconds, or in the largest of minutes, hours and days that gives 2 or more."""
    if not math.isfinite(duration_s):
        return MISSING_VALUE_TEXT
    if duration_s < 120:
        return tr("{value:.3g} s").format(value=duration_s)
    if duration_s < 2 * HOUR_S:
        return tr("{value:.0f} min").format(value=duration_s / 60)
    if duration_s < 2 * DAY_S:
        return tr("{value:.2g} h").format(value=duration_s / HOUR_S)
    return tr("{value:,.0f} days").format(value=duration_s / DAY_S)


def format_rounded_speed(speed_mps: float, tr: Translator = str, in_knots: bool = False) -> str:
    """Return `speed_mps` in km/h, or in knots if `in_knots` is true.

    >>> format_rounded_speed(5), format_rounded_speed(5, in_knots=True)
    ('18 km/h', '9.7 kn')
    """
    if not math.isfinite(speed_mps):
        return MISSING_VALUE_TEXT
    if in_knots:
        value = speed_mps / MPS_PER_KNOT
        template = tr("{value:,g} kn")
    else:
        value = KMH_PER_MPS * speed_mps
        template = tr("{value:,g} km/h")
    return template.format(value=_round_for_display(value))


def _round_for_display(value: float) -> float:
    """Return `value` rounded to two significant digits, or to an integer if it is 10 or more."""
    return round(value) if value >= 10 else float(f"{value:.2g}")
