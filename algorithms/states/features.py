"""The features from which labeled states are learned: the movement in time windows around a fix.

A *path* is a track's thinned fixes; `steps.py` defines them. *Straightness* is the net displacement
divided by the distance travelled. No feature depends on the heading or on nearby places, so a model
applies to other objects and other regions.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..timestamps.time_zones import DAY_S, SATURDAY, to_weekday

_OPPOSITE_WINDOW_WEIGHT = 0.02
"""A window includes the opposite one with this weight, which defines it at the ends of a track."""
_MAX_STRAIGHTNESS = 1.01
"""The logarithm of the difference from this value resolves paths that are nearly straight."""


@dataclass(frozen=True)
class FeatureSettings:
    """The definition of the features, which is derived from the training data."""

    windows_s: FloatArray
    """Shape (n_windows,): the ascending durations of the windows before and after a fix."""
    speed_floor_mps: float
    """A speed that is added before each logarithm, so that noise at rest has little effect."""
    uses_time_of_day: bool
    """Whether mean solar time is a feature. It needs no time zone."""
    uses_weekend: bool
    """Whether a feature marks Saturdays and Sundays."""
    uses_reported_speed: bool
    """Whether the reported speed is a feature. The measured speed replaces a missing value."""

    @property
    def interval_s(self) -> float:
        """The interval to which fixes are thinned."""
        return float(self.windows_s[0]) / 2


class FeatureExtractor:
    """Computes features along `paths`, as differences of running totals."""

    def __init__(self, paths: Tracks, settings: FeatureSettings) -> None:
        self._paths = paths
        self._settings = settings
        step_s = np.where(np.isfinite(paths.step_s), paths.step_s, 0)
        log_speed = self._to_log_speed(paths.step_m / paths.step_s)
        speed_change = np.abs(np.diff(log_speed, prepend=0))
        speed_change[paths.first_fix_index] = 0
        displacement_m = np.diff(paths.points, axis=0, append=paths.points[-1:]).T
        self._increments = np.stack(
            [
                step_s,
                paths.step_m,
                log_speed * step_s,
                log_speed**2 * step_s,
                speed_change * step_s,
                *displacement_m,
            ]
        )
        self._totals = np.cumsum(self._increments, axis=1)
        self._totals -= self._increments
        self._log_speed = log_speed

    def compute_features(self, track_index: IndexArray, time: FloatArray) -> FloatArray:
        """Return the features of tracks at Unix times, as float32 of shape (n_times, n_features).

        Each track must have at least two fixes.
        """
        center = self._interpolate_totals(track_index, time)
        columns = self._compute_instant_features(track_index, time)
        for window_s in self._settings.windows_s:
            before = center - self._interpolate_totals(track_index, time - window_s)
            after = self._interpolate_totals(track_index, time + window_s) - center
            columns += self._compute_window_features(
                before.astype(np.float32), after.astype(np.float32)
            )
        return np.array(columns, dtype=np.float32).T

    def _to_log_speed(self, speed_mps: FloatArray) -> FloatArray:
        return np.log1p(speed_mps / self._settings.speed_floor_mps)

    def _interpolate_totals(self, track_index: IndexArray, time: FloatArray) -> FloatArray:
        """Return the running totals at each `time`, which is clipped to the span of its track."""
        fix_index, fraction = self._paths.locate_in_steps(track_index, time)
        totals = self._increments.take(fix_index, axis=1)
        totals *= fraction
        totals += self._totals.take(fix_index, axis=1)
        return totals

    def _compute_window_features(self, before: FloatArray, after: FloatArray) -> list[FloatArray]:
        """Return the features of the sums of the increments in two adjacent windows."""
        floor_mps = self._settings.speed_floor_mps
        around = before + after
        duration_s, distance_m, _, _, speed_change = around[:5]
        straightness = _compute_displacement_m(around) / (
            distance_m + 1e-3 * floor_mps * duration_s
        )
        columns = [
            np.log(_MAX_STRAIGHTNESS - np.minimum(straightness, 1)),
            np.sqrt(np.maximum(speed_change, 0) / duration_s),
        ]
        for side in (before, after):
            sums = side + _OPPOSITE_WINDOW_WEIGHT * around
            duration_s, distance_m, log_speed, squared_log_speed = sums[:4]
            variance = squared_log_speed / duration_s - (log_speed / duration_s) ** 2
            columns += [
                self._to_log_speed(distance_m / duration_s),
                _compute_displacement_m(sums) / (distance_m + floor_mps * duration_s),
                np.sqrt(np.maximum(variance, 0)),
            ]
        return columns

    def _compute_instant_features(
        self, track_index: IndexArray, time: FloatArray
    ) -> list[FloatArray]:
        """Return the speeds of the current and the previous step, and the optional features."""
        paths = self._paths
        settings = self._settings
        fix_index = paths.find_fix_at_or_before(track_index, time)
        log_speed = self._log_speed[np.minimum(fix_index, paths.last_fix_index[track_index] - 1)]
        previous_index = np.maximum(fix_index - 1, paths.first_fix_index[track_index])
        columns = [log_speed, self._log_speed[previous_index]]
        if settings.uses_reported_speed:
            reported_mps = paths.reported_speed_mps
            reported = (
                np.nan if reported_mps is None else self._to_log_speed(reported_mps[fix_index])
            )
            columns.append(np.where(np.isnan(reported), log_speed, reported))
        solar_day = time / DAY_S + (paths.x[fix_index] / 360 if is_on_earth(paths.space) else 0)
        if settings.uses_time_of_day:
            phase_rad = (2 * np.pi * (solar_day % 1)).astype(np.float32)
            columns += [np.sin(phase_rad), np.cos(phase_rad)]
        if settings.uses_weekend:
            columns.append((to_weekday(solar_day) >= SATURDAY).astype(float))
        return columns


def _compute_displacement_m(sums: FloatArray) -> FloatArray:
    """Return the length of the vectors in the last three rows of `sums`."""
    return np.sqrt(np.square(sums[-3:]).sum(axis=0))
