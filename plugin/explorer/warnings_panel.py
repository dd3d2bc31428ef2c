"""The table of current warnings: predicted encounters, predicted arrivals and alerts.

A warning has one row from the time it is raised until it is removed. The most recently raised are
first. Those that have ended are gray, and follow the active ones.
"""

from __future__ import annotations

from collections.abc import Callable
from html import escape
from typing import Any, override

from qgis.PyQt.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent
from qgis.PyQt.QtWidgets import QAbstractItemView, QLabel, QTableView, QVBoxLayout, QWidget

from ...algorithms.playback.warning_list import ListedWarning, WarningKey, WarningList
from ...processing_provider.styles.palette import GRAY
from ...processing_provider.text import tr
from .display_units import DisplayUnits
from .warning_text import (
    WARNING_COLORS,
    format_relative_time,
    format_warning_details,
    format_warning_probability,
    format_warning_title,
)

_COLUMN_WIDTHS_CHARACTERS = (21, 11, 11)
"""The initial widths of all columns but the last, which fills the table."""
_ROOT_INDEX = QModelIndex()
_Role = Qt.ItemDataRole


class WarningTableModel(QAbstractTableModel):
    """The rows of a `WarningList`. A cell is formatted only when it is displayed."""

    def __init__(self, parent: QWidget, get_object_name: Callable[[str], str]) -> None:
        super().__init__(parent)
        self.units = DisplayUnits()
        self._get_object_name = get_object_name
        self._list = WarningList()
        self._keys: list[WarningKey] = []
        self._headers = (tr("Warning"), tr("Time"), tr("Probability"), tr("Objects"))

    def get_warning(self, row: int) -> ListedWarning:
        """Return the warning in `row`."""
        return self._list.warnings[self._keys[row]]

    def set_list(self, warning_list: WarningList) -> None:
        """Remove the rows that `warning_list` lacks, update the others, and insert new ones on top."""
        row = len(self._keys)
        while row:
            stop_row = row
            while row and self._keys[row - 1] not in warning_list.warnings:
                row -= 1
            if row == stop_row:
                row -= 1
                continue
            self.beginRemoveRows(_ROOT_INDEX, row, stop_row - 1)
            del self._keys[row:stop_row]
            self.endRemoveRows()
        new_keys = [key for key in warning_list.warnings if key not in self._list.warnings]
        self._list = warning_list
        if new_keys:
            self.beginInsertRows(_ROOT_INDEX, 0, len(new_keys) - 1)
            self._keys[:0] = new_keys
            self.endInsertRows()
        self._move_ended_rows_last()
        if self._keys:
            last_index = self.index(len(self._keys) - 1, len(self._headers) - 1)
            self.dataChanged.emit(self.index(0, 0), last_index)

    @override
    def rowCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self._keys)

    @override
    def columnCount(self, parent: QModelIndex = _ROOT_INDEX) -> int:
        return len(self._headers)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int) -> str | None:
        is_title = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headers[section] if is_title else None

    @override
    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> Any:
        warning = self.get_warning(index.row())
        if role == _Role.DisplayRole:
            return self._format_cell(warning, index.column())
        if role == _Role.ToolTipRole:
            texts = (
                f"{self._format_cell(warning, 0)} \u2013 {self._format_cell(warning, 3)}",
                format_warning_details(warning.detection, self.units),
            )
            return "".join(f"<p>{escape(text)}</p>" for text in texts)
        if role == _Role.DecorationRole and index.column() == 0:
            return QColor(WARNING_COLORS[warning.detection.key.kind] if warning.is_active else GRAY)
        if role == _Role.ForegroundRole and not warning.is_active:
            return QColor(GRAY)
        return None

    def _move_ended_rows_last(self) -> None:
        """Reorder the rows. The selection moves with its row."""
        keys = sorted(self._keys, key=lambda key: not self._list.warnings[key].is_active)
        if keys != self._keys:
            self.layoutAboutToBeChanged.emit()
            for index in self.persistentIndexList():
                row = keys.index(self._keys[index.row()])
                self.changePersistentIndex(index, self.index(row, index.column()))
            self._keys = keys
            self.layoutChanged.emit()

    def _format_cell(self, warning: ListedWarning, column: int) -> str:
        detection = warning.detection
        match column:
            case 0:
                return format_warning_title(detection)
            case 1 if warning.is_active:
                return format_relative_time(detection, self._list.time)
            case 1:
                return tr("ended")
            case 2:
                return format_warning_probability(detection) if warning.is_active else ""
            case _:
                return ", ".join(map(self._get_object_name, detection.key.object_ids))


class WarningsPanel(QWidget):
    """The table, above the details of its selected row or else a message.

    `warning_selected` is emitted with the `Detection` of the row that the user chooses.
    `get_object_name` returns the display name of an object id.
    """

    warning_selected = pyqtSignal(object)

    def __init__(self, get_object_name: Callable[[str], str]) -> None:
        super().__init__()
        self._message = ""
        self._is_updating = False
        self.model = WarningTableModel(self, get_object_name)
        self.table = QTableView(showGrid=False, wordWrap=False, tabKeyNavigation=False)
        self.table.setModel(self.model)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setHighlightSections(False)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        metrics = self.fontMetrics()
        row_header = self.table.verticalHeader()
        row_header.hide()
        row_header.setMinimumSectionSize(metrics.height())
        row_header.setDefaultSectionSize(metrics.height() + 4)
        self.table.setIconSize(QSize(metrics.height() // 2, metrics.height() // 2))
        for column, character_count in enumerate(_COLUMN_WIDTHS_CHARACTERS):
            self.table.setColumnWidth(column, character_count * metrics.horizontalAdvance("e"))
        self.details_label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.setSpacing(2)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.details_label)
        self.table.selectionModel().selectionChanged.connect(self._handle_row_chosen)
        self.table.activated.connect(self._handle_row_chosen)

    @property
    def selected_warning(self) -> ListedWarning | None:
        """The warning in the selected row, or None."""
        indices = self.table.selectionModel().selectedRows()
        return self.model.get_warning(indices[0].row()) if indices else None

    def set_list(self, warning_list: WarningList) -> None:
        """Show `warning_list`. If the selected warning is removed, no other is selected."""
        self._is_updating = True
        selected_warning = self.selected_warning
        if selected_warning is None or selected_warning.detection.key not in warning_list.warnings:
            self.table.selectionModel().clear()
        self.model.set_list(warning_list)
        self._is_updating = False
        self._update_details()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.table.clearSelection()
        else:
            super().keyPressEvent(event)

    def set_message(self, message: str) -> None:
        """Show `message` while no row is selected."""
        self._message = message
        self._update_details()

    def set_units(self, units: DisplayUnits) -> None:
        """Display times and speeds in `units`."""
        self.model.units = units
        self._update_details()

    def _update_details(self) -> None:
        warning = self.selected_warning
        self.details_label.setText(
            format_warning_details(warning.detection, self.model.units)
            if warning
            else self._message
        )

    def _handle_row_chosen(self) -> None:
        if not self._is_updating:
            self._update_details()
            if warning := self.selected_warning:
                self.warning_selected.emit(warning.detection)
