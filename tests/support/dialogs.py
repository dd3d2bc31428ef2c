"""A parent window for tests of dialogs, and a layer whose id and time fields can be detected."""

import importlib
import sys
from contextlib import contextmanager
from unittest.mock import MagicMock

import pytest
from qgis.core import QgsProject
from qgis.gui import QgsBrowserGuiModel, QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QMainWindow

from .layers import make_memory_layer

_MODULES_THAT_USE_IFACE = (
    "processing.gui.AlgorithmDialog",
    "processing.gui.ParametersPanel",
    "processing.gui.wrappers",
    "processing.tools.general",
)


@contextmanager
def open_main_window():
    """Yield a window that Processing uses as QGIS's main window.

    On exit, delete the window with its dialogs, clear the project, and assert that no Qt slot has
    raised an exception.
    """
    window = QMainWindow()
    iface = MagicMock()
    iface.mainWindow.return_value = window
    iface.mapCanvas.return_value = QgsMapCanvas(window)
    iface.browserModel.return_value = QgsBrowserGuiModel(window)
    iface.activeLayer.return_value = None
    slot_errors = []
    with pytest.MonkeyPatch.context() as patch:
        for module_name in _MODULES_THAT_USE_IFACE:
            patch.setattr(importlib.import_module(module_name), "iface", iface)
        patch.setattr(sys, "excepthook", lambda *error: slot_errors.append(error))
        yield window
        sip.delete(window)
        QgsProject.instance().clear()
    assert slot_errors == []


def add_track_layer(id_field="mmsi", time_field="timestamp"):
    """Add a layer with the fields `id_field`, `note` and `time_field` to the project, and return it."""
    rows = [["Point(10 50)", "a", "note", f"2024-03-01T08:0{minute}:00Z"] for minute in range(5)]
    fields = f"{id_field}:string,note:string,{time_field}:string"
    return QgsProject.instance().addMapLayer(make_memory_layer("Point", fields, rows))


def raise_injected_error(*arguments, **keywords):
    """Raise `RuntimeError("injected failure")`, as a replacement for any function."""
    raise RuntimeError("injected failure")
