"""Detection of a tag that goes on reporting from one position, as after its animal's death.

A *final stay* is a stationary period that lasts until the end of an object's record, and is far
longer than any earlier stay. The stay radius is the distance within which an object counts as
stationary.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import norm
from ..arrays.types import FloatArray
from ..data.tracks import Tracks
from ..progress import ProgressCallback
from ..sampling.defaults import get_object_defaults
from ..sampling.uncertainty import get_fix_errors_m
from ..segmentation.stays import StayRule, find_stays
from ..timestamps.time_zones import DAY_S

_MIN_FINAL_STAY_S = DAY_S
"""A shorter stationary period may be an ordinary rest."""
_MIN_EARLIER_RECORD_S = 2 * DAY_S
"""A shorter record does not show how long the object ordinarily rests."""
_MIN_DURATION_RATIO = 3
"""A final stay lasts at least this many times as long as the longest earlier stay."""
_N_SAMPLES = 9
"""The number of final fixes from which the position is measured. A final stay has at least as many."""
_RADIUS_SCATTER_FACTOR = 4
"""The radius of a final stay, as a multiple of the median distance of those fixes from its center."""
_MIN_RADIUS_FRACTION = 0.1
"""The radius is between this fraction of the stay radius and all of it."""
_MIN_SPREAD_RADII = 2
"""The earlier fixes must spread over this many radii. Otherwise the object is as mobile as before."""
_MAX_ERROR_SIGMAS = 3
"""A fix that has a large error is inside if it is within this many errors of the center."""
_MAX_OUTSIDE_FRACTION = 0.25
"""The fraction of the fixes of a final stay that position error may put outside its radius."""
_MIN_FAR_RADII = 10
_MAX_FAR_FRACTION = 0.03
"""The fraction of those fixes that may be more than `_MIN_FAR_RADII` radii away."""


def find_final_stay_starts(tracks: Tracks, progress: ProgressCallback) -> FloatArray:
    """Return the Unix time at which each object's final stay starts, or NaN if it has none."""
    n_objects = len(tracks.unique_object_ids)
    start_time = np.full(n_objects, np.nan)
    order = np.lexsort((tracks.end_time, tracks.object_index))
    track_index = order[np.diff(tracks.object_index[order], append=n_objects) > 0]
    track_index = track_index[
        (tracks.n_fixes_per_track[track_index] >= _N_SAMPLES)
        & (tracks.duration_s[track_index] >= _MIN_FINAL_STAY_S)
    ]
    if not len(track_index):
        return start_time

    last_index = tracks.last_fix_index[track_index]
    first_index = np.minimum(
        tracks.find_fix_at_or_before(track_index, tracks.time[last_index] - _MIN_FINAL_STAY_S),
        last_index - _N_SAMPLES + 1,
    )
    sample_index = np.linspace(first_index, last_index, _N_SAMPLES, axis=1).round().astype(np.int64)
    points = tracks.points[sample_index]
    centers = np.median(points, axis=1)
    scatter_m = np.median(norm(points - centers[:, None]), axis=1)
    stay_radius_m = get_object_defaults(tracks).stay_radius_m[tracks.object_index[track_index]]
    radius_m = np.clip(
        _RADIUS_SCATTER_FACTOR * scatter_m, _MIN_RADIUS_FRACTION * stay_radius_m, stay_radius_m
    )
    candidates = np.flatnonzero(scatter_m <= stay_radius_m).tolist()
    for n_tested, candidate in enumerate(candidates):
        progress(n_tested / len(candidates))
        start_time[tracks.object_index[track_index[candidate]]] = _test_final_stay(
            tracks, track_index[candidate], centers[candidate], radius_m[candidate]
        )
    return start_time


def _test_final_stay(
    tracks: Tracks, track_index: int, center: FloatArray, radius_m: float
) -> float:
    """Return the start of a track's last period within `radius_m` of `center`, if it is a final stay.

    Otherwise return NaN.
    """
    fix_index = np.arange(*tracks.offsets[track_index : track_index + 2])[::-1]
    distance_m = norm(tracks.points[fix_index] - center)
    tolerance_m = np.maximum(radius_m, _MAX_ERROR_SIGMAS * get_fix_errors_m(tracks, fix_index))
    penalty = (distance_m > tolerance_m) / _MAX_OUTSIDE_FRACTION
    penalty[distance_m > _MIN_FAR_RADII * tolerance_m] = 1 / _MAX_FAR_FRACTION
    n_fixes = 1 + np.cumsum(1 - penalty).argmax()
    start_time = float(tracks.time[fix_index[n_fixes - 1]])
    duration_s = tracks.end_time[track_index] - start_time
    is_same_object = tracks.object_index == tracks.object_index[track_index]
    if (
        n_fixes < _N_SAMPLES
        or duration_s < _MIN_FINAL_STAY_S
        or start_time - tracks.start_time[is_same_object].min() < _MIN_EARLIER_RECORD_S
    ):
        return np.nan
    earlier_tracks = tracks.select(is_same_object).until(start_time)
    spread_m = np.sqrt(earlier_tracks.points.var(axis=0).sum())
    if spread_m < _MIN_SPREAD_RADII * radius_m:
        return np.nan
    # The radius of a stay is measured from its first fix, which may lie at its edge.
    stays = find_stays(earlier_tracks, StayRule(2 * radius_m))
    stay_duration_s = earlier_tracks.time[stays.last] - earlier_tracks.time[stays.first]
    is_final_stay = duration_s >= _MIN_DURATION_RATIO * stay_duration_s.max(initial=0)
    return start_time if is_final_stay else np.nan
