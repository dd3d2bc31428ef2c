"""A sample of the pairs of fixes within each series, at all time lags, and the variogram that it gives.

A series is one object's fixes in order of time. The semivariance at a time lag is half the mean
squared displacement along one axis over that lag, and a variogram is the semivariance by lag.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.operations import (
    INVERSE_GOLDEN_RATIO,
    compute_group_centroids,
    dot,
    enumerate_within_runs,
)
from ..arrays.types import FloatArray, IndexArray
from .series import FixSeries

_LAG_EDGES = np.unique(np.round(1.4 ** np.arange(60)).astype(np.int64))
"""The bounds of the ranges of later fixes that one pair represents, as differences of indices."""
_VARIOGRAM_FIRST_FIX_COUNT = 2000
_VARIOGRAM_BINS_PER_DECADE = 16
_MIN_BIN_PAIR_COUNT = 5
_MAX_LAG_FRACTION = 0.5
"""Longer lags than this fraction of the series have too few independent pairs to be shown."""


class FixPairs(NamedTuple):
    """Pairs of fixes of one series. Arrays have shape (n_pairs,)."""

    series_index: IndexArray
    first_index: IndexArray
    """The earlier fix."""
    second_index: IndexArray
    """The later fix."""
    lag_s: FloatArray
    weight: FloatArray
    """Within a series, proportional to the products of the weights of the pairs that it represents."""


def sample_fix_pairs(series: FixSeries, max_first_fix_count: int) -> FixPairs:
    """Pair at most `max_first_fix_count` fixes of each series with fixes at growing lags."""
    cumulative_weight = series.accumulate_weights()
    sample_sizes = np.minimum(series.fix_counts, max_first_fix_count)
    series_index = np.repeat(np.arange(len(series)), sample_sizes)
    rank = enumerate_within_runs(series_index)
    quantile = (rank + (0.5 + rank * INVERSE_GOLDEN_RATIO) % 1) / sample_sizes[series_index]
    first_index = (series.series_index + cumulative_weight).searchsorted(series_index + quantile)

    stop_index = series.offsets[series_index + 1]
    n_lags = _LAG_EDGES.searchsorted(stop_index - first_index)
    sample_index = np.repeat(np.arange(len(first_index)), n_lags)
    lag_index = enumerate_within_runs(sample_index)
    first_index = first_index[sample_index]
    range_start = first_index + _LAG_EDGES[lag_index]
    range_last = np.minimum(first_index + _LAG_EDGES[lag_index + 1], stop_index[sample_index]) - 1
    fraction = (0.5 + rank[sample_index] * np.sqrt(2)) % 1
    second_index = range_start + (fraction * (range_last + 1 - range_start)).astype(np.int64)
    return FixPairs(
        series_index[sample_index],
        first_index,
        second_index,
        series.fixes.time[second_index] - series.fixes.time[first_index],
        cumulative_weight[range_last] - cumulative_weight[range_start - 1],
    )


def compute_variogram(series: FixSeries) -> tuple[FloatArray, FloatArray]:
    """Return lags in seconds and the semivariance at each, in square metres, of a single series."""
    pairs = sample_fix_pairs(series, _VARIOGRAM_FIRST_FIX_COUNT)
    displacement_m = series.fixes.xy[pairs.second_index] - series.fixes.xy[pairs.first_index]
    bin_number = np.round(_VARIOGRAM_BINS_PER_DECADE * np.log10(pairs.lag_s))
    _, bin_index, pair_counts = np.unique(bin_number, return_inverse=True, return_counts=True)
    values = np.column_stack([pairs.lag_s, dot(displacement_m, displacement_m) / 4])
    lag_s, semivariance_m2 = compute_group_centroids(
        values, bin_index, len(pair_counts), pairs.weight
    ).T
    is_shown = (pair_counts >= _MIN_BIN_PAIR_COUNT) & (
        lag_s <= _MAX_LAG_FRACTION * series.duration_s
    )
    return lag_s[is_shown], semivariance_m2[is_shown]
