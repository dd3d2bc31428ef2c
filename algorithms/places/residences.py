"""Residences: the homes, dens and nests at which one object rests repeatedly.

The stays at a residence scatter over more than the width of a berth, because the position error
indoors lasts for hours, and because a house has several rooms and parking spots. A resident stay is
one of several long stays that one object has within the radius of a residence. `StayPoints` holds
the center, the duration and the object of each stay. The stay radius is the distance within which an
object counts as stationary.

A place is a cluster of stays, and a spot is one position at which stays recur. A berth is a place
only as wide as one parked object and its position error.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import compute_group_centroids, mark_run_starts
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..timestamps.time_zones import HOUR_S
from .place_sets import StayPoints

_RESIDENCE_RADIUS_M = 50.0
"""The maximum distance between two spots of one residence."""
_MAX_RESIDENCE_RADIUS_IN_STAY_RADII = 1.5
"""A further limit on that distance, for an object that moves on a smaller scale than a person."""
_MIN_RESIDENT_DURATION_S = 4 * HOUR_S
"""The minimum duration of a resident stay. A ferry's calls at adjacent berths are shorter."""
_MIN_RESIDENT_STAY_COUNT = 3
"""The minimum number of such stays at a residence."""
_N_CANDIDATE_PLACES = 6
"""The number of an object's nearest places that each of its places is compared with."""


def mark_resident_stays(stay_points: StayPoints) -> BoolArray:
    """Return whether each stay is a resident stay."""
    from scipy.spatial import cKDTree

    is_resident = stay_points.duration_s >= _MIN_RESIDENT_DURATION_S
    long_stays = stay_points.select_rows(is_resident)
    points = _separate_objects(long_stays.center, long_stays.object_index)
    distance_m, _ = cKDTree(points, balanced_tree=False).query(
        points, [_MIN_RESIDENT_STAY_COUNT], distance_upper_bound=_RESIDENCE_RADIUS_M
    )
    is_resident[is_resident] = distance_m[:, 0] <= _compute_residence_radii_m(long_stays)
    return is_resident


def merge_residence_places(
    stay_points: StayPoints, is_resident: BoolArray, place_index: IndexArray
) -> IndexArray:
    """Return, for each place, the place that it is merged into, which is usually itself.

    A place is merged into a nearby place with more dwell time, if the residents of that place account
    for most of its own dwell time. The homes of neighbors and the berths of different ships thus remain
    separate. `is_resident` and `place_index` have one element per stay.
    """
    from scipy.spatial import cKDTree

    n_places = int(place_index.max()) + 1
    target_index = np.arange(n_places)
    if not is_resident.any():
        return target_index
    dwell_s = np.bincount(place_index, stay_points.duration_s)
    dwell_rank = np.argsort(np.argsort(dwell_s, kind="stable"))

    # A "pair" is an object and a place at which it has stayed.
    pair_keys, pair_index = np.unique(
        stay_points.object_index * n_places + place_index, return_inverse=True
    )
    pair_object_index, pair_place_index = np.divmod(pair_keys, n_places)
    pair_radius_m = np.zeros(len(pair_keys))
    pair_radius_m[pair_index] = _compute_residence_radii_m(stay_points)
    pair_centers = compute_group_centroids(stay_points.center, pair_index, len(pair_keys))
    pair_points = _separate_objects(pair_centers, pair_object_index)
    resident_pair_index = np.unique(pair_index[is_resident])
    distance_m, neighbor_index = cKDTree(pair_points[resident_pair_index]).query(
        pair_points, _N_CANDIDATE_PLACES, distance_upper_bound=_RESIDENCE_RADIUS_M
    )
    link_pair_index, column = np.nonzero(distance_m <= pair_radius_m[:, None])
    link_target_index = pair_place_index[
        resident_pair_index[neighbor_index[link_pair_index, column]]
    ]

    link_keys, link_index = np.unique(
        pair_place_index[link_pair_index] * n_places + link_target_index, return_inverse=True
    )
    source_index, candidate_index = np.divmod(link_keys, n_places)
    pair_dwell_s = np.bincount(pair_index, stay_points.duration_s)
    resident_dwell_s = np.bincount(link_index, pair_dwell_s[link_pair_index])
    merge_index = np.flatnonzero(
        (dwell_rank[candidate_index] > dwell_rank[source_index])
        & (2 * resident_dwell_s > dwell_s[source_index])
    )
    # Each place joins the candidate with the most dwell time.
    merge_index = merge_index[
        np.lexsort((-dwell_rank[candidate_index[merge_index]], source_index[merge_index]))
    ]
    merge_index = merge_index[mark_run_starts(source_index[merge_index])]
    target_index[source_index[merge_index]] = candidate_index[merge_index]
    while (target_index != (next_index := target_index[target_index])).any():
        target_index = next_index
    return target_index


def _compute_residence_radii_m(stay_points: StayPoints) -> FloatArray:
    """Return the radius of a residence for the object of each stay."""
    return np.minimum(
        _RESIDENCE_RADIUS_M, _MAX_RESIDENCE_RADIUS_IN_STAY_RADII * stay_points.stay_radius_m
    )


def _separate_objects(points: PointArray, object_index: IndexArray) -> FloatArray:
    """Return `points` with a fourth coordinate that puts different objects out of each other's range."""
    return np.column_stack([points, 2 * _RESIDENCE_RADIUS_M * object_index])
