"""The Ornstein-Uhlenbeck foraging (OUF) process (Fleming et al. 2014), observed with errors.

Each axis is a stationary Gaussian process. Its position decorrelates at the rate `position_rate`,
and its velocity at the higher rate `position_rate + rate_difference`, both per second. As the
difference grows, it becomes the Ornstein-Uhlenbeck (OU) process. Variances are relative to that of
the process.

Subtracting from each fix a combination of the two before it leaves values whose covariance matrix
has five diagonals. Its Cholesky factor gives the exact likelihood in linear time, for any sampling
times and for many independent series at once.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.types import FloatArray

_ROUNDING_MARGIN = 1e-14
"""The fraction of the cancelling terms that is added to a variance, so that it stays positive."""
_MAX_EXPONENT = 100.0
"""The limit on a decay exponent. Smaller results would be slow subnormal numbers in later products."""


def compute_autocorrelation(
    lag_s: FloatArray, position_rate: FloatArray, rate_difference: FloatArray
) -> FloatArray:
    """Return the correlation between two positions that are `lag_s` apart."""
    memory_s = -np.expm1(-rate_difference * lag_s) / rate_difference
    return np.exp(-position_rate * lag_s) * (1 + position_rate * memory_s)


@dataclass(frozen=True)
class CovarianceFactor:
    """A factorization of the covariance matrix of the fixes. Arrays have one column for each fix."""

    lag_1_weight: FloatArray
    """The coefficient of the previous fix in the filter that makes the matrix banded."""
    lag_2_weight: FloatArray
    """The coefficient of the fix before that."""
    cholesky_bands: FloatArray
    """Shape (3, n_fixes): the lower Cholesky factor of the banded matrix, in LAPACK's storage."""

    @classmethod
    def from_process(
        cls,
        elapsed_s: FloatArray,
        position_rate: FloatArray,
        rate_difference: FloatArray,
        error_variance: FloatArray,
    ) -> CovarianceFactor:
        """Factorize the covariance of fixes. Each argument has one value for each fix.

        `elapsed_s` is the time since the previous fix, and is infinite where a series starts.
        """
        from scipy.linalg import cholesky_banded

        velocity_rate = position_rate + rate_difference
        velocity_variance = position_rate * velocity_rate
        decay = np.exp(-np.minimum(position_rate * elapsed_s, _MAX_EXPONENT))
        decay *= np.isfinite(elapsed_s)
        velocity_loss = -np.expm1(-np.minimum(rate_difference * elapsed_s, _MAX_EXPONENT))
        memory_s = velocity_loss / rate_difference
        # position = position_gain * previous position + velocity_gain * previous velocity + noise
        velocity_gain = decay * memory_s
        position_gain = decay + position_rate * velocity_gain
        # velocity = current_slope * position - previous_slope * previous position + other noise
        current_slope = 1 / memory_s - velocity_rate
        previous_slope = decay * (1 - velocity_loss) / memory_s
        position_noise = (
            1 + _ROUNDING_MARGIN - position_gain**2 - velocity_variance * velocity_gain**2
        )
        velocity_noise = velocity_variance + (1 + _ROUNDING_MARGIN) * current_slope**2
        velocity_noise -= previous_slope**2
        noise_covariance = previous_slope * position_gain - current_slope

        lag_1_weight = -position_gain
        lag_1_weight[1:] -= velocity_gain[1:] * current_slope[:-1]
        lag_2_weight = np.zeros(len(elapsed_s))
        lag_2_weight[1:] = velocity_gain[1:] * previous_slope[:-1]
        lag_1_error = lag_1_weight[1:] * error_variance[:-1]
        lag_2_error = lag_2_weight[2:] * error_variance[:-2]
        diagonal = position_noise + error_variance
        diagonal[1:] += (
            velocity_gain[1:] ** 2 * velocity_noise[:-1] + lag_1_weight[1:] * lag_1_error
        )
        diagonal[2:] += lag_2_weight[2:] * lag_2_error
        subdiagonal = velocity_gain[1:] * noise_covariance[:-1] + lag_1_error
        subdiagonal[1:] += lag_2_weight[2:] * lag_1_error[:-1]
        bands = np.zeros((3, len(elapsed_s)), order="F")
        bands[0] = diagonal
        bands[1, :-1] = subdiagonal
        bands[2, :-2] = lag_2_error
        cholesky_bands = cholesky_banded(bands, overwrite_ab=True, lower=True, check_finite=False)
        return cls(lag_1_weight, lag_2_weight, cholesky_bands)

    @property
    def innovation_sigma(self) -> FloatArray:
        """The standard deviation of each fix, given the earlier fixes of its series."""
        return self.cholesky_bands[0]

    def whiten_rows(self, values: FloatArray) -> FloatArray:
        """Return the standardized prediction errors of each row of `values`: (n_rows, n_fixes)."""
        from scipy.linalg.lapack import dtbtrs

        filtered = values.copy()
        filtered[:, 1:] += self.lag_1_weight[1:] * values[:, :-1]
        filtered[:, 2:] += self.lag_2_weight[2:] * values[:, :-2]
        return dtbtrs(self.cholesky_bands, filtered.T, "L", overwrite_b=True)[0].T

    def solve_whitened_rows(self, whitened: FloatArray) -> FloatArray:
        """Return the inverse covariance times the rows of which `whitened` is `whiten_rows`."""
        from scipy.linalg.lapack import dtbtrs

        filtered = dtbtrs(self.cholesky_bands, whitened.T, "L", "T")[0].T
        solution = filtered.copy()
        solution[:, :-1] += self.lag_1_weight[1:] * filtered[:, 1:]
        solution[:, :-2] += self.lag_2_weight[2:] * filtered[:, 2:]
        return solution
