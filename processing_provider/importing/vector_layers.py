"""Reading the layers of a file that GDAL opens, such as a GeoPackage, a Shapefile, GPX or KML."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.arrays.types import AnyArray
from ...algorithms.progress import ProgressCallback, create_subprogress
from ..geo.transform import DatumSettings
from ..geo.wkb import Vertices
from ..sources.batch import ReadRequest
from ..sources.date_times import format_date_times
from ..sources.opening import create_columnar_reader
from ..sources.rows import LayerRows
from ..sources.source import InputSource
from .tables import VERTEX_TIME_COLUMN, SourceTable, build_text_column

_TIME_TYPES = (QMetaType.Type.QDate, QMetaType.Type.QDateTime, QMetaType.Type.QTime)
_KML_DISPLAY_FIELDS = ("altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon")
"""The fields that GDAL adds to every KML layer, and that only control its display."""
_GPX_TRACK_FIELDS = ("track_fid", "track_seg_id", "track_seg_point_id")
"""The counters that GDAL adds to the track points of a GPX file."""


def read_vector_layers(path: Path, progress: ProgressCallback) -> list[SourceTable]:
    """Return a table for each layer of `path` that has points, no geometry, or lines with M values.

    Of a GPX file with tracks, only the track points are read.
    """
    metadata = QgsProviderRegistry.instance().providerMetadata("ogr")
    sublayers = metadata.querySublayers(str(path), Qgis.SublayerQueryFlag.ResolveGeometryType)
    options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
    options.skipCrsValidation = True
    layers = [
        QgsVectorLayer(sublayer.uri(), sublayer.name(), "ogr", options) for sublayer in sublayers
    ]
    layers_by_name = {layer.name(): layer for layer in layers}
    is_gpx = path.suffix.lower() == ".gpx" and "track_points" in layers_by_name
    if is_gpx and (table := _read_layer(path, layers_by_name["track_points"], progress)):
        return [_add_gpx_track_names(table, layers_by_name["tracks"])]
    tables = (
        _read_layer(
            path,
            layer,
            create_subprogress(progress, index / len(layers), (index + 1) / len(layers)),
        )
        for index, layer in enumerate(layers)
        if layer.name() != "layer_styles"
    )
    return list(filter(None, tables))


def _read_layer(
    path: Path, layer: QgsVectorLayer, progress: ProgressCallback
) -> SourceTable | None:
    """Return the rows of `layer`, or None if it is empty or its geometries cannot be fixes."""
    geometry_type = layer.geometryType()
    has_times = geometry_type == Qgis.GeometryType.Line and QgsWkbTypes.hasM(layer.wkbType())
    has_geometry = has_times or geometry_type == Qgis.GeometryType.Point
    if not layer.isValid() or not (has_geometry or geometry_type == Qgis.GeometryType.Null):
        return None
    ignored_names = (
        "fid",
        *(_KML_DISPLAY_FIELDS if path.suffix.lower() in (".kml", ".kmz") else ()),
    )
    types = {
        field.name(): field.type() for field in layer.fields() if field.name() not in ignored_names
    }
    request = ReadRequest(
        value_fields=tuple(name for name in types if types[name] not in _TIME_TYPES),
        time_fields=tuple(name for name in types if types[name] in _TIME_TYPES),
        needs_geometry=has_geometry,
    )
    context = QgsProcessingContext()
    source = InputSource(
        QgsProcessingFeatureSource(layer, context),
        DatumSettings(),
        columnar_reader=create_columnar_reader(layer),
    )
    rows = source.read_rows(request, progress)
    if not len(rows):
        return None
    columns = {name: _get_column(rows, name) for name in types}
    if not has_geometry:
        return SourceTable(path, columns, len(rows), layer.name())
    vertices = rows.vertices
    track_names = None
    if vertices.vertex_counts is not None:
        line_index = np.repeat(np.arange(len(rows)), vertices.vertex_counts)
        columns = {
            f"input_{name}" if name == VERTEX_TIME_COLUMN else name: values[line_index]
            for name, values in columns.items()
        }
        columns[VERTEX_TIME_COLUMN] = (
            np.full(len(line_index), np.nan) if vertices.m is None else vertices.m
        )
        track_names = (line_index + 1).astype("S")
    z = vertices.z if vertices.z is not None and np.nan_to_num(vertices.z).any() else None
    points = Vertices(vertices.x, vertices.y, z)
    return SourceTable(path, columns, len(points.x), layer.name(), points, layer.crs(), track_names)


def _get_column(rows: LayerRows, name: str) -> AnyArray:
    """Return the column `name` as numbers or text, with dates in ISO 8601."""
    column = format_date_times(rows.columns[name])
    if column.dtype.kind == "M":
        return np.ma.masked_array(np.ma.getdata(column).astype("S"), np.ma.getmaskarray(column))
    return column


def _add_gpx_track_names(table: SourceTable, tracks: QgsVectorLayer) -> SourceTable:
    """Return the GPX track points `table`, with the name of each point's track in `tracks`."""
    names = [str(feature["name"] or feature.id() + 1) for feature in tracks.getFeatures()]
    track_names = build_text_column(names)[np.ma.getdata(table.columns["track_fid"])]
    columns = {name: table.columns[name] for name in table.columns if name not in _GPX_TRACK_FIELDS}
    # The tracks of a GPX file are from one device, unless their fixes show otherwise.
    return replace(
        table,
        columns={"track_name": track_names, **columns},
        layer_name="",
        track_names=np.full(table.row_count, b"1"),
    )
