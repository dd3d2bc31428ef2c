"""An adaptive Kalman smoother for a constant-velocity model with white-noise acceleration.

All fixes are solved at once, as the banded system of a cubic smoothing spline (Reinsch 1967), which
gives the same positions as the Rauch-Tung-Striebel recursion. The process noise variance is estimated
for each step, so that the result is stationary during stays and still follows sharp turns.

Positions are in standard deviations of the measurement noise, and times are in typical sampling
intervals. The process variance is thus relative to the measurement variance, per typical interval.

`Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import concatenate_ranges, dot, partition_by_cost
from ..arrays.types import FloatArray, PointArray
from ..data.tracks import Tracks
from ..parallel import map_in_threads
from ..progress import ProgressCallback, discard_progress

_N_ITERATIONS = 6
"""The number of updates of the process variance."""
_INITIAL_PROCESS_VARIANCE = 0.3
_MIN_PROCESS_VARIANCE = 1e-5
_MAX_PROCESS_VARIANCE = 1e4
_VARIANCE_WINDOW_STEPS = 5
"""The number of consecutive steps over which the process variance is estimated."""
_MIN_NORMALIZED_INTERVAL = 1e-3
"""Shorter steps are lengthened to this fraction of the typical interval."""
_RELATIVE_ERROR_RANGE = (0.01, 100.0)
"""The bounds of a fix's error relative to the noise, which keep the system well conditioned."""
_DEGREES_OF_FREEDOM_FACTOR = 1.5
"""Inflates the degrees of freedom, so that measurement noise is not mistaken for acceleration."""


@dataclass(frozen=True)
class SplineSmoother:
    """The smoothing problem for the concatenated fixes of one or more tracks."""

    points: PointArray
    """Shape (n_fixes, n_axes): the positions, in standard deviations of the measurement noise."""
    normalized_interval: FloatArray
    """Shape (n_fixes,): the time to the next fix in typical intervals; infinite at a track's end."""
    measurement_variance: FloatArray
    """Shape (n_fixes,): the variance of each position's error, relative to that of the noise."""

    def solve_spline(self, process_variance: FloatArray) -> tuple[PointArray, PointArray]:
        """Solve Reinsch's system `(R + Q.T @ V @ Q) @ coefficients = Q.T @ points`.

        Q takes second divided differences. The tridiagonal R is scaled by `process_variance`, and
        the diagonal V is `measurement_variance`.

        Parameters
        ----------
        process_variance : ndarray of float, shape (n_fixes,)
            The process variance of the step after each fix.

        Returns
        -------
        smoothed_points : ndarray of float, shape (n_fixes, n_axes)
            The positions on the spline, `points - V @ Q @ coefficients`.
        coefficients : ndarray of float, shape (n_fixes, n_axes)
            The spline's acceleration at each fix, divided by the process variance.
        """
        from scipy.linalg import solveh_banded

        interval = self.normalized_interval
        has_next_fix = np.isfinite(interval)
        is_interior = has_next_fix & np.roll(has_next_fix, 1)
        # The three nonzero entries of each fix's column of Q. They are 0 at the ends of a track.
        next_weight = is_interior / interval
        previous_weight = is_interior * np.roll(1 / interval, 1)
        center_weight = -(previous_weight + next_weight)
        step_variance = process_variance * np.where(has_next_fix, interval, 0)
        variance = self.measurement_variance
        next_variance = np.roll(variance, -1)
        # The main diagonal and the two subdiagonals of the symmetric matrix.
        bands = np.zeros((3, len(interval)))
        bands[0] = np.where(
            is_interior,
            previous_weight**2 * np.roll(variance, 1)
            + center_weight**2 * variance
            + next_weight**2 * next_variance
            + (np.roll(step_variance, 1) + step_variance) / 3,
            1,
        )
        bands[1] = (
            variance * center_weight * np.roll(previous_weight, -1)
            + next_variance * next_weight * np.roll(center_weight, -1)
            + step_variance / 6 * (is_interior & np.roll(is_interior, -1))
        )
        bands[2] = next_variance * next_weight * np.roll(previous_weight, -2)
        step_vectors = np.roll(self.points, -1, axis=0) - self.points
        velocity_change = next_weight[:, None] * step_vectors
        velocity_change -= previous_weight[:, None] * np.roll(step_vectors, 1, axis=0)
        coefficients = solveh_banded(bands, velocity_change, lower=True, check_finite=False)
        residuals = (
            center_weight[:, None] * coefficients
            + np.roll(previous_weight[:, None] * coefficients, -1, axis=0)
            + np.roll(next_weight[:, None] * coefficients, 1, axis=0)
        )
        return self.points - variance[:, None] * residuals, coefficients

    def smooth_points(self) -> PointArray:
        """Estimate the process variance of each step, and return the smoothed `points`."""
        from scipy.ndimage import uniform_filter1d

        interval = np.where(np.isfinite(self.normalized_interval), self.normalized_interval, 0)
        process_variance = np.full(len(interval), _INITIAL_PROCESS_VARIANCE)
        for _ in range(_N_ITERATIONS):
            coefficients = self.solve_spline(process_variance)[1]
            next_coefficients = np.roll(coefficients, -1, axis=0)
            # The integral of the squared acceleration, which is linear within each step.
            energy = (
                process_variance**2
                * interval
                * (
                    dot(coefficients, coefficients + next_coefficients)
                    + dot(next_coefficients, next_coefficients)
                )
                / 3
            )
            # MacKay's update: the energy divided by its effective degrees of freedom (dof). Those
            # saturate at 1 per step and axis, and there are two horizontal axes.
            dof = interval * process_variance**0.25 / np.sqrt(8)
            dof = 2 * _DEGREES_OF_FREEDOM_FACTOR * dof / (1 + dof**4) ** 0.25
            process_variance = np.clip(
                uniform_filter1d(energy, _VARIANCE_WINDOW_STEPS)
                / np.maximum(uniform_filter1d(dof, _VARIANCE_WINDOW_STEPS), 1e-9),
                _MIN_PROCESS_VARIANCE,
                _MAX_PROCESS_VARIANCE,
            )
        return self.solve_spline(process_variance)[0]


def compute_smoothed_points(
    tracks: Tracks,
    noise_m: FloatArray,
    relative_error: FloatArray,
    interval_s: FloatArray,
    progress: ProgressCallback = discard_progress,
) -> PointArray:
    """Return the smoothed position of each fix.

    Parameters
    ----------
    tracks : Tracks
        Tracks without gaps. A track with no noise or with fewer than three fixes is unchanged.
    noise_m : ndarray of float, shape (n_tracks,)
        The standard deviation of the measurement noise along one axis.
    relative_error : ndarray of float, shape (n_fixes,)
        The error of each fix, as a multiple of its track's `noise_m`.
    interval_s : ndarray of float, shape (n_tracks,)
        The typical sampling interval.
    progress : callable
        Called with the completed fraction.

    Returns
    -------
    ndarray of float, shape (n_fixes, 3)
        Cartesian positions in meters.
    """
    smoothed_points = tracks.points.copy()
    noisy_track_index = np.flatnonzero((noise_m > 0) & (tracks.n_fixes_per_track > 2))

    def smooth_tracks(batch: slice) -> None:
        """Write the positions of the tracks `noisy_track_index[batch]` to `smoothed_points`."""
        fix_index = concatenate_ranges(
            tracks.first_fix_index[noisy_track_index[batch]],
            tracks.last_fix_index[noisy_track_index[batch]] + 1,
        )
        track_index = tracks.track[fix_index]
        origin = tracks.points[tracks.first_fix_index[track_index]]
        scale_m = noise_m[track_index, None]
        normalized_interval = np.maximum(
            tracks.step_s[fix_index] / interval_s[track_index], _MIN_NORMALIZED_INTERVAL
        )
        smoother = SplineSmoother(
            (tracks.points[fix_index] - origin) / scale_m,
            normalized_interval,
            np.clip(relative_error[fix_index], *_RELATIVE_ERROR_RANGE) ** 2,
        )
        smoothed_points[fix_index] = origin + scale_m * smoother.smooth_points()

    batches = partition_by_cost(tracks.n_fixes_per_track[noisy_track_index], 30_000)
    list(map_in_threads(smooth_tracks, batches, progress))
    return smoothed_points
