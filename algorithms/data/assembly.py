"""Building `Tracks` from raw columns: flagging invalid rows, sorting, and removing duplicates.

An instant is one timestamp of one track, and rows with the same instant are duplicates. A second
source is another object or data feed that uses the same id. The repeated hour is the local hour
that occurs twice when daylight saving time ends. A step is the move from one fix to the next fix of
its track, and has the index of its first fix. Screening is the removal of outlier fixes. A `Space`
is the Earth or a plane, and points are 3-D Cartesian positions on it, in meters.

`ParsedTimes.repeated` lists the rows in the repeated hour, each with its two possible times.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import tzinfo
from enum import IntEnum
from typing import Any

import numpy as np

from ..arrays.operations import (
    argsort_stable,
    factorize,
    find_run_offsets,
    mark_run_starts,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray
from ..errors import TrackMinerError, mark_for_translation
from ..geometry.geodesy import EARTH, Space, is_on_earth
from ..parallel import map_in_threads
from ..timestamps.parsing import ParsedTimes, parse_times
from ..timestamps.repeated_hour import resolve_repeated_hours
from ..timestamps.time_zones import DAY_S, HOUR_S, parse_time_zone
from .input_columns import encode_ids, find_most_common_per_object, to_column_array
from .tracks import Tracks

_AIS_MISSING_LONGITUDE_DEG = 181
"""The value that AIS transmits for "longitude not available"."""
_UTC_OFFSET_STEP_S = 900
"""The UTC offsets of time zones are multiples of 15 minutes."""
_DISTANT_DUPLICATE_STEP_RATIO = 3
"""A duplicate is distant if it is more than this many step lengths from the retained fix."""
_MIN_DISTANT_DUPLICATE_FRACTION = 0.2
"""The fraction of a track's rows that must be distant duplicates to indicate a second source."""
_MIN_DISTANT_DUPLICATE_COUNT = 10
"""The number of distant duplicates that a track must have to indicate a second source."""


class Fault(IntEnum):
    """The reason why an input row was not used. `NONE` marks a row that was used."""

    NONE = 0
    """The row became a fix."""
    MISSING_ID = 1
    """The object id or the trip id is missing."""
    INVALID_TIME = 2
    """The time is missing or cannot be parsed."""
    AMBIGUOUS_LOCAL_TIME = 3
    """Daylight saving skips the local time, or repeats it and the track does not resolve it."""
    INVALID_POSITION = 4
    """A coordinate is missing or out of range."""
    DUPLICATE = 5
    """Another row of the same track and time was retained."""
    IMPOSSIBLE_JUMP = 6
    """The object cannot have moved fast enough to reach the position."""
    NULL_ISLAND = 7
    """The position is (0, 0), which receivers report when they have no signal."""
    DATE_OUTLIER = 8
    """The date is far from all other dates."""
    FROZEN_POSITION = 9
    """The receiver repeated an old position while the object moved on."""
    SECOND_SOURCE = 10
    """The row comes from another object or data feed with the same id."""
    MARKED_BAD = 11
    """The input's quality field marks the row as an outlier."""
    REJECTED_BY_EXPRESSION = 12
    """The user's filter expression rejects the row."""


FAULT_REASONS = {
    Fault.MISSING_ID: mark_for_translation("no id"),
    Fault.INVALID_TIME: mark_for_translation("no readable time"),
    Fault.AMBIGUOUS_LOCAL_TIME: mark_for_translation(
        "clock hour skipped or repeated by daylight saving"
    ),
    Fault.INVALID_POSITION: mark_for_translation("no valid position"),
    Fault.DUPLICATE: mark_for_translation("same object and time as another fix"),
    Fault.IMPOSSIBLE_JUMP: mark_for_translation("impossible jump"),
    Fault.NULL_ISLAND: mark_for_translation("position (0, 0)"),
    Fault.DATE_OUTLIER: mark_for_translation("date far from all others"),
    Fault.FROZEN_POSITION: mark_for_translation("position frozen while the object moved on"),
    Fault.SECOND_SOURCE: mark_for_translation("a second object or feed under the same id"),
    Fault.MARKED_BAD: mark_for_translation("marked as bad in the layer"),
    Fault.REJECTED_BY_EXPRESSION: mark_for_translation("rejected by the expression"),
}
"""The values of the output column `reason`, in `Fault` order. Users filter on these texts."""


def parse_time_column(
    values: Any, time_of_day: Any = None, time_format: str = "", time_zone: str | tzinfo = "UTC"
) -> ParsedTimes:
    """Parse a column of times.

    Parameters
    ----------
    values : array, list or pandas column
        Date-times, text, Unix time in any unit, or seconds from an arbitrary origin.
    time_of_day : array, list or pandas column, optional
        The times of day, if `values` holds only dates.
    time_format : str, default ""
        The format of `values`. By default it is detected.
    time_zone : str or tzinfo, default "UTC"
        The time zone of values that have no UTC offset.
    """
    if getattr(getattr(values, "dtype", None), "tz", None):  # a time-zone-aware pandas column
        values = np.asarray(values, dtype=values.dtype.base)
        time_zone = "UTC"
    return parse_times(
        to_column_array(values),
        clock=None if time_of_day is None else to_column_array(time_of_day),
        time_format=time_format,
        time_zone=parse_time_zone(time_zone) if isinstance(time_zone, str) else time_zone,
        allow_relative_times=True,
    )


def assemble_tracks(
    ids: LabelArray | None,
    times: ParsedTimes,
    x: FloatArray,
    y: FloatArray,
    *,
    trips: LabelArray | None = None,
    z: FloatArray | None = None,
    names: LabelArray | None = None,
    kinds: LabelArray | None = None,
    space: Space = EARTH,
    faults: IndexArray | None = None,
) -> Tracks:
    """Build tracks from parsed columns, as `make_tracks` does, but without outlier screening.

    All arrays have shape (n_rows,), and the rows may be in any order.

    Parameters
    ----------
    ids : array or None
        Object ids. A missing id is masked, NaN or blank. None assigns all rows to object 1.
    times : ParsedTimes
        The time of each row.
    x, y : array
        Longitude and latitude in degrees, or planar coordinates.
    trips : array, optional
        Trip ids. If given, each trip is a track.
    z : array, optional
        Heights in metres.
    names, kinds : array, optional
        The name and the type of each row's object. Each object gets its most common value.
    space : Space, default EARTH
        The coordinate space of `x` and `y`.
    faults : array of int, optional
        The `Fault` of rows that the caller has already rejected, and 0 for the others.

    Returns
    -------
    Tracks
        Its `faults` holds the `Fault` of each input row.
    """
    faults = np.zeros(len(x), dtype=np.uint8) if faults is None else faults.astype(np.uint8)
    faults[~mark_valid_positions(x, y, space)] = Fault.INVALID_POSITION
    faults[np.isnan(times.unix_time) & ~times.is_ambiguous] = Fault.INVALID_TIME
    has_ids = ids is not None
    ids = np.ones(len(x), dtype=int) if ids is None else ids
    object_ids, object_index = encode_ids(ids)
    faults[object_index < 0] = Fault.MISSING_ID
    row_track_keys = object_index
    if trips is not None:
        trip_ids, trip_index = encode_ids(trips)
        faults[trip_index < 0] = Fault.MISSING_ID
        row_track_keys = factorize(object_index * (len(trip_ids) + 1) + trip_index)[1]
    if times.repeated is not None:
        is_usable = faults == Fault.NONE
        resolved_times = resolve_repeated_hours(
            times, np.where(is_usable, row_track_keys, -1), (x, y), space
        )
        if trips is not None and has_ids and resolved_times.repeated is not None:
            # A trip that lies wholly in the repeated hour is resolved by the object's other trips.
            object_times = resolve_repeated_hours(
                times, np.where(is_usable, object_index, -1), (x, y), space
            )
            is_unresolved = resolved_times.is_ambiguous
            resolved_times = ParsedTimes(
                np.where(is_unresolved, object_times.unix_time, resolved_times.unix_time),
                is_unresolved & object_times.is_ambiguous,
            )
        times = resolved_times
    faults[times.is_ambiguous & (faults == Fault.NONE)] = Fault.AMBIGUOUS_LOCAL_TIME

    row_index, track_keys, time = _sort_rows(
        np.flatnonzero(faults == Fault.NONE), row_track_keys, times.unix_time
    )
    is_instant_start = mark_run_starts(track_keys, time)
    if not is_instant_start.all():
        _reject_date_only_times(time, is_instant_start)
        faults[row_index] = Fault.DUPLICATE
        retained_index = _choose_fix_per_instant(
            is_instant_start, track_keys, x[row_index], y[row_index], space
        )
        second_source_index = _find_second_source_fixes(
            is_instant_start, retained_index, track_keys, x[row_index], y[row_index], space
        )
        faults[row_index[second_source_index]] = Fault.SECOND_SOURCE
        row_index = row_index[retained_index]
        track_keys = track_keys[retained_index]
        time = time[retained_index]
        faults[row_index] = Fault.NONE

    offsets = find_run_offsets(track_keys)
    first_row_index = row_index[offsets[:-1]]
    sorted_x, sorted_y = map_in_threads(lambda coordinate: coordinate.take(row_index), (x, y))
    if is_on_earth(space) and sorted_x.max(initial=0) > 180:
        sorted_x[sorted_x > 180] -= 360

    tracks = Tracks(
        time=time,
        x=sorted_x,
        y=sorted_y,
        row=row_index,
        offsets=offsets,
        object_ids=object_ids[object_index[first_row_index]],
        trip_ids=None if trips is None else trip_ids[trip_index[first_row_index]],
        z=None if z is None else z[row_index],
        space=space,
        names=find_most_common_per_object(ids, names),
        kinds=find_most_common_per_object(ids, kinds),
    )
    if trips is not None:
        tracks = tracks.select(np.lexsort((tracks.start_time, tracks.object_index)))
    # `unread` lists the rejected rows that have an object id, so that they can be counted by object.
    rejected_index = np.flatnonzero(faults > Fault.MISSING_ID)
    rejected_ids = object_ids[object_index[rejected_index]]
    return replace(tracks, faults=faults, unread=(rejected_ids, faults[rejected_index]))


def mark_valid_positions(x: FloatArray, y: FloatArray, space: Space) -> BoolArray:
    """Return whether each pair of `x` and `y` is a valid position in `space`.

    Longitudes from 180 to 360 degrees are valid if there are several and none is negative.

    Raises
    ------
    TrackMinerError
        If most finite coordinates are out of range for longitude and latitude.
    """
    if is_on_earth(space) and _is_within_limit(x, 180) and _is_within_limit(y, 90):
        return np.ones(len(x), dtype=bool)
    is_finite = np.isfinite(x) & np.isfinite(y)
    if not is_on_earth(space):
        return is_finite
    is_valid = (np.abs(y) <= 90) & (np.abs(x) <= 180)
    is_above_180 = (np.abs(y) <= 90) & (x > 180) & (x <= 360)
    if (x[is_above_180] != _AIS_MISSING_LONGITUDE_DEG).sum() > 1 and not (x[is_valid] < 0).any():
        is_valid |= is_above_180
    is_out_of_range = is_finite & ~is_valid & (x != _AIS_MISSING_LONGITUDE_DEG)
    if is_out_of_range.sum() > max(is_valid.sum(), 1):
        example_index = np.argmax(is_out_of_range)
        raise TrackMinerError(
            "Positions such as ({x}, {y}) are not longitude and latitude. Check the CRS, and that "
            "x and y are not swapped. For planar coordinates, set `space`.",
            x=x[example_index],
            y=y[example_index],
        )
    return is_valid


def _is_within_limit(values: FloatArray, limit: float) -> bool:
    """Return whether all `values` are between `-limit` and `limit`. NaN is not."""
    return bool(-limit <= values.min(initial=0) and values.max(initial=0) <= limit)


def _sort_rows(
    row_index: IndexArray, row_track_keys: IndexArray, row_times: FloatArray
) -> tuple[IndexArray, IndexArray, FloatArray]:
    """Return `row_index` sorted by track key and time, with the key and the time of each row.

    `row_track_keys` and `row_times` cover all input rows, and `row_index` selects from them. Most
    files list each object's fixes in time order, so a radix sort by key, or no sort, is enough.
    """
    has_all_rows = len(row_index) == len(row_track_keys)
    track_keys = row_track_keys if has_all_rows else row_track_keys[row_index]
    time = row_times if has_all_rows else row_times[row_index]
    if (track_keys[1:] < track_keys[:-1]).any():
        order = argsort_stable(track_keys)
        track_sizes = np.bincount(track_keys)
        row_index = order if has_all_rows else row_index[order]
        track_keys = np.repeat(np.arange(len(track_sizes)), track_sizes)
        time = time[order]
    if ((time[1:] < time[:-1]) & (track_keys[1:] == track_keys[:-1])).any():
        order = np.argsort(time)
        order = order[argsort_stable(track_keys[order])]
        row_index = row_index[order]
        time = time[order]
    return row_index, track_keys, time


def _reject_date_only_times(time: FloatArray, is_instant_start: BoolArray) -> None:
    """Raise an error if every `time` is a local midnight and at least half are duplicates."""
    # Midnights differ by whole days, plus or minus an hour of daylight saving.
    remainder_s = (time - time[0]) % DAY_S
    if (
        is_instant_start.mean() <= 0.5
        and time[0] % _UTC_OFFSET_STEP_S == 0
        and np.isin(remainder_s, (0, HOUR_S, DAY_S - HOUR_S)).all()
    ):
        raise TrackMinerError(
            "The time field holds dates without a time of day, but objects have several fixes per "
            "day. If the time of day is in another field, set `clock` to that field. If the "
            "data comes from a workbook, QGIS may have dropped the times: run 'Import tracks' on that file."
        )


def _find_second_source_fixes(
    is_instant_start: BoolArray,
    retained_index: IndexArray,
    track_keys: IndexArray,
    x: FloatArray,
    y: FloatArray,
    space: Space,
) -> IndexArray:
    """Return the indices of the distant duplicates in tracks that have many of them.

    Such a track is repeatedly at two positions at once, so two objects or feeds use its id.
    `retained_index` is the result of `_choose_fix_per_instant`, which describes the other arguments.
    """
    reference_index = retained_index[np.cumsum(is_instant_start) - 1]
    duplicate_index = np.flatnonzero((x != x[reference_index]) | (y != y[reference_index]))
    instant_index = np.cumsum(is_instant_start)[duplicate_index] - 1
    reference_index = reference_index[duplicate_index]
    # The step length is measured to the previous instant; at the very first instant, to the next.
    neighbor_index = retained_index[
        np.where(
            instant_index > 0,
            instant_index - 1,
            np.minimum(instant_index + 1, len(retained_index) - 1),
        )
    ]
    reference_points, duplicate_points, neighbor_points = (
        space.embed(x[index], y[index])
        for index in (reference_index, duplicate_index, neighbor_index)
    )
    distance_m = space.distance(reference_points, duplicate_points)
    step_m = space.distance(reference_points, neighbor_points)
    distant_index = duplicate_index[distance_m > _DISTANT_DUPLICATE_STEP_RATIO * step_m]
    distant_counts = np.bincount(track_keys[distant_index], minlength=track_keys.max() + 1)
    has_second_source = distant_counts >= np.maximum(
        _MIN_DISTANT_DUPLICATE_FRACTION * np.bincount(track_keys), _MIN_DISTANT_DUPLICATE_COUNT
    )
    return distant_index[has_second_source[track_keys[distant_index]]]


def _choose_fix_per_instant(
    is_instant_start: BoolArray, track_keys: IndexArray, x: FloatArray, y: FloatArray, space: Space
) -> IndexArray:
    """Return, for each instant of each track, the index of the fix nearest to the adjacent instants.

    The arrays have shape (n_fixes,), and are sorted by track key and time. `is_instant_start` marks
    the first fix of each run with equal key and time. Ties are broken by coordinates, so the chosen
    position does not depend on the order of the input rows.
    """
    instant_index = np.cumsum(is_instant_start) - 1
    retained_index = np.flatnonzero(is_instant_start)
    candidate_index = np.flatnonzero(np.bincount(instant_index)[instant_index] > 1)
    candidate_index = candidate_index[
        np.lexsort((y[candidate_index], x[candidate_index], instant_index[candidate_index]))
    ]
    candidate_instant_index = instant_index[candidate_index]
    is_first_candidate = mark_run_starts(candidate_instant_index)
    ambiguous_instant_index = candidate_instant_index[is_first_candidate]
    # While distances are measured, the fix with the smallest coordinates represents each instant.
    retained_index[ambiguous_instant_index] = candidate_index[is_first_candidate]

    candidate_points = space.embed(x[candidate_index], y[candidate_index])
    path_length_m = np.zeros(len(candidate_index))
    for shift in (-1, 1):
        neighbor_index = retained_index[
            np.clip(candidate_instant_index + shift, 0, len(retained_index) - 1)
        ]
        has_neighbor = (track_keys[neighbor_index] == track_keys[candidate_index]) & (
            instant_index[neighbor_index] != candidate_instant_index
        )
        path_length_m += has_neighbor * space.distance(
            candidate_points, space.embed(x[neighbor_index], y[neighbor_index])
        )
    order = np.lexsort((path_length_m.round(2), candidate_instant_index))
    retained_index[ambiguous_instant_index] = candidate_index[order][is_first_candidate]
    return retained_index
