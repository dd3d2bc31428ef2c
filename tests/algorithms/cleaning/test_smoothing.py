"""The Kalman smoother and its estimate of the position noise."""

from typing import NamedTuple

import numpy as np
import pytest

from support.tracks import make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.cleaning.smoothing import SplineSmoother
from trackminer.algorithms.sampling.defaults import get_object_defaults

WAYPOINTS = [
    (0, 0, 1800),
    (3000, 0),
    (3000, 2500),
    (6000, 4000, 1800),
    (6000, 0),
    (1000, -3000, 1800),
]
"""East and north in meters, and the duration in seconds of the three stays."""


class SmoothingCase(NamedTuple):
    interval_s: float
    noise_m: float
    true_tracks: tm.Tracks
    noisy_tracks: tm.Tracks
    smoothed_tracks: tm.Tracks


@pytest.fixture(scope="module", params=[(1, 5), (5, 15), (10, 30)], ids=str)
def smoothing_case(request):
    interval_s, noise_m = request.param
    rng = np.random.default_rng(interval_s)
    rows = make_waypoint_rows(1, 0, WAYPOINTS, interval_s=interval_s)
    noisy_tracks = make_geographic_tracks(
        [(1, time_s, *rng.normal((x, y), noise_m)) for _, time_s, x, y in rows]
    )
    smoothed_tracks = tm.resample_tracks(noisy_tracks, "smooth").tracks
    true_tracks = make_geographic_tracks(rows)
    return SmoothingCase(interval_s, noise_m, true_tracks, noisy_tracks, smoothed_tracks)


def compute_reference_positions(measurements, intervals, process_variances, measurement_variances):
    """Return the positions from a one-dimensional Rauch-Tung-Striebel smoother."""
    state = np.zeros(2)
    covariance = 1e8 * np.eye(2)
    filter_steps = []
    for interval, variance, measurement, measurement_variance in zip(
        intervals, process_variances, measurements, measurement_variances, strict=True
    ):
        kalman_gain = covariance[:, 0] / (covariance[0, 0] + measurement_variance)
        state = state + kalman_gain * (measurement - state[0])
        covariance = covariance - np.outer(kalman_gain, covariance[0])
        transition = np.array([[1, interval], [0, 1]])
        process_covariance = variance * np.array(
            [[interval**3 / 3, interval**2 / 2], [interval**2 / 2, interval]]
        )
        predicted_state = transition @ state
        predicted_covariance = transition @ covariance @ transition.T + process_covariance
        smoother_gain = covariance @ transition.T @ np.linalg.inv(predicted_covariance)
        filter_steps.append((state, smoother_gain, predicted_state))
        state = predicted_state
        covariance = predicted_covariance
    smoothed_states = [filter_steps[-1][0]]
    for state, smoother_gain, predicted_state in filter_steps[-2::-1]:
        smoothed_states.insert(0, state + smoother_gain @ (smoothed_states[0] - predicted_state))
    return np.array(smoothed_states)[:, 0]


def compute_rms_error_m(tracks, true_tracks):
    return np.sqrt(np.mean(norm(tracks.points - true_tracks.points) ** 2))


def test_solve_spline_equals_rauch_tung_striebel_smoother():
    rng = np.random.default_rng(0)
    intervals = rng.uniform(0.3, 3, 30)
    process_variances = rng.uniform(0.01, 2, 30)
    measurements = rng.normal(0, 3, 30).cumsum()
    measurement_variances = rng.uniform(0.1, 5, 30)
    expected_positions = compute_reference_positions(
        measurements, intervals, process_variances, measurement_variances
    )
    smoother = SplineSmoother(
        measurements[:, None], np.append(intervals[:-1], np.inf), measurement_variances
    )

    smoothed_points, _ = smoother.solve_spline(process_variances)

    assert smoothed_points[:, 0] == pytest.approx(expected_positions, abs=1e-4)


def test_resample_tracks_halves_position_error_when_smoothing(smoothing_case):
    noisy_error_m = compute_rms_error_m(smoothing_case.noisy_tracks, smoothing_case.true_tracks)

    error_m = compute_rms_error_m(smoothing_case.smoothed_tracks, smoothing_case.true_tracks)

    assert error_m < noisy_error_m / 2


def test_resample_tracks_preserves_stays_when_smoothing(smoothing_case):
    rule = tm.StayRule(radius=150, duration=600)
    expected_visits = tm.detect_stays(smoothing_case.true_tracks, rule).visits

    visits = tm.detect_stays(smoothing_case.smoothed_tracks, rule).visits

    assert len(visits) == 3
    assert norm(visits.points - expected_visits.points).max() < smoothing_case.noise_m / 2
    assert np.abs(visits.start - expected_visits.start).max() <= 2 * smoothing_case.interval_s
    assert np.abs(visits.end - expected_visits.end).max() <= 2 * smoothing_case.interval_s


@pytest.mark.parametrize(("interval_s", "noise_m"), [(30, 10), (60, 30)])
def test_resample_tracks_estimates_noise_during_steady_turn(interval_s, noise_m):
    time_s = np.arange(2000.0) * interval_s
    circle_m = (2000 * np.cos(time_s / 400), 2000 * np.sin(time_s / 400))
    east_m, north_m = np.random.default_rng(0).normal(circle_m, noise_m)
    tracks = make_geographic_tracks(
        [(1, *fix) for fix in zip(time_s, east_m, north_m, strict=True)]
    )

    result = tm.resample_tracks(tracks, "smooth")

    assert float(result.noise_m) == pytest.approx(noise_m, rel=0.15)


def test_resample_tracks_weights_fixes_by_reported_error_when_smoothing():
    rng = np.random.default_rng(0)
    rows = make_waypoint_rows(1, 0, WAYPOINTS, interval_s=5)
    error_m = rng.choice([5.0, 80.0], len(rows))
    true_tracks = make_geographic_tracks(rows)
    tracks = make_geographic_tracks(
        [
            (*row[:2], *rng.normal(row[2:], sigma_m))
            for row, sigma_m in zip(rows, error_m, strict=True)
        ]
    )
    unweighted_tracks = tm.resample_tracks(tracks, "smooth").tracks

    weighted_tracks = tm.resample_tracks(tracks.replace_columns(error_m=error_m), "smooth").tracks

    unweighted_error_m = compute_rms_error_m(unweighted_tracks, true_tracks)
    assert compute_rms_error_m(weighted_tracks, true_tracks) < unweighted_error_m / 2


def test_resample_tracks_smooths_with_default_noise_of_object(smoothing_case):
    expected_noise_m = get_object_defaults(smoothing_case.noisy_tracks).noise_m[0]

    result = tm.resample_tracks(smoothing_case.noisy_tracks, "smooth")

    assert float(result.noise_m) == expected_noise_m


def test_resample_tracks_preserves_positions_when_smoothing_noiseless_track():
    tracks = make_geographic_tracks(make_waypoint_rows(1, 0, WAYPOINTS))

    smoothed_tracks = tm.resample_tracks(tracks, "smooth").tracks

    assert norm(smoothed_tracks.points - tracks.points).max() < 1
