"""Output layers, built from columns and geometries, that can be read as features or as chunks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, repeat
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsGeometry,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType

from ...algorithms.arrays.operations import find_unique_values
from ...algorithms.arrays.types import AnyArray, IndexArray
from ...algorithms.progress import iter_slices
from ..geo import wkb
from ..sources.iso8601 import UNIX_EPOCH_JULIAN_DAY
from ..sources.source_features import SourceFeatures
from .crs_adapter import OutputGeometries

WRITE_BATCH_SIZE = 5000
"""The number of features that are created and written at a time."""
RESERVED_FIELD_NAMES = {"fid", "ogc_fid", "geom", "geometry", "wkt"}
"""Names that some formats interpret as the primary key or the geometry column."""
_FIELD_TYPES_BY_DTYPE_KIND = {
    "i": QMetaType.Type.LongLong,
    "u": QMetaType.Type.LongLong,
    "f": QMetaType.Type.Double,
    "b": QMetaType.Type.Bool,
}


@dataclass(frozen=True)
class TypedColumn:
    """A column that is written in the type of an input field."""

    values: AnyArray | Sequence[Any]
    """One value per row."""
    field: QgsField
    """The input field whose type is used."""


type OutputColumn = AnyArray | Sequence[str] | TypedColumn
"""An array is written by its dtype, with NULL for NaN, NaT and masked values. A list is text."""


@dataclass(frozen=True)
class OutputChunk:
    """Consecutive rows of an output layer, in columnar form."""

    columns: list[Any]
    """An array or a list for each field."""
    geometries: OutputGeometries | None
    """The geometries of the rows; None for a table without geometry."""


@dataclass(frozen=True)
class OutputLayer:
    """A layer that is ready to be written."""

    fields: QgsFields
    """The field definitions."""
    wkb_type: Qgis.WkbType
    """The geometry type."""
    crs: QgsCoordinateReferenceSystem
    """The CRS of the geometries."""
    n_features: int
    """The number of features."""
    features: Iterator[QgsFeature]
    """The features, which are created lazily and can be iterated once."""
    copied_field_indices: range = range(0)
    """The indices of the fields that are copied from the input."""
    iter_chunks: Callable[[], Iterator[OutputChunk]] | None = None
    """Yields the same rows as columns. It may raise `FastPathUnavailableError` at any chunk."""

    def iter_feature_batches(self) -> Iterator[list[QgsFeature]]:
        """Yield the features in lists of at most `WRITE_BATCH_SIZE`."""
        while batch := list(islice(self.features, WRITE_BATCH_SIZE)):
            yield batch


def build_output_layer(
    columns: dict[str, OutputColumn],
    geometries: OutputGeometries | None,
    copied_columns: dict[str, OutputColumn],
    field_comments: dict[str, str],
) -> OutputLayer:
    """Return a layer of new features.

    Parameters
    ----------
    columns
        The result's columns, by field name.
    geometries
        The geometries, or None for a table.
    copied_columns
        Columns from the input, which follow `columns` and are renamed if a name conflicts.
    field_comments
        The comments of the fields, by field name.
    """
    copied_field_indices = range(len(columns), len(columns) + len(copied_columns))
    copied_names = _resolve_name_conflicts(copied_columns, columns, keep_fid=False)
    columns = {**columns, **dict(zip(copied_names, copied_columns.values(), strict=True))}
    fields = _create_fields(columns, field_comments)
    row_count = len(_get_values(next(iter(columns.values()))))
    return OutputLayer(
        fields,
        Qgis.WkbType(wkb.get_wkb_type_code(geometries.flat_type, geometries.vertices))
        if geometries
        else Qgis.WkbType.NoGeometry,
        geometries.crs if geometries else QgsCoordinateReferenceSystem(),
        row_count,
        _iter_new_features(_iter_rows(columns, row_count), geometries),
        copied_field_indices,
        lambda: iter([OutputChunk(list(map(_get_values, columns.values())), geometries)]),
    )


def build_extended_input_layer(
    source_features: SourceFeatures, row_index: IndexArray, columns: dict[str, OutputColumn]
) -> OutputLayer:
    """Return a copy of the input rows at `row_index`, in input order, with `columns` appended.

    `row_index` may contain duplicates. Each of `columns` has one value per element of `row_index`.
    """
    source = source_features.source
    input_names = source.feature_source.fields().names()
    keep_fid = source.has_unique_fid and len(find_unique_values(row_index)) == len(row_index)
    output_names = _resolve_name_conflicts(input_names, columns, keep_fid)
    copied_columns = {
        output_name: TypedColumn([], source_features.get_field(input_name))
        for output_name, input_name in zip(output_names, input_names, strict=True)
    }
    return OutputLayer(
        _create_fields({**copied_columns, **columns}, {}),
        source.feature_source.wkbType(),
        source.feature_source.sourceCrs(),
        len(row_index),
        _iter_extended_features(source_features, row_index, columns),
        copied_field_indices=range(len(input_names)),
        iter_chunks=partial(_iter_extended_chunks, source_features, row_index, columns),
    )


def _iter_extended_chunks(
    source_features: SourceFeatures, row_index: IndexArray, columns: dict[str, OutputColumn]
) -> Iterator[OutputChunk]:
    """Yield the input points at `row_index` as chunks, with `columns` appended."""
    arrays = [np.asanyarray(_get_values(column)) for column in columns.values()]
    crs = source_features.source.feature_source.sourceCrs()
    for input_columns, vertices, batch_index in source_features.iter_column_batches(row_index):
        yield OutputChunk(
            [*input_columns, *(array[batch_index] for array in arrays)],
            OutputGeometries(wkb.WKB_POINT, vertices, crs),
        )


def _iter_extended_features(
    source_features: SourceFeatures, row_index: IndexArray, columns: dict[str, OutputColumn]
) -> Iterator[QgsFeature]:
    """Yield the input features at `row_index`, with the values of `columns` appended."""
    input_field_count = len(source_features.source.feature_source.fields())
    arrays = [np.asanyarray(_get_values(column)) for column in columns.values()]
    batches = source_features.iter_feature_batches(row_index, QgsFeatureRequest())
    for features, batch_index in batches:
        added_rows = zip(*(_to_python_values(array[batch_index]) for array in arrays), strict=True)
        for feature, added_values in zip(features, added_rows, strict=False):
            feature.resizeAttributes(input_field_count + len(added_values))
            for index, value in enumerate(added_values, input_field_count):
                feature[index] = value
            yield feature


def _resolve_name_conflicts(
    input_names: Iterable[str], result_names: Iterable[str], keep_fid: bool
) -> list[str]:
    """Return `input_names`, prefixed where they repeat or match a result name or a reserved name.

    Case is ignored. With `keep_fid`, "fid" is not reserved, so it remains the primary key.
    """
    input_names = list(input_names)
    reserved_names = RESERVED_FIELD_NAMES - ({"fid"} if keep_fid else set())
    used_names = {name.lower() for name in result_names} | reserved_names
    output_names: list[str] = []
    for name in input_names:
        if name.lower() in used_names:
            name = _make_unique_name(name, [*used_names, *input_names, *output_names])
        output_names.append(name)
        used_names.add(name.lower())
    return output_names


def _make_unique_name(name: str, used_names: Iterable[str]) -> str:
    """Prefix `name` with "input_" until it differs from all `used_names`, ignoring case."""
    lowercase_names = {used_name.lower() for used_name in used_names}
    while name.lower() in lowercase_names:
        name = f"input_{name}"
    return name


def _create_fields(columns: dict[str, OutputColumn], comments: dict[str, str]) -> QgsFields:
    """Return the field definitions of `columns`, with `comments` by field name."""
    fields = QgsFields()
    for name, column in columns.items():
        field = _create_field(name, column)
        field.setComment(comments.get(field.name(), ""))
        fields.append(field)
    return fields


def _create_field(name: str, column: OutputColumn) -> QgsField:
    """Return a field whose type can hold the values of `column`."""
    if isinstance(column, TypedColumn):
        # With the input's length and precision, a writer would truncate and round the values.
        return QgsField(name, column.field.type(), subType=column.field.subType())
    dtype = column.dtype if isinstance(column, np.ndarray) else np.dtype(object)
    if dtype.kind == "M":
        is_date = dtype == "M8[D]"
        return QgsField(name, QMetaType.Type.QDate if is_date else QMetaType.Type.QDateTime)
    return QgsField(name, _FIELD_TYPES_BY_DTYPE_KIND.get(dtype.kind, QMetaType.Type.QString))


def _get_values(column: OutputColumn) -> Any:
    """Return the array or sequence that holds the values of `column`."""
    return column.values if isinstance(column, TypedColumn) else column


def _iter_rows(columns: dict[str, OutputColumn], row_count: int) -> Iterator[tuple[Any, ...]]:
    """Yield the attribute values of each row, converting one batch at a time."""
    for batch in iter_slices(row_count, WRITE_BATCH_SIZE):
        yield from zip(
            *(_to_python_values(_get_values(column)[batch]) for column in columns.values()),
            strict=True,
        )


def _to_python_values(values: Any) -> Sequence[Any]:
    """Convert an array to Python and Qt values, because a sink silently rejects numpy scalars.

    Date-times must have millisecond resolution, and are returned in UTC.
    """
    if not isinstance(values, np.ndarray):
        return values
    if values.dtype.kind == "M":
        ticks = np.ma.masked_array(values.astype(np.int64), np.isnat(values)).tolist()
        if values.dtype == "M8[D]":
            return [
                None if day is None else QDate.fromJulianDay(day + UNIX_EPOCH_JULIAN_DAY)
                for day in ticks
            ]
        add_to_epoch = QDateTime.fromMSecsSinceEpoch(0).toUTC().addMSecs
        return [None if time_ms is None else add_to_epoch(time_ms) for time_ms in ticks]
    return (np.ma.masked_invalid(values) if values.dtype.kind == "f" else values).tolist()


def _iter_new_features(
    rows: Iterator[tuple[Any, ...]], geometries: OutputGeometries | None
) -> Iterator[QgsFeature]:
    """Yield a feature for each of `rows`, with its geometry if it has one."""
    encoded_geometries = geometries.iter_wkb() if geometries else repeat(b"")
    for row, encoded_geometry in zip(rows, encoded_geometries, strict=False):
        feature = QgsFeature()
        feature.setAttributes(list(row))
        if encoded_geometry:
            geometry = QgsGeometry()
            geometry.fromWkb(encoded_geometry)
            feature.setGeometry(geometry)
        yield feature
