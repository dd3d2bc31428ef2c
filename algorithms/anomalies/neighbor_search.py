"""Nearest-neighbor searches in the training data of anomaly detection, with k-d trees.

A sample is a short straight line along a track of the training data, and a spacing is the typical
length of one. Cruise speed is the median speed of a trip. A shape is the mean velocity before a fix
and after it, relative to the cruise speed; see `TravelSegments.shape`.
"""

from __future__ import annotations

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..arrays.operations import dot, norm
from ..arrays.types import FloatArray, IndexArray, PointArray
from .travel_segments import SHAPE_HORIZONS

N_NEAREST_LINES = 32
"""The number of samples in `NearestLines`. A search needs at least this many."""
_N_MOTION_NEIGHBORS = 24
"""The number of similar samples with whose speeds a segment is compared."""
_N_NEAREST_INTERRUPTIONS = 24
"""The number of stops or gaps with which each stop or gap is compared."""
_HEADING_KEY_WEIGHT = 1.5
"""The distance in spacings that is equivalent to a heading difference of one radian."""
_CRUISE_SPEED_KEY_WEIGHT = 3.0
"""The distance in spacings that is equivalent to a factor of e in cruise speed."""
_SHAPE_RADIUS_SPACINGS = 0.9
"""At a horizon of 1, the distance that is equivalent to a velocity difference of the cruise speed."""
_MIN_MANEUVER_RESIDUAL = 0.07
"""A shape that is nearer than this to a constant velocity is neither indexed nor searched for."""
_POSITION_EPS = 0.5
"""A neighbor by position may be up to 50% farther than the true one, which is much faster."""
_MOTION_EPS = 1.0
"""The same tolerance for the searches with more dimensions."""


class NearestLines(NamedTuple):
    """The samples nearest to some points."""

    sample_indices: IndexArray
    """Shape (n_points, N_NEAREST_LINES): the samples."""
    distances_m: FloatArray
    """Shape (n_points, N_NEAREST_LINES): the distance to the line of each."""
    radius_m: FloatArray
    """Shape (n_points,): the distance to the center of the farthest."""
    nearest_index: IndexArray
    """Shape (n_points,): the sample with the nearest line."""
    nearest_distance_m: FloatArray
    """Shape (n_points,): the distance to that line."""


class SimilarSamples(NamedTuple):
    """The samples that are most similar to some segments in position, heading and cruise speed."""

    key_distances: FloatArray
    """Shape (n_segments, _N_MOTION_NEIGHBORS): the dissimilarity of each in spacings, ascending."""
    sample_indices: IndexArray
    """Shape (n_segments, _N_MOTION_NEIGHBORS): the samples."""


class LineSearch:
    """A search by position over lines with `centers`, unit `directions` and `half_lengths_m`."""

    def __init__(
        self, centers: PointArray, directions: PointArray, half_lengths_m: FloatArray
    ) -> None:
        self._centers = centers
        self._directions = directions
        self._half_lengths_m = half_lengths_m
        self._tree = _build_kd_tree(centers)

    def find_nearest_lines(self, points: PointArray, is_exact: bool = False) -> NearestLines:
        """Return the lines whose centers are nearest to `points`, approximately unless `is_exact`."""
        center_distances_m, indices = self._tree.query(
            points, N_NEAREST_LINES, eps=0 if is_exact else _POSITION_EPS
        )
        along_track_m = dot(
            points[:, None] - self._centers.take(indices, axis=0),
            self._directions.take(indices, axis=0),
        )
        overshoot_m = np.maximum(np.abs(along_track_m) - self._half_lengths_m.take(indices), 0)
        squared_m2 = center_distances_m**2 - along_track_m**2 + overshoot_m**2
        distances_m = np.sqrt(np.maximum(squared_m2, 0))
        nearest = (np.arange(len(points)), distances_m.argmin(axis=1))
        return NearestLines(
            indices, distances_m, center_distances_m[:, -1], indices[nearest], distances_m[nearest]
        )

    def find_lines_within(
        self, points: PointArray, radius_m: FloatArray, max_half_length_m: float
    ) -> tuple[IndexArray, IndexArray]:
        """Return the point index and the line index of each pair within the point's `radius_m`.

        The parts of a line that are farther than `max_half_length_m` from its center may be missed.
        """
        point_index, line_index = _find_pairs(self._tree, points, radius_m + max_half_length_m)
        offsets_m = self.compute_offsets_m(points.take(point_index, axis=0), line_index)
        is_near = norm(offsets_m) <= radius_m[point_index]
        return point_index[is_near], line_index[is_near]

    def compute_offsets_m(self, points: PointArray, line_index: IndexArray) -> PointArray:
        """Return the vector to each of `points` from the nearest point of its line `line_index`."""
        offsets_m = points - self._centers.take(line_index, axis=0)
        directions = self._directions.take(line_index, axis=0)
        half_length_m = self._half_lengths_m[line_index]
        along_track_m = np.clip(dot(offsets_m, directions), -half_length_m, half_length_m)
        return offsets_m - along_track_m[:, None] * directions


class MotionSearch:
    """A search over samples by `points`, unit `directions` and `cruise_speed_mps`."""

    def __init__(
        self,
        points: PointArray,
        directions: PointArray,
        cruise_speed_mps: FloatArray,
        spacing_m: float,
    ) -> None:
        self._spacing_m = spacing_m
        self._tree = _build_kd_tree(self._compute_keys(points, directions, cruise_speed_mps))

    def find_similar_samples(
        self, points: PointArray, directions: PointArray, cruise_speed_mps: FloatArray
    ) -> SimilarSamples:
        """Return the samples that are most similar to each of `points`."""
        keys = self._compute_keys(points, directions, cruise_speed_mps)
        return SimilarSamples(*self._tree.query(keys, _N_MOTION_NEIGHBORS, eps=_MOTION_EPS))

    def _compute_keys(
        self, points: PointArray, directions: PointArray, cruise_speed_mps: FloatArray
    ) -> FloatArray:
        return np.column_stack(
            [
                points / self._spacing_m,
                _HEADING_KEY_WEIGHT * directions,
                _CRUISE_SPEED_KEY_WEIGHT * np.log(cruise_speed_mps),
            ]
        )


class ShapeSearch:
    """A search over the maneuvers of the training data, by `points` and `shapes`."""

    def __init__(self, points: PointArray, shapes: FloatArray, spacing_m: float) -> None:
        self._radii_m = _SHAPE_RADIUS_SPACINGS * spacing_m * np.sqrt(SHAPE_HORIZONS)
        self._trees = []
        for index, radius_m in enumerate(self._radii_m):
            rows = np.flatnonzero(
                compute_straight_residuals(shapes[:, index]) > _MIN_MANEUVER_RESIDUAL
            )
            keys = np.hstack([points.take(rows, axis=0) / radius_m, shapes[rows, index]])
            self._trees.append(_build_kd_tree(keys))

    def compute_residuals(self, points: PointArray, shapes: FloatArray) -> FloatArray:
        """Return the distance from each of `shapes`, at `points`, to its best explanation.

        That is either a constant velocity, or a maneuver of the training data, for which the
        difference in position also counts. The result has shape (n_points, len(SHAPE_HORIZONS)).
        """
        residuals = compute_straight_residuals(shapes)
        for index, (tree, radius_m) in enumerate(zip(self._trees, self._radii_m, strict=True)):
            rows = np.flatnonzero(residuals[:, index] > _MIN_MANEUVER_RESIDUAL)
            keys = np.hstack([points[rows] / radius_m, shapes[rows, index]])
            distances, _ = tree.query(keys, eps=_MOTION_EPS)
            residuals[rows, index] = np.minimum(residuals[rows, index], distances)
        return residuals


class InterruptionSearch:
    """A search over stops or gaps at `points`, which last `duration_s`."""

    def __init__(self, points: PointArray, duration_s: FloatArray) -> None:
        self._tree = _build_kd_tree(points)
        # The tree gives a missing neighbor the index `len(points)`, which selects the appended 0.
        self._padded_duration_s = np.append(duration_s, 0)

    def find_nearest(self, points: PointArray) -> tuple[FloatArray, FloatArray]:
        """Return the distances in metres and the durations in seconds of those nearest to `points`.

        Both have shape (n_points, _N_NEAREST_INTERRUPTIONS). A missing neighbor has infinity and 0.
        """
        distances_m, row_indices = self._tree.query(points, _N_NEAREST_INTERRUPTIONS)
        return distances_m, self._padded_duration_s[row_indices]

    def find_within(
        self, points: PointArray, radius_m: FloatArray
    ) -> tuple[IndexArray, IndexArray]:
        """Return the point index and the row index of each pair within the point's `radius_m`."""
        return _find_pairs(self._tree, points, radius_m)


def compute_straight_residuals(shapes: FloatArray) -> FloatArray:
    """Return the distance from each of `shapes` to the nearest shape with a constant velocity."""
    return norm(shapes[..., 2:] - shapes[..., :2]).astype(np.float64) / np.sqrt(2)


def _build_kd_tree(keys: FloatArray) -> Any:
    """Return a `scipy.spatial.cKDTree` of `keys`, with the options that build fastest."""
    from scipy.spatial import cKDTree

    return cKDTree(keys, leafsize=32, balanced_tree=False, compact_nodes=False)


def _find_pairs(
    tree: Any, points: PointArray, radius_m: FloatArray
) -> tuple[IndexArray, IndexArray]:
    """Return the point index and the tree's row index of each pair within the point's `radius_m`."""
    row_lists = tree.query_ball_point(points, radius_m, return_sorted=False)
    point_index = np.repeat(np.arange(len(points)), [len(rows) for rows in row_lists])
    return point_index, np.fromiter(chain.from_iterable(row_lists), np.int64, len(point_index))
