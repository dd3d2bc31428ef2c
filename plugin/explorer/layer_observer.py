"""Connections to the signals of whichever layer is currently selected."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from qgis.core import QgsVectorLayer
from qgis.PyQt import sip

DATA_CHANGE_SIGNAL_NAMES = (
    "layerModified",
    "afterRollBack",
    "afterCommitChanges",
    "subsetStringChanged",
    "dataSourceChanged",
    "crsChanged",
)
"""The signals of `QgsVectorLayer` after which its features must be read again."""


class LayerObserver:
    """Connects `slots`, by signal name, to `layer`."""

    def __init__(self, slots: Mapping[str, Callable[[], None]]) -> None:
        self.layer: QgsVectorLayer | None = None
        self._slots = slots

    def set_layer(self, layer: QgsVectorLayer | None) -> None:
        """Observe `layer` instead of the previous layer."""
        for signal_name, slot in self._slots.items():
            if self.layer is not None and not sip.isdeleted(self.layer):
                getattr(self.layer, signal_name).disconnect(slot)
            if layer is not None:
                getattr(layer, signal_name).connect(slot)
        self.layer = layer
