"""The placement of text labels on the map, so that none covers another.

A box is a rectangle in pixels: its left, top, right and bottom.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF
from qgis.PyQt.QtGui import QPainter

from ...algorithms.arrays.types import BoolArray, FloatArray
from ...processing_provider.styles.palette import DARK_GRAY
from .drawing import SpriteCache

_MAX_LABEL_COUNT = 40
_MAX_LABEL_LENGTH = 50
_MARKER_RADIUS_PX = 5
_LABEL_DISTANCE_PX = 8
_LABEL_DIRECTIONS = np.array([(1, -0.7), (1, 0.7), (-1, -0.7), (-1, 0.7), (0, -1), (0, 1)])
"""The sides of its anchor that a label can take, in order of preference. Negative y is up."""


class MapLabel(NamedTuple):
    """A request to draw `text` beside the pixel position `anchor`."""

    text: str
    anchor: FloatArray
    is_important: bool = False
    """Whether it may cover a marker if no side is free."""
    color: str = DARK_GRAY


def place_labels(
    labels: list[MapLabel], marker_positions: FloatArray, bounds: QRectF, sprites: SpriteCache
) -> list[tuple[MapLabel, FloatArray]]:
    """Return each of `labels` that fits, with its box. Earlier labels have priority.

    A label lies within `bounds`, and covers no other label and none of `marker_positions`.
    """
    marker_boxes = np.hstack(
        [marker_positions - _MARKER_RADIUS_PX, marker_positions + _MARKER_RADIUS_PX]
    )
    label_boxes = np.zeros((0, 4))
    placed_labels: list[MapLabel] = []
    for label in labels:
        if len(placed_labels) == _MAX_LABEL_COUNT:
            break
        text = label.text[:_MAX_LABEL_LENGTH]
        size_px = np.array(sprites.get_label_size(text))
        centers = label.anchor + (size_px / 2 + _LABEL_DISTANCE_PX) * _LABEL_DIRECTIONS
        corners = (centers - size_px / 2).round()
        boxes = np.hstack([corners, corners + size_px])
        is_inside = (corners >= 0) & (boxes[:, 2:] <= (bounds.width(), bounds.height()))
        is_allowed = is_inside.all(axis=1) & ~_mark_overlaps(boxes, label_boxes)
        is_free = is_allowed & ~_mark_overlaps(boxes, marker_boxes)
        if not is_free.any() and label.is_important:
            is_free = is_allowed
        if is_free.any():
            placed_labels.append(label._replace(text=text))
            label_boxes = np.vstack([label_boxes, boxes[is_free.argmax()]])
    return list(zip(placed_labels, label_boxes, strict=True))


def draw_labels(
    painter: QPainter, placed_labels: list[tuple[MapLabel, FloatArray]], sprites: SpriteCache
) -> None:
    """Draw the result of `place_labels`."""
    for label, box in placed_labels:
        painter.drawPixmap(QPointF(*box[:2]), sprites.get_label(label.text, label.color))


def _mark_overlaps(boxes: FloatArray, other_boxes: FloatArray) -> BoolArray:
    """Return whether each of `boxes` overlaps any of `other_boxes`."""
    overlaps_by_axis = (boxes[:, None, :2] < other_boxes[:, 2:]) & (
        boxes[:, None, 2:] > other_boxes[:, :2]
    )
    return (overlaps_by_axis[..., 0] & overlaps_by_axis[..., 1]).any(axis=1)
