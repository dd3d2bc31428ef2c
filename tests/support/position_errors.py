"""Tracks with known position errors. A position is a complex number: metres east + 1j * north."""

from typing import NamedTuple

import numpy as np

from support.tracks import BASE_TIME, to_lon_lat
from trackminer import algorithms as tm

ARGOS_ERRORS_M = (250, 500, 1500, 3000, 4000, 8000)
ARGOS_CLASS_FRACTIONS = (0.1, 0.15, 0.2, 0.2, 0.1, 0.25)


class NoisyPath(NamedTuple):
    time_s: np.ndarray
    true_position_m: np.ndarray
    position_m: np.ndarray
    error_m: np.ndarray
    """The standard deviation of each position along one axis."""


def make_path_tracks(time_s, position_m, **reported_columns):
    """Return one object's track on the Earth, without outlier removal. `time_s` must ascend."""
    longitude, latitude = to_lon_lat(np.real(position_m), np.imag(position_m))
    tracks = tm.make_tracks(None, BASE_TIME + time_s, longitude, latitude, screen=False)
    return tracks.replace_columns(**reported_columns)


def sample_noise_m(rng, error_m):
    """Return a Gaussian error for each of the standard deviations `error_m`."""
    return error_m * ([1, 1j] @ rng.normal(size=(2, len(error_m))))


def sample_pass_times_s(rng, n_fixes):
    """Return the times of satellite passes about an hour apart, some of which give several fixes."""
    is_same_pass = rng.random(n_fixes) < 0.35
    interval_s = np.where(
        is_same_pass, rng.exponential(250, n_fixes), rng.lognormal(8, 0.6, n_fixes)
    )
    return np.cumsum(np.ceil(interval_s))


def make_argos_path(speed_mps, interval_s=None, n_fixes=800, seed=0):
    """Return a meandering path with Argos-like errors, sampled at passes unless `interval_s` is set."""
    rng = np.random.default_rng(seed)
    time_s = interval_s * np.arange(n_fixes) if interval_s else sample_pass_times_s(rng, n_fixes)
    step_s = np.diff(time_s, prepend=0)
    heading_rad = np.cumsum(rng.normal(0, 0.004 * np.sqrt(step_s)))
    true_position_m = np.cumsum(speed_mps * step_s * np.exp(1j * heading_rad))
    error_m = rng.choice(ARGOS_ERRORS_M, n_fixes, p=ARGOS_CLASS_FRACTIONS).astype(float)
    noise_m = sample_noise_m(rng, error_m) * np.sqrt(2 / rng.chisquare(4, n_fixes))
    return NoisyPath(time_s, true_position_m, true_position_m + noise_m, error_m)


def make_taxi_path(seed, n_fixes=1500):
    """Return a drive on a grid, sampled every 1 to 10 minutes, with runs of displaced fixes."""
    rng = np.random.default_rng(seed)
    time_s = np.cumsum(np.exp(rng.uniform(np.log(60), np.log(600), n_fixes)).round())
    turn_time_s = np.arange(0, time_s[-1] + 200, 200)
    velocity = rng.choice([0, 6, 11, 16, 25], len(turn_time_s)) * 1j ** rng.integers(
        4, size=len(turn_time_s)
    )
    true_position_m = np.interp(time_s, turn_time_s, np.cumsum(200 * velocity))
    error_m = rng.choice([8.0, 30.0, 90.0], n_fixes, p=[0.7, 0.2, 0.1])
    position_m = true_position_m + sample_noise_m(rng, error_m)
    for start in np.flatnonzero(rng.random(n_fixes) < 0.04):
        run = slice(start, start + rng.choice([1, 1, 2, 3, 6]))
        offset_m = np.exp(rng.uniform(np.log(500), np.log(30_000)))
        position_m[run] += offset_m * np.exp(2j * np.pi * rng.random())
        error_m[run] = offset_m / 3
    return NoisyPath(time_s, true_position_m, position_m, error_m)
