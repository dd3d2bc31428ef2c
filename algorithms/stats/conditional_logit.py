"""The conditional logit model of discrete choice, its features, and its calibration.

Each case has several alternatives. Alternative `k` gets the probability `exp(features[k] @ weights)`,
divided by the sum of that term over the case's available alternatives.

Temperature scaling then multiplies each case's scores by a factor, so that the top-ranked alternative
is correct as often as its probability states.

A case is one choice to predict, such as an object's next place among several candidates.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import subsample_indices
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..progress import ProgressCallback, discard_progress

_MAX_CURVATURE_CASE_COUNT = 500
"""The number of cases from which the curvature of the loss is estimated."""
_UNIFORM_PROBABILITY_FRACTION = 0.05
"""For that estimate, this fraction of each case's probability is spread over all its alternatives."""
_MIN_CURVATURE = 0.01
"""Replaces a smaller L2 penalty in the preconditioner, so that it is finite."""
_LBFGS_OPTIONS = {"maxiter": 100, "ftol": 5e-5, "maxcor": 30}
"""Loose stopping criteria, because converging to full precision changes no prediction."""

_CONFIDENCE_KNOTS = np.array([0.15, 0.35, 0.55, 0.75])
"""The top probabilities at which the temperature has a separate coefficient."""
_CONFIDENCE_KNOT_SPACING = 0.2
"""The distance between adjacent `_CONFIDENCE_KNOTS`."""
_TEMPERATURE_L2_PENALTY = 20
"""The strength with which the temperature coefficients are shrunk toward zero."""
_TEMPERATURE_TOLERANCE = 1e-4
"""The convergence tolerance of the temperature fit."""
_PROBABILITY_EPSILON = 1e-6
"""Probabilities are clipped this far from 0 and 1, to keep the log loss finite."""
_MAX_CALIBRATION_SAMPLE_COUNT = 3000
"""The number of most recent samples that are retained for calibration."""
_CALIBRATION_DECAY_COUNT = 1500
"""A sample's weight falls by a factor of e after this many later samples."""


@dataclass(frozen=True)
class Feature[Context]:
    """One or more columns of a feature matrix, which are computed from a `Context`."""

    name: str
    """The name under which the feature is documented."""
    function: Callable[[Context], Any]
    """Returns the values. A feature with several columns has them along the last axis."""
    prior_weights: tuple[float, ...]
    """The initial weight of each column."""


class FeatureRegistry[Context](list[Feature[Context]]):
    """An ordered list of features, each declared by decorating a function with `register_feature`.

    The docstring of that function gives the rationale of the feature.
    """

    def register_feature(
        self, name: str, *prior_weights: float
    ) -> Callable[[Callable[[Context], Any]], None]:
        """Return a decorator that appends its function as a feature with one column per prior weight."""
        return lambda function: self.append(Feature(name, function, prior_weights))

    @property
    def prior_weights(self) -> FloatArray:
        """The initial weights of all features, of shape (n_columns,)."""
        return np.array(
            [weight for feature in self for weight in feature.prior_weights], dtype=float
        )

    def compute_features(self, context: Context, shape: tuple[int, ...]) -> FloatArray:
        """Evaluate all features on `context`, as float32 values of shape (*shape, n_columns)."""
        values = np.empty((*shape, len(self.prior_weights)), dtype=np.float32)
        self.write_features(context, values)
        return values

    def write_features(self, context: Context, values: FloatArray) -> None:
        """Evaluate all features on `context`, and store them in `values`, of shape (..., n_columns)."""
        column_index = 0
        for feature in self:
            width = len(feature.prior_weights)
            columns = column_index if width == 1 else slice(column_index, column_index + width)
            values[..., columns] = feature.function(context)
            column_index += width


@dataclass(frozen=True)
class ChoiceSets(ColumnarData):
    """The training data of a conditional logit model."""

    features: FloatArray
    """Shape (n_cases, n_alternatives, n_features)."""
    is_available: BoolArray
    """Shape (n_cases, n_alternatives): whether the case has the alternative."""
    target: FloatArray
    """Shape (n_cases, n_alternatives): how well the alternative matched the outcome, from 0 to 1."""
    sample_weight: FloatArray
    """Shape (n_cases,): the weight of the case in the loss."""


def compute_choice_probabilities(scores: FloatArray, is_available: BoolArray) -> FloatArray:
    """Return the softmax of `scores` along the last axis, with zero where not `is_available`."""
    probabilities = np.where(is_available, scores, -np.inf)
    probabilities -= probabilities.max(axis=-1, keepdims=True)
    np.exp(probabilities, out=probabilities)
    probabilities /= probabilities.sum(axis=-1, keepdims=True)
    return probabilities


def compute_linear_scores(features: FloatArray, weights: FloatArray) -> FloatArray:
    """Return `features @ weights` in the precision of `features`.

    `einsum` is fast for any memory order. Unlike one large matrix product, it does not start BLAS's
    threads, whose busy-waiting slows down the threads of `map_in_threads`.
    """
    return np.einsum("...f,f->...", features, weights.astype(features.dtype))


def compute_logit_loss(
    weights: FloatArray, cases: ChoiceSets, prior_weights: FloatArray, l2_penalty: float
) -> tuple[float, FloatArray]:
    """Return the training loss at `weights`, and its gradient.

    The loss is the weighted sum over `cases` of the negative log of the expected target, plus
    `l2_penalty / 2` times the squared distance from `prior_weights`.
    """
    probabilities = compute_choice_probabilities(
        compute_linear_scores(cases.features, weights), cases.is_available
    )
    sample_weight = cases.sample_weight[:, None]
    weighted_target = probabilities * cases.target
    expected_target = weighted_target.sum(axis=1, keepdims=True, dtype=float)
    expected_target += np.finfo(np.float32).tiny
    # `einsum` is fastest if its operands have the same memory order.
    score_gradient = np.empty_like(cases.features[..., 0])
    np.multiply(
        sample_weight, probabilities - weighted_target / expected_target, out=score_gradient
    )
    case_gradients = np.einsum("ca,caf->cf", score_gradient, cases.features)
    data_gradient = case_gradients.sum(axis=0, dtype=float)
    deviation = weights - prior_weights
    penalty = 0.5 * l2_penalty * deviation @ deviation
    log_likelihood = (sample_weight * np.log(expected_target)).sum()
    return float(penalty - log_likelihood), data_gradient + l2_penalty * deviation


def fit_logit_weights(
    cases: ChoiceSets,
    prior_weights: FloatArray,
    l2_penalty: float = 1.0,
    progress: ProgressCallback = discard_progress,
) -> FloatArray:
    """Return the weights that minimize `compute_logit_loss`, by L-BFGS-B.

    With few `cases`, `l2_penalty` keeps them near `prior_weights`. Cases in which no available
    alternative has a positive target are ignored.
    """
    is_informative = (cases.target * cases.is_available).any(axis=1)
    if not is_informative.any():
        return prior_weights
    cases = cases if is_informative.all() else cases.select_rows(is_informative)
    # In coordinates with about equal curvature in all directions, few iterations are needed.
    eigenvalues, eigenvectors = np.linalg.eigh(_estimate_fisher_information(cases, prior_weights))
    basis = eigenvectors / np.sqrt(np.maximum(eigenvalues, 0) + max(l2_penalty, _MIN_CURVATURE))

    def compute_preconditioned_loss(coordinates: FloatArray) -> tuple[float, FloatArray]:
        progress(0.5)
        loss, gradient = compute_logit_loss(
            prior_weights + basis @ coordinates, cases, prior_weights, l2_penalty
        )
        return loss, gradient @ basis

    from scipy.optimize import minimize

    solution = minimize(
        compute_preconditioned_loss,
        np.zeros(len(prior_weights)),
        jac=True,
        method="L-BFGS-B",
        options=_LBFGS_OPTIONS,
    )
    return prior_weights + basis @ solution.x


def _estimate_fisher_information(cases: ChoiceSets, weights: FloatArray) -> FloatArray:
    """Return the covariance of the features under the model `weights`, summed over `cases`.

    It has shape (n_features, n_features), and approximates the Hessian of the negative log likelihood.
    """
    sample = cases.select_rows(subsample_indices(len(cases.target), _MAX_CURVATURE_CASE_COUNT))
    probabilities = compute_choice_probabilities(
        compute_linear_scores(sample.features, weights), sample.is_available
    )
    uniform_probabilities = sample.is_available / sample.is_available.sum(axis=1, keepdims=True)
    probabilities += _UNIFORM_PROBABILITY_FRACTION * (uniform_probabilities - probabilities)
    deviations = sample.features - probabilities[:, None] @ sample.features
    deviations *= np.sqrt(probabilities * sample.sample_weight[:, None]).astype(deviations.dtype)[
        ..., None
    ]
    deviations = deviations.reshape(-1, len(weights))
    return (deviations.T @ deviations).astype(float) * len(cases.target) / len(sample.target)


@dataclass(frozen=True)
class CalibrationSamples(ColumnarData):
    """Past predictions and their outcomes, in time order."""

    scores: FloatArray
    """Shape (n_samples, n_alternatives): the uncalibrated scores."""
    is_available: BoolArray
    """Shape (n_samples, n_alternatives): whether the sample has the alternative."""
    context_features: FloatArray
    """Shape (n_samples, n_context_features): covariates of overconfidence or underconfidence."""
    top_alternative_index: IndexArray
    """Shape (n_samples,): the alternative that was ranked first."""
    is_correct: BoolArray | FloatArray
    """Shape (n_samples,): whether that alternative was the outcome, as a mask or as 0 and 1."""

    def append_samples(self, new_samples: CalibrationSamples) -> CalibrationSamples:
        """Return these samples and the later `new_samples`, limited to the most recent ones."""
        all_samples = self.concatenate_rows(new_samples)
        return all_samples.select_rows(slice(-_MAX_CALIBRATION_SAMPLE_COUNT, None))


@dataclass(frozen=True)
class TemperatureScaler:
    """Temperature scaling whose factor depends on each case's top probability and context."""

    coefficients: FloatArray | None = None
    """The linear model of the log of the factor on the scores. None leaves the scores unchanged."""

    @classmethod
    def fit(
        cls, samples: CalibrationSamples, initial_coefficients: FloatArray | None = None
    ) -> TemperatureScaler:
        """Return the scaler that minimizes `compute_temperature_loss` on `samples`.

        The search starts at `initial_coefficients`, by default zeros.
        """
        from scipy.optimize import minimize

        # In Fortran order, the sums over each sample's few alternatives are vectorized.
        samples = replace(
            samples,
            scores=np.asfortranarray(samples.scores),
            is_available=np.asfortranarray(samples.is_available),
        )
        features = _build_temperature_features(
            samples.scores, samples.context_features, samples.is_available
        )
        n_features = features.shape[1]
        solution = minimize(
            compute_temperature_loss,
            np.zeros(n_features) if initial_coefficients is None else initial_coefficients,
            args=(samples, features),
            method="L-BFGS-B",
            jac=True,
            bounds=[(-1, 1)] * n_features,
            tol=_TEMPERATURE_TOLERANCE,
        )
        return cls(solution.x)

    def compute_probabilities(
        self, scores: FloatArray, context_features: FloatArray, is_available: BoolArray
    ) -> FloatArray:
        """Return the calibrated probabilities. The shapes are those of `CalibrationSamples`."""
        if self.coefficients is not None:
            features = _build_temperature_features(scores, context_features, is_available)
            scores = np.exp(features @ self.coefficients)[:, None] * scores
        return compute_choice_probabilities(scores, is_available)


def compute_temperature_loss(
    coefficients: FloatArray, samples: CalibrationSamples, features: FloatArray
) -> tuple[float, FloatArray]:
    """Return the calibration loss at `coefficients`, and its gradient.

    The loss is the binary log loss of `samples.is_correct` given the top alternative's probability,
    with more weight on recent samples, plus an L2 penalty. `features` has shape
    (n_samples, n_coefficients).
    """
    scores = samples.scores
    is_correct = samples.is_correct
    sample_weight = np.exp(np.arange(-len(scores), 0) / _CALIBRATION_DECAY_COUNT)
    top_indices = np.arange(len(scores)), samples.top_alternative_index
    scaled_scores = np.exp(features @ coefficients)[:, None] * scores
    probabilities = compute_choice_probabilities(scaled_scores, samples.is_available)
    confidence = np.clip(probabilities[top_indices], _PROBABILITY_EPSILON, 1 - _PROBABILITY_EPSILON)
    score_margin = scaled_scores[top_indices] - (probabilities * scaled_scores).sum(axis=1)
    penalty = 0.5 * _TEMPERATURE_L2_PENALTY * coefficients @ coefficients
    log_likelihood = sample_weight @ np.log(np.where(is_correct, confidence, 1 - confidence))
    log_factor_gradient = (
        sample_weight * (confidence - is_correct) / (1 - confidence) * score_margin
    )
    gradient = _TEMPERATURE_L2_PENALTY * coefficients + log_factor_gradient @ features
    return float(penalty - log_likelihood), gradient


def _build_temperature_features(
    scores: FloatArray, context_features: FloatArray, is_available: BoolArray
) -> FloatArray:
    """Return columns for an intercept, a linear spline of the top probability, and the context."""
    top_probability = compute_choice_probabilities(scores, is_available).max(axis=1)[:, None]
    knot_distance = np.abs(top_probability - _CONFIDENCE_KNOTS) / _CONFIDENCE_KNOT_SPACING
    return np.column_stack(
        [np.ones(len(top_probability)), np.maximum(1 - knot_distance, 0), context_features]
    )
