"""Generated fleets for the tests of outages.

Fixes are arrays with the rows (object id, seconds after `BASE_TIME`, metres east, metres north).
"""

import numpy as np

from .tracks import make_geographic_tracks

INTERVAL_S = 60


def make_fleet_fixes(n_objects, duration_s=6 * 3600, speed_mps=2.0, width_m=60_000, seed=0):
    """Return objects that each circle 1 km around a random center, with unsynchronized fixes."""
    rng = np.random.default_rng(seed)
    object_id, time_s = np.meshgrid(np.arange(n_objects), np.arange(0.0, duration_s, INTERVAL_S))
    object_id = object_id.ravel()
    time_s = time_s.ravel() + rng.integers(0, INTERVAL_S, n_objects)[object_id]
    angle = speed_mps * time_s / 1000 + object_id
    center_m = rng.uniform(0, width_m, (n_objects, 2))[object_id]
    position_m = center_m + 1000 * np.column_stack([np.cos(angle), np.sin(angle)])
    return np.column_stack([object_id, time_s, position_m + rng.normal(0, 3, position_m.shape)])


def make_transit_fixes(n_objects, headway_s, length_m=60_000, speed_mps=6.0, seed=0):
    """Return objects that cross the coverage area along one lane, on average `headway_s` apart."""
    rng = np.random.default_rng(seed)
    object_id, elapsed_s = np.meshgrid(
        np.arange(n_objects), np.arange(0.0, length_m / speed_mps, INTERVAL_S)
    )
    object_id, elapsed_s = object_id.ravel(), elapsed_s.ravel()
    start_s = np.cumsum(rng.exponential(headway_s, n_objects)).round()[object_id]
    north_m = rng.normal(0, 500, n_objects)[object_id]
    return np.column_stack([object_id, start_s + elapsed_s, speed_mps * elapsed_s, north_m])


def mark_period(fixes, start_s, end_s):
    """Return whether each of `fixes` is strictly between the two times."""
    return (fixes[:, 1] > start_s) & (fixes[:, 1] < end_s)


def mark_disk(fixes, center_m, radius_m):
    """Return whether each of `fixes` is within `radius_m` of `center_m`."""
    return np.hypot(*(fixes[:, 2:] - center_m).T) < radius_m


def make_tracks_without(fixes, is_removed):
    """Return the tracks of those `fixes` that `is_removed` does not mark."""
    return make_geographic_tracks(fixes[~is_removed].tolist())
