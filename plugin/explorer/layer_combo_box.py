"""A layer selector that never selects a layer automatically."""

from __future__ import annotations

from qgis.core import Qgis, QgsProject
from qgis.gui import QgsMapLayerComboBox
from qgis.PyQt.QtCore import QObject, pyqtSlot
from qgis.PyQt.QtWidgets import QComboBox


class LayerComboBox(QgsMapLayerComboBox):
    """Lists the layers that match `filters`. It is empty at first, and after its layer is removed.

    `empty_text` is the label of the entry for no layer.
    """

    def __init__(self, filters: Qgis.LayerFilter, empty_text: str = "") -> None:
        # Slots run in order of connection. The listener must precede the base class, which would
        # select the next layer.
        removal_listener = _LayerRemovalListener()
        super().__init__()
        removal_listener.setParent(self)
        self.setFilters(Qgis.LayerFilters(filters))
        self.setAllowEmptyLayer(True, empty_text)
        self.setCurrentIndex(0)  # the entry for no layer
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)


class _LayerRemovalListener(QObject):
    """Clears its parent, a `LayerComboBox`, before the selected layer is removed from the project."""

    def __init__(self) -> None:
        super().__init__()
        QgsProject.instance().layersWillBeRemoved["QStringList"].connect(self._clear_removed_layer)

    @pyqtSlot("QStringList")
    def _clear_removed_layer(self, removed_layer_ids: list[str]) -> None:
        combo_box = self.parent()
        layer = combo_box.currentLayer()
        if layer is not None and layer.id() in removed_layer_ids:
            combo_box.setLayer(None)
