"""Vectorized union, intersection and splitting of intervals.

Interval `i` runs from `start[i]` to `end[i]`, usually in Unix seconds. It belongs to `keys[i]`, such
as the index of an object, and interacts only with intervals of the same key.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    factorize,
    mark_run_starts,
)
from .types import AnyArray, FloatArray, IndexArray


class IntervalGroups(NamedTuple):
    """Groups of intervals. Group `i` is the intervals `order[offsets[i]:offsets[i + 1]]`."""

    order: IndexArray
    """Shape (n_intervals,): the indices that sort the intervals by key and start."""
    offsets: IndexArray
    """Shape (n_groups + 1,): the bounds of the groups in `order`."""


class KeyedIntervals(NamedTuple):
    """Intervals with their keys. Each array has shape (n_intervals,), and the dtype of the input."""

    keys: AnyArray
    start: AnyArray
    end: AnyArray


class IntervalPairs(NamedTuple):
    """Pairs of a left and a right interval. Each array has shape (n_pairs,)."""

    left_index: IndexArray
    """The index of the interval in the first (left) set."""
    right_index: IndexArray
    """The index of the interval in the second (right) set."""


class IntervalParts(NamedTuple):
    """The parts of intervals that were split at bin edges. Each array has shape (n_parts,)."""

    interval_index: IndexArray
    """The interval that the part comes from."""
    bin_index: IndexArray
    """The number of edges at or before the part's start."""
    start: AnyArray
    """The start of the part."""
    end: AnyArray
    """The end of the part."""


def group_overlapping_intervals(
    keys: AnyArray, start: AnyArray, end: AnyArray, tolerance: float = 0.0
) -> IntervalGroups:
    """Group the intervals of each key that overlap or are at most `tolerance` apart.

    >>> start, end = np.array([9, 0, 4]), np.array([10, 5, 6])
    >>> group_overlapping_intervals(np.zeros(3), start, end).offsets.tolist()
    [0, 2, 3]
    """
    order = np.lexsort((start, keys))
    is_group_start = mark_run_starts(keys[order])
    # Each key gets its own range of integer ranks, so one running maximum serves all keys exactly.
    unique_ends, end_rank = np.unique(end[order], return_inverse=True)
    rank_offset = (np.cumsum(is_group_start, dtype=np.int64) - 1) * len(unique_ends)
    running_max_end = unique_ends[np.maximum.accumulate(end_rank + rank_offset) - rank_offset]
    is_group_start[1:] |= start[order][1:] > running_max_end[:-1] + tolerance
    return IntervalGroups(order, np.append(np.flatnonzero(is_group_start), len(order)))


def compute_interval_union(
    keys: AnyArray, start: AnyArray, end: AnyArray, tolerance: float = 0.0
) -> KeyedIntervals:
    """Return the union of each key's intervals, as disjoint intervals sorted by key and start.

    Intervals that are at most `tolerance` apart are merged.
    """
    order, offsets = group_overlapping_intervals(keys, start, end, tolerance)
    first_index = order[offsets[:-1]]
    return KeyedIntervals(
        keys[first_index], start[first_index], np.maximum.reduceat(end[order], offsets[:-1])
    )


def compute_union_length(keys: IndexArray, start: AnyArray, end: AnyArray, n_keys: int) -> AnyArray:
    """Return, for each key below `n_keys`, the total length of the union of its intervals."""
    keys, start, end = compute_interval_union(keys, start, end)
    return np.bincount(keys, end - start, n_keys)


def find_interval_overlaps(
    left: tuple[IndexArray, AnyArray, AnyArray],
    right: tuple[IndexArray, AnyArray, AnyArray],
    validate_pair_count: Callable[[int], object] = int,
) -> IntervalPairs:
    """Find the pairs of a left and a right interval with equal keys and an overlap of nonzero length.

    Parameters
    ----------
    left, right : tuple of arrays
        The keys, starts and ends of each set of intervals.
    validate_pair_count : callable, optional
        Called with the number of candidate pairs before they are allocated. It may raise an error.

    Examples
    --------
    >>> left = np.array([0]), np.array([4]), np.array([9])
    >>> right = np.array([0, 0, 0]), np.array([0, 2, 9]), np.array([7, 4, 12])
    >>> find_interval_overlaps(left, right).right_index.tolist()
    [0]
    """
    # Each key and time is encoded as one integer, so that one sorted search serves all keys.
    unique_times, time_rank = factorize(np.concatenate([*left[1:], *right[1:]]))
    keys = np.concatenate([left[0], left[0], right[0], right[0]]).astype(np.int64)
    encoded_bounds: list[IndexArray] = np.split(
        keys * len(unique_times) + time_rank, np.cumsum([len(left[0])] * 2 + [len(right[0])])
    )
    left_start, left_end, right_start, right_end = encoded_bounds
    right_order = np.argsort(right_start, kind="stable")
    range_start = np.maximum.accumulate(right_end[right_order]).searchsorted(left_start, "right")
    range_stop = np.maximum(right_start[right_order].searchsorted(left_end), range_start)
    validate_pair_count(int((range_stop - range_start).sum()))
    left_index = compute_group_index(compute_offsets(range_stop - range_start))
    right_index = right_order[concatenate_ranges(range_start, range_stop)]
    has_overlap = np.minimum(right_end[right_index], left_end[left_index]) > np.maximum(
        right_start[right_index], left_start[left_index]
    )
    return IntervalPairs(left_index[has_overlap], right_index[has_overlap])


def split_intervals(
    edges: FloatArray | IndexArray, start: FloatArray | IndexArray, end: FloatArray | IndexArray
) -> IntervalParts:
    """Split the intervals at the ascending bin `edges`. The parts' bounds are floats.

    >>> parts = split_intervals(np.array([10, 20]), np.array([5]), np.array([20]))
    >>> [column.tolist() for column in parts]
    [[0, 0], [0, 1], [5.0, 10.0], [10.0, 20.0]]
    """
    first_bin_index = edges.searchsorted(start, "right")
    stop_bin_index = np.maximum(edges.searchsorted(end), first_bin_index) + 1
    interval_index = compute_group_index(compute_offsets(stop_bin_index - first_bin_index))
    bin_index = concatenate_ranges(first_bin_index, stop_bin_index)
    bin_bounds = np.concatenate([[-np.inf], edges, [np.inf]])
    return IntervalParts(
        interval_index,
        bin_index,
        np.maximum(start[interval_index], bin_bounds[bin_index]),
        np.minimum(end[interval_index], bin_bounds[bin_index + 1]),
    )
