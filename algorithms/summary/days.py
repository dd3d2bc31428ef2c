"""The table `days` of `describe_tracks`: a row for each object and each local day of its record.

An object's record runs from its first fix to its last. An *empty* day lies wholly between two fixes.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0. `Tracks.row` is each fix's row in the input.
"""

from __future__ import annotations

from datetime import tzinfo

import numpy as np

from ..arrays.operations import concatenate_ranges, divide_or_fill, find_in_sorted
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data.formatting import KMH_PER_MPS
from ..data.table import Table, to_date_column, to_datetime_column
from ..data.tracks import Tracks
from ..sampling.defaults import SPEED_LIMIT_FACTOR, get_object_defaults
from ..sampling.object_statistics import get_motion_statistics, get_valid_speeds_mps
from ..segmentation.stays import Stays
from ..timestamps.time_zones import DAY_S, from_wall_clock, to_local_day, to_wall_clock
from .time_budget import TimeBudget

MAX_EMPTY_DAYS = 500_000
"""The most rows for empty days. Beyond it, the empty days of the longest gaps are omitted."""
_MIN_SPEED_WINDOW_S = 20
"""A speed is measured over at least this time, because timestamps are often rounded to seconds."""
_SPEED_WINDOW_SIGMAS = 60
"""The trip also covers this many standard deviations of position noise in that time."""
_COLUMN_NOTES = {
    "tracked_s": "the time outside gaps",
    "stay_s": "the time in stays, in stationary gaps, and in drift that is not a trip",
    "unknown_s": "the time in gaps in which the object is not known to have stayed or travelled",
    "gap_distance_m": "the part of distance_m that lies in gaps, where the path is a straight line",
    "first_departure": "the start of the first trip that starts on this day",
    "last_arrival": "the end of the last trip that ends on this day",
    "first_departure_local": "first_departure as HH:MM in the local time zone",
    "last_arrival_local": "last_arrival as HH:MM in the local time zone",
    "n_stays": "the number of stays that start on this day",
    "top_kmh": "the highest speed in a trip that several fixes confirm",
}


def build_day_table(budget: TimeBudget, stays: Stays, trips: Tracks, time_zone: tzinfo) -> Table:
    """Return the table of days. `stays` and `trips` are those of `budget.tracks`."""
    tracks = budget.tracks
    track_index, day = list_days(tracks, time_zone)
    start_time, end_time = (
        from_wall_clock((day + shift) * float(DAY_S), time_zone)[0] for shift in (0, 1)
    )
    first_fix_index = tracks.find_fix_at_or_after(track_index, start_time)
    n_rows = len(day)
    row_start_time = tracks.to_monotonic_time(track_index, start_time)

    def find_rows(event_track_index: IndexArray, time: FloatArray) -> IndexArray:
        monotonic_time = tracks.to_monotonic_time(event_track_index, time)
        return row_start_time.searchsorted(monotonic_time, "right") - 1

    def reduce_by_row(
        reduction: np.ufunc, trip_index: IndexArray, time: FloatArray, values: FloatArray
    ) -> FloatArray:
        """Reduce `values`, each of a trip at a `time`, by row. A row without any gets NaN."""
        result = np.full(n_rows, np.nan)
        reduction.at(result, find_rows(trip_track_index[trip_index], time), values)
        return result

    trip_track_index = find_in_sorted(tracks.object_ids, trips.object_ids)
    trip_index = np.arange(len(trips))
    stay_row_index = find_rows(tracks.find_track_index(stays.first), tracks.time[stays.first])
    speed_mps = _estimate_trip_speeds_mps(tracks, trips, trip_track_index)
    departure_time = reduce_by_row(np.fmin, trip_index, trips.start_time, trips.start_time)
    arrival_time = reduce_by_row(np.fmax, trip_index, trips.end_time, trips.end_time)
    columns = {
        "object_id": tracks.object_ids[track_index],
        "date": to_date_column(day),
        "n_fixes": np.diff(first_fix_index, append=tracks.n_fixes),
        **budget.sum_periods(
            track_index,
            np.maximum(start_time, tracks.start_time[track_index]),
            np.minimum(end_time, tracks.end_time[track_index]),
        ),
        "first_departure": to_datetime_column(departure_time),
        "last_arrival": to_datetime_column(arrival_time),
        "first_departure_local": _format_clock_times(departure_time, time_zone),
        "last_arrival_local": _format_clock_times(arrival_time, time_zone),
        "n_stays": np.bincount(stay_row_index, minlength=n_rows),
        "top_kmh": KMH_PER_MPS * reduce_by_row(np.fmax, trips.track, trips.time, speed_mps),
    }
    return Table(columns, rows=tracks.row[tracks.first_fix_index[track_index]], notes=_COLUMN_NOTES)


def _format_clock_times(unix_time: FloatArray, time_zone: tzinfo) -> LabelArray:
    """Return each `unix_time` as HH:MM in `time_zone`, or None where it is NaN."""
    is_known = np.isfinite(unix_time)
    minute_of_day = to_wall_clock(unix_time[is_known], time_zone) % DAY_S // 60
    labels = [f"{minute // 60:02}:{minute % 60:02}" for minute in range(DAY_S // 60)]
    texts = np.full(len(unix_time), None)
    texts[is_known] = np.array(labels, dtype=object)[minute_of_day.astype(np.int64)]
    return texts


def list_days(tracks: Tracks, time_zone: tzinfo) -> tuple[IndexArray, IndexArray]:
    """Return the track index and the local day, since 1970-01-01, of each row."""
    step_index = np.flatnonzero(np.isfinite(tracks.step_s) & (tracks.step_s > DAY_S))
    step_index = step_index[np.argsort(tracks.step_s[step_index], kind="stable")]
    n_empty_days = (
        to_local_day(tracks.time[step_index + 1], time_zone)
        - to_local_day(tracks.time[step_index], time_zone)
        - 1
    )
    is_omitted = (np.cumsum(n_empty_days) > MAX_EMPTY_DAYS) & (n_empty_days > 0)
    last_index = np.sort(np.append(tracks.last_fix_index, step_index[is_omitted]))
    first_index = np.append(0, last_index + 1)[:-1]
    start_day = to_local_day(tracks.time[first_index], time_zone)
    stop_day = to_local_day(tracks.time[last_index], time_zone) + 1
    return (
        np.repeat(tracks.find_track_index(first_index), stop_day - start_day),
        concatenate_ranges(start_day, stop_day),
    )


def _estimate_trip_speeds_mps(tracks: Tracks, trips: Tracks, track_index: IndexArray) -> FloatArray:
    """Return a speed that noise hardly affects for each fix of `trips`, or NaN if it is doubtful.

    `track_index` has the index in `tracks` of each trip's track.
    """
    defaults = get_object_defaults(tracks)
    object_index = tracks.object_index[track_index]
    window_s = divide_or_fill(
        _SPEED_WINDOW_SIGMAS * defaults.noise_m[object_index] * trips.duration_s, trips.length_m
    )
    window_s = np.clip(window_s, _MIN_SPEED_WINDOW_S, defaults.min_stay_duration_s[object_index])
    # The positions of `trips` may be smoothed, which spreads an outlier over several fixes.
    start_index = tracks.find_fix_at_or_before(track_index, trips.start_time)
    raw_trips = tracks.select_fix_ranges(start_index, start_index + trips.n_fixes_per_track)
    if (reported_mps := get_valid_speeds_mps(tracks)) is not None:
        fix_index = concatenate_ranges(start_index, start_index + trips.n_fixes_per_track)
        raw_trips = raw_trips.replace_columns(reported_speed_mps=reported_mps[fix_index])
    speed_mps = _measure_sustained_speeds_mps(raw_trips, window_s)
    # A jump across a gap passes the test of the wider window.
    top_speed_mps = get_motion_statistics(tracks).top_speed_mps[object_index][trips.track]
    is_jump = (top_speed_mps > 0) & (speed_mps > SPEED_LIMIT_FACTOR * top_speed_mps)
    return np.where(is_jump, np.nan, speed_mps)


def _measure_sustained_speeds_mps(trips: Tracks, window_s: FloatArray) -> FloatArray:
    """Return the net speed in the window that starts at each fix, or NaN if it is unconfirmed.

    `window_s` has shape (n_trips,). A window that would outlast its trip is moved back into it. The
    speed is at most that of the window that has one more fix at each end, so that no single wrong
    position or time can raise it. It is also at most the higher speed reported at its two ends.
    """
    trip_index = trips.track
    first_index = trips.first_fix_index[trip_index]
    last_index = trips.last_fix_index[trip_index]
    latest_start_index = trips.find_fix_at_or_before(
        np.arange(len(trips)), trips.end_time - window_s
    )
    start_index = np.minimum(np.arange(trips.n_fixes), latest_start_index[trip_index])
    end_index = np.minimum(
        trips.find_fix_at_or_after(trip_index, trips.time[start_index] + window_s[trip_index]),
        last_index,
    )

    def compute_speeds_mps(start_index: IndexArray, end_index: IndexArray) -> FloatArray:
        distance_m = trips.space.distance(
            trips.points.take(start_index, axis=0), trips.points.take(end_index, axis=0)
        )
        return distance_m / (trips.time[end_index] - trips.time[start_index])

    speed_mps = np.minimum(
        compute_speeds_mps(start_index, end_index),
        compute_speeds_mps(
            np.maximum(start_index - 1, first_index), np.minimum(end_index + 1, last_index)
        ),
    )
    if trips.reported_speed_mps is not None:
        reported_mps = trips.reported_speed_mps
        speed_mps = np.fmin(
            speed_mps, np.maximum(reported_mps[start_index], reported_mps[end_index])
        )
    # At the ends of a trip the wider window shares a fix with the other, and so confirms nothing.
    is_interior = (start_index > first_index) & (end_index < last_index)
    has_interior = np.bincount(trip_index[is_interior], minlength=len(trips)) > 0
    is_unconfirmed = ~is_interior & has_interior[trip_index]
    return np.where(is_unconfirmed, np.nan, speed_mps)
