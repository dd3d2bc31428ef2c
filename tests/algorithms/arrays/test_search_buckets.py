"""The bucket-table search, against `numpy.searchsorted`."""

import numpy as np
import pytest

from trackminer.algorithms.arrays.search import build_bucket_table, find_last_at_most


@pytest.mark.parametrize("sigma", [0, 1, 4])
def test_find_last_at_most_equals_searchsorted(sigma):
    rng = np.random.default_rng(sigma)
    values = np.cumsum(rng.lognormal(0, sigma, 5000) * (rng.random(5000) < 0.8))
    random_queries = rng.uniform(-9, values[-1] + 9, 4997)
    queries = np.hstack([values, random_queries, [np.nan, np.inf, -np.inf]]).reshape(100, -1)

    index = find_last_at_most(values, queries, lambda: build_bucket_table(values))

    assert index.tolist() == (values.searchsorted(queries, "right") - 1).tolist()
