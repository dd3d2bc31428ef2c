"""Inspect and update containers: GeoPackage and SQLite files, which hold several tables.

All access goes through GDAL, because a second SQLite library in the process would break the file
locks.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .gdal_access import GdalError, raise_gdal_failures, require_result, use_gdal

STYLE_NAME = "TrackMiner"
MARKER_PREFIX = "trackminer_output_"
_CONTAINER_SUFFIXES = (".gpkg", ".sqlite", ".db", ".sqlite3", ".spatialite")
_STYLE_TABLE = "layer_styles"
_STATE_TABLE = "gpkgext_trackminer_state"
"""Holds the update state of each table, by its marker. GDAL does not list it as a layer."""
_SYSTEM_TABLES = re.compile(
    r"(gpkg|gpkgext|sqlite|rtree)_.*|layer_styles|geometry_columns|spatial_ref_sys", re.S
)


@dataclass(frozen=True)
class ContainerContents:
    """The tables and styles of a container. Table names are lowercase, as SQLite ignores case."""

    tables: frozenset[str] = frozenset()
    """All tables and views except the format's system tables."""
    markers: dict[str, str] = field(default_factory=dict)
    """For each table that TrackMiner wrote, the marker of the run that wrote it."""
    styled_tables: frozenset[str] = frozenset()
    """Tables that have TrackMiner's style."""
    has_user_styles: bool = False
    """Whether the container has a style that is not named `STYLE_NAME`."""

    def is_trackminer_output(self, table: str) -> bool:
        """Return whether TrackMiner wrote `table`."""
        return table.lower() in self.markers or table.lower() in self.styled_tables


class TableSource(NamedTuple):
    """A staged table, and how to commit it."""

    path: Path
    """The container that holds it."""
    table: str
    marker: str
    """The name that identifies this run's version of the table."""
    state: bytes | None = None
    """The update state to store with the table."""
    deleted_feature_ids: Sequence[int] | None = None
    """If set, the rows are appended to the existing table, after these have been deleted from it."""


def is_container(path: Path) -> bool:
    """Return whether `path` has the suffix of a GeoPackage or SQLite file."""
    return path.suffix.lower() in _CONTAINER_SUFFIXES


def read_container_contents(path: Path) -> ContainerContents:
    """Return the contents of `path`. A missing or empty file has none."""
    if not path.exists() or not path.stat().st_size:
        return ContainerContents()
    # Update mode lets SQLite roll back the transaction of a killed process.
    with _open_container(path, is_update=True) as dataset:
        entries = _query_rows(dataset, "SELECT type, name, lower(tbl_name) FROM sqlite_master")
        tables = {table for entry_type, _, table in entries if entry_type in ("table", "view")}
        styles = []
        if _STYLE_TABLE in tables:
            styles = _query_rows(dataset, "SELECT lower(f_table_name), styleName FROM layer_styles")
    return ContainerContents(
        tables=frozenset(table for table in tables if not _SYSTEM_TABLES.fullmatch(table)),
        markers={table: name for _, name, table in entries if name.startswith(MARKER_PREFIX)},
        styled_tables=frozenset(table for table, name in styles if name == STYLE_NAME),
        has_user_styles=any(name != STYLE_NAME for _, name in styles),
    )


def list_layers(path: Path) -> list[str]:
    """Return the names of the vector layers of `path` in GDAL's order; empty if it is unreadable."""
    try:
        with _open_container(path) as dataset:
            names = [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]
    except GdalError:
        return []
    return [name for name in names if name != _STYLE_TABLE]


def describe_table(path: Path, table: str | int) -> tuple[str, str]:
    """Return the name of `table`, which is a name or a layer index, and its SQL if it is a view."""
    try:
        with _open_container(path) as dataset:
            name = require_result(dataset.GetLayer(table)).GetName()
            views = _query_rows(dataset, "SELECT name, sql FROM sqlite_master WHERE type = 'view'")
    except GdalError:
        return table if isinstance(table, str) else "", ""
    return name, dict(views).get(name, "")


def read_table_state(path: Path, table: str) -> bytes | None:
    """Return the update state that was stored with `table`, or None if it has none."""
    with _open_container(path) as dataset, raise_gdal_failures():
        entries = _query_rows(dataset, "SELECT name, lower(tbl_name) FROM sqlite_master")
        if (_STATE_TABLE, _STATE_TABLE) not in entries:
            return None
        result = dataset.ExecuteSQL(f"SELECT marker, state FROM {_STATE_TABLE}")  # nosec B608: a constant
        states = [
            bytes(row.GetFieldAsBinary(1))
            for row in result
            if (row.GetField(0), table.lower()) in entries
        ]
        dataset.ReleaseResultSet(result)
    return states[0] if states else None


def mark_table(source: TableSource) -> None:
    """Record the marker and the state of `source` in its own container."""
    with _open_container(source.path, is_update=True) as dataset, raise_gdal_failures():
        _create_marker(dataset, source)


@contextmanager
def replace_tables(target: Path, sources: Sequence[TableSource]) -> Iterator[None]:
    """Copy tables into `target` in one transaction, which is committed if the block succeeds."""
    from osgeo import gdal

    options = ["-gt", "0"]
    if target.suffix.lower() != ".gpkg":
        options += ["-lco", "LAUNDER=NO"]
    with _open_container(target, is_update=True) as dataset:
        # Without this, the free pages of the file would keep the replaced rows.
        _query_rows(dataset, "PRAGMA secure_delete = ON")
        with raise_gdal_failures():
            dataset.StartTransaction()
        try:
            with raise_gdal_failures():
                for source in sources:
                    arguments = [*options, "-nln", source.table]
                    if source.deleted_feature_ids is None:
                        arguments.append("-overwrite")
                    else:
                        arguments += ["-append", "-unsetFid"]
                        layer = require_result(dataset.GetLayerByName(source.table))
                        for feature_id in source.deleted_feature_ids:
                            layer.DeleteFeature(feature_id)
                    require_result(
                        gdal.VectorTranslate(
                            dataset, str(source.path), options=arguments, layers=[source.table]
                        )
                    )
                    _copy_style(source.path, dataset, source.table)
                    dataset.FlushCache()
                    _create_marker(dataset, source)
            yield
        except BaseException:
            dataset.RollbackTransaction()
            raise
        with raise_gdal_failures():
            dataset.CommitTransaction()


def _copy_style(source: Path, dataset: Any, table: str) -> None:
    """Replace TrackMiner's style of `table` in `dataset` with the one in `source`.

    A default style that the user saved remains the default.
    """
    from osgeo import gdal

    table_filter = "f_table_name = '{}' COLLATE NOCASE".format(table.replace("'", "''"))
    trackminer_style_filter = f"{table_filter} AND styleName = '{STYLE_NAME}'"
    if dataset.GetLayerByName(_STYLE_TABLE) is not None:
        # The table name is escaped in `table_filter`.
        dataset.ExecuteSQL(f"DELETE FROM layer_styles WHERE {trackminer_style_filter}")  # nosec B608
    if table.lower() in read_container_contents(source).styled_tables:
        options = ["-append", "-unsetFid", "-gt", "0"]
        require_result(
            gdal.VectorTranslate(dataset, str(source), options=options, layers=[_STYLE_TABLE])
        )
        dataset.ExecuteSQL(
            "UPDATE layer_styles SET useAsDefault = NOT EXISTS (SELECT 1 FROM layer_styles "  # nosec B608
            f"WHERE {table_filter} AND useAsDefault AND styleName != '{STYLE_NAME}') "
            f"WHERE {trackminer_style_filter}"
        )


def _create_marker(dataset: Any, source: TableSource) -> None:
    """Replace the marker of `source.table` with a trigger that never fires, and store its state.

    A trigger is committed, renamed and dropped together with its table. A state whose trigger no
    longer exists is deleted.
    """
    entries = _query_rows(dataset, "SELECT name, lower(tbl_name) FROM sqlite_master")
    for name, table in entries:
        if table == source.table.lower() and re.fullmatch(rf"{MARKER_PREFIX}\w+", name):
            dataset.ExecuteSQL(f'DROP TRIGGER "{name}"')
    quoted_table = source.table.replace('"', '""')
    dataset.ExecuteSQL(
        f'CREATE TRIGGER "{source.marker}" AFTER DELETE ON "{quoted_table}" '
        "WHEN 0 BEGIN SELECT 1; END"
    )
    if (_STATE_TABLE, _STATE_TABLE) in entries:
        _query_rows(dataset, "PRAGMA secure_delete = ON")
        dataset.ExecuteSQL(
            f"DELETE FROM {_STATE_TABLE} WHERE marker NOT IN (SELECT name FROM sqlite_master)"  # nosec B608: a constant
        )
    if source.state is not None:
        dataset.ExecuteSQL(f"CREATE TABLE IF NOT EXISTS {_STATE_TABLE} (marker TEXT, state BLOB)")
        dataset.ExecuteSQL(
            f"INSERT INTO {_STATE_TABLE} VALUES ('{source.marker}', X'{source.state.hex()}')"  # nosec B608: hex digits
        )


@contextmanager
def _open_container(path: Path, is_update: bool = False) -> Iterator[Any]:
    """Yield `path` as a GDAL dataset, which is writable if `is_update`, and then close it."""
    # Copying through Arrow would drop the offsets of date-times.
    with use_gdal(OGR2OGR_USE_ARROW_API="NO") as gdal:
        flags = gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR | (gdal.OF_UPDATE if is_update else 0)
        dataset = require_result(gdal.OpenEx(str(path), flags, allowed_drivers=["GPKG", "SQLite"]))
        try:
            yield dataset
        finally:
            dataset.Close()


def _query_rows(dataset: Any, statement: str) -> list[tuple[Any, ...]]:
    """Execute the SQL `statement` on `dataset` and return the result rows."""
    with raise_gdal_failures():
        result = dataset.ExecuteSQL(statement)
        rows = [tuple(map(row.GetField, range(row.GetFieldCount()))) for row in result or ()]
        dataset.ReleaseResultSet(result)
    return rows
