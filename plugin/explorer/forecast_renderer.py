"""Drawing of one object's forecast on the map, together with its actual movement.

A forecast has alternative routes with probabilities, a predicted position at the forecast horizon
with an 80% prediction circle, and the place that the object is most likely to visit next.
"""

from __future__ import annotations

import numpy as np
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtGui import QPainter

from ...algorithms.arrays.types import PointArray
from ...algorithms.playback.forecast import ForecastSnapshot
from ...processing_provider.styles.palette import DARK_GRAY, GREEN, ORANGE, RED
from ...processing_provider.text import tr
from .drawing import (
    MARKER_PIXMAP_SIZE_PX,
    NO_HEADING,
    SpriteCache,
    create_color,
    create_pen,
    draw_segments,
    to_qpolygon,
)
from .labels import MapLabel
from .viewport import MapViewport

_DOT_SIZE_PX = 11


class ForecastRenderer:
    """Draws a forecast with `painter`. Use a new instance for each paint event.

    Attributes
    ----------
    labels : list of MapLabel
        The labels of the dots that have been drawn. The caller draws them.
    """

    def __init__(self, painter: QPainter, viewport: MapViewport, sprites: SpriteCache) -> None:
        self.labels: list[MapLabel] = []
        self._painter = painter
        self._viewport = viewport
        self._sprites = sprites

    def draw_forecast(self, snapshot: ForecastSnapshot) -> None:
        """Draw the predicted routes in orange, the actual path in green, and the next place in red."""
        self._draw_routes(snapshot)
        self._draw_next_place(snapshot)

    def _draw_routes(self, snapshot: ForecastSnapshot) -> None:
        """Draw the prediction circle, each route with a width by probability, and the actual path."""
        if snapshot.route_prediction is None or snapshot.actual_tracks is None:
            return
        painter = self._painter
        viewport = self._viewport
        forecast = snapshot.route_prediction.forecast
        painter.setBrush(create_color(ORANGE, 0.12))
        painter.setPen(create_pen(ORANGE, 1.5))
        painter.drawPolygon(to_qpolygon(np.nan_to_num(viewport.to_pixels(snapshot.error_circle))))
        for route_index, probability in enumerate(forecast.routes.probability.tolist()):
            route = forecast.routes.paths.select(np.array([route_index]))
            painter.setPen(create_pen(ORANGE, 1.5 + 5 * probability))
            draw_segments(painter, viewport.compute_visible_segments(route))
        painter.setPen(create_pen(GREEN, 2.5))
        draw_segments(painter, viewport.compute_visible_segments(snapshot.actual_tracks))
        self._draw_labeled_dot(forecast.position[0], ORANGE, tr("Predicted"))
        if np.isfinite(snapshot.error_m):
            self._draw_labeled_dot(snapshot.actual_tracks.points[-1], GREEN, tr("Actual"))

    def _draw_next_place(self, snapshot: ForecastSnapshot) -> None:
        """Draw the most likely next place, and a dashed line to it from the object."""
        table = snapshot.next_place_table
        if table is None or table.geometry is None:
            return
        space = self._viewport.space
        object_point = space.embed(table["from_x"], table["from_y"])[0]
        place_point = space.embed(table.geometry.x, table.geometry.y)[0]
        segments = self._viewport.to_pixels(np.array([[object_point, place_point]]))
        self._painter.setPen(create_pen(DARK_GRAY, 1, 0.7, is_dashed=True))
        draw_segments(self._painter, segments[self._viewport.is_drawable(segments)])
        text = tr("Next place ({probability:.0%})").format(probability=table["probability"][0])
        self._draw_labeled_dot(place_point, RED, text)

    def _draw_labeled_dot(self, point: PointArray, color: str, text: str) -> None:
        """Draw a dot at `point`, and add a label with `text` to `labels`."""
        position = self._viewport.to_pixels(point)
        if self._viewport.is_visible(position):
            dot = self._sprites.get_marker(color, NO_HEADING, _DOT_SIZE_PX)
            self._painter.drawPixmap(QPointF(*position - MARKER_PIXMAP_SIZE_PX / 2), dot)
            self.labels.append(MapLabel(text, position, is_important=True, color=color))
