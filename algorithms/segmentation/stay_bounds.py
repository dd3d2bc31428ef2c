"""Trimming stays to the fixes at which the object is at rest.

The stay radius must tolerate noise and drift, so the fixes within it include the last part of the
approach and the first part of the departure. Those fixes belong to the adjacent trips, which then run
from the position of one stay to that of the next.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import norm
from ..arrays.types import IndexArray
from ..data.tracks import Tracks
from ..sampling.stationary_gaps import StayThresholds

_N_SAMPLES = 9
"""The number of evenly spaced times at which the rest position near an end of a stay is sampled."""
_WINDOW_DURATIONS = 3
"""The samples cover this many minimum stay durations, or the whole stay if it is shorter."""
_REST_RADIUS_SPREADS = 3
"""A fix is at rest within this multiple of the samples' median distance from the rest position."""
_MIN_REST_RADIUS_FRACTION = 0.05
"""That distance is at least this fraction of the stay radius, for positions without noise."""
_MIN_TRAVEL_STAY_SPEEDS = 0.5
"""A step away from the rest position is travel from this many stay radii per minimum duration."""


def trim_approach_and_departure(
    tracks: Tracks, thresholds: StayThresholds, first_index: IndexArray, last_index: IndexArray
) -> IndexArray:
    """Return the first and the last fix at rest of each stay, and then its untrimmed bounds.

    `first_index` and `last_index` are the inclusive bounds of the stays. No stay becomes shorter
    than its minimum duration. The result has the shape (4, n_stays).
    """
    limits = thresholds.select_rows(tracks.find_track_index(first_index))
    rest_last_index = _trim_stay_ends(tracks, limits, last_index, first_index, direction=-1)
    rest_first_index = _trim_stay_ends(tracks, limits, first_index, rest_last_index, direction=1)
    return np.stack([rest_first_index, rest_last_index, first_index, last_index])


def _trim_stay_ends(
    tracks: Tracks,
    limits: StayThresholds,
    end_index: IndexArray,
    opposite_index: IndexArray,
    direction: int,
) -> IndexArray:
    """Move each fix in `end_index` toward `opposite_index` until it is at rest, and return them.

    `limits` has a row for each stay. `direction` is 1 for first fixes, and -1 for last fixes.
    """
    opposite_time = tracks.time[opposite_index]
    end_time = tracks.time[end_index]
    window_s = np.minimum(
        np.abs(opposite_time - end_time), _WINDOW_DURATIONS * limits.min_duration_s
    )
    # The samples are even in time, because devices report more often while they move.
    sample_time = end_time[:, None] + np.outer(
        direction * window_s, (np.arange(_N_SAMPLES) + 0.5) / _N_SAMPLES
    )
    track_index = np.broadcast_to(tracks.find_track_index(end_index)[:, None], sample_time.shape)
    samples = tracks.interpolate_points_at_time(track_index, sample_time)
    rest_points = np.sort(samples, axis=1)[:, _N_SAMPLES // 2]
    spread_m = np.sort(norm(samples - rest_points[:, None]), axis=1)[:, _N_SAMPLES // 2]
    rest_radius_m = np.maximum(
        _REST_RADIUS_SPREADS * spread_m, _MIN_REST_RADIUS_FRACTION * limits.radius_m
    )
    min_speed_mps = _MIN_TRAVEL_STAY_SPEEDS * limits.radius_m / limits.min_duration_s

    end_index = end_index.copy()
    # At an end of the track, there is no trip to give the fixes to.
    stay_index = np.flatnonzero(np.isfinite(tracks.step_s[end_index - (direction > 0)]))
    while len(stay_index):
        fix_index = end_index[stay_index]
        inner_index = fix_index + direction
        step_index = np.minimum(fix_index, inner_index)
        is_away = (
            norm(tracks.points[fix_index] - rest_points[stay_index]) > rest_radius_m[stay_index]
        )
        is_moving = (
            tracks.step_m[step_index] > min_speed_mps[stay_index] * tracks.step_s[step_index]
        )
        remaining_s = direction * (opposite_time[stay_index] - tracks.time[inner_index])
        stay_index = stay_index[
            is_away & is_moving & (remaining_s >= limits.min_duration_s[stay_index])
        ]
        end_index[stay_index] += direction
    return end_index
