"""Tests of the style of resampled tracks, which QGIS's temporal controller animates."""

from qgis.core import (
    QgsDateTimeRange,
    QgsInterval,
    QgsMapSettings,
    QgsTemporalUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDateTime, QSize, QTimeZone
from qgis.PyQt.QtGui import QImage

from support.layers import make_point_layer, run_tool
from support.tracks import BASE_TIME, make_waypoint_rows


def export_animation(layer, output_directory):
    """Export three minutes of `layer` as one image per 30 s, and return the paths of the first six."""
    map_settings = QgsMapSettings()
    map_settings.setLayers([layer])
    map_settings.setDestinationCrs(layer.crs())
    map_settings.setExtent(layer.extent().scaled(1.2))
    map_settings.setOutputSize(QSize(120, 60))
    start_time = QDateTime.fromSecsSinceEpoch(BASE_TIME, QTimeZone.utc())
    export_settings = QgsTemporalUtils.AnimationExportSettings()
    export_settings.animationRange = QgsDateTimeRange(start_time, start_time.addSecs(180))
    export_settings.frameDuration = QgsInterval(30)
    export_settings.outputDirectory = str(output_directory)
    export_settings.fileNameTemplate = "frame#.png"
    is_exported, error_message = QgsTemporalUtils.exportAnimation(map_settings, export_settings)
    assert is_exported, error_message
    return sorted(output_directory.glob("frame*.png"))[:6]


def list_drawn_columns(image_path):
    """Return the x coordinates of the pixel columns in which the white map has been drawn on."""
    image = QImage(str(image_path))
    return [
        x
        for x in range(image.width())
        if any(image.pixelColor(x, y).red() < 220 for y in range(image.height()))
    ]


def test_animation_shows_one_marker_that_moves_once_per_resampling_interval(tmp_path):
    points = make_point_layer(make_waypoint_rows(1, 0, [(0, 0), (6000, 3000)], interval_s=45))
    result = run_tool("resampletracks", points, INTERVAL=1, OUTPUT=str(tmp_path / "result.gpkg"))
    layer = QgsVectorLayer(result["OUTPUT"])
    layer.loadDefaultStyle()

    frame_columns = [list_drawn_columns(path) for path in export_animation(layer, tmp_path)]

    assert all(0 < len(columns) < 8 for columns in frame_columns)
    assert frame_columns[0] == frame_columns[1] < frame_columns[2] < frame_columns[4]
