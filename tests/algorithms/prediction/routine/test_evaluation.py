"""Walk-forward evaluation of routines."""

import numpy as np
import pytest

from support.routine_tracks import (
    COMMUTER_ZONE_NAME,
    HOME,
    WORK,
    make_commuter_rows,
    make_nightly_rows,
)
from support.tracks import make_geographic_tracks, to_lon_lat
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.geometry.geodesy import EARTH
from trackminer.algorithms.prediction.routine.evaluation import evaluate_routines
from trackminer.algorithms.prediction.routine.routine import RoutineSettings


@pytest.fixture(scope="module")
def random_position_results():
    """Return the results of `auto` for an object that spends each night at a new random position."""
    positions = np.random.default_rng(0).normal(0, 5000, (60, 2))
    tracks = make_geographic_tracks(make_nightly_rows(positions))
    return evaluate_routines(tracks, RoutineSettings("auto", "UTC", place_size=50)).results["auto"]


@pytest.fixture(scope="module")
def relocation_results():
    """Return the results for an object that moves 8 km between its 7 training and 13 test days."""
    tracks = make_geographic_tracks(make_nightly_rows([HOME] * 7 + [WORK] * 13))
    settings = RoutineSettings("auto", "UTC", place_size=200)
    return evaluate_routines(tracks, settings, train_share=0.35).results


def test_evaluate_routines_scores_auto_above_ignore_time_when_object_commutes():
    tracks = make_geographic_tracks(make_commuter_rows(n_days=20, moving_interval_s=300))

    results = evaluate_routines(tracks, RoutineSettings("auto", COMMUTER_ZONE_NAME), k=3).results

    assert results["auto"].score.top1 == 1
    assert results["auto"].score.median_error_m < 50
    assert results["ignore-time"].score.top1 <= 0.5


def test_evaluate_routines_counts_no_hit_when_prediction_is_roaming(random_position_results):
    assert random_position_results.score.top1 == 0
    assert np.isnan(random_position_results.top_probability).all()


def test_evaluate_routines_predicts_central_position_when_no_place_is_probable(
    random_position_results,
):
    center = EARTH.embed(*to_lon_lat(0, 0))

    assert np.median(norm(random_position_results.position - center)) < 3000


@pytest.mark.parametrize("home_probability", [0.5, 0.85])
def test_evaluate_routines_reports_calibrated_probabilities_when_days_are_few(home_probability):
    generator = np.random.default_rng(0)
    rows = []
    for object_id in range(300):
        random_positions = generator.normal(0, 9000, (7, 2))
        is_not_home = generator.random((7, 1)) > home_probability
        rows += make_nightly_rows(random_positions * is_not_home, object_id)
    settings = RoutineSettings("auto", "UTC", place_size=100)

    metrics = evaluate_routines(make_geographic_tracks(rows), settings).compute_extra_metrics(
        "auto"
    )

    assert metrics["probability"] == pytest.approx(metrics["came_true"], abs=0.07)


def test_evaluate_routines_computes_median_baseline_from_exactly_the_earlier_days(
    relocation_results,
):
    expected_error_m = [8000] * 7 + [4000] + [0] * 5

    assert relocation_results["own-median"].error_m == pytest.approx(expected_error_m, abs=1)


def test_evaluate_routines_trains_auto_on_a_test_day_only_after_predicting_it(relocation_results):
    error_m = relocation_results["auto"].error_m

    assert error_m[0] == pytest.approx(8000, abs=1)
    assert error_m[6:].max() < 1
