"""The conditional logit model and temperature scaling, on choices with known weights."""

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.optimize import check_grad

from support.tracks import SEED_STRATEGY
from trackminer.algorithms.stats.conditional_logit import (
    CalibrationSamples,
    ChoiceSets,
    TemperatureScaler,
    compute_logit_loss,
    compute_temperature_loss,
    fit_logit_weights,
)

N_ALTERNATIVES = 5
TRUE_WEIGHTS = np.array([1, -2, 0])


def simulate_choices(seed, weights, n_cases):
    """Return choices that are drawn from the conditional logit model with `weights`."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(n_cases, N_ALTERNATIVES, len(weights)))
    is_available = random.random((n_cases, N_ALTERNATIVES)) < 0.8
    is_available[:, 0] = True
    utility = features @ weights + random.gumbel(size=is_available.shape)
    choice_index = np.where(is_available, utility, -np.inf).argmax(axis=1)
    target = np.eye(N_ALTERNATIVES)[choice_index]
    return ChoiceSets(features, is_available, target, random.uniform(0.5, 1.5, n_cases))


def make_calibration_samples(cases, scores):
    """Return the outcomes of ranking the alternatives of `cases` by `scores`, with no context."""
    n_cases = len(scores)
    top_index = np.where(cases.is_available, scores, -np.inf).argmax(axis=1)
    is_correct = cases.target[np.arange(n_cases), top_index] > 0
    context_features = np.zeros((n_cases, 0))
    return CalibrationSamples(scores, cases.is_available, context_features, top_index, is_correct)


def measure_gradient_error(compute_loss, point):
    """Return the distance at `point` between the gradient of `compute_loss` and finite differences."""
    return check_grad(lambda x: compute_loss(x)[0], lambda x: compute_loss(x)[1], point)


@given(SEED_STRATEGY)
@settings(max_examples=10)
def test_compute_logit_loss_returns_correct_gradient_for_fractional_targets(seed):
    random = np.random.default_rng(seed)
    cases = simulate_choices(seed, TRUE_WEIGHTS, 40)
    target = random.random(cases.target.shape)
    cases = ChoiceSets(cases.features, cases.is_available, target, cases.sample_weight)

    gradient_error = measure_gradient_error(
        lambda weights: compute_logit_loss(weights, cases, np.ones(3), 2.0),
        random.normal(0, 0.3, 3),
    )

    assert gradient_error < 1e-2


@given(SEED_STRATEGY)
@settings(max_examples=10)
def test_compute_temperature_loss_returns_correct_gradient(seed):
    cases = simulate_choices(seed, TRUE_WEIGHTS, 40)
    samples = make_calibration_samples(cases, cases.features[..., 0])
    features = cases.features[:, 0]

    gradient_error = measure_gradient_error(
        lambda coefficients: compute_temperature_loss(coefficients, samples, features),
        np.random.default_rng(seed).normal(0, 0.3, 3),
    )

    assert gradient_error < 1e-2


def test_fit_logit_weights_recovers_true_weights_from_opposite_prior():
    cases = simulate_choices(0, TRUE_WEIGHTS, 4000)

    weights = fit_logit_weights(cases, -1.0 * TRUE_WEIGHTS)

    assert weights == pytest.approx(TRUE_WEIGHTS, abs=0.12)


@pytest.mark.parametrize("score_scale", [0.5, 2.5])
def test_temperature_scaler_matches_confidence_to_accuracy_when_scores_are_misscaled(score_scale):
    weights = np.array([1.0, -0.5])
    training_cases = simulate_choices(0, weights, 4000)
    test_cases = simulate_choices(1, weights, 4000)
    training_scores = score_scale * training_cases.features @ weights
    test_scores = score_scale * test_cases.features @ weights

    scaler = TemperatureScaler.fit(make_calibration_samples(training_cases, training_scores))
    probabilities = scaler.compute_probabilities(
        test_scores, np.zeros((4000, 0)), test_cases.is_available
    )

    accuracy = test_cases.target[np.arange(4000), probabilities.argmax(axis=1)].mean()
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)
