"""Departure forecasts, and the whole rests that they are made from."""

import numpy as np
import pytest

from support.gaps import drop_rows
from support.tracks import BASE_TIME, make_geographic_tracks, make_waypoint_rows
from trackminer import algorithms as tm

HOUR_S = 3600
PIER = (0, 0)
OTHER_PIER = (6000, 0)
OPEN_SEA = (0, 9000)
SETTINGS = {"stay_radius": 100, "stay_duration": 600, "place_size": 600}


def make_ship_rows(rest_hours, start_time=0):
    """Return a ship that sails for 1,800 s between rests at `PIER`, and ends in the last rest."""
    waypoints = [point for hours in rest_hours for point in (OPEN_SEA, (*PIER, hours * HOUR_S))]
    return make_waypoint_rows("ship", start_time, waypoints, interval_s=120)


def fit_model(rows, **settings):
    return tm.NextPlaceModel("markov", **SETTINGS, **settings).fit(make_geographic_tracks(rows))


def predict_departure_hours(model, object_id="ship"):
    """Return the hours from the end of the model's data to the predicted departure."""
    table = model.predict(top=1).table
    (departure,) = table["departure"][table["object_id"] == object_id]
    return (departure.astype(float) / 1000 - model.history.end_time) / HOUR_S


def get_rest_hours(model):
    rests = model.stay_history.rests
    return ((rests.end_time - rests.start_time) / HOUR_S).round().tolist()


@pytest.mark.parametrize("elapsed_hours", [0.25, 10])
def test_predict_uses_rests_of_ship_when_ferry_stops_briefly_at_same_pier(elapsed_hours):
    ship_rows = make_ship_rows([23.5] * 6 + [elapsed_hours])
    ferry_rows = make_waypoint_rows(
        "ferry", 0, [(*PIER, 1200), (*OTHER_PIER, 1200)] * 150, interval_s=120
    )
    ferry_rows = drop_rows(ferry_rows, ship_rows[-1][1], np.inf)

    hours = predict_departure_hours(fit_model(ship_rows + ferry_rows))

    assert hours == pytest.approx(23.5 - elapsed_hours, rel=0.3)


@pytest.mark.parametrize(("elapsed_hours", "expected_hours"), [(1, 1), (5, 15)])
def test_predict_conditions_departure_on_elapsed_time(elapsed_hours, expected_hours):
    model = fit_model(make_ship_rows([2, 2, 2, 20] * 8 + [elapsed_hours]))

    assert predict_departure_hours(model) == pytest.approx(expected_hours, rel=0.3)


def test_predict_treats_rest_as_lower_bound_when_gap_hides_departure():
    rows = make_ship_rows([23.5] * 12 + [1])
    for day in range(1, 12):
        if day % 4:
            rows = drop_rows(rows, (24 * day + 3) * HOUR_S, 24 * (day + 1) * HOUR_S)

    model = fit_model(rows)

    assert model.stay_history.rests.is_censored.sum() == 10
    assert predict_departure_hours(model) == pytest.approx(22.5, rel=0.3)


def test_fit_joins_stays_into_one_rest_when_ship_shifts_within_place_size():
    waypoints = [OPEN_SEA, (*PIER, 5 * HOUR_S), (450, 0, 7 * HOUR_S), OPEN_SEA]

    model = fit_model(make_waypoint_rows("ship", 0, waypoints, interval_s=120))

    assert len(model.stay_history.stays) == 2
    assert get_rest_hours(model) == [12]
    assert model.stay_history.rests.is_censored.tolist() == [False]


def test_update_gives_rests_of_one_fit_when_rest_ends_after_update():
    rows = make_ship_rows([5, 6, 7, 8, 9, 2])
    model = fit_model(drop_rows(rows, 33 * HOUR_S, np.inf))

    model.update(make_geographic_tracks(rows))

    assert get_rest_hours(model) == get_rest_hours(fit_model(rows)) == [5, 6, 7, 8, 9, 2]
    assert model.stay_history.rests.is_censored.tolist() == [False] * 5 + [True]


@pytest.mark.parametrize(("max_gap", "expected_count"), [(None, 1), (200, 0)])
def test_predict_omits_moving_object_when_saved_max_gap_is_exceeded(
    max_gap, expected_count, tmp_path
):
    rows = drop_rows(make_ship_rows([1] * 5), 6 * HOUR_S - 300, np.inf)
    fit_model(rows, max_gap=max_gap).save(tmp_path / "model.tmm")

    table = (
        tm.load(tmp_path / "model.tmm").predict(as_of=BASE_TIME + rows[-1][1] + 300, top=1).table
    )

    assert len(table) == expected_count
