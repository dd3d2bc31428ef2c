"""Array operations that the whole core uses: ragged arrays, runs, factorization, groups and vectors.

A ragged array is one flat array plus `offsets`: group `i` is `flat[offsets[i]:offsets[i + 1]]`.
A run is a maximal sequence of consecutive equal elements.

Integers that are multiplied are created as `np.int64`, because numpy 1 defaults to 32 bits on Windows.

`check_canceled(n)` lets the user cancel the job before an operation on `n` elements, if `n` is
large.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..progress import check_canceled
from .types import AnyArray, BoolArray, FloatArray, IndexArray

INVERSE_GOLDEN_RATIO = 0.6180339887
"""The fractional parts of its multiples are a low-discrepancy sequence: uniform, with no period."""
_BINARY_SEARCH_LABEL_LIMIT = 2000
"""Fewer labels fit in the CPU cache, where binary search is faster than `np.unique`."""
_MIN_WEISZFELD_DISTANCE = 1e-6
"""Distances are raised to this value, so that a point at the median gets a finite weight."""


class KeySums(NamedTuple):
    """A sum for each distinct combination of keys, in ascending order of the keys."""

    first_index: IndexArray
    """Shape (n_combinations,): the index of the first element that has the combination."""
    sums: AnyArray
    """Shape (n_combinations,), in the dtype of the weights."""


def compute_offsets(group_sizes: ArrayLike) -> IndexArray:
    """Return the offsets, of shape (n_groups + 1,), of a ragged array with `group_sizes`."""
    return np.concatenate([[0], np.cumsum(group_sizes, dtype=np.int64)])


def compute_group_index(offsets: IndexArray) -> IndexArray:
    """Return, for each element of the ragged array with `offsets`, the index of its group."""
    check_canceled(offsets[-1] if len(offsets) else 0)
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int64), np.diff(offsets))


def concatenate_ranges(start: IndexArray, stop: IndexArray) -> IndexArray:
    """Return the concatenation of `range(start[i], stop[i])` for all `i`.

    >>> concatenate_ranges(np.array([5, 0]), np.array([7, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    range_sizes = stop - start
    offsets = compute_offsets(range_sizes)
    check_canceled(offsets[-1])
    indices = np.repeat(start - offsets[:-1], range_sizes)
    indices += np.arange(offsets[-1])
    return indices


def mark_run_starts(*keys: AnyArray) -> BoolArray:
    """Return a mask of the first element, and of each where any of `keys` differs from the previous."""
    check_canceled(len(keys[0]))
    is_run_start = np.zeros(len(keys[0]), dtype=bool)
    is_run_start[:1] = True
    for key in keys:
        is_run_start[1:] |= key[1:] != key[:-1]
    return is_run_start


def find_run_offsets(*keys: AnyArray) -> IndexArray:
    """Return the offsets, of shape (n_runs + 1,), of the runs in which all `keys` are constant."""
    return np.append(np.flatnonzero(mark_run_starts(*keys)), len(keys[0]))


def enumerate_within_runs(values: AnyArray) -> IndexArray:
    """Return the index of each element within its run of equal `values`: 0, 1, 2 and so on."""
    offsets = find_run_offsets(values)
    return np.arange(len(values)) - np.repeat(offsets[:-1], np.diff(offsets))


def find_unique_values(values: AnyArray) -> AnyArray:
    """Return the distinct `values` in ascending order.

    On large arrays, sorting is several times as fast as the hashing in `np.unique`.
    """
    sorted_values = np.sort(values)
    return sorted_values[mark_run_starts(sorted_values)]


def count_unique_per_group(
    group_index: IndexArray, member_codes: IndexArray, n_groups: int
) -> IndexArray:
    """Return the number of distinct `member_codes` (small non-negative integers) in each group."""
    code_count = int(member_codes.max(initial=0)) + 1
    pair_keys = np.multiply(group_index, code_count, dtype=np.int64)
    pair_keys += member_codes
    pair_keys.sort()
    pair_keys = pair_keys[mark_run_starts(pair_keys)]
    return np.bincount(pair_keys // code_count, minlength=n_groups)


def factorize(values: AnyArray) -> tuple[AnyArray, IndexArray]:
    """Return the sorted distinct `values` as labels, and the index of each element's label.

    >>> labels, codes = factorize(np.array(["b", "a", "b"]))
    >>> labels.tolist(), codes.tolist()
    (['a', 'b'], [1, 0, 1])
    """
    # If the runs are long, only one element of each run is encoded.
    is_run_start = mark_run_starts(values)
    has_short_runs = 2 * np.count_nonzero(is_run_start) > len(values)
    run_values = values if has_short_runs else values[is_run_start]
    if values.dtype.kind in "OSU":
        items = run_values.tolist()
        sorted_labels = sorted(set(items))
        code_by_label = {label: code for code, label in enumerate(sorted_labels)}
        labels = np.array(sorted_labels, dtype=values.dtype)
        codes = np.fromiter(map(code_by_label.__getitem__, items), np.int64, len(items))
    elif values.dtype.kind == "i" and _has_dense_range(run_values):
        shifted_values = np.subtract(run_values, run_values.min(), dtype=np.int64)
        is_present = np.bincount(shifted_values) > 0
        labels = (np.flatnonzero(is_present) + run_values.min()).astype(values.dtype)
        codes = (np.cumsum(is_present, dtype=np.int64) - 1)[shifted_values]
    else:
        labels = find_unique_values(run_values)
        if len(labels) < _BINARY_SEARCH_LABEL_LIMIT:
            codes = np.searchsorted(labels, run_values)
        else:
            codes = np.unique(run_values, return_inverse=True)[1]
    if not has_short_runs:
        codes = np.repeat(codes, np.diff(np.flatnonzero(is_run_start), append=len(values)))
    return labels, codes


def _has_dense_range(integers: IndexArray) -> bool:
    """Return whether the range of `integers` is under twice their count, so a lookup table is small."""
    return len(integers) > 0 and int(integers.max()) - int(integers.min()) < 2 * len(integers)


def find_first_occurrences(values: AnyArray) -> IndexArray:
    """Return, for each element of `values`, the index of the first element that equals it.

    >>> find_first_occurrences(np.array([7, 3, 7, 3, 5])).tolist()
    [0, 1, 0, 1, 4]
    """
    order = np.argsort(values)
    offsets = find_run_offsets(values[order])
    first_index = np.empty(len(values), dtype=np.int64)
    first_index[order] = np.repeat(np.minimum.reduceat(order, offsets[:-1]), np.diff(offsets))
    return first_index


def argsort_stable(codes: IndexArray) -> IndexArray:
    """Return the stable argsort of non-negative `codes`, by radix sort if they fit in 16 bits."""
    check_canceled(len(codes))
    is_16_bit = codes.max(initial=0) < 2**16
    return np.argsort(codes.astype(np.uint16) if is_16_bit else codes, kind="stable")


def take_vectors(vectors: FloatArray, index: IndexArray) -> FloatArray:
    """Return the rows `vectors[index]` in column-major order, for a one-dimensional `index`.

    In that order, scaling each row by its own factor is several times as fast. An index that is out
    of range is clipped.
    """
    if vectors.flags.c_contiguous:
        return np.asfortranarray(vectors.take(index, axis=0, mode="clip"))
    return vectors.T.take(index, axis=1, mode="clip").T


def dot(a: AnyArray, b: AnyArray) -> FloatArray:
    """Return the dot products of `a` and `b` along the last axis. The other axes broadcast."""
    if a.shape == b.shape and a.shape[-1] in (2, 3) and a.dtype.kind == "f" and a.ndim > 1:
        # For 2 or 3 components, this loop is twice as fast as `einsum`.
        sums = a[..., 0] * b[..., 0]
        for component in range(1, a.shape[-1]):
            sums += a[..., component] * b[..., component]
        return sums
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: AnyArray) -> FloatArray:
    """Return the Euclidean length of `vectors` along the last axis."""
    return np.sqrt(dot(vectors, vectors))


def compute_segment_distances(points: FloatArray, start: FloatArray, end: FloatArray) -> FloatArray:
    """Return the distance of `points` from the segments from `start` to `end`, which broadcast."""
    offset = points - start
    segment = end - start
    fraction = np.clip(divide_or_fill(dot(offset, segment), dot(segment, segment)), 0, 1)
    return norm(offset - fraction[..., None] * segment)


def compute_pairwise_squared_distances(a: FloatArray, b: FloatArray) -> FloatArray:
    """Return the squared distance from each row of `a` to each row of `b`.

    Shapes (..., n, d) and (..., m, d) give (..., n, m). The points must be near the origin, because
    the expansion `|a|² + |b|² - 2 a·b` loses precision far from it.
    """
    # With two more components, one matrix product computes all three terms.
    n_components = a.shape[-1]
    left = np.ones((*a.shape[:-1], n_components + 2), a.dtype)
    left[..., :n_components] = a
    left[..., -2] = dot(a, a)
    right = np.ones((*b.shape[:-2], n_components + 2, b.shape[-2]), b.dtype)
    right[..., :n_components, :] = -2 * np.swapaxes(b, -1, -2)
    right[..., -1, :] = dot(b, b)
    squared_distances = left @ right
    return np.abs(squared_distances, out=squared_distances)  # Rounding errors can be negative.


def divide_or_fill(
    numerator: ArrayLike, denominator: ArrayLike, fill_value: float = 0.0
) -> FloatArray:
    """Return `numerator / denominator`, with `fill_value` where `denominator` is zero."""
    quotient = np.full(np.broadcast(numerator, denominator).shape, fill_value, dtype=float)
    return np.divide(numerator, denominator, out=quotient, where=np.asarray(denominator) != 0)


def normalize_vectors(vectors: FloatArray) -> FloatArray:
    """Return `vectors` scaled to unit length along the last axis. Zero vectors stay zero."""
    return divide_or_fill(vectors, norm(vectors)[..., None])


def subsample_indices(count: int, max_size: int) -> IndexArray:
    """Return at most `max_size` evenly spaced ascending indices below `count`."""
    sample_size = min(count, max_size)
    return np.arange(sample_size, dtype=np.int64) * count // max(sample_size, 1)


def sample_stratified_indices(count: int, max_size: int) -> IndexArray:
    """Return at most `max_size` ascending indices below `count`, one from each equal stratum.

    Unlike `subsample_indices`, it does not alias with a periodic order, such as outbound and return
    trips.
    """
    stratum_start = subsample_indices(count, max_size)
    jitter = np.arange(len(stratum_start)) * INVERSE_GOLDEN_RATIO % 1
    return stratum_start + (jitter * np.diff(stratum_start, append=count)).astype(np.int64)


def compute_group_centroids(
    points: FloatArray, group_index: IndexArray, n_groups: int, weights: AnyArray | None = None
) -> FloatArray:
    """Return the mean of each group's `points`, weighted by `weights`; NaN for an empty group.

    `points` has shape (n_points, n_dimensions), and the result (n_groups, n_dimensions).
    """
    weights = np.ones(len(group_index)) if weights is None else weights
    weighted_sums = np.column_stack(
        [np.bincount(group_index, coordinate * weights, n_groups) for coordinate in points.T]
    )
    total_weight = np.bincount(group_index, weights, n_groups)
    return divide_or_fill(weighted_sums, total_weight[:, None], np.nan)


def compute_geometric_medians(
    points: FloatArray,
    weights: AnyArray,
    group_index: IndexArray,
    n_groups: int,
    n_iterations: int = 12,
) -> FloatArray:
    """Approximate each group's geometric median by `n_iterations` of Weiszfeld's algorithm.

    The geometric median minimizes the weighted sum of the distances to the group's `points`. Shapes
    are as in `compute_group_centroids`.
    """
    medians = compute_group_centroids(points, group_index, n_groups, weights)
    for _ in range(n_iterations):
        distances = norm(points - medians[group_index])
        medians = compute_group_centroids(
            points, group_index, n_groups, weights / np.maximum(distances, _MIN_WEISZFELD_DISTANCE)
        )
    return medians


def argsort_within_groups(group_index: IndexArray, values: AnyArray) -> IndexArray:
    """Return the indices that sort by `group_index` and then by `values`.

    It is several times as fast as `np.lexsort`, but the order of equal values is unspecified.
    """
    order = np.argsort(values)
    return order[argsort_stable(group_index[order])]


def sum_by_keys(weights: AnyArray, *keys: IndexArray) -> KeySums:
    """Sum `weights` for each distinct combination of `keys`, which are small integers.

    >>> first_index, sums = sum_by_keys(np.array([1, 2, 4]), np.array([7, 3, 7]))
    >>> first_index.tolist(), sums.tolist()
    ([1, 0], [2, 5])
    """
    composite_key = encode_composite_key(*keys)
    order = np.argsort(composite_key, kind="stable")
    run_starts = find_run_offsets(composite_key[order])[:-1]
    return KeySums(order[run_starts], np.add.reduceat(weights[order], run_starts))


def encode_composite_key(*keys: IndexArray) -> IndexArray:
    """Return one integer for each element, which sorts like the tuple of its integer `keys`."""
    composite_key: IndexArray = np.zeros(len(keys[0]), dtype=np.int64)
    for key in keys:
        check_canceled(len(key))
        min_key = int(key.min(initial=0))
        max_key = int(key.max(initial=0))
        if (int(composite_key.max(initial=0)) + 1) * (max_key - min_key + 1) >= 2**62:
            # The product could overflow, so both factors are replaced by their ranks.
            composite_key = factorize(composite_key)[1]
            key = factorize(key)[1]
            min_key = 0
            max_key = len(key)
        composite_key *= max_key - min_key + 1
        composite_key += key - min_key
    return composite_key


def find_in_sorted(sorted_values: AnyArray, query_values: AnyArray) -> IndexArray:
    """Return the index of each of `query_values` in `sorted_values`, or -1 if it is absent."""
    if not len(sorted_values):
        return np.full(np.shape(query_values), -1, dtype=np.int64)
    index = np.minimum(np.searchsorted(sorted_values, query_values), len(sorted_values) - 1)
    return np.where(sorted_values[index] == query_values, index, -1)


def partition_by_cost(costs: AnyArray, target_cost: float) -> list[slice]:
    """Return consecutive slices that cover `costs`, each with a total of about `target_cost`.

    >>> partition_by_cost(np.array([3, 3, 3, 3]), 6)
    [slice(0, 2, None), slice(2, 4, None)]
    """
    bounds = find_run_offsets(compute_offsets(costs)[:-1] // target_cost).tolist()
    return list(map(slice, bounds, bounds[1:]))
