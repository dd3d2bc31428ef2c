"""Detection of the column that holds the times, or of the two that hold date and time of day."""

from __future__ import annotations

import re
from contextlib import suppress
from enum import Enum, auto

import numpy as np

from ..arrays.types import AnyArray, FloatArray
from ..errors import TrackMinerError
from ..timestamps.numeric_columns import infer_unix_times
from ..timestamps.parsing import parse_components, parse_times
from ..timestamps.text_columns import to_byte_strings
from ..timestamps.time_zones import DAY_S
from .mapping import ColumnMapping, Columns, normalize_name, split_words
from .values import encode_labels, parse_numbers

_DATE_WORDS = r"date|datum|fecha|\bdata\b|\bday\b|日期"
_CLOCK_WORDS = r"time(?! ?zone)|uhrzeit|zeit|heure|hora|\bora\b|tijd|clock|hhmm(ss)?|时间|时刻"
_TIME_NAME_PATTERN = re.compile(
    rf"{_DATE_WORDS}|{_CLOCK_WORDS}|^(t|ts|dt|utc|gmt|when|epoch|unix)\b|(tracked|recorded) at"
)
_PLAIN_NAME_PATTERN = re.compile(
    r"(utc|gmt|gps|fix|base|loc|location|position|acquisition)?(timestamp|datetime|time|date|t)"
    r"(utc|gmt|s|ms)?|时间"
)
"""Matches a normalized name that states nothing but the time of the fix."""
_OTHER_EVENT_PATTERN = re.compile(
    r"\b(eta|etd|ata|atd|end|start|scts|msg|first|last|next|prev\w*|birth|dob|ttf|to fix)\b|upload|"
    r"receiv|creat|modif|insert|import|server|process|deploy|releas|captur|arriv|depart|expir|"
    r"schedul|duration|elapsed|delta|diff|offset|lag|sunrise|sunset|transmi"
)
"""Matches the names of durations, and of the times of other events than the fix."""
_YEAR_OR_MONTH_PATTERN = re.compile(r"\b(year|yr|yyyy|month|mon|mo|jahr|monat)\b|年|月")
_MAX_DAY_OF_YEAR = 366
LOCAL_TIME_PATTERN = re.compile(r"\b(local|lmt|lt)\b")
_UNPARSED_DATE_PATTERN = re.compile(rb"\d{1,4}\W{1,2}\w{1,9}\W{1,2}\d{2,4}")
"""Matches a date that may need a `time_format`."""
_SHORT_YEAR_DATE_PATTERN = re.compile(rb"\s*\d\d?([-/. ])(\d\d?|[A-Za-z]{3,9})\1\d\d(?![\d:])")
_DAY_FIRST_FORMATS = ("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y")
_SERIAL_DAY_RANGE = (32_874, 54_789)
"""The day numbers of 1990 and 2050."""
_MIN_SPAN_RATIO = 20
"""The factor by which the wrong reading of two-digit years must lengthen the period of the dates."""
_MIN_UNNAMED_UNIX_TIME = 1e9
"""Smaller numbers, which are before September 2001, are more likely to be ids such as an MMSI."""
_MIN_TIME_FRACTION = 0.5
"""The fraction of a column's present values that must be of one `_Content`."""


class _Content(Enum):
    """What most values of a column are."""

    TIMESTAMP = auto()
    DATE = auto()
    TIME_OF_DAY = auto()
    NUMBER = auto()
    OTHER = auto()


def is_time_name(words: str) -> bool:
    """Return whether a column name, as `split_words` returns it, suggests a date or a time."""
    return bool(_TIME_NAME_PATTERN.search(words))


def has_serial_days(name: str, values: AnyArray) -> bool:
    """Return whether the column `name` holds a spreadsheet's day numbers, such as 45372.95833.

    Seconds after midnight have the same magnitude, but few decimals, and are not named as dates.
    """
    numbers = parse_numbers(values)
    numbers = numbers[(numbers > _SERIAL_DAY_RANGE[0]) & (numbers < _SERIAL_DAY_RANGE[1])]
    has_many_decimals = (numbers != numbers.round(3)).sum() > len(numbers) / 2
    words = split_words(name)
    is_date = re.search(_DATE_WORDS, words) or (has_many_decimals and is_time_name(words))
    return bool(is_date) and len(numbers) > _MIN_TIME_FRACTION * len(values)


def detect_short_year_format(values: AnyArray) -> str:
    """Return the format of dates with a two-digit year, or "" if there are none or several fit.

    A reading with the year first is rejected if it spreads the dates over years, while the other
    reading keeps them within weeks. The order of day and month is never guessed.

    >>> detect_short_year_format(np.array(["20.03.24 23:00", "21.03.24 01:00"]))
    '%d.%m.%y'
    """
    texts = to_byte_strings(np.ma.filled(values, "")) if values.dtype.kind in "OSU" else ()
    matches = list(filter(None, map(_SHORT_YEAR_DATE_PATTERN.match, texts)))
    if len(matches) <= _MIN_TIME_FRACTION * len(texts):
        return ""
    separator = matches[0][1].decode()
    orders = ("dby",) if matches[0][2].isalpha() else ("dmy", "mdy", "ymd")
    days_by_format = {}
    for order in orders:
        time_format = separator.join(f"%{code}" for code in order)
        days = parse_components(values, time_format).epoch_day
        days_by_format[time_format] = days[np.isfinite(days)]
    max_count = max(map(len, days_by_format.values()))
    spans_by_format = {
        time_format: np.ptp(days)
        for time_format, days in days_by_format.items()
        if len(days) == max_count > 0
    }
    year_first_formats = [key for key in spans_by_format if key.startswith("%y")]
    other_formats = [key for key in spans_by_format if not key.startswith("%y")]
    if year_first_formats and other_formats:
        year_first_span = spans_by_format[year_first_formats[0]]
        other_span = min(spans_by_format[key] for key in other_formats)
        if year_first_span > _MIN_SPAN_RATIO * other_span:
            year_first_formats = []
        elif other_span > _MIN_SPAN_RATIO * year_first_span:
            other_formats = []
    formats = year_first_formats + other_formats
    return formats[0] if len(formats) == 1 else ""


def parse_times_leniently(columns: Columns, mapping: ColumnMapping) -> FloatArray:
    """Return the Unix time of each row, or NaN. Ambiguous dates are read in any order that fits.

    Such times order the fixes well enough to serve as evidence.
    """
    for time_format in (mapping.time_format, *_DAY_FIRST_FORMATS) if mapping.time else ():
        with suppress(TrackMinerError):
            unix_time = parse_times(
                columns[mapping.time],
                clock=columns[mapping.clock] if mapping.clock else None,
                time_format=time_format,
                allow_relative_times=True,
            ).unix_time
            if np.isfinite(unix_time).any():
                return unix_time
    return np.full(len(next(iter(columns.values()), ())), np.nan)


def detect_time_columns(
    columns: Columns, time: str = "", clock: str | None = None
) -> tuple[str, str]:
    """Return the names of the time column and of the time-of-day column; "" where there is none.

    A non-empty `time` is kept, and so is a `clock` other than None.
    """
    contents = {name: _classify_column(name, values) for name, values in columns.items()}
    candidates = []
    excluded_names = {clock, *_list_date_part_columns(columns, contents)}
    for name in [time] if time else [name for name in columns if name not in excluded_names]:
        content = contents[name]
        is_named = is_time_name(split_words(name))
        is_plain = bool(_PLAIN_NAME_PATTERN.fullmatch(normalize_name(name)))
        is_date_time_type = columns[name].dtype.kind == "M"
        is_date = content in (_Content.TIMESTAMP, _Content.DATE)
        if not (time or is_date or (is_date_time_type and content is _Content.OTHER)) and (
            not is_named or content is _Content.TIME_OF_DAY
        ):
            continue
        clock_name = _find_clock_column(name, contents) if clock is None else clock
        words = split_words(name)
        distinct_count = len(set(encode_labels(columns[name]).tolist()) - {-1})
        rank = (
            content is _Content.OTHER,
            bool(_OTHER_EVENT_PATTERN.search(words)),
            not (content is _Content.TIMESTAMP or clock_name),
            distinct_count <= 1 and not clock_name,
            content is _Content.NUMBER,
            bool(LOCAL_TIME_PATTERN.search(words)),
            not re.search(r"\b(utc|gmt)\b", words),
            not is_plain,
            not is_named,
            -distinct_count,
        )
        if time or content is not _Content.OTHER or is_plain or is_date_time_type:
            candidates.append((rank, name, clock_name))
    return (
        min(candidates, key=lambda candidate: candidate[0])[1:] if candidates else ("", clock or "")
    )


def _list_date_part_columns(columns: Columns, contents: dict[str, _Content]) -> list[str]:
    """Return the numeric columns of a date that is split into a day and a month or a year.

    They include a numeric time of day, which would be read as relative seconds without its date.
    """
    numeric_names = [name for name, content in contents.items() if content is _Content.NUMBER]
    day_names = [
        name
        for name in numeric_names
        if re.search(rf"{_DATE_WORDS}|\b(doy|[jy]day)\b", split_words(name))
        and (parse_numbers(columns[name]) <= _MAX_DAY_OF_YEAR).mean() > _MIN_TIME_FRACTION
    ]
    if not day_names or not any(map(_YEAR_OR_MONTH_PATTERN.search, map(split_words, columns))):
        return []
    return day_names + [name for name in numeric_names if _is_named_only(name, _CLOCK_WORDS)]


def _find_clock_column(date_name: str, contents: dict[str, _Content]) -> str:
    """Return the time-of-day column that belongs to the column `date_name`, or ""."""
    is_numeric_date = contents[date_name] is _Content.NUMBER and _is_named_only(
        date_name, _DATE_WORDS
    )
    if contents[date_name] is not _Content.DATE and not is_numeric_date:
        return ""
    names = list(contents)

    def get_qualifier(name: str) -> list[str]:
        """Return the words of `name` that tell pairs apart, such as "utc" and "lmt"."""
        return re.sub(f"{_DATE_WORDS}|{_CLOCK_WORDS}", "", split_words(name)).split()

    clock_names = [
        name
        for name, content in contents.items()
        if name != date_name
        and (
            get_qualifier(name) == get_qualifier(date_name)
            or not _OTHER_EVENT_PATTERN.search(split_words(name))
        )
        and (
            content is _Content.TIME_OF_DAY
            or (content is _Content.NUMBER and _is_named_only(name, _CLOCK_WORDS))
        )
    ]
    return min(
        clock_names,
        key=lambda name: (
            get_qualifier(name) != get_qualifier(date_name),
            contents[name] is _Content.NUMBER,
            abs(names.index(name) - names.index(date_name) - 0.5),
        ),
        default="",
    )


def _is_named_only(name: str, words_pattern: str) -> bool:
    """Return whether `name` has one of `_DATE_WORDS` and `_CLOCK_WORDS`, and not the other."""
    patterns = (_DATE_WORDS, _CLOCK_WORDS)
    return [pattern for pattern in patterns if re.search(pattern, split_words(name))] == [
        words_pattern
    ]


def _classify_column(name: str, values: AnyArray) -> _Content:
    """Return what most of the present `values` of the column `name` are."""
    if values.dtype.kind == "m":
        return _Content.TIME_OF_DAY
    values = np.ma.getdata(values)[encode_labels(values) >= 0]
    if not len(values) or values.dtype.kind not in "iufMOSU":
        return _Content.OTHER
    components = parse_components(values, "")
    min_count = _MIN_TIME_FRACTION * len(values)
    is_date = np.isfinite(np.fmax(components.epoch_day, components.epoch_day_if_month_first))
    time_of_day_s = components.time_of_day_s[np.isfinite(components.time_of_day_s)]
    numbers = components.numeric_value[np.isfinite(components.numeric_value)]
    # A spreadsheet stores a time of day as a time on its day zero, in 1899 or 1904.
    is_day_zero = (components.epoch_day < -24_000) & (components.time_of_day_s > 0)
    if (is_date & ~is_day_zero).sum() > min_count:
        # Dates that were converted between time zones have one time of day, or two in summer.
        is_midnight = len(np.unique(time_of_day_s)) <= 2 and not (time_of_day_s % 900).any()
        is_date_only = not (time_of_day_s % DAY_S).any() or (
            is_midnight and len(np.unique(components.epoch_day)) < len(values) / 2
        )
        return _Content.DATE if is_date_only else _Content.TIMESTAMP
    if len(time_of_day_s) > min_count:
        return _Content.TIME_OF_DAY
    if len(numbers) > min_count:
        is_unix = (infer_unix_times(numbers) >= _MIN_UNNAMED_UNIX_TIME).sum() > min_count
        is_id = re.search(r"(id|identifier|no|number|imei|serial|phone)$", normalize_name(name))
        return _Content.TIMESTAMP if is_unix and not is_id else _Content.NUMBER
    texts = [
        text for text in to_byte_strings(values).tolist() if _UNPARSED_DATE_PATTERN.search(text)
    ]
    if len(texts) > min_count and is_time_name(split_words(name)):
        return _Content.TIMESTAMP if re.search(rb"\d:\d\d", texts[0]) else _Content.DATE
    return _Content.OTHER
