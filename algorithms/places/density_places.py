"""The default place set, whose places adapt to their stays: a berth is small, and an anchorage large.

A place set assigns positions to numbered places. A micro-cluster is the stays in one small grid
cell, pooled into a weighted point. Its bandwidth is the standard deviation of its density kernel,
and its link distance is `LINK_DISTANCE_IN_BANDWIDTHS` times the upper bound of that bandwidth. The
spread of a stay is the median distance of its fixes from its center. `StayPoints` holds the center
and the spread of each stay. A `Space` is the Earth or a plane, and points are 3-D Cartesian
positions on it, in meters.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..arrays.operations import compute_group_centroids, dot, find_run_offsets, mark_run_starts
from ..arrays.types import IndexArray, PointArray
from ..display.summary import Summarized
from ..geometry.geodesy import Space
from ..progress import ProgressCallback, discard_progress
from ..stats.quantiles import compute_group_quantiles
from .density_clustering import LINK_DISTANCE_IN_BANDWIDTHS, MicroClusters, cluster_by_density
from .place_sets import NO_PLACE_INDEX, StayPoints

if TYPE_CHECKING:
    from scipy.spatial import cKDTree

_N_OUTLINE_SIDES = 24
"""The number of sides of the polygon around a place."""
_OUTLINE_MARGIN_IN_SPREADS = 1.5
"""The margin of an outline around its stays, as a multiple of their median spread."""
_N_CANDIDATE_MICRO_CLUSTERS = 4
"""The number of nearest micro-clusters that are tested when a point is located."""
_EMPTY_MICRO_CLUSTERS = MicroClusters(np.zeros((0, 3)), *np.zeros((7, 0)))
"""No micro-clusters: an empty `center`, and the seven other fields."""


@dataclass(frozen=True, eq=False)
class DensityPlaces(Summarized):
    """A `PlaceSet` in which each place is a group of micro-clusters from `cluster_by_density`."""

    space: Space
    """The Earth or the plane."""
    max_size_m: float | None = None
    """The maximum width of a place, if the user has set one."""
    micro_clusters: MicroClusters = _EMPTY_MICRO_CLUSTERS
    """The pooled stays from which the places were detected."""
    place_index: IndexArray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    """Shape (n_micro_clusters,): the place of each micro-cluster."""

    def __len__(self) -> int:
        return int(self.place_index.max(initial=-1)) + 1

    @cached_property
    def _center_kdtree(self) -> cKDTree:
        """A k-d tree of the centers of `micro_clusters`."""
        from scipy.spatial import cKDTree

        return cKDTree(self.micro_clusters.center, balanced_tree=False)

    def locate_points(self, points: PointArray) -> IndexArray:
        """Return each point's place: that of the nearest micro-cluster within its link distance.

        A point with no such micro-cluster gets `NO_PLACE_INDEX`.
        """
        if not len(self) or not len(points):
            return np.full(len(points), NO_PLACE_INDEX, dtype=np.int64)
        neighbor_ranks = np.arange(min(_N_CANDIDATE_MICRO_CLUSTERS, len(self.place_index))) + 1
        distance_m, candidate_index = self._center_kdtree.query(points, neighbor_ranks)
        is_in_range = (
            distance_m
            <= LINK_DISTANCE_IN_BANDWIDTHS * self.micro_clusters.max_bandwidth_m[candidate_index]
        )
        nearest_index = candidate_index[np.arange(len(points)), is_in_range.argmax(axis=1)]
        return np.where(is_in_range.any(axis=1), self.place_index[nearest_index], NO_PLACE_INDEX)

    def assign_stays(
        self, stay_points: StayPoints, progress: ProgressCallback = discard_progress
    ) -> tuple[DensityPlaces, IndexArray]:
        """Return a set with new places for the stays that lie in none, and the place index of each stay.

        New places are numbered by decreasing number of stays, and then in the order of their first stays.
        """
        stay_place_index = self.locate_points(stay_points.center)
        is_unassigned = stay_place_index == NO_PLACE_INDEX
        if not is_unassigned.any():
            return self, stay_place_index
        clustering = cluster_by_density(
            stay_points.select_rows(is_unassigned), self.max_size_m, self.space, progress
        )
        # A "label" is a new place as `cluster_by_density` numbers it.
        stay_labels = clustering.place_index[clustering.micro_cluster_index]
        first_stay_by_label = np.full(clustering.place_index.max() + 1, len(stay_labels))
        np.minimum.at(first_stay_by_label, stay_labels, np.arange(len(stay_labels)))
        n_stays_by_label = np.bincount(clustering.place_index, clustering.micro_clusters.n_stays)
        place_index_by_label = len(self) + np.argsort(
            np.lexsort((first_stay_by_label, -n_stays_by_label))
        )
        stay_place_index[is_unassigned] = place_index_by_label[stay_labels]
        places = DensityPlaces(
            self.space,
            self.max_size_m,
            self.micro_clusters.concatenate_rows(clustering.micro_clusters),
            np.append(self.place_index, place_index_by_label[clustering.place_index]),
        )
        return places, stay_place_index

    @cached_property
    def peak_points(self) -> PointArray:
        """Shape (n_places, 3): the center of the micro-cluster with the most stays in each place."""
        order = np.lexsort((-self.micro_clusters.n_stays, self.place_index))
        largest_index = order[mark_run_starts(self.place_index[order])]
        return self.space.project_to_surface(self.micro_clusters.center[largest_index])

    def compute_outlines(self) -> PointArray:
        """Return a convex polygon around each place's stays, of shape (n_places, _N_OUTLINE_SIDES, 3).

        Each side is the supporting line in one of a set of evenly spaced directions. Unless `max_size_m`
        is set, the polygon includes a margin for the movement of objects during their stays.
        """
        order = np.argsort(self.place_index, kind="stable")
        clusters = self.micro_clusters.select_rows(order)
        place_index = self.place_index[order]
        centroid = self.space.project_to_surface(
            compute_group_centroids(clusters.center, place_index, len(self))
        )
        east, north = self.space.compute_east_north_axes(centroid)
        offset = clusters.center - centroid[place_index]
        median_spread_m = compute_group_quantiles(
            clusters.spread_m, clusters.n_stays, place_index, len(self), 0.5
        )[place_index]
        margin_m = np.maximum(
            _OUTLINE_MARGIN_IN_SPREADS * median_spread_m * (self.max_size_m is None),
            clusters.enclosing_radius_m,
        )

        # The angle of each side's outward normal, counterclockwise from east.
        angle = 2 * np.pi * np.arange(_N_OUTLINE_SIDES) / _N_OUTLINE_SIDES
        east_offset_m = dot(offset, east[place_index])
        north_offset_m = dot(offset, north[place_index])
        projection_m = np.outer(east_offset_m, np.cos(angle)) + np.outer(
            north_offset_m, np.sin(angle)
        )
        side_distance_m = np.maximum.reduceat(
            projection_m + margin_m[:, None], find_run_offsets(place_index)[:-1]
        )
        # A vertex is the intersection of a side with the next. This is its coordinate along the side.
        angle_step = angle[1]
        along_side_m = (
            np.roll(side_distance_m, -1, axis=1) - side_distance_m * np.cos(angle_step)
        ) / np.sin(angle_step)
        vertex_east_m = side_distance_m * np.cos(angle) - along_side_m * np.sin(angle)
        vertex_north_m = side_distance_m * np.sin(angle) + along_side_m * np.cos(angle)
        return self.space.project_to_surface(
            centroid[:, None]
            + vertex_east_m[..., None] * east[:, None]
            + vertex_north_m[..., None] * north[:, None]
        )
