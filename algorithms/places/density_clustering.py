"""Clustering of stays around the peaks of an adaptive kernel density estimate.

1. Stays in the same small grid cell are pooled into a micro-cluster.
2. Each micro-cluster gets a kernel bandwidth from the spacing of the stays around it.
3. Each micro-cluster links to its densest neighbor, and these links lead to a peak (hill climbing).
4. Peaks that no significant density valley separates are merged.
5. Places that are parts of one residence, such as two parking spots of a house, are merged.
6. Places that are too wide are bisected.

The stay radius is the distance within which an object counts as stationary. It is a setting of each
object, and the unit of the constants named `*_IN_STAY_RADII`. The spread is measured for each stay:
it is the median distance of the stay's fixes from its center. A swinging stay is a long stay with a
large spread, as of a ship that swings around its anchor. An anchorage is an area in which several
objects have swinging stays. `StayPoints` holds the center and these properties of each stay. A
`Space` is the Earth or a plane, and points are 3-D Cartesian positions on it, in meters.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    compute_group_centroids,
    dot,
    encode_composite_key,
    factorize,
    mark_run_starts,
    norm,
)
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..geometry.geodesy import Space, is_on_earth
from ..geometry.grid import SquareGrid
from ..parallel import choose_worker_count
from ..progress import ProgressCallback
from .place_sets import PLACE_SIZE_IN_STAY_RADII, StayPoints
from .residences import mark_resident_stays, merge_residence_places

LINK_DISTANCE_IN_BANDWIDTHS = 1.5
"""Micro-clusters are linked if they are at most this many bandwidths apart."""
_N_NEIGHBORS = 12
"""The number of nearest micro-clusters, including itself, that each micro-cluster is compared with."""
_BANDWIDTH_STAY_COUNT = 4
"""The bandwidth is the distance that contains more than this many stays, within the bounds below."""
_MIN_PEAK_STAY_COUNT = _BANDWIDTH_STAY_COUNT / 2
"""A micro-cluster with a lower kernel-weighted count of stays around it is isolated."""
_MIN_BANDWIDTH_IN_STAY_RADII = 0.1
"""The lower bound on the bandwidth."""
_MIN_BANDWIDTH_M = 10.0
"""A further lower bound on the bandwidth, for geographic coordinates only."""
_MAX_BANDWIDTH_IN_STAY_RADII = 0.2
"""The upper bound on the bandwidth outside anchorages, unless the stays' spread is larger."""
_MIN_CELLS_PER_PLACE_WIDTH = 6
"""If the user has set a place size, a place of that size is at least this many micro-clusters wide."""
_PEAK_SEPARATION_IN_SPREADS = 3
"""Peaks that are closer together are merged, because the fixes of their stays overlap."""
_PEAK_SEPARATION_RANGE_IN_STAY_RADII = (0.25, 0.5)
"""The bounds on that distance."""
_ISOLATED_LINK_DISTANCE_IN_STAY_RADII = 0.6
"""An isolated micro-cluster is linked to any non-isolated one within this distance."""
_MAX_SADDLE_DENSITY_RATIO = 0.4
"""Two peaks stay separate only if the density between them falls below this fraction of the lower peak."""
_MIN_VALLEY_Z_SCORE = 2
"""That fall in density must also exceed this many standard deviations of a Poisson count."""
_ANCHOR_SPACING_IN_SPREADS = 30
"""The expected distance between anchored ships, as a multiple of the spread of their stays.

Ships anchor far apart and never twice at the same position, whereas they moor side by side.
"""
_MAX_ANCHOR_SPACING_IN_STAY_RADII = 4
"""The upper bound on that expected distance."""
_MIN_ANCHORAGE_STAY_COUNT = 3
"""The minimum number of swinging stays that make an anchorage."""
_ANCHORAGE_NEIGHBOR_RANK = 6
"""In an anchorage, the bandwidth is the distance to the neighboring micro-cluster of this rank."""
_MAX_ANCHORAGE_SIZE_IN_STAY_RADII = 20
"""The maximum width of a place in an anchorage."""
_MIN_BANDWIDTHS_PER_PLACE_WIDTH = 3
"""If the user has set a place size, a place of that size is at least this many bandwidths wide."""


@dataclass(frozen=True)
class MicroClusters(ColumnarData):
    """Stays pooled in small grid cells, so that a busy berth takes a few rows and not thousands.

    `center` has the shape (n_micro_clusters, 3), and the other fields (n_micro_clusters,).
    """

    center: PointArray
    """The centroid of the stays."""
    n_stays: FloatArray
    """The number of stays, which serves as the weight."""
    spread_m: FloatArray
    """The mean of the stays' spreads."""
    stay_radius_m: FloatArray
    """The mean of the stay radii of the stays' objects."""
    enclosing_radius_m: FloatArray
    """All the stays lie within this distance of `center`."""
    bandwidth_m: FloatArray
    """The standard deviation of the Gaussian kernel."""
    max_bandwidth_m: FloatArray
    """The upper bound that was applied to `bandwidth_m`."""
    max_place_size_m: FloatArray
    """The maximum width of a place at this position."""

    @property
    def min_peak_separation_m(self) -> FloatArray:
        """The distance within which another density peak belongs to the same place."""
        bounds_m = np.outer(_PEAK_SEPARATION_RANGE_IN_STAY_RADII, self.stay_radius_m)
        return np.clip(_PEAK_SEPARATION_IN_SPREADS * self.spread_m, *bounds_m)


class DensityClustering(NamedTuple):
    """The result of `cluster_by_density`."""

    micro_clusters: MicroClusters
    """The pooled stays."""
    micro_cluster_index: IndexArray
    """Shape (n_stays,): the micro-cluster of each stay."""
    place_index: IndexArray
    """Shape (n_micro_clusters,): the place of each micro-cluster. Places are numbered from 0."""


class _Neighbors(NamedTuple):
    """The nearest micro-clusters of each micro-cluster, in order of distance. Column 0 is itself."""

    distance_m: FloatArray
    """Shape (n_micro_clusters, n_neighbors): the distance between the centers."""
    indices: IndexArray
    """Shape (n_micro_clusters, n_neighbors): the index of the neighbor."""


def cluster_by_density(
    stay_points: StayPoints, max_size_m: float | None, space: Space, progress: ProgressCallback
) -> DensityClustering:
    """Cluster `stay_points`, which must not be empty, into places around their density peaks.

    `max_size_m` is the maximum width of a place. If it is None, that width is derived from the stay radii,
    and is larger in anchorages.
    """
    is_resident = mark_resident_stays(stay_points) & is_on_earth(space)
    # A ship does not anchor repeatedly at one position, so the spread of a resident stay is no swing.
    stay_points = replace(
        stay_points, is_swinging_at_anchor=stay_points.is_swinging_at_anchor & ~is_resident
    )
    clusters, micro_cluster_index, neighbors = _build_micro_clusters(
        stay_points, max_size_m, space, progress
    )
    progress(0.5)
    bandwidth_m = clusters.bandwidth_m[:, None]
    kernel_count = (
        clusters.n_stays[neighbors.indices]
        * np.exp(-0.5 * (neighbors.distance_m / bandwidth_m) ** 2)
    ).sum(axis=1)
    density = kernel_count / clusters.bandwidth_m**2

    # An isolated micro-cluster uses the larger bandwidth of a pair, so that it can join a nearby place.
    is_isolated = kernel_count < _MIN_PEAK_STAY_COUNT
    neighbor_bandwidth_m = clusters.bandwidth_m[neighbors.indices]
    is_linked = neighbors.distance_m <= LINK_DISTANCE_IN_BANDWIDTHS * np.where(
        is_isolated[:, None],
        np.maximum(bandwidth_m, neighbor_bandwidth_m),
        np.minimum(bandwidth_m, neighbor_bandwidth_m),
    )
    is_linked |= neighbors.distance_m <= np.where(
        is_isolated[:, None] & ~is_isolated[neighbors.indices],
        _ISOLATED_LINK_DISTANCE_IN_STAY_RADII * clusters.stay_radius_m[:, None],
        clusters.min_peak_separation_m[:, None],
    )
    # It also takes the lowest density among its links, so that it does not become the peak of that place.
    min_linked_density = np.where(is_linked, density[neighbors.indices], np.inf).min(axis=1)
    density = np.where(is_isolated, min_linked_density, density)

    # Densities are compared in single precision, so that rounding error does not break ties.
    density_rank = np.argsort(np.lexsort((kernel_count, density.astype(np.float32))))
    densest_column = np.where(is_linked, density_rank[neighbors.indices], -1).argmax(axis=1)
    peak_index = neighbors.indices[np.arange(len(clusters)), densest_column]
    # Follow the links to the peaks by pointer jumping.
    while (peak_index != (next_index := peak_index[peak_index])).any():
        peak_index = next_index

    source_index, column = np.nonzero(
        is_linked & (peak_index[:, None] != peak_index[neighbors.indices])
    )
    target_index = neighbors.indices[source_index, column]
    peak_index = _merge_peaks(
        clusters, peak_index, source_index, target_index, density, kernel_count
    )
    progress(0.9)
    place_index = factorize(peak_index)[1]
    target_index = merge_residence_places(
        stay_points, is_resident, place_index[micro_cluster_index]
    )
    place_index = _split_wide_places(
        clusters, target_index[place_index], is_size_strict=max_size_m is not None
    )
    return DensityClustering(clusters, micro_cluster_index, place_index)


def _assign_micro_clusters(
    stay_points: StayPoints, max_size_m: float | None, space: Space
) -> tuple[IndexArray, FloatArray]:
    """Return the micro-cluster index and the minimum bandwidth, in metres, of each stay.

    A micro-cluster is a grid cell. Its size is the stay's minimum bandwidth, or the spread of a swinging
    stay if that is larger, rounded down to a power of two.
    """
    min_bandwidth_m = np.maximum(
        _MIN_BANDWIDTH_IN_STAY_RADII * stay_points.stay_radius_m,
        _MIN_BANDWIDTH_M * is_on_earth(space),
    )
    if max_size_m is None:
        cell_size_m = np.maximum(
            min_bandwidth_m, stay_points.spread_m * stay_points.is_swinging_at_anchor
        )
    else:
        min_bandwidth_m = np.minimum(min_bandwidth_m, max_size_m / _MIN_CELLS_PER_PLACE_WIDTH)
        cell_size_m = min_bandwidth_m
    grid_levels = np.floor(np.log2(cell_size_m)).astype(np.int64)
    cells = np.zeros(len(stay_points), dtype=np.int64)
    for level in np.unique(grid_levels).tolist():
        is_at_level = grid_levels == level
        grid = SquareGrid(2.0**level, space)
        cells[is_at_level] = grid.find_cells_at_points(stay_points.center[is_at_level])
    return factorize(encode_composite_key(grid_levels, cells))[1], min_bandwidth_m


def _build_micro_clusters(
    stay_points: StayPoints, max_size_m: float | None, space: Space, progress: ProgressCallback
) -> tuple[MicroClusters, IndexArray, _Neighbors]:
    """Return the micro-clusters, the micro-cluster index of each stay, and their nearest neighbors."""
    from scipy.spatial import cKDTree

    cluster_index, stay_min_bandwidth_m = _assign_micro_clusters(stay_points, max_size_m, space)
    progress(0.2)
    n_stays = np.bincount(cluster_index).astype(float)
    n_clusters = len(n_stays)
    # A micro-cluster with stays of several objects is attributed to the last of them.
    object_index = np.zeros(n_clusters, dtype=np.int64)
    object_index[cluster_index] = stay_points.object_index
    min_bandwidth_m = np.bincount(cluster_index, stay_min_bandwidth_m) / n_stays
    spread_m = np.bincount(cluster_index, stay_points.spread_m) / n_stays
    swinging_fraction = np.bincount(cluster_index, stay_points.is_swinging_at_anchor) / n_stays
    stay_radius_m = np.bincount(cluster_index, stay_points.stay_radius_m) / n_stays
    center = compute_group_centroids(stay_points.center, cluster_index, n_clusters)
    enclosing_radius_m = min_bandwidth_m / 2
    np.maximum.at(
        enclosing_radius_m, cluster_index, norm(stay_points.center - center[cluster_index])
    )

    neighbor_ranks = np.arange(min(_N_NEIGHBORS, n_clusters)) + 1
    neighbors = _Neighbors(
        *cKDTree(center).query(center, neighbor_ranks, workers=choose_worker_count(n_clusters))
    )
    has_enough_stays = np.cumsum(n_stays[neighbors.indices], axis=1) > _BANDWIDTH_STAY_COUNT
    unbounded_bandwidth_m = np.where(has_enough_stays, neighbors.distance_m, np.inf).min(axis=1)
    if max_size_m is not None:
        max_bandwidth_m = np.full(n_clusters, max_size_m / _MIN_BANDWIDTHS_PER_PLACE_WIDTH)
        max_place_size_m = np.full(n_clusters, max_size_m)
    else:
        max_bandwidth_m = np.maximum(
            np.maximum(_MAX_BANDWIDTH_IN_STAY_RADII * stay_radius_m, spread_m), min_bandwidth_m
        )
        max_place_size_m = PLACE_SIZE_IN_STAY_RADII * stay_radius_m
    clusters = MicroClusters(
        center=center,
        n_stays=n_stays,
        spread_m=spread_m,
        stay_radius_m=stay_radius_m,
        enclosing_radius_m=enclosing_radius_m,
        bandwidth_m=np.clip(unbounded_bandwidth_m, min_bandwidth_m, max_bandwidth_m),
        max_bandwidth_m=max_bandwidth_m,
        max_place_size_m=max_place_size_m,
    )
    if not max_size_m:
        clusters = _adjust_for_anchorages(clusters, swinging_fraction, object_index, neighbors)
    return clusters, cluster_index, neighbors


def _adjust_for_anchorages(
    clusters: MicroClusters,
    swinging_fraction: FloatArray,
    object_index: IndexArray,
    neighbors: _Neighbors,
) -> MicroClusters:
    """Return `clusters` with larger bandwidths and place sizes in anchorages.

    A micro-cluster is in an anchorage if at least half of the nearby stays are swinging at anchor, and the
    nearby stays belong to several objects. Its bandwidth then follows the spacing of the micro-clusters.
    `swinging_fraction` and `object_index` have one element per micro-cluster.
    """
    anchor_spacing_m = swinging_fraction * np.minimum(
        _ANCHOR_SPACING_IN_SPREADS * clusters.spread_m,
        _MAX_ANCHOR_SPACING_IN_STAY_RADII * clusters.stay_radius_m,
    )
    is_nearby = neighbors.distance_m <= LINK_DISTANCE_IN_BANDWIDTHS * np.maximum(
        anchor_spacing_m[:, None], anchor_spacing_m[neighbors.indices]
    )
    n_nearby_stays = (is_nearby * clusters.n_stays[neighbors.indices]).sum(axis=1)
    n_swinging_stays = (is_nearby * (clusters.n_stays * swinging_fraction)[neighbors.indices]).sum(
        axis=1
    )
    has_other_object = (is_nearby & (object_index[neighbors.indices] != object_index[:, None])).any(
        axis=1
    )
    is_anchorage = (
        (2 * n_swinging_stays >= n_nearby_stays)
        & (n_swinging_stays >= _MIN_ANCHORAGE_STAY_COUNT)
        & has_other_object
    )
    max_anchor_spacing_m = (is_nearby * anchor_spacing_m[neighbors.indices]).max(axis=1)
    max_bandwidth_m = np.maximum(is_anchorage * max_anchor_spacing_m, clusters.max_bandwidth_m)
    neighbor_distance_m = (
        neighbors.distance_m[:, _ANCHORAGE_NEIGHBOR_RANK]
        if len(clusters) > _ANCHORAGE_NEIGHBOR_RANK
        else np.inf
    )
    anchorage_bandwidth_m = np.clip(
        np.maximum(neighbor_distance_m, clusters.spread_m), clusters.bandwidth_m, max_bandwidth_m
    )
    anchorage_size_m = _MAX_ANCHORAGE_SIZE_IN_STAY_RADII * clusters.stay_radius_m
    return replace(
        clusters,
        bandwidth_m=np.where(is_anchorage, anchorage_bandwidth_m, clusters.bandwidth_m),
        max_bandwidth_m=max_bandwidth_m,
        max_place_size_m=np.where(is_anchorage, anchorage_size_m, clusters.max_place_size_m),
    )


def _merge_peaks(
    clusters: MicroClusters,
    peak_index: IndexArray,
    source_index: IndexArray,
    target_index: IndexArray,
    density: FloatArray,
    kernel_count: FloatArray,
) -> IndexArray:
    """Return `peak_index` after merging the peaks that no significant density valley separates.

    Pairs of peaks are merged with a union-find structure, in order of decreasing saddle density. A merge
    is skipped if the merged place would extend farther from its peak than its maximum size.

    Parameters
    ----------
    clusters : MicroClusters
        The micro-clusters that all indices refer to.
    peak_index : array of shape (n_micro_clusters,)
        The micro-cluster at the peak that each micro-cluster belongs to.
    source_index, target_index : arrays of shape (n_links,)
        The two ends of each link between micro-clusters with different peaks.
    density, kernel_count : arrays of shape (n_micro_clusters,)
        The density and the kernel-weighted number of stays at each micro-cluster.
    """
    n_clusters = len(peak_index)
    # The saddle between two peaks is their densest link, where a link has the density of its lower end.
    link_density = np.minimum(density[source_index], density[target_index])
    source_peak_index = peak_index[source_index]
    target_peak_index = peak_index[target_index]
    peak_pair_keys = encode_composite_key(
        np.minimum(source_peak_index, target_peak_index),
        np.maximum(source_peak_index, target_peak_index),
    )
    order = np.lexsort((-link_density, peak_pair_keys))
    saddle_links = order[mark_run_starts(peak_pair_keys[order])]
    saddle_links = saddle_links[
        np.argsort(-link_density[saddle_links].astype(np.float32), kind="stable")
    ]

    n_stays_by_peak = np.bincount(peak_index, clusters.n_stays, n_clusters)
    max_size_by_peak_m = np.bincount(
        peak_index, clusters.n_stays * clusters.max_place_size_m, n_clusters
    ) / np.maximum(n_stays_by_peak, 1)
    radius_by_peak_m = np.zeros(n_clusters)
    np.maximum.at(radius_by_peak_m, peak_index, norm(clusters.center - clusters.center[peak_index]))
    # Lists are faster than arrays in the loop below.
    parents = list(range(n_clusters))
    densities = density.tolist()
    kernel_counts = kernel_count.tolist()
    centers = clusters.center.tolist()
    max_sizes_m = max_size_by_peak_m.tolist()
    min_separations_m = clusters.min_peak_separation_m.tolist()
    radii_m = radius_by_peak_m.tolist()

    def find_root(cluster: int) -> int:
        while parents[cluster] != cluster:
            cluster = parents[cluster]
        return cluster

    for source_peak, target_peak, saddle_density in zip(
        source_peak_index[saddle_links].tolist(),
        target_peak_index[saddle_links].tolist(),
        link_density[saddle_links].tolist(),
        strict=True,
    ):
        lower_peak, higher_peak = sorted(
            (find_root(source_peak), find_root(target_peak)), key=densities.__getitem__
        )
        relative_depth = 1 - saddle_density / densities[lower_peak]
        peak_distance_m = math.dist(centers[lower_peak], centers[higher_peak])
        has_valley = (
            relative_depth > 1 - _MAX_SADDLE_DENSITY_RATIO
            and relative_depth * math.sqrt(kernel_counts[lower_peak]) > _MIN_VALLEY_Z_SCORE
            and peak_distance_m > min_separations_m[lower_peak]
        )
        merged_radius_m = max(radii_m[higher_peak], peak_distance_m + radii_m[lower_peak])
        is_within_max_size = merged_radius_m <= max(
            max_sizes_m[lower_peak], max_sizes_m[higher_peak]
        )
        if lower_peak != higher_peak and not has_valley and is_within_max_size:
            parents[lower_peak] = higher_peak
            radii_m[higher_peak] = merged_radius_m
    return np.array([find_root(peak) for peak in peak_index.tolist()], dtype=np.int64)


def _split_wide_places(
    clusters: MicroClusters, group_index: IndexArray, is_size_strict: bool
) -> IndexArray:
    """Return the place index of each micro-cluster, after bisecting places until none is too wide.

    Each value of `group_index` starts as one place. A place is cut through its centroid, perpendicular to
    the direction of its farthest micro-cluster. With `is_size_strict`, the width includes the
    micro-clusters' enclosing radii, so that the limit holds for the individual stays.
    """
    place_index = factorize(group_index)[1]
    margin_m = clusters.enclosing_radius_m if is_size_strict else 0
    while True:
        n_places = int(place_index.max()) + 1
        centroids = compute_group_centroids(clusters.center, place_index, n_places)
        offset = clusters.center - centroids[place_index]
        extent_m = norm(offset) + margin_m
        order = np.lexsort((-extent_m, place_index))
        farthest_index = order[mark_run_starts(place_index[order])]
        max_size_m = np.bincount(
            place_index, clusters.n_stays * clusters.max_place_size_m
        ) / np.bincount(place_index, clusters.n_stays)
        can_be_split = (np.bincount(place_index) > 1) & offset[farthest_index].any(axis=1)
        needs_split = (2 * extent_m[farthest_index] > max_size_m) & can_be_split
        if not needs_split.any():
            return place_index
        is_in_far_half = dot(offset, offset[farthest_index[place_index]]) > 0
        place_index = factorize(2 * place_index + (needs_split[place_index] & is_in_far_half))[1]
