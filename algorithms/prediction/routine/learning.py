"""Learning a routine from tracks, and updating a routine with more tracks.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A time bin is one slot on one day type, which is weekdays, weekends or all days. An
observation is the weight of one object at one place in one period. A count is one row of a
`Routine`: the weight of one object at one place in one time bin. A weight is seconds of dwell time
for the method `auto`, which detects places for each object, and a number of fixes for the method
`k-means`, whose places are regions that all objects share. A recency weight is a weight times the
number of its day in the object's record, so that later days count more. A roaming place is a
pseudo-place that stands for the time that an object spends at none of its places. Pruning removes
the counts of places that an object only passed through. A routine may store its raw fixes,
including outliers, in a `FixStore`; screening removes those outliers. The columns of `time_range`
are the times of each object's first and last counted fix. Wall-clock seconds are Unix time plus the
local UTC offset. `NO_PLACE_INDEX` (-1) stands for a position outside all known places.

Recent positions are where each object was while it roamed in its latest periods. Dwell time
`is_observed` unless it was inferred across a gap. `Arguments` holds the defaults of the core's
arguments.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays.operations import find_in_sorted, find_run_offsets
from ...arrays.types import FloatArray, IndexArray, PointArray
from ...cleaning.screening import restore_removed_fixes, screen_fix_store
from ...data.fix_store import (
    FixStore,
    MergeCounts,
    compute_retention_cutoff_time,
    merge_fix_stores,
    require_same_space,
)
from ...data.id_types import replace_ids, sort_by_object, unify_ids
from ...data.retention import DroppedFixes
from ...data.settings import Arguments, validate_argument
from ...data.table import Table, TabularResult
from ...data.tracks import Tracks
from ...geometry.geodesy import Space
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...timestamps.time_zones import to_wall_clock
from .calibration import fit_routine_calibration, update_routine_calibration
from .dwell_time import compute_place_dwell_times
from .frequent_locations import derive_routine_place_size
from .increments import renumber_days, split_uncounted_fixes
from .kmeans_regions import (
    compute_region_bounding_boxes,
    find_distinct_position_fixes,
    find_nearest_centers,
    fit_kmeans_centers,
)
from .ranking import (
    RoutineRanking,
    build_daily_routes_table,
    build_regions_table,
    find_top_places,
    rank_places,
)
from .roaming import append_recent_positions, update_roaming_places
from .routine import NO_PLACE_INDEX, Observations, Routine, RoutineSettings
from .weekends import choose_day_types

_DAYS_PER_WEEK = 7
"""The length of the last axis of `WeeklyTopPlaces`."""


class WeeklyTopPlaces(NamedTuple):
    """The top place of each object in each slot on each day of the week, starting with Monday."""

    place_index: IndexArray
    """Shape (n_objects, n_slots, 7): the place with the most weight, or `NO_PLACE_INDEX`."""
    fraction: FloatArray
    """Shape (n_objects, n_slots, 7): that place's fraction of the weight; 0 if there is no observation."""


@dataclass(frozen=True)
class RoutineResult(TabularResult):
    """The result of `learn_routine` or `update_routine`."""

    routine: Routine
    """The learned routine."""
    observations: Observations
    """The observations of all stored fixes; if the routine stores none, those of the added fixes."""
    added: MergeCounts
    """The numbers of new, corrected and duplicate fixes in the input."""
    dropped: DroppedFixes | None = None
    """Set if the fixes exceed the storage limit. All are counted, but the routine then stores none."""

    @cached_property
    def ranking(self) -> RoutineRanking:
        """The ranked places of each object in each time bin."""
        return rank_places(self.routine)

    @property
    def table(self) -> Table:
        """A point for each object, time bin and ranked place."""
        return self.ranking.table

    @property
    def regions(self) -> Table:
        """The bounding box of each region or place."""
        return build_regions_table(self.routine)

    @property
    def routes(self) -> Table:
        """A line for each object and day type, through its top places in the order of the slots."""
        return build_daily_routes_table(self.ranking)

    def compute_weekly_top_places(self) -> WeeklyTopPlaces:
        """Return the top place in `observations` for each object, slot and day of the week."""
        observations = self.observations
        slots = self.routine.settings.slots
        shape = (len(self.routine.object_ids), len(slots), _DAYS_PER_WEEK)
        flat_index = np.ravel_multi_index(
            (
                observations.object_index,
                observations.period_index % len(slots),
                slots.get_weekday(observations.period_index),
            ),
            shape,
        )
        top_rows, top_fraction = find_top_places(
            flat_index, observations.place_index, observations.weight
        )
        place_index = np.full(shape, NO_PLACE_INDEX)
        place_index.flat[flat_index[top_rows]] = observations.place_index[top_rows]
        fraction = np.zeros(shape)
        fraction.flat[flat_index[top_rows]] = top_fraction
        return WeeklyTopPlaces(place_index, fraction)


def learn_routine(
    tracks: Tracks,
    settings: RoutineSettings | None = None,
    k: int = Arguments.n_regions,
    progress: ProgressCallback = discard_progress,
) -> RoutineResult:
    """Learn where each object usually is in each slot of the day (Hu, Zhu and Ma 2017).

    Parameters
    ----------
    tracks : Tracks
        The training data, with one track per object.
    settings : RoutineSettings, optional
        The method, slots, time zone and place size. The default is `RoutineSettings()`.
    k : int, default 8
        For the method `k-means`: the number of regions.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    RoutineResult
        The `routine`, and the tables `table`, `regions` and `routes`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> len(learn_routine(simulate("fleet", 4).tracks).routine.object_ids)
    4
    """
    settings = (settings or RoutineSettings()).resolve_time_zone(tracks)
    empty_routine = Routine.create_empty(settings, tracks.space, tracks.object_ids.dtype)
    return update_routine(empty_routine, tracks, k, progress)


def update_routine(
    routine: Routine,
    tracks: Tracks,
    k: int = Arguments.n_regions,
    progress: ProgressCallback = discard_progress,
) -> RoutineResult:
    """Add tracks to a routine.

    A routine that stores its fixes is learned again from the stored and the new fixes, so the result does
    not depend on how the data were split into updates, or on their order. Otherwise the new fixes are
    added to its counts, and its existing places are retained. The regions of `k-means` never change, as in
    the published method.

    Parameters
    ----------
    routine : Routine
        The routine to update. It is not modified.
    tracks : Tracks
        The data to add, with one track per object.
    k : int, default 8
        For the method `k-means`: the number of regions, if `routine` has none yet.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    RoutineResult
        The updated `routine` and its tables. `added` counts the new and the duplicate fixes.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> tracks = simulate("fleet", 2).tracks
    >>> update_routine(learn_routine(tracks).routine, tracks).added.n_new
    0
    """
    tracks.require_one_track_per_object()
    require_same_space(routine.space, tracks.space)
    n_regions = validate_argument("n_regions", k=k)
    if routine.fix_store is None and len(routine.weight):
        return _update_incrementally(routine, tracks, n_regions, progress)
    merged = merge_fix_stores(routine.fix_store, FixStore(restore_removed_fixes(tracks)))
    all_tracks = (
        tracks
        if routine.fix_store is None
        else screen_fix_store(merged.fix_store, tracks.is_screened)[0].tracks
    )
    settings = routine.settings
    is_place_size_derived = settings.method == "auto" and (
        routine.is_place_size_derived or not settings.place_size
    )
    if is_place_size_derived:
        settings = replace(settings, place_size=derive_routine_place_size(all_tracks))
    empty_routine = Routine.create_empty(settings, all_tracks.space, all_tracks.object_ids.dtype)
    if settings.method == "k-means":
        empty_routine = replace(
            empty_routine,
            place_centers=routine.place_centers,
            place_boxes=routine.place_boxes,
            is_roaming=routine.is_roaming,
        )
    routine, observations = add_tracks_to_routine(empty_routine, all_tracks, n_regions, progress)
    stored_tracks = merged.fix_store.tracks
    is_over_storage_limit = np.isfinite(compute_retention_cutoff_time(stored_tracks))
    if is_over_storage_limit:
        dropped = DroppedFixes.from_mask(stored_tracks, np.ones(stored_tracks.n_fixes, dtype=bool))
        return RoutineResult(routine, observations, merged.counts, dropped)
    routine = replace(
        routine, fix_store=merged.fix_store, is_place_size_derived=is_place_size_derived
    )
    return RoutineResult(routine, observations, merged.counts)


def _update_incrementally(
    routine: Routine, tracks: Tracks, n_regions: int, progress: ProgressCallback
) -> RoutineResult:
    """Add the fixes of `tracks` outside the counted time ranges to a `routine` that stores no fixes."""
    routine = routine.with_objects(tracks.object_ids)
    object_ids = unify_ids(routine.object_ids, tracks.object_ids)[1]
    tracks = sort_by_object(replace_ids(tracks, object_ids, tracks.trip_ids))
    parts, n_new_fixes = split_uncounted_fixes(routine, tracks)
    part_observations = []
    for index, part in enumerate(parts):
        part_progress = create_subprogress(progress, index / len(parts), (index + 1) / len(parts))
        routine, observations = add_tracks_to_routine(routine, part, n_regions, part_progress)
        part_observations.append(observations)
    merge_counts = MergeCounts(n_new=n_new_fixes, n_duplicates=tracks.n_fixes - n_new_fixes)
    return RoutineResult(routine, Observations.concatenate_rows(*part_observations), merge_counts)


def add_tracks_to_routine(
    routine: Routine, tracks: Tracks, n_regions: int, progress: ProgressCallback
) -> tuple[Routine, Observations]:
    """Return `routine` with all fixes of `tracks` counted, and the observations made from those fixes.

    Duplicates of counted fixes are not detected. `n_regions` applies if a `k-means` routine has no regions.
    """
    routine = routine.with_objects(tracks.object_ids)
    object_index = find_in_sorted(routine.object_ids, tracks.object_ids)
    time_range = routine.time_range.copy()
    time_range[object_index, 0] = np.minimum(time_range[object_index, 0], tracks.start_time)
    time_range[object_index, 1] = np.maximum(time_range[object_index, 1], tracks.end_time)
    if routine.settings.method == "auto":
        routine, observations = _add_dwell_times(
            routine, tracks, object_index, time_range, progress
        )
    else:
        routine, observations = _add_fix_counts(routine, tracks, object_index, n_regions, progress)
    return replace(routine, time_range=time_range), observations


def count_fixes_by_place(
    tracks: Tracks,
    track_object_index: IndexArray,
    fix_place_index: IndexArray,
    settings: RoutineSettings,
) -> Observations:
    """Return observations in which every fix has a weight of 1, as in the published method.

    An observation is a run of consecutive fixes with the same period and place. `track_object_index` holds
    the object of each track, and `fix_place_index` the place of each fix.
    """
    period_index = settings.slots.to_period_index(to_wall_clock(tracks.time, settings.zone))
    run_offsets = find_run_offsets(tracks.track, period_index, fix_place_index)
    run_starts = run_offsets[:-1]
    n_fixes = np.diff(run_offsets).astype(float)
    return Observations(
        object_index=track_object_index[tracks.track[run_starts]],
        period_index=period_index[run_starts],
        place_index=fix_place_index[run_starts],
        weight=n_fixes,
        recency_weight=n_fixes,
    )


def _add_fix_counts(
    routine: Routine,
    tracks: Tracks,
    track_object_index: IndexArray,
    n_regions: int,
    progress: ProgressCallback,
) -> tuple[Routine, Observations]:
    """Add `tracks` by the method `k-means`: count each fix in the region with the nearest center.

    If `routine` has no regions yet, `n_regions` regions are fitted to `tracks` first.
    """
    needs_regions = len(routine.place_centers) == 0 and len(tracks) > 0
    if needs_regions:
        centers = fit_kmeans_centers(
            tracks.points.take(find_distinct_position_fixes(tracks), axis=0),
            n_regions,
            create_subprogress(progress, 0, 0.6),
        )
        routine = replace(
            routine,
            place_centers=tracks.space.project_to_surface(centers),
            is_roaming=np.zeros(len(centers), dtype=bool),
        )
    region_index = find_nearest_centers(
        tracks.points, routine.place_centers, create_subprogress(progress, 0.6, 0.8)
    )
    if needs_regions:
        boxes = compute_region_bounding_boxes(tracks, region_index, routine.place_centers)
        routine = replace(routine, place_boxes=boxes)
    observations = count_fixes_by_place(tracks, track_object_index, region_index, routine.settings)
    return routine.add_observations(observations), observations


def _add_dwell_times(
    routine: Routine,
    tracks: Tracks,
    track_object_index: IndexArray,
    time_range: FloatArray,
    progress: ProgressCallback,
) -> tuple[Routine, Observations]:
    """Add `tracks` by the method `auto`: detect new places, calibrate, and count the dwell time.

    `time_range`, of shape (n_objects, 2), covers both the counted fixes and those of `tracks`.
    """
    n_existing_places = len(routine.place_centers)
    is_incremental = bool(routine.total_weight.any())
    first_time = time_range[:, 0]
    routine = renumber_days(routine, first_time)
    dwell_times = compute_place_dwell_times(
        routine, tracks, track_object_index, first_time, create_subprogress(progress, 0, 0.8)
    )
    observations = dwell_times.observations
    new_centers = dwell_times.new_place_centers
    routine = replace(
        routine,
        place_centers=np.vstack([routine.place_centers, new_centers]),
        is_roaming=np.append(routine.is_roaming, np.zeros(len(new_centers), dtype=bool)),
    )
    if len(observations) and not is_incremental:
        routine = routine.with_cleared_counts(choose_day_types(observations, routine.settings))
        calibration_weights = fit_routine_calibration(
            routine, observations, dwell_times.is_observed
        )
    else:
        calibration_weights = update_routine_calibration(
            routine, observations.select_rows(dwell_times.is_observed)
        )
    routine = replace(routine, calibration_weights=calibration_weights)
    routine = append_recent_positions(routine, dwell_times.recent_positions)
    progress(0.9)
    # `add_observations` needs the previous time range, and `prune_counts` the new one.
    routine = replace(routine.add_observations(observations), time_range=time_range)
    routine = routine.prune_counts(is_incremental=is_incremental)
    routine = update_roaming_places(
        routine, observations, routine.to_time_bin_index(observations.period_index)
    )

    # Delete the new places that pruning left with no count, and renumber the remaining ones.
    is_retained = np.arange(len(routine.place_centers)) < n_existing_places
    is_retained[routine.place_index] = True
    # The last element maps `NO_PLACE_INDEX` to itself.
    new_place_index = np.append(
        np.where(is_retained, np.cumsum(is_retained) - 1, NO_PLACE_INDEX), NO_PLACE_INDEX
    )
    centers = routine.place_centers[is_retained]
    routine = replace(
        routine,
        place_index=new_place_index[routine.place_index],
        place_centers=centers,
        is_roaming=routine.is_roaming[is_retained],
        place_boxes=build_square_boxes(centers, routine.settings.place_size, routine.space),
    )
    return routine, replace(observations, place_index=new_place_index[observations.place_index])


def build_square_boxes(centers: PointArray, size_m: float, space: Space) -> FloatArray:
    """Return the west, south, east and north bounds of a square of width `size_m` around each center."""
    x, y = space.coordinates(centers)
    east, north = space.compute_east_north_axes(centers)
    east_x = space.coordinates(centers + east * size_m / 2)[0]
    west_x = space.coordinates(centers - east * size_m / 2)[0]
    north_y = space.coordinates(centers + north * size_m / 2)[1]
    # One side may wrap around the antimeridian, so use the smaller difference.
    half_width = np.minimum(np.abs(east_x - x), np.abs(west_x - x))
    half_height = np.abs(north_y - y)
    return np.column_stack([x - half_width, y - half_height, x + half_width, y + half_height])
