"""Self-tuning spectral clustering (Zelnik-Manor and Perona 2004) of a sample of the tracks.

An abnormal track is an outlier that is in no cluster, marked by the index `NO_CLUSTER` (-1). A
center is the track that represents a cluster. `DensityPeaks` supplies the links from each track to
its nearest neighbors, and `lambda_m`, the distance to the farthest of them. An eigengap is the
difference between consecutive eigenvalues. A density valley is a sparsely populated range between
two clusters, and its depth is in standard deviations.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np

from ..arrays.operations import (
    factorize,
    find_unique_values,
    normalize_vectors,
    sample_stratified_indices,
)
from ..arrays.types import FloatArray, IndexArray
from ..progress import ProgressCallback, create_subprogress
from ..similarity.measures import TrackDistanceIndex, compute_distance_matrix
from ..similarity.path_distance import MAX_EXACT_TRACKS
from .center_selection import compute_valley_depth
from .density_peaks import NO_CLUSTER, DensityPeaks

_LOCAL_SCALE_NEIGHBOR_RANK = 10
"""A track's local scale is the distance to this nearest neighbor, or a nearer one in a small set."""
_MIN_SCALE_LENGTH_FRACTION = 0.015
"""The minimum local scale, as a fraction of the median track length.

Tracks that are closer than this follow one path, even if they form subgroups within it.
"""
_MAX_ESTIMATED_CLUSTERS = 80
"""The largest number of clusters that the eigengap heuristic considers."""
_DEGREE_REGULARIZATION = 0.01
"""The fraction of the mean degree that is added to each degree, so that no lone track is a cluster."""
_MIN_RELATIVE_EIGENGAP = 0.3
"""An eigengap is decisive above this fraction of the drop from the first eigenvalue."""
_MIN_VALLEY_Z_SCORE = 2.3
"""Without a decisive eigengap, clusters with a shallower density valley between them are merged."""
_ASSUMED_CLUSTER_COUNT = 4
"""The number of clusters that is assumed for the local scale, before it has been estimated."""
_EPSILON = 1e-12
"""Prevents a division by zero."""


def assign_spectral_centers(
    distance_index: TrackDistanceIndex,
    peaks: DensityPeaks,
    normal_index: IndexArray,
    length_m: FloatArray,
    cluster_count: int | None,
    progress: ProgressCallback,
) -> IndexArray:
    """Cluster the tracks `normal_index`, and return each track's center, or `NO_CLUSTER`.

    A cluster's center is the medoid among its tracks of at least median length.

    Parameters
    ----------
    distance_index : TrackDistanceIndex
        The index of all tracks.
    peaks : DensityPeaks
        Its neighbor links extend the clusters from the sample to the other tracks.
    normal_index : IndexArray
        The tracks that are not abnormal.
    length_m : FloatArray of shape (n_tracks,)
        The length of each track.
    cluster_count : int or None
        The number of clusters, or None to estimate it.
    progress : callable
        Receives the completed fraction of the work.
    """
    center_index = np.full(distance_index.n_tracks, NO_CLUSTER)
    max_sample_size = max(MAX_EXACT_TRACKS, 2 * (cluster_count or 0))
    sample_index = normal_index[sample_stratified_indices(len(normal_index), max_sample_size)]
    if not len(sample_index):
        return center_index
    distances = compute_distance_matrix(
        distance_index, sample_index, create_subprogress(progress, 0, 0.7)
    )
    min_scale_m = _MIN_SCALE_LENGTH_FRACTION * float(np.median(length_m))
    labels = _cluster_distance_matrix(
        distances, min_scale_m, cluster_count, create_subprogress(progress, 0.7, 1)
    )
    for label in range(labels.max() + 1):
        member_rows = np.flatnonzero(labels == label)
        member_length_m = length_m[sample_index[member_rows]]
        candidate_rows = member_rows[member_length_m >= np.median(member_length_m)]
        distance_sums = distances[np.ix_(candidate_rows, member_rows)].sum(axis=1)
        medoid_row = candidate_rows[distance_sums.argmin()]
        center_index[sample_index[member_rows]] = sample_index[medoid_row]
    return _assign_unsampled_tracks(center_index, distance_index, peaks, normal_index)


def _cluster_distance_matrix(
    distances: FloatArray, min_scale_m: float, cluster_count: int | None, progress: ProgressCallback
) -> IndexArray:
    """Return a cluster label from 0 for each row of the square matrix `distances`.

    The rows of the leading eigenvectors of the normalized affinity matrix are grouped by Ward linkage.
    If `cluster_count` is None, it is estimated from the largest gap between eigenvalues.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.linalg import eigh

    track_count = len(distances)
    if (cluster_count or 0) >= track_count:
        return np.arange(track_count)
    if track_count < 3:
        return np.zeros(track_count, dtype=np.int64)
    half_cluster_size = track_count // (2 * (cluster_count or _ASSUMED_CLUSTER_COUNT))
    neighbor_rank = int(np.clip(half_cluster_size, 1, _LOCAL_SCALE_NEIGHBOR_RANK))
    scale_m = np.maximum(
        np.partition(distances, neighbor_rank, axis=1)[:, neighbor_rank], min_scale_m + _EPSILON
    )
    affinity = np.exp(-(distances**2) / np.outer(scale_m, scale_m)) * (1 - np.eye(track_count))
    degree = affinity.sum(axis=1)
    degree += _DEGREE_REGULARIZATION * degree.mean() + _EPSILON
    eigenvector_count = cluster_count or min(_MAX_ESTIMATED_CLUSTERS, track_count // 3) + 1
    ascending_eigenvalues, eigenvectors = eigh(
        affinity / np.sqrt(np.outer(degree, degree)),
        subset_by_index=[track_count - eigenvector_count, track_count - 1],
    )
    progress(0.5)
    eigenvalues = ascending_eigenvalues[::-1]
    label_count = cluster_count or int(np.argmax(-np.diff(eigenvalues))) + 1
    dendrogram = linkage(normalize_vectors(eigenvectors[:, -label_count:]), "ward")
    labels = factorize(fcluster(dendrogram, label_count, "maxclust"))[1]
    if cluster_count:
        return labels
    eigengap = eigenvalues[label_count - 1] - eigenvalues[label_count]
    if eigengap > _MIN_RELATIVE_EIGENGAP * (eigenvalues[0] - eigenvalues[label_count]):
        return labels
    return _merge_unseparated_clusters(distances**2, labels, create_subprogress(progress, 0.6, 1))


def _merge_unseparated_clusters(
    squared_distances: FloatArray, labels: IndexArray, progress: ProgressCallback
) -> IndexArray:
    """Merge clusters that no density valley separates. Update `labels` in place, and return it.

    A wide, continuous fan of tracks has no decisive eigengap, and is split at arbitrary positions. The
    pair with the shallowest valley is merged first, and on a tie the nearest pair.
    """
    rows_by_label = {label: np.flatnonzero(labels == label) for label in range(labels.max() + 1)}
    # For each cluster: the mean squared distance from every track to its members.
    mean_squares_by_label = {
        label: squared_distances[:, rows].mean(axis=1) for label, rows in rows_by_label.items()
    }

    def measure_separation(first_label: int, second_label: int) -> tuple[float, float]:
        """Return the valley depth and the mean squared distance between two clusters."""
        first_rows = rows_by_label[first_label]
        second_rows = rows_by_label[second_label]
        positions = mean_squares_by_label[first_label] - mean_squares_by_label[second_label]
        depth = compute_valley_depth(positions[np.append(first_rows, second_rows)], len(first_rows))
        return depth, float(mean_squares_by_label[first_label][second_rows].mean())

    separations = {pair: measure_separation(*pair) for pair in combinations(rows_by_label, 2)}
    while separations and min(separations.values())[0] < _MIN_VALLEY_Z_SCORE:
        progress(1 - len(rows_by_label) / (labels.max() + 1))
        merged_label, removed_label = min(separations, key=separations.__getitem__)
        merged_rows = np.append(rows_by_label[merged_label], rows_by_label.pop(removed_label))
        rows_by_label[merged_label] = merged_rows
        mean_squares_by_label[merged_label] = squared_distances[:, merged_rows].mean(axis=1)
        separations = {
            pair: measure_separation(*pair) if merged_label in pair else separation
            for pair, separation in separations.items()
            if removed_label not in pair
        }
    for new_label, rows in enumerate(rows_by_label.values()):
        labels[rows] = new_label
    return labels


def _assign_unsampled_tracks(
    center_index: IndexArray,
    distance_index: TrackDistanceIndex,
    peaks: DensityPeaks,
    normal_index: IndexArray,
) -> IndexArray:
    """Fill in `center_index` for the normal tracks outside the sample, in place, and return it.

    Labels propagate along the neighbor links by majority vote. A track that they do not reach is
    assigned to the nearest center.
    """
    is_unassigned = np.isin(np.arange(len(center_index)), normal_index) & (
        center_index == NO_CLUSTER
    )
    links = peaks.links
    while True:
        frontier_links = links.select_rows(
            is_unassigned[links.track] & (center_index[links.other] != NO_CLUSTER)
        )
        if not len(frontier_links):
            break
        track_index, majority_center_index = frontier_links.find_majority_clusters(
            center_index, peaks.lambda_m
        )
        center_index[track_index] = majority_center_index
        is_unassigned[track_index] = False
    unlinked_index = np.flatnonzero(is_unassigned)
    if len(unlinked_index):
        unique_center_index = find_unique_values(center_index[center_index != NO_CLUSTER])
        distances = [
            distance_index.compute_distances(unlinked_index, np.full(len(unlinked_index), index))
            for index in unique_center_index
        ]
        center_index[unlinked_index] = unique_center_index[np.argmin(distances, axis=0)]
    return center_index
