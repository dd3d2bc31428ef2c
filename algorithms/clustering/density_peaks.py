"""The decision graph of STTCA, a variant of density peak clustering, and assignment to centers.

A track's lambda is the distance to its k-th nearest neighbor, so a small lambda means a high density.
Its parent is the nearest denser track, and its delta the distance to that parent. Gamma is delta
divided by lambda, and is large for the center of a cluster.

STTCA is the method of Jiang et al. (2021). A center is the track that represents a cluster. An
abnormal track is an outlier whose lambda exceeds its limit, and the others are normal. A link is an
edge from a query `track` to one of its nearest neighbors, `other`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays.operations import divide_or_fill, mark_run_starts
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..similarity.measures import TrackDistanceIndex
from ..similarity.neighbors import NeighborLinks

NO_CLUSTER = -1
"""The cluster index, or center index, of an abnormal track."""
MIN_DISTINCT_PEAK_GAMMA = 3.0
"""The gamma from which a track is a distinct density peak without further evidence."""
_VOTING_ROUNDS = 3
"""The number of times that every member moves to the majority cluster of its neighbors."""
_FALLBACK_LAMBDA_M = 1e-3
"""The divisor for gamma if every track has a lambda of 0."""


@dataclass(frozen=True, eq=False)
class DensityPeaks:
    """The decision graph of a set of tracks."""

    lambda_m: FloatArray
    """Shape (n_tracks,): the distance to the k-th nearest track."""
    delta_m: FloatArray
    """Shape (n_tracks,): the distance to the parent; for the densest track, to the farthest track."""
    parent_index: IndexArray
    """Shape (n_tracks,): the nearest track that is earlier in `lambda_order`; for the first, itself."""
    links: NeighborLinks
    """The links from each track to the neighbors within its lambda."""
    k: int
    """The number of neighbors that defines lambda."""

    @cached_property
    def lambda_order(self) -> IndexArray:
        """The track indices by ascending lambda, with ties in track order."""
        return np.argsort(self.lambda_m, kind="stable")

    @cached_property
    def gamma(self) -> FloatArray:
        """Delta divided by lambda. For duplicates, whose lambda is 0, by the least positive lambda."""
        positive_lambda_m = self.lambda_m[self.lambda_m > 0]
        min_lambda_m = positive_lambda_m.min() if len(positive_lambda_m) else _FALLBACK_LAMBDA_M
        return divide_or_fill(self.delta_m, np.maximum(self.lambda_m, min_lambda_m))

    def reassign_abnormal_parents(self, is_abnormal: BoolArray) -> DensityPeaks:
        """Return a graph in which each abnormal parent is replaced by its nearest normal ancestor.

        A normal track can have an abnormal parent if the lambda limits differ between tracks. Its
        delta becomes the largest along the skipped links. The densest normal track becomes the root.
        """
        normal_index = self.lambda_order[~is_abnormal[self.lambda_order]]
        if not len(normal_index):
            return self
        parent_index = self.parent_index.copy()
        delta_m = self.delta_m.copy()
        root_index = normal_index[0]
        parent_index[[self.lambda_order[0], root_index]] = root_index
        while (has_abnormal_parent := is_abnormal[parent_index]).any():
            max_delta_m = np.maximum(delta_m, delta_m[parent_index])
            delta_m[has_abnormal_parent] = max_delta_m[has_abnormal_parent]
            parent_index[has_abnormal_parent] = parent_index[parent_index[has_abnormal_parent]]
        return replace(self, parent_index=parent_index, delta_m=delta_m)

    def assign_to_centers(self, is_center: BoolArray, is_abnormal: BoolArray) -> IndexArray:
        """Return each track's center: the first along its chain of parents, or else `NO_CLUSTER`.

        The root of the graph counts as a center, and only abnormal tracks get `NO_CLUSTER`.
        """
        center_index = np.where(is_center, np.arange(len(self.lambda_m)), self.parent_index)
        # Pointer jumping: each iteration halves the remaining chains.
        while (center_index != (ancestor_index := center_index[center_index])).any():
            center_index = ancestor_index
        return np.where(is_abnormal, NO_CLUSTER, center_index)

    def reassign_by_majority_vote(self, center_index: IndexArray) -> IndexArray:
        """Return `center_index` after each member has moved to the majority cluster of its neighbors.

        On the sparse edge of a cluster, the nearest denser track often belongs to an adjacent cluster.
        Centers and abnormal tracks do not move.
        """
        center_index = center_index.copy()
        voting_links = self.links.select_rows(
            (center_index[self.links.other] != NO_CLUSTER)
            & (center_index[self.links.track] != NO_CLUSTER)
            & (center_index[self.links.track] != self.links.track)
        )
        for _ in range(_VOTING_ROUNDS):
            track_index, majority_center_index = voting_links.find_majority_clusters(
                center_index, self.lambda_m
            )
            center_index[track_index] = majority_center_index
        return center_index

    def flag_suspicious_tracks(self, cluster_index: IndexArray) -> BoolArray:
        """Return, for each track, whether a member of another cluster lies within its lambda."""
        return self.links.has_neighbor_in_other_cluster(cluster_index, cluster_index)


def compute_density_peaks(
    distance_index: TrackDistanceIndex, k: int, progress: ProgressCallback = discard_progress
) -> DensityPeaks:
    """Return the decision graph of the tracks in `distance_index`.

    If there are fewer than `k` other tracks, lambda is the distance to the farthest one.
    """
    track_count = distance_index.n_tracks
    track_index = np.arange(track_count)
    k = max(min(k, track_count - 1), 1)
    links = distance_index.find_neighbors(
        track_index, k, progress=create_subprogress(progress, 0, 0.8)
    )
    lambda_m = np.zeros(track_count)
    lambda_m[links.track] = links.distance  # The last link of each track is its farthest.
    density_rank = np.argsort(np.argsort(lambda_m, kind="stable"))

    # Most tracks have a denser track among their neighbors. Only the others need a second search.
    denser_links = links.select_rows(density_rank[links.other] < density_rank[links.track])
    local_peak_index = np.setdiff1d(track_index[density_rank > 0], denser_links.track)
    local_peak_links = distance_index.find_neighbors(
        local_peak_index,
        k=1,
        track_rank=density_rank,
        progress=create_subprogress(progress, 0.8, 0.98),
    )
    delta_m = np.zeros(track_count)
    parent_index = track_index.copy()
    for candidates in (denser_links, local_peak_links):
        # Of equally near candidates, the densest is the parent.
        candidates = candidates.select_rows(
            np.lexsort((density_rank[candidates.other], candidates.distance, candidates.track))
        )
        parent_links = candidates.select_rows(mark_run_starts(candidates.track))
        delta_m[parent_links.track] = parent_links.distance
        parent_index[parent_links.track] = parent_links.other
    if track_count:
        densest_index = density_rank.argmin()
        delta_m[densest_index] = distance_index.compute_distances(
            np.full(track_count, densest_index), track_index, create_subprogress(progress, 0.98, 1)
        ).max()
    return DensityPeaks(lambda_m, delta_m, parent_index, links, k)
