"""Preparation of new fixes for an incremental update of a routine that stores counts but no fixes.

A routine records where each object usually is at each time of day. A slot is a part of the day,
such as 06:00-09:00, and a period is one slot on one date; its index is `day * n_slots +
slot_index`. A time bin is one slot on one day type, which is weekdays, weekends or all days. A
count is one row of a `Routine`: the weight of one object at one place in one time bin. A weight is
seconds of dwell time for the method `auto`, which detects places for each object, and a number of
fixes for the method `k-means`, whose places are regions that all objects share. A recency weight is
a weight times the number of its day in the object's record, so that later days count more. A fix is
counted once its weight has been added. Wall-clock seconds are Unix time plus the local UTC offset.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays.operations import find_in_sorted
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...data.fix_store import merge_tracks
from ...data.tracks import Tracks
from ...errors import TrackMinerError
from ...sampling.defaults import get_object_defaults
from ...timestamps.time_zones import DAY_S, to_wall_clock
from .frequent_locations import classify_dwell_steps, mark_dwell_gaps
from .routine import Routine

_RANGE_START = 0
"""The column of `Routine.time_range` with the time of each object's first counted fix."""
_RANGE_END = 1
"""The column of `Routine.time_range` with the time of each object's last counted fix."""


def split_uncounted_fixes(routine: Routine, tracks: Tracks) -> tuple[list[Tracks], int]:
    """Return the parts of `tracks` to add to `routine`, and the number of new fixes in them.

    Fixes before and after an object's counted time range are separate parts, so that the range is not
    counted again as a gap between them. Fixes within the range are dropped as duplicates; it is an error
    if the routine may not have counted them. `routine` must already list every object of `tracks`.
    """
    object_index = find_in_sorted(routine.object_ids, tracks.object_ids)[tracks.track]
    is_after = tracks.time > routine.time_range[object_index, _RANGE_END]
    is_before = (tracks.time < routine.time_range[object_index, _RANGE_START]) & ~is_after
    is_within = ~is_before & ~is_after
    _require_counted_periods(routine, object_index[is_within], tracks.time[is_within])
    parts = [_extend_over_gap(routine, tracks.filter_fixes(is_after), _RANGE_END)]
    if is_before.any():
        parts.insert(0, _extend_over_gap(routine, tracks.filter_fixes(is_before), _RANGE_START))
    return parts, int(np.count_nonzero(~is_within))


def renumber_days(routine: Routine, first_time: FloatArray) -> Routine:
    """Return `routine` with its recency weights recomputed for records that start at `first_time`.

    A recency weight is a weight times the day's number in the object's record, so it grows when earlier
    fixes are added. `first_time` holds one Unix time per object.
    """
    stored_first_time = routine.time_range[:, _RANGE_START]
    is_counted = np.isfinite(stored_first_time)
    shift_days = np.zeros(len(first_time))
    shift_days[is_counted] = (stored_first_time[is_counted] - first_time[is_counted]) / DAY_S
    return replace(
        routine,
        recency_weight=routine.recency_weight + shift_days[routine.object_index] * routine.weight,
        total_recency_weight=routine.total_recency_weight
        + shift_days[:, None] * routine.total_weight,
    )


def _require_counted_periods(routine: Routine, object_index: IndexArray, time: FloatArray) -> None:
    """Raise an error unless `routine` has provably counted the period of each `time` for its object."""
    wall_time = to_wall_clock(time, routine.settings.zone)
    is_counted = routine.is_period_counted(
        object_index, routine.settings.slots.to_period_index(wall_time)
    )
    if not is_counted.all():
        fix_index = int(np.argmin(is_counted))
        raise TrackMinerError(
            "`tracks` has fixes of object '{name}' on {date}, which is between that object's "
            "first_time and last_time in `previous`. `previous` does not store its fixes, so these "
            "fixes might be counted twice. Use only fixes after each object's last_time or before "
            "its first_time. To add data in any order, learn the routine again from all tracks "
            "with KEEP_FIXES.",
            name=routine.object_ids[object_index[fix_index]],
            date=np.datetime64(int(wall_time[fix_index] // DAY_S), "D"),
        )


def _extend_over_gap(routine: Routine, tracks: Tracks, range_column: int) -> Tracks:
    """Return `tracks` with a fix at the edge of the counted time range for each object that was parked.

    A tracker that is off overnight has its gap between two daily updates. The position at the counted end
    of that gap is not stored. An object whose new track ends where it starts is assumed to have been there
    too, and the observation model then classifies the gap. A gap of more than a day may hold data that
    was not added, so it is never counted. `range_column` is `_RANGE_END` if `tracks` follow the counted
    range, and `_RANGE_START` if they precede it.
    """
    if routine.settings.method != "auto" or not len(tracks):
        return tracks
    object_index = find_in_sorted(routine.object_ids, tracks.object_ids)
    edge_time = routine.time_range[object_index, range_column]
    fix_index = tracks.first_fix_index if range_column == _RANGE_END else tracks.last_fix_index
    displacement_m = tracks.space.distance(
        tracks.points[tracks.first_fix_index], tracks.points[tracks.last_fix_index]
    )
    gap_s = np.abs(tracks.time[fix_index] - edge_time)

    def add_edge_fixes(is_selected: BoolArray) -> Tracks:
        edge_fixes = tracks.select_fix_ranges(fix_index[is_selected], fix_index[is_selected] + 1)
        return merge_tracks(tracks, edge_fixes.replace_columns(time=edge_time[is_selected]))

    settings = routine.settings
    is_candidate = (gap_s <= DAY_S) & (displacement_m <= settings.place_size)
    if not is_candidate.any():
        return tracks
    extended = add_edge_fixes(is_candidate)
    interval_s = get_object_defaults(tracks).interval_s[tracks.object_index]
    is_dwell_gap = mark_dwell_gaps(
        extended, settings, interval_s, classify_dwell_steps(extended, settings)
    )
    gap_fix_index = (
        extended.first_fix_index if range_column == _RANGE_END else extended.last_fix_index - 1
    )
    return add_edge_fixes(is_candidate & is_dwell_gap[gap_fix_index])
