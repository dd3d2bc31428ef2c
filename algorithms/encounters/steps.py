"""`SearchSteps`: what the observation model says about each step, as the encounter search needs it.

A step is the move from one fix to the next fix of its track, and has the index of its first fix. An
encounter is a time interval in which two objects are within the encounter distance of each other.
`Continuity` holds the user's limits on interpolation. Smooth steps and event tracks are defined in
`sampling.uncertainty`. A *sparse* step is an ordinary step of a device that records every five
minutes or less often. If it is too uncertain to interpolate, each of its fixes stands for half of it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.types import BoolArray, FloatArray
from ..data.tracks import Tracks
from ..sampling.defaults import get_object_defaults
from ..sampling.observation import StepClass
from ..sampling.uncertainty import (
    estimate_step_uncertainty_m,
    get_fix_errors_m,
    mark_event_tracks,
    mark_smooth_steps,
    mark_sparse_tracks,
)
from ..segmentation.continuity import Continuity

SIMULTANEOUS_INTERVAL_FRACTION = 0.1
"""A time is simultaneous with a sparse fix if it is within this fraction of the sampling interval."""
_MAX_BURST_INTERVALS = 1.5
"""A gap of at most this many sampling intervals is ordinary: it separates two bursts of fixes."""


@dataclass(frozen=True)
class SearchSteps(ColumnarData):
    """One row for each fix and the step after it.

    The values are derived from whole tracks and do not depend on the encounter distance, so the rows
    of any part of the tracks can be searched on their own.
    """

    uncertainty_m: FloatArray
    """The interpolation error at the middle of the step. Infinite if it is unknown or absent."""
    max_error_m: FloatArray
    """The larger position error of the step's two fixes. It is 0 for a fix that reports none."""
    is_smooth: BoolArray
    """Whether the step is smooth."""
    simultaneous_fraction: FloatArray
    """The fraction at each end of a sparse step that is simultaneous with its fix, or else 0."""
    tracked_before_s: FloatArray
    """The time before the fix that is covered by consecutive ordinary steps and stationary gaps."""
    tracked_after_s: FloatArray
    """The same after the fix."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, continuity: Continuity) -> SearchSteps:
        """Read the observation model of `tracks` under the limits of `continuity`."""
        step_classes = continuity.classify_steps(tracks)
        is_known = (step_classes != StepClass.UNKNOWN) & (step_classes != StepClass.NONE)
        is_ordinary = step_classes == StepClass.OBSERVED
        simultaneous_fraction = np.zeros(tracks.n_fixes)
        interval_s = get_object_defaults(tracks).interval_s[tracks.object_index]
        is_sparse_track = mark_sparse_tracks(tracks) & ~mark_event_tracks(tracks)
        step_index = np.flatnonzero(np.repeat(is_sparse_track, tracks.n_fixes_per_track) & is_known)
        step_intervals = tracks.step_s[step_index] / interval_s[tracks.find_track_index(step_index)]
        is_ordinary[step_index] |= step_intervals <= _MAX_BURST_INTERVALS
        simultaneous_fraction[step_index] = (
            is_ordinary[step_index] * SIMULTANEOUS_INTERVAL_FRACTION / np.maximum(step_intervals, 1)
        )

        max_error_m = np.zeros(tracks.n_fixes)
        if tracks.error_m is not None:
            error_m = get_fix_errors_m(tracks, np.arange(tracks.n_fixes))
            error_m[np.isnan(tracks.error_m)] = 0
            max_error_m = np.maximum(error_m, np.roll(error_m, -1))

        last_index = np.flatnonzero(~is_ordinary & (step_classes != StepClass.STATIONARY_GAP))
        fix_counts = np.diff(last_index, prepend=-1)
        return cls(
            np.where(is_known, estimate_step_uncertainty_m(tracks, step_classes), np.inf),
            max_error_m,
            mark_smooth_steps(tracks.step_s, step_classes),
            simultaneous_fraction,
            tracks.time - np.repeat(tracks.time[last_index + 1 - fix_counts], fix_counts),
            np.repeat(tracks.time[last_index], fix_counts) - tracks.time,
        )
