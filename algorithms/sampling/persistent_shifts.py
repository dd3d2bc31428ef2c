"""The evidence that an object which never travels fast relocates, and does not swing at anchor.

A ship at anchor swings: it moves on a circle around the anchor. The tide returns it to its earlier
positions within a day. The wind may hold it on one side for longer, but it then still yaws, which
is a movement back and forth along that circle. A persistent shift is a change of position without a
return, such as that of an animal from one den to the next.

Every function takes `fix_index`, a sorted sample of the fixes of the objects to be tested, and
returns an array of shape (n_objects,).

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import (
    INVERSE_GOLDEN_RATIO,
    compute_group_centroids,
    divide_or_fill,
    dot,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..stats.quantiles import SortedGroups
from ..timestamps.time_zones import DAY_S, HOUR_S

_HALF_TIDAL_PERIOD_S = 6.21 * HOUR_S
"""The time in which the tide swings a ship to the opposite side of its anchor."""
_MAX_PERSISTENT_VARIANCE_RATIO = 0.6
"""The limit on the mean squared displacement in that time, relative to that between any two fixes.

The ratio is 2 for a swing with two tides a day, and 1 for a daily swing or for noise.
"""
_YAW_LAG_S = 2 * HOUR_S
"""The mean time over which yaw is measured. It is longer than the period of a ship's yaw."""
_MIN_YAW_RATIO = 1.5
"""An object yaws if it moves this many times as far along the circle as across it."""
_MIN_MOVING_MEDIAN_DISPLACEMENTS = 3
"""A fix is part of a move if it is this many median displacements from an earlier and a later fix."""
_MIN_ARC_FIX_COUNT = 3
"""The minimum number of such fixes that show the shape of the moves."""
_MAX_ARC_RESIDUAL_RATIO = 1.4
"""The limit on the distance from the circle, as a multiple of the median movement across it.

It applies to half of the moving fixes, and to three quarters of all fixes.
"""
MAX_SWING_RADIUS_M = 400.0
"""The radius of the circle on which the largest ships swing."""
_MAX_SHIFT_TIME_S = 2 * DAY_S
"""The longest time that `estimate_shift_time_s` tests."""
_MIN_PEAK_RATE_FRACTION = 0.6
"""The shift time is the shortest lag that has this fraction of the highest rate of shifts."""


def mark_persistent_shifts(tracks: Tracks, fix_index: IndexArray) -> BoolArray:
    """Return whether each object's positions differ by persistent shifts, rather than by returning swings.

    It is false for an object with no fix in `fix_index`, or with a record too short for a return.
    """
    n_objects = len(tracks.unique_object_ids)
    object_index = tracks.fix_object_index[fix_index]
    points = tracks.points.take(fix_index, axis=0)
    centroids = compute_group_centroids(points, object_index, n_objects)
    offsets = points - centroids[object_index]
    variance = _compute_object_means(dot(offsets, offsets), object_index, n_objects)

    start_index, end_index = _pair_fixes(tracks, fix_index, _HALF_TIDAL_PERIOD_S)
    squared_displacement = _compute_object_means(
        _measure_distances_m(tracks, start_index, end_index) ** 2,
        tracks.fix_object_index[start_index],
        n_objects,
    )
    observed_s = np.bincount(tracks.object_index, tracks.duration_s)
    return (observed_s >= 2 * _HALF_TIDAL_PERIOD_S) & (
        squared_displacement < _MAX_PERSISTENT_VARIANCE_RATIO * 2 * variance
    )


def mark_circular_motion(tracks: Tracks, fix_index: IndexArray) -> BoolArray:
    """Return whether each object moves along the circle that best fits its positions.

    It does if it yaws, or if it follows the arc and not the chord between two positions. The position
    error of an object at rest has no preferred direction, and is not taken for yaw.
    """
    n_objects = len(tracks.unique_object_ids)
    centers = _fit_circle_centers(tracks, fix_index)
    # The lag varies, so that it cannot alias with a periodic yaw.
    index_in_track = fix_index - tracks.first_fix_index[tracks.track[fix_index]]
    lag_s = _YAW_LAG_S * (0.5 + index_in_track * INVERSE_GOLDEN_RATIO % 1)
    start_index, end_index = _pair_fixes(tracks, fix_index, lag_s)
    object_index = tracks.fix_object_index[start_index]
    start_radius_m, end_radius_m = (
        norm(tracks.points.take(index, axis=0) - centers[object_index])
        for index in (start_index, end_index)
    )
    displacement_m = _measure_distances_m(tracks, start_index, end_index)
    across_m = np.abs(end_radius_m - start_radius_m)
    along_m = np.sqrt(np.maximum(displacement_m**2 - across_m**2, 0))
    median_displacement_m, median_along_m, median_across_m, radius_m = (
        SortedGroups(values_m, object_index, n_objects).get_quantile(0.5)
        for values_m in (displacement_m, along_m, across_m, start_radius_m)
    )
    is_yawing = median_along_m > _MIN_YAW_RATIO * median_across_m

    earlier_index = tracks.find_fix_at_or_before(
        tracks.track[start_index], tracks.time[start_index] - _YAW_LAG_S
    )
    is_moving = np.minimum(
        displacement_m, _measure_distances_m(tracks, earlier_index, start_index)
    ) > (_MIN_MOVING_MEDIAN_DISPLACEMENTS * median_displacement_m[object_index])
    residual_m = np.abs(start_radius_m - radius_m[object_index])
    moving_residuals = SortedGroups(residual_m[is_moving], object_index[is_moving], n_objects)
    typical_residual_m = np.maximum(
        moving_residuals.get_quantile(0.5),
        SortedGroups(residual_m, object_index, n_objects).get_quantile(0.75),
    )
    is_on_arc = (moving_residuals.group_sizes >= _MIN_ARC_FIX_COUNT) & (
        typical_residual_m <= _MAX_ARC_RESIDUAL_RATIO * median_across_m
    )
    return (is_yawing | is_on_arc) & (radius_m <= MAX_SWING_RADIUS_M)


def estimate_shift_time_s(
    tracks: Tracks, fix_index: IndexArray, distance_m: FloatArray, min_time_s: FloatArray
) -> FloatArray:
    """Return the time in which each object covers `distance_m` when it moves, or NaN if it never does.

    The result is `min_time_s` times a power of two. The rate of shifts at a lag is the number of
    fixes that are displaced by `distance_m` after that lag, divided by the lag. It is zero while the
    lag is too short to cover that distance, and does not grow once the lag is long enough.
    """
    n_objects = len(distance_m)
    if not len(fix_index):
        return np.full(n_objects, np.nan)
    lags_s = [min_time_s]
    while lags_s[-1].min() < _MAX_SHIFT_TIME_S:
        lags_s.append(2 * lags_s[-1])
    # A shift must also separate the two adjacent fixes, so that an outlier is not a shift.
    fix_index = fix_index[np.isfinite(tracks.step_s[fix_index - 1])]
    rates = np.zeros((len(lags_s), n_objects))
    for lag_index, lag_s in enumerate(lags_s):
        fix_index = fix_index[lag_s[tracks.fix_object_index[fix_index]] <= _MAX_SHIFT_TIME_S]
        start_index, end_index = _pair_fixes(
            tracks, fix_index, lag_s[tracks.fix_object_index[fix_index]]
        )
        object_index = tracks.fix_object_index[start_index]
        after_index = end_index + np.isfinite(tracks.step_s[end_index])
        displacement_m = np.minimum(
            _measure_distances_m(tracks, start_index, end_index),
            _measure_distances_m(tracks, start_index - 1, after_index),
        )
        is_shift = displacement_m > distance_m[object_index]
        elapsed_s = tracks.time[end_index] - tracks.time[start_index]
        rates[lag_index] = np.bincount(object_index, is_shift / elapsed_s, n_objects)
    shortest_index = (rates >= _MIN_PEAK_RATE_FRACTION * rates.max(axis=0)).argmax(axis=0)
    return np.where(rates.any(axis=0), min_time_s * 2.0**shortest_index, np.nan)


def _fit_circle_centers(tracks: Tracks, fix_index: IndexArray) -> PointArray:
    """Return the center of the least-squares circle (Kåsa 1976) through each object's fixes."""
    n_objects = len(tracks.unique_object_ids)
    object_index = tracks.fix_object_index[fix_index]
    points = tracks.points.take(fix_index, axis=0)
    centroids = compute_group_centroids(points, object_index, n_objects)
    east, north = tracks.space.compute_east_north_axes(centroids)
    offsets = points - centroids[object_index]
    x = dot(offsets, east[object_index])
    y = dot(offsets, north[object_index])
    xx, xy, yy, xr, yr = (
        np.bincount(object_index, product, n_objects)
        for product in (x * x, x * y, y * y, x * (x * x + y * y), y * (x * x + y * y))
    )
    determinant = 2 * (xx * yy - xy**2)
    center_x = divide_or_fill(yy * xr - xy * yr, determinant, 0)
    center_y = divide_or_fill(xx * yr - xy * xr, determinant, 0)
    return centroids + center_x[:, None] * east + center_y[:, None] * north


def _pair_fixes(
    tracks: Tracks, fix_index: IndexArray, lag_s: FloatArray | float
) -> tuple[IndexArray, IndexArray]:
    """Return the fixes in `fix_index` that have a fix at least `lag_s` later, and the first such fix."""
    track_index = tracks.track[fix_index]
    end_index = tracks.find_fix_at_or_after(track_index, tracks.time[fix_index] + lag_s)
    is_in_track = end_index <= tracks.last_fix_index[track_index]
    return fix_index[is_in_track], end_index[is_in_track]


def _measure_distances_m(
    tracks: Tracks, start_index: IndexArray, end_index: IndexArray
) -> FloatArray:
    """Return the distance between each pair of fixes."""
    return norm(tracks.points.take(end_index, axis=0) - tracks.points.take(start_index, axis=0))


def _compute_object_means(
    values: FloatArray, object_index: IndexArray, n_objects: int
) -> FloatArray:
    """Return the mean of each object's `values`, or NaN if it has none."""
    return divide_or_fill(
        np.bincount(object_index, values, n_objects),
        np.bincount(object_index, minlength=n_objects),
        np.nan,
    )
