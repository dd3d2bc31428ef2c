"""The search for the intervals in which pairs of tracks are within a distance.

KD-trees over the bounding spheres of track segments find candidate pairs in each time window.
`closest_approach` then solves each candidate exactly.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. A step is the move from one fix to the next fix
of its track, and has the index of its first fix. A run is a part of a track in which every step may
be interpolated. `LinearSegments` splits time into windows of equal length, and a segment is the
part of one run in one window, approximated by motion at constant velocity. A size class is a range
of bounding radii. A stationary cluster is a set of segments that all lie within half the encounter
distance of one center, so that they need not be compared. A permutation test compares runs with
time-shifted runs, to measure encounters by chance.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays.intervals import find_interval_overlaps
from ..arrays.operations import (
    argsort_stable,
    compute_group_index,
    compute_offsets,
    enumerate_within_runs,
    find_run_offsets,
    norm,
    partition_by_cost,
    subsample_indices,
)
from ..arrays.types import AnyArray, IndexArray
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..parallel import map_in_threads
from ..progress import ProgressCallback, create_subprogress, discard_progress
from .closest_approach import compute_exact_spans
from .segments import STEPS_PER_WINDOW, LinearSegments
from .spans import Spans
from .stationary_clusters import (
    StationaryIntervals,
    compute_stationary_spans,
    label_stationary_clusters,
)

if TYPE_CHECKING:
    from scipy.spatial import cKDTree

MAX_COMPARISONS = 300_000_000
"""The limit on the estimated number of pairs of steps that one search compares."""
MAX_SIMULTANEOUS_PAIRS = 3_000_000
"""The limit on the estimated number of candidate pairs in one time window."""
MAX_SPANS = 2_500_000
"""The limit on the number of encounters."""
_WINDOW_SEPARATION_M = 1e9
"""The distance between consecutive time windows along the fourth axis of a KD-tree."""
_BATCH_COST = 60_000
"""The approximate number of segments plus candidate pairs in one batch of windows."""
_N_SAMPLED_SEGMENTS = 300
"""The number of segments whose neighbors are counted to estimate the cost of a search."""
_N_SAMPLED_NEIGHBORS = 500
"""The approximate limit on the segments with which each sampled segment is compared."""
_N_DENSEST_SAMPLES = 5
"""The number of samples that must exceed `MAX_SIMULTANEOUS_PAIRS`, since one can be an outlier."""
_BASE_RADIUS_PERCENTILE = 95
"""The percentile of the bounding radii that bounds a size class. The first class holds the median."""
_BASE_RADIUS_MARGIN = 1.2
"""The factor by which the upper bound of that size class exceeds that percentile."""
_SIZE_CLASS_RATIO = 4
"""The ratio between the maximum bounding radii of consecutive size classes."""
_RADIUS_SAMPLE_SIZE = 1000
"""The number of segments from which the percentile of the bounding radii is estimated."""


class SegmentKdTree(NamedTuple):
    """A KD-tree over the segments of one size class."""

    tree: cKDTree
    """Its points are each segment's midpoint, with the time window as a fourth coordinate."""
    segment_index: IndexArray
    """Shape (n_points,): the segment of each point of `tree`."""
    max_radius_m: float
    """The maximum bounding radius of the segments."""
    is_clustered: bool
    """Whether the segments belong to stationary clusters."""


class ProximityIndex(LinearSegments):
    """Track segments that can be searched for pairs within a distance.

    Parameters
    ----------
    runs : Tracks
        Tracks in which every step may be interpolated.
    distance_m : float
        The encounter distance.
    progress : callable, optional
        Receives the completed fraction of the construction.

    Attributes
    ----------
    cluster_index : ndarray of shape (n_segments,)
        The stationary cluster of each segment, or -1.
    """

    def __init__(
        self, runs: Tracks, distance_m: float, progress: ProgressCallback = discard_progress
    ) -> None:
        super().__init__(runs, progress)
        self.distance_m = distance_m
        self.cluster_index = label_stationary_clusters(self, distance_m)

    def find_spans(
        self, first_shifted_run: int | None = None, progress: ProgressCallback = discard_progress
    ) -> Spans:
        """Return all intervals in which two objects are within `distance_m`.

        Parameters
        ----------
        first_shifted_run : int, optional
            For a permutation test: the runs from this index on are compared with those before it.
            By default all runs are compared with each other.
        progress : callable, optional
            Receives the completed fraction.

        Returns
        -------
        Spans
            By default `a < b`. With `first_shifted_run`, `b` is the object of the shifted run.
        """
        order = argsort_stable(self.window_index)
        window_offsets = find_run_offsets(self.window_index[order])
        window_costs = self._estimate_window_costs(order, window_offsets, first_shifted_run)

        def search_windows(batch: slice) -> Spans:
            segment_index = order[window_offsets[batch.start] : window_offsets[batch.stop]]
            first_window = self.window_index[segment_index[0]]
            # The list has one item for each side of the join. A self-join has only one side.
            sides = [segment_index]
            if first_shifted_run is not None:
                is_shifted = self.run_index[segment_index] >= first_shifted_run
                sides = [segment_index[~is_shifted], segment_index[is_shifted]]
            trees_by_side = [
                self._build_trees(side, self.window_index[side] - first_window) for side in sides
            ]
            segment_index_a, segment_index_b = _find_candidate_pairs(trees_by_side, self.distance_m)
            if first_shifted_run is None:
                segment_index_a, segment_index_b = np.where(
                    self.object_index[segment_index_a] < self.object_index[segment_index_b],
                    (segment_index_a, segment_index_b),
                    (segment_index_b, segment_index_a),
                )
            return compute_exact_spans(self, segment_index_a, segment_index_b, self.distance_m)

        span_parts = [
            self._find_cluster_spans(first_shifted_run, create_subprogress(progress, 0, 0.1))
        ]
        n_unmerged_spans = 0
        for spans in map_in_threads(
            search_windows,
            partition_by_cost(window_costs, _BATCH_COST),
            create_subprogress(progress, 0.1, 0.95),
        ):
            span_parts.append(spans)
            n_unmerged_spans += len(spans)
            # Merge periodically, to bound memory and to detect early that the limit is exceeded.
            if n_unmerged_spans > MAX_SPANS // 4:
                span_parts = [Spans.merged(span_parts)]
                self._require_within_limit(len(span_parts[0]) <= MAX_SPANS)
                n_unmerged_spans = 0
        return Spans.merged(span_parts)

    def _find_cluster_spans(
        self, first_shifted_run: int | None, progress: ProgressCallback
    ) -> Spans:
        """Return the intervals in which two objects are in the same stationary cluster."""
        if self.cluster_index.max(initial=-1) < 0:
            return Spans.merged([])
        intervals_a = intervals_b = StationaryIntervals.from_segments(self, self.cluster_index)
        if first_shifted_run is not None:
            is_shifted = intervals_a.run_index >= first_shifted_run
            intervals_a = intervals_a.select_rows(~is_shifted)
            intervals_b = intervals_b.select_rows(is_shifted)
        interval_index_a, interval_index_b = find_interval_overlaps(
            intervals_a.intervals,
            intervals_b.intervals,
            lambda pair_count: self._require_within_limit(pair_count <= 2 * MAX_SPANS),
        )
        object_index_a = self.runs.object_index[intervals_a.run_index[interval_index_a]]
        object_index_b = self.runs.object_index[intervals_b.run_index[interval_index_b]]
        is_selected = (
            object_index_a < object_index_b
            if first_shifted_run is None
            else object_index_a != object_index_b
        )
        return compute_stationary_spans(
            self.runs,
            intervals_a.select_rows(interval_index_a[is_selected]),
            intervals_b.select_rows(interval_index_b[is_selected]),
            progress,
        )

    def _estimate_window_costs(
        self, order: IndexArray, window_offsets: IndexArray, first_shifted_run: int | None
    ) -> AnyArray:
        """Return, for each nonempty window, its number of segments plus estimated candidate pairs.

        `order` sorts the segments by window, and `window_offsets` delimits the windows in it. The
        pairs are estimated from a sample of segments. An estimate above the limits is an error.
        """
        segment_counts = np.diff(window_offsets)
        sample_index = subsample_indices(len(order), _N_SAMPLED_SEGMENTS)
        # If even comparing all pairs takes only a few batches, no estimate is needed.
        if segment_counts @ segment_counts <= 4 * _BATCH_COST:
            return segment_counts
        sample_window_index = window_offsets.searchsorted(sample_index, "right") - 1
        # Each sampled segment is compared with evenly spaced segments of its window.
        window_sizes = segment_counts[sample_window_index]
        index_step = 1 + window_sizes // _N_SAMPLED_NEIGHBORS
        other_counts = -(-window_sizes // index_step)  # Ceiling division.
        sample_number = compute_group_index(compute_offsets(other_counts))
        segment_index = order[sample_index][sample_number]
        other_index = order[
            window_offsets[sample_window_index][sample_number]
            + index_step[sample_number] * enumerate_within_runs(sample_number)
        ]
        search_radius_m = (
            self.distance_m
            + self.bounding_radius_m[other_index]
            + self.bounding_radius_m[segment_index]
        )
        separation = self.midpoint.take(other_index, axis=0)
        separation -= self.midpoint.take(segment_index, axis=0)
        is_near = (norm(separation) <= search_radius_m) & (other_index != segment_index)
        if first_shifted_run is not None:
            is_near &= (self.run_index[other_index] < first_shifted_run) != (
                self.run_index[segment_index] < first_shifted_run
            )
        # Two segments that are both in stationary clusters are never compared.
        is_near &= (
            np.minimum(self.cluster_index[other_index], self.cluster_index[segment_index]) < 0
        )
        neighbor_counts = np.bincount(sample_number, is_near) * window_sizes / other_counts
        neighbors_per_segment = np.interp(
            np.arange(len(segment_counts)), sample_window_index, neighbor_counts
        )
        pair_counts = segment_counts * neighbors_per_segment / 2
        # A permutation test compares each pair of objects in both orders.
        limited_counts = pair_counts if first_shifted_run is None else pair_counts / 2
        self._require_within_limit(limited_counts.sum() * STEPS_PER_WINDOW <= MAX_COMPARISONS)
        highest_pair_counts = np.sort(limited_counts[sample_window_index])[-_N_DENSEST_SAMPLES:]
        self._require_within_limit(highest_pair_counts.min() <= MAX_SIMULTANEOUS_PAIRS)
        return segment_counts + pair_counts

    def _build_trees(
        self, segment_index: IndexArray, window_index: IndexArray
    ) -> list[SegmentKdTree]:
        """Return a KD-tree for each size class of the segments in `segment_index`.

        With separate classes, a few fast objects do not widen the search radius of all others.
        Class 0 holds the segments of stationary clusters. `window_index` has the same shape as
        `segment_index`.
        """
        from scipy.spatial import cKDTree

        radius_m = self.bounding_radius_m[segment_index]
        sampled_radius_m = radius_m[subsample_indices(len(radius_m), _RADIUS_SAMPLE_SIZE)]
        median_m, percentile_m = np.maximum(
            np.percentile(sampled_radius_m if len(radius_m) else 0, (50, _BASE_RADIUS_PERCENTILE)),
            self.distance_m / 2,
        )
        base_radius_m = _BASE_RADIUS_MARGIN * percentile_m
        while base_radius_m > _SIZE_CLASS_RATIO * _BASE_RADIUS_MARGIN * median_m:
            base_radius_m /= _SIZE_CLASS_RATIO
        size_classes = 1 + np.ceil(
            np.log(np.maximum(radius_m / base_radius_m, 1)) / np.log(_SIZE_CLASS_RATIO)
        )
        size_classes = np.where(self.cluster_index[segment_index] < 0, size_classes, 0)
        trees = []
        for size_class in np.flatnonzero(np.bincount(size_classes.astype(np.int64))).tolist():
            is_in_class = size_classes == size_class
            coordinates = np.column_stack(
                [
                    self.midpoint.take(segment_index[is_in_class], axis=0),
                    window_index[is_in_class] * _WINDOW_SEPARATION_M,
                ]
            )
            trees.append(
                SegmentKdTree(
                    tree=cKDTree(coordinates, balanced_tree=False, compact_nodes=False),
                    segment_index=segment_index[is_in_class],
                    max_radius_m=float(radius_m[is_in_class].max()),
                    is_clustered=size_class == 0,
                )
            )
        return trees

    def _require_within_limit(self, is_within_limit: bool | np.bool_) -> None:
        """Raise the error that states the size limits, unless `is_within_limit`."""
        if not is_within_limit:
            raise TrackMinerError(
                "Too many objects are within {distance_m:g} m of each other at the same time. The "
                "limits are {max_pairs:,} simultaneous pairs, {max_comparisons:,} comparisons of "
                "track segments and {max_encounters:,} encounters. Reduce `distance`, or use fewer "
                "objects or a shorter period.",
                distance_m=self.distance_m,
                max_pairs=MAX_SIMULTANEOUS_PAIRS,
                max_comparisons=MAX_COMPARISONS,
                max_encounters=MAX_SPANS,
            )


def _find_candidate_pairs(
    trees_by_side: list[list[SegmentKdTree]], distance_m: float
) -> IndexArray:
    """Return the pairs of segments that may be within `distance_m`, with shape (2, n_pairs).

    If `trees_by_side` has one item, the pairs are within it. If it has two, they are between them.
    """
    pair_parts = [np.zeros((2, 0), dtype=np.int64)]
    for tree_index, left in enumerate(trees_by_side[0]):
        right_trees = trees_by_side[1] if len(trees_by_side) > 1 else trees_by_side[0][tree_index:]
        for right in right_trees:
            if left.is_clustered and right.is_clustered:
                continue
            radius_m = distance_m + left.max_radius_m + right.max_radius_m
            if right is left:
                pairs = left.tree.query_pairs(radius_m, output_type="ndarray")
                pair_parts.append(left.segment_index[pairs.T])
            else:
                pairs = left.tree.sparse_distance_matrix(
                    right.tree, radius_m, output_type="ndarray"
                )
                pair_parts.append(
                    np.stack([left.segment_index[pairs["i"]], right.segment_index[pairs["j"]]])
                )
            del pairs  # The array can be large, so it is freed before the next query.
    return np.concatenate(pair_parts, axis=1)
