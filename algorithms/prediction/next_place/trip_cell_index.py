"""An inverted index from grid cells to past trips, to find those that match a current path.

A query is a request to predict one object's next place, and its path is its current trip so far.
The lookback distance is the length of that path that is matched. A step is the move from one fix to
the next fix of its track, and has the index of its first fix. A stay's serial number is its number
in order of insertion, which never changes, and it also identifies the trip that ended at that stay.
A training query is about a past trip, and may see only the stays before its cutoff time. Points are
3-D Cartesian positions in meters.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    divide_or_fill,
    dot,
    enumerate_within_runs,
    find_in_sorted,
    find_run_offsets,
    mark_run_starts,
    norm,
    normalize_vectors,
    partition_by_cost,
)
from ...arrays.types import FloatArray, IndexArray, PointArray
from ...data.tracks import Tracks
from ...geometry.grid import SquareGrid
from ...parallel import map_in_threads
from ...progress import ProgressCallback, create_subprogress, discard_progress

N_LOOKBACK_CELLS = 16
"""The length of the current path that is matched, in cells. More adds run time but no accuracy."""
MAX_TRIPS_PER_CELL = 64
"""The number of a cell's latest trips that are matched. More adds run time but no accuracy."""
SHORT_DECAY_CELLS = 2.5
"""For `recent_similarity`: a cell's weight falls by a factor of e over this many cells."""
LONG_DECAY_CELLS = 15
"""For `overall_similarity`: a cell's weight falls by a factor of e over this many cells."""
_MAX_SAMPLES_PER_STEP = 16
"""A step between two fixes is sampled every half cell. If that needs more, only its end is used."""
_MAX_INDEXED_STEPS = 2_500_000
"""Trips with more steps than this in total are subsampled evenly, which is as informative."""
_STEPS_PER_BATCH = 30_000
"""The approximate number of steps that one thread traces at once."""
_SERIAL_NUMBER_LIMIT = 2**31
"""Exceeds all serial numbers, so that `index * limit + serial_number` is a sortable key."""


@dataclass(frozen=True)
class _CellEntries(ColumnarData):
    """Entries of trips into cells. In the index, each pair of cell and trip has one row, sorted."""

    cell: IndexArray
    """The id of the grid cell."""
    serial_number: IndexArray
    """The serial number of the stay at which the trip ended."""
    direction: PointArray
    """Shape (n_entries, 3): the unit vector of the trip's heading at the entry."""
    remaining_s: FloatArray
    """The time from the entry to the end of the trip."""

    @classmethod
    def create_empty(cls) -> _CellEntries:
        """Return a table with no rows, and the compact dtypes of the index."""
        return cls(
            np.zeros(0, np.int64),
            np.zeros(0, np.int32),
            np.zeros((0, 3), np.float16),
            np.zeros(0, np.float32),
        )

    def merge_rows(self, new_entries: _CellEntries) -> _CellEntries:
        """Return the sorted union with `new_entries`, which must have higher serial numbers."""
        insertion_index = self.cell.searchsorted(new_entries.cell, "right")
        return _CellEntries(
            np.insert(self.cell, insertion_index, new_entries.cell),
            np.insert(self.serial_number, insertion_index, new_entries.serial_number),
            np.insert(self.direction, insertion_index, new_entries.direction, axis=0),
            np.insert(self.remaining_s, insertion_index, new_entries.remaining_s),
        )


@dataclass(frozen=True)
class TripMatches(ColumnarData):
    """Pairs of a query and a past trip that crossed a cell of its path in a similar direction.

    A similarity ranges from 0 to 1. It is the weighted mean, over the cells of the query's path, of
    the cosine between the two headings. Cells that do not match count as 0.
    """

    query_index: IndexArray
    """The index of the query, in ascending order."""
    serial_number: IndexArray
    """The serial number of the stay at which the past trip ended."""
    recent_similarity: FloatArray
    """The similarity over the last few cells of the path."""
    overall_similarity: FloatArray
    """The similarity over the whole lookback distance."""
    remaining_s: FloatArray
    """The time that the past trip took from the query's most recent matching cell to its end."""


@dataclass(frozen=True, eq=False)
class TripCellIndex:
    """For each cell of a grid, the past trips that entered it."""

    grid: SquareGrid
    """The grid that defines the cells."""
    entries: _CellEntries = field(default_factory=_CellEntries.create_empty)
    """The first entry of each trip into each cell, sorted by cell and serial number."""

    def append_trips(
        self,
        tracks: Tracks,
        track_index: IndexArray,
        departure_time: FloatArray,
        arrival_time: FloatArray,
        serial_number: IndexArray,
        progress: ProgressCallback = discard_progress,
    ) -> TripCellIndex:
        """Return a copy that includes more trips.

        Parameters
        ----------
        tracks : Tracks
            The tracks that contain the trips.
        track_index, departure_time, arrival_time : arrays of shape (n_trips,)
            The track and the time range of each trip. A trip with a NaN departure is skipped.
        serial_number : array of shape (n_trips,)
            The serial number of the stay at which each trip ends. It must exceed all in the index.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1.
        """
        trip_index = np.flatnonzero(np.isfinite(departure_time))
        trip_index = trip_index[np.argsort(serial_number[trip_index])]
        first_fix_index, last_fix_index = (
            tracks.find_fix_at_or_before(track_index[trip_index], time[trip_index])
            for time in (departure_time, arrival_time)
        )
        subsample = slice(
            None, None, 1 + (last_fix_index - first_fix_index).sum() // _MAX_INDEXED_STEPS
        )
        trip_index = trip_index[subsample]
        first_fix_index = first_fix_index[subsample]
        last_fix_index = last_fix_index[subsample]

        def find_first_entries(batch: slice) -> _CellEntries:
            entries = self._trace_trips(
                tracks,
                first_fix_index[batch],
                last_fix_index[batch],
                serial_number[trip_index[batch]],
            )
            cell_order = np.argsort(entries.cell, kind="stable")
            is_first = mark_run_starts(entries.cell[cell_order], entries.serial_number[cell_order])
            return entries.select_rows(cell_order[is_first])

        batch_entries = map_in_threads(
            find_first_entries,
            partition_by_cost(last_fix_index - first_fix_index, _STEPS_PER_BATCH),
            create_subprogress(progress, 0, 0.8),
        )
        new_entries = _CellEntries.create_empty().concatenate_rows(*batch_entries)
        new_entries = new_entries.select_rows(np.argsort(new_entries.cell, kind="stable"))
        return TripCellIndex(
            self.grid, self.entries.merge_rows(new_entries) if len(self.entries) else new_entries
        )

    def prune_old_trips(self) -> TripCellIndex:
        """Return a copy with only the latest `MAX_TRIPS_PER_CELL` trips of each cell.

        Only training queries, whose cutoff time is in the past, can match the older ones.
        """
        is_latest = enumerate_within_runs(self.entries.cell[::-1])[::-1] < MAX_TRIPS_PER_CELL
        return TripCellIndex(self.grid, self.entries.select_rows(is_latest))

    def _trace_trips(
        self,
        tracks: Tracks,
        first_fix_index: IndexArray,
        last_fix_index: IndexArray,
        serial_number: IndexArray,
    ) -> _CellEntries:
        """Return every entry of some trips into a cell, in order of trip and time."""
        # Per step between two consecutive fixes.
        fix_index = concatenate_ranges(first_fix_index, last_fix_index)
        trip_index = compute_group_index(compute_offsets(last_fix_index - first_fix_index))
        start_point = tracks.points[fix_index]
        displacement = tracks.points[fix_index + 1] - start_point
        n_samples = np.ceil(2 * norm(displacement) / self.grid.cell_size_m).astype(np.int64)
        n_samples[n_samples > _MAX_SAMPLES_PER_STEP] = 1

        # Per sample along a step.
        step_index = compute_group_index(compute_offsets(n_samples))
        step_fraction = (enumerate_within_runs(step_index) + 1) / n_samples[step_index]
        cell = self.grid.find_cells_at_points(
            start_point[step_index] + step_fraction[:, None] * displacement[step_index]
        )
        is_entry = mark_run_starts(cell, trip_index[step_index])

        # Per entry into a cell.
        step_index = step_index[is_entry]
        entry_fix_index = fix_index[step_index]
        entry_trip_index = trip_index[step_index]
        remaining_s = (
            tracks.time[last_fix_index[entry_trip_index]]
            - tracks.time[entry_fix_index]
            - step_fraction[is_entry] * tracks.step_s[entry_fix_index]
        )
        return _CellEntries(
            cell=cell[is_entry],
            serial_number=serial_number[entry_trip_index].astype(np.int32),
            direction=normalize_vectors(displacement)[step_index].astype(np.float16),
            remaining_s=remaining_s.astype(np.float32),
        )

    @cached_property
    def _search_keys(self) -> tuple[IndexArray, IndexArray]:
        """The distinct cells, and each entry's key of its index among them and its serial number."""
        is_cell_start = mark_run_starts(self.entries.cell)
        entry_keys = np.cumsum(is_cell_start, dtype=np.int64)
        entry_keys -= 1
        entry_keys *= _SERIAL_NUMBER_LIMIT
        entry_keys += self.entries.serial_number
        return self.entries.cell[is_cell_start], entry_keys

    @property
    def lookback_distances_m(self) -> FloatArray:
        """The distances before the last fix at which `find_matching_trips` needs a path's points."""
        return np.arange(2 * N_LOOKBACK_CELLS + 1) * self.grid.cell_size_m / 2

    def find_matching_trips(self, points: PointArray, n_visible_stays: IndexArray) -> TripMatches:
        """Return the past trips that match the path of each query.

        Parameters
        ----------
        points : array of shape (n_queries, n_distances, 3)
            Each path's positions at `lookback_distances_m`, so the most recent comes first.
        n_visible_stays : array of shape (n_queries,)
            A query matches only trips with a serial number below this.
        """
        # A probe is a cell that a query's path crosses, with the path's heading in it.
        displacement = (points[:, :-1] - points[:, 1:]).reshape(-1, 3)
        query_index = np.repeat(np.arange(len(points)), points.shape[1] - 1)
        cell = self.grid.find_cells_at_points(points[:, :-1]).ravel()
        is_probe = mark_run_starts(query_index, cell) & displacement.any(axis=1)
        query_index = query_index[is_probe]
        cell = cell[is_probe]
        direction = normalize_vectors(displacement[is_probe]).astype(np.float32)
        n_cells_back = enumerate_within_runs(query_index)

        # Pair each probe with the latest visible entries of its cell.
        indexed_cells, entry_keys = self._search_keys
        cell_key = find_in_sorted(indexed_cells, cell).astype(np.int64) * _SERIAL_NUMBER_LIMIT
        stop = entry_keys.searchsorted(cell_key + n_visible_stays[query_index])
        start = np.maximum(entry_keys.searchsorted(cell_key), stop - MAX_TRIPS_PER_CELL)
        entry_index = concatenate_ranges(start, stop)
        probe_index = compute_group_index(compute_offsets(stop - start))
        cosine = dot(
            self.entries.direction.take(entry_index, axis=0).astype(np.float32),
            direction.take(probe_index, axis=0),
        )

        # Group the pairs whose headings differ by less than 90 degrees by query and trip.
        aligned_index = np.flatnonzero(cosine > 0)
        match_keys = (
            query_index[probe_index[aligned_index]].astype(np.int64) * _SERIAL_NUMBER_LIMIT
            + self.entries.serial_number[entry_index[aligned_index]]
        )
        match_order = np.argsort(match_keys, kind="stable")
        match_starts = find_run_offsets(match_keys[match_order])[:-1]
        aligned_index = aligned_index[match_order]
        entry_index = entry_index[aligned_index]
        probe_index = probe_index[aligned_index]
        cosine = cosine[aligned_index]
        match_query_index = query_index[probe_index[match_starts]]

        def compute_similarity(decay_cells: float) -> FloatArray:
            probe_weight = np.exp(-n_cells_back / decay_cells)
            total_weight = np.bincount(query_index, probe_weight)[match_query_index]
            matched_weight = np.add.reduceat(cosine * probe_weight[probe_index], match_starts)
            return divide_or_fill(matched_weight, total_weight)

        latest_entries = self.entries.select_rows(entry_index[match_starts])
        return TripMatches(
            query_index=match_query_index,
            serial_number=latest_entries.serial_number,
            recent_similarity=compute_similarity(SHORT_DECAY_CELLS),
            overall_similarity=compute_similarity(LONG_DECAY_CELLS),
            remaining_s=latest_entries.remaining_s,
        )
