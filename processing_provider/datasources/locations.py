"""Identify where layers are stored, to detect an output that would overwrite another layer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from . import containers, gdal_access

_PROVIDER_ALIASES = {"postgis": "postgres"}


@dataclass(frozen=True)
class DataLocation:
    """A file, a table in a file, or a table on a database server."""

    path: Path | None = None
    """The file; None for a table on a server."""
    table: str = ""
    """The table name; empty for a whole file."""
    provider: str = ""
    """The QGIS provider key of a table on a server."""
    database: str = ""
    """The database name; empty if unspecified."""
    schema: str = ""
    """The schema name; empty if unspecified."""

    @classmethod
    def from_database_uri(
        cls, provider: str, uri: QgsDataSourceUri, table: str | None = None
    ) -> DataLocation:
        """Return the location of `table` (default: the table of `uri`) in the database of `uri`."""
        table = uri.table() if table is None else table
        if provider == "spatialite":
            return cls(Path(uri.database()), table)
        provider = _PROVIDER_ALIASES.get(provider, provider)
        return cls(None, table, provider, uri.database(), uri.schema())

    def overlaps(self, other: DataLocation) -> bool:
        """Return whether this location and `other` may refer to the same data.

        Server addresses are not compared, because one server can have many addresses.
        """
        if self.path is not None and other.path is not None:
            return _is_same_file(self.path, other.path) and _can_names_match(
                self.table, other.table
            )
        return (
            self.provider == other.provider != ""
            and self.table.casefold() == other.table.casefold()
            and _can_names_match(self.database, other.database)
            and _can_names_match(self.schema, other.schema)
        )

    def is_used_by_layer(self, layer: QgsVectorLayer) -> bool:
        """Return whether `layer` reads data from this location.

        Call this on the thread that owns `layer`.
        """
        provider = layer.providerType()
        source = layer.source()
        if provider == "ogr" and not source.startswith("PG:"):
            path = QgsProviderRegistry.instance().decodeUri(provider, source).get("path") or ""
            if containers.is_container(Path(path)) and not self.overlaps(DataLocation(Path(path))):
                return False  # This avoids opening the file.
        return any(map(self.overlaps, iter_uri_locations(provider, source)))


def _can_names_match(first: str, second: str) -> bool:
    """Return whether `first` and `second` are equal ignoring case, or either is empty."""
    return not first or not second or first.casefold() == second.casefold()


def _is_same_file(first: Path, second: Path) -> bool:
    """Return whether the paths `first` and `second` may refer to the same file.

    GDAL ignores the case of a suffix, and some file systems ignore the case of the whole name.
    """
    try:
        if first.exists() and second.exists() and first.samefile(second):
            return True
        first = first.resolve()
        second = second.resolve()
        is_neither_present = not first.exists() and not second.exists()
    except (OSError, ValueError):
        return False
    has_same_stem = first.stem == second.stem or (
        is_neither_present and first.stem.lower() == second.stem.lower()
    )
    return (
        first.parent == second.parent
        and has_same_stem
        and first.suffix.lower() == second.suffix.lower()
    )


def iter_layer_locations(layer: QgsVectorLayer) -> Iterator[DataLocation]:
    """Yield the location of `layer`, followed by those of its dependencies and joined layers.

    Call this on the thread that owns `layer`.
    """
    yield from iter_uri_locations(layer.providerType(), layer.source(), layer)
    for join in layer.vectorJoins():
        if joined_layer := join.joinLayer():
            yield from iter_uri_locations(
                joined_layer.providerType(), joined_layer.source(), joined_layer
            )


def iter_uri_locations(
    provider: str, uri: str, layer: QgsVectorLayer | None = None
) -> Iterator[DataLocation]:
    """Yield the locations that the data source `uri` of `provider` reads.

    `layer` is needed to resolve the project layers that a virtual layer refers to.
    """
    if provider == "virtual":
        yield from _iter_virtual_layer_locations(uri, layer)
    elif provider == "ogr" and uri.startswith("PG:"):
        connection, _, table = uri[3:].partition("|layername=")
        table = table.partition("|")[0].rpartition(".")[2]
        yield DataLocation.from_database_uri("postgres", QgsDataSourceUri(connection), table)
    elif provider in ("ogr", "delimitedtext", "gpx"):
        yield from _iter_file_locations(provider, uri)
    elif provider == "gdal":
        yield DataLocation(Path(uri))
    elif provider != "memory" and (parsed_uri := QgsDataSourceUri(uri)).table():
        is_query = parsed_uri.table().startswith("(")
        for table in _extract_identifiers(parsed_uri.table()) if is_query else [parsed_uri.table()]:
            yield DataLocation.from_database_uri(provider, parsed_uri, table)


def _iter_file_locations(provider: str, uri: str) -> Iterator[DataLocation]:
    """Yield the file or table of `uri`, and the tables or files that it references."""
    uri_parts = QgsProviderRegistry.instance().decodeUri(provider, uri)
    path = Path(uri_parts.get("path") or "")
    table = uri_parts.get("layerName") or ""
    if containers.is_container(path):
        table, view_sql = containers.describe_table(
            path, table or int(uri_parts.get("layerId") or 0)
        )
        query = uri_parts.get("subset") or ""
        for name in (table, *_extract_identifiers(view_sql), *_extract_identifiers(query)):
            yield DataLocation(path, name)
    else:
        yield DataLocation(path)
        if path.suffix.lower() == ".vrt" or path.is_dir():
            yield from (
                DataLocation(Path(file_name)) for file_name in gdal_access.list_dataset_files(path)
            )


def _iter_virtual_layer_locations(uri: str, layer: QgsVectorLayer | None) -> Iterator[DataLocation]:
    """Yield the locations of the embedded layers and the dependencies of a virtual layer."""
    definition = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(uri.encode()))
    for source_layer in definition.sourceLayers():
        if not source_layer.isReferenced():
            yield from iter_uri_locations(source_layer.provider(), source_layer.source())
    project = (layer and layer.project()) or QgsProject.instance()
    for dependency in layer.dependencies() if layer else ():
        if isinstance(referenced_layer := project.mapLayer(dependency.layerId()), QgsVectorLayer):
            yield from iter_layer_locations(referenced_layer)


def _extract_identifiers(query: str) -> list[str]:
    """Return all identifiers of a SELECT `query`, a superset of the tables that it reads."""
    matches = re.findall(r'"((?:[^"]|"")+)"|(\w+)', query) if "select" in query.lower() else []
    return [quoted.replace('""', '"') or unquoted for quoted, unquoted in matches]
