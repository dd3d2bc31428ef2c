"""Backtesting of the route predictors."""

import numpy as np
import pytest

from support.junction import DEPARTURE_INTERVAL_S, make_junction_tracks, make_northbound_rows
from support.tracks import (
    BASE_TIME,
    DATA_DIRECTORY,
    load_dataset_tracks,
    make_daily_route_rows,
    make_geographic_tracks,
    make_planar_tracks,
)
from trackminer.algorithms.prediction.route.choices import RouteChoices
from trackminer.algorithms.prediction.route.evaluation import evaluate_routes

CHOICES = RouteChoices(horizon=600, resolution=8)


@pytest.fixture(scope="module")
def daily_route_evaluation():
    rows = make_daily_route_rows("a", [(0, 0), (3000, 0), (3000, 3000)], range(10))
    return evaluate_routes(make_geographic_tracks(rows), CHOICES)


@pytest.fixture(scope="module")
def truck_results():
    if not DATA_DIRECTORY.is_dir():
        pytest.skip("needs the real data")
    return evaluate_routes(load_dataset_tracks("truck_trips", "id"), CHOICES).results["auto"]


def test_evaluate_routes_omits_ps_tree_with_planar_coordinates():
    tracks = make_planar_tracks(make_northbound_rows())

    evaluation = evaluate_routes(tracks)

    assert list(evaluation.results) == ["auto", "straight", "stay-put"]


def test_evaluate_routes_gives_same_predictions_when_only_later_fixes_change():
    tracks = make_junction_tracks()
    change_time = BASE_TIME + DEPARTURE_INTERVAL_S * 17 + 700
    shifted_tracks = tracks.replace_columns(x=tracks.x + 0.001 * (tracks.time > change_time))

    original = evaluate_routes(tracks)
    shifted = evaluate_routes(shifted_tracks)

    assert original.cases.time.tolist() == shifted.cases.time.tolist()
    is_before_change = original.cases.time <= change_time
    for method, result in original.results.items():
        difference_m = np.abs(result.position - shifted.results[method].position)
        assert difference_m[is_before_change].max() < 1e-6
    # The change does affect the true positions of some of those cases.
    has_different_error = original.results["auto"].error_m != shifted.results["auto"].error_m
    assert has_different_error[is_before_change].any()


def test_evaluate_routes_includes_cases_just_before_stay(daily_route_evaluation):
    assert daily_route_evaluation.cases.observed_fraction.max() > 0.75


def test_evaluate_routes_reports_small_error_on_repeated_route(daily_route_evaluation):
    assert daily_route_evaluation.results["auto"].score.median_error_m < 100


def test_best_baseline_is_stay_put_when_trips_are_shorter_than_horizon(daily_route_evaluation):
    assert daily_route_evaluation.best_baseline == "stay-put"


def test_evaluate_routes_meets_accuracy_targets_on_truck_trips(truck_results):
    assert truck_results.score.median_error_m <= 900
    assert truck_results.score.top1 >= 0.75


def test_evaluate_routes_reports_calibrated_radius_on_truck_trips(truck_results):
    assert 0.75 <= truck_results.radius_coverage <= 0.85
    assert min(truck_results.compute_radius_coverage_by_tercile()) >= 0.7
