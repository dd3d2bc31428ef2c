"""The containers from which the explorer dock is built."""

from __future__ import annotations

from qgis.gui import QgsScrollArea
from qgis.PyQt.QtWidgets import QBoxLayout, QSplitter, QWidget

from .flow_layout import FlowLayout

_COLUMN_WIDTH_RATIO = [4500, 5500]
"""The initial widths of the two columns. The splitter scales them to its own width."""


def create_row(*widgets: QWidget, stretched: QWidget) -> QWidget:
    """Return a row of `widgets`, in which `stretched` takes the spare width."""
    return _create_box(QBoxLayout.Direction.LeftToRight, widgets, stretched, margin_px=0)


def create_column(*widgets: QWidget, stretched: QWidget) -> QWidget:
    """Return a column of `widgets`, in which `stretched` takes the spare height."""
    return _create_box(QBoxLayout.Direction.TopToBottom, widgets, stretched, margin_px=3)


def create_settings_page(*forms: QWidget) -> QWidget:
    """Return a scrolling page with `forms`, side by side as far as they fit."""
    page = QWidget()
    page.setLayout(FlowLayout(*((form,) for form in forms)))
    return _create_scroll_area(page)


def create_splitter(left_column: QWidget, right_column: QWidget) -> QWidget:
    """Return the two columns side by side, with resizable widths."""
    splitter = QSplitter(childrenCollapsible=False)
    splitter.addWidget(left_column)
    splitter.addWidget(right_column)
    splitter.setSizes(_COLUMN_WIDTH_RATIO)
    # Without a scroll area, the dock could force QGIS's window to be wider than a small screen.
    return _create_scroll_area(splitter)


def _create_box(
    direction: QBoxLayout.Direction,
    widgets: tuple[QWidget, ...],
    stretched: QWidget,
    margin_px: int,
) -> QWidget:
    box = QWidget()
    layout = QBoxLayout(direction, box)
    layout.setContentsMargins(margin_px, 0, margin_px, 0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return box


def _create_scroll_area(content: QWidget) -> QWidget:
    scroll_area = QgsScrollArea(widgetResizable=True, frameShape=QgsScrollArea.Shape.NoFrame)
    scroll_area.setWidget(content)
    return scroll_area
