"""Detection of speeds that are too high or too low for their location.

A travel segment is a short part of a track. Its evidence is 0 for ordinary travel, and scaled so
that a moving average of 1 is the weakest event. A sample is a straight line along a track of the
training data, and a spacing is the typical length of one. The comparable passes are the samples with
a similar position, heading and cruise speed, which is the median speed of a trip.
"""

from __future__ import annotations

import numpy as np

from ..arrays.types import FloatArray
from .comparison import TravelComparison, count_distinct_per_row
from .events import AnomalyEvents, AnomalyType
from .evidence import find_evidence_runs, find_range_maxima

_SPEED_QUANTILE = 0.85
"""The quantile of comparable speeds above which a segment is fast; its complement for a slow one."""
_LOG_SPEED_TOLERANCE = 0.08
"""A speed may differ by this much more from the comparable ones."""
_MAX_SLOW_EXCESS = 0.6
"""The cap on one segment's deviation, so that a strong event needs several segments."""
_MAX_FAST_EXCESS = 0.7
"""The same cap for a high speed."""
_FAST_WEIGHT = 60.0
"""The evidence per unit of log speed above both the comparable passes and the object's own."""
_RECORD_SPEED_WEIGHT = 40.0
"""The additional evidence per unit of log speed above the fastest comparable pass."""
_MAX_FAST_FACTOR = 3
"""That evidence is multiplied by the speed over the cruise speed, up to this factor."""
_MIN_INFORMATIVE_TRIP_COUNT = 4
"""With this many comparable trips, that evidence counts half."""
_SLOW_WEIGHT = 7.0
"""The evidence per unit of log speed below the comparable passes, if those are identical in kind."""
_BELOW_MEDIAN_WEIGHT = 4.5
"""The additional evidence per unit of log speed below their median."""
_MEDIAN_LOG_MARGIN = 0.2
"""The additional tolerance for that comparison."""
_DISSIMILAR_KEY_DISTANCE = 4
"""At this distance in position, heading and cruise speed, in spacings, all evidence counts half."""
_MAX_STRAIGHT_INTERVALS = 4
"""The evidence of a low speed falls for a segment that lasts longer than this many typical durations."""
_SLOW_RESIDUAL_WEIGHT = 2.5
"""The supporting evidence for a low speed per unit of log residual at the longest horizon."""
_MIN_PEAK_DURATION_S = 10
"""A shorter segment is not quoted as the peak speed, because timestamp errors dominate its speed."""
_MIN_PEAK_INTERVALS = 0.5
"""The same bound in typical durations of a segment, for fixes that arrive in bursts."""


def detect_unusual_speeds(
    comparison: TravelComparison, log_residuals: FloatArray
) -> list[AnomalyEvents]:
    """Return the events that are too fast, and those that are too slow.

    `log_residuals`, of shape (n_segments,), measure how unusual the changes of velocity around each
    segment are. They support the evidence of a low speed.
    """
    segments = comparison.segments
    samples = comparison.reference.samples
    sample_indices = comparison.similar_samples.sample_indices
    n_trips = count_distinct_per_row(samples.scoring_window_index[sample_indices])
    sorted_mps = comparison.similar_speeds_mps
    high_rank = int(_SPEED_QUANTILE * sorted_mps.shape[1])
    compute_log_speed = comparison.reference.resolution.compute_log_speed
    median_mps = _get_median_speeds_mps(comparison)
    low, high, record = compute_log_speed(sorted_mps[:, [-1 - high_rank, high_rank, -1]]).T
    log_speed = compute_log_speed(segments.speed_mps)
    own_high = compute_log_speed(segments.object_high_speed_mps)
    is_scored = comparison.is_covered & (n_trips > 1)

    def clip_excess(log_ratio: FloatArray, max_excess: float) -> FloatArray:
        return is_scored * np.clip(log_ratio - _LOG_SPEED_TOLERANCE, 0, max_excess)

    fast_evidence = _FAST_WEIGHT * clip_excess(
        log_speed - np.maximum(high, own_high), _MAX_FAST_EXCESS
    )
    fast_evidence += _RECORD_SPEED_WEIGHT * clip_excess(
        log_speed - np.maximum(record, own_high), _MAX_FAST_EXCESS
    )
    # Without this factor, the same distance would give less evidence the faster it is covered.
    fast_evidence *= np.clip(segments.speed_mps / segments.cruise_speed_mps, 1, _MAX_FAST_FACTOR)
    fast_evidence *= n_trips / (n_trips + _MIN_INFORMATIVE_TRIP_COUNT)
    fast_evidence *= _compute_similarities(comparison)
    slow_evidence = _SLOW_WEIGHT * clip_excess(low - log_speed, _MAX_SLOW_EXCESS)
    slow_evidence *= _compute_slow_weights(comparison)
    slow_evidence += _BELOW_MEDIAN_WEIGHT * is_scored * compute_slowness(comparison)
    slow_support = _SLOW_RESIDUAL_WEIGHT * log_residuals
    duration_s = segments.duration_s
    is_sustained = (duration_s >= _MIN_PEAK_DURATION_S) & (segments.weight >= _MIN_PEAK_INTERVALS)
    events = []
    for anomaly_type, evidence, support in (
        (AnomalyType.TOO_FAST, fast_evidence, None),
        (AnomalyType.TOO_SLOW, slow_evidence, slow_support),
    ):
        runs = find_evidence_runs(segments, segments.passage_index, evidence, support)
        # A mean over the whole run would include the ordinary speeds between its parts.
        runs = runs.trim_bounds(evidence > 0, segments.passage_index)
        peak_index = runs.peak_index
        if anomaly_type == AnomalyType.TOO_FAST:
            peak_index = find_range_maxima(
                segments.speed_mps * is_sustained, runs.first_index, runs.last_index + 1
            )
        events.append(
            comparison.build_events(
                anomaly_type,
                runs._replace(peak_index=peak_index),
                runs.max_average,
                observed_value=segments.speed_mps[peak_index],
                expected_value=median_mps[peak_index],
                peak_duration_s=(duration_s * is_sustained)[peak_index],
                n_compared=n_trips[peak_index],
            )
        )
    return events


def compute_slowness(comparison: TravelComparison) -> FloatArray:
    """Return the log ratio by which each segment is clearly slower than the median comparable pass."""
    compute_log_speed = comparison.reference.resolution.compute_log_speed
    log_median = compute_log_speed(_get_median_speeds_mps(comparison))
    log_ratio = log_median - compute_log_speed(comparison.segments.speed_mps)
    excess = np.clip(log_ratio - _MEDIAN_LOG_MARGIN - _LOG_SPEED_TOLERANCE, 0, _MAX_SLOW_EXCESS)
    return excess * _compute_slow_weights(comparison)


def _get_median_speeds_mps(comparison: TravelComparison) -> FloatArray:
    """Return the median speed of each segment's comparable passes."""
    sorted_mps = comparison.similar_speeds_mps
    n_passes = sorted_mps.shape[1]
    return (sorted_mps[:, (n_passes - 1) // 2] + sorted_mps[:, n_passes // 2]) / 2


def _compute_slow_weights(comparison: TravelComparison) -> FloatArray:
    """Return how far a low speed of each segment can be trusted, from 0 to 1.

    The weight is low if the comparable passes are dissimilar, or if the segment lasts so long that
    its straight line may be much shorter than the true path.
    """
    max_duration_s = _MAX_STRAIGHT_INTERVALS * comparison.reference.resolution.interval_s
    straightness = np.minimum(max_duration_s / comparison.segments.duration_s, 1)
    return straightness * _compute_similarities(comparison)


def _compute_similarities(comparison: TravelComparison) -> FloatArray:
    """Return how similar each segment's comparable passes are to it, from 0 to 1."""
    return 1 / (1 + comparison.similar_samples.key_distances[:, -1] / _DISSIMILAR_KEY_DISTANCE)
