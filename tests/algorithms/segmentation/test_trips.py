"""Splitting tracks into trips, and the timeout after which a track's last fix is stale."""

import numpy as np
import pytest

from support.tracks import (
    BASE_TIME,
    make_geographic_tracks,
    make_waypoint_rows,
)
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import HOUR_S, parse_time_zone


@pytest.fixture(scope="module")
def trips_split_at_midnight():
    """Return a day of hourly fixes at 1 km/h from 00:15 UTC, split at midnight in UTC+8."""
    rows = [(1, HOUR_S * hour + 900, 1000 * hour, 0) for hour in range(24)]
    rule = tm.TripRule(day_zone=parse_time_zone("+08:00"))
    return tm.split_trips(make_geographic_tracks(rows), rule)


def test_split_trips_splits_at_stay_and_gap():
    rows = make_waypoint_rows(1, 0, [(0, 0), (3000, 0, 900), (3000, 3000)])
    rows += make_waypoint_rows(1, 9000, [(9000, 0), (12_000, 0)])
    rule = tm.TripRule(max_gap=600, stays=tm.StayRule(100, 300))

    trips = tm.split_trips(make_geographic_tracks(rows), rule)

    assert (trips.start_time - BASE_TIME).tolist() == [0, 1200, 9000]
    assert trips.length_m == pytest.approx([3000] * 3, rel=1e-4)
    assert trips.trip_ids.tolist() == [1, 2, 3]


def test_split_trips_preserves_distance_when_splitting_at_midnight(trips_split_at_midnight):
    trips = trips_split_at_midnight

    assert trips.length_m == pytest.approx([15_750, 7250], rel=1e-4)
    assert trips.end_time[0] == trips.start_time[1] == BASE_TIME + 16 * HOUR_S


def test_split_trips_omits_interpolated_midnight_fixes_from_tables(trips_split_at_midnight):
    trips = trips_split_at_midnight

    assert trips.lines["n_points"].tolist() == [16, 8]
    assert len(trips.fixes) == 24


def test_split_trips_returns_no_trip_when_ship_only_drifts_at_berth():
    east_positions_m = np.interp(np.arange(20), [0, 3, 16, 19], [-45, 0, 0, 60])
    tracks = make_geographic_tracks(
        [(1, 180.0 * index, east_m, 0) for index, east_m in enumerate(east_positions_m)]
    )

    trips = tm.split_trips(tracks)

    assert len(tm.find_stays(tracks)) == 1
    assert len(trips) == 0
