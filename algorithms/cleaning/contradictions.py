"""Detection of steps that contradict the speeds and courses that their object reported.

A step is the move from one fix to the next, and has the index of its first fix. A link is the move
between any two fixes of a track.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import dot, norm
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..sampling.object_statistics import MotionStatistics, get_valid_errors_m
from ..sampling.reported_motion import (
    MAX_COMPARED_STEP_S,
    compute_reported_top_speeds_mps,
    validate_reported_directions,
    validate_reported_speeds_mps,
)

_MAX_ACCELERATION_MPS2 = 3.0
"""The acceleration that a vehicle can sustain between two fixes."""
_SPEED_TOLERANCE_FACTOR = 1.25
"""An object may be this many times as fast as it reports."""
_TIME_TOLERANCE_S = 2.0
"""The error of a link's duration. Timestamps are truncated, and reported speeds lag."""
_ERROR_SIGMAS = 3
"""The distance that the reported errors of two fixes can explain, in standard deviations."""


@dataclass(frozen=True)
class ReportedLimits(ColumnarData):
    """The limits that the reported motion sets on links. Each array has a row for each fix."""

    speed_mps: FloatArray
    """The reported speed, or NaN."""
    velocity: PointArray
    """The reported velocity in m/s, or NaN."""
    top_speed_mps: FloatArray
    """The reported top speed of the fix's object, or NaN."""
    tolerance_m: FloatArray
    """The fix's contribution to the distance that position errors can explain."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, motion: MotionStatistics) -> ReportedLimits | None:
        """Return the limits, or None if `tracks` is planar or has no reported speeds."""
        if tracks.reported_speed_mps is None or not is_on_earth(tracks.space):
            return None
        speed_mps = validate_reported_speeds_mps(
            tracks, motion.top_speed_mps, motion.noise_tolerance_m
        )
        direction = validate_reported_directions(tracks, motion.noise_tolerance_m)
        top_speed_mps = compute_reported_top_speeds_mps(tracks, speed_mps)[tracks.fix_object_index]
        tolerance_m = np.fmax(
            motion.noise_tolerance_m[tracks.fix_object_index] / np.sqrt(2),
            _ERROR_SIGMAS * get_valid_errors_m(tracks),
        )
        return cls(speed_mps, speed_mps[:, None] * direction, top_speed_mps, tolerance_m)

    def mark_contradictions(
        self, tracks: Tracks, start_index: IndexArray, end_index: IndexArray
    ) -> BoolArray:
        """Return whether each link from `start_index` to `end_index`, which broadcast, is impossible.

        A link is if the object cannot have covered it at its reported top speed, or by accelerating
        from the velocity at the start to that at the end.
        """
        duration_s = np.abs(tracks.time[end_index] - tracks.time[start_index])
        displacement = tracks.points[end_index] - tracks.points[start_index]
        distance_m = norm(displacement)
        tolerance_m = np.hypot(self.tolerance_m[start_index], self.tolerance_m[end_index])
        mean_speed_mps = (self.speed_mps[start_index] + self.speed_mps[end_index]) / 2
        max_duration_s = _SPEED_TOLERANCE_FACTOR * (duration_s + _TIME_TOLERANCE_S)
        # A bounded acceleration changes the mean velocity by at most a quarter of its integral.
        max_deviation_m = (
            _MAX_ACCELERATION_MPS2 * duration_s**2 / 4
            + mean_speed_mps * (max_duration_s - duration_s)
            + tolerance_m
        )
        mean_velocity = (self.velocity[start_index] + self.velocity[end_index]) / 2
        deviation_m = np.fmax(
            distance_m - mean_speed_mps * duration_s,
            norm(displacement - mean_velocity * duration_s[..., None]),
        )
        is_impossible = (deviation_m > max_deviation_m) & (distance_m > tolerance_m)
        is_impossible |= ~np.isnan(mean_speed_mps) & (
            distance_m > self.top_speed_mps[start_index] * max_duration_s + tolerance_m
        )
        return is_impossible & (duration_s <= MAX_COMPARED_STEP_S)

    def find_contradicting_steps(self, tracks: Tracks) -> IndexArray:
        """Return the indices of the steps that are impossible links.

        If consecutive steps contradict the reports in the same direction, the positions agree with
        each other. The reports are then wrong, and the steps are not returned.
        """
        step_index = np.flatnonzero(
            (tracks.step_m > self.tolerance_m) & (tracks.step_s <= MAX_COMPARED_STEP_S)
        )
        step_index = step_index[self.mark_contradictions(tracks, step_index, step_index + 1)]
        displacement = tracks.points[step_index + 1] - tracks.points[step_index]
        is_continued = np.zeros(len(step_index), dtype=bool)
        is_continued[:-1] = (np.diff(step_index) == 1) & (
            dot(displacement[:-1], displacement[1:]) > 0
        )
        return step_index[~is_continued & ~np.roll(is_continued, 1)]
