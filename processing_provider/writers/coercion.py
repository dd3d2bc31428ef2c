"""Coercion of an output to a file format: unsupported values become text, or raise an error."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from qgis.core import NULL, Qgis, QgsCoordinateReferenceSystem, QgsFeature, QgsField, QgsFields
from qgis.PyQt.QtCore import QDateTime, QMetaType, QTime

from ...algorithms.errors import TrackMinerError
from ..schema.output_layer import OutputLayer
from ..sources.feature_reader import format_attribute_value
from .formats import GEOPACKAGE, MEMORY, SHAPEFILE, SQLITE, FileFormat

_MAX_DATE_TIME_LENGTH = len("2024-03-20T23:05:00.000+08:00")
_FORMULA_PATTERN = re.compile(
    r"\s*(?:(?:of:)?=.|[-+@].*[(|!]|[-+](?![\d.]+[eE][-+]?\d+$).*[A-Za-z])", re.S
)
"""Text that a spreadsheet evaluates, including a sign before a name or a cell, as in `+A1`."""
_ID_FIELD_PATTERN = re.compile(r"(other_)?(object|trip|place)_.*|.*_place")
"""The names of the fields whose values must keep their leading and trailing spaces."""


def coerce_to_format(output: OutputLayer, file_format: FileFormat) -> OutputLayer:
    """Return `output` with fields and values that `file_format` stores without loss.

    A value that the format would alter raises `TrackMinerError` while the features are iterated.
    """
    if file_format.max_rows and output.n_features > file_format.max_rows:
        raise TrackMinerError(
            "This output has {count:,} rows, but {format} holds at most {max_count:,}. Save it as "
            "a GeoPackage or CSV.",
            count=output.n_features,
            format=file_format.name,
            max_count=file_format.max_rows,
        )
    fields = QgsFields()
    text_field_indices = []
    for index, field in enumerate(output.fields):
        if _is_unsupported_time_field(field, file_format, index in output.copied_field_indices):
            field = QgsField(field.name(), QMetaType.Type.QString, len=_MAX_DATE_TIME_LENGTH)
            text_field_indices.append(index)
        elif field.type() == QMetaType.Type.QVariantMap and file_format not in (GEOPACKAGE, MEMORY):
            field = QgsField(
                field.name(), QMetaType.Type.QString, len=file_format.max_text_bytes or 0
            )
            text_field_indices.append(index)
        elif field.type() == QMetaType.Type.QString and file_format is SHAPEFILE:
            field.setLength(file_format.max_text_bytes)
        elif field.type() == QMetaType.Type.LongLong and file_format.max_integer_digits:
            field.setLength(file_format.max_integer_digits)  # a wider field is read back as a float
        fields.append(field)
    if text_field_indices:
        features = _convert_values_to_text(output.features, text_field_indices)
        output = replace(output, features=features, iter_chunks=None)
    if file_format.needs_wkt_column and output.wkb_type != Qgis.WkbType.NoGeometry:
        fields.append(QgsField("WKT", QMetaType.Type.QString))
        output = replace(
            output,
            wkb_type=Qgis.WkbType.NoGeometry,
            crs=QgsCoordinateReferenceSystem(),
            features=_convert_geometries_to_wkt(output.features),
        )
    if file_format is SQLITE and output.wkb_type == Qgis.WkbType.NoGeometry:
        # In SQLite, GDAL lists only the tables that have a geometry column.
        output = replace(output, wkb_type=Qgis.WkbType.Unknown)
    if file_format.can_evaluate_formulas:
        for name in fields.names():
            _validate_text(name, name, file_format)
    if file_format.can_evaluate_formulas or file_format.max_integer_digits:
        output = replace(output, features=_validate_features(output.features, fields, file_format))
    return replace(output, fields=fields)


def _is_unsupported_time_field(field: QgsField, file_format: FileFormat, is_copied: bool) -> bool:
    """Return whether `field` holds times that `file_format` can store only as text.

    Computed date-times are in UTC. Those copied from the input may have any offset, or none.
    """
    if field.type() == QMetaType.Type.QDateTime:
        return not file_format.supports_date_times or (
            is_copied and not file_format.supports_utc_offsets
        )
    return field.type() == QMetaType.Type.QTime and file_format is not MEMORY


def _convert_values_to_text(
    features: Iterator[QgsFeature], field_indices: list[int]
) -> Iterator[QgsFeature]:
    """Yield `features` with the values at `field_indices` converted to text."""
    for feature in features:
        for index in field_indices:
            feature[index] = _format_value(feature[index])
        yield feature


def _format_value(value: Any) -> str | None:
    """Return a time as ISO 8601, NULL as None, and any other value as JSON."""
    if isinstance(value, (QDateTime, QTime)):
        return format_attribute_value(value)
    if value is None or value == NULL:
        return None
    return json.dumps(value, ensure_ascii=False, default=_format_value)


def _convert_geometries_to_wkt(features: Iterator[QgsFeature]) -> Iterator[QgsFeature]:
    """Yield `features` with the geometry moved to a last attribute, as well-known text."""
    for feature in features:
        feature.setAttributes([*feature.attributes(), feature.geometry().asWkt(9) or None])
        feature.clearGeometry()
        yield feature


def _validate_features(
    features: Iterator[QgsFeature], fields: QgsFields, file_format: FileFormat
) -> Iterator[QgsFeature]:
    """Yield `features`, raising an error at a text or integer that `file_format` would alter."""
    field_names = fields.names()
    integer_limit = 10 ** (file_format.max_integer_digits or 20)
    for feature in features:
        for field_name, value in zip(field_names, feature.attributes(), strict=False):
            if isinstance(value, str):
                _validate_text(value, field_name, file_format)
            # A minus sign occupies one digit.
            elif isinstance(value, int) and not -integer_limit // 10 < value < integer_limit:
                raise TrackMinerError(
                    "{format} would round the number {value} in the field '{field}'. Save this "
                    "output as a GeoPackage.",
                    format=file_format.name,
                    value=value,
                    field=field_name,
                )
        yield feature


def _validate_text(text: str, field_name: str, file_format: FileFormat) -> None:
    """Raise an error if `text` would be truncated, trimmed, or evaluated as a formula."""
    if file_format.max_text_bytes and len(text.encode()) > file_format.max_text_bytes:
        raise TrackMinerError(
            "{format} truncates text after {max_bytes:,} bytes, and the field '{field}' has longer "
            "values. Save this output as a GeoPackage.",
            format=file_format.name,
            max_bytes=file_format.max_text_bytes,
            field=field_name,
        )
    if (
        file_format.is_text_trimmed
        and text != text.strip(" ")
        and _ID_FIELD_PATTERN.fullmatch(field_name)
    ):
        raise TrackMinerError(
            "{format} would remove the leading or trailing spaces of the id '{value}'. Save this "
            "output as a GeoPackage.",
            format=file_format.name,
            value=text[:80],
        )
    if file_format.can_evaluate_formulas and _FORMULA_PATTERN.match(text):
        raise TrackMinerError(
            "A spreadsheet application would evaluate the text '{value}' as a formula. Save this "
            "output as a GeoPackage or XLSX instead.",
            value=text[:80],
        )
