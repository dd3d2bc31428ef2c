"""Estimating the stay radius and the minimum stay duration of each object from its own fixes.

A displacement is the distance that an object moves in one minimum stay duration. Drift is position
error that is correlated in time. `Tracks.step_s` and `Tracks.step_m` are the time and the distance
from each fix to the next. `Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import divide_or_fill, mark_run_starts, norm
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..stats.quantiles import SortedGroups
from ..timestamps.time_zones import DAY_S, HOUR_S
from .object_statistics import (
    compute_noise_statistics,
    compute_sampling_statistics,
    estimate_noise_m,
    get_motion_statistics,
    sample_fix_indices,
)
from .persistent_shifts import (
    MAX_SWING_RADIUS_M,
    estimate_shift_time_s,
    mark_circular_motion,
    mark_persistent_shifts,
)
from .rounding import round_to_nice_durations, round_to_two_significant_digits

# Minimum stay duration
_MAX_CROSSING_RECORD_FRACTION = 0.1
"""Coarse noise lengthens the duration to at most this fraction of the record, and at most a day."""
_SHIFT_RADII = 1.5
"""The shift time of a slow object is the time in which it covers this many stay radii."""
_STAY_SHIFT_TIMES = 2
"""Its stays last at least this many shift times, so that a part of a slow move is not a stay."""
# Stay radius
_DISPLACEMENT_SAMPLE_SIZE = 500
"""The maximum number of fixes per track at which displacements are measured."""
_RETURN_SAMPLE_SIZE = 100
"""The maximum number of fixes per track that test whether a slow object returns like a ship."""
_SLOW_TRAVEL_QUANTILES = np.linspace(0.15, 0.55, 9)
"""The quantiles of the displacements while moving whose geometric mean represents slow travel.

A single quantile would be unstable for an object that has two travel speeds.
"""
_RADIUS_DISPLACEMENT_FRACTION = 0.15
"""The stay radius as a fraction of the slow-travel displacement, so that walks are not stays."""
_MAX_ANCHOR_SWING_SPEED_MPS = 0.4
"""The maximum speed of a ship that swings at anchor."""
_MAX_ANCHOR_SWING_M = 600.0
"""The maximum distance that an object is assumed to swing, unless it evidently moves on a circle."""
_MAX_CIRCLE_EXTENT_M = 3 * MAX_SWING_RADIUS_M
"""The diagonal of the bounding box of the largest such circle."""
_MIN_MOVING_DISPLACEMENT_FRACTION = 0.2
"""Where no speed threshold applies, movement is this fraction of the weighted median displacement."""
_MIN_MOVING_SAMPLE_COUNT = 3
"""An object with fewer moving displacements is considered never to travel."""
MIN_STAY_RADIUS_M = 20
"""The scale of GPS noise."""
_MAX_STAY_RADIUS_M = 500
"""The scale of a ship that swings at anchor."""
_STAY_RADIUS_SIGMAS = 4
"""The stay radius is at least this many standard deviations of the position noise."""
_MIN_ANCHORED_DURATION_S = 3 * HOUR_S
"""An object that never travels and has no persistent shifts is at anchor if it is observed this long.

One that is logged every few seconds for an hour may instead be grazing.
"""
_MIN_COARSE_INTERVAL_S = 30
"""From this sampling interval on, one minimum stay duration is long enough to assume an anchor."""
# Drift
_STATIONARY_DISPLACEMENT_QUANTILE = 0.1
"""The quantile of the displacements that represents an object at rest."""
_DRIFT_WINDOW_RATIO = 2.5
"""The length of the longer time window, in minimum stay durations."""
_MAX_DRIFT_GROWTH = 1.4
"""A displacement is drift if it grows by less than this factor in the longer window."""
_SLOW_DRIFT_WINDOW_S = HOUR_S
"""The shorter time window for an object that relocates slowly, whose stays are long."""
_MAX_DRIFT_M = 40.0
"""A larger standard deviation is not attributed to drift."""


@dataclass(frozen=True)
class StayScales(ColumnarData):
    """The derived thresholds of a stay. Arrays have shape (n_objects,)."""

    radius_m: FloatArray
    """The stay radius."""
    min_duration_s: FloatArray
    """The minimum stay duration."""


def estimate_stay_scales(
    tracks: Tracks, durations_s: FloatArray, max_step_s: FloatArray
) -> StayScales:
    """Estimate stay thresholds that tolerate each object's noise but exclude its slow travel.

    Parameters
    ----------
    tracks : Tracks
        The tracks of one block of objects.
    durations_s : array of shape (n_objects,)
        The minimum stay duration, over which displacements are measured.
    max_step_s : array of shape (n_objects,)
        No displacement is measured from a fix that is followed by a longer step.
    """
    fix_index = sample_displacement_starts(tracks, max_step_s)
    displacement_m = _measure_displacements_m(tracks, fix_index, durations_s)
    displacements = SortedGroups(
        displacement_m, tracks.fix_object_index[fix_index], len(durations_s)
    )

    def estimate_slow_travel(min_moving_m: FloatArray) -> tuple[FloatArray, IndexArray]:
        """Return the slow-travel displacement, and the number of at least `min_moving_m`."""
        n_moving = displacements.group_sizes - displacements.count_values_below(min_moving_m)
        ranks = np.ceil(np.outer(1 - _SLOW_TRAVEL_QUANTILES, n_moving))
        quantiles_m = np.nan_to_num(displacements.get_kth_largest(ranks))
        return quantiles_m.prod(axis=0) ** (1 / len(quantiles_m)), n_moving

    noise_radius_m = _STAY_RADIUS_SIGMAS * estimate_noise_m(tracks)
    slow_travel_m, _ = estimate_slow_travel(
        _MIN_MOVING_DISPLACEMENT_FRACTION * displacements.compute_value_weighted_median()
    )
    radius_m = _RADIUS_DISPLACEMENT_FRACTION * slow_travel_m
    min_duration_s = durations_s
    if is_on_earth(tracks.space):
        # Units are metres here, so physical thresholds can separate travel from swinging at anchor.
        drift_m = estimate_drift_m(tracks, fix_index, durations_s, displacement_m)
        noise_radius_m = np.maximum(noise_radius_m, _STAY_RADIUS_SIGMAS * drift_m)
        max_swing_m = np.minimum(_MAX_ANCHOR_SWING_SPEED_MPS * durations_s, _MAX_ANCHOR_SWING_M)
        slow_travel_m, n_moving = estimate_slow_travel(np.maximum(max_swing_m, 2 * noise_radius_m))
        has_travel = n_moving >= _MIN_MOVING_SAMPLE_COUNT
        slow_scales = _estimate_slow_object_scales(
            tracks,
            fix_index[(~has_travel)[tracks.fix_object_index[fix_index]]],
            StayScales(np.maximum(radius_m, noise_radius_m), durations_s),
            max_swing_m,
        )
        radius_m, min_duration_s = slow_scales.radius_m, slow_scales.min_duration_s
        radius_m = np.where(has_travel, _RADIUS_DISPLACEMENT_FRACTION * slow_travel_m, radius_m)
        radius_m = np.clip(radius_m, MIN_STAY_RADIUS_M, _MAX_STAY_RADIUS_M)
    radius_m = np.maximum(radius_m, noise_radius_m)
    radius_m = round_to_two_significant_digits(np.where(radius_m > 0, radius_m, 1))
    return StayScales(radius_m, min_duration_s)


def _estimate_slow_object_scales(
    tracks: Tracks, fix_index: IndexArray, scales: StayScales, max_swing_m: FloatArray
) -> StayScales:
    """Adapt `scales` to the objects that never travel fast, whose sampled fixes are `fix_index`.

    An object at anchor gets the radius of its swing, up to `max_swing_m`. One that relocates gets a
    duration in which it leaves its radius, because that radius cannot be smaller than the noise.
    """
    if not len(fix_index):
        return scales
    object_index = tracks.fix_object_index[fix_index]
    durations_s = scales.min_duration_s
    extent_m = _compute_extents_m(tracks, fix_index)
    radius_m = np.maximum(scales.radius_m, MIN_STAY_RADIUS_M)
    can_shift = extent_m > _SHIFT_RADII * radius_m
    return_index = sample_fix_indices(tracks, _RETURN_SAMPLE_SIZE)
    is_persistent = mark_persistent_shifts(
        tracks, return_index[can_shift[tracks.fix_object_index[return_index]]]
    )
    # A small area with no persistent shifts counts as a swing whatever its shape.
    needs_circle = (is_persistent | (extent_m > _MAX_ANCHOR_SWING_M)) & (
        extent_m <= _MAX_CIRCLE_EXTENT_M
    )
    is_circular = mark_circular_motion(tracks, fix_index[needs_circle[object_index]])
    fix_index = fix_index[(is_persistent & ~is_circular)[object_index]]
    drift_m = estimate_drift_m(tracks, fix_index, np.maximum(durations_s, _SLOW_DRIFT_WINDOW_S))
    radius_m = np.maximum(radius_m, _STAY_RADIUS_SIGMAS * drift_m)
    shift_time_s = estimate_shift_time_s(
        tracks, fix_index, _SHIFT_RADII * radius_m, durations_s / _STAY_SHIFT_TIMES
    )
    is_relocating = np.isfinite(shift_time_s)
    extended_s = round_to_nice_durations(np.fmax(_STAY_SHIFT_TIMES * shift_time_s, durations_s))

    observed_s = np.bincount(tracks.object_index, tracks.duration_s)
    is_coarse = compute_sampling_statistics(tracks).interval_s >= _MIN_COARSE_INTERVAL_S
    is_anchored = (
        (is_circular | (extent_m <= _MAX_ANCHOR_SWING_M))
        & (observed_s >= np.where(is_coarse, durations_s, _MIN_ANCHORED_DURATION_S))
        & ~is_relocating
    )
    return StayScales(
        np.where(is_anchored, np.minimum(max_swing_m, extent_m), radius_m),
        np.where(is_relocating, extended_s, durations_s),
    )


def sample_displacement_starts(tracks: Tracks, max_step_s: FloatArray) -> IndexArray:
    """Return a sample of the fixes whose next step is within its object's `max_step_s`."""
    fix_index = sample_fix_indices(tracks, _DISPLACEMENT_SAMPLE_SIZE)
    fix_index = fix_index[np.isfinite(tracks.step_s[fix_index])]
    return fix_index[tracks.step_s[fix_index] <= max_step_s[tracks.fix_object_index[fix_index]]]


def _measure_displacements_m(
    tracks: Tracks, fix_index: IndexArray, window_s: FloatArray
) -> FloatArray:
    """Return the displacement within `window_s` after each fix in `fix_index`.

    `window_s` has shape (n_objects,). A step that is longer than the window is scaled down to it.
    """
    object_index = tracks.fix_object_index[fix_index]
    time = tracks.time[fix_index]
    end_index = np.maximum(
        tracks.find_fix_at_or_before(tracks.track[fix_index], time + window_s[object_index]),
        fix_index + 1,
    )
    distance_m = norm(tracks.points.take(end_index, axis=0) - tracks.points.take(fix_index, axis=0))
    n_windows = np.maximum((tracks.time[end_index] - time) / window_s[object_index], 1)
    return distance_m / n_windows


def estimate_drift_m(
    tracks: Tracks,
    fix_index: IndexArray,
    durations_s: FloatArray,
    displacement_m: FloatArray | None = None,
) -> FloatArray:
    """Return the standard deviation of each object's slowly varying position error, or 0.

    Unlike movement, such drift gives no larger displacement in a window longer than `durations_s`.
    `displacement_m` is the result of `_measure_displacements_m` for these arguments, if it is known.
    """
    if displacement_m is None:
        displacement_m = _measure_displacements_m(tracks, fix_index, durations_s)
    long_window_s = _DRIFT_WINDOW_RATIO * durations_s
    object_index = tracks.fix_object_index[fix_index]
    has_long_window = (
        tracks.time[fix_index] + long_window_s[object_index]
        <= tracks.end_time[tracks.track[fix_index]]
    )
    short_displacement_m, long_displacement_m = (
        SortedGroups(values_m, object_index[has_long_window], len(durations_s)).get_quantile(
            _STATIONARY_DISPLACEMENT_QUANTILE
        )
        for values_m in (
            displacement_m[has_long_window],
            _measure_displacements_m(tracks, fix_index[has_long_window], long_window_s),
        )
    )
    # The distance between two independent Gaussian errors has a Rayleigh distribution.
    drift_m = short_displacement_m / np.sqrt(-4 * np.log(1 - _STATIONARY_DISPLACEMENT_QUANTILE))
    is_bounded = long_displacement_m < _MAX_DRIFT_GROWTH * short_displacement_m
    return np.where(is_bounded & (drift_m < _MAX_DRIFT_M), drift_m, 0)


def _compute_extents_m(tracks: Tracks, fix_index: IndexArray) -> FloatArray:
    """Return the diagonal of the bounding box of each object's fixes in `fix_index`, or 0 if none."""
    points = tracks.points.take(fix_index, axis=0)
    group_starts = np.flatnonzero(mark_run_starts(tracks.fix_object_index[fix_index]))
    extents_m = np.zeros(len(tracks.unique_object_ids))
    extents_m[tracks.fix_object_index[fix_index[group_starts]]] = norm(
        np.maximum.reduceat(points, group_starts) - np.minimum.reduceat(points, group_starts)
    )
    return extents_m


def compute_noise_crossing_durations_s(tracks: Tracks) -> FloatArray:
    """Return the stay duration at which slow travel is no stay despite coarse noise, or else 0.

    Such noise widens the stay radius, and a slow object needs longer to leave that.
    """
    noise = compute_noise_statistics(tracks)
    if not noise.is_coarse.any():
        return np.zeros(len(noise))
    motion = get_motion_statistics(tracks)
    slow_speed_mps = np.minimum(motion.cruise_speed_mps, motion.top_speed_mps / 2)
    duration_s = divide_or_fill(
        _STAY_RADIUS_SIGMAS * noise.noise_m * noise.is_coarse,
        _RADIUS_DISPLACEMENT_FRACTION * slow_speed_mps,
    )
    record_s = np.bincount(tracks.object_index, tracks.duration_s)
    return np.minimum(duration_s, np.minimum(_MAX_CROSSING_RECORD_FRACTION * record_s, DAY_S))
