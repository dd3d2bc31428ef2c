"""The overlap between the home ranges of different objects, estimated by point sampling.

A range is the area in which one object spends a fraction of its time, and that fraction is its
level. `RangeRings` holds the polygon rings of all ranges. `Zones` holds polygons as edges, for the
point-in-polygon test.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from ..arrays.operations import (
    INVERSE_GOLDEN_RATIO,
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    find_run_offsets,
    norm,
)
from ..arrays.types import FloatArray, IndexArray
from ..data.zones import Zones, find_containing_polygons
from ..errors import TrackMinerError
from ..geometry.equal_area import EqualAreaProjections
from ..progress import ProgressCallback, discard_progress
from .contours import RangeRings

MAX_OVERLAP_PAIRS = 500_000
"""The approximate limit on the pairs of ranges whose bounding circles intersect."""
_LEVEL_SEPARATION_M = 1e9
"""The distance between levels along the fourth axis of the KD-tree."""
_N_SCAN_LINES = 300
"""The number of horizontal lines across a range on which its sample points lie."""
_MIN_SAMPLES_PER_RANGE = 100
"""The lower limit on the sample points in one range."""
_MAX_SAMPLES_PER_RANGE = 5000
"""The upper limit on the sample points in one range."""
_SAMPLE_BUDGET = 4_000_000
"""The target number of point-in-polygon tests for all pairs together."""


class RangeOverlaps(NamedTuple):
    """The pairs of ranges that have the same level and overlap."""

    range_index_a: IndexArray
    """Shape (n_pairs,): the pair's lower range index."""
    range_index_b: IndexArray
    """Shape (n_pairs,): the pair's higher range index."""
    area_m2: FloatArray
    """Shape (n_pairs,): the area of the intersection."""


def estimate_overlap_areas(
    rings: RangeRings,
    projections: EqualAreaProjections,
    area_m2: FloatArray,
    n_levels: int,
    progress: ProgressCallback,
) -> RangeOverlaps:
    """Estimate the intersection area of each pair of ranges that have the same level.

    Sample points are spread evenly over the smaller range, and tested against the larger.

    Parameters
    ----------
    rings : RangeRings
        The polygons. Range `i` belongs to object `i // n_levels` and to level `i % n_levels`.
    projections : EqualAreaProjections
        The projection of each object, in which its `rings` are defined.
    area_m2 : ndarray of shape (n_ranges,)
        The area of each range.
    n_levels : int
        The number of ranges per object.
    progress : callable
        Receives the completed fraction.

    Returns
    -------
    RangeOverlaps
        The pairs whose estimated intersection is not empty.
    """
    # Edge i runs from vertex i to the next vertex of its ring.
    edge_range_index = np.repeat(rings.range_index, np.diff(rings.offsets))
    edge_offsets = compute_offsets(np.bincount(edge_range_index, minlength=len(area_m2)))
    edge_end_xy = rings.xy[rings.next_vertex_index]
    smaller_range_index, larger_range_index = _find_candidate_pairs(
        rings.xy, edge_range_index, projections, area_m2, n_levels
    )
    n_pairs = len(smaller_range_index)
    n_samples = int(
        np.clip(_SAMPLE_BUDGET / max(n_pairs, 1), _MIN_SAMPLES_PER_RANGE, _MAX_SAMPLES_PER_RANGE)
    )

    sampled_range_index, pair_row_index = np.unique(smaller_range_index, return_inverse=True)
    sample_points = np.empty((len(sampled_range_index), n_samples, 3))
    for row_index, range_index in enumerate(sampled_range_index.tolist()):
        progress(0.3 * row_index / len(sampled_range_index))
        edges = slice(edge_offsets[range_index], edge_offsets[range_index + 1])
        sample_xy = _sample_polygon_interior(rings.xy[edges], edge_end_xy[edges], n_samples)
        sample_points[row_index] = projections.to_cartesian(
            sample_xy, np.full(n_samples, range_index // n_levels)
        )

    inside_fraction = np.zeros(n_pairs)
    zero_index = np.zeros(1, dtype=np.int64)
    for start_pair, stop_pair in itertools.pairwise(find_run_offsets(larger_range_index).tolist()):
        progress(0.3 + 0.7 * start_pair / n_pairs)
        range_index = larger_range_index[start_pair]
        edges = slice(edge_offsets[range_index], edge_offsets[range_index + 1])
        # All rings of the larger range form one polygon, under the even-odd rule.
        larger_range = Zones(
            start=rings.xy[edges],
            end=edge_end_xy[edges],
            polygon=zero_index.repeat(edges.stop - edges.start),
            zone=zero_index,
            names=zero_index,
        )
        points = sample_points[pair_row_index[start_pair:stop_pair]].reshape(-1, 3)
        inside_point_index = find_containing_polygons(
            projections.project_points(points, np.full(len(points), range_index // n_levels)),
            larger_range,
            discard_progress,
        )[0]
        inside_counts = np.bincount(
            inside_point_index // n_samples, minlength=stop_pair - start_pair
        )
        inside_fraction[start_pair:stop_pair] = inside_counts / n_samples

    has_overlap = inside_fraction > 0
    return RangeOverlaps(
        np.minimum(smaller_range_index, larger_range_index)[has_overlap],
        np.maximum(smaller_range_index, larger_range_index)[has_overlap],
        (inside_fraction * area_m2[smaller_range_index])[has_overlap],
    )


def _find_candidate_pairs(
    vertex_xy: FloatArray,
    vertex_range_index: IndexArray,
    projections: EqualAreaProjections,
    area_m2: FloatArray,
    n_levels: int,
) -> tuple[IndexArray, IndexArray]:
    """Return the pairs of ranges that have the same level and intersecting bounding circles.

    The first array has each pair's range with the smaller `area_m2`. The second has the other
    range, and is sorted.
    """
    from scipy.spatial import cKDTree

    first_vertex_index = find_run_offsets(vertex_range_index)[:-1]
    range_index = vertex_range_index[first_vertex_index]
    min_xy = np.minimum.reduceat(vertex_xy, first_vertex_index)
    max_xy = np.maximum.reduceat(vertex_xy, first_vertex_index)
    centers = projections.to_cartesian((min_xy + max_xy) / 2, range_index // n_levels)
    radius_m = norm(max_xy - min_xy) / 2
    coordinates = np.column_stack([centers, range_index % n_levels * _LEVEL_SEPARATION_M])
    tree = cKDTree(coordinates)
    # A search within twice a circle's radius finds every circle that intersects it and is no larger.
    if (
        len(coordinates)
        and tree.query_ball_point(coordinates, 2 * radius_m, return_length=True).sum()
        > 4 * MAX_OVERLAP_PAIRS
    ):
        raise TrackMinerError(
            "More than {max_pairs:,} pairs of home ranges may overlap, which exceeds the limit. "
            "Skip the output `overlap`, or use fewer objects.",
            max_pairs=MAX_OVERLAP_PAIRS,
        )
    neighbor_lists = [
        tree.query_ball_point(query_point, 2 * query_radius_m)
        for query_point, query_radius_m in zip(coordinates, radius_m, strict=True)
    ]
    neighbor_counts = np.array(list(map(len, neighbor_lists)), dtype=np.int64)
    query_index = compute_group_index(compute_offsets(neighbor_counts))
    neighbor_index = np.array(
        [neighbor for neighbors in neighbor_lists for neighbor in neighbors], dtype=np.int64
    )
    # Each pair is retained once: from the query of its larger circle.
    is_neighbor_smaller = (radius_m[neighbor_index] < radius_m[query_index]) | (
        (radius_m[neighbor_index] == radius_m[query_index]) & (neighbor_index < query_index)
    )
    is_candidate = is_neighbor_smaller & (
        norm(centers[query_index] - centers[neighbor_index])
        <= radius_m[query_index] + radius_m[neighbor_index]
    )
    range_index_a = range_index[query_index[is_candidate]]
    range_index_b = range_index[neighbor_index[is_candidate]]
    smaller_range_index, larger_range_index = np.where(
        area_m2[range_index_a] < area_m2[range_index_b],
        (range_index_a, range_index_b),
        (range_index_b, range_index_a),
    )
    order = np.argsort(larger_range_index, kind="stable")
    return smaller_range_index[order], larger_range_index[order]


def _sample_polygon_interior(
    edge_start_xy: FloatArray, edge_end_xy: FloatArray, n_samples: int
) -> FloatArray:
    """Return points of shape (n_samples, 2) that are spread evenly inside a polygon.

    The edges have shape (n_edges, 2). The points are distributed along the parts of horizontal
    scan lines that lie inside the polygon. If no line crosses it, its vertices are returned.
    """
    start_x, start_y = edge_start_xy.T
    line_y = np.linspace(start_y.min(), start_y.max(), 2 * _N_SCAN_LINES + 1)[1::2]
    start_line_index, stop_line_index = line_y.searchsorted(
        np.sort([start_y, edge_end_xy[:, 1]], axis=0)
    )
    # These two arrays have one element for each crossing of a scan line and an edge.
    line_index = concatenate_ranges(start_line_index, stop_line_index)
    edge_index = compute_group_index(compute_offsets(stop_line_index - start_line_index))
    if not len(line_index):
        return edge_start_xy[np.arange(n_samples) % len(edge_start_xy)]
    delta_x, delta_y = (edge_end_xy - edge_start_xy)[edge_index].T
    crossing_x = (
        start_x[edge_index] + (line_y[line_index] - start_y[edge_index]) * delta_x / delta_y
    )

    # Along each line, consecutive pairs of crossings delimit the chords inside the polygon.
    order = np.lexsort((crossing_x, line_index))
    chord_start_x, chord_end_x = crossing_x[order].reshape(-1, 2).T
    chord_y = line_y[line_index[order[::2]]]
    cumulative_length_m = np.cumsum(chord_end_x - chord_start_x)
    # The jitter keeps the points of different lines from aligning vertically.
    sample_index = np.arange(n_samples)
    jitter = sample_index**2 * INVERSE_GOLDEN_RATIO % 1
    sample_distance_m = (sample_index + jitter) / n_samples * cumulative_length_m[-1]
    chord_index = cumulative_length_m.searchsorted(sample_distance_m)
    sample_x = chord_end_x[chord_index] - (cumulative_length_m[chord_index] - sample_distance_m)
    return np.column_stack([sample_x, chord_y[chord_index]])
