"""The visits that daily co-occurrence compares, their matches, and the limits on their number.

In the visits that are compared, `object_ids` holds indices into the tracks, not the users' ids.

A visit is an interval in which an object is compared with others: by default a part of its track
between two gaps, or else a time in a zone, or a row of the user's table. Visits from such a table
are explicit visits. The method "exact" sums the time that a pair is within a distance, and "five
instants" tests its mean distance at five times in each overlap of two visits. A task is an optional
label of a fix, such as the job that its object was doing. `Continuity.bridged` marks each fix whose
time to the next fix is no gap. Wall-clock seconds are Unix time plus the local UTC offset. A
`FloatOrPerObject` setting is one number, or a separate number for each moving object.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import concatenate_ranges, find_run_offsets
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data.labels import find_label_indices
from ..data.per_object import FloatOrPerObject
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..errors import TrackMinerError
from ..segmentation.continuity import Continuity
from ..timestamps.time_zones import (
    DAY_S,
    MILLISECOND_S,
    from_wall_clock,
    parse_time_zone,
    to_local_day,
)

MAX_OVERLAPS_PER_DAY = 40_000_000
"""The limit on the pairs of overlapping visits that "five instants" compares on one day."""
MAX_ROWS = 5_000_000
"""The limit on the rows that one run computes."""


class DailyVisits(NamedTuple):
    """Visits that each lie within one local day, sorted by day, start time and object."""

    day: IndexArray
    """Shape (n_visits,): the local day, counted from 1 January 1970."""
    visits: Visits
    """The visits."""


@dataclass(frozen=True)
class VisitMatches(ColumnarData):
    """Intervals in which the objects of two visits count as together, by either method."""

    visit_index_a: IndexArray
    """Shape (n_matches,): the visit of the object with the lower id."""
    visit_index_b: IndexArray
    """Shape (n_matches,): the visit of the other object."""
    start_time: FloatArray
    """Shape (n_matches,): the Unix time at which the interval starts."""
    end_time: FloatArray
    """Shape (n_matches,): the Unix time at which the interval ends."""
    mean_distance_m: FloatArray
    """Shape (n_matches,): the mean distance between the two objects."""


def make_continuous_track_visits(tracks: Tracks, max_gap_s: FloatOrPerObject) -> Visits:
    """Return one visit, with no place, for each part of a track between gaps over `max_gap_s`."""
    last_fix_index = np.flatnonzero(
        ~Continuity(max_gap_s, max_speed=np.inf, infer_gaps=False).bridged(tracks)
    )
    first_fix_index = np.append(0, last_fix_index + 1)[:-1]
    return Visits(
        object_ids=tracks.track[last_fix_index],
        place_ids=np.full(len(last_fix_index), None),
        start=tracks.time[first_fix_index],
        end=tracks.time[last_fix_index],
        row=first_fix_index,
    )


def match_visits_to_tracks(visits: Visits, tracks: Tracks) -> Visits:
    """Return the `visits` whose object is in `tracks`, with track indices as their `object_ids`."""
    track_index = find_label_indices(tracks.object_ids, visits.object_ids)
    track_visits = replace(
        visits, object_ids=track_index, place_ids=visits.place_ids.astype(object)
    )
    return track_visits.select(track_index >= 0)


def split_visits_by_task(visits: Visits, tracks: Tracks, tasks: LabelArray) -> Visits:
    """Split `visits` where their object's task changes. `tasks` has a label for each fix."""
    # A task run is a sequence of one track's fixes that have the same task.
    task_run_starts = find_run_offsets(tracks.track, tasks)[:-1]
    first_run_index, last_run_index = (
        task_run_starts.searchsorted(tracks.find_fix_at_or_before(visits.object_ids, time), "right")
        - 1
        for time in (visits.start, visits.end)
    )
    run_start_fix_index = task_run_starts[concatenate_ranges(first_run_index, last_run_index + 1)]
    visit_index = np.repeat(np.arange(len(first_run_index)), last_run_index - first_run_index + 1)
    is_first_part = np.diff(visit_index, prepend=-1) > 0
    is_last_part = np.roll(is_first_part, -1)
    start_time = np.where(
        is_first_part, visits.start[visit_index], tracks.time[run_start_fix_index]
    )
    end_time = np.where(is_last_part, visits.end[visit_index], np.roll(start_time, -1))
    return replace(
        visits.select(visit_index), start=start_time, end=end_time, tasks=tasks[run_start_fix_index]
    )


def split_visits_by_day(visits: Visits, zone_name: str) -> DailyVisits:
    """Split `visits` at each midnight of the time zone `zone_name`."""
    time_zone = parse_time_zone(zone_name)
    start_day = to_local_day(visits.start, time_zone)
    stop_day = np.maximum(to_local_day(visits.end - MILLISECOND_S, time_zone), start_day) + 1
    day = concatenate_ranges(start_day, stop_day)
    parts = visits.select(np.repeat(np.arange(len(start_day)), stop_day - start_day))
    day_start_time = from_wall_clock(day * float(DAY_S), time_zone)[0]
    day_end_time = from_wall_clock((day + 1) * float(DAY_S), time_zone)[0]
    parts = replace(
        parts,
        start=np.maximum(parts.start, day_start_time),
        end=np.minimum(parts.end, day_end_time),
    )
    order = np.lexsort((parts.object_ids, parts.start, day))
    return DailyVisits(day[order], parts.select(order))


def merge_explicit_visits(earlier: Visits | None, later: Visits) -> Visits:
    """Return the visits of `earlier` and of `later`, with a `tasks` column.

    A visit in `later` replaces one in `earlier` that has the same object, start time and place.
    """
    tasks = np.full(len(later), None) if later.tasks is None else later.tasks
    later = Visits(
        later.object_ids, later.place_ids, later.start, later.end, later.row, tasks=tasks
    )
    if earlier is None or not len(earlier):
        return later

    def list_keys(visits: Visits) -> list[tuple[object, ...]]:
        columns = visits.object_ids.tolist(), visits.start.tolist(), visits.place_ids.tolist()
        return list(zip(*columns, strict=True))

    later_keys = set(list_keys(later))
    is_retained = np.array([key not in later_keys for key in list_keys(earlier)])
    return earlier.select(is_retained).concatenate_visits(later)


def check_daily_size_limits(n_rows: int, n_overlaps: int) -> None:
    """Raise an error if `n_rows` exceeds `MAX_ROWS`, or `n_overlaps` `MAX_OVERLAPS_PER_DAY`."""
    if n_rows > MAX_ROWS or n_overlaps > MAX_OVERLAPS_PER_DAY:
        raise TrackMinerError(
            "There are too many pairs of objects. The limits are {max_overlaps:,} pairs of "
            "overlapping visits per day and {max_rows:,} output rows per run. Reduce "
            "`max_distance`, disable `include_same_day`, or use fewer objects or a shorter period.",
            max_overlaps=MAX_OVERLAPS_PER_DAY,
            max_rows=MAX_ROWS,
        )
