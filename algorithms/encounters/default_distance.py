"""The default distances of encounters and of daily co-occurrence, derived from the tracks.

An encounter is a time interval in which two objects are within the encounter distance of each
other. Daily co-occurrence lists the pairs that were together on each day. The method "exact" sums
the time that a pair is within a distance, and "five instants" tests its mean distance at five times
in each overlap of two visits. The stay radius is the distance within which an object counts as
stationary. The base distance is that radius, with a lower limit. A herd is a set of objects that
always keep much closer than the base distance. `Continuity.bridged` marks the steps between
consecutive fixes in which positions are interpolated.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    subsample_indices,
)
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks, cache_on_tracks
from ..geometry.geodesy import Space, is_on_earth
from ..sampling.defaults import get_object_defaults
from ..sampling.rounding import round_to_nice_number
from ..segmentation.continuity import Continuity
from ..segmentation.stays import StayRule

_MIN_BASE_DISTANCE_M = 50.0
"""The lower limit of the base distance on Earth, because both positions have an error."""
_N_SAMPLE_TIMES = 24
"""The number of times at which nearest-neighbor distances are measured."""
_SAMPLE_TIME_SEPARATION_M = 1e9
"""The distance between sample times along the fourth axis of the KD-tree."""
_HERD_QUANTILE = 0.9
"""In a herd, this quantile of the nearest-neighbor distances is at most the base distance."""
_HERD_MEDIAN_DIVISOR = 12
"""In a herd, the median nearest-neighbor distance is at most the base distance divided by this."""
_HERD_SPACING_FACTOR = 3
"""The encounter distance of a herd, as a multiple of the median nearest-neighbor distance."""
_MIN_NOISE_FACTOR = 8
"""The lower limit of a herd's encounter distance, as a multiple of the position noise.

Below it, noise alone would end and restart the encounter of two objects at one location.
"""
_MIN_HERD_SIZE = 3
"""Fewer objects are never treated as a herd."""
_MAX_QUERY_POSITIONS = 2000
"""The maximum number of positions whose nearest neighbor is searched."""
_FIXES_PER_SAMPLE_TIME = 50
"""The sample times are chosen from the times of this many times as many fixes."""


def compute_base_encounter_distance(stay_radius_m: float, space: Space) -> float:
    """Return the encounter distance in metres before it is adjusted for density.

    It is `stay_radius_m`, and at least `_MIN_BASE_DISTANCE_M` if `space` is the Earth.
    """
    return max(float(stay_radius_m), _MIN_BASE_DISTANCE_M if is_on_earth(space) else 0.0)


def _derive_base_distance(tracks: Tracks) -> float:
    """Return the base distance in metres for the derived stay radius of `tracks`."""
    return compute_base_encounter_distance(float(StayRule.derive(tracks).radius), tracks.space)


@cache_on_tracks
def derive_encounter_distance(tracks: Tracks, infer_gaps: bool = True) -> float:
    """Return the default encounter distance of `tracks`, in metres.

    `infer_gaps` is as in `sample_simultaneous_positions`.
    """
    sample_times = select_sample_times(tracks.time[subsample_fix_indices(tracks.n_fixes)])
    noise_m = get_object_defaults(tracks).noise_m
    return adjust_distance_for_density(
        sample_simultaneous_positions(tracks, sample_times, infer_gaps),
        _derive_base_distance(tracks),
        noise_m,
    )


def adjust_distance_for_density(
    positions: FloatArray, base_distance_m: float, noise_m: FloatArray
) -> float:
    """Return `base_distance_m`, reduced if the objects form a herd.

    The objects of a herd keep so close that all would be in permanent encounters at the base
    distance.

    Parameters
    ----------
    positions : ndarray of shape (n_samples, 4)
        The result of `sample_simultaneous_positions`.
    base_distance_m : float
        The result of `compute_base_encounter_distance`.
    noise_m : ndarray of shape (n_objects,)
        The position noise of each object.

    Returns
    -------
    float
        The encounter distance in metres.
    """
    if len(noise_m) < _MIN_HERD_SIZE:
        return base_distance_m
    from scipy.spatial import cKDTree

    query_positions = positions[subsample_indices(len(positions), _MAX_QUERY_POSITIONS)]
    # The nearest point is the query itself, so the second nearest is requested.
    neighbor_distance_m = np.minimum(
        cKDTree(positions).query(query_positions, [2])[0], _SAMPLE_TIME_SEPARATION_M
    )
    median_m, upper_quantile_m = np.quantile(neighbor_distance_m, (0.5, _HERD_QUANTILE)).tolist()
    herd_distance_m = max(
        _HERD_SPACING_FACTOR * median_m, _MIN_NOISE_FACTOR * float(np.median(noise_m))
    )
    is_herd = (
        upper_quantile_m <= base_distance_m and _HERD_MEDIAN_DIVISOR * median_m <= base_distance_m
    )
    if is_herd and herd_distance_m > 0:
        return min(base_distance_m, round_to_nice_number(herd_distance_m))
    return base_distance_m


def derive_daily_distance(tracks: Tracks, is_exact: bool) -> float:
    """Return the default `max_distance` of daily co-occurrence, in metres.

    Unless `is_exact`, the method is "five instants". That limits a mean distance, so it gets twice
    the base distance.
    """
    base_distance_m = _derive_base_distance(tracks)
    if is_exact:
        infer_gaps = False
        return choose_daily_distance(derive_encounter_distance(tracks, infer_gaps), base_distance_m)
    return 2 * base_distance_m


def choose_daily_distance(encounter_distance_m: float, base_distance_m: float) -> float:
    """Return the default `max_distance` of exact daily co-occurrence, in metres.

    It equals `encounter_distance_m`, so that both analyses agree, unless that was reduced for a
    herd. The pairs of a herd differ in their mean distance, so it gets twice `base_distance_m`.
    """
    return base_distance_m if encounter_distance_m == base_distance_m else 2 * base_distance_m


def subsample_fix_indices(n_fixes: int) -> IndexArray:
    """Return the indices of the fixes whose times are passed to `select_sample_times`."""
    return subsample_indices(n_fixes, _FIXES_PER_SAMPLE_TIME * _N_SAMPLE_TIMES)


def select_sample_times(fix_times: FloatArray) -> FloatArray:
    """Return up to `_N_SAMPLE_TIMES` evenly spaced quantiles of `fix_times`, in ascending order."""
    return np.sort(fix_times)[subsample_indices(len(fix_times), _N_SAMPLE_TIMES)]


def sample_simultaneous_positions(
    tracks: Tracks, sample_times: FloatArray, infer_gaps: bool
) -> FloatArray:
    """Return the position of each track at the ascending `sample_times`, where it is known.

    The result has shape (n_samples, 4). The fourth coordinate separates the sample times, so that
    a nearest-neighbor search finds simultaneous positions. `infer_gaps` is as in `Continuity`,
    and is false for daily co-occurrence.
    """
    start_index = sample_times.searchsorted(tracks.start_time)
    stop_index = sample_times.searchsorted(tracks.end_time, "right")
    track_index = compute_group_index(compute_offsets(stop_index - start_index))
    time_index = concatenate_ranges(start_index, stop_index)
    fix_index, step_fraction = tracks.locate_in_steps(track_index, sample_times[time_index])
    is_bridged = Continuity(max_speed=np.inf, infer_gaps=infer_gaps).bridged(tracks)
    is_known = (step_fraction == 0) | is_bridged[fix_index]
    points = tracks.interpolate_points_in_step(fix_index, step_fraction)
    return np.column_stack([points, time_index * _SAMPLE_TIME_SEPARATION_M])[is_known]
