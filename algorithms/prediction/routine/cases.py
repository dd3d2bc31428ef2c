"""The test cases of a routine evaluation: one for each object and each period in which it has a fix.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. Wall-clock seconds are Unix time plus the local UTC offset. A `Space` is the Earth or a
plane, and points are 3-D Cartesian positions on it, in meters.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import encode_composite_key, factorize, partition_by_cost
from ...arrays.types import FloatArray, IndexArray, PointArray
from ...data.blocks import N_FIXES_PER_BLOCK
from ...data.tracks import Tracks
from ...geometry.geodesy import Space
from ...parallel import map_in_threads
from ...stats.quantiles import compute_group_medians
from ...timestamps.time_zones import to_wall_clock
from .routine import RoutineSettings


@dataclass(frozen=True)
class RoutineCases(ColumnarData):
    """Test cases, sorted by object and period. A period is one slot of the day on one date."""

    object_index: IndexArray
    """Shape (n_cases,): the object."""
    period_index: IndexArray
    """Shape (n_cases,): the period; see `Slots.to_period_index`."""
    first_fix_time: FloatArray
    """Shape (n_cases,): the Unix time of the case's first fix."""
    prediction_time: FloatArray
    """Shape (n_cases,): the Unix time of the first fix of any object on the case's date."""
    true_position: PointArray
    """Shape (n_cases, 3): the median position of the case's fixes."""

    @classmethod
    def from_tracks(
        cls, tracks: Tracks, settings: RoutineSettings
    ) -> tuple[RoutineCases, IndexArray]:
        """Return the cases in `tracks`, which has one track per object, and the case index of each fix."""
        period_index = settings.slots.to_period_index(to_wall_clock(tracks.time, settings.zone))
        case_index = factorize(encode_composite_key(tracks.track, period_index))[1]
        n_cases = int(case_index.max(initial=-1)) + 1
        # The last assignment to an element wins, so assigning in reverse keeps each case's first fix.
        first_fix_index = np.empty(n_cases, dtype=np.int64)
        first_fix_index[case_index[::-1]] = np.arange(len(case_index))[::-1]
        first_fix_time = tracks.time[first_fix_index]
        days, day_index = factorize(period_index[first_fix_index] // len(settings.slots))
        day_start_time = np.full(len(days), np.inf)
        np.minimum.at(day_start_time, day_index, first_fix_time)
        true_position = compute_median_positions(tracks.points, case_index, n_cases, tracks.space)
        cases = cls(
            object_index=tracks.track[first_fix_index],
            period_index=period_index[first_fix_index],
            first_fix_time=first_fix_time,
            prediction_time=day_start_time[day_index],
            true_position=true_position,
        )
        return cases, case_index


def compute_median_positions(
    points: PointArray, group_index: IndexArray, n_groups: int, space: Space
) -> PointArray:
    """Return the coordinate-wise median of each group's `points`, along the local east and north axes.

    The result has the shape (n_groups, 3), with NaN for an empty group. Large input that is sorted by
    `group_index` is processed in parallel blocks.
    """
    if len(group_index) <= N_FIXES_PER_BLOCK or (group_index[1:] < group_index[:-1]).any():
        return _compute_east_north_medians(points, group_index, n_groups, space)
    offsets = group_index.searchsorted(np.arange(n_groups + 1))

    def compute_block_medians(groups: slice) -> PointArray:
        rows = slice(offsets[groups.start], offsets[groups.stop])
        return _compute_east_north_medians(
            points[rows], group_index[rows] - groups.start, groups.stop - groups.start, space
        )

    blocks = partition_by_cost(np.diff(offsets), N_FIXES_PER_BLOCK)
    return np.vstack(list(map_in_threads(compute_block_medians, blocks)))


def _compute_east_north_medians(
    points: PointArray, group_index: IndexArray, n_groups: int, space: Space
) -> PointArray:
    """Return each group's median position, computed in the tangent plane at one of its `points`."""
    origin = np.full((n_groups, 3), np.nan)
    origin[group_index] = points
    offset = points - origin[group_index]
    median = origin
    for axis in space.compute_east_north_axes(origin):
        coordinate_m = np.einsum("ij,ij->i", offset, axis[group_index])
        median = median + axis * compute_group_medians(coordinate_m, group_index, n_groups)[:, None]
    return space.project_to_surface(median)
