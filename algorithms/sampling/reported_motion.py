"""The speeds and courses that objects report, after a check against their positions.

A column may be in the wrong unit, always zero, or filled with a no-value code. It is therefore used
for an object only if it agrees with most of the steps in which that object moves. A step is the move
from one fix to the next, and has the index of its first fix.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import dot, normalize_vectors
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..stats.quantiles import SortedGroups

MAX_COMPARED_STEP_S = 900
"""The speeds at the ends of a longer step say little about its length."""
_MIN_COMPARED_STEP_COUNT = 5
"""The number of moving steps that is needed to check a column."""
_SPEED_RATIO_RANGE = (0.7, 1.5)
"""The bounds of the median of the reported over the measured speed. They exclude other units."""
_MIN_COURSE_COSINE = 0.7
"""The median cosine between the reported course and the direction of the step must exceed this."""
_MAX_TOP_SPEED_RATIO = 2
"""A reported speed above this multiple of the measured top speed is a no-value code."""
_TOP_SPEED_RANK = 3
"""The rank of the reported speed, from the highest, that is the reported top speed."""


def validate_reported_speeds_mps(
    tracks: Tracks, top_speed_mps: FloatArray, noise_tolerance_m: FloatArray
) -> FloatArray:
    """Return the reported speed at each fix, or NaN where it is missing or not valid.

    `top_speed_mps` and `noise_tolerance_m` are measured from the positions of each object.
    """
    if tracks.reported_speed_mps is None:
        return np.full(tracks.n_fixes, np.nan)
    speed_mps = tracks.reported_speed_mps
    max_speed_mps = _MAX_TOP_SPEED_RATIO * top_speed_mps[tracks.fix_object_index]
    speed_mps = np.where((speed_mps >= 0) & (speed_mps <= max_speed_mps), speed_mps, np.nan)
    step_index = _find_moving_steps(tracks, noise_tolerance_m)
    mean_speed_mps = (speed_mps[step_index] + speed_mps[step_index + 1]) / 2
    ratio = _compute_medians(
        tracks, step_index, mean_speed_mps * tracks.step_s[step_index] / tracks.step_m[step_index]
    )
    is_valid = (ratio >= _SPEED_RATIO_RANGE[0]) & (ratio <= _SPEED_RATIO_RANGE[1])
    return np.where(is_valid[tracks.fix_object_index], speed_mps, np.nan)


def validate_reported_directions(tracks: Tracks, noise_tolerance_m: FloatArray) -> PointArray:
    """Return the unit vector of each fix's reported course, or NaN where it is missing or not valid.

    `noise_tolerance_m` has shape (n_objects,).
    """
    course_deg = tracks.reported_course_deg
    if course_deg is None:
        return np.full((tracks.n_fixes, 3), np.nan)
    # AIS transmits 360 for "course not available".
    course_rad = np.radians(np.where((course_deg >= 0) & (course_deg < 360), course_deg, np.nan))
    east, north = tracks.space.compute_east_north_axes(tracks.points)
    direction = np.sin(course_rad)[:, None] * east + np.cos(course_rad)[:, None] * north
    step_index = _find_moving_steps(tracks, noise_tolerance_m)
    step_direction = normalize_vectors(tracks.points[step_index + 1] - tracks.points[step_index])
    cosine = np.maximum(dot(direction[step_index], step_direction), 0)
    is_valid = _compute_medians(tracks, step_index, cosine) > _MIN_COURSE_COSINE
    return np.where(is_valid[tracks.fix_object_index, None], direction, np.nan)


def compute_reported_top_speeds_mps(tracks: Tracks, speed_mps: FloatArray) -> FloatArray:
    """Return a robust maximum of each object's `speed_mps`, or NaN if most of its values are NaN."""
    is_known = ~np.isnan(speed_mps)
    n_fixes = np.bincount(tracks.fix_object_index)
    speeds = SortedGroups(speed_mps[is_known], tracks.fix_object_index[is_known], len(n_fixes))
    return np.where(
        2 * speeds.group_sizes > n_fixes, speeds.get_kth_largest(_TOP_SPEED_RANK), np.nan
    )


def _find_moving_steps(tracks: Tracks, noise_tolerance_m: FloatArray) -> IndexArray:
    """Return the indices of the brief steps that exceed their object's `noise_tolerance_m`."""
    is_moving = tracks.step_m > noise_tolerance_m[tracks.fix_object_index]
    return np.flatnonzero(is_moving & (tracks.step_s <= MAX_COMPARED_STEP_S))


def _compute_medians(tracks: Tracks, step_index: IndexArray, values: FloatArray) -> FloatArray:
    """Return each object's median of the non-negative `values`, or NaN if too few are not NaN."""
    is_known = ~np.isnan(values)
    groups = SortedGroups(
        values[is_known],
        tracks.fix_object_index[step_index[is_known]],
        len(tracks.unique_object_ids),
    )
    return np.where(
        groups.group_sizes >= _MIN_COMPARED_STEP_COUNT, groups.get_quantile(0.5), np.nan
    )
