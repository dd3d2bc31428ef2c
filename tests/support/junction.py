"""Trips along a road that runs 6 km east to a junction, and then 9 km north or south."""

import numpy as np

from support.tracks import make_geographic_tracks, make_waypoint_rows

NORTH_WAYPOINTS = [(0, 0), (6000, 0), (6000, 9000)]
SOUTH_WAYPOINTS = [(0, 0), (6000, 0), (6000, -9000)]
DEPARTURE_INTERVAL_S = 3000


def make_junction_tracks(n_north=15, n_south=5):
    """Return one trip at 10 m/s per object, with the two branches in a seeded random order."""
    is_northbound = np.random.default_rng(0).permutation([True] * n_north + [False] * n_south)
    rows = []
    for object_id, is_north in enumerate(is_northbound):
        waypoints = NORTH_WAYPOINTS if is_north else SOUTH_WAYPOINTS
        rows += make_waypoint_rows(object_id, DEPARTURE_INTERVAL_S * object_id, waypoints)
    return make_geographic_tracks(rows)


def make_northbound_rows(n_trips=12):
    """Return the rows of `n_trips` trips that all take the north branch."""
    return [
        row
        for object_id in range(n_trips)
        for row in make_waypoint_rows(object_id, DEPARTURE_INTERVAL_S * object_id, NORTH_WAYPOINTS)
    ]
