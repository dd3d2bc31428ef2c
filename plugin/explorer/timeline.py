"""A zoomable timeline of one moving object, with a draggable cursor at the playback time.

From top to bottom, it shows a speed chart, one lane of bars each for gaps, stays, trips and alerts
(detected anomalies), and the time axis. Times are Unix seconds.
"""

from __future__ import annotations

from html import escape
from typing import NamedTuple, override

import numpy as np
from qgis.PyQt.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from qgis.PyQt.QtWidgets import QWidget

from ...algorithms.arrays.types import FloatArray
from ...algorithms.data.tracks import Tracks
from ...algorithms.playback.timeline import TimelineEvents, compute_peak_speeds
from ...algorithms.sampling.observation import StepClass, classify_steps
from ...algorithms.sampling.rounding import round_to_nice_number
from ...algorithms.timestamps.time_zones import DAY_S, HOUR_S, from_wall_clock, to_wall_clock
from ...processing_provider.styles.palette import BLUE_RAMP, GRAY, GREEN, ORANGE, RED
from ...processing_provider.text import tr
from .data import ExplorerData
from .display_units import DisplayUnits
from .drawing import (
    create_color,
    create_pen,
    create_transparent_pixmap,
    draw_segments,
    get_text_color,
)

_ZOOM_FACTOR_PER_WHEEL_STEP = 1.4
_ANGLE_DELTA_PER_WHEEL_STEP = 120
_MIN_VISIBLE_DURATION_S = 60
_ARROW_KEY_STEP_PX = 4
_HOVER_TOLERANCE_PX = 4
_MAX_TOOLTIP_ALERT_COUNT = 3
_SPEED_TICK_COUNT = 2
"""The number of ticks above zero on the speed axis, if there is room for them."""
_LABEL_PADDING_PX = 6
_LABEL_COLUMN_WIDTH_LINES = 5
"""Like the next two, this is a multiple of the font's line height."""
_MIN_TICK_SPACING_LINES = 6
_LANES_AND_AXIS_HEIGHT_LINES = 5
_TICK_INTERVALS_S = (
    *(1, 10, 60, 300, 900),
    *(hours * HOUR_S for hours in (1, 3, 6, 12)),
    *(days * DAY_S for days in (1, 2, 7, 30, 90, 365)),
)


class _Lane(NamedTuple):
    """A row of bars, each from an element of `start_time` to that of `end_time`."""

    label: str
    color: str
    start_time: FloatArray
    end_time: FloatArray
    min_bar_width_px: int = 1


class Timeline(QWidget):
    """Emits `seek_requested` with a time when the user clicks, drags or presses an arrow key."""

    seek_requested = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self._data: ExplorerData | None = None
        self._object_index: int | None = None
        self._cursor_time = 0.0
        self._visible_range = (0.0, 1.0)
        self._training_end_time = -np.inf
        self._units = DisplayUnits()
        # Everything but the cursor is cached, because only the cursor moves during playback.
        self._background: QPixmap | None = None
        self.setMinimumSize(240, 8 * self._line_height_px)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setAccessibleName(tr("Timeline"))

    def set_object(self, data: ExplorerData | None, object_index: int | None) -> None:
        """Show the object at `object_index` in `data`. A new time range resets the zoom.

        If the data are live, the zoom is kept instead, and a view of the latest fix moves with it.
        """
        previous_range = self._data.time_range if self._data else None
        self._data = data
        self._object_index = object_index
        if data and previous_range != data.time_range:
            start_time, end_time = self._visible_range
            duration_s = end_time - start_time
            if data.live_time is None or previous_range in (None, self._visible_range):
                self._visible_range = data.time_range
            elif previous_range and end_time >= previous_range[1]:
                self._set_visible_range(data.live_time - duration_s, duration_s)
        self._clear_background_cache()

    def set_units(self, units: DisplayUnits) -> None:
        """Display times and speeds in `units`."""
        self._units = units
        self._clear_background_cache()

    def set_training_end_time(self, time: float) -> None:
        """Shade the forecast model's training period, which ends at `time`. -inf shades nothing."""
        self._training_end_time = time
        self._clear_background_cache()

    def set_cursor_time(self, time: float) -> None:
        """Move the cursor to `time`, and center the timeline on it if it is not visible."""
        self._cursor_time = time
        start_time, end_time = self._visible_range
        if not start_time <= time <= end_time:
            duration_s = end_time - start_time
            self._set_visible_range(time - duration_s / 2, duration_s)
        self.update()

    def to_x(self, time: FloatArray | float) -> FloatArray:
        """Return the widget's x coordinate of each `time`."""
        start_time, end_time = self._visible_range
        fraction = (time - start_time) / (end_time - start_time)
        return np.asarray(self._plot_left_px + fraction * (self.width() - self._plot_left_px - 1))

    def to_time(self, x: float) -> float:
        """Return the time at the widget's coordinate `x`, clamped to the visible range."""
        return float(np.interp(x, (self._plot_left_px, self.width() - 1), self._visible_range))

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._clear_background_cache()

    @override
    def changeEvent(self, event: QEvent) -> None:
        self._clear_background_cache()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        x = event.pos().x()
        if self._data and event.buttons() & Qt.MouseButton.LeftButton:
            self.seek_requested.emit(self.to_time(x))
        self.setToolTip(
            self._format_alert_tooltip(x)
            or tr("Click or drag to move the time cursor. Use the mouse wheel to zoom.")
        )

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        pointer_time = self.to_time(event.position().x())
        start_time, end_time = self._visible_range
        scale = _ZOOM_FACTOR_PER_WHEEL_STEP ** (
            -event.angleDelta().y() / _ANGLE_DELTA_PER_WHEEL_STEP
        )
        self._set_visible_range(
            pointer_time - scale * (pointer_time - start_time), scale * (end_time - start_time)
        )

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = (event.key() == Qt.Key.Key_Right) - (event.key() == Qt.Key.Key_Left)
        if direction and self._data:
            start_time, end_time = self._visible_range
            step_s = _ARROW_KEY_STEP_PX * (end_time - start_time) / self.width()
            self.seek_requested.emit(self._cursor_time + direction * step_s)
        else:
            super().keyPressEvent(event)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._background:
            self._background = self._render_background()
        painter = QPainter(self)
        painter.drawPixmap(0, 0, self._background)
        if self._data and (cursor_x := float(self.to_x(self._cursor_time))) >= self._plot_left_px:
            cursor_x = min(cursor_x, self.width() - 1)
            # Without an object, the cursor ends below the prompt.
            top_y = self._lanes_top_px if self._object_index is None else 0
            painter.setPen(create_pen(ORANGE, 2))
            painter.drawLine(QPointF(cursor_x, top_y), QPointF(cursor_x, self._axis_y_px))

    @property
    def _line_height_px(self) -> int:
        return self.fontMetrics().height()

    @property
    def _plot_left_px(self) -> int:
        return _LABEL_COLUMN_WIDTH_LINES * self._line_height_px

    @property
    def _lanes_top_px(self) -> int:
        return self.height() - _LANES_AND_AXIS_HEIGHT_LINES * self._line_height_px

    @property
    def _axis_y_px(self) -> int:
        return self.height() - self._line_height_px

    def _set_visible_range(self, start_time: float, duration_s: float) -> None:
        """Show `duration_s` from `start_time`, adjusted to lie within the data's time range."""
        if self._data:
            min_time, max_time = self._data.time_range
            duration_s = min(max(duration_s, _MIN_VISIBLE_DURATION_S), max_time - min_time)
            start_time = min(max(start_time, min_time), max_time - duration_s)
            self._visible_range = (start_time, start_time + duration_s)
            self._clear_background_cache()

    def _clear_background_cache(self) -> None:
        self._background = None
        self.update()

    def _format_alert_tooltip(self, x: float) -> str:
        """Return the explanations of the object's alerts at the coordinate `x` as HTML, or ""."""
        if self._data is None or self._object_index is None or self._data.alerts is None:
            return ""
        alerts = self._data.alerts
        alert_indices = alerts.find_object_rows(self._object_index)
        left_x = self.to_x(alerts.start_time[alert_indices]) - _HOVER_TOLERANCE_PX
        right_x = self.to_x(alerts.end_time[alert_indices]) + _HOVER_TOLERANCE_PX
        hovered_indices = alert_indices[(left_x <= x) & (x <= right_x)][:_MAX_TOOLTIP_ALERT_COUNT]
        explanations = alerts.table[self._units.explanation_column_name][hovered_indices]
        return "".join(f"<p>{escape(explanation)}</p>" for explanation in explanations)

    def _render_background(self) -> QPixmap:
        """Return a pixmap of the whole widget without the cursor."""
        pixmap = create_transparent_pixmap(self.width(), self.height(), self.devicePixelRatioF())
        painter = QPainter(pixmap)
        painter.setFont(self.font())
        plot_rect = QRectF(
            self._plot_left_px, 0, self.width() - self._plot_left_px, self._axis_y_px
        )
        painter.fillRect(plot_rect, self.palette().base())
        painter.setPen(get_text_color(self))
        if self._data is None:
            prompt = tr("Select a layer of tracks.")
            painter.drawText(plot_rect, Qt.AlignmentFlag.AlignCenter, prompt)
        else:
            self._draw_time_axis(painter)
            if self._object_index is None:
                prompt = tr("Select an object to show its timeline.")
                plot_rect.setBottom(self._lanes_top_px)
                painter.drawText(plot_rect, Qt.AlignmentFlag.AlignCenter, prompt)
            else:
                tracks = self._data.playback.select_object_tracks(self._object_index)
                self._draw_lanes(painter, _build_lanes(self._data, self._object_index, tracks))
                self._draw_speed_chart(painter, tracks)
        self._draw_training_period(painter)
        painter.end()
        return pixmap

    def _draw_time_axis(self, painter: QPainter) -> None:
        """Draw ticks at the smallest round interval that leaves room for their labels."""
        start_time, end_time = self._visible_range
        min_spacing_px = _MIN_TICK_SPACING_LINES * self._line_height_px
        min_interval_s = (
            (end_time - start_time) * min_spacing_px / (self.width() - self._plot_left_px)
        )
        interval_s = next(
            (interval_s for interval_s in _TICK_INTERVALS_S if interval_s >= min_interval_s),
            min_interval_s,
        )
        # The ticks are round in local time.
        time_zone = self._units.time_zone
        start_wall_time, end_wall_time = to_wall_clock(np.array(self._visible_range), time_zone)
        first_wall_time = np.ceil(start_wall_time / interval_s) * interval_s
        wall_times = np.arange(first_wall_time, end_wall_time, interval_s)
        tick_times = from_wall_clock(wall_times, time_zone).unix_time
        free_x = self._plot_left_px
        for time, wall_time in zip(tick_times.tolist(), wall_times.tolist(), strict=True):
            x = float(self.to_x(time))
            text = self._units.format_time(time, _choose_tick_format(wall_time, interval_s))
            right_x = x + 3 + self.fontMetrics().horizontalAdvance(text)
            if x >= free_x and right_x <= self.width():
                painter.drawLine(QPointF(x, self._axis_y_px - 3), QPointF(x, self._axis_y_px + 3))
                painter.drawText(QPointF(x + 3, self.height() - 3), text)
                free_x = right_x

    def _draw_lanes(self, painter: QPainter, lanes: list[_Lane]) -> None:
        """Draw the label and the visible bars of each of `lanes`, from top to bottom."""
        start_time, end_time = self._visible_range
        height_px = self._line_height_px
        for lane_index, lane in enumerate(lanes):
            top_y = self._lanes_top_px + lane_index * height_px
            self._draw_label(painter, lane.label, top_y, height_px)
            is_visible = (lane.end_time >= start_time) & (lane.start_time <= end_time)
            bar_times = np.column_stack([lane.start_time, lane.end_time])[is_visible]
            bar_edges_x = self.to_x(bar_times).clip(self._plot_left_px, self.width()).round()
            for left_x, right_x in np.unique(bar_edges_x, axis=0).tolist():
                width_px = max(right_x - left_x, lane.min_bar_width_px)
                painter.fillRect(
                    QRectF(left_x, top_y + 2, width_px, height_px - 4), QColor(lane.color)
                )

    def _draw_speed_chart(self, painter: QPainter, tracks: Tracks) -> None:
        """Draw the peak speed of `tracks` in each pixel column, beside an axis with round ticks."""
        x = np.arange(self._plot_left_px, self.width())
        height_px = self._line_height_px
        baseline_y = self._lanes_top_px - height_px // 2
        speed_mps = compute_peak_speeds(tracks, np.linspace(*self._visible_range, len(x) + 1))
        unit_mps = self._units.speed_unit_mps
        max_speed_mps = float(np.nan_to_num(speed_mps).max(initial=0)) or unit_mps
        max_tick_count = max((baseline_y - height_px // 2) // height_px, 1)
        tick_count = min(max_tick_count, _SPEED_TICK_COUNT)
        tick_mps = unit_mps * round_to_nice_number(max_speed_mps / unit_mps / tick_count)
        tick_speeds_mps = tick_mps * np.arange(tick_count + 1)
        pixels_per_mps = (baseline_y - height_px // 2) / max(max_speed_mps, tick_speeds_mps[-1])
        for tick_speed_mps in tick_speeds_mps.tolist():
            tick_y = round(baseline_y - pixels_per_mps * tick_speed_mps)
            text = self._units.format_speed(tick_speed_mps)
            self._draw_label(painter, text, tick_y - height_px // 2, height_px)
            line_rect = QRectF(self._plot_left_px - 3, tick_y, self.width(), 1)
            painter.fillRect(line_rect, create_color(GRAY, 0.5))
        y = baseline_y - pixels_per_mps * speed_mps
        bars = np.stack([x, np.full_like(x, baseline_y), x, y], axis=1)[np.isfinite(y)]
        painter.save()
        painter.setPen(create_pen(BLUE_RAMP[1], 1))
        draw_segments(painter, bars.reshape(-1, 2, 2))
        painter.restore()

    def _draw_label(self, painter: QPainter, text: str, top_y: int, height_px: int) -> None:
        """Draw `text` right-aligned in the column to the left of the plot."""
        rect = QRectF(0, top_y, self._plot_left_px - _LABEL_PADDING_PX, height_px)
        painter.drawText(rect, Qt.AlignmentFlag.AlignRight, text)

    def _draw_training_period(self, painter: QPainter) -> None:
        """Shade and label the visible part of the period up to `_training_end_time`."""
        right_x = min(float(self.to_x(self._training_end_time)), self.width())
        if right_x > self._plot_left_px:
            rect = QRectF(self._plot_left_px, 0, right_x - self._plot_left_px, self._axis_y_px)
            painter.fillRect(rect, create_color(GRAY, 0.25))
            text = f" {tr('Training data')} "
            alignment = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop
            text_rect = painter.boundingRect(rect, alignment, text)
            if text_rect.width() <= rect.width():
                painter.fillRect(text_rect, self.palette().window())
                painter.drawText(text_rect, alignment, text)


def _build_lanes(data: ExplorerData, object_index: int, tracks: Tracks) -> list[_Lane]:
    """Return the lanes of the object at `object_index`, whose `tracks` are split at discontinuities."""

    def get_event_times(events: TimelineEvents | None) -> tuple[FloatArray, FloatArray]:
        if events is None:  # not computed yet
            return np.zeros(0), np.zeros(0)
        event_indices = events.find_object_rows(object_index)
        return events.start_time[event_indices], events.end_time[event_indices]

    # The last fix of each part is followed by a gap too, except in the last part.
    gap_index = np.flatnonzero(classify_steps(tracks)[:-1] != StepClass.OBSERVED)
    return [
        _Lane(tr("Gaps"), GRAY, tracks.time[gap_index], tracks.time[gap_index + 1]),
        _Lane(tr("Stays"), GREEN, *get_event_times(data.stays)),
        _Lane(tr("Trips"), BLUE_RAMP[2], *get_event_times(data.trips)),
        _Lane(tr("Alerts"), RED, *get_event_times(data.alerts), min_bar_width_px=3),
    ]


def _choose_tick_format(wall_time: float, interval_s: float) -> str:
    """Return the format of a tick at `wall_time`: the date at midnight, and else the time of day."""
    if interval_s < 60:
        return "%H:%M:%S"
    return "%H:%M" if wall_time % DAY_S else "%Y-%m-%d"
