"""Updates of port calls.

`batch` defines the terms tail, batch, boundary, margin and provisional. A call consists of stops. The
state holds those stops of each provisional call that start before its object's *cut* time, and the
stops after that time are computed again. A long call therefore needs no long tail.
"""

from __future__ import annotations

from dataclasses import fields, replace

import numpy as np

from ..arrays.operations import compute_group_index, mark_run_starts, norm
from ..arrays.types import FloatArray
from ..data.per_object import get_max_over_objects
from ..data.settings import DERIVED, Arguments
from ..data.tracks import Tracks
from ..data.zones import Zones
from ..places.port_calls import (
    MAX_APPROACH_M,
    MAX_LINK_S,
    MAX_SLOW_SHIFT_M,
    CallStops,
    PortCallResult,
    group_stops,
)
from ..places.port_stops import MAX_GAP_BESIDE_STOP_S, PortLayout, find_stops
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.stays import StayRule
from .batch import Batch, Update, match_overlapping_rows
from .state import UpdateState
from .visits import MAX_REPLAY_S, continue_stays, store_visits

_END_FIELDS = ("end_time", "departure_time", "is_departure_observed", "is_end_in_gap")
"""The fields of a stored stop that later fixes can change."""


def update_port_calls(
    previous: UpdateState | None,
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
) -> Update[PortCallResult]:
    """Extend the result of `port_calls` with later fixes.

    Parameters
    ----------
    previous : UpdateState or None
        The `state` of the last update, or None to start a result.
    tracks : Tracks
        The new fixes.
    berths, anchorages, port_area, rule, place_size, place_method, max_gap, progress
        As in `port_calls`. Pass the same settings to every update.

    Returns
    -------
    Update
        The rows to remove and to add, and the next state.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> first = update_port_calls(None, make_tracks(None, 60 * np.arange(20), [8] * 20, [50] * 20))
    >>> later = make_tracks(None, 60 * np.arange(20, 40), [8] * 20, [50] * 20)
    >>> update_port_calls(first.state, later).added["berth_s"].tolist()
    [2340.0]
    """
    tracks.require_one_track_per_object()
    batch = Batch(previous, tracks.with_trip_ids(None), "port calls")
    stays = continue_stays(
        batch, rule, place_size, place_method, max_gap, create_subprogress(progress, 0, 0.8)
    )
    tracks = stays.tracks
    detected = stays.result
    layout = PortLayout(berths, anchorages, port_area)
    stops = find_stops(tracks, detected.stays, detected.rule, detected.visits.place_ids, layout)
    old_cut_time = batch.get_object_times("cut_time")
    track_index = tracks.find_track_index(stops.last_fix_index)
    stops = stops.select_rows(tracks.time[stops.last_fix_index] > old_cut_time[track_index])
    call_stops, last_entry_time = group_stops(tracks, detected.stays, stops, detected.rule, layout)
    call_stops = _prepend_stored_stops(batch, call_stops)
    progress(0.9)

    boundary = _compute_boundary(batch, call_stops, stays.boundary)
    offsets = call_stops.call_offsets
    is_provisional_call = (
        call_stops.departure_time[offsets[1:] - 1] >= boundary[call_stops.track_index[offsets[:-1]]]
    )
    open_stops = call_stops.select_rows(is_provisional_call[compute_group_index(offsets)])
    cut_time = np.minimum(boundary, last_entry_time)
    np.minimum.at(cut_time, open_stops.track_index, open_stops.arrival_time)
    # In a long call, the cut is near the end of the last stop that started `MAX_REPLAY_S` ago.
    is_old = open_stops.start_time < batch.last_time[open_stops.track_index] - MAX_REPLAY_S
    old_stops = open_stops.select_rows(is_old)
    index = old_stops.track_index
    old_cut = np.minimum(old_stops.end_time, boundary[index]) - stays.margin_s[index]
    np.maximum.at(cut_time, index, np.maximum(old_cut, old_stops.start_time))
    batch.store_object_times("cut_time", cut_time)
    columns = {column.name: getattr(old_stops, column.name) for column in fields(CallStops)}
    batch.store_rows("stops", {"object_index": columns.pop("track_index"), **columns})
    tail_start = np.minimum(stays.tail_start, cut_time - stays.margin_s)
    store_visits(batch, detected.visits, tail_start)

    result = PortCallResult(
        tracks, call_stops, detected.rule, detected.places if berths is None else None
    )
    max_gap_s = get_max_over_objects(detected.rule.max_silence)
    return batch.build_update(
        result, result.table, ("arrival", "departure"), boundary, tail_start, max_gap_s
    )


def _prepend_stored_stops(batch: Batch, stops: CallStops) -> CallStops:
    """Return the stored stops and `stops`. One that continues a stored stop only supplies its end."""
    columns = batch.get_stored_rows("stops")
    if not columns:
        return stops
    stored = CallStops(track_index=columns.pop("object_index"), **columns)
    stored_index, index = match_overlapping_rows(
        (stored.track_index, stored.start_time, stored.end_time),
        (stops.track_index, stops.start_time, stops.end_time),
    )
    for name in _END_FIELDS:
        getattr(stored, name)[stored_index] = getattr(stops, name)[index]
    stops = stored.concatenate_rows(stops.select_rows(~np.isin(np.arange(len(stops)), index)))
    stops = stops.select_rows(np.lexsort((stops.start_time, stops.track_index)))
    return replace(stops, is_call_start=stops.is_call_start | mark_run_starts(stops.track_index))


def _compute_boundary(batch: Batch, stops: CallStops, stay_boundary: FloatArray) -> FloatArray:
    """Return the next boundary, which includes each call that a later stop may continue."""
    boundary = stay_boundary.copy()
    last_stops = stops.select_rows(np.roll(mark_run_starts(stops.track_index), -1))
    index = last_stops.track_index
    distance_m = norm(batch.tracks.points[batch.tracks.last_fix_index[index]] - last_stops.center)
    may_continue = (
        batch.last_time[index] - last_stops.end_time <= MAX_LINK_S + MAX_GAP_BESIDE_STOP_S
    ) & (distance_m <= np.where(last_stops.is_waiting, MAX_APPROACH_M, MAX_SLOW_SHIFT_M))
    np.minimum.at(boundary, index[may_continue], last_stops.departure_time[may_continue])
    return np.maximum(boundary, batch.boundary)
