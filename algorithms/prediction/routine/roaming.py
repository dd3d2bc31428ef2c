"""Roaming places: pseudo-places that represent the time which an object spends at none of its places.

A truck that drives all morning is usually not at its depot, although it spends more time there than at
any other single place. So each object can have one roaming place per time bin, which is located where its
recent positions are concentrated.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A time bin is one slot on one day type, which is weekdays, weekends or all days. An
observation is the weight of one object at one place in one period. A count is one row of a
`Routine`: the weight of one object at one place in one time bin. Arrays such as
`routine.place_index`, and names such as `count_object_bin`, have one element for each count. The
totals are the sums of all weights of an object in a time bin, at any place or none. A weight is
seconds of dwell time. A recency weight is a weight times the number of its day in the object's
record, so that later days count more. Recent positions are each object's median position in each of
its latest periods. Wall-clock seconds are Unix time plus the local UTC offset. `NO_PLACE_INDEX`
(-1) stands for a position outside all known places.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays.operations import (
    compute_geometric_medians,
    compute_group_centroids,
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    divide_or_fill,
    encode_composite_key,
    enumerate_within_runs,
    factorize,
    find_in_sorted,
    norm,
)
from ...arrays.types import IndexArray, PointArray
from ...geometry.geodesy import Space
from ...timestamps.time_zones import to_wall_clock
from .cases import compute_median_positions
from .routine import NO_PLACE_INDEX, Observations, RecentPositions, Routine

_DOMINANT_PLACE_FRACTION = 0.9
"""A time bin in which one place has this fraction of the recency weight needs no roaming place."""
_ADJACENT_SLOT_FACTOR = 0.65
"""The weight of a position in an adjacent slot.

It is larger than that for place probabilities, because an object roams in the same area all day.
"""
_OTHER_DAY_TYPE_FACTOR = 0.5
"""The weight of a position on the other day type."""
_MAX_RECENT_PERIODS = 150
"""The number of recent positions that are stored per object."""
_AGE_DECAY_EXPONENT = 0.5
"""The weight of a position is divided by 1 plus its age in days, raised to this power."""
_DISTANCE_EPSILON_M = 1e-6
"""Added to distances to avoid division by zero and the logarithm of zero."""
_N_MEDIAN_ITERATIONS = 5
"""The number of iterations of Weiszfeld's algorithm for the geometric median."""
_N_MODE_ITERATIONS = 4
"""The number of reweighting iterations that move the geometric median towards a mode."""


def update_roaming_places(
    routine: Routine, observations: Observations, time_bin_index: IndexArray
) -> Routine:
    """Return `routine` with the `observations` that match none of its counts added to roaming places.

    Roaming places are created where necessary, and all those of the observed objects are relocated.
    `routine` must already include `observations` in its totals. `time_bin_index` holds the time bin of
    each observation.
    """
    # An "object bin" is a flat index into arrays of shape (n_objects, n_time_bins).
    n_time_bins = routine.n_time_bins
    n_object_bins = routine.total_weight.size
    count_object_bin = routine.object_index * n_time_bins + routine.time_bin_index
    observation_object_bin = observations.object_index * n_time_bins + time_bin_index
    # Place indices are shifted by 1, so that `NO_PLACE_INDEX` has a key too.
    n_place_keys = len(routine.place_centers) + 1
    is_unmatched = (
        find_in_sorted(
            count_object_bin * n_place_keys + routine.place_index + 1,
            observation_object_bin * n_place_keys + observations.place_index + 1,
        )
        < 0
    )

    roaming_place_index = np.full(n_object_bins, NO_PLACE_INDEX)
    is_roaming_count = routine.is_roaming[routine.place_index]
    roaming_place_index[count_object_bin[is_roaming_count]] = routine.place_index[is_roaming_count]
    top_recency_weight = np.zeros(n_object_bins)
    np.maximum.at(top_recency_weight, count_object_bin, routine.recency_weight)
    is_bin_observed = np.bincount(observation_object_bin, minlength=n_object_bins) > 0
    needs_roaming_place = (
        is_bin_observed
        & (roaming_place_index == NO_PLACE_INDEX)
        & (top_recency_weight < _DOMINANT_PLACE_FRACTION * routine.total_recency_weight.ravel())
    )
    n_new_places = int(needs_roaming_place.sum())
    roaming_place_index[needs_roaming_place] = len(routine.place_centers) + np.arange(n_new_places)

    is_object_observed = (
        np.bincount(observations.object_index, minlength=len(routine.object_ids)) > 0
    )
    relocated_object_bins = np.flatnonzero(
        (roaming_place_index != NO_PLACE_INDEX) & np.repeat(is_object_observed, n_time_bins)
    )
    place_centers = np.vstack([routine.place_centers, np.zeros((n_new_places, 3))])
    place_centers[roaming_place_index[relocated_object_bins]] = _estimate_roaming_centers(
        routine, relocated_object_bins
    )
    # Matched observations get a weight of 0, so that a roaming place has a count even with no weight.
    roaming_observations = replace(
        observations,
        place_index=roaming_place_index[observation_object_bin],
        weight=observations.weight * is_unmatched,
        recency_weight=observations.recency_weight * is_unmatched,
    )
    has_roaming_place = roaming_observations.place_index != NO_PLACE_INDEX
    return replace(
        routine.add_place_counts(
            time_bin_index[has_roaming_place], roaming_observations.select_rows(has_roaming_place)
        ),
        place_centers=place_centers,
        is_roaming=np.append(routine.is_roaming, np.ones(n_new_places, dtype=bool)),
    )


def compute_recent_positions(
    object_index: IndexArray, period_index: IndexArray, points: PointArray, space: Space
) -> RecentPositions:
    """Return the median of `points` for each distinct pair of `object_index` and `period_index`.

    The result's `time_bin_index` is 0, because the day types may not have been chosen yet.
    `append_recent_positions` sets it.
    """
    keys, group_index = factorize(encode_composite_key(object_index, period_index))
    representative_rows = np.zeros(len(keys), dtype=np.int64)
    representative_rows[group_index] = np.arange(len(group_index))
    return RecentPositions(
        object_index=object_index[representative_rows],
        period_index=period_index[representative_rows],
        time_bin_index=np.zeros(len(keys), dtype=np.int64),
        n_days=np.ones(len(keys)),
        point=compute_median_positions(points, group_index, len(keys), space),
    )


def append_recent_positions(routine: Routine, new_positions: RecentPositions) -> Routine:
    """Return `routine` with `new_positions` added, keeping the latest `_MAX_RECENT_PERIODS` per object."""
    new_positions = replace(
        new_positions, time_bin_index=routine.to_time_bin_index(new_positions.period_index)
    )
    stored_positions = routine.recent_positions or _estimate_positions_from_counts(routine)
    positions = stored_positions.concatenate_rows(new_positions)
    positions = positions.select_rows(np.lexsort((-positions.period_index, positions.object_index)))
    is_recent = enumerate_within_runs(positions.object_index) < _MAX_RECENT_PERIODS
    return replace(routine, recent_positions=positions.select_rows(is_recent))


def _estimate_positions_from_counts(routine: Routine) -> RecentPositions:
    """Return substitute recent positions for a routine that was read from a layer, which stores none.

    Each count becomes a position at its place's center. It is dated at the midpoint of the object's time
    range, and represents a number of days in proportion to its weight.
    """
    object_index = routine.object_index
    time_bin_index = routine.time_bin_index
    midpoint_time = routine.time_range[object_index].mean(axis=1)
    period_index = routine.settings.slots.to_period_index(
        to_wall_clock(midpoint_time, routine.settings.zone)
    )
    days_per_unit_weight = divide_or_fill(routine.n_days, routine.total_weight)
    return RecentPositions(
        object_index=object_index,
        period_index=period_index,
        time_bin_index=time_bin_index,
        n_days=routine.weight * days_per_unit_weight[object_index, time_bin_index],
        point=routine.place_centers[routine.place_index],
    )


def _estimate_roaming_centers(routine: Routine, object_bin_index: IndexArray) -> PointArray:
    """Return a robust center of the object's recent positions for each flat (object, time bin) index.

    Positions are weighted by recency and by the similarity of their time bin. The estimate starts at the
    weighted geometric median. Iterative reweighting then moves it towards a nearby mode.
    """
    recent_positions = routine.recent_positions
    if recent_positions is None:
        raise ValueError("`routine.recent_positions` is None; call append_recent_positions first.")
    object_index, time_bin_index = np.divmod(object_bin_index, routine.n_time_bins)
    start_rows = recent_positions.object_index.searchsorted(object_index)
    stop_rows = recent_positions.object_index.searchsorted(object_index, "right")
    # Each element of `object_bin_index` is a group with a copy of all its object's positions.
    positions = recent_positions.select_rows(concatenate_ranges(start_rows, stop_rows))
    group_index = compute_group_index(compute_offsets(stop_rows - start_rows))
    n_groups = len(object_bin_index)
    latest_period_index = recent_positions.period_index[start_rows]
    age_days = (latest_period_index[group_index] - positions.period_index) / len(
        routine.settings.slots
    )
    similarity = routine.compute_time_bin_similarity(_ADJACENT_SLOT_FACTOR, _OTHER_DAY_TYPE_FACTOR)[
        time_bin_index[group_index], positions.time_bin_index
    ]
    weight = positions.n_days * similarity / (1 + age_days) ** _AGE_DECAY_EXPONENT

    center = compute_geometric_medians(
        positions.point, weight, group_index, n_groups, _N_MEDIAN_ITERATIONS
    )
    distance_m = norm(positions.point - center[group_index]) + _DISTANCE_EPSILON_M
    # The weighted geometric mean of the distances. Positions farther away than this lose influence.
    scale_m = np.exp(
        np.bincount(group_index, weight * np.log(distance_m), n_groups)
        / np.bincount(group_index, weight, n_groups)
    )
    for _ in range(_N_MODE_ITERATIONS):
        robust_weight = weight / distance_m / (distance_m + scale_m[group_index])
        center = compute_group_centroids(positions.point, group_index, n_groups, robust_weight)
        distance_m = norm(positions.point - center[group_index]) + _DISTANCE_EPSILON_M
    return routine.space.project_to_surface(center)
