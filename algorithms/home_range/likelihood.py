"""The restricted likelihood of an OUF process for each series of fixes, and its derivatives.

A series is one object's fixes in order of time, in coordinates in which its movement is isotropic.
`ouf_process` defines the OU-foraging (OUF) process, and its limit, the Ornstein-Uhlenbeck (OU) process.

A series has four parameters, all natural logarithms: of the sum of the timescales of position and
velocity, of their *balance*, of the variance of the errors, and of the variance of the process. The
balance is the product of the timescales divided by their squared sum. It runs from 0 for OU to 1/4 for
equal timescales, and the likelihood is smooth up to that bound.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.types import FloatArray
from .ouf_process import CovarianceFactor
from .series import FixSeries

TIMESCALE, BALANCE, ERROR, PROCESS = range(4)
"""The indices of the parameters."""
_DIFFERENCE_STEP = 1e-3
"""The change of a parameter in a finite difference."""


def decode_parameters(parameters: FloatArray) -> FloatArray:
    """Return the timescales of position and velocity and the two variances, with shape (4, n_series)."""
    sum_s, balance, error_m2, process_m2 = np.exp(parameters).T
    position_fraction = 0.5 + np.sqrt(0.25 - balance)
    return np.array(
        [sum_s * position_fraction, sum_s * balance / position_fraction, error_m2, process_m2]
    )


class Innovations(NamedTuple):
    """The errors of predicting each fix from the earlier ones, under a process of variance 1."""

    factor: CovarianceFactor
    """The covariance of the fixes."""
    residuals_m: FloatArray
    """Shape (2, n_fixes): the standardized errors along both axes."""
    squares_m2: FloatArray
    """Shape (n_series,): their sum of squares."""
    log_determinant: FloatArray
    """Shape (n_series,): that of the covariance of one axis, with the term for the unknown mean."""


class Likelihood:
    """The restricted likelihood of some series, as a function of their parameters."""

    def __init__(self, series: FixSeries) -> None:
        self.series = series
        self.values = np.vstack([series.center_positions().T, np.ones(len(series.fixes))])
        self.n_values = 2 * (series.fix_counts - 1)
        # A few huge errors must not determine the unit, so the mean is that of the precisions.
        self.max_error_m2 = series.fix_counts / series.sum_by_series(series.fixes.max_error_m**-2)
        self.relative_error_variance = series.fixes.max_error_m**2 / series.repeat_for_fixes(
            self.max_error_m2
        )

    def compute_innovations(self, parameters: FloatArray) -> Innovations:
        """Return the innovations at `parameters`, of shape (n_series, 4), around the best mean."""
        series = self.series
        position_time_s, velocity_time_s, error_m2, process_m2 = decode_parameters(parameters)
        factor = CovarianceFactor.from_process(
            series.elapsed_s,
            series.repeat_for_fixes(1 / position_time_s),
            series.repeat_for_fixes(1 / velocity_time_s - 1 / position_time_s),
            series.repeat_for_fixes(error_m2 / process_m2) * self.relative_error_variance,
        )
        whitened = factor.whiten_rows(self.values)
        products = np.add.reduceat(whitened * whitened[2], series.offsets[:-1], axis=1)
        mean_m = np.repeat(products[:2] / products[2], series.fix_counts, axis=1)
        residuals_m = whitened[:2] - mean_m * whitened[2]
        return Innovations(
            factor,
            residuals_m,
            series.sum_by_series(residuals_m[0] ** 2 + residuals_m[1] ** 2),
            2 * series.sum_by_series(np.log(factor.innovation_sigma)) + np.log(products[2]),
        )

    def compute_log_likelihood(
        self, innovations: Innovations, parameters: FloatArray
    ) -> FloatArray:
        """Return the log-likelihood of each series, whose `innovations` are those at `parameters`."""
        log_variance = parameters[:, PROCESS]
        deviance = self.n_values * log_variance + innovations.squares_m2 * np.exp(-log_variance)
        return -deviance / 2 - innovations.log_determinant

    def compute_derivatives(
        self, parameters: FloatArray, base: Innovations, indices: list[int]
    ) -> tuple[FloatArray, FloatArray]:
        """Return the gradient (n_series, 4) and the Fisher information (n_series, 4, 4).

        `base` holds the innovations at `parameters`. A timescale that is not in `indices` has zeros.
        """
        series = self.series
        process_m2 = np.exp(parameters[:, PROCESS])
        log_likelihood = self.compute_log_likelihood(base, parameters)
        gradient = np.zeros((len(series), 4))
        information = np.zeros((len(series), 4, 4))
        # Until the end, the last parameter scales both variances, which has closed forms.
        gradient[:, PROCESS] = (base.squares_m2 / process_m2 - self.n_values) / 2
        information[:, PROCESS, PROCESS] = series.fix_counts
        derivatives = {}
        for index in indices:
            shifted = self.compute_innovations(parameters + _DIFFERENCE_STEP * np.eye(4)[index])
            change = self.compute_log_likelihood(shifted, parameters) - log_likelihood
            gradient[:, index] = change / _DIFFERENCE_STEP
            # The information sums products of the derivatives of each fix's log variance, and of
            # its two prediction errors in standard deviations.
            sigma_ratio = shifted.factor.innovation_sigma / base.factor.innovation_sigma
            log_variance_slope = (sigma_ratio - 1) * (2 / _DIFFERENCE_STEP)
            residual_slope_m = (
                shifted.residuals_m * sigma_ratio - base.residuals_m
            ) / _DIFFERENCE_STEP
            derivatives[index] = (log_variance_slope, residual_slope_m)
            information[:, PROCESS, index] = series.sum_by_series(log_variance_slope)
            information[:, index, PROCESS] = information[:, PROCESS, index]
            for other, (other_log_variance_slope, other_residual_slope_m) in derivatives.items():
                products_m2 = np.einsum("af,af->f", residual_slope_m, other_residual_slope_m)
                information[:, other, index] = series.sum_by_series(products_m2) / process_m2
                information[:, other, index] += series.sum_by_series(
                    log_variance_slope * other_log_variance_slope
                )
                information[:, index, other] = information[:, other, index]
            # A forward difference is the gradient half a step ahead.
            gradient[:, index] += information[:, index, index] * _DIFFERENCE_STEP / 2
        basis = np.eye(4)
        basis[ERROR, PROCESS] = -1
        return gradient @ basis, basis.T @ information @ basis
