"""Hysteresis for zone visits: position noise at a boundary neither ends a visit nor starts one.

A position is *marginal* if it lies within the margin of a zone's boundary, on either side. An *exit*
is the time between two consecutive visits of a track to one zone. A *marginal period* is a maximal
run of exits and visits in which all positions are marginal. Each is assigned to one side as a whole.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    find_run_offsets,
    mark_run_starts,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..progress import iter_slices
from ..segmentation.zone_crossings import ZoneIntervals
from ..timestamps.time_zones import MILLISECOND_S

type ContainmentTest = Callable[[PointArray, IndexArray], BoolArray]
"""Returns whether each point lies in the zone with the corresponding index."""

_PROBE_OFFSETS = np.append(0, np.outer([0.5, 1], np.exp(2j * np.pi * np.arange(8) / 8)))
"""Points around a position, as east + i north in margins. It is marginal if the boundary parts them."""
_MAX_DETOUR_MARGINS = 50
"""A track that goes this many margins away and returns has made a trip, even along the boundary."""
_TESTED_TIME_FRACTIONS = (0.5, 0.25, 0.75)
"""The times at which an interval is tested before its farthest fix is. Most fail at the first."""


def apply_zone_margin(
    tracks: Tracks,
    visits: ZoneIntervals,
    margin_m: FloatArray,
    min_stay_duration_s: FloatArray,
    contains: ContainmentTest,
) -> ZoneIntervals:
    """Merge or drop the `visits` that only marginal positions separate.

    A marginal period counts as inside if it is shorter than a stay, or mostly inside. It also does
    if the track is well inside before and after it, and visits no other zone meanwhile.

    Parameters
    ----------
    tracks : Tracks
        Tracks in which every step may be interpolated.
    visits : ZoneIntervals
        The exact intervals of `tracks` in the zones.
    margin_m, min_stay_duration_s : ndarray of shape (n_tracks,)
        The margin and the minimum stay duration of each track.
    contains : callable
        The point-in-zone test.
    """
    order = np.lexsort((visits.entry_time, visits.zone_index, visits.track_index))
    track_index, zone_index, entry_time, exit_time = visits.select(order)

    def mark_marginal(index: IndexArray, start_time: FloatArray, end_time: FloatArray) -> BoolArray:
        intervals = ZoneIntervals(track_index[index], zone_index[index], start_time, end_time)
        return _mark_marginal_intervals(tracks, intervals, margin_m, contains)

    # Exit `i` lies between the visits `i` and `i + 1`.
    exit_index = np.flatnonzero(~mark_run_starts(track_index, zone_index)) - 1
    exit_index = exit_index[
        mark_marginal(exit_index, exit_time[exit_index], entry_time[exit_index + 1])
    ]
    if not len(exit_index):
        return visits
    adjacent_index = np.union1d(exit_index, exit_index + 1)
    is_marginal_visit = np.zeros(len(order), dtype=bool)
    is_marginal_visit[adjacent_index] = mark_marginal(
        adjacent_index, entry_time[adjacent_index], exit_time[adjacent_index]
    )

    is_period_start = (np.diff(exit_index, prepend=-2) > 1) | ~is_marginal_visit[exit_index]
    period_offsets = find_run_offsets(np.cumsum(is_period_start))
    first_index = exit_index[period_offsets[:-1]]
    last_index = exit_index[period_offsets[1:] - 1] + 1
    start_time = np.where(is_marginal_visit, entry_time, exit_time)[first_index]
    end_time = np.where(is_marginal_visit, exit_time, entry_time)[last_index]
    outside_s = np.add.reduceat(
        entry_time[exit_index + 1] - exit_time[exit_index], period_offsets[:-1]
    )
    entry_keys = np.sort(tracks.to_monotonic_time(track_index, entry_time))
    n_entries = np.subtract(
        *(
            entry_keys.searchsorted(tracks.to_monotonic_time(track_index[first_index], time))
            for time in (
                entry_time[last_index] - MILLISECOND_S,
                exit_time[first_index] - MILLISECOND_S,
            )
        )
    )
    is_inside = (
        (end_time - start_time < min_stay_duration_s[track_index[first_index]])
        | (2 * outside_s <= end_time - start_time)
        | (
            ~is_marginal_visit[first_index]
            & ~is_marginal_visit[last_index]
            & (n_entries < last_index - first_index)
        )
    )[compute_group_index(period_offsets)]

    is_retained = np.ones(len(order), dtype=bool)
    outside_index = np.union1d(exit_index[~is_inside], exit_index[~is_inside] + 1)
    is_retained[outside_index] = ~is_marginal_visit[outside_index]
    is_merged_with_next = np.zeros(len(order), dtype=bool)
    is_merged_with_next[exit_index[is_inside]] = True
    merged_exits = ZoneIntervals(track_index, zone_index, exit_time, np.roll(entry_time, -1))
    merged_exits = merged_exits.select(is_merged_with_next)
    merged_visits = ZoneIntervals(track_index, zone_index, entry_time, exit_time).select(
        is_retained
    )
    merged_visits = merged_visits.merge_with_next(is_merged_with_next[is_retained])
    # A visit to an adjacent zone during a merged exit is the same noise, seen from the other side.
    return merged_visits.select(~_mark_nested(tracks, merged_visits, merged_exits)).sort_by_time()


def _mark_nested(tracks: Tracks, inner: ZoneIntervals, outer: ZoneIntervals) -> BoolArray:
    """Return whether each interval of `inner` lies within an interval of `outer` on its track."""
    outer = outer.sort_by_time()
    outer_start = tracks.to_monotonic_time(outer.track_index, outer.entry_time)
    latest_outer_end = np.maximum.accumulate(
        np.append(-np.inf, tracks.to_monotonic_time(outer.track_index, outer.exit_time))
    )
    start = tracks.to_monotonic_time(inner.track_index, inner.entry_time) + MILLISECOND_S
    end = tracks.to_monotonic_time(inner.track_index, inner.exit_time) - MILLISECOND_S
    return end <= latest_outer_end[outer_start.searchsorted(start)]


def _mark_marginal_intervals(
    tracks: Tracks, intervals: ZoneIntervals, margin_m: FloatArray, contains: ContainmentTest
) -> BoolArray:
    """Return whether the track is near the boundary of the zone throughout each of `intervals`."""
    track_index, zone_index, start_time, end_time = intervals
    start_points, middle_points, end_points = (
        tracks.interpolate_points_at_time(track_index, time)
        for time in (start_time, (start_time + end_time) / 2, end_time)
    )
    max_detour_m = _MAX_DETOUR_MARGINS * margin_m[track_index]
    index: IndexArray = np.flatnonzero(
        (max_detour_m > 0)
        & (norm(middle_points - start_points) <= norm(end_points - start_points) + max_detour_m)
    )

    def select_marginal(index: IndexArray, time: FloatArray) -> IndexArray:
        is_marginal = np.zeros(len(index), dtype=bool)
        for batch in iter_slices(len(index), 20_000):
            batch_track_index = track_index[index[batch]]
            points = tracks.interpolate_points_at_time(batch_track_index, time[batch])
            east, north = tracks.space.compute_east_north_axes(points)
            offsets = margin_m[batch_track_index, None, None] * _PROBE_OFFSETS[:, None]
            probes = points[:, None] + offsets.real * east[:, None] + offsets.imag * north[:, None]
            is_inside = contains(
                probes.reshape(-1, 3), np.repeat(zone_index[index[batch]], len(_PROBE_OFFSETS))
            ).reshape(len(points), -1)
            is_marginal[batch] = is_inside.any(axis=1) & ~is_inside.all(axis=1)
        return index[is_marginal]

    for fraction in _TESTED_TIME_FRACTIONS:
        index = select_marginal(index, (start_time + fraction * (end_time - start_time))[index])
    index = select_marginal(index, _find_farthest_fix_times(tracks, intervals.select(index)))
    return np.isin(np.arange(len(track_index)), index)


def _find_farthest_fix_times(tracks: Tracks, intervals: ZoneIntervals) -> FloatArray:
    """Return the time in each of `intervals` at which the track is farthest from where it began."""
    track_index, _, start_time, end_time = intervals
    start_index = tracks.find_fix_at_or_after(track_index, start_time)
    stop_index = tracks.find_fix_at_or_before(track_index, end_time) + 1
    stop_index = np.maximum(stop_index, start_index + 1)
    fix_index = concatenate_ranges(start_index, stop_index)
    offsets = compute_offsets(stop_index - start_index)
    interval_index = compute_group_index(offsets)
    start_points = tracks.interpolate_points_at_time(track_index, start_time)
    distance_m = norm(tracks.points[fix_index] - start_points[interval_index])
    farthest_index = fix_index[np.lexsort((distance_m, interval_index))[offsets[1:] - 1]]
    return np.minimum(tracks.time[farthest_index], end_time)
