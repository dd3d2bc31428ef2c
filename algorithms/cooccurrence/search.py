"""The steps of tracks as daily co-occurrence searches them for encounters.

The rows of a day must depend only on the fixes near it, so that an update equals one run. Each step is
therefore judged by its neighbors and by a plain time limit, where `encounters.steps` reads the
observation model of the whole track. The search itself is that of `find_encounters`.

A step is the move from one fix to the next fix of its track. `Continuity` holds the limits beyond which
a step is a gap (longer than `max_gap`) or a jump (too fast to be real). A sparse step lasts about five
minutes or more. It is *scheduled* if it is one of several consecutive sparse steps that each last a
whole multiple of the shortest of them, with at most a short burst of fixes between two.
"""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays.types import BoolArray, FloatArray
from ..data.tracks import Tracks
from ..encounters.search import SearchTracks
from ..encounters.steps import SIMULTANEOUS_INTERVAL_FRACTION, SearchSteps
from ..sampling.defaults import broadcast_to_tracks
from ..sampling.uncertainty import (
    MAX_SMOOTH_STEP_S,
    RANDOM_WALK_FACTOR,
    compute_schedule_tolerance_s,
    estimate_curvature_uncertainty_m,
)
from ..segmentation.continuity import Continuity

UNCERTAINTY_MARGIN_IN_GAPS = 4
"""The treatment of a step depends on the fixes within this many times `max_gap`."""
_DRIFT_ONSET_S = 1800.0
"""The duration of a step beyond which its uncertainty grows with time, even on a straight track."""
_SCHEDULED_DRIFT_MPS = 0.01
"""The rate of that growth for a scheduled step."""
_UNSCHEDULED_DRIFT_MPS = 0.1
"""The rate for other steps, such as those between check-ins, which say less about the time between."""
_SCHEDULE_STEP_COUNT = 4
"""The number of steps that show a schedule. Fewer steps between check-ins often match by chance."""
_MAX_BURST_FRACTION = 0.5
"""The maximum duration of a burst, as a fraction of the sampling interval."""
_MAX_SCHEDULED_INTERVALS = 3
"""A scheduled step lasts at most this many sampling intervals, because a logger misses some fixes."""


def build_daily_search(tracks: Tracks, continuity: Continuity, distance_m: float) -> SearchTracks:
    """Prepare `tracks` for a search at `distance_m`. The ids of the result are the track indices."""
    runs = continuity.split_at_discontinuities(tracks)
    is_known = np.isfinite(runs.step_s)
    step_s = np.where(is_known, runs.step_s, 0)
    is_smooth = step_s <= MAX_SMOOTH_STEP_S
    interval_s = _find_scheduled_intervals_s(tracks, ~is_smooth, continuity)
    is_scheduled = interval_s > 0
    uncertainty_m = np.maximum(
        estimate_curvature_uncertainty_m(runs) * np.where(is_scheduled, RANDOM_WALK_FACTOR, 1),
        np.where(is_scheduled, _SCHEDULED_DRIFT_MPS, _UNSCHEDULED_DRIFT_MPS)
        * (step_s - _DRIFT_ONSET_S),
    )
    steps = SearchSteps(
        uncertainty_m=np.where(is_known, uncertainty_m, np.inf),
        max_error_m=np.zeros(tracks.n_fixes),
        is_smooth=is_smooth,
        simultaneous_fraction=SIMULTANEOUS_INTERVAL_FRACTION * interval_s / tracks.step_s,
        tracked_before_s=runs.time - runs.start_time[runs.track],
        tracked_after_s=runs.end_time[runs.track] - runs.time,
    )
    return SearchTracks.from_tracks(tracks, steps, distance_m)


def _find_scheduled_intervals_s(
    tracks: Tracks, is_sparse: BoolArray, continuity: Continuity
) -> FloatArray:
    """Return the sampling interval of each scheduled step, and 0 for each other step."""
    interval_s = np.zeros(tracks.n_fixes)
    if is_sparse.sum() < _SCHEDULE_STEP_COUNT:
        return interval_s
    # Each column is a window of consecutive sparse steps.
    step_index = sliding_window_view(np.flatnonzero(is_sparse), _SCHEDULE_STEP_COUNT).T
    step_s = tracks.step_s[step_index]
    shortest_s = step_s.min(axis=0)
    multiple = np.minimum(np.round(step_s / shortest_s), _MAX_SCHEDULED_INTERVALS)
    is_on_time = np.abs(step_s - multiple * shortest_s) <= compute_schedule_tolerance_s(shortest_s)
    burst_s = tracks.time[step_index[1:]] - tracks.time[step_index[:-1] + 1]
    track_index = tracks.find_track_index(step_index[0])
    is_schedule = (
        is_on_time.all(axis=0)
        & (burst_s.max(axis=0) <= _MAX_BURST_FRACTION * shortest_s)
        & (step_index[-1] < tracks.offsets[track_index + 1])
        & (
            tracks.time[step_index[-1]] - tracks.time[step_index[0] + 1]
            <= (_SCHEDULE_STEP_COUNT - 2)
            * broadcast_to_tracks(continuity.max_gap, tracks)[track_index]
        )
    )
    for scheduled_index in step_index[:, is_schedule]:
        interval_s[scheduled_index] = shortest_s[is_schedule]
    return interval_s
