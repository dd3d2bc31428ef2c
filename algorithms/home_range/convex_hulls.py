"""Minimum convex polygons: the convex hulls of the fixes nearest to each object's center.

A range is the area in which one object spends a fraction of its time, and that fraction is its
level. `RangeRings` holds the polygon rings of all ranges.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..arrays.operations import compute_offsets, find_run_offsets, norm, partition_by_cost
from ..arrays.types import FloatArray, IndexArray
from ..parallel import map_in_threads
from ..progress import ProgressCallback
from ..stats.quantiles import compute_group_quantiles
from .contours import RangeRings

_HULL_OVERHEAD_FIXES = 200
"""The fixed cost of one object's hulls, as a number of fixes. It keeps batches short enough to cancel."""
_FIXES_PER_BATCH = 50_000
"""The approximate amount of work that a thread receives at once."""


def compute_minimum_convex_polygons(
    xy: FloatArray,
    object_index: IndexArray,
    weight: FloatArray,
    levels: FloatArray,
    progress: ProgressCallback,
) -> RangeRings:
    """Return the minimum convex polygon of each object at each level.

    Parameters
    ----------
    xy : ndarray of shape (n_fixes, 2)
        The position of each fix in metres, relative to the center of its object.
    object_index : ndarray of shape (n_fixes,)
        The object of each fix, in ascending order.
    weight : ndarray of shape (n_fixes,)
        The weight of each fix.
    levels : ndarray of shape (n_levels,)
        The fractions of an object's weight that the polygons contain.
    progress : callable
        Receives the completed fraction.

    Returns
    -------
    RangeRings
        Rings whose `range_index` is `object_index * n_levels + level_index`. A polygon with no
        area is omitted.
    """
    object_offsets = find_run_offsets(object_index)

    def compute_batch_hulls(batch: slice) -> RangeRings:
        fix_slice = slice(object_offsets[batch.start], object_offsets[batch.stop])
        rings = _compute_level_hulls(
            xy[fix_slice], object_index[fix_slice] - batch.start, weight[fix_slice], levels
        )
        return replace(rings, range_index=rings.range_index + batch.start * len(levels))

    batches = partition_by_cost(np.diff(object_offsets) + _HULL_OVERHEAD_FIXES, _FIXES_PER_BATCH)
    return RangeRings.concatenate_rings(
        list(map_in_threads(compute_batch_hulls, batches, progress))
    )


def _compute_level_hulls(
    xy: FloatArray, object_index: IndexArray, weight: FloatArray, levels: FloatArray
) -> RangeRings:
    """Return the minimum convex polygons of one batch, whose objects are numbered from 0."""
    center_distance_m = norm(xy).round(3)  # Distances that agree to the millimeter are ties.
    n_objects = object_index.max(initial=-1) + 1
    radii_m = compute_group_quantiles(center_distance_m, weight, object_index, n_objects, levels)
    object_offsets = find_run_offsets(object_index).tolist()
    rings = []
    range_indices = []
    for object_number, (start, stop) in enumerate(pairwise(object_offsets)):
        for level_index, radius_m in enumerate(radii_m[:, object_number]):
            ring = _compute_convex_hull(xy[start:stop][center_distance_m[start:stop] <= radius_m])
            if len(ring):
                rings.append(ring)
                range_indices.append(object_number * len(levels) + level_index)
    return RangeRings(
        np.concatenate([np.zeros((0, 2)), *rings]),
        compute_offsets([len(ring) for ring in rings]),
        np.array(range_indices, dtype=np.int64),
    )


def _compute_convex_hull(xy: FloatArray) -> FloatArray:
    """Return the hull's vertices, counterclockwise from the one with the lowest x, then y.

    The result is empty if the points `xy`, of shape (n_points, 2), enclose no area.
    """
    if len(xy) < 3:
        return xy[:0]
    from scipy.spatial import ConvexHull, QhullError

    try:
        vertices = xy[ConvexHull(xy).vertices]
    except QhullError:  # The points are collinear or coincident.
        return xy[:0]
    first_index = np.lexsort(vertices.T[::-1])[0]
    return np.concatenate([vertices[first_index:], vertices[:first_index]])
