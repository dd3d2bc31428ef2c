"""Nearest-neighbor search for analogs: past states that resemble an object's current state.

A state is a position on a track together with the positions shortly before it. Tracks are indexed
in both directions of travel. An index entry is encoded as `2 * fix_index + is_reversed`.

A query is the current state of an object to predict, and a case is one such forecast. A pass is one
traversal of the query's neighborhood by one track. `TrackCursors` are instants on tracks, from
which earlier and later positions are interpolated. The forecast horizon is how far ahead a position
is predicted. The horizon distance is the typical displacement of a moving object in one horizon.
`MotionScale` holds both, and names that end in `horizons` or `horizon_distances` are multiples of
them. The lookback period is the past that a prediction may read: `LOOKBACK_HORIZONS` horizons
before the last fix. A step is the move from one fix to the next fix of its track, and has the index
of its first fix. A gap is a time between two consecutive fixes that is too long to interpolate
across. A jump is a move between two consecutive fixes that is too fast to be real.
`Tracks.monotonic_time` is the time of each fix, shifted per track so that it increases over all
tracks.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...arrays.operations import (
    dot,
    encode_composite_key,
    factorize,
    mark_run_starts,
    norm,
    subsample_indices,
)
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.labels import format_label
from ...data.tracks import Tracks
from ...parallel import choose_worker_count
from ...progress import ProgressCallback, iter_slices
from .cursors import LOOKBACK_HORIZONS, MotionScale, TrackCursors

MAX_ANALOGS = 48
"""The maximum number of analogs that the index returns per query."""
_N_NEIGHBORS = 200
"""The number of entries retrieved per query. Each pass has several, of which one is retained."""
_KD_TREE_EPS = 0.5
"""Neighbors up to 50% farther than the true ones predict as well, and are found much faster."""
_MAX_INDEXED_FIXES = 300_000
"""The maximum number of fixes in the tree of one partition. More are subsampled evenly."""
_KEY_BATCH_SIZE = 50_000
"""The number of entries whose search keys are computed at once."""
_ENTRIES_PER_HORIZON_DISTANCE = 20
"""The density of entries along a track. Denser entries would be aligned to the same time."""
_ENTRIES_PER_HORIZON = 2
"""The additional density of entries in time, which covers stationary periods."""
_KEY_LAGS_HORIZONS = np.array([0, 0.15, 2])
"""The lags of the positions in a search key. They encode location, current motion and origin."""
_KEY_LAG_WEIGHTS = np.array([1, 0.7, 0.2])
"""The factor on the position at each of those lags, so that older positions count less."""
_SAME_TRACK_LAG_FRACTIONS = np.linspace(0, 1, 100) ** 2
"""The lags of same-track candidates, as fractions of the readable past; denser at short lags."""
_VELOCITY_HALF_WINDOW_HORIZONS = 1 / 40
"""Half of the window of the central difference that gives an analog's velocity for alignment."""
_MAX_ALIGNMENT_SHIFT_HORIZONS = 0.15
"""The maximum time by which an analog is shifted to align it with the query."""


class AnalogMatches(NamedTuple):
    """The analogs of each query, nearest first. All fields have shape (n_cases, MAX_ANALOGS)."""

    cursors: TrackCursors
    """The analogs, aligned with the query."""
    is_valid: BoolArray
    """False for the padding that follows the valid analogs."""
    is_same_object: BoolArray
    """Whether the analog belongs to the query's object."""


def build_continuous_tracks(
    tracks: Tracks, is_bridged: BoolArray, max_offset_m: FloatArray | float
) -> Tracks:
    """Split `tracks` at gaps and jumps, but join consecutive trips that meet in one position.

    The joins preserve stationary periods, such as a ferry's wait at the terminal between trips.

    Parameters
    ----------
    tracks : Tracks
        The tracks or trips to regroup.
    is_bridged : BoolArray of shape (n_fixes,)
        Whether the step from each fix to the next is neither a gap nor a jump.
    max_offset_m : float or FloatArray of shape (n_fixes,)
        The maximum distance between the end of one track and the start of its object's next one.

    Returns
    -------
    Tracks
        The same fixes in the same order, with new track boundaries.
    """
    break_indices = np.flatnonzero(~is_bridged[:-1])
    next_indices = break_indices + 1
    is_same_object = (
        tracks.object_index[tracks.track[break_indices]]
        == tracks.object_index[tracks.track[next_indices]]
    )
    offset_m = norm(tracks.points[break_indices] - tracks.points[next_indices])
    is_joined = (
        is_same_object
        & np.isinf(tracks.step_s[break_indices])
        & (tracks.time[break_indices] < tracks.time[next_indices])
        & (offset_m <= np.broadcast_to(max_offset_m, tracks.n_fixes)[break_indices])
    )
    stop_indices = (
        np.append(next_indices[~is_joined], tracks.n_fixes) if tracks.n_fixes else break_indices
    )
    offsets = np.append(0, stop_indices).astype(np.int64)
    if np.array_equal(offsets, tracks.offsets):
        return tracks  # Its cached stays and columns remain valid.
    return tracks.regroup_fixes(slice(None), offsets)


@dataclass(frozen=True, eq=False)
class _PartitionTree:
    """A k-d tree over the states of one partition of the indexed tracks."""

    entries: IndexArray
    """Shape (n_entries,): `2 * fix_index + is_reversed`."""
    keys: FloatArray
    """Shape (n_entries, 3 * n_lags): the search key of each entry."""

    @classmethod
    def from_tracks(
        cls, tracks: Tracks, scale: MotionScale, origin: PointArray, progress: ProgressCallback
    ) -> _PartitionTree:
        """Index a subsample of the fixes of `tracks` in both directions, relative to `origin`."""
        # The first fix of each bin is indexed. Bins advance with both path length and time.
        fix_bin = np.floor(
            _ENTRIES_PER_HORIZON_DISTANCE * tracks.cumulative_distance_m / scale.horizon_distance_m
            + _ENTRIES_PER_HORIZON * tracks.monotonic_time / scale.horizon_s
        )
        fix_indices = np.flatnonzero(
            mark_run_starts(tracks.track, fix_bin) & (tracks.n_fixes_per_track > 1)[tracks.track]
        )
        fix_indices = fix_indices[subsample_indices(len(fix_indices), _MAX_INDEXED_FIXES)]
        entries = np.concatenate([2 * fix_indices, 2 * fix_indices + 1])
        keys = np.empty((len(entries), 3 * len(_KEY_LAGS_HORIZONS)), dtype=np.float32)
        for batch in iter_slices(len(entries), _KEY_BATCH_SIZE, progress):
            cursors = _decode_entries(tracks, entries[batch])
            keys[batch] = _compute_search_keys(cursors, scale, origin)
        # The tree builds much faster if keys that are close in space are also close in memory.
        grid_cell_key = encode_composite_key(
            *(keys[:, :: len(_KEY_LAGS_HORIZONS)] // scale.horizon_distance_m).astype(np.int64).T
        )
        order = np.argsort(grid_cell_key, kind="stable")
        return cls(entries[order], keys[order])

    @cached_property
    def kd_tree(self) -> Any:
        """The `scipy.spatial.cKDTree` of `keys`."""
        from scipy.spatial import cKDTree

        return cKDTree(self.keys, leafsize=64, balanced_tree=False, compact_nodes=False)

    def query_nearest(self, query_keys: FloatArray) -> tuple[FloatArray, IndexArray]:
        """Return the key distances and the entries, both of shape (n_queries, _N_NEIGHBORS).

        If the tree has fewer entries, the remaining distances are infinite.
        """
        distances, key_indices = self.kd_tree.query(
            query_keys, _N_NEIGHBORS, eps=_KD_TREE_EPS, workers=choose_worker_count(len(query_keys))
        )
        return distances, self.entries.take(key_indices, mode="clip")


@dataclass(frozen=True, eq=False)
class AnalogIndex:
    """A spatial index of the states in the training data, in both directions of travel.

    It has at most two partitions: the tracks of the last fit, and the tracks added since. An
    update therefore rebuilds only the small second tree.
    """

    scale: MotionScale
    """The units of time and length."""
    origin: PointArray
    """Shape (3,): the point subtracted from all keys, so that float32 is precise enough."""
    track_partitions: tuple[Tracks, ...] = ()
    """The indexed tracks of each partition."""
    partition_trees: tuple[_PartitionTree, ...] = ()
    """The tree of each partition. Its entries refer to the fixes of `tracks`."""

    def append_tracks(self, tracks: Tracks, progress: ProgressCallback) -> AnalogIndex:
        """Return an index with `tracks` as a new partition, unless they are all single fixes."""
        if not (tracks.n_fixes_per_track > 1).any():
            return self
        origin = self.origin if self.track_partitions else tracks.points[0]
        tree = _PartitionTree.from_tracks(tracks, self.scale, origin, progress)
        n_earlier_fixes = sum(partition.n_fixes for partition in self.track_partitions)
        tree = replace(tree, entries=tree.entries + 2 * n_earlier_fixes)
        return AnalogIndex(
            self.scale, origin, (*self.track_partitions, tracks), (*self.partition_trees, tree)
        )

    @cached_property
    def tracks(self) -> Tracks:
        """The tracks of all partitions, concatenated. The index must not be empty."""
        if len(self.track_partitions) == 1:
            return self.track_partitions[0]
        return self.track_partitions[0].concatenate_tracks(self.track_partitions[1])

    @cached_property
    def _object_codes(self) -> tuple[dict[str, int], IndexArray]:
        """An integer code for each object: by the text of its id, and by indexed track."""
        object_ids, code_by_track = factorize(self.tracks.object_ids)
        code_by_label = {
            format_label(object_id): code for code, object_id in enumerate(object_ids.tolist())
        }
        return code_by_label, code_by_track

    def find_analogs(
        self, query_cursors: TrackCursors, fold_boundaries: FloatArray | None = None
    ) -> AnalogMatches:
        """Return the most similar state of each of the passes nearest to each query.

        A pass is one traversal of the query's neighborhood by one track, in one direction.

        Parameters
        ----------
        query_cursors : TrackCursors of shape (n_cases, 1)
            The current state of each object.
        fold_boundaries : FloatArray, optional
            For blocked cross-validation: the sorted Unix times that separate the folds. Analogs
            from the query's fold are excluded, because real queries are later than the training
            data and have no near-duplicate from the same hours.

        Returns
        -------
        AnalogMatches
        """
        horizon_s = self.scale.horizon_s
        query_keys = _compute_search_keys(query_cursors, self.scale, self.origin)[:, 0]
        entries, is_valid = self._find_nearest_entries(query_keys)
        is_valid &= _mark_nearest_per_pass(entries, self.tracks, max_gap_s=horizon_s / 2)
        fix_index = entries >> 1
        track_index = self.tracks.track.take(fix_index)
        time = self.tracks.time.take(fix_index)

        code_by_label, code_by_track = self._object_codes
        query_object_ids = query_cursors.tracks.object_ids[query_cursors.track_index[:, 0]].tolist()
        query_codes = np.array(
            [code_by_label.get(format_label(object_id), -1) for object_id in query_object_ids]
        )
        is_same_object = code_by_track[track_index] == query_codes[:, None]
        # The training data may contain the query's fixes, which would leak the true future.
        is_valid &= ~is_same_object | (
            np.abs(time - query_cursors.time) > LOOKBACK_HORIZONS * horizon_s
        )
        if fold_boundaries is not None:
            query_fold = fold_boundaries.searchsorted(query_cursors.time)
            is_valid &= fold_boundaries.searchsorted(time) != query_fold

        column_indices = np.argsort(~is_valid, axis=1, kind="stable")[:, :MAX_ANALOGS]
        # Indexing with the transposed indices gives the Fortran order of `TrackCursors`.
        flat_indices = column_indices.T + _N_NEIGHBORS * np.arange(len(entries))
        analog_cursors = _decode_entries(self.tracks, entries.take(flat_indices).T)
        return AnalogMatches(
            _align_with_query(analog_cursors, query_cursors, self.scale),
            is_valid.take(flat_indices).T,
            is_same_object.take(flat_indices).T,
        )

    def _find_nearest_entries(self, query_keys: FloatArray) -> tuple[IndexArray, BoolArray]:
        """Return the nearest entries over all partitions, nearest first, and which are not padding."""
        neighbors_by_tree = (tree.query_nearest(query_keys) for tree in self.partition_trees)
        distances, entries = map(np.hstack, zip(*neighbors_by_tree, strict=True))
        if len(self.partition_trees) > 1:
            column_indices = np.argsort(distances, axis=1, kind="stable")[:, :_N_NEIGHBORS]
            entries = np.take_along_axis(entries, column_indices, 1)
            distances = np.take_along_axis(distances, column_indices, 1)
        return entries, np.isfinite(distances)


def find_same_track_analogs(query_cursors: TrackCursors, scale: MotionScale) -> TrackCursors:
    """Return two analogs from the past of each query's track, as cursors of shape (n_cases, 2).

    The first is the most similar reversed state, for an object that retraces its path. The second
    is the most similar forward state at least one horizon earlier, for one that repeats a loop.
    """
    origin = np.zeros(3)
    query_keys = _compute_search_keys(query_cursors, scale, origin)
    analog_times = []
    for direction, min_lag_s in ((-1, 0.0), (1, scale.horizon_s)):
        latest_time = np.maximum(query_cursors.time - min_lag_s, query_cursors.min_time)
        searched_duration_s = latest_time - query_cursors.min_time
        candidate_times = latest_time - np.multiply(
            _SAME_TRACK_LAG_FRACTIONS, searched_duration_s, order="F"
        )
        candidates = replace(query_cursors, time=candidate_times, direction=np.array(direction))
        key_distances = norm(_compute_search_keys(candidates, scale, origin) - query_keys)
        nearest_index = key_distances.argmin(axis=1)
        analog_times.append(np.take_along_axis(candidate_times, nearest_index[:, None], 1))
    analog_cursors = replace(
        query_cursors,
        time=np.asfortranarray(np.hstack(analog_times)),
        direction=np.array([[-1, 1]]),
    )
    return _align_with_query(analog_cursors, query_cursors, scale)


def _mark_nearest_per_pass(entries: IndexArray, tracks: Tracks, max_gap_s: float) -> BoolArray:
    """Return whether each entry is the nearest of its pass.

    `entries` has shape (n_queries, n_neighbors), with the nearest neighbor first. A pass is a run of
    entries on one of `tracks` and in one direction that are at most `max_gap_s` apart in time.
    """
    # Sort each row by direction, then by fix, then by column. `sort` is much faster than `argsort`.
    fix_bits = tracks.n_fixes.bit_length()
    column_bits = entries.shape[1].bit_length()
    directed_fix_key = (entries & 1) << fix_bits | entries >> 1
    sort_key = np.sort(directed_fix_key << column_bits | np.arange(entries.shape[1]), axis=1)
    column_index = sort_key & (1 << column_bits) - 1
    fix_index = sort_key >> column_bits & (1 << fix_bits) - 1
    directed_track_index = 2 * tracks.track.take(fix_index) + (sort_key >> column_bits + fix_bits)
    is_pass_start = np.ones(entries.shape, dtype=bool)
    is_pass_start[:, 1:] = (np.diff(directed_track_index) != 0) | (
        np.diff(tracks.time.take(fix_index)) > max_gap_s
    )
    pass_starts = np.flatnonzero(is_pass_start)
    row_index = pass_starts // entries.shape[1]
    nearest_column_index = np.minimum.reduceat(column_index.ravel(), pass_starts)
    is_nearest = np.zeros(entries.shape, dtype=bool)
    is_nearest[row_index, nearest_column_index] = True
    return is_nearest


def _decode_entries(tracks: Tracks, entries: IndexArray) -> TrackCursors:
    """Return a cursor for each index entry. It can read its whole track."""
    fix_indices, is_reversed = np.divmod(entries, 2)
    track_index = tracks.track[fix_indices]
    return TrackCursors(
        tracks,
        track_index,
        time=tracks.time[fix_indices],
        direction=1 - 2 * is_reversed,
        min_time=tracks.start_time[track_index],
        max_time=tracks.end_time[track_index],
    )


def _compute_search_keys(
    cursors: TrackCursors, scale: MotionScale, origin: PointArray
) -> FloatArray:
    """Return each cursor's weighted lagged positions, of shape (..., 3 * n_lags): x first, z last."""
    offsets_s = -_KEY_LAGS_HORIZONS * scale.horizon_s
    points = cursors.interpolate_at_time_offsets(offsets_s)
    points -= origin
    points *= _KEY_LAG_WEIGHTS[:, None]
    return points.reshape((*cursors.time.shape, -1), order="F")


def _align_with_query(
    analog_cursors: TrackCursors, query_cursors: TrackCursors, scale: MotionScale
) -> TrackCursors:
    """Shift each analog in time to its closest approach to the query's position.

    The shift assumes a constant velocity. It is damped for slow analogs, and bounded.
    """
    half_window_s = _VELOCITY_HALF_WINDOW_HORIZONS * scale.horizon_s
    max_shift_s = _MAX_ALIGNMENT_SHIFT_HORIZONS * scale.horizon_s
    window_ends = analog_cursors.interpolate_at_time_offsets(
        np.array([-half_window_s, half_window_s])
    )
    velocity_mps = (window_ends[..., 1, :] - window_ends[..., 0, :]) / (2 * half_window_s)
    damping_speed_mps = scale.distance_resolution_m / scale.horizon_s
    shift_s = dot(query_cursors.point - analog_cursors.point, velocity_mps) / (
        dot(velocity_mps, velocity_mps) + damping_speed_mps**2
    )
    shift_s = np.clip(shift_s, -max_shift_s, max_shift_s)
    time = analog_cursors.time + analog_cursors.direction * shift_s
    return replace(
        analog_cursors, time=np.clip(time, analog_cursors.min_time, analog_cursors.max_time)
    )
