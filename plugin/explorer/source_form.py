"""The form in which the user selects a track layer, its fields, and how its times are parsed.

The widgets are keyed by the ids of the equivalent Processing parameters. The selection is stored as a
property of the layer, so the form and the Processing dialogs preselect the same fields.
"""

from __future__ import annotations

from qgis.core import Qgis, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFieldComboBox
from qgis.PyQt.QtCore import QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QFormLayout, QGroupBox, QLineEdit

from ...algorithms.timestamps.time_zones import parse_time_zone
from ...processing_provider.readers.field_detection import (
    detect_field_selection,
    store_field_selection,
)
from ...processing_provider.readers.track_fields import TrackFields
from ...processing_provider.schema.crs_adapter import is_georeferenced_crs
from ...processing_provider.text import tr
from .layer_combo_box import LayerComboBox

_Z_FIELD_PROPERTY = "trackminer/explorer_z_field"
"""The height field is stored separately, because the dialogs do not preselect it."""


class SourceForm(QGroupBox):
    """Emits `source_changed` when the layer, a field or a time option changes.

    `layer_combo` is not in the form's layout. The caller places it.
    """

    source_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__(tr("Fields"))
        self.layer_combo = LayerComboBox(Qgis.LayerFilter.PointLayer | Qgis.LayerFilter.LineLayer)
        self._field_combos = {
            parameter_id: QgsFieldComboBox()
            for parameter_id in ("ID_FIELD", "TIME_FIELD", "NAME_FIELD", "Z_FIELD", "CLOCK_FIELD")
        }
        self._line_edits = {
            "TIME_FORMAT": QLineEdit(),
            "TIME_ZONE": QLineEdit(placeholderText="UTC"),
        }
        self._build_layout()
        for field_combo in self._field_combos.values():
            field_combo.setAllowEmptyFieldName(True)
            field_combo.fieldChanged.connect(self._commit_parameter_values)
        for line_edit in self._line_edits.values():
            line_edit.editingFinished.connect(self._handle_editing_finished)
        self.layer_combo.layerChanged.connect(self._handle_layer_changed)

    @property
    def layer(self) -> QgsVectorLayer | None:
        """The selected layer, or None."""
        return self.layer_combo.currentLayer()

    @property
    def time_zone_name(self) -> str:
        """The time zone of the input as the user typed it, or ""."""
        return self._get_parameter_values()["TIME_ZONE"]

    def preselect_layer(self, preferred_layer: QgsMapLayer | None) -> None:
        """Select `preferred_layer` if it has a time field, and else the topmost layer that has one."""
        for layer in (preferred_layer, *QgsProject.instance().layerTreeRoot().layerOrder()):
            if isinstance(layer, QgsVectorLayer) and detect_field_selection(layer).get(
                "TIME_FIELD"
            ):
                self.layer_combo.setLayer(layer)
                return

    def get_track_fields(self) -> TrackFields:
        """Return the selected fields and options. An unknown time zone raises `TrackMinerError`."""
        values = self._get_parameter_values()
        layer = self.layer
        return TrackFields(
            id_field=values["ID_FIELD"],
            time_field=values["TIME_FIELD"],
            name_field=values["NAME_FIELD"],
            z_field=values["Z_FIELD"],
            time_of_day_field=values["CLOCK_FIELD"],
            time_format=values["TIME_FORMAT"],
            time_zone=parse_time_zone(values["TIME_ZONE"] or "UTC"),
            is_planar=layer is not None and not is_georeferenced_crs(layer.crs()),
            has_input_checks=True,
        )

    def _build_layout(self) -> None:
        """Arrange the widgets, with the rarely needed ones in a collapsed group."""
        layout = QFormLayout(self)
        time_options_group = QgsCollapsibleGroupBoxBasic(tr("Time options"))
        layout.addRow(tr("Id field"), self._field_combos["ID_FIELD"])
        layout.addRow(tr("Time field"), self._field_combos["TIME_FIELD"])
        layout.addRow(tr("Name field"), self._field_combos["NAME_FIELD"])
        layout.addRow(tr("Height field"), self._field_combos["Z_FIELD"])
        layout.addRow(time_options_group)
        time_options_layout = QFormLayout(time_options_group)
        time_options_layout.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        time_options_layout.addRow(tr("Time of day field"), self._field_combos["CLOCK_FIELD"])
        time_options_layout.addRow(tr("Time format"), self._line_edits["TIME_FORMAT"])
        time_options_layout.addRow(tr("Input time zone"), self._line_edits["TIME_ZONE"])
        time_options_group.setCollapsed(True)

    def _get_parameter_values(self) -> dict[str, str]:
        """Return the text of each widget, by parameter id."""
        field_names = {key: combo.currentField() for key, combo in self._field_combos.items()}
        time_options = {key: edit.text().strip() for key, edit in self._line_edits.items()}
        return field_names | time_options

    def _handle_layer_changed(self) -> None:
        """Fill the widgets with the stored or inferred values of the new layer."""
        values = {}
        if (layer := self.layer) is not None:
            values = detect_field_selection(layer)
            values["Z_FIELD"] = layer.customProperty(_Z_FIELD_PROPERTY, "")
        for parameter_id, field_combo in self._field_combos.items():
            with QSignalBlocker(field_combo):
                field_combo.setLayer(self.layer)
                field_combo.setField(values.get(parameter_id, ""))
        for parameter_id, line_edit in self._line_edits.items():
            line_edit.setText(values.get(parameter_id, ""))
        self.source_changed.emit()

    def _handle_editing_finished(self) -> None:
        """Commit the values if the text was modified. Qt also emits the signal on loss of focus."""
        line_edit = self.sender()
        if line_edit.isModified():
            line_edit.setModified(False)
            self._commit_parameter_values()

    def _commit_parameter_values(self) -> None:
        """Store the values with the layer, and emit `source_changed`."""
        if (layer := self.layer) is not None:
            values = detect_field_selection(layer) | self._get_parameter_values()
            layer.setCustomProperty(_Z_FIELD_PROPERTY, values.pop("Z_FIELD"))
            store_field_selection(layer, values)
        self.source_changed.emit()
