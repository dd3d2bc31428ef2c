"""The H3 cells that tracks pass through, with interpolated entry and exit times.

A step is the move from one fix to the next, and has the index of its first fix. Each step is traced
from cell boundary to cell boundary, so no cell is missed between two fixes.

`Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    divide_or_fill,
    dot,
    factorize,
    find_unique_values,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.per_object import FloatOrPerObject
from ..data.settings import DERIVED, validate_argument
from ..data.tracks import Tracks
from ..display.summary import Summarized
from ..errors import TrackMinerError
from ..geometry.geodesy import EARTH, is_on_earth
from ..geometry.hexagons import (
    compute_h3_boundaries,
    compute_h3_spacing_m,
    compute_inward_normals,
    compute_padded_h3_rings,
    find_h3_cells,
    import_h3,
)
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress, iter_slices
from .continuity import Continuity
from .h3_resolution import derive_h3_resolution
from .trip_paths import remove_path_noise
from .trips import TripRule, split_trips

MAX_CELL_TRAVERSALS = 20_000_000
"""The limit on the total length of the tracks, in cell widths."""
MAX_DISTINCT_CELLS = 1_000_000
"""The limit on the number of distinct cells that are traced."""
_MAX_CELLS_PER_STEP = 20_000
"""The limit on the length of one step, in cell widths."""
_SAMPLES_PER_ALLOWED_CELL = 3
"""The early test of `MAX_DISTINCT_CELLS` samples at most this many points per allowed cell."""
_HEXAGON_EDGE_COUNT = 6
_MAX_CELL_EDGES = 10
"""A cell that straddles faces of H3's icosahedron has more than six edges."""
_LOOKAHEAD_CELL_WIDTHS = 1e-4
"""The distance past an edge at which the next cell is looked up."""
_MAX_SHARED_CELLS = 100_000
"""`_shared_normals_by_cell` is emptied above this size. Each cell takes about 350 bytes."""

_shared_normals_by_cell: dict[int, bytes] = {}
"""The cache of `_get_edge_normals`. A backtest traces the same cells in each of its batches."""


def require_hexagon_support(tracks: Tracks) -> None:
    """Raise `TrackMinerError` if h3 is not installed or `tracks` is planar.

    Call it before any slow work, so that the error is immediate.
    """
    import_h3()
    if not is_on_earth(tracks.space):
        raise TrackMinerError(
            "H3 hexagons are defined on the Earth, but `space` specifies planar coordinates. Use "
            "tracks with geographic coordinates, or a method that does not use hexagons."
        )


def supports_hexagons(tracks: Tracks) -> bool:
    """Return whether h3 is installed and `tracks` is on the Earth."""
    try:
        require_hexagon_support(tracks)
    except TrackMinerError:
        return False
    return True


@dataclass(frozen=True)
class CellTraversals(Summarized):
    """The passes of tracks through H3 cells, sorted by track and time."""

    track_index: IndexArray
    """Shape (n_traversals,): the track."""
    cell: IndexArray
    """Shape (n_traversals,): the H3 id of the cell."""
    entry_time: FloatArray
    """Shape (n_traversals,): the Unix time at which the track enters the cell."""
    exit_time: FloatArray
    """Shape (n_traversals,): the Unix time at which it leaves the cell."""
    sequence_offsets: IndexArray
    """Shape (n_sequences + 1,): the bounds of the sequences, in which consecutive cells adjoin."""
    resolution: int
    """The H3 resolution of the cells."""

    def __len__(self) -> int:
        return len(self.cell)

    @cached_property
    def sequence_index(self) -> IndexArray:
        """The sequence that each traversal belongs to, with shape (n_traversals,)."""
        return compute_group_index(self.sequence_offsets)

    def iter_cell_sequences(self) -> Iterator[list[int]]:
        """Iterate over the sequences, each as a list of H3 ids."""
        offsets = self.sequence_offsets.tolist()
        return (self.cell[start:stop].tolist() for start, stop in itertools.pairwise(offsets))


def trace_cells(
    tracks: Tracks,
    resolution: int = DERIVED,
    bridged: BoolArray | None = None,
    progress: ProgressCallback = discard_progress,
) -> CellTraversals:
    """Find every H3 cell that the tracks pass through, with interpolated entry and exit times.

    Parameters
    ----------
    tracks : Tracks
        Tracks on the Earth.
    resolution : int, optional
        The H3 resolution, from 0 to 15. By default the median track crosses about 25 cells.
    bridged : ndarray of bool, shape (n_fixes,), optional
        Whether to interpolate from each fix to the next, as from `Continuity.bridged`. A new
        sequence starts after each False. By default every step within a track is interpolated.
    progress : callable, optional
        Called with the completed fraction, from 0 to 1.

    Returns
    -------
    CellTraversals
        The track, cell, entry time and exit time of each traversal.

    Raises
    ------
    TrackMinerError
        If the tracks are planar, or cross too many cells at `resolution`.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> len(trace_cells(make_tracks(None, [0, 600], [10, 10.1], [50, 50]), 7))
    6
    """
    require_hexagon_support(tracks)
    is_bridged = np.isfinite(tracks.step_s) if bridged is None else bridged
    if (resolution := validate_argument(resolution=resolution)) is None:
        resolution = derive_h3_resolution(tracks, is_bridged)
    start_fix_index = np.flatnonzero(~np.roll(is_bridged, 1))
    n_sequences = len(start_fix_index)
    cell_width_m = compute_h3_spacing_m(resolution)
    max_displacement_m = norm(tracks.points[start_fix_index] - tracks.points[~is_bridged]).max(
        initial=0
    )
    length_m_by_cell_limit = {
        MAX_CELL_TRAVERSALS: tracks.step_m[is_bridged].sum(),
        MAX_DISTINCT_CELLS: max_displacement_m,
        _MAX_CELLS_PER_STEP: tracks.step_m[is_bridged].max(initial=0),
    }
    if any(length_m > limit * cell_width_m for limit, length_m in length_m_by_cell_limit.items()):
        raise _create_too_many_cells_error(resolution)
    fix_cells = find_h3_cells(tracks.x, tracks.y, resolution, create_subprogress(progress, 0, 0.5))
    crossing_step_index = np.flatnonzero(is_bridged & (fix_cells != np.roll(fix_cells, -1)))
    # Tracing counts every cell on these steps, except perhaps the last cell of each sequence.
    if _has_too_many_sampled_cells(
        tracks, crossing_step_index, resolution, MAX_DISTINCT_CELLS + n_sequences
    ):
        raise _create_too_many_cells_error(resolution)

    edge_planes = _EdgePlaneCache(resolution)
    # Each part has the columns fix index, cell, entry time, and whether a sequence starts.
    traversal_parts: list[tuple[IndexArray, IndexArray, FloatArray, BoolArray]] = [
        (
            start_fix_index,
            fix_cells[start_fix_index],
            tracks.time[start_fix_index],
            np.ones(n_sequences, dtype=bool),
        )
    ]
    n_crossing_steps = len(crossing_step_index)
    for batch in iter_slices(n_crossing_steps, 20_000, create_subprogress(progress, 0.5, 1)):
        completed_fraction = 0.5 + 0.5 * batch.start / n_crossing_steps
        fix_index, cells, entry_time = _trace_steps(
            tracks,
            fix_cells,
            crossing_step_index[batch],
            edge_planes,
            create_subprogress(progress, completed_fraction, completed_fraction),
        )
        traversal_parts.append((fix_index, cells, entry_time, np.zeros(len(cells), dtype=bool)))

    fix_index, cells, entry_time, is_sequence_start = (
        np.concatenate(column) for column in zip(*traversal_parts, strict=True)
    )
    del traversal_parts, fix_cells
    progress(1)
    order = np.argsort(fix_index, kind="stable")
    fix_index = fix_index[order]
    cells = cells[order]
    entry_time = entry_time[order]
    sequence_offsets = np.append(np.flatnonzero(is_sequence_start[order]), len(cells))
    exit_time = np.roll(entry_time, -1)
    exit_time[sequence_offsets[1:] - 1] = tracks.time[~is_bridged]
    return CellTraversals(
        tracks.track[fix_index], cells, entry_time, exit_time, sequence_offsets, resolution
    )


def _has_too_many_sampled_cells(
    tracks: Tracks, step_index: IndexArray, resolution: int, max_cells: int
) -> bool:
    """Return whether points sampled along the steps lie in more than `max_cells` distinct cells."""
    n_cells_per_step = np.ceil(tracks.step_m[step_index] / compute_h3_spacing_m(resolution))
    if (n_cells := int(n_cells_per_step.sum())) <= max_cells:
        return False
    # Positions along the concatenation of all steps, in cell widths.
    n_samples = min(n_cells, _SAMPLES_PER_ALLOWED_CELL * MAX_DISTINCT_CELLS)
    sample_positions = np.linspace(0, n_cells, n_samples, endpoint=False)
    step_offsets = compute_offsets(n_cells_per_step)
    distinct_cells: IndexArray = np.zeros(0, dtype=np.int64)
    for batch in iter_slices(n_samples, 250_000):
        positions = sample_positions[batch]
        sampled_index = step_offsets.searchsorted(positions, "right") - 1
        step_fraction = (positions - step_offsets[sampled_index]) / n_cells_per_step[sampled_index]
        points = tracks.interpolate_points_in_step(
            step_index[sampled_index], step_fraction, is_on_surface=False
        )
        distinct_cells = find_unique_values(
            np.append(distinct_cells, find_h3_cells(*EARTH.coordinates(points), resolution))
        )
        if len(distinct_cells) > max_cells:
            return True
    return False


def split_and_trace_trips(
    tracks: Tracks, resolution: int, max_gap_s: FloatOrPerObject, progress: ProgressCallback
) -> tuple[Tracks, CellTraversals, TripRule]:
    """Split `tracks` into trips, and return the trips, their cell traversals and the trip rule.

    `resolution` and `max_gap_s` are derived from `tracks` if they are None. A long gap is traced only
    if the uncertainty of the path in it is within half a cell.
    """
    require_hexagon_support(tracks)
    max_gap_s = validate_argument(max_gap=max_gap_s)
    continuity = Continuity.derive(tracks, max_gap_s)
    rule = TripRule.derive(tracks, max_gap_s)
    trips = split_trips(tracks, rule, create_subprogress(progress, 0, 0.2))
    trips = remove_path_noise(trips, tracks)
    if (resolution := validate_argument(resolution=resolution)) is None:
        resolution = derive_h3_resolution(trips, continuity.bridged(trips))
    is_bridged = continuity.bridged(trips, tolerance_m=compute_h3_spacing_m(resolution) / 2)
    traversals = trace_cells(trips, resolution, is_bridged, create_subprogress(progress, 0.2, 1))
    return trips, traversals, rule


def build_hexagon_geometry(
    cells: IndexArray, progress: ProgressCallback = discard_progress
) -> Geometry:
    """Return a polygon for each H3 id in `cells`."""
    vertices, offsets = compute_h3_boundaries(cells, progress)
    return Geometry.from_polygons(vertices, EARTH, offsets)


def _create_too_many_cells_error(resolution: int) -> TrackMinerError:
    """Return the error for tracks that exceed a limit on the number of cells at `resolution`."""
    return TrackMinerError(
        "At `resolution` {resolution}, the H3 cells are about {width:.3g} m wide, and the tracks "
        "cross too many of them. The limits are {cells:,} different cells, {crossings:,} cell "
        "crossings in total, and {step_cells:,} cells between two consecutive fixes. Choose a "
        "lower `resolution`.",
        resolution=resolution,
        width=compute_h3_spacing_m(resolution),
        cells=MAX_DISTINCT_CELLS,
        crossings=MAX_CELL_TRAVERSALS,
        step_cells=_MAX_CELLS_PER_STEP,
    )


class _EdgePlaneCache:
    """A cache of the planes through the Earth's center that contain the edges of H3 cells."""

    def __init__(self, resolution: int) -> None:
        self.resolution = resolution
        self._row_by_cell: dict[int, int] = {}
        self._normals = np.empty((1024, _MAX_CELL_EDGES, 3))
        self._max_edge_count = _HEXAGON_EDGE_COUNT

    def get_inward_normals(self, cells: IndexArray) -> PointArray:
        """Return the normals of the edge planes of `cells`, with shape (n_cells, n_edges, 3)."""
        distinct_cells, distinct_index = factorize(cells)
        new_cells = [cell for cell in distinct_cells.tolist() if cell not in self._row_by_cell]
        if new_cells:
            self._add_cells(new_cells)
        row_index = np.fromiter(
            map(self._row_by_cell.__getitem__, distinct_cells.tolist()), np.int64
        )
        return self._normals[row_index[distinct_index], : self._max_edge_count]

    def _add_cells(self, cells: list[int]) -> None:
        """Compute and store the normals of `cells`, enforcing `MAX_DISTINCT_CELLS`."""
        start_row = len(self._row_by_cell)
        stop_row = start_row + len(cells)
        if stop_row > MAX_DISTINCT_CELLS:
            raise _create_too_many_cells_error(self.resolution)
        if stop_row > len(self._normals):
            capacity = min(2 * stop_row, MAX_DISTINCT_CELLS)
            self._normals = np.resize(self._normals, (capacity, _MAX_CELL_EDGES, 3))
        normals = _get_edge_normals(cells)
        self._normals[start_row:stop_row] = normals
        # The seventh normal of a hexagon repeats its first.
        if (normals[:, _HEXAGON_EDGE_COUNT] != normals[:, 0]).any():
            self._max_edge_count = _MAX_CELL_EDGES
        self._row_by_cell.update(zip(cells, range(start_row, stop_row), strict=True))


def _get_edge_normals(cells: list[int]) -> PointArray:
    """Return the inward normals of the edges of `cells`, of shape (n_cells, _MAX_CELL_EDGES, 3)."""
    records = [_shared_normals_by_cell.get(cell, b"") for cell in cells]
    missing_indices = [index for index, record in enumerate(records) if not record]
    if missing_indices:
        normals = compute_inward_normals(compute_padded_h3_rings(np.array(cells)[missing_indices]))
        # Pad by repeating edges, which does not change the cell.
        normals = normals.take(np.arange(_MAX_CELL_EDGES), axis=1, mode="wrap")
        if len(_shared_normals_by_cell) > _MAX_SHARED_CELLS:
            _shared_normals_by_cell.clear()
        for index, cell_normals in zip(missing_indices, normals, strict=True):
            records[index] = cell_normals.tobytes()
            _shared_normals_by_cell[cells[index]] = records[index]
    return np.frombuffer(b"".join(records)).reshape(-1, _MAX_CELL_EDGES, 3)


def _trace_steps(
    tracks: Tracks,
    fix_cells: IndexArray,
    step_index: IndexArray,
    edge_planes: _EdgePlaneCache,
    progress: ProgressCallback,
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Advance along all steps in lockstep, edge by edge, until each reaches the cell of its end.

    `fix_cells` holds the cell of each fix of `tracks`. Positions along a step are fractions of it.

    Returns
    -------
    step_index, cells, entry_time : ndarray, shape (n_entries,)
        The step, the entered cell and the Unix time of each entry into a cell.
    """
    current_cells = fix_cells[step_index]
    fraction: FloatArray = np.zeros(len(step_index))
    lookahead = np.minimum(
        _LOOKAHEAD_CELL_WIDTHS
        * compute_h3_spacing_m(edge_planes.resolution)
        / norm(tracks.points[step_index + 1] - tracks.points[step_index]),
        1,
    )
    max_advance = np.full(len(step_index), np.inf)
    entry_parts = []
    while len(step_index):
        progress(0)
        start_points = tracks.points.take(step_index, axis=0)
        step_vectors = tracks.points.take(step_index + 1, axis=0) - start_points
        normals = edge_planes.get_inward_normals(current_cells)
        approach_rate = np.maximum(-dot(normals, step_vectors[:, None]), 0)
        edge_fraction = divide_or_fill(dot(normals, start_points[:, None]), approach_rate, np.inf)
        # A point can be past an edge plane and still in the cell, because a few cells are concave
        # and H3 is inexact at the poles. The advance then doubles in each iteration, but never
        # passes another edge.
        edge_fraction[edge_fraction < (fraction - lookahead / 2)[:, None]] = np.inf
        crossing_fraction = np.clip(
            np.minimum(edge_fraction.min(axis=1), fraction + max_advance), fraction, 1
        )
        fraction = np.minimum(crossing_fraction + lookahead, 1)
        next_cells = find_h3_cells(
            *EARTH.coordinates(start_points + fraction[:, None] * step_vectors),
            edge_planes.resolution,
        )
        is_at_end = fraction == 1
        next_cells[is_at_end] = fix_cells[step_index[is_at_end] + 1]
        is_entry = next_cells != current_cells
        entry_parts.append(
            (step_index[is_entry], next_cells[is_entry], crossing_fraction[is_entry])
        )
        max_advance = np.where(
            is_entry, np.inf, np.where(np.isinf(max_advance), lookahead, 2 * max_advance)
        )
        is_unfinished = next_cells != fix_cells[step_index + 1]
        step_index = step_index[is_unfinished]
        current_cells = next_cells[is_unfinished]
        fraction = fraction[is_unfinished]
        lookahead = lookahead[is_unfinished]
        max_advance = max_advance[is_unfinished]
    step_index, cells, entry_fraction = (
        np.concatenate(column) for column in zip(*entry_parts, strict=True)
    )
    return step_index, cells, tracks.time[step_index] + entry_fraction * tracks.step_s[step_index]
