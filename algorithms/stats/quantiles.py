"""Quantiles and other order statistics of many groups, from one sort."""

from __future__ import annotations

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import argsort_within_groups, compute_offsets
from ..arrays.types import AnyArray, FloatArray, IndexArray

_WEIGHT_FRACTION_TOLERANCE = 1e-9
"""A cumulative weight this close below a quantile reaches it, so rounding does not decide ties."""
_FIXED_POINT_SCALE = 2.0**62
"""The integer that represents 1.0 in 64-bit fixed-point sums."""


class OrderStatistics:
    """Values sorted within groups. Every statistic has one entry per group, NaN for an empty one.

    Parameters
    ----------
    sorted_values : array of shape (n_values,)
        Ordered by group, then by value.
    offsets : array of shape (n_groups + 1,)
        Group `i` is `sorted_values[offsets[i]:offsets[i + 1]]`.
    cumulative_weight : array of shape (n_values,), optional
        The fraction of its group's weight up to and including each value.
    """

    def __init__(
        self,
        sorted_values: AnyArray,
        offsets: IndexArray,
        cumulative_weight: FloatArray | None = None,
    ) -> None:
        # Empty groups read the trailing NaN.
        self.values = np.append(sorted_values, np.float32("nan"))
        self.offsets = offsets
        self.group_sizes = np.diff(offsets)
        self._cumulative_weight = cumulative_weight

    @staticmethod
    def from_groups(
        values: AnyArray, group_index: IndexArray, n_groups: int, weights: AnyArray | None = None
    ) -> OrderStatistics:
        """Sort `values` by `group_index` in full precision, omitting those with zero `weights`."""
        order = argsort_within_groups(group_index, values)
        cumulative_weight = None
        if weights is not None:
            order = order[weights[order] > 0]
            group_index = group_index[order]
            weights = weights[order]
            total_weight = np.bincount(group_index, weights, n_groups)
            cumulative_weight = _accumulate_within_groups(
                weights / total_weight[group_index], group_index
            )
        offsets = compute_offsets(np.bincount(group_index, minlength=n_groups))
        return OrderStatistics(values[order], offsets, cumulative_weight)

    def get_quantile(
        self, quantile: float, method: Literal["lower", "midpoint"] = "lower"
    ) -> FloatArray:
        """Return each group's `quantile`, from 0 to 1, with `method` as in `numpy.quantile`.

        With weights, it is the smallest value whose cumulative weight reaches `quantile`.
        """
        if self._cumulative_weight is not None:
            candidate_indices = np.flatnonzero(
                self._cumulative_weight >= quantile - _WEIGHT_FRACTION_TOLERANCE
            )
            group_starts = self.offsets[:-1]
            first_candidates = candidate_indices.searchsorted(group_starts)
            value_index = np.append(candidate_indices, 0)[first_candidates]
            return self._get_at_rank(value_index - group_starts)
        rank = quantile * (self.group_sizes - 1)
        if method == "midpoint":
            return (self._get_at_rank(rank) + self._get_at_rank(np.ceil(rank))) / 2
        return self._get_at_rank(rank)

    def get_kth_largest(self, k: IndexArray | FloatArray | int) -> FloatArray:
        """Return each group's `k`-th largest value, or its minimum if it has fewer than `k` values.

        `k` is 1 for the maximum, and a fractional `k` is rounded up.
        """
        return self._get_at_rank(self.group_sizes - k)

    def _get_at_rank(self, rank: IndexArray | FloatArray) -> FloatArray:
        """Return each group's value at the zero-based `rank`, rounded down and clipped to the group."""
        clipped_rank = np.minimum(np.maximum(rank, 0), self.group_sizes - 1).astype(np.int64)
        value_index = self.offsets[:-1] + clipped_rank
        return self.values[np.where(self.group_sizes > 0, value_index, -1)].astype(float)


class SortedGroups(OrderStatistics):
    """Order statistics of non-negative `values` in single precision, from one integer sort.

    >>> groups = SortedGroups(np.array([5, 1, 9, 2]), np.array([0, 0, 0, 2]), 3)
    >>> groups.get_quantile(0.5).tolist(), groups.get_kth_largest(1).tolist()
    ([5.0, nan, 2.0], [9.0, nan, 2.0])
    """

    def __init__(self, values: AnyArray, group_index: IndexArray, n_groups: int) -> None:
        # A key has the group in its high 32 bits and the value in its low 32 bits. The bit patterns
        # of non-negative floats sort in the same order as their values.
        sort_keys = group_index.astype(np.int64) << 32
        sort_keys |= np.abs(values.astype(np.float32)).view(np.int32)
        sort_keys.sort()
        offsets = sort_keys.searchsorted(np.arange(n_groups + 1, dtype=np.int64) << 32)
        super().__init__(sort_keys.astype(np.int32).view(np.float32), offsets)
        self._sort_keys = sort_keys

    def count_values_below(self, thresholds: FloatArray) -> IndexArray:
        """Return, for each group, how many values are less than its entry in `thresholds`."""
        threshold_bits = np.nan_to_num(thresholds).astype(np.float32).view(np.int32)
        threshold_keys = np.arange(len(thresholds), dtype=np.int64) << 32 | threshold_bits
        return self._sort_keys.searchsorted(threshold_keys) - self.offsets[:-1]

    def compute_value_weighted_median(self) -> FloatArray:
        """Return each group's weighted median, where the weight of each value is the value itself."""
        running_sum = np.append(0, np.cumsum(self.values[:-1], dtype=float))
        midpoint_sum = (running_sum[self.offsets[:-1]] + running_sum[self.offsets[1:]]) / 2
        return self._get_at_rank(running_sum.searchsorted(midpoint_sum) - 1 - self.offsets[:-1])


def _accumulate_within_groups(fractions: FloatArray, group_index: IndexArray) -> FloatArray:
    """Return the running sum of `fractions` within each run of the sorted `group_index`.

    Fixed-point sums wrap around exactly, so no rounding error carries over from earlier groups.
    """
    fixed_point = (fractions * _FIXED_POINT_SCALE).astype(np.uint64)
    running_sum = np.cumsum(fixed_point)
    group_starts = compute_offsets(np.bincount(group_index))[group_index]
    return (running_sum - (running_sum - fixed_point)[group_starts]) / _FIXED_POINT_SCALE


def compute_group_medians(values: AnyArray, group_index: IndexArray, n_groups: int) -> FloatArray:
    """Return the median of each group's `values`, of shape (n_groups,); NaN for an empty group."""
    return OrderStatistics.from_groups(values, group_index, n_groups).get_quantile(0.5, "midpoint")


def compute_group_quantiles(
    values: AnyArray,
    weights: AnyArray,
    group_index: IndexArray,
    n_groups: int,
    quantiles: ArrayLike,
) -> FloatArray:
    """Return the weighted `quantiles` of each group, as `compute_weighted_quantile` defines them.

    The result has shape (*np.shape(quantiles), n_groups), and is NaN for a group with no weight.

    >>> values, weights = np.array([5, 1, 9]), np.array([1, 1, 3])
    >>> compute_group_quantiles(values, weights, np.zeros(3, int), 2, 0.5).tolist()
    [9.0, nan]
    """
    statistics = OrderStatistics.from_groups(values, group_index, n_groups, weights)
    rows = [statistics.get_quantile(quantile) for quantile in np.ravel(quantiles)]
    return np.reshape(rows, (*np.shape(quantiles), n_groups))


def compute_weighted_quantile(values: AnyArray, weights: AnyArray, quantile: float) -> AnyArray:
    """Return the smallest of `values` whose cumulative weight reaches `quantile` of the total.

    `values` and `weights` have the same shape, and the last axis is reduced.
    """
    order = np.argsort(values, axis=-1)
    cumulative_weight = np.cumsum(np.take_along_axis(weights, order, -1), axis=-1)
    rank = np.argmax(cumulative_weight >= quantile * cumulative_weight[..., -1:], axis=-1)[
        ..., None
    ]
    return np.take_along_axis(values, np.take_along_axis(order, rank, -1), -1)[..., 0]
