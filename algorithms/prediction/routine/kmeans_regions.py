"""Regions from k-means clustering of the distinct positions (Hu, Zhu and Ma 2017).

A region is the set of positions that are nearest to one cluster center. Points are 3-D Cartesian
positions in meters.
"""

from __future__ import annotations

import warnings

import numpy as np

from ...arrays.operations import (
    argsort_stable,
    find_first_occurrences,
    find_run_offsets,
    mark_run_starts,
    subsample_indices,
)
from ...arrays.types import FloatArray, IndexArray, PointArray
from ...data.tracks import Tracks
from ...geometry.geodesy import is_on_earth
from ...progress import ProgressCallback, discard_progress, iter_slices

_SAMPLE_SIZE = 30_000
"""The number of points on which the centers are initialized, for fewer than 100 clusters."""
_MAX_ITERATIONS = 300
"""The maximum number of iterations of Lloyd's algorithm, on the sample and on all points."""
_RELATIVE_TOLERANCE = 1e-5
"""Iteration stops when the centers' squared shifts sum to at most this fraction of the total variance."""
_MAX_DISTANCES_PER_BATCH = 200_000
"""The number of point-to-center distances that are computed between two progress reports."""


def hash_positions(tracks: Tracks) -> IndexArray:
    """Return a 64-bit hash of each fix's x and y, which serves as a key for its exact position."""
    # Adding 0.0 converts -0.0 to 0.0, which has a different bit pattern.
    x_bits = (tracks.x + 0.0).view(np.uint64)
    y_bits = (tracks.y + 0.0).view(np.uint64)
    # An xorshift and a multiplication by 2**64 / golden ratio mix the bits of x before y is added.
    hashes = (x_bits ^ (x_bits >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + y_bits
    return hashes.view(np.int64)


def find_distinct_position_fixes(tracks: Tracks) -> IndexArray:
    """Return the ascending indices of the first fix at each distinct position."""
    hashes = hash_positions(tracks)
    if mark_run_starts(np.sort(hashes)).all():
        return np.arange(len(hashes))
    return np.flatnonzero(find_first_occurrences(hashes) == np.arange(len(hashes)))


def fit_kmeans_centers(
    points: PointArray, n_clusters: int, progress: ProgressCallback = discard_progress
) -> PointArray:
    """Return at most `n_clusters` centers, by k-means++ initialization and Lloyd's algorithm.

    The algorithm first converges on a sample, so that few iterations need all `points`. A cluster that
    becomes empty is dropped.
    """
    if len(points) <= n_clusters:
        return points
    from scipy.cluster.vq import kmeans2

    origin = points[0]
    points = points - origin
    sample_size = _SAMPLE_SIZE if n_clusters < 100 else 10 * n_clusters
    sample = points[subsample_indices(len(points), sample_size)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # scipy warns about empty clusters.
        centers, _ = kmeans2(sample, n_clusters, iter=1, minit="++", seed=0)
        final_tolerance = _RELATIVE_TOLERANCE * sample.var(axis=0).sum()
        for training_points, tolerance in ((sample, 0), (points, final_tolerance)):
            # One iteration per call, because scipy neither stops at convergence nor can be canceled.
            for iteration in range(_MAX_ITERATIONS):
                progress(iteration / _MAX_ITERATIONS)
                new_centers, cluster_index = kmeans2(
                    training_points, centers, iter=1, minit="matrix", check_finite=False
                )
                squared_shift = ((new_centers - centers) ** 2).sum()
                centers = new_centers[np.bincount(cluster_index, minlength=len(new_centers)) > 0]
                if squared_shift <= tolerance:
                    break
    return centers + origin


def find_nearest_centers(
    points: PointArray, centers: PointArray, progress: ProgressCallback = discard_progress
) -> IndexArray:
    """Return, for each of `points`, the index of the nearest of `centers`."""
    from scipy.cluster.vq import vq

    center_index = np.empty(len(points), dtype=np.int64)
    batch_size = _MAX_DISTANCES_PER_BATCH // max(len(centers), 1)
    for batch in iter_slices(len(points), batch_size, progress):
        origin = centers[0]
        center_index[batch] = vq(points[batch] - origin, centers - origin, check_finite=False)[0]
    return center_index


def compute_region_bounding_boxes(
    tracks: Tracks, region_index: IndexArray, centers: PointArray
) -> FloatArray:
    """Return the west, south, east and north bounds of each region's fixes, of shape (n_regions, 4).

    `region_index` holds the region of each fix. A box that crosses the antimeridian extends beyond ±180°.
    A region with no fixes gets a box of zero size at its center.
    """
    x = tracks.x
    center_x, center_y = tracks.space.coordinates(centers)
    if is_on_earth(tracks.space) and np.ptp(x) > 180:
        x = center_x[region_index] + (x - center_x[region_index] + 180) % 360 - 180
    order = argsort_stable(region_index)
    region_starts = find_run_offsets(region_index[order])[:-1]
    boxes = np.column_stack([center_x, center_y, center_x, center_y])
    bounds = [
        reduction.reduceat(coordinate, region_starts)
        for reduction in (np.minimum, np.maximum)
        for coordinate in (x[order], tracks.y[order])
    ]
    boxes[region_index[order[region_starts]]] = np.column_stack(bounds)
    return boxes
