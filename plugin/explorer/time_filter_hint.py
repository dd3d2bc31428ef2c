"""A notice that names the layers whose features the Temporal Controller currently filters."""

from __future__ import annotations

from html import escape

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel

from ...processing_provider.text import tr

_MAX_NAME_COUNT = 3


class TimeFilterHint(QLabel):
    """Visible while `canvas` filters a layer by time. Its link emits `linkActivated`."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText, visible=False)
        self._canvas = canvas
        canvas.temporalRangeChanged.connect(self._update_text)
        canvas.layersChanged.connect(self._update_text)

    def _update_text(self) -> None:
        time_range = self._canvas.temporalRange()
        is_filtering = time_range.begin().isValid() or time_range.end().isValid()
        names = [
            layer.name()
            for layer in self._canvas.layers()
            if is_filtering and layer.temporalProperties() and layer.temporalProperties().isActive()
        ]
        if len(names) > _MAX_NAME_COUNT:
            names[_MAX_NAME_COUNT:] = ["\u2026"]
        notice = tr("Only the features at the time cursor are shown in: {layers}.")
        link_text = tr("Show all features")
        self.setText(
            f'{escape(notice.format(layers=", ".join(names)))} <a href="#">{link_text}</a>'
        )
        self.setVisible(bool(names))
