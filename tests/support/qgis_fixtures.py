"""Fixtures for the tests that need a running QGIS application.

After each test, pytest-qgis deletes any layer that came from a fixture with "layer" in its name. A
fixture that shares a layer between tests therefore needs another name, or the next test crashes.
"""

import time

import pytest

from trackminer.plugin.standalone import close_layers, start


@pytest.fixture(scope="session", autouse=True)
def provider(qgis_app):
    """Register TrackMiner's Processing provider, and close all layers before QGIS exits."""
    start()
    yield
    close_layers()


@pytest.fixture
def machine_in_berlin(monkeypatch):
    """Set the system time zone of this process to Europe/Berlin for the duration of a test."""
    monkeypatch.setenv("TZ", "Europe/Berlin")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()
