"""The fixtures of the explorer's tests."""

import sys

import pytest
from qgis.core import QgsProject
from qgis.PyQt import sip

from support.desktop import ExplorerHarness, wait_until_idle


@pytest.fixture
def harness(monkeypatch):
    """Yield an explorer on a map canvas, and fail if a slot or an event handler raises an exception."""
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, traceback: errors.append(error))
    harness = ExplorerHarness()
    yield harness
    if not sip.isdeleted(harness.explorer):
        harness.explorer.delete_dock()
    wait_until_idle()
    QgsProject.instance().removeAllMapLayers()
    sip.delete(harness.canvas)
    assert errors == []
