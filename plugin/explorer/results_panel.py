"""A panel that lists the features of a result layer, so that the user can navigate to each of them.

A result layer is a vector layer with a field of `OBJECT_ID_COLUMNS`, which identifies a moving object.
Examples are the anomaly alerts, the encounters and the ranked pairs that the plugin's tools output.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, override

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProject,
    QgsVariantUtils,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QDateTime, Qt, pyqtSignal
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ...algorithms.data.labels import format_label
from ...algorithms.data.table import OBJECT_NAME_COLUMNS
from ...algorithms.playback.timeline import TimelineEvents
from ...processing_provider.sources.feature_reader import format_attribute_value
from ...processing_provider.storage.object_attributes import OBJECT_ID_COLUMNS
from ...processing_provider.text import tr
from .data import ExplorerData
from .date_times import to_unix_time
from .display_units import DisplayUnits
from .layer_combo_box import LayerComboBox
from .warning_text import format_reason

_DETAIL_FIELD_NAMES = (
    "reason",
    "kind",
    "tier",
    "score",
    "strength",
    "start_time",
    "duration_s",
    "explanation",
)
"""The fields that are listed after the objects, if the layer has them."""
_MAX_ROW_COUNT = 500
_SIZING_ROW_COUNT = 50
"""The column widths are fitted to this many rows."""
_ROW_ROLE = Qt.ItemDataRole.UserRole
"""Holds the feature id of a layer's row, or the `ResultRow` of an alert."""
_TIME_FORMAT = "%Y-%m-%d %H:%M"


@dataclass(frozen=True)
class ResultRow:
    """The objects and the time to which a feature of a result layer refers."""

    object_ids: list[str]
    """The id of one object, or the ids of a pair, as text."""
    time: float | None
    """The Unix time of the closest approach or of the start. None if the feature has no time."""
    end_time: float | None
    """The Unix time of the end, or None."""

    @classmethod
    def from_feature(cls, feature: QgsFeature) -> ResultRow:
        """Return the objects and the times in the attributes of `feature`."""
        return cls(
            object_ids=[format_label(value) for value in _read_values(feature, OBJECT_ID_COLUMNS)],
            time=_read_first_time(feature, ("closest_time", "start_time", "time")),
            end_time=_read_first_time(feature, ("end_time",)),
        )


class ResultsPanel(QWidget):
    """A layer selector above a table of that layer's first features, or else of the explorer's alerts.

    `row_selected` is emitted with a `ResultRow` whenever exactly one feature of any result layer is
    selected, whether in this panel, in an attribute table or on the map.
    """

    row_selected = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.layer_combo = LayerComboBox(
            Qgis.LayerFilter.VectorLayer, tr("Alerts detected by the explorer")
        )
        self._alerts: TimelineEvents | None = None
        self._object_names: list[str] = []
        self._units = DisplayUnits()
        self._is_table_outdated = False
        self.layer_combo.setToolTip(
            tr(
                "Select an output layer of 'Watch list', 'Find encounters' or 'Rank pairs'. Then "
                "click a row to show its objects on the map, at the time of that row."
            )
        )
        self.layer_combo.layerChanged.connect(self._populate_table)

        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.header().setResizeContentsPrecision(_SIZING_ROW_COUNT)
        self.table.setHeaderLabels([""])
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.currentItemChanged.connect(self._select_row)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 2, 2)
        layout.addWidget(self.layer_combo)
        layout.addWidget(self.table)

        QgsProject.instance().layersAdded.connect(self._register_layers)
        self._register_layers(list(QgsProject.instance().mapLayers().values()))

    def set_alerts(self, data: ExplorerData | None) -> None:
        """List the alerts of `data` while no layer is selected."""
        previous_table = self._alerts.table if self._alerts else None
        self._alerts = data.alerts if data else None
        self._object_names = data.object_names if data else []
        has_changed = previous_table is not (self._alerts.table if self._alerts else None)
        if has_changed and self.layer_combo.currentLayer() is None:
            self._invalidate_table()

    def set_units(self, units: DisplayUnits) -> None:
        """Display times, and the speeds in the explorer's alerts, in `units`."""
        self._units = units
        self._invalidate_table()

    @override
    def showEvent(self, event: QShowEvent) -> None:
        if self._is_table_outdated:
            self._populate_table()

    def _invalidate_table(self) -> None:
        """Fill the table again, once it is visible."""
        self._is_table_outdated = True
        if self.isVisible():
            self._populate_table()

    def _register_layers(self, added_layers: list[QgsMapLayer]) -> None:
        """Observe the selection of each added result layer, and offer only result layers."""
        for layer in filter(_is_result_layer, added_layers):
            layer.selectionChanged.connect(self._handle_selection_changed)
        project_layers = QgsProject.instance().mapLayers().values()
        self.layer_combo.setExceptedLayerList(
            [layer for layer in project_layers if not _is_result_layer(layer)]
        )

    def _populate_table(self) -> None:
        """List the first `_MAX_ROW_COUNT` features of the selected layer, or else alerts."""
        self._is_table_outdated = False
        scroll_position = self.table.verticalScrollBar().value()
        self.table.clear()
        layer = self.layer_combo.currentLayer()
        if layer is not None and _is_result_layer(layer):
            column_names = self._add_feature_rows(layer)
        else:
            column_names = self._add_alert_rows()
        self.table.setColumnCount(len(column_names))
        self.table.setHeaderLabels(column_names)
        for column_index in range(len(column_names)):
            self.table.resizeColumnToContents(column_index)
        if layer is None:
            self.table.verticalScrollBar().setValue(scroll_position)

    def _add_feature_rows(self, layer: QgsVectorLayer) -> list[str]:
        """Add the first features of `layer` to the table, and return the column names."""
        column_names = _choose_columns(layer.fields().names())
        for feature in layer.getFeatures(QgsFeatureRequest().setLimit(_MAX_ROW_COUNT)):
            cell_texts = [_format_cell(feature[name], self._units) for name in column_names]
            QTreeWidgetItem(self.table, cell_texts).setData(0, _ROW_ROLE, feature.id())
        return column_names

    def _add_alert_rows(self) -> list[str]:
        """Add the highest-scoring alerts to the table, and return the column names."""
        if (alerts := self._alerts) is not None:
            table = alerts.table
            reason_labels = {reason: format_reason(reason) for reason in set(table["reason"])}
            for index, object_id in enumerate(table["object_id"][:_MAX_ROW_COUNT].tolist()):
                object_index = alerts.object_index[index]
                start_time = float(alerts.start_time[index])
                row = ResultRow([format_label(object_id)], start_time, alerts.end_time[index])
                cell_texts = [
                    self._object_names[object_index] if object_index >= 0 else row.object_ids[0],
                    reason_labels[table["reason"][index]],
                    self._units.format_time(start_time, _TIME_FORMAT),
                    table[self._units.explanation_column_name][index],
                ]
                QTreeWidgetItem(self.table, cell_texts).setData(0, _ROW_ROLE, row)
        return [tr("Object"), tr("Reason"), tr("Start"), tr("Explanation")]

    def _select_row(self, item: QTreeWidgetItem | None) -> None:
        """Go to the alert of the table row `item`, or select its feature in its layer."""
        if item is None:
            return
        row = item.data(0, _ROW_ROLE)
        if isinstance(row, ResultRow):
            self.row_selected.emit(row)
        elif (layer := self.layer_combo.currentLayer()) is not None:
            layer.selectByIds([row])

    def _handle_selection_changed(self) -> None:
        layer = self.sender()
        if layer.selectedFeatureCount() == 1:
            feature = layer.getFeature(layer.selectedFeatureIds()[0])
            self.row_selected.emit(ResultRow.from_feature(feature))


def _is_result_layer(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsVectorLayer) and any(
        layer.fields().lookupField(name) >= 0 for name in OBJECT_ID_COLUMNS
    )


def _choose_columns(field_names: list[str]) -> list[str]:
    """Return the `field_names` to list: each object's name, or else its id, and then the details."""
    object_columns = [
        OBJECT_NAME_COLUMNS[id_column]
        if OBJECT_NAME_COLUMNS[id_column] in field_names
        else id_column
        for id_column in OBJECT_ID_COLUMNS
        if id_column in field_names
    ]
    return object_columns + [name for name in _DETAIL_FIELD_NAMES if name in field_names]


def _read_values(feature: QgsFeature, field_names: tuple[str, ...]) -> list[Any]:
    """Return the values of `field_names` in `feature`, without missing fields and NULL values."""
    values = [feature[name] for name in field_names if feature.fields().lookupField(name) >= 0]
    return [value for value in values if not QgsVariantUtils.isNull(value)]


def _read_first_time(feature: QgsFeature, field_names: tuple[str, ...]) -> float | None:
    """Return the Unix time in the first of `field_names` that holds a valid date-time, or None.

    A time without an offset is in UTC, as the tools write it to formats that store none.
    """
    for value in _read_values(feature, field_names):
        with suppress(ValueError):
            time = datetime.fromisoformat(format_attribute_value(value))
            return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return None


def _format_cell(value: Any, units: DisplayUnits) -> str:
    """Return the attribute `value` as short text, with times in `units` and numbers rounded."""
    if QgsVariantUtils.isNull(value):
        return ""
    if isinstance(value, QDateTime):
        return units.format_time(to_unix_time(value), _TIME_FORMAT)
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:,.2f}"
    return format_attribute_value(value)
