"""The silhouette coefficient and the purity of a clustering. Both exclude abnormal tracks.

An abnormal track is an outlier that is in no cluster, marked by the index `NO_CLUSTER` (-1). A
reference is a member of a cluster to which distances are measured.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    compute_offsets,
    divide_or_fill,
    find_run_offsets,
    sample_stratified_indices,
    sum_by_keys,
)
from ..arrays.types import IndexArray
from ..progress import ProgressCallback, discard_progress
from ..similarity.measures import TrackDistanceIndex
from .density_peaks import NO_CLUSTER

MAX_EXACT_SILHOUETTE_TRACKS = 600
"""With more clustered tracks, the silhouette is estimated against about this many of them."""
_SILHOUETTE_SAMPLE_SIZE = 200
"""The number of tracks whose silhouette values are averaged for the estimate."""
_MIN_REFERENCES_PER_CLUSTER = 3
"""The minimum number of members that the estimate samples from each cluster."""


def compute_silhouette(
    distance_index: TrackDistanceIndex,
    cluster_index: IndexArray,
    progress: ProgressCallback = discard_progress,
) -> float:
    """Return the mean silhouette coefficient (Rousseeuw 1987), or NaN with fewer than two clusters.

    A track's coefficient is (b - a) / max(a, b), where a is its mean distance to the other members of
    its cluster, and b that to the nearest other cluster. It is 0 for a cluster's only member. With
    more than `MAX_EXACT_SILHOUETTE_TRACKS` clustered tracks, the mean is estimated from a sample.
    """
    member_index = np.flatnonzero(cluster_index != NO_CLUSTER)
    cluster_sizes = np.bincount(cluster_index[member_index])
    member_index = member_index[argsort_stable(cluster_index[member_index])]
    if len(cluster_sizes) < 2:
        return np.nan
    scored_index = member_index
    reference_index = member_index
    if len(member_index) > MAX_EXACT_SILHOUETTE_TRACKS:
        scored_index = member_index[
            sample_stratified_indices(len(member_index), _SILHOUETTE_SAMPLE_SIZE)
        ]
        references_per_cluster = max(
            MAX_EXACT_SILHOUETTE_TRACKS // len(cluster_sizes), _MIN_REFERENCES_PER_CLUSTER
        )
        cluster_starts = compute_offsets(cluster_sizes)[:-1]
        reference_index = np.concatenate(
            [
                member_index[start + sample_stratified_indices(size, references_per_cluster)]
                for start, size in zip(cluster_starts, cluster_sizes.tolist(), strict=True)
            ]
        )
    distances = distance_index.compute_distances(
        np.repeat(scored_index, len(reference_index)),
        np.tile(reference_index, len(scored_index)),
        progress,
    ).reshape(len(scored_index), -1)
    reference_starts = find_run_offsets(cluster_index[reference_index])[:-1]
    # Shape (n_scored, n_clusters). A track is not counted as its own reference.
    mean_distances = divide_or_fill(
        np.add.reduceat(distances, reference_starts, axis=1),
        np.add.reduceat(
            scored_index[:, None] != reference_index, reference_starts, axis=1, dtype=int
        ),
        np.nan,
    )
    same_cluster_cells = (np.arange(len(scored_index)), cluster_index[scored_index])
    intra_cluster = mean_distances[same_cluster_cells]
    mean_distances[same_cluster_cells] = np.inf
    nearest_cluster = mean_distances.min(axis=1)
    coefficients = divide_or_fill(
        nearest_cluster - intra_cluster, np.maximum(intra_cluster, nearest_cluster)
    )
    return float(np.nan_to_num(coefficients).mean())


def compute_purity(cluster_index: IndexArray, label_index: IndexArray) -> float:
    """Return the fraction of tracks that have the most frequent label of their cluster.

    `label_index` holds each track's true class as an integer code. Tracks with the code -1 are ignored.

    >>> compute_purity(np.array([0, 0, 0, 1, -1]), np.array([5, 5, 6, 6, 7]))
    0.75
    """
    is_counted = (cluster_index != NO_CLUSTER) & (label_index >= 0)
    counted_cluster_index = cluster_index[is_counted]
    track_count = is_counted.sum()
    # The nonzero cells of the contingency table, sorted by cluster, and one track of each.
    cell_track_index, cell_counts = sum_by_keys(
        np.ones(track_count), counted_cluster_index, label_index[is_counted]
    )
    cluster_starts = find_run_offsets(counted_cluster_index[cell_track_index])[:-1]
    majority_count = np.maximum.reduceat(cell_counts, cluster_starts).sum()
    return float(divide_or_fill(majority_count, track_count, np.nan))
