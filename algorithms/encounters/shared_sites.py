"""Shared sites: locations, such as an anchorage, where several objects stay.

A stay is a period in which an object remains within its stay radius. The *base radius* is the larger
of that radius and the encounter distance. Two objects are *concurrent* if the periods from their first
to their last fix overlap. A voxel is a cell of a 3-D grid.

The encounter distance is the largest separation at which two objects count as together.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import encode_composite_key
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..parallel import choose_worker_count
from ..progress import iter_slices

_MIN_SHARED_SITE_OBJECTS = 4
"""A site is shared if this many objects have stayed there: a pair and two others."""
_SITE_RADIUS_FACTOR = 5
"""The radius of a site, in base radii. Ships at anchor keep about that far apart."""
_N_INITIAL_NEIGHBORS = 16
"""The number of nearest stays among which the objects of a site are counted first."""
_NEIGHBOR_GROWTH_FACTOR = 8
"""The factor by which that number grows for a site that has more stays, but too few objects yet."""
_NEIGHBORS_PER_BATCH = 1_000_000
"""The approximate number of neighbors that are examined at once."""


def mark_shared_site_stays(
    tracks: Tracks,
    stay_centers: PointArray,
    track_index: IndexArray,
    base_radius_m: FloatArray,
    requires_concurrency: bool,
) -> BoolArray:
    """Return, for each stay, whether it is at a shared site.

    Parameters
    ----------
    tracks : Tracks
        One track for each object.
    stay_centers : ndarray of shape (n_stays, 3)
        The center of each stay.
    track_index : ndarray of shape (n_stays,)
        The track of each stay.
    base_radius_m : ndarray of shape (n_tracks,)
        The base radius of each track.
    requires_concurrency : bool
        Whether only the objects count that are concurrent with the object of the stay.
    """
    if not len(stay_centers):
        return np.zeros(0, dtype=bool)
    from scipy.spatial import cKDTree

    # One stay represents all stays of its track in a voxel, so that repeated visits by one object
    # do not fill the list of nearest neighbors.
    radius_m = _SITE_RADIUS_FACTOR * base_radius_m[track_index]
    voxels = np.round(stay_centers / (radius_m[:, None] / 2)).astype(np.int64)
    _, stay_index, representative_index = np.unique(
        encode_composite_key(track_index, *voxels.T), return_index=True, return_inverse=True
    )
    centers = stay_centers[stay_index]
    track_index = track_index[stay_index]
    radius_m = radius_m[stay_index]
    tree = cKDTree(centers)
    is_shared = np.zeros(len(centers), dtype=bool)
    is_pending = np.ones(len(centers), dtype=bool)
    n_neighbors = _N_INITIAL_NEIGHBORS
    while len(pending_index := np.flatnonzero(is_pending)):
        for batch in iter_slices(len(pending_index), 1 + _NEIGHBORS_PER_BATCH // n_neighbors):
            index = pending_index[batch]
            distance_m, neighbor_index = tree.query(
                centers[index],
                n_neighbors,
                distance_upper_bound=radius_m[index].max(),
                workers=choose_worker_count(len(index)),
            )
            is_within = distance_m < radius_m[index, None]
            neighbor_track_index = track_index.take(neighbor_index, mode="clip")
            is_counted = is_within.copy()
            if requires_concurrency:
                own_track_index = track_index[index, None]
                is_counted &= (
                    tracks.start_time[neighbor_track_index] < tracks.end_time[own_track_index]
                )
                is_counted &= (
                    tracks.end_time[neighbor_track_index] > tracks.start_time[own_track_index]
                )
            counted_index = np.sort(np.where(is_counted, neighbor_track_index, -1), axis=1)
            n_objects = np.count_nonzero(np.diff(counted_index, axis=1, prepend=-1), axis=1)
            is_shared[index] = n_objects >= _MIN_SHARED_SITE_OBJECTS
            is_pending[index] = ~is_shared[index] & is_within[:, -1]
        n_neighbors *= _NEIGHBOR_GROWTH_FACTOR
    return is_shared[representative_index]
