"""Tests of the explorer dock's widgets under PyQt6: their painting and their input handling."""

from typing import override
from unittest.mock import MagicMock

import numpy as np
import pytest
from PyQt6.QtCore import QCoreApplication, QPoint, QPointF, Qt, QTranslator
from PyQt6.QtGui import QColor, QPainter, QTransform, QWheelEvent
from PyQt6.QtTest import QSignalSpy, QTest
from PyQt6.QtWidgets import QGraphicsScene, QGraphicsView

from support.tracks import (
    BASE_TIME,
    REPOSITORY_ROOT,
    make_daily_route_rows,
    make_geographic_tracks,
    make_waypoint_rows,
)
from trackminer.algorithms import cluster_tracks
from trackminer.algorithms.playback.forecast import Forecaster
from trackminer.algorithms.playback.motion import TrackPlayback
from trackminer.algorithms.progress import discard_progress
from trackminer.plugin.explorer import drawing, forecast_panel, viewport
from trackminer.plugin.explorer.data import ExplorerData
from trackminer.plugin.explorer.decision_graph import DecisionGraph
from trackminer.plugin.explorer.object_list import ObjectList
from trackminer.plugin.explorer.overlay import MapOverlay
from trackminer.plugin.explorer.timeline import Timeline
from trackminer.processing_provider.styles.palette import (
    BLUE_RAMP,
    CATEGORICAL_COLORS,
    GREEN,
    ORANGE,
    RED,
)
from trackminer.processing_provider.text import tr

LEFT_BUTTON = Qt.MouseButton.LeftButton
MOVING_TIME = BASE_TIME + 4 * 86_400 + 8 * 3600 + 1500


@pytest.fixture(scope="module")
def explorer_data():
    places = [(-3000, -2000), (3000, -2000), (3000, 3000)]
    tracks = make_geographic_tracks(
        make_daily_route_rows("a", places, range(5))
        + make_daily_route_rows("b", places[::-1], range(5))
    )
    data = ExplorerData(
        tracks, TrackPlayback.from_tracks(tracks), ["Zephyr", "Aurora"], {"a": 0, "b": 1}
    )
    return data.with_stays_and_trips(discard_progress).with_alerts(discard_progress)


def find_pixels(pixmap, color):
    """Return the x and y coordinates of the pixels of `pixmap` that have exactly `color`."""
    image = pixmap.toImage()
    buffer = image.constBits().asstring(image.sizeInBytes())
    pixels = np.frombuffer(buffer, np.uint32).reshape(image.height(), image.width())
    return np.nonzero(pixels == QColor(color).rgba())[::-1]


def test_to_qpolygon_copies_coordinates():
    points = drawing.to_qpolygon(np.array([[1.5, 2.0], [-3.0, 4.0]]))

    assert list(points) == [QPointF(1.5, 2), QPointF(-3, 4)]


def test_draw_segments_draws_disconnected_lines():
    pixmap = drawing.create_transparent_pixmap(20, 20, 1)
    with QPainter(pixmap) as painter:
        painter.setPen(drawing.create_pen(RED, 1))
        drawing.draw_segments(painter, np.array([[[2.0, 5], [17, 5]], [[2, 15], [17, 15]]]))

    assert set(find_pixels(pixmap, RED)[1]) == {5, 15}


@pytest.mark.parametrize("heading_index", [drawing.NO_HEADING, 12])
def test_get_marker_renders_at_device_pixel_ratio(application, heading_index):
    marker = drawing.SpriteCache(application.font(), 2).get_marker(RED, heading_index, 8)

    assert marker.width() == 2 * drawing.MARKER_PIXMAP_SIZE_PX
    assert find_pixels(marker, RED)[0].mean() == pytest.approx(drawing.MARKER_PIXMAP_SIZE_PX, abs=4)


@pytest.fixture
def timeline(explorer_data):
    timeline = Timeline()
    timeline.resize(800, 160)
    timeline.set_object(explorer_data, 0)
    timeline.set_cursor_time(MOVING_TIME)
    return timeline


def test_timeline_paints_cursor_at_current_time(timeline):
    timeline.set_training_end_time(BASE_TIME + 86_400)

    cursor_x = np.median(find_pixels(timeline.grab(), ORANGE)[0])

    assert cursor_x == pytest.approx(timeline.to_x(MOVING_TIME), abs=2)


def test_timeline_emits_time_on_click_and_arrow_key(timeline):
    spy = QSignalSpy(timeline.seek_requested)

    QTest.mouseClick(timeline, LEFT_BUTTON, pos=QPoint(400, 50))
    QTest.keyClick(timeline, Qt.Key.Key_Left)

    [clicked_time], [stepped_time] = spy
    assert timeline.to_x(clicked_time) == pytest.approx(400)
    assert 0 < timeline.to_x(MOVING_TIME) - timeline.to_x(stepped_time) < 5


def test_timeline_zooms_around_pointer_on_wheel(timeline):
    pointer_time = timeline.to_time(300)
    end_time = timeline.to_time(800)
    event = QWheelEvent(
        QPointF(300, 50),
        QPointF(),
        QPoint(),
        QPoint(0, 240),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )

    QCoreApplication.sendEvent(timeline, event)

    assert timeline.to_x(pointer_time) == pytest.approx(300)
    assert timeline.to_time(800) < end_time


def test_decision_graph_moves_threshold_line_on_drag():
    rows = [
        row
        for index in range(12)
        for row in make_waypoint_rows(index, 0, [(0, 40 * index**2), (9000, 40 * index**2)])
    ]
    graph = DecisionGraph()
    graph.resize(400, 300)
    assert len(find_pixels(graph.grab(), BLUE_RAMP[2])[0]) == 0
    graph.set_clustering(cluster_tracks(make_geographic_tracks(rows)))
    line_x = round(np.median(find_pixels(graph.grab(), RED)[0]))
    spy = QSignalSpy(graph.threshold_dragged)

    QTest.mousePress(graph, LEFT_BUTTON, pos=QPoint(line_x, 150))
    QTest.mouseMove(graph, QPoint(200, 150))
    QTest.mouseRelease(graph, LEFT_BUTTON)

    assert [name for name, _ in spy] == ["abnormal"]
    assert np.median(find_pixels(graph.grab(), RED)[0]) == pytest.approx(200, abs=3)


def test_object_list_activates_first_match_on_return(explorer_data):
    object_list = ObjectList()
    object_list.set_data(explorer_data)
    spy = QSignalSpy(object_list.object_activated)

    QTest.keyClicks(object_list.search_edit, "zeph")
    QTest.keyClick(object_list.search_edit, Qt.Key.Key_Return)

    assert list(spy) == [[0]]
    assert object_list.list_view.currentIndex().data() == "Zephyr (a)"


def test_forecast_panel_shows_cursor_time_in_utc(explorer_data, monkeypatch):
    task_runner = MagicMock()
    monkeypatch.setattr(forecast_panel, "TaskRunner", lambda *arguments: task_runner)
    panel = forecast_panel.ForecastPanel()
    panel.set_data(explorer_data)
    panel.update_forecast(0, MOVING_TIME)

    QTest.mouseClick(panel.use_cursor_button, LEFT_BUTTON)

    assert panel.training_end_edit.text() == "2024-03-05 08:25"
    assert panel.training_end_edit.dateTime().toSecsSinceEpoch() == MOVING_TIME
    task_runner.start_task.assert_called_once()


class MapCanvas(QGraphicsView):
    """A 600-pixel map whose center is 10°E, 50°N."""

    PIXELS_PER_DEGREE = 4000

    def __init__(self):
        super().__init__()
        self.setScene(QGraphicsScene(0, 0, 600, 600, self))
        self.setFrameShape(QGraphicsView.Shape.NoFrame)
        self.resize(600, 600)
        transform = QTransform().translate(300, 300)
        transform.scale(self.PIXELS_PER_DEGREE, -self.PIXELS_PER_DEGREE).translate(-10, -50)
        self.mapSettings = MagicMock()
        self.getCoordinateTransform = MagicMock()
        self.getCoordinateTransform().transform.return_value = transform

    @override
    def mapUnitsPerPixel(self):
        return 1 / self.PIXELS_PER_DEGREE


def test_overlay_paints_marker_and_forecast(explorer_data, monkeypatch):
    monkeypatch.setattr(
        viewport, "is_georeferenced_crs", lambda crs: False
    )  # no CRS transformation
    canvas = MapCanvas()
    overlay = MapOverlay(canvas)
    overlay.set_data(explorer_data)
    overlay.select_objects([0])
    overlay.frame = explorer_data.playback.compute_frame(MOVING_TIME, 1)

    marker_x, marker_y = find_pixels(canvas.grab(), CATEGORICAL_COLORS[0])
    forecaster = Forecaster.fit(explorer_data.tracks.until(MOVING_TIME), 120, discard_progress)
    overlay.forecast = forecaster.make_snapshot(
        explorer_data.tracks, explorer_data.playback, 0, MOVING_TIME
    )
    actual_path_x, _ = find_pixels(canvas.grab(), GREEN)

    # The object is 2 km south of the center, and travels east.
    assert (marker_x.mean(), marker_y.mean()) == pytest.approx((300, 372), abs=5)
    assert actual_path_x.mean() > marker_x.mean() + 20


def test_tr_returns_chinese_with_compiled_catalog():
    translator = QTranslator()
    assert translator.load(str(REPOSITORY_ROOT / "i18n" / "trackminer_zh_CN.qm"))

    QCoreApplication.installTranslator(translator)
    translation = tr("Manual")
    QCoreApplication.removeTranslator(translator)

    assert "手册" in translation
