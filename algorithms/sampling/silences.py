"""Silences: the periods in which an object that was reporting is missing from the data.

A silence is either a gap (a step that is not observed), or the time from an object's last fix to
the end of the data, which is a *trailing* silence. It has the index of the fix before it. An object
*resumes* at the fix after it. An object's *timeout* is the longest time between two fixes that does
not suggest a failure.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import compute_segment_distances, divide_or_fill
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..stats.quantiles import SortedGroups
from ..timestamps.time_zones import DAY_S, HOUR_S
from .defaults import get_object_defaults
from .observation import (
    StepClass,
    classify_steps,
    compute_ordinary_step_limits_s,
    compute_routine_gap_limits_s,
)

_TIMEOUT_ADJACENT_STEPS = 2.5
"""The timeout is at least this multiple of the adjacent observed step: the rate may have changed."""
_ONSET_INTERVALS = 1.5
"""The next fix is due within this multiple of the object's longest typical sampling interval."""
_ONSET_TIMEOUT_FRACTIONS = (0.25, 0.5)
"""The bounds of that time, as fractions of the timeout."""

_MIN_PASS_COUNT = 10
"""The number of gaps from which an object can be recognized as received in passes."""
_MAX_PASS_DURATION_S = 2 * HOUR_S
"""The longest mean time between the gaps of such an object. A working day is not a pass."""
_MIN_PASS_GAP_FRACTION = 0.5
"""Its median gap is at least this fraction of that time."""
_PASS_GAP_QUANTILE = 0.9
"""The quantile of its gaps that represents a long one."""
_PASS_GAP_FACTOR = 2
"""Its timeout is this multiple of that quantile, and at most a day."""


@dataclass(frozen=True)
class Silences(ColumnarData):
    """Silences of any objects. Each array has one element, or one point, for each silence."""

    start_time: FloatArray
    """The Unix time of the fix before the silence."""
    end_time: FloatArray
    """The Unix time of the object's next fix, or infinity if it has none."""
    start_point: PointArray
    """The position of the fix before the silence."""
    end_point: PointArray
    """The position of the object's next fix, or `start_point` if it has none."""
    speed_mps: FloatArray
    """The speed in the step before the silence, or 0 if there is none."""
    stay_radius_m: FloatArray
    """The object's default stay radius."""
    start_timeout_s: FloatArray
    """The object's timeout before the silence."""
    end_timeout_s: FloatArray
    """The object's timeout after the silence."""
    onset_window_s: FloatArray
    """The time after `start_time` within which the next fix was due, and so the failure began."""

    @classmethod
    def from_fixes(cls, tracks: Tracks, fix_index: IndexArray, timeout_s: FloatArray) -> Silences:
        """Return the silence after each fix in `fix_index`. `timeout_s` has shape (n_tracks,).

        The silence after a trip ends with the next trip of its object.
        """
        track_index = tracks.find_track_index(fix_index)
        next_index = np.minimum(fix_index + 1, tracks.n_fixes - 1)
        has_next_fix = (tracks.time[next_index] > tracks.time[fix_index]) & (
            tracks.object_index[tracks.find_track_index(next_index)]
            == tracks.object_index[track_index]
        )
        next_index = np.where(has_next_fix, next_index, fix_index)
        step_classes = classify_steps(tracks)
        previous_step_s, next_step_s = (
            np.where(step_classes[step_index] == StepClass.OBSERVED, tracks.step_s[step_index], 0)
            for step_index in (fix_index - 1, next_index)
        )
        start_timeout_s, end_timeout_s = (
            np.maximum(timeout_s[track_index], _TIMEOUT_ADJACENT_STEPS * step_s)
            for step_s in (previous_step_s, next_step_s)
        )
        defaults = get_object_defaults(tracks)
        object_index = tracks.object_index[track_index]
        interval_s = np.maximum(defaults.max_typical_interval_s[object_index], previous_step_s)
        return cls(
            start_time=tracks.time[fix_index],
            end_time=np.where(has_next_fix, tracks.time[next_index], np.inf),
            start_point=tracks.points.take(fix_index, axis=0),
            end_point=tracks.points.take(next_index, axis=0),
            speed_mps=tracks.step_m[fix_index - 1] / tracks.step_s[fix_index - 1],
            stay_radius_m=defaults.stay_radius_m[object_index],
            start_timeout_s=start_timeout_s,
            end_timeout_s=end_timeout_s,
            onset_window_s=np.clip(
                _ONSET_INTERVALS * interval_s, *np.outer(_ONSET_TIMEOUT_FRACTIONS, start_timeout_s)
            ),
        )

    def compute_distances_m(self, rows: IndexArray | slice, point: PointArray) -> FloatArray:
        """Return the distance from `point` to the straight line across each silence in `rows`."""
        return compute_segment_distances(point, self.start_point[rows], self.end_point[rows])


def find_silence_starts(tracks: Tracks) -> IndexArray:
    """Return the index of each fix that is followed by a gap or ends a track, in ascending order."""
    return np.flatnonzero(classify_steps(tracks) != StepClass.OBSERVED.value)


def compute_silence_timeouts_s(tracks: Tracks, fix_index: IndexArray) -> FloatArray:
    """Return the timeout of each track. `fix_index` is the result of `find_silence_starts`.

    It covers the object's ordinary steps and routine gaps. It also covers the time between passes
    for an object that is only ever received briefly. Such an object has no routine gaps if it does
    not travel, like a moored ship in satellite AIS.
    """
    n_objects = len(tracks.unique_object_ids)
    gap_index = fix_index[np.isfinite(tracks.step_s[fix_index])]
    gap_s = tracks.step_s[gap_index]
    object_index = tracks.object_index[tracks.find_track_index(gap_index)]
    gaps = SortedGroups(gap_s, object_index, n_objects)
    record_s = np.bincount(tracks.object_index, tracks.duration_s, n_objects)
    pass_s = divide_or_fill(
        record_s - np.bincount(object_index, gap_s, n_objects), gaps.group_sizes
    )
    has_passes = (
        (gaps.group_sizes >= _MIN_PASS_COUNT)
        & (pass_s <= _MAX_PASS_DURATION_S)
        & (gaps.get_quantile(0.5) >= _MIN_PASS_GAP_FRACTION * pass_s)
    )
    pass_timeout_s = np.minimum(_PASS_GAP_FACTOR * gaps.get_quantile(_PASS_GAP_QUANTILE), DAY_S)
    return np.maximum.reduce(
        [
            compute_ordinary_step_limits_s(tracks),
            compute_routine_gap_limits_s(tracks),
            np.where(has_passes, pass_timeout_s, 0)[tracks.object_index],
        ]
    )
