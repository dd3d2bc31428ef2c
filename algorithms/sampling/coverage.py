"""How much of a time interval or of a path was observed, and how much is inferred across gaps.

A step is the move from one fix to the next, and `step_classes` holds the `StepClass` of each, with
shape (n_fixes,). A gap is a step of any class but `OBSERVED`.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import divide_or_fill
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from .observation import StepClass


def compute_observed_fractions(
    tracks: Tracks,
    step_classes: IndexArray,
    track_index: IndexArray,
    start_time: FloatArray,
    end_time: FloatArray,
) -> FloatArray:
    """Return the fraction of each time interval that lies in observed steps of its track.

    The last three arguments have one element for each interval. An instant has the fraction 1.
    """
    gap_index = np.flatnonzero(step_classes > StepClass.OBSERVED)
    cumulative_gap_s = np.append(0, np.cumsum(tracks.step_s[gap_index]))

    def sum_gaps_until(time: FloatArray) -> FloatArray:
        fix_index = tracks.find_fix_at_or_before(track_index, time)
        elapsed_s = (time - tracks.time[fix_index]) * (step_classes[fix_index] > StepClass.OBSERVED)
        return cumulative_gap_s[gap_index.searchsorted(fix_index)] + elapsed_s

    gap_s = sum_gaps_until(end_time) - sum_gaps_until(start_time)
    # Rounding removes the error of the cumulative sums, so that 0 and 1 are exact.
    return np.clip(1 - divide_or_fill(gap_s, end_time - start_time), 0, 1).round(6)


def compute_gap_distances_m(tracks: Tracks, step_classes: IndexArray) -> FloatArray:
    """Return, for each track, the part of its length that lies in gaps."""
    gap_index = np.flatnonzero(step_classes > StepClass.OBSERVED)
    track_index = tracks.find_track_index(gap_index)
    return np.bincount(track_index, tracks.step_m[gap_index], len(tracks)).astype(float)
