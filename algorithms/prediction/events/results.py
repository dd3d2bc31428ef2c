"""The results of predicting encounters and arrivals, and their output tables.

A `PathEnsemble` holds weighted future paths for each query (one track at one time), each in a
numbered slot. Slot 0 is the straight line at constant velocity. CPA and TCPA are the distance and
the time to the closest point of approach on those lines. The basis of an event is "history" if its
most probable path follows past tracks, "motion" if that only extrapolates the current motion, and
"next place" if the event comes from the next-place model.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.operations import compute_offsets, norm
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.formatting import KMH_PER_MPS
from ...data.table import (
    Table,
    TabularResult,
    format_category_note,
    to_category_column,
    to_datetime_column,
)
from ...data.tracks import Tracks, build_tracks_from_points
from ...data.zones import Zones
from ...encounters.closest_approach import compute_closest_approach
from ...geometry.geodesy import compute_angle_deg
from ...geometry.shapes import Geometry
from ...sampling.stationary_gaps import StayThresholds
from .calibration import RawEvents
from .detection import Events
from .ensemble import PathEnsemble

EVENT_BASIS_LABELS = ("motion", "history", "next place")
"""The values of the `basis` column."""


@dataclass(frozen=True)
class EventForecast:
    """The calibrated events of one kind, from which the public results are built."""

    raw_events: RawEvents
    """The paths, and the events on them before calibration."""
    events: Events
    """All possible events, however improbable."""
    is_next_place: BoolArray
    """Shape (n_events,): whether the event is from the next-place model, and so has no path."""
    is_predicted: BoolArray
    """Shape (n_input_tracks,): whether the track has a query. The others have timed out."""

    def rank_events(self, min_probability: float) -> IndexArray:
        """Return the indices of the events with at least `min_probability`, most probable first."""
        order = np.argsort(-self.events.probability, kind="stable")
        return order[self.events.probability[order] >= min_probability]


@dataclass(frozen=True)
class EncounterPrediction(TabularResult):
    """Predicted encounters, as the tables `encounters` and `paths`."""

    encounters: Table
    """One point for each pair, most probable first, midway between the objects at `closest_time`."""
    paths: Table
    """Two lines for each pair: the paths on which the encounter is most probable, up to that time."""
    current_tracks: Tracks
    """The tracks for which a forecast was made."""
    start_time: FloatArray
    """Shape (n_tracks,): the Unix time at which the forecast horizon of each starts."""
    n_stale: int
    """The number of input tracks that were skipped because their last fix had timed out."""
    max_distance: float
    """The horizontal separation of an encounter in metres, as given or derived."""

    @classmethod
    def from_forecast(
        cls, forecast: EventForecast, max_distance_m: float, min_probability: float
    ) -> EncounterPrediction:
        """Describe the encounters of `forecast` that have at least `min_probability`."""
        ensemble = forecast.raw_events.ensemble
        events = forecast.events.select_rows(forecast.rank_events(min_probability))
        return cls(
            *_build_encounter_tables(ensemble, events),
            ensemble.queries.tracks,
            ensemble.queries.start_time,
            int((~forecast.is_predicted).sum()),
            max_distance_m,
        )

    @property
    def table(self) -> Table:
        """The main table, which is `encounters`."""
        return self.encounters


@dataclass(frozen=True)
class ArrivalPrediction(TabularResult):
    """Predicted arrivals, as the tables `arrivals`, `paths` and `by_zone`."""

    arrivals: Table
    """One point for each object and zone, most probable first, at the object's last fix."""
    paths: Table
    """One line for each of those rows: the most probable path to the zone."""
    by_zone: Table
    """One row for each zone, with the expected number of objects that enter it."""
    current_tracks: Tracks
    """The tracks for which a forecast was made."""
    start_time: FloatArray
    """Shape (n_tracks,): the Unix time at which the forecast horizon of each starts."""
    n_stale: int
    """The number of input tracks that were skipped because their last fix had timed out."""

    @classmethod
    def from_forecast(
        cls, forecast: EventForecast, zones: Zones, min_probability: float
    ) -> ArrivalPrediction:
        """Describe the arrivals of `forecast` that have at least `min_probability`."""
        ensemble = forecast.raw_events.ensemble
        events = forecast.events
        order = forecast.rank_events(min_probability)
        expected_count = np.bincount(events.target_index, events.probability, len(zones.names))
        return cls(
            *_build_arrival_tables(
                ensemble, events.select_rows(order), forecast.is_next_place[order], zones
            ),
            Table({"place_id": zones.names, "expected_arrivals": expected_count.astype(float)}),
            ensemble.queries.tracks,
            ensemble.queries.start_time,
            int((~forecast.is_predicted).sum()),
        )

    @property
    def table(self) -> Table:
        """The main table, which is `arrivals`."""
        return self.arrivals


def _build_encounter_tables(ensemble: PathEnsemble, events: Events) -> tuple[Table, Table]:
    """Return the tables `encounters` and `paths` of `EncounterPrediction`, in the order of `events`."""
    queries = ensemble.queries
    tracks = queries.tracks
    # The first axis is the object of the pair.
    query_index = np.stack([events.query_index, events.target_index])
    slot_index = events.slot_index.T
    track_index = queries.track_index[query_index]
    time = events.time[:, 1]
    point, velocity_mps = _interpolate_paths(ensemble, query_index, slot_index, time)
    thresholds = StayThresholds.from_defaults(tracks)
    stay_speed_mps = (thresholds.radius_m / thresholds.min_duration_s)[track_index]
    has_courses = (norm(velocity_mps) > stay_speed_mps).all(axis=0)

    straight_point, straight_velocity_mps = _interpolate_paths(
        ensemble, query_index, np.zeros_like(slot_index), queries.start_time[events.query_index]
    )
    cpa_m, tcpa_s = compute_closest_approach(
        np.subtract(*straight_point), np.subtract(*straight_velocity_mps), np.array([np.inf])
    )
    is_from_history = ensemble.paths.is_from_history[query_index, slot_index].any(axis=0)
    columns = {
        "object_a": tracks.object_ids[track_index[0]],
        "object_b": tracks.object_ids[track_index[1]],
        "probability": events.probability,
        "closest_time": to_datetime_column(time),
        "closest_m": norm(np.subtract(*point)).round(1),
        "relative_speed_kmh": (KMH_PER_MPS * norm(np.subtract(*velocity_mps))).round(2),
        "crossing_angle": np.where(has_courses, compute_angle_deg(*velocity_mps), np.nan).round(1),
        "cpa_m": cpa_m.round(1),
        "tcpa_s": tcpa_s.round(1),
        "basis": to_category_column(EVENT_BASIS_LABELS, is_from_history),
    }
    path_columns = {
        "object_id": tracks.object_ids[track_index.T.ravel()],
        "other_object_id": tracks.object_ids[track_index[::-1].T.ravel()],
        "probability": np.repeat(events.probability, 2),
    }
    lines = _build_path_lines(
        ensemble, query_index.T.ravel(), events.slot_index.ravel(), np.repeat(time, 2)
    )
    return (
        Table(
            columns,
            Geometry.from_points(point.mean(axis=0), tracks.space),
            notes={"basis": format_category_note(EVENT_BASIS_LABELS[:2])},
        ),
        Table(path_columns, lines),
    )


def _build_arrival_tables(
    ensemble: PathEnsemble, events: Events, is_next_place: BoolArray, zones: Zones
) -> tuple[Table, Table]:
    """Return the tables `arrivals` and `paths` of `ArrivalPrediction`, in the order of `events`.

    The events that `is_next_place` marks are from the next-place model, and have no path.
    """
    queries = ensemble.queries
    tracks = queries.tracks
    slot_index = events.slot_index[:, 0]
    is_from_history = ensemble.paths.is_from_history[events.query_index, slot_index]
    basis_index = np.where(is_next_place, EVENT_BASIS_LABELS.index("next place"), is_from_history)
    earliest, median, latest = events.time.T
    columns = {
        "object_id": tracks.object_ids[queries.track_index[events.query_index]],
        "place_id": zones.names[events.target_index],
        "probability": events.probability,
        "eta": to_datetime_column(median),
        "eta_earliest": to_datetime_column(earliest),
        "eta_latest": to_datetime_column(latest),
        "basis": to_category_column(EVENT_BASIS_LABELS, basis_index),
        "last_seen": to_datetime_column(tracks.time[queries.fix_index[events.query_index]]),
    }
    has_path = ~is_next_place
    lines = _build_path_lines(
        ensemble, events.query_index[has_path], slot_index[has_path], median[has_path]
    )
    return (
        Table(
            columns,
            Geometry.from_points(queries.last_point[events.query_index], tracks.space),
            notes={"basis": format_category_note(EVENT_BASIS_LABELS)},
        ),
        Table(
            {name: columns[name][has_path] for name in ("object_id", "place_id", "probability")},
            lines,
        ),
    )


def _interpolate_paths(
    ensemble: PathEnsemble, query_index: IndexArray, slot_index: IndexArray, time: FloatArray
) -> tuple[PointArray, PointArray]:
    """Return the position and the velocity in m/s of the given paths at `time`."""
    queries = ensemble.queries
    elapsed_s = time - queries.start_time[query_index]
    stage = np.clip(elapsed_s // queries.stage_s, 0, queries.n_stages - 1).astype(np.int64)
    start_m, end_m = (
        ensemble.paths.offset_m[query_index, slot_index, sample].astype(float)
        for sample in (stage, stage + 1)
    )
    velocity_mps = (end_m - start_m) / queries.stage_s
    offset_m = start_m + velocity_mps * (elapsed_s - stage * queries.stage_s)[..., None]
    return queries.last_point[query_index] + offset_m, velocity_mps


def _build_path_lines(
    ensemble: PathEnsemble, query_index: IndexArray, slot_index: IndexArray, end_time: FloatArray
) -> Geometry:
    """Return the given paths as lines with times, from their last fix to `end_time`."""
    queries = ensemble.queries
    end_point, _ = _interpolate_paths(ensemble, query_index, slot_index, end_time)
    points = np.hstack(
        [
            queries.last_point[query_index, None],
            ensemble.compute_points(query_index, slot_index),
            end_point[:, None],
        ]
    )
    fix_time = queries.tracks.time[queries.fix_index[query_index]]
    time = np.column_stack([fix_time, queries.time[query_index], end_time])
    is_vertex = (time > fix_time[:, None]) & (time < end_time[:, None])
    is_vertex[:, [0, -1]] = True
    return build_tracks_from_points(
        points[is_vertex],
        time[is_vertex],
        queries.tracks.space,
        compute_offsets(is_vertex.sum(axis=1)),
    ).geometry
