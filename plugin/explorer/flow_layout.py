"""A layout that wraps a row of widgets onto further rows, so that a narrow dock hides none."""

from __future__ import annotations

from typing import override

from qgis.PyQt.QtCore import QRect, QSize
from qgis.PyQt.QtWidgets import QHBoxLayout, QLayout, QLayoutItem, QWidget

_SPACING_PX = 8
_ROW_SPACING_PX = 2


class FlowLayout(QLayout):
    """Arranges groups of widgets from left to right. The widgets of a group stay in one row."""

    def __init__(self, *groups: tuple[QWidget, ...]) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self.setContentsMargins(0, 0, 0, 0)
        for widgets in groups:
            group = QWidget()
            group_layout = QHBoxLayout(group)
            group_layout.setContentsMargins(0, 0, 0, 0)
            for widget in widgets:
                group_layout.addWidget(widget)
            self.addWidget(group)

    @override
    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    @override
    def count(self) -> int:
        return len(self._items)

    @override
    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    @override
    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    @override
    def hasHeightForWidth(self) -> bool:
        return True

    @override
    def heightForWidth(self, width_px: int) -> int:
        return max((rect.bottom() + 1 for rect in self._compute_rects(width_px)), default=0)

    @override
    def minimumSize(self) -> QSize:
        size = QSize(0, 0)
        for item in self._items:
            size = size.expandedTo(item.sizeHint())
        return size

    @override
    def sizeHint(self) -> QSize:
        return self.minimumSize()

    @override
    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, item_rect in zip(self._items, self._compute_rects(rect.width()), strict=True):
            item.setGeometry(item_rect.translated(rect.topLeft()))

    def _compute_rects(self, width_px: int) -> list[QRect]:
        """Return the bounds of each item in a layout that is `width_px` wide."""
        rects: list[QRect] = []
        x = 0
        y = 0
        for item in self._items:
            size = item.sizeHint()
            if x and x + size.width() > width_px:
                x = 0
                y = max(rect.bottom() for rect in rects) + 1 + _ROW_SPACING_PX
            rects.append(QRect(x, y, size.width(), size.height()))
            x += size.width() + _SPACING_PX
        return rects
