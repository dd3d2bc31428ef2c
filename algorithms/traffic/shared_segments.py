"""Mining of shared segments: long cell sequences that many trips follow, wherever they started.

A segment is seeded at the most frequent transition between two cells that no earlier segment covers.
It grows at both ends, always into the cell that most of its followers enter next. A trip remains a
follower while it stays within one cell of the segment, so the parallel variants of a route in a wide
channel form one segment.

Cells are those of the hexagonal H3 grid. A traversal is one pass of a trip through one cell;
`CellTraversals` lists them in trip order, and its `sequence_offsets` delimit the unbroken sequences
of adjacent cells. A follower is one passage of a trip along a segment, and a voter is a follower
that no earlier segment covers. The centerline is the line that is drawn for a segment.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    compute_offsets,
    concatenate_ranges,
    dot,
    factorize,
    find_run_offsets,
    find_unique_values,
    mark_run_starts,
    norm,
    normalize_vectors,
)
from ..arrays.types import BoolArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..geometry.hexagons import compute_h3_centers, find_h3_neighborhood
from ..progress import ProgressCallback
from ..segmentation.cell_traversals import CellTraversals

MIN_SEGMENT_CELLS = 3
"""A segment with fewer cells is always discarded."""
_MIN_LONG_SEGMENT_CELLS = 10
"""A segment with fewer cells is discarded unless it is half as long as its followers' median trip."""
_LOOKAHEAD_STEPS = np.arange(4)
"""The offsets from a follower's current traversal at which it may match the next cell."""
_MIN_RETAINED_VOTER_FRACTION = 0.3
"""Growth stops before fewer of the initial voters remain, so that a trunk route keeps its high count."""
_MIN_NOVEL_FRACTION = 0.25
"""The fraction of a segment's cells that must lie away from each earlier segment."""
_MAX_LANE_COUNT = 3
"""The followers of a segment may be spread over this many cells side by side."""
_MIN_UNCOVERED_FRACTION = 0.1
"""A transition seeds a segment only if this fraction of its traversals is not yet covered."""
_MIN_DIRECTION_COSINE = 0.6
"""Directions within about 50 degrees are the same, because paths of cells zigzag by 30 degrees."""
_MAX_POINTS_PER_CELL = 50
"""The mean number of sampled positions per cell from which the centerline is computed."""
_SMOOTHING_BANDWIDTH_CELLS = 0.8
"""The bandwidth of the centerline's Gaussian kernel, in cell spacings."""
_FORWARD = 1
"""The direction of growth at the end of a segment, and the step to a trip's next traversal."""
_BACKWARD = -1
"""The direction of growth at the start of a segment."""
_MAX_KERNEL_EXPONENT = 50
"""The largest negated exponent of a weight in the centerline's kernel."""
_MAX_INDEX_STEP_IN_PASSAGE = 2
"""Traversals this close belong to one passage, so that a detour through one cell does not split it."""


@dataclass(frozen=True)
class FrequentRoute:
    """A sequence of cells, and the trips that follow it."""

    cells: IndexArray
    """Shape (n_cells,): the H3 cell ids, in the order of travel."""
    points: PointArray
    """Shape (n_cells, 3): the vertices of the route's line."""
    trip_indices: IndexArray
    """The trips that follow the route."""
    count: int
    """The length of `trip_indices`."""


class _Extension(NamedTuple):
    """A proposal to extend one end of a segment by one cell."""

    cell_index: int
    """The cell to add."""
    traversal_index: IndexArray
    """Shape (n_followers,): the traversal that each follower advances to."""
    is_following: BoolArray
    """Shape (n_followers,): whether the follower reaches the cell or one of its neighbors."""


def find_shared_segments(
    trips: Tracks, traversals: CellTraversals, min_trip_count: int, progress: ProgressCallback
) -> list[FrequentRoute]:
    """Return the segments that at least `min_trip_count` of `trips` follow from end to end."""
    if not len(traversals):
        return []
    miner = _SegmentMiner(trips, traversals, min_trip_count)
    traversal_indices, offsets = miner.group_by_transition()
    transition_counts = np.diff(offsets)
    min_seed_count = max(1, -(-min_trip_count // _MAX_LANE_COUNT))  # rounds up
    frequent_transitions = [
        transition_index
        for transition_index in np.argsort(-transition_counts, kind="stable").tolist()
        if transition_counts[transition_index] >= min_seed_count
    ]
    routes = []
    for rank, transition_index in enumerate(frequent_transitions):
        progress(rank / len(frequent_transitions))
        candidate_indices = traversal_indices[
            offsets[transition_index] : offsets[transition_index + 1]
        ]
        seed_indices = candidate_indices[~miner.is_covered[candidate_indices]]
        required_count = max(min_seed_count, _MIN_UNCOVERED_FRACTION * len(candidate_indices))
        if len(seed_indices) >= required_count and (route := miner.build_segment(seed_indices)):
            routes.append(route)
    return routes


class _SegmentMiner:
    """Grows segments one at a time, and records which traversals they cover.

    A follower is one passage of a trip along the segment, and its position is a traversal index. A
    voter is a follower that no earlier segment covers; only voters choose the next cell. A cell index
    refers to the sorted distinct cell ids.
    """

    def __init__(self, trips: Tracks, traversals: CellTraversals, min_trip_count: int) -> None:
        self._trips = trips
        self._traversals = traversals
        self._min_trip_count = min_trip_count
        self._cell_ids, self._cell_index = factorize(traversals.cell)
        self.is_covered = np.zeros(len(traversals), dtype=bool)
        """For each traversal: whether it was a seed, or followed a segment that has been grown."""
        # A ragged array of the traversal indices in each cell.
        self._traversals_by_cell = argsort_stable(self._cell_index)
        self._cell_offsets = compute_offsets(np.bincount(self._cell_index))
        # For each traversal: the first and the last traversal of its unbroken sequence.
        sequence_offsets = traversals.sequence_offsets.astype(np.int32)
        sequence_sizes = np.diff(traversals.sequence_offsets)
        self._sequence_first_index = np.repeat(sequence_offsets[:-1], sequence_sizes)
        self._sequence_last_index = np.repeat(sequence_offsets[1:] - 1, sequence_sizes)
        self._cell_centers = compute_h3_centers(self._cell_ids)
        self._neighborhood_cache: dict[int, IndexArray] = {}
        self._segments_by_cell: dict[int, list[tuple[int, PointArray]]] = {}
        """For each cell: the index and local direction of the registered segments in or beside it."""
        self._segment_count = 0
        self._cell_mask_buffer = np.zeros(len(self._cell_ids), dtype=bool)
        """Reused by `_choose_extension`, and all false between its calls."""

    def group_by_transition(self) -> tuple[IndexArray, IndexArray]:
        """Group the traversals by their cell and next cell. Return their indices and the offsets."""
        cell_index = self._cell_index
        indices = np.delete(
            np.arange(len(cell_index), dtype=np.int32), self._traversals.sequence_offsets[1:] - 1
        )
        indices = indices[argsort_stable(cell_index[indices + 1])]
        indices = indices[argsort_stable(cell_index[indices])]
        return indices, find_run_offsets(cell_index[indices], cell_index[indices + 1])

    def build_segment(self, seed_indices: IndexArray) -> FrequentRoute | None:
        """Grow a segment from the traversals `seed_indices`, which all make the same transition.

        Return None if the segment has too few trips, is too short, or duplicates an earlier one.
        """
        follower_indices = self._find_followers(seed_indices)
        is_voter = ~self.is_covered[follower_indices]
        self.is_covered[seed_indices] = True
        if self._count_trips(follower_indices) < self._min_trip_count:
            return None

        segment = [int(self._cell_index[seed_indices[0]])]
        is_active = np.ones(len(follower_indices), dtype=bool)
        min_voter_count = max(1, _MIN_RETAINED_VOTER_FRACTION * is_voter.sum())
        # For each end of the segment: each follower's traversal there, the last traversal that it
        # reached while it was active, and the pending extension.
        end_indices = {_FORWARD: follower_indices, _BACKWARD: follower_indices}
        reached_indices = {direction: follower_indices.copy() for direction in end_indices}
        extensions = {
            direction: self._choose_extension(segment, direction, follower_indices, is_voter)
            for direction in end_indices
        }
        while extensions:
            # Extending the end that loses the fewest followers first keeps what most trips share.
            direction = max(
                extensions,
                key=lambda end: np.count_nonzero(extensions[end].is_following & is_active),
            )
            cell_index, traversal_index, is_following = extensions.pop(direction)
            is_following &= is_active
            if (
                cell_index in segment
                or (is_following & is_voter).sum() < min_voter_count
                or self._count_trips(follower_indices[is_following]) < self._min_trip_count
            ):
                continue
            segment.insert(len(segment) if direction == _FORWARD else 0, cell_index)
            is_active = is_following
            end_indices[direction] = traversal_index
            reached_indices[direction][is_active] = traversal_index[is_active]
            extensions[direction] = self._choose_extension(
                segment, direction, traversal_index, is_voter & is_active
            )
        self.is_covered[
            concatenate_ranges(reached_indices[_BACKWARD], reached_indices[_FORWARD])
        ] = True

        active_indices = follower_indices[is_active]
        if self._is_too_short(segment, active_indices) or not self._register_segment(segment):
            return None
        member_indices = concatenate_ranges(
            end_indices[_BACKWARD][is_active], end_indices[_FORWARD][is_active] + 1
        )
        trip_indices = find_unique_values(self._traversals.track_index[active_indices])
        return FrequentRoute(
            cells=self._cell_ids[segment],
            points=self._compute_centerline(segment, member_indices),
            trip_indices=trip_indices,
            count=len(trip_indices),
        )

    def _is_too_short(self, segment: list[int], follower_indices: IndexArray) -> bool:
        """Return whether `segment` has too few cells, absolutely or for its followers' trips."""
        if len(segment) >= _MIN_LONG_SEGMENT_CELLS:
            return False
        median_trip_length = np.median(
            self._sequence_last_index[follower_indices]
            - self._sequence_first_index[follower_indices]
        )
        return bool(len(segment) < max(MIN_SEGMENT_CELLS, median_trip_length / 2))

    def _count_trips(self, sorted_indices: IndexArray) -> int:
        """Return the number of distinct trips of the ascending traversals `sorted_indices`."""
        return int(np.count_nonzero(mark_run_starts(self._traversals.track_index[sorted_indices])))

    def _get_neighborhood(self, cell_index: int) -> IndexArray:
        """Return `cell_index` and the indices of its adjacent cells that any trip passes through."""
        if cell_index not in self._neighborhood_cache:
            neighbor_ids = find_h3_neighborhood(int(self._cell_ids[cell_index]))
            indices = np.minimum(self._cell_ids.searchsorted(neighbor_ids), len(self._cell_ids) - 1)
            self._neighborhood_cache[cell_index] = indices[self._cell_ids[indices] == neighbor_ids]
        return self._neighborhood_cache[cell_index]

    def _compute_travel_directions(self, traversal_indices: IndexArray) -> PointArray:
        """Return the unit vector from the cell before each traversal to the second cell after it."""
        ahead_index = np.minimum(
            traversal_indices + 2, self._sequence_last_index[traversal_indices]
        )
        behind_index = np.maximum(
            traversal_indices - 1, self._sequence_first_index[traversal_indices]
        )
        return normalize_vectors(
            self._cell_centers[self._cell_index[ahead_index]]
            - self._cell_centers[self._cell_index[behind_index]]
        )

    def _find_followers(self, seed_indices: IndexArray) -> IndexArray:
        """Return one traversal for each passage of a trip near the seeds' cell, in their direction."""
        seed_cell_index = int(self._cell_index[seed_indices[0]])
        neighborhood = self._get_neighborhood(seed_cell_index)
        nearby_indices = np.sort(
            self._traversals_by_cell[
                concatenate_ranges(
                    self._cell_offsets[neighborhood], self._cell_offsets[neighborhood + 1]
                )
            ]
        )
        seed_direction = normalize_vectors(
            self._compute_travel_directions(seed_indices).sum(axis=0)
        )
        cosine = dot(self._compute_travel_directions(nearby_indices), seed_direction)
        nearby_indices = nearby_indices[
            (cosine > _MIN_DIRECTION_COSINE) | np.isin(nearby_indices, seed_indices)
        ]
        is_passage_start = np.append(
            True,
            (np.diff(nearby_indices) > _MAX_INDEX_STEP_IN_PASSAGE)
            | (np.diff(self._sequence_first_index[nearby_indices]) != 0),
        )
        # Within each passage, a traversal of the seeds' own cell is preferred.
        order = np.lexsort(
            (self._cell_index[nearby_indices] != seed_cell_index, np.cumsum(is_passage_start))
        )
        return nearby_indices[order[is_passage_start]]

    def _choose_extension(
        self, segment: list[int], direction: int, traversal_index: IndexArray, is_voter: BoolArray
    ) -> _Extension:
        """Choose the next cell at the `_FORWARD` or `_BACKWARD` end of `segment`, by plurality vote.

        `traversal_index` and `is_voter` have one entry for each follower.
        """
        lookahead_indices = traversal_index[:, None] + direction * _LOOKAHEAD_STEPS
        if direction == _FORWARD:
            end_cell_index = segment[-1]
            last_index = self._sequence_last_index[traversal_index, None]
            lookahead_indices = np.minimum(lookahead_indices, last_index)
        else:
            end_cell_index = segment[0]
            first_index = self._sequence_first_index[traversal_index, None]
            lookahead_indices = np.maximum(lookahead_indices, first_index)
        lookahead_cells = self._cell_index[lookahead_indices]
        is_voting = (
            is_voter
            & (lookahead_cells[:, 0] == end_cell_index)
            & (lookahead_cells[:, 1] != end_cell_index)
        )
        votes = lookahead_cells[is_voting, 1]
        n_followers = len(traversal_index)
        if not len(votes):
            return _Extension(end_cell_index, traversal_index, np.zeros(n_followers, dtype=bool))
        candidates = self._get_neighborhood(end_cell_index)
        next_cell_index = int(candidates[(votes[:, None] == candidates).sum(axis=0).argmax()])

        # The score is 2 in the next cell, 1 in its neighbors, and 0 elsewhere.
        neighborhood = self._get_neighborhood(next_cell_index)
        self._cell_mask_buffer[neighborhood] = True
        match_score = self._cell_mask_buffer[lookahead_cells].astype(np.int8) + (
            lookahead_cells == next_cell_index
        )
        self._cell_mask_buffer[neighborhood] = False
        # A match counts only if the trip has not left the neighborhood on its way to it.
        match_score[:, 2:] *= np.logical_and.accumulate(match_score[:, 1:-1] > 0, axis=1)
        matched_index = lookahead_indices[np.arange(n_followers), match_score.argmax(axis=1)]
        return _Extension(next_cell_index, matched_index, match_score.any(axis=1))

    def _register_segment(self, segment: list[int]) -> bool:
        """Record `segment` and return True, unless most of it runs along one earlier segment."""
        tangents = normalize_vectors(np.gradient(self._cell_centers[segment], axis=0))
        overlap_counts = np.zeros(self._segment_count + 1)
        for cell_index, tangent in zip(segment, tangents, strict=True):
            parallel_segment_indices = {
                segment_index
                for segment_index, other_tangent in self._segments_by_cell.get(cell_index, ())
                if other_tangent @ tangent > 0
            }
            overlap_counts[list(parallel_segment_indices)] += 1
        if overlap_counts.max() > (1 - _MIN_NOVEL_FRACTION) * len(segment):
            return False
        for cell_index, tangent in zip(segment, tangents, strict=True):
            for neighbor_index in self._get_neighborhood(cell_index).tolist():
                entries = self._segments_by_cell.setdefault(neighbor_index, [])
                entries.append((self._segment_count, tangent))
        self._segment_count += 1
        return True

    def _compute_centerline(self, segment: list[int], member_indices: IndexArray) -> PointArray:
        """Return a vertex for each cell: the kernel-weighted mean position of the followers near it.

        `member_indices` are the followers' traversals along `segment`. A line through the cell centers
        would zigzag, and could cross the shore.
        """
        traversals = self._traversals
        cell_centers = self._cell_centers[segment]
        sample_step = 1 + len(member_indices) // (_MAX_POINTS_PER_CELL * len(segment))
        sample_indices = member_indices[::sample_step]
        mid_time = (
            traversals.entry_time[sample_indices] + traversals.exit_time[sample_indices]
        ) / 2
        # A local origin keeps the expansion of the squared distances precise.
        origin = cell_centers[0]
        local_points = (
            self._trips.interpolate_points_at_time(traversals.track_index[sample_indices], mid_time)
            - origin
        )
        local_centers = cell_centers - origin
        bandwidth_m = _SMOOTHING_BANDWIDTH_CELLS * norm(np.diff(cell_centers, axis=0)).mean()
        squared_distances = (
            dot(local_centers, local_centers)[:, None]
            + dot(local_points, local_points)
            - 2 * local_centers @ local_points.T
        )
        # Clipping the exponent keeps a cell's weights from all underflowing to zero.
        weights = np.exp(-np.minimum(squared_distances / bandwidth_m**2, _MAX_KERNEL_EXPONENT))
        centerline = origin + weights @ local_points / weights.sum(axis=1, keepdims=True)
        centerline[1:-1] = (centerline[:-2] + 2 * centerline[1:-1] + centerline[2:]) / 4
        return centerline
