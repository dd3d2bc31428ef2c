"""Regular expressions for date and time formats.

The expressions match a *digit pattern*: a text in which every digit is replaced by 0. A column has few
distinct digit patterns, so each is matched once. The digits are then read, for all rows together, from
the character positions of the named groups.
"""

from __future__ import annotations

import re
import string

from ..errors import TrackMinerError

MAX_SERVICE_DAY_HOUR = 48
"""Timetables count hours past midnight: 24:05 belongs to the service day that began the day before."""
MONTH_ABBREVIATIONS = (
    "jan",
    "feb",
    "mar",
    "apr",
    "may",
    "jun",
    "jul",
    "aug",
    "sep",
    "oct",
    "nov",
    "dec",
)
"""The first three letters of each English month name, from January on."""

# Each of these matches one component of a digit pattern. The meridiem is AM or PM, in English or
# Chinese.
_YEAR = r"(?P<year>0{4})"
_SHORT_YEAR = r"(?P<short_year>00)"
_MONTH = r"(?P<month>00?)"
_MONTH_NAME = rf"(?P<month_name>{'|'.join(MONTH_ABBREVIATIONS)})[a-z]*\.?"
_DAY = r"(?P<day>00?)"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_HOUR = r"(?P<hour>00?)"
_MINUTE = r"(?P<minute>00?)"
_SECOND = r"(?P<second>00?)"
_FRACTION = r"(?P<fraction>0+)"
_MERIDIEM = r"(?P<meridiem>[ap]\.?m\.?|上午|下午)"
_DAY_OF_YEAR = r"(?P<day_of_year>000)"
# A UTC offset may be followed by the name of its time zone, as Go, Java and JavaScript write it.
_TIME_ZONE = (
    r"(?P<time_zone>z|utc|gmt|"
    r"(?:utc|gmt)?(?P<offset_sign>[+-])(?P<offset_hour>00?)(?::?(?P<offset_minute>00))?"
    r"(?:\s+(?:[a-z]{3,5}|[+-]0+)(?:\s+m=\S+)?|\s*\(.*\)|\[.*\])?"
    r"|(?P<zone_abbreviation>[a-z]{3,5}))"
)

_TIME_OF_DAY = (
    rf"(?P<leading_meridiem>上午|下午)?\s*{_HOUR}[:：时時]{_MINUTE}分?"
    rf"(?:[:：]?{_SECOND}(?:[.,]{_FRACTION})?秒?)?\s*{_MERIDIEM}?\s*{_TIME_ZONE}?"
)
"""Matches a time such as 08:05, with optional seconds, meridiem and time zone."""
_DATES = (
    rf"{_YEAR}\s*[-/.年]\s*{_MONTH}\s*[-/.月]\s*{_DAY}日?",
    rf"(?P<day_or_month>00?)[-/.](?P<month_or_day>00?)[-/.]{_YEAR}",
    rf"(?:{_WEEKDAY},?\s+)?{_DAY}[-/ ]?{_MONTH_NAME}[-/ ]?{_YEAR}",
    rf"(?:{_WEEKDAY},?\s+)?{_MONTH_NAME}\s+{_DAY},?\s+{_YEAR}",
    rf"{_YEAR}-{_DAY_OF_YEAR}",
)
"""The notations of a date. In the second, the whole column decides whether the day comes first."""
_COMPACT_DATE_TIME = (
    rf"{_YEAR}(?P<month>00)(?P<day>00)"
    rf"(?:[T _]?(?P<hour>00):?(?P<minute>00)"
    rf"(?::?(?P<second>00)(?:\.?{_FRACTION})?)?\s*{_TIME_ZONE}?)?"
)
"""Matches a date without separators, such as 20240320, and an optional time of day."""
_DEFAULT_PATTERNS = (
    *(rf"{date}(?:(?:[T_]|,?\s+|(?<=日)){_TIME_OF_DAY})?" for date in _DATES),
    _COMPACT_DATE_TIME,
    _TIME_OF_DAY,
    *(rf"{_TIME_OF_DAY},?\s+{date}" for date in _DATES),
    rf"{_WEEKDAY}\s+{_MONTH_NAME}\s+{_DAY}\s+{_TIME_OF_DAY}\s+{_YEAR}",
)
"""The patterns that are tried, in order, if there is no `time_format`."""

_UTC_NAMES = ("UTC", "GMT", "Z")
"""The literals in a format that match any time zone."""
_STRPTIME_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M"}
"""The strptime codes that stand for several others."""
_PATTERN_BY_STRPTIME_CODE = {
    "%Y": _YEAR, "%y": _SHORT_YEAR, "%m": _MONTH, "%b": _MONTH_NAME, "%B": _MONTH_NAME,
    "%d": _DAY, "%a": _WEEKDAY, "%A": _WEEKDAY, "%H": _HOUR, "%I": _HOUR, "%M": _MINUTE,
    "%S": _SECOND, "%f": _FRACTION, "%p": _MERIDIEM, "%z": _TIME_ZONE, "%Z": _TIME_ZONE, "%%": "%",
    "%j": "(?P<day_of_year>0{1,3})", **dict.fromkeys(_UTC_NAMES, _TIME_ZONE),
}  # fmt: skip
"""The regular expression for each code of a strptime format."""
_PATTERN_BY_QT_CODE = {
    "yyyy": _YEAR, "YYYY": _YEAR, "yy": _SHORT_YEAR, "YY": _SHORT_YEAR, "MMMM": _MONTH_NAME,
    "MMM": _MONTH_NAME, "MM": _MONTH, "M": _MONTH, "dddd": _WEEKDAY, "ddd": _WEEKDAY, "dd": _DAY,
    "DD": _DAY, "d": _DAY, "HH": _HOUR, "H": _HOUR, "hh": _HOUR, "h": _HOUR, "mm": _MINUTE,
    "m": _MINUTE, "ss": _SECOND, "s": _SECOND, "zzz": _FRACTION, "z": _FRACTION, "AP": _MERIDIEM,
    "ap": _MERIDIEM, "t": _TIME_ZONE, "'": "", **dict.fromkeys(_UTC_NAMES, _TIME_ZONE),
}  # fmt: skip
"""The same for a Qt format.

A code precedes its own prefixes, because the first code that matches is used.
"""


def compile_time_patterns(time_format: str = "") -> list[re.Pattern[str]]:
    """Return the patterns for `time_format`, in strptime or Qt notation, or the defaults if it is empty.

    Raises
    ------
    TrackMinerError
        If `time_format` has no complete date, repeats a component, or has minutes but no hour.
    """
    if not time_format:
        return [re.compile(pattern, re.I) for pattern in _DEFAULT_PATTERNS]
    pattern = "".join(_translate_format_tokens(time_format))
    group_names = _get_group_names(pattern)
    has_day = "day_of_year" in group_names or (
        "day" in group_names and group_names & {"month", "month_name"}
    )
    if not (has_day and group_names & {"year", "short_year"}):
        raise TrackMinerError(
            "`time_format` '{text}' must contain the year, the month and the day exactly once "
            "each, as in %d/%m/%Y %H:%M:%S or dd/MM/yyyy HH:mm:ss.",
            text=time_format,
        )
    # Components after the end of the format are still parsed. A date-only format can therefore set
    # the order of day and month, and a time with a trailing 'Z' is never read as local time.
    if "hour" not in group_names:
        optional_suffixes = [rf"(?:(?:T|,?\s+){_TIME_OF_DAY})?"]
    else:
        optional_suffixes = [
            "" if "minute" in group_names else rf"(?::{_MINUTE})?",
            "" if "second" in group_names else rf"(?::{_SECOND})?",
            "" if "fraction" in group_names else rf"(?:[.,]{_FRACTION})?",
            "" if "meridiem" in group_names else rf"\s*{_MERIDIEM}?",
            "" if "time_zone" in group_names else rf"\s*{_TIME_ZONE}?",
        ]
    try:
        return [re.compile(pattern + "".join(optional_suffixes), re.I)]
    except re.error as error:
        raise TrackMinerError(
            "`time_format` '{text}' contains minutes or seconds but no hour. Add the hour, or "
            "check the letter case: the month is %m or MM, and the minute is %M or mm.",
            text=time_format,
        ) from error


def split_format_at_hour(time_format: str) -> tuple[str, str]:
    """Split `time_format` into a date format and the time-of-day format that follows it, if any.

    >>> split_format_at_hour("%d/%m/%Y %H%M")
    ('%d/%m/%Y', '%H%M')
    """
    hour_match = re.search("%[HITR]" if "%" in time_format else "[Hh]", time_format)
    if hour_match is None or not hour_match.start():
        return time_format, ""
    return time_format[: hour_match.start()].rstrip(" T_,'"), time_format[hour_match.start() :]


def compile_time_of_day_patterns(time_of_day_format: str) -> list[re.Pattern[str]]:
    """Return the pattern for `time_of_day_format`, if it is valid, followed by the default patterns."""
    pattern = "".join(_translate_format_tokens(time_of_day_format))
    format_patterns = [re.compile(pattern, re.I)] if _get_group_names(pattern) else []
    return format_patterns + compile_time_patterns()


def count_format_digits(time_format: str) -> int:
    """Return the minimum number of digits in `time_format`, to restore a number's leading zeros.

    >>> count_format_digits("%d%m%y%H%M")
    10
    """
    width_by_pattern = {_YEAR: 4, _PATTERN_BY_STRPTIME_CODE["%j"]: 3}
    width_by_pattern.update(dict.fromkeys((_SHORT_YEAR, _MONTH, _DAY, _HOUR, _MINUTE, _SECOND), 2))
    return sum(
        width_by_pattern.get(pattern, 0) for pattern in _translate_format_tokens(time_format)
    )


def _translate_format_tokens(time_format: str) -> list[str]:
    """Return a regular expression for each code, run of whitespace or literal in `time_format`."""
    for shorthand, expansion in _STRPTIME_SHORTHANDS.items():
        time_format = time_format.replace(shorthand, expansion)
    pattern_by_code = _PATTERN_BY_STRPTIME_CODE if "%" in time_format else _PATTERN_BY_QT_CODE
    tokens = re.findall("|".join([*pattern_by_code, r"\s+", "."]), time_format)
    return [
        pattern_by_code[token] if token in pattern_by_code else _translate_literal(token)
        for token in tokens
    ]


def _get_group_names(pattern: str) -> set[str]:
    """Return the named groups of `pattern`, or an empty set if it repeats a name."""
    try:
        return set(re.compile(pattern).groupindex)
    except re.error:
        return set()


def _translate_literal(token: str) -> str:
    """Return the regular expression that matches the literal `token` in a digit pattern."""
    if token.isspace():
        return r"\s+"
    return "0" if token in string.digits else re.escape(token)
