"""The raw fixes behind a stored result, and merging later fixes in any batches and any order.

A task is an optional label of a fix, such as the job that its object was doing. A `Space` is the
Earth or a plane, and points are 3-D Cartesian positions on it, in meters.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.intervals import group_overlapping_intervals
from ..arrays.operations import (
    argsort_stable,
    compute_group_index,
    encode_composite_key,
    factorize,
    find_run_offsets,
    mark_run_starts,
)
from ..arrays.types import AnyArray, BoolArray, IndexArray, LabelArray
from ..errors import TrackMinerError
from ..geometry.geodesy import Space, is_on_earth
from ..timestamps.time_zones import HOUR_S
from .id_types import unify_ids, unify_track_ids
from .input_columns import encode_ids
from .tracks import Tracks

MAX_STORED_FIXES = 20_000_000
"""The number of fixes above which a model or a fix store drops its earliest ones."""
_POSITION_TOLERANCE_DEG = 1e-7
"""Positions within this distance are equal. A change of CRS or file format moves a fix by less."""
_PLANAR_POSITION_TOLERANCE = 1e-6
"""The same tolerance in planar units."""
_MAX_SAME_TRIP_GAP_S = HOUR_S
"""After a longer gap the same trip id means another trip: each day's file may number trips from 1."""


@dataclass(frozen=True)
class FixStore:
    """Raw fixes with optional task labels."""

    tracks: Tracks
    """The fixes."""
    tasks: LabelArray | None = None
    """Shape (n_fixes,): the task label of each fix, or None for a fix that has none."""

    def filter_fixes(self, is_selected: BoolArray) -> FixStore:
        """Return a store with only the fixes where `is_selected` is true."""
        tasks = None if self.tasks is None else self.tasks[is_selected]
        return FixStore(self.tracks.filter_fixes(is_selected), tasks)

    def to_arrays(self) -> dict[str, AnyArray]:
        """Return the arrays for `write_archive`. Their keys are stored, and must never change."""
        tracks = self.tracks
        arrays: dict[str, AnyArray] = {
            "time": tracks.time,
            "x": tracks.x,
            "y": tracks.y,
            "offsets": tracks.offsets,
            "object_ids": tracks.object_ids,
            **tracks.replace_columns(z=None).select_optional_columns(slice(None)),
        }
        if self.tasks is not None:
            labels, codes = encode_ids(self.tasks)
            arrays.update(task_labels=labels.astype(object), task_codes=codes.astype(np.int32))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, AnyArray], space: Space) -> FixStore:
        """Create a store from the result of `to_arrays`, whose coordinates are in `space`."""
        tracks = Tracks(
            time=arrays["time"],
            x=arrays["x"],
            y=arrays["y"],
            row=np.arange(len(arrays["time"])),
            offsets=arrays["offsets"],
            object_ids=arrays["object_ids"],
            space=space,
            error_m=arrays.get("error_m"),
            reported_speed_mps=arrays.get("reported_speed_mps"),
            reported_course_deg=arrays.get("reported_course_deg"),
            route_code=arrays.get("route_code"),
        )
        if "task_codes" not in arrays:
            return cls(tracks)
        # The code -1, for a missing task, selects the appended None.
        return cls(tracks, np.append(arrays["task_labels"], [None])[arrays["task_codes"]])


@dataclass(frozen=True)
class MergeCounts:
    """How many fixes of an update were new, corrections or duplicates."""

    n_new: int = 0
    """Fixes at a time at which their object had no fix."""
    n_corrected: int = 0
    """Fixes that replaced a different fix of the same object and time."""
    n_duplicates: int = 0
    """Fixes that were already stored."""


@dataclass(frozen=True)
class MergeResult:
    """The result of `merge_fix_stores`."""

    fix_store: FixStore
    """The merged fixes."""
    is_new_or_corrected: BoolArray
    """Shape (n_fixes,): whether each merged fix is new or has changed."""
    counts: MergeCounts
    """The classification of the later store's fixes."""
    source_fix_index: IndexArray
    """Shape (n_fixes,): each merged fix's index in the earlier fixes followed by the later ones."""


def merge_fix_stores(
    earlier: FixStore | None, later: FixStore, keep_rows: bool = False
) -> MergeResult:
    """Merge the fixes of two stores.

    Where both have a fix of one track at one time, the fix of `later` replaces that of `earlier`
    if its position or task differs.

    Parameters
    ----------
    earlier : FixStore or None
        The stored fixes, if there are any.
    later : FixStore
        The fixes to add.
    keep_rows : bool, default False
        Whether to keep `Tracks.row`, for two parts of one input. By default the merged fixes are
        numbered from 0.
    """
    if earlier is None or not len(earlier.tracks):
        n_fixes = later.tracks.n_fixes
        return MergeResult(
            later, np.ones(n_fixes, dtype=bool), MergeCounts(n_fixes), np.arange(n_fixes)
        )
    if not len(later.tracks):
        n_fixes = earlier.tracks.n_fixes
        return MergeResult(
            earlier, np.zeros(n_fixes, dtype=bool), MergeCounts(), np.arange(n_fixes)
        )
    require_compatible_tracks(earlier.tracks, later.tracks)
    combined = Tracks.concatenate_tracks(*unify_track_ids(earlier.tracks, later.tracks))
    tasks = _concatenate_tasks(earlier, later)
    _, first_part_index, merged_track_index = np.unique(
        _compute_track_keys(combined), return_index=True, return_inverse=True
    )
    fix_track_index = merged_track_index[combined.track]
    order = np.argsort(combined.time, kind="stable")
    order = order[argsort_stable(fix_track_index[order])]
    is_new_or_corrected = order >= earlier.tracks.n_fixes
    is_instant_start = mark_run_starts(fix_track_index[order], combined.time[order])

    # The sorts are stable, so a later fix directly follows the earlier fix that it collides with.
    collision_index = np.flatnonzero(~is_instant_start)
    later_index = order[collision_index]
    earlier_index = order[collision_index - 1]
    tolerance = (
        _POSITION_TOLERANCE_DEG if is_on_earth(combined.space) else _PLANAR_POSITION_TOLERANCE
    )
    is_corrected = (
        np.hypot(
            combined.x[later_index] - combined.x[earlier_index],
            combined.y[later_index] - combined.y[earlier_index],
        )
        > tolerance
    )
    if tasks is not None:
        is_corrected |= tasks[later_index] != tasks[earlier_index]
    order[collision_index - 1] = np.where(is_corrected, later_index, earlier_index)
    is_new_or_corrected[collision_index - 1] = is_corrected

    source_index = order[is_instant_start]
    tracks = Tracks(
        time=combined.time[source_index],
        x=combined.x[source_index],
        y=combined.y[source_index],
        row=combined.row[source_index] if keep_rows else np.arange(len(source_index)),
        offsets=find_run_offsets(fix_track_index[source_index]),
        object_ids=combined.object_ids[first_part_index],
        trip_ids=None if combined.trip_ids is None else combined.trip_ids[first_part_index],
        space=combined.space,
        is_timed=combined.is_timed,
        is_screened=combined.is_screened,
        names=combined.names,
        kinds=combined.kinds,
        attributes=combined.attributes if keep_rows else None,
        **combined.select_optional_columns(source_index),
    )
    n_corrected = int(np.count_nonzero(is_corrected))
    counts = MergeCounts(
        n_new=later.tracks.n_fixes - len(collision_index),
        n_corrected=n_corrected,
        n_duplicates=len(collision_index) - n_corrected,
    )
    fix_store = FixStore(tracks, None if tasks is None else tasks[source_index])
    return MergeResult(fix_store, is_new_or_corrected[is_instant_start], counts, source_index)


def merge_tracks(earlier: Tracks, later: Tracks, *, keep_rows: bool = False) -> Tracks:
    """Return the fixes of `earlier` and `later`, merged as by `merge_fix_stores`."""
    return merge_fix_stores(FixStore(earlier), FixStore(later), keep_rows).fix_store.tracks


def _compute_track_keys(tracks: Tracks) -> IndexArray:
    """Return an integer for each track, which is equal for the parts of one object or one trip.

    The keys ascend by object, and then by the start time of the trip.
    """
    if tracks.trip_ids is None:
        return tracks.object_index
    id_keys = encode_composite_key(tracks.object_index, factorize(tracks.trip_ids)[1])
    order, offsets = group_overlapping_intervals(
        id_keys, tracks.start_time, tracks.end_time, _MAX_SAME_TRIP_GAP_S
    )
    trip_index = np.empty(len(tracks), dtype=np.int64)
    trip_index[order] = compute_group_index(offsets)
    trip_start_time = tracks.start_time[order[offsets[:-1]]]
    start_rank = factorize(trip_start_time)[1]
    return encode_composite_key(tracks.object_index, start_rank[trip_index], trip_index)


def require_compatible_tracks(earlier: Tracks, later: Tracks) -> None:
    """Raise an error if `earlier` and `later` differ in space, or only one has trip ids."""
    require_same_space(earlier.space, later.space)
    if (earlier.trip_ids is None) != (later.trip_ids is None):
        raise TrackMinerError(
            "Tracks with trip ids cannot be merged with tracks that have none. Set `trips` for "
            "both the earlier and the new tracks, or for neither."
        )


def require_same_space(earlier: Space, later: Space) -> None:
    """Raise an error if one of `earlier` and `later` is geographic and the other is planar."""
    if is_on_earth(earlier) != is_on_earth(later):
        raise TrackMinerError(
            "Planar and geographic coordinates cannot be combined. Set `space` to the value that "
            "was used for the earlier tracks."
        )


def _concatenate_tasks(*stores: FixStore) -> LabelArray | None:
    """Return the task labels of all `stores` in one type, or None if no store has tasks."""
    if all(store.tasks is None for store in stores):
        return None
    encoded_tasks = [
        encode_ids(np.full(store.tracks.n_fixes, None) if store.tasks is None else store.tasks)
        for store in stores
    ]
    unified_labels = unify_ids(*(labels for labels, _ in encoded_tasks))
    return np.concatenate(
        [
            np.append(labels, [None])[codes]
            for labels, (_, codes) in zip(unified_labels, encoded_tasks, strict=True)
        ]
    )


def compute_retention_cutoff_time(tracks: Tracks, retained_fraction: float = 1.0) -> float:
    """Return the time of the latest fix to drop, or minus infinity if `tracks` is within the limit.

    Tracks that exceed `MAX_STORED_FIXES` retain `retained_fraction` of that number.
    """
    if tracks.n_fixes <= MAX_STORED_FIXES:
        return -np.inf
    index = -int(retained_fraction * MAX_STORED_FIXES) - 1
    return float(np.partition(tracks.time, index)[index])
