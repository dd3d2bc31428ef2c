"""The current time that route prediction infers from the objects' last fixes."""

import numpy as np

from support.tracks import BASE_TIME, to_lon_lat
from trackminer import algorithms as tm


def make_eastbound_rows(object_id, north_m=0, start_s=0):
    """Return 80 rows of id, time, east and north, at 10 m/s and 30 s intervals."""
    return [(object_id, start_s + 30 * index, 300 * index, north_m) for index in range(80)]


def test_predict_routes_keeps_objects_current_when_one_clock_is_ahead():
    rows = [row for index in range(6) for row in make_eastbound_rows(index, north_m=500 * index)]
    rows += make_eastbound_rows(9, start_s=3600)
    object_ids, time_s, east_m, north_m = map(np.array, zip(*rows, strict=True))
    tracks = tm.make_tracks(object_ids, BASE_TIME + time_s, *to_lon_lat(east_m, north_m))

    forecast = tm.predict_routes(tracks, method="straight")

    assert len(forecast.current_tracks) >= 6
