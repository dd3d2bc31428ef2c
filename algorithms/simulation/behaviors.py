"""The scenario "behaviours": the ten classes of the STTCA paper (Jiang et al. 2021).

Each class travels along one of five random cubic Bézier curves, at its own speed and direction.

A scenario is one kind of simulated data, and a label is the true class of a track. STTCA is a
method that clusters tracks by route and speed.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import compute_group_index, compute_offsets, enumerate_within_runs
from ..arrays.types import FloatArray
from .base import Simulation, make_georeferenced_tracks

BEHAVIOR_AREA_SIDE_M = 10_000.0
"""The side of the square that contains the control points of the paths."""
_SAMPLING_INTERVAL_S = 10.0
"""The time between fixes."""
_N_FIXES_AT_UNIT_SPEED = 60
"""The number of fixes in a track with the relative speed 1, and the most in an outlier track."""
_MIN_OUTLIER_FIXES = 20
"""The minimum number of fixes in an outlier track."""
_POSITION_NOISE_M = 15
"""The standard deviation of the position error along each axis."""
_SPREAD_UNIT_M = 200.0
"""At a spread of 1, the standard deviation of a track's control points around those of its path."""
_N_PATHS = 5
"""The number of curves that the classes share."""
_N_REFERENCE_TRACKS = 1500
"""The total to which the counts in `_BEHAVIORS` refer. The remaining 200 tracks are outliers."""
_BEHAVIORS = np.array(
    [
        (0, 1, 0.5, 200),
        (0, 2, 0.5, 200),
        (0, 3, 0.5, 200),
        (0, -1, 0.5, 200),
        (1, 1, 0.5, 200),
        (1, 2, 0.6, 50),
        (2, 1, 0.5, 100),
        (2, -1, 0.6, 30),
        (3, 1, 0.7, 100),
        (4, 1, 0.7, 20),
    ]
)
"""A row for each class: path index, relative speed (negative if reversed), spread, track count."""
_CUBIC_BINOMIAL_COEFFICIENTS = (1, 3, 3, 1)
"""The coefficients of the four Bernstein polynomials of a cubic Bézier curve."""
_DURATION_FACTOR_RANGE = (0.965, 1.035)
"""The bounds of the random factor on the duration of each track of a class."""


def simulate_behaviors(n_tracks: int, seed: int = 0) -> Simulation:
    """Simulate `n_tracks` tracks of about 20 to 60 fixes, with the random seed `seed`.

    The label is the class, 0 to 9, or -1 for an outlier track, which has a random path of its own.
    """
    rng = np.random.default_rng(seed)
    cumulative_fractions = np.cumsum(_BEHAVIORS[:, 3]) / _N_REFERENCE_TRACKS
    track_quantiles = (np.arange(n_tracks) + 0.5) / n_tracks
    label = rng.permutation(np.searchsorted(cumulative_fractions, track_quantiles))
    is_outlier = label == len(_BEHAVIORS)
    path_index, speed, spread, _ = _BEHAVIORS[np.where(is_outlier, 0, label)].T

    control_points = _sample_control_points(rng, _N_PATHS)[path_index.astype(int)]
    control_points[is_outlier] = _sample_control_points(rng, int(is_outlier.sum()))
    is_reversed = speed < 0
    control_points[is_reversed] = control_points[is_reversed, ::-1]
    control_points += rng.normal(size=(n_tracks, 4, 2)) * (spread * _SPREAD_UNIT_M)[:, None, None]

    n_outlier_fixes = rng.integers(_MIN_OUTLIER_FIXES, _N_FIXES_AT_UNIT_SPEED + 1, n_tracks)
    duration_jitter = rng.uniform(*_DURATION_FACTOR_RANGE, n_tracks)
    n_class_fixes = np.round(_N_FIXES_AT_UNIT_SPEED // np.abs(speed) * duration_jitter)
    n_fixes = np.where(is_outlier, n_outlier_fixes, n_class_fixes).astype(int)

    track_offsets = compute_offsets(n_fixes)
    track_index = compute_group_index(track_offsets)
    index_in_track = enumerate_within_runs(track_index)
    curve_parameter = (index_in_track / (n_fixes[track_index] - 1))[:, None]
    east_north_m = rng.normal(scale=_POSITION_NOISE_M, size=(len(track_index), 2))
    for power, coefficient in enumerate(_CUBIC_BINOMIAL_COEFFICIENTS):
        east_north_m += (
            coefficient
            * curve_parameter**power
            * (1 - curve_parameter) ** (3 - power)
            * control_points[track_index, power]
        )
    tracks = make_georeferenced_tracks(
        east_north_m, _SAMPLING_INTERVAL_S * index_in_track, track_offsets
    )
    return Simulation(tracks, np.where(is_outlier, -1, label))


def _sample_control_points(rng: np.random.Generator, n_paths: int) -> FloatArray:
    """Return the control points of random cubic Bézier curves, with shape (n_paths, 4, 2).

    A curve is sampled again until its ends are at least a third of the area's side apart.
    """
    half_side_m = BEHAVIOR_AREA_SIDE_M / 2
    control_points = rng.uniform(-half_side_m, half_side_m, (n_paths, 4, 2))
    while True:
        chord_m = np.hypot(*(control_points[:, 0] - control_points[:, 3]).T)
        is_short = chord_m < BEHAVIOR_AREA_SIDE_M / 3
        if not is_short.any():
            return control_points
        control_points[is_short] = rng.uniform(-half_side_m, half_side_m, (is_short.sum(), 4, 2))
