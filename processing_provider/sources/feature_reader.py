"""Read any QGIS feature source into columns, one feature at a time."""

from __future__ import annotations

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsFeature, QgsFeatureRequest, QgsField, QgsProcessingFeatureSource
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt, QTime, QVariant

from ...algorithms.arrays.types import AnyArray
from .batch import ColumnBatch, ReadRequest
from .date_times import PackedDateTimes, format_date_times

_INTEGER_TYPES = (
    QMetaType.Type.Int,
    QMetaType.Type.UInt,
    QMetaType.Type.LongLong,
    QMetaType.Type.ULongLong,
)
_ISO_FORMAT = Qt.DateFormat.ISODateWithMs
_BATCH_SIZE = 8000


def iter_source_features(source: QgsProcessingFeatureSource, request: QgsFeatureRequest) -> Any:
    """Return an iterator over `source` that includes invalid geometries.

    The tools skip and count those themselves.
    """
    return source.getFeatures(request, Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)


def is_read_in_native_type(field: QgsField) -> bool:
    """Return whether the values of `field` keep their type instead of being converted to text."""
    return field.type() in (*_INTEGER_TYPES, QMetaType.Type.Double, QMetaType.Type.QString)


def read_feature_batches(
    source: QgsProcessingFeatureSource,
    request: ReadRequest,
    cached_features: list[QgsFeature] | None = None,
) -> Iterator[ColumnBatch]:
    """Yield the columns of `request` in batches, from `cached_features` if set, else from `source`."""
    fields = source.fields()
    field_indices = [fields.lookupField(name) for name in request.field_names]
    features = (
        _iter_reused_feature(source, field_indices, request.needs_geometry)
        if cached_features is None
        else iter(cached_features)
    )
    while True:
        feature_ids: list[int] = []
        geometries = []
        collectors: list[Any] = [
            PackedDateTimes() if fields.at(index).type() == QMetaType.Type.QDateTime else []
            for index in field_indices
        ]
        appenders = [
            (collector.append, index)
            for collector, index in zip(collectors, field_indices, strict=True)
        ]
        for feature in islice(features, _BATCH_SIZE):
            feature_ids.append(feature.id())
            for append, index in appenders:
                append(feature[index])
            if request.needs_geometry:
                geometries.append(feature.geometry().asWkb().data())
        if not feature_ids:
            return
        columns = {
            name: _build_column(collector, fields.at(index))
            for name, collector, index in zip(
                request.field_names, collectors, field_indices, strict=True
            )
        }
        yield ColumnBatch(
            np.array(feature_ids, dtype=np.int64),
            columns,
            np.array(geometries, dtype=object) if request.needs_geometry else None,
        )


def _iter_reused_feature(
    source: QgsProcessingFeatureSource, field_indices: list[int], needs_geometry: bool
) -> Iterator[QgsFeature]:
    """Yield one `QgsFeature` that is overwritten for each row, which is faster than allocating."""
    query = QgsFeatureRequest().setSubsetOfAttributes(field_indices)
    if not needs_geometry:
        query.setFlags(query.flags() | Qgis.FeatureRequestFlag.NoGeometry)
    iterator = iter_source_features(source, query)
    feature = QgsFeature()
    while iterator.nextFeature(feature):
        yield feature


def _build_column(values: list[Any] | PackedDateTimes, field: QgsField) -> AnyArray:
    """Return the `values` of `field` as an array that is masked where they are NULL."""
    if isinstance(values, PackedDateTimes):
        return _build_date_time_column(values)
    # NULL is a QVariant in QGIS 3 and None in QGIS 4.
    value_types = set(map(type, values))
    is_null = np.zeros(len(values), dtype=bool)
    is_number = field.type() in (*_INTEGER_TYPES, QMetaType.Type.Double)
    if value_types & {type(None), QVariant}:
        is_null[:] = [value is None or type(value) is QVariant for value in values]
        fill_value = 0 if is_number else ""
        values = [
            fill_value if is_value_null else value
            for value, is_value_null in zip(values, is_null.tolist(), strict=True)
        ]
    if is_number:
        numbers = np.array(values, np.int64 if field.type() in _INTEGER_TYPES else float)
        return np.ma.masked_array(numbers, is_null)
    texts = values if value_types == {str} else list(map(format_attribute_value, values))
    is_boolean = field.type() == QMetaType.Type.Bool
    return np.ma.masked_array(np.array(texts, dtype=bytes if is_boolean else object), is_null)


def _build_date_time_column(values: PackedDateTimes) -> AnyArray:
    """Return a date-time column, or ISO 8601 text if a value other than NULL does not fit one."""
    column = values.build_column()
    texts = {
        index: format_attribute_value(value)
        for index, value in values.unconverted.items()
        if value is not None and type(value) is not QVariant
    }
    if texts:
        decoded = np.char.decode(np.ma.filled(format_date_times(column), b""))
        column = np.ma.masked_array(decoded.astype(object), np.ma.getmaskarray(column))
        column[list(texts)] = list(texts.values())
    return column


def format_attribute_value(value: Any) -> str:
    """Return `value` as text. A date-time without a UTC offset gets none, in any system time zone."""
    if isinstance(value, QDateTime):
        # A time that does not exist in the system time zone is invalid, but has a date and a time.
        return (
            value.toString(_ISO_FORMAT)
            or f"{format_attribute_value(value.date())}T{format_attribute_value(value.time())}"
        )
    if isinstance(value, (dict, list)):  # The GeoJSON driver parses strings that contain JSON.
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.toString(_ISO_FORMAT) if isinstance(value, (QDate, QTime)) else str(value)
