"""Baseline estimates of the remaining travel time, which `EtaModel` corrects.

A query is a request to predict one object's next place at one time. A transition is an object's
arrival at a place (the destination) from its previous place (the origin). The fleet is all objects
in the training data. A `QueryContext` holds a batch of queries, with the past transitions and trips
that are relevant to each. In its `Transitions`, `group_index` is the query. A trip match is a past
trip that crossed the same grid cells as the current trip, in a similar direction. Its
`recent_similarity` covers the last few cells and its `overall_similarity` a longer stretch, both
from 0 to 1. Pace is time per distance. The support of an estimate is the total
weight of its samples. ETA is the estimated time of arrival.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...arrays.operations import divide_or_fill, find_in_sorted, norm
from ...arrays.types import FloatArray, IndexArray
from ...stats.quantiles import compute_group_medians, compute_group_quantiles
from ...timestamps.time_zones import DAY_S, HOUR_S
from ..eta import ETA_QUANTILES
from .query_context import QueryContext
from .transitions import Transitions, compute_periodic_kernel

LOG_OFFSET_S = 30.0
"""Added to a duration before taking its logarithm, so that shorter durations are negligible."""
_POINT_ESTIMATE_FACTORS = np.array([0.5, 1, 2.5])
"""The factors that convert a point estimate of a duration to `ETA_QUANTILES`."""
_ELAPSED_TIME_FACTORS = np.array([1 / 9, 1, 9])
"""Without data, `ETA_QUANTILES` of the remaining time as multiples of the elapsed time.

They follow from assuming that the elapsed fraction of the total duration is uniformly distributed.
"""
_MIN_RECENT_SIMILARITY = 0.3
"""The `recent_similarity` that a past trip must exceed for its remaining time to be used."""
_MIN_TRIPS_FOR_OBJECT_PACE = 5
"""An object with fewer trips takes the median pace of the fleet."""
_TIME_OF_DAY_BANDWIDTH_S = 2 * HOUR_S
"""The difference in time of day at which the kernel weight of a past transition falls to 1/e."""
_SAME_ORIGIN_WEIGHT = 3
"""The weight of the object's transition from the current origin. That of a fleet transition is 1."""
_OTHER_ORIGIN_WEIGHT = 0.1
"""The weight of the object's transition from another origin."""
_TIME_OF_DAY_KERNEL_OFFSET = 0.1
"""Added to the time-of-day kernel, so that transitions at other hours keep some weight."""
_PACE_WINDOW_FRACTION = 0.3
"""The final fraction of the trip's elapsed time over which the current pace is measured."""


class DurationEstimate(NamedTuple):
    """Baseline estimates of remaining durations."""

    quantiles_s: FloatArray
    """Shape (n_estimates, 3): the duration at each of `ETA_QUANTILES`."""
    features: FloatArray
    """Shape (n_estimates, n_features): the inputs of the regression that corrects the estimate."""


def estimate_remaining_travel(
    context: QueryContext, query_index: IndexArray, place_index: IndexArray
) -> DurationEstimate:
    """Estimate the travel time from the last fix, for each pair of `query_index` and `place_index`.

    Three estimates are combined, each serving as the prior of the one before it:

    1. the remaining times of past trips that followed the same path to the place;
    2. the travel times of past trips to the place, mainly from the same origin;
    3. the distance times the pace or, for visits, which have no track, the travel times to any place.
    """
    stay_history = context.stay_history
    queries = context.queries
    matches = context.trip_matches
    n_places = len(stay_history.places)
    if stay_history.is_from_visits:
        elapsed_s = queries.query_time - queries.departure_time
    else:
        elapsed_s = np.maximum(queries.last_fix_time - queries.departure_time, 0)
    pair_keys, pair_index = np.unique(query_index * n_places + place_index, return_inverse=True)

    def compute_pair_quantiles(
        trip_query_index: IndexArray,
        trip_place_index: IndexArray,
        duration_s: FloatArray,
        trip_weight: FloatArray,
        query_elapsed_s: FloatArray,
    ) -> tuple[FloatArray, FloatArray]:
        """Apply `_compute_remaining_quantiles` to the past trips of each (query, place) pair."""
        trip_pair_index = find_in_sorted(pair_keys, trip_query_index * n_places + trip_place_index)
        quantiles_s, support = _compute_remaining_quantiles(
            duration_s,
            trip_weight * (trip_pair_index >= 0),
            trip_pair_index,
            query_elapsed_s[pair_keys // n_places],
        )
        return quantiles_s[pair_index], support[pair_index]

    is_similar = matches.recent_similarity > _MIN_RECENT_SIMILARITY
    by_path_s, path_support = compute_pair_quantiles(
        matches.query_index,
        stay_history.place_index[context.match_stay_index],
        matches.remaining_s,
        is_similar * (matches.recent_similarity * matches.overall_similarity) ** 2,
        query_elapsed_s=0 * elapsed_s,  # `remaining_s` already excludes the elapsed time
    )

    transitions, weight = _select_similar_transitions(context)
    travel_s = transitions.arrival_time - transitions.departure_time
    by_origin_s, origin_support = compute_pair_quantiles(
        transitions.group_index, transitions.destination_index, travel_s, weight, elapsed_s
    )

    any_place_s, any_place_support = _compute_remaining_quantiles(
        travel_s, weight, transitions.group_index, elapsed_s
    )
    any_place_s = combine_with_prior(
        any_place_s, extrapolate_elapsed_time(elapsed_s), any_place_support[:, None]
    )[query_index]
    distance_m = norm(
        stay_history.place_centers[place_index] - queries.current_position[query_index]
    )
    at_typical_pace_s = np.nan_to_num(distance_m * _compute_typical_pace(context)[query_index])
    at_current_pace_s = np.fmin(
        distance_m * _compute_current_pace(context)[query_index],
        _POINT_ESTIMATE_FACTORS[-1] * any_place_s[:, 1],
    )
    if stay_history.is_from_visits:
        prior_s = any_place_s
    else:
        prior_s = np.sqrt(at_typical_pace_s * at_current_pace_s)[:, None] * _POINT_ESTIMATE_FACTORS
    prior_s = combine_with_prior(by_origin_s, prior_s, origin_support[:, None])
    estimate_s = combine_with_prior(by_path_s, prior_s, path_support[:, None])

    reference_durations_s = [
        by_path_s[:, 1],
        by_origin_s[:, 1],
        any_place_s[:, 1],
        at_typical_pace_s,
        at_current_pace_s,
        elapsed_s[query_index],
    ]
    log_median = _log_scale_duration(estimate_s[:, 1])
    log_ratios = [
        np.nan_to_num(_log_scale_duration(duration_s) - log_median)
        for duration_s in reference_durations_s
    ]
    traveled_m = queries.traveled_distance_m[query_index]
    completed_fraction = divide_or_fill(traveled_m, traveled_m + distance_m)
    features = [
        *log_ratios,
        np.log1p(path_support),
        np.log1p(origin_support),
        completed_fraction,
        completed_fraction * (1 - completed_fraction),  # estimates are most accurate at mid-trip
    ]
    return DurationEstimate(estimate_s, np.column_stack(features))


def _log_scale_duration(duration_s: FloatArray) -> FloatArray:
    """Return `log(duration_s + LOG_OFFSET_S)`."""
    return np.log(duration_s + LOG_OFFSET_S)


def extrapolate_elapsed_time(elapsed_s: FloatArray) -> FloatArray:
    """Return the quantiles of the remaining time, shape (n, 3), if only `elapsed_s` is known."""
    return (elapsed_s[:, None] + LOG_OFFSET_S) * _ELAPSED_TIME_FACTORS


def combine_with_prior(
    estimate_s: FloatArray, prior_s: FloatArray, support: FloatArray
) -> FloatArray:
    """Return the weighted mean of `estimate_s` and `prior_s`, both of shape (n, 3), on a log scale.

    `estimate_s` has weight `support`, the total weight of its samples, and `prior_s` has weight 1.
    `support` has the shape (n, 1) or (n, 3).
    """
    fraction = support / (support + 1)
    log_estimate = np.nan_to_num(_log_scale_duration(estimate_s))
    log_mean = fraction * log_estimate + (1 - fraction) * _log_scale_duration(prior_s)
    return np.maximum(np.exp(log_mean) - LOG_OFFSET_S, 0)


def _select_similar_transitions(context: QueryContext) -> tuple[Transitions, FloatArray]:
    """Return past transitions for each query, and their weights as samples of its next one.

    They are the fleet's transitions from the current origin, and the object's from any origin. The
    weight is highest if the stay at the origin began at the same time of day as the current stay.
    """
    has_departure = np.isfinite(context.object_transitions.departure_time)
    transitions = context.fleet_transitions.concatenate_rows(
        context.object_transitions.select_rows(has_departure)
    )
    object_weight = np.where(
        context.is_from_current_origin[has_departure], _SAME_ORIGIN_WEIGHT, _OTHER_ORIGIN_WEIGHT
    )
    source_weight = np.append(np.ones(len(context.fleet_transitions)), object_weight)
    stay_start_lag_s = (
        transitions.departure_time
        - transitions.origin_dwell_s
        - context.queries.last_transition.arrival_time[transitions.group_index]
    )
    return transitions, source_weight * compute_time_of_day_weights(stay_start_lag_s)


def compute_time_of_day_weights(lag_s: FloatArray) -> FloatArray:
    """Return the weight of a past stay that began `lag_s` from the current one; highest at whole days."""
    return _TIME_OF_DAY_KERNEL_OFFSET + compute_periodic_kernel(
        lag_s, DAY_S, _TIME_OF_DAY_BANDWIDTH_S
    )


def _compute_remaining_quantiles(
    duration_s: FloatArray, weight: FloatArray, group_index: IndexArray, elapsed_s: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return each group's quantiles of the remaining time, given the time that has elapsed.

    Parameters
    ----------
    duration_s, weight, group_index : arrays of shape (n_samples,)
        Past durations, their weights, and their groups. A sample of group -1 is ignored.
    elapsed_s : array of shape (n_groups,)
        Only samples that lasted at least this long are used.

    Returns
    -------
    quantiles_s : array of shape (n_groups, 3)
        `ETA_QUANTILES` of `duration_s - elapsed_s`, or NaN for a group with no sample.
    support : array of shape (n_groups,)
        The total weight of the samples that were used.
    """
    n_groups = len(elapsed_s)
    is_long_enough = duration_s >= np.append(elapsed_s, np.inf)[group_index]
    sample_index = np.flatnonzero((weight > 0) & is_long_enough)
    group_index = group_index[sample_index]
    weight = weight[sample_index]
    remaining_s = duration_s[sample_index] - elapsed_s[group_index]
    quantiles_s = compute_group_quantiles(remaining_s, weight, group_index, n_groups, ETA_QUANTILES)
    return quantiles_s.T, np.bincount(group_index, weight, n_groups).astype(float, copy=False)


def _compute_typical_pace(context: QueryContext) -> FloatArray:
    """Return, for each query, the median pace of its object's trips, in seconds per metre.

    An object with few trips takes the fleet's median or, if there is none, its current pace.
    """
    n_queries = len(context.queries)
    trips = context.object_transitions.select_rows(
        np.isfinite(context.object_transitions.pace_s_per_m)
    )
    fleet_pace = np.full(n_queries, context.stay_history.median_pace_s_per_m)
    fallback_pace = np.where(np.isnan(fleet_pace), _compute_current_pace(context), fleet_pace)
    n_trips = np.bincount(trips.group_index, minlength=n_queries)
    object_pace = compute_group_medians(trips.pace_s_per_m, trips.group_index, n_queries)
    return np.where(n_trips >= _MIN_TRIPS_FOR_OBJECT_PACE, object_pace, fallback_pace)


def _compute_current_pace(context: QueryContext) -> FloatArray:
    """Return, for each query, the recent pace along its path, in seconds per metre.

    The window starts after the trip's last unknown gap, across which no pace can be measured. An
    object that has not moved takes the fleet's median pace.
    """
    queries = context.queries
    tracks = queries.tracks
    segment_start_time = np.maximum(
        tracks.time[queries.segment_start_fix_index], queries.departure_time
    )
    window_s = _PACE_WINDOW_FRACTION * np.maximum(queries.last_fix_time - segment_start_time, 0)
    window_start_m = tracks.interpolate_distance_at_time(
        tracks.track[queries.last_fix_index], queries.last_fix_time - window_s
    )
    window_length_m = tracks.cumulative_distance_m[queries.last_fix_index] - window_start_m
    return divide_or_fill(window_s, window_length_m, context.stay_history.median_pace_s_per_m)
