"""The time until a stationary object departs, from the durations of past rests.

A query is a request to predict one object's next place at one time, and a `QueryContext` holds a
batch of queries. A rest is a whole stationary period. It is censored if its duration is only a lower
bound. The support of an estimate is the total weight of its samples. `NO_PLACE_INDEX` (-1) stands
for a position outside all known places.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    encode_composite_key,
    factorize,
)
from ...arrays.types import FloatArray, IndexArray
from ...places.place_sets import NO_PLACE_INDEX
from ..eta import ETA_QUANTILES
from .eta_baseline import (
    combine_with_prior,
    compute_time_of_day_weights,
    extrapolate_elapsed_time,
)
from .queries import Queries
from .query_context import QueryContext
from .rests import Rests
from .stay_history import StayHistory
from .survival import estimate_remaining_quantiles

_MAX_OBJECT_RESTS = 400
"""The number of the object's latest rests to use. Older ones add little, as routines change."""
_MAX_PLACE_RESTS = 300
"""The number of the latest rests at the place to use, for the same reason."""
_SAME_PLACE_WEIGHT = 2
"""The weight of the object's rest at its current place. That of any other rest is 1."""
_SUPPORT_FRACTIONS = 2 * np.minimum(ETA_QUANTILES, np.subtract(1, ETA_QUANTILES))
"""The fraction of the support that each quantile gets. A tail needs more samples than the median."""
_MAX_OTHER_OBJECT_SUPPORT = 1
"""The maximum support from one other object, however often it has rested at the place."""


def estimate_remaining_rest_s(context: QueryContext) -> FloatArray:
    """Return `ETA_QUANTILES` of the time to departure, of shape (n_queries, 3); 0 if moving.

    Each of these estimates is the prior of the one before it, and is conditional on the elapsed time:

    1. the object's rests at its current place;
    2. its rests at other places, and those of other objects at this place;
    3. the elapsed time alone.
    """
    is_stationary = context.queries.is_stationary
    queries = context.queries.select_rows(is_stationary)
    current_rests = queries.rests.select_rows(queries.last_rest_index)
    elapsed_s = queries.query_time - current_rests.start_time

    def compute_weights(rests: Rests) -> FloatArray:
        lag_s = rests.start_time - current_rests.start_time[rests.group_index]
        return compute_time_of_day_weights(lag_s)

    def update_estimate(prior_s: FloatArray, rests: Rests, weight: FloatArray) -> FloatArray:
        remaining_s, support = estimate_remaining_quantiles(
            rests.end_time - rests.start_time,
            rests.is_censored,
            weight,
            rests.group_index,
            elapsed_s,
            ETA_QUANTILES,
        )
        return combine_with_prior(remaining_s, prior_s, np.outer(support, _SUPPORT_FRACTIONS))

    object_rests = _select_object_rests(queries)
    is_at_place = (object_rests.place_index != NO_PLACE_INDEX) & (
        object_rests.place_index == current_rests.place_index[object_rests.group_index]
    )
    rests_at_place = object_rests.select_rows(is_at_place)
    rests_elsewhere = object_rests.select_rows(~is_at_place)
    fleet_rests, fleet_object_index = _select_other_objects_rests(
        context.stay_history, queries, current_rests.place_index, elapsed_s
    )
    fleet_weight = compute_weights(fleet_rests)
    pair_index = factorize(encode_composite_key(fleet_rests.group_index, fleet_object_index))[1]
    fleet_weight /= np.maximum(
        np.bincount(pair_index, fleet_weight)[pair_index] / _MAX_OTHER_OBJECT_SUPPORT, 1
    )

    estimate_s = update_estimate(
        extrapolate_elapsed_time(elapsed_s),
        rests_elsewhere.concatenate_rows(fleet_rests),
        np.append(compute_weights(rests_elsewhere), fleet_weight),
    )
    remaining_s = np.zeros((len(is_stationary), len(ETA_QUANTILES)))
    remaining_s[is_stationary] = update_estimate(
        estimate_s, rests_at_place, _SAME_PLACE_WEIGHT * compute_weights(rests_at_place)
    )
    return remaining_s


def _select_object_rests(queries: Queries) -> Rests:
    """Return the latest rests of each query's object before the current one, grouped by query."""
    rests = queries.rests
    stop = queries.last_rest_index
    start = np.maximum(
        rests.group_index.searchsorted(rests.group_index[stop]), stop - _MAX_OBJECT_RESTS
    )
    return replace(
        rests.select_rows(concatenate_ranges(start, stop)),
        group_index=compute_group_index(compute_offsets(stop - start)),
    )


def _select_other_objects_rests(
    stay_history: StayHistory, queries: Queries, place_index: IndexArray, elapsed_s: FloatArray
) -> tuple[Rests, IndexArray]:
    """Return other objects' latest rests at each query's place that lasted at least `elapsed_s`.

    The rests are grouped by query. The second result is the object of each.
    """
    rests = stay_history.rests_by_place
    stop = rests.place_index.searchsorted(place_index, "right")
    start = np.maximum(rests.place_index.searchsorted(place_index), stop - _MAX_PLACE_RESTS)
    rests = rests.select_rows(concatenate_ranges(start, stop))
    query_index = compute_group_index(compute_offsets(stop - start))
    is_selected = (
        (rests.group_index != queries.object_index[query_index])
        & (rests.end_time < queries.cutoff_time[query_index])
        & (rests.end_time - rests.start_time >= elapsed_s[query_index])
    )
    return (
        replace(rests, group_index=query_index).select_rows(is_selected),
        rests.group_index[is_selected],
    )
