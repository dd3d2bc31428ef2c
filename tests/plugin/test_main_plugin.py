"""Tests of loading and unloading the plugin."""

from types import SimpleNamespace

import pytest
from qgis.PyQt.QtWidgets import QMainWindow, QMenu

from support.layers import get_algorithm
from trackminer.plugin.main_plugin import TrackMinerPlugin
from trackminer.plugin.standalone import start


@pytest.fixture
def iface():
    """Yield a stub of `QgisInterface`. The session's plugin is unloaded while it is in use."""
    window = QMainWindow()
    plugin_menu = QMenu(window)
    _, session_plugin = start()
    session_plugin.unload()
    yield SimpleNamespace(
        mainWindow=lambda: window,
        pluginMenu=lambda: plugin_menu,
        addToolBarIcon=window.addAction,
        removeToolBarIcon=window.removeAction,
    )
    session_plugin.initProcessing()


def list_submenu_actions(menu):
    submenus = [action.menu() for action in menu.actions() if action.menu()]
    return [action for submenu in submenus for action in submenu.actions()]


def test_unload_removes_menu_toolbar_button_and_provider_after_each_load(iface):
    for _ in range(2):
        plugin = TrackMinerPlugin(iface)
        plugin.initGui()
        [menu_action] = iface.pluginMenu().actions()
        algorithms = get_algorithm("buildtrips").provider().algorithms()
        assert len(list_submenu_actions(menu_action.menu())) == len(algorithms)

        plugin.unload()

        assert iface.pluginMenu().actions() == []
        assert iface.mainWindow().actions() == []
        assert get_algorithm("buildtrips") is None
