"""The probability of each place in each time bin, for the routine method `auto`.

The matrices have a row for each (object, place) pair of `Routine.find_object_place_pairs`, and a column
for each time bin.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00. A time bin is one slot on one day type, which is weekdays, weekends or all
days. A count is one row of a `Routine`: the weight of one object at one place in one time bin. A
weight is seconds of dwell time. A recency weight is a weight times the number of its day in the
object's record, so that later days count more. A roaming place is a pseudo-place that stands for
the time that an object spends at none of its places. A location (or frequent location) is a place
that is not roaming. The top place of a time bin is the location with the largest fraction.
Calibration is a logistic regression that converts that fraction to a probability.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...arrays.operations import divide_or_fill, mark_run_starts
from ...arrays.types import FloatArray, IndexArray
from ...progress import check_canceled
from .routine import Routine

_PRIOR_WEIGHT_DAYS = 2.0
"""The number of observed days at which a time bin's data weigh as much as its prior from other bins."""
_ADJACENT_SLOT_FACTOR = 0.25
"""The weight of a day's data in the prior of an adjacent slot."""
_OTHER_DAY_TYPE_FACTOR = 0.5
"""The weight of a day's data in the prior of the other day type."""
_MIN_PROBABILITY = 1e-6
"""The lower bound of a fraction before its logit is taken, and the lowest score that is listed."""
_MAX_PROBABILITY = 0.995
"""The upper bound of a fraction before its logit is taken."""
_MIN_TOP_PLACE_PROBABILITY = 0.35
"""A less probable place is usually farther from the true position than the roaming place is."""


class SmoothedFractions(NamedTuple):
    """The smoothed fraction of each time bin that each object spends at each of its places."""

    object_index: IndexArray
    """Shape (n_pairs,): the object, ascending."""
    place_index: IndexArray
    """Shape (n_pairs,): the place."""
    fraction: FloatArray
    """Shape (n_pairs, n_time_bins): the fraction of the recency weight."""


def compute_place_probabilities(
    routine: Routine, ignore_time: bool
) -> tuple[FloatArray, FloatArray]:
    """Return the calibrated probabilities and the ranking scores, both of shape (n_pairs, n_time_bins).

    A score of 0 means that the place is not listed. The roaming place gets the probability that the other
    places leave. It ranks first if that is at least the top place's probability and the latter is below
    `_MIN_TOP_PLACE_PROBABILITY`, and otherwise last. With `ignore_time`, the time bins are pooled.
    """
    object_index, place_index, fraction = compute_smoothed_fractions(routine, ignore_time)
    check_canceled(fraction.size)
    is_object_start = mark_run_starts(object_index)
    object_starts = np.flatnonzero(is_object_start)
    # Indexing with `group_index` expands a row per object to a row per pair.
    group_index = np.cumsum(is_object_start) - 1
    is_location = ~routine.is_roaming[place_index, None]
    top_fraction = np.maximum.reduceat(fraction * is_location, object_starts)
    top_odds = np.exp(
        build_calibration_features(top_fraction, routine.n_days[object_index[object_starts]])
        @ routine.calibration_weights
    )
    top_probability = top_odds / (1 + top_odds) * (top_fraction > 0)
    # If calibration lowers the top place, the other places shrink by the same factor. If it raises the
    # top place, they shrink to fit the remaining probability.
    scale = np.minimum(
        divide_or_fill(top_probability, top_fraction),
        divide_or_fill(1 - top_probability, 1 - top_fraction, np.inf),
    )
    location_probability: FloatArray = is_location.astype(np.float64) * np.where(
        fraction == top_fraction[group_index],
        top_probability[group_index],
        fraction * scale[group_index],
    )
    probability_sum = np.add.reduceat(location_probability, object_starts)
    location_probability /= np.maximum(probability_sum, 1)[group_index]
    roaming_probability = 1 - np.add.reduceat(location_probability, object_starts)

    check_canceled(fraction.size)
    # A time bin has at most one roaming place. A bin that was never observed, or whose object has no
    # other place, uses the roaming place of the most similar bins.
    pair_index = routine.find_object_place_pairs().pair_index
    has_count = to_time_bin_matrix(routine, np.ones(len(pair_index)), pair_index) > 0
    can_use_other_bin = (
        (routine.total_weight[object_index] == 0)
        | ignore_time
        | (top_probability == 0)[group_index]
    )
    similarity = routine.compute_time_bin_similarity(_ADJACENT_SLOT_FACTOR, _OTHER_DAY_TYPE_FACTOR)
    if ignore_time:
        similarity = np.ones_like(similarity)
    n_similar_days = (has_count * routine.n_days[object_index]) @ similarity
    roaming_priority = np.where(
        ~is_location & (can_use_other_bin | has_count), n_similar_days + fraction, 0
    )
    is_selected_roaming = (roaming_priority > 0) & (
        roaming_priority == np.maximum.reduceat(roaming_priority, object_starts)[group_index]
    )
    is_roaming_first = (top_probability < _MIN_TOP_PLACE_PROBABILITY) & (
        roaming_probability >= top_probability
    )
    roaming_score = np.where(is_roaming_first, 1, _MIN_PROBABILITY)[group_index]
    location_score = np.maximum(location_probability, 2 * _MIN_PROBABILITY) * is_location
    probability = np.where(
        is_selected_roaming, np.maximum(roaming_probability, 0)[group_index], location_probability
    )
    return probability, np.where(is_selected_roaming, roaming_score, location_score)


def to_time_bin_matrix(routine: Routine, values: FloatArray, pair_index: IndexArray) -> FloatArray:
    """Return `values` as a dense matrix of shape (n_pairs, n_time_bins), with 0 where there is no count.

    `values` and `pair_index` have one element for each count of `routine`.
    """
    matrix = np.zeros((pair_index.max(initial=-1) + 1, routine.n_time_bins))
    matrix[pair_index, routine.time_bin_index] = values
    return matrix


def compute_smoothed_fractions(routine: Routine, ignore_time: bool = False) -> SmoothedFractions:
    """Return each place's fraction of each time bin's recency weight, shrunk towards a prior.

    The prior is the weighted mean of the place's fractions in similar time bins and of its overall
    fraction. With `ignore_time`, every time bin gets the overall fraction.
    """
    object_index, place_index, pair_index = routine.find_object_place_pairs()
    fraction = divide_or_fill(
        to_time_bin_matrix(routine, routine.recency_weight, pair_index),
        routine.total_recency_weight[object_index],
    )
    n_days = routine.n_days[object_index]
    overall_fraction = divide_or_fill((fraction * n_days).sum(axis=1), n_days.sum(axis=1))[:, None]
    if ignore_time:
        return SmoothedFractions(
            object_index, place_index, np.repeat(overall_fraction, routine.n_time_bins, axis=1)
        )
    similarity = routine.compute_time_bin_similarity(_ADJACENT_SLOT_FACTOR, _OTHER_DAY_TYPE_FACTOR)
    other_bin_weights = similarity - np.eye(routine.n_time_bins)
    prior = ((fraction * n_days) @ other_bin_weights + overall_fraction) / (
        n_days @ other_bin_weights + 1
    )
    smoothed = (fraction * n_days + _PRIOR_WEIGHT_DAYS * prior) / (n_days + _PRIOR_WEIGHT_DAYS)
    return SmoothedFractions(object_index, place_index, smoothed)


def build_calibration_features(fraction: FloatArray, n_days: FloatArray) -> FloatArray:
    """Return the features that `Routine.calibration_weights` multiply, along a new last axis of length 3.

    They are the logit of `fraction`, a constant 1, and `1 / sqrt(1 + n_days)`, which is large if the
    fraction is based on few days.
    """
    fraction = np.clip(fraction, _MIN_PROBABILITY, _MAX_PROBABILITY)
    logit = np.log(fraction / (1 - fraction))
    return np.stack([logit, 1 + 0 * fraction, 1 / np.sqrt(1 + n_days)], axis=-1)
