"""Measurement of position noise from a sample of each object's fixes.

A step is the move from one fix to the next, and has the index of its first fix. The *residual* of a
fix is its distance from the polynomial through its neighbours, which lie a number of fixes, the
*lag*, apart. Residuals from motion grow with the lag, and those from noise do not. *Coarse* noise is
that of positions which are far less accurate than GPS, such as those of Argos or a phone network.

`Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import divide_or_fill, dot, enumerate_within_runs, find_unique_values
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..stats.quantiles import SortedGroups
from ..timestamps.time_zones import DAY_S, HOUR_S

# Residuals
_FLOOR_QUANTILE = 0.15
"""The quantile of the residuals that represents an object at rest, or its more accurate fixes."""
_MOTION_SAFETY_FACTOR = 1.2
"""Overestimates the residual due to motion, so that an erratic path is not taken for noise by chance."""
_MAX_NOISE_VARIANCE_RATIO = 9
"""The noise variance is at most this multiple of the variance that the smallest residuals imply."""
_MIN_MOTION_GROWTH = 2
"""If doubling the lag multiplies the median squared residual by more, motion dominates it."""
_MAX_STEADY_VARIANCE_RATIO = 4
"""In a steady turn, the median residual implies at most this multiple of the smallest ones' variance."""
_MIN_CUBIC_GROWTH_RATIO = 2
"""The cubic fits a steady turn if its squared residuals at lag 2 are this many times smaller."""
_CUBIC_SUBSAMPLING_FACTOR = 4
"""That test uses one in this many of the sampled fixes."""
_MAX_RESTING_STEP_FRACTION = 0.1
"""An object rests if four consecutive steps are all below this fraction of its typical step."""
_MIN_RESTING_FIX_COUNT = 3
"""The number of sampled fixes at rest from which the noise is measured."""
_MAX_DENSE_INTERVAL_S = 900
"""The sampling interval that separates densely from sparsely sampled objects."""
_MAX_DENSE_NOISE_M = 1000.0
"""The upper limit of the noise of a densely sampled object, unless its noise proves coarse."""

# Coarse noise
MIN_COARSE_ERROR_M = 100.0
"""A larger error is coarse. Without proof of one, it is the limit for a sparsely sampled object."""
_MAX_COARSE_NOISE_M = 5000.0
"""A larger scatter is not position error. It arises where many objects share an id."""
_MAX_UNTESTED_NOISE_M = 5.0
"""A larger noise of an irregularly sampled object needs the same proof as coarse noise."""
_MAX_COARSE_INTERVAL_S = 3 * HOUR_S
"""Between sparser fixes an animal may cross its whole range, so its roaming resembles noise."""
_MIN_RESIDUAL_COUNT = 40
"""The number of residuals that is needed to prove coarse noise."""
_MIN_EVENT_COUNT = 200
"""The number of fixes that is needed if there are fewer than one a day, as there are of check-ins."""
_TEST_LAGS = (2, 4)
"""The lags that are compared with lag 1. The shorter detects noise during fast travel too."""
_MIN_GROWTH_Z_SCORE = 3
"""The number of standard errors by which noise must grow less than movement does."""
_MIN_SHORT_STEP_QUARTILE_RATIO = 2
"""Above this quartile ratio of the intervals, some steps are short enough to show the noise."""
_SHORT_STEP_QUANTILE = 0.25
"""The quantile of the duration up to which a step is short, if it is also densely sampled."""
_STEPS_PER_SAMPLE = 5
"""The number of steps, from each sampled fix on, among which short ones are sought."""
_MIN_SHORT_STEP_COUNT = 10
"""The number of short steps that is needed to measure them."""
_MAX_NOISE_EXPONENT = 0.35
"""Step length grows with the duration to the power 0 for noise, 0.5 for a random walk, 1 for travel."""
_RECURRENCE_LAG_COUNT = 32
"""The number of later fixes that are searched for a return to a position."""
_RECURRENCE_SAMPLE_SIZE = 40
"""The approximate number of fixes per object for which that search is made."""
_RECURRENCE_SIGMAS = 0.06
"""The distance of a return, in standard deviations. Gaussian noise gives one for 3% of the fixes."""
_MAX_RECURRENCE_FRACTION = 0.2
"""If more fixes have a return, the scatter consists of real places, such as venues or a den."""
_TAIL_QUANTILE = 0.9
"""The quantile of the residuals that represents their tail."""
_MIN_HEAVY_TAIL_RATIO = 2.2
"""The ratio of that quantile to the median in a heavy tail. It is 1.82 for Gaussian noise."""

# Reported errors
_MIN_CONFIRMED_ERROR_FRACTION = 0.1
"""Coarse reported errors are no-value codes if the residuals imply less than this fraction of them."""
_MIN_ERROR_QUARTILE_FRACTION = 1 / 8
"""Errors are raised to this fraction of their lower quartile, so that tiny ones do not dominate."""
_MAX_UNDERSTATEMENT_FACTOR = 3
"""Reported errors are ignored if proven coarse noise exceeds them by this factor."""


@dataclass(frozen=True)
class NoiseStatistics(ColumnarData):
    """The position error of each object. Arrays have shape (n_objects,)."""

    noise_m: FloatArray
    """The standard deviation along one axis. Of errors of mixed size, that of the more accurate."""
    is_coarse: BoolArray
    """Whether the noise is proven, or reported, to be coarse."""
    is_heavy_tailed: BoolArray
    """Whether it is coarse, and large errors are far more frequent than in Gaussian noise."""
    max_valid_error_m: FloatArray
    """The limit below which the object's reported errors agree with its fixes."""


def measure_noise(
    tracks: Tracks,
    sample_index: IndexArray,
    interval_s: FloatArray,
    interval_quartile_ratio: FloatArray,
    is_irregular: BoolArray,
) -> NoiseStatistics:
    """Return the noise of each object, from its reported errors or else from its positions.

    Parameters
    ----------
    tracks : Tracks
        The tracks.
    sample_index : ndarray of int
        The ascending indices of the fixes to measure at.
    interval_s : ndarray of float, shape (n_objects,)
        The typical sampling interval.
    interval_quartile_ratio : ndarray of float, shape (n_objects,)
        The upper quartile of the intervals divided by the lower.
    is_irregular : ndarray of bool, shape (n_objects,)
        Whether the intervals vary too widely for residuals at two lags to measure the noise.
    """
    is_testable = _mark_testable_objects(tracks, interval_s)
    fix_index = _select_objects(tracks, sample_index, is_testable | ~is_irregular)
    fix_index = _select_interior_fixes(tracks, fix_index, 2)
    lag_1 = _measure_residuals(tracks, fix_index, [-1, 1])
    fix_index = _select_objects(tracks, fix_index, ~is_irregular)
    lag_2 = _measure_residuals(tracks, fix_index, [-2, 2])
    noise_m = _estimate_polynomial_noise_m(tracks, fix_index, lag_1, lag_2)
    is_hidden = (noise_m == 0) & (interval_s <= _MAX_DENSE_INTERVAL_S)
    noise_m += _estimate_resting_noise_m(tracks, _select_objects(tracks, fix_index, is_hidden))
    is_coarse = np.zeros(len(noise_m), dtype=bool)
    if is_on_earth(tracks.space):
        is_dense = interval_s <= _MAX_DENSE_INTERVAL_S
        noise_m = np.minimum(noise_m, np.where(is_dense, _MAX_DENSE_NOISE_M, MIN_COARSE_ERROR_M))
        floor_m = np.sqrt(_to_variance(lag_1, _FLOOR_QUANTILE))
        noise_m = np.where(is_irregular & (floor_m <= _MAX_UNTESTED_NOISE_M), floor_m, noise_m)
        is_testable &= (lag_1.group_sizes >= _MIN_RESIDUAL_COUNT) & (floor_m <= _MAX_COARSE_NOISE_M)
        is_testable &= floor_m > np.where(is_irregular, _MAX_UNTESTED_NOISE_M, MIN_COARSE_ERROR_M)
        has_short_steps = interval_quartile_ratio > _MIN_SHORT_STEP_QUARTILE_RATIO
        is_testable &= has_short_steps | ~_mark_growing_residuals(lag_1, lag_2)
        proven_m = _prove_noise_m(
            tracks, sample_index, np.where(is_testable, floor_m, 0), has_short_steps
        )
        noise_m = np.where(proven_m > 0, proven_m, noise_m)
        is_coarse = proven_m > MIN_COARSE_ERROR_M

    max_valid_error_m: FloatArray = np.zeros(len(noise_m))
    if tracks.error_m is not None:
        max_valid_error_m = _find_max_valid_errors_m(tracks, tracks.error_m, sample_index)
        reported_m = _average_reported_errors_m(tracks, tracks.error_m, max_valid_error_m)
        # Of errors of mixed size, the residuals show the typical ones, and not the most precise.
        errors = _group_by_object(tracks, sample_index, tracks.error_m[sample_index])
        typical_m = np.maximum(reported_m, errors.get_quantile(0.5))
        is_understated = is_coarse & (noise_m > _MAX_UNDERSTATEMENT_FACTOR * typical_m)
        max_valid_error_m[is_understated] = 0
        is_reported = ~np.isnan(reported_m) & ~is_understated
        noise_m = np.where(is_reported, reported_m, noise_m)
        is_coarse = np.where(is_reported, reported_m > MIN_COARSE_ERROR_M, is_coarse)
        is_coarse &= is_on_earth(tracks.space)
    tail_residual = lag_1.get_quantile(_TAIL_QUANTILE)
    has_heavy_tail = tail_residual > _MIN_HEAVY_TAIL_RATIO**2 * lag_1.get_quantile(0.5)
    return NoiseStatistics(noise_m, is_coarse, is_coarse & has_heavy_tail, max_valid_error_m)


def _estimate_resting_noise_m(tracks: Tracks, fix_index: IndexArray) -> FloatArray:
    """Return each object's noise at those of `fix_index` where it rests, or 0 if there are too few.

    This measures an object that moves for too much of the time for its smallest residuals to be noise.
    """
    step_m = tracks.step_m[fix_index[:, None] + np.arange(-2, 2)].max(axis=1)
    travel_step_m = _group_by_object(tracks, fix_index, step_m).get_quantile(0.5)
    max_step_m = _MAX_RESTING_STEP_FRACTION * travel_step_m[tracks.fix_object_index[fix_index]]
    fix_index = fix_index[step_m <= max_step_m]
    residuals = _measure_residuals(tracks, fix_index, [-1, 1])
    has_enough_fixes = residuals.group_sizes >= _MIN_RESTING_FIX_COUNT
    return np.where(has_enough_fixes, np.sqrt(_to_variance(residuals, 0.5)), 0)


def _mark_testable_objects(tracks: Tracks, interval_s: FloatArray) -> BoolArray:
    """Return whether each object has fixes often enough to tell coarse noise from movement."""
    n_fixes = np.bincount(tracks.object_index, tracks.n_fixes_per_track)
    is_tracked = np.bincount(tracks.object_index, tracks.duration_s) <= n_fixes * DAY_S
    return (interval_s <= _MAX_COARSE_INTERVAL_S) & (is_tracked | (n_fixes >= _MIN_EVENT_COUNT))


def _mark_growing_residuals(lag_1: SortedGroups, lag_2: SortedGroups) -> BoolArray:
    """Return whether motion dominates each object's squared residuals at the two lags."""
    return lag_2.get_quantile(0.5) > _MIN_MOTION_GROWTH * lag_1.get_quantile(0.5)


def _select_interior_fixes(tracks: Tracks, fix_index: IndexArray, margin: int) -> IndexArray:
    """Return those of `fix_index` whose track has `margin` more fixes on each side."""
    track_index = tracks.track[fix_index]
    return fix_index[
        (fix_index - margin >= tracks.first_fix_index[track_index])
        & (fix_index + margin <= tracks.last_fix_index[track_index])
    ]


def _select_objects(tracks: Tracks, fix_index: IndexArray, is_selected: BoolArray) -> IndexArray:
    """Return those of `fix_index` whose object is marked in `is_selected`."""
    return fix_index[is_selected[tracks.fix_object_index[fix_index]]]


def _group_by_object(tracks: Tracks, fix_index: IndexArray, values: FloatArray) -> SortedGroups:
    """Return the positive `values`, one for each fix in `fix_index`, grouped by object."""
    is_positive = values > 0
    return SortedGroups(
        values[is_positive],
        tracks.fix_object_index[fix_index[is_positive]],
        len(tracks.unique_object_ids),
    )


def _to_variance(squared_residuals: SortedGroups, quantile: float) -> FloatArray:
    """Return the variance of the Gaussian noise that has this `quantile` of `squared_residuals`."""
    # The divisor is the quantile of the chi-squared distribution with two degrees of freedom.
    return squared_residuals.get_quantile(quantile) / (-2 * np.log(1 - quantile))


def _compute_squared_residuals(
    tracks: Tracks, fix_index: IndexArray, shifts: list[int]
) -> FloatArray:
    """Return each fix's squared distance from the Lagrange polynomial through its neighbours.

    The neighbours are `fix_index + shift` for each of `shifts`. The values are scaled so that pure
    noise contributes its own variance on each axis.
    """
    neighbor_index = fix_index + np.array(shifts)[:, None]
    time_offsets_s = tracks.time.take(neighbor_index) - tracks.time.take(fix_index)
    weights = np.ones_like(time_offsets_s)
    for row, other_row in permutations(range(len(shifts)), 2):
        weights[row] *= time_offsets_s[other_row] / (
            time_offsets_s[other_row] - time_offsets_s[row]
        )
    offsets = tracks.points.take(neighbor_index, axis=0)
    offsets -= tracks.points.take(fix_index, axis=0)
    residuals = np.einsum("sf,sfa->fa", weights, offsets)
    return dot(residuals, residuals) / (1 + (weights**2).sum(axis=0))


def _measure_residuals(tracks: Tracks, fix_index: IndexArray, shifts: list[int]) -> SortedGroups:
    """Return the positive values of `_compute_squared_residuals`, grouped by object."""
    return _group_by_object(
        tracks, fix_index, _compute_squared_residuals(tracks, fix_index, shifts)
    )


def _estimate_polynomial_noise_m(
    tracks: Tracks, fix_index: IndexArray, lag_1: SortedGroups, lag_2: SortedGroups
) -> FloatArray:
    """Return the noise of each object, or 0 if it has no fix in `fix_index`.

    `lag_1` and `lag_2` hold the squared residuals of those fixes from straight lines. A steady turn
    hides the noise from those, and is therefore fitted by cubics.
    """
    noise_m = _separate_noise_from_motion_m(lag_1, lag_2)
    is_turning = _mark_growing_residuals(lag_1, lag_2) & (
        _to_variance(lag_1, 0.5) < _MAX_STEADY_VARIANCE_RATIO * _to_variance(lag_1, _FLOOR_QUANTILE)
    )
    if not is_turning.any():
        return noise_m
    fix_index = _select_interior_fixes(tracks, _select_objects(tracks, fix_index, is_turning), 4)
    rank = enumerate_within_runs(tracks.fix_object_index[fix_index])
    cubic_lag_2 = _measure_residuals(
        tracks, fix_index[rank % _CUBIC_SUBSAMPLING_FACTOR == 0], [-4, -2, 2, 4]
    )
    is_steady = lag_2.get_quantile(0.5) > _MIN_CUBIC_GROWTH_RATIO * cubic_lag_2.get_quantile(0.5)
    fix_index = _select_objects(tracks, fix_index, is_steady)
    cubic_noise_m = _separate_noise_from_motion_m(
        _measure_residuals(tracks, fix_index, [-2, -1, 1, 2]),
        _measure_residuals(tracks, fix_index, [-4, -2, 2, 4]),
    )
    return np.maximum(noise_m, cubic_noise_m)


def _separate_noise_from_motion_m(lag_1: SortedGroups, lag_2: SortedGroups) -> FloatArray:
    """Return the noise that the squared residuals at two lags imply, or 0 without residuals.

    Doubling the lag at least doubles the part that is due to motion.
    """

    def estimate_variance(quantile: float, motion_factor: float) -> FloatArray:
        variance_1 = _to_variance(lag_1, quantile)
        variance_2 = _to_variance(lag_2, quantile)
        return np.minimum(
            np.minimum(variance_1, variance_2), 2 * variance_1 - motion_factor * variance_2
        )

    variance = np.maximum(
        estimate_variance(_FLOOR_QUANTILE, _MOTION_SAFETY_FACTOR),
        estimate_variance(0.5, _MOTION_SAFETY_FACTOR),
    )
    # Two sources with one id resemble noise, except where consecutive fixes happen to come from the
    # same source. Those give the smallest residuals, which therefore cap the estimate.
    max_variance = _MAX_NOISE_VARIANCE_RATIO * estimate_variance(_FLOOR_QUANTILE, 0)
    return np.sqrt(np.fmax(np.minimum(variance, max_variance), 0))


def _prove_noise_m(
    tracks: Tracks, sample_index: IndexArray, floor_m: FloatArray, has_short_steps: BoolArray
) -> FloatArray:
    """Return each object's noise, which is at most `floor_m`, or 0 if the scatter may be movement.

    Scatter is noise if it does not grow with the time between fixes, and if the object does not
    return to its positions more exactly than the scatter allows.
    """
    sample_index = _select_objects(tracks, sample_index, floor_m > 0)
    if not len(sample_index):
        return floor_m
    bound_m, is_noise = _measure_short_steps(
        tracks, _select_objects(tracks, sample_index, has_short_steps)
    )
    noise_m = np.fmin(floor_m, bound_m)
    is_noise |= _mark_lag_independent_objects(
        tracks, _select_objects(tracks, sample_index, ~is_noise)
    )
    is_noise &= ~_mark_recurrent_objects(
        tracks, _select_objects(tracks, sample_index, is_noise), noise_m
    )
    return np.where(is_noise, noise_m, 0)


def _measure_short_steps(tracks: Tracks, sample_index: IndexArray) -> tuple[FloatArray, BoolArray]:
    """Return the noise bound that each object's shortest steps give, and whether they are noise.

    They are if their length hardly depends on their duration. The bound is NaN for an object that has
    too few short steps near `sample_index`.
    """
    n_objects = len(tracks.unique_object_ids)
    sample_index = sample_index[np.isfinite(tracks.step_s[sample_index])]
    durations = _group_by_object(tracks, sample_index, tracks.step_s[sample_index])
    max_step_s = np.minimum(durations.get_quantile(_SHORT_STEP_QUANTILE), _MAX_DENSE_INTERVAL_S)
    step_index = np.minimum(
        sample_index[:, None] + np.arange(_STEPS_PER_SAMPLE), tracks.n_fixes - 1
    )
    step_index = find_unique_values(
        step_index[
            tracks.step_s[step_index].astype(np.float32)
            <= max_step_s[tracks.fix_object_index[step_index]]
        ]
    )
    lengths = SortedGroups(
        tracks.step_m[step_index] ** 2 / 2, tracks.fix_object_index[step_index], n_objects
    )
    has_enough = lengths.group_sizes >= _MIN_SHORT_STEP_COUNT
    bound_m = np.where(has_enough, np.sqrt(_to_variance(lengths, _FLOOR_QUANTILE)), np.nan)

    # Fit the exponent by least squares on a log scale.
    step_index = step_index[tracks.step_m[step_index] > 0]
    object_index = tracks.fix_object_index[step_index]
    count = np.bincount(object_index, minlength=n_objects)

    def compute_means(values: FloatArray) -> FloatArray:
        return divide_or_fill(np.bincount(object_index, values, n_objects), count)

    log_s, log_m = np.log([tracks.step_s[step_index], tracks.step_m[step_index]])
    log_s -= compute_means(log_s)[object_index]
    log_m -= compute_means(log_m)[object_index]
    log_s_variance = compute_means(log_s**2)
    exponent = divide_or_fill(compute_means(log_s * log_m), log_s_variance, 1)
    misfit = compute_means((log_m - exponent[object_index] * log_s) ** 2)
    margin = _MIN_GROWTH_Z_SCORE * np.sqrt(divide_or_fill(misfit, count * log_s_variance, np.inf))
    return bound_m, has_enough & (exponent < np.minimum(_MAX_NOISE_EXPONENT, 1 - margin))


def _mark_lag_independent_objects(tracks: Tracks, fix_index: IndexArray) -> BoolArray:
    """Return whether each object's residuals at `fix_index` do not grow at one of `_TEST_LAGS`.

    The squared residuals of a random walk grow in proportion to the lag, and those of smoother
    motion faster. On a log scale, the growth must be nearer to none than to that, and significantly
    less than that.
    """
    fix_index = _select_interior_fixes(tracks, fix_index, max(_TEST_LAGS))
    n_objects = len(tracks.unique_object_ids)
    lag_1 = _compute_squared_residuals(tracks, fix_index, [-1, 1])
    is_independent = np.zeros(n_objects, dtype=bool)
    for lag in _TEST_LAGS:
        growth = divide_or_fill(_compute_squared_residuals(tracks, fix_index, [-lag, lag]), lag_1)
        object_index = tracks.fix_object_index[fix_index[growth > 0]]
        log_growth = np.log(growth[growth > 0])
        count = np.bincount(object_index, minlength=n_objects)
        mean = divide_or_fill(np.bincount(object_index, log_growth, n_objects), count, np.inf)
        squares = np.bincount(object_index, (log_growth - mean[object_index]) ** 2, n_objects)
        margin = _MIN_GROWTH_Z_SCORE * divide_or_fill(np.sqrt(squares), count)
        is_independent |= np.abs(mean) < np.log(lag) - np.maximum(np.log(lag) / 2, margin)
    return is_independent


def _mark_recurrent_objects(
    tracks: Tracks, fix_index: IndexArray, noise_m: FloatArray
) -> BoolArray:
    """Return whether each object often returns to `fix_index` more exactly than `noise_m` allows."""
    fix_index = fix_index[fix_index < tracks.last_fix_index[tracks.track[fix_index]]]
    object_index = tracks.fix_object_index[fix_index]
    subsampling_factor = np.maximum(np.bincount(object_index) // _RECURRENCE_SAMPLE_SIZE, 1)
    fix_index = fix_index[
        enumerate_within_runs(object_index) % subsampling_factor[object_index] == 0
    ]
    object_index = tracks.fix_object_index[fix_index]
    later_index = np.minimum(
        fix_index + np.arange(1, _RECURRENCE_LAG_COUNT + 1)[:, None],
        tracks.last_fix_index[tracks.track[fix_index]],
    )
    offsets = tracks.points.take(later_index, axis=0) - tracks.points.take(fix_index, axis=0)
    has_return = (
        dot(offsets, offsets).min(axis=0) < (_RECURRENCE_SIGMAS * noise_m[object_index]) ** 2
    )
    return np.bincount(object_index, has_return - _MAX_RECURRENCE_FRACTION, len(noise_m)) > 0


def _find_max_valid_errors_m(
    tracks: Tracks, error_m: FloatArray, sample_index: IndexArray
) -> FloatArray:
    """Return, for each object, infinity, or `MIN_COARSE_ERROR_M` if larger errors are no-value codes.

    The reported `error_m` of each fix is compared with the residual at the fixes in `sample_index`.
    """
    fix_index = _select_interior_fixes(tracks, sample_index, 1)
    fix_index = fix_index[
        np.isfinite(error_m[fix_index]) & (error_m[fix_index] >= MIN_COARSE_ERROR_M)
    ]
    ratios = SortedGroups(
        _compute_squared_residuals(tracks, fix_index, [-1, 1]) / error_m[fix_index] ** 2,
        tracks.fix_object_index[fix_index],
        len(tracks.unique_object_ids),
    )
    is_code = _to_variance(ratios, _FLOOR_QUANTILE) < _MIN_CONFIRMED_ERROR_FRACTION**2
    return np.where(is_code, MIN_COARSE_ERROR_M, np.inf)


def _average_reported_errors_m(
    tracks: Tracks, error_m: FloatArray, max_valid_error_m: FloatArray
) -> FloatArray:
    """Return the error of each object's mean precision, or NaN if most fixes have no valid error.

    Fixes that all had this error would locate the object as well as the actual fixes do.
    """
    n_objects = len(max_valid_error_m)
    is_valid = (error_m > 0) & (error_m < max_valid_error_m[tracks.fix_object_index])
    object_index = tracks.fix_object_index[is_valid]
    errors = SortedGroups(error_m[is_valid], object_index, n_objects)
    min_error_m = _MIN_ERROR_QUARTILE_FRACTION * errors.get_quantile(0.25)[object_index]
    precision = np.bincount(
        object_index, np.maximum(error_m[is_valid], min_error_m) ** -2, n_objects
    )
    has_errors = 2 * errors.group_sizes >= np.bincount(tracks.fix_object_index, minlength=n_objects)
    return np.where(has_errors, np.sqrt(divide_or_fill(errors.group_sizes, precision)), np.nan)
