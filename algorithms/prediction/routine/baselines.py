"""The baselines `own-median` and `raw`, with which an evaluation compares a routine.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A case is one object in one period in which it has a fix, and its true position is the
median of those fixes. An observation is the number of fixes (the weight) of one object at one place
in one period. A basis code says what data a prediction rests on: the object's data in that slot
(`SLOT_BASIS`), its data at other times (`OVERALL_BASIS`), or other objects (`FLEET_BASIS`). A
roaming place is a pseudo-place that stands for the time that an object spends at none of its
places.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays.operations import encode_composite_key, factorize, find_first_occurrences
from ...arrays.types import BoolArray, IndexArray, PointArray
from ...data.tracks import Tracks
from ...geometry.geodesy import Space
from .cases import RoutineCases, compute_median_positions
from .kmeans_regions import hash_positions
from .ranking import FLEET_BASIS, OVERALL_BASIS, SLOT_BASIS
from .routine import Observations, Routine, RoutineSettings


def predict_median_positions(
    training_cases: RoutineCases, test_cases: RoutineCases, n_slots: int, space: Space
) -> tuple[PointArray, IndexArray]:
    """Return the predicted position and the basis code of each test case, by the baseline `own-median`.

    The prediction is the median position of the training cases with the same object and slot. If there
    are none, it falls back to those with the same object, then to those with the same slot, and then to
    all. The basis code is an index into `ROUTINE_BASIS_LABELS`.
    """
    position = np.full((len(test_cases), 3), np.nan)
    basis_code = np.zeros(len(test_cases), dtype=np.int64)
    # Cases are grouped by the key `object_multiplier * object_index + slot_multiplier * slot_index`.
    fallback_levels = (
        (SLOT_BASIS, n_slots, 1),
        (OVERALL_BASIS, 1, 0),
        (FLEET_BASIS, 0, 1),
        (FLEET_BASIS, 0, 0),
    )
    for level_basis_code, object_multiplier, slot_multiplier in fallback_levels:
        pending_rows = np.flatnonzero(np.isnan(position[:, 0]))
        training_keys, test_keys = (
            object_multiplier * cases.object_index
            + slot_multiplier * (cases.period_index % n_slots)
            for cases in (training_cases, test_cases.select_rows(pending_rows))
        )
        group_keys, test_group_index = factorize(test_keys)
        is_in_test_group = np.isin(training_keys, test_keys)
        training_group_index = group_keys.searchsorted(training_keys[is_in_test_group])
        position[pending_rows] = compute_median_positions(
            training_cases.true_position[is_in_test_group],
            training_group_index,
            len(group_keys),
            space,
        )[test_group_index]
        basis_code[pending_rows] = level_basis_code
    return position, basis_code


def find_first_fix_at_same_position(tracks: Tracks) -> IndexArray:
    """Return, for each fix, the index of the first fix with identical coordinates.

    Positions are identified by that index and not by their hash, so that the order of tied positions does
    not depend on the last digits of the coordinates.
    """
    return find_first_occurrences(hash_positions(tracks))


def create_raw_position_routine(
    tracks: Tracks, fix_index: IndexArray, settings: RoutineSettings
) -> Routine:
    """Return a routine with no counts, and with a place at the position of each fix in `fix_index`.

    It serves the baseline `raw` of Hu, Zhu and Ma (2017), which counts positions without clustering them.
    """
    return replace(
        Routine.create_empty(settings, tracks.space, tracks.object_ids.dtype),
        place_centers=tracks.compute_points(fix_index),
        is_roaming=np.zeros(len(fix_index), dtype=bool),
    )


def mask_required_observations(observations: Observations, n_slots: int) -> BoolArray:
    """Return which `observations` the baseline `raw` has to count.

    A position at which an object has only one fix can never be a correct prediction. Such observations
    are omitted, except for the first of each object and slot, so that the slot still has a prediction.
    """
    _, pair_index, pair_sizes = np.unique(
        encode_composite_key(observations.object_index, observations.place_index),
        return_inverse=True,
        return_counts=True,
    )
    is_required = (pair_sizes[pair_index] > 1) | (observations.weight > 1)
    _, slot_first_rows = np.unique(
        encode_composite_key(observations.object_index, observations.period_index % n_slots),
        return_index=True,
    )
    is_required[slot_first_rows] = True
    return is_required
