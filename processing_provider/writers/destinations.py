"""Resolution of a destination parameter's value to the staged output that will write it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from ...algorithms.errors import TrackMinerError
from ..datasources import containers
from ..datasources.gdal_access import GdalError
from ..datasources.locations import DataLocation, iter_uri_locations
from ..model_context import is_intermediate_destination
from ..parameters.builders import is_file_backed
from .formats import GEOPACKAGE, SQLITE, resolve_path_and_format
from .intermediate_layer import IntermediateLayer
from .staged_files import StagedFile
from .staged_output import StagedOutput
from .staged_rasters import StagedRaster
from .staged_sinks import DeferredSink, StagedPostgresTable, StagedSink
from .staged_tables import StagedTable

_PROVIDER_URI_PATTERN = re.compile(r"(\w{3,}):(?://)?(.*)", re.S)


def resolve_destination(
    definition: QgsProcessingParameterDefinition,
    value: Any,
    context: QgsProcessingContext,
    previous_location: DataLocation | None,
) -> StagedOutput | None:
    """Return the staged output for `value`, or None if it is empty. Call this on the main thread.

    `previous_location` is the layer that this output updates. If `value` is the path of that layer's
    file, the destination is that layer's table.
    """
    text = _evaluate_destination(value, context)
    if not text:
        return None
    if definition.type() != "sink":
        is_temporary = text == QgsProcessing.TEMPORARY_OUTPUT
        path = Path(definition.generateTemporaryDestination(context) if is_temporary else text)
        return StagedRaster(path) if definition.type() == "rasterDestination" else StagedFile(path)
    if isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping():
        return _configure_append(DeferredSink(definition, value), text, context)
    if is_intermediate_destination(definition, value, context):
        return IntermediateLayer(definition, value)
    if text == QgsProcessing.TEMPORARY_OUTPUT and is_file_backed(definition):
        return IntermediateLayer(definition, value)
    if text == QgsProcessing.TEMPORARY_OUTPUT or text.startswith("memory:"):
        return StagedSink(definition, value)
    provider, uri = _split_provider_and_uri(text)
    if provider == "postgres":
        return StagedPostgresTable(definition, uri)
    if provider in ("ogr", "spatialite") and (parsed_uri := QgsDataSourceUri(uri)).database():
        if not uri.startswith("PG:"):
            return _create_file_output(parsed_uri.database(), parsed_uri.table(), previous_location)
    elif provider == "ogr" and not uri.startswith("/vsi"):
        path_text, _, table = uri.partition("|layername=")
        return _create_file_output(path_text, table, previous_location)
    staged = DeferredSink(definition, value)
    staged.locations = tuple(iter_uri_locations(provider, uri))
    return staged


def is_table_to_create(input_value: Any, output_value: Any, context: QgsProcessingContext) -> bool:
    """Return whether both parameter values name the same GeoPackage table, which does not exist yet."""
    text = _evaluate_destination(input_value, context)
    path_text, _, table = text.partition("|layername=")
    if text != _evaluate_destination(output_value, context) or not path_text.lower().endswith(
        ".gpkg"
    ):
        return False
    try:
        tables = containers.read_container_contents(Path(path_text)).tables
    except GdalError:
        return False
    return table.lower() not in tables if table else not tables


def _evaluate_destination(value: Any, context: QgsProcessingContext) -> str:
    """Return the path or URI in a parameter's `value`, evaluating an expression; else empty text."""
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    if isinstance(value, QgsProperty):
        value = value.valueAsString(context.expressionContext())[0]
    return value if isinstance(value, str) else ""


def _split_provider_and_uri(text: str) -> tuple[str, str]:
    """Split `text` into a data provider key and a URI. Without a known prefix it is "ogr"."""
    match = _PROVIDER_URI_PATTERN.fullmatch(text)
    provider = match[1].replace("postgis", "postgres") if match else ""
    if match and provider in QgsProviderRegistry.instance().providerList():
        return provider, match[2]
    return "ogr", text


def _create_file_output(
    path_text: str, table: str, previous_location: DataLocation | None
) -> StagedOutput:
    """Return the staged output for a file, or for a table in a GeoPackage or SQLite file."""
    if "|" in Path(path_text).name or "|" in table:
        raise TrackMinerError(
            "The output {path} has an unsupported option after '|'. Enter a file path, optionally "
            "with a table name, as in ships.gpkg|layername=stays.",
            path=Path(path_text).name,
        )
    path, file_format = resolve_path_and_format(Path(path_text))
    if file_format in (GEOPACKAGE, SQLITE):
        default_table = ""
        if previous_location is not None and previous_location.overlaps(DataLocation(path)):
            default_table = previous_location.table
        return StagedTable(path, file_format, table, default_table)
    if table:
        raise TrackMinerError(
            "{file} is not a GeoPackage or SQLite file, so it cannot contain a named table. Enter "
            "the file path without a table name.",
            file=path.name,
        )
    return StagedFile(path, file_format)


def _configure_append(
    staged: StagedOutput, text: str, context: QgsProcessingContext
) -> StagedOutput:
    """Return `staged`, configured to append to the existing layer that `text` names."""
    provider, uri = _split_provider_and_uri(text)
    layer = QgsProcessingUtils.mapLayerFromString(text, context, False)
    if isinstance(layer, QgsVectorLayer):
        provider = layer.providerType()
        uri = layer.source()
    staged.locations = tuple(iter_uri_locations(provider, uri))[:1]
    staged.is_overwrite = False
    return staged
