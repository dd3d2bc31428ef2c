"""Read a PostGIS table in columns, which the server aggregates into one value per batch.

A single statement returns all batches, so they come from one snapshot of the table.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsDataSourceUri,
    QgsFeedback,
    QgsFields,
    QgsProviderConnectionException,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from ...algorithms.arrays.types import AnyArray
from ...algorithms.progress import discard_progress
from ..geo.wkb import Vertices
from . import iso8601
from .batch import ColumnBatch, FastPathUnavailableError, ReadRequest
from .date_times import pack_date_times

N_PAGES_PER_BATCH = 600
_CANCEL_POLL_S = 0.1
_MIN_SERVER_VERSION = 140_000
"""PostgreSQL 14 is the first version that can scan a range of pages."""
_BINARY_ENCODINGS = {
    **dict.fromkeys(("int2", "int4", "int8"), ("int8send({}::int8)", ">i8")),
    "float8": ("float8send({})", ">f8"),
}
"""For each numeric type, the SQL that gives its bytes and the numpy dtype of those bytes."""
_TEMPORAL_TYPES = ("timestamp", "timestamptz", "date")
_DECIMAL_TYPES = ("float4", "numeric")
_JSON_TYPES = ("text", "varchar", "bool", *_TEMPORAL_TYPES, *_DECIMAL_TYPES)
_NULL_SENTINEL = bytes.fromhex("8000000000000001")
"""Encodes a numeric NULL. It is -5e-324 as a float and the minimum plus 1 as an integer."""


def execute_sql(uri: str, statements: str) -> list[list[Any]]:
    """Execute `statements` in the PostgreSQL database `uri`, and return the result rows."""
    return _create_connection(uri).executeSql(statements)


def _create_connection(uri: str) -> Any:
    """Return a QGIS provider connection to the PostgreSQL database `uri`."""
    return QgsProviderRegistry.instance().providerMetadata("postgres").createConnection(uri, {})


def _iter_query_rows(uri: str, query: str) -> Iterator[list[Any]]:
    """Yield the rows of `query`. Canceling the run cancels the query on the server."""
    connection = _create_connection(uri)
    feedback = QgsFeedback()
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(connection.execSql, query, feedback)
        try:
            while wait([future], _CANCEL_POLL_S).not_done:
                discard_progress(0)  # Checks for cancellation.
        finally:
            if not future.done():
                feedback.cancel()
    result = future.result()
    while result.hasNextRow():
        yield result.nextRow()


def quote_identifier(name: str) -> str:
    """Return `name` as a quoted SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def quote_table_name(uri: QgsDataSourceUri) -> str:
    """Return the quoted table name of `uri`, qualified by its schema if it has one."""
    return ".".join(quote_identifier(part) for part in (uri.schema(), uri.table()) if part)


@dataclass(frozen=True)
class PostgisReader:
    """A `ColumnarReader` for unfiltered, unedited PostGIS point tables."""

    uri: str
    quoted_table_name: str
    fields: QgsFields
    coordinate_expressions: tuple[str, ...]
    """The SQL expressions for x, y and optionally z."""
    key_field: str
    """The field whose values QGIS uses as feature ids; empty if there is none."""

    @classmethod
    def from_layer(cls, layer: QgsVectorLayer) -> PostgisReader | None:
        """Return a reader for `layer`, or None if its provider, filter or settings are unsupported.

        Call this on the thread that owns `layer`.
        """
        provider = layer.dataProvider()
        uri = QgsDataSourceUri(layer.source())
        axes = {Qgis.WkbType.Point: "XY", Qgis.WkbType.PointZ: "XYZ"}.get(layer.wkbType())
        if layer.providerType() != "postgres" or not axes or uri.table().startswith("("):
            return None
        if layer.subsetString() or layer.isEditable() or provider.transaction():
            return None
        geometry_sql = f"{quote_identifier(uri.geometryColumn())}::geometry"
        coordinate_expressions = tuple(f"ST_{axis}({geometry_sql})" for axis in axes)
        key_fields = [provider.fields().at(index) for index in provider.pkAttributeIndexes()]
        key_field = (
            key_fields[0].name() if [field.typeName() for field in key_fields] == ["int4"] else ""
        )
        return cls(
            uri.uri(False),
            quote_table_name(uri),
            provider.fields(),
            coordinate_expressions,
            key_field,
        )

    def read_batches(self, request: ReadRequest) -> Iterator[ColumnBatch]:
        """Yield the columns of `request` in batches; see `ColumnarReader.read_batches`."""
        if any(self.fields.indexOf(name) < 0 for name in request.field_names):
            raise FastPathUnavailableError
        if request.needs_feature_ids and self.key_field:
            request = replace(request, value_fields=(*request.value_fields, self.key_field))
        column_types = {
            quote_identifier(name): self.fields.field(name).typeName()
            for name in request.field_names
        }
        column_types.update(
            dict.fromkeys(self.coordinate_expressions * request.needs_geometry, "float8")
        )
        try:
            if not self._supports_page_ranges():
                raise FastPathUnavailableError
            for row_count, *texts in _iter_query_rows(self.uri, self._build_query(column_types)):
                if row_count:
                    columns = [
                        _decode_aggregate(text, type_name)
                        for text, type_name in zip(texts, column_types.values(), strict=True)
                    ]
                    yield self._build_batch(int(row_count), columns, request)
        except QgsProviderConnectionException as error:
            raise FastPathUnavailableError from error

    @property
    def _regclass_sql(self) -> str:
        """SQL for the table's OID. QGIS cannot bind parameters, so the name is hex-encoded."""
        return f"convert_from(decode('{self.quoted_table_name.encode().hex()}', 'hex'), 'UTF8')::regclass"

    def _supports_page_ranges(self) -> bool:
        """Return whether this is an ordinary table, on a server that can scan a range of pages."""
        # The query interpolates only hex digits and a constant.
        query = (
            f"SELECT 1 FROM pg_class WHERE oid = {self._regclass_sql} "  # nosec B608
            "AND relkind IN ('r', 'm') AND NOT relhassubclass "
            f"AND current_setting('server_version_num')::int >= {_MIN_SERVER_VERSION}"
        )
        return bool(execute_sql(self.uri, query))

    def _build_query(self, column_types: dict[str, str]) -> str:
        """Return SQL for one row per range of pages: the row count, then each aggregated column.

        `column_types` maps the SQL expression of each column to its PostgreSQL type name.
        """
        aggregates = ", ".join(
            ["count(*)", *map(_build_aggregate_sql, column_types, column_types.values())]
        )
        page_count = f"pg_relation_size({self._regclass_sql}) / current_setting('block_size')::int"
        # The table and its columns are quoted by `quote_identifier`, and the rest is constant.
        return (
            f"SELECT batch.* FROM generate_series(0, {page_count}, {N_PAGES_PER_BATCH}) "  # nosec B608
            f"AS pages (first_page), LATERAL (SELECT {aggregates} FROM {self.quoted_table_name} AS source "
            "WHERE source.ctid >= format('(%s,0)', pages.first_page)::tid "
            f"AND source.ctid < format('(%s,0)', pages.first_page + {N_PAGES_PER_BATCH})::tid) AS batch"
        )

    def _build_batch(
        self, row_count: int, columns: list[AnyArray], request: ReadRequest
    ) -> ColumnBatch:
        """Return a batch from `columns`: the fields of `request`, followed by the coordinates."""
        axes = [np.ma.filled(axis, np.nan) for axis in columns[len(request.field_names) :]]
        columns_by_name = dict(zip(request.field_names, columns, strict=False))
        feature_ids = columns_by_name.get(self.key_field, np.zeros(row_count, dtype=np.int64))
        return ColumnBatch(
            np.ma.getdata(feature_ids), columns_by_name, Vertices(*axes) if axes else None
        )


def _build_aggregate_sql(column: str, type_name: str) -> str:
    """Return SQL that aggregates `column` into one text value: hex for numbers, else JSON."""
    if type_name in _BINARY_ENCODINGS:
        bytes_sql = _BINARY_ENCODINGS[type_name][0].format(column)
        value_sql = f"coalesce({bytes_sql}, decode('{_NULL_SENTINEL.hex()}', 'hex'))"
        return f"encode(string_agg({value_sql}, ''), 'hex')"
    if type_name not in _JSON_TYPES:
        raise FastPathUnavailableError
    return f"json_agg({column})::text"


def _decode_aggregate(text: str, type_name: str) -> AnyArray:
    """Decode `text`, a result of `_build_aggregate_sql`, into an array that is masked where NULL."""
    if type_name in _BINARY_ENCODINGS:
        numbers = np.frombuffer(bytes.fromhex(text), _BINARY_ENCODINGS[type_name][1])
        is_null = numbers.view(">u8") == int.from_bytes(_NULL_SENTINEL, "big")
        return np.ma.masked_array(
            np.where(is_null, 0, numbers), is_null, numbers.dtype.newbyteorder("=")
        )
    values = np.array(json.loads(text), dtype=object)
    is_null = values == None  # noqa: E711 (element-wise)
    values[is_null] = (
        "2000-01-01" if type_name in _TEMPORAL_TYPES else 0 if type_name in _DECIMAL_TYPES else ""
    )
    if type_name == "date":
        values = np.where(
            is_null, b"", iso8601.normalize_iso8601(values.astype("S"), iso8601.ISO_DATE_SLICE)
        )
    elif type_name in _TEMPORAL_TYPES:
        values = pack_date_times(*iso8601.parse_iso8601(values.astype("S")))
    dtype = float if type_name in _DECIMAL_TYPES else "S" if type_name == "bool" else values.dtype
    return np.ma.masked_array(values.astype(dtype), is_null)
