"""Conversion of date and time columns, as text, numbers or `datetime64`, to Unix seconds.

Wall-clock time is what a local clock shows, expressed as seconds since 1970 with no UTC offset applied.

An epoch day is a date as days since 1970. A naive time has no UTC offset. `TimeComponents` holds
the parsed date, time of day and UTC offset of each row, and a `NumericTimeEncoding` the unit and
origin of times that are numbers.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ..errors import TrackMinerError
from ..progress import ProgressCallback, discard_progress
from .numeric_columns import (
    UNIX_EPOCH_SERIAL_DAYS,
    NumericTimeEncoding,
    parse_date_digits,
    parse_numeric_time_of_day,
    parse_numeric_times,
    split_day_and_time_of_day,
    to_digit_strings,
)
from .patterns import (
    compile_time_of_day_patterns,
    compile_time_patterns,
    count_format_digits,
    split_format_at_hour,
)
from .text_columns import TimeComponents, parse_time_strings, resolve_day_month_order
from .time_zones import (
    DAY_S,
    HOUR_S,
    MAX_UNIX_TIME,
    MIN_UNIX_TIME,
    UTC,
    find_second_occurrence,
    from_wall_clock,
    to_wall_clock,
)

_PLACEHOLDER_EPOCH_DAYS = np.array(
    ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1904-01-01",
     "1969-12-31", "1970-01-01", "9999-12-31"],
    dtype="M8[D]",
).astype(float)  # fmt: skip
"""The dates that spreadsheets, databases and loggers write for a missing time, in days since 1970."""
_PLACEHOLDER_TOLERANCE_DAYS = 366
"""A placeholder date this close to the median of the column's other dates is a real date."""
_SECONDS_PER_UNIT = {"millisecond": 1e-3, "second": 1, "minute": 60, "hour": HOUR_S, "day": DAY_S}
"""The length of each unit that a format such as 'days since 2023-12-31' may name."""
_UNITS_SINCE_PATTERN = re.compile(rf"({'|'.join(_SECONDS_PER_UNIT)})s? +since +(.+)", re.I)
"""Matches a format such as 'days since 2023-12-31'. Its groups are the unit and the origin."""


@dataclass(frozen=True)
class RepeatedTimes(ColumnarData):
    """The rows whose wall-clock time occurs twice, because daylight saving time ends."""

    row_index: IndexArray
    """Shape (n_repeated,): the index of each such row in its column."""
    earlier_time: FloatArray
    """Shape (n_repeated,): the Unix time of the first occurrence."""
    later_time: FloatArray
    """Shape (n_repeated,): the Unix time of the second occurrence."""


@dataclass(frozen=True)
class ParsedTimes:
    """The result of parsing a time column."""

    unix_time: FloatArray
    """Shape (n_rows,): Unix seconds, to the millisecond. NaN if missing, invalid or ambiguous."""
    is_ambiguous: BoolArray
    """Shape (n_rows,): whether a daylight saving transition skipped or repeated the wall-clock time."""
    repeated: RepeatedTimes | None = None
    """The ambiguous rows that `resolve_repeated_hours` may resolve, or None if there are none."""


def parse_times(
    values: AnyArray,
    *,
    clock: AnyArray | None = None,
    time_format: str = "",
    time_zone: tzinfo = UTC,
    allow_relative_times: bool = False,
    progress: ProgressCallback = discard_progress,
) -> ParsedTimes:
    """Parse a column of dates and times.

    Parameters
    ----------
    values : array of shape (n_rows,)
        Text, numbers or `datetime64`, masked where missing.
    clock : array of shape (n_rows,), optional
        A separate column with the time of day. `values` then supplies the date.
    time_format : str, optional
        A format in the notation of strptime or Qt; "unix", "unix_ms", "excel" or "matlab"; or a unit
        and an origin, such as "days since 2023-12-31". By default, the format is detected.
    time_zone : tzinfo, default UTC
        The time zone of values that have no UTC offset.
    allow_relative_times : bool, default False
        Whether numbers that are no plausible Unix time are seconds from an unknown origin, as in a
        video. Otherwise they raise an error.
    progress : callable, optional
        Receives the completed fraction, and may raise to cancel.

    Returns
    -------
    ParsedTimes

    Examples
    --------
    >>> texts = np.array(["2024-01-02T02:00+02:00", "2024年1月2日 0:00", "soon"])
    >>> parse_times(texts).unix_time.tolist()
    [1704153600.0, 1704153600.0, nan]
    """
    if clock is None and (wall_time := _convert_valid_datetimes(values)) is not None:
        unix_time, is_ambiguous = from_wall_clock(wall_time, time_zone)
        repeated = _find_repeated_times(wall_time, unix_time, is_ambiguous, time_zone)
        unix_time[is_ambiguous] = np.nan
        return ParsedTimes(unix_time, is_ambiguous, repeated)

    time_format = time_format.strip()
    time_of_day_format = ""
    encoding = _parse_numeric_encoding(time_format, time_zone)
    if clock is not None and encoding is None:
        time_format, time_of_day_format = split_format_at_hour(time_format)
    components = parse_components(values, "" if encoding else time_format, time_zone, progress)
    numeric_row_indices = np.flatnonzero(np.isfinite(components.numeric_value))
    if len(numeric_row_indices):
        parse_numeric_times(components, numeric_row_indices, values, encoding, allow_relative_times)
    progress(1)
    _clear_placeholder_dates(components)
    resolve_day_month_order(components, values)
    if clock is None:
        wall_time = components.epoch_day * DAY_S + np.nan_to_num(components.time_of_day_s)
        utc_offset_s = components.utc_offset_s
    else:
        wall_time, utc_offset_s = _combine_date_and_time_of_day(
            components, _parse_time_of_day(clock, time_of_day_format, time_zone), time_zone
        )

    unix_time = wall_time - utc_offset_s
    is_ambiguous = np.zeros(len(wall_time), dtype=bool)
    progress(1)
    is_naive = np.isnan(utc_offset_s) & ~np.isnan(wall_time)
    unix_time[is_naive], is_ambiguous[is_naive] = from_wall_clock(wall_time[is_naive], time_zone)
    repeated = _find_repeated_times(wall_time, unix_time, is_ambiguous, time_zone)
    unix_time[is_ambiguous | (unix_time < MIN_UNIX_TIME) | (unix_time > MAX_UNIX_TIME)] = np.nan
    return ParsedTimes(np.round(unix_time * 1000) / 1000, is_ambiguous, repeated)


def _find_repeated_times(
    wall_time: FloatArray, unix_time: FloatArray, is_ambiguous: BoolArray, time_zone: tzinfo
) -> RepeatedTimes | None:
    """Return the ambiguous rows that are repeated, rather than skipped, or None if there are none."""
    row_indices = np.flatnonzero(is_ambiguous)
    later_time = find_second_occurrence(wall_time[row_indices], time_zone)
    is_repeated = np.isfinite(later_time)
    candidates = RepeatedTimes(row_indices, unix_time[row_indices].round(3), later_time.round(3))
    return candidates.select_rows(is_repeated) if is_repeated.any() else None


def _convert_valid_datetimes(values: AnyArray) -> FloatArray | None:
    """Return a `datetime64` column as seconds since 1970, for the fast path of `parse_times`.

    Return None for any other dtype, or if a value is missing or may be a placeholder.
    """
    if values.dtype.kind != "M" or not len(values) or np.ma.is_masked(values):
        return None
    time_s = _to_epoch_seconds(np.ma.getdata(values))
    return time_s if time_s.min() >= DAY_S and time_s.max() < MAX_UNIX_TIME - 2 * DAY_S else None


def _to_epoch_seconds(datetimes: AnyArray) -> FloatArray:
    """Return `datetime64` values as seconds since 1970, rounded down to the millisecond."""
    ticks_per_ms = {"ns": 10**6, "us": 10**3}.get(np.datetime_data(datetimes.dtype)[0])
    if ticks_per_ms:
        # Integer division is several times as fast as numpy's unit conversion.
        return datetimes.view(np.int64) // ticks_per_ms / 1e3
    return datetimes.astype("M8[ms]", copy=False).view(np.int64) / 1e3


def _parse_numeric_encoding(time_format: str, time_zone: tzinfo) -> NumericTimeEncoding | None:
    """Return the encoding that `time_format` names, or None if it is empty or a format for text."""
    format_name = time_format.lower()
    if format_name in ("unix", "unix_ms"):
        return NumericTimeEncoding(unit_s=1 if format_name == "unix" else 1e-3, origin_time=0)
    if format_name in UNIX_EPOCH_SERIAL_DAYS:
        origin_time = -UNIX_EPOCH_SERIAL_DAYS[format_name] * DAY_S
        return NumericTimeEncoding(DAY_S, origin_time, is_wall_clock=True)
    match = _UNITS_SINCE_PATTERN.fullmatch(time_format)
    if match is None:
        return None
    unit_s = _SECONDS_PER_UNIT[match[1].lower()]
    origin = parse_times(np.array([match[2]]), time_zone=time_zone).unix_time
    if np.isnan(origin[0]):
        raise TrackMinerError(
            "`time_format` '{text}' has an invalid origin. It must end with a date after the year "
            "1, as in 'days since 2023-12-31'.",
            text=time_format,
        )
    # Days follow the calendar across daylight saving transitions. Shorter units are elapsed time.
    if unit_s == DAY_S:
        return NumericTimeEncoding(unit_s, to_wall_clock(origin, time_zone)[0], is_wall_clock=True)
    return NumericTimeEncoding(unit_s, origin[0])


def parse_components(
    values: AnyArray,
    time_format: str,
    time_zone: tzinfo = UTC,
    progress: ProgressCallback = discard_progress,
) -> TimeComponents:
    """Parse `values` by their dtype. Without `time_format`, numbers are left in `numeric_value`."""
    if values.dtype.kind == "M":
        components = TimeComponents.create_empty(len(values))
        datetimes = np.ma.getdata(values)
        is_missing = np.isnat(datetimes) | np.ma.getmaskarray(values)
        time_s = np.where(is_missing, np.nan, _to_epoch_seconds(datetimes))
        components.epoch_day, components.time_of_day_s = split_day_and_time_of_day(time_s)
        return components
    if values.dtype.kind not in "iuf":
        texts = np.ma.filled(values, "")
        return parse_time_strings(
            texts,
            compile_time_patterns(time_format),
            should_parse_numbers=not time_format,
            time_zone=time_zone,
            progress=progress,
        )
    if time_format:
        return parse_date_digits(values, time_format)
    components = TimeComponents.create_empty(len(values))
    components.numeric_value = np.ma.filled(values.astype(float), np.nan)
    return components


def _parse_time_of_day(
    values: AnyArray, time_of_day_format: str, time_zone: tzinfo
) -> TimeComponents:
    """Parse a separate time-of-day column. If `time_of_day_format` is empty, it is detected."""
    if time_of_day_format and values.dtype.kind != "M":
        if values.dtype.kind in "iuf":
            texts = to_digit_strings(values, count_format_digits(time_of_day_format))
        else:
            texts = np.ma.filled(values, "")
        patterns = compile_time_of_day_patterns(time_of_day_format)
        return parse_time_strings(texts, patterns, time_zone=time_zone)
    components = parse_components(values, time_format="", time_zone=time_zone)
    numeric_row_indices = np.flatnonzero(np.isfinite(components.numeric_value))
    if len(numeric_row_indices) > np.isfinite(components.time_of_day_s).sum():
        components.time_of_day_s[numeric_row_indices] = parse_numeric_time_of_day(
            components.numeric_value[numeric_row_indices]
        )
    return components


def _combine_date_and_time_of_day(
    date: TimeComponents, time_of_day: TimeComponents, time_zone: tzinfo
) -> tuple[FloatArray, FloatArray]:
    """Return the wall-clock time and the UTC offset in seconds (NaN if none) of each row."""
    epoch_day = date.epoch_day.copy()
    # Saving a layer can convert a local midnight to UTC, so such a date is converted back.
    utc_row_indices = np.flatnonzero(
        (date.utc_offset_s == 0) & (date.time_of_day_s > 0) & np.isfinite(epoch_day)
    )
    utc_day = epoch_day[utc_row_indices]
    local_day, local_time_of_day_s = split_day_and_time_of_day(
        to_wall_clock(utc_day * DAY_S + date.time_of_day_s[utc_row_indices], time_zone)
    )
    epoch_day[utc_row_indices] = np.where(local_time_of_day_s == 0, local_day, utc_day)
    # Saving also appends 'Z' to a date with no time zone, so a date's offset of zero is ignored.
    uses_date_offset = np.isnan(time_of_day.utc_offset_s) & (date.utc_offset_s != 0)
    wall_time = epoch_day * DAY_S + time_of_day.time_of_day_s
    return wall_time, np.where(uses_date_offset, date.utc_offset_s, time_of_day.utc_offset_s)


def _clear_placeholder_dates(components: TimeComponents) -> None:
    """Set placeholder dates to NaN in place, unless the column has no other dates or similar ones."""
    epoch_day = np.fmax(components.epoch_day, components.epoch_day_if_month_first)
    candidate_indices = np.flatnonzero(
        (epoch_day <= 0) | (epoch_day >= _PLACEHOLDER_EPOCH_DAYS[-1])
    )
    row_indices = candidate_indices[np.isin(epoch_day[candidate_indices], _PLACEHOLDER_EPOCH_DAYS)]
    if not len(row_indices):
        return
    other_days = np.delete(epoch_day, row_indices)
    if np.isfinite(other_days).any():
        median_day = np.median(other_days[np.isfinite(other_days)])
        is_distant = np.abs(epoch_day[row_indices] - median_day) > _PLACEHOLDER_TOLERANCE_DAYS
        components.epoch_day[row_indices[is_distant]] = np.nan
        components.epoch_day_if_month_first[row_indices[is_distant]] = np.nan
