"""The online updates of a quantile regression."""

import numpy as np
import pytest

from trackminer.algorithms.stats.quantile_regression import OnlineQuantileRegression


def test_adapt_to_coverage_converges_to_quantile_of_biased_targets():
    regression = OnlineQuantileRegression(0.8)
    features = np.zeros((1000, 1))
    target = np.linspace(2, 3, 1000)

    for _ in range(50):
        regression = regression.adapt_to_coverage(target > regression.predict(features))

    assert regression.shift == pytest.approx(2.8, abs=0.01)


def test_adapt_to_residuals_applies_half_of_shift_after_60_cases():
    regression = OnlineQuantileRegression(0.8)

    for _ in range(2):
        regression = regression.adapt_to_residuals(np.zeros((30, 1)), np.full(30, 4.0), np.ones(30))

    assert regression.predict(np.zeros((1, 1))).tolist() == [2.0]
