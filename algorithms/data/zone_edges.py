"""The intersections of line segments with the edges of `Zones`, found through a spatial hash."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    enumerate_within_runs,
    find_in_sorted,
    find_run_offsets,
    find_unique_values,
    mark_run_starts,
    norm,
    partition_by_cost,
    subsample_indices,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..parallel import map_in_threads
from ..progress import ProgressCallback, iter_slices
from .zones import Zones

_MAX_EDGE_PIECES = 1_000_000
"""The approximate limit on the number of pieces into which the zones' edges are subdivided."""
_PAIRS_PER_BATCH = 30_000
"""The number of pairs of a segment and an edge that are tested at once."""
_MAX_BATCH_SIZE = 30_000
"""The maximum number of segments that are tested at once."""
_LENGTH_SAMPLE_SIZE = 10_000
"""The number of segments from whose lengths the piece length is chosen."""
_MAX_REFINEMENT = 6
"""The cells of the fine grid are at most this many times smaller than those of the coarse one."""
_CELL_MARGIN = 1.001
"""Enlarges the cells, so that rounding error loses no pair of pieces."""
_KEYS_PER_COLUMN = 2**31
"""The difference between the keys of cells in adjacent columns."""


class EdgeIntersections(NamedTuple):
    """Intersections of segments with the edges of zones. Arrays have shape (n_intersections,)."""

    segment_index: IndexArray
    """The index of the segment among the tested segments."""
    edge_index: IndexArray
    """The index of the edge in `Zones.start` and `Zones.end`."""
    fraction: FloatArray
    """How far along the segment the intersection lies, from 0 to 1."""


def intersect_segments_with_edges(
    start: FloatArray, end: FloatArray, zones: Zones, progress: ProgressCallback
) -> EdgeIntersections:
    """Return the intersections of the segments from `start` to `end` with the edges of `zones`.

    `start` and `end` have shape (n_segments, 2), and are in the CRS of `zones`. A coarse `_EdgeGrid`
    selects the segments near an edge, and a fine one finds the candidates for the exact test.
    """
    pair_key_batches: list[IndexArray] = [np.zeros(0, dtype=np.int64)]
    n_edges = len(zones.start)
    vertices = np.vstack([zones.start, zones.end])
    is_candidate = np.ones(len(start), dtype=bool)
    for axis in range(2):
        coordinates = (start[:, axis], end[:, axis])
        is_candidate &= np.maximum(*coordinates) >= vertices[:, axis].min(initial=np.inf)
        is_candidate &= np.minimum(*coordinates) <= vertices[:, axis].max(initial=-np.inf)
    candidate_index = np.flatnonzero(is_candidate)
    lengths = norm(end - start)[candidate_index]
    if lengths.any():
        edge_lengths = norm(zones.end - zones.start)
        min_length = float(edge_lengths.sum()) / _MAX_EDGE_PIECES
        typical_length = np.percentile(
            lengths[subsample_indices(len(candidate_index), _LENGTH_SAMPLE_SIZE)], 75
        )
        coarse_length = max(float(typical_length), float(lengths.mean()) / 2, min_length)
        fine_length = max(
            float(np.median(edge_lengths)), coarse_length / _MAX_REFINEMENT, min_length
        )
        grid = _EdgeGrid.from_zones(zones, coarse_length)
        fine_grid = (
            _EdgeGrid.from_zones(zones, fine_length) if fine_length < coarse_length else None
        )

        def find_crossing_pairs(batch: slice) -> list[IndexArray]:
            segment_index, cell_index = grid.find_cells(start, end, candidate_index[batch])
            if fine_grid is not None:
                segment_index = segment_index[mark_run_starts(segment_index)]
                segment_index, cell_index = fine_grid.find_cells(start, end, segment_index)
            keys: list[IndexArray] = []
            for row_index, edge_index in (fine_grid or grid).iter_pairs(segment_index, cell_index):
                segments = (start.take(row_index, axis=0), end.take(row_index, axis=0))
                edges = (zones.start.take(edge_index, axis=0), zones.end.take(edge_index, axis=0))
                # Few pairs pass the first test, so the second is applied only to those.
                pair_index = np.flatnonzero(_mark_straddling(*segments, *edges))
                is_crossing = _mark_straddling(
                    *(xy.take(pair_index, axis=0) for xy in edges + segments)
                )
                keys.append((row_index[pair_index] * n_edges + edge_index[pair_index])[is_crossing])
            return keys

        batches = list(iter_slices(len(candidate_index), _MAX_BATCH_SIZE))
        for keys in map_in_threads(find_crossing_pairs, batches, progress):
            pair_key_batches += keys
    pair_keys = find_unique_values(np.concatenate(pair_key_batches))
    segment_index, edge_index = np.divmod(pair_keys, max(n_edges, 1))
    start_orientation, end_orientation = (
        _compute_orientation(zones.start[edge_index], zones.end[edge_index], points[segment_index])
        for points in (start, end)
    )
    fraction = start_orientation / (start_orientation - end_orientation)
    return EdgeIntersections(segment_index, edge_index, fraction)


@dataclass(frozen=True)
class _EdgeGrid:
    """A spatial hash of the edges of zones.

    Segments and edges are subdivided into pieces of at most `piece_length`. Two pieces can intersect
    only if their midpoints are within that length, so an edge is listed in the four cells that
    cover this distance around each of its midpoints.
    """

    piece_length: float
    """The maximum length of a piece. A cell is slightly more than twice as wide."""
    cell_keys: IndexArray
    """Shape (n_cells,): the sorted keys of the cells that list an edge."""
    offsets: IndexArray
    """Shape (n_cells + 1,): the bounds of each cell's list in `edge_index`."""
    edge_index: IndexArray
    """The lists of all cells, concatenated."""

    @classmethod
    def from_zones(cls, zones: Zones, piece_length: float) -> _EdgeGrid:
        """Index the edges of `zones`."""
        edge_index, midpoints = _split_segments(zones.start, zones.end, piece_length)
        corner_keys = _compute_cell_keys(midpoints - _CELL_MARGIN * piece_length, piece_length)
        key_offsets: IndexArray = np.array([0, 1, _KEYS_PER_COLUMN, _KEYS_PER_COLUMN + 1], np.int64)
        keys: IndexArray = (corner_keys[:, None] + key_offsets).ravel()
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        edge_index = edge_index[order // 4]
        is_new = mark_run_starts(keys, edge_index)
        offsets = find_run_offsets(keys[is_new])
        return cls(piece_length, keys[is_new][offsets[:-1]], offsets, edge_index[is_new])

    def find_cells(
        self, start: FloatArray, end: FloatArray, segment_index: IndexArray
    ) -> tuple[IndexArray, IndexArray]:
        """Return each segment in `segment_index` with each cell in which it may meet an edge."""
        piece_index, midpoints = _split_segments(
            start.take(segment_index, axis=0), end.take(segment_index, axis=0), self.piece_length
        )
        keys = _compute_cell_keys(midpoints, self.piece_length)
        is_new = mark_run_starts(keys, piece_index)
        cell_index = find_in_sorted(self.cell_keys, keys[is_new])
        return segment_index[piece_index[is_new][cell_index >= 0]], cell_index[cell_index >= 0]

    def iter_pairs(
        self, segment_index: IndexArray, cell_index: IndexArray
    ) -> Iterator[tuple[IndexArray, IndexArray]]:
        """Yield batches of segments and edges that may intersect, from the result of `find_cells`."""
        first_index = self.offsets[cell_index]
        stop_index = self.offsets[cell_index + 1]
        for batch in partition_by_cost(stop_index - first_index, _PAIRS_PER_BATCH):
            yield (
                np.repeat(segment_index[batch], (stop_index - first_index)[batch]),
                self.edge_index[concatenate_ranges(first_index[batch], stop_index[batch])],
            )


def _compute_cell_keys(points: FloatArray, piece_length: float) -> IndexArray:
    """Return the key of the cell of each of `points`. Distant cells may share a key."""
    cells = np.floor(points / (2 * _CELL_MARGIN * piece_length)).astype(np.int64)
    return cells[:, 0] * _KEYS_PER_COLUMN + cells[:, 1]


def _split_segments(
    start: FloatArray, end: FloatArray, max_length: float
) -> tuple[IndexArray, FloatArray]:
    """Split segments into equal pieces of at most `max_length`.

    Returns the segment index of each piece, and its midpoint.
    """
    piece_counts = np.maximum(np.ceil(norm(end - start) / max_length), 1).astype(np.int64)
    segment_index = compute_group_index(compute_offsets(piece_counts))
    fraction = (enumerate_within_runs(segment_index) + 0.5) / piece_counts[segment_index]
    offset = fraction[:, None] * (end - start).take(segment_index, axis=0)
    return segment_index, start.take(segment_index, axis=0) + offset


def _mark_straddling(
    line_start: FloatArray, line_end: FloatArray, start: FloatArray, end: FloatArray
) -> BoolArray:
    """Return whether exactly one of `start` and `end` is strictly to the left of each line."""
    is_start_left = _compute_orientation(line_start, line_end, start) > 0
    is_end_left = _compute_orientation(line_start, line_end, end) > 0
    return is_start_left != is_end_left


def _compute_orientation(start: FloatArray, end: FloatArray, points: FloatArray) -> FloatArray:
    """Return the 2-D cross product that is positive for `points` left of the line `start` to `end`."""
    return (end[:, 0] - start[:, 0]) * (points[:, 1] - start[:, 1]) - (end[:, 1] - start[:, 1]) * (
        points[:, 0] - start[:, 0]
    )
