"""Simulated animals whose home ranges are known. Positions are in metres, and times in seconds."""

import numpy as np

from support.tracks import BASE_TIME
from trackminer import algorithms as tm

HOUR_S = 3600


def compute_process_covariance(time, position_time_s, velocity_time_s=0):
    """Return the correlation matrix of an OUF process at `time`, or of OU without `velocity_time_s`."""
    lag_s = np.abs(time[:, None] - time)
    correlation = position_time_s * np.exp(-lag_s / position_time_s)
    if velocity_time_s:
        correlation -= velocity_time_s * np.exp(-lag_s / velocity_time_s)
    return correlation / (position_time_s - velocity_time_s)


def simulate_positions(rng, time, sigma_m, position_time_s, velocity_time_s=0, n_paths=None):
    """Return positions of shape (n_fixes, 2), or (n_paths, n_fixes, 2), from a stationary process."""
    correlation = compute_process_covariance(time, position_time_s, velocity_time_s)
    factor = np.linalg.cholesky(correlation + 1e-11 * np.eye(len(time)))
    shape = (len(time), 2) if n_paths is None else (n_paths, len(time), 2)
    return factor @ rng.normal(size=shape) * sigma_m


def simulate_hourly_positions(seed, n_days=20, sigma_m=500):
    """Return the hourly positions of an animal that crosses its range in three hours."""
    return simulate_positions(
        np.random.default_rng(seed), HOUR_S * np.arange(24.0 * n_days), sigma_m, 3 * HOUR_S
    )


def make_irregular_times(rng, n_fixes):
    """Return times whose intervals are exponentially distributed, with a mean of an hour."""
    return np.cumsum(1 + rng.exponential(HOUR_S, n_fixes)).round()


def make_path_tracks(*paths, time=None, **keywords):
    """Return tracks at the equator with the object ids 0, 1 and so on, by default with hourly fixes."""
    times = [HOUR_S * np.arange(len(path)) if time is None else time for path in paths]
    object_ids = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
    longitude, latitude = (np.concatenate(paths) / (111_319.5, 110_574.3)).T
    unix_time = BASE_TIME + np.concatenate(times)
    return tm.make_tracks(object_ids, unix_time, longitude, latitude, screen=False, **keywords)


def make_path_rows(object_id, path):
    """Return hourly rows of (object id, time, x, y)."""
    return [(object_id, HOUR_S * hour, x, y) for hour, (x, y) in enumerate(path)]


def compute_normal_area_km2(sigma_m, level=0.95):
    """Return the area of the circle that contains `level` of a normal distribution."""
    return -2 * np.pi * sigma_m**2 * np.log(1 - np.asarray(level)) / 1e6
