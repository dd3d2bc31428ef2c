"""All rows of a layer, as columns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

import numpy as np
from qgis.core import Qgis

from ...algorithms.arrays.types import AnyArray, BoolArray, FloatArray, IndexArray, LabelArray
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.data.quality import mark_false_values
from ...algorithms.progress import ProgressCallback, discard_progress
from ...algorithms.timestamps.parsing import ParsedTimes
from ...algorithms.timestamps.patterns import split_format_at_hour
from ...algorithms.timestamps.time_zones import UTC
from ..geo import wkb
from . import daylight_saving
from .batch import ColumnBatch, ReadRequest
from .date_times import format_date_times, parse_layer_time_column
from .dropped_lines import DroppedLines


@dataclass(frozen=True)
class LayerRows:
    """The requested fields and geometries of a layer, as columns of shape (n_rows,)."""

    feature_ids: IndexArray
    """The feature id of each row."""
    columns: dict[str, AnyArray]
    """Values by field name, masked where NULL. Date-times in `value_fields` are ISO 8601 text."""
    vertices: wkb.Vertices
    """The geometries; empty if they were not requested."""
    lossless_fields: set[str]
    """Fields that are in `ColumnBatch.lossless_fields` of every batch."""
    restored_fields: set[str] = field(default_factory=set)
    """Fields that hold the file's original text, because QGIS's values would lose information."""
    date_typed_fields: set[str] = field(default_factory=set)
    """Fields of a date or date-time type, which are in ISO order regardless of the user's format."""
    qt_date_time_fields: set[str] = field(default_factory=set)
    """Fields that were read through `QDateTime`."""
    dropped_lines: DroppedLines = field(default_factory=DroppedLines)
    """The lines of a delimited-text file that QGIS omits from the layer."""

    @classmethod
    def from_batches(
        cls,
        batches: Iterator[ColumnBatch],
        request: ReadRequest,
        geometry_type: Qgis.GeometryType,
        n_expected_rows: int,
        progress: ProgressCallback,
    ) -> LayerRows:
        """Concatenate `batches`. Each polygon is reduced to one interior point.

        `n_expected_rows` is used only to report progress.
        """
        decode = {
            Qgis.GeometryType.Line: wkb.decode_lines,
            Qgis.GeometryType.Polygon: wkb.decode_interior_points,
        }.get(geometry_type, wkb.decode_points)
        id_batches: list[IndexArray] = [np.zeros(0, dtype=np.int64)]
        vertex_batches = []
        n_rows_read = 0
        column_batches: dict[str, list[AnyArray]] = {name: [] for name in request.field_names}
        lossless_fields = set(request.field_names)
        for batch in batches:
            id_batches.append(batch.feature_ids)
            for name, parts in column_batches.items():
                column = batch.columns[name]
                parts.append(format_date_times(column) if name in request.value_fields else column)
            if batch.geometries is not None:
                vertex_batches.append(batch.decode_vertices(decode))
            lossless_fields &= batch.lossless_fields
            n_rows_read += len(batch.feature_ids)
            progress(min(n_rows_read / max(n_expected_rows, 1), 1))
        vertices = _concatenate_vertices(vertex_batches or [decode(np.zeros(0, dtype=object))])
        vertex_batches.clear()
        columns = {}
        for name in request.field_names:
            progress(1)
            columns[name] = _concatenate_masked(column_batches.pop(name))
        return cls(np.concatenate(id_batches), columns, vertices, lossless_fields)

    def __len__(self) -> int:
        return len(self.feature_ids)

    def starts_with(self, prefix: LayerRows) -> bool:
        """Return whether these rows equal `prefix`, apart from rows that were appended."""
        pairs: list[tuple[AnyArray, AnyArray]] = [(self.feature_ids, prefix.feature_ids)]
        pairs += [(self.columns[name], column) for name, column in prefix.columns.items()]
        pairs += [(self.vertices.x, prefix.vertices.x), (self.vertices.y, prefix.vertices.y)]
        return all(
            _are_columns_equal(column[: len(expected)], expected) for column, expected in pairs
        )

    def get_labels(self, name: str) -> LabelArray:
        """Return the column `name` as Python values, with None where it is NULL or blank.

        All values are None if `name` is empty.
        """
        if not name:
            return np.full(len(self), None)
        labels, codes = encode_ids(self.columns[name])
        return np.append(labels.astype(object), [None])[codes]

    def mark_false_values(self, name: str) -> BoolArray:
        """Return a mask of the rows in which the column `name` is false. NULL is not false.

        This includes the representations of false in formats that have no boolean type.
        """
        labels, codes = encode_ids(self.columns[name])
        return mark_false_values(labels.tolist(), codes)

    def get_numbers(self, name: str) -> FloatArray:
        """Return the column `name` as floats, with NaN where it is NULL."""
        column = self.columns[name]
        if column.dtype.kind not in "if":
            column = np.ma.masked_array(self.get_labels(name))
        return np.ma.filled(column.astype(float), np.nan)

    def concatenate_columns(self, *names: str) -> AnyArray:
        """Concatenate the columns `names`, as text if only some of them are numeric."""
        columns = [self.columns[name] for name in names]
        if len({column.dtype.kind in "if" for column in columns}) > 1:
            columns = [_convert_to_strings(column) for column in columns]
        return _concatenate_masked(columns)

    def parse_time_fields(
        self,
        *names: str,
        time_of_day_field: str = "",
        time_format: str = "",
        time_zone: tzinfo = UTC,
        allow_relative_times: bool = False,
        progress: ProgressCallback = discard_progress,
    ) -> ParsedTimes:
        """Parse the concatenated columns `names`, so that all use the same order of day and month.

        `time_of_day_field` names a separate column with the time of day. The other parameters are
        those of `parse_times`. Times that Qt may have shifted become NaN and are marked as
        ambiguous.
        """
        values = self.concatenate_columns(*names)
        if self.date_typed_fields.issuperset(names):
            time_format = _adapt_format_to_date_field(
                time_format, has_time_of_day=bool(time_of_day_field)
            )
        times = parse_layer_time_column(
            values,
            time_of_day=self.columns.get(time_of_day_field),
            time_format=time_format,
            time_zone=time_zone,
            allow_relative_times=allow_relative_times,
            progress=progress,
        )
        if self.qt_date_time_fields.intersection(names):
            is_shifted = daylight_saving.mark_possibly_shifted_times(values, time_zone)
            times.unix_time[is_shifted] = np.nan
            times.is_ambiguous[is_shifted] = True
            if times.repeated is not None:
                times = replace(
                    times,
                    repeated=times.repeated.select_rows(~is_shifted[times.repeated.row_index]),
                )
        return times


def _are_columns_equal(first: AnyArray, second: AnyArray) -> bool:
    """Return whether two columns are equal. Either may hold text as bytes or as objects."""
    if {first.dtype.kind, second.dtype.kind} in ({"O", "S"}, {"O", "V"}):
        first = _convert_to_strings(first)
        second = _convert_to_strings(second)
    is_null = np.ma.getmaskarray(first)
    if not np.array_equal(is_null, np.ma.getmaskarray(second)):
        return False
    first = np.ma.getdata(first)[~is_null]
    second = np.ma.getdata(second)[~is_null]
    return np.array_equal(first, second, equal_nan=first.dtype.kind == second.dtype.kind == "f")


def _adapt_format_to_date_field(time_format: str, has_time_of_day: bool) -> str:
    """Return the equivalent of `time_format` for a field that QGIS has converted to dates.

    QGIS always reads 2024-05-03 as 3 May, even if `time_format` puts the day before the month.
    """
    is_day_before_month = re.match(r"\s*(%Y.%d.%m|yyyy.dd?.M)", time_format)
    date_format = "%Y-%d-%m" if is_day_before_month else "%Y-%m-%d"
    if has_time_of_day and "%" in time_format:
        return f"{date_format} {split_format_at_hour(time_format)[1]}"
    return date_format if is_day_before_month else ""


def _convert_to_strings(column: AnyArray) -> AnyArray:
    """Return `column` as a masked object array of strings."""
    data = np.ma.getdata(format_date_times(column))
    if data.dtype.kind != "O":
        data = (np.char.decode(data) if data.dtype.kind == "S" else data.astype(str)).astype(object)
    return np.ma.masked_array(data, np.ma.getmaskarray(column))


def _concatenate_masked(parts: list[AnyArray]) -> AnyArray:
    """Concatenate the masked arrays `parts`, as text if their dtypes are incompatible."""
    if len(parts) == 1:
        return parts[0]
    dtype_kinds = {part.dtype.kind for part in parts}
    # GDAL returns each batch of text as bytes or as objects, depending on the text lengths.
    if len(dtype_kinds) > 1 and dtype_kinds != {"i", "f"}:
        parts = [_convert_to_strings(part) for part in parts]
    return np.ma.concatenate(parts) if parts else np.ma.zeros(0, dtype=np.int64)


def _concatenate_vertices(parts: list[wkb.Vertices]) -> wkb.Vertices:
    """Concatenate `parts`, with NaN for an axis that only some of them have."""

    def concatenate_attribute(name: str) -> Any:
        if all(getattr(part, name) is None for part in parts):
            return None
        return np.concatenate(
            [
                np.full(len(part.x), np.nan) if getattr(part, name) is None else getattr(part, name)
                for part in parts
            ]
        )

    return wkb.Vertices(*map(concatenate_attribute, ("x", "y", "z", "m", "vertex_counts")))
