"""Douglas-Peucker simplification with time-synchronized distances (Meratnia and de By 2004).

A segment joins two retained fixes. The error of a fix between them is its distance from the position
that uniform motion along the segment has at the same time. It includes the difference in height.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import (
    compute_offsets,
    concatenate_ranges,
    dot,
    mark_run_starts,
    partition_by_cost,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..parallel import map_in_threads
from ..progress import ProgressCallback

_FORCED_SPLIT_DEPTH = 4
"""From this depth on, long segments that exceed the tolerance are split into pieces of fixed size.

Repeated loops split very unevenly at their largest error, which would take many iterations.
"""
_STEPS_PER_PIECE = 64
"""The size of those pieces. The last piece of a segment also takes the remainder."""
_MAX_STRAIGHT_CHORD_M = 1000
"""A longer chord runs too far below the Earth's surface, so its points are projected onto it."""


def mark_douglas_peucker_vertices(
    tracks: Tracks, tolerance_m: FloatArray, progress: ProgressCallback
) -> BoolArray:
    """Return, for each fix, whether it is a vertex of the simplified track.

    `tracks` must have no gaps, and `tolerance_m` has shape (n_tracks,). The original and the
    simplified track both move uniformly between two fixes, so an error bound that holds at each fix
    holds at all times.
    """
    points = tracks.points
    is_vertex = np.zeros(tracks.n_fixes, dtype=bool)
    is_vertex[tracks.first_fix_index] = True
    is_vertex[tracks.last_fix_index] = True

    def simplify_tracks(track_slice: slice) -> None:
        """Set `is_vertex` for the tracks in `track_slice`, splitting all segments level by level."""
        first_index = tracks.first_fix_index[track_slice]
        last_index = tracks.last_fix_index[track_slice]
        squared_tolerance = tolerance_m[track_slice] ** 2
        depth = 0
        while len(splittable_index := np.flatnonzero(last_index - first_index > 1)):
            depth += 1
            first_index = first_index[splittable_index]
            last_index = last_index[splittable_index]
            squared_tolerance = squared_tolerance[splittable_index]
            farthest_index, squared_error = _find_farthest_fixes(
                tracks, points, first_index, last_index
            )
            is_split = squared_error > squared_tolerance
            split_fix_index = farthest_index[is_split]
            first_index = np.append(first_index[is_split], split_fix_index)
            last_index = np.append(split_fix_index, last_index[is_split])
            squared_tolerance = np.tile(squared_tolerance[is_split], 2)
            if depth >= _FORCED_SPLIT_DEPTH:
                first_index, last_index, squared_tolerance = _split_long_segments(
                    tracks, points, first_index, last_index, squared_tolerance
                )
            is_vertex[first_index] = True

    track_slices = partition_by_cost(tracks.n_fixes_per_track, 30_000)
    list(map_in_threads(simplify_tracks, track_slices, progress))
    return is_vertex


def _find_farthest_fixes(
    tracks: Tracks, points: PointArray, first_index: IndexArray, last_index: IndexArray
) -> tuple[IndexArray, FloatArray]:
    """Return, for each segment, the index of the fix with the largest error, and that error squared.

    Each segment runs from `first_index` to `last_index`, with at least one fix between them.
    """
    n_interior_fixes = last_index - first_index - 1
    fix_index = concatenate_ranges(first_index + 1, last_index)
    chord = points[last_index] - points[first_index]
    start_time = tracks.time[first_index]
    duration_s = tracks.time[last_index] - start_time
    elapsed_s = tracks.time[fix_index] - np.repeat(start_time, n_interior_fixes)
    velocity = chord / duration_s[:, None]
    # One buffer holds first the synchronized positions, and then their offsets from the fixes.
    vectors: PointArray = np.repeat(velocity, n_interior_fixes, axis=0)
    vectors *= elapsed_s[:, None]
    vectors += np.repeat(points[first_index], n_interior_fixes, axis=0)
    if dot(chord, chord).max() > _MAX_STRAIGHT_CHORD_M**2:
        vectors = tracks.space.project_to_surface(vectors)
    vectors -= points.take(fix_index, axis=0)
    squared_error = dot(vectors, vectors)
    if tracks.z is not None:
        climb_mps = (tracks.z[last_index] - tracks.z[first_index]) / duration_s
        height_error_m = np.repeat(tracks.z[first_index], n_interior_fixes) - tracks.z[fix_index]
        height_error_m += np.repeat(climb_mps, n_interior_fixes) * elapsed_s
        squared_error += np.nan_to_num(height_error_m) ** 2
    segment_starts = compute_offsets(n_interior_fixes)[:-1]
    max_squared_error = np.maximum.reduceat(squared_error, segment_starts)
    # Take the first fix within a millimeter of the maximum, so that rounding does not decide ties.
    tie_threshold = np.maximum(np.sqrt(max_squared_error) - 1e-3, 0) ** 2
    tied_index = np.flatnonzero(squared_error >= np.repeat(tie_threshold, n_interior_fixes))
    return fix_index[tied_index[tied_index.searchsorted(segment_starts)]], max_squared_error


def _split_long_segments(
    tracks: Tracks,
    points: PointArray,
    first_index: IndexArray,
    last_index: IndexArray,
    squared_tolerance: FloatArray,
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Split each long segment that exceeds its tolerance into pieces of `_STEPS_PER_PIECE` steps.

    Return `first_index`, `last_index` and `squared_tolerance` for all resulting segments.
    """
    n_steps = last_index - first_index
    n_pieces = np.ones(len(first_index), dtype=np.int64)
    long_index = np.flatnonzero(n_steps > 2 * _STEPS_PER_PIECE)
    if len(long_index):
        _, squared_error = _find_farthest_fixes(
            tracks, points, first_index[long_index], last_index[long_index]
        )
        long_index = long_index[squared_error > squared_tolerance[long_index]]
        n_pieces[long_index] = n_steps[long_index] // _STEPS_PER_PIECE
    segment_index = np.repeat(np.arange(len(first_index)), n_pieces)
    piece_number = concatenate_ranges(np.zeros_like(n_pieces), n_pieces)
    piece_first_index = first_index[segment_index] + _STEPS_PER_PIECE * piece_number
    is_last_piece = np.roll(mark_run_starts(segment_index), -1)
    piece_last_index = np.where(
        is_last_piece, last_index[segment_index], piece_first_index + _STEPS_PER_PIECE
    )
    return piece_first_index, piece_last_index, squared_tolerance[segment_index]
