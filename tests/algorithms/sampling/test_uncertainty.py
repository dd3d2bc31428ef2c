"""Tests of the estimated interpolation error, against the true error of a subsampled path."""

import numpy as np
import pytest

from support.tracks import make_planar_tracks
from trackminer.algorithms.sampling.observation import classify_steps
from trackminer.algorithms.sampling.uncertainty import (
    compute_certain_fractions,
    compute_interpolation_error_m,
    estimate_position_uncertainty_m,
    estimate_step_uncertainty_m,
    mark_event_tracks,
)


@pytest.mark.parametrize("interval_s", [20, 100, 400])
def test_estimate_step_uncertainty_is_within_factor_two_of_true_error(interval_s):
    time = np.arange(20_000.0)
    heading = np.cumsum(np.random.default_rng(0).normal(0, 0.1, len(time)))
    x, y = 10 * np.cumsum([np.cos(heading), np.sin(heading)], axis=1)
    fixes = zip(time[::interval_s], x[::interval_s], y[::interval_s], strict=True)
    tracks = make_planar_tracks([(1, *fix) for fix in fixes])
    midpoint_time = (tracks.time[:-1] + interval_s / 2).astype(int)
    true_error_m = np.hypot(
        np.interp(midpoint_time, tracks.time, tracks.x) - x[midpoint_time],
        np.interp(midpoint_time, tracks.time, tracks.y) - y[midpoint_time],
    )

    uncertainty_m = estimate_step_uncertainty_m(tracks, classify_steps(tracks))

    assert 0.5 < np.median(uncertainty_m) / np.median(true_error_m) < 2


def test_estimate_position_uncertainty_equals_step_uncertainty_at_middle_of_observed_step():
    tracks = make_planar_tracks([(1, 60 * index, index, index**2) for index in range(20)])
    tracks = tracks.replace_columns(error_m=np.zeros(tracks.n_fixes))

    uncertainty_m = estimate_position_uncertainty_m(tracks, np.array([9]), np.array([0.5]))

    assert uncertainty_m[0] == estimate_step_uncertainty_m(tracks, classify_steps(tracks))[9] > 0


def test_compute_certain_fractions_inverts_interpolation_error():
    midpoint_m = np.array([80.0, 80, 10])
    is_smooth = np.array([True, False, False])

    fraction = compute_certain_fractions(midpoint_m, is_smooth, 30)

    error_m = compute_interpolation_error_m(midpoint_m, is_smooth, fraction)
    assert error_m == pytest.approx([30, 30, 10])


def test_mark_event_tracks_marks_only_sparse_fixes_without_schedule():
    rng = np.random.default_rng(0)
    steps_s = [
        rng.exponential(20_000, 200),  # check-ins
        rng.exponential(60, 200),  # a dense, irregular log
        3600 * rng.geometric(0.6, 200) + rng.normal(0, 30, 200),  # a collar that misses fixes
        np.tile([10, 10, 7180], 60),  # bursts
    ]
    rows = [(index, time, 0, 0) for index, s in enumerate(steps_s) for time in np.cumsum(s)]

    assert mark_event_tracks(make_planar_tracks(rows)).tolist() == [True, False, False, False]
