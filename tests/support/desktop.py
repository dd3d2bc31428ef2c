"""The explorer dock on a standalone map canvas, and helpers that drive Qt's event loop."""

import time

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProject,
    QgsTemporalNavigationObject,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest

from trackminer.plugin.explorer.dock import ExplorerDock
from trackminer.plugin.explorer.tasks import has_active_tasks

LEFT_BUTTON = Qt.MouseButton.LeftButton
_POLL_INTERVAL_S = 0.001


class ExplorerHarness:
    """A visible map canvas with a temporal controller, and an explorer dock for that canvas."""

    def __init__(self, size=(900, 600)):
        self.canvas = QgsMapCanvas()
        self.controller = QgsTemporalNavigationObject(self.canvas)
        self.canvas.setTemporalController(self.controller)
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
        self.canvas.resize(*size)
        self.canvas.show()
        self.explorer = ExplorerDock(self.canvas)
        self.explorer.resize(1500, 300)
        self.explorer.show()

    def open_layer(self, layer):
        """Add `layer` to the project, load it in the explorer and zoom to it. Return the explorer."""
        explorer = self.explorer
        explorer.source_form.layer_combo.setLayer(QgsProject.instance().addMapLayer(layer))
        wait_until_idle()
        if explorer.explorer_data is not None:
            explorer.overlay.viewport.zoom_to_points(explorer.explorer_data.tracks.points[::7])
        return explorer


def wait_until(predicate, timeout_s=120):
    """Process Qt events until `predicate()` is true. Fail after `timeout_s`."""
    deadline = time.monotonic() + timeout_s
    while not predicate():
        assert time.monotonic() < deadline, f"The predicate is still false after {timeout_s} s."
        QCoreApplication.processEvents()
        time.sleep(_POLL_INTERVAL_S)


def wait_until_idle():
    """Process Qt events until no background task is active, including those that others start."""
    for _ in range(3):
        QCoreApplication.processEvents()
        wait_until(
            lambda: not QgsApplication.taskManager().activeTasks() and not has_active_tasks()
        )


def drag_mouse(widget, start, end):
    """Drag with the left button from `start` to `end`, which are (x, y) positions in `widget`."""
    QTest.mousePress(widget, LEFT_BUTTON, pos=QPoint(*map(round, start)))
    # Qt 5's `QTest.mouseMove` does not report the pressed button.
    move_event = QMouseEvent(
        QEvent.Type.MouseMove,
        QPointF(*end),
        LEFT_BUTTON,
        LEFT_BUTTON,
        Qt.KeyboardModifier.NoModifier,
    )
    QCoreApplication.sendEvent(widget, move_event)
    QTest.mouseRelease(widget, LEFT_BUTTON, pos=QPoint(*map(round, end)))
