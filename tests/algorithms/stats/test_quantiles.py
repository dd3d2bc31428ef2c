"""Group quantiles, against their definitions."""

import numpy as np
import pytest

from trackminer.algorithms.stats.quantiles import (
    SortedGroups,
    compute_group_medians,
    compute_group_quantiles,
)

N_GROUPS = 30
QUANTILES = [0, 0.1, 0.5, 0.9, 1]


def make_grouped_values(seed):
    """Return values and their group indices. Some groups are empty, and some values tie."""
    random = np.random.default_rng(seed)
    return random.integers(0, 40, 80) / 4, random.integers(0, N_GROUPS, 80)


def apply_per_group(function, values, group_index):
    """Return `function` of each group's `values`, or NaN for an empty group."""
    groups = (values[group_index == index] for index in range(N_GROUPS))
    return [function(group) if len(group) else np.nan for group in groups]


@pytest.mark.parametrize("seed", range(3))
def test_compute_group_medians_matches_numpy(seed):
    values, group_index = make_grouped_values(seed)

    medians = compute_group_medians(values - 5, group_index, N_GROUPS)

    np.testing.assert_array_equal(medians, apply_per_group(np.median, values - 5, group_index))


@pytest.mark.parametrize("quantile", QUANTILES)
def test_get_quantile_matches_numpy_lower_quantile(quantile):
    values, group_index = make_grouped_values(0)
    expected = apply_per_group(
        lambda group: np.quantile(group, quantile, method="lower"), values, group_index
    )

    quantiles = SortedGroups(values, group_index, N_GROUPS).get_quantile(quantile)

    np.testing.assert_array_equal(quantiles, expected)


@pytest.mark.parametrize("quantile", QUANTILES)
def test_compute_group_quantiles_treats_integer_weights_as_repetitions(quantile):
    values, group_index = make_grouped_values(0)
    weights = np.random.default_rng(1).integers(0, 4, len(values))
    expected = apply_per_group(
        lambda group: np.quantile(group, quantile, method="inverted_cdf"),
        np.repeat(values, weights),
        np.repeat(group_index, weights),
    )

    quantiles = compute_group_quantiles(values, weights, group_index, N_GROUPS, quantile)

    np.testing.assert_array_equal(quantiles, expected)


def test_compute_group_quantiles_returns_nan_without_values():
    quantiles = compute_group_quantiles(np.zeros(0), np.zeros(0), np.zeros(0, int), 3, [0.1, 0.9])

    np.testing.assert_array_equal(quantiles, np.full((2, 3), np.nan))


def test_compute_group_quantiles_resolves_ties_identically_in_every_group():
    n_groups = 50_000
    values = np.tile(np.arange(10.0), n_groups)
    group_index = np.repeat(np.arange(n_groups), 10)

    medians = compute_group_quantiles(values, np.ones(len(values)), group_index, n_groups, 0.5)

    assert set(medians.tolist()) == {4.0}
