"""The TrackMiner submenu of the Plugins menu, and the toolbar button of the explorer.

The explorer is the dock that animates tracks on the map canvas. A tool is one of the plugin's
Processing algorithms.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider, QgsProject
from qgis.gui import QgisInterface, QgsModelDesignerDialog
from qgis.PyQt.QtCore import Qt, QTimer, QUrl
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QMenu, QTextBrowser, QWidget

from ..processing_provider.framework.tool import ICON_DIRECTORY, ToolGroup
from ..processing_provider.models import MODEL_FILES
from ..processing_provider.text import tr
from ..processing_provider.tools import TOOLS
from . import sample

if TYPE_CHECKING:
    from .explorer.dock import ExplorerDock

_MANUAL_DIRECTORY = Path(__file__).resolve().parents[1] / "docs"
_EXPLORER_HEIGHT_LINES = 21
"""The initial height of the explorer, in lines of text."""
_SAMPLE_ZOOM_DELAY_MS = 200
"""QGIS sets the CRS and the extent shortly after a project gets its first layer, so wait for that."""


class PluginMenu:
    """Adds the menu and the toolbar button to `iface`, and owns the windows that they open."""

    def __init__(self, iface: QgisInterface, provider: QgsProcessingProvider) -> None:
        self._iface = iface
        self._explorer: ExplorerDock | None = None
        self._manual_browser: QTextBrowser | None = None
        self._menu = QMenu("TrackMiner", iface.mainWindow())
        self._menu.setIcon(provider.icon())
        self._menu.addAction(tr("Load sample data"), self._load_sample)
        self._explorer_action = self._menu.addAction(
            provider.icon(), tr("Explorer"), self.open_explorer
        )
        self._explorer_action.setToolTip(tr("TrackMiner explorer"))
        iface.addToolBarIcon(self._explorer_action)
        self._menu.addSeparator()
        self._add_tool_submenus(provider)
        self._add_model_submenu(provider)
        self._menu.addSeparator()
        help_icon = QgsApplication.getThemeIcon("/mActionHelpContents.svg")
        self._menu.addAction(help_icon, tr("Manual"), self._show_manual)
        iface.pluginMenu().addMenu(self._menu)

    def open_explorer(self) -> ExplorerDock:
        """Show and return the explorer. If it has no layer, preselect one, preferably the active layer."""
        from .explorer.dock import ExplorerDock  # a local import, to keep QGIS's startup fast

        if self._explorer is None:
            main_window = self._iface.mainWindow()
            self._explorer = ExplorerDock(self._iface.mapCanvas(), main_window)
            self._iface.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self._explorer)
            height_px = _EXPLORER_HEIGHT_LINES * self._explorer.fontMetrics().height()
            main_window.resizeDocks([self._explorer], [height_px], Qt.Orientation.Vertical)
        self._explorer.setUserVisible(True)
        if self._explorer.source_form.layer is None:
            self._explorer.source_form.preselect_layer(self._iface.activeLayer())
        return self._explorer

    def remove_menu(self) -> None:
        """Remove the menu, the toolbar button, the explorer and the manual window."""
        if self._explorer is not None:
            self._iface.removeDockWidget(self._explorer)
            self._explorer.delete_dock()
        self._iface.removeToolBarIcon(self._explorer_action)
        self._iface.pluginMenu().removeAction(self._menu.menuAction())
        self._menu.deleteLater()
        if self._manual_browser is not None:
            self._manual_browser.deleteLater()

    def _add_tool_submenus(self, provider: QgsProcessingProvider) -> None:
        """Add a submenu for each toolbox group, with an action that opens each tool's dialog."""
        submenus_by_group_id = {
            group.value: self._menu.addMenu(
                QIcon(str(ICON_DIRECTORY / f"{group.value}.svg")), group.title
            )
            for group in ToolGroup
        }
        for tool in TOOLS:
            algorithm = provider.algorithm(tool.tool_id)
            submenus_by_group_id[algorithm.groupId()].addAction(
                algorithm.displayName(), partial(_open_tool_dialog, algorithm.id())
            )

    def _add_model_submenu(self, provider: QgsProcessingProvider) -> None:
        """Add a submenu with an action that opens each bundled Processing model."""
        submenu = self._menu.addMenu(
            QgsApplication.getThemeIcon("/processingModel.svg"), tr("Open in Model Designer")
        )
        for model_path in MODEL_FILES:
            submenu.addAction(
                provider.algorithm(model_path.stem).displayName(),
                partial(_open_model, model_path, self._iface.mainWindow()),
            )

    def _load_sample(self) -> None:
        """Add the sample layers to the project and zoom to them."""
        geopackage_path = Path(QgsApplication.qgisSettingsDirPath(), "trackminer-harbour.gpkg")
        point_layer = sample.open_sample(geopackage_path, tr("New York harbour (sample)"))
        project = QgsProject.instance()
        is_empty_project = not project.mapLayers()
        project.addMapLayer(sample.open_land_layer(tr("Land")))
        project.addMapLayer(point_layer)
        self._iface.setActiveLayer(point_layer)
        canvas = self._iface.mapCanvas()

        def zoom_to_sample() -> None:
            if is_empty_project:
                project.setCrs(sample.get_map_crs())
                project.setBackgroundColor(sample.WATER_COLOR)
            canvas.setReferencedExtent(sample.get_map_extent())
            canvas.refresh()

        QTimer.singleShot(_SAMPLE_ZOOM_DELAY_MS, zoom_to_sample)

    def _show_manual(self) -> None:
        """Show the manual's index, or the Chinese quick start if the translation is installed."""
        if self._manual_browser is None:
            self._manual_browser = _create_manual_browser(self._iface.mainWindow())
        is_translated = tr("Manual") != "Manual"
        page_path = _MANUAL_DIRECTORY / ("quick-start-zh.md" if is_translated else "index.md")
        self._manual_browser.setSource(QUrl.fromLocalFile(str(page_path)))
        self._manual_browser.show()
        self._manual_browser.raise_()


def _create_manual_browser(parent: QWidget) -> QTextBrowser:
    """Return an empty top-level window for the manual's Markdown pages."""
    browser = QTextBrowser(parent)
    browser.setWindowFlag(Qt.WindowType.Window)
    browser.setWindowTitle(tr("TrackMiner manual (press Alt+Left for the previous page)"))
    browser.setOpenExternalLinks(True)
    browser.document().setDocumentMargin(24)
    browser.resize(1060, 800)
    return browser


def _open_tool_dialog(algorithm_id: str) -> None:
    """Open the Processing dialog of the algorithm `algorithm_id`."""
    import processing

    processing.execAlgorithmDialog(algorithm_id)


def _open_model(model_path: Path, parent: QWidget) -> None:
    """Open a copy of `model_path` in the Model Designer, so that saving cannot change the plugin."""
    model = QgsProcessingModelAlgorithm()
    model.fromFile(str(model_path))
    model.setProvider(QgsApplication.processingRegistry().providerById("model"))
    try:
        from processing.modeler.ModelerDialog import ModelerDialog
    except ImportError:
        # From QGIS 4.4 the base class is complete, and the Python subclass is due to be removed.
        designer = QgsModelDesignerDialog(parent)
        designer.setWindowFlag(Qt.WindowType.Window)  # its constructor clears this flag
        designer.setModel(model)
    else:
        designer = ModelerDialog.create(model)
    designer.show()
