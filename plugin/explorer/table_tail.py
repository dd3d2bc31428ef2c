"""Reading the rows that another program appends to a table of a GeoPackage, SQLite or PostGIS.

New rows are recognized by an ascending integer key. A PostGIS table without one is followed by its
time field. PostGIS is queried through the connection of the user's layer.
"""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from time import monotonic
from typing import Any

import numpy as np
from qgis.core import (
    QgsDataSourceUri,
    QgsExpression,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsProviderConnectionException,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.arrays.types import IndexArray
from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback
from ...processing_provider.sources.batch import ReadRequest
from ...processing_provider.sources.feature_reader import iter_source_features
from ...processing_provider.sources.postgis_reader import (
    execute_sql,
    quote_identifier,
    quote_table_name,
)
from ...processing_provider.sources.rows import LayerRows
from ...processing_provider.sources.source import InputSource

_MAX_COMMIT_DELAY_S = 60
"""A missing key is awaited for this long, because transactions may commit out of key order."""
_MAX_UNCOMMITTED_KEY_COUNT = 10_000
"""In the first read, only this many of the highest keys may belong to open transactions."""
_MAX_ROW_DELAY_S = 600
"""In a table without an integer key, a row that is this much older than the latest is missed."""
_INTEGER_TYPES = (QMetaType.Type.Int, QMetaType.Type.LongLong)
_TIMESTAMP_TYPE_NAMES = ("timestamp", "timestamptz")


class KeyCursor:
    """Records which integer keys have been read. Every key above `watermark` may still be new."""

    def __init__(self) -> None:
        self.watermark: int | None = None
        self.read_keys: set[int] = set()
        """The keys above `watermark` that have been read."""
        self._max_keys: deque[tuple[float, int]] = deque()
        """The monotonic time and the highest key of each recent read."""

    def add_keys(self, keys: IndexArray, time: float) -> None:
        """Record that a read at the monotonic `time` returned `keys`."""
        if len(keys):
            max_key = int(keys.max())
            if self.watermark is None:
                self.watermark = max(int(keys.min()) - 1, max_key - _MAX_UNCOMMITTED_KEY_COUNT)
            self.read_keys.update(keys[keys > self.watermark].tolist())
            self._max_keys.append((time, max_key))
        if (watermark := self.watermark) is None:
            return
        while self._max_keys and self._max_keys[0][0] < time - _MAX_COMMIT_DELAY_S:
            watermark = max(watermark, self._max_keys.popleft()[1])
        while watermark + 1 in self.read_keys:
            watermark += 1
        self.watermark = watermark
        self.read_keys = {key for key in self.read_keys if key > watermark}


class PostgisTable:
    """Queries the table or view of the PostGIS `layer`, within the layer's filter.

    QGIS's feature iterator is not used, because it keeps every 64-bit or composite key in memory.
    """

    def __init__(self, layer: QgsVectorLayer) -> None:
        uri = QgsDataSourceUri(layer.source())
        self._uri = uri.uri(False)
        is_query = uri.table().startswith("(")
        self._table_sql = f"{uri.table()} AS source" if is_query else quote_table_name(uri)
        self._filter_sql = layer.subsetString() or "TRUE"
        self._geometry_sql = f"{quote_identifier(uri.geometryColumn())}::geometry"
        self._fields = layer.fields()

    def select_rows(self, columns_sql: str, condition_sql: str) -> list[list[Any]]:
        """Return the values of `columns_sql` in the rows that satisfy `condition_sql`."""
        # Identifiers are quoted, values are numbers, and the filter is the layer's own SQL.
        query = (
            f"SELECT {columns_sql} FROM {self._table_sql} "  # nosec B608
            f"WHERE ({self._filter_sql}) AND {condition_sql}"
        )
        try:
            return execute_sql(self._uri, query)
        except QgsProviderConnectionException as error:
            raise TrackMinerError(
                "The database query failed: {reason}", reason=str(error).strip()
            ) from error

    def select_features(self, field_names: list[str], condition_sql: str) -> list[QgsFeature]:
        """Return the rows that satisfy `condition_sql`, with their geometry and `field_names`."""
        columns = [f"encode(ST_AsBinary({self._geometry_sql}), 'hex')"]
        columns += map(quote_identifier, field_names)
        features = []
        for wkb_hex, *values in self.select_rows(", ".join(columns), condition_sql):
            feature = QgsFeature(self._fields)
            for name, value in zip(field_names, values, strict=True):
                feature[name] = value
            if wkb_hex:
                geometry = QgsGeometry()
                geometry.fromWkb(bytes.fromhex(wkb_hex))
                feature.setGeometry(geometry)
            features.append(feature)
        return features


class KeyedTableTail:
    """The new rows of `layer`, whose opened form is `source`, by the integer field `key_field`."""

    def __init__(self, layer: QgsVectorLayer, source: InputSource, key_field: str) -> None:
        self._source = source
        self._key_field = key_field
        self._table = PostgisTable(layer) if layer.providerType() == "postgres" else None
        self._cursor = KeyCursor()

    def read_new_rows(self, request: ReadRequest, progress: ProgressCallback) -> LayerRows | None:
        """Return the rows that were appended since the previous call, or None if there are none."""
        value_fields = tuple(dict.fromkeys((*request.value_fields, self._key_field)))
        request = replace(request, value_fields=value_fields)
        if self._cursor.watermark is None:
            rows = self._source.read_growing_table(request, progress)
        else:
            rows = self._source.read_rows(request, progress, self._fetch_new_features(request))
        self._cursor.add_keys(np.ma.compressed(rows.columns[self._key_field]), monotonic())
        return rows if len(rows) else None

    def _fetch_new_features(self, request: ReadRequest) -> list[QgsFeature]:
        cursor = self._cursor
        if self._table is not None:
            read_keys = ",".join(map(str, cursor.read_keys))
            key_sql = quote_identifier(self._key_field)
            condition = f"{key_sql} > {cursor.watermark} AND {key_sql} <> ALL('{{{read_keys}}}')"
            return self._table.select_features(request.field_names, condition)
        # SQLite has one writer at a time, so no lower key can appear later.
        max_key = max(cursor.read_keys, default=cursor.watermark)
        condition = f"{QgsExpression.quotedColumnRef(self._key_field)} > {max_key}"
        query = QgsFeatureRequest().setFilterExpression(condition)
        return list(iter_source_features(self._source.feature_source, query))


class TimedTableTail:
    """The latest rows of the PostGIS `layer`, by its timestamp field `time_field`. Rows may repeat."""

    def __init__(self, layer: QgsVectorLayer, source: InputSource, time_field: str) -> None:
        self._source = source
        self._table = PostgisTable(layer)
        self._time_sql = quote_identifier(time_field)
        self._type_name = source.get_field(time_field).typeName()
        self._condition_sql = ""
        self._row_count = 0

    def read_new_rows(self, request: ReadRequest, progress: ProgressCallback) -> LayerRows | None:
        """Return rows that include all new ones, or None if there are none."""
        previous_condition_sql = self._condition_sql
        if previous_condition_sql and self._count_rows(previous_condition_sql) == self._row_count:
            return None
        # The bound and the count precede the read, so that a row that arrives meanwhile is not lost.
        condition_sql = self._build_condition(previous_condition_sql or "TRUE")
        row_count = self._count_rows(condition_sql) if condition_sql else 0
        if previous_condition_sql:
            features = self._table.select_features(request.field_names, previous_condition_sql)
            rows = self._source.read_rows(request, progress, features)
        else:
            rows = self._source.read_growing_table(request, progress)
        self._condition_sql = condition_sql
        self._row_count = row_count
        return rows if len(rows) else None

    def _count_rows(self, condition_sql: str) -> int:
        return int(self._table.select_rows("count(*)", condition_sql)[0][0])

    def _build_condition(self, previous_condition_sql: str) -> str:
        """Return SQL for the rows that later reads must cover, or "" if the table is empty.

        The bound is based on a high quantile of the times, which a few wrong clocks do not affect.
        """
        quantile_sql = f"percentile_disc(0.9) WITHIN GROUP (ORDER BY {self._time_sql})"
        [[time]] = self._table.select_rows(
            f"extract(epoch FROM {quantile_sql})::float8", previous_condition_sql
        )
        if not isinstance(time, float):
            return ""
        bound_sql = f"'epoch'::{self._type_name} + {time - _MAX_ROW_DELAY_S} * interval '1 second'"
        return f"{self._time_sql} > {bound_sql}"


def open_table_tail(
    layer: QgsVectorLayer, source: InputSource, time_field: str
) -> KeyedTableTail | TimedTableTail:
    """Return the reader for the database table `layer`. Call it on the main thread."""
    key_fields = [layer.fields().at(index) for index in layer.primaryKeyAttributes()]
    if len(key_fields) == 1 and key_fields[0].type() in _INTEGER_TYPES:
        return KeyedTableTail(layer, source, key_fields[0].name())
    is_postgis = layer.providerType() == "postgres"
    if is_postgis and source.get_field(time_field).typeName() in _TIMESTAMP_TYPE_NAMES:
        return TimedTableTail(layer, source, time_field)
    raise TrackMinerError(
        "Live cannot recognize the new rows of '{layer}'. Give its table an integer primary key "
        "that increases with each row.",
        layer=layer.name(),
    )
