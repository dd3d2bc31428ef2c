"""The sample data: one week of AIS ship positions in New York harbor. NOTICE has its license."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ...processing_provider.datasources.gdal_access import convert_csv_gz_to_geopackage
from ...processing_provider.readers.field_detection import store_field_selection
from ...processing_provider.styles import symbols

FIELD_PARAMETERS = {"ID_FIELD": "mmsi", "TIME_FIELD": "time", "NAME_FIELD": "name"}
"""The values of the Processing parameters that select the sample's fields."""
WATER_COLOR = QColor("#e9f1f7")
"""The map background, which shows wherever the land layer has no polygon."""
_TABLE_NAME = "harbour"
_DATA_DIRECTORY = Path(__file__).parent


def get_map_crs() -> QgsCoordinateReferenceSystem:
    """Return UTM zone 18N, which shows the harbor with little distortion."""
    return QgsCoordinateReferenceSystem("EPSG:32618")


def get_map_extent() -> QgsReferencedRectangle:
    """Return the extent of Upper New York Bay, which has most of the traffic."""
    return QgsReferencedRectangle(
        QgsRectangle(-74.16, 40.615, -73.92, 40.79), QgsCoordinateReferenceSystem("EPSG:4326")
    )


def open_land_layer(layer_name: str) -> QgsVectorLayer:
    """Return the land around the harbor as a styled, read-only polygon layer."""
    layer = QgsVectorLayer(str(_DATA_DIRECTORY / "shore.geojson"), layer_name)
    layer.setReadOnly(True)
    symbols.set_single_symbol_renderer(
        layer, symbols.create_fill_symbol("#f7f5ef", outline_color="#c9cfd4")
    )
    return layer


def open_sample(geopackage: Path, title: str = _TABLE_NAME) -> QgsVectorLayer:
    """Return the ship positions as a styled point layer, with its fields preselected for the tools.

    Parameters
    ----------
    geopackage : Path
        The GeoPackage to open. If it does not exist, it is created from the bundled CSV file.
    title : str, default "harbour"
        The name of the layer.
    """
    if not geopackage.exists():
        # An interrupted conversion must not leave an incomplete file at the final path.
        temporary_path = geopackage.with_suffix(".draft.gpkg")
        temporary_path.unlink(missing_ok=True)
        convert_csv_gz_to_geopackage(
            _DATA_DIRECTORY / "harbour.csv.gz", temporary_path, _TABLE_NAME
        )
        temporary_path.rename(geopackage)
    layer = QgsVectorLayer(f"{geopackage}|layername={_TABLE_NAME}", title)
    store_field_selection(layer, FIELD_PARAMETERS)
    symbols.set_single_symbol_renderer(
        layer, symbols.create_marker_symbol("#c5ccd4", 0.45, outline_color="transparent")
    )
    return layer
