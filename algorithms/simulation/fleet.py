"""The scenario "fleet": vessels that follow daily routes between zones, some in pairs or convoys.

A scenario is one kind of simulated data, and a label is the true class of a track. A zone is a disk
on a regular grid, and a berth is the position in it at which a vessel stops. A group is one vessel,
a pair or a convoy.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import compute_offsets
from ..arrays.types import FloatArray, IndexArray
from ..timestamps.time_zones import DAY_S, HOUR_S
from .base import Simulation, make_georeferenced_tracks

N_FLEET_DAYS = 7
"""The number of simulated days."""
ZONE_RADIUS_M = 1500.0
"""The radius of each zone."""
FLEET_TASKS = ("patrol", "supply", "survey")
"""The values of the column `task`, which are assigned to the groups of vessels in turn."""
_N_ZONE_COLUMNS = 4
"""The number of zones from west to east."""
_N_ZONE_ROWS = 3
"""The number of zones from south to north."""
_ZONE_SPACING_M = 12_000.0
"""The distance between the centers of adjacent zones."""
_N_ZONES_PER_ROUTE = 4
"""The number of zones that a group visits every day."""
_EXTRA_ZONE_PROBABILITY = 0.15
"""The probability that a day's route includes one more zone."""
_MAX_BERTH_OFFSET_M = 300
"""The maximum offset of a stop from the center of its zone, along each axis."""
_SAMPLING_INTERVAL_S = 120.0
"""The time between fixes."""
_SPEED_MPS = 8.0
"""The speed between zones."""
_MIN_STOP_DURATION_S = 1800.0
"""The shortest stop at a berth. The longest lasts 1.5 times as long."""
_POSITION_NOISE_M = 8
"""The standard deviation of the position error along each axis."""
_MEMBER_DELAY_S = 7
"""The time offset between consecutive members of a group."""
_MEMBER_SPACING_M = 60
"""The distance between consecutive members of a group, along `_FORMATION_DIRECTION`."""
_FORMATION_DIRECTION = np.array([0.6, 0.8])
"""The unit vector, east and north, along which the members of a group line up."""


def compute_zone_centers() -> FloatArray:
    """Return the zone centers in metres east and north of the origin, with shape (n_zones, 2).

    The zones are named A, B, C and so on, in this order.
    """
    column_and_row = np.meshgrid(np.arange(_N_ZONE_COLUMNS), np.arange(_N_ZONE_ROWS))
    grid = np.stack(column_and_row, axis=-1).reshape(-1, 2)
    return (grid - grid.mean(axis=0)) * _ZONE_SPACING_M


def simulate_fleet(n_tracks: int, seed: int = 0) -> Simulation:
    """Simulate `n_tracks` vessels for `N_FLEET_DAYS` days, with the random seed `seed`.

    Each vessel visits its own sequence of four zones every day, and occasionally a fifth zone. A
    fifth of the vessels travel in pairs, and a fifth in convoys of four. Vessels that travel
    together share a label; the others have the label -1.

    The extra columns are the vessel's `task`, the `zone` that contains the fix, and the vessel's
    usual sequence of zones, `round`.
    """
    rng = np.random.default_rng(seed)
    zone_centers = compute_zone_centers()
    n_pairs = max(n_tracks // 10, int(n_tracks >= 2))
    group_sizes = [2] * n_pairs + [4] * (n_tracks // 20)
    group_sizes += [1] * (n_tracks - sum(group_sizes))
    track_times = []
    track_positions = []
    labels = []
    tasks = []
    route_names = []
    for group_index, group_size in enumerate(group_sizes):
        route = rng.choice(len(zone_centers), _N_ZONES_PER_ROUTE, replace=False)
        days = [_simulate_day(rng, zone_centers, route, day) for day in range(N_FLEET_DAYS)]
        elapsed_s, positions = (np.concatenate(column) for column in zip(*days, strict=True))
        for member_index in range(group_size):
            track_times.append(elapsed_s + _MEMBER_DELAY_S * member_index)
            formation_offset_m = _MEMBER_SPACING_M * member_index * _FORMATION_DIRECTION
            noise_m = rng.normal(scale=_POSITION_NOISE_M, size=positions.shape)
            track_positions.append(positions + formation_offset_m + noise_m)
            labels.append(group_index if group_size > 1 else -1)
            tasks.append(FLEET_TASKS[group_index % len(FLEET_TASKS)])
            route_names.append("-".join(map(_get_zone_name, route)))
    n_fixes = [len(times) for times in track_times]
    east_north_m = np.concatenate(track_positions)
    zone_names = np.full(len(east_north_m), None, dtype=object)
    for zone_index, center in enumerate(zone_centers):
        is_in_zone = np.hypot(*(east_north_m - center).T) <= ZONE_RADIUS_M
        zone_names[is_in_zone] = _get_zone_name(zone_index)
    extra_columns = {
        "task": np.repeat(np.array(tasks, dtype=object), n_fixes),
        "zone": zone_names,
        "round": np.repeat(np.array(route_names, dtype=object), n_fixes),
    }
    tracks = make_georeferenced_tracks(
        east_north_m, np.concatenate(track_times), compute_offsets(n_fixes)
    )
    return Simulation(tracks, np.array(labels), extra_columns)


def _get_zone_name(zone_index: int) -> str:
    """Return the letter that names the zone at `zone_index`."""
    return chr(ord("A") + zone_index)


def _simulate_day(
    rng: np.random.Generator, zone_centers: FloatArray, route: IndexArray, day: int
) -> tuple[FloatArray, FloatArray]:
    """Return the noise-free fixes of one day along `route`, a sequence of zone indices.

    The results are the seconds since the start of the simulation, with shape (n_fixes,), and the
    metres east and north, with shape (n_fixes, 2). The day starts between 04:00 and 11:00.
    """
    if rng.random() < _EXTRA_ZONE_PROBABILITY:
        extra_zone_index = rng.choice(np.setdiff1d(np.arange(len(zone_centers)), route))
        route = np.insert(route, rng.integers(1, _N_ZONES_PER_ROUTE), extra_zone_index)
    berth_offsets_m = rng.uniform(-_MAX_BERTH_OFFSET_M, _MAX_BERTH_OFFSET_M, (len(route), 2))
    # Each berth is a waypoint twice, so the segments alternate between a stop and a trip.
    waypoints = np.repeat(zone_centers[route] + berth_offsets_m, 2, axis=0)
    segment_s = np.hypot(*np.diff(waypoints, axis=0).T) / _SPEED_MPS
    segment_s[::2] = _MIN_STOP_DURATION_S * rng.uniform(1, 1.5, len(route))
    start_s = day * DAY_S + round(rng.uniform(4, 11) * HOUR_S)
    waypoint_times_s = start_s + np.append(0, np.cumsum(segment_s))
    elapsed_s = np.arange(waypoint_times_s[0], waypoint_times_s[-1], _SAMPLING_INTERVAL_S)
    coordinates = [np.interp(elapsed_s, waypoint_times_s, axis) for axis in waypoints.T]
    return elapsed_s, np.column_stack(coordinates)
