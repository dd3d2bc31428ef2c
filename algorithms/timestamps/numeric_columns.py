"""Parsing of times that are stored as numbers.

A number either counts units from an origin, as Unix time and Excel's serial days do, or is the digits
of a date, such as 20240320230500. A number is read as Unix time only if the result is plausible.

An epoch day is a date as days since 1970. Wall-clock time is what a local clock shows, as seconds
since 1970: Unix time plus the UTC offset. `TimeComponents` holds the parsed date, time of day and
UTC offset of each row. `MAX_SERVICE_DAY_HOUR` bounds the hours of timetables, which count past
midnight, as in 24:05.
"""

from __future__ import annotations

import time
from dataclasses import dataclass

import numpy as np

from ..arrays.operations import find_unique_values, subsample_indices
from ..arrays.types import AnyArray, FloatArray, IndexArray
from ..errors import TrackMinerError
from .patterns import MAX_SERVICE_DAY_HOUR, compile_time_patterns, count_format_digits
from .text_columns import TimeComponents, parse_time_strings
from .time_zones import DAY_S, HOUR_S

UNIX_EPOCH_SERIAL_DAYS = {"excel": 25_569, "matlab": 719_529}
"""The serial day number of 1 January 1970 in each program."""
_MIN_PLAUSIBLE_UNIX_TIME = 315_532_800
"""The start of 1980. With an earlier limit, digits such as 240320230500 would pass as milliseconds."""
_MAX_PLAUSIBLE_UNIX_TIME = 4_102_444_800
"""The end of 2099."""
_MAX_PLAUSIBLE_EPOCH_DAY = 47_482
"""The end of 2099, in days since 1970."""
_TICKS_PER_SECOND = (1.0, 1e3, 1e6, 1e9)
"""The units of Unix time that are recognized, from seconds to nanoseconds."""
_MIN_MATCH_FRACTION = 0.9
"""An interpretation is accepted if it is valid for more than this fraction of the values."""
_MIN_UNIX_OVERRIDE_FRACTION = 0.99
"""Replaces `_MIN_MATCH_FRACTION` for date digits that are also plausible Unix times."""
_ROBUST_MAX_QUANTILE = 0.99
"""This quantile stands for the maximum of a time-of-day column, so that outliers are ignored."""
_MIN_DISTINCT_MINUTE_COUNT = 20
"""With this many distinct HHMM prefixes, valid HHMMSS digits are no coincidence."""
_MAX_SECONDS_AFTER_MIDNIGHT = 1.25 * DAY_S
"""A time-of-day column with larger values that are valid HHMMSS digits is read as such."""
_FORMATS_BY_DIGIT_COUNT = {
    6: ("%y%m%d", "%d%m%y"),
    7: ("%Y%j",),
    8: ("%d%m%Y", "%m%d%Y"),
    10: ("%Y%m%d%H", "%y%m%d%H%M"),
    12: ("%y%m%d%H%M%S", "%d%m%y%H%M%S", "%d%m%Y%H%M", "%m%d%Y%H%M"),
    13: ("%Y%j%H%M%S",),
    14: ("%d%m%Y%H%M%S", "%m%d%Y%H%M%S"),
    16: ("%Y%m%d%H%M%S%f",),
}
"""Formats that an error message suggests for date digits that are not recognized automatically."""
_SAMPLE_SIZE = 2000
"""The encoding of a column is inferred from at most this many values."""
_MAX_RATIO_TO_MEDIAN = 40
"""Only values within this factor of the median are tested against `_FORMATS_BY_DIGIT_COUNT`."""
_MIN_DATE_DIGITS_COUNT = 8
"""Fewer plausible Unix times than this may be valid date digits by coincidence."""
_MAX_MAGNITUDE = 1e22
"""Numbers are clipped to this, which exceeds any valid time, so that scaling them cannot overflow."""


@dataclass(frozen=True)
class NumericTimeEncoding:
    """An encoding in which a number means the time `origin_time + number * unit_s`."""

    unit_s: float
    """The length of one unit."""
    origin_time: float
    """The time that the number 0 stands for, in seconds since 1970."""
    is_wall_clock: bool = False
    """Whether the decoded time is local wall-clock time, rather than UTC."""


def infer_unix_times(numbers: FloatArray) -> FloatArray:
    """Return `numbers` as Unix seconds, each in the one unit that puts it between 1980 and 2099.

    The result is NaN where no unit does.

    >>> infer_unix_times(np.array([1.7e9, 1.7e12, 0])).tolist()
    [1700000000.0, 1700000000.0, nan]
    """
    unix_time = np.full(len(numbers), np.nan)
    min_number = numbers.min()
    max_number = numbers.max()
    for ticks_per_second in _TICKS_PER_SECOND:
        min_ticks = _MIN_PLAUSIBLE_UNIX_TIME * ticks_per_second
        max_ticks = _MAX_PLAUSIBLE_UNIX_TIME * ticks_per_second
        if max_number >= min_ticks and min_number < max_ticks:
            is_in_range = (numbers >= min_ticks) & (numbers < max_ticks)
            np.divide(numbers, ticks_per_second, out=unix_time, where=is_in_range)
    return unix_time


def create_ambiguous_number_error(value: float) -> TrackMinerError:
    """Return the error for a column whose typical `value` is no plausible Unix time.

    The message suggests the most likely `time_format`.
    """
    for format_name, epoch_serial_day in UNIX_EPOCH_SERIAL_DAYS.items():
        if epoch_serial_day < value < epoch_serial_day + _MAX_PLAUSIBLE_EPOCH_DAY:
            return TrackMinerError(
                "Time values such as {value} are ambiguous. Set `time_format` to '{name}' if they "
                "are serial day numbers, or to 'unix' if they are seconds.",
                value=f"{value:.15g}",
                name=format_name,
            )
    return TrackMinerError(
        "Time values such as {value} are not Unix times between 1980 and 2099. Set `time_format` "
        "to their unit and origin, for example 'minutes since 2024-03-20 08:00', 'days since "
        "2023-12-31' for the day of the year in 2024, or 'unix' for seconds from any origin.",
        value=f"{value:.15g}",
    )


def parse_numeric_time_of_day(numbers: FloatArray) -> FloatArray:
    """Return `numbers` as seconds after midnight, with NaN for an invalid value.

    The whole column is read as fractions of a day, as HHMMSS digits such as 230500, or as seconds
    after midnight. A `TrackMinerError` is raised if the values do not determine which.

    >>> parse_numeric_time_of_day(np.array([230500.0, 500.0])).tolist()
    [83100.0, 300.0]
    """
    robust_max = float(np.quantile(numbers, _ROBUST_MAX_QUANTILE))
    if robust_max <= 1:
        return np.where((numbers >= 0) & (numbers <= 1), np.round(numbers * DAY_S, 2), np.nan)
    hour, minute_and_second = np.divmod(numbers, 10_000)
    minute, second = np.divmod(minute_and_second, 100)
    is_hhmmss = (hour >= 0) & (hour < MAX_SERVICE_DAY_HOUR) & (minute < 60) & (second < 60)
    # Two in three counts of seconds have a pair of digits over 59, so a few values are conclusive.
    is_conclusive = (
        robust_max > 10_000 and len(np.unique(numbers // 100)) >= _MIN_DISTINCT_MINUTE_COUNT
    )
    hhmmss_fraction = is_hhmmss.mean()
    if hhmmss_fraction > _MIN_MATCH_FRACTION and (
        robust_max > _MAX_SECONDS_AFTER_MIDNIGHT or is_conclusive
    ):
        return np.where(is_hhmmss, HOUR_S * hour + 60 * minute + second, np.nan)
    is_second_count = (numbers >= 0) & (numbers < MAX_SERVICE_DAY_HOUR * HOUR_S)
    if hhmmss_fraction <= _MIN_MATCH_FRACTION < is_second_count.mean() and robust_max > 10_000:
        return np.where(is_second_count, numbers, np.nan)
    raise TrackMinerError(
        "Time-of-day values such as {value} are ambiguous. Set `time_format` to the format of the "
        "date followed by that of the time of day, for example %Y-%m-%d %H%M%S or %Y%m%d %H%M.",
        value=f"{numbers[len(numbers) // 2]:.15g}",
    )


def split_day_and_time_of_day(time_s: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Split `time_s`, in seconds since 1970, into whole days and seconds after midnight."""
    epoch_day = np.floor(time_s / DAY_S)
    return epoch_day, time_s - epoch_day * DAY_S


def to_digit_strings(numbers: AnyArray, min_width: int = 0) -> AnyArray:
    """Return the integer parts of `numbers` as byte strings, zero-padded to `min_width` digits.

    The string is empty where a number is masked, NaN, negative or longer than 18 digits.
    """
    data = np.ma.getdata(numbers)
    is_valid = ~np.ma.getmaskarray(numbers) & (data >= 0) & (data < 1e18)
    texts = np.where(is_valid, data, 0).astype(np.int64).astype("S18")
    return np.where(
        is_valid, np.char.zfill(texts, min_width) if min_width and len(texts) else texts, b""
    )


def parse_date_digits(numbers: AnyArray, time_format: str) -> TimeComponents:
    """Parse the digits of `numbers` with `time_format`, after restoring their leading zeros."""
    return parse_time_strings(
        to_digit_strings(numbers, count_format_digits(time_format)),
        compile_time_patterns(time_format),
    )


def parse_numeric_times(
    components: TimeComponents,
    row_indices: IndexArray,
    raw_values: AnyArray,
    encoding: NumericTimeEncoding | None,
    allow_relative_times: bool,
) -> None:
    """Fill in the date and time of the numeric rows of `components`, in place.

    Parameters
    ----------
    components : TimeComponents
        The partly parsed column.
    row_indices : array of int
        The rows that have a `numeric_value`.
    raw_values : array of shape (n_rows,)
        The original column. If it holds integers, they supply the digits that a float would lose.
    encoding : NumericTimeEncoding or None
        If None, the numbers are recognized as date digits or as Unix time, or are rejected.
    allow_relative_times : bool
        Whether other numbers are accepted as seconds from an unknown origin.
    """
    numbers = np.clip(components.numeric_value[row_indices], -_MAX_MAGNITUDE, _MAX_MAGNITUDE)
    is_integer_column = raw_values.dtype.kind in "iu"
    exact_numbers = np.ma.getdata(raw_values)[row_indices] if is_integer_column else numbers
    if encoding is None:
        sample = find_unique_values(
            exact_numbers[subsample_indices(len(exact_numbers), _SAMPLE_SIZE)]
        )
        if _has_year_first_date_digits(sample):
            dates = parse_time_strings(to_digit_strings(exact_numbers), compile_time_patterns())
            components.epoch_day[row_indices] = dates.epoch_day
            components.time_of_day_s[row_indices] = dates.time_of_day_s
            return
        is_unix = bool(np.isfinite(infer_unix_times(sample.astype(float))).mean() >= 0.5)
        if not is_unix and len(row_indices) <= np.isfinite(components.epoch_day).sum():
            return  # The column consists mostly of dates, so its numbers are invalid values.
        if is_unix or not allow_relative_times:
            _reject_ambiguous_numbers(sample, is_unix)
        encoding = NumericTimeEncoding(unit_s=1, origin_time=0)
        if is_unix:
            numbers = infer_unix_times(numbers)
    time_s = numbers * encoding.unit_s + encoding.origin_time
    if encoding.unit_s == DAY_S:
        time_s = np.round(time_s, 2)  # A floating-point day number is no more precise than this.
    components.utc_offset_s[row_indices] = np.nan if encoding.is_wall_clock else 0
    epoch_day, time_of_day_s = split_day_and_time_of_day(time_s)
    components.epoch_day[row_indices] = epoch_day
    components.time_of_day_s[row_indices] = time_of_day_s


def _has_year_first_date_digits(sorted_sample: AnyArray) -> bool:
    """Return whether the numbers are dates such as 20210320080500, rather than counts of seconds."""
    median = float(sorted_sample[len(sorted_sample) // 2])
    # The scales remove nothing, HHMM, HHMMSS, or HHMMSS and milliseconds, to leave YYYYMMDD.
    if not any(19e6 < median / scale < 21e6 for scale in (1, 1e4, 1e6, 1e9)):
        return False
    typical_values = sorted_sample[(sorted_sample > median / 2) & (sorted_sample < median * 2)]
    dates = parse_time_strings(to_digit_strings(typical_values), compile_time_patterns())
    return bool(np.isfinite(dates.epoch_day).mean() > _MIN_MATCH_FRACTION)


def _reject_ambiguous_numbers(sorted_sample: AnyArray, is_unix: bool) -> None:
    """Raise an error if the numbers look like date digits, or if `is_unix` is false.

    `is_unix` says whether at least half of `sorted_sample` are plausible Unix times.
    """
    median = float(sorted_sample[len(sorted_sample) // 2])
    typical_values = sorted_sample[
        (sorted_sample > median / _MAX_RATIO_TO_MEDIAN)
        & (sorted_sample < median * _MAX_RATIO_TO_MEDIAN)
    ]
    # A few consecutive Unix times can be valid date digits by coincidence, but many cannot. So a
    # small sample is accepted as Unix time, unless that would put it in the future.
    is_conclusive = (
        len(find_unique_values(typical_values // 100)) > 1
        and len(typical_values) >= _MIN_DATE_DIGITS_COUNT
    )
    if is_unix and not is_conclusive and not infer_unix_times(np.array([median]))[0] > time.time():
        return
    has_only_integers = len(typical_values) > 0 and not (typical_values % 1).any()
    digit_count = len(to_digit_strings(typical_values[-1:])[0]) if has_only_integers else 0
    min_fraction = _MIN_UNIX_OVERRIDE_FRACTION if is_unix else _MIN_MATCH_FRACTION
    matching_formats = [
        time_format
        for time_format in _FORMATS_BY_DIGIT_COUNT.get(digit_count, ())
        if np.isfinite(parse_date_digits(typical_values, time_format).epoch_day).mean()
        > min_fraction
    ]
    if matching_formats:
        raise TrackMinerError(
            "Time values such as {value} look like dates written without separators. If they are, "
            "set `time_format` to {formats}. If they are seconds or milliseconds since 1970, set "
            "it to 'unix' or 'unix_ms'.",
            value=f"{median:.0f}",
            formats=" / ".join(matching_formats),
        )
    if not is_unix:
        raise create_ambiguous_number_error(median)
