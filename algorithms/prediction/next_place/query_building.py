"""Construction of `Queries` from current tracks or visits and the stay history of their objects.

A query is a request to predict one object's next place at one time. A transition is an object's
arrival at a place (the destination) from its previous place (the origin). A `StayHistory` holds the
stays, places and transitions of the training data. Its stays are the stored stays, and those of the
current data are the recent stays. `StayRecords` is a table of stays, and `Stays` holds only the
indices of each one's `first` and `last` fix. The stay radius is the distance within which an object
counts as stationary. The spread of a stay is the median distance of its fixes from its center, and
a stay is swinging at anchor if it is long and has a large spread. The excursion of a stay is the
farthest that the object moved from its previous stay on the way to it. A `cutoff_time` of infinity
lets a query use all stored transitions. `NO_PLACE_INDEX` (-1) stands for a position outside all
known places. A rest is a run of stays between which the object did not leave.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    divide_or_fill,
    mark_run_starts,
    norm,
)
from ...arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ...data.labels import find_label_indices
from ...data.tracks import Tracks, build_tracks_from_points
from ...data.visits import Visits
from ...places.place_sets import NO_PLACE_INDEX
from ...sampling.defaults import broadcast_to_tracks
from ...segmentation.stays import Stays, find_stays
from ..gaps import find_segment_ends, find_segment_starts
from .queries import Queries
from .rests import Rests
from .stay_history import StayHistory
from .transitions import StayRecords, Transitions
from .visit_conversion import make_stay_records_from_visits

_SPEED_WINDOW_FRACTION = 0.1
"""The window over which the current speed is measured, as a fraction of the minimum stay duration."""
_MAX_STOPPED_SPEED_FACTOR = 4
"""The speed below which an object has stopped, in stay radii per minimum stay duration.

It exceeds 1 because an arriving object moves a little faster than it drifts during the stay.
"""
_MAX_STOP_DISTANCE_RADII = 0.5
"""The maximum distance of a stopped object from the center of a past stay, in stay radii."""
_MAX_COMPARED_STAYS = 32
"""The number of a place's latest stays that a stopped object's position is compared with."""


def build_track_queries(
    current: Tracks,
    stay_history: StayHistory,
    query_time: FloatArray,
    is_continuation: BoolArray,
    has_arrived: BoolArray,
) -> Queries:
    """Return one query for each track, about the trip since the track's last stay.

    Parameters
    ----------
    current : Tracks
        The latest fixes of the objects.
    stay_history : StayHistory
        Supplies the places, and each object's stays before those in `current`.
    query_time : array of shape (n_tracks,)
        The time of the prediction.
    is_continuation : array of shape (n_tracks,)
        Whether the track continues its object's history without a gap. If so, a track with no stay
        departed from the object's last stored stay. Otherwise it departed from its first fix.
    has_arrived : array of shape (n_tracks,)
        Whether to add a stay at the track's last fix, if no detected stay ends there.
    """
    stays = find_stays(current, stay_history.stay_rule)
    arrival_fix_index = np.setdiff1d(current.last_fix_index[has_arrived], stays.last)
    stays = Stays(
        np.sort(np.append(stays.first, arrival_fix_index)),
        np.sort(np.append(stays.last, arrival_fix_index)),
    )
    current_stays = StayRecords.from_stays(
        current, stays, stay_history.stay_rule, stay_history.grouping, stay_history.max_gap_s
    )
    stay_track_index = current_stays.object_index
    # Of repeated indices the last is assigned, so this is the end of each track's last stay.
    departure_fix_index = current.first_fix_index.copy()
    departure_fix_index[stay_track_index] = stays.last

    # Stored stays are used up to the start of the track's first stay, or else of the track.
    is_first_stay = mark_run_starts(stay_track_index)
    max_stored_time = current.start_time.copy()
    max_stored_time[stay_track_index[is_first_stay]] = current_stays.start_time[is_first_stay]
    object_index = find_label_indices(stay_history.object_ids, current.object_ids)
    stored_stay_index, stored_query_index = _find_object_stays(stay_history, object_index)
    is_earlier = (
        stay_history.stays.start_time[stored_stay_index] <= max_stored_time[stored_query_index]
    )
    stored_stay_index = stored_stay_index[is_earlier]
    stored_query_index = stored_query_index[is_earlier]

    track_index = np.arange(len(current))
    has_current_stay = np.isin(track_index, stay_track_index)
    has_stored_stay = np.isin(track_index, stored_query_index[mark_run_starts(stored_query_index)])
    has_origin = has_current_stay | (is_continuation & has_stored_stay)
    recent_stays = current_stays.concatenate_rows(
        _make_first_fix_stays(current, track_index[~has_origin], stay_history)
    )
    transitions, transition_offsets, rests = _build_query_tables(
        stay_history,
        stored_stay_index,
        stored_query_index,
        recent_stays,
        stay_history.places.locate_points(recent_stays.center),
        len(current),
    )
    return Queries(
        transitions=transitions,
        first_transition_index=transition_offsets[:-1],
        stop_transition_index=transition_offsets[1:],
        rests=rests,
        last_rest_index=np.flatnonzero(np.roll(mark_run_starts(rests.group_index), -1)),
        object_index=object_index,
        tracks=current,
        departure_fix_index=departure_fix_index,
        segment_start_fix_index=find_pace_segment_starts(
            current, current.last_fix_index, stay_history
        ),
        last_fix_index=current.last_fix_index,
        query_time=query_time,
        is_stationary=has_current_stay & (departure_fix_index == current.last_fix_index),
        cutoff_time=np.full(len(current), np.inf),
    )


def find_pace_segment_starts(
    tracks: Tracks, last_fix_index: IndexArray, stay_history: StayHistory
) -> IndexArray:
    """Return `Queries.segment_start_fix_index` for queries at `last_fix_index` of `tracks`."""
    segment_end_index = find_segment_ends(tracks, stay_history.max_gap_s)
    return find_segment_starts(segment_end_index, last_fix_index)


def find_stopped_places(
    tracks: Tracks, stay_history: StayHistory, is_reporting: BoolArray
) -> IndexArray:
    """Return, for each track, the index of the place where it has stopped, or `NO_PLACE_INDEX`.

    A track has stopped if it ends at a low speed, or if `is_reporting` is False for it. Its last fix
    must also be close to the center of a recent stay of any object at that place.
    """
    stay_radius_m = broadcast_to_tracks(stay_history.stay_rule.radius, tracks)
    stay_duration_s = broadcast_to_tracks(stay_history.stay_rule.duration, tracks)
    last_fix_index = tracks.last_fix_index
    window_start_fix_index = tracks.find_fix_at_or_before(
        np.arange(len(tracks)), tracks.end_time - _SPEED_WINDOW_FRACTION * stay_duration_s
    )
    displacement_m = norm(tracks.points[last_fix_index] - tracks.points[window_start_fix_index])
    window_s = tracks.end_time - tracks.time[window_start_fix_index]
    speed_mps = divide_or_fill(displacement_m, window_s, np.inf)
    is_slow = speed_mps < _MAX_STOPPED_SPEED_FACTOR * stay_radius_m / stay_duration_s

    stopped_track_index = np.flatnonzero(is_slow | ~is_reporting)
    position = tracks.points[last_fix_index[stopped_track_index]]
    place_index = stay_history.places.locate_points(position)

    # Pair each position with the latest stays at its place.
    by_destination = stay_history.transitions_by_destination
    stop = by_destination.search_sorted(place_index, np.inf)
    start = np.maximum(
        by_destination.search_sorted(place_index, -np.inf), stop - _MAX_COMPARED_STAYS
    )
    position_index = compute_group_index(compute_offsets(stop - start))
    transition_index = by_destination.sort_order[concatenate_ranges(start, stop)]
    stay_center = stay_history.stays.center[stay_history.transitions.stay_index[transition_index]]
    max_distance_m = _MAX_STOP_DISTANCE_RADII * stay_radius_m[stopped_track_index[position_index]]
    matched_index = position_index[norm(stay_center - position[position_index]) <= max_distance_m]

    stopped_place_index = np.full(len(tracks), NO_PLACE_INDEX)
    stopped_place_index[stopped_track_index[matched_index]] = place_index[matched_index]
    return stopped_place_index


def build_visit_queries(
    visits: Visits,
    visit_index: IndexArray,
    resume_time: FloatArray,
    query_time: FloatArray,
    stay_history: StayHistory,
) -> Queries:
    """Return one query for each of the visits at `visit_index`, about the place that follows it.

    Parameters
    ----------
    visits : Visits
        The queried visits, and the earlier visits of their objects.
    visit_index : array of shape (n_queries,)
        The last visit that each query may use.
    resume_time : array of shape (n_queries,)
        The object's visits that start before this time are read from `stay_history` instead.
    query_time : array of shape (n_queries,)
        The time of the prediction. A visit that ends later is truncated to it.
    stay_history : StayHistory
        A history that was made from visits.
    """
    n_queries = len(visit_index)
    first_visit_index = visits.object_index.searchsorted(visits.object_index[visit_index])
    row_index = concatenate_ranges(first_visit_index, visit_index + 1)
    query_index = compute_group_index(compute_offsets(visit_index + 1 - first_visit_index))
    is_recent = (visits.start[row_index] >= resume_time[query_index]) | (
        row_index == visit_index[query_index]
    )
    query_index = query_index[is_recent]
    recent_visits = visits.select(row_index[is_recent]).truncate_end_times(query_time[query_index])
    visit_offsets = compute_offsets(np.bincount(query_index, minlength=n_queries))
    last_visits = recent_visits.select(visit_offsets[1:] - 1)

    # An unknown place takes the center of the first place, or (0, 0, 0) if there is no place.
    place_index = find_label_indices(stay_history.places.labels, recent_visits.place_ids)
    place_centers = stay_history.place_centers
    padded_centers = np.vstack([place_centers, place_centers[:1], np.zeros(3)])
    center = padded_centers[
        np.where(place_index == NO_PLACE_INDEX, len(stay_history.places), place_index)
    ]
    if recent_visits.points is not None and stay_history.place_positions is not None:
        center = np.where(np.isfinite(recent_visits.points), recent_visits.points, center)

    stored_stays = stay_history.stays
    object_index = find_label_indices(stay_history.object_ids, last_visits.object_ids)
    stored_stay_index, stored_query_index = _find_object_stays(stay_history, object_index)
    first_recent_time = recent_visits.start[visit_offsets[:-1]]
    is_earlier = stored_stays.start_time[stored_stay_index] < first_recent_time[stored_query_index]
    transitions, transition_offsets, rests = _build_query_tables(
        stay_history,
        stored_stay_index[is_earlier],
        stored_query_index[is_earlier],
        make_stay_records_from_visits(recent_visits, query_index, center),
        place_index,
        n_queries,
    )

    # Where visits are instants, such as check-ins, no object is ever stationary.
    has_durations = (stored_stays.end_time > stored_stays.start_time).any()
    is_ongoing = (last_visits.end >= query_time) & (last_visits.end > last_visits.start)
    tracks = make_single_fix_tracks(
        center[visit_offsets[1:] - 1], last_visits.end, last_visits.object_ids, stay_history
    )
    return Queries(
        transitions=transitions,
        first_transition_index=transition_offsets[:-1],
        stop_transition_index=transition_offsets[1:],
        rests=rests,
        last_rest_index=np.flatnonzero(np.roll(mark_run_starts(rests.group_index), -1)),
        object_index=object_index,
        tracks=tracks,
        departure_fix_index=tracks.last_fix_index,
        segment_start_fix_index=tracks.last_fix_index,
        last_fix_index=tracks.last_fix_index,
        query_time=query_time,
        is_stationary=has_durations & (~last_visits.is_complete | is_ongoing),
        cutoff_time=np.full(n_queries, np.inf),
    )


def make_single_fix_tracks(
    points: PointArray, time: FloatArray, object_ids: LabelArray, stay_history: StayHistory
) -> Tracks:
    """Return a track of one fix for each of `points`, in the space of `stay_history`.

    Queries about visits use these, because a visit has no data on the trip that follows it.
    """
    space = stay_history.trip_cell_index.grid.space
    return replace(build_tracks_from_points(points, time[:, None], space), object_ids=object_ids)


def _make_first_fix_stays(
    tracks: Tracks, track_index: IndexArray, stay_history: StayHistory
) -> StayRecords:
    """Return a stay of zero duration at the first fix of each track in `track_index`."""
    start_time = tracks.start_time[track_index]
    zeros = np.zeros(len(track_index))
    all_false = np.zeros(len(track_index), dtype=bool)
    return StayRecords(
        object_index=track_index,
        center=tracks.points[tracks.first_fix_index[track_index]],
        spread_m=zeros,
        is_swinging_at_anchor=all_false,
        stay_radius_m=broadcast_to_tracks(stay_history.stay_rule.radius, tracks)[track_index],
        start_time=start_time,
        end_time=start_time,
        excursion_m=zeros,
        max_stay_gap_s=zeros,
        is_arrival_observed=all_false,
        is_departure_observed=all_false,
    )


def _find_object_stays(
    stay_history: StayHistory, object_index: IndexArray
) -> tuple[IndexArray, IndexArray]:
    """Return the stay index and the query index of each stored stay of each query's object.

    `object_index` has one value for each query, and is -1 for an object with no history.
    """
    start = stay_history.stay_offsets[object_index]
    n_stays = np.where(object_index >= 0, stay_history.stay_offsets[object_index + 1] - start, 0)
    return concatenate_ranges(start, start + n_stays), compute_group_index(compute_offsets(n_stays))


def _build_query_tables(
    stay_history: StayHistory,
    stored_stay_index: IndexArray,
    stored_query_index: IndexArray,
    recent_stays: StayRecords,
    recent_place_index: IndexArray,
    n_queries: int,
) -> tuple[Transitions, IndexArray, Rests]:
    """Return the transitions grouped by query, the offsets of those groups, and the rests.

    Each query has its stays of `stay_history` at `stored_stay_index`, followed by its
    `recent_stays`. `stored_query_index` and `recent_stays.object_index` give the query of each stay.
    """
    stays = replace(
        stay_history.stays.select_rows(stored_stay_index), object_index=stored_query_index
    ).concatenate_rows(recent_stays)
    query_order = np.argsort(stays.object_index, kind="stable")
    stays = stays.select_rows(query_order)
    place_index = np.append(stay_history.place_index[stored_stay_index], recent_place_index)[
        query_order
    ]
    transitions = Transitions.from_stay_records(stays, place_index, stay_history.grouping)
    return (
        transitions,
        compute_offsets(np.bincount(transitions.group_index, minlength=n_queries)),
        Rests.from_stay_records(stays, place_index, stay_history.grouping),
    )
