"""Export of a map with a title and a legend, through a print layout. It needs no QGIS window."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutSize,
    QgsLegendStyle,
    QgsPrintLayout,
    QgsProject,
    QgsRectangle,
    QgsTextFormat,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF

_MAP_SIZE_MM = 180
_LEGEND_WIDTH_MM = 62
_TITLE_HEIGHT_MM = 12
_PAGE_WIDTH_MM = _MAP_SIZE_MM + _LEGEND_WIDTH_MM
_PAGE_HEIGHT_MM = _MAP_SIZE_MM + _TITLE_HEIGHT_MM
_EXTENT_SCALE_FACTOR = 1.06
"""Adds a margin around the requested extent."""
_IMAGE_DPI = 130


def export_map(
    project: QgsProject,
    title: str,
    layers: Sequence[QgsVectorLayer],
    image_path: Path,
    extent: QgsRectangle,
) -> None:
    """Add a print layout of `layers` to `project`, and save it as an image.

    Parameters
    ----------
    project : QgsProject
        The project, which supplies the map's CRS and background color.
    title : str
        The title of the map, and the name of the layout.
    layers : sequence of QgsVectorLayer
        The layers to draw, from top to bottom.
    image_path : Path
        The file to write. Its extension determines the format.
    extent : QgsRectangle
        The area to show, in the CRS of the first layer.
    """
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName(title)
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(_PAGE_WIDTH_MM, _PAGE_HEIGHT_MM))
    for item in (
        _create_map_item(layout, layers, extent),
        _create_title_item(layout, title),
        _create_legend_item(layout, layers),
    ):
        layout.addLayoutItem(item)
    project.layoutManager().addLayout(layout)
    if not QgsLayoutExporter(layout).renderPageToImage(0, dpi=_IMAGE_DPI).save(str(image_path)):
        raise OSError(f"The map image {image_path} cannot be written.")


def _create_map_item(
    layout: QgsPrintLayout, layers: Sequence[QgsVectorLayer], extent: QgsRectangle
) -> QgsLayoutItemMap:
    """Return a map of `layers` that shows `extent`, which is in the CRS of the first layer."""
    project = layout.project()
    map_item = QgsLayoutItemMap(layout)
    map_item.attemptSetSceneRect(QRectF(0, _TITLE_HEIGHT_MM, _MAP_SIZE_MM, _MAP_SIZE_MM))
    map_item.setLayers(list(layers))
    map_item.setKeepLayerSet(True)
    map_item.setBackgroundColor(project.backgroundColor())
    transform = QgsCoordinateTransform(layers[0].crs(), project.crs(), project)
    map_item.zoomToExtent(transform.transformBoundingBox(extent).scaled(_EXTENT_SCALE_FACTOR))
    return map_item


def _create_title_item(layout: QgsPrintLayout, title: str) -> QgsLayoutItemLabel:
    """Return a label with `title`, above the map."""
    label = QgsLayoutItemLabel(layout)
    label.setText(title)
    label.setTextFormat(_create_text_format(14))
    label.attemptSetSceneRect(QRectF(3, 3, _PAGE_WIDTH_MM, _TITLE_HEIGHT_MM - 3))
    return label


def _create_legend_item(
    layout: QgsPrintLayout, layers: Sequence[QgsVectorLayer]
) -> QgsLayoutItemLegend:
    """Return a legend of `layers`, to the right of the map."""
    legend = QgsLayoutItemLegend(layout)
    legend.setAutoUpdateModel(False)
    legend.model().rootGroup().clear()
    for layer in layers:
        legend.model().rootGroup().addLayer(layer)
    # QGIS 3.42 moved this enum.
    components = Qgis.LegendComponent if Qgis.versionInt() >= 34200 else QgsLegendStyle.Style
    legend.rstyle(components.Subgroup).setTextFormat(_create_text_format(10))
    legend.rstyle(components.SymbolLabel).setTextFormat(_create_text_format(8))
    legend.setMaximumSymbolSize(6)
    legend.attemptSetSceneRect(
        QRectF(_MAP_SIZE_MM + 1, _TITLE_HEIGHT_MM, _LEGEND_WIDTH_MM, _MAP_SIZE_MM)
    )
    return legend


def _create_text_format(size_pt: float) -> QgsTextFormat:
    """Return the default text format with the font size `size_pt`."""
    text_format = QgsTextFormat()
    text_format.setSize(size_pt)
    return text_format
