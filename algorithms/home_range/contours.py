"""The polygon rings of home ranges, and their extraction from grids by marching squares.

A home range is the area in which one object spends a given fraction of its time. A square joins the
centers of four adjacent grid cells, and a segment is the part of a contour within one square.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.graphs import label_connected_components
from ..arrays.operations import (
    compute_offsets,
    concatenate_ranges,
    find_in_sorted,
    find_run_offsets,
    find_unique_values,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray

_SQUARE_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
"""The x and y of a square's corners, counterclockwise. Edge k runs from corner k to the next."""
_MIN_CORNER_DISTANCE = 1e-3
"""The minimum distance from a vertex to a corner, in cells, so that rings do not touch."""
_WITHIN_GRID_CONNECTIVITY = np.pad(
    np.array([[(0, 1, 0), (1, 1, 1), (0, 1, 0)]], dtype=bool), ((1, 1), (0, 0), (0, 0))
)
"""Shape (3, 3, 3): connects a cell to its four neighbors, but not to other grids of the stack."""
_MIN_VALUE_DIFFERENCE = 1e-300
"""Prevents a division by zero between two cells of equal value."""


@dataclass(frozen=True)
class RangeRings:
    """The rings of home range polygons, each in the planar projection of its object.

    Outer rings run counterclockwise, and holes clockwise. The first vertex is not repeated.
    """

    xy: FloatArray
    """Shape (n_vertices, 2): the vertices. Ring `i` is `xy[offsets[i]:offsets[i + 1]]`."""
    offsets: IndexArray
    """Shape (n_rings + 1,): where each ring starts in `xy`."""
    range_index: IndexArray
    """Shape (n_rings,): the home range, ascending. Each outer ring is followed by its holes."""

    @classmethod
    def concatenate_rings(cls, parts: list[RangeRings]) -> RangeRings:
        """Return the rings of all `parts`, stably sorted by `range_index`."""
        empty_index = np.zeros(0, dtype=np.int64)
        vertex_counts = np.concatenate([empty_index, *(np.diff(part.offsets) for part in parts)])
        range_index = np.concatenate([empty_index, *(part.range_index for part in parts)])
        order = np.argsort(range_index, kind="stable")
        offsets = compute_offsets(vertex_counts[order])
        destination_starts = np.empty(len(range_index), dtype=np.int64)
        destination_starts[order] = offsets[:-1]
        xy = np.empty((offsets[-1], 2))
        n_copied_rings = 0
        for part in parts:
            ring_starts = destination_starts[
                n_copied_rings : n_copied_rings + len(part.range_index)
            ]
            xy[concatenate_ranges(ring_starts, ring_starts + np.diff(part.offsets))] = part.xy
            n_copied_rings += len(part.range_index)
        return cls(xy, offsets, range_index[order])

    def select_rings(self, ring_index: IndexArray) -> RangeRings:
        """Return the rings in `ring_index`, in that order."""
        start_index = self.offsets[ring_index]
        stop_index = self.offsets[ring_index + 1]
        return RangeRings(
            self.xy.take(concatenate_ranges(start_index, stop_index), axis=0),
            compute_offsets(stop_index - start_index),
            self.range_index[ring_index],
        )

    @property
    def next_vertex_index(self) -> IndexArray:
        """For each vertex, the index of the next vertex on its ring."""
        next_index = np.arange(len(self.xy)) + 1
        next_index[self.offsets[1:] - 1] = self.offsets[:-1]
        return next_index

    @property
    def signed_areas(self) -> FloatArray:
        """The area of each ring by the shoelace formula, which is negative for a hole."""
        x, y = self.xy.T
        next_x, next_y = self.xy.take(self.next_vertex_index, axis=0).T
        return np.add.reduceat(x * next_y - next_x * y, self.offsets[:-1]) / 2

    def compute_areas(self, n_ranges: int) -> FloatArray:
        """Return the area of each of `n_ranges` ranges, without its holes."""
        # `np.bincount` returns integers for empty input, so the factor 1.0 ensures floats.
        return 1.0 * np.bincount(self.range_index, self.signed_areas, n_ranges)


def trace_contours(grids: FloatArray, thresholds: FloatArray) -> RangeRings:
    """Trace the boundary of the cells at or above a threshold in each grid, by marching squares.

    Parameters
    ----------
    grids : ndarray of shape (n_grids, n_x, n_y)
        The cell values. The cells on the border of a grid count as below the threshold.
    thresholds : ndarray of shape (n_grids,)
        The contour value of each grid.

    Returns
    -------
    RangeRings
        Rings whose coordinates are in cells, and whose `range_index` is the index of the grid.
    """
    is_inside = grids >= thresholds[:, None, None]
    is_inside[:, [0, -1]] = False
    is_inside[:, :, [0, -1]] = False
    n_x, n_y = grids.shape[1:]

    # A square joins four adjacent cells, and is identified by the flat index of its corner 0.
    # Border cells are outside, so a square that wraps into the next row or grid is empty.
    is_inside_flat = is_inside.ravel()
    corner_offsets = _SQUARE_CORNERS @ (n_y, 1)
    n_squares = len(is_inside_flat) - corner_offsets.max()
    n_inside_corners = sum(
        is_inside_flat[offset : offset + n_squares].view(np.uint8) for offset in corner_offsets
    )
    # The contour crosses the squares that have 1, 2 or 3 corners inside.
    crossed_square_index = np.flatnonzero(n_inside_corners & 3 > 0)
    is_corner_inside = is_inside_flat[crossed_square_index[:, None] + corner_offsets]

    # A contour segment has the inside on its left. It starts on an edge that leads from an inside
    # to an outside corner, and ends on the nearest preceding edge that leads inside.
    row_index, start_edge = np.divmod(
        np.flatnonzero(is_corner_inside & ~np.roll(is_corner_inside, -1, axis=1)), 4
    )
    is_previous_outside, is_opposite_outside = (
        ~is_corner_inside.ravel()[4 * row_index + (start_edge - n_back) % 4] for n_back in (1, 2)
    )
    end_edge = (
        start_edge - np.where(is_previous_outside, 1, np.where(is_opposite_outside, 2, 3))
    ) % 4
    square_index = crossed_square_index[row_index]
    next_corner_offsets = np.roll(corner_offsets, -1)
    inner_cell_index = square_index + corner_offsets[start_edge]
    outer_cell_index = square_index + next_corner_offsets[start_edge]

    # The key of an edge is twice its lower cell index, plus 1 if it runs along y. It is the same
    # in both adjacent squares, which links each segment to the next.
    edge_key_offsets = 2 * np.minimum(corner_offsets, next_corner_offsets) + (
        np.abs(corner_offsets - next_corner_offsets) == 1
    )
    segment_by_edge_key = np.empty(2 * len(is_inside_flat), dtype=np.int32)
    segment_by_edge_key[2 * square_index + edge_key_offsets[start_edge]] = np.arange(
        len(start_edge)
    )
    ring_index, order = _order_segments_by_ring(
        segment_by_edge_key[2 * square_index + edge_key_offsets[end_edge]].astype(np.int64)
    )
    inner_cell_index = inner_cell_index[order]
    outer_cell_index = outer_cell_index[order]
    start_edge = start_edge[order]

    # Each segment contributes one vertex, interpolated linearly along its start edge.
    grid_index, local_cell_index = np.divmod(inner_cell_index, n_x * n_y)
    inner_value = grids.ravel()[inner_cell_index].astype(float)
    outer_value = grids.ravel()[outer_cell_index].astype(float)
    edge_fraction = (inner_value - thresholds[grid_index]) / np.maximum(
        inner_value - outer_value, _MIN_VALUE_DIFFERENCE
    )
    edge_fraction = np.clip(edge_fraction, _MIN_CORNER_DISTANCE, 1 - _MIN_CORNER_DISTANCE)
    edge_directions = np.roll(_SQUARE_CORNERS, -1, axis=0) - _SQUARE_CORNERS
    outward_direction = edge_directions.take(start_edge, axis=0)
    xy = (
        np.column_stack(np.divmod(local_cell_index, n_y))
        + edge_fraction[:, None] * outward_direction
    )
    ring_offsets = find_run_offsets(ring_index[order])
    rings = RangeRings(xy, ring_offsets, grid_index[ring_offsets[:-1]])
    return _sort_holes_after_outer_rings(rings, is_inside, local_cell_index[ring_offsets[:-1]])


def _sort_holes_after_outer_rings(
    rings: RangeRings, is_inside: BoolArray, ring_cell_index: IndexArray
) -> RangeRings:
    """Reorder `rings` so that each outer ring is followed by its holes.

    `is_inside` has shape (n_grids, n_x, n_y). `ring_cell_index` is, for each ring, the flat index
    within its grid of an inside cell that it borders.
    """
    signed_areas = rings.signed_areas
    grids_with_holes = find_unique_values(rings.range_index[signed_areas < 0])
    if not len(grids_with_holes):
        return rings
    from scipy import ndimage

    # An outer ring and its holes border the same connected region.
    region_labels = ndimage.label(is_inside[grids_with_holes], _WITHIN_GRID_CONNECTIVITY)[0]
    region_labels = region_labels.reshape(len(grids_with_holes), -1)
    labeled_grid_index = find_in_sorted(grids_with_holes, rings.range_index)
    ring_region = np.where(
        labeled_grid_index >= 0, region_labels[labeled_grid_index, ring_cell_index], 0
    )
    return rings.select_rings(np.lexsort((-signed_areas, ring_region, rings.range_index)))


def _order_segments_by_ring(next_index: IndexArray) -> tuple[IndexArray, IndexArray]:
    """Return the ring of each segment, and an order that traverses one ring after another.

    `next_index` is the successor of each segment. The position in a ring is found by list ranking
    with pointer jumping.
    """
    n_segments = len(next_index)
    segment_index = np.arange(n_segments)
    ring_index = label_connected_components(segment_index, next_index, n_segments)
    is_last = np.zeros(n_segments, dtype=bool)
    is_last[np.unique(ring_index, return_index=True)[1]] = True
    pointer = np.where(is_last, segment_index, next_index)
    steps_to_last = (~is_last).astype(np.int64)
    while not is_last[pointer].all():
        steps_to_last = steps_to_last + steps_to_last[pointer]
        pointer = pointer[pointer]
    return ring_index, np.argsort(ring_index.astype(np.int64) * n_segments - steps_to_last)
