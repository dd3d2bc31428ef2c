"""Runs: the parts of tracks in which positions are interpolated.

A step is the move from one fix to the next fix of its track, and has the index of its first fix. A
*run* is a part of a track in which every step may be interpolated. An encounter is a time interval in
which two objects are within the encounter distance of each other. The sagitta of a step is the depth
of its chord below the Earth's surface. `Tracks.monotonic_time` is the time of each fix, shifted per
track so that it increases over all tracks.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays.intervals import KeyedIntervals, find_interval_overlaps
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    divide_or_fill,
    enumerate_within_runs,
    mark_run_starts,
)
from ..arrays.types import FloatArray, IndexArray
from ..data.clipping import interpolate_tracks
from ..data.tracks import Tracks
from ..geometry.geodesy import MEAN_EARTH_RADIUS_M, is_on_earth

WHOLE_STEP_FRACTION = 0.5
"""A step is retained whole if this fraction is retained at each of its ends."""
MAX_TRIMMED_FRACTION = 0.499
"""The maximum fraction at each end of a trimmed step, so that the inserted fixes stay in order."""
MIN_RETAINED_S = 1e-3
"""The minimum duration at each end of a trimmed step, for the same reason."""
UNCERTAINTY_LIMIT_MARGIN = 1.001
"""A step is trimmed only if its uncertainty exceeds the limit by this factor."""
_MAX_SAGITTA_FRACTION = 0.01
"""The allowed depth of a step's chord below the Earth's surface, in encounter distances."""
_MIN_SAGITTA_LIMIT_M = 0.1
"""The depth that is allowed however small the encounter distance is."""


def compute_uncertainty_limit_m(distance_m: float) -> float:
    """Return the uncertainty of which two, added in quadrature, equal the encounter distance."""
    return distance_m / np.sqrt(2)


@dataclass(frozen=True)
class Runs:
    """Tracks in which every step may be interpolated, with the uncertainty of each step."""

    tracks: Tracks
    """One track for each run. A run may consist of a single fix."""
    uncertainty_m: FloatArray
    """Shape (n_fixes,): the uncertainty of the position during the step after each fix."""

    @classmethod
    def from_retained_fractions(
        cls,
        tracks: Tracks,
        uncertainty_m: FloatArray,
        retained_fraction: FloatArray,
        distance_m: float,
    ) -> Runs:
        """Split `tracks` at each step that is not retained whole.

        Parameters
        ----------
        tracks : Tracks
            The tracks.
        uncertainty_m : ndarray of shape (n_fixes,)
            The uncertainty at the middle of each step.
        retained_fraction : ndarray of shape (n_fixes,)
            The fraction that remains at each end of each step, or 0 at the last fix of a track. A
            step with more than 0 and less than `WHOLE_STEP_FRACTION` is trimmed: two fixes are
            inserted, of which one ends a run and one starts the next.
        distance_m : float
            The encounter distance.
        """
        uncertainty_m = np.minimum(uncertainty_m, compute_uncertainty_limit_m(distance_m))
        is_run_end = retained_fraction == 0
        is_trimmed = ~is_run_end & (retained_fraction < WHOLE_STEP_FRACTION)
        if not is_trimmed.any():
            run_tracks = tracks.regroup_fixes(
                slice(None), np.append(0, np.flatnonzero(is_run_end) + 1)
            )
            run_tracks.reuse_step_lengths(tracks, np.arange(tracks.n_fixes))
            return cls(run_tracks, uncertainty_m)._densify_long_steps(distance_m)
        step_index = np.flatnonzero(is_trimmed)
        fraction = retained_fraction[step_index]
        # The first of the two fixes that are inserted into a step ends a run.
        end_index = np.flatnonzero(is_run_end | is_trimmed)
        stop_index = end_index + 2 * step_index.searchsorted(end_index) + is_trimmed[end_index] + 1
        runs = cls(tracks, uncertainty_m)._insert_fixes(
            np.repeat(step_index, 2),
            np.column_stack([fraction, 1 - fraction]).ravel(),
            np.append(0, stop_index),
        )
        return runs._densify_long_steps(distance_m)

    @property
    def intervals(self) -> KeyedIntervals:
        """The object id, start time and end time of each run that has a step."""
        tracks = self.tracks
        has_step = tracks.n_fixes_per_track > 1
        return KeyedIntervals(
            tracks.object_ids[has_step], tracks.start_time[has_step], tracks.end_time[has_step]
        )

    @cached_property
    def _cumulative_uncertainty(self) -> FloatArray:
        """For each fix, the integral of `uncertainty_m` over `monotonic_time` up to it."""
        return np.append(
            0, np.cumsum(self.uncertainty_m[:-1] * np.diff(self.tracks.monotonic_time))
        )

    def compute_mean_uncertainty(
        self, object_index: IndexArray, start_time: FloatArray, end_time: FloatArray
    ) -> FloatArray:
        """Return the time-weighted mean uncertainty in metres of an object in each interval.

        Each interval must lie within one run of its object.
        """
        tracks = self.tracks
        if not len(object_index):
            return np.zeros(0)
        interval_index, run_index = find_interval_overlaps(
            (object_index, start_time, end_time),
            (tracks.object_index, tracks.start_time, tracks.end_time),
        )
        run_index = run_index[mark_run_starts(interval_index)]
        start_integral, end_integral = (
            np.interp(
                tracks.to_monotonic_time(run_index, time),
                tracks.monotonic_time,
                self._cumulative_uncertainty,
            )
            for time in (start_time, end_time)
        )
        mean_m = divide_or_fill(end_integral - start_integral, end_time - start_time)
        return np.clip(mean_m, 0, self.uncertainty_m.max(initial=0))

    def _densify_long_steps(self, distance_m: float) -> Runs:
        """Insert fixes into long steps on Earth, whose chords would pass below other objects."""
        tracks = self.tracks
        max_sagitta_m = max(_MAX_SAGITTA_FRACTION * distance_m, _MIN_SAGITTA_LIMIT_M)
        # The sagitta of a chord of length L on a sphere of radius R is L**2 / (8 * R).
        max_step_m = np.sqrt(8 * MEAN_EARTH_RADIUS_M * max_sagitta_m)
        if not is_on_earth(tracks.space) or tracks.step_m.max(initial=0) <= max_step_m:
            return self
        step_index = np.flatnonzero(tracks.step_m > max_step_m)
        substep_counts = np.ceil(tracks.step_m[step_index] / max_step_m).astype(np.int64)
        step_number = compute_group_index(compute_offsets(substep_counts - 1))
        step_index = step_index[step_number]
        return self._insert_fixes(
            step_index,
            (enumerate_within_runs(step_number) + 1) / substep_counts[step_number],
            tracks.offsets + step_index.searchsorted(tracks.offsets),
        )

    def _insert_fixes(
        self, step_index: IndexArray, fraction: FloatArray, offsets: IndexArray
    ) -> Runs:
        """Return runs with the bounds `offsets`, and a new fix at `fraction` of each `step_index`.

        The new fixes must be in order. Points and step lengths are computed only for them.
        """
        tracks = self.tracks
        inserted_index = step_index + np.arange(1, len(step_index) + 1)
        source_index = np.insert(np.arange(tracks.n_fixes), step_index + 1, step_index)
        step_fraction = np.zeros(len(source_index))
        step_fraction[inserted_index] = fraction
        result = interpolate_tracks(tracks, source_index, step_fraction, offsets)
        uncertainty_m = self.uncertainty_m[source_index]
        points = tracks.points.take(source_index, axis=0)
        points[inserted_index] = result.compute_points(inserted_index)
        result.derived_cache.set_column(Tracks.points, points)
        source_index[inserted_index] = -1
        result.reuse_step_lengths(tracks, source_index)
        return Runs(result, uncertainty_m)
