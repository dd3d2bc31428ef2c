"""Split delimited text into columns, and convert them as QGIS's delimited-text provider does."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.arrays.operations import factorize
from ...algorithms.arrays.types import AnyArray, FloatArray, IndexArray
from . import iso8601
from .batch import FastPathUnavailableError
from .date_times import pack_date_times

_QUOTE = ord('"')
_LINE_FEED = ord("\n")
_CARRIAGE_RETURN = ord("\r")
_UNSUPPORTED_BYTES = b"\0\x1c\x1d\x1e\x1f"
"""NUL, which numpy uses as padding, and the separators that only numpy treats as whitespace."""
_MAX_TABLE_BYTES = 100_000_000
"""Maximum size of one chunk's table of fixed-width cells."""
_WIDTH_MARGIN_BYTES = 8
"""Added to the widest sampled cell to estimate the width of its column."""
_WIDTH_SAMPLE_SIZE = 200
_FieldType = QMetaType.Type
_ISO_SLICE_BY_TYPE = {
    _FieldType.QDate: iso8601.ISO_DATE_SLICE,
    _FieldType.QTime: iso8601.ISO_TIME_SLICE,
}
_BOOLEAN_LITERALS = {
    **dict.fromkeys((b"true", b"t", b"yes", b"1"), b"True"),
    **dict.fromkeys((b"false", b"f", b"no", b"0"), b"False"),
}
_NUMBER_CHARACTERS = b"0123456789+-.eE \0"
_MAX_FIXED_WIDTH_BYTES = 64
"""Wider text columns are stored as Python strings, which need no padding."""

# Latin-1 maps each byte to one character, so UTF-8 text passes through unchanged.
_load_table = partial(np.loadtxt, quotechar='"', comments=None, ndmin=1, encoding="latin-1")


@dataclass(frozen=True)
class CsvCells:
    """Selected columns of a chunk of delimited text, without its blank lines."""

    columns: dict[int, AnyArray]
    """Unquoted UTF-8 bytes or finite floats of shape (n_rows,), by column index."""
    n_columns: int
    """Number of cells in each row."""
    line_index: IndexArray
    """Zero-based line of each row in the chunk, of shape (n_rows,)."""
    n_lines: int
    """Number of lines in the chunk, including blank lines."""

    @classmethod
    def from_bytes(
        cls,
        text: bytes,
        delimiter: bytes,
        text_indices: Collection[int] = (),
        float_indices: Collection[int] = (),
    ) -> CsvCells:
        """Split `text`, which must end in a line feed, with `numpy.loadtxt`.

        The columns in `text_indices` are returned as bytes. Those only in `float_indices` are
        returned as floats if all their cells are finite numbers, and otherwise as bytes.
        Raise `FastPathUnavailableError` if the rows differ in length, a row spans several lines, or
        QGIS might split `text` differently.
        """
        _validate_syntax(text, delimiter)
        separator = delimiter.decode()
        lines = text.decode("latin-1").split("\n")[:-1]
        n_lines = len(lines)
        blank_characters = separator + "\r"
        line_index = np.arange(n_lines)
        if re.search(b"\n[\r\n%s]" % re.escape(delimiter), b"\n" + text):
            line_index = np.flatnonzero([bool(line.lstrip(blank_characters)) for line in lines])
        if not len(line_index):
            return cls({}, 0, line_index, n_lines)
        if len(line_index) < n_lines:
            lines = [lines[index] for index in line_index.tolist()]
        try:
            sample = _load_table(
                lines[:: len(lines) // _WIDTH_SAMPLE_SIZE + 1], bytes, delimiter=separator, ndmin=2
            )
        except ValueError:
            raise FastPathUnavailableError from None
        widths = np.char.str_len(sample).max(axis=0) + _WIDTH_MARGIN_BYTES
        n_columns = len(widths)
        indices = {*text_indices, *float_indices}
        if max(indices, default=0) >= n_columns:
            raise FastPathUnavailableError
        estimated = {index: f"S{widths[index]}" for index in indices}
        floats = {index: "f8" for index in float_indices if index not in text_indices}
        for dtypes in (estimated | floats, estimated) if floats else (estimated,):
            with suppress(FastPathUnavailableError):
                columns = _load_columns(lines, separator, n_columns, dtypes)
                return cls(columns, n_columns, line_index, n_lines)
        widest = dict.fromkeys(indices, f"S{max(map(len, lines)) + 1}")
        columns = _load_columns(lines, separator, n_columns, widest)
        return cls(columns, n_columns, line_index, n_lines)


def _validate_syntax(text: bytes, delimiter: bytes) -> None:
    """Raise `FastPathUnavailableError` if numpy and QGIS might split `text` differently.

    Each quote must open or close a whole cell on one line, or be half of an escaped quote.
    """
    has_bare_carriage_return = b"\r" in text and text.count(b"\r") != text.count(b"\r\n")
    if has_bare_carriage_return or any(byte in text for byte in _UNSUPPORTED_BYTES):
        raise FastPathUnavailableError
    if _QUOTE not in text:
        return
    buffer = np.frombuffer(text, np.uint8)
    quote_offsets = np.flatnonzero(buffer == _QUOTE)
    outer_bytes = np.append(buffer[quote_offsets[::2] - 1], buffer[quote_offsets[1::2] + 1])
    is_boundary = np.isin(outer_bytes, (delimiter[0], _QUOTE, _LINE_FEED, _CARRIAGE_RETURN))
    n_quotes_before_line_end = quote_offsets.searchsorted(np.flatnonzero(buffer == _LINE_FEED))
    if not is_boundary.all() or (n_quotes_before_line_end % 2).any():
        raise FastPathUnavailableError


def _load_columns(
    lines: list[str], delimiter: str, n_columns: int, dtypes: dict[int, str]
) -> dict[int, AnyArray]:
    """Return the columns whose indices are the keys of `dtypes`.

    Raise `FastPathUnavailableError` if a row does not have `n_columns` cells, a cell does not fit its
    dtype, or the table would exceed `_MAX_TABLE_BYTES`.
    """
    # `usecols` would disable the check of each row's length, so other columns get one byte.
    row_dtype = np.dtype([(str(index), dtypes.get(index, "S1")) for index in range(n_columns)])
    if row_dtype.itemsize * len(lines) > _MAX_TABLE_BYTES:
        raise FastPathUnavailableError
    try:
        table: AnyArray = _load_table(lines, row_dtype, delimiter=delimiter, max_rows=len(lines))
    except ValueError:
        raise FastPathUnavailableError from None
    columns = {}
    for index in dtypes:
        column = table[str(index)]
        if column.dtype.kind == "f":
            if not np.isfinite(column).all():
                raise FastPathUnavailableError
            columns[index] = column.copy()
        else:
            width = np.char.str_len(column).max()
            if width == column.itemsize:  # `loadtxt` may have truncated a cell.
                raise FastPathUnavailableError
            columns[index] = column.astype(f"S{max(width, 1)}")
    return columns


def parse_typed_column(
    texts: AnyArray, field_type: QMetaType.Type, decimal_point: bytes
) -> AnyArray:
    """Convert the bytes `texts` to `field_type`, masked where a cell is empty.

    Raise `FastPathUnavailableError` if QGIS might convert a cell differently.
    """
    is_empty = texts == b""
    values = _parse_non_empty_cells(
        texts[~is_empty] if is_empty.any() else texts, field_type, decimal_point
    )
    if not is_empty.any():
        return np.ma.masked_array(values, is_empty)
    column = np.zeros(len(texts), values.dtype)
    if values.dtype.kind == "O":
        column[:] = ""
    column[~is_empty] = values
    return np.ma.masked_array(column, is_empty)


def _parse_non_empty_cells(
    texts: AnyArray, field_type: QMetaType.Type, decimal_point: bytes
) -> AnyArray:
    """Convert `texts`, none of which is empty, to `field_type`."""
    if field_type == _FieldType.QDateTime:
        return pack_date_times(*iso8601.parse_iso8601(texts))
    if field_type in _ISO_SLICE_BY_TYPE:
        return iso8601.normalize_iso8601(texts, _ISO_SLICE_BY_TYPE[field_type])
    if field_type == _FieldType.Double:
        return parse_numbers(_normalize_decimal_point(texts, decimal_point), float)
    if field_type in (_FieldType.Int, _FieldType.LongLong):
        integers = parse_numbers(texts, np.int64)
        if field_type == _FieldType.Int and (integers != integers.astype(np.int32)).any():
            raise FastPathUnavailableError
        return integers
    if field_type == _FieldType.Bool:
        labels, codes = factorize(texts)
        if not all(label.lower() in _BOOLEAN_LITERALS for label in labels.tolist()):
            raise FastPathUnavailableError
        return np.array(
            [_BOOLEAN_LITERALS[label.lower()] for label in labels.tolist()], dtype="S5"
        )[codes]
    if field_type != _FieldType.QString:
        raise FastPathUnavailableError
    if texts.itemsize > _MAX_FIXED_WIDTH_BYTES:
        return np.array([text.decode() for text in texts.tolist()], dtype=object)
    return texts


def parse_numbers(texts: AnyArray, dtype: type) -> AnyArray:
    """Convert `texts` to `dtype`. Raise `FastPathUnavailableError` unless all are finite decimal numbers."""
    if texts.tobytes().translate(None, _NUMBER_CHARACTERS):
        raise FastPathUnavailableError
    try:
        numbers: AnyArray = texts.astype(dtype)
    except (ValueError, OverflowError):
        raise FastPathUnavailableError from None
    if not np.isfinite(numbers).all():
        raise FastPathUnavailableError
    return numbers


def parse_coordinates(cells: AnyArray, decimal_point: bytes) -> FloatArray:
    """Convert `cells` to floats; NaN for a cell without digits, such as an empty cell or NA.

    A column that already holds floats is returned unchanged.
    """
    if cells.dtype.kind == "f":
        return cells
    cells = _normalize_decimal_point(cells, decimal_point)
    try:
        return parse_numbers(cells, float)
    except FastPathUnavailableError:
        characters = cells.view(np.uint8).reshape(len(cells), -1)
        has_digit = (characters - np.uint8(ord("0")) < 10).any(axis=1)
        coordinates = np.full(len(cells), np.nan)
        coordinates[has_digit] = parse_numbers(cells[has_digit], float)
        return coordinates


def _normalize_decimal_point(texts: AnyArray, decimal_point: bytes) -> AnyArray:
    """Return `texts` with each `decimal_point` replaced by a period."""
    return np.frombuffer(texts.tobytes().replace(decimal_point, b"."), texts.dtype)


def has_surrounding_whitespace(texts: AnyArray) -> bool:
    """Return whether any of `texts` starts or ends with Unicode whitespace."""
    return any(text != text.strip() for text in map(bytes.decode, set(texts.tolist())))


def has_only_canonical_integers(texts: AnyArray) -> bool:
    """Return whether no integer in `texts` has a sign, a leading zero or a space."""
    first_byte = texts.view(np.uint8)[:: texts.itemsize]
    return (
        bool(np.isin(texts[first_byte <= ord("0")], (b"0", b"")).all())
        and b" " not in texts.tobytes()
    )
