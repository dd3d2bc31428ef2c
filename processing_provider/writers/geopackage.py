"""Bulk insertion of columns into an empty GeoPackage table, several times faster than features."""

from __future__ import annotations

import math
import sqlite3
import struct
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from qgis.core import QgsField, QgsFields
from qgis.PyQt.QtCore import QMetaType, QVariant

from ...algorithms.arrays.operations import argsort_stable
from ...algorithms.arrays.types import AnyArray, FloatArray, IndexArray
from ...algorithms.progress import ProgressCallback, iter_slices
from ..geo import wkb
from ..schema.crs_adapter import OutputGeometries
from ..schema.output_layer import OutputLayer
from ..sources import iso8601
from ..sources.batch import FastPathUnavailableError
from ..sources.date_times import format_date_times
from ..sources.feature_reader import format_attribute_value
from ..sources.postgis_reader import quote_identifier

RTREE_CHUNK_ROWS = 400_000
"""The number of pending boxes at which `PackedRTree` packs them into leaves, to limit memory."""
_NUMERIC_TYPES = (
    QMetaType.Type.Int,
    QMetaType.Type.LongLong,
    QMetaType.Type.Double,
    QMetaType.Type.Bool,
)
_TEXT_TYPES = (QMetaType.Type.QString, QMetaType.Type.QDate, QMetaType.Type.QDateTime)
"""The field types that a GeoPackage stores as text."""
_BATCH_SIZE = 10_000
_LITTLE_ENDIAN_FLAG = 1
"""A flag in the header of a GeoPackage geometry."""
_XY_ENVELOPE_FLAG = 2
"""The header flag that announces a bounding box."""
_MAX_SQL_VARIABLES = 999
"""The number of parameters in one statement that every SQLite version accepts."""
_RTREE_CELL_DTYPE = np.dtype([("id", ">i8"), ("box", ">f4", 4)])
"""The layout of one entry in a node of SQLite's R*Tree."""
_ROOT_NODE_ID = 1


def supports_bulk_insert(output: OutputLayer) -> bool:
    """Return whether `output` is available as columns, and has only numeric and text fields."""
    supported_types = (*_NUMERIC_TYPES, *_TEXT_TYPES)
    has_supported_types = all(field.type() in supported_types for field in output.fields)
    return output.iter_chunks is not None and has_supported_types


def write_geopackage_rows(path: Path, output: OutputLayer, progress: ProgressCallback) -> None:
    """Insert `output` into the only table of `path`, which GDAL has created empty and closed.

    After `FastPathUnavailableError`, the file is corrupt and must be deleted.
    """
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.executescript("PRAGMA journal_mode = OFF; BEGIN")
            # The triggers call GDAL's SQL functions to update the spatial index and the feature
            # count for each row. They are dropped while both are written in bulk.
            triggers = database.execute(
                "SELECT name, sql FROM sqlite_master WHERE type = 'trigger' "
                "AND tbl_name IN (SELECT table_name FROM gpkg_contents)"
            ).fetchall()
            for name, _ in triggers:
                database.execute(f"DROP TRIGGER {quote_identifier(name)}")
            _TableWriter(database, output.fields).write_rows(output, progress)
            for _, statement in triggers:
                database.execute(statement)
            database.execute("COMMIT")
    except (sqlite3.Error, UnicodeError, OverflowError) as error:
        raise FastPathUnavailableError from error


class _TableWriter:
    """A writer of the rows, the spatial index and the metadata of a GeoPackage's only table."""

    def __init__(self, database: sqlite3.Connection, fields: QgsFields) -> None:
        self._database = database
        self._fields = fields
        [(table, self._srs_id)] = database.execute("SELECT table_name, srs_id FROM gpkg_contents")
        geometry_columns = [
            name for (name,) in database.execute("SELECT column_name FROM gpkg_geometry_columns")
        ]
        column_list = ", ".join(map(quote_identifier, [*fields.names(), *geometry_columns]))
        self._insert_target = f"{quote_identifier(table)} ({column_list})"
        table_info = database.execute(f"PRAGMA table_info({quote_identifier(table)})")
        [self._key_field_index] = [
            fields.lookupField(name) for _, name, *_, is_key in table_info if is_key
        ]
        """The index of the field that is the primary key, or -1 if SQLite numbers the rows."""
        self._rtree = None
        if geometry_columns:
            self._rtree = PackedRTree(database, f"rtree_{table}_{geometry_columns[0]}")

    def write_rows(self, output: OutputLayer, progress: ProgressCallback) -> None:
        """Insert all rows of `output`, then update the feature count and the extent."""
        if output.iter_chunks is None:
            raise FastPathUnavailableError
        written_count = 0
        for chunk in output.iter_chunks():
            row_count = len(chunk.columns[0])
            blob_batches = None
            if chunk.geometries:
                blob_batches = _iter_geometry_blobs(chunk.geometries, row_count, self._srs_id)
            for batch in iter_slices(row_count, _BATCH_SIZE):
                progress(written_count / output.n_features)
                columns = [
                    _encode_column(column[batch], field, index in output.copied_field_indices)
                    for index, (column, field) in enumerate(
                        zip(chunk.columns, self._fields, strict=False)
                    )
                ]
                insert_rows(
                    self._database,
                    self._insert_target,
                    columns + ([next(blob_batches)] if blob_batches else []),
                )
                if self._rtree and chunk.geometries:
                    row_ids = (
                        written_count + 1 + np.arange(len(columns[0]))
                        if self._key_field_index < 0
                        else np.array(columns[self._key_field_index])
                    )
                    self._rtree.add_boxes(row_ids, chunk.geometries.compute_bounding_boxes(batch))
                written_count += len(columns[0])
        if written_count != output.n_features:
            raise FastPathUnavailableError
        self._database.execute("UPDATE gpkg_ogr_contents SET feature_count = ?", (written_count,))
        self._database.execute(
            "UPDATE gpkg_contents SET min_x = ?, max_x = ?, min_y = ?, max_y = ?",
            self._rtree.finalize_index() if self._rtree else [None] * 4,
        )


def _encode_column(values: Any, field: QgsField, is_copied: bool) -> list[Any]:
    """Return `values` as GDAL would store them. SQLite stores NaN as NULL.

    Infinity also becomes NULL, unless the column `is_copied` from the input.
    """
    if not isinstance(values, np.ndarray) or values.dtype.kind == "O":
        items = values.tolist() if isinstance(values, np.ndarray) else values
        if set(map(type, items)) <= {str, type(None)} and field.type() == QMetaType.Type.QString:
            return list(items)
        return [_encode_value(item, field) for item in items]
    data = np.ma.getdata(format_date_times(values))
    is_missing = np.ma.getmaskarray(values)
    if data.dtype.kind == "f":
        return np.where(is_missing | np.isinf(data) & (not is_copied), np.nan, data).tolist()
    if data.dtype.kind == "M":
        is_missing = is_missing | np.isnat(data)
        data = _format_datetime64(np.where(is_missing, np.zeros(1, data.dtype), data))
    if field.type() == QMetaType.Type.Bool:
        data = (data == b"True" if data.dtype.kind == "S" else data).astype(np.int8)
    items = data.tolist()
    if data.dtype.kind == "S":
        items = list(map(bytes.decode, items))
    for row in np.flatnonzero(is_missing).tolist():
        items[row] = None
    return items


def _encode_value(value: Any, field: QgsField) -> Any:
    """Return a Python or Qt `value` as GDAL would store it. A `QVariant` is NULL."""
    if value is None or type(value) is QVariant:
        return None
    return format_attribute_value(value) if field.type() in _TEXT_TYPES else value


def _format_datetime64(times: AnyArray) -> AnyArray:
    """Return dates or UTC date-times as ISO 8601 byte strings."""
    if times.dtype == "M8[D]":
        return times.astype("S10")
    return iso8601.format_iso8601(times.astype("M8[ms]").astype(np.int64), np.zeros(len(times)))


def _iter_geometry_blobs(
    geometries: OutputGeometries, row_count: int, srs_id: int
) -> Iterator[list[bytearray | None]]:
    """Yield GeoPackage geometry blobs in batches of `_BATCH_SIZE`, with None for no geometry.

    The sqlite3 module binds a `bytearray` much faster than `bytes`.
    """
    is_point = geometries.flat_type == wkb.WKB_POINT
    flags = _LITTLE_ENDIAN_FLAG + _XY_ENVELOPE_FLAG * (not is_point)
    header = struct.pack("<2sBBi", b"GP", 0, flags, srs_id)
    encoded_geometries = geometries.iter_wkb()
    for batch in iter_slices(row_count, _BATCH_SIZE):
        boxes = geometries.compute_bounding_boxes(batch)
        if is_point:
            records = wkb.encode_point_records(
                geometries.vertices, geometries.get_shape_indices(batch), header
            )
            blobs: list[Any] = list(map(bytearray, records.tolist()))
        else:
            envelopes = np.ascontiguousarray(boxes, "<f8").view("V32").ravel().tolist()
            # `envelopes` comes first, so that zip consumes no geometry of the next batch.
            blobs = [
                bytearray(header + envelope + geometry)
                for envelope, geometry in zip(envelopes, encoded_geometries, strict=False)
            ]
        for row in np.flatnonzero(np.isnan(boxes[:, 0])).tolist():
            blobs[row] = None
        yield blobs


class _Entries(NamedTuple):
    """Entries of one level of an R-tree: table rows or nodes."""

    ids: IndexArray
    """Shape (n_entries,): the row ids or node ids."""
    boxes: FloatArray
    """Shape (n_entries, 4): their bounding boxes."""


class PackedRTree:
    """A GeoPackage's spatial index, bulk-loaded by Sort-Tile-Recursive packing.

    The method is that of Leutenegger, Lopez and Edgington (1997). Nodes are written directly to the
    three shadow tables of SQLite's R*Tree, which is ten times faster than inserting each row.
    A box is (min_x, max_x, min_y, max_y).

    Parameters
    ----------
    database
        The connection to the GeoPackage.
    name
        The name of the R*Tree virtual table, which must be empty.
    """

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._database = database
        self._tables = {
            suffix: quote_identifier(f"{name}_{suffix}") for suffix in ("node", "rowid", "parent")
        }
        query = f"SELECT length(data) FROM {self._tables['node']}"  # nosec B608: quoted identifier
        [(self._node_bytes,)] = database.execute(query)
        self._node_capacity = (self._node_bytes - 4) // _RTREE_CELL_DTYPE.itemsize
        self._pending_rows: list[_Entries] = []
        self._leaves: list[_Entries] = []
        self._last_node_id = _ROOT_NODE_ID
        self._extent: FloatArray = np.full((1, 4), np.nan)

    def add_boxes(self, ids: IndexArray, boxes: FloatArray) -> None:
        """Add the rows `ids` with their `boxes`, of shape (n_rows, 4). Skip boxes with NaN."""
        has_geometry = ~np.isnan(boxes).any(axis=1)
        ids = ids[has_geometry]
        boxes = boxes[has_geometry]
        if not len(ids):
            return
        self._extent = _merge_boxes(np.vstack([self._extent, boxes]), np.zeros(1, dtype=np.intp))
        if sum(len(entries.ids) for entries in self._pending_rows) >= RTREE_CHUNK_ROWS:
            self._leaves.append(self._pack_nodes(_concatenate_entries(self._pending_rows), level=0))
            self._pending_rows = []
        self._pending_rows.append(_Entries(ids, _round_boxes_outward(boxes)))

    def finalize_index(self) -> list[float]:
        """Write the remaining nodes, up to the root, and return the extent of all boxes."""
        if self._pending_rows:
            entries = _concatenate_entries(self._pending_rows)
            level = 0
            if self._leaves:
                entries = _concatenate_entries([*self._leaves, self._pack_nodes(entries, level=0)])
                level = 1
            while len(entries.ids) > self._node_capacity:
                entries = self._pack_nodes(entries, level)
                level += 1
            self._pack_nodes(entries, level, is_root=True)
        return self._extent[0].tolist()

    def _pack_nodes(self, entries: _Entries, level: int, is_root: bool = False) -> _Entries:
        """Write `entries` to new nodes at `level`, where 0 is a leaf, and return those nodes."""
        ids, boxes = entries
        node_count = math.ceil(len(ids) / self._node_capacity)
        tile_order = self._sort_into_tiles(boxes, node_count)
        first_entry_index = np.arange(node_count) * self._node_capacity
        node_ids = (
            np.array([_ROOT_NODE_ID]) if is_root else self._last_node_id + 1 + np.arange(node_count)
        )
        self._last_node_id += node_count
        cells = np.zeros(node_count * self._node_capacity, _RTREE_CELL_DTYPE)
        boxes = boxes.take(tile_order, axis=0)
        cells["id"][: len(ids)] = ids[tile_order]
        cells["box"][: len(ids)] = boxes
        # A node's header holds the depth of the tree (in the root only) and the number of entries.
        headers = np.column_stack(
            [np.full(node_count, level * is_root), np.diff(first_entry_index, append=len(ids))]
        )
        node_data = np.hstack(
            [headers.astype(">u2").view(np.uint8), cells.view(np.uint8).reshape(node_count, -1)]
        )
        node_blobs = (data.tobytes().ljust(self._node_bytes, b"\0") for data in node_data)
        self._database.executemany(
            f"INSERT OR REPLACE INTO {self._tables['node']} VALUES (?, ?)",
            zip(node_ids.tolist(), node_blobs, strict=True),
        )
        parent_ids = np.empty_like(ids)
        parent_ids[tile_order] = np.repeat(node_ids, self._node_capacity)[: len(ids)]
        link_table = self._tables["parent" if level else "rowid"]
        insert_rows(self._database, link_table, [ids.tolist(), parent_ids.tolist()])
        return _Entries(node_ids, _merge_boxes(boxes, first_entry_index))

    def _sort_into_tiles(self, boxes: FloatArray, node_count: int) -> IndexArray:
        """Return the order of `boxes` by vertical strip, and by the center's y within a strip."""
        strip_index = np.empty(len(boxes), dtype=np.int64)
        strip_size = math.ceil(math.sqrt(node_count)) * self._node_capacity
        strip_index[np.argsort(boxes[:, 0] + boxes[:, 1])] = np.arange(len(boxes)) // strip_size
        y_order = np.argsort(boxes[:, 2] + boxes[:, 3])
        return y_order[argsort_stable(strip_index[y_order])]


def _concatenate_entries(parts: list[_Entries]) -> _Entries:
    """Return the entries of all `parts`, in order."""
    return _Entries(*map(np.concatenate, zip(*parts, strict=True)))


def _merge_boxes(boxes: FloatArray, group_starts: IndexArray) -> FloatArray:
    """Return the bounding box of each group of consecutive `boxes`."""
    reductions = (np.fmin, np.fmax) * 2
    return np.column_stack(
        [
            reduction.reduceat(bounds, group_starts)
            for reduction, bounds in zip(reductions, boxes.T, strict=True)
        ]
    )


def _round_boxes_outward(boxes: FloatArray) -> FloatArray:
    """Return single-precision boxes that contain `boxes`."""
    return np.nextafter(boxes.astype(np.float32), np.array([-np.inf, np.inf] * 2, np.float32))


def insert_rows(
    database: sqlite3.Connection, target: str, columns: Sequence[Sequence[Any]]
) -> None:
    """Insert `columns` into `target`: a quoted table name, optionally with a column list.

    Each statement inserts many rows, which halves the time.
    """
    column_count = len(columns)
    row_major_values: list[Any] = [None] * (column_count * len(columns[0]))
    for index, column in enumerate(columns):
        row_major_values[index::column_count] = column
    values_per_statement = max(_MAX_SQL_VARIABLES // column_count, 1) * column_count
    row_placeholder = f"({','.join('?' * column_count)})"
    for start in range(0, len(row_major_values), values_per_statement):
        values = row_major_values[start : start + values_per_statement]
        placeholders = ",".join([row_placeholder] * (len(values) // column_count))
        database.execute(f"INSERT OR FAIL INTO {target} VALUES {placeholders}", values)
