"""The origin-destination matrix of trips."""

import numpy as np
import pytest

from support.tracks import make_daily_route_rows, make_geographic_tracks, to_lon_lat
from trackminer import algorithms as tm

PLACE_A = (0, 0)
PLACE_B = (6000, 0)
PLACE_C = (6000, 6000)


def make_square_polygon(center):
    """Return a square of 1 km in longitude and latitude around `center`, which is in meters."""
    ring_m = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * 500 + center
    return [np.column_stack(to_lon_lat(*ring_m.T))]


@pytest.fixture(scope="module")
def tracks():
    """Return one object that travels A, B, C, A on two days, and one that travels from A to B once."""
    return make_geographic_tracks(
        make_daily_route_rows(1, [PLACE_A, PLACE_B, PLACE_C, PLACE_A], range(2))
        + make_daily_route_rows(2, [PLACE_A, PLACE_B], range(1))
    )


@pytest.fixture(scope="module")
def zones():
    """Return zones around A and B. C is in no zone."""
    return tm.Zones.of([make_square_polygon(PLACE_A), make_square_polygon(PLACE_B)], ["a", "b"])


@pytest.fixture(scope="module")
def zone_flows(tracks, zones):
    return tm.trip_flows(tracks, zones)


def test_trip_flows_counts_trips_between_zones(zone_flows):
    table = zone_flows.table

    assert table["from_place"].tolist() == ["a"]
    assert table["to_place"].tolist() == ["b"]
    assert table["count"].tolist() == [3]


def test_trip_flows_reports_median_travel_time(zone_flows):
    assert zone_flows.table["travel_s"] == pytest.approx([600], abs=60)


def test_trip_flows_reports_number_of_trips_with_endpoint_outside_zones(zone_flows):
    assert zone_flows.n_trips_outside_zones == 4


def test_trip_flows_counts_departures_and_arrivals_per_zone(zone_flows):
    ends = zone_flows.ends

    assert ends["n_departures"].tolist() == [3, 0]
    assert ends["n_arrivals"].tolist() == [0, 3]


def test_trip_flows_counts_each_day_separately_with_daily_period(tracks, zones):
    assert tm.trip_flows(tracks, zones, period=86_400).table["count"].tolist() == [2, 1]


def test_trip_flows_lists_largest_flows_between_cells_with_top(tracks):
    assert tm.trip_flows(tracks, resolution=8, top=2).table["count"].tolist() == [3, 2]
