"""The Kaplan-Meier (1958) estimator, for several groups of weighted durations at once.

A duration is censored if it is only a lower bound. The survival function gives, for each duration,
the probability that the true one is longer.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.types import BoolArray, FloatArray, IndexArray

_MIN_SURVIVAL_FACTOR = 1e-12
"""Replaces a factor of 0 in the survival function, which has no logarithm."""


class SurvivalCurves(NamedTuple):
    """The survival function after each sample, sorted by group and then by duration."""

    group_index: IndexArray
    """Shape (n_samples,): the group of the sample."""
    duration_s: FloatArray
    """Shape (n_samples,): its duration."""
    log_survival: FloatArray
    """Shape (n_samples,): the logarithm of the group's survival function."""


def estimate_survival_curves(
    duration_s: FloatArray, is_censored: BoolArray, weight: FloatArray, group_index: IndexArray
) -> SurvivalCurves:
    """Return the survival function of each group. Samples with a `weight` of 0 are omitted.

    >>> curves = estimate_survival_curves(
    ...     np.array([3.0, 1, 2]), np.array([False, False, True]), np.ones(3), np.zeros(3, int)
    ... )
    >>> np.exp(curves.log_survival).round(2).tolist()
    [0.67, 0.67, 0.0]
    """
    order = np.flatnonzero(weight > 0)
    # At equal durations, censored samples come last.
    order = order[np.lexsort((is_censored[order], duration_s[order], group_index[order]))]
    weight = weight[order]
    group_index = group_index[order]
    first_sample_index = group_index.searchsorted(group_index)

    def sum_preceding_samples(values: FloatArray) -> FloatArray:
        cumulative_sums = np.cumsum(values) - values
        return cumulative_sums - cumulative_sums[first_sample_index]

    group_weight = np.bincount(group_index, weight)[group_index]
    weight_at_risk = np.maximum(group_weight - sum_preceding_samples(weight), weight)
    log_factor = np.log(
        np.maximum(1 - weight * ~is_censored[order] / weight_at_risk, _MIN_SURVIVAL_FACTOR)
    )
    log_survival = sum_preceding_samples(log_factor) + log_factor
    return SurvivalCurves(group_index, duration_s[order], log_survival)
