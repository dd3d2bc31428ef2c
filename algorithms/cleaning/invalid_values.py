"""Detection of the placeholders that receivers record when they have no valid value.

These are the position (0, 0), known as Null Island; positions with an infinite reported error; dates
far from all others; and repetitions of the last valid position.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    dot,
    find_run_offsets,
    find_unique_values,
    normalize_vectors,
)
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..sampling.object_statistics import MotionStatistics, compute_sampling_statistics
from ..timestamps.time_zones import DAY_S

_NULL_ISLAND_MARGIN_DEG = 1.0
"""A track with another fix this close to (0, 0) may really pass through that point."""
_MONTH_S = 30 * DAY_S
"""A longer gap starts a new tracking period."""
_MAX_PERIOD_SEPARATION_S = 5 * 365 * DAY_S
"""A minor period that is farther from its object's main periods is an outlier, whatever its size."""
_MAX_SMALL_PERIOD_SEPARATION_SPANS = 3
"""The same limit for a small period, as a multiple of the time that the main periods span."""
_SMALL_PERIOD_FIXES = 20
"""A period with fewer fixes is small."""
_MAX_OUTLIER_FRACTION = 0.1
"""The fraction of the fixes of an object, or of the dataset, that may be date outliers."""
_NEGLIGIBLE_FIX_COUNT = 3
"""This many fixes may be date outliers even if they exceed `_MAX_OUTLIER_FRACTION`."""
_MIN_RECOVERY_TO_LOCAL_SPEED_RATIO = 1.7
"""The factor by which the step out of a frozen position is faster than the neighboring steps."""
_MIN_RECOVERY_TO_CRUISE_SPEED_RATIO = 1.3
"""The factor by which that step is faster than the object's cruise speed."""
_MIN_DURATION_MATCH_RATIO = 0.6
"""Two durations are considered equal if the shorter is at least this fraction of the longer."""


def mark_fixes_reported_invalid(tracks: Tracks) -> BoolArray:
    """Return, for each fix, whether its reported error is infinite, as for the Argos class Z.

    If that is so for most fixes of an object, infinity is its code for a missing value.
    """
    if tracks.error_m is None:
        return np.zeros(tracks.n_fixes, dtype=bool)
    is_infinite = np.isposinf(tracks.error_m)
    is_minority = np.bincount(tracks.fix_object_index, is_infinite - 0.5) < 0
    return is_infinite & is_minority[tracks.fix_object_index]


def mark_null_island_fixes(tracks: Tracks) -> BoolArray:
    """Return, for each fix, whether it is at (0, 0) although its track has no other fix nearby."""
    is_at_origin = (tracks.x == 0) & (tracks.y == 0) & is_on_earth(tracks.space)
    if not is_at_origin.any():
        return is_at_origin
    is_near_origin = (
        ~is_at_origin
        & (np.abs(tracks.x) <= _NULL_ISLAND_MARGIN_DEG)
        & (np.abs(tracks.y) <= _NULL_ISLAND_MARGIN_DEG)
    )
    is_track_near_origin = np.logical_or.reduceat(is_near_origin, tracks.first_fix_index)
    return is_at_origin & ~is_track_near_origin[tracks.track]


@dataclass(frozen=True)
class TrackingPeriods(ColumnarData):
    """Runs of a track's fixes that are separated by gaps of more than 30 days, in fix order."""

    object_index: IndexArray
    """Shape (n_periods,): the object that was tracked."""
    n_fixes: IndexArray
    """Shape (n_periods,): the number of fixes."""
    start_time: FloatArray
    """Shape (n_periods,): the Unix time of the first fix."""
    end_time: FloatArray
    """Shape (n_periods,): the Unix time of the last fix."""

    @classmethod
    def from_tracks(cls, tracks: Tracks) -> TrackingPeriods:
        """Split `tracks` into periods."""
        offsets = np.append(0, np.flatnonzero(tracks.step_s > _MONTH_S) + 1)
        first_fix_index = offsets[:-1]
        last_fix_index = offsets[1:] - 1
        return cls(
            tracks.object_index[tracks.find_track_index(first_fix_index)],
            np.diff(offsets),
            tracks.time[first_fix_index],
            tracks.time[last_fix_index],
        )

    def mark_date_outliers(self) -> BoolArray:
        """Return, for each period, whether its dates are implausible.

        Such a period has few of its object's fixes, is far in time from that object's main periods,
        and starts when no other object was tracked.
        """
        no_outliers = np.zeros(len(self), dtype=bool)
        if not len(self) or self.end_time.max() - self.start_time.min() <= _MONTH_S:
            return no_outliers
        n_objects = self.object_index.max(initial=-1) + 1

        def broadcast_object_max(values: AnyArray) -> FloatArray:
            """Return, for each period, the maximum of `values` over the periods of its object."""
            maxima = np.full(n_objects, -np.inf)
            np.maximum.at(maxima, self.object_index, values)
            return maxima[self.object_index]

        n_object_fixes = np.bincount(self.object_index, self.n_fixes)[self.object_index]
        is_main = self.n_fixes > np.maximum(
            _MAX_OUTLIER_FRACTION * n_object_fixes, _NEGLIGIBLE_FIX_COUNT
        )
        is_largest = self.n_fixes == broadcast_object_max(self.n_fixes)
        is_main |= is_largest & (n_object_fixes > _NEGLIGIBLE_FIX_COUNT)
        main_start_time = -broadcast_object_max(np.where(is_main, -self.start_time, -np.inf))
        main_end_time = broadcast_object_max(np.where(is_main, self.end_time, -np.inf))
        separation_s = np.maximum(main_start_time - self.end_time, self.start_time - main_end_time)
        is_distant = separation_s > _MAX_PERIOD_SEPARATION_S
        is_distant |= (self.n_fixes < _SMALL_PERIOD_FIXES) & (
            separation_s > _MAX_SMALL_PERIOD_SEPARATION_SPANS * (main_end_time - main_start_time)
        )
        is_candidate = ~is_main & is_distant
        max_outlier_fixes = _MAX_OUTLIER_FRACTION * self.n_fixes.sum() + _NEGLIGIBLE_FIX_COUNT
        if is_candidate.all() or self.n_fixes[is_candidate].sum() > max_outlier_fixes:
            return no_outliers
        # The months that the other periods cover, with a margin of one month on each side.
        tracked_month_index = find_unique_values(
            concatenate_ranges(
                _to_month_index(self.start_time[~is_candidate]) - 1,
                _to_month_index(self.end_time[~is_candidate]) + 2,
            )
        )
        return is_candidate & ~np.isin(_to_month_index(self.start_time), tracked_month_index)


def _to_month_index(unix_time: FloatArray) -> IndexArray:
    """Return the number of whole 30-day months from 1970 to each `unix_time`."""
    return (unix_time // _MONTH_S).astype(np.int64)


def mark_frozen_fixes(tracks: Tracks, motion: MotionStatistics) -> BoolArray:
    """Return, for each fix, whether it repeats a position while the object was in fact moving.

    A frozen signal is recognized by its recovery step: the step after the repeated positions is too
    fast, and ends where travel at the local speed would have taken the object. `motion` holds the
    statistics of each object of `tracks`.
    """
    is_zero_step = tracks.step_m == 0
    is_zero_step[tracks.last_fix_index] = False
    run_offsets = find_run_offsets(is_zero_step)
    is_repeat_run = is_zero_step[run_offsets[:-1]]
    # The inclusive bounds of each run of equal positions. The recovery step starts at its last fix.
    first_fix_index = run_offsets[:-1][is_repeat_run]
    last_fix_index = run_offsets[1:][is_repeat_run]
    is_testable = last_fix_index + 2 <= tracks.last_fix_index[tracks.track[last_fix_index]]
    is_irregular = compute_sampling_statistics(tracks).is_irregular
    is_testable &= ~is_irregular[tracks.fix_object_index[last_fix_index]]
    first_fix_index = first_fix_index[is_testable]
    last_fix_index = last_fix_index[is_testable]

    speed_before_mps, recovery_speed_mps, speed_after_mps = (
        tracks.step_m[step_index] / tracks.step_s[step_index]
        for step_index in (first_fix_index - 1, last_fix_index, last_fix_index + 1)
    )
    local_speed_mps = np.maximum(speed_before_mps, speed_after_mps)
    object_index = tracks.fix_object_index[last_fix_index]
    points = tracks.points
    turn_cosine = dot(
        normalize_vectors(points[last_fix_index + 1] - points[last_fix_index]),
        normalize_vectors(points[last_fix_index + 2] - points[last_fix_index + 1]),
    )
    min_recovery_speed_mps = np.maximum(
        _MIN_RECOVERY_TO_LOCAL_SPEED_RATIO * local_speed_mps,
        _MIN_RECOVERY_TO_CRUISE_SPEED_RATIO * motion.cruise_speed_mps[object_index],
    )
    is_recovery = (turn_cosine > 0) & (recovery_speed_mps > min_recovery_speed_mps)
    # Both the recovery step and the next step, repeated once per fix of the run, must exceed noise.
    extrapolated_m = tracks.step_m[last_fix_index + 1] * (last_fix_index - first_fix_index + 1)
    is_recovery &= (
        np.minimum(tracks.step_m[last_fix_index], extrapolated_m)
        > motion.noise_tolerance_m[object_index]
    )
    first_fix_index = first_fix_index[is_recovery]
    last_fix_index = last_fix_index[is_recovery]
    local_speed_mps = local_speed_mps[is_recovery]

    travel_s = tracks.step_m[last_fix_index] / local_speed_mps
    recovery_time = tracks.time[last_fix_index + 1]
    elapsed_s = recovery_time - tracks.time[first_fix_index]
    # If the travel explains only part of the elapsed time, the object really stopped at first.
    departure_time = np.where(
        travel_s >= _MIN_DURATION_MATCH_RATIO * elapsed_s, -np.inf, recovery_time - travel_s
    )
    # A step that is far longer than the elapsed time allows is a jump, not a recovery.
    departure_time[travel_s * _MIN_DURATION_MATCH_RATIO > elapsed_s] = np.inf
    repeat_fix_index = concatenate_ranges(first_fix_index + 1, last_fix_index + 1)
    run_index = compute_group_index(compute_offsets(last_fix_index - first_fix_index))
    is_frozen = np.zeros(tracks.n_fixes, dtype=bool)
    is_frozen[repeat_fix_index[tracks.time[repeat_fix_index] > departure_time[run_index]]] = True
    return is_frozen
