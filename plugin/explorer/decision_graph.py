"""A scatter plot of clustered trips, in which the user drags the two clustering thresholds.

This is the decision graph of density-peak clustering. A trip's lambda is the distance in meters to its
k-th nearest trip, and the trip is abnormal if that exceeds a threshold. Its gamma is the distance to
the nearest trip with a smaller lambda, divided by its own lambda, and the trip is a cluster center if
that exceeds a threshold.
"""

from __future__ import annotations

from typing import override

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QMouseEvent, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.arrays.operations import find_unique_values
from ...algorithms.arrays.types import FloatArray
from ...algorithms.clustering.track_clustering import ClusteringResult
from ...processing_provider.styles.palette import BLUE_RAMP, CATEGORICAL_COLORS, RED
from ...processing_provider.text import format_distance, tr
from .drawing import create_pen, get_text_color, to_qpolygon

_THRESHOLD_NAMES_BY_AXIS = ("abnormal", "centre")
"""The fields of `Thresholds` for the x axis (lambda) and the y axis (gamma)."""
_MIN_QUANTILES_BY_AXIS = (0, 0.02)
"""The quantile of the positive values at which each axis starts. Smaller values are clamped."""
_AXIS_MARGIN_FACTOR = 1.3
"""Each axis extends past the data by this factor."""
_TRIP_DOT_SIZE_PX = 3
_CENTER_DOT_SIZE_PX = 7


class DecisionGraph(QWidget):
    """Plots gamma against lambda on logarithmic axes, so that each threshold is a straight line.

    `threshold_dragged` is emitted with the name of a field of `Thresholds` and its new value.
    """

    threshold_dragged = pyqtSignal(str, float)

    def __init__(self) -> None:
        super().__init__()
        self._clustering: ClusteringResult | None = None
        # Each of these arrays holds a value for lambda and one for gamma.
        self._log_minimum: FloatArray = np.zeros(2)
        self._log_maximum: FloatArray = np.ones(2)
        self._thresholds: FloatArray = np.ones(2)
        self._dragged_axis: int | None = None
        self.setMinimumSize(200, 110)
        self.setToolTip(
            tr(
                "Each dot is a trip. Trips to the right of the red line are abnormal, and trips "
                "above the blue line are cluster centres. Drag a line to change its threshold."
            )
        )

    def set_clustering(self, clustering: ClusteringResult | None) -> None:
        """Plot `clustering`, and move the lines to its thresholds unless one is being dragged."""
        self._clustering = None
        if clustering is not None and len(clustering.trips):
            self._clustering = clustering
            self._fit_axes(_get_plot_values(clustering))
            if self._dragged_axis is None:
                thresholds = [clustering.abnormal_threshold_m, clustering.center_threshold]
                self._thresholds = np.nan_to_num(thresholds, nan=1)
        self.update()

    def to_pixels(self, values: FloatArray) -> FloatArray:
        """Return the positions of (lambda, gamma) `values`, of shape (..., 2), clamped to the plot."""
        rect = self._plot_rect
        log_values = np.log(np.maximum(values, 1e-12))
        fractions = (log_values - self._log_minimum) / (self._log_maximum - self._log_minimum)
        return (rect.left(), rect.bottom()) + fractions.clip(0, 1) * (rect.width(), -rect.height())

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._clustering is not None:
            pointer = (event.pos().x(), event.pos().y())
            line_distances_px = np.abs(self.to_pixels(self._thresholds) - pointer)
            self._dragged_axis = int(line_distances_px.argmin())

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        axis = self._dragged_axis
        if axis is None:
            return
        rect = self._plot_rect
        fractions = (
            (event.pos().x() - rect.left()) / rect.width(),
            (rect.bottom() - event.pos().y()) / rect.height(),
        )
        log_range = (self._log_minimum[axis], self._log_maximum[axis])
        value = np.exp(np.interp(fractions[axis], (0, 1), log_range))
        self._thresholds[axis] = float(f"{value:.3g}")  # three significant digits
        self.threshold_dragged.emit(_THRESHOLD_NAMES_BY_AXIS[axis], self._thresholds[axis])
        self.update()

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_axis = None

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.fillRect(self._plot_rect, self.palette().base())
        painter.setPen(get_text_color(self))
        if self._clustering is None:
            painter.drawText(
                self._plot_rect,
                Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
                tr("Select the output layer 'Clustered tracks' of the tool 'Cluster tracks'."),
            )
            return
        self._draw_axis_titles(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._draw_trips(painter, self._clustering)
        self._draw_threshold_lines(painter)

    @property
    def _plot_rect(self) -> QRectF:
        """The widget's area without the axis titles."""
        title_size_px = self.fontMetrics().height() + 2
        return QRectF(self.rect()).adjusted(title_size_px, 4, -4, -title_size_px)

    def _fit_axes(self, values: FloatArray) -> None:
        """Set the range of each axis from the positive `values`, of shape (n_trips, 2)."""
        for axis, min_quantile in enumerate(_MIN_QUANTILES_BY_AXIS):
            positive_values = values[values[:, axis] > 0, axis]
            if not len(positive_values):
                positive_values = np.ones(1)
            minimum = np.quantile(positive_values, min_quantile)
            self._log_minimum[axis] = np.log(minimum / _AXIS_MARGIN_FACTOR)
            self._log_maximum[axis] = np.log(positive_values.max() * _AXIS_MARGIN_FACTOR)

    def _draw_axis_titles(self, painter: QPainter) -> None:
        """Draw the name of each axis, and the value of the lambda threshold."""
        painter.drawText(
            QRectF(self.rect()),
            Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom,
            tr("Lambda (abnormal above {threshold})").format(
                threshold=format_distance(self._thresholds[0])
            ),
        )
        rect = self._plot_rect
        painter.save()
        painter.rotate(-90)
        painter.drawText(
            QRectF(-rect.bottom(), 0, rect.height(), rect.left()),
            Qt.AlignmentFlag.AlignCenter,
            tr("Gamma"),
        )
        painter.restore()

    def _draw_trips(self, painter: QPainter, clustering: ClusteringResult) -> None:
        """Draw each trip in its cluster's color, or in red if it has none. Centers are larger."""
        pixels = self.to_pixels(_get_plot_values(clustering)).round()
        cluster_index = clustering.cluster_index
        color_index = np.where(cluster_index < 0, -1, cluster_index % len(CATEGORICAL_COLORS))
        for trip_indices, size_px in (
            (np.arange(len(pixels)), _TRIP_DOT_SIZE_PX),
            (clustering.centres, _CENTER_DOT_SIZE_PX),
        ):
            for color in find_unique_values(color_index[trip_indices]).tolist():
                color_pixels = pixels[trip_indices[color_index[trip_indices] == color]]
                painter.setPen(create_pen(RED if color < 0 else CATEGORICAL_COLORS[color], size_px))
                painter.drawPoints(to_qpolygon(np.unique(color_pixels, axis=0)))

    def _draw_threshold_lines(self, painter: QPainter) -> None:
        """Draw the lambda threshold as a vertical line, and the gamma threshold as a horizontal one."""
        rect = self._plot_rect
        x, y = self.to_pixels(self._thresholds)
        painter.setPen(create_pen(RED, 2))
        painter.drawLine(QPointF(x, rect.top()), QPointF(x, rect.bottom()))
        painter.setPen(create_pen(BLUE_RAMP[2], 2))
        painter.drawLine(QPointF(rect.left(), y), QPointF(rect.right(), y))
        # The title of the y axis has no room for this value.
        label = tr("Cluster centre if gamma > {threshold:.3g}").format(
            threshold=self._thresholds[1]
        )
        label_bottom_y = max(y - 2, rect.top() + self.fontMetrics().height())
        painter.setPen(get_text_color(self))
        painter.drawText(
            QRectF(rect.topLeft(), QPointF(rect.right() - 2, label_bottom_y)),
            Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom,
            label,
        )


def _get_plot_values(clustering: ClusteringResult) -> FloatArray:
    """Return the lambda and the gamma of each trip, with the shape (n_trips, 2)."""
    return np.column_stack([clustering.density_peaks.lambda_m, clustering.density_peaks.gamma])
