"""Tests of the autocorrelated kernel estimate, on simulated processes with known ranges."""

import numpy as np
import pytest

from support.ranges import (
    HOUR_S,
    compute_normal_area_km2,
    make_irregular_times,
    make_path_tracks,
    simulate_positions,
)
from trackminer import algorithms as tm
from trackminer.algorithms.home_range import autocorrelated_kernel

HOURLY_TIME = HOUR_S * np.arange(600.0)


def estimate_ranges(paths, time=HOURLY_TIME, location_error=None, **keywords):
    """Return the table of the 95% ranges of `paths`."""
    settings = tm.RangeSettings(levels=[0.95], location_error=location_error)
    return tm.home_ranges(make_path_tracks(*paths, time=time, **keywords), settings).table


@pytest.mark.parametrize("velocity_time_s", [0, HOUR_S], ids=["OU", "OUF"])
def test_interval_contains_true_area_in_most_runs_with_irregular_sampling(velocity_time_s):
    rng = np.random.default_rng(0)
    time = make_irregular_times(rng, 200)
    paths = simulate_positions(rng, time, (1000, 250), 8 * HOUR_S, velocity_time_s, 100)
    true_km2 = compute_normal_area_km2(500)

    table = estimate_ranges(paths, time)

    assert (
        0.9
        <= np.mean((table["area_low_km2"] < true_km2) & (true_km2 < table["area_high_km2"]))
        <= 0.98
    )


def test_fit_recovers_timescales_and_error_of_ouf_process():
    rng = np.random.default_rng(1)
    time = make_irregular_times(rng, 600)
    paths = simulate_positions(rng, time, 1000, 12 * HOUR_S, HOUR_S, 8)

    table = estimate_ranges(paths + rng.normal(0, 12, paths.shape), time)

    assert set(table["model"]) == {"OUF"}
    assert table["crossing_time_s"].mean() == pytest.approx(12 * HOUR_S, rel=0.15)
    assert table["velocity_time_s"].mean() == pytest.approx(HOUR_S, rel=0.15)
    assert table["error_m"].mean() == pytest.approx(12, rel=0.15)


def test_fit_converges_when_timescales_are_nearly_equal():
    paths = simulate_positions(
        np.random.default_rng(1), HOURLY_TIME, 1000, 5 * HOUR_S, 4.9 * HOUR_S, 4
    )

    table = estimate_ranges(paths)

    sum_s = table["crossing_time_s"] + table["velocity_time_s"]
    assert sum_s.mean() == pytest.approx(9.9 * HOUR_S, rel=0.1)


def test_fit_mostly_chooses_ou_and_counts_crossings_for_ou_process():
    paths = simulate_positions(np.random.default_rng(2), HOURLY_TIME, 1000, 12 * HOUR_S, 0, 10)

    table = estimate_ranges(paths)

    assert np.mean(table["model"] == "OU") >= 0.7
    assert table["effective_sample_size"].mean() == pytest.approx(600 / 12, rel=0.15)


def test_area_keeps_scatter_of_independent_fixes_in_small_range():
    paths = np.random.default_rng(3).normal(0, 60, (4, 600, 2))

    table = estimate_ranges(paths)

    assert table["area_km2"].mean() == pytest.approx(compute_normal_area_km2(60), rel=0.08)


def test_area_excludes_location_error_that_is_set():
    rng = np.random.default_rng(4)
    paths = simulate_positions(rng, HOURLY_TIME, 500, 3 * HOUR_S, 0, 6)

    table = estimate_ranges(paths + rng.normal(0, 500, paths.shape), location_error=500)

    assert table["area_km2"].mean() == pytest.approx(compute_normal_area_km2(500), rel=0.15)


def test_area_excludes_errors_that_fixes_report():
    rng = np.random.default_rng(5)
    paths = simulate_positions(rng, HOURLY_TIME, 500, 3 * HOUR_S, 0, 6)
    error_m = rng.choice([150.0, 500, 3000], (6, 600, 1))

    table = estimate_ranges(paths + rng.normal(0, error_m, paths.shape), error=error_m.ravel())

    assert table["area_km2"].mean() == pytest.approx(compute_normal_area_km2(500), rel=0.15)


def test_area_is_kept_when_fixes_are_thinned(monkeypatch):
    paths = simulate_positions(np.random.default_rng(6), HOURLY_TIME, 500, 12 * HOUR_S, 0, 3)
    expected_km2 = estimate_ranges(paths)["area_km2"]
    monkeypatch.setattr(autocorrelated_kernel, "_MAX_FIX_COUNT", 200)

    assert estimate_ranges(paths)["area_km2"] == pytest.approx(expected_km2, rel=0.08)


def test_dispersing_objects_are_not_resident_and_have_no_area():
    paths = np.random.default_rng(7).normal((30, 0), 200, (5, 600, 2)).cumsum(axis=1)

    table = estimate_ranges(paths)

    assert not table["is_resident"].any()
    assert np.isnan(table["area_km2"]).all()
    assert len(table.geometry.x) == 0


def test_most_random_walks_are_not_resident():
    paths = np.random.default_rng(8).normal(0, 200, (60, 150, 2)).cumsum(axis=1)

    assert estimate_ranges(paths, HOURLY_TIME[:150])["is_resident"].mean() < 0.2


def test_compute_variogram_matches_semivariance_of_process():
    path = simulate_positions(np.random.default_rng(9), HOURLY_TIME, (600, 300), 2 * HOUR_S)

    variogram = tm.home_ranges(make_path_tracks(path)).fits.compute_variogram(0)

    expected_m2 = (600**2 + 300**2) / 2 * -np.expm1(-variogram.lag_s / (2 * HOUR_S))
    assert variogram.observed_m2 == pytest.approx(expected_m2, rel=0.3)
    assert variogram.fitted_m2 == pytest.approx(expected_m2, rel=0.15)
