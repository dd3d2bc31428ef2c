"""Port calls: each object's arrival, wait, time at a berth and departure.

A stop is a period at a berth, at anchor or elsewhere in the port (see `port_stops`), and a call is a
run of consecutive stops between which the object does not leave the port. A link is the part of a
track from one stop to the next. A shift is a link from a berth to another stop nearby. A gap is an
unusually long time between two fixes. A default of `DERIVED` (None) is derived from the data.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.intervals import find_interval_overlaps
from ..arrays.operations import (
    compute_group_centroids,
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    factorize,
    mark_run_starts,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..data.labels import format_label
from ..data.settings import DERIVED, Arguments
from ..data.table import Table, TabularResult, to_datetime_column, to_list_column
from ..data.tracks import Tracks
from ..data.zones import Zones
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.defaults import broadcast_to_tracks
from ..sampling.object_statistics import get_motion_statistics
from ..sampling.observation import StepClass, classify_steps
from ..segmentation.stays import StayRule, Stays, find_stays
from ..segmentation.trips import mark_stay_steps
from ..segmentation.zone_crossings import find_zone_intervals
from ..timestamps.time_zones import HOUR_S
from .detection import PlaceGrouping, VisitedPlaces, assign_stays_to_places, resolve_stay_settings
from .naming import PlaceLocations
from .port_stops import MAX_GAP_BESIDE_STOP_S, PortLayout, Stops, estimate_stop_bounds, find_stops

MAX_LINK_S = 12 * HOUR_S
"""Outside the port area, a call ends if a link takes longer than this, not counting its gaps."""
MAX_APPROACH_M = 50_000.0
"""The maximum distance from a waiting stop to the next stop of its call."""
MAX_SLOW_SHIFT_M = 5000.0
"""The maximum length of a shift at up to `_SLOW_SPEED_FRACTION` of the object's cruise speed."""
_MAX_SHIFT_M = 1000.0
"""The maximum length of a shift at any speed."""
_SLOW_SPEED_FRACTION = 0.5
_MAX_DETOUR_RADII = 3
"""A link may stray from its nearer stop by the distance between the stops, plus this many stay radii."""
_MAX_GAP_IN_MOTION_S = 6 * HOUR_S
"""A longer gap ends a call if the object is moving on both sides of it."""
_COLUMN_NOTES = {
    "arrival": "the entry into the port area, or the start of the first stop if that is earlier",
    "wait_s": "the time at anchor before the first berth, or in the whole call if it has no berth",
    "berth": "the first berth; NULL if the object only waited",
    "berth_s": "the time at all berths, without the shifts between them",
    "departure": "the exit from the port area, or the end of the last stop if that is later",
    "complete": "false if a gap or an end of the track hides the arrival or the departure",
    "in_gap": "true if a stop starts or ends in a gap, so that wait_s or berth_s is approximate",
}


@dataclass(frozen=True)
class CallStops(ColumnarData):
    """The stops of calls, sorted by track and time. Each array has an element or point for each stop."""

    track_index: IndexArray
    start_time: FloatArray
    end_time: FloatArray
    center: PointArray
    berth: LabelArray
    """The name of the berth, or None if the stop is not at one."""
    is_waiting: BoolArray
    is_in_port: BoolArray
    """Whether the stop makes a call even if none of the call's stops is at a berth."""
    is_call_start: BoolArray
    arrival_time: FloatArray
    """The arrival of the call, if this is its first stop."""
    departure_time: FloatArray
    """The departure of the call, if this is its last stop."""
    is_arrival_observed: BoolArray
    is_departure_observed: BoolArray
    is_start_in_gap: BoolArray
    is_end_in_gap: BoolArray

    @property
    def call_offsets(self) -> IndexArray:
        """Shape (n_calls + 1,): the index of each call's first stop, followed by the stop count."""
        return np.append(np.flatnonzero(self.is_call_start), len(self))


@dataclass(frozen=True)
class PortCallResult(TabularResult):
    """The result of `port_calls`."""

    tracks: Tracks
    """The input."""
    stops: CallStops
    """The stops of all calls, including calls that `table` omits for lack of a berth or a wait."""
    rule: StayRule
    """The stay detection settings, with derived values filled in."""
    places: VisitedPlaces | None
    """The detected places whose ids name the berths. None if berths were supplied."""

    @property
    def locations(self) -> PlaceLocations:
        """The id and the position of each berth, for `Gazetteer.find_names`."""
        if self.places is not None:
            return self.places.locations
        stops = self.stops.select_rows(np.not_equal(self.stops.berth, np.array(None)))
        berths, berth_index = factorize(stops.berth)
        centers = compute_group_centroids(stops.center, berth_index, len(berths))
        return PlaceLocations(berths, centers, self.tracks.space)

    @cached_property
    def table(self) -> Table:
        """A row for each call, with a point at its first berth, or else at its first stop."""
        offsets = self.stops.call_offsets
        is_at_berth = np.not_equal(self.stops.berth, np.array(None))
        is_listed = np.logical_or.reduceat(is_at_berth | self.stops.is_in_port, offsets[:-1])
        is_listed_stop = is_listed[compute_group_index(offsets)]
        return _build_call_table(
            self.tracks, self.stops.select_rows(is_listed_stop), is_at_berth[is_listed_stop]
        )


def _build_call_table(tracks: Tracks, stops: CallStops, is_at_berth: BoolArray) -> Table:
    """Return a row for each call in `stops`."""
    offsets = stops.call_offsets
    first = stops.select_rows(offsets[:-1])
    last = stops.select_rows(offsets[1:] - 1)
    call_index = compute_group_index(offsets)
    duration_s = (stops.end_time - stops.start_time).round(3)

    def sum_by_call(values: FloatArray | BoolArray) -> FloatArray:
        return np.bincount(call_index, values, len(first)).astype(float)

    berth_rows = np.flatnonzero(is_at_berth)
    berth_offsets = berth_rows.searchsorted(offsets)
    has_berth = np.diff(berth_offsets) > 0
    padded_berth_rows = np.append(berth_rows, 0)
    first_berth = stops.select_rows(
        np.where(has_berth, padded_berth_rows[berth_offsets[:-1]], offsets[:-1])
    )
    berth_start = np.where(has_berth, first_berth.start_time, np.nan)
    berth_end = np.where(
        has_berth, stops.end_time[padded_berth_rows[berth_offsets[1:] - 1]], np.nan
    )
    is_wait = stops.is_waiting & ~(stops.start_time > berth_start[call_index])
    columns = {
        "object_id": tracks.object_ids[first.track_index],
        "arrival": to_datetime_column(first.arrival_time),
        "wait_s": sum_by_call(duration_s * is_wait).round(3),
        "berth": first_berth.berth,
        "berth_start": to_datetime_column(berth_start),
        "berth_end": to_datetime_column(berth_end),
        "berth_s": sum_by_call(duration_s * is_at_berth).round(3),
        "departure": to_datetime_column(last.departure_time),
        "duration_s": (last.departure_time - first.arrival_time).round(3),
        "complete": first.is_arrival_observed & last.is_departure_observed,
        "in_gap": sum_by_call(stops.is_start_in_gap | stops.is_end_in_gap) > 0,
        "berths": to_list_column(stops.berth[berth_rows], berth_offsets),
        "berth_times_s": to_list_column(duration_s[berth_rows], berth_offsets),
    }
    if tracks.kinds:
        kinds = [tracks.kinds.get(format_label(label)) for label in tracks.object_ids.tolist()]
        columns["kind"] = np.array(kinds, dtype=object)[first.track_index]
    rows = tracks.row[tracks.find_fix_at_or_after(first.track_index, first.arrival_time)]
    return Table(
        columns, Geometry.from_points(first_berth.center, tracks.space), rows, _COLUMN_NOTES
    )


def port_calls(
    tracks: Tracks,
    berths: Zones | None = None,
    anchorages: Zones | None = None,
    port_area: Zones | None = None,
    *,
    rule: StayRule | None = None,
    place_size: float = DERIVED,
    place_method: str = Arguments.grouping,
    max_gap: float = DERIVED,
    progress: ProgressCallback = discard_progress,
) -> PortCallResult:
    """List each object's calls at a port, depot or site, with its wait and its time at a berth.

    Parameters
    ----------
    tracks : Tracks
        One track per object.
    berths : Zones, optional
        The berths. By default each detected place at which an object stays without waiting is one.
    anchorages : Zones, optional
        The areas in which a stay is a wait. By default a ship waits wherever it swings at anchor
        and, if `berths` is set, an object waits anywhere else in `port_area`.
    port_area : Zones, optional
        A call lasts while the object is inside. By default only a short, direct move continues it.
    rule, place_size, place_method, max_gap
        The settings of stay and place detection, as in `detect_stays`.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    PortCallResult
        Its `table` has a row for each call.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> quay = Zones.of([[np.array([(9, 9), (11, 9), (11, 11), (9, 11), (9, 9)]) / 100]], ["quay"])
    >>> minutes = np.arange(100)
    >>> x = np.interp(minutes, [0, 20, 80, 100], [0, 0.1, 0.1, 0])
    >>> table = port_calls(make_tracks(None, 60 * minutes, x, [0.1] * 100), quay).table
    >>> table["berth"].tolist(), table["berth_s"].tolist(), table["complete"].tolist()
    (['quay'], [3600.0], [True])
    """
    tracks.require_one_track_per_object()
    tracks, rule = resolve_stay_settings(tracks, rule, max_gap)
    grouping = PlaceGrouping.from_settings(place_method, place_size, rule)
    stays = find_stays(tracks, rule, create_subprogress(progress, 0, 0.7))
    places = None
    if berths is None:
        step = create_subprogress(progress, 0.7, 0.8)
        places = assign_stays_to_places(tracks, stays, rule, grouping, step).places
    layout = PortLayout(berths, anchorages, port_area)
    stops = find_stops(
        tracks, stays, rule, None if places is None else places.visits.place_ids, layout
    )
    progress(0.9)
    return PortCallResult(
        tracks, group_stops(tracks, stays, stops, rule, layout).stops, rule, places
    )


class StopGrouping(NamedTuple):
    """The result of `group_stops`."""

    stops: CallStops
    last_entry_time: FloatArray
    """Shape (n_tracks,): the last entry into the port area if the track ends there, else infinity."""


def group_stops(
    tracks: Tracks, stays: Stays, stops: Stops, rule: StayRule, layout: PortLayout
) -> StopGrouping:
    """Group `stops`, which come from `stays`, into calls, and find the times of both."""
    step_classes = classify_steps(tracks)
    is_stay_step = mark_stay_steps(tracks, stays)
    segments = _split_at_long_gaps(tracks, is_stay_step)
    segment_index = segments.find_track_index(stops.first_fix_index)
    track_index = tracks.find_track_index(stops.first_fix_index)
    start_time = estimate_stop_bounds(tracks, stops.first_fix_index, -1, is_stay_step)
    end_time = estimate_stop_bounds(tracks, stops.last_fix_index, 1, is_stay_step)
    is_continued = ~mark_run_starts(segment_index)
    is_continued[is_continued] = _mark_direct_links(
        tracks, stops, np.flatnonzero(is_continued), rule
    )
    arrival_time = start_time
    departure_time = end_time
    arrival_step_index = stops.first_fix_index - 1
    departure_step_index = stops.last_fix_index
    last_entry_time = np.full(len(tracks), np.inf)
    if layout.area is not None:
        intervals = find_zone_intervals(segments, layout.area)
        interval_track_index = tracks.find_track_index(segments.offsets[intervals.track_index])
        is_open = intervals.exit_time >= tracks.end_time[interval_track_index]
        np.minimum.at(last_entry_time, interval_track_index[is_open], intervals.entry_time[is_open])
        rows, interval_index = find_interval_overlaps(
            (segment_index, start_time, end_time),
            (intervals.track_index, intervals.entry_time, intervals.exit_time),
        )
        arrival_time = start_time.copy()
        departure_time = end_time.copy()
        np.minimum.at(arrival_time, rows, intervals.entry_time[interval_index])
        np.maximum.at(departure_time, rows, intervals.exit_time[interval_index])
        # After a stop in the area, the call continues if and only if the object remains in the area.
        follows_stop_in_area = np.roll(stops.is_in_area, 1) & ~mark_run_starts(segment_index)
        is_continued[follows_stop_in_area] = (np.roll(departure_time, 1) >= start_time)[
            follows_stop_in_area
        ]
        arrival_step_index = tracks.find_fix_at_or_after(track_index, arrival_time) - 1
        departure_step_index = tracks.find_fix_at_or_before(track_index, departure_time)
    call_stops = CallStops(
        track_index=track_index,
        start_time=start_time,
        end_time=end_time,
        center=stops.center,
        berth=stops.berth,
        is_waiting=stops.is_waiting,
        is_in_port=stops.is_waiting
        & (
            stops.is_in_area
            | (layout.anchorages is not None)
            | (layout.berths is None and layout.area is None)
        ),
        is_call_start=~is_continued,
        arrival_time=arrival_time,
        departure_time=departure_time,
        is_arrival_observed=step_classes[arrival_step_index] == StepClass.OBSERVED,
        is_departure_observed=step_classes[departure_step_index] == StepClass.OBSERVED,
        is_start_in_gap=step_classes[stops.first_fix_index - 1] > StepClass.OBSERVED,
        is_end_in_gap=step_classes[stops.last_fix_index] > StepClass.OBSERVED,
    )
    return StopGrouping(call_stops, last_entry_time)


def _split_at_long_gaps(tracks: Tracks, is_stay_step: BoolArray) -> Tracks:
    """Split `tracks` at each gap outside stays in which the object may have left and returned."""
    step_index = np.flatnonzero((tracks.step_s > _MAX_GAP_IN_MOTION_S) & ~is_stay_step)
    is_beside_stay = is_stay_step[step_index - 1] | is_stay_step.take(step_index + 1, mode="clip")
    is_bridged = (is_beside_stay & (tracks.step_s[step_index] <= MAX_GAP_BESIDE_STOP_S)) | (
        classify_steps(tracks)[step_index] == StepClass.OBSERVED
    )
    return tracks.regroup_fixes(slice(None), np.append(0, step_index[~is_bridged] + 1))


def _mark_direct_links(tracks: Tracks, stops: Stops, rows: IndexArray, rule: StayRule) -> BoolArray:
    """Return whether the link to each stop in `rows`, from the one before it, continues a call.

    It does if it is a shift or the approach from a waiting stop, and has no detour.
    """
    origin = stops.select_rows(rows - 1)
    destination = stops.select_rows(rows)
    distance_m = norm(destination.center - origin.center)
    is_direct = distance_m <= np.where(origin.is_waiting, MAX_APPROACH_M, MAX_SLOW_SHIFT_M)
    origin = origin.select_rows(is_direct)
    destination = destination.select_rows(is_direct)
    distance_m = distance_m[is_direct]

    stop_index = np.maximum(destination.first_fix_index, origin.last_fix_index + 1)
    step_index = concatenate_ranges(origin.last_fix_index, stop_index)
    offsets = compute_offsets(stop_index - origin.last_fix_index)
    link_index = compute_group_index(offsets)
    points = tracks.points.take(step_index, axis=0)
    excursion_m = np.minimum(
        norm(points - origin.center[link_index]), norm(points - destination.center[link_index])
    )
    observed_s = tracks.step_s[step_index] * (
        classify_steps(tracks)[step_index] == StepClass.OBSERVED
    )
    observed_m = tracks.step_m[step_index] * (observed_s > 0)
    link_s = np.add.reduceat(observed_s, offsets[:-1])
    track_index = tracks.find_track_index(origin.last_fix_index)
    slow_speed_mps = (
        _SLOW_SPEED_FRACTION * get_motion_statistics(tracks).cruise_speed_mps[track_index]
    )
    is_fast_step = observed_m > slow_speed_mps[link_index] * observed_s
    is_slow = 2 * np.add.reduceat(observed_m * is_fast_step, offsets[:-1]) <= distance_m
    max_excursion_m = (
        distance_m + _MAX_DETOUR_RADII * broadcast_to_tracks(rule.radius, tracks)[track_index]
    )
    is_direct[is_direct] = (
        (origin.is_waiting | is_slow | (distance_m <= _MAX_SHIFT_M))
        & (np.maximum.reduceat(excursion_m, offsets[:-1]) <= max_excursion_m)
        & (link_s <= MAX_LINK_S)
    )
    return is_direct
