"""Circular time shifts of tracks, for the permutation test.

Each track is shifted within its own *period*, which is its duration rounded up: fixes that move past
the end of the period wrap around to its start. A shift therefore depends on no other object. A step
is the move from one fix to the next fix of its track. Sparse steps are defined in `steps`.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
)
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..sampling.object_statistics import sample_fix_indices
from ..stats.quantiles import OrderStatistics
from ..timestamps.time_zones import DAY_S
from .search import SearchTracks

N_SHIFTS = 3
"""The maximum number of shifts of one track."""
_MIN_DURATION_FOR_DAY_SHIFTS_S = 1.5 * DAY_S
"""A longer track is shifted by whole days, and any other by fractions of its duration."""
_ALIGNMENT_SAMPLE_SIZE = 200
"""The maximum number of fixes per track from which a shift is aligned with the track's schedule."""


def count_shifts(tracks: Tracks) -> IndexArray:
    """Return the number of different shifts of each track."""
    n_day_shifts = np.minimum(_count_period_days(tracks) // 2, N_SHIFTS)
    return np.where(tracks.duration_s > _MIN_DURATION_FOR_DAY_SHIFTS_S, n_day_shifts, N_SHIFTS)


def shift_tracks(search: SearchTracks, shift_index: int) -> SearchTracks:
    """Return the tracks of `search` that have more than `shift_index` shifts, delayed by that one."""
    tracks = search.tracks
    n_shifts = count_shifts(tracks)
    n_days = _count_period_days(tracks)
    is_long = tracks.duration_s > _MIN_DURATION_FOR_DAY_SHIFTS_S
    # The shifts in days are spread evenly from one day to half of the period.
    lag_days = 1 + (n_days // 2 - 1) * shift_index // np.maximum(n_shifts - 1, 1)
    mean_step_s = tracks.duration_s / np.maximum(tracks.n_fixes_per_track - 1, 1)
    period_s = np.where(is_long, n_days * DAY_S, tracks.duration_s + mean_step_s)
    lag_s = np.where(is_long, lag_days * DAY_S, period_s * (shift_index + 1) / (2 * N_SHIFTS + 1))

    track_index = np.flatnonzero((shift_index < n_shifts) & (tracks.n_fixes_per_track > 1))
    # Each track has two parts: the wrapped end, then the start. Both include the step at the cut.
    part_lag_s = np.column_stack(
        [_align_with_schedule(search, lag_s - period_s), _align_with_schedule(search, lag_s)]
    )[track_index]
    cut_time = (tracks.start_time + period_s - lag_s)[track_index]
    cut_index = tracks.find_fix_at_or_before(track_index, cut_time)
    first_index = tracks.first_fix_index[track_index]
    last_index = tracks.last_fix_index[track_index]
    # An aligned lag can make the parts overlap, so the wrapped end stops before the other starts.
    wrapped_stop_index = tracks.find_fix_at_or_after(
        track_index, tracks.start_time[track_index] + part_lag_s[:, 1] - part_lag_s[:, 0] - 1e-3
    )
    start_index = np.column_stack([cut_index, first_index]).ravel()
    stop_index = np.column_stack(
        [np.maximum(wrapped_stop_index, cut_index), np.minimum(cut_index + 1, last_index) + 1]
    ).ravel()
    part_offsets = compute_offsets(stop_index - start_index)
    fix_index = concatenate_ranges(start_index, stop_index)
    shifted = tracks.regroup_fixes(fix_index, part_offsets[::2])
    time = shifted.time + part_lag_s.ravel()[compute_group_index(part_offsets)]
    steps = search.steps.select_rows(fix_index)
    steps.uncertainty_m[part_offsets[1:] - 1] = np.inf
    return replace(search, tracks=replace(shifted, time=time), steps=steps)


def _count_period_days(tracks: Tracks) -> IndexArray:
    """Return the smallest number of whole days that exceeds the duration of each track."""
    return (tracks.duration_s // DAY_S).astype(np.int64) + 1


def _align_with_schedule(search: SearchTracks, lag_s: FloatArray) -> FloatArray:
    """Return each track's `lag_s`, adjusted so that sparse fixes move to the times of other fixes.

    Collars that record simultaneously, such as every five hours, then still do so after the shift.
    """
    tracks = search.tracks
    fix_index = sample_fix_indices(tracks, _ALIGNMENT_SAMPLE_SIZE)
    fix_index = fix_index[search.steps.simultaneous_fraction[fix_index] > 0]
    track_index = tracks.find_track_index(fix_index)
    time = tracks.time[fix_index] + lag_s[track_index]
    step_index, fraction = tracks.locate_in_steps(track_index, time)
    is_sparse = (time >= tracks.start_time[track_index]) & (
        search.steps.simultaneous_fraction[step_index] > 0
    )
    offset_s = tracks.time[step_index + (fraction > 0.5)] - time
    offsets = OrderStatistics.from_groups(offset_s[is_sparse], track_index[is_sparse], len(tracks))
    # The median must be one of the values, which may lie half an interval to either side.
    return lag_s + np.nan_to_num(offsets.get_quantile(0.5))
