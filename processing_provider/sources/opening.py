"""Open a layer parameter as an `InputSource`. This must run on the main thread, which owns layers."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProperty,
    QgsVectorLayer,
)

from ..datasources.locations import iter_layer_locations
from ..datasources.sidecar_paths import list_sidecar_paths
from ..geo.transform import DatumSettings
from .batch import ColumnarReader
from .csv_reader import CsvReader
from .ogr_reader import INTERMEDIATE_VRT_NAME, OgrReader
from .original_text import DelimitedTextFile
from .postgis_reader import PostgisReader
from .source import FeatureIdStability, InputSource
from .workbooks import WorkbookDateCorrector

_KEYED_STORAGE_TYPES = ("GPKG", "SQLite", "ESRI Shapefile", "CSV", "FlatGeobuf")


def open_input_source(
    tool: QgsProcessingAlgorithm, value: Any, name: str, context: QgsProcessingContext
) -> tuple[InputSource, QgsVectorLayer | None] | None:
    """Open `value`, the value of the parameter `name` of `tool`.

    Return the source and its layer (None if it has no layer), or None if `value` is unset or does
    not refer to a feature source.
    """
    is_whole_layer = True
    layer_value = value
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        is_whole_layer = not (
            value.selectedFeaturesOnly or value.featureLimit >= 0 or value.filterExpression
        )
        layer_value = value.source
    if is_whole_layer and (path := _evaluate_as_string(layer_value, context)).lower().endswith(
        ".gpx"
    ):
        value = layer_value = _resolve_gpx_uri(path)
    project = context.project()
    layer = tool.parameterAsVectorLayer({name: layer_value}, name, context)
    feature_source = tool.parameterAsSource(
        {name: layer if is_uri(value) else value}, name, context
    )
    if feature_source is None:
        return None
    datum_settings = DatumSettings(
        context.transformContext(), project.crs() if project else QgsCoordinateReferenceSystem()
    )
    if layer is None:
        return InputSource(feature_source, datum_settings), None
    primary_key_names = [
        layer.fields().at(index).name().lower() for index in layer.primaryKeyAttributes()
    ]
    locations = tuple(iter_layer_locations(layer))
    source = InputSource(
        feature_source,
        datum_settings,
        locations=locations,
        sidecar_paths=list_sidecar_paths(layer, locations),
        columnar_reader=create_columnar_reader(layer) if is_whole_layer else None,
        text_file=DelimitedTextFile.from_layer(layer),
        workbooks=WorkbookDateCorrector.from_layer(layer, locations),
        feature_id_stability=_get_feature_id_stability(layer),
        has_unique_fid=primary_key_names == ["fid"] and not layer.isEditable(),
        is_unfiltered=is_whole_layer and not layer.subsetString(),
    )
    return source, layer


def is_uri(value: Any) -> bool:
    """Return whether `value` is a URI such as `delimitedtext://...`.

    QGIS opens such a layer again, and scans all its rows, each time it evaluates the parameter.
    """
    return isinstance(value, str) and "://" in value


def create_columnar_reader(layer: QgsVectorLayer) -> ColumnarReader | None:
    """Return a columnar reader for `layer`, or None if it must be read feature by feature."""
    return (
        OgrReader.from_layer(layer)
        or CsvReader.from_layer(layer)
        or PostgisReader.from_layer(layer)
    )


def _evaluate_as_string(value: Any, context: QgsProcessingContext) -> str:
    """Return `value`, evaluated if it is a `QgsProperty`, or an empty string if it is not a string."""
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext())[0]
    return value if isinstance(value, str) else ""


def _resolve_gpx_uri(path: str) -> str:
    """Return the URI of the track points of a GPX file, or `path` if it has none.

    Given only the path, QGIS opens the waypoints.
    """
    track_points_uri = f"{path}|layername=track_points"
    return (
        track_points_uri if QgsVectorLayer(track_points_uri, "", "ogr").featureCount() > 0 else path
    )


def _get_feature_id_stability(layer: QgsVectorLayer) -> FeatureIdStability:
    """Return how reliably the feature ids of `layer` identify its rows."""
    provider = layer.providerType()
    storage_type = layer.dataProvider().storageType()
    if provider in ("memory", "delimitedtext") or layer.source().endswith(INTERMEDIATE_VRT_NAME):
        return FeatureIdStability.PRIMARY_KEY
    if provider != "ogr":
        return (
            FeatureIdStability.STABLE if provider == "spatialite" else FeatureIdStability.UNSTABLE
        )
    is_view = storage_type in ("GPKG", "SQLite") and not layer.primaryKeyAttributes()
    is_query = layer.subsetString().lstrip().upper().startswith(("SELECT", "WITH"))
    has_keys = storage_type in _KEYED_STORAGE_TYPES and not is_view and not is_query
    return FeatureIdStability.PRIMARY_KEY if has_keys else FeatureIdStability.UNSTABLE
