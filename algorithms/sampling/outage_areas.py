"""The area of an outage: a sphere that holds the objects that stopped, and few that did not.

A *member* is a silence (a gap, or the end of a track) that begins with the outage, at the position of
the fix before it. A *witness* is an object that still reports in the *probe*, a short period just
after that time.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..arrays.operations import (
    norm,
    normalize_vectors,
    subsample_indices,
)
from ..arrays.types import BoolArray, IndexArray, PointArray

WITNESS_WEIGHT = 2
"""An area grows only where it gains this many members for each witness."""
_MAX_CENTER_COUNT = 12
"""The number of members that are tried as the center of an area."""
_CENTER_GRID = np.array(sorted(product(np.linspace(-0.3, 0.3, 5), repeat=2), key=np.linalg.norm))
"""The other centers, in radii from the middle of the members. Of equally good ones, the first wins."""
_MIN_CONFINED_FRACTION = 0.9
"""An outage of most objects is one of an area if that has this fraction of the members."""
_MIN_OUTSIDE_WITNESSES = 3
"""This many witnesses, and `_MIN_CONFINED_FRACTION` of all, must then be outside the area."""
_MAX_INTERIOR_IMBALANCE = 0.55
"""A point is among the members if the mean of the unit vectors toward them is at most this long."""
_MAX_SAMPLED_MEMBERS = 24
"""The number of members from which that mean is computed."""
_MAX_UNINDEXED_WITNESSES = 5000
"""A probe with more witnesses is searched with a k-d tree."""
AREA_MARGIN_FACTOR = 1.5
"""An outage reaches this multiple of the radius, which only spans the objects that were there."""


class OutageArea(NamedTuple):
    """A sphere, and the objects in it."""

    center: PointArray
    radius_m: float
    member_index: IndexArray
    """Shape (n_members,): the silences in the sphere that are members."""
    member_points: PointArray
    """Shape (n_members, 3): their positions."""
    witness_points: PointArray
    """Shape (n_witnesses, 3): the positions of the witnesses in the sphere."""

    @property
    def n_witnesses(self) -> int:
        """The number of witnesses in the sphere."""
        return len(self.witness_points)

    def mark_interior(self, points: PointArray) -> BoolArray:
        """Return whether each of `points` is in the sphere, and has members on all sides."""
        sample_index = subsample_indices(len(self.member_points), _MAX_SAMPLED_MEMBERS)
        is_interior = norm(points - self.center) <= self.radius_m
        directions = normalize_vectors(self.member_points[sample_index] - points[is_interior, None])
        is_interior[is_interior.copy()] = norm(directions.mean(axis=1)) <= _MAX_INTERIOR_IMBALANCE
        return is_interior


@dataclass(frozen=True)
class Probe:
    """The witnesses of one probe."""

    points: PointArray
    """Shape (n_witnesses, 3): their positions."""

    @cached_property
    def _kd_tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.points, balanced_tree=False, compact_nodes=False)

    def find_within(self, center: PointArray, radius_m: float) -> PointArray:
        """Return those of `points` that are within `radius_m` of `center`."""
        if len(self.points) <= _MAX_UNINDEXED_WITNESSES:
            return self.points[norm(self.points - center) <= radius_m]
        return self.points[self._kd_tree.query_ball_point(center, radius_m)]


def fit_area(
    member_index: IndexArray, member_points: PointArray, witness_points: PointArray
) -> OutageArea:
    """Return the sphere with the most members, less `WITNESS_WEIGHT` for each witness in it."""
    points = np.concatenate([member_points, witness_points])
    n_members = len(member_points)
    weights = np.where(np.arange(len(points)) < n_members, 1, -WITNESS_WEIGHT)

    def fit_best_sphere(centers: PointArray) -> OutageArea:
        distances_m = norm(points - centers[:, None])
        order = np.argsort(distances_m, axis=1)
        scores = np.where(order < n_members, np.cumsum(weights[order], axis=1), -np.inf)
        center_index, rank = np.unravel_index(scores.argmax(), scores.shape)
        radius_m = distances_m[center_index, order[center_index, rank]]
        is_inside = distances_m[center_index] <= radius_m
        is_member = is_inside[:n_members]
        return OutageArea(
            centers[center_index],
            radius_m,
            member_index[is_member],
            member_points[is_member],
            witness_points[is_inside[n_members:]],
        )

    def list_grid_centers(points: PointArray) -> PointArray:
        """Return a grid of centers around the middle of `points`, in their plane."""
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        offsets_m = points - middle
        plane_axes = np.linalg.eigh(offsets_m.T @ offsets_m)[1].T[1:]
        return middle + norm(offsets_m).max() * _CENTER_GRID @ plane_axes

    sampled_points = member_points[subsample_indices(n_members, _MAX_CENTER_COUNT)]
    area = fit_best_sphere(np.vstack([list_grid_centers(member_points), sampled_points]))
    if len(area.member_index) == n_members and not area.n_witnesses:
        return area
    return fit_best_sphere(np.vstack([list_grid_centers(area.member_points), area.center]))


def fit_confining_area(
    member_index: IndexArray, member_points: PointArray, witness_points: PointArray
) -> OutageArea | None:
    """Return the sphere that has nearly all members and nearly no witnesses, if there is one."""
    if len(witness_points) < _MIN_OUTSIDE_WITNESSES:
        return None
    # This test is much faster than the fit, and dismisses most outages of the whole feed.
    center = member_points.mean(axis=0)
    is_central = norm(witness_points - center) < np.median(norm(member_points - center))
    if is_central.mean() > 1 - _MIN_CONFINED_FRACTION:
        return None
    area = fit_area(member_index, member_points, witness_points)
    is_confining = len(area.member_index) >= _MIN_CONFINED_FRACTION * len(member_index) and (
        len(witness_points) - area.n_witnesses >= _MIN_CONFINED_FRACTION * len(witness_points)
    )
    return area if is_confining else None
