"""Detection of position jumps, which may indicate spoofing.

A jump is either an outlier fix that screening removed, or an impossibly fast step that remains.

Screening is the removal of outlier fixes. `Tracks.removed` holds those fixes, and `Tracks.faults`
the reason for each input row: `SECOND_SOURCE` is another object or data feed with the same id. A
step is the move from one fix to the next fix of its track, and has the index of its first fix.
`SegmentedTracks` are tracks in which each step between two fixes is classified as travel, stop, gap
or jump. The stay radius is the distance within which an object counts as stationary. A raw score is
a score before it is calibrated against the training data.

The column `n_similar` of a jump event is the number of jumps that were merged into it.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import mark_run_starts
from ..arrays.types import FloatArray, IndexArray
from ..data.assembly import Fault
from ..data.labels import find_label_indices
from ..data.per_object import ObjectSetting
from ..data.tracks import Tracks
from ..sampling.defaults import broadcast_to_tracks, derive_per_object_value
from .events import AnomalyEvents, AnomalyType
from .segmented_tracks import SegmentedTracks

_MAX_FIXES_BETWEEN_JUMPS = 10
"""Jumps of one track that are at most this many fixes apart form one event."""
_MAX_TIMESTAMP_ERROR_S = 60
"""A jump that is shorter than the travel in this time is ignored, as the effect of a late report."""
_MAX_IGNORED_DISTANCE_M = 500
"""The upper bound of that distance."""
_MAX_DISTANCE_RADII = 20
"""A longer jump scores no higher, because a single faulty fix may lie anywhere."""
_PERSISTENT_JUMP_WEIGHT = 2
"""A jump from which the track does not return counts as this many outliers."""
_COUNT_WEIGHT = 1.5
"""The weight of the log number of jumps in the raw score."""
_DISTANCE_WEIGHT = 0.15
"""The weight of the log distance in the raw score. It is too low to make one outlier an alert."""


def detect_jump_anomalies(segmented_tracks: SegmentedTracks) -> AnomalyEvents:
    """Return an event for each group of consecutive jumps in `segmented_tracks`.

    The raw score grows with the number of jumps, and with the longest one relative to the object's
    stay radius. It does not use the training data.
    """
    tracks = segmented_tracks.tracks
    jump_step_indices = np.flatnonzero(segmented_tracks.is_jump)
    fix_index, distance_m = _locate_removed_outliers(tracks)
    fix_index = np.append(fix_index, jump_step_indices)
    distance_m = np.append(distance_m, tracks.step_m[jump_step_indices])
    n_outliers = len(fix_index) - len(jump_step_indices)
    window_index = segmented_tracks.scoring_window_index[fix_index]
    max_error_m = np.minimum(
        _MAX_TIMESTAMP_ERROR_S * segmented_tracks.scoring_window_cruise_speed_mps[window_index],
        _MAX_IGNORED_DISTANCE_M,
    )
    order = np.argsort(fix_index, kind="stable")
    order = order[(distance_m > max_error_m)[order]]
    weights = np.where(order < n_outliers, 1, _PERSISTENT_JUMP_WEIGHT)
    fix_index = fix_index[order]
    distance_m = distance_m[order]

    is_event_start = mark_run_starts(tracks.track[fix_index]) | (
        np.diff(fix_index, prepend=0) > _MAX_FIXES_BETWEEN_JUMPS
    )
    first_jump_index = np.flatnonzero(is_event_start)
    last_jump_index = np.flatnonzero(np.roll(is_event_start, -1))
    n_jumps = last_jump_index - first_jump_index + 1
    max_distance_m = np.maximum.reduceat(distance_m, first_jump_index)
    first_fix_index = fix_index[first_jump_index]
    track_index = tracks.track[first_fix_index]
    last_fix_index = np.minimum(fix_index[last_jump_index] + 1, tracks.last_fix_index[track_index])

    stay_radius = derive_per_object_value(tracks, ObjectSetting.STAY_RADIUS)
    radius_m = broadcast_to_tracks(stay_radius, tracks)[track_index]
    distance_score = np.log(np.clip(max_distance_m / radius_m, 1, _MAX_DISTANCE_RADII))
    raw_score = _DISTANCE_WEIGHT * distance_score + _COUNT_WEIGHT * np.log(
        np.add.reduceat(weights, first_jump_index)
    )
    return AnomalyEvents.from_candidates(
        AnomalyType.JUMP,
        first_fix_index,
        last_fix_index,
        raw_score,
        observed_value=max_distance_m,
        n_similar=n_jumps,
    )


def _locate_removed_outliers(tracks: Tracks) -> tuple[IndexArray, FloatArray]:
    """Locate each fix that screening removed as a jump, relative to the remaining `tracks`.

    Returns
    -------
    fix_index : IndexArray of shape (n_outliers,)
        The remaining fix that precedes the outlier.
    distance_m : FloatArray of shape (n_outliers,)
        The distance from the outlier to the track's interpolated position at the same time.
    """
    removed = tracks.removed
    if removed is None or tracks.faults is None or not len(tracks):
        return np.zeros(0, dtype=np.int64), np.zeros(0)
    outlier_indices = np.flatnonzero(
        np.isin(tracks.faults[removed.row], (Fault.IMPOSSIBLE_JUMP, Fault.SECOND_SOURCE))
    )
    object_by_removed_track = find_label_indices(tracks.unique_object_ids, removed.object_ids)
    object_index = object_by_removed_track[removed.track[outlier_indices]]
    has_remaining_track = object_index >= 0
    outlier_indices = outlier_indices[has_remaining_track]
    object_index = object_index[has_remaining_track]
    time = removed.time[outlier_indices]

    # Tracks are sorted by object and start time, so one search on a composite key of the two finds
    # the track that contains each outlier.
    min_time = tracks.start_time.min()
    time_range_s = np.ptp(tracks.time) + 1
    track_keys = tracks.object_index * time_range_s + (tracks.start_time - min_time)
    outlier_keys = object_index * time_range_s + np.clip(time - min_time, 0, time_range_s - 1)
    track_index = np.maximum(
        track_keys.searchsorted(outlier_keys, "right") - 1,
        tracks.object_index.searchsorted(object_index),
    )
    distance_m = tracks.space.distance(
        removed.points[outlier_indices], tracks.interpolate_points_at_time(track_index, time)
    )
    return tracks.find_fix_at_or_before(track_index, time), distance_m
