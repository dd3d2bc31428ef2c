"""An input layer that can be read into columns on a background thread."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsProcessingFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, create_subprogress
from ..datasources.locations import DataLocation
from ..geo.transform import DatumSettings
from . import feature_reader
from .batch import ColumnarReader, ColumnBatch, FastPathUnavailableError, ReadRequest
from .original_text import DelimitedTextFile
from .postgis_reader import PostgisReader
from .rows import LayerRows
from .workbooks import WorkbookDateCorrector

_DATE_TYPES = (QMetaType.Type.QDate, QMetaType.Type.QDateTime)
_MAX_REREADS = 2
_LOAD_BATCH_SIZE = 5000

type FileState = list[tuple[int, int, int]]
"""The inode, size and modification time of each file of a layer."""


class FeatureIdStability(Enum):
    """How reliably the feature ids of a source identify its rows."""

    PRIMARY_KEY = auto()
    """Each row can be requested by its id."""
    STABLE = auto()
    """Each row has the same id in every scan, but a request by id may return nothing."""
    UNSTABLE = auto()
    """Ids may be duplicated, or change between scans."""


@dataclass(frozen=True)
class InputSource:
    """The feature source and metadata of a layer parameter, safe to use on a background thread."""

    feature_source: QgsProcessingFeatureSource
    datum_settings: DatumSettings
    locations: tuple[DataLocation, ...] = ()
    """The location of the layer, followed by those of its dependencies."""
    sidecar_paths: tuple[Path, ...] = ()
    """The candidate paths of the layer's sidecar."""
    columnar_reader: ColumnarReader | None = None
    """None if the layer must be read feature by feature."""
    text_file: DelimitedTextFile | None = None
    """The file of a delimited-text layer; None for other layers."""
    workbooks: WorkbookDateCorrector = WorkbookDateCorrector()
    feature_id_stability: FeatureIdStability = FeatureIdStability.UNSTABLE
    has_unique_fid: bool = False
    """Whether the field `fid` is the primary key, and the layer is not in edit mode."""
    is_unfiltered: bool = True
    """False if the user has filtered, selected or limited the features."""

    @property
    def name(self) -> str:
        """The name of the layer."""
        return self.feature_source.sourceName()

    @property
    def geometry_type(self) -> Qgis.GeometryType:
        """The geometry type of the layer, such as point, line or polygon."""
        return QgsWkbTypes.geometryType(self.feature_source.wkbType())

    def has_field(self, name: str) -> bool:
        """Return whether the layer has the field `name`, as `QgsFields.lookupField` matches it."""
        return self.feature_source.fields().lookupField(name) >= 0

    def get_field(self, name: str) -> QgsField:
        """Return the field `name`. Raise `TrackMinerError` if the layer does not have it."""
        fields = self.feature_source.fields()
        if not self.has_field(name):
            raise TrackMinerError(
                "The layer '{layer}' has no field '{field}'. Select one of its fields: {fields}.",
                layer=self.name,
                field=name,
                fields=", ".join(fields.names()),
            )
        return fields.at(fields.lookupField(name))

    def create_label_field(self, name: str, rows: LayerRows | None = None) -> QgsField:
        """Return an unnamed output field for labels that were read from the field `name`.

        Its type is integer if `name` is empty, and text if the values were read as text or restored
        in `rows`.
        """
        if not name:
            return QgsField("", QMetaType.Type.LongLong)
        field = self.get_field(name)
        is_text = not feature_reader.is_read_in_native_type(field) or (
            rows and name in rows.restored_fields
        )
        return QgsField("", QMetaType.Type.QString if is_text else field.type())

    def read_rows(
        self,
        request: ReadRequest,
        progress: ProgressCallback,
        cached_features: list[QgsFeature] | None = None,
    ) -> LayerRows:
        """Read the columns of `request`, from `cached_features` if set.

        If a file changes during the read, it is read again. Raise `TrackMinerError` if it keeps
        changing other than by appended rows.
        """
        if cached_features is None and self.workbooks.needs_correction:
            cached_features = self.load_features(request, create_subprogress(progress, 0, 0.6))
            progress = create_subprogress(progress, 0.6, 1)
        state = self.get_file_state()
        rows = self._read_once(request, progress, cached_features)
        if cached_features is not None:
            return rows
        # A file is read in several passes, and another process may write between them.
        for _ in range(_MAX_REREADS):
            previous_state = state
            state = self.get_file_state()
            if state == previous_state:
                return rows
            previous_rows = rows
            rows = self._read_once(request, create_subprogress(progress, 1, 1))
            if rows.starts_with(previous_rows):
                dropped_lines = previous_rows.dropped_lines.intersect(rows.dropped_lines)
                return replace(previous_rows, dropped_lines=dropped_lines)
        raise self.create_changed_error()

    def read_snapshot(self, request: ReadRequest, progress: ProgressCallback) -> LayerRows | None:
        """Read a PostGIS table with one query. Return None if the source does not support that."""
        is_table = isinstance(self.columnar_reader, PostgisReader)
        return self._read_columns(request, progress) if is_table else None

    def read_growing_table(self, request: ReadRequest, progress: ProgressCallback) -> LayerRows:
        """Read the table once. Unlike in `read_rows`, its size may differ from QGIS's cached count."""
        if self.columnar_reader is not None:
            with suppress(FastPathUnavailableError):
                batches = self.columnar_reader.read_batches(request)
                return self._collect_batches(batches, request, progress)
        return replace(self, columnar_reader=None)._read_once(request, progress)

    def load_features(
        self,
        request: ReadRequest,
        progress: ProgressCallback,
        copied_fields: Sequence[str] | None = None,
    ) -> list[QgsFeature]:
        """Return all features from one scan, with workbook dates corrected.

        They have the fields of `request` and `copied_fields`, or all fields if `copied_fields` is
        None.
        """
        query = QgsFeatureRequest()
        fields = self.feature_source.fields()
        if copied_fields is not None:
            query.setSubsetOfAttributes([*request.field_names, *copied_fields], fields)
        features: list[QgsFeature] = []
        iterator = feature_reader.iter_source_features(self.feature_source, query)
        expected_count = max(self.feature_source.featureCount(), 1)
        while batch := list(islice(iterator, _LOAD_BATCH_SIZE)):
            features += batch
            progress(min(len(features) / expected_count, 1))
        has_day_numbers = request.time_format.strip().lower() == "excel"
        self.workbooks.correct_dates(
            features, fields, request.time_fields if has_day_numbers else ()
        )
        return features

    def get_file_state(self) -> FileState:
        """Return the state of the layer's files, including any DBF file and write-ahead log."""
        state = []
        for path in (location.path for location in self.locations if location.path):
            for file_path in (path, path.parent / f"{path.stem}.dbf", Path(f"{path}-wal")):
                with suppress(OSError):
                    status = file_path.stat()
                    state.append((status.st_ino, status.st_size, status.st_mtime_ns))
        return state

    def create_changed_error(self) -> TrackMinerError:
        """Return the error for a layer that was modified while it was being read."""
        return TrackMinerError(
            "The layer '{layer}' changed while the tool was reading it. Run the tool again, or "
            "export a copy of the layer and use that as the input.",
            layer=self.name,
        )

    def _read_once(
        self,
        request: ReadRequest,
        progress: ProgressCallback,
        cached_features: list[QgsFeature] | None = None,
    ) -> LayerRows:
        """Read the columns of `request` with the columnar reader if possible, else by feature."""
        field_types = {name: self.get_field(name).type() for name in request.field_names}
        if self.text_file:
            self.text_file.require_uniform_line_endings()
        rows = self._read_columns(request, progress) if cached_features is None else None
        is_well_formed = rows is not None
        if rows is None:
            batches = feature_reader.read_feature_batches(
                self.feature_source, request, cached_features
            )
            rows = self._collect_batches(batches, request, create_subprogress(progress, 0, 0.9))
            rows.qt_date_time_fields.update(
                name for name in field_types if field_types[name] == QMetaType.Type.QDateTime
            )
        if self.text_file:
            self.text_file.restore_original_text(
                rows, request, create_subprogress(progress, 0.9, 1)
            )
            if self.is_unfiltered:
                dropped_lines = self.text_file.find_dropped_lines(rows.feature_ids, is_well_formed)
                rows = replace(rows, dropped_lines=dropped_lines)
        return rows

    def _read_columns(self, request: ReadRequest, progress: ProgressCallback) -> LayerRows | None:
        """Read with the columnar reader. Return None if that fails or gives the wrong row count."""
        if self.columnar_reader is None:
            return None
        try:
            rows = self._collect_batches(
                self.columnar_reader.read_batches(request), request, progress
            )
        except FastPathUnavailableError:
            return None
        return rows if len(rows) == self.feature_source.featureCount() else None

    def _collect_batches(
        self, batches: Iterator[ColumnBatch], request: ReadRequest, progress: ProgressCallback
    ) -> LayerRows:
        """Concatenate `batches`, and record which fields have a date or date-time type."""
        n_features = self.feature_source.featureCount()
        rows = LayerRows.from_batches(batches, request, self.geometry_type, n_features, progress)
        rows.date_typed_fields.update(
            name for name in request.field_names if self.get_field(name).type() in _DATE_TYPES
        )
        return rows
