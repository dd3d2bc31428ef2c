"""Faster equivalents of `searchsorted` for many queries: in any order, or nearly ascending."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .types import AnyArray, FloatArray, IndexArray

_MIN_QUERY_COUNT = 2000
"""Fewer queries use `searchsorted` directly."""
_ORDER_SAMPLE_SIZE = 16
"""The queries count as ascending if this many evenly spaced ones are."""
_MAX_VALUES_PER_QUERY = 32
"""Among more values, ascending queries are too far apart to profit from their order."""
_BINARY_SEARCH_STEPS = (4, 2, 1)
"""The steps of a short binary search from the start index. Unresolved queries use `searchsorted`."""


def build_bucket_table(values: FloatArray) -> IndexArray:
    """Return, for equal-width buckets over the sorted `values`, the last index before each."""
    counts = np.bincount(_compute_bucket_index(values, values), minlength=len(values) + 1)
    return np.cumsum(counts, dtype=np.int32) - counts.astype(np.int32) - 1


def find_last_at_most(
    values: AnyArray, queries: AnyArray, get_table: Callable[[], IndexArray] | None = None
) -> IndexArray:
    """Return the index of the last of the sorted `values` that is at most each query, or -1.

    The result equals `values.searchsorted(queries, "right") - 1`. `get_table` returns
    `build_bucket_table(values)`, and is called only if there are many queries that do not ascend.
    """
    if (
        np.size(queries) < _MIN_QUERY_COUNT
        or not len(values)
        or not -np.inf < values[0] < values[-1] < np.inf
    ):
        return values.searchsorted(queries, "right") - 1
    sample = queries.flat[:: queries.size // _ORDER_SAMPLE_SIZE]
    if (sample[1:] >= sample[:-1]).all() and not np.isnan(queries.min()):
        return _search_ascending_queries(values, queries)
    if get_table is None:
        return values.searchsorted(queries, "right") - 1
    index = get_table().take(_compute_bucket_index(values, queries)).astype(np.int64)
    for step in _BINARY_SEARCH_STEPS:
        index += step * (values.take(index + step, mode="clip") <= queries)
    is_unresolved = ~(values.take(index + 1, mode="clip") > queries)
    index[is_unresolved] = values.searchsorted(queries[is_unresolved], "right") - 1
    return index


def find_first_at_least(values: AnyArray, queries: AnyArray) -> IndexArray:
    """Return `values.searchsorted(queries)`, for at least one value and no two equal ones.

    >>> find_first_at_least(np.array([1, 4, 9]), np.array([0, 4, 5, 10])).tolist()
    [0, 1, 2, 3]
    """
    index = find_last_at_most(values, queries)
    index += values.take(index, mode="clip") != queries
    return index


def _search_ascending_queries(values: AnyArray, queries: AnyArray) -> IndexArray:
    """Return the result of `find_last_at_most`, quickly if `queries` nearly ascend."""
    bounds = values.searchsorted([queries.min(), queries.max()], "right")
    first, last = np.maximum(bounds - 1, 0)
    window = values[first : last + 1]
    if len(window) > _MAX_VALUES_PER_QUERY * queries.size:
        return window.searchsorted(queries, "right") + (first - 1)
    # Unlike `searchsorted`, `interp` starts each search at the result of the previous one.
    index = np.interp(queries, window, np.arange(first, last + 1.0)).astype(np.int64)
    index -= values.take(index) > queries  # It rounded up, or the query precedes all values.
    return index


def _compute_bucket_index(values: FloatArray, queries: FloatArray) -> IndexArray:
    """Return the bucket of each of `queries`, clipped to the range 0 to `len(values)`."""
    position = (queries - values[0]) * (len(values) / (values[-1] - values[0]))
    np.fmax(position, 0, out=position)  # also replaces NaN
    return np.fmin(position, len(values), out=position).astype(np.int64)
