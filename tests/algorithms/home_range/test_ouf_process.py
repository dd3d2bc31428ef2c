"""Tests of the banded factorization of the OUF covariance, against dense linear algebra."""

import numpy as np
import pytest
from scipy.linalg import block_diag

from support.ranges import compute_process_covariance, make_irregular_times
from trackminer.algorithms.home_range.ouf_process import CovarianceFactor


@pytest.mark.parametrize("velocity_time_s", [1e-3, 900, 30_000])
@pytest.mark.parametrize("max_error_variance", [1e-6, 0.5])
def test_covariance_factor_matches_dense_matrix_of_independent_series(
    velocity_time_s, max_error_variance
):
    rng = np.random.default_rng(0)
    times = [make_irregular_times(rng, n_fixes) for n_fixes in (30, 1, 12)]
    error_variance = rng.uniform(0.1, 1, 43) * max_error_variance
    blocks = [compute_process_covariance(time, 40_000, velocity_time_s) for time in times]
    covariance = block_diag(*blocks) + np.diag(error_variance)
    values = rng.normal(size=(2, 43))
    expected_factor = np.linalg.cholesky(covariance)

    factor = CovarianceFactor.from_process(
        np.concatenate([np.diff(time, prepend=-np.inf) for time in times]),
        np.full(43, 1 / 40_000),
        np.full(43, 1 / velocity_time_s - 1 / 40_000),
        error_variance,
    )

    assert factor.innovation_sigma == pytest.approx(expected_factor.diagonal(), rel=1e-5)
    assert factor.solve_whitened_rows(factor.whiten_rows(values)) == pytest.approx(
        np.linalg.solve(covariance, values.T).T, rel=1e-4
    )
