"""Route prediction, on a road with one junction. Objects move at 10 m/s."""

import pickle

import numpy as np
import pytest

from support.junction import DEPARTURE_INTERVAL_S, make_junction_tracks, make_northbound_rows
from support.tracks import (
    BASE_TIME,
    make_geographic_tracks,
    make_planar_tracks,
    make_waypoint_rows,
    to_lon_lat,
)
from trackminer.algorithms.geometry.geodesy import EARTH
from trackminer.algorithms.prediction.route.choices import RouteChoices
from trackminer.algorithms.prediction.route.model import (
    ROUTE_PREDICTOR_CLASSES,
    RouteModel,
    predict_routes,
)

CHOICES = RouteChoices(horizon=600, resolution=8)
QUERY_START_S = 90_000
APPROACH_WAYPOINTS = [(0, 0), (4200, 0)]
"""Ends 1800 m before the junction."""
REMOTE_WAYPOINTS = [(50_000, 0), (50_000, 3000)]
"""Heads north for 300 s, far from all training data."""
DELAYED_AS_OF = BASE_TIME + QUERY_START_S + 300 + 200
"""200 s after the last fix of the remote track."""


def make_query_track(waypoints, object_id="query"):
    return make_geographic_tracks(make_waypoint_rows(object_id, QUERY_START_S, waypoints))


def compute_error_m(position, east_m, north_m):
    return float(EARTH.distance(position, EARTH.embed(*to_lon_lat(east_m, north_m))))


@pytest.fixture(scope="module")
def junction_tracks():
    return make_junction_tracks()


@pytest.fixture(scope="module")
def junction_forecasts(junction_tracks):
    current = make_query_track(APPROACH_WAYPOINTS)
    return {
        method: predict_routes(junction_tracks, current, method=method, choices=CHOICES).forecast
        for method in ("auto", "ps-tree")
    }


@pytest.fixture(scope="module", params=ROUTE_PREDICTOR_CLASSES)
def delayed_prediction(request, junction_tracks):
    current = make_query_track(REMOTE_WAYPOINTS)
    return predict_routes(
        junction_tracks, current, as_of=DELAYED_AS_OF, method=request.param, choices=CHOICES
    )


@pytest.mark.parametrize(("method", "max_error_m"), [("auto", 100), ("ps-tree", 1000)])
def test_predict_routes_follows_frequent_branch_at_junction(
    junction_forecasts, method, max_error_m
):
    position = junction_forecasts[method].position[0]

    assert compute_error_m(position, 6000, 4200) < max_error_m


@pytest.mark.parametrize("method", ["auto", "ps-tree"])
def test_predict_routes_ranks_both_branches_by_frequency_at_junction(junction_forecasts, method):
    routes = junction_forecasts[method].routes

    assert routes.probability == pytest.approx([0.75, 0.25], abs=0.12)
    assert routes.is_from_history.all()


@pytest.mark.parametrize("method", ["auto", "ps-tree"])
def test_predict_routes_gives_cell_probability_1_before_junction(junction_forecasts, method):
    cells = junction_forecasts[method].cell_probabilities

    assert cells.probability.max() == pytest.approx(1)


@pytest.mark.parametrize("method", ROUTE_PREDICTOR_CLASSES)
def test_predict_routes_extrapolates_velocity_far_from_training_data(junction_tracks, method):
    current = make_query_track(REMOTE_WAYPOINTS)

    forecast = predict_routes(junction_tracks, current, method=method, choices=CHOICES).forecast

    assert compute_error_m(forecast.position[0], 50_000, 9000) < 20
    assert not forecast.is_from_history.any()


def test_predict_routes_extrapolates_velocity_when_ps_tree_min_count_is_unmet(junction_tracks):
    current = make_query_track(APPROACH_WAYPOINTS)
    choices = RouteChoices(horizon=600, resolution=8, min_count=16)

    forecast = predict_routes(junction_tracks, current, method="ps-tree", choices=choices).forecast

    assert compute_error_m(forecast.position[0], 10_200, 0) < 20


@pytest.mark.parametrize(
    ("method", "position_tolerance_m", "probability_tolerance"),
    [
        ("auto", 20, 0.03),  # A small update does not refit the logit weights.
        ("ps-tree", 0.01, 1e-9),
        ("straight", 0.01, 1e-9),
    ],
)
def test_update_gives_same_forecast_as_fit_on_all_data(
    junction_tracks, method, position_tolerance_m, probability_tolerance
):
    current = make_query_track(APPROACH_WAYPOINTS, object_id=99)
    fitted_model = RouteModel(method, horizon=600, resolution=8).fit(junction_tracks)
    expected = fitted_model.predict(current).forecast
    model = RouteModel(method, horizon=600, resolution=8).fit(junction_tracks.select(np.arange(15)))

    model.update(junction_tracks.until(BASE_TIME + DEPARTURE_INTERVAL_S * 17 + 500))
    forecast = model.update(junction_tracks).predict(current).forecast

    assert forecast.position == pytest.approx(expected.position, abs=position_tolerance_m)
    assert forecast.routes.probability == pytest.approx(
        expected.routes.probability, abs=probability_tolerance
    )


def test_predict_routes_continues_only_trips_in_progress_at_as_of(junction_tracks):
    departure_time = BASE_TIME + DEPARTURE_INTERVAL_S * 12

    prediction = predict_routes(junction_tracks, as_of=departure_time + 400, choices=CHOICES)

    assert prediction.current_tracks.object_ids.tolist() == [12]
    assert prediction.current_tracks.end_time[0] == departure_time + 390


def test_predict_routes_starts_horizon_at_as_of_when_last_fix_is_earlier(delayed_prediction):
    forecast_time = delayed_prediction.positions["time"].astype(float) / 1000
    position = delayed_prediction.forecast.position[0]

    assert forecast_time == [DELAYED_AS_OF + 600]
    assert compute_error_m(position, 50_000, 3000 + 10 * (200 + 600)) < 30


def test_predict_routes_gives_no_eta_before_as_of_when_last_fix_is_earlier(delayed_prediction):
    entry_times = delayed_prediction.cells["eta"].astype(float) / 1000

    assert entry_times.min() >= DELAYED_AS_OF


@pytest.mark.parametrize("method", ROUTE_PREDICTOR_CLASSES)
def test_predict_routes_skips_track_when_last_fix_has_timed_out(junction_tracks, method):
    current = make_query_track(REMOTE_WAYPOINTS)

    prediction = predict_routes(junction_tracks, current, as_of=DELAYED_AS_OF + 9000, method=method)

    assert len(prediction.positions) == 0
    assert prediction.n_stale == 1


@pytest.mark.parametrize("method", ROUTE_PREDICTOR_CLASSES)
def test_predict_increases_radius_when_last_fix_is_old(junction_tracks, method):
    model = RouteModel(method, horizon=100, resolution=8, max_gap=3600).fit(junction_tracks)
    stationary_track = make_query_track([(50_000, 0, 200)])
    last_fix_time = stationary_track.end_time[0]

    immediate_forecast = model.predict(stationary_track, as_of=last_fix_time).forecast
    delayed_forecast = model.predict(stationary_track, as_of=last_fix_time + 900).forecast

    assert delayed_forecast.radius_m[0] > 7 * immediate_forecast.radius_m[0] > 0


def test_predict_routes_continues_all_objects_when_one_clock_is_ahead():
    rows = make_waypoint_rows(99, 7200, [(0, -500), (9000, -500)])
    for object_id in range(20):
        north_m = 500 * object_id
        rows += make_waypoint_rows(object_id, 0, [(0, north_m), (9000, north_m)])

    prediction = predict_routes(make_geographic_tracks(rows), method="straight")

    assert set(range(20)) <= set(prediction.current_tracks.object_ids.tolist())
    assert prediction.current_time.min() == BASE_TIME + 900


def test_predict_routes_follows_turn_with_planar_coordinates():
    history = make_planar_tracks(make_northbound_rows())
    current = make_planar_tracks(make_waypoint_rows(99, QUERY_START_S, APPROACH_WAYPOINTS))

    prediction = predict_routes(history, current, choices=RouteChoices(horizon=600))

    assert prediction.forecast.position[0, :2] == pytest.approx([6000, 4200], abs=100)


@pytest.mark.parametrize("method", ROUTE_PREDICTOR_CLASSES)
def test_prediction_keeps_cell_probabilities_when_pickled(junction_tracks, method):
    rows = make_waypoint_rows("near", QUERY_START_S, APPROACH_WAYPOINTS)
    rows += make_waypoint_rows("far", QUERY_START_S, REMOTE_WAYPOINTS)
    current = make_geographic_tracks(rows)
    prediction = predict_routes(junction_tracks, current, method=method, choices=CHOICES)

    cells = pickle.loads(pickle.dumps(prediction)).forecast.cell_probabilities

    assert set(cells.track_index) == {0, 1}
    assert cells.cell.tolist() == prediction.forecast.cell_probabilities.cell.tolist()
