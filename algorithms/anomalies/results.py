"""The result of anomaly detection: the alerts, their incidents, and the ranking of the objects.

An event is a part of a track that deviates from the training data or breaks a rule, and an alert is
an event whose score exceeds a threshold. An incident is a group of alerts about one situation. A
score is -log10 of the probability that a normal trip has an event as extreme. A scoring window is a
trip together with its short stops. A leg is uninterrupted travel, between two stops or gaps. A
segment is a short part of a leg, and is covered if there is training data nearby.

For each fix, `Tracks.track` is the index of its track and `Tracks.row` is its row in the input.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays.operations import count_unique_per_group, divide_or_fill
from ..arrays.read_only import freeze_arrays
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.formatting import Translator
from ..data.table import (
    Table,
    TabularResult,
    format_category_note,
    make_row_numbers,
    make_time_span_columns,
    to_category_column,
)
from ..data.tracks import Tracks
from ..geometry.shapes import Geometry
from ..progress import ProgressCallback
from .calibration import ScoreCalibrator
from .events import ANOMALY_REASONS, AnomalyEvents, AnomalyType
from .explanations import format_explanations
from .incidents import AlertFootprints, assign_incident_ids
from .reference_model import ReferenceModel
from .scoring import DetectionResult
from .segmented_tracks import SegmentedTracks
from .selection import select_distinct_events
from .zone_rules import ZoneRules, detect_rule_violations

INSUFFICIENT_HISTORY_REASON = "thin history"
"""The `reason` in the ranking for an object without alerts that mostly could not be scored."""
_MIN_COVERED_FRACTION = 0.5
"""An object with a lower `judged_share` counts as not covered by the training data."""
_MIN_RULE_SCORE = 3
"""A broken rule scores this, or the alert threshold if that is higher, plus its severity."""
_ALERT_COLUMN_NOTES = {
    "incident_id": "the group of alerts about one situation; 1 has the highest score",
    "reason": format_category_note(list(dict.fromkeys(ANOMALY_REASONS))),
    "score": (
        "3 means that about 0.1% of normal trips have an event of that type at least this extreme"
    ),
}
_RANKING_COLUMN_NOTES = {
    "n_events": "the number of alerts",
    "reason": (
        f"the reason of the object's highest-scoring alert, or {INSUFFICIENT_HISTORY_REASON} if it "
        "has no alert and most of its track has too little training data nearby"
    ),
    "judged_share": "the fraction of the track that has enough training data nearby to be scored",
}


@dataclass(frozen=True, eq=False)
class WatchList(TabularResult):
    """Scored anomaly events, with the tables `table`, `paths`, `incidents`, `ranking` and `context`."""

    segmented_tracks: SegmentedTracks
    """The scored tracks, with their travel, stops and gaps."""
    reference_model: ReferenceModel
    """The training data with which they were compared."""
    events: AnomalyEvents
    """All events by descending score, so the alerts come first."""
    scores: FloatArray
    """Shape (n_events,): the calibrated score of each event."""
    alert_threshold: float
    """An event with a higher score is an alert."""
    scored_object_indices: IndexArray
    """Shape (n_scored,): the scored objects, as indices into `tracks.unique_object_ids`."""
    judged_share: FloatArray
    """Shape (n_scored,): the fraction of each one's segments and stops with enough training data."""
    zone_labels: tuple[str, ...] = ()
    """The display name of each zone of the rules."""
    translate: Translator = str
    """Translates the templates of the explanations."""
    is_speed_in_knots: bool = False
    """Whether the explanations state speeds in knots, and long distances in nautical miles."""
    incident_ids: IndexArray | None = None
    """Shape (n_alerts,): the incident of each alert. By default the incidents are numbered from 1."""

    @classmethod
    def from_detection_result(
        cls,
        segmented_tracks: SegmentedTracks,
        reference: ReferenceModel,
        detection: DetectionResult,
        calibrator: ScoreCalibrator,
        since: float | None,
        rules: ZoneRules | None,
        progress: ProgressCallback,
    ) -> WatchList:
        """Calibrate the events of `detection`, add the violations of `rules`, and remove duplicates.

        Events and scoring windows that end at or before the Unix time `since` are excluded.
        """
        tracks = segmented_tracks.tracks
        min_end_time = -np.inf if since is None else since
        events = detection.events
        window_index = segmented_tracks.scoring_window_index[events.first_fix_index]
        scores = calibrator.calibrate_scores(
            events, segmented_tracks.scoring_window_length_m[window_index]
        )
        if rules is not None:
            violations = detect_rule_violations(segmented_tracks, rules, progress)
            events = events.concatenate_rows(violations)
            base_score = max(_MIN_RULE_SCORE, calibrator.alert_threshold)
            scores = np.append(scores, base_score + violations.raw_score)
        is_included = events.compute_time_spans(tracks)[1] > min_end_time
        events, scores = select_distinct_events(
            events.select_rows(is_included), scores[is_included], calibrator.alert_threshold, tracks
        )

        window_starts = segmented_tracks.scoring_window_starts
        window_last_fix_index = np.append(window_starts, tracks.n_fixes)[1:] - 1
        is_window_included = tracks.time[window_last_fix_index] > min_end_time
        object_by_window = tracks.fix_object_index[window_starts]
        scored_object_indices = np.union1d(
            object_by_window[is_window_included], tracks.fix_object_index[events.first_fix_index]
        )
        covered_fraction = divide_or_fill(
            np.bincount(object_by_window, detection.n_covered_segments * is_window_included),
            np.bincount(object_by_window, detection.n_segments * is_window_included),
        )
        freeze_arrays((segmented_tracks, reference))
        return cls(
            segmented_tracks,
            reference,
            events,
            scores,
            calibrator.alert_threshold,
            scored_object_indices,
            covered_fraction[scored_object_indices],
            tuple(rules.labels) if rules else (),
        )

    @property
    def tracks(self) -> Tracks:
        """The scored tracks, to which the fix indices of the events refer."""
        return self.segmented_tracks.tracks

    @cached_property
    def alerts(self) -> AnomalyEvents:
        """The events whose score exceeds `alert_threshold`."""
        return self.events.select_rows(self.scores > self.alert_threshold)

    @cached_property
    def alert_footprints(self) -> AlertFootprints:
        """The locations by which the alerts are grouped into incidents."""
        return AlertFootprints.from_alerts(self.alerts, self.tracks, self.reference_model.spacing_m)

    @cached_property
    def alert_points(self) -> PointArray:
        """Each alert's position: its peak, or the middle of a stop or of a forbidden visit."""
        tracks = self.tracks
        alerts = self.alerts
        points = tracks.points[alerts.peak_fix_index]
        is_visit = alerts.anomaly_type == AnomalyType.FORBIDDEN_ZONE
        if is_visit.any():
            visits = alerts.select_rows(is_visit)
            points[is_visit] = tracks.interpolate_points_at_time(
                tracks.track[visits.first_fix_index],
                np.mean(visits.compute_time_spans(tracks), axis=0),
            )
        return points

    @cached_property
    def table(self) -> Table:
        """One point for each alert, by descending score."""
        tracks = self.tracks
        alerts = self.alerts
        id_columns = tracks.get_id_columns(tracks.track[alerts.first_fix_index])
        time_spans = alerts.compute_time_spans(tracks)
        columns = {
            **id_columns,
            **make_time_span_columns(*time_spans),
            "reason": to_category_column(ANOMALY_REASONS, alerts.anomaly_type),
            "score": self.scores[: len(alerts)],
            "explanation": format_explanations(
                alerts, tracks, self.zone_labels, self.translate, self.is_speed_in_knots
            ),
            "incident_id": assign_incident_ids(
                self.alert_footprints, id_columns["object_id"], *time_spans
            )
            if self.incident_ids is None
            else self.incident_ids,
        }
        points = Geometry.from_points(self.alert_points, tracks.space)
        return Table(columns, points, tracks.row[alerts.first_fix_index], _ALERT_COLUMN_NOTES)

    @cached_property
    def incidents(self) -> Table:
        """The highest-scoring alert of each incident, with its numbers of alerts and of objects."""
        tracks = self.tracks
        table = self.table
        incident_ids, top_index, incident_index, n_alerts = np.unique(
            table["incident_id"], return_index=True, return_inverse=True, return_counts=True
        )
        fix_index = self.alerts.first_fix_index
        columns = {
            "incident_id": incident_ids,
            **{name: column[top_index] for name, column in table.columns.items()},
            "n_alerts": n_alerts,
            "n_objects": count_unique_per_group(
                incident_index, tracks.fix_object_index[fix_index], len(top_index)
            ),
        }
        points = Geometry.from_points(self.alert_points[top_index], tracks.space)
        return Table(columns, points, tracks.row[fix_index[top_index]], _ALERT_COLUMN_NOTES)

    @property
    def paths(self) -> Table:
        """The rows of `table`, each with the part of the track that the alert covers."""
        tracks = self.tracks
        alerts = self.alerts
        # An alert at a single fix also gets the preceding fix of its track, to form a line.
        is_single_fix = alerts.first_fix_index == alerts.last_fix_index
        start_fix_index = np.maximum(
            np.where(is_single_fix, alerts.first_fix_index - 1, alerts.first_fix_index),
            tracks.first_fix_index[tracks.track[alerts.first_fix_index]],
        )
        alert_tracks = tracks.select_fix_ranges(start_fix_index, alerts.last_fix_index + 1)
        return replace(self.table, shapes=alert_tracks.geometry)

    @cached_property
    def ranking(self) -> Table:
        """One row for each scored object, ranked by its highest event score, even if not an alert."""
        tracks = self.tracks
        n_objects = len(tracks.unique_object_ids)
        object_by_event = tracks.fix_object_index[self.events.first_fix_index]
        object_by_alert = object_by_event[: len(self.alerts)]
        max_score = np.zeros(n_objects)
        np.maximum.at(max_score, object_by_event, self.scores)

        reason = np.full(n_objects, None)
        is_uncovered = self.judged_share < _MIN_COVERED_FRACTION
        reason[self.scored_object_indices[is_uncovered]] = INSUFFICIENT_HISTORY_REASON
        alerted_object_indices, top_alert_index = np.unique(object_by_alert, return_index=True)
        reason[alerted_object_indices] = to_category_column(
            ANOMALY_REASONS, self.alerts.anomaly_type[top_alert_index]
        )

        order = np.argsort(-max_score[self.scored_object_indices], kind="stable")
        object_indices = self.scored_object_indices[order]
        columns = {
            "rank": make_row_numbers(len(object_indices)),
            "object_id": tracks.unique_object_ids[object_indices],
            "score": max_score[object_indices],
            "n_events": np.bincount(object_by_alert, minlength=n_objects)[object_indices],
            "reason": reason[object_indices],
            "judged_share": self.judged_share[order],
        }
        first_track_index = tracks.object_index.searchsorted(object_indices)
        input_rows = tracks.row[tracks.first_fix_index[first_track_index]]
        return Table(columns, rows=input_rows, notes=dict(_RANKING_COLUMN_NOTES))

    @property
    def n_uncovered_objects(self) -> int:
        """The number of objects that mostly moved where there is too little training data."""
        return int(np.count_nonzero(self.judged_share < _MIN_COVERED_FRACTION))

    @property
    def context(self) -> Table:
        """The travel of the scored objects: one line from each stop or gap to the next."""
        tracks = self.tracks
        first_fix_index, last_fix_index = self.segmented_tracks.leg_fix_bounds
        is_scored = np.isin(tracks.fix_object_index[first_fix_index], self.scored_object_indices)
        legs = tracks.select_fix_ranges(first_fix_index[is_scored], last_fix_index[is_scored] + 1)
        columns = {
            "object_id": legs.object_ids,
            **make_time_span_columns(legs.start_time, legs.end_time),
        }
        return Table(columns, Geometry.from_lines(legs.points, legs.space, legs.offsets))
