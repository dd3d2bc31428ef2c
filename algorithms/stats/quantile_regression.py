"""Linear quantile regression with calibrated coverage, for prediction intervals.

A case is one observation: a row of features and its target value. An episode is a group of
correlated cases, such as those of one trip. Coverage is the fraction of the targets that are at
most the predicted quantile. The shift is a constant that is added to all predictions to correct it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.types import BoolArray, FloatArray
from .quantiles import compute_weighted_quantile

_MIN_CASE_COUNT = 10
"""With fewer cases, nothing is fitted."""
_MIN_CASES_PER_FEATURE = 5
"""With fewer cases for each feature, only the intercept is fitted."""
_N_FOLDS = 4
"""The number of cross-validation folds."""
_TAIL_SHRINKAGE_EPISODE_COUNT = 10
"""The tail probability beyond the fitted quantile shrinks by the fraction `this / n_episodes`."""
_MAX_TAIL_SHRINKAGE = 0.7
"""The upper bound of that fraction."""
_L2_PENALTY = 3
"""The ridge penalty on the slopes."""
_N_ITERATIONS = 20
"""The number of iterations of reweighted least squares."""
_MIN_ABSOLUTE_RESIDUAL = 0.02
"""Bounds the weights of the reweighted least squares, which are inverse to the residuals."""
_COVERAGE_GAIN = 1.5
"""The change of the shift per unit of coverage error in a large batch."""
_HALF_GAIN_BATCH_SIZE = 20
"""A batch of this many cases gets half of `_COVERAGE_GAIN`."""
_MAX_RESIDUAL_COUNT = 2000
"""The number of most recent residuals that are retained."""
_RESIDUAL_DECAY_COUNT = 1000
"""A residual's weight falls by a factor of e after this many later residuals."""
_HALF_SHIFT_RESIDUAL_COUNT = 60
"""With this many residuals, the shift is half of their quantile."""


@dataclass(frozen=True)
class QuantileRegression:
    """A linear model of a conditional quantile. The default instance predicts zero."""

    slopes: FloatArray | None = None
    """Shape (n_features,), or None if there were too few cases to fit slopes."""
    intercept: float = 0.0
    """Zero if there were too few cases to fit anything."""

    @classmethod
    def fit(
        cls,
        features: FloatArray,
        target: FloatArray,
        weights: FloatArray,
        quantile: float,
        n_episodes: int,
    ) -> QuantileRegression:
        """Fit the model by cross-validation over consecutive blocks of cases.

        The intercept is calibrated on out-of-fold residuals, because in-sample residuals would
        overstate the coverage.

        Parameters
        ----------
        features : array of shape (n_cases, n_features)
            The cases, in time order.
        target, weights : array of shape (n_cases,)
            The outcome and the sample weight of each case.
        quantile : float
            The quantile to predict, from 0 to 1.
        n_episodes : int
            The number of independent groups, such as trips, that the cases come from. Few episodes
            shrink the slopes and move the quantile further into its tail, because the next episode
            may differ from all of them.
        """
        n_cases, n_features = features.shape
        if n_cases < _MIN_CASE_COUNT:
            return cls()
        tail_shrinkage = min(_TAIL_SHRINKAGE_EPISODE_COUNT / n_episodes, _MAX_TAIL_SHRINKAGE)
        signed_tail = float(quantile > 0.5) - quantile
        adjusted_quantile = quantile + tail_shrinkage * signed_tail * (quantile != 0.5)
        if n_cases < _MIN_CASES_PER_FEATURE * n_features:
            return cls(
                intercept=float(compute_weighted_quantile(target, weights, adjusted_quantile))
            )
        features = np.column_stack([features, np.ones(n_cases)])
        fold_index = np.arange(n_cases) * _N_FOLDS // n_cases
        is_training = fold_index != np.arange(_N_FOLDS)[:, None]
        weights_by_fold = np.sqrt(weights) * is_training * n_episodes / n_cases
        coefficients_by_fold = _minimize_pinball_loss(features, target, weights_by_fold, quantile)
        residuals = target - (features * coefficients_by_fold[fold_index]).sum(axis=1)
        coefficients = coefficients_by_fold.mean(axis=0)
        residual_quantile = compute_weighted_quantile(residuals, weights, adjusted_quantile)
        return cls(coefficients[:-1], float(coefficients[-1] + residual_quantile))

    def predict(self, features: FloatArray) -> FloatArray:
        """Return the predicted quantile for each row of `features`."""
        slopes = np.zeros(features.shape[1]) if self.slopes is None else self.slopes
        return self.intercept + features @ slopes


@dataclass(frozen=True)
class OnlineQuantileRegression:
    """A regression for `quantile`, plus a `shift` that is updated from out-of-sample outcomes.

    An instance is updated either by `adapt_to_coverage` or by `adapt_to_residuals`.
    """

    quantile: float
    """The target probability, from 0 to 1, that an outcome is at most the prediction."""
    regression: QuantileRegression = QuantileRegression()
    """The model that was fitted to the training data."""
    shift: float = 0.0
    """Added to each prediction of `regression`."""
    residuals: FloatArray | None = None
    """Shape (n_residuals,): the most recent residuals of `regression`, in time order."""
    residual_weights: FloatArray | None = None
    """Shape (n_residuals,): their sample weights, before the decay."""

    def predict(self, features: FloatArray) -> FloatArray:
        """Return the shifted quantile for each row of `features`."""
        return self.regression.predict(features) + self.shift

    def adapt_to_coverage(self, is_exceeded: BoolArray) -> OnlineQuantileRegression:
        """Return a copy whose shift has taken one step of adaptive conformal inference.

        `is_exceeded` says, for each new case, whether its target was above the prediction.
        """
        excess_count = float((is_exceeded - (1 - self.quantile)).sum())
        step = _COVERAGE_GAIN * excess_count / (len(is_exceeded) + _HALF_GAIN_BATCH_SIZE)
        return replace(self, shift=self.shift + step)

    def adapt_to_residuals(
        self, features: FloatArray, target: FloatArray, weights: FloatArray
    ) -> OnlineQuantileRegression:
        """Return a copy whose shift is the weighted quantile of the recent residuals.

        The arguments hold new cases in time order. Few residuals shrink the shift toward zero.
        """
        if not len(target):
            return self
        residuals = target - self.regression.predict(features)
        if self.residuals is not None and self.residual_weights is not None:
            residuals = np.append(self.residuals, residuals)
            weights = np.append(self.residual_weights, weights)
        residuals = residuals[-_MAX_RESIDUAL_COUNT:]
        weights = weights[-_MAX_RESIDUAL_COUNT:]
        n_residuals = len(residuals)
        decay = np.exp(np.arange(-n_residuals, 0) / _RESIDUAL_DECAY_COUNT)
        residual_quantile = float(
            compute_weighted_quantile(residuals, weights * decay, self.quantile)
        )
        shift = residual_quantile * n_residuals / (n_residuals + _HALF_SHIFT_RESIDUAL_COUNT)
        return replace(self, shift=shift, residuals=residuals, residual_weights=weights)


def _minimize_pinball_loss(
    features: FloatArray, target: FloatArray, weights: FloatArray, quantile: float
) -> FloatArray:
    """Return the coefficients of a ridge quantile regression, by iteratively reweighted least squares.

    Each row of `weights`, of shape (n_fits, n_cases), gives one row of the result. The last column
    of `features` must be 1. Its coefficient, the intercept, is not penalized.
    """
    n_features = features.shape[1]
    feature_means = np.append(features[:, :-1].mean(axis=0), 0)
    design = np.ascontiguousarray((features - feature_means).T)
    # The normal equations of all fits are weighted sums of the products of each pair of columns.
    columns = np.vstack([design, target])
    first_index, second_index = np.triu_indices(n_features + 1)
    products = columns[first_index] * columns[second_index]
    product_index = np.empty((n_features + 1, n_features + 1), dtype=np.intp)
    product_index[first_index, second_index] = np.arange(len(products))
    product_index[second_index, first_index] = np.arange(len(products))
    penalties = np.diag(np.append(np.full(n_features - 1, _L2_PENALTY), 0))
    iteration_weights = weights
    for _ in range(_N_ITERATIONS):
        # Unlike a matrix product, `einsum` does not start BLAS's threads, which busy-wait.
        sums = np.einsum("pc,fc->fp", products, iteration_weights)[:, product_index[:-1]]
        coefficients = np.linalg.solve(sums[..., :-1] + penalties, sums[..., -1:])[..., 0]
        residuals = target - np.einsum("fp,pc->fc", coefficients, design)
        loss_slope = 0.5 + (quantile - 0.5) * np.sign(residuals)
        iteration_weights = (
            weights * loss_slope / np.maximum(np.abs(residuals), _MIN_ABSOLUTE_RESIDUAL)
        )
    coefficients[:, -1] -= coefficients @ feature_means
    return coefficients
