"""The grouping of alerts into incidents, on the canal of `support.canal`."""

from support.canal import (
    CANAL_END,
    DAY_S,
    HOUR_S,
    VOYAGE_START_S,
    fit_canal_model,
    make_canal_tracks,
    make_voyage,
    make_voyage_with_stop,
)
from support.tracks import make_waypoint_rows


def make_detour(object_id, east_m, day=0):
    waypoints = [
        (0, 0),
        (east_m, 0),
        (east_m + 1000, 1500),
        (east_m + 5000, 1500),
        (east_m + 6000, 0),
        CANAL_END,
    ]
    return make_waypoint_rows(object_id, VOYAGE_START_S + day * DAY_S, waypoints, 5, 60)


def test_incidents_groups_alerts_by_reason_and_location():
    rows = [row for day in range(4) for row in make_detour(901 + day, 12_000, day)]
    rows += make_detour(910, 2000) + make_voyage_with_stop()

    result = fit_canal_model().predict(make_canal_tracks(rows))

    table = result.table
    groups = {
        frozenset(table["object_id"][table["incident_id"] == incident_id].tolist())
        for incident_id in result.incidents["incident_id"]
    }
    assert groups == {frozenset(range(901, 905)), frozenset([910]), frozenset([900])}
    assert sorted(result.incidents["n_objects"]) == [1, 1, 4]


def test_incidents_groups_simultaneous_alerts_of_one_object():
    rows = make_voyage(
        [(0, 0), (12_000, 0), (14_000, 2000), (17_000, 2000), (19_000, 0, HOUR_S), CANAL_END]
    )

    result = fit_canal_model().predict(make_canal_tracks(rows))

    assert {"off route", "unusual stop"} <= set(result.table["reason"])
    assert result.incidents["n_alerts"].tolist() == [len(result.table)]
    assert result.incidents["score"].tolist() == [result.table["score"].max()]
