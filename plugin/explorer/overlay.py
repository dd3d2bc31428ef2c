"""The map canvas item that draws the moving objects, the selected tracks, a forecast and warnings.

A frame is the state of all objects at one time. An object's tail is its recent path, which is drawn
behind its marker. An object index is a position in `Tracks.unique_object_ids`.
"""

from __future__ import annotations

from typing import Any, override

import numpy as np
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QPainter, QPixmap

from ...algorithms.arrays.operations import find_unique_values, norm
from ...algorithms.arrays.types import BoolArray, FloatArray, IndexArray
from ...algorithms.playback.forecast import ForecastSnapshot
from ...algorithms.playback.motion import N_TAIL_SEGMENTS, PlaybackFrame
from ...processing_provider.styles.palette import BLUE, CATEGORICAL_COLORS, RED
from .data import ExplorerData
from .drawing import (
    HEADING_COUNT,
    MARKER_PIXMAP_SIZE_PX,
    NO_HEADING,
    SpriteCache,
    create_pen,
    create_transparent_pixmap,
    draw_segments,
)
from .forecast_renderer import ForecastRenderer
from .labels import MapLabel, draw_labels, place_labels
from .viewport import MapViewport
from .warning_renderer import WarningRenderer

_MAX_SPARSE_OBJECT_COUNT = 150
"""With more visible objects than this, markers are smaller and tails are thinner."""
_MIN_TAIL_LENGTH_PX = 2
"""An object whose two newest tail segments span no more than this is drawn as a dot."""
_MAX_NAMED_STATIONARY_COUNT = 40
"""With more visible objects than this, stationary objects have no label."""
_MAX_NAME_CANDIDATE_COUNT = 60
_OPAQUE_TRACK_LENGTH_PX = 10_000
"""A selected track's opacity is this divided by its drawn length, so that it cannot hide the markers."""
_TRACK_OPACITY_RANGE = (0.04, 0.25)
_TRACK_OPACITY_FACTOR_WITH_FORECAST = 0.25


class MapOverlay(QgsMapCanvasItem):
    """A transparent item that covers `canvas`.

    Attributes
    ----------
    explorer_data : ExplorerData or None
        The tracks to draw.
    viewport : MapViewport or None
        The projection of `explorer_data` to the canvas.
    frame : PlaybackFrame or None
        The objects at the current time. Call `update` after setting it.
    forecast : ForecastSnapshot or None
        The forecast for the first selected object. Call `update` after setting it.
    warning_renderer : WarningRenderer or None
        The warnings at the current time. Call `update` after setting it.
    selected_object_indices : list of int
        The one or two objects whose whole tracks are drawn, or an empty list.
    """

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.explorer_data: ExplorerData | None = None
        self.viewport: MapViewport | None = None
        self.frame: PlaybackFrame | None = None
        self.forecast: ForecastSnapshot | None = None
        self.warning_renderer: WarningRenderer | None = None
        self.selected_object_indices: list[int] = []
        self._canvas = canvas
        self._sprites = SpriteCache(canvas.font(), canvas.devicePixelRatioF())
        self._selected_tracks_pixmap: QPixmap | None = None
        self.setZValue(10)

    def set_data(self, data: ExplorerData | None) -> None:
        """Draw `data`, and clear the frame and the forecast. Call it again when the CRS changes."""
        self.viewport = MapViewport(self._canvas, data.tracks.space) if data else None
        self.explorer_data = data
        self.frame = None
        self.forecast = None
        self.updatePosition()

    def extend_data(self, data: ExplorerData, object_indices: list[int]) -> None:
        """Draw `data`, which has newer fixes and may number the selected objects `object_indices`."""
        self.explorer_data = data
        self.selected_object_indices = object_indices
        self.frame = None
        self.updatePosition()

    def select_objects(self, object_indices: list[int]) -> None:
        """Highlight the tracks of `object_indices`, and clear the forecast."""
        self.selected_object_indices = object_indices
        self.forecast = None
        self.updatePosition()

    @override
    def boundingRect(self) -> QRectF:
        return QRectF(self._canvas.viewport().rect())

    @override
    def updatePosition(self) -> None:
        # QGIS calls this whenever the canvas's extent or size changes.
        self.prepareGeometryChange()
        self._selected_tracks_pixmap = None
        self.update()

    @override
    def paint(self, painter: QPainter, *_: Any) -> None:
        data = self.explorer_data
        viewport = self.viewport
        if data is None or viewport is None:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.selected_object_indices:
            if not self._selected_tracks_pixmap:
                self._selected_tracks_pixmap = self._render_selected_tracks(data, viewport)
            has_prediction = self.forecast is not None or self.warning_renderer is not None
            painter.setOpacity(_TRACK_OPACITY_FACTOR_WITH_FORECAST if has_prediction else 1)
            painter.drawPixmap(0, 0, self._selected_tracks_pixmap)
            painter.setOpacity(1)
        labels: list[MapLabel] = []
        positions: FloatArray = np.zeros((0, 2))
        if self.warning_renderer is not None:
            labels, positions = self.warning_renderer.draw_warnings(
                painter, viewport, self._sprites
            )
        if self.forecast is not None:
            renderer = ForecastRenderer(painter, viewport, self._sprites)
            renderer.draw_forecast(self.forecast)
            labels = renderer.labels + labels
            positions = np.vstack([positions, *(label.anchor for label in renderer.labels)])
        if self.frame is not None:
            names, object_positions = self._draw_objects(painter, self.frame, data, viewport)
            selected_count = sum(name.is_important for name in names)
            labels = names[:selected_count] + labels + names[selected_count:]
            positions = np.vstack([positions, object_positions])
        placed_labels = place_labels(labels, positions, self.boundingRect(), self._sprites)
        draw_labels(painter, placed_labels, self._sprites)

    def _render_selected_tracks(self, data: ExplorerData, viewport: MapViewport) -> QPixmap:
        """Return a canvas-sized pixmap with the first selected track in blue and the second in red."""
        size = self._canvas.viewport().size()
        pixmap = create_transparent_pixmap(
            size.width(), size.height(), self._canvas.devicePixelRatioF()
        )
        painter = QPainter(pixmap)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        colors = (BLUE, RED if data.live_time is None else BLUE)  # live, red marks encounters
        for object_index, color in zip(self.selected_object_indices, colors, strict=False):
            tracks = data.playback.select_object_tracks(object_index)
            segments = viewport.compute_visible_segments(tracks)
            length_px = np.minimum(norm(segments[:, 1] - segments[:, 0]), size.width()).sum()
            opacity = np.clip(_OPAQUE_TRACK_LENGTH_PX / (length_px + 1), *_TRACK_OPACITY_RANGE)
            painter.setPen(create_pen(color, 1, float(opacity)))
            draw_segments(painter, segments)
        painter.end()
        return pixmap

    def _draw_objects(
        self,
        painter: QPainter,
        frame: PlaybackFrame,
        data: ExplorerData,
        viewport: MapViewport,
    ) -> tuple[list[MapLabel], FloatArray]:
        """Draw the tail and the marker of each visible object in `frame`.

        Return the labels with their names, those of selected objects first, and the positions of the
        markers that labels should not cover.
        """
        # One CRS transformation serves both arrays.
        pixels = viewport.to_pixels(
            np.concatenate([frame.tail_points, frame.step_endpoints], axis=1)
        )
        visible_rows = np.flatnonzero(viewport.is_visible(pixels[:, 0]))
        object_index = frame.object_index[visible_rows]
        tail_pixels = pixels[visible_rows, :-2]
        step_pixels = pixels[visible_rows, -2:]
        positions = tail_pixels[:, 0]
        color_index = data.color_numbers[object_index] % len(CATEGORICAL_COLORS)
        is_sparse = len(visible_rows) <= _MAX_SPARSE_OBJECT_COUNT
        # Qt draws lines that are one pixel wide many times faster than wider ones.
        _draw_tails(painter, viewport, tail_pixels, color_index, width_px=2.5 if is_sparse else 1)

        tail_length_px = np.abs(positions - tail_pixels[:, 2]).sum(axis=1)
        is_moving = (tail_length_px > _MIN_TAIL_LENGTH_PX) & (frame.speed_mps[visible_rows] > 0)
        is_selected = np.isin(object_index, self.selected_object_indices)
        heading_index = _compute_heading_indices(step_pixels, is_moving)
        size_px = np.where(is_selected, 12, 8 if is_sparse else 6)
        # Selected objects are on top, and moving objects are above stationary ones.
        draw_order = np.lexsort((is_moving, is_selected))
        for (x, y), color, heading, size in zip(
            (positions[draw_order] - MARKER_PIXMAP_SIZE_PX / 2).tolist(),
            color_index[draw_order].tolist(),
            heading_index[draw_order].tolist(),
            size_px[draw_order].tolist(),
            strict=True,
        ):
            marker = self._sprites.get_marker(CATEGORICAL_COLORS[color], heading, size)
            painter.drawPixmap(QPointF(x, y), marker)

        label_order = draw_order[::-1]
        if len(visible_rows) > _MAX_NAMED_STATIONARY_COUNT:
            label_order = label_order[(is_moving | is_selected)[label_order]]
        labels = [
            MapLabel(data.object_names[object_index[row]], positions[row], bool(is_selected[row]))
            for row in label_order[:_MAX_NAME_CANDIDATE_COUNT].tolist()
        ]
        return labels, positions if is_sparse else positions[is_selected]


def _draw_tails(
    painter: QPainter,
    viewport: MapViewport,
    tail_pixels: FloatArray,
    color_index: IndexArray,
    width_px: float,
) -> None:
    """Draw tails that become more transparent with age, in one call per color and age.

    `tail_pixels` has the shape (n_objects, N_TAIL_SEGMENTS + 1, 2), with the newest position first.
    """
    segments = np.stack([tail_pixels[:, :-1], tail_pixels[:, 1:]], axis=2)
    is_drawable = viewport.is_drawable(segments)
    for color in find_unique_values(color_index).tolist():
        color_segments = segments[color_index == color]
        is_drawable_in_color = is_drawable[color_index == color]
        for age in np.flatnonzero(is_drawable_in_color.any(axis=0)).tolist():
            opacity = 0.9 * (1 - age / N_TAIL_SEGMENTS)
            pen = create_pen(CATEGORICAL_COLORS[color], width_px, opacity)
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            painter.setPen(pen)
            draw_segments(painter, color_segments[is_drawable_in_color[:, age], age])


def _compute_heading_indices(step_pixels: FloatArray, is_moving: BoolArray) -> IndexArray:
    """Return each object's direction on the screen, out of `HEADING_COUNT`, or `NO_HEADING`.

    `step_pixels`, of shape (n_objects, 2, 2), are the fixes before and after the current time.
    """
    right_px, down_px = np.nan_to_num(step_pixels[:, 1] - step_pixels[:, 0]).T
    heading_turns = np.arctan2(right_px, -down_px) / (2 * np.pi)
    heading_index = (heading_turns * HEADING_COUNT).round() % HEADING_COUNT
    return np.where(is_moving, heading_index, NO_HEADING).astype(int)
