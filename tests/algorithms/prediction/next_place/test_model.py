"""Next-place prediction from tracks: during a stay, just after an arrival, and after a gap."""

from dataclasses import asdict

import numpy as np
import pytest

from support.tracks import (
    BASE_TIME,
    make_daily_route_rows,
    make_geographic_tracks,
    make_waypoint_rows,
    to_lon_lat,
)
from trackminer import algorithms as tm

DAY_S = 86_400
HOUR_S = 3600
PLACE_A = (0, 0)
PLACE_B = (6000, 0)
PLACE_C = (6000, 6000)
PLACE_D = (0, 6000)
CHOICES = tm.PlaceChoices(stay_radius=100, stay_duration=600, place_size=600)
LAST_ROUTE_START_TIME = BASE_TIME + 20 * DAY_S + 8 * HOUR_S
"""The start of the last day's route in `daily_route_tracks`."""


@pytest.fixture(scope="module")
def daily_route_tracks():
    """Return 21 days of the route A, B, C, A.

    Counted from the start of a route, the object leaves A at 1,200 s, stays at B from 1,800 to
    3,000 s, and reaches C at 3,600 s.
    """
    places = [PLACE_A, PLACE_B, PLACE_C, PLACE_A]
    return make_geographic_tracks(make_daily_route_rows("a", places, range(21)))


@pytest.fixture(scope="module")
def model_before_arrival(daily_route_tracks):
    """Return a model whose last fix is 120 s before the last day's arrival at B."""
    history = daily_route_tracks.until(LAST_ROUTE_START_TIME + 1680)
    return tm.NextPlaceModel(**asdict(CHOICES)).fit(history)


def get_top_time(table, column_name):
    """Return the first value of a datetime column in Unix seconds, or NaN if it is missing."""
    value = table[column_name][0]
    return np.nan if np.isnat(value) else value.astype(float) / 1000


def get_top_prediction(table):
    """Return the first row's state, position, and times in seconds since the last route's start."""
    elapsed_s = {
        name: get_top_time(table, name) - LAST_ROUTE_START_TIME
        for name in ("departure", "eta", "eta_earliest", "eta_latest")
    }
    position = (table.geometry.x[0], table.geometry.y[0])
    return {"state": table["state"][0], "position": position, **elapsed_s}


def predict_during_last_route(tracks, elapsed_s, **options):
    """Return the top prediction at `elapsed_s` after the start of the last route."""
    as_of = LAST_ROUTE_START_TIME + elapsed_s
    return get_top_prediction(
        tm.predict_next_places(tracks, as_of=as_of, choices=CHOICES, **options).table
    )


@pytest.mark.parametrize("method", ["auto", "lp-mt", "ppm-c", "markov"])
def test_predict_next_places_gives_place_and_times_during_stay(daily_route_tracks, method):
    prediction = predict_during_last_route(daily_route_tracks, 2520, method=method)

    assert prediction["state"] == "at rest"
    assert prediction["position"] == pytest.approx(to_lon_lat(*PLACE_C), abs=1e-3)
    assert prediction["departure"] == pytest.approx(3000, abs=90)
    assert prediction["eta"] == pytest.approx(3600, abs=90)
    assert prediction["eta_earliest"] <= prediction["eta"] <= prediction["eta_latest"]


def test_predict_next_places_gives_following_place_just_after_arrival(daily_route_tracks):
    prediction = predict_during_last_route(daily_route_tracks, 1920)

    assert prediction["state"] == "at rest"
    assert prediction["position"] == pytest.approx(to_lon_lat(*PLACE_C), abs=1e-3)


def test_predict_next_places_gives_trip_destination_just_before_arrival(daily_route_tracks):
    prediction = predict_during_last_route(daily_route_tracks, 1680)

    assert prediction["state"] == "under way"
    assert np.isnan(prediction["departure"])
    assert prediction["position"] == pytest.approx(to_lon_lat(*PLACE_B), abs=1e-3)


def test_predict_gives_future_eta_when_arrival_was_due_during_gap(model_before_arrival):
    table = model_before_arrival.predict(as_of=LAST_ROUTE_START_TIME + 1860).table

    prediction = get_top_prediction(table)
    assert 1860 <= prediction["eta_earliest"] <= prediction["eta"] < 2100


def test_predict_raises_when_as_of_precedes_end_of_history(model_before_arrival):
    with pytest.raises(tm.TrackMinerError, match="would use later data"):
        model_before_arrival.predict(as_of=LAST_ROUTE_START_TIME)


def test_fit_raises_when_given_visits():
    visits = tm.Visits.of(["a"], ["pier"], [BASE_TIME], [BASE_TIME + 60])

    with pytest.raises(
        tm.TrackMinerError, match="`tracks` has the type Visits, and must be Tracks"
    ):
        tm.NextPlaceModel().fit(visits)


def test_predict_next_places_gives_short_eta_near_place_when_history_has_long_gaps():
    waypoints = [(*PLACE_A, 9000), (*PLACE_B, 9000)]
    history_rows = [
        row
        for day in range(0, 200, 25)
        for row in make_waypoint_rows("a", day * DAY_S, waypoints, speed_mps=0.5, interval_s=900)
    ]
    current_rows = make_waypoint_rows(
        "a", 300 * DAY_S, [(*PLACE_A, 9000), (5700, 0)], speed_mps=0.5, interval_s=600
    )
    current = make_geographic_tracks(current_rows)
    choices = tm.PlaceChoices(stay_radius=100, stay_duration=3000, max_silence=7200)

    table = tm.predict_next_places(
        make_geographic_tracks(history_rows), current, choices=choices
    ).table

    assert get_top_time(table, "eta") - current.end_time[0] < 2 * HOUR_S


def test_predict_next_places_measures_pace_after_gap_of_months():
    stay_rows = make_waypoint_rows("a", 0, [(*PLACE_A, 3000)], interval_s=300)
    rows_after_gap = make_waypoint_rows(
        "a", 130 * DAY_S, [(2000, 0), (2900, 0)], speed_mps=0.5, interval_s=300
    )
    tracks = make_geographic_tracks(stay_rows + rows_after_gap)

    table = tm.predict_next_places(tracks).table

    assert HOUR_S / 2 < get_top_time(table, "eta") - tracks.end_time[0] < 4 * HOUR_S


def test_predict_next_places_lists_top_of_both_lists_for_lp_mt():
    places = [PLACE_A, PLACE_B, PLACE_A, PLACE_C, PLACE_A, PLACE_B, PLACE_D, (9000, 9000)]
    tracks = make_geographic_tracks(
        make_daily_route_rows("a", places, [0])
        + make_waypoint_rows("a", DAY_S, [(*PLACE_A, 1200), (900, 0)])
    )

    table = tm.predict_next_places(tracks, method="lp-mt", top=1, choices=CHOICES).table

    assert table["list"].tolist() == ["predicted", "recommended"]
    assert table["rank"].tolist() == [1, 2]
