"""Updates of stays and of zone visits, and the places that stays keep from one update to the next.

`batch` defines the terms tail, batch, boundary, margin and provisional. A visit is *truncated* if it
started before the batch. Its start, position and place then come from the state, and only its end is
computed. A tail covers a whole provisional visit, unless that is longer than `MAX_REPLAY_S`.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..arrays.operations import divide_or_fill, mark_run_starts, norm
from ..arrays.types import FloatArray, IndexArray
from ..data.labels import find_label_indices
from ..data.per_object import get_max_over_objects
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..data.zones import Zones
from ..geometry.grid import SquareGrid
from ..places.density_clustering import MicroClusters
from ..places.density_places import DensityPlaces
from ..places.detection import (
    PlaceGrouping,
    StaysAtPlaces,
    VisitedPlaces,
    convert_stays_to_visits,
    resolve_stay_settings,
)
from ..places.place_sets import GridPlaces, PlaceSet
from ..places.zone_visits import ZoneVisitResult, zone_visits
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.coverage import compute_observed_fractions
from ..sampling.defaults import broadcast_to_tracks, derive_stay_radius_m, derive_zone_margin_m
from ..sampling.observation import StepClass, classify_steps
from ..segmentation.stays import StayRule, find_stays
from ..timestamps.time_zones import DAY_S
from .batch import Batch, Update, match_overlapping_rows
from .state import Columns, UpdateState, select_rows

MAX_REPLAY_S = 2 * DAY_S
"""The longest provisional visit whose fixes are all stored, so that its row equals that of one run."""
TIME_COLUMNS = ("start_time", "end_time")
_MAX_RETURN_RADII = 5
"""An object that is within this many stay radii of its last stay may still continue it."""
_STORED_VISIT_FIELDS = (
    "place_ids",
    "start",
    "end",
    "points",
    "n_points",
    "seen_arriving",
    "observed_fraction",
    "trip_ids",
)
_GRID_PLACE_FIELDS = ("seed_cells", "assigned_cells", "place_index")


@dataclass(frozen=True)
class ContinuedStays:
    """The stays of a batch. The arrays have shape (n_objects,)."""

    tracks: Tracks
    """The tracks of the batch, with any step classes that the maximum gap implies."""
    result: StaysAtPlaces
    """The stays, with the stored start, position and place of those that are truncated."""
    margin_s: FloatArray
    boundary: FloatArray
    """The next boundary for stays."""
    tail_start: FloatArray
    """The time from which the next update needs fixes to continue the stays."""


def update_stays(
    previous: UpdateState | None,
    tracks: Tracks,
    rule: StayRule | None = None,
    *,
    place_size: float = DERIVED,
    place_method: str = Arguments.grouping,
    max_gap: float = DERIVED,
    progress: ProgressCallback = discard_progress,
) -> Update[StaysAtPlaces]:
    """Extend the result of `detect_stays` with later fixes. Existing places keep their ids.

    Parameters
    ----------
    previous : UpdateState or None
        The `state` of the last update, or None to start a result.
    tracks : Tracks
        The new fixes.
    rule, place_size, place_method, max_gap, progress
        As in `detect_stays`. Pass the same settings to every update.

    Returns
    -------
    Update
        The rows to remove and to add, and the next state.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> first = update_stays(None, make_tracks(None, 60 * np.arange(20), [8] * 20, [50] * 20))
    >>> later = make_tracks(None, 60 * np.arange(20, 40), [8] * 20, [50] * 20)
    >>> second = update_stays(first.state, later)
    >>> len(second.replaced), second.added["duration_s"].tolist()
    (1, [2340.0])
    """
    tracks.require_one_track_per_object()
    batch = Batch(previous, tracks, "stays")
    stays = continue_stays(batch, rule, place_size, place_method, max_gap, progress)
    store_visits(batch, stays.result.visits, stays.tail_start)
    max_gap_s = get_max_over_objects(stays.result.rule.max_silence)
    return batch.build_update(
        stays.result, stays.result.table, TIME_COLUMNS, stays.boundary, stays.tail_start, max_gap_s
    )


def continue_stays(
    batch: Batch,
    rule: StayRule | None,
    place_size: float,
    place_method: str,
    max_gap: float,
    progress: ProgressCallback,
) -> ContinuedStays:
    """Detect the stays of `batch`, and assign them to the stored places or to new ones.

    Each analysis that calls this with the same fixes and settings gets the same place ids. The caller
    must pass the resulting visits to `store_visits`.
    """
    rule = rule or StayRule()
    if rule.radius is None and rule.duration is not None:
        radius_m = derive_stay_radius_m(batch.new_tracks, rule.duration)
        rule = replace(rule, radius=batch.retain_setting("radius_for_duration", radius_m))
    tracks, rule = resolve_stay_settings(batch.tracks, rule, max_gap)
    grouping = PlaceGrouping.from_settings(place_method, place_size, rule)
    stays = find_stays(tracks, rule, create_subprogress(progress, 0, 0.8))
    stay_points = grouping.make_stay_points(tracks, stays, rule)
    visits = convert_stays_to_visits(tracks, stays, stay_points, np.full(len(stays), -1))
    object_index = batch.find_object_index(visits.object_ids)
    old_boundary = batch.get_object_times("stay_boundary")
    visits = _extend_stored_visits(
        batch, visits, classify_steps(tracks), old_boundary, by_place=False
    )

    place_set = _load_place_set(batch, grouping, stay_points.center)
    place_ids = visits.place_ids.copy()
    # A stay that only provides context may be incomplete, and so must not create a place.
    is_assigned = (place_ids == 0) & (visits.end >= old_boundary[object_index])
    place_set, place_index = place_set.assign_stays(
        stay_points.select_rows(is_assigned), create_subprogress(progress, 0.8, 1)
    )
    place_ids[is_assigned] = place_index + 1
    place_ids[place_ids == 0] = place_set.locate_points(stay_points.center[place_ids == 0]) + 1
    store_place_set(batch, place_set)
    visits = replace(visits, place_ids=place_ids)

    margin_s = batch.compute_margin_s(rule.duration)
    boundary = batch.last_time - margin_s
    track_index = tracks.find_track_index(stays.last)
    return_distance_m = norm(
        tracks.points[tracks.last_fix_index[track_index]] - tracks.points[stays.last]
    )
    may_continue = (
        np.roll(mark_run_starts(object_index), -1)
        & (
            return_distance_m
            <= _MAX_RETURN_RADII * broadcast_to_tracks(rule.radius, tracks)[track_index]
        )
        & (visits.end >= batch.last_time[object_index] - MAX_REPLAY_S)
    )
    np.minimum.at(boundary, object_index[may_continue], visits.end[may_continue])
    boundary = np.maximum(boundary, old_boundary)
    batch.store_object_times("stay_boundary", boundary)
    result = StaysAtPlaces(stays, visits, VisitedPlaces(place_set, visits), rule, grouping)
    return ContinuedStays(
        tracks, result, margin_s, boundary, _compute_tail_starts(batch, visits, boundary, margin_s)
    )


def _compute_tail_starts(
    batch: Batch, visits: Visits, boundary: FloatArray, margin_s: FloatArray
) -> FloatArray:
    """Return the time from which each object's fixes are needed to continue its provisional visits."""
    object_index = batch.find_object_index(visits.object_ids)
    is_replayed = (visits.end >= boundary[object_index]) & (
        (visits.start >= batch.last_time[object_index] - MAX_REPLAY_S)
        | (batch.tracks.trip_ids is not None)
    )
    start_time = boundary.copy()
    np.minimum.at(start_time, object_index[is_replayed], visits.start[is_replayed])
    return start_time - margin_s


def store_visits(batch: Batch, visits: Visits, tail_start: FloatArray) -> None:
    """Store those of `visits` that overlap the next tails."""
    columns = {name: getattr(visits, name) for name in _STORED_VISIT_FIELDS}
    columns = {name: column for name, column in columns.items() if column is not None}
    object_index = columns["object_index"] = batch.find_object_index(visits.object_ids)
    columns = select_rows(columns, visits.end >= tail_start[object_index])
    batch.store_rows("visits", {**columns, "place_ids": columns["place_ids"].astype(object)})


def _extend_stored_visits(
    batch: Batch, visits: Visits, step_classes: IndexArray, boundary: FloatArray, by_place: bool
) -> Visits:
    """Return `visits`, in which each one that continues a truncated or final visit includes that.

    With `by_place`, only a visit to the same place continues a stored one.
    """
    stored = batch.get_stored_rows("visits")
    tracks = batch.tracks
    if not stored or tracks.trip_ids is not None:
        return visits
    is_truncated = stored["start"] < batch.first_time[stored["object_index"]]
    stored = select_rows(stored, is_truncated | (stored["end"] < boundary[stored["object_index"]]))
    object_index = batch.find_object_index(visits.object_ids)
    stored_keys = stored["object_index"]
    keys = object_index
    if by_place:
        n_codes = len(visits.place_labels) + 1
        stored_place_index = find_label_indices(visits.place_labels, stored["place_ids"])
        stored_keys = stored_keys * n_codes + stored_place_index + 1
        keys = keys * n_codes + visits.place_index + 1
    stored_index, index = match_overlapping_rows(
        (stored_keys, stored["start"], stored["end"]), (keys, visits.start, visits.end)
    )
    stored = select_rows(stored, stored_index)
    track_index = object_index[index]
    end = visits.end[index]
    last_fix_index = tracks.find_fix_at_or_before(track_index, end)
    added_fraction = compute_observed_fractions(
        tracks,
        step_classes,
        track_index,
        np.minimum(stored["end"], end),
        np.maximum(stored["end"], end),
    )
    observed_s = stored["observed_fraction"] * (stored["end"] - stored["start"])
    observed_s += added_fraction * (end - stored["end"])
    values: Columns = {
        **stored,
        "complete": stored["seen_arriving"] & (step_classes[last_fix_index] == StepClass.OBSERVED),
        "observed_fraction": np.clip(
            divide_or_fill(observed_s, end - stored["start"], 1), 0, 1
        ).round(6),
        "end": end,
    }
    del values["object_index"]
    if by_place:
        del values["place_ids"]
    if "n_points" in stored:
        values["n_points"] = (
            stored["n_points"]
            + last_fix_index
            - tracks.find_fix_at_or_before(track_index, stored["end"])
        )
    columns: dict[str, Any] = {name: getattr(visits, name).copy() for name in values}
    for name, column in columns.items():
        column[index] = values[name]
    return replace(visits, **columns)


def _load_place_set(batch: Batch, grouping: PlaceGrouping, centers: FloatArray) -> PlaceSet:
    """Return the stored places, or else an empty set for stays at `centers`."""
    space = batch.tracks.space
    columns = batch.tables.get("places")
    if not columns or not len(columns["place_index"]):
        return grouping.make_empty_places(grouping.make_grid(centers, space))
    if "grid" in batch.metadata:
        cell_size_m, anchor_longitude_deg = batch.metadata["grid"]
        return GridPlaces(SquareGrid(cell_size_m, space, anchor_longitude_deg), **columns)
    micro_clusters = MicroClusters(*(columns[column.name] for column in fields(MicroClusters)))
    return DensityPlaces(space, grouping.requested_size_m, micro_clusters, columns["place_index"])


def store_place_set(batch: Batch, place_set: PlaceSet) -> None:
    """Store `place_set`, which is of either class that `PlaceGrouping` creates."""
    if isinstance(place_set, GridPlaces):
        batch.metadata["grid"] = [place_set.grid.cell_size_m, place_set.grid.anchor_longitude_deg]
        batch.tables["places"] = {name: getattr(place_set, name) for name in _GRID_PLACE_FIELDS}
    elif isinstance(place_set, DensityPlaces):
        columns = {
            column.name: getattr(place_set.micro_clusters, column.name)
            for column in fields(MicroClusters)
        }
        batch.tables["places"] = {**columns, "place_index": place_set.place_index}


def continue_trip_ids(batch: Batch, trips: Tracks, min_end_time: FloatArray) -> IndexArray:
    """Return an id for each of `trips`: that of the stored trip that it overlaps, or else a new one.

    The ids of the trips that end at or after their object's `min_end_time` are stored.
    """
    object_index = batch.find_object_index(trips.object_ids)
    trip_ids = np.zeros(len(trips), dtype=np.int64)
    if stored := batch.get_stored_rows("trips"):
        # A segment of one fix has no duration, but must overlap its continuation.
        stored_index, index = match_overlapping_rows(
            (
                stored["object_index"],
                stored["start"],
                np.maximum(stored["end"], stored["start"] + 1e-3),
            ),
            (object_index, trips.start_time, np.maximum(trips.end_time, trips.start_time + 1e-3)),
        )
        trip_ids[index] = stored["trip_id"][stored_index]
    is_new = trip_ids == 0
    last_trip_id = batch.metadata.get("last_trip_id", 0)
    trip_ids[is_new] = last_trip_id + 1 + np.arange(is_new.sum())
    batch.metadata["last_trip_id"] = last_trip_id + int(is_new.sum())
    columns = {
        "object_index": object_index,
        "start": trips.start_time,
        "end": trips.end_time,
        "trip_id": trip_ids,
    }
    batch.store_rows("trips", select_rows(columns, trips.end_time >= min_end_time[object_index]))
    return trip_ids


def update_zone_visits(
    previous: UpdateState | None,
    tracks: Tracks,
    zones: Zones | None = None,
    *,
    resolution: int = DERIVED,
    max_gap: float = DERIVED,
    margin: float = DERIVED,
    min_duration: float = 0,
    progress: ProgressCallback = discard_progress,
) -> Update[ZoneVisitResult]:
    """Extend the result of `zone_visits` with later fixes.

    Parameters
    ----------
    previous : UpdateState or None
        The `state` of the last update, or None to start a result.
    tracks : Tracks
        The new fixes.
    zones, resolution, max_gap, margin, min_duration, progress
        As in `zone_visits`. Pass the same settings to every update. A derived resolution is stored.

    Returns
    -------
    Update
        The rows to remove and to add, and the next state.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> yard = Zones.of([[np.array([(1, 0), (2, 0), (2, 2), (1, 2), (1, 0)]) / 100]], ["yard"])
    >>> first = update_zone_visits(None, make_tracks(None, [0, 150], [0, 0.015], [0.01] * 2), yard)
    >>> later = make_tracks(None, [300, 450], [0.03, 0.045], [0.01] * 2)
    >>> update_zone_visits(first.state, later, yard).added["duration_s"].tolist()
    [100.0]
    """
    batch = Batch(previous, tracks, "zone visits")
    min_duration_s = validate_argument(min_duration=min_duration) or 0
    margin_m = margin
    if margin is None:
        margin_m = batch.retain_setting("zone_margin", derive_zone_margin_m(batch.new_tracks))
    # Short visits are removed last, because one that is in progress may become long enough.
    result = zone_visits(
        batch.tracks,
        zones,
        resolution=batch.metadata.get("resolution", resolution),
        max_gap=max_gap,
        margin=margin_m,
        progress=progress,
    )
    if len(batch.tracks):
        batch.metadata["resolution"] = result.resolution
    visits = result.visits
    margin_s = batch.compute_margin_s()
    boundary = np.maximum(batch.last_time - margin_s, batch.boundary)
    step_classes = result.continuity.classify_steps(batch.tracks)
    if tracks.trip_ids is None:
        earliest_start = batch.last_time - MAX_REPLAY_S - 2 * margin_s
        segment_ids = continue_trip_ids(batch, result.segments, earliest_start)
        visits = replace(visits, trip_ids=segment_ids[np.asarray(visits.trip_ids) - 1])
    visits = _extend_stored_visits(batch, visits, step_classes, batch.boundary, by_place=True)
    tail_start = _compute_tail_starts(batch, visits, boundary, margin_s)
    store_visits(batch, visits, tail_start)
    result = replace(result, visits=visits.select(visits.end - visits.start >= min_duration_s))
    max_gap_s = validate_argument(max_gap=max_gap)
    return batch.build_update(
        result, result.table, TIME_COLUMNS, boundary, tail_start, max_gap_s, "place_id"
    )
