"""The distinction between anomalies and harmless events that resemble them."""

import numpy as np
import pytest

from support.canal import (
    CANAL_END,
    HOUR_S,
    NORMAL_WAYPOINTS,
    VOYAGE_START_S,
    fit_canal_model,
    make_canal_tracks,
    make_voyage,
)
from support.tracks import make_waypoint_rows
from trackminer.algorithms.anomalies.calibration import ScoreCalibrator
from trackminer.algorithms.anomalies.events import AnomalyEvents, AnomalyType
from trackminer.algorithms.anomalies.segmented_tracks import SegmentedTracks
from trackminer.algorithms.anomalies.travel_segments import Resolution, TravelSegments


def predict_events(rows, anomaly_type):
    events = fit_canal_model().predict(make_canal_tracks(rows)).events
    return events.select_rows(events.anomaly_type == anomaly_type)


def insert_gap(rows, fix_index, gap_s, shift_m):
    """Return `rows` with those from `fix_index` on delayed by `gap_s` and moved east by `shift_m`."""
    return rows[:fix_index] + [
        (object_id, time_s + gap_s, east_m + shift_m, north_m)
        for object_id, time_s, east_m, north_m in rows[fix_index:]
    ]


@pytest.mark.parametrize(("north_m", "expected_count"), [(0, 1), (2500, 0)])
def test_predict_reports_long_stop_at_destination_only_where_trips_pass(north_m, expected_count):
    rows = make_voyage([(0, 0), (15_000, 0), (15_000, north_m, 5 * HOUR_S), (14_000, 0), (0, 0)])

    assert len(predict_events(rows, AnomalyType.STOP)) == expected_count


@pytest.mark.parametrize("shift_m", [20, 200])
def test_predict_reports_stop_in_lane_when_device_is_off_during_it(shift_m):
    rows = insert_gap(make_voyage([(0, 0), (15_000, 0, 120), CANAL_END]), 52, 3 * HOUR_S, shift_m)

    alerts = fit_canal_model().predict(make_canal_tracks(rows)).table

    assert alerts["explanation"][0].startswith("Stopped for 3 h.")


@pytest.mark.parametrize(("offset_m", "expected_count"), [(200, 0), (2000, 1)])
def test_predict_reports_jump_only_beyond_timestamp_error(offset_m, expected_count):
    rows = make_waypoint_rows(900, VOYAGE_START_S, [(0, 0), (6000, 0)], 5, 2)
    for fix_index in (300, 303):
        object_id, time_s, east_m, north_m = rows[fix_index]
        rows[fix_index] = (object_id, time_s, east_m + offset_m, north_m)

    assert len(predict_events(rows, AnomalyType.JUMP)) == expected_count


def test_predict_scores_gap_lower_when_object_halted_before_it():
    underway = insert_gap(make_voyage(NORMAL_WAYPOINTS), 50, 5 * HOUR_S, 6000)
    halted = make_voyage([(0, 0), (14_100, 0, 180), CANAL_END])
    halted = insert_gap(halted, 50, 5 * HOUR_S, 6000)

    [underway_score] = predict_events(underway, AnomalyType.GAP).raw_score
    [halted_score] = predict_events(halted, AnomalyType.GAP).raw_score

    assert halted_score < underway_score - 2


def test_travel_segments_have_small_shapes_for_slow_drift():
    rows = make_waypoint_rows(900, VOYAGE_START_S, [(0, 0), (3000, 0), (3000, 3000)], 0.2, 1800)
    segmented_tracks = SegmentedTracks.from_tracks(make_canal_tracks(rows), current_time=0)

    segments = TravelSegments.from_segmented_tracks(segmented_tracks, Resolution(1800, 36_000))

    # The drift is a hundredth of the typical speed, so a tenth of the minimum cruise speed.
    assert np.abs(segments.shape).max() == pytest.approx(0.1, rel=0.2)


def test_calibrator_raises_threshold_by_log_of_novelty_factor():
    index = np.arange(500)
    raw_score = np.random.default_rng(0).exponential(size=len(index))
    events = AnomalyEvents.from_candidates(AnomalyType.GAP, index, index, raw_score)

    low, high = (
        ScoreCalibrator.from_events(
            events, index, np.ones(len(index)), 0.05, factor
        ).alert_threshold
        for factor in (1, 2)
    )

    assert high - low == pytest.approx(np.log10(2))
