"""Route predictions that are correct with fitted weights, and wrong with the prior weights."""

import pytest

from support.tracks import make_geographic_tracks, make_waypoint_rows, to_lon_lat
from trackminer import algorithms as tm
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.timestamps.time_zones import DAY_S, HOUR_S


@pytest.fixture(scope="module")
def timetable_model():
    """Return a model of three daily trips: that of 08:00 turns north, and the other two turn south."""
    start_times = [day * DAY_S + hour * HOUR_S for day in range(25) for hour in (8, 14, 20)]
    rows = []
    for trip_index, start_time in enumerate(start_times):
        destination = (6000, 9000 if trip_index % 3 == 0 else -9000)
        rows += make_waypoint_rows(trip_index, start_time, [(0, 0), (6000, 0), destination])
    return tm.RouteModel(horizon=600).fit(make_geographic_tracks(rows))


@pytest.mark.parametrize(("hour", "expected_north_m"), [(8, 4200), (14, -4200)])
def test_predict_chooses_branch_by_time_of_day(timetable_model, hour, expected_north_m):
    rows = make_waypoint_rows("current", 30 * DAY_S + hour * HOUR_S, [(0, 0), (4200, 0)])
    expected_position = tm.EARTH.embed(*to_lon_lat(6000, expected_north_m))

    position = timetable_model.predict(make_geographic_tracks(rows)).forecast.position[0]

    assert norm(position - expected_position) < 200
