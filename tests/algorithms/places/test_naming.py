"""Tests of `Gazetteer`, which names places after points or polygons."""

import numpy as np
import pytest

from support.port import make_box_zones
from support.tracks import to_lon_lat
from trackminer.algorithms import EARTH, Gazetteer, PlaceLocations, Table


def make_locations(east_m, radius_m=0.0):
    centers = EARTH.embed(*to_lon_lat(east_m, 0))
    return PlaceLocations(np.arange(1, len(east_m) + 1), centers, EARTH, radius_m)


def test_find_names_uses_nearest_point_within_max_distance():
    gazetteer = Gazetteer.from_points(*to_lon_lat([50, -150, 1300], 0), ["near", "far", "beyond"])

    assert gazetteer.find_names(make_locations([0, 1000])) == {"1": "near"}


def test_find_names_measures_distance_from_edge_of_large_place():
    gazetteer = Gazetteer.from_points(*to_lon_lat([900], 0), ["anchorage"])

    assert gazetteer.find_names(make_locations([0], radius_m=800)) == {"1": "anchorage"}


def test_find_names_prefers_smallest_containing_polygon():
    zones = make_box_zones({"a port": (-900, -900, 900, 900), "berth": (-50, -50, 50, 50)})

    assert Gazetteer(zones).find_names(make_locations([0, 500])) == {"1": "berth", "2": "a port"}


@pytest.mark.parametrize(("east_m", "expected"), [(150, {"1": "pier"}), (300, {})])
def test_find_names_uses_adjacent_polygon_only_within_max_distance(east_m, expected):
    zones = make_box_zones({"pier": (-50, -50, 50, 50)})

    assert Gazetteer(zones).find_names(make_locations([east_m])) == expected


def test_with_place_names_keeps_missing_ids_and_falls_back_on_id():
    table = Table({"to_place": np.ma.masked_equal([1, 0, 2], 0)})

    assert table.with_place_names({"1": "Depot"})["to_name"].tolist() == ["Depot", None, "2"]


def test_from_points_ignores_points_without_position_or_name():
    x, y = to_lon_lat([np.nan, 0, 10, 20], 0)

    gazetteer = Gazetteer.from_points(x, y, ["unlocated", None, np.nan, "depot"])

    assert gazetteer.find_names(make_locations([0])) == {"1": "depot"}
