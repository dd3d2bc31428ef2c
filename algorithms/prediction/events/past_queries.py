"""Queries at past times, whose outcome is recorded, for calibration and evaluation.

A query is a request to forecast one track from one time. A snapshot is a set of queries with the
same time. The tracks here are continuous: they have been split at their gaps.
"""

from __future__ import annotations

import numpy as np

from ...arrays.operations import (
    concatenate_ranges,
    enumerate_within_runs,
    mark_run_starts,
    norm,
    subsample_indices,
)
from ...arrays.types import FloatArray, IndexArray
from ...data.tracks import Tracks

_MAX_SNAPSHOT_SIZE = 30
"""The number of nearest objects in a local snapshot."""
_MAX_CANDIDATE_QUERIES = 300_000
"""The limit on the queries from which the local snapshots are selected."""


def count_snapshot_sizes(tracks: Tracks, time: FloatArray, horizon_s: float) -> IndexArray:
    """Return an upper bound on the queries of `find_snapshot_fixes` at each of the sorted `time`."""
    start_index, stop_index = _find_time_ranges(tracks, time, horizon_s)
    changes = np.bincount(start_index, minlength=len(time) + 1)
    changes -= np.bincount(stop_index, minlength=len(time) + 1)
    return np.cumsum(changes)[:-1]


def find_snapshot_fixes(
    tracks: Tracks, time: FloatArray, horizon_s: float
) -> tuple[IndexArray, IndexArray]:
    """Return the last fix of each track at each of the sorted `time`, and the index of that time.

    A track is included if it has two fixes by then, the last at most `horizon_s` old, and continues
    for at least that long.
    """
    start_index, stop_index = _find_time_ranges(tracks, time, horizon_s)
    time_index = concatenate_ranges(start_index, stop_index)
    track_index = np.repeat(np.arange(len(tracks)), stop_index - start_index)
    fix_index = tracks.find_fix_at_or_before(track_index, time[time_index])
    is_recent = time[time_index] - tracks.time[fix_index] <= horizon_s
    return fix_index[is_recent], time_index[is_recent]


def sample_local_snapshots(
    tracks: Tracks, seed_fix_index: IndexArray, horizon_s: float, radius_m: float, max_count: int
) -> tuple[IndexArray, IndexArray]:
    """Return the fixes of small snapshots around a sample of `seed_fix_index`, and each one's seed.

    `seed_fix_index` is in time order. A snapshot has at least two objects, all within `radius_m` of
    its seed. There are about `max_count` fixes at most.
    """
    seed_fix_index = seed_fix_index[mark_run_starts(tracks.time[seed_fix_index])]
    n_candidates = int(count_snapshot_sizes(tracks, tracks.time[seed_fix_index], horizon_s).sum())
    n_seeds = len(seed_fix_index) * _MAX_CANDIDATE_QUERIES // max(n_candidates, 1)
    seed_fix_index = seed_fix_index[subsample_indices(len(seed_fix_index), max(n_seeds, 1))]
    fix_index, seed_index = find_snapshot_fixes(tracks, tracks.time[seed_fix_index], horizon_s)

    distance_m = norm(
        tracks.compute_points(fix_index) - tracks.compute_points(seed_fix_index)[seed_index]
    )
    order = np.lexsort((distance_m, seed_index))
    is_near = enumerate_within_runs(seed_index[order]) < _MAX_SNAPSHOT_SIZE
    order = order[is_near & (distance_m[order] <= radius_m)]
    sizes = np.bincount(seed_index[order])
    usable_index = np.flatnonzero(sizes > 1)
    n_snapshots = len(usable_index) * max_count // max(int(sizes[usable_index].sum()), 1)
    usable_index = usable_index[subsample_indices(len(usable_index), n_snapshots)]
    order = order[np.isin(seed_index[order], usable_index)]
    return fix_index[order], seed_fix_index[seed_index[order]]


def _find_time_ranges(
    tracks: Tracks, time: FloatArray, horizon_s: float
) -> tuple[IndexArray, IndexArray]:
    """Return, for each track, the range of the sorted `time` at which it can be queried."""
    second_fix_index = np.minimum(tracks.first_fix_index + 1, tracks.last_fix_index)
    start_index = time.searchsorted(tracks.time[second_fix_index])
    stop_index = time.searchsorted(tracks.end_time - horizon_s, "right")
    return start_index, np.maximum(start_index, stop_index)
