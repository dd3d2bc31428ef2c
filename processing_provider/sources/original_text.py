"""Restore the original text of delimited-text columns whose detected type loses information.

For example, QGIS reads the id 007 as the integer 7, and drops PM from a time.
"""

from __future__ import annotations

import codecs
import mmap
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
from qgis.core import (
    Qgis,
    QgsField,
    QgsFields,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QByteArray, QMetaType, QUrl, QUrlQuery

from ...algorithms.arrays.operations import find_first_occurrences, find_in_sorted
from ...algorithms.arrays.types import AnyArray, IndexArray, LabelArray
from ...algorithms.data.input_columns import encode_ids
from ...algorithms.data.labels import format_label
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ...algorithms.timestamps.text_columns import format_raw_value
from . import daylight_saving, feature_reader
from .batch import FastPathUnavailableError, ReadRequest
from .csv_reader import CsvReader
from .dropped_lines import DroppedLines, LineLayout, classify_unread_lines
from .rows import LayerRows

_FieldType = QMetaType.Type
_NUMBER_PATTERN = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:[.,]\d+(?:[eE][+-]?\d+)?|[eE][+-]\d+)?")
_INTEGER_PATTERN = re.compile(r"0|-?[1-9]\d*")
_CANONICAL_FORMS = {
    _FieldType.Bool: re.compile("true|false", re.I),
    _FieldType.Int: _INTEGER_PATTERN,
    _FieldType.LongLong: _INTEGER_PATTERN,
    _FieldType.Double: _NUMBER_PATTERN,
    _FieldType.QDate: re.compile(r"\d{4}-\d\d-\d\d"),
}
"""For each type, the pattern of the texts that it represents without loss."""
LOSSY_ATTRIBUTE_TYPES = tuple(_CANONICAL_FORMS)
_LOSSY_TIME_PATTERNS = {
    _FieldType.QDate: re.compile(
        r"\s*\S.{9}\s*\S"
    ),  # One date without a time makes all rows dates.
    _FieldType.QTime: re.compile(r".*[^\d\s:.]"),  # 11:05:00 PM, or a date after the time.
    _FieldType.QDateTime: re.compile(r".*:\d\d\s*[A-Ya-z]"),  # PM, UTC or CET.
}
"""For each temporal type, the texts that it cannot represent."""
_LOSSY_TIME_BYTE_PATTERNS = {_FieldType.QDateTime: re.compile(rb":\d\d *[A-Ya-z]")}
"""For each type, a pattern that the file must contain for the type to lose information.

Searching the bytes is about 20 times faster than reading the column again.
"""
_BARE_LINE_FEED = re.compile(rb"\n(?<!\r\n)[^\r\n]")
_MAX_HEADER_BYTES = 100_000


def is_id_conversion_lossy(texts: AnyArray, values: AnyArray) -> bool:
    """Return whether `values`, which QGIS parsed from `texts`, reformat or merge any ids."""
    if values.dtype.kind not in "if":
        return True
    labels, codes = encode_ids(texts)
    example_row_index = np.zeros(len(labels), dtype=np.int64)
    example_row_index[codes[codes >= 0]] = np.flatnonzero(codes >= 0)
    numbers = values[example_row_index].tolist()
    stripped_labels = [label.strip() for label in labels.tolist()]
    # pandas writes 7 as 7.0 in a column that has a missing value.
    is_unchanged = stripped_labels in (
        [format_label(number) for number in numbers],
        [f"{format_label(number)}.0" for number in numbers],
    )
    return not is_unchanged or len(set(numbers)) < len(numbers)


def is_attribute_conversion_lossy(texts: AnyArray, field_type: QMetaType.Type) -> bool:
    """Return whether `field_type` loses more of `texts` than the trailing zeros of a measurement."""
    labels = {label.strip() for label in encode_ids(texts)[0].tolist()}
    if field_type == _FieldType.Double:
        labels = {label for label in labels if label.lower().lstrip("+-") not in ("nan", "inf")}
    if not all(map(_CANONICAL_FORMS[field_type].fullmatch, labels)):
        return True
    if field_type != _FieldType.Double:
        return False
    return len({float(label.replace(",", ".")) for label in labels}) < len(labels)


@dataclass(frozen=True)
class DelimitedTextFile:
    """The file of a delimited-text layer."""

    uri: str
    path: Path
    auto_typed_fields: QgsFields
    """The fields whose type QGIS detected, because the user did not set it."""
    csv_reader: CsvReader | None
    """The columnar reader of the layer, if it has one."""
    layout: LineLayout

    @classmethod
    def from_layer(cls, layer: QgsVectorLayer) -> DelimitedTextFile | None:
        """Return the file of `layer`, or None if it is not a delimited-text layer.

        Call this on the thread that owns `layer`.
        """
        if layer.providerType() != "delimitedtext":
            return None
        uri = layer.source()
        auto_typed_fields = QgsFields()
        user_typed_names = {
            unquote(setting).rpartition(":")[0] for setting in re.findall("[?&]field=([^&]*)", uri)
        }
        for field in layer.dataProvider().fields():
            if field.name() not in user_typed_names:
                auto_typed_fields.append(field)
        path = QgsProviderRegistry.instance().decodeUri("delimitedtext", uri)["path"]
        return cls(
            uri,
            Path(path),
            auto_typed_fields,
            CsvReader.from_layer(layer),
            _get_layout(layer, Path(path)),
        )

    def find_dropped_lines(self, feature_ids: IndexArray, is_well_formed: bool) -> DroppedLines:
        """Return the data lines that belong to none of `feature_ids`.

        `is_well_formed` means that each line is known to be one valid record. Raise
        `TrackMinerError` if the file has data lines but `feature_ids` is empty.
        """
        lines = self.layout.find_unread_lines(feature_ids)
        if lines and not len(feature_ids):
            raise TrackMinerError(
                "No row of the file '{name}' has valid coordinates. For example, line {line:,} is: "
                "{text}. Add the layer again with the correct X and Y fields, delimiter and "
                "decimal separator.",
                name=self.path.name,
                line=min(lines),
                text=format_raw_value(lines[min(lines)].strip()),
            )
        if is_well_formed or not lines:
            return DroppedLines(np.array(list(lines), dtype=np.int64))
        typing_settings = (
            "xField|yField|zField|mField|wktField|geomType|field|detectTypes|spatialIndex"
        )
        uri = re.sub(f"(?<=[?&])(?:{typing_settings})=[^&]*&?", "", self.uri).rstrip("&")
        records = QgsVectorLayer(f"{uri}&geomType=none&detectTypes=no", "", "delimitedtext")
        return classify_unread_lines(lines, records.getFeatures())

    def require_uniform_line_endings(self) -> None:
        """Raise `TrackMinerError` if the first line ends in CRLF and a later record ends in LF.

        QGIS splits a file at the first type of line ending that it finds, and drops the rows that
        this merges.
        """
        with self.path.open("rb") as file:
            if not file.readline(_MAX_HEADER_BYTES).endswith(b"\r\n"):
                return
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with content:
            n_quotes = 0
            previous_offset = 0
            for offset in [match.start() for match in _BARE_LINE_FEED.finditer(content)]:
                n_quotes += content[previous_offset:offset].count(b'"')
                previous_offset = offset
                if n_quotes % 2 == 0:
                    raise TrackMinerError(
                        "The file '{name}' mixes Windows (CRLF) and Unix (LF) line endings, so QGIS "
                        "drops rows after line {line:,}. Save the file with one type of line "
                        "ending and add it again.",
                        name=self.path.name,
                        line=content[:offset].count(b"\n") + 1,
                    )

    def restore_original_text(
        self, rows: LayerRows, request: ReadRequest, progress: ProgressCallback
    ) -> None:
        """Replace each id or time column of `rows` that lost information with the file's text."""
        unverified_names = (
            name for name in request.field_names if name not in rows.lossless_fields
        )
        names = tuple(
            name for name in unverified_names if self._can_lose_information(name, request)
        )
        if not names:
            return
        texts = self._read_as_text(names, len(rows), progress)
        row_index = find_in_sorted(texts.feature_ids, rows.feature_ids)
        for name in names:
            column = texts.columns[name][row_index]
            if name in request.id_fields:
                is_changed = is_id_conversion_lossy(column, rows.columns[name])
            else:
                lossy_pattern = _LOSSY_TIME_PATTERNS[self._get_detected_type(name)]
                is_shifted = (
                    name in rows.qt_date_time_fields
                    and daylight_saving.has_times_shifted_by_qt(column)
                )
                is_changed = is_shifted or any(
                    map(lossy_pattern.match, encode_ids(column)[0].tolist())
                )
            if is_changed:
                rows.columns[name] = column
                rows.restored_fields.add(name)
                rows.date_typed_fields.discard(name)
            rows.qt_date_time_fields.discard(name)

    def read_changed_attributes(
        self,
        names: Sequence[str],
        feature_ids: IndexArray,
        object_ids: LabelArray | None,
        progress: ProgressCallback,
    ) -> dict[str, AnyArray]:
        """Return the text, at `feature_ids`, of each of `names` whose detected type changes its values.

        With `object_ids`, a field that varies within an object is treated as a measurement and
        omitted.
        """
        coordinate_fields = self.csv_reader.coordinate_fields if self.csv_reader else ()
        detected_types = {
            name: self._get_detected_type(name) for name in names if name not in coordinate_fields
        }
        names = tuple(
            name for name in detected_types if detected_types[name] in LOSSY_ATTRIBUTE_TYPES
        )
        if not names or not len(feature_ids):
            return {}
        texts = self._read_as_text(names, len(feature_ids), progress)
        row_index = find_in_sorted(texts.feature_ids, feature_ids)
        first_row_index = (
            None if object_ids is None else find_first_occurrences(encode_ids(object_ids)[1])
        )
        changed_columns = {}
        for name in names:
            column = texts.columns[name][row_index]
            is_constant = first_row_index is None or np.ma.allequal(column, column[first_row_index])
            if is_constant and is_attribute_conversion_lossy(column, detected_types[name]):
                changed_columns[name] = column
        return changed_columns

    def _get_detected_type(self, name: str) -> QMetaType.Type | None:
        """Return the type that QGIS detected for the field `name`, or None if it detected none."""
        index = self.auto_typed_fields.lookupField(name)
        return self.auto_typed_fields.at(index).type() if index >= 0 else None

    def _can_lose_information(self, name: str, request: ReadRequest) -> bool:
        """Return whether the detected type of the field `name` may have lost information."""
        field_type = self._get_detected_type(name)
        if name in request.id_fields:
            return field_type not in (None, _FieldType.QString)
        if field_type == _FieldType.QDateTime and daylight_saving.QT_SHIFTS_NONEXISTENT_TIMES:
            return True
        if field_type not in _LOSSY_TIME_PATTERNS:
            return False
        return field_type not in _LOSSY_TIME_BYTE_PATTERNS or self._can_contain_pattern(
            _LOSSY_TIME_BYTE_PATTERNS[field_type]
        )

    def _can_contain_pattern(self, pattern: re.Pattern[bytes]) -> bool:
        """Return whether the file matches `pattern`, or has an encoding that prevents the search."""
        with self.path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        with content:
            has_wide_encoding = b"\0" in content[:1000]  # UTF-16 or UTF-32.
            return has_wide_encoding or pattern.search(content) is not None

    def _read_as_text(
        self, names: tuple[str, ...], n_expected_rows: int, progress: ProgressCallback
    ) -> LayerRows:
        """Read the fields `names` as text. `n_expected_rows` is used only to report progress."""
        request = ReadRequest(names, (), False)
        if self.csv_reader:
            fields = QgsFields()
            for name in self.csv_reader.fields.names():
                fields.append(QgsField(name, _FieldType.QString))
            with suppress(FastPathUnavailableError):
                batches = replace(
                    self.csv_reader, fields=fields, coordinate_fields=()
                ).read_batches(request)
                return LayerRows.from_batches(
                    batches, request, Qgis.GeometryType.Null, n_expected_rows, progress
                )
        # Remove the filter, because it may compare these fields as numbers.
        uri = re.sub("&subset=[^&]*", "", self.uri)
        for index in map(self.auto_typed_fields.lookupField, names):
            uri += f"&field={quote(self.auto_typed_fields.at(index).name())}:text"
        layer = QgsVectorLayer(uri, "", "delimitedtext")
        features = QgsProcessingFeatureSource(layer, QgsProcessingContext())
        batches = feature_reader.read_feature_batches(features, request)
        return LayerRows.from_batches(
            batches, request, Qgis.GeometryType.Null, layer.featureCount(), progress
        )


def _get_layout(layer: QgsVectorLayer, path: Path) -> LineLayout:
    """Return the line layout of the file `path`, from the URI of `layer`."""
    settings = QUrlQuery(QUrl.fromEncoded(QByteArray(layer.source().encode())))
    try:
        encoding = codecs.lookup(settings.queryItemValue("encoding") or "utf-8").name
    except LookupError:
        encoding = "latin-1"  # Qt's other names, such as System, are supersets of ASCII.
    skipped_line_count = QByteArray(settings.queryItemValue("skipLines").encode()).toInt()[0]
    has_header = not settings.queryItemValue("useHeader").lower().startswith("n")
    header_line_count = 1 + "".join(layer.dataProvider().fields().names()).count("\n")
    return LineLayout(path, encoding, max(skipped_line_count, 0), has_header * header_line_count)
