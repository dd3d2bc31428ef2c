"""Tracks with known gaps, and shapes in the same local metres, for tests of the observation model."""

import numpy as np

from trackminer import algorithms as tm

from .tracks import make_waypoint_rows, to_lon_lat


def drop_rows(rows, start_time, end_time):
    """Return the `rows` of (object id, time, x, y) whose time is not strictly between the two times."""
    return [row for row in rows if not start_time < row[1] < end_time]


def add_noise(rows, noise_m, seed=0):
    """Return `rows` with independent Gaussian errors of `noise_m` on each axis."""
    errors = np.random.default_rng(seed).normal(0, noise_m, (len(rows), 2))
    return [
        (object_id, time, x + error[0], y + error[1])
        for (object_id, time, x, y), error in zip(rows, errors, strict=True)
    ]


def make_parked_rows(parked_s, interval_s=30):
    """Return a van that drives 6 km in 600 s, parks at (0, 0) for `parked_s`, and drives back."""
    return make_waypoint_rows("van", 0, [(6000, 0), (0, 0, parked_s), (6000, 0)], 10, interval_s)


def make_box_zones(**bounds_by_name):
    """Return a rectangular zone for each name, from (west, south, east, north) in metres."""
    rings = [
        [np.column_stack(to_lon_lat([w, e, e, w, w], [s, s, n, n, s]))]
        for w, s, e, n in bounds_by_name.values()
    ]
    return tm.Zones.of(rings, list(bounds_by_name))


def make_north_south_gate(east_m, half_length_m):
    """Return a gate across the x axis at `east_m`."""
    line = np.column_stack(to_lon_lat([east_m] * 2, [-half_length_m, half_length_m]))
    return tm.Zones.of([[line]], ["gate"])
