"""Coverage of the error radius, which only a fitted radius model achieves."""

import numpy as np
import pytest

from support.tracks import make_geographic_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.prediction.route import evaluation
from trackminer.algorithms.prediction.route.error_radius import ErrorRadiusModel, Residuals


def make_correlated_random_walks():
    """Return 400 trips of 40 fixes, with steps of 300 m and a randomly drifting heading."""
    random = np.random.default_rng(0)
    heading_rad = np.cumsum(random.normal(0, 0.5, (400, 40)), axis=1)
    displacement_m = 300 * np.cumsum([np.cos(heading_rad), np.sin(heading_rad)], axis=2)
    east_m, north_m = displacement_m + random.uniform(-2e4, 2e4, (2, 400, 1))
    trip_index, step_index = np.indices(heading_rad.shape).reshape(2, -1)
    time_s = 2000 * trip_index + 30 * step_index
    rows = list(zip(trip_index, time_s, east_m.ravel(), north_m.ravel(), strict=True))
    return make_geographic_tracks(rows, trips=trip_index)


def test_predict_radius_covers_80_percent_for_small_and_large_radii():
    random = np.random.default_rng(0)
    features = random.normal(size=(6000, 1))
    error_m = 50 * np.exp(features[:, 0]) * random.rayleigh(size=6000)
    initial_radius_m = np.full(3000, 50.0)
    residuals = Residuals(initial_radius_m, features[:3000], error_m[:3000], np.arange(3000))
    model = ErrorRadiusModel().append_residuals(residuals)

    radius_m = model.predict_radius(initial_radius_m, features[3000:])

    is_covered = error_m[3000:] <= radius_m
    coverage_by_tercile = [
        tercile.mean() for tercile in np.array_split(is_covered[np.argsort(radius_m)], 3)
    ]
    assert coverage_by_tercile == pytest.approx([0.8] * 3, abs=0.05)


def test_evaluate_routes_reports_80_percent_coverage_for_every_method_on_random_walks(monkeypatch):
    # The model update before each batch dominates the run time.
    monkeypatch.setattr(evaluation, "_MAX_BACKTEST_BATCHES", 3)
    tracks = make_correlated_random_walks()

    results = tm.evaluate_routes(tracks, tm.RouteChoices(240, 8), max_cases=1500).results

    coverages = [results[method].radius_coverage for method in ("auto", "ps-tree", "straight")]
    assert coverages == pytest.approx([0.8] * 3, abs=0.06)
