"""Conversion of cell values as people write them: missing values, numbers and coordinates.

A digit pattern is a text with every digit replaced by 0. A column has few of them, so each is matched
once, and the numbers of all its rows are then read from the same character positions.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ..arrays.types import AnyArray, BoolArray, FloatArray, IndexArray
from ..data.input_columns import encode_ids
from ..progress import iter_slices
from ..timestamps.text_columns import group_by_digit_pattern, to_byte_strings

_MISSING_TEXTS = frozenset(
    ("", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "undefined", "-", "?", "\\n")
)
"""The texts that mean "no value", in lower case."""
_BATCH_ROW_COUNT = 65_536
_MAX_EXACT_DIGITS = 15
_POWERS_OF_TEN = (10 ** np.arange(_MAX_EXACT_DIGITS + 1, dtype=np.int64)).astype(float)
_DECIMAL = r"0+(?:[.,]0*)?"
_NUMBER = (
    rf"(?P<whole>(?:{_DECIMAL}|[.,]0+)(?:e[+-]?0+)?"
    r"|0{1,3}(?:(?:,000)+\.0+|(?:\.000)+,0+|(?:,000){2,}|(?:[ '’\xa0\u202f]000)+(?:[.,]0+)?))"
)
"""Matches a number with a decimal point or comma, and optional thousands separators."""
_SEXAGESIMAL = (
    rf"(?P<degrees>0{{1,3}})(?:\s*[°º:d]\s*|\s+)(?P<minutes>00?(?:[.,]0+)?)\s*['′’m]?"
    rf"(?:(?<!0)\s*|[:\s]+)(?P<seconds>{_DECIMAL})?\s*(?:\"|″|”|'')?"
)
_VALUE_PATTERNS = [
    re.compile(
        rf"\s*(?P<prefix>[NSEW])?\s*(?P<sign>[-−+])?{body}\s*(?P<suffix>[NSEW])?\s*", re.IGNORECASE
    )
    for body in (
        rf"{_NUMBER}\s*[°º]?",
        _SEXAGESIMAL,
        r"(?P<degrees>0{1,3})(?:\s*[°º:]\s*|\s+)(?P<minutes>00?(?:[.,]0+)?)",
    )
]
"""Each matches the digit pattern of one number or angle, with an optional hemisphere."""
_PAIR_PATTERN = re.compile(r"\s*(?:(?:srid=0+;)?point\s*z?\s*)?[(\[]?(.*?)[)\]]?\s*", re.IGNORECASE)
_PAIR_SEPARATORS = (r";", r",\s", r",", r"/", r"(?<=[NSEW])\s(?=.*[NSEW]\s*$)", r"\s+")
"""The separators between two coordinates, in the order in which they are tried."""


def is_missing_text(text: str) -> bool:
    """Return whether `text` is blank or means "no value". The names Na and Nan do not."""
    return text.strip().lower() in _MISSING_TEXTS and text not in ("Na", "Nan")


def encode_labels(values: AnyArray) -> IndexArray:
    """Return a code for each of `values`: equal for equal values, and -1 for a missing one."""
    if values.dtype.kind == "O":  # The objects may be of several types, which cannot be sorted.
        values = np.array([str(value) for value in np.ma.filled(values, "").tolist()], dtype=object)
    elif values.dtype.kind in "Mm":
        values = np.ma.masked_array(values.view(np.int64), np.isnat(values))
    labels, codes = encode_ids(values)
    if labels.dtype.kind != "O":
        return codes
    is_missing = map(is_missing_text, labels.tolist())
    return np.where(np.array([*is_missing, True])[codes], -1, codes)


def parse_numbers(values: AnyArray) -> FloatArray:
    """Return `values` as floats, with NaN where one is missing or is no number or angle.

    >>> parse_numbers(np.array(["1,5", "33.5 S", "10°30.6'E", "1,234.5", "N/A"])).tolist()
    [1.5, -33.5, 10.51, 1234.5, nan]
    """
    if values.dtype.kind in "iuf":
        return np.ma.filled(values.astype(float, copy=False), np.nan)
    if values.dtype.kind not in "OSU":
        return np.full(len(values), np.nan)
    return _parse_texts(values, 1, lambda pattern: [_match_value(pattern, 0, len(pattern))])[0]


def parse_number_pairs(values: AnyArray) -> FloatArray:
    """Return the first and second number in each text, of shape (2, n_rows), or else NaN.

    >>> parse_number_pairs(np.array(["50.5,-3.25", "POINT (1 2)", "50,5; 3,25", "7"])).T.tolist()
    [[50.5, -3.25], [1.0, 2.0], [50.5, 3.25], [nan, nan]]
    """
    if values.dtype.kind not in "OSU":
        return np.full((2, len(values)), np.nan)
    return _parse_texts(values, 2, _match_pair)


def _match_value(pattern: str, start: int, end: int) -> re.Match[str] | None:
    """Match the characters of the digit `pattern` from `start` to `end` as one number or angle."""
    return next(
        filter(None, (regex.fullmatch(pattern, start, end) for regex in _VALUE_PATTERNS)), None
    )


def _match_pair(pattern: str) -> list[re.Match[str] | None]:
    """Match the digit `pattern` as two coordinates, which a height may follow."""
    if content := _PAIR_PATTERN.fullmatch(pattern):
        start, end = content.span(1)
        for separator in _PAIR_SEPARATORS:
            gaps = list(re.compile(separator).finditer(pattern, start, end))
            if len(gaps) in (1, 2):
                starts = [start, *(gap.end() for gap in gaps)]
                ends = [*(gap.start() for gap in gaps), end]
                matches = [_match_value(pattern, *span) for span in zip(starts, ends, strict=True)]
                if all(matches):
                    return matches[:2]
    return []


def _parse_texts(
    values: AnyArray,
    number_count: int,
    match_numbers: Callable[[str], list[re.Match[str] | None]],
) -> FloatArray:
    """Return the numbers that `match_numbers` finds in each text, of shape (number_count, n_rows)."""
    numbers = np.full((number_count, len(values)), np.nan)
    for batch in iter_slices(len(values), _BATCH_ROW_COUNT):
        texts = to_byte_strings(np.ma.filled(values[batch], ""))
        if number_count == 1:
            numbers[0, batch], is_plain = _parse_plain_decimals(texts)
            if is_plain.all():
                continue
            with suppress(ValueError):
                numbers[0, batch] = texts.astype(float)
                continue
        characters = texts.view(np.uint8).reshape(len(texts), -1)
        for pattern, row_index in group_by_digit_pattern(texts).groups:
            for index, match in enumerate(match_numbers(pattern.decode(errors="surrogateescape"))):
                if match:
                    numbers[index, batch][row_index] = _read_value(match, characters[row_index])
    return numbers


def _parse_plain_decimals(texts: AnyArray) -> tuple[FloatArray, BoolArray]:
    """Return the value of each text such as -12.5, else NaN, and a mask of those and of empty texts.

    It is three times as fast as numpy's conversion, and as exact, because the digits fit a float.
    """
    characters = texts.view(np.uint8).reshape(len(texts), -1).T.copy()
    is_negative = characters[0] == ord("-")
    mantissa = np.zeros(len(texts))
    digit_counts, decimal_counts, point_counts, other_counts = np.zeros((4, len(texts)), np.uint8)
    for column in characters:
        digits = column - np.uint8(ord("0"))
        is_digit = digits < 10
        is_point = column == ord(".")
        mantissa *= is_digit * np.uint8(9) + np.uint8(1)
        mantissa += digits * is_digit
        digit_counts += is_digit
        decimal_counts += is_digit & (point_counts > 0)
        point_counts += is_point
        other_counts += ~(is_digit | is_point) & (column > 0)
    is_number = (other_counts == is_negative) & (point_counts <= 1)
    is_number &= (digit_counts > 0) & (digit_counts <= _MAX_EXACT_DIGITS)
    mantissa /= _POWERS_OF_TEN[np.minimum(decimal_counts, _MAX_EXACT_DIGITS)]
    np.negative(mantissa, out=mantissa, where=is_negative)
    mantissa[~is_number] = np.nan
    return mantissa, is_number | (characters[0] == 0)


def _read_value(match: re.Match[str], characters: AnyArray) -> FloatArray:
    """Return the value of each row of `characters`, whose digit pattern gave `match`."""
    groups = match.groupdict()
    value = np.zeros(len(characters))
    for name, divisor in (("whole", 1), ("degrees", 1), ("minutes", 60), ("seconds", 3600)):
        if not groups.get(name):
            continue
        start = len(match.string[: match.start(name)].encode(errors="surrogateescape"))
        pattern = groups[name].encode()
        decimal_index = max(pattern.rfind(b"."), pattern.rfind(b","))
        if decimal_index >= 0 and pattern.count(pattern[decimal_index]) > 1:
            decimal_index = -1  # It is a thousands separator.
        kept_index = [
            index
            for index, byte in enumerate(pattern)
            if byte in b"0eE+-" or index == decimal_index
        ]
        digits = np.ascontiguousarray(characters[:, start + np.array(kept_index)])
        digits[digits == ord(",")] = ord(".")
        part = digits.view(f"S{len(kept_index)}").ravel().astype(float)
        value += part if divisor == 1 else np.where(part <= 60, part / divisor, np.nan)
    hemisphere = (groups["prefix"] or groups["suffix"] or "").upper()
    return -value if groups["sign"] in ("-", "−") or hemisphere in ("S", "W") else value
