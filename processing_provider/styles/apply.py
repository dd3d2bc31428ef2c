"""Application of a style to an output layer, when QGIS loads it and in its GeoPackage."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, override

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsVectorLayer,
)
from qgis.PyQt import sip

from ..datasources.containers import STYLE_NAME
from ..datasources.gdal_access import raise_gdal_failures, use_gdal

StyleFunction = Callable[[Any], None]
"""A function that sets the renderer, labels and temporal properties of a map layer."""


class _StylePostProcessor(QgsProcessingLayerPostProcessorInterface):
    """Applies a style function to a spatial layer after Processing has loaded it."""

    def __init__(self, style: StyleFunction) -> None:
        super().__init__()
        self.style = style

    @override
    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        if layer.isSpatial():
            self.style(layer)
            layer.triggerRepaint()


# QGIS calls a Python post-processor only while Python holds a reference to it.
_post_processors: set[_StylePostProcessor] = set()


def apply_style_on_load(details: QgsProcessingContext.LayerDetails, style: StyleFunction) -> None:
    """Apply `style` when QGIS loads the output layer that `details` describes."""
    _post_processors.difference_update(
        [
            post_processor
            for post_processor in _post_processors.copy()
            if sip.isdeleted(post_processor)
        ]
    )
    post_processor = _StylePostProcessor(style)
    _post_processors.add(post_processor)
    details.setPostProcessor(post_processor)


def save_default_style(uri: str, style: StyleFunction) -> None:
    """Save `style` as the default style of the staged GeoPackage table at `uri`."""
    layer = QgsVectorLayer(uri, "", "ogr", QgsVectorLayer.LayerOptions(loadDefaultStyle=False))
    if layer.isValid() and layer.isSpatial():
        style(layer)
        save_style = getattr(layer, "saveStyleToDatabaseV2", None) or layer.saveStyleToDatabase
        # QGIS would switch to a write-ahead log, whose checkpoint can fail without an error.
        with use_gdal(OGR_SQLITE_JOURNAL="DELETE"), raise_gdal_failures():
            save_style(STYLE_NAME, "", True, "")
            # Close the pooled connections, which otherwise stay open until an event loop runs.
            layer.reload()
            sip.delete(layer)
