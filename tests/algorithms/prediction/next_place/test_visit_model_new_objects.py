"""Next-place prediction for an object that is not in the training data."""

import pytest

from support.square_route import PLACE_A, PLACE_B, PLACE_C, SQUARE_PLACE_CHOICES
from support.tracks import (
    make_daily_route_rows,
    make_geographic_tracks,
    make_waypoint_rows,
    to_lon_lat,
)
from trackminer.algorithms.prediction.next_place.model import predict_next_places


@pytest.fixture(scope="module")
def training_tracks():
    route = [PLACE_A, PLACE_B, PLACE_C, PLACE_A]
    return make_geographic_tracks(make_daily_route_rows("old", route, range(15)))


@pytest.fixture(scope="module")
def current_tracks():
    """Return a new object that has left B at 10 m/s, and is 3600 m from C."""
    rows = make_waypoint_rows("new", 2e6, [(*PLACE_B, 1200), (6000, 2400)], interval_s=60)
    return make_geographic_tracks(rows)


@pytest.fixture(scope="module")
def prediction_table(training_tracks, current_tracks):
    return predict_next_places(training_tracks, current_tracks, choices=SQUARE_PLACE_CHOICES).table


def test_predict_next_places_uses_transitions_of_other_objects_when_object_is_new(prediction_table):
    points = prediction_table.geometry

    assert (points.x[0], points.y[0]) == pytest.approx(to_lon_lat(*PLACE_C), abs=1e-3)
    assert prediction_table["probability"][0] > 0.7


def test_predict_next_places_returns_probabilities_that_sum_to_one_when_object_is_new(
    prediction_table,
):
    listed_probability = prediction_table["probability"].sum()

    assert listed_probability + prediction_table["new_place_probability"][0] == pytest.approx(1)


def test_predict_next_places_estimates_arrival_time_when_object_is_new(
    prediction_table, current_tracks
):
    arrival_time = prediction_table["eta"][0].astype(float) / 1000

    assert arrival_time - current_tracks.end_time[0] == pytest.approx(360, abs=60)


def test_predict_next_places_returns_no_rows_for_new_object_when_method_is_markov(
    training_tracks, current_tracks
):
    prediction = predict_next_places(
        training_tracks, current_tracks, method="markov", choices=SQUARE_PLACE_CHOICES
    )

    assert len(prediction.table) == 0
