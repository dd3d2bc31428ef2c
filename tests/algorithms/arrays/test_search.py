"""The fast searches must equal `searchsorted`."""

import numpy as np
import pytest

from trackminer.algorithms.arrays.search import find_first_at_least, find_last_at_most


def make_ascending_queries(rng, values):
    """Return queries at, just beside, between and beyond `values`."""
    exact = rng.choice(values, 1000).astype(float)
    spread = rng.uniform(values[0] - 5, values[-1] + 5, 1000)
    beside = [np.nextafter(exact, -np.inf), np.nextafter(exact, np.inf)]
    return np.sort(np.concatenate([exact, spread, *beside, [-np.inf, np.inf]]))


@pytest.mark.parametrize("n_values", [2, 5, 3000, 100_000])
def test_find_last_at_most_equals_searchsorted_for_ascending_queries(n_values):
    rng = np.random.default_rng(n_values)
    values = np.append(0, 1 + rng.choice([0, 0.001, 7], n_values - 1).cumsum())
    queries = make_ascending_queries(rng, values)

    index = find_last_at_most(values, queries)

    np.testing.assert_array_equal(index, values.searchsorted(queries, "right") - 1)


def test_find_last_at_most_equals_searchsorted_when_few_queries_are_out_of_order():
    rng = np.random.default_rng(0)
    values = rng.random(3000).cumsum()
    queries = make_ascending_queries(rng, values)
    queries[[7, 3001]] = queries[[3001, 7]]

    index = find_last_at_most(values, queries)

    np.testing.assert_array_equal(index, values.searchsorted(queries, "right") - 1)


@pytest.mark.parametrize("n_values", [1, 3000])
def test_find_first_at_least_equals_searchsorted_for_distinct_values(n_values):
    rng = np.random.default_rng(n_values)
    values = rng.integers(1, 9, n_values).cumsum()
    queries = make_ascending_queries(rng, values)

    np.testing.assert_array_equal(
        find_first_at_least(values, queries), values.searchsorted(queries)
    )
