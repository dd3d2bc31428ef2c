"""The spatial extent of the places that stays are grouped into."""

import numpy as np
import pytest
from hypothesis import given

from support.tracks import SEED_STRATEGY, make_geographic_tracks, make_waypoint_rows, to_lon_lat
from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import norm


def make_port_call_tracks(positions_m, swing_radius_m=0.0, stay_duration_s=6 * 3600):
    """Return a ship for each pair of east and north in `positions_m`, which stays there once."""
    rows = []
    for object_id, (east_m, north_m) in enumerate(positions_m):
        waypoints = [
            (east_m, north_m - 9000),
            (east_m, north_m, stay_duration_s),
            (east_m, north_m + 9000),
        ]
        ship_rows = make_waypoint_rows(object_id, 0, waypoints, speed_mps=5, interval_s=120)
        for _, time_s, x, y in ship_rows:
            swing_east_m = swing_radius_m * np.sin(time_s / 450)
            swing_north_m = swing_radius_m * np.cos(time_s / 450)
            rows.append((object_id, time_s, x + swing_east_m, y + swing_north_m))
    return make_geographic_tracks(rows)


def compute_place_diameters_m(result):
    outlines = result.places.compute_outlines()
    return norm(outlines[:, :, None] - outlines[:, None]).max(axis=(1, 2))


@pytest.fixture(scope="module")
def anchorage_tracks():
    """Return 25 ships that swing at anchor, on a grid with a spacing of about 500 m."""
    grid = np.stack(np.meshgrid(np.arange(5), np.arange(5)), axis=-1).reshape(-1, 2)
    jitter_m = np.random.default_rng(0).normal(scale=60, size=grid.shape)
    return make_port_call_tracks(500 * grid + jitter_m, swing_radius_m=90)


def test_detect_stays_returns_small_place_for_each_berth_in_row():
    berth_index = np.repeat(np.arange(12), 8)
    jitter_m = np.random.default_rng(0).normal(scale=8, size=(len(berth_index), 2))
    tracks = make_port_call_tracks(np.column_stack([200 * berth_index, 0 * berth_index]) + jitter_m)

    result = tm.detect_stays(tracks)

    assert len(result.places) == 12
    assert len(set(zip(berth_index, result.visits.place_ids, strict=True))) == 12
    assert compute_place_diameters_m(result).max() < 120


def test_detect_stays_returns_one_large_place_for_anchorage(anchorage_tracks):
    result = tm.detect_stays(anchorage_tracks)

    assert len(result.places) == 1
    assert compute_place_diameters_m(result)[0] > 2500


def test_detect_stays_splits_anchorage_when_place_size_is_set(anchorage_tracks):
    result = tm.detect_stays(anchorage_tracks, place_size=1200)

    assert compute_place_diameters_m(result).max() <= 1200 * 1.01


@given(SEED_STRATEGY)
def test_group_places_limits_diameter_when_place_size_is_set(seed):
    east_m, north_m = np.random.default_rng(seed).normal(scale=200, size=(2, 150))
    stay_centers = tm.EARTH.embed(*to_lon_lat(east_m, north_m))

    place_index = tm.group_places(stay_centers, 150)[1]

    is_same_place = place_index[:, None] == place_index
    assert norm(stay_centers[:, None] - stay_centers)[is_same_place].max() <= 150


def test_detect_stays_does_not_merge_sites_of_grazing_animals_into_anchorage():
    rng = np.random.default_rng(0)
    sites_m = 400 * np.stack(np.meshgrid(np.arange(5), np.arange(5)), axis=-1).reshape(-1, 2)
    rows = []
    for object_id in range(4):
        waypoints = [(*site_m, 12 * 3600) for site_m in rng.permutation(sites_m)]
        for _, time_s, *position_m in make_waypoint_rows(object_id, 0, waypoints, 0.05, 7200):
            rows.append((object_id, time_s, *(position_m + rng.normal(scale=25, size=2))))

    result = tm.detect_stays(make_geographic_tracks(rows))

    assert len(result.places) >= len(sites_m)
    assert result.places.table["width_m"].max() < 400


@pytest.mark.parametrize("place_method", ["auto", "grid"])
def test_places_table_has_diameter_of_outline_as_width(anchorage_tracks, place_method):
    result = tm.detect_stays(anchorage_tracks, place_method=place_method)

    assert result.places.table["width_m"] == pytest.approx(compute_place_diameters_m(result))


def test_detect_stays_returns_one_place_for_two_parking_spots_of_one_home():
    waypoints = []
    for day in range(12):
        waypoints += [(31 * (day % 2), 0, 14 * 3600), (0, 2000, 9 * 3600)]
    rows = make_waypoint_rows(1, 0, waypoints, speed_mps=1.4, interval_s=60)

    result = tm.detect_stays(make_geographic_tracks(rows))

    assert result.places.table["n_visits"].tolist() == [12, 12]


@pytest.mark.parametrize(("movement_radius_m", "expected_place_count"), [(0, 2), (25, 1)])
def test_detect_stays_merges_adjacent_spots_only_when_fixes_of_their_stays_overlap(
    movement_radius_m, expected_place_count
):
    positions_m = [(60 * (index % 2), 0) for index in range(40)]
    tracks = make_port_call_tracks(positions_m, movement_radius_m, stay_duration_s=3000)

    result = tm.detect_stays(tracks, tm.StayRule(radius=150, duration=600))

    assert len(result.places) == expected_place_count
