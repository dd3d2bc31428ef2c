"""Drawing of the active warnings on the map.

A warning is a predicted encounter, a predicted arrival in a zone, or an alert (a detected anomaly).
Each is a ring at its location. An encounter also has the predicted paths of its two objects.
"""

from __future__ import annotations

import numpy as np
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtGui import QPainter

from ...algorithms.arrays.types import FloatArray
from ...algorithms.playback.warning_list import Detection, WarningKey, WarningKind, WarningList
from .drawing import MARKER_PIXMAP_SIZE_PX, SpriteCache, create_pen, draw_segments
from .labels import MapLabel
from .viewport import MapViewport
from .warning_text import (
    WARNING_COLORS,
    format_relative_time,
    format_warning_probability,
    format_warning_title,
)

_MAX_DETAILED_COUNT = 12
"""Only this many of the visible warnings get a label and paths."""
_RING_SIZE_PX = 18
_SMALL_RING_SIZE_PX = 9


class WarningRenderer:
    """Draws the active warnings of `warning_list`. If `selected_key` is one, only it is detailed."""

    def __init__(self, warning_list: WarningList, selected_key: WarningKey | None) -> None:
        self._time = warning_list.time
        selected_warning = warning_list.warnings.get(selected_key) if selected_key else None
        self._selected_key = (
            selected_key if selected_warning and selected_warning.is_active else None
        )
        self._detections = sorted(
            warning_list.active_detections,
            key=lambda detection: (detection.key != selected_key, detection.event_time),
        )
        self._points = np.reshape([detection.point for detection in self._detections], (-1, 3))

    def draw_warnings(
        self, painter: QPainter, viewport: MapViewport, sprites: SpriteCache
    ) -> tuple[list[MapLabel], FloatArray]:
        """Draw the visible warnings, and return their labels and their pixel positions."""
        if not self._detections:
            return [], np.zeros((0, 2))
        positions = viewport.to_pixels(self._points)
        labels: list[MapLabel] = []
        drawn_zone_names = set()
        visible_index = np.flatnonzero(viewport.is_visible(positions))
        for index in visible_index.tolist():
            detection = self._detections[index]
            key = detection.key
            if key.kind is WarningKind.ARRIVAL:  # a zone shows only its first arrival
                if key.subject in drawn_zone_names:
                    continue
                drawn_zone_names.add(key.subject)
            color = WARNING_COLORS[key.kind]
            is_detailed = len(labels) < _MAX_DETAILED_COUNT and self._selected_key in (None, key)
            if is_detailed:
                self._draw_paths(painter, viewport, detection)
                labels.append(
                    MapLabel(self._format_label(detection), positions[index], True, color)
                )
            size_px = _RING_SIZE_PX if is_detailed else _SMALL_RING_SIZE_PX
            corner = QPointF(*positions[index] - MARKER_PIXMAP_SIZE_PX / 2)
            painter.drawPixmap(corner, sprites.get_ring(color, size_px))
        return labels, positions[visible_index]

    def _draw_paths(self, painter: QPainter, viewport: MapViewport, detection: Detection) -> None:
        width_px = 3 if detection.key == self._selected_key else 1.5
        painter.setPen(create_pen(WARNING_COLORS[detection.key.kind], width_px, is_dashed=True))
        for path in detection.paths:
            pixels = viewport.to_pixels(path)
            segments = np.stack([pixels[:-1], pixels[1:]], axis=1)
            draw_segments(painter, segments[viewport.is_drawable(segments)])

    def _format_label(self, detection: Detection) -> str:
        title = format_warning_title(detection)
        if detection.key.kind is WarningKind.ALERT:
            return title
        time_text = format_relative_time(detection, self._time)
        return f"{title} {time_text} ({format_warning_probability(detection)})"
