"""Reduction of many weighted candidate paths to one position and a few distinct routes.

A case is one forecast, and its alternatives are its candidate paths.

The forecast horizon is how far ahead a position is predicted. The horizon distance is the typical
displacement of a moving object in one horizon. `MotionScale` holds it, and `distance_resolution_m`,
the distance below which two positions are practically the same. Points are 3-D Cartesian positions
in meters.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...arrays.operations import compute_pairwise_squared_distances, dot, norm
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...progress import iter_slices
from .cursors import MotionScale

MAX_ROUTES = 3
"""The maximum number of routes per case."""
_MIN_ROUTE_PROBABILITY = 0.05
"""Any route but the first is omitted if it is less probable than this."""
_N_MEAN_SHIFT_ITERATIONS = 5
"""The number of steps from the densest end point toward the mode."""
_DENSITY_CHUNK_SIZE = 64
"""The number of cases whose pairwise distances are computed at once. They fit in the CPU cache."""
_SAME_ROUTE_TOLERANCE_FRACTION = 0.15
"""The maximum distance between two paths of one route, as a fraction of the larger displacement."""
_MIN_DISPLACEMENT_HORIZON_DISTANCES = 0.25
"""The lower bound of the displacement from which that tolerance is computed."""
_MIN_PREFIX_FRACTION = 1 / 3
"""A path is a prefix of another only if it covers this fraction of the other's displacement."""


class RouteGroups(NamedTuple):
    """Distinct routes, sorted by case and then by descending probability."""

    case_index: IndexArray
    """Shape (n_routes,): the case of each route."""
    vertices: PointArray
    """Shape (n_routes, n_vertices, 3): the path that represents each route."""
    member_weights: FloatArray
    """Shape (n_routes, n_alternatives): each alternative's weight, or 0 if it is not a member."""


def estimate_point_density(points: PointArray, weights: FloatArray) -> FloatArray:
    """Return the weighted kernel density at each point, among the points of the same case.

    `points` has shape (n_cases, n_points, 3), in units of the bandwidth. `weights` and the result
    have shape (n_cases, n_points). The kernel is the Cauchy kernel `1 / (1 + distance**2)`.
    """
    points = points.astype(np.float32, copy=False)
    weight_rows = weights.astype(np.float32, order="C")[:, None]
    density = np.empty(weights.shape, dtype=np.float32)
    for chunk in iter_slices(len(points), _DENSITY_CHUNK_SIZE):
        kernel = compute_pairwise_squared_distances(points[chunk], points[chunk])
        kernel += 1
        density[chunk] = (weight_rows[chunk] @ np.divide(1, kernel, out=kernel))[:, 0]
    return density


def find_density_mode(
    end_points: PointArray, weights: FloatArray, bandwidth_m: float
) -> PointArray:
    """Return the mode of each case's weighted end points, found by mean shift.

    The mean is unsuitable: at a junction it lies between the branches, where no object travels.

    Parameters
    ----------
    end_points : PointArray of shape (n_cases, n_alternatives, 3)
        The last vertex of each candidate path.
    weights : FloatArray of shape (n_cases, n_alternatives)
        The probability of each candidate path.
    bandwidth_m : float
        The bandwidth of the Cauchy kernel.

    Returns
    -------
    PointArray of shape (n_cases, 3)
    """
    origin = end_points[:, -1:]
    scaled_points = ((end_points - origin) / bandwidth_m).astype(np.float32, order="F")
    weights = weights.astype(np.float32, order="F")
    density = estimate_point_density(scaled_points, weights)
    densest_index = np.where(weights > 0, density, -1).argmax(axis=1)
    mode: FloatArray = scaled_points[np.arange(len(scaled_points)), densest_index]
    for _ in range(_N_MEAN_SHIFT_ITERATIONS):
        offsets = scaled_points - np.asfortranarray(mode)[:, None]
        kernel_weights = weights / (1 + dot(offsets, offsets)) ** 2
        weighted_sum = np.einsum("ca,cax->cx", kernel_weights, scaled_points)
        mode = weighted_sum / kernel_weights.sum(axis=1, keepdims=True)
    return origin[:, 0] + mode * np.float64(bandwidth_m)


def group_paths_into_routes(
    paths: PointArray, weights: FloatArray, position: PointArray, scale: MotionScale
) -> RouteGroups:
    """Group the candidate paths of each case into at most `MAX_ROUTES` routes, greedily.

    The first route is represented by a probable path that ends near `position`, and is warped to
    end exactly there. Each further route is represented by the most probable unassigned path, and
    is dropped if its total probability is below `_MIN_ROUTE_PROBABILITY`.

    Parameters
    ----------
    paths : PointArray of shape (n_cases, n_alternatives, n_vertices, 3)
        The candidate paths. Those of one case start at the same point.
    weights : FloatArray of shape (n_cases, n_alternatives)
        The probability of each candidate path.
    position : PointArray of shape (n_cases, 3)
        The predicted position at the end of the forecast horizon.
    scale : MotionScale
        The scale of the distance tolerances.

    Returns
    -------
    RouteGroups
    """
    case_indices = np.arange(len(paths))
    relative_paths = (paths - paths[:, :1, :1]).astype(np.float32)
    end_distance_m = norm(paths[:, :, -1] - position[:, None])
    reference_index = (weights / (scale.distance_resolution_m + end_distance_m) ** 2).argmax(axis=1)
    unassigned_weights = weights.copy()
    vertices_by_route = []
    weights_by_route = []
    for _ in range(MAX_ROUTES):
        reference_path = np.asfortranarray(relative_paths[case_indices, reference_index])
        is_member = _mark_same_route(relative_paths, reference_path, scale.horizon_distance_m)
        vertices_by_route.append(paths[case_indices, reference_index])
        weights_by_route.append(unassigned_weights * is_member)
        unassigned_weights = unassigned_weights * ~is_member
        reference_index = unassigned_weights.argmax(axis=1)
    vertices = np.stack(vertices_by_route, axis=1)
    member_weights = np.stack(weights_by_route, axis=1)

    warp_fraction = np.linspace(0, 1, paths.shape[2])[:, None] ** 2
    vertices[:, 0] += (position - vertices[:, 0, -1])[:, None] * warp_fraction

    probability = member_weights.sum(axis=-1)
    is_retained = probability >= _MIN_ROUTE_PROBABILITY
    is_retained[:, 0] = True
    case_index, route_index = np.nonzero(is_retained)
    order = np.lexsort((-probability[case_index, route_index], case_index))
    return RouteGroups(
        case_index[order],
        vertices[case_index, route_index][order],
        member_weights[case_index, route_index][order],
    )


def _mark_same_route(
    paths: PointArray, reference_path: PointArray, horizon_distance_m: float
) -> BoolArray:
    """Return whether each path follows the same route as the `reference_path` of its case.

    It does if both end at the same position, or if one ends on the other and is not much shorter.
    `paths` has shape (n_cases, n_alternatives, n_vertices, 3) and `reference_path` has shape
    (n_cases, n_vertices, 3). Both are relative to their common first vertex.
    """
    end_points = paths[:, :, -1]
    reference_end = reference_path[:, None, -1]
    min_displacement_m = np.minimum(norm(end_points), norm(reference_end))
    max_displacement_m = np.maximum(norm(end_points), norm(reference_end))
    tolerance_m = _SAME_ROUTE_TOLERANCE_FRACTION * np.maximum(
        max_displacement_m, _MIN_DISPLACEMENT_HORIZON_DISTANCES * horizon_distance_m
    )
    end_to_reference_m = _compute_min_norm(end_points[:, :, None] - reference_path[:, None])
    reference_end_to_path_m = _compute_min_norm(paths - reference_end[:, :, None])
    is_prefix = (np.minimum(end_to_reference_m, reference_end_to_path_m) <= tolerance_m) & (
        min_displacement_m >= _MIN_PREFIX_FRACTION * max_displacement_m
    )
    return is_prefix | (norm(end_points - reference_end) <= tolerance_m)


def _compute_min_norm(vectors: PointArray) -> FloatArray:
    """Return the length of the shortest of `vectors`, of shape (..., n_vectors, 3)."""
    return np.sqrt(np.einsum("...x,...x->...", vectors, vectors).min(axis=-1))
