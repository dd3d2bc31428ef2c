"""Generated traffic for the watch list: a 30 km canal, with an anchorage at its east end.

A row is (object id, seconds after `BASE_TIME`, metres east, metres north). A waypoint is (metres
east, metres north), with an optional stop duration in seconds. All normal traffic is eastbound.
"""

from functools import cache

import numpy as np

from trackminer import algorithms as tm

from .tracks import BASE_TIME, make_waypoint_rows, to_lon_lat

HOUR_S = 3600
DAY_S = 86_400
SAMPLING_INTERVAL_S = 60
NORMAL_SPEED_MPS = 5
VOYAGE_START_S = 40 * DAY_S
"""The start of the scored voyages, which is after all training data."""
CANAL_END = (30_000, 0, HOUR_S)
NORMAL_WAYPOINTS = [(0, 0), CANAL_END]


def make_canal_tracks(rows, is_planar=False, **columns):
    """Return screened tracks from `rows`, with 8 m of seeded position noise."""
    object_ids, time_s, east_m, north_m = map(np.array, zip(*rows, strict=True))
    noise_m = np.random.default_rng(0).normal(scale=8, size=(2, len(rows)))
    east_m, north_m = np.array([east_m, north_m]) + noise_m
    time = BASE_TIME + time_s
    if is_planar:
        return tm.make_tracks(object_ids, time, east_m, north_m, space=tm.PLANE, **columns)
    return tm.make_tracks(object_ids, time, *to_lon_lat(east_m, north_m), **columns)


def make_normal_traffic(n_voyages=60, first_object_id=0, lane_north_m=0):
    """Return the rows of voyages that start three hours apart, with varied offsets and speeds."""
    rng = np.random.default_rng(first_object_id)
    rows = []
    for object_id in range(first_object_id, first_object_id + n_voyages):
        north_m = lane_north_m + rng.normal(scale=25)
        speed_mps = NORMAL_SPEED_MPS * rng.uniform(0.9, 1.1)
        waypoints = [(0, north_m), (30_000, north_m, HOUR_S)]
        start_s = object_id * 3 * HOUR_S
        rows += make_waypoint_rows(object_id, start_s, waypoints, speed_mps, SAMPLING_INTERVAL_S)
    return rows


def make_voyage(waypoints, object_id=900):
    return make_waypoint_rows(
        object_id, VOYAGE_START_S, waypoints, NORMAL_SPEED_MPS, SAMPLING_INTERVAL_S
    )


def make_voyage_with_detour():
    return make_voyage(
        [(0, 0), (12_000, 0), (13_000, 1500), (17_000, 1500), (18_000, 0), CANAL_END]
    )


def make_voyage_with_speed_change(speed_factor):
    """Return a voyage whose speed is multiplied by `speed_factor` from 12 to 18 km."""
    rows = []
    for object_id, time_s, east_m, north_m in make_voyage(NORMAL_WAYPOINTS):
        delay_s = (1 / speed_factor - 1) * np.clip(time_s - VOYAGE_START_S - 2400, 0, 1200)
        rows.append((object_id, time_s + delay_s, east_m, north_m))
    return rows


def make_voyage_with_stop():
    return make_voyage([(0, 0), (15_000, 0, 2 * HOUR_S), CANAL_END])


def make_voyage_with_gap():
    return [
        (object_id, time_s, east_m, north_m)
        for object_id, time_s, east_m, north_m in make_voyage(NORMAL_WAYPOINTS)
        if not 12_000 < east_m < 18_000
    ]


def make_voyage_with_outliers():
    """Return a voyage with three consecutive fixes that are displaced by 40 km."""
    rows = make_voyage(NORMAL_WAYPOINTS)
    for fix_index in range(40, 43):
        object_id, time_s, east_m, north_m = rows[fix_index]
        rows[fix_index] = (object_id, time_s, east_m, north_m + 40_000)
    return rows


def make_voyage_with_loop():
    """Return a voyage with one full turn of 400 m radius, at 15 km."""
    angles = np.linspace(0, 2 * np.pi, 24)
    loop = zip(15_000 + 400 * np.sin(angles), 400 * (1 - np.cos(angles)), strict=True)
    return make_voyage([(0, 0), *loop, CANAL_END])


@cache
def fit_canal_model():
    """Return a model of `make_normal_traffic()`. It is shared, so a test must not update it."""
    return tm.WatchModel().fit(make_canal_tracks(make_normal_traffic()))
