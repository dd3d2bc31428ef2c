"""Detection of the large errors among coarse positions, such as those of Argos.

Such errors have a heavy tail: most are near the object's noise, and some are tens of times larger.
Between sparse fixes they imply no impossible speed, so they are recognized by their shape. The
*offset* of a fix is its distance from the segment between the fixes before and after it.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import compute_segment_distances, norm
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..sampling.object_statistics import compute_noise_statistics, get_valid_errors_m
from ..sampling.position_noise import MIN_COARSE_ERROR_M
from ..stats.quantiles import SortedGroups
from .jumps import LocalMotion

_OFFSET_SIGMAS = 3
"""The offset that noise can explain, in standard deviations."""
_MIN_ERROR_TO_NOISE_RATIO = 3
"""A fix whose reported error is coarse, and this multiple of its object's noise, is tested too."""
_INACCURATE_OFFSET_SIGMAS = 2
"""The offset that is tolerated in such a fix, in standard deviations of the noise."""
_MAX_OFFSET_ERRORS = 6
"""Among accurate fixes, its offset is movement if it exceeds this multiple of its error."""
_SUSTAINED_WINDOW_STEPS = 8
"""The number of steps over which the net speed of an object is measured."""
_SUSTAINED_SPEED_QUANTILE = 0.75
"""The quantile of those speeds that represents the object's travel."""
_MAX_PASS_COUNT = 12
"""The limit on the passes. Each removes the worst of any adjacent outliers."""


def mark_large_errors(tracks: Tracks) -> BoolArray:
    """Return, for each fix, whether its offset exceeds what noise and travel together can explain.

    Only the fixes of objects with coarse, heavy-tailed noise are tested, and those whose reported
    error is coarse and far above their object's noise.
    """
    is_outlier = np.zeros(tracks.n_fixes, dtype=bool)
    noise = compute_noise_statistics(tracks)
    if not is_on_earth(tracks.space) or (
        tracks.error_m is None and not noise.is_heavy_tailed.any()
    ):
        return is_outlier
    noise_m = noise.noise_m[tracks.fix_object_index]
    error_m = get_valid_errors_m(tracks)
    is_suspect = noise.is_heavy_tailed[tracks.fix_object_index] | (
        error_m >= np.maximum(MIN_COARSE_ERROR_M, _MIN_ERROR_TO_NOISE_RATIO * noise_m)
    )
    error_m = np.where(np.isnan(error_m), noise_m, error_m)
    max_offset_m = is_suspect * _MAX_OFFSET_ERRORS * error_m
    max_offset_m[noise.is_heavy_tailed[tracks.fix_object_index]] = np.inf
    tolerance_m = _compute_tolerances_m(tracks, noise_m, error_m)
    is_active = is_suspect
    for _ in range(_MAX_PASS_COUNT):
        is_track_active = np.logical_or.reduceat(is_active, tracks.first_fix_index)
        is_remaining = is_track_active[tracks.track] & ~is_outlier
        if not is_remaining.any():
            break
        is_active = np.zeros(tracks.n_fixes, dtype=bool)
        is_active[is_remaining] = _mark_worst_outliers(
            tracks.filter_fixes(is_remaining),
            max_offset_m[is_remaining],
            tolerance_m[is_remaining],
            error_m[is_remaining],
        )
        is_outlier |= is_active
    return is_outlier


def _compute_tolerances_m(tracks: Tracks, noise_m: FloatArray, error_m: FloatArray) -> FloatArray:
    """Return the offset that is tolerated in each fix, from its object's noise and its own error.

    The more accurate half of an object's fixes may be off by their own error. A far less accurate
    fix is of use only if it agrees with its neighbors.
    """
    errors = SortedGroups(error_m, tracks.fix_object_index, len(tracks.unique_object_ids))
    return np.select(
        [
            error_m.astype(np.float32) < errors.get_quantile(0.5)[tracks.fix_object_index],
            error_m >= _MIN_ERROR_TO_NOISE_RATIO * noise_m,
        ],
        [_OFFSET_SIGMAS * np.maximum(noise_m, error_m), _INACCURATE_OFFSET_SIGMAS * noise_m],
        _OFFSET_SIGMAS * noise_m,
    )


def _mark_worst_outliers(
    tracks: Tracks, max_offset_m: FloatArray, tolerance_m: FloatArray, error_m: FloatArray
) -> BoolArray:
    """Return, for each fix, whether it is an outlier and no outlier next to it is worse.

    A valid fix next to an outlier has a large offset too, until that outlier is removed. The
    arrays have shape (n_fixes,), and `tolerance_m` is the offset that noise explains. `max_offset_m` is the
    largest offset that can be an error, and is 0 for a fix that is not tested.
    """
    travel_speed_mps = _estimate_sustained_speeds_mps(tracks)[tracks.fix_object_index]
    severity = np.zeros(tracks.n_fixes)
    for run_length in (1, 2):
        first_index, previous_index, next_index = _find_runs(tracks, max_offset_m > 0, run_length)
        run_index = first_index + np.arange(run_length)[:, None]
        offset_m = compute_segment_distances(
            tracks.points[run_index], tracks.points[previous_index], tracks.points[next_index]
        )
        # A fix is not rejected for disagreeing with neighbors that are less accurate than it is.
        neighbor_error_m = np.minimum(error_m[previous_index], error_m[next_index])
        is_more_accurate = error_m[run_index].min(axis=0) < neighbor_error_m
        excess_m = offset_m.min(axis=0) - np.maximum(
            tolerance_m[run_index].max(axis=0), _OFFSET_SIGMAS * neighbor_error_m * is_more_accurate
        )
        travel_s = np.minimum(
            np.abs(tracks.time[first_index] - tracks.time[previous_index]),
            np.abs(tracks.time[next_index] - tracks.time[run_index[-1]]),
        )
        is_distant = excess_m > travel_speed_mps[first_index] * travel_s
        is_distant &= (offset_m <= max_offset_m[run_index]).all(axis=0)
        if run_length > 1:
            # Independent errors rarely coincide, so two distant fixes that agree are an excursion.
            is_distant &= tracks.step_m[first_index] > tolerance_m[first_index]
        local_speed_mps = LocalMotion.from_steps(tracks, first_index[is_distant]).speed_mps
        is_distant[is_distant] = excess_m[is_distant] > local_speed_mps * travel_s[is_distant]
        run_index = run_index[:, is_distant]
        np.maximum.at(severity, run_index, offset_m[:, is_distant] * error_m[run_index])
    has_next_fix = np.isfinite(tracks.step_s)
    return (severity > np.roll(severity * has_next_fix, 1)) & (
        severity >= np.roll(severity, -1) * has_next_fix
    )


def _find_runs(
    tracks: Tracks, is_suspect: BoolArray, run_length: int
) -> tuple[IndexArray, IndexArray, IndexArray]:
    """Return the first fix of each run of `run_length` suspect fixes, and its two reference fixes.

    They are the fixes before and after the run. A single fix at an end of its track has the next
    two fixes instead.
    """
    first_index = np.flatnonzero(is_suspect & np.roll(is_suspect, 1 - run_length))
    track_index = tracks.track[first_index]
    first_fix_index = tracks.first_fix_index[track_index]
    last_fix_index = tracks.last_fix_index[track_index]
    previous_index = first_index - 1
    next_index = first_index + run_length
    if run_length == 1:
        previous_index = np.where(first_index == first_fix_index, first_index + 2, previous_index)
        next_index = np.where(first_index == last_fix_index, first_index - 2, next_index)
    is_valid = np.minimum(previous_index, next_index) >= first_fix_index
    is_valid &= np.maximum(previous_index, next_index) <= last_fix_index
    return first_index[is_valid], previous_index[is_valid], next_index[is_valid]


def _estimate_sustained_speeds_mps(tracks: Tracks) -> FloatArray:
    """Return the net speed at which each object travels over several steps, or 0 if it has too few."""
    start_index = np.flatnonzero(
        tracks.track[:-_SUSTAINED_WINDOW_STEPS] == tracks.track[_SUSTAINED_WINDOW_STEPS:]
    )
    end_index = start_index + _SUSTAINED_WINDOW_STEPS
    speeds = SortedGroups(
        norm(tracks.points[end_index] - tracks.points[start_index])
        / (tracks.time[end_index] - tracks.time[start_index]),
        tracks.fix_object_index[start_index],
        len(tracks.unique_object_ids),
    )
    return np.nan_to_num(speeds.get_quantile(_SUSTAINED_SPEED_QUANTILE))
