"""QPainter helpers that draw numpy arrays fast enough to animate a thousand objects."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QPainter,
    QPen,
    QPixmap,
    QPolygonF,
)
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.arrays.types import FloatArray
from ...processing_provider.styles.palette import DARK_GRAY

HEADING_COUNT = 48
"""The number of directions in which an arrow marker can point, clockwise from the top of the screen."""
NO_HEADING = -1
"""The heading index of a marker that is a dot."""
MARKER_PIXMAP_SIZE_PX = 26
"""The width and the height of a marker's pixmap. The marker is at its center."""
_ARROW_VERTICES = np.array([(0, -1.0), (0.65, 0.8), (0, 0.4), (-0.65, 0.8)])
"""An arrowhead of size 1 that points up."""
_MAX_SPRITE_COUNT = 4000
_MAX_COORDINATE_PX = 1e6
"""Coordinates far outside the canvas are clamped to this magnitude before Qt draws them."""
_HALO_OFFSETS_PX = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
_LIGHT_TEXT_COLOR = "#d5dae0"


def to_qpolygon(pixels: FloatArray) -> QPolygonF:
    """Return the positions `pixels`, of shape (..., 2), as a flat list of Qt points."""
    polygon = QPolygonF()
    polygon.fill(QPointF(), pixels.size // 2)
    if pixels.size:
        # Writing to the polygon's buffer avoids creating a Python object for each point.
        buffer = polygon.data()
        buffer.setsize(np.dtype(float).itemsize * pixels.size)
        np.frombuffer(buffer, float)[:] = pixels.ravel().clip(
            -_MAX_COORDINATE_PX, _MAX_COORDINATE_PX
        )
    return polygon


def create_pen(
    color: str | QColor, width_px: float, opacity: float = 1.0, is_dashed: bool = False
) -> QPen:
    """Return a pen with round caps and joins."""
    style = Qt.PenStyle.DashLine if is_dashed else Qt.PenStyle.SolidLine
    return QPen(
        create_color(color, opacity),
        width_px,
        style,
        Qt.PenCapStyle.RoundCap,
        Qt.PenJoinStyle.RoundJoin,
    )


def create_color(color: str | QColor, opacity: float) -> QColor:
    """Return a copy of `color` with `opacity`, from 0 to 1."""
    translucent_color = QColor(color)
    translucent_color.setAlphaF(opacity)
    return translucent_color


def get_text_color(widget: QWidget) -> QColor:
    """Return a text color that contrasts with the background of `widget`.

    QGIS's dark themes change the palette's background color, but leave its text color black.
    """
    has_dark_background = widget.palette().base().color().lightnessF() < 0.5
    return QColor(_LIGHT_TEXT_COLOR if has_dark_background else DARK_GRAY)


def draw_segments(painter: QPainter, segments: FloatArray) -> None:
    """Draw `segments`, of shape (n, 2, 2): the start and the end of each line, in pixels."""
    if len(segments):
        painter.drawLines(to_qpolygon(segments))


def create_transparent_pixmap(width_px: int, height_px: int, device_pixel_ratio: float) -> QPixmap:
    """Return a transparent pixmap whose size is given in device-independent pixels."""
    pixmap = QPixmap(round(width_px * device_pixel_ratio), round(height_px * device_pixel_ratio))
    pixmap.setDevicePixelRatio(device_pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


class SpriteCache:
    """Pixmaps of markers and text labels, each of which is rendered on first use."""

    def __init__(self, font: QFont, device_pixel_ratio: float) -> None:
        self._font = font
        self._metrics = QFontMetrics(font)
        self._device_pixel_ratio = device_pixel_ratio
        self._pixmaps: dict[Hashable, QPixmap] = {}

    def get_marker(self, color: str, heading_index: int, size_px: float) -> QPixmap:
        """Return an arrow in the direction `heading_index` of `HEADING_COUNT`, or a dot for `NO_HEADING`."""
        key = (color, heading_index, size_px)
        if key not in self._pixmaps:
            painter = self._create_sprite_painter(key, MARKER_PIXMAP_SIZE_PX, MARKER_PIXMAP_SIZE_PX)
            painter.translate(MARKER_PIXMAP_SIZE_PX / 2, MARKER_PIXMAP_SIZE_PX / 2)
            painter.setPen(create_pen("white", 1))
            painter.setBrush(QColor(color))
            if heading_index == NO_HEADING:
                painter.drawEllipse(QPointF(), size_px / 2, size_px / 2)
            else:
                painter.rotate(360 * heading_index / HEADING_COUNT)
                painter.drawPolygon(to_qpolygon(size_px * _ARROW_VERTICES))
            painter.end()
        return self._pixmaps[key]

    def get_ring(self, color: str, size_px: float) -> QPixmap:
        """Return a translucent disk with an opaque outline."""
        key = (color, size_px)
        if key not in self._pixmaps:
            painter = self._create_sprite_painter(key, MARKER_PIXMAP_SIZE_PX, MARKER_PIXMAP_SIZE_PX)
            painter.translate(MARKER_PIXMAP_SIZE_PX / 2, MARKER_PIXMAP_SIZE_PX / 2)
            painter.setPen(create_pen(color, size_px / 8))
            painter.setBrush(create_color(color, 0.2))
            painter.drawEllipse(QPointF(), size_px / 2, size_px / 2)
            painter.end()
        return self._pixmaps[key]

    def get_label_size(self, text: str) -> tuple[int, int]:
        """Return the width and the height of the label for `text`, without rendering it."""
        return self._metrics.horizontalAdvance(text) + 6, self._metrics.height() + 4

    def get_label(self, text: str, color: str) -> QPixmap:
        """Return `text` in `color`, with a white halo."""
        key = (text, color)
        if key not in self._pixmaps:
            painter = self._create_sprite_painter(key, *self.get_label_size(text))
            painter.setFont(self._font)
            origin = QPointF(3, 2 + self._metrics.ascent())
            # Shifted copies are many times faster than a stroked outline of the glyphs.
            painter.setPen(QColor("white"))
            for offset in _HALO_OFFSETS_PX:
                painter.drawText(origin + QPointF(*offset), text)
            painter.setPen(QColor(color))
            painter.drawText(origin, text)
            painter.end()
        return self._pixmaps[key]

    def _create_sprite_painter(self, key: Hashable, width_px: int, height_px: int) -> QPainter:
        """Cache an empty pixmap under `key`, and return a painter for it. A full cache is cleared."""
        if len(self._pixmaps) > _MAX_SPRITE_COUNT:
            self._pixmaps.clear()
        self._pixmaps[key] = create_transparent_pixmap(
            width_px, height_px, self._device_pixel_ratio
        )
        painter = QPainter(self._pixmaps[key])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        return painter
