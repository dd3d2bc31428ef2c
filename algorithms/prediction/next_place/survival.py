"""Quantiles of a remaining duration, from past durations of which some are only lower bounds.

Such a duration is censored. The survival function gives, for each duration, the probability that the
true one is longer.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...stats.kaplan_meier import estimate_survival_curves

_LOG_TOLERANCE = 1e-6
"""Keeps rounding errors from deciding whether the survival function has reached a quantile."""


def estimate_remaining_quantiles(
    duration_s: FloatArray,
    is_censored: BoolArray,
    weight: FloatArray,
    group_index: IndexArray,
    elapsed_s: FloatArray,
    quantiles: Sequence[float],
) -> tuple[FloatArray, FloatArray]:
    """Return each group's quantiles of the remaining duration, by the Kaplan-Meier estimator.

    Beyond a group's longest sample, the survival function is inversely proportional to the duration.

    Parameters
    ----------
    duration_s, is_censored, weight, group_index : arrays of shape (n_samples,)
        Past durations, whether each is a lower bound, their positive weights, and their groups.
    elapsed_s : array of shape (n_groups,)
        The estimate is conditional on the duration being at least this.
    quantiles : sequence of float
        Each is at least 0 and less than 1.

    Returns
    -------
    remaining_s : array of shape (n_groups, n_quantiles)
    support : array of shape (n_groups,)
        The total weight of the samples that lasted at least `elapsed_s`.
    """
    n_groups = len(elapsed_s)
    is_at_risk = duration_s >= elapsed_s[group_index]
    support = np.bincount(group_index[is_at_risk], weight[is_at_risk], n_groups).astype(float)
    group_index, duration_s, log_survival = estimate_survival_curves(
        duration_s, is_censored, weight * is_at_risk, group_index
    )

    max_duration_s = elapsed_s.astype(float)
    np.maximum.at(max_duration_s, group_index, duration_s)
    final_survival = np.ones(n_groups)
    np.minimum.at(final_survival, group_index, np.exp(log_survival))
    columns = []
    for quantile in quantiles:
        total_s = max_duration_s * np.maximum(final_survival / (1 - quantile), 1)
        is_reached = log_survival <= np.log1p(-quantile) + _LOG_TOLERANCE
        np.minimum.at(total_s, group_index[is_reached], duration_s[is_reached])
        columns.append(total_s - elapsed_s)
    return np.column_stack(columns), support
