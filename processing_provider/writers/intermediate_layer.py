"""File-backed storage for a large layer that one step of a model passes to the next.

A memory layer is written and read one feature at a time, which is slow. A temporary GeoPackage is used
instead, behind a VRT that hides its primary key, so that later steps see the same fields.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import override
from xml.etree import ElementTree  # nosec B405: it only writes XML

from qgis.core import QgsFields, QgsProcessingUtils, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType

from ...algorithms.progress import ProgressCallback
from ..schema.output_layer import OutputLayer
from ..sources.ogr_reader import INTERMEDIATE_VRT_NAME
from .file_writer import write_vector_file
from .formats import GEOPACKAGE
from .geopackage import supports_bulk_insert
from .staged_sinks import StagedSink

MIN_FILE_BACKED_ROWS = 50_000
"""A layer with fewer rows stays in memory."""
_TABLE_NAME = "rows"
_INTERMEDIATE_FORMAT = replace(GEOPACKAGE, layer_options=("FID=trackminer_row",))
"""A GeoPackage whose primary key does not conflict with a field named "fid"."""
_OGR_TYPES = {
    QMetaType.Type.Bool: "Integer",
    QMetaType.Type.Int: "Integer",
    QMetaType.Type.LongLong: "Integer64",
    QMetaType.Type.Double: "Real",
    QMetaType.Type.QString: "String",
    QMetaType.Type.QDate: "Date",
    QMetaType.Type.QDateTime: "DateTime",
}


class IntermediateLayer(StagedSink):
    """The temporary output of a model step, which is stored in a file if it is large."""

    @override
    def write(self, output: OutputLayer, progress: ProgressCallback) -> None:
        if output.n_features < MIN_FILE_BACKED_ROWS or not supports_bulk_insert(output):
            super().write(output, progress)
            return
        vrt_path = Path(
            QgsProcessingUtils.generateTempFilename(INTERMEDIATE_VRT_NAME, self._context)
        )
        write_vector_file(
            vrt_path.with_suffix(".gpkg"), _TABLE_NAME, _INTERMEDIATE_FORMAT, output, progress
        )
        _write_vrt(vrt_path, output.fields)
        options = QgsVectorLayer.LayerOptions(self._context.transformContext(), False)
        options.skipCrsValidation = True
        layer = QgsVectorLayer(str(vrt_path), self._definition.description(), "ogr", options)
        layer.setCrs(output.crs)
        self._context.temporaryLayerStore().addMapLayer(layer)
        self.uri = layer.id()


def _write_vrt(path: Path, fields: QgsFields) -> None:
    """Write a VRT that exposes only `fields` of the GeoPackage with the same stem as `path`."""
    root = ElementTree.Element("OGRVRTDataSource")
    table = ElementTree.SubElement(root, "OGRVRTLayer", name=_TABLE_NAME)
    source = ElementTree.SubElement(table, "SrcDataSource", relativeToVRT="1")
    source.text = path.with_suffix(".gpkg").name
    ElementTree.SubElement(table, "FID", name="")
    for field in fields:
        ElementTree.SubElement(
            table,
            "Field",
            name=field.name(),
            type=_OGR_TYPES[field.type()],
            subtype="Boolean" if field.type() == QMetaType.Type.Bool else "None",
            comment=field.comment(),
        )
    ElementTree.ElementTree(root).write(path, encoding="utf-8")
