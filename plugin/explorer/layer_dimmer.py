"""Dimming of a track layer on the map canvas, so that animated markers stay visible over it."""

from __future__ import annotations

import re

from qgis.core import QgsMapLayerStyle, QgsMarkerSymbol, QgsVectorLayer
from qgis.gui import QgsMapCanvas

_DIMMED_OPACITY = 0.15
_MIN_MARKER_SIZE_MM = 1
"""A layer with smaller point symbols hides nothing, and is not dimmed."""
_OPACITY_VALUE_PATTERN = re.compile("(?<=<layerOpacity>)[^<]*")


class LayerDimmer:
    """Dims one layer with a style override of `canvas`, which changes neither layer nor project."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._dimmed_layer_id = ""

    def set_layer(self, layer: QgsVectorLayer | None) -> None:
        """Restore the previous layer, and dim `layer` unless it has an override or a custom style."""
        style_overrides = self._canvas.layerStyleOverrides()
        style_overrides.pop(self._dimmed_layer_id, None)
        self._dimmed_layer_id = ""
        if layer is not None and layer.id() not in style_overrides and _needs_dimming(layer):
            style = QgsMapLayerStyle()
            style.readFromLayer(layer)
            self._dimmed_layer_id = layer.id()
            style_overrides[layer.id()] = _OPACITY_VALUE_PATTERN.sub(
                str(_DIMMED_OPACITY), style.xmlData()
            )
        if style_overrides != self._canvas.layerStyleOverrides():
            self._canvas.setLayerStyleOverrides(style_overrides)
            self._canvas.refresh()  # setting the overrides does not redraw the map


def _needs_dimming(layer: QgsVectorLayer) -> bool:
    """Return whether `layer` has a single opaque symbol that is not tiny, and no temporal filter."""
    renderer = layer.renderer()
    if (
        renderer is None
        or renderer.type() != "singleSymbol"
        or layer.temporalProperties().isActive()
    ):
        return False
    symbol = renderer.symbol()
    is_tiny_marker = isinstance(symbol, QgsMarkerSymbol) and symbol.size() < _MIN_MARKER_SIZE_MM
    is_opaque = layer.opacity() * symbol.opacity() == 1
    return is_opaque and not is_tiny_marker
