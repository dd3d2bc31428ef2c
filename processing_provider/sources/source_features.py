"""Retrieve input features by row index, so that they can be copied to an output.

Features of a database table are rebuilt from columns, so copying them needs no second query.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPoint,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt

from ...algorithms.arrays.operations import concatenate_ranges, find_unique_values
from ...algorithms.arrays.types import AnyArray, IndexArray, LabelArray
from ...algorithms.progress import (
    ProgressCallback,
    create_subprogress,
    discard_progress,
    iter_slices,
)
from ...algorithms.timestamps.text_columns import format_raw_value
from ..geo.wkb import Vertices, decode_points
from . import daylight_saving, feature_reader
from .batch import READ_BATCH_SIZE, FastPathUnavailableError, ReadRequest
from .date_times import format_date_times
from .rows import LayerRows
from .source import FeatureIdStability, FileState, InputSource

_BATCH_SIZE = 5000
_MAX_ID_LOOKUP_FRACTION = 0.1
"""Below this fraction of all rows, requesting features by id is faster than a full scan."""
_SIMPLE_POINT_TYPES = (Qgis.WkbType.Point, Qgis.WkbType.PointZ)
_PARSER_BY_TYPE: dict[QMetaType.Type, Callable[[bytes], Any]] = {
    QMetaType.Type.Bool: lambda text: text == b"True",
    QMetaType.Type.QDate: lambda text: QDate.fromString(text.decode(), Qt.DateFormat.ISODate),
    QMetaType.Type.QDateTime: lambda text: QDateTime.fromString(
        text.decode(), Qt.DateFormat.ISODateWithMs
    ),
}


def build_features(
    snapshot: LayerRows, row_index: IndexArray, fields: QgsFields
) -> list[QgsFeature]:
    """Return a point feature for each of `row_index`. Fields that `snapshot` lacks are NULL."""
    features = [
        QgsFeature(fields, feature_id) for feature_id in snapshot.feature_ids[row_index].tolist()
    ]
    for name, column in snapshot.columns.items():
        index = fields.lookupField(name)
        parse = _PARSER_BY_TYPE.get(fields.at(index).type())
        for feature, value in zip(
            features, format_date_times(column[row_index]).tolist(), strict=True
        ):
            feature[index] = parse(value) if parse and value is not None else value
    vertices = snapshot.vertices
    if len(vertices.x):
        axes = [
            axis[row_index] for axis in (vertices.x, vertices.y, vertices.z) if axis is not None
        ]
        for feature, point in zip(features, np.column_stack(axes).tolist(), strict=True):
            if not math.isnan(point[0]):
                feature.setGeometry(QgsGeometry(QgsPoint(*point)))
    return features


@dataclass(frozen=True)
class InitialRead:
    """The result of the first pass over a source, to verify that a later pass sees the same rows."""

    request: ReadRequest
    rows: LayerRows
    file_state: FileState

    def verify_source_unchanged(self, source: InputSource) -> None:
        """Raise `TrackMinerError` if the rows of `source` changed.

        Appended rows, and changes to other tables of the file, are allowed.
        """
        is_modified = source.get_file_state() != self.file_state
        if is_modified and not source.read_rows(self.request, discard_progress).starts_with(
            self.rows
        ):
            raise source.create_changed_error()


@dataclass(frozen=True)
class SourceFeatures:
    """Access by row index to the features of a source that has been read into `LayerRows`."""

    source: InputSource
    feature_ids: IndexArray
    """The feature id of each row."""
    restored_columns: dict[int, AnyArray]
    """Original text to copy instead of QGIS's values, by field index."""
    cached_features: list[QgsFeature] | None
    """The feature of each row, if the features cannot be retrieved again by id."""
    cached_rows: LayerRows | None
    """The rows that were read, if reading them again would be slow."""
    initial_read: InitialRead | None = None
    """The first pass, if the features are retrieved by reading the source again."""
    is_snapshot: bool = False
    """Whether `cached_rows` has every field that will be copied."""

    def restore_attributes(
        self, names: Sequence[str], progress: ProgressCallback, object_ids: LabelArray | None = None
    ) -> SourceFeatures:
        """Return a copy that uses the file's text for each of `names` whose detected type changes it.

        With `object_ids`, one per row, only fields that are constant for each object are
        considered.
        """
        text_file = self.source.text_file
        if text_file is None:
            return self
        names = [self.source.get_field(name).name() for name in names]
        names = [name for name in names if self._get_field_index(name) not in self.restored_columns]
        texts = text_file.read_changed_attributes(names, self.feature_ids, object_ids, progress)
        restored = {self._get_field_index(name): column for name, column in texts.items()}
        return replace(self, restored_columns={**self.restored_columns, **restored})

    def get_field(self, name: str) -> QgsField:
        """Return the field `name`, as a text field if its original text was restored."""
        source_field = self.source.get_field(name)
        is_text = self._get_field_index(name) in self.restored_columns
        return QgsField(source_field.name(), QMetaType.Type.QString) if is_text else source_field

    def read_field_values(
        self, names: list[str], row_index: IndexArray, progress: ProgressCallback
    ) -> list[list[Any]]:
        """Return, for each field in `names`, its values at `row_index`."""
        field_indices = [self._get_field_index(name) for name in names]
        columns: list[list[Any]] = [[None] * len(row_index) for _ in names]
        request = QgsFeatureRequest().setSubsetOfAttributes(field_indices)
        n_rows_read = 0
        request.setFlags(request.flags() | Qgis.FeatureRequestFlag.NoGeometry)
        for features, output_index in (
            self.iter_feature_batches(row_index, request) if names else ()
        ):
            for column, field_index in zip(columns, field_indices, strict=True):
                for feature, value_index in zip(features, output_index.tolist(), strict=True):
                    column[value_index] = feature[field_index]
            n_rows_read += len(features)
            progress(n_rows_read / len(row_index))
        return columns

    def iter_feature_batches(
        self, row_index: IndexArray, request: QgsFeatureRequest
    ) -> Iterator[tuple[list[QgsFeature], IndexArray]]:
        """Yield a new feature for each of `row_index`, in batches and in the order of the source.

        Each batch is a list of features and their indices into `row_index`.
        """
        if self.cached_features is not None:
            batches = _iter_cached_batches(self.cached_features, row_index)
        elif self.is_snapshot and self.cached_rows is not None:
            snapshot = self.cached_rows
            fields = self.source.feature_source.fields()
            batches = (
                (build_features(snapshot, row_index[output_index], fields), output_index)
                for output_index in _iter_sorted_batches(row_index)
            )
        else:
            batches = self._iter_fetched_batches(row_index, request)
        for features, output_index in batches:
            for field_index, column in self.restored_columns.items():
                for feature, text in zip(
                    features, column[row_index[output_index]].tolist(), strict=True
                ):
                    feature[field_index] = (
                        format_raw_value(text) if isinstance(text, bytes) else text
                    )
            yield features, output_index

    def iter_column_batches(
        self, row_index: IndexArray
    ) -> Iterator[tuple[list[AnyArray], Vertices, IndexArray]]:
        """Yield the points at `row_index` in batches of columns.

        Each batch is the values of all fields, the vertices, and their indices into `row_index`.
        Raise `FastPathUnavailableError` if `iter_feature_batches` must be used instead.
        """
        feature_source = self.source.feature_source
        reader = self.source.columnar_reader
        wkb_type = feature_source.wkbType()
        is_faster_by_id = reader is None and self._is_id_lookup_faster(row_index)
        if (
            self.cached_features is not None
            or wkb_type not in _SIMPLE_POINT_TYPES
            or is_faster_by_id
        ):
            raise FastPathUnavailableError
        read_batches = (
            reader.read_batches
            if reader
            else partial(feature_reader.read_feature_batches, feature_source)
        )
        names = feature_source.fields().names()
        cached_rows = self.cached_rows
        cached_columns = (
            {self._get_field_index(name): column for name, column in cached_rows.columns.items()}
            if cached_rows
            else {}
        )
        cached_columns.update(self.restored_columns)
        unread_names = tuple(
            name for index, name in enumerate(names) if index not in cached_columns
        )
        if self.is_snapshot and cached_rows is not None:
            for output_index in _iter_sorted_batches(row_index, READ_BATCH_SIZE):
                selected_index = row_index[output_index]
                columns = [cached_columns[index][selected_index] for index in range(len(names))]
                yield (
                    columns,
                    _select_points(cached_rows.vertices, selected_index, wkb_type),
                    output_index,
                )
            return
        matcher = _FeatureIdMatcher(self.feature_ids[row_index])
        request = ReadRequest(
            unread_names,
            (),
            needs_geometry=not cached_rows,
            needs_feature_ids=True,
            needs_exact_date_times=True,
        )
        for batch in read_batches(request) if len(row_index) else ():
            selected_index, output_index = matcher.match_ids(batch.feature_ids)
            columns = [
                batch.columns[name][selected_index]
                if name in unread_names
                else cached_columns[index][row_index[output_index]]
                for index, name in enumerate(names)
            ]
            points = cached_rows.vertices if cached_rows else batch.decode_vertices(decode_points)
            selected_index = row_index[output_index] if cached_rows else selected_index
            yield columns, _select_points(points, selected_index, wkb_type), output_index
        if self.initial_read:
            self.initial_read.verify_source_unchanged(self.source)

    def _get_field_index(self, name: str) -> int:
        """Return the index of the field `name`. Raise `TrackMinerError` if it does not exist."""
        return self.source.feature_source.fields().lookupField(self.source.get_field(name).name())

    def _is_id_lookup_faster(self, row_index: IndexArray) -> bool:
        """Return whether requesting `row_index` by feature id is possible and faster than a scan."""
        has_keys = self.source.feature_id_stability is FeatureIdStability.PRIMARY_KEY
        return has_keys and len(row_index) < _MAX_ID_LOOKUP_FRACTION * len(self.feature_ids)

    def _iter_fetched_batches(
        self, row_index: IndexArray, request: QgsFeatureRequest
    ) -> Iterator[tuple[list[QgsFeature], IndexArray]]:
        """Read the batches of `iter_feature_batches` from the source, and verify that it is unchanged."""
        matcher = _FeatureIdMatcher(self.feature_ids[row_index])
        n_matched = 0
        if self._is_id_lookup_faster(row_index):
            request.setFilterFids(matcher.sorted_ids.tolist())
        iterator = feature_reader.iter_source_features(self.source.feature_source, request)
        while len(row_index) and (chunk := list(islice(iterator, _BATCH_SIZE))):
            chunk_index, output_index = matcher.match_ids(
                np.array([feature.id() for feature in chunk], dtype=np.int64)
            )
            is_each_unique = bool(np.diff(chunk_index).all())
            n_matched += len(chunk_index)
            selected_features = map(chunk.__getitem__, chunk_index.tolist())
            yield (
                list(selected_features if is_each_unique else map(QgsFeature, selected_features)),
                output_index,
            )
        if n_matched != len(row_index):
            raise self.source.create_changed_error()
        if self.initial_read:
            self.initial_read.verify_source_unchanged(self.source)


class _FeatureIdMatcher:
    """Matches feature ids against `requested_ids`, which may contain duplicates."""

    def __init__(self, requested_ids: IndexArray) -> None:
        self._order = np.argsort(requested_ids, kind="stable")
        self.sorted_ids = requested_ids[self._order]

    def match_ids(self, feature_ids: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Return, for each match, its index in `feature_ids` and its index in `requested_ids`."""
        start = self.sorted_ids.searchsorted(feature_ids)
        stop = self.sorted_ids.searchsorted(feature_ids, "right")
        match_index = np.repeat(np.arange(len(feature_ids)), stop - start)
        return match_index, self._order[concatenate_ranges(start, stop)]


def _select_points(points: Vertices, row_index: IndexArray, wkb_type: Qgis.WkbType) -> Vertices:
    """Return `points` at `row_index`, with a z axis only if `wkb_type` is PointZ."""
    z = np.full(len(row_index), np.nan) if points.z is None else points.z[row_index]
    return Vertices(
        points.x[row_index], points.y[row_index], z if wkb_type == Qgis.WkbType.PointZ else None
    )


def _iter_sorted_batches(
    row_index: IndexArray, batch_size: int = _BATCH_SIZE
) -> Iterator[IndexArray]:
    """Yield batches of indices into `row_index`, in the order of the source."""
    order = np.argsort(row_index, kind="stable")
    return (order[batch] for batch in iter_slices(len(row_index), batch_size))


def _iter_cached_batches(
    cached_features: list[QgsFeature], row_index: IndexArray
) -> Iterator[tuple[list[QgsFeature], IndexArray]]:
    """Yield the batches of `iter_feature_batches` as copies of `cached_features`."""
    for output_index in _iter_sorted_batches(row_index):
        yield (
            [QgsFeature(cached_features[row]) for row in row_index[output_index].tolist()],
            output_index,
        )


def read_rows_and_features(
    source: InputSource,
    request: ReadRequest,
    progress: ProgressCallback,
    copied_fields: Sequence[str] | None = None,
) -> tuple[LayerRows, SourceFeatures]:
    """Return the result of `InputSource.read_rows`, and access to the features for copying.

    `copied_fields` are the fields that will be copied; None means all. A database is queried only
    once, so the copies come from the same snapshot as the rows.
    """
    cached_features = None
    initial_read = None
    request = replace(request, needs_feature_ids=True)
    names = source.feature_source.fields().names() if copied_fields is None else copied_fields
    rows = source.read_snapshot(
        replace(request, value_fields=(*request.value_fields, *names)), progress
    )
    is_snapshot = rows is not None
    if (
        source.feature_id_stability is not FeatureIdStability.UNSTABLE
        and not source.workbooks.needs_correction
    ):
        file_state = source.get_file_state()
        rows = source.read_rows(request, progress)
        initial_read = InitialRead(request, rows, file_state)
    if rows is None or (not is_snapshot and len(find_unique_values(rows.feature_ids)) < len(rows)):
        cached_features = source.load_features(
            request, create_subprogress(progress, 0, 0.6), copied_fields
        )
        initial_read = None
        rows = source.read_rows(request, create_subprogress(progress, 0.6, 1), cached_features)
    text_fields = rows.restored_fields | {
        name
        for name in set(request.time_fields) - rows.qt_date_time_fields - rows.restored_fields
        if source.get_field(name).type() == QMetaType.Type.QDateTime
        and daylight_saving.has_times_shifted_by_qt(rows.columns[name])
    }
    lookup_field = source.feature_source.fields().lookupField
    restored_columns = {
        lookup_field(name): format_date_times(rows.columns[name]) for name in text_fields
    }
    cached_rows = (
        rows if is_snapshot or (request.needs_geometry and not source.columnar_reader) else None
    )
    return rows, SourceFeatures(
        source,
        rows.feature_ids,
        restored_columns,
        cached_features,
        cached_rows,
        initial_read,
        is_snapshot,
    )
