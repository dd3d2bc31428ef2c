"""Synthetic trips and helpers for the tests of track similarity and clustering.

STHD is the spatio-temporal Hausdorff distance of Jiang et al. (2021).
"""

import numpy as np

from support.tracks import make_planar_tracks, make_waypoint_rows
from trackminer.algorithms.cleaning.construction import make_tracks
from trackminer.algorithms.similarity.hausdorff import compute_sthd

_ROUTES = ([(0, 0), (9000, 0)], [(0, 0), (4500, 0), (4500, 4500)], [(0, 900), (9000, 900)])


def make_planar_trips(rows):
    """Return a planar trip for each id in `rows` of id, time, x and y."""
    tracks = make_planar_tracks(rows)
    return tracks.with_trip_ids(np.arange(len(tracks)))


def make_three_route_trips(max_trimmed_fraction=0.0, has_reversed_trips=False):
    """Return 90 noisy trips on three routes, and the route index of each.

    Each end of a trip loses a random fraction of its fixes, up to `max_trimmed_fraction`. With
    `has_reversed_trips`, every second trip runs in the opposite direction.
    """
    generator = np.random.default_rng(0)
    route_index = np.arange(90) % len(_ROUTES)
    rows = []
    for object_id, route in enumerate(route_index):
        waypoints = (np.array(_ROUTES[route]) + generator.normal(scale=50, size=2)).tolist()
        if has_reversed_trips and object_id % 2:
            waypoints.reverse()
        trip_rows = make_waypoint_rows(object_id, 0, waypoints, interval_s=15)
        start_trim, end_trim = max_trimmed_fraction * len(trip_rows) * generator.random(2)
        rows += trip_rows[int(start_trim) : len(trip_rows) - int(end_trim)]
    return make_planar_trips(rows), route_index


def make_lattice_tracks(seed, track_count):
    """Return short tracks on a coarse lattice, so that many distances tie and some are 0."""
    generator = np.random.default_rng(seed)
    templates = []
    for fix_count in generator.integers(2, 14, track_count // 2):
        time = np.cumsum(generator.choice([10, 10, 40], fix_count))
        positions = 100 * np.cumsum(generator.integers(-1, 2, (fix_count, 2)), axis=0)
        templates.append(np.column_stack([time, positions]))
    template_indices = generator.integers(0, len(templates), track_count)
    return make_planar_tracks(
        [
            (object_id, *row)
            for object_id, template_index in enumerate(template_indices)
            for row in templates[template_index]
        ]
    )


def make_flights(flight_ids, elevation_m, detour_deg=0.0):
    """Return eastbound level flights of 40 fixes, with a northward detour around the 30th fix."""
    fix_number = np.tile(np.arange(40), len(flight_ids))
    object_ids = np.repeat(flight_ids, 40)
    offset_deg = np.repeat(np.random.default_rng(0).normal(0, 0.0005, len(flight_ids)), 40)
    longitude = 10 + 0.2 * fix_number
    latitude = 50 + offset_deg + detour_deg * np.exp(-(((fix_number - 30) / 3) ** 2))
    time = 1e9 + 1e4 * object_ids + 60 * fix_number
    z = np.full(len(object_ids), elevation_m)
    return make_tracks(object_ids, time, longitude, latitude, z=z, trips=object_ids, screen=False)


def compute_sthd_matrix(windows):
    """Return the STHD of every ordered pair of the tracks in `windows`, as a square matrix."""
    rows, columns = np.indices((len(windows), len(windows))).reshape(2, -1)
    return compute_sthd(windows, rows, columns).reshape(len(windows), -1)
