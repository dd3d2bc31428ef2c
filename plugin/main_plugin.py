"""The plugin class that QGIS loads. It registers the Processing provider and adds the menu."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QTranslator

from ..processing_provider.provider import TrackMinerProvider
from .translation import install_translation

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .menu import PluginMenu


class TrackMinerPlugin:
    """The implementation of QGIS's plugin interface. `iface` is None outside QGIS Desktop."""

    def __init__(self, iface: QgisInterface | None = None) -> None:
        self._iface = iface
        self._translator = QTranslator()
        self._provider: TrackMinerProvider | None = None
        self._menu: PluginMenu | None = None

    def initProcessing(self) -> None:  # noqa: N802
        """Install the translation and register the provider. qgis_process calls only this method."""
        if self._provider is None:
            install_translation(self._translator)
            self._provider = TrackMinerProvider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            # The bundled Processing models can resolve their algorithms only after registration.
            self._provider.refreshAlgorithms()

    def initGui(self) -> None:  # noqa: N802
        """Register the provider, add the menu, and show the provider's warning if it has one."""
        from .menu import PluginMenu  # a local import, because qgis_process needs no widgets

        self.initProcessing()
        if self._iface is not None and self._provider is not None:
            self._menu = PluginMenu(self._iface, self._provider)
            if warning := self._provider.warningMessage():
                self._iface.messageBar().pushWarning("TrackMiner", warning)

    def unload(self) -> None:
        """Remove the menu, the provider and the translation."""
        if self._menu is not None:
            self._menu.remove_menu()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        QCoreApplication.removeTranslator(self._translator)
        self._provider = None
        self._menu = None
