"""Updates of trips and of gate crossings.

`batch` defines the terms tail, batch, boundary, margin and provisional.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import tzinfo

import numpy as np
from numpy.typing import ArrayLike

from ..data.input_columns import encode_ids, to_column_array
from ..data.per_object import get_max_over_objects
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.tracks import Tracks
from ..data.zones import Zones
from ..places.trip_building import TripResult, build_trips_between_stays
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.trips import TripRule, find_trip_ranges
from ..timestamps.periods import Periods
from ..traffic.gates import GateCrossingResult, gate_crossings
from .batch import Batch, Update
from .state import UpdateState
from .visits import TIME_COLUMNS, continue_stays, continue_trip_ids, store_place_set, store_visits


def update_trips(
    previous: UpdateState | None,
    tracks: Tracks,
    rule: TripRule | None = None,
    *,
    split_by: ArrayLike | None = None,
    area: Zones | None = None,
    place_size: float = DERIVED,
    place_method: str = Arguments.grouping,
    progress: ProgressCallback = discard_progress,
) -> Update[TripResult]:
    """Extend the result of `build_trips` with later fixes. Existing trips and places keep their ids.

    Parameters
    ----------
    previous : UpdateState or None
        The `state` of the last update, or None to start a result.
    tracks : Tracks
        The new fixes.
    rule, split_by, area, place_size, place_method, progress
        As in `build_trips`. Pass the same settings to every update.

    Returns
    -------
    Update
        The rows to remove and to add, and the next state.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> first = update_trips(None, make_tracks(None, [0, 60, 120], [0, 0.01, 0.02], [9] * 3))
    >>> second = update_trips(first.state, make_tracks(None, [180, 240], [0.03, 0.04], [9] * 2))
    >>> second.added["trip_id"].tolist(), second.added["duration_s"].tolist()
    ([1], [240.0])
    """
    labels = None
    if split_by is not None:
        distinct_labels, codes = encode_ids(to_column_array(split_by))
        labels = np.append(distinct_labels.astype(object), [None])[codes]
    batch = Batch(previous, tracks, "trips", labels)
    rule = rule or TripRule()
    resolved_rule = rule.resolve_defaults(batch.tracks)
    stay_rule = rule.stays if resolved_rule.stays else None
    stays = continue_stays(
        batch, stay_rule, place_size, place_method, DERIVED, create_subprogress(progress, 0, 0.7)
    )
    if resolved_rule.stays:
        resolved_rule = replace(resolved_rule, stays=stays.result.rule)
    result = build_trips_between_stays(
        batch.tracks,
        resolved_rule,
        stays.result,
        batch.labels,
        area,
        create_subprogress(progress, 0.7, 1),
    )
    store_place_set(batch, result.place_set)

    # A provisional trip is computed again as a whole, before it is clipped, split or found too short.
    start_index, stop_index = find_trip_ranges(
        batch.tracks,
        replace(resolved_rule, min_length=0),
        stays.result.stays if resolved_rule.stays else None,
    )
    object_index = batch.tracks.object_index[batch.tracks.find_track_index(start_index)]
    is_provisional = batch.tracks.time[stop_index - 1] >= stays.boundary[object_index]
    start_time = np.full(len(stays.boundary), np.inf)
    np.minimum.at(
        start_time, object_index[is_provisional], batch.tracks.time[start_index[is_provisional]]
    )
    # The part that ends exactly where a provisional trip starts belongs to an earlier trip.
    boundary = np.minimum(stays.boundary, start_time + 0.01)
    tail_start = np.minimum(stays.tail_start, start_time - stays.margin_s)
    store_visits(batch, stays.result.visits, tail_start)
    end_time = result.trips.end_time.round(3)
    result = result.select_trips(
        end_time >= batch.boundary[batch.find_object_index(result.trips.object_ids)]
    )
    if tracks.trip_ids is None:
        trip_ids = continue_trip_ids(batch, result.trips, boundary)
        result = replace(result, trips=result.trips.with_trip_ids(trip_ids))
    max_gap_s = get_max_over_objects(stays.result.rule.max_silence)
    return batch.build_update(result, result.table, TIME_COLUMNS, boundary, tail_start, max_gap_s)


def update_gate_crossings(
    previous: UpdateState | None,
    tracks: Tracks,
    gates: Zones,
    *,
    period: float = DERIVED,
    zone: str | tzinfo = Arguments.zone,
    margin: float = DERIVED,
    max_gap: float = DERIVED,
    progress: ProgressCallback = discard_progress,
) -> Update[GateCrossingResult]:
    """Extend the result of `gate_crossings` with later fixes.

    Parameters
    ----------
    previous : UpdateState or None
        The `state` of the last update, or None to start a result.
    tracks : Tracks
        The new fixes.
    gates, period, zone, margin, max_gap, progress
        As in `gate_crossings`. Pass the same `margin` and `max_gap` to every update.

    Returns
    -------
    Update
        The rows to remove and to add, and the next state. The periods of its `result` cover all updates.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> gate = Zones.of([[np.array([(0.025, 0), (0.025, 0.02)])]], ["narrows"])
    >>> first = update_gate_crossings(None, make_tracks(None, [0, 100], [0.01, 0.02], [0.01] * 2), gate)
    >>> later = make_tracks(None, [200, 300], [0.03, 0.04], [0.01] * 2)
    >>> len(first.added), len(update_gate_crossings(first.state, later, gate).added)
    (0, 1)
    """
    batch = Batch(previous, tracks, "gate crossings")
    result = gate_crossings(
        batch.tracks,
        gates,
        period=period,
        zone=zone,
        margin=margin,
        max_gap=max_gap,
        progress=progress,
    )
    time_range = np.array(UpdateState(batch.tables).time_range)
    periods = Periods.from_times(
        time_range[np.isfinite(time_range)],
        validate_argument(period=period),
        validate_argument(zone=zone),
    )
    result = replace(result, periods=periods)
    margin_s = batch.compute_margin_s()
    boundary = np.minimum(batch.last_time - margin_s, result.undecided_since)
    return batch.build_update(
        result,
        result.table,
        ("time", "time"),
        boundary,
        boundary - margin_s,
        validate_argument(max_gap=max_gap),
        "gate_id",
    )
