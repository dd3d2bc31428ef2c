"""What the detectors report and what they ignore, on the canal of `support.canal`."""

import numpy as np
import pytest

from support.canal import (
    CANAL_END,
    DAY_S,
    HOUR_S,
    NORMAL_WAYPOINTS,
    fit_canal_model,
    make_canal_tracks,
    make_normal_traffic,
    make_voyage,
    make_voyage_with_loop,
)
from support.tracks import BASE_TIME, make_waypoint_rows
from trackminer import algorithms as tm


@pytest.mark.parametrize(
    "maneuver",
    [
        [(16_000, 0), (13_000, 0)],
        [(12_000 + 300 * index, 150 * (-1) ** index) for index in range(14)],
    ],
    ids=["backtrack", "zigzag"],
)
def test_predict_ranks_maneuver_above_normal_voyage(maneuver):
    rows = make_voyage([(0, 0), *maneuver, CANAL_END]) + make_voyage(NORMAL_WAYPOINTS, 901)

    alerts = fit_canal_model().predict(make_canal_tracks(rows)).table

    assert set(alerts["object_id"]) == {900}
    assert "erratic course" in alerts["reason"].tolist()


def test_predict_reports_no_alert_for_loop_that_training_data_makes_there():
    training_rows = [
        (index, time_s - (index + 1) * 3 * HOUR_S + index, east_m, north_m)
        for index in range(20)
        for _, time_s, east_m, north_m in make_voyage_with_loop()
    ]
    model = tm.WatchModel().fit(make_canal_tracks(training_rows))

    assert len(model.predict(make_canal_tracks(make_voyage_with_loop())).table) == 0


def test_predict_reports_distance_of_departure_beyond_training_data():
    rows = make_voyage([(0, 0), (10_000, 0), (10_000, 20_000)])

    alerts = fit_canal_model().predict(make_canal_tracks(rows)).table

    assert alerts["reason"][0] == "off route"
    assert "up to 20 km from the nearest track" in alerts["explanation"][0]


def test_watch_list_reports_no_alert_for_commutes_without_weekends():
    hours = np.arange(0, 24, 1 / 12)
    east_m = 15_000 * (np.clip(hours - 8, 0, 1) - np.clip(hours - 17, 0, 1))
    rows = [
        (object_id, day * DAY_S + hour * HOUR_S, x_m, 10 * object_id)
        for object_id in range(2)
        for day in range(28)
        if day % 7 < 5
        for hour, x_m in zip(hours, east_m, strict=True)
    ]

    assert len(tm.watch_list(make_canal_tracks(rows)).table) == 0


def test_predict_reports_no_alert_for_single_outlier():
    rows = make_voyage(NORMAL_WAYPOINTS)
    rows[40] = (*rows[40][:3], 600_000)

    assert len(fit_canal_model().predict(make_canal_tracks(rows)).table) == 0


def test_predict_excludes_learned_fixes_from_baseline_of_trip():
    rng = np.random.default_rng(0)
    rows = [
        row
        for object_id in range(24)
        for row in make_waypoint_rows(
            object_id, 600 * object_id, rng.uniform(0, 6000, (40, 2)), 5, 240
        )
    ]

    alerts = tm.watch_list(make_canal_tracks(rows), start=BASE_TIME + 20_000).table

    assert alerts["reason"].tolist().count("erratic course") <= 2


def make_lane_tracks(rows, routes_by_object):
    return make_canal_tracks(rows, routes=[routes_by_object(row[0]) for row in rows])


@pytest.fixture(scope="module")
def route_model(tmp_path_factory):
    """Return a saved and loaded model of route 1 in the canal, and of route 2 in a lane north of it."""
    rows = make_normal_traffic(15) + make_normal_traffic(15, first_object_id=15, lane_north_m=2500)
    path = tmp_path_factory.mktemp("routes") / "watch.tmm"
    tm.WatchModel().fit(make_lane_tracks(rows, lambda object_id: 1 + object_id // 15)).save(path)
    return tm.load(path)


@pytest.mark.parametrize(
    ("route", "expected_reason"), [("1", "off route"), ("2", None), (None, None)]
)
def test_predict_compares_with_assigned_route(route_model, route, expected_reason):
    rows = make_voyage([(0, 2500), (30_000, 2500)])

    ranking = route_model.predict(make_lane_tracks(rows, lambda _: route)).ranking

    assert ranking["reason"][0] == expected_reason


def test_predict_compares_with_other_objects_on_new_route(route_model):
    rows = [
        row
        for object_id in range(900, 905)
        for row in make_voyage([(0, -3000), (20_000, -3000)], object_id)
    ]
    rows += make_voyage([(0, 0), (20_000, 0)], object_id=905)

    alerts = route_model.predict(make_lane_tracks(rows, lambda _: "weekend")).table

    assert alerts["object_id"][alerts["reason"] == "off route"].tolist() == [905]
