"""Calibration of a routine's probabilities by logistic regression (Platt scaling).

A training sample is one object in one period. Its label is whether the most probable place, as predicted
from earlier days only, was the place at which the object spent most of that period.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A time bin is one slot on one day type, which is weekdays, weekends or all days. An
observation is the weight of one object at one place in one period. A count is one row of a
`Routine`: the weight of one object at one place in one time bin. A weight is seconds of dwell time.
A roaming place is a pseudo-place that stands for the time that an object spends at none of its
places. A location (or frequent location) is a place that is not roaming. Pruning removes the counts
of places that an object only passed through. `IDENTITY_CALIBRATION` is the set of calibration
weights that leaves probabilities unchanged.

A place's smoothed fraction is its part of an object's weight in one time bin, shrunk towards a
prior.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays.operations import (
    encode_composite_key,
    find_in_sorted,
    mark_run_starts,
    subsample_indices,
)
from ...arrays.types import BoolArray, FloatArray
from ...stats.conditional_logit import ChoiceSets, fit_logit_weights
from ...stats.quantiles import compute_group_quantiles
from .probabilities import build_calibration_features, compute_smoothed_fractions
from .ranking import find_top_places
from .routine import IDENTITY_CALIBRATION, NO_PLACE_INDEX, Observations, Routine

_FOLD_END_QUANTILES = (0.4, 0.6, 0.75, 0.9, 1)
"""The quantiles of an object's days at which folds end. Each fold is predicted from all earlier folds."""
_MAX_SAMPLED_OBJECTS = 300
"""The maximum number of objects on which the calibration is fitted."""
_L2_PENALTY = 8.0
"""The strength of the regularization towards `IDENTITY_CALIBRATION`."""
_NEWTON_DAMPING = 4.0
"""Added to the second derivative in an update, so that a few samples change the intercept little."""
_WEIGHT_DECIMALS = 4
"""The number of decimal places to which calibration weights are rounded."""


def fit_routine_calibration(
    routine: Routine, observations: Observations, is_observed: BoolArray
) -> tuple[float, ...]:
    """Return calibration weights that are fitted by expanding-window validation.

    Parameters
    ----------
    routine : Routine
        Supplies the objects, places and day types. Its counts are ignored.
    observations : Observations
        All training data of the routine.
    is_observed : array of shape (n_observations,)
        False for dwell time that was inferred from a gap. Such time is counted in training, but only
        observed time can confirm or refute a prediction.
    """
    n_objects = len(routine.object_ids)
    sampled_object_index = subsample_indices(n_objects, _MAX_SAMPLED_OBJECTS)
    is_sampled = np.isin(observations.object_index, sampled_object_index)
    observations = observations.select_rows(is_sampled)
    is_observed = is_observed[is_sampled]
    object_index = observations.object_index
    day = observations.period_index // len(routine.settings.slots)
    _, day_first_rows = np.unique(encode_composite_key(object_index, day), return_index=True)
    fold_end_days = compute_group_quantiles(
        1.0 * day[day_first_rows],
        np.ones(len(day_first_rows)),
        object_index[day_first_rows],
        n_objects,
        _FOLD_END_QUANTILES,
    )
    fold_index = (day > fold_end_days[:, object_index]).sum(axis=0)

    training_routine = routine.with_cleared_counts(routine.day_types)
    fold_samples = []
    for test_fold in range(1, len(_FOLD_END_QUANTILES)):
        training_routine = training_routine.add_observations(
            observations.select_rows(fold_index == test_fold - 1)
        )
        test_observations = observations.select_rows((fold_index == test_fold) & is_observed)
        fold_samples.append(
            _build_calibration_samples(training_routine.prune_counts(), test_observations)
        )
    features, is_correct = map(np.concatenate, zip(*fold_samples, strict=True))
    # A conditional logit with the two alternatives "incorrect" and "correct" is a logistic regression.
    choice_sets = ChoiceSets(
        features=np.stack([0 * features, features], axis=1),
        is_available=np.ones((len(features), 2), dtype=bool),
        target=np.column_stack([~is_correct, is_correct]),
        sample_weight=np.ones(len(features)),
    )
    weights = fit_logit_weights(choice_sets, np.array(IDENTITY_CALIBRATION), _L2_PENALTY)
    return tuple(weights.round(_WEIGHT_DECIMALS).tolist())


def update_routine_calibration(
    routine: Routine, new_observations: Observations
) -> tuple[float, ...]:
    """Return the calibration weights of `routine` after one damped Newton step on the intercept.

    The step is based on how well `routine` predicts `new_observations`, which it must not have counted.
    """
    features, is_correct = _build_calibration_samples(routine, new_observations)
    probability = 1 / (1 + np.exp(-features @ routine.calibration_weights))
    # Samples are weighted by their probability, because only probable places are ranked first.
    gradient = probability @ (is_correct - probability)
    curvature = probability @ (probability * (1 - probability))
    step = gradient / (curvature + _NEWTON_DAMPING)
    slope, intercept, sample_size_coefficient = routine.calibration_weights
    return (
        slope,
        round(intercept + float(np.clip(step, -1, 1)), _WEIGHT_DECIMALS),
        sample_size_coefficient,
    )


def _build_calibration_samples(
    routine: Routine, test_observations: Observations
) -> tuple[FloatArray, BoolArray]:
    """Return the features and the label of each (object, period) in `test_observations`.

    The features, of shape (n_samples, 3), describe the most probable place according to `routine`. The
    label is whether that place had the most weight in the period. Objects with no place are omitted.
    """
    object_index, place_index, fraction = compute_smoothed_fractions(routine)
    is_location = ~routine.is_roaming[place_index]
    object_index = object_index[is_location]
    place_index = place_index[is_location]
    fraction = fraction[is_location]

    test_observations = test_observations.select_rows(
        np.isin(test_observations.object_index, object_index)
    )
    # Places that the routine has not counted become `NO_PLACE_INDEX`. The extra element maps -1 to itself.
    place_lookup = np.full(len(routine.place_centers) + 1, NO_PLACE_INDEX)
    place_lookup[place_index] = place_index
    test_observations = replace(
        test_observations, place_index=place_lookup[test_observations.place_index]
    )
    top_rows, _ = find_top_places(
        encode_composite_key(test_observations.object_index, test_observations.period_index),
        test_observations.place_index,
        test_observations.weight,
    )
    actual = test_observations.select_rows(top_rows)

    object_starts = np.flatnonzero(mark_run_starts(object_index))
    time_bin_index = routine.to_time_bin_index(actual.period_index)
    top_fraction = np.maximum.reduceat(fraction, object_starts)[
        object_index[object_starts].searchsorted(actual.object_index), time_bin_index
    ]
    actual_pair_index = find_in_sorted(
        object_index * len(place_lookup) + place_index,
        actual.object_index * len(place_lookup) + actual.place_index,
    )
    has_place = actual.place_index != NO_PLACE_INDEX
    is_correct = has_place & (fraction[actual_pair_index, time_bin_index] == top_fraction)
    n_days = routine.n_days[actual.object_index, time_bin_index]
    return build_calibration_features(top_fraction, n_days), is_correct
