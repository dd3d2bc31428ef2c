"""A searchable list of the moving objects of a track layer.

An object index is an object's position in `Tracks.unique_object_ids`.
"""

from __future__ import annotations

from qgis.gui import QgsFilterLineEdit
from qgis.PyQt.QtCore import QModelIndex, QSortFilterProxyModel, QStringListModel, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QAbstractItemView, QListView, QVBoxLayout, QWidget

from ...processing_provider.text import tr
from .data import ExplorerData


class ObjectList(QWidget):
    """A search box above a list of objects. Both signals carry an object index.

    `object_selected` is emitted when the user changes the current row, and `object_activated` on a
    double-click or the Enter key.
    """

    object_selected = pyqtSignal(int)
    object_activated = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self._object_indices_by_row: list[int] = []
        self._is_selection_signal_blocked = False
        self._label_model = QStringListModel(self)
        self._filter_model = QSortFilterProxyModel(self)
        self._filter_model.setSourceModel(self._label_model)
        self._filter_model.setFilterCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)

        self.search_edit = QgsFilterLineEdit()
        self.search_edit.setShowSearchIcon(True)
        self.search_edit.setPlaceholderText(tr("Search by name or id"))
        self.search_edit.textChanged.connect(self._filter_rows)
        self.search_edit.returnPressed.connect(self._choose_first_row)

        self.list_view = QListView()
        self.list_view.setModel(self._filter_model)
        self.list_view.setUniformItemSizes(True)
        self.list_view.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.list_view.setToolTip(tr("Double-click an object to zoom to it."))
        self.list_view.selectionModel().currentChanged.connect(self._emit_object_selected)
        self.list_view.activated.connect(self._emit_object_activated)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.addWidget(self.search_edit)
        layout.addWidget(self.list_view)

    def set_data(self, data: ExplorerData | None) -> None:
        """List the named objects of `data` alphabetically, and then the others in order of id."""
        named_rows = []
        unnamed_rows = []
        if data is not None:
            for object_id, object_index in data.object_indices_by_id.items():
                name = data.object_names[object_index]
                if name == object_id:
                    unnamed_rows.append((object_id, object_index))
                else:
                    named_rows.append((f"{name} ({object_id})", object_index))
        rows = sorted(named_rows, key=lambda row: row[0].casefold()) + unnamed_rows
        self._object_indices_by_row = [object_index for _, object_index in rows]
        labels = [label for label, _ in rows]
        if labels != self._label_model.stringList():
            scroll_position = self.list_view.verticalScrollBar().value()
            self._label_model.setStringList(labels)
            self.list_view.doItemsLayout()
            self.list_view.verticalScrollBar().setValue(scroll_position)

    def set_current_object(self, object_index: int, should_scroll: bool = True) -> None:
        """Make the row of `object_index` current, without emitting `object_selected`."""
        source_index = self._label_model.index(self._object_indices_by_row.index(object_index))
        self._is_selection_signal_blocked = True
        self.list_view.setAutoScroll(should_scroll)
        self.list_view.setCurrentIndex(self._filter_model.mapFromSource(source_index))
        self.list_view.setAutoScroll(True)
        self._is_selection_signal_blocked = False

    def _filter_rows(self, search_text: str) -> None:
        """Show the rows that contain `search_text`. Hiding the current row selects no other object."""
        self._is_selection_signal_blocked = True
        self._filter_model.setFilterFixedString(search_text)
        self._is_selection_signal_blocked = False

    def _choose_first_row(self) -> None:
        first_index = self._filter_model.index(0, 0)
        if first_index.isValid():
            self.list_view.setCurrentIndex(first_index)
            self._emit_object_activated(first_index)

    def _emit_object_selected(self, view_index: QModelIndex) -> None:
        if view_index.isValid() and not self._is_selection_signal_blocked:
            self.object_selected.emit(self._get_object_index(view_index))

    def _emit_object_activated(self, view_index: QModelIndex) -> None:
        self.object_activated.emit(self._get_object_index(view_index))

    def _get_object_index(self, view_index: QModelIndex) -> int:
        """Return the object index of the row at `view_index` in the filtered list."""
        return self._object_indices_by_row[self._filter_model.mapToSource(view_index).row()]
