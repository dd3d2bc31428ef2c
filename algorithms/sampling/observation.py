"""The observation model: what happened between each two consecutive fixes.

A step is the move from one fix to the next, and has the index of its first fix. A step is either
observed or a gap, and `classify_steps` decides from the evidence what the object did in each gap.
Every analysis reads these classes, except the published methods, which use a plain time limit.

An object's *stay speed* is its default stay radius divided by its minimum stay duration. It is 15%
of the speed at which the object travels slowly.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from ..arrays.read_only import make_read_only
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks, cache_on_tracks
from ..stats.quantiles import SortedGroups
from ..timestamps.time_zones import DAY_S, HOUR_S
from .defaults import get_object_defaults
from .object_statistics import get_motion_statistics
from .stationary_gaps import StayThresholds, mark_stationary_gaps

_MAX_ORDINARY_MEDIANS = 5
"""A step of at most this many of its object's median steps is observed: a few fixes may be missed."""
_MAX_DENSE_ORDINARY_MEDIANS = 60
"""The same multiple for steps of at most `_MAX_DENSE_ORDINARY_S`."""
_MAX_DENSE_ORDINARY_S = 300.0
"""Devices that report every few seconds while moving often pause this long."""
_N_LOCAL_STEPS = 3
"""The number of steps on each side of a step whose median is the local sampling interval."""
_MAX_LOCAL_INTERVALS = 2.5
"""A step of at most this many local sampling intervals is observed: the device changed its rate."""
_MAX_LOCAL_STEP_S = 6 * HOUR_S
"""The longest step that a local sampling interval can make observed."""
_MIN_TRANSIT_STAY_SPEEDS = 4
"""The net speed across a gap, in stay speeds, from which the object was travelling."""
_MAX_TRANSIT_TOP_SPEEDS = 1.5
"""The highest such speed, as a multiple of the object's top speed."""
_MIN_LOCAL_SPEED_FRACTION = 0.5
"""A slower gap is travel if its net speed is this fraction of the speed at each of its ends."""
_MIN_ROUTINE_GAP_COUNT = 10
"""The number of transit gaps from which an object can have routine gaps."""
_ROUTINE_GAP_QUANTILE = 0.9
"""The quantile of such an object's transit gaps that represents a long one."""
_ROUTINE_GAP_FACTOR = 2
"""A gap is routine up to this multiple of that quantile, and at most a day."""


class StepClass(IntEnum):
    """What is known about the object during a step."""

    NONE = 0
    """There is no step: the fix is the last of its track."""
    OBSERVED = 1
    """The interval is ordinary for the object at that time."""
    STATIONARY_GAP = 2
    """The object stayed where it was. The time belongs to a stay, and there is no distance."""
    TRANSIT_GAP = 3
    """The displacement fits the object's travel speeds. It is a lower bound of the distance."""
    ROUTINE_GAP = 4
    """Neither, but the object often has such gaps. The distance counts, and the time is unknown."""
    UNKNOWN = 5
    """Nothing is known. Neither the distance nor the time counts."""


def classify_steps(tracks: Tracks) -> IndexArray:
    """Return the `StepClass` of the step after each fix, with shape (n_fixes,).

    Ranges of `attach_step_classes(tracks)`, such as trips, keep the classes of the whole tracks.
    """
    return _compute_step_classes(tracks) if tracks.step_classes is None else tracks.step_classes


def attach_step_classes(tracks: Tracks) -> Tracks:
    """Return `tracks` with `step_classes` set, so that ranges of them are not classified again."""
    if tracks.step_classes is not None:
        return tracks
    return tracks.with_metadata(step_classes=_compute_step_classes(tracks))


def compute_ordinary_step_limits_s(tracks: Tracks) -> FloatArray:
    """Return, for each track, the duration up to which every step is observed."""
    median_step_s = get_object_defaults(tracks).median_step_s
    limit_s = np.maximum(
        _MAX_ORDINARY_MEDIANS * median_step_s,
        np.minimum(_MAX_DENSE_ORDINARY_MEDIANS * median_step_s, _MAX_DENSE_ORDINARY_S),
    )
    return limit_s[tracks.object_index]


def find_steps_longer_than(tracks: Tracks, limit_s: FloatArray) -> IndexArray:
    """Return the indices of the steps that last longer than `limit_s`, of shape (n_tracks,)."""
    step_index = np.flatnonzero(tracks.step_s > np.repeat(limit_s, tracks.n_fixes_per_track))
    return step_index[np.isfinite(tracks.step_s[step_index])]


def compute_routine_gap_limits_s(tracks: Tracks) -> FloatArray:
    """Return, for each track, the longest gap that is routine for its object, or 0 if none is.

    An object has routine gaps if it travels farther in gaps than in observed steps, as a ship
    does that only passing satellites receive.
    """
    return _derive_routine_gap_limits_s(tracks, classify_steps(tracks))


@cache_on_tracks
def _compute_step_classes(tracks: Tracks) -> IndexArray:
    """Classify the steps of `tracks` from their own statistics."""
    step_classes = np.full(tracks.n_fixes, StepClass.OBSERVED, dtype=np.uint8)
    step_classes[tracks.last_fix_index] = StepClass.NONE
    gap_index = find_steps_longer_than(tracks, compute_ordinary_step_limits_s(tracks))
    gap_index = gap_index[~_mark_locally_ordinary_steps(tracks, gap_index)]
    if not len(gap_index) or not tracks.is_timed:
        return make_read_only(step_classes)

    thresholds = StayThresholds.from_defaults(tracks)
    step_classes[gap_index] = np.select(
        [
            mark_stationary_gaps(tracks, gap_index, thresholds),
            _mark_transit_gaps(tracks, gap_index, thresholds),
        ],
        [StepClass.STATIONARY_GAP, StepClass.TRANSIT_GAP],
        StepClass.UNKNOWN,
    )
    max_routine_s = np.maximum(
        get_object_defaults(tracks).max_gap_s[tracks.object_index],
        _derive_routine_gap_limits_s(tracks, step_classes),
    )
    gap_index = gap_index[step_classes[gap_index] == StepClass.UNKNOWN]
    is_routine = tracks.step_s[gap_index] <= max_routine_s[tracks.find_track_index(gap_index)]
    step_classes[gap_index[is_routine]] = StepClass.ROUTINE_GAP
    return make_read_only(step_classes)


def _mark_locally_ordinary_steps(tracks: Tracks, step_index: IndexArray) -> BoolArray:
    """Return whether each step in `step_index` resembles those before it, or those after it."""
    track_index = tracks.find_track_index(step_index)[:, None]
    local_interval_s = np.zeros(len(step_index))
    for direction in (-1, 1):
        neighbor_index = step_index[:, None] + direction * np.arange(1, _N_LOCAL_STEPS + 1)
        is_step = (neighbor_index >= tracks.first_fix_index[track_index]) & (
            neighbor_index < tracks.last_fix_index[track_index]
        )
        neighbor_s = np.where(is_step, tracks.step_s.take(neighbor_index, mode="clip"), 0)
        local_interval_s = np.maximum(local_interval_s, np.median(neighbor_s, axis=1))
    max_step_s = np.minimum(_MAX_LOCAL_INTERVALS * local_interval_s, _MAX_LOCAL_STEP_S)
    return tracks.step_s[step_index] <= max_step_s


def _mark_transit_gaps(
    tracks: Tracks, step_index: IndexArray, thresholds: StayThresholds
) -> BoolArray:
    """Return whether the net speed across each gap in `step_index` fits the object's travel."""

    def compute_speed_mps(index: IndexArray) -> FloatArray:
        return tracks.step_m[index] / tracks.step_s[index]

    track_index = tracks.find_track_index(step_index)
    stay_speed_mps = (thresholds.radius_m / thresholds.min_duration_s)[track_index]
    top_speed_mps = get_motion_statistics(tracks).top_speed_mps[tracks.object_index[track_index]]
    speed_mps = compute_speed_mps(step_index)
    end_speeds_mps = np.stack([compute_speed_mps(step_index + shift) for shift in (-1, 1)])
    continues_slowly = (end_speeds_mps.min(axis=0) >= stay_speed_mps) & (
        speed_mps >= _MIN_LOCAL_SPEED_FRACTION * end_speeds_mps.max(axis=0)
    )
    is_travel = continues_slowly | (speed_mps >= _MIN_TRANSIT_STAY_SPEEDS * stay_speed_mps)
    return is_travel & (speed_mps <= _MAX_TRANSIT_TOP_SPEEDS * top_speed_mps)


def _derive_routine_gap_limits_s(tracks: Tracks, step_classes: IndexArray) -> FloatArray:
    """Return the result of `compute_routine_gap_limits_s` for these `step_classes`."""
    n_objects = len(tracks.unique_object_ids)
    gap_index = np.flatnonzero(step_classes == StepClass.TRANSIT_GAP)
    object_index = tracks.object_index[tracks.find_track_index(gap_index)]
    durations = SortedGroups(tracks.step_s[gap_index], object_index, n_objects)
    has_routine_gaps = durations.group_sizes >= _MIN_ROUTINE_GAP_COUNT
    if has_routine_gaps.any():
        observed_m = np.add.reduceat(
            tracks.step_m * (step_classes == StepClass.OBSERVED), tracks.first_fix_index
        )
        has_routine_gaps &= np.bincount(
            object_index, tracks.step_m[gap_index], n_objects
        ) > np.bincount(tracks.object_index, observed_m, n_objects)
    limit_s = np.minimum(_ROUTINE_GAP_FACTOR * durations.get_quantile(_ROUTINE_GAP_QUANTILE), DAY_S)
    return np.where(has_routine_gaps, limit_s, 0)[tracks.object_index]
