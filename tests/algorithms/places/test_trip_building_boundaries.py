"""Where `build_trips` starts and ends trips: at stays, at changes of a value, and at an area's edge."""

import numpy as np
import pytest

from support.tracks import make_daily_route_rows, make_geographic_tracks, make_planar_tracks
from trackminer import algorithms as tm


def make_square_ring(center_x, half_width=500):
    """Return the closed ring of a square that is centered on the x axis."""
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * half_width + (center_x, 0)


@pytest.fixture(scope="module")
def round_trip_tracks():
    """Return an object that visits three places and returns to the first, on each of three days."""
    places = [(0, 0), (6000, 0), (6000, 6000), (0, 0)]
    return make_geographic_tracks(make_daily_route_rows(1, places, range(3)))


def test_build_trips_labels_endpoints_with_places_of_stays(round_trip_tracks):
    daily_place_ids = tm.detect_stays(round_trip_tracks).visits.place_ids[:4].tolist()

    table = tm.build_trips(round_trip_tracks).table

    assert table["from_place"].tolist() == daily_place_ids[:3] * 3
    assert table["to_place"].tolist() == daily_place_ids[1:] * 3


def test_build_trips_matches_split_trips_by_default(round_trip_tracks):
    trips = tm.build_trips(round_trip_tracks).trips

    assert trips.time.tolist() == tm.split_trips(round_trip_tracks).time.tolist()


def test_build_trips_splits_where_value_changes_ignoring_missing_values():
    tracks = make_planar_tracks([(1, 60 * step, 600 * step, 0) for step in range(9)])
    states = ["free", "free", "hired", None, "hired", "hired", "free", "free", "free"]

    result = tm.build_trips(tracks, split_by=states)

    assert result.value.tolist() == ["free", "hired", "free"]
    assert result.trips.length_m.tolist() == [1200, 2400, 1200]


def test_build_trips_clips_to_area_at_interpolated_times():
    tracks = make_planar_tracks([(1, 100 * step, 1000 * step, 0) for step in range(7)])
    polygons = [[make_square_ring(1250)], [make_square_ring(1500)], [make_square_ring(4500, 200)]]

    trips = tm.build_trips(tracks, area=tm.Zones.of(polygons, [1, 2, 3])).trips

    assert trips.start_time - tracks.time[0] == pytest.approx([75, 430], abs=1e-3)
    assert trips.length_m == pytest.approx([1250, 400], abs=1e-2)
