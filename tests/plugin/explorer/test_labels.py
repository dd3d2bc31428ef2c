"""The placement of labels on the map."""

import itertools

import numpy as np
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QFont

from trackminer.plugin.explorer.drawing import SpriteCache
from trackminer.plugin.explorer.labels import MapLabel, place_labels


def test_place_labels_covers_no_label_and_no_marker_and_stays_in_bounds():
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, 400, (60, 2))
    labels = [MapLabel("W" * rng.integers(1, 20), position) for position in positions]
    bounds = QRectF(0, 0, 400, 400)

    placed_labels = place_labels(labels, positions, bounds, SpriteCache(QFont(), 1))

    rects = [QRectF(*box[:2], *box[2:] - box[:2]) for _, box in placed_labels]
    assert len(rects) > 10
    assert all(map(bounds.contains, rects))
    assert not any(a.intersects(b) for a, b in itertools.combinations(rects, 2))
    assert not any(rect.contains(x, y) for rect in rects for x, y in positions)
