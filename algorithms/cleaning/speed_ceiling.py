"""The speed that a densely sampled object cannot exceed if it never travels faster than road traffic.

Frequent errors inflate the speed statistics from which the other limits derive, and a long run of
displaced fixes corroborates the jump into it. The ceiling depends on neither. A step is the move from
one fix to the next, and has the index of its first fix.

`Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arrays.operations import concatenate_ranges, norm
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.formatting import KMH_PER_MPS
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..sampling.defaults import MAX_LAND_TRANSPORT_SPEED_MPS
from ..sampling.object_statistics import MotionStatistics, compute_sampling_statistics

MAX_CEILING_STEP_S = 900
"""The longest step, and the longest sampling interval, to which the ceiling applies."""
_MIN_FAST_SPEED_MPS = 160 / KMH_PER_MPS
"""An object that sustains this speed, such as a train or an aircraft, has no ceiling."""
_SUSTAINED_STEP_COUNT = 3
"""The number of consecutive steps that sustain a speed."""
_MIN_STRAIGHTNESS = 0.9
"""The minimum displacement over those steps, as a fraction of their length."""
_MIN_SPEED_RATIO = 0.5
"""The minimum ratio of their lowest to their highest speed."""
_MAX_REMOVED_FIX_COUNT = 4
"""A jump that only the removal of more fixes would hide is permanent, and remains."""


def compute_speed_ceilings_mps(tracks: Tracks, motion: MotionStatistics) -> FloatArray:
    """Return each object's ceiling, which is infinite if it is sparsely sampled or travels fast."""
    has_ceiling = compute_sampling_statistics(tracks).interval_s <= MAX_CEILING_STEP_S
    has_ceiling &= (motion.cruise_speed_mps < _MIN_FAST_SPEED_MPS) & is_on_earth(tracks.space)
    step_index = np.flatnonzero(tracks.step_m > _MIN_FAST_SPEED_MPS * tracks.step_s)
    step_index = step_index[has_ceiling[tracks.fix_object_index[step_index]]]
    lag = _SUSTAINED_STEP_COUNT - 1
    start_index = step_index[:-lag][step_index[lag:] - step_index[:-lag] == lag]
    run_index = start_index + np.arange(_SUSTAINED_STEP_COUNT)[:, None]
    speed_mps = tracks.step_m[run_index] / tracks.step_s[run_index]
    displacement_m = norm(tracks.points[start_index + lag + 1] - tracks.points[start_index])
    object_index = tracks.fix_object_index[start_index]
    is_sustained = displacement_m > np.maximum(
        _MIN_STRAIGHTNESS * tracks.step_m[run_index].sum(axis=0),
        _SUSTAINED_STEP_COUNT * motion.noise_tolerance_m[object_index],
    )
    is_sustained &= speed_mps.min(axis=0) > _MIN_SPEED_RATIO * speed_mps.max(axis=0)
    has_ceiling[object_index[is_sustained]] = False
    return np.where(has_ceiling, MAX_LAND_TRANSPORT_SPEED_MPS, np.inf)


def exclude_remaining_jumps(
    tracks: Tracks,
    is_excluded: BoolArray,
    fix_weights: FloatArray,
    mark_links_above_ceiling: Callable[[Tracks, IndexArray, IndexArray], BoolArray],
) -> BoolArray:
    """Return `is_excluded` with the few more fixes without which no link exceeds the ceiling.

    A link joins two consecutive retained fixes. At each one that is too fast, the run of fixes with
    the lowest sum of `fix_weights` is excluded whose removal leaves a possible link.
    """
    is_excluded = is_excluded.copy()
    is_fast_step = tracks.step_m > MAX_LAND_TRANSPORT_SPEED_MPS * tracks.step_s
    counts = np.arange(_MAX_REMOVED_FIX_COUNT + 1)
    n_before, n_after = np.nonzero(np.add.outer(counts, counts) <= _MAX_REMOVED_FIX_COUNT)
    while True:
        # A rank is an index into `fix_index`.
        fix_index = np.flatnonzero(~is_excluded)
        rank = np.flatnonzero((is_fast_step | np.roll(is_excluded, -1))[fix_index[:-1]])
        rank = rank[tracks.track[fix_index[rank]] == tracks.track[fix_index[rank + 1]]]
        rank = rank[mark_links_above_ceiling(tracks, fix_index[rank], fix_index[rank + 1]), None]
        if not len(rank):
            return is_excluded
        track_index = tracks.track[fix_index[rank]]
        rank_offsets = fix_index.searchsorted(tracks.offsets)
        start_rank = np.maximum(rank - n_before, rank_offsets[track_index])
        end_rank = np.minimum(rank + 1 + n_after, rank_offsets[track_index + 1] - 1)
        cumulative_weight = np.cumsum(fix_weights[fix_index])
        cost = cumulative_weight[end_rank - 1] - cumulative_weight[start_rank]
        cost[mark_links_above_ceiling(tracks, fix_index[start_rank], fix_index[end_rank])] = np.inf
        row = np.flatnonzero(np.isfinite(cost).any(axis=1))
        if not len(row):
            return is_excluded
        column = cost[row].round(6).argmin(axis=1)
        removed_rank = concatenate_ranges(start_rank[row, column] + 1, end_rank[row, column])
        is_excluded[fix_index[removed_rank]] = True
