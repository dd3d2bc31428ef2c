"""Parse and format columns of ISO 8601 text as Qt does: 2024-03-20T23:05:00.000+08:00."""

from __future__ import annotations

import re

import numpy as np

from ...algorithms.arrays.operations import factorize
from ...algorithms.arrays.types import AnyArray, FloatArray, IndexArray
from ...algorithms.timestamps.patterns import compile_time_patterns
from ...algorithms.timestamps.text_columns import group_by_digit_pattern, parse_time_strings
from .batch import FastPathUnavailableError

UNIX_EPOCH_JULIAN_DAY = 2_440_588
DAY_MS = 86_400_000
ISO_DATE_SLICE = slice(0, 10)
"""The characters of the date in a formatted date-time."""
ISO_TIME_SLICE = slice(11, 23)
"""The characters of the time of day in a formatted date-time."""
# These patterns match text in which each digit has been replaced by 0.
_DATE_PATTERN = rb"0000[-/.]00[-/.]00"
_TIME_PATTERN = rb"00:00(?::00(?:\.(?P<fraction>0+))?)?"
_DATE_TIME_PATTERN = re.compile(
    rb"%b(?:[T ]%b(?:Z|[+-]00(?::?00)?)?)?" % (_DATE_PATTERN, _TIME_PATTERN)
)
MIN_WALL_MS = int(np.datetime64("0001-01-01T00:00:00.000").astype(np.int64))
MAX_WALL_MS = int(np.datetime64("9999-12-31T23:59:59.999").astype(np.int64))
_TEXT_RECORD = [("wall_time", "S23"), ("zone", "S6")]


def validate_year_range(wall_ms: IndexArray) -> None:
    """Raise `FastPathUnavailableError` if a time in `wall_ms` is outside the years 1 to 9999."""
    if ((wall_ms < MIN_WALL_MS) | (wall_ms > MAX_WALL_MS)).any():
        raise FastPathUnavailableError


def format_iso8601(wall_ms: IndexArray, offset_s: FloatArray) -> AnyArray:
    """Return ISO 8601 bytes for the wall-clock milliseconds since 1970 `wall_ms`.

    `offset_s` is the UTC offset of each time, or NaN for a time without one.
    """
    validate_year_range(wall_ms)
    records = np.empty(len(wall_ms), _TEXT_RECORD)
    records["wall_time"] = wall_ms.astype("M8[ms]")
    unique_offsets_s, offset_index = factorize(np.nan_to_num(offset_s, nan=np.inf))
    records["zone"] = np.array(
        list(map(_format_utc_offset, unique_offsets_s.tolist())), dtype="S6"
    )[offset_index]
    return records.view(f"S{records.itemsize}")


def _format_utc_offset(offset_s: float) -> str:
    """Return the ISO 8601 suffix for `offset_s`: Z for 0, and an empty string for infinity."""
    if offset_s in (0, np.inf):
        return "" if offset_s else "Z"
    hours, minutes = divmod(abs(int(offset_s)) // 60, 60)
    return f"{'-' if offset_s < 0 else '+'}{hours:02}:{minutes:02}"


def normalize_iso8601(texts: AnyArray, part: slice = slice(None)) -> AnyArray:
    """Return `texts` in Qt's output format. See `parse_iso8601` for `part` and for errors."""
    date_times = format_iso8601(*parse_iso8601(texts, part))
    characters = np.ascontiguousarray(
        date_times.view(np.uint8).reshape(-1, date_times.itemsize)[:, part]
    )
    return characters.view(f"S{characters.shape[1]}").ravel()


def parse_iso8601(texts: AnyArray, part: slice = slice(None)) -> tuple[IndexArray, FloatArray]:
    """Return the wall-clock milliseconds since 1970 and the UTC offsets in seconds of `texts`.

    The offset is NaN for a text without one. If `part` is `ISO_DATE_SLICE` or `ISO_TIME_SLICE`, the
    texts hold only a date or a time of day. Raise `FastPathUnavailableError` for a text that Qt might
    parse differently.
    """
    if part == ISO_TIME_SLICE:
        texts = np.char.add(b"2000-01-01T", texts)
    digits, layouts = group_by_digit_pattern(texts)
    is_rounded_up = np.zeros(len(texts), dtype=bool)
    for layout, row_index in layouts:
        match = _DATE_TIME_PATTERN.fullmatch(layout)
        if not match or (part == ISO_DATE_SLICE and len(layout) > ISO_DATE_SLICE.stop):
            raise FastPathUnavailableError
        if part == ISO_TIME_SLICE and not re.fullmatch(
            _TIME_PATTERN, layout[ISO_TIME_SLICE.start :]
        ):
            raise FastPathUnavailableError
        if (
            len(layout) > ISO_TIME_SLICE.start + 7
            and layout[16:17] == b":"
            and (digits[row_index, 17] > 5).any()
        ):
            raise FastPathUnavailableError  # A leap second.
        if len(match["fraction"] or "") > 3:
            fraction = digits[row_index, match.start("fraction") :]
            is_rounded_up[row_index] = (fraction[:, 3] >= 5) & (fraction[:, :3] < 9).any(axis=1)
    parsed = parse_time_strings(texts, compile_time_patterns())
    time_of_day_ms = np.floor(np.nan_to_num(parsed.time_of_day_s) * 1000 + 1e-4) + is_rounded_up
    if np.isnan(parsed.epoch_day).any() or (time_of_day_ms >= DAY_MS).any():
        raise FastPathUnavailableError
    return (parsed.epoch_day * DAY_MS + time_of_day_ms).astype(np.int64), parsed.utc_offset_s
