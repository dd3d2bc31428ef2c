"""Parsing of text columns into dates, times of day and UTC offsets.

Rows are grouped by digit pattern, which is the text with every digit replaced by 0, and each group is
parsed with array operations. Whether a date such as 03/04/2024 has the day or the month first is
decided afterward, for the whole column.

An epoch day is a date as days since 1970. The patterns are regular expressions with a named group
for each component, such as `hour` or `meridiem` (AM or PM). `MAX_SERVICE_DAY_HOUR` bounds the hours
of timetables, which count past midnight, as in 24:05.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache
from typing import NamedTuple

import numpy as np

from ..arrays.operations import argsort_stable, factorize, find_run_offsets
from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ..errors import TrackMinerError
from ..progress import ProgressCallback, discard_progress, iter_slices
from .patterns import MAX_SERVICE_DAY_HOUR, MONTH_ABBREVIATIONS
from .time_zones import DAY_S, HOUR_S, UTC, lookup_abbreviation_offset_s

_MAX_TEXT_BYTES = 96
"""A longer text is treated as empty."""
_BATCH_ROW_COUNT = 32_768
"""The number of rows that are grouped and parsed at once."""
_MAX_COMPONENT_DIGITS = 6
"""Further digits, which only a fraction of a second can have, are ignored."""
_NUMBER_PATTERN = re.compile(r"(?!0{17}$)[+-]?0+(?:[.,]0*)?(?:e[+-]?0+)?", re.I)
"""Excludes 17 digits, which are a date to the millisecond and exceed the precision of a float."""
_MAX_MONTH_DAYS = 31
"""The length of the longest month."""


@dataclass
class TimeComponents:
    """The parsed parts of a time column. Each has shape (n_rows,), with NaN where a value lacks it."""

    epoch_day: FloatArray
    """The date, in days since 1970. A date such as 03/04/2024 is initially read with the day first."""
    epoch_day_if_month_first: FloatArray
    """Such a date read with the month first, or minus infinity if that is invalid. NaN for other dates."""
    time_of_day_s: FloatArray
    """Seconds after midnight."""
    utc_offset_s: FloatArray
    """The UTC offset that the value states."""
    numeric_value: FloatArray
    """The value of a row that is a plain number, which `parse_numeric_times` interprets."""

    @classmethod
    def create_empty(cls, row_count: int) -> TimeComponents:
        """Create components that are NaN for each of `row_count` rows."""
        columns = np.empty((5, row_count))
        for batch in iter_slices(row_count, 1_000_000):  # Each slice checks for cancellation.
            columns[:, batch] = np.nan
        return cls(*columns)


class DigitPatternGroups(NamedTuple):
    """Byte strings, grouped by the text that remains when every digit is replaced by 0."""

    digits: IndexArray
    """Shape (n_texts, n_bytes): the value of each digit. Other characters give 10 or more."""
    groups: list[tuple[bytes, IndexArray | slice]]
    """Each digit pattern and its rows. If there is only one pattern, the rows are a full slice."""


def parse_time_strings(
    values: AnyArray,
    patterns: list[re.Pattern[str]],
    should_parse_numbers: bool = False,
    time_zone: tzinfo = UTC,
    progress: ProgressCallback = discard_progress,
) -> TimeComponents:
    """Parse each of `values` with the first of `patterns` that matches it.

    Parameters
    ----------
    values : array of shape (n_rows,)
        Strings or UTF-8 bytes.
    patterns : list of re.Pattern
        From `compile_time_patterns` or `compile_time_of_day_patterns`.
    should_parse_numbers : bool, default False
        If true, a text that is a plain number is stored in `numeric_value` and is not matched.
    time_zone : tzinfo, default UTC
        An abbreviation such as CET is accepted only if this zone uses it, because many are ambiguous.
    progress : callable, optional
        Receives the completed fraction, and may raise to cancel.
    """
    components = TimeComponents.create_empty(len(values))
    for batch in iter_slices(len(values), _BATCH_ROW_COUNT, progress):
        texts = to_byte_strings(values[batch])
        digits, groups = group_by_digit_pattern(texts)
        for pattern_bytes, batch_rows in groups:
            output_rows = batch if isinstance(batch_rows, slice) else batch.start + batch_rows
            digit_pattern = pattern_bytes.decode(errors="surrogateescape")
            if should_parse_numbers and _NUMBER_PATTERN.fullmatch(digit_pattern.strip()):
                number_texts = texts[batch_rows]
                if "," in digit_pattern:
                    number_texts = np.char.replace(number_texts, b",", b".")
                components.numeric_value[output_rows] = number_texts.astype(float)
                continue
            # Whitespace is skipped, not stripped, so that match positions are columns of `digits`.
            start = len(digit_pattern) - len(digit_pattern.lstrip())
            end = len(digit_pattern.rstrip())
            matches = (pattern.fullmatch(digit_pattern, start, end) for pattern in patterns)
            if match := next(filter(None, matches), None):
                _parse_matched_rows(match, digits[batch_rows], time_zone, components, output_rows)
    return components


def to_byte_strings(values: AnyArray) -> AnyArray:
    """Return `values` as a contiguous array of UTF-8 byte strings of at most `_MAX_TEXT_BYTES`."""
    if values.dtype.kind == "S" and values.itemsize <= _MAX_TEXT_BYTES:
        return np.ascontiguousarray(values)
    texts = (text if isinstance(text, bytes) else str(text).encode() for text in values.tolist())
    return np.array([text if len(text) <= _MAX_TEXT_BYTES else b"" for text in texts], dtype="S")


def group_by_digit_pattern(texts: AnyArray) -> DigitPatternGroups:
    """Group the byte strings `texts` that differ only in their digits, and extract those digits."""
    characters = np.ascontiguousarray(texts).view(np.uint8).reshape(-1, texts.itemsize)
    digits = characters - np.uint8(ord("0"))
    pattern_characters = characters - digits * (digits < 10)
    digit_patterns = pattern_characters.view(texts.dtype).ravel()
    if pattern_characters[1:].tobytes() == pattern_characters[:-1].tobytes():
        return DigitPatternGroups(
            digits, [(pattern, slice(None)) for pattern in digit_patterns[:1].tolist()]
        )
    unique_patterns, codes = factorize(digit_patterns)
    order = argsort_stable(codes)
    rows_by_pattern = np.split(order, find_run_offsets(codes[order])[1:-1])
    return DigitPatternGroups(
        digits, list(zip(unique_patterns.tolist(), rows_by_pattern, strict=True))
    )


def _parse_matched_rows(
    match: re.Match[str],
    digits: IndexArray,
    time_zone: tzinfo,
    components: TimeComponents,
    output_rows: IndexArray | slice,
) -> None:
    """Parse the `digits` of the rows whose digit pattern gave `match`, into `components`."""
    groups = {name: text for name, text in match.groupdict().items() if text is not None}

    def read_integers(group_name: str) -> IndexArray:
        """Return each row's number at the position of `group_name`, or 0 if that did not match."""
        integers = np.zeros(len(digits), dtype=np.int32)
        if group_name in groups:
            start = len(match.string[: match.start(group_name)].encode(errors="surrogateescape"))
            digit_count = min(len(groups[group_name]), _MAX_COMPONENT_DIGITS)
            for column_index in range(start, start + digit_count):
                integers *= 10
                integers += digits[:, column_index]
        return integers

    hour = read_integers("hour")
    minute = read_integers("minute")
    second = read_integers("second")
    if meridiem := groups.get("meridiem") or groups.get("leading_meridiem"):
        is_pm = meridiem[0] in "pP下"
        hour = np.where(hour > 12, hour, hour % 12 + 12 * is_pm)
    time_of_day_s = hour * float(HOUR_S) + minute * 60 + second
    if "fraction" in groups:
        decimal_count = min(len(groups["fraction"]), _MAX_COMPONENT_DIGITS)
        time_of_day_s += read_integers("fraction") / 10**decimal_count
    has_date = "year" in groups or "short_year" in groups
    max_time_of_day_s = DAY_S if has_date else MAX_SERVICE_DAY_HOUR * HOUR_S
    is_valid = (time_of_day_s <= max_time_of_day_s) & (minute < 60) & (second <= 60)
    if "zone_abbreviation" in groups:
        zone_offset_s = lookup_abbreviation_offset_s(groups["zone_abbreviation"], time_zone)
        components.utc_offset_s[output_rows] = zone_offset_s
        is_valid &= np.isfinite(zone_offset_s)
    elif "time_zone" in groups:
        offset_s = read_integers("offset_hour") * HOUR_S + read_integers("offset_minute") * 60
        is_negative = groups.get("offset_sign") == "-"
        components.utc_offset_s[output_rows] = -offset_s if is_negative else offset_s
        is_valid &= offset_s < DAY_S
    if "hour" in groups:
        components.time_of_day_s[output_rows] = np.where(is_valid, time_of_day_s, np.nan)

    year = read_integers("year")
    if "short_year" in groups:
        year = (read_integers("short_year") + 31) % 100 + 1969  # 1969 to 2068, as in strptime
    if "day_or_month" in groups:
        first_number = read_integers("day_or_month")
        second_number = read_integers("month_or_day")
        components.epoch_day[output_rows] = _to_epoch_days(
            year, second_number, first_number, is_valid
        )
        # Minus infinity distinguishes an invalid month-first date from an unambiguous format.
        components.epoch_day_if_month_first[output_rows] = np.nan_to_num(
            _to_epoch_days(year, first_number, second_number, is_valid), nan=-np.inf
        )
    elif "day_of_year" in groups:
        day_of_year = read_integers("day_of_year")
        month_starts = _get_month_start_days()
        epoch_day = month_starts.take(year * 12) + day_of_year - 1
        is_in_year = (day_of_year >= 1) & (epoch_day < month_starts.take(year * 12 + 12))
        components.epoch_day[output_rows] = np.where(is_valid & is_in_year, epoch_day, np.nan)
    elif "day" in groups:
        month = read_integers("month")
        if "month_name" in groups:
            month += MONTH_ABBREVIATIONS.index(groups["month_name"].casefold()) + 1
        components.epoch_day[output_rows] = _to_epoch_days(
            year, month, read_integers("day"), is_valid
        )


@cache
def _get_month_start_days() -> IndexArray:
    """Return the first day of each month, in days since 1970, indexed by `12 * year + month - 1`."""
    return (np.arange(10_001 * 12) - 1970 * 12).astype("M8[M]").astype("M8[D]").astype(np.int32)


def _to_epoch_days(
    year: IndexArray, month: IndexArray, day: IndexArray, is_valid: BoolArray
) -> FloatArray:
    """Return the dates as days since 1970, or NaN where not `is_valid` or the date does not exist."""
    month_starts = _get_month_start_days()
    month_index = year * 12 + np.clip(month, 1, 12) - 1
    epoch_day = month_starts.take(month_index) + day - 1
    is_existing_date = (
        (month >= 1) & (month <= 12) & (day >= 1) & (epoch_day < month_starts.take(month_index + 1))
    )
    return np.where(is_valid & is_existing_date, epoch_day, np.nan)


def format_raw_value(value: object) -> str:
    """Return an input `value` as text of at most 80 characters, for an error message."""
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value))[:80]


def resolve_day_month_order(components: TimeComponents, raw_values: AnyArray) -> None:
    """Choose day-first or month-first for the whole column, and update `components.epoch_day`.

    Raises
    ------
    TrackMinerError
        If the column mixes both orders or does not determine one. It quotes from `raw_values`.
    """
    row_indices = np.flatnonzero(~np.isnan(components.epoch_day_if_month_first))
    day_first_days = components.epoch_day[row_indices]
    month_first_days = components.epoch_day_if_month_first[row_indices]
    is_valid_day_first = np.isfinite(day_first_days)
    is_valid_month_first = np.isfinite(month_first_days)
    is_only_day_first = is_valid_day_first & ~is_valid_month_first
    is_only_month_first = is_valid_month_first & ~is_valid_day_first
    is_ambiguous = is_valid_day_first & is_valid_month_first & (day_first_days != month_first_days)
    if is_only_day_first.any() and is_only_month_first.any():
        raise TrackMinerError(
            "The time column mixes dates that have the day first ('{day_first}') with dates that "
            "have the month first ('{month_first}'). Convert the column to one format, or set "
            "`time_format` to one of the two; rows that do not match it are skipped.",
            day_first=format_raw_value(raw_values[row_indices[is_only_day_first][0]]),
            month_first=format_raw_value(raw_values[row_indices[is_only_month_first][0]]),
        )
    is_month_first = is_only_month_first.any()
    selected_days = month_first_days if is_month_first else day_first_days
    rejected_days = day_first_days if is_month_first else month_first_days
    if is_ambiguous.any() and not _is_order_conclusive(
        is_only_day_first | is_only_month_first, is_ambiguous, selected_days, rejected_days
    ):
        raise TrackMinerError(
            "Dates such as '{value}' are ambiguous: either the day or the month could come first. "
            "Set `time_format` to the correct order, for example %d/%m/%Y or %m/%d/%Y.",
            value=format_raw_value(raw_values[row_indices[is_ambiguous][0]]),
        )
    components.epoch_day[row_indices] = np.where(np.isfinite(selected_days), selected_days, np.nan)


def _is_order_conclusive(
    is_decisive: BoolArray,
    is_ambiguous: BoolArray,
    selected_days: FloatArray,
    rejected_days: FloatArray,
) -> bool:
    """Return whether the decisive dates, which are valid in only one order, justify that order.

    A few decisive dates may be errors. They count only if one is within a month of the ambiguous
    dates, and if `selected_days` spreads the ambiguous dates no wider than `rejected_days` does.
    """
    if not is_decisive.any():
        return False
    if is_decisive.sum() > is_ambiguous.sum() / 4:
        return True
    min_day = selected_days[is_ambiguous].min()
    max_day = selected_days[is_ambiguous].max()
    decisive_days = selected_days[is_decisive]
    is_near = (decisive_days > min_day - _MAX_MONTH_DAYS) & (
        decisive_days < max_day + _MAX_MONTH_DAYS
    )
    return bool(is_near.any() and max_day - min_day <= np.ptp(rejected_days[is_ambiguous]))
