"""Exact k-nearest-neighbor search under STHD, by filter and refine.

A k-d tree of lower-bound keys supplies candidates in order of their lower bound. Exact distances are
computed until the next lower bound exceeds the k-th smallest distance. No all-pairs matrix is built.

STHD, the spatio-temporal Hausdorff distance, splits two tracks into time windows from their starts,
and is the largest Hausdorff distance between corresponding windows. `TrackWindows` holds the
windows of tracks, each with a few positions, called samples. A lower-bound key is a vector per
track, such that the Chebyshev distance of two keys is at most the STHD of their tracks. A link is
an edge from a query `track` to one of its nearest neighbors, `other`. MFHD is a unitless variant
that also compares speed and heading.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    divide_or_fill,
    encode_composite_key,
    enumerate_within_runs,
    find_unique_values,
    mark_run_starts,
    sum_by_keys,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..errors import TrackMinerError
from ..parallel import choose_worker_count
from ..progress import ProgressCallback, create_subprogress, discard_progress, iter_slices
from .hausdorff import compute_lower_bound_keys, compute_sthd
from .windows import TrackWindows

MAX_SAMPLE_PAIRS = 2e11
"""The maximum number of sample-to-sample distances that one search may compute."""
MAX_LINKS = 30_000_000
"""The maximum number of (track, neighbor) pairs that one search may return."""

_KEY_WINDOW_COUNT = 8
"""The maximum number of windows from which a lower-bound key is computed."""
_KEY_SPAN_QUANTILE = 0.7
"""The key windows are spread over this quantile of the tracks' window counts."""
_KEYS_PER_BATCH = 5000
"""The number of tracks whose keys are computed at once, which bounds the memory."""
_FLOAT32_RELATIVE_ERROR = 4e-7
"""The rounding error of a key, relative to its largest component."""
_LOWER_BOUND_RELATIVE_TOLERANCE = 1e-5
"""Lower bounds are reduced by this fraction, because the exact distances are rounded differently."""

_CANDIDATES_PER_NEIGHBOR = 6
"""The first round fetches this many candidates per requested neighbor, plus `_EXTRA_CANDIDATES`."""
_EXTRA_CANDIDATES = 10
"""The number of candidates per query that the first round fetches regardless of `k`."""
_CANDIDATE_GROWTH_PER_ROUND = 6
"""Each round fetches this many times more candidates, for the queries that are still unresolved."""
_CANDIDATES_PER_BATCH = 60_000
"""The approximate number of (query, candidate) pairs that are processed at once."""
_CANDIDATE_DECAY_PER_BATCH = 0.85
"""The factor on the candidate count after a batch in which every query was resolved."""
_CANDIDATE_GROWTH_IF_UNRESOLVED = 1.5
"""Times the unresolved fraction of a batch, this is added to `_CANDIDATE_DECAY_PER_BATCH`."""
_MAX_CANDIDATE_GROWTH_IN_ROUND = 4
"""The largest ratio of a batch's candidate count to that of the round's first batch."""
_MIN_BOUND_RATIO_TO_REFINE = 0.9
"""A query is refined further only if its largest lower bound exceeds this times its upper bound."""
_BOUND_BINS_PER_LOG_UNIT = 8
"""The number of bins per factor of e, into which unresolved queries are sorted by upper bound."""

_VOTE_DISTANCE_OFFSET = 0.01
"""Added to a neighbor's distance relative to the k-th one's, so that a duplicate's vote is finite."""
_DISTANCE_EPSILON = 1e-9
"""Keeps a search radius, or the argument of a logarithm, positive among duplicate tracks."""


@dataclass(frozen=True)
class NeighborLinks(ColumnarData):
    """The edges of a nearest-neighbor graph, sorted by query track, distance and neighbor."""

    track: IndexArray
    """Shape (n_links,): the index of the query track."""
    other: IndexArray
    """Shape (n_links,): the index of the neighbor."""
    distance: FloatArray
    """Shape (n_links,): their distance, in meters except for MFHD."""

    @classmethod
    def merge_parts(cls, parts: list[NeighborLinks]) -> NeighborLinks:
        """Return the links of all `parts`, sorted. `parts` may be empty."""
        no_indices = np.zeros(0, dtype=np.int64)
        links = NeighborLinks(no_indices, no_indices, np.zeros(0)).concatenate_rows(*parts)
        return links.select_rows(np.lexsort((links.other, links.distance, links.track)))

    def find_majority_clusters(
        self, neighbor_cluster_index: IndexArray, lambda_m: FloatArray
    ) -> tuple[IndexArray, IndexArray]:
        """Classify each query track by an inverse-distance-weighted vote of its neighbors.

        Parameters
        ----------
        neighbor_cluster_index : IndexArray
            The cluster of each track that can be a neighbor.
        lambda_m : FloatArray
            For each query track, the distance to its k-th nearest neighbor, which scales the weights.

        Returns
        -------
        track_index, cluster_index : IndexArray
            The query tracks that have links, ascending, and the winning cluster of each.
        """
        weights = 1 / (divide_or_fill(self.distance, lambda_m[self.track]) + _VOTE_DISTANCE_OFFSET)
        link_index, votes = sum_by_keys(weights, self.track, neighbor_cluster_index[self.other])
        link_index = link_index[np.lexsort((-votes, self.track[link_index]))]
        winner_index = link_index[mark_run_starts(self.track[link_index])]
        return self.track[winner_index], neighbor_cluster_index[self.other[winner_index]]

    def has_neighbor_in_other_cluster(
        self, query_cluster_index: IndexArray, neighbor_cluster_index: IndexArray
    ) -> BoolArray:
        """Return, for each query track, whether one of its neighbors is in a different cluster.

        The arguments give the cluster of each query track and of each possible neighbor. A track with
        a negative index is in no cluster, and is ignored.
        """
        source = query_cluster_index[self.track]
        target = neighbor_cluster_index[self.other]
        is_between_clusters = (source != target) & (source >= 0) & (target >= 0)
        return np.bincount(self.track[is_between_clusters], minlength=len(query_cluster_index)) > 0

    def merge_reversed_neighbors(self, track_count: int, k: int) -> NeighborLinks:
        """Return at most `k` links per query, with the nearer of each neighbor and its reverse.

        In these links, neighbor `track_count + i` is the reverse of neighbor `i`.
        """
        links = replace(self, other=self.other % max(track_count, 1))
        first_link_index = np.unique(
            encode_composite_key(links.track, links.other), return_index=True
        )[1]
        links = links.select_rows(np.sort(first_link_index))
        return links.select_rows(links.rank <= k)

    @property
    def rank(self) -> IndexArray:
        """The rank of each link among those of its query track; 1 is the nearest."""
        return enumerate_within_runs(self.track) + 1


def make_link_limit_error() -> TrackMinerError:
    """Return the error for a search that exceeds `MAX_LINKS`."""
    return TrackMinerError(
        "The tracks have more than {limit:,} nearest neighbours in total, which is the limit. "
        "Decrease `k`, or remove duplicate tracks.",
        limit=MAX_LINKS,
    )


def check_link_limit(query_count: int, candidate_count: int, k: int) -> None:
    """Raise an error if `k` neighbors per query, out of `candidate_count`, exceed `MAX_LINKS`."""
    if query_count * min(k, candidate_count) > MAX_LINKS:
        raise make_link_limit_error()


class HausdorffIndex:
    """A `TrackDistanceIndex` for STHD, whose neighbors are exact.

    Parameters
    ----------
    windows : TrackWindows
        The tracks to index.
    has_padded_queries : bool, default True
        Whether all tracks that `query_neighbors` will receive are padded at their end, as finished
        tracks are.
    """

    def __init__(self, windows: TrackWindows, has_padded_queries: bool = True) -> None:
        self.windows = windows
        self.n_tracks = len(windows)
        # If any track is not padded, only the first window is part of every comparison.
        is_all_padded = len(windows) and has_padded_queries and windows.is_padded_at_end.all()
        last_key_window = (
            np.quantile(windows.windows_per_track, _KEY_SPAN_QUANTILE) - 1 if is_all_padded else 0
        )
        self._key_window_numbers = find_unique_values(
            np.round(np.linspace(0, last_key_window, _KEY_WINDOW_COUNT)).astype(np.int64)
        )

    @cached_property
    def _leaf_order_and_tree(self) -> tuple[IndexArray, Any]:
        keys = self.compute_keys(self.windows)
        leaf_order = _build_kd_tree(keys).indices
        return leaf_order, _build_kd_tree(keys[leaf_order])

    @property
    def leaf_order(self) -> IndexArray:
        """The track index of each point of `kd_tree`.

        Storing and querying the keys in the order of the tree's leaves improves cache locality.
        """
        return self._leaf_order_and_tree[0]

    @property
    def kd_tree(self) -> Any:
        """The `scipy.spatial.cKDTree` of the lower-bound keys, built on first use."""
        return self._leaf_order_and_tree[1]

    def compute_distances(
        self,
        first_index: IndexArray,
        second_index: IndexArray,
        progress: ProgressCallback = discard_progress,
    ) -> FloatArray:
        """Return the distance between the tracks `first_index[i]` and `second_index[i]`."""
        return compute_sthd(self.windows, first_index, second_index, progress)

    def compute_keys(self, windows: TrackWindows) -> FloatArray:
        """Return the lower-bound keys of the tracks in `windows`, of shape (n_tracks, key_length)."""
        key_batches = [
            compute_lower_bound_keys(
                windows.slice_tracks(batch.start, batch.stop), self._key_window_numbers
            )
            for batch in iter_slices(len(windows), _KEYS_PER_BATCH)
        ]
        return np.vstack(key_batches) if key_batches else np.zeros((0, 1))

    def find_neighbors(
        self,
        track_index: IndexArray,
        k: int,
        track_rank: IndexArray | None = None,
        progress: ProgressCallback = discard_progress,
    ) -> NeighborLinks:
        """Return the `k` nearest other tracks of each of `track_index`, and any that tie with the k-th.

        With `track_rank`, which has a number for every indexed track, only tracks of a lower rank than
        the query are considered.
        """
        tree_point_index = np.argsort(self.leaf_order)
        search = _NeighborSearch(self, self.windows, self.kd_tree.data[tree_point_index])
        query_index = track_index[np.argsort(tree_point_index[track_index])]
        return search.find_nearest(query_index, k, track_rank, progress)

    def query_neighbors(
        self, query_windows: TrackWindows, k: int, progress: ProgressCallback = discard_progress
    ) -> NeighborLinks:
        """Return the `k` nearest indexed tracks of each query track, and any that tie with the k-th.

        `query_windows` must have the same `axes` as the indexed windows.
        """
        search = _NeighborSearch(self, query_windows, self.compute_keys(query_windows))
        return search.find_nearest(
            np.arange(len(query_windows)), k, track_rank=None, progress=progress
        )


def _build_kd_tree(keys: FloatArray) -> Any:
    from scipy.spatial import cKDTree

    return cKDTree(keys, leafsize=24, balanced_tree=False)


class _NeighborSearch:
    """One search of `index` for the tracks in `query_windows`, with a count of the work done.

    A query's upper bound is the k-th smallest exact distance so far. The query is resolved once every
    track that was not a candidate has a lower bound above that.
    """

    def __init__(
        self, index: HausdorffIndex, query_windows: TrackWindows, query_keys: FloatArray
    ) -> None:
        self._index = index
        self._query_windows = query_windows
        self._query_keys = query_keys
        self._is_self_query = query_windows is index.windows
        self._key_errors = _FLOAT32_RELATIVE_ERROR * np.abs(query_keys).max(axis=1, initial=0)
        self._sample_pair_count = 0.0

    def find_nearest(
        self,
        query_index: IndexArray,
        k: int,
        track_rank: IndexArray | None,
        progress: ProgressCallback,
    ) -> NeighborLinks:
        """Return the neighbors of `query_index`, searching in rounds of ever more candidates."""
        track_count = self._index.n_tracks
        if track_rank is None:
            # Each query needs at least `k` distances and links, so the limits can be checked now.
            eligible_count = max(track_count - self._is_self_query, 0)
            check_link_limit(len(query_index), eligible_count, k)
            _check_sample_pair_limit(min(k, eligible_count) * self._count_sample_pairs(query_index))
        pending_index = query_index
        upper_bounds = np.full(len(query_index), np.inf)
        link_batches = []
        resolved_count = 0
        link_count = 0
        min_candidate_count = _CANDIDATES_PER_NEIGHBOR * k + _EXTRA_CANDIDATES
        while len(pending_index) and track_count:
            candidate_count = min_candidate_count
            max_candidate_count = _MAX_CANDIDATE_GROWTH_IN_ROUND * min_candidate_count
            unresolved_batches = []
            batch = slice(0, 0)
            while batch.stop < len(pending_index):
                candidate_count = min(candidate_count, track_count)
                batch_size = max(_CANDIDATES_PER_BATCH // candidate_count, 1)
                batch = slice(batch.stop, batch.stop + batch_size)
                resolved_fraction = resolved_count / len(query_index)
                links, is_resolved = self._search_batch(
                    pending_index[batch],
                    upper_bounds[batch],
                    k,
                    candidate_count,
                    track_rank,
                    create_subprogress(progress, resolved_fraction, resolved_fraction),
                )
                link_batches.append(links)
                unresolved_batches.append(batch.start + np.flatnonzero(~is_resolved))
                # The next batch is adjacent in the tree, so it needs about as many candidates.
                unresolved_fraction = 1 - is_resolved.mean()
                growth = (
                    _CANDIDATE_DECAY_PER_BATCH
                    + _CANDIDATE_GROWTH_IF_UNRESOLVED * unresolved_fraction
                )
                candidate_count = int(
                    np.clip(candidate_count * growth, min_candidate_count, max_candidate_count)
                )
                resolved_count += int(is_resolved.sum())
                link_count += len(links.track)
                if link_count > MAX_LINKS:
                    raise make_link_limit_error()
            unresolved_index = np.concatenate(unresolved_batches)
            # A tree query's radius is the largest bound in its batch, so batch similar bounds.
            bound_bins = np.floor(
                _BOUND_BINS_PER_LOG_UNIT
                * np.log(upper_bounds[unresolved_index] + _DISTANCE_EPSILON)
            )
            unresolved_index = unresolved_index[np.argsort(bound_bins, kind="stable")]
            pending_index = pending_index[unresolved_index]
            upper_bounds = upper_bounds[unresolved_index]
            min_candidate_count *= _CANDIDATE_GROWTH_PER_ROUND
        return NeighborLinks.merge_parts(link_batches)

    def _search_batch(
        self,
        query_index: IndexArray,
        upper_bounds: FloatArray,
        k: int,
        candidate_count: int,
        track_rank: IndexArray | None,
        progress: ProgressCallback,
    ) -> tuple[NeighborLinks, BoolArray]:
        """Refine the `candidate_count` candidates with the smallest lower bounds of each query.

        Return the links of the resolved queries, and which queries are resolved. `upper_bounds`, of
        shape (n_queries,), is tightened in place.
        """
        lower_bounds, candidate_index = self._query_candidates(
            query_index, upper_bounds, candidate_count
        )
        is_exhaustive = candidate_count == self._index.n_tracks
        is_pending = np.isfinite(lower_bounds) & (lower_bounds <= upper_bounds[:, None])
        if self._is_self_query:
            is_pending &= (
                candidate_index != query_index[:, None]
                if track_rank is None
                else track_rank[candidate_index] < track_rank[query_index, None]
            )
        distances = np.full(candidate_index.shape, np.inf)
        candidate_rank = np.cumsum(is_pending, axis=1)
        # Each pass triples the number of exact distances, and prunes with the tightened bounds.
        first_pass_size = k + 2
        max_rank = first_pass_size if np.isinf(upper_bounds).any() else candidate_count
        while is_pending.any():
            rows, columns = np.nonzero(is_pending & (candidate_rank <= max_rank))
            distances[rows, columns] = self._compute_distances(
                query_index[rows], candidate_index[rows, columns], upper_bounds[rows], progress
            )
            if candidate_count >= k:
                np.minimum(
                    upper_bounds, np.partition(distances, k - 1, axis=1)[:, k - 1], out=upper_bounds
                )
            is_pending &= (candidate_rank > max_rank) & (lower_bounds <= upper_bounds[:, None])
            max_rank *= 3
            # If these candidates are unlikely to resolve a query, leave it to the next round, which
            # starts from its current upper bound.
            should_refine = (
                (lower_bounds[:, -1] > _MIN_BOUND_RATIO_TO_REFINE * upper_bounds)
                | is_exhaustive
                | (max_rank <= 3 * first_pass_size)
                | np.isinf(upper_bounds)
            )
            is_pending &= should_refine[:, None]
        is_resolved = (lower_bounds[:, -1] > upper_bounds) | is_exhaustive
        rows, columns = np.nonzero(
            is_resolved[:, None] & (distances <= upper_bounds[:, None]) & np.isfinite(distances)
        )
        links = NeighborLinks(
            query_index[rows], candidate_index[rows, columns], distances[rows, columns]
        )
        return links, is_resolved

    def _query_candidates(
        self, query_index: IndexArray, upper_bounds: FloatArray, candidate_count: int
    ) -> tuple[FloatArray, IndexArray]:
        """Return ascending lower bounds and their tracks, both of shape (n_queries, candidate_count).

        The lower bound is infinite where the tree has no more tracks within the largest upper bound.
        """
        tolerances = self._key_errors[query_index] * 2
        radius = (upper_bounds + tolerances).max() * (
            1 + 2 * _LOWER_BOUND_RELATIVE_TOLERANCE
        ) + _DISTANCE_EPSILON
        key_distances, tree_point_index = self._index.kd_tree.query(
            self._query_keys[query_index],
            np.arange(candidate_count) + 1,
            p=np.inf,
            distance_upper_bound=radius,
            workers=choose_worker_count(len(query_index)),
        )
        lower_bounds = key_distances * (1 - _LOWER_BOUND_RELATIVE_TOLERANCE) - tolerances[:, None]
        return lower_bounds, self._index.leaf_order.take(tree_point_index, mode="clip")

    def _compute_distances(
        self,
        query_index: IndexArray,
        candidate_index: IndexArray,
        upper_bounds: FloatArray,
        progress: ProgressCallback,
    ) -> FloatArray:
        """Return the distance of each pair, and count its cost toward `MAX_SAMPLE_PAIRS`.

        A distance above its `upper_bounds` may be returned as infinity.
        """
        self._sample_pair_count += self._count_sample_pairs(query_index)
        _check_sample_pair_limit(self._sample_pair_count)
        return compute_sthd(
            self._query_windows,
            query_index,
            candidate_index,
            progress,
            self._index.windows,
            upper_bounds,
        )

    def _count_sample_pairs(self, query_index: IndexArray) -> float:
        """Return the estimated cost of comparing each of `query_index` with one other track."""
        windows = self._query_windows
        sizes = windows.mean_window_sizes[query_index]
        return float(sizes**2 @ windows.windows_per_track[query_index])


def _check_sample_pair_limit(sample_pair_count: float) -> None:
    if sample_pair_count > MAX_SAMPLE_PAIRS:
        raise TrackMinerError(
            "There are too many similar tracks for an exact nearest-neighbour search, which would "
            "compare more than {limit:,.0f} pairs of positions. Decrease `k` or `window_points`, or "
            "use fewer tracks.",
            limit=MAX_SAMPLE_PAIRS,
        )
