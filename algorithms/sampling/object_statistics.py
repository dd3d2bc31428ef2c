"""Outlier-robust statistics of each object: sampling interval, position noise and speed.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    INVERSE_GOLDEN_RATIO,
    compute_group_index,
    compute_offsets,
    divide_or_fill,
    enumerate_within_runs,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.blocks import cache_on_object_blocks
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..parallel import fill_in_chunks
from ..stats.quantiles import SortedGroups
from ..timestamps.time_zones import HOUR_S
from .position_noise import NoiseStatistics, measure_noise
from .reported_motion import compute_reported_top_speeds_mps, validate_reported_speeds_mps
from .step_speeds import compute_delay_corrected_speeds_mps, compute_noise_corrected_speeds_mps

# Sampling interval
_FALLBACK_INTERVAL_S = 60.0
"""The sampling interval of an object that has no steps."""
_MIN_TYPICAL_STEP_FRACTION = 0.1
"""An interval is typical of an object if at least this fraction of its steps are as long."""
_MIN_TYPICAL_STEP_COUNT = 3
"""The minimum number of such steps."""
_SECONDARY_INTERVAL_TOLERANCE = 0.2
"""The relative difference within which a step matches a secondary, longer sampling interval."""
_MIN_SECONDARY_STEP_COUNT = 5
"""The number of matching steps that establish a secondary interval."""
_MAX_BURST_INTERVAL_S = 6 * HOUR_S
"""The longest time between bursts of fixes. It excludes a regular overnight break."""
_MAX_BURST_DUTY_CYCLE = 0.2
"""The longest duration of a burst, as a fraction of the time between bursts."""
_MAX_REGULAR_QUARTILE_RATIO = 5
"""Above this quartile ratio of the intervals, fixes are irregular events and not a periodic log."""

# Position noise
_NOISE_SAMPLE_SIZE = 200
"""The maximum number of fixes per track from which the noise is estimated."""

# Speed
_MIN_DISPLACEMENT_RATIO = 0.75
"""A step is corroborated if the displacement across it is at least this fraction of its length."""
_CORROBORATION_HALF_WINDOW = 4
"""The number of fixes on each side of a step. A shorter run of outliers corroborates no step."""
_TOP_SPEED_STEP_FRACTION = 0.005
"""The top speed is the speed that this fraction of an object's steps reach."""
_MIN_TOP_SPEED_STEP_COUNT = 4
"""The minimum number of such steps, unless that is more than half of all."""
_TOP_SPEED_CANDIDATE_FACTOR = 10
"""This many times that number of the fastest steps are corrected for late timestamps."""
_CRUISE_SPEED_QUANTILE = 0.75
"""The quantile of the moving steps' speeds that defines the cruise speed."""
MIN_MOVING_SPEED_MPS = 0.5
"""On the Earth, slower steps do not count as movement."""
_MIN_MOVING_SPEED_FRACTION = 1 / 20
"""The same threshold on a plane, as a fraction of the top speed."""
_NOISE_TOLERANCE_SIGMAS = 6
"""The step length that noise can explain, in standard deviations of the noise."""
_MIN_NOISE_TOLERANCE_M = 30.0
"""The minimum of that length on the Earth."""


@dataclass(frozen=True)
class SamplingStatistics(ColumnarData):
    """Statistics of the time between fixes. Arrays have shape (n_objects,)."""

    n_steps: IndexArray
    """The number of pairs of consecutive fixes."""
    interval_s: FloatArray
    """The median sampling interval. For fixes that come in bursts, the time between bursts."""
    max_typical_interval_s: FloatArray
    """The longest interval that occurs regularly."""
    interval_quartile_ratio: FloatArray
    """The upper quartile of the intervals divided by the lower; 1 if there is a secondary interval."""
    median_step_s: FloatArray
    """The median time between fixes, also for fixes that come in bursts."""

    @property
    def is_irregular(self) -> BoolArray:
        """Whether each object's fixes are irregular events, such as check-ins."""
        return self.interval_quartile_ratio > _MAX_REGULAR_QUARTILE_RATIO


@cache_on_object_blocks
def compute_sampling_statistics(tracks: Tracks) -> SamplingStatistics:
    """Return the sampling statistics of each object in `tracks`.

    An object may have a secondary interval, much longer than its median. Either its device records
    short bursts of fixes at that interval, or it switches between a fast and a slow sampling rate.
    """
    n_objects = len(tracks.unique_object_ids)
    is_step = np.isfinite(tracks.step_s)
    intervals = SortedGroups(tracks.step_s[is_step], tracks.fix_object_index[is_step], n_objects)
    n_steps = intervals.group_sizes
    median_step_s = np.nan_to_num(intervals.get_quantile(0.5), nan=_FALLBACK_INTERVAL_S)
    interval_s = median_step_s
    typical_rank = np.maximum(_MIN_TYPICAL_STEP_FRACTION * n_steps, _MIN_TYPICAL_STEP_COUNT)
    max_typical_interval_s = np.fmax(intervals.get_kth_largest(typical_rank), interval_s)

    # A secondary interval appears as many long steps of similar duration that cover most of the time.
    secondary_interval_s = np.nan_to_num(intervals.compute_value_weighted_median())
    min_matching_s = (1 - _SECONDARY_INTERVAL_TOLERANCE) * secondary_interval_s
    max_matching_s = (1 + _SECONDARY_INTERVAL_TOLERANCE) * secondary_interval_s
    n_matching_steps = intervals.count_values_below(max_matching_s) - intervals.count_values_below(
        min_matching_s
    )
    min_long_step_s = secondary_interval_s / 3
    n_long_steps = n_steps - intervals.count_values_below(min_long_step_s)
    has_secondary_interval = (
        (secondary_interval_s > 3 * interval_s)
        & (n_matching_steps >= _MIN_SECONDARY_STEP_COUNT)
        & (2 * n_matching_steps > n_long_steps)
    )
    if has_secondary_interval.any():
        is_long_step = is_step & (tracks.step_s >= min_long_step_s[tracks.fix_object_index])
        n_consecutive_long_steps = np.bincount(
            tracks.fix_object_index[:-1][is_long_step[:-1] & is_long_step[1:]], minlength=n_objects
        )
        burst_duration_s = divide_or_fill((n_steps - n_long_steps) * interval_s, n_long_steps)
        has_bursts = (secondary_interval_s <= _MAX_BURST_INTERVAL_S) & (
            burst_duration_s <= _MAX_BURST_DUTY_CYCLE * secondary_interval_s
        )
        has_two_rates = 2 * n_consecutive_long_steps > n_long_steps
        max_typical_interval_s = np.where(
            has_secondary_interval & (has_bursts | has_two_rates),
            np.maximum(max_typical_interval_s, secondary_interval_s),
            max_typical_interval_s,
        )
        interval_s = np.where(
            has_secondary_interval & has_bursts & ~has_two_rates, secondary_interval_s, interval_s
        )
    quartile_ratio = np.nan_to_num(
        intervals.get_quantile(0.75) / intervals.get_quantile(0.25), nan=1
    )
    quartile_ratio = np.where(has_secondary_interval, 1, quartile_ratio)
    return SamplingStatistics(
        n_steps, interval_s, max_typical_interval_s, quartile_ratio, median_step_s
    )


def sample_fix_indices(tracks: Tracks, max_fixes_per_track: int) -> IndexArray:
    """Return the indices of at most `max_fixes_per_track` fixes of each track.

    The sample is stratified, with a golden-ratio jitter so that it cannot alias with a periodic
    pattern in the track.
    """
    sample_sizes = np.minimum(tracks.n_fixes_per_track, max_fixes_per_track)
    track_index = compute_group_index(compute_offsets(sample_sizes))
    stratum_index = enumerate_within_runs(track_index)
    stratum_sizes = tracks.n_fixes_per_track / sample_sizes
    index_in_track = (
        (stratum_index + stratum_index * INVERSE_GOLDEN_RATIO % 1) * stratum_sizes[track_index]
    ).astype(np.int64)
    return tracks.first_fix_index[track_index] + index_in_track


@cache_on_object_blocks
def compute_noise_statistics(tracks: Tracks) -> NoiseStatistics:
    """Return the size and the kind of each object's position error."""
    sampling = compute_sampling_statistics(tracks)
    sample_index = sample_fix_indices(tracks, _NOISE_SAMPLE_SIZE)
    return measure_noise(
        tracks,
        sample_index,
        sampling.interval_s,
        sampling.interval_quartile_ratio,
        sampling.is_irregular,
    )


def estimate_noise_m(tracks: Tracks) -> FloatArray:
    """Return the standard deviation of each object's position error along one axis, in metres.

    It comes from the reported errors if most of the object's fixes have one, and otherwise from the
    positions. It is 0 where movement hides the noise. The result has shape (n_objects,).
    """
    return compute_noise_statistics(tracks).noise_m


def get_valid_errors_m(tracks: Tracks) -> FloatArray:
    """Return each fix's reported error, or NaN if it is missing, not positive or a no-value code."""
    if tracks.error_m is None:
        return np.full(tracks.n_fixes, np.nan)
    max_error_m = compute_noise_statistics(tracks).max_valid_error_m[tracks.fix_object_index]
    return np.where((tracks.error_m > 0) & (tracks.error_m < max_error_m), tracks.error_m, np.nan)


def compute_relative_errors(tracks: Tracks) -> FloatArray:
    """Return each fix's reported error as a multiple of its object's noise, or 1 if it is unknown."""
    if tracks.error_m is None:
        return np.ones(tracks.n_fixes)
    noise_m = estimate_noise_m(tracks)[tracks.fix_object_index]
    return np.nan_to_num(divide_or_fill(get_valid_errors_m(tracks), noise_m, 1), nan=1)


@dataclass(frozen=True)
class MotionStatistics(ColumnarData):
    """Statistics of the steps that `mark_corroborated_steps` accepts. Arrays have shape (n_objects,)."""

    cruise_speed_mps: FloatArray
    """The upper quartile of the speed while moving."""
    top_speed_mps: FloatArray
    """A robust maximum of the speed: of the reported one if that is valid."""
    max_step_m: FloatArray
    """A robust maximum of the step length."""
    noise_tolerance_m: FloatArray
    """The step length that position noise can explain."""


def compute_window_displacement_m(
    tracks: Tracks, n_fixes_before: int, n_fixes_after: int
) -> FloatArray:
    """Return, for each fix `i`, the distance from fix `i - n_fixes_before` to `i + n_fixes_after`.

    The result is in single precision, and infinite where the window extends beyond the track.
    """
    displacement_m = np.full(tracks.n_fixes, np.inf, dtype=np.float32)
    lag = n_fixes_before + n_fixes_after
    if tracks.n_fixes > lag:
        start_points = tracks.points[:-lag]
        end_points = tracks.points[lag:]
        interior_m = displacement_m[n_fixes_before : tracks.n_fixes - n_fixes_after]
        fill_in_chunks(interior_m, lambda chunk: norm(end_points[chunk] - start_points[chunk]))
        interior_m[tracks.track[:-lag] != tracks.track[lag:]] = np.inf
    return displacement_m


def mark_corroborated_steps(tracks: Tracks, neighbor_displacement_m: FloatArray) -> BoolArray:
    """Return, for each fix, whether the surrounding fixes confirm the step that starts at it.

    After a jump to an outlier the track returns, so the displacement across that step is much
    shorter than the step. `neighbor_displacement_m` is `compute_window_displacement_m(tracks, 1, 1)`.
    """
    min_displacement_m = np.minimum(
        np.minimum(neighbor_displacement_m, np.roll(neighbor_displacement_m, -1)),
        compute_window_displacement_m(
            tracks, _CORROBORATION_HALF_WINDOW, _CORROBORATION_HALF_WINDOW
        ),
    )
    return min_displacement_m >= _MIN_DISPLACEMENT_RATIO * tracks.step_m


def compute_motion_statistics(tracks: Tracks, is_corroborated: BoolArray) -> MotionStatistics:
    """Return each object's motion statistics, from the steps where `is_corroborated` is true."""
    n_objects = len(tracks.unique_object_ids)
    noise_tolerance_m = np.maximum(
        _NOISE_TOLERANCE_SIGMAS * estimate_noise_m(tracks),
        _MIN_NOISE_TOLERANCE_M * is_on_earth(tracks.space),
    )
    step_index = np.flatnonzero(is_corroborated & (tracks.step_m > 0))
    object_index = tracks.fix_object_index[step_index]
    step_m = tracks.step_m[step_index]
    speed_mps = step_m / tracks.step_s[step_index]
    is_coarse = compute_noise_statistics(tracks).is_coarse
    if is_coarse.any():
        is_noisy = is_coarse[object_index]
        speed_mps[is_noisy] = compute_noise_corrected_speeds_mps(
            tracks, step_index[is_noisy], noise_tolerance_m[object_index[is_noisy]]
        )
    speeds = SortedGroups(speed_mps, object_index, n_objects)
    n_steps = speeds.group_sizes
    # Ranks count down from the largest value.
    min_top_rank = np.minimum(_MIN_TOP_SPEED_STEP_COUNT, (n_steps + 1) // 2)
    top_rank = np.clip(_TOP_SPEED_STEP_FRACTION * n_steps, min_top_rank, None)
    top_speed_mps = _estimate_top_speeds_mps(tracks, step_index, speed_mps, speeds, top_rank)
    if tracks.reported_speed_mps is not None:
        reported_mps = compute_reported_top_speeds_mps(
            tracks, validate_reported_speeds_mps(tracks, top_speed_mps, noise_tolerance_m)
        )
        top_speed_mps = np.where(np.isnan(reported_mps), top_speed_mps, reported_mps)
    min_moving_speed_mps = (
        np.full(n_objects, MIN_MOVING_SPEED_MPS)
        if is_on_earth(tracks.space)
        else _MIN_MOVING_SPEED_FRACTION * top_speed_mps
    )
    n_moving_steps = n_steps - speeds.count_values_below(min_moving_speed_mps)
    cruise_rank = np.maximum((1 - _CRUISE_SPEED_QUANTILE) * n_moving_steps, top_rank)
    cruise_speed_mps = np.fmin(speeds.get_kth_largest(cruise_rank), top_speed_mps)
    step_lengths = SortedGroups(step_m, object_index, n_objects)
    max_step_m = np.nan_to_num(step_lengths.get_kth_largest(top_rank))
    return MotionStatistics(cruise_speed_mps, top_speed_mps, max_step_m, noise_tolerance_m)


def _estimate_top_speeds_mps(
    tracks: Tracks,
    step_index: IndexArray,
    speed_mps: FloatArray,
    speeds: SortedGroups,
    top_rank: FloatArray,
) -> FloatArray:
    """Return each object's `top_rank`-th highest speed after correcting for late timestamps, or 0.

    `speed_mps` has a value for each step in `step_index`, and `speeds` holds them by object.
    """
    object_index = tracks.fix_object_index[step_index]
    min_speed_mps = speeds.get_kth_largest(_TOP_SPEED_CANDIDATE_FACTOR * top_rank)
    # `speeds` is in single precision.
    index = np.flatnonzero(speed_mps >= (min_speed_mps * (1 - 1e-6))[object_index])
    corrected_mps = compute_delay_corrected_speeds_mps(tracks, step_index[index])
    corrected_speeds = SortedGroups(
        np.minimum(speed_mps[index], corrected_mps), object_index[index], len(top_rank)
    )
    return np.nan_to_num(corrected_speeds.get_kth_largest(top_rank))


def get_valid_speeds_mps(tracks: Tracks) -> FloatArray | None:
    """Return each fix's reported speed, as NaN where it contradicts its object's positions.

    The result is None if no speeds were reported.
    """
    if tracks.reported_speed_mps is None:
        return None
    motion = get_motion_statistics(tracks)
    return validate_reported_speeds_mps(tracks, motion.top_speed_mps, motion.noise_tolerance_m)


def get_motion_statistics(tracks: Tracks) -> MotionStatistics:
    """Return the statistics that outlier screening stored in `tracks`, or else measure them."""
    statistics = tracks.motion_statistics
    if isinstance(statistics, MotionStatistics):
        return statistics
    return _measure_motion_statistics(tracks)


@cache_on_object_blocks
def _measure_motion_statistics(tracks: Tracks) -> MotionStatistics:
    """Return the motion statistics of the fixes that `tracks` has now."""
    is_corroborated = mark_corroborated_steps(tracks, compute_window_displacement_m(tracks, 1, 1))
    return compute_motion_statistics(tracks, is_corroborated)
