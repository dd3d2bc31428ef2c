"""The relative speed and the crossing angle of two objects at their closest approach.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. A step is the move from one fix to the next fix
of its track, and has the index of its first fix. An object's stay speed is its default stay radius
divided by its minimum stay duration.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.operations import norm
from ..arrays.types import FloatArray
from ..geometry.geodesy import compute_angle_deg
from ..sampling.stationary_gaps import StayThresholds
from ..sampling.uncertainty import compute_step_velocities
from .classification import StationaryPeriods
from .spans import Spans

_END_MARGIN_S = 1e-3
"""Motion is measured at least this far inside an encounter, since a gap may border on it."""
_MAX_MOVING_STAY_FRACTION = 0.5
"""An object is stationary in a step if more than this fraction of it belongs to a stay."""


class RelativeMotion(NamedTuple):
    """The motion of two objects relative to each other. Arrays have shape (n_encounters,)."""

    speed_mps: FloatArray
    """The magnitude of the difference between their horizontal velocities."""
    crossing_angle_deg: FloatArray
    """The angle between their courses, from 0 to 180. NaN if either object is stationary."""


def measure_relative_motion(spans: Spans, stationary_periods: StationaryPeriods) -> RelativeMotion:
    """Return the relative motion in the steps that contain each `closest_time` of `spans`."""
    tracks = stationary_periods.tracks
    margin_s = np.minimum((spans.end - spans.start) / 2, _END_MARGIN_S)
    time = np.clip(spans.closest_time, spans.start + margin_s, spans.end - margin_s)
    thresholds = StayThresholds.from_defaults(tracks)
    stay_speed_mps = thresholds.radius_m / thresholds.min_duration_s
    velocities = []
    has_courses = np.ones(len(spans), dtype=bool)
    for track_index in (spans.a, spans.b):
        step_index = tracks.find_fix_at_or_before(track_index, time)
        velocities.append(compute_step_velocities(tracks, step_index))
        start_time = tracks.time[step_index]
        stay_fraction = stationary_periods.compute_stationary_fraction(
            track_index, start_time, start_time + tracks.step_s[step_index]
        )
        has_courses &= stay_fraction <= _MAX_MOVING_STAY_FRACTION
        has_courses &= norm(velocities[-1]) > stay_speed_mps[track_index]
    velocity_a, velocity_b = velocities
    angle_deg = compute_angle_deg(velocity_a, velocity_b)
    return RelativeMotion(norm(velocity_a - velocity_b), np.where(has_courses, angle_deg, np.nan))
