"""Speed limits and forbidden zones, for a ship that passes the canal of `support.canal` at 18 km/h."""

import numpy as np
import pytest

from support.canal import (
    CANAL_END,
    NORMAL_WAYPOINTS,
    VOYAGE_START_S,
    fit_canal_model,
    make_canal_tracks,
    make_voyage,
)
from support.tracks import make_waypoint_rows, to_lon_lat
from trackminer import algorithms as tm


def make_zones(**east_ranges_m):
    """Return a zone across the canal for each name, between two distances along it."""
    polygons = [
        [np.column_stack(to_lon_lat([west, east, east, west, west], [-500, -500, 500, 500, -500]))]
        for west, east in east_ranges_m.values()
    ]
    return tm.Zones.of(polygons, list(east_ranges_m))


def predict_alerts(rules, rows=None, **columns):
    tracks = make_canal_tracks(rows or make_voyage(NORMAL_WAYPOINTS), **columns)
    return fit_canal_model().predict(tracks, rules=rules).table


@pytest.mark.parametrize(
    ("east_range_m", "expected_duration_s"), [((10_100, 13_100), 600), ((10_270, 10_420), 30)]
)
def test_predict_reports_time_in_forbidden_zone(east_range_m, expected_duration_s):
    zones = make_zones(range=east_range_m, open=(0, 5000))

    alerts = predict_alerts(tm.ZoneRules(zones, forbidden=["range"]))

    assert alerts["reason"].tolist() == ["forbidden zone"]
    assert alerts["duration_s"][0] == pytest.approx(expected_duration_s, abs=5)


def test_predict_reports_each_of_overlapping_forbidden_zones():
    zones = make_zones(outer=(5000, 15_000), inner=(8000, 9000))

    assert len(predict_alerts(tm.ZoneRules(zones, forbidden=zones.names))) == 2


def test_predict_reports_no_forbidden_zone_within_uncertain_gap():
    zones = make_zones(range=(15_000, 15_050))
    rows = [
        row
        for row in make_voyage([(0, 0), (12_000, 0), (15_000, 4000), (18_000, 0), CANAL_END])
        if not 12_500 < row[2] < 17_900
    ]

    assert (
        "forbidden zone"
        not in predict_alerts(tm.ZoneRules(zones, forbidden=["range"]), rows)["reason"].tolist()
    )


@pytest.mark.parametrize(("limit_mps", "expected_count"), [(4, 1), (5, 0)])
def test_predict_reports_speed_only_above_limit(limit_mps, expected_count):
    alerts = predict_alerts(tm.ZoneRules(make_zones(basin=(10_100, 13_100)), {"basin": limit_mps}))

    assert alerts["reason"].tolist() == ["speed limit"] * expected_count
    assert all(text.startswith("Averaged 18 km/h for 9 min") for text in alerts["explanation"])


def test_predict_reports_no_speeding_from_noise_in_dense_fixes():
    rows = make_waypoint_rows(900, VOYAGE_START_S, [(0, 0), (5000, 0)], 5, interval_s=2)

    alerts = predict_alerts(tm.ZoneRules(make_zones(basin=(0, 5000)), {"basin": 6}), rows)

    assert "speed limit" not in alerts["reason"].tolist()


def test_predict_reports_reported_speed_above_limit():
    rows = make_voyage(NORMAL_WAYPOINTS)
    speeds_kmh = [25 if 11_000 < east_m < 11_500 else 18 for _, _, east_m, _ in rows]
    rules = tm.ZoneRules(make_zones(basin=(10_000, 13_000)), {"basin": 20 / 3.6})

    alerts = predict_alerts(rules, rows, speed=speeds_kmh, speed_unit="km/h")

    assert alerts["explanation"].tolist() == [
        "Reported a speed of up to 25 km/h. The limit in the zone 'basin' is 20 km/h."
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"forbidden": ["pier"]}, "zone 'pier', which does not"),
        ({"speed_limits": {"basin": -1}}, "is -1"),
    ],
)
def test_zone_rules_raises_for_invalid_rule(arguments, message):
    with pytest.raises(tm.TrackMinerError, match=message):
        tm.ZoneRules(make_zones(basin=(0, 1000)), **arguments)
