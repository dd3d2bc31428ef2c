"""Inference of a field's type from its text, for the fields that are copied to the output."""

from __future__ import annotations

import re

import numpy as np

from ...algorithms.arrays.operations import sample_stratified_indices
from ...algorithms.arrays.types import AnyArray, BoolArray
from ...algorithms.column_detection.values import is_missing_text, parse_numbers
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.timestamps.text_columns import group_by_digit_pattern

_INTEGER_PATTERN = re.compile(rb" *-?0{1,18} *")
_DECIMAL_PATTERN = re.compile(rb" *-?(0{1,15}|0*[.,]0+)([eE][+-]?0+)? *")
"""These match digit patterns, in which every digit is replaced by 0."""
_MAX_EXACT_DIGITS = 15
"""Longer integers cannot be parsed as floats."""
_SAMPLE_SIZE = 100


def infer_field_type(texts: AnyArray, allow_decimals: bool) -> AnyArray:
    """Return `texts` as masked integers or floats if all are numbers, and else unchanged.

    Numbers such as 007, whose leading zeros a number would lose, remain text. So do decimals
    unless `allow_decimals` is true, because the ids 150.1 and 150.10 differ.
    """
    sample = texts[sample_stratified_indices(len(texts), _SAMPLE_SIZE)]
    if not (texts.dtype.kind == "S" and _find_number_type(sample)):
        return texts
    dtype, is_missing = _find_number_type(texts) or (None, np.ones(0, dtype=bool))
    if is_missing.all() or (dtype is float and not allow_decimals):
        return texts
    present_texts = texts[~is_missing] if is_missing.any() else texts
    numbers = np.zeros(len(texts), dtype)
    numbers[~is_missing] = (
        parse_numbers(present_texts)
        if dtype is float or texts.itemsize <= _MAX_EXACT_DIGITS
        else present_texts.astype(np.int64)
    )
    return np.ma.masked_array(numbers, is_missing)


def decode_texts(values: AnyArray) -> AnyArray:
    """Return a text column as Python strings that are masked where blank, and any other unchanged."""
    if values.dtype.kind not in "OS":
        return values
    labels, codes = encode_ids(values)
    return np.ma.masked_array(np.append(labels, "")[codes], codes < 0)


def _find_number_type(texts: AnyArray) -> tuple[type, BoolArray] | None:
    """Return the type that holds all `texts` and a mask of the missing ones, or None if none does."""
    digits, groups = group_by_digit_pattern(texts)
    dtype: type = np.int64
    is_missing = np.zeros(len(texts), dtype=bool)
    for pattern, row_index in groups:
        if is_missing_text(pattern.decode()):
            is_missing[row_index] = True
            continue
        if not _INTEGER_PATTERN.fullmatch(pattern):
            if not _DECIMAL_PATTERN.fullmatch(pattern):
                return None
            dtype = float
        elif pattern.count(b"0") > 1 and not digits[row_index, pattern.index(b"0")].all():
            return None
    return dtype, is_missing
