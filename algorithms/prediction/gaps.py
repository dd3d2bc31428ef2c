"""Segments and step classes for the predictors, from the observation model.

A step is the move from one fix to the next, and has the index of its first fix. `max_gap_s` is a
float if the user set it, and then every longer step is unknown. If it is a `PerObjectValue`, it was
derived, and the `StepClass` of each longer step applies. A segment is a part of a track without
an unknown gap. A prefix is the part of a track that a backtest gives to a model: it ends at the
prediction time of one test case.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import concatenate_ranges
from ..arrays.types import IndexArray
from ..data.per_object import FloatOrPerObject, PerObjectValue
from ..data.tracks import Tracks
from ..sampling.defaults import broadcast_to_tracks
from ..sampling.observation import StepClass, classify_steps, find_steps_longer_than


def find_segment_ends(tracks: Tracks, max_gap_s: FloatOrPerObject) -> IndexArray:
    """Return, in ascending order, each track's last fix and each fix that precedes an unknown gap."""
    step_index = find_steps_longer_than(tracks, broadcast_to_tracks(max_gap_s, tracks))
    if isinstance(max_gap_s, PerObjectValue) and len(step_index):
        step_index = step_index[classify_steps(tracks)[step_index] == StepClass.UNKNOWN]
    return np.sort(np.append(step_index, tracks.last_fix_index))


def find_segment_starts(segment_end_index: IndexArray, fix_index: IndexArray) -> IndexArray:
    """Return the first fix of the segment of each of `fix_index`, given `find_segment_ends`."""
    return np.append(0, segment_end_index + 1)[segment_end_index.searchsorted(fix_index)]


def detach_step_classes(tracks: Tracks) -> Tracks:
    """Return `tracks` without attached classes, so that a range of them is classified by itself.

    A backtest needs this, because the class of a step depends on the fixes after it.
    """
    return tracks if tracks.step_classes is None else tracks.with_metadata(step_classes=None)


def attach_prefix_step_classes(prefixes: Tracks, max_gap_s: FloatOrPerObject) -> Tracks:
    """Return `prefixes` with the classes that each has when it is treated as a separate object.

    Otherwise the statistics of an object would include its longer prefixes, which hold the future
    of the shorter ones. Prefixes with no step longer than `max_gap_s` are marked as observed.
    """
    if not isinstance(max_gap_s, PerObjectValue):
        return prefixes
    step_classes = np.full(prefixes.n_fixes, StepClass.OBSERVED, dtype=np.uint8)
    step_classes[prefixes.last_fix_index] = StepClass.NONE
    gap_index = find_steps_longer_than(prefixes, broadcast_to_tracks(max_gap_s, prefixes))
    track_index = np.unique(prefixes.find_track_index(gap_index))
    if len(track_index):
        separate_objects = prefixes.select(track_index).replace_columns(
            object_ids=np.arange(len(track_index))
        )
        fix_index = concatenate_ranges(
            prefixes.offsets[track_index], prefixes.offsets[track_index + 1]
        )
        step_classes[fix_index] = classify_steps(separate_objects)
    return prefixes.with_metadata(step_classes=step_classes)
