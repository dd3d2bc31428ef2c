"""Updates of the watch list's alerts.

`batch` defines the terms tail, batch, boundary and margin. An alert *continues* a stored one if both
have the same object and reason, and overlap in time. An incident is a group of related alerts.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..anomalies.events import ANOMALY_REASONS
from ..anomalies.model import WatchModel
from ..anomalies.results import WatchList
from ..anomalies.workflow import watch_list
from ..anomalies.zone_rules import ZoneRules
from ..arrays.types import FloatArray
from ..data.formatting import Translator
from ..data.table import Table, make_time_span_columns
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..progress import ProgressCallback, discard_progress
from ..segmentation.stays import find_stays
from ..timestamps.time_zones import MILLISECOND_S
from .batch import Batch, Update, match_overlapping_rows
from .state import Columns, UpdateState, select_rows
from .visits import MAX_REPLAY_S, TIME_COLUMNS


def update_alerts(
    previous: UpdateState | None,
    tracks: Tracks | None,
    current: Tracks | None = None,
    *,
    start: float | None = None,
    model: WatchModel | None = None,
    rules: ZoneRules | None = None,
    learn_current: bool = False,
    training_days: int | None = None,
    translate: Translator = str,
    is_speed_in_knots: bool = False,
    progress: ProgressCallback = discard_progress,
) -> Update[WatchList]:
    """Extend the alerts of `watch_list` with those in later fixes. Existing incidents keep their ids.

    Parameters
    ----------
    previous : UpdateState or None
        The `state` of the last update, or None to start a result.
    tracks, current, start, model, rules, learn_current, training_days, progress
        As in `watch_list`. The new fixes are `current`, or else `tracks`.
    translate, is_speed_in_knots
        The fields of `WatchList` that determine the text of the explanations.

    Returns
    -------
    Update
        The rows to remove and to add, and the next state.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> tracks = simulate("fleet", 3).tracks
    >>> len(update_alerts(update_alerts(None, tracks).state, tracks).added)
    0
    """
    new_tracks = tracks if current is None else current
    if new_tracks is None:
        if previous is not None or model is None:
            raise TrackMinerError("There are no new fixes to score. Provide `current` or `tracks`.")
        new_tracks = model.history.tracks
    batch = Batch(previous, new_tracks, "alerts")
    if previous is not None and current is not None:
        current = _attach_outliers(batch, current)
        first_time = float(batch.new_tracks.time.min(initial=np.inf))
        if (
            start is None
            and tracks is None
            and model
            and model.history.end_time < first_time < np.inf
        ):
            # The model has learned the tails. Without `start`, it would be fitted again without them.
            start = max(first_time - MILLISECOND_S, model.history.end_time)
    result = watch_list(
        tracks,
        current,
        start=start,
        model=model,
        rules=rules,
        learn_current=learn_current,
        training_days=training_days,
        progress=progress,
    )
    result = replace(result, translate=translate, is_speed_in_knots=is_speed_in_knots)
    alerts = _continue_alerts(batch, result)
    result = replace(result, incident_ids=alerts["incident_id"])
    time_columns = make_time_span_columns(alerts["start"], alerts["end"])
    table = replace(result.table, columns={**result.table.columns, **time_columns})

    # A model's history may have objects without new fixes. Only a first result lists their alerts.
    active_rows = np.flatnonzero(alerts["object_index"] >= 0)
    alerts = select_rows(alerts, active_rows)
    active_table = Table(
        select_rows(table.columns, active_rows),
        table.geometry and table.geometry.select_rows(active_rows),
        np.asarray(table.rows)[active_rows],
        table.notes,
    )
    tail_start = _compute_tail_starts(batch, alerts)
    batch.store_rows(
        "alerts", select_rows(alerts, alerts["end"] >= tail_start[alerts["object_index"]])
    )
    # An alert that was raised stays, unless a later one continues it or it extends past the last fix.
    boundary = batch.last_time + 2 * MILLISECOND_S
    update = batch.build_update(
        result, active_table, TIME_COLUMNS, boundary, tail_start, group_column="reason"
    )
    return replace(update, added=table) if previous is None else update


def _attach_outliers(batch: Batch, current: Tracks) -> Tracks:
    """Return the tracks of `batch` without stored settings, and with the new outliers of `current`."""
    removed = current.removed
    if removed is not None:
        boundary = np.append(batch.boundary, np.inf)[batch.find_object_index(removed.object_ids)]
        removed = removed.filter_fixes(removed.time >= boundary[removed.track])
    return replace(batch.tracks.replace_columns(), removed=removed, faults=current.faults)


def _continue_alerts(batch: Batch, result: WatchList) -> Columns:
    """Return the alerts' times and incident ids. One that continues a stored alert takes over both."""
    table = result.table
    start, end = (table[name].astype(np.int64) / 1000 for name in TIME_COLUMNS)
    object_index = batch.find_object_index(table["object_id"])
    distinct_reasons = np.unique(ANOMALY_REASONS)
    keys = object_index * len(distinct_reasons) + distinct_reasons.searchsorted(
        table["reason"].astype(str)
    )
    incident_index = table["incident_id"] - 1
    incident_ids = np.zeros(incident_index.max(initial=-1) + 1, dtype=np.int64)
    if stored := batch.get_stored_rows("alerts"):
        stored_keys = stored["object_index"] * len(
            distinct_reasons
        ) + distinct_reasons.searchsorted(stored["reason"].astype(str))
        stored_index, index = match_overlapping_rows(
            (stored_keys, stored["start"], stored["end"]), (keys, start, end)
        )
        start[index] = stored["start"][stored_index]
        incident_ids[incident_index[index]] = stored["incident_id"][stored_index]
    is_new = incident_ids == 0
    last_incident_id = batch.metadata.get("last_incident_id", 0)
    incident_ids[is_new] = last_incident_id + 1 + np.arange(is_new.sum())
    batch.metadata["last_incident_id"] = last_incident_id + int(is_new.sum())
    return {
        "object_index": object_index,
        "reason": table["reason"],
        "start": start,
        "end": end,
        "incident_id": incident_ids[incident_index],
    }


def _compute_tail_starts(batch: Batch, alerts: Columns) -> FloatArray:
    """Return the time from which each object's fixes are needed: its last stay or alert, if that is open."""
    tracks = batch.tracks
    stays = find_stays(tracks)
    object_index = np.append(
        alerts["object_index"], tracks.object_index[tracks.find_track_index(stays.first)]
    )
    start = np.append(alerts["start"], tracks.time[stays.first])
    end = np.append(alerts["end"], tracks.time[stays.last])
    margin_s = batch.compute_margin_s()
    tail_start = batch.last_time - margin_s
    is_open = (end >= tail_start[object_index]) & (
        start >= batch.last_time[object_index] - MAX_REPLAY_S
    )
    np.minimum.at(tail_start, object_index[is_open], start[is_open])
    return tail_start - margin_s
