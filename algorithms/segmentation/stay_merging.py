"""The stay method "auto": published stays, merged across outliers, drift, swinging and gaps.

A link is the part of a track from the last fix of one stay to the first fix of the next. Radii and
durations in the constants are multiples of the stay radius and of the minimum stay duration.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    mark_run_starts,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..progress import ProgressCallback, create_subprogress
from ..sampling.observation import compute_ordinary_step_limits_s, find_steps_longer_than
from ..sampling.stationary_gaps import StayThresholds, mark_stationary_gaps
from .first_fix_stays import find_first_fix_stays
from .stay_bounds import trim_approach_and_departure

_MAX_SHIFT_RADII = 1.5
"""The limit on the distance between the mean positions just before and just after a link."""
_MAX_EXCURSION_RADII = 3
"""An object that gets no farther during a link has not left."""
_MAX_OUTLIER_FIXES = 3
"""A link that is shorter than a stay may have this many distant fixes, which count as outliers."""
_MAX_EXTENT_RADII = 4
"""The extent of a merged stay may grow with the square root of its duration, up to this limit."""
_EXTENT_FLOOR_M = 800.0
"""On the Earth, that limit is at least the diameter in which a large ship swings at anchor."""


def classify_stay_gaps(tracks: Tracks, thresholds: StayThresholds) -> tuple[BoolArray, BoolArray]:
    """Return, for each fix, whether a gap follows that a stay may span, and one that it may not.

    `tracks` must not be a block, because an object with few fixes uses the defaults of another.
    """
    gap_index = find_steps_longer_than(
        tracks, np.maximum(compute_ordinary_step_limits_s(tracks), thresholds.min_duration_s - 1e-3)
    )
    is_stationary_gap, is_excluded_step = np.zeros((2, tracks.n_fixes), dtype=bool)
    is_stationary_gap[gap_index] = mark_stationary_gaps(tracks, gap_index, thresholds)
    is_excluded_step[gap_index] = ~is_stationary_gap[gap_index]
    return is_stationary_gap, is_excluded_step


def find_merged_stays(
    tracks: Tracks,
    thresholds: StayThresholds,
    is_stationary_gap: BoolArray,
    is_excluded_step: BoolArray,
    progress: ProgressCallback,
) -> IndexArray:
    """Find stays and merge them. Return the fields of `Stays`, with shape (4, n_stays).

    The two masks are those of `classify_stay_gaps`.
    """
    despiked_tracks = _replace_single_point_outliers(tracks, thresholds)
    first_fix_index, last_fix_index = find_first_fix_stays(
        despiked_tracks, thresholds, create_subprogress(progress, 0.1, 0.8), is_excluded_step
    )

    # Each stationary gap that is not inside a stay becomes a stay of two fixes.
    gap_index = np.flatnonzero(is_stationary_gap)
    previous_stay_index = first_fix_index.searchsorted(gap_index, "right") - 1
    gap_index = gap_index[np.append(last_fix_index, -1)[previous_stay_index] <= gap_index]
    first_fix_index = np.sort(np.append(first_fix_index, gap_index))
    last_fix_index = np.sort(np.append(last_fix_index, gap_index + 1))
    if len(first_fix_index) < 2:
        return trim_approach_and_departure(
            despiked_tracks, thresholds, first_fix_index, last_fix_index
        )
    progress(0.9)
    shift_radii, is_merged = _evaluate_links(
        despiked_tracks, thresholds, first_fix_index, last_fix_index
    )
    centers = _compute_range_means(despiked_tracks.points, first_fix_index, last_fix_index)
    is_merged = _split_oversized_stays(
        despiked_tracks,
        thresholds,
        first_fix_index,
        last_fix_index,
        centers,
        shift_radii,
        is_merged,
    )
    return trim_approach_and_departure(
        despiked_tracks,
        thresholds,
        first_fix_index[np.append(True, ~is_merged)],
        last_fix_index[np.append(~is_merged, True)],
    )


def _replace_single_point_outliers(tracks: Tracks, thresholds: StayThresholds) -> Tracks:
    """Return `tracks` with each isolated outlier moved to the position of the previous fix.

    Such a fix is more than a radius from both its neighbors, which are within a radius of each
    other, and too close in time for a trip.
    """
    is_long_step = tracks.step_m > np.repeat(thresholds.radius_m, tracks.n_fixes_per_track)
    fix_index = np.flatnonzero(is_long_step[:-1] & is_long_step[1:]) + 1
    track_index = tracks.track[fix_index]
    is_brief = (
        tracks.time[fix_index + 1] - tracks.time[fix_index - 1]
        < thresholds.min_duration_s[track_index] / 2
    )
    fix_index = fix_index[is_brief]
    neighbor_distance_m = norm(
        tracks.points.take(fix_index + 1, axis=0) - tracks.points.take(fix_index - 1, axis=0)
    )
    fix_index = fix_index[neighbor_distance_m <= thresholds.radius_m[track_index[is_brief]]]
    fix_index = fix_index[np.diff(fix_index, prepend=-2) > 1]  # The first of consecutive fixes.
    return tracks.repeat_previous_positions(fix_index) if len(fix_index) else tracks


def _compute_range_means(
    points: PointArray, first_index: IndexArray, last_index: IndexArray
) -> PointArray:
    """Return the mean of `points` over each inclusive range. Ranges may share their end points."""
    # These sums exclude the last point, except that `reduceat` returns it for an empty slice.
    sums = np.add.reduceat(points, np.column_stack([first_index, last_index]).ravel())[::2]
    n_points = last_index - first_index + 1
    return (sums * (last_index > first_index)[:, None] + points[last_index]) / n_points[:, None]


def _evaluate_links(
    tracks: Tracks,
    thresholds: StayThresholds,
    first_fix_index: IndexArray,
    last_fix_index: IndexArray,
) -> tuple[FloatArray, BoolArray]:
    """Decide, for each stay but the last, whether to merge it with the next.

    Returns
    -------
    shift_radii : ndarray of float, shape (n_stays - 1,)
        The distance between the mean positions just before and just after the link, in radii.
    is_merged : ndarray of bool, shape (n_stays - 1,)
        Whether the two stays are merged.
    """
    departure_index = last_fix_index[:-1]
    arrival_index = first_fix_index[1:]
    track_index = tracks.track[departure_index]
    radius_m = thresholds.radius_m[track_index]
    min_duration_s = thresholds.min_duration_s[track_index]
    # Each mean position covers at most one minimum duration of its stay.
    window_start_index = np.maximum(
        tracks.find_fix_at_or_after(track_index, tracks.time[departure_index] - min_duration_s),
        first_fix_index[:-1],
    )
    window_end_index = np.clip(
        tracks.find_fix_at_or_before(
            tracks.track[arrival_index], tracks.time[arrival_index] + min_duration_s
        ),
        arrival_index,
        last_fix_index[1:],
    )
    center_before = _compute_range_means(tracks.points, window_start_index, departure_index)
    center_after = _compute_range_means(tracks.points, arrival_index, window_end_index)
    shift_radii = norm(center_after - center_before) / radius_m
    link_duration_s = tracks.time[arrival_index] - tracks.time[departure_index]
    # A slow swing may take several minimum durations, and cover a radius in each.
    max_shift_radii = _MAX_SHIFT_RADII * np.clip(
        link_duration_s / min_duration_s, 1, _MAX_EXCURSION_RADII
    )
    link_index = np.flatnonzero(
        (tracks.track[arrival_index] == track_index) & (shift_radii <= max_shift_radii)
    )

    # Examine the fixes of the links whose shift is small enough.
    fix_index = concatenate_ranges(departure_index[link_index], arrival_index[link_index] + 1)
    fix_offsets = compute_offsets(arrival_index[link_index] - departure_index[link_index] + 1)
    fix_link_index = link_index[compute_group_index(fix_offsets)]
    points = tracks.points.take(fix_index, axis=0)
    excursion_radii = (
        np.minimum(
            norm(points - center_before.take(fix_link_index, axis=0)),
            norm(points - center_after.take(fix_link_index, axis=0)),
        )
        / radius_m[fix_link_index]
    )
    n_distant_fixes = np.add.reduceat(
        excursion_radii > _MAX_EXCURSION_RADII, fix_offsets[:-1], dtype=np.int64
    )
    longest_gap_s = np.maximum.reduceat(
        np.where(fix_index < arrival_index[fix_link_index], tracks.step_s[fix_index], 0),
        fix_offsets[:-1],
    )
    is_outlier_burst = (
        (n_distant_fixes <= _MAX_OUTLIER_FIXES)
        & (link_duration_s[link_index] < min_duration_s[link_index])
        & (shift_radii[link_index] <= _MAX_SHIFT_RADII)
    )
    is_gap_allowed = longest_gap_s <= thresholds.max_stay_gap_s[track_index[link_index]]
    is_merged = arrival_index <= departure_index  # Stays that share a fix are always merged.
    is_merged[link_index] |= ((n_distant_fixes == 0) | is_outlier_burst) & is_gap_allowed
    return shift_radii, is_merged


def _split_oversized_stays(
    tracks: Tracks,
    thresholds: StayThresholds,
    first_fix_index: IndexArray,
    last_fix_index: IndexArray,
    centers: PointArray,
    shift_radii: FloatArray,
    is_merged: BoolArray,
) -> BoolArray:
    """Return a copy of `is_merged` in which no group of merged stays has too large an extent.

    Slow, steady motion is not one stay, so such a group is split repeatedly at its largest shift.
    `first_fix_index`, `last_fix_index` and `centers` describe the stays before merging.
    `shift_radii` and `is_merged` are the result of `_evaluate_links`.
    """
    is_splittable = first_fix_index[1:] > last_fix_index[:-1]
    is_merged = is_merged.copy()
    while True:
        group_offsets = np.flatnonzero(np.concatenate([[True], ~is_merged, [True]]))
        first_stay_index = group_offsets[:-1]
        last_stay_index = group_offsets[1:] - 1
        start_fix_index = first_fix_index[first_stay_index]
        track_index = tracks.track[start_fix_index]
        extent_m = norm(
            np.maximum.reduceat(centers, first_stay_index)
            - np.minimum.reduceat(centers, first_stay_index)
        )
        radius_m = thresholds.radius_m[track_index]
        duration_s = tracks.time[last_fix_index[last_stay_index]] - tracks.time[start_fix_index]
        relative_duration = duration_s / thresholds.min_duration_s[track_index]
        drift_m = radius_m * np.maximum(np.sqrt(relative_duration), _MAX_SHIFT_RADII)
        max_extent_m = np.maximum(
            _MAX_EXTENT_RADII * radius_m, _EXTENT_FLOOR_M * is_on_earth(tracks.space)
        )
        is_oversized = extent_m > np.minimum(drift_m, max_extent_m)
        link_group_index = compute_group_index(group_offsets)[:-1]
        link_index = np.flatnonzero(is_merged & is_splittable & is_oversized[link_group_index])
        if not len(link_index):
            return is_merged
        # Favoring the middle of a group keeps the number of iterations low.
        group_index = link_group_index[link_index]
        n_stays_before = link_index + 1 - first_stay_index[group_index]
        n_stays_after = last_stay_index[group_index] - link_index
        priority = shift_radii[link_index] * np.sqrt(n_stays_before * n_stays_after)
        link_index = link_index[np.lexsort((-priority, group_index))]
        is_merged[link_index[mark_run_starts(link_group_index[link_index])]] = False
