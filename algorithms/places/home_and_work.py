"""Statistics of each object's visits to each place, and the detection of its home and workplace.

`Visits` has a row for each period that an object spent at a place. The role of a place is what it
is to one object: its home, its workplace, or neither. Wall-clock seconds are Unix time plus the
local UTC offset.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    count_unique_per_group,
    encode_composite_key,
    mark_run_starts,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.visits import Visits
from ..geometry.geodesy import is_on_earth
from ..timestamps.time_zones import (
    DAY_S,
    HOUR_S,
    LONGITUDE_DEG_PER_HOUR,
    SATURDAY,
    to_wall_clock,
    to_weekday,
)

PLACE_ROLES = ("other", "home", "work")
"""The values of the output field `role`, by `ObjectPlaceStatistics.role_index`."""
_ALL_DAY_HOURS = (0, 24)
"""The start and end of a daily time window, in hours after local midnight."""
_NIGHT_HOURS = (22, 30)
"""From 22:00 to 06:00 on the next day."""
_WORKING_HOURS = (9, 17)
"""From 09:00 to 17:00, on Monday to Friday."""
_MIN_VISIT_DURATION_S = 1.0
"""The duration that is assumed for an instantaneous visit, such as a check-in."""
_MIN_ROLE_DAYS = 3
"""The number of nights that a home requires, and of working days that a workplace requires."""
_MIN_ROLE_FRACTION = 0.5
"""A home or workplace must have more than this fraction of the object's night or working time."""
_MIN_ROLE_RATIO = 2
"""It must also have at least this many times as much of that time as the second-ranked place."""
_MIN_WORKING_DAY_S = 2 * HOUR_S
"""The minimum mean time at a workplace per working day, if the visits have durations."""


@dataclass(frozen=True)
class ObjectPlaceStatistics:
    """Statistics for each (object, place) pair with a visit, sorted by object and place.

    Each field has the shape (n_pairs,).
    """

    first_visit_index: IndexArray
    """The index of the object's first visit to the place, which identifies the pair."""
    n_visits: IndexArray
    """The number of visits."""
    n_days: IndexArray
    """The number of local dates on which the object was at the place."""
    duration_s: FloatArray
    """The total duration of the visits."""
    local_duration_s: FloatArray
    """The total duration in local wall-clock time, with at least `_MIN_VISIT_DURATION_S` per visit."""
    night_duration_s: FloatArray
    """The part of `local_duration_s` between 22:00 and 06:00."""
    role_index: IndexArray
    """The index into `PLACE_ROLES`."""

    @classmethod
    def from_visits(cls, visits: Visits, zone: tzinfo | None) -> ObjectPlaceStatistics:
        """Compute the statistics of `visits` in the time zone `zone`, or in solar time if it is None."""
        _, first_visit_index, pair_index, n_visits = np.unique(
            encode_composite_key(visits.object_index, visits.place_index),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        n_pairs = len(first_visit_index)
        start_time = _to_local_time(visits.start, visits, zone)
        end_time = np.maximum(
            _to_local_time(visits.end, visits, zone), start_time + _MIN_VISIT_DURATION_S
        )

        def sum_time_in_window(
            window_hours: tuple[int, int], is_weekdays_only: bool = False
        ) -> tuple[FloatArray, IndexArray]:
            """Return each pair's seconds within a daily window, and its number of days with any."""
            window_start_s = window_hours[0] * HOUR_S
            window_end_s = window_hours[1] * HOUR_S
            first_day = ((start_time - window_start_s) // DAY_S).astype(np.int64)
            last_day = ((end_time - window_start_s) // DAY_S).astype(np.int64)
            # One row for each visit and each day whose window it may overlap.
            visit_index = compute_group_index(compute_offsets(last_day + 1 - first_day))
            day = concatenate_ranges(first_day, last_day + 1)
            overlap_s = np.minimum(end_time[visit_index], day * DAY_S + window_end_s) - np.maximum(
                start_time[visit_index], day * DAY_S + window_start_s
            )
            is_counted = (overlap_s > 0) & ((to_weekday(day) < SATURDAY) | (not is_weekdays_only))
            row_pair_index = pair_index[visit_index[is_counted]]
            day_index = day[is_counted] - day.min(initial=0)
            total_s = np.bincount(row_pair_index, overlap_s[is_counted], n_pairs)
            return total_s, count_unique_per_group(row_pair_index, day_index, n_pairs)

        local_duration_s, n_days = sum_time_in_window(_ALL_DAY_HOURS)
        night_duration_s, n_nights = sum_time_in_window(_NIGHT_HOURS)
        work_duration_s, n_working_days = sum_time_in_window(_WORKING_HOURS, is_weekdays_only=True)
        object_index = visits.object_index[first_visit_index]
        # A home must also have the most time overall, which excludes the workplace of a night shift.
        is_home = (
            _is_dominant_place(night_duration_s, object_index, _MIN_ROLE_RATIO, _MIN_ROLE_FRACTION)
            & _is_dominant_place(local_duration_s, object_index, min_ratio=1, min_fraction=0)
            & (n_nights >= _MIN_ROLE_DAYS)
        )
        is_work = (
            _is_dominant_place(
                work_duration_s * ~is_home, object_index, _MIN_ROLE_RATIO, _MIN_ROLE_FRACTION
            )
            & (n_working_days >= _MIN_ROLE_DAYS)
            & (work_duration_s >= visits.has_durations * _MIN_WORKING_DAY_S * n_working_days)
            & (work_duration_s > night_duration_s)
        )
        return cls(
            first_visit_index=first_visit_index,
            n_visits=n_visits,
            n_days=n_days,
            duration_s=np.bincount(pair_index, visits.end - visits.start, n_pairs).astype(float),
            local_duration_s=local_duration_s,
            night_duration_s=night_duration_s,
            role_index=PLACE_ROLES.index("home") * is_home + PLACE_ROLES.index("work") * is_work,
        )


def _to_local_time(time: FloatArray, visits: Visits, zone: tzinfo | None) -> FloatArray:
    """Convert `time`, which holds one Unix time per visit, to wall-clock seconds in `zone`.

    If `zone` is None, the UTC offset is the solar time at each place's longitude, rounded to the hour. It
    is 0 for a place with no geographic position.
    """
    if zone is not None:
        return to_wall_clock(time, zone)
    place_centroids = visits.compute_place_centroids()
    if place_centroids is None or not is_on_earth(visits.space):
        return time
    longitude = visits.space.coordinates(place_centroids)[0]
    utc_offset_hours = np.nan_to_num(longitude / LONGITUDE_DEG_PER_HOUR).round()
    return time + HOUR_S * utc_offset_hours[visits.place_index]


def _is_dominant_place(
    duration_s: FloatArray, object_index: IndexArray, min_ratio: float, min_fraction: float
) -> BoolArray:
    """Return whether each (object, place) pair has clearly the largest `duration_s` of its object.

    It must have at least `min_ratio` times the duration of the object's second-ranked place, and more than
    `min_fraction` of the object's total.
    """
    order = np.lexsort((-duration_s, object_index))
    is_top = mark_run_starts(object_index[order])
    # The duration in the next row, or 0 if that row belongs to another object.
    next_duration_s = np.roll(duration_s[order] * ~is_top, -1)
    has_min_ratio = np.zeros(len(object_index), dtype=bool)
    has_min_ratio[order] = is_top & (duration_s[order] >= min_ratio * next_duration_s)
    object_duration_s = np.bincount(object_index, duration_s)[object_index]
    return has_min_ratio & (duration_s > min_fraction * object_duration_s)
