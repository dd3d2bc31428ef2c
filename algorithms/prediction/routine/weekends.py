"""The decision whether a routine counts weekends separately from weekdays.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A day type is a set of days that are counted together: weekdays, weekends or all days.
An observation is the weight of one object at one place in one period. A weight is seconds of dwell
time. The contrast of two consecutive days of the week measures how much they differ from the other
five. Days of the week are numbered from 0 for Monday.
"""

from __future__ import annotations

import numpy as np

from ...arrays.operations import divide_or_fill, encode_composite_key, factorize
from ...arrays.types import FloatArray
from ...timestamps.time_zones import SATURDAY
from .routine import POOLED_DAY_TYPES, WEEKDAY_WEEKEND_DAY_TYPES, Observations, RoutineSettings
from .slots import Slots

_MIN_WEEKEND_CONTRAST_RATIO = 1.1
"""The factor by which the weekend's contrast must exceed that of every pair of consecutive weekdays."""
_OBSERVATIONS_PER_CHUNK = 300_000
"""Observations are processed in chunks of whole objects of about this size, to limit memory use."""


def choose_day_types(observations: Observations, settings: RoutineSettings) -> tuple[str, ...]:
    """Return the day types that `settings.weekends` requests, or else those that `observations` support.

    Any two consecutive days differ somewhat from the other five, so the weekend's contrast is compared
    with the contrasts of consecutive weekdays. If only one day type was observed, the weekend's contrast
    is NaN, and weekends stay separate.
    """
    if settings.weekends != "auto":
        return WEEKDAY_WEEKEND_DAY_TYPES if settings.weekends == "apart" else POOLED_DAY_TYPES
    contrasts = compute_weekday_contrasts(observations, settings.slots)
    max_weekday_contrast = np.nan_to_num(contrasts[: SATURDAY - 1]).max()
    is_like_weekdays = contrasts[SATURDAY] <= _MIN_WEEKEND_CONTRAST_RATIO * max_weekday_contrast
    return POOLED_DAY_TYPES if is_like_weekdays else WEEKDAY_WEEKEND_DAY_TYPES


def compute_weekday_contrasts(observations: Observations, slots: Slots) -> FloatArray:
    """Return how much each pair of consecutive days of the week differs from the other five days.

    The result has the shape (7,); element 0 is for Monday and Tuesday. Each value is a between-group mean
    square, as in an analysis of variance, of the fractions of a slot that an object spends at its places.
    It is NaN if no object was observed in the same slot in both groups of days.
    """
    n_chunks = 1 + len(observations) // _OBSERVATIONS_PER_CHUNK
    chunk_index = observations.object_index % n_chunks
    chunk_sums = [
        _sum_squared_contrasts(observations.select_rows(chunk_index == chunk), slots)
        for chunk in range(n_chunks)
    ]
    sums_of_squares, n_comparisons = np.sum(chunk_sums, axis=0)
    return divide_or_fill(sums_of_squares, n_comparisons, np.nan)


def _sum_squared_contrasts(observations: Observations, slots: Slots) -> FloatArray:
    """Return the between-group sums of squares and the numbers of (object, slot) pairs that they cover.

    The result has the shape (2, 7), with a column for each pair of consecutive days of the week.
    """
    weekday = slots.get_weekday(observations.period_index)
    _, period_first_rows, object_period_index = np.unique(
        encode_composite_key(observations.object_index, observations.period_index),
        return_index=True,
        return_inverse=True,
    )
    object_slots, object_slot_index = factorize(
        encode_composite_key(observations.object_index, observations.period_index % len(slots))
    )
    # A group is one place of one object in one slot.
    groups, group_index = factorize(
        encode_composite_key(object_slot_index, observations.place_index)
    )
    object_slot_by_group = np.zeros(len(groups), dtype=np.int64)
    object_slot_by_group[group_index] = object_slot_index
    period_weight = np.bincount(object_period_index, observations.weight)
    fraction = observations.weight / period_weight[object_period_index]
    fraction_sums = np.bincount(7 * group_index + weekday, fraction, 7 * len(groups)).reshape(-1, 7)
    n_days = np.bincount(
        (7 * object_slot_index + weekday)[period_first_rows], minlength=7 * len(object_slots)
    ).reshape(-1, 7)
    # Column `i` is 1 for the days of the week `i` and `i + 1`.
    pair_indicator = np.eye(7) + np.roll(np.eye(7), 1, axis=0)
    n_pair_days = n_days @ pair_indicator
    n_other_days = n_days @ (1 - pair_indicator)
    mean_difference = divide_or_fill(
        fraction_sums @ pair_indicator, n_pair_days[object_slot_by_group]
    ) - divide_or_fill(fraction_sums @ (1 - pair_indicator), n_other_days[object_slot_by_group])
    # The inverse variance of a difference between two means of unit-variance samples.
    precision = divide_or_fill(n_pair_days * n_other_days, n_pair_days + n_other_days)
    sums_of_squares = (precision[object_slot_by_group] * mean_difference**2).sum(axis=0)
    return np.stack([sums_of_squares, (precision > 0).sum(axis=0)])
