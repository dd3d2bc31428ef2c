"""Quantiles of a remaining duration, from censored samples."""

import numpy as np
import pytest

from trackminer.algorithms.prediction.next_place.survival import estimate_remaining_quantiles

QUANTILES = (0.1, 0.5, 0.9)


def compute_reference_quantile(samples, elapsed_s, quantile):
    """Return a quantile of the remaining time from (duration, is censored, weight) samples."""
    samples = sorted(sample for sample in samples if sample[0] >= elapsed_s)
    survival = 1
    duration_s = elapsed_s
    for index, (duration_s, is_censored, weight) in enumerate(samples):
        if not is_censored:
            survival *= 1 - weight / sum(sample[2] for sample in samples[index:])
        if survival <= 1 - quantile:
            return duration_s - elapsed_s
    return duration_s * survival / (1 - quantile) - elapsed_s


@pytest.mark.parametrize("seed", range(5))
def test_estimate_remaining_quantiles_matches_sequential_reference(seed):
    random = np.random.default_rng(seed)
    columns = (random.integers(1, 30, 80) * 1.0, random.random(80) < 0.4, random.uniform(1, 3, 80))
    group_index = random.integers(8, size=80)
    elapsed_s = random.uniform(0, 30, 10)

    remaining_s, _ = estimate_remaining_quantiles(*columns, group_index, elapsed_s, QUANTILES)

    for group, group_elapsed_s in enumerate(elapsed_s):
        samples = list(zip(*(column[group_index == group] for column in columns), strict=True))
        expected_s = [compute_reference_quantile(samples, group_elapsed_s, q) for q in QUANTILES]
        assert remaining_s[group] == pytest.approx(expected_s)


def test_estimate_remaining_quantiles_recovers_median_when_half_of_samples_are_censored():
    true_s, cut_s = np.random.default_rng(0).exponential(1000, (2, 40_000))

    remaining_s, _ = estimate_remaining_quantiles(
        np.minimum(true_s, cut_s),
        cut_s < true_s,
        np.ones(40_000),
        np.zeros(40_000, int),
        np.array([300.0]),
        [0.5],
    )

    assert remaining_s[0, 0] == pytest.approx(1000 * np.log(2), rel=0.05)
