"""Tests of the calibration of predicted events, and of their backtest, on a lane with a fork."""

import numpy as np
import pytest

from support.tracks import make_planar_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.prediction.events.calibration import EventCalibration, RawEvents
from trackminer.algorithms.prediction.events.detection import Events
from trackminer.algorithms.prediction.events.ensemble import EventQueries, PathEnsemble
from trackminer.algorithms.prediction.events.scoring import BacktestSchedule, score_warnings

SQUARE = 300 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
N_CASES = 4000


def make_events(query_index, probability, time=0.0, half_width_s=0.0):
    query_index = np.asarray(query_index)
    n_events = len(query_index)
    return Events(
        query_index,
        np.zeros(n_events, dtype=np.int64),
        np.broadcast_to(probability, n_events).astype(float),
        np.broadcast_to(time, n_events)[:, None] + half_width_s * np.array([-1.0, 0, 1]),
        np.zeros((n_events, 2), dtype=np.int64),
    )


def make_raw_events(route_probability, straight_probability):
    tracks = make_planar_tracks([(1, 0, 0, 0), (1, 1000, 0, 0)])
    queries = EventQueries(tracks, np.zeros(N_CASES, dtype=np.int64), np.zeros(N_CASES), 1000, 2)
    return RawEvents(
        PathEnsemble.from_recorded_paths(queries),
        make_events(np.arange(N_CASES), route_probability, 500, half_width_s=10),
        make_events(np.arange(N_CASES), straight_probability, 500, half_width_s=10),
    )


@pytest.mark.parametrize("informative_source", ["route", "straight"])
def test_fit_recovers_probabilities_from_informative_source(informative_source):
    rng = np.random.default_rng(0)
    true_probability, noise = rng.uniform(0.05, 0.95, (2, N_CASES))
    overconfident = true_probability**2 / (true_probability**2 + (1 - true_probability) ** 2)
    sources = (overconfident, noise) if informative_source == "route" else (noise, overconfident)
    raw_events = make_raw_events(*sources)
    true_events = make_events(np.flatnonzero(rng.random(N_CASES) < true_probability), 1, 500)

    events = EventCalibration.fit(raw_events, true_events).calibrate_events(raw_events)

    assert np.abs(events.probability - true_probability).mean() < 0.03


def test_fit_widens_intervals_until_they_hold_target_fraction():
    true_time = np.random.default_rng(0).normal(500, 60, N_CASES)
    raw_events = make_raw_events(0.9, 0.5)

    calibration = EventCalibration.fit(raw_events, make_events(np.arange(N_CASES), 1, true_time))

    earliest, _, latest = calibration.calibrate_events(raw_events).time.T
    assert ((earliest <= true_time) & (true_time <= latest)).mean() == pytest.approx(0.8, abs=0.01)


def test_score_warnings_counts_repeated_warning_once():
    instant_index = np.arange(10)
    schedule = BacktestSchedule(
        0 * instant_index, 60.0 * instant_index, instant_index, instant_index % 9 == 0, 1800
    )
    true_events = make_events([1, 2, 3, 8], 1, [200, 200, 200, 500])
    predicted = make_events([1, 2, 3, 5, 6], [0.2, 0.9, 0.9, 0.6, 0.6])

    metrics = score_warnings("arrival", "auto", schedule, predicted, predicted, true_events).metrics

    assert (metrics["n_events"], metrics["n_warnings"]) == (2, 2)
    assert (metrics["precision"], metrics["recall"]) == (0.5, 0.5)
    assert (metrics["lead_time_s"], metrics["false_per_hour"]) == (80, 2)
    assert metrics["average_precision"] == pytest.approx((1 + 1 + 3 / 5) / 4)


def test_evaluate_routes_scores_learned_warnings_above_straight_lines_behind_bend():
    rng = np.random.default_rng(0)
    lane = [(0, 0), (6000, 0), (6000, 9000)]
    rows = []
    for index in range(40):
        # Two objects travel the lane in opposite directions, and meet shortly after its bend.
        start_time = 5000 * index + rng.uniform(0, 100)
        rows += make_waypoint_rows(2 * index, start_time, lane, rng.uniform(9.5, 10.5))
        rows += make_waypoint_rows(2 * index + 1, 5000 * index, lane[::-1], rng.uniform(9.5, 10.5))
    zones = tm.Zones.of([[SQUARE + np.array([6000, 2000])]], ["after bend"])

    evaluation = tm.evaluate_routes(
        make_planar_tracks(rows), horizon=400, max_distance=200, zones=zones, max_cases=400
    )

    table = evaluation.warnings
    assert table["event"].tolist() == ["encounter", "encounter", "arrival", "arrival"]
    assert table["method"].tolist() == ["auto", "straight"] * 2
    assert table["average_precision"][::2].min() > 0.95
    assert table["recall"][::2].min() == 1
    assert table["average_precision"][1::2].max() < 0.8


def test_evaluate_routes_has_no_warning_rows_by_default(lane_history):
    assert len(tm.evaluate_routes(lane_history, max_cases=20).warnings) == 0
