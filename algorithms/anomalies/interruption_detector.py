"""Detection of unusual stops and gaps, by comparison with the training data at the same location.

Each raw score is a weighted sum of logarithmic terms. Only positive scores become events.

An interruption is a stop or a gap (a long time without fixes). A trailing gap is the time since the
last fix of a track that ended while it was moving. An interruption's radius is the distance within
which its object counts as stationary. The reference model is the indexed training data, whose
travel is stored as short straight samples; a spacing is their typical length. A trip is a scoring
window: it includes its short stops, and its cruise speed is its median speed. Through traffic is
the trips that pass a location at speed.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import (
    compute_group_centroids,
    count_unique_per_group,
    dot,
    enumerate_within_runs,
    norm,
    normalize_vectors,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from .events import AnomalyEvents, AnomalyType
from .reference_model import ReferenceInterruptions, ReferenceModel
from .segmented_tracks import SCORING_WINDOW_BREAK_S, Interruptions, SegmentedTracks

_MIN_RADIUS_SPACINGS = 0.25
"""The minimum radius of an interruption's neighborhood, as a multiple of the sample spacing."""
_COMMON_INTERRUPTION_COUNT = 10
"""An interruption is no event if this many of the nearest in the training data lasted as long."""
_DURATION_TOLERANCE_FACTOR = 1.5
"""A reference interruption that is shorter by up to this factor counts as equally long."""
_MAX_SIMILAR_TRIP_FRACTION = 0.5
"""Nor is it an event if there are this many such interruptions for each trip that passed."""
_MAX_ISOLATION_RADII = 8
"""The cap on the distance to the nearest reference interruption, in neighborhood radii."""
_MIN_INFORMATIVE_TRIP_COUNT = 5
"""Fewer passing trips than this are weak evidence."""
_MIN_THROUGH_SPEED_RATIO = 0.6
"""Through traffic moves at more than this fraction of its cruise speed."""
_ONE_SIDED_TRAFFIC_DISCOUNT = 0.8
"""The reduction of through traffic that all passes on one side, as at a quay or in a narrow canal."""

_STOP_TRAFFIC_WEIGHT = 0.7
"""The weight of the log through traffic in the raw score of a stop."""
_STOP_ISOLATION_WEIGHT = 0.15
"""The weight of the log distance to the nearest reference stop."""
_STOP_SIMILAR_WEIGHT = 0.55
"""The weight of the log number of reference stops there that lasted as long."""
_STOP_DURATION_WEIGHT = 2.6
"""The weight of the stop's log duration."""
_LONG_STOP_WEIGHT = 1.0
"""The weight of the log duration beyond the scored one, in a busy lane where trips rarely stop.

Elsewhere it is negative, because such a long stop is usually a new berth or anchorage.
"""
_BUSY_LANE_TRIP_COUNT = 20
"""The through traffic, divided by 1 plus the trips that stopped, at which that weight is 0."""
_STOP_ARRIVAL_WEIGHT = 1.1
"""The weight of the speed in the last interval before the stop, relative to the cruise speed."""
_STOP_PROGRESS_WEIGHT = 0.5
"""The weight of the net speed across the stop, relative to the cruise speed."""
_STOP_TRANSIT_WEIGHT = 0.8
"""The weight of the lower of the relative speeds before and after the stop."""
_STOP_RETURN_WEIGHT = 0.8
"""The weight of the progress that is lost by turning back after the stop, as at a destination."""
_DESTINATION_WEIGHT = 2.5
"""Where few trips pass, the penalty for a stop across which the object makes no progress."""
_STOP_SCORE_OFFSET = 3.2
"""Subtracted from the raw score, so that a short stop is no event."""
_APPROACH_INTERVALS = 6
"""The time over which the last two speeds are measured on each side, in units of `Resolution.interval_s`."""

_GAP_TRAFFIC_WEIGHT = 0.5
"""The weight of the log number of passing trips in the raw score of a gap."""
_GAP_DURATION_WEIGHT = 4
"""The weight of the gap's log duration."""
_GAP_REST_WEIGHT = 1.0
"""The weight of the log duration beyond the scored one: the device was probably off at a berth."""
_GAP_BERTH_WEIGHT = 3.0
"""The additional weight of that term if the object had slowed to a halt before the gap."""
_MIN_BERTH_TIME_RATIO = 2
"""That weight applies beyond this multiple of the scored duration."""
_GAP_RANK_WEIGHT = 1.0
"""The weight of the log number of the object's own gaps that are at least as long."""
_TRAILING_GAP_WEIGHT = 2.5
"""The factor on the whole raw score of a trailing gap."""


@dataclass(frozen=True)
class _InterruptionContext:
    """The training data around each of a set of stops or gaps. Arrays have shape (n_rows,)."""

    interruptions: Interruptions
    """The stops or gaps that are not common at their location."""
    similar_count: FloatArray
    """The number of nearby reference interruptions that lasted about as long, or longer."""
    log_isolation: FloatArray
    """log(1 + the distance to the nearest reference interruption, in radii)."""
    n_trips: IndexArray
    """The number of reference trips that travel or are interrupted within the radius."""
    n_interrupted_trips: IndexArray
    """The number of those that are interrupted there."""
    max_duration_s: FloatArray
    """The duration of the longest of those interruptions, or 0."""
    through_traffic: FloatArray
    """The number of trips that pass at speed, discounted if they all pass on one side."""

    @classmethod
    def from_interruptions(
        cls,
        interruptions: Interruptions,
        reference_interruptions: ReferenceInterruptions,
        reference: ReferenceModel,
    ) -> _InterruptionContext:
        """Compare `interruptions` with `reference_interruptions`, the stops or gaps of `reference`."""
        radius_m = np.maximum(interruptions.radius_m, _MIN_RADIUS_SPACINGS * reference.spacing_m)
        distances_m, durations_s = reference_interruptions.search.find_nearest(interruptions.point)
        duration_ratios = (
            _DURATION_TOLERANCE_FACTOR * durations_s / interruptions.scored_duration_s[:, None]
        )
        is_near = distances_m <= radius_m[:, None]
        similar_count = (is_near * np.minimum(duration_ratios, 1) ** 2).sum(axis=1)
        isolation = np.minimum(distances_m[:, 0] / radius_m, _MAX_ISOLATION_RADII)

        is_uncommon = similar_count < _COMMON_INTERRUPTION_COUNT
        points = interruptions.point[is_uncommon]
        radius_m = radius_m[is_uncommon]
        n_points = len(points)
        point_index, row_index = reference_interruptions.search.find_within(points, radius_m)
        window_index = reference_interruptions.scoring_window_index[row_index]
        max_duration_s = np.zeros(n_points)
        np.maximum.at(max_duration_s, point_index, reference_interruptions.duration_s[row_index])

        passed_index, sample_index = reference.line_search.find_lines_within(
            points, radius_m, reference.spacing_m
        )
        samples = reference.samples
        passed_window_index = samples.scoring_window_index[sample_index]
        is_through = (
            samples.speed_mps[sample_index]
            > _MIN_THROUGH_SPEED_RATIO * samples.cruise_speed_mps[sample_index]
        )
        through_index = passed_index[is_through]
        sample_index = sample_index[is_through]
        directions = samples.direction.take(sample_index, axis=0)
        cross_track_m = samples.point.take(sample_index, axis=0) - points.take(
            through_index, axis=0
        )
        cross_track_m -= dot(cross_track_m, directions)[:, None] * directions
        # The mean of the unit cross-track vectors has length 1 if all trips pass on the same side,
        # and 0 if the sides are balanced.
        mean_side = compute_group_centroids(
            normalize_vectors(cross_track_m), through_index, n_points
        )
        n_through_trips = count_unique_per_group(
            through_index, passed_window_index[is_through], n_points
        )
        return cls(
            interruptions.select_rows(is_uncommon),
            similar_count[is_uncommon],
            np.log1p(isolation[is_uncommon]),
            n_trips=count_unique_per_group(
                np.append(point_index, passed_index),
                np.append(window_index, passed_window_index),
                n_points,
            ),
            n_interrupted_trips=count_unique_per_group(point_index, window_index, n_points),
            max_duration_s=max_duration_s,
            through_traffic=n_through_trips.astype(np.float64)
            * (1 - _ONE_SIDED_TRAFFIC_DISCOUNT * np.nan_to_num(norm(mean_side))),
        )

    def build_events(self, anomaly_type: AnomalyType, raw_score: FloatArray) -> AnomalyEvents:
        """Return an event for each interruption that is rare there and has a positive `raw_score`."""
        is_rare = self.similar_count < _MAX_SIMILAR_TRIP_FRACTION * np.maximum(self.n_trips, 1)
        interruptions = self.interruptions
        is_trailing = anomaly_type == AnomalyType.TRAILING_GAP
        return AnomalyEvents.from_candidates(
            anomaly_type,
            interruptions.first_fix_index,
            interruptions.last_fix_index,
            raw_score * is_rare,
            peak_fix_index=(interruptions.first_fix_index + interruptions.last_fix_index) // 2,
            end_offset_s=interruptions.duration_s * is_trailing,
            expected_value=self.max_duration_s,
            n_compared=self.n_trips,
            n_similar=self.n_interrupted_trips,
        )


def detect_stop_anomalies(
    segmented_tracks: SegmentedTracks, stops: Interruptions, reference: ReferenceModel
) -> AnomalyEvents:
    """Return the unusual ones among `stops`, which belong to `segmented_tracks`.

    The raw score grows with the duration, with the through traffic in `reference`, and with the
    distance from its stops. It is higher if the object stops abruptly and then continues on its
    way than if it approaches slowly and turns back, as it would at a destination. A stop that is
    no longer than an earlier one there is no event if most trips stop there, or if it has not ended.
    """
    context = _InterruptionContext.from_interruptions(stops, reference.stops, reference)
    stops = context.interruptions
    interval_s = reference.resolution.interval_s
    final_velocity, _ = _compute_relative_velocities(segmented_tracks, stops, interval_s)
    arrival, departure = _compute_relative_velocities(
        segmented_tracks, stops, _APPROACH_INTERVALS * interval_s
    )
    # An object that is still stationary may yet continue on its way.
    departure = np.where(stops.is_ongoing[:, None], arrival, departure)
    passes_per_stop = context.through_traffic / (1 + context.n_interrupted_trips)
    lane_weight = passes_per_stop / (passes_per_stop + _BUSY_LANE_TRIP_COUNT)
    progress = np.minimum(norm(arrival + departure) / 2, 1)
    lost_progress = (norm(arrival) + norm(departure) - norm(arrival + departure)) / 2
    # Without passing trips, the absence of stops in the training data shows nothing.
    sparsity = _MIN_INFORMATIVE_TRIP_COUNT / (_MIN_INFORMATIVE_TRIP_COUNT + context.n_trips)
    raw_score = (
        _STOP_TRAFFIC_WEIGHT * np.log1p(context.through_traffic / _MIN_INFORMATIVE_TRIP_COUNT)
        + _STOP_ISOLATION_WEIGHT * context.log_isolation
        - _STOP_SIMILAR_WEIGHT * np.log1p(context.similar_count)
        + _STOP_DURATION_WEIGHT * np.log(stops.scored_duration_s / stops.min_duration_s)
        + _LONG_STOP_WEIGHT * (2 * lane_weight - 1) * stops.log_unscored_ratio
        + _STOP_ARRIVAL_WEIGHT * np.minimum(norm(final_velocity), 1)
        + _STOP_TRANSIT_WEIGHT * np.minimum(norm(arrival), norm(departure)).clip(max=1)
        + _STOP_PROGRESS_WEIGHT * progress
        - _STOP_RETURN_WEIGHT * np.minimum(lost_progress, 1)
        - _DESTINATION_WEIGHT * sparsity * (1 - progress * ~stops.is_ongoing)
        - _STOP_SCORE_OFFSET
    )
    is_usual = (stops.duration_s <= context.max_duration_s) & (
        stops.is_ongoing
        | (context.n_interrupted_trips >= _MAX_SIMILAR_TRIP_FRACTION * context.n_trips)
    )
    return context.build_events(AnomalyType.STOP, raw_score * ~is_usual)


def detect_gap_anomalies(
    segmented_tracks: SegmentedTracks, gaps: Interruptions, reference: ReferenceModel
) -> AnomalyEvents:
    """Return the unusual ones among `gaps`, which belong to `segmented_tracks`.

    The raw score grows with the unobserved travel time, and with the traffic that `reference`
    records there. It is lower for an object that often has such gaps, or that halted before it and
    then hardly moved. A gap of `SCORING_WINDOW_BREAK_S` or more may only mark the limit of a
    receiver's range, so it is scored only where enough reference trips pass.
    """
    # The comparison with the traffic is slow, so it skips the gaps that cannot become events.
    max_location_score = _compute_gap_location_score(len(reference.scoring_window_kinds), 0)
    gaps = gaps.select_rows(_compute_gap_duration_score(gaps) + max_location_score > 0)
    context = _InterruptionContext.from_interruptions(gaps, reference.gaps, reference)
    gaps = context.interruptions
    arrival, _ = _compute_relative_velocities(
        segmented_tracks, gaps, reference.resolution.interval_s
    )
    log_berth_time = np.maximum(gaps.log_unscored_ratio - np.log(_MIN_BERTH_TIME_RATIO), 0)
    raw_score = (
        _compute_gap_location_score(context.n_trips, context.similar_count)
        + _compute_gap_duration_score(gaps)
        - _GAP_BERTH_WEIGHT * np.maximum(1 - norm(arrival), 0) * log_berth_time
        - _GAP_RANK_WEIGHT * np.log1p(_count_longer_gaps(segmented_tracks, gaps))
    )
    is_scored: BoolArray = (gaps.duration_s < SCORING_WINDOW_BREAK_S) | (
        context.n_trips >= _MIN_INFORMATIVE_TRIP_COUNT
    )
    return context.build_events(AnomalyType.GAP, raw_score * is_scored)


def detect_trailing_gap_anomalies(
    segmented_tracks: SegmentedTracks, trailing_gaps: Interruptions, reference: ReferenceModel
) -> AnomalyEvents:
    """Return the `trailing_gaps` that start where the tracks of `reference` usually continue.

    The raw score has no duration term, because every track ends at some time. `segmented_tracks`
    is unused; it gives the three detectors one signature.
    """
    context = _InterruptionContext.from_interruptions(trailing_gaps, reference.gaps, reference)
    raw_score = _TRAILING_GAP_WEIGHT * _compute_gap_location_score(
        context.n_trips, context.similar_count
    )
    return context.build_events(AnomalyType.TRAILING_GAP, raw_score)


def _compute_relative_velocities(
    segmented_tracks: SegmentedTracks, interruptions: Interruptions, duration_s: float
) -> tuple[PointArray, PointArray]:
    """Return the mean velocities in the `duration_s` before and after each, over the cruise speed."""
    tracks = segmented_tracks.tracks
    window_index = segmented_tracks.scoring_window_index[interruptions.first_fix_index]
    cruise_speed_mps = segmented_tracks.scoring_window_cruise_speed_mps[window_index]

    def compute_velocity(fix_index: IndexArray, shift_s: float) -> PointArray:
        shifted_points = tracks.interpolate_points_at_time(
            tracks.track[fix_index], tracks.time[fix_index] + shift_s
        )
        return (shifted_points - tracks.points[fix_index]) / (shift_s * cruise_speed_mps[:, None])

    return (
        compute_velocity(interruptions.first_fix_index, -duration_s),
        compute_velocity(interruptions.last_fix_index, duration_s),
    )


def _count_longer_gaps(segmented_tracks: SegmentedTracks, gaps: Interruptions) -> IndexArray:
    """Return, for each of `gaps`, the number of its object's gaps with a longer scored duration."""
    all_gaps = segmented_tracks.gaps
    object_index = segmented_tracks.tracks.fix_object_index[all_gaps.first_fix_index]
    order = np.lexsort((-all_gaps.duration_s, -all_gaps.scored_duration_s, object_index))
    rank = np.empty(len(order), dtype=np.int64)
    rank[order] = enumerate_within_runs(object_index[order])
    return rank[all_gaps.first_fix_index.searchsorted(gaps.first_fix_index)]


def _compute_gap_location_score(
    n_trips: IndexArray | int, similar_count: FloatArray | float
) -> FloatArray:
    """Return the terms of a gap's raw score that measure how rare gaps are at its location."""
    log_traffic = np.log1p(n_trips / _MIN_INFORMATIVE_TRIP_COUNT)
    return _GAP_TRAFFIC_WEIGHT * log_traffic - np.log1p(similar_count)


def _compute_gap_duration_score(gaps: Interruptions) -> FloatArray:
    """Return the terms of a gap's raw score that measure the unobserved travel time."""
    log_duration = np.log(gaps.scored_duration_s / gaps.min_duration_s)
    return _GAP_DURATION_WEIGHT * log_duration - _GAP_REST_WEIGHT * gaps.log_unscored_ratio
