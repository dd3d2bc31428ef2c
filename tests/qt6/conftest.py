"""Runs the plugin's Qt code on the real PyQt6, with stubs in place of QGIS's own classes."""

import importlib
import sys
from types import ModuleType
from typing import override
from unittest.mock import MagicMock

import pytest
from PyQt6 import QtWidgets


class StubMeta(type):
    """Resolves any enum or static method of a stub class to a mock."""

    def __getattr__(cls, name):
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(cls, name, MagicMock(name=f"{cls.__name__}.{name}"))
        return getattr(cls, name)


class StubModule(ModuleType):
    """Creates an empty class for each name that is imported from it."""

    def __getattr__(self, name):
        if not name.startswith("Qg"):
            raise AttributeError(name)
        setattr(self, name, StubMeta(name, (), {"__init__": lambda *args, **kwargs: None}))
        return getattr(self, name)


class CanvasItem(QtWidgets.QGraphicsItem):
    """A stub of `QgsMapCanvasItem`."""

    def __init__(self, canvas):
        super().__init__()
        canvas.scene().addItem(self)


class FilterLineEdit(QtWidgets.QLineEdit):
    """A stub of `QgsFilterLineEdit`."""

    @override
    def setShowSearchIcon(self, is_visible):
        pass


def install_qgis_stubs():
    for name in ("qgis", "qgis.core", "qgis.gui", "qgis.PyQt"):
        sys.modules[name] = StubModule(name)
    for name in ("QtCore", "QtGui", "QtWidgets", "QtXml", "sip"):
        sys.modules[f"qgis.PyQt.{name}"] = importlib.import_module(f"PyQt6.{name}")
    sys.modules["qgis.core"].NULL = None
    gui = sys.modules["qgis.gui"]
    gui.QgsMapCanvasItem = CanvasItem
    gui.QgsFilterLineEdit = FilterLineEdit


install_qgis_stubs()


@pytest.fixture(scope="session")
def application():
    return QtWidgets.QApplication(["trackminer", "-platform", "offscreen"])


@pytest.fixture(autouse=True)
def fail_on_slot_errors(application, monkeypatch):
    """PyQt passes an exception in a slot or an event handler to `sys.excepthook`."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, traceback: errors.append(error))
    yield
    if errors:
        raise errors[0]
