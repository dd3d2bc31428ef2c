"""A fast path for many objects that are stationary at one location.

A *stationary cluster* is a set of segments within half the encounter distance of one center. Any
two of them are within the encounter distance, so their steps need not be compared.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. A step is the move from one fix to the next fix
of its track, and has the index of its first fix. A run is a part of a track in which every step may
be interpolated. `LinearSegments` splits time into windows of equal length, and a segment is the
part of one run in one window, approximated by motion at constant velocity. A voxel is a cell of a
3-D grid.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.intervals import group_overlapping_intervals
from ..arrays.operations import (
    compute_offsets,
    concatenate_ranges,
    count_unique_per_group,
    encode_composite_key,
    factorize,
    find_unique_values,
    norm,
)
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..progress import ProgressCallback, iter_slices
from .segments import LinearSegments
from .spans import SPAN_MERGE_TOLERANCE_S, Spans

_MIN_CLUSTER_SIZE = 30
"""The minimum mean number of simultaneous objects. For fewer, comparing all steps is as fast."""
_MAX_CLUSTERS = 200
"""The limit on the number of voxels that are tried as the seed of a cluster."""
_MIN_CONTAINED_FRACTION = 0.97
"""The fraction of the segments near a center that must lie entirely within the cluster.

Below it, objects enter and leave too often for the fast path to save time.
"""
_N_DISTANCE_SAMPLES = 12
"""Within a cluster, the closest approach is the minimum distance at this many times."""
_MIN_CENTER_SEPARATION_DISTANCES = 3
"""A seed must be farther than this many encounter distances from every cluster center."""
_SPANS_PER_BATCH = 20_000
"""The number of spans whose closest approach is sampled at once."""


def label_stationary_clusters(segments: LinearSegments, distance_m: float) -> IndexArray:
    """Return, for each segment, the index of the stationary cluster that contains it, or -1.

    Segments of different clusters are never within the encounter distance `distance_m`.
    """
    cluster_index = np.full(len(segments.run_index), -1)
    stationary_index = np.flatnonzero(segments.bounding_radius_m < distance_m)
    if np.bincount(segments.window_index[stationary_index]).max(initial=0) < _MIN_CLUSTER_SIZE:
        return cluster_index
    voxel_keys, voxel_index = factorize(
        encode_composite_key(
            *np.floor(segments.midpoint[stationary_index] / (2 * distance_m)).astype(np.int64).T
        )
    )
    segment_counts = np.bincount(voxel_index, minlength=len(voxel_keys))
    window_counts = count_unique_per_group(
        voxel_index, segments.window_index[stationary_index], len(voxel_keys)
    )
    # A cluster may be divided among four adjacent voxels.
    is_dense = 4 * segment_counts >= _MIN_CLUSTER_SIZE * np.maximum(window_counts, 1)
    if not is_dense.any():
        return cluster_index
    from scipy.spatial import cKDTree

    tree = cKDTree(segments.midpoint[stationary_index], balanced_tree=False)
    centers = np.zeros((0, 3))
    n_seeds = min(int(is_dense.sum()), _MAX_CLUSTERS)
    for seed_voxel in np.argsort(-segment_counts * is_dense, kind="stable")[:n_seeds]:
        center = np.median(segments.midpoint[stationary_index[voxel_index == seed_voxel]], axis=0)
        if (norm(centers - center) <= _MIN_CENTER_SEPARATION_DISTANCES * distance_m).any():
            continue
        nearby_index = stationary_index[tree.query_ball_point(center, distance_m / 2)]
        if not len(nearby_index):
            continue
        center = segments.midpoint[nearby_index].mean(axis=0)
        is_contained = _compute_max_distances(segments, nearby_index, center) <= distance_m / 2
        member_index = nearby_index[is_contained]
        n_windows = len(find_unique_values(segments.window_index[nearby_index]))
        if len(member_index) >= max(
            _MIN_CONTAINED_FRACTION * len(nearby_index), _MIN_CLUSTER_SIZE * n_windows
        ):
            cluster_index[member_index] = len(centers)
            centers = np.vstack([centers, center])
    return cluster_index


def _compute_max_distances(
    segments: LinearSegments, segment_index: IndexArray, center: PointArray
) -> FloatArray:
    """Return, for each segment in `segment_index`, the maximum distance of its fixes to `center`."""
    start_fix_index = segments.first_step_index[segment_index]
    stop_fix_index = segments.last_step_index[segment_index] + 2
    distance_m = norm(
        segments.runs.points.take(concatenate_ranges(start_fix_index, stop_fix_index), axis=0)
        - center
    )
    return np.maximum.reduceat(distance_m, compute_offsets(stop_fix_index - start_fix_index)[:-1])


@dataclass(frozen=True)
class StationaryIntervals(ColumnarData):
    """Uninterrupted intervals in which a run is within a stationary cluster."""

    cluster_index: IndexArray
    """Shape (n_intervals,): the cluster."""
    run_index: IndexArray
    """Shape (n_intervals,): the run."""
    start_time: FloatArray
    """Shape (n_intervals,): the Unix time of the start."""
    end_time: FloatArray
    """Shape (n_intervals,): the Unix time of the end."""

    @classmethod
    def from_segments(
        cls, segments: LinearSegments, cluster_index: IndexArray
    ) -> StationaryIntervals:
        """Merge the consecutive segments of each run in each cluster.

        For each segment, `cluster_index` is its cluster or -1.
        """
        segment_index = np.flatnonzero(cluster_index >= 0)
        cluster_index = cluster_index[segment_index]
        run_index = segments.run_index[segment_index]
        start_time = segments.start_time[segment_index]
        end_time = segments.end_time[segment_index]
        order, offsets = group_overlapping_intervals(
            encode_composite_key(cluster_index, run_index),
            start_time,
            end_time,
            SPAN_MERGE_TOLERANCE_S,
        )
        first_index = order[offsets[:-1]]
        last_index = order[offsets[1:] - 1]
        return cls(
            cluster_index[first_index],
            run_index[first_index],
            start_time[first_index],
            end_time[last_index],
        )

    @property
    def intervals(self) -> tuple[IndexArray, FloatArray, FloatArray]:
        """The keys, start times and end times, as `find_interval_overlaps` takes them."""
        return self.cluster_index, self.start_time, self.end_time


def compute_stationary_spans(
    runs: Tracks,
    intervals_a: StationaryIntervals,
    intervals_b: StationaryIntervals,
    progress: ProgressCallback,
) -> Spans:
    """Return the intersection of each row of `intervals_a` with the same row of `intervals_b`.

    The two rows must overlap in time. The start and end of each span are exact, but its closest
    approach is sampled at `_N_DISTANCE_SAMPLES` times.
    """
    start_time = np.maximum(intervals_a.start_time, intervals_b.start_time)
    end_time = np.minimum(intervals_a.end_time, intervals_b.end_time)
    closest_m = np.empty(len(start_time))
    closest_time = np.empty(len(start_time))
    for batch in iter_slices(len(start_time), _SPANS_PER_BATCH, progress):
        sample_time = np.linspace(start_time[batch], end_time[batch], _N_DISTANCE_SAMPLES, axis=1)
        points_a, points_b = (
            runs.interpolate_points_at_time(intervals.run_index[batch, None], sample_time)
            for intervals in (intervals_a, intervals_b)
        )
        distance_m = norm(points_a - points_b)
        closest_m[batch] = distance_m.min(axis=1)
        closest_time[batch] = sample_time[np.arange(len(sample_time)), distance_m.argmin(axis=1)]
    return Spans(
        runs.object_index[intervals_a.run_index],
        runs.object_index[intervals_b.run_index],
        start_time,
        end_time,
        closest_m,
        closest_time,
    )
