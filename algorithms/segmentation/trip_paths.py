"""The paths of trips without the zigzag that position noise adds to them.

Where an object moves less between two fixes than its positions are in error, the line through the
fixes is several times as long as the true path. Only such trips are changed, and those of objects
whose position error is coarse, which is to say far larger than that of GPS.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
`Tracks.row` is each fix's row in the input.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import concatenate_ranges, norm
from ..arrays.types import BoolArray, FloatArray, PointArray
from ..cleaning.smoothing import compute_smoothed_points
from ..data.per_object import ObjectSetting
from ..data.tracks import Tracks
from ..sampling.defaults import broadcast_to_tracks, derive_per_object_value
from ..sampling.object_statistics import (
    compute_noise_statistics,
    compute_relative_errors,
    compute_sampling_statistics,
    get_valid_errors_m,
)
from ..sampling.observation import StepClass, classify_steps

_MIN_WINDOW_SIGMAS = 5
"""The mean distance that the object must cover within a window, in standard deviations of noise.

Noise then adds about 4% to the length for a window of one step, and less for longer windows.
"""
_MAX_HALF_WINDOW_FIXES = 127
_MIXED_ERROR_FACTOR = 1.5
"""The RMS of coarse errors of mixed size, as a multiple of the noise of the more accurate fixes."""


def remove_path_noise(trips: Tracks, tracks: Tracks) -> Tracks:
    """Return `trips` with a moving average of the positions, where noise would inflate the length.

    `tracks` are the tracks that the trips were split from, which give each object's noise. Each trip
    gets the shortest window in which its movement exceeds that noise. A window never spans a
    gap, and narrows toward a gap and the ends of the trip, whose positions are unchanged.

    The trips of an object with coarse noise get the positions of a Kalman smoother instead.
    """
    is_coarse = compute_noise_statistics(tracks).is_coarse
    is_coarse_trip = is_coarse[tracks.unique_object_ids.searchsorted(trips.object_ids)]
    if is_coarse_trip.any():
        trips = _smooth_coarse_trips(trips, tracks, is_coarse_trip)
    is_observed = np.isfinite(trips.step_s)
    if trips.step_classes is not None:
        is_observed = classify_steps(trips) == StepClass.OBSERVED

    def compute_mean_steps_m(parts: Tracks, step_m: FloatArray, is_step: BoolArray) -> FloatArray:
        """Return each track's distance-weighted mean step, which ignores its brief stops."""
        step_m = step_m * is_step
        total_m = np.add.reduceat(step_m, parts.first_fix_index)
        return np.add.reduceat(step_m**2, parts.first_fix_index) / np.maximum(total_m, 1e-9)

    noise_m = broadcast_to_tracks(derive_per_object_value(tracks, ObjectSetting.NOISE), trips)
    min_window_m = _MIN_WINDOW_SIGMAS * noise_m * ~is_coarse_trip
    trip_index = np.flatnonzero(
        compute_mean_steps_m(trips, trips.step_m, is_observed) < min_window_m
    )
    if not len(trip_index):
        return trips
    x = trips.x.copy()
    y = trips.y.copy()
    half_window = 1
    while len(trip_index) and half_window <= _MAX_HALF_WINDOW_FIXES:
        noisy_trips = trips.select(trip_index)
        fix_index = concatenate_ranges(trips.offsets[trip_index], trips.offsets[trip_index + 1])
        points, is_moved = _compute_moving_averages(
            noisy_trips, is_observed[fix_index], half_window
        )
        x[fix_index[is_moved]], y[fix_index[is_moved]] = trips.space.coordinates(points[is_moved])
        step_m = norm(np.roll(points, -1, axis=0) - points)
        mean_step_m = compute_mean_steps_m(noisy_trips, step_m, is_observed[fix_index])
        trip_index = trip_index[(2 * half_window + 1) * mean_step_m < min_window_m[trip_index]]
        half_window = 2 * half_window + 1
    return trips.replace_columns(x=x, y=y).with_step_classes_from(trips, slice(None))


def _smooth_coarse_trips(trips: Tracks, tracks: Tracks, is_coarse_trip: BoolArray) -> Tracks:
    """Return `trips`, with smoothed positions in those that `is_coarse_trip` marks.

    The whole `tracks` are smoothed, because the first and last fix of a trip are in error too.
    """
    noise = compute_noise_statistics(tracks)
    error_m = get_valid_errors_m(tracks)
    points = compute_smoothed_points(
        tracks,
        (noise.noise_m * noise.is_coarse)[tracks.object_index],
        np.where(np.isnan(error_m), _MIXED_ERROR_FACTOR, compute_relative_errors(tracks)),
        compute_sampling_statistics(tracks).interval_s[tracks.object_index],
    )
    row_order = np.argsort(tracks.row)
    fix_index = np.flatnonzero(is_coarse_trip[trips.track] & (trips.row >= 0))
    source_index = row_order[tracks.row.searchsorted(trips.row[fix_index], sorter=row_order)]
    x = trips.x.copy()
    y = trips.y.copy()
    x[fix_index], y[fix_index] = trips.space.coordinates(points[source_index])
    return trips.replace_columns(x=x, y=y).with_step_classes_from(trips, slice(None))


def _compute_moving_averages(
    tracks: Tracks, is_observed: BoolArray, half_window: int
) -> tuple[PointArray, BoolArray]:
    """Return each fix's mean position with `half_window` fixes on each side, and whether it has any.

    `is_observed` marks the steps that a window may span.
    """
    fix_index = np.arange(tracks.n_fixes)
    run_last_index = np.flatnonzero(~is_observed)
    run_index = run_last_index.searchsorted(fix_index)
    n_before = fix_index - np.append(0, run_last_index + 1)[run_index]
    n_per_side = np.minimum(
        np.minimum(n_before, run_last_index[run_index] - fix_index), half_window
    )
    origin = tracks.points[tracks.first_fix_index[tracks.track]]
    sums = np.cumsum(np.vstack([np.zeros(3), tracks.points - origin]), axis=0)
    window_sums = sums[fix_index + n_per_side + 1] - sums[fix_index - n_per_side]
    return origin + window_sums / (2 * n_per_side[:, None] + 1), n_per_side > 0
