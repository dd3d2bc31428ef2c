"""The time zone and the speed unit in which the explorer displays values, and their form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from datetime import UTC, tzinfo

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QGroupBox, QLineEdit

from ...algorithms.data.formatting import (
    KMH_PER_MPS,
    MISSING_VALUE_TEXT,
    MPS_PER_KNOT,
    format_rounded_speed,
)
from ...algorithms.timestamps.time_zones import parse_time_zone, to_utc_datetime
from ...processing_provider.text import tr

_TIME_ZONE_PROPERTY = "trackminer/display_time_zone"
_KNOTS_PROPERTY = "trackminer/display_knots"


@dataclass(frozen=True)
class DisplayUnits:
    """Formats times in `time_zone`, and speeds in km/h or knots."""

    time_zone: tzinfo = UTC
    is_speed_in_knots: bool = False

    @property
    def speed_unit_mps(self) -> float:
        """One unit of speed, in m/s."""
        return MPS_PER_KNOT if self.is_speed_in_knots else 1 / KMH_PER_MPS

    @property
    def explanation_column_name(self) -> str:
        """The column of `build_alert_table` that has its speeds in this unit."""
        return "explanation_knots" if self.is_speed_in_knots else "explanation"

    def format_speed(self, speed_mps: float) -> str:
        """Return `speed_mps` with its unit."""
        return format_rounded_speed(speed_mps, tr, self.is_speed_in_knots)

    def format_time(self, unix_time: float, time_format: str = "%Y-%m-%d %H:%M:%S %Z") -> str:
        """Return `unix_time` in the `strftime` format `time_format`, or a dash if it is not finite."""
        if not math.isfinite(unix_time):
            return MISSING_VALUE_TEXT
        return to_utc_datetime(unix_time).astimezone(self.time_zone).strftime(time_format)


class DisplayForm(QGroupBox):
    """Emits `units_changed` when the user edits a value. The values are stored with the layer."""

    units_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__(tr("Display"))
        self._layer: QgsVectorLayer | None = None
        self.time_zone_edit = QLineEdit()
        self.time_zone_edit.setToolTip(
            tr(
                "The time zone in which times are displayed, such as America/New_York or +08:00. "
                "If not set, the time zone of the input is used."
            )
        )
        self.knots_checkbox = QCheckBox(tr("Show speeds in knots"))
        layout = QFormLayout(self)
        layout.addRow(tr("Local time zone"), self.time_zone_edit)
        layout.addRow(self.knots_checkbox)
        self.time_zone_edit.editingFinished.connect(self._commit_values)
        self.knots_checkbox.clicked.connect(self._commit_values)

    def set_layer(self, layer: QgsVectorLayer | None, input_time_zone_name: str) -> None:
        """Show the values that `layer` stores. `input_time_zone_name` is the default time zone."""
        self._layer = layer
        self.time_zone_edit.setPlaceholderText(input_time_zone_name or "UTC")
        if layer is not None:
            self.time_zone_edit.setText(layer.customProperty(_TIME_ZONE_PROPERTY, ""))
            self.knots_checkbox.setChecked(bool(int(layer.customProperty(_KNOTS_PROPERTY, 0))))

    def get_units(self) -> DisplayUnits:
        """Return the selected units. An unknown time zone raises `TrackMinerError`."""
        name = self.time_zone_edit.text().strip() or self.time_zone_edit.placeholderText()
        return DisplayUnits(parse_time_zone(name), self.knots_checkbox.isChecked())

    def _commit_values(self) -> None:
        if self._layer is not None:
            self._layer.setCustomProperty(_TIME_ZONE_PROPERTY, self.time_zone_edit.text())
            self._layer.setCustomProperty(_KNOTS_PROPERTY, int(self.knots_checkbox.isChecked()))
        self.units_changed.emit()
