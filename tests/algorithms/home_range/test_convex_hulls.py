"""Tests of the vertex order and the degenerate cases of minimum convex polygons."""

import numpy as np
import pytest

from trackminer.algorithms.home_range.convex_hulls import compute_minimum_convex_polygons
from trackminer.algorithms.progress import discard_progress


def compute_hull_rings(*point_sets):
    """Return the polygons at level 1, with one object for each of `point_sets`."""
    xy = np.concatenate(point_sets, dtype=float)
    object_index = np.repeat(np.arange(len(point_sets)), list(map(len, point_sets)))
    return compute_minimum_convex_polygons(
        xy, object_index, np.ones(len(xy)), np.ones(1), discard_progress
    )


def test_compute_minimum_convex_polygons_lists_vertices_counterclockwise_from_lowest_x_then_y():
    rings = compute_hull_rings([(2, 2), (0, 2), (1, 0), (1, 1), (2, 0), (0, 0), (2, 2)])

    assert rings.xy.tolist() == [[0, 0], [2, 0], [2, 2], [0, 2]]


@pytest.mark.parametrize(
    "points", [[(1, 1)], [(1, 1), (2, 3)], [(1, 1)] * 4, [(0, 0), (2, 2), (1, 1)]]
)
def test_compute_minimum_convex_polygons_omits_object_without_area(points):
    rings = compute_hull_rings(points, [(0, 0), (1, 0), (0, 1)])

    assert rings.range_index.tolist() == [1]
