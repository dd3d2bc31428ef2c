"""`TrackInterpolation`: the methods of `Tracks` that search by time or distance, and interpolate.

A fix is one timestamped position, and a step is the segment from a fix to the next one of its track.
A `CachedColumn` is a property whose array is computed on first access, and stored in `derived_cache`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.cache import CachedColumn
from ..arrays.operations import compute_offsets, divide_or_fill
from ..arrays.search import build_bucket_table, find_last_at_most
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..errors import TrackMinerError
from .track_columns import TrackColumns

_LONG_STEP_M = 5000
"""The length of a step whose chord passes half a metre below the Earth's surface."""
_MIN_STEP_SIZE = 1e-6
"""In seconds or metres. It replaces a smaller denominator in the fraction of a step."""


class StepLocations(NamedTuple):
    """Locations along tracks, each given as a step and a fraction of it."""

    fix_index: IndexArray
    """The fix at which each step starts."""
    fraction: FloatArray
    """How far along the step each location lies, from 0 to 1."""


class TrackInterpolation(TrackColumns):
    """The base class of `Tracks` that computes values between fixes."""

    @CachedColumn
    def monotonic_time(self) -> FloatArray:
        """Shape (n_fixes,): `time`, shifted per track so that it increases over all fixes.

        A single sorted search in it can then look up times in any tracks.
        """
        return self.time + np.repeat(self._time_shift_s, self.n_fixes_per_track)

    @CachedColumn
    def _time_shift_s(self) -> FloatArray:
        """Shape (n_tracks,): `monotonic_time - time`."""
        # Shifting by whole seconds keeps equal times equal.
        track_starts_s = compute_offsets(np.ceil(self.duration_s) + 2)[:-1].astype(np.float64)
        return track_starts_s - np.floor(self.start_time)

    @CachedColumn
    def _time_bucket_table(self) -> IndexArray:
        """Shape (n_fixes + 1,): the lookup table for searches in `monotonic_time`."""
        return build_bucket_table(self.monotonic_time)

    @CachedColumn
    def _distance_bucket_table(self) -> IndexArray:
        """Shape (n_fixes + 1,): the lookup table for searches in `cumulative_distance_m`."""
        return build_bucket_table(self.cumulative_distance_m)

    def to_monotonic_time(self, track_index: IndexArray, time: FloatArray) -> FloatArray:
        """Convert each Unix `time` to `monotonic_time`, clipped to the time span of its track."""
        return (
            np.clip(time, self.start_time[track_index], self.end_time[track_index])
            + self._time_shift_s[track_index]
        )

    def find_fix_at_or_before(self, track_index: IndexArray, time: FloatArray) -> IndexArray:
        """Return the index of each track's last fix at or before `time`, or else of its first fix."""
        return find_last_at_most(
            self.monotonic_time,
            self.to_monotonic_time(track_index, time),
            lambda: self._time_bucket_table,
        )

    def find_fix_at_or_after(self, track_index: IndexArray, time: FloatArray) -> IndexArray:
        """Return the index of each track's first fix at or after `time`, or else its last plus 1."""
        fix_index = self.find_fix_at_or_before(track_index, time)
        return fix_index + (self.time[fix_index] < time)

    def locate_in_steps(self, track_index: IndexArray, time: FloatArray) -> StepLocations:
        """Return the step of each track that contains `time`, and the elapsed fraction of it.

        A time outside the track's span gives its first or last fix, with the fraction 0.
        """
        fix_index = self.find_fix_at_or_before(track_index, time)
        fraction = np.maximum(time - self.time.take(fix_index), 0) / self.step_s.take(fix_index)
        return StepLocations(fix_index, fraction)

    def interpolate_points_at_time(self, track_index: IndexArray, time: FloatArray) -> PointArray:
        """Return the position of each track at `time`, clipped to the track's time span."""
        return self.interpolate_points_in_step(*self.locate_in_steps(track_index, time))

    def interpolate_coordinates_at_time(
        self, track_index: IndexArray, time: FloatArray
    ) -> FloatArray:
        """Return `interpolate_points_at_time` with the coordinate axis first: shape (3, *time.shape).

        Each coordinate is contiguous, so that later arithmetic on many points is vectorized. Each
        `time` must be within the time span of its track.
        """
        # Reading only `monotonic_time` causes fewer cache misses than `locate_in_steps`.
        monotonic_time = self.monotonic_time
        time = time + self._time_shift_s.take(track_index)
        fix_index = find_last_at_most(monotonic_time, time, lambda: self._time_bucket_table)
        return self._interpolate_coordinates(monotonic_time, time, fix_index)

    def interpolate_coordinates_at_distance(
        self, track_index: IndexArray, distance_m: FloatArray
    ) -> FloatArray:
        """Return the same at `distance_m`, which must be within its track's `cumulative_distance_m`."""
        fix_index = self._find_fix_at_distance(track_index, distance_m)
        return self._interpolate_coordinates(self.cumulative_distance_m, distance_m, fix_index)

    def _interpolate_coordinates(
        self, fix_values: FloatArray, values: FloatArray, fix_index: IndexArray
    ) -> FloatArray:
        """Return the coordinates at which `fix_values` reach `values`, in the steps `fix_index`."""
        start_value = fix_values.take(fix_index)
        step_size = fix_values.take(fix_index + 1, mode="clip") - start_value
        fraction = (values - start_value) / np.maximum(step_size, _MIN_STEP_SIZE)
        flat_points = self.points.ravel()
        start_index = 3 * fix_index
        end_index = np.minimum(start_index + 3, len(flat_points) - 3)
        coordinates = np.empty((3, *fraction.shape))
        for axis, axis_values in enumerate(coordinates):
            start_values = flat_points[axis:].take(start_index, mode="clip")
            flat_points[axis:].take(end_index, mode="clip", out=axis_values)
            axis_values -= start_values
            axis_values *= fraction
            axis_values += start_values
        if self._needs_surface_projection():
            return self.space.project_to_surface(coordinates.T).T
        return coordinates

    def interpolate_distance_at_time(self, track_index: IndexArray, time: FloatArray) -> FloatArray:
        """Return `cumulative_distance_m` of each track at `time`, clipped to its time span."""
        return self.interpolate_distance_in_step(*self.locate_in_steps(track_index, time))

    def interpolate_distance_in_step(
        self, fix_index: IndexArray, fraction: FloatArray
    ) -> FloatArray:
        """Return `cumulative_distance_m` at `fraction` of the step after each fix in `fix_index`."""
        return self.cumulative_distance_m.take(fix_index) + fraction * self.step_m.take(fix_index)

    def interpolate_time_at_distance(
        self, track_index: IndexArray, distance_m: FloatArray
    ) -> FloatArray:
        """Return the Unix time at which each track's `cumulative_distance_m` equals `distance_m`.

        The result is clipped to the time span of the track.
        """
        fix_index = self._find_fix_at_distance(track_index, distance_m)
        fraction = divide_or_fill(
            distance_m - self.cumulative_distance_m[fix_index], self.step_m[fix_index]
        )
        fraction = np.clip(fraction, 0, 1)
        next_index = np.minimum(fix_index + 1, self.last_fix_index[track_index])
        return self.time[fix_index] + fraction * (self.time[next_index] - self.time[fix_index])

    def _find_fix_at_distance(self, track_index: IndexArray, distance_m: FloatArray) -> IndexArray:
        """Return each track's last fix whose `cumulative_distance_m` is at most `distance_m`."""
        fix_index = find_last_at_most(
            self.cumulative_distance_m, distance_m, lambda: self._distance_bucket_table
        )
        return np.clip(
            fix_index, self.first_fix_index[track_index], self.last_fix_index[track_index]
        )

    def interpolate_points_in_step(
        self, fix_index: IndexArray, fraction: FloatArray, is_on_surface: bool = True
    ) -> PointArray:
        """Return the points at `fraction` of the step after each fix in `fix_index`.

        Interpolation follows the chord. If `is_on_surface` is true and any step is longer than
        `_LONG_STEP_M`, the points are projected onto the surface, unless `is_lifted` is true.
        """
        start_points = self.points.take(fix_index, axis=0)
        points = self.points.take(fix_index + 1, axis=0, mode="clip")
        points -= start_points
        points *= fraction[..., None]
        points += start_points
        if is_on_surface and self._needs_surface_projection():
            return self.space.project_to_surface(points)
        return points

    def _needs_surface_projection(self) -> bool:
        """Return whether the tracks lie on the surface and have a step longer than `_LONG_STEP_M`."""
        return self.derived_cache.get_or_compute(
            TrackInterpolation._needs_surface_projection,
            lambda: not self.is_lifted and bool(self.step_m.max(initial=0) > _LONG_STEP_M),
        )

    def fill_missing_heights_m(self) -> FloatArray:
        """Return `z` with missing values interpolated linearly in time, within each track.

        Fixes before a track's first height or after its last take that height. A track that has no
        height at all remains NaN.
        """
        z = np.full(self.n_fixes, np.nan) if self.z is None else self.z
        has_height = np.isfinite(z)
        if has_height.all() or not has_height.any():
            return z
        height_time = np.where(has_height, self.monotonic_time, np.nan)
        query_time = np.clip(
            self.monotonic_time,
            np.fmin.reduceat(height_time, self.first_fix_index)[self.track],
            np.fmax.reduceat(height_time, self.first_fix_index)[self.track],
        )
        filled_z = np.interp(query_time, self.monotonic_time[has_height], z[has_height])
        return np.where(np.isnan(query_time), np.nan, filled_z)

    def interpolate_heights_m(self) -> FloatArray:
        """Return `fill_missing_heights_m()`, or raise `TrackMinerError` if a track has no height."""
        z = self.fill_missing_heights_m()
        if np.isnan(z[self.first_fix_index]).any():
            raise TrackMinerError(
                "`use_z` needs points with Z values in every track, but at least one track has "
                "none. Add them from a field with the QGIS tool 'Set Z value', or turn `use_z` off."
            )
        return z
