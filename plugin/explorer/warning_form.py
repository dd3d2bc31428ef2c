"""The form for the settings of warnings: the encounter distance, the zones and the threshold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from qgis.core import Qgis
from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtCore import QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QDoubleSpinBox, QFormLayout, QGroupBox, QSpinBox

from ...algorithms.arrays.types import PointArray
from ...algorithms.data.labels import format_label
from ...algorithms.data.zones import Zones
from ...algorithms.errors import TrackMinerError
from ...algorithms.playback.warning_models import WarningSettings
from ...algorithms.progress import ProgressCallback
from ...processing_provider.geo.wkb import Vertices
from ...processing_provider.readers.zones import read_zones
from ...processing_provider.schema.crs_adapter import CrsAdapter
from ...processing_provider.sources.source import InputSource
from ...processing_provider.text import tr
from .data import open_layer_source
from .layer_combo_box import LayerComboBox
from .layer_observer import DATA_CHANGE_SIGNAL_NAMES, LayerObserver
from .tasks import TaskRunner, wait_for_canceled_reads

_MAX_DISTANCE_M = 1_000_000


class WarningForm(QGroupBox):
    """Emits `settings_changed` when `settings` has changed. `on_error` receives error messages."""

    settings_changed = pyqtSignal()

    def __init__(self, on_error: Callable[[str], None]) -> None:
        super().__init__(tr("Warnings"))
        self.settings = WarningSettings(translate=tr)
        self._layer_observer = LayerObserver(
            dict.fromkeys(DATA_CHANGE_SIGNAL_NAMES, self._reload_zones)
        )
        self._is_planar = False
        self._zone_runner = TaskRunner(on_error, "zonevisits")
        self.distance_spin_box = QDoubleSpinBox(
            maximum=_MAX_DISTANCE_M, decimals=1, singleStep=50, keyboardTracking=False
        )
        self.distance_spin_box.setSuffix(" " + tr("m"))
        self.distance_spin_box.setSpecialValueText(tr("Automatic"))
        self.distance_spin_box.setToolTip(
            tr(
                "A warning is raised if two objects are predicted to come within this distance. "
                "With 'Automatic', it is derived from the tracks."
            )
        )
        self.vertical_spin_box = QSpinBox(
            minimum=1, maximum=_MAX_DISTANCE_M, singleStep=50, keyboardTracking=False
        )
        self.vertical_spin_box.setSuffix(" " + tr("m"))
        self.vertical_spin_box.setValue(round(self.settings.vertical_distance_m))
        self.vertical_spin_box.setToolTip(
            tr(
                "If both objects have heights, an encounter also requires their height difference "
                "to be within this distance."
            )
        )
        self.probability_spin_box = QSpinBox(
            minimum=1, maximum=100, singleStep=5, suffix="%", keyboardTracking=False
        )
        self.probability_spin_box.setValue(round(100 * self.settings.min_probability))
        self.probability_spin_box.setToolTip(
            tr(
                "A warning is raised when the probability of an encounter or an arrival reaches "
                "this value. It ends when the probability falls below half of this value."
            )
        )
        self.layer_combo = LayerComboBox(Qgis.LayerFilter.PolygonLayer)
        self.layer_combo.setToolTip(
            tr(
                "A warning is raised if an object is predicted to enter one of these polygons. "
                "They also name the next place of a forecast."
            )
        )
        self.name_field_combo = QgsFieldComboBox()
        self.name_field_combo.setAllowEmptyFieldName(True)

        layout = QFormLayout(self)
        layout.addRow(tr("Encounter distance"), self.distance_spin_box)
        layout.addRow(tr("Maximum height difference"), self.vertical_spin_box)
        layout.addRow(tr("Minimum probability"), self.probability_spin_box)
        layout.addRow(tr("Zones"), self.layer_combo)
        layout.addRow(tr("Zone name field"), self.name_field_combo)
        self.distance_spin_box.valueChanged.connect(self._apply_thresholds)
        self.vertical_spin_box.valueChanged.connect(self._apply_thresholds)
        self.probability_spin_box.valueChanged.connect(self._apply_thresholds)
        self.layer_combo.layerChanged.connect(self._handle_layer_changed)
        self.name_field_combo.fieldChanged.connect(self._reload_zones)

    def set_planar(self, is_planar: bool) -> None:
        """Set whether the tracks have planar coordinates, in which case the zones' CRS is ignored."""
        if is_planar != self._is_planar:
            self._is_planar = is_planar
            self._reload_zones()

    def _apply_thresholds(self) -> None:
        self.settings = replace(
            self.settings,
            max_distance_m=self.distance_spin_box.value() or None,
            vertical_distance_m=self.vertical_spin_box.value(),
            min_probability=self.probability_spin_box.value() / 100,
        )
        self.settings_changed.emit()

    def _handle_layer_changed(self) -> None:
        """Observe the selected layer instead of the previous one, and preselect its field "name"."""
        layer = self.layer_combo.currentLayer()
        self._layer_observer.set_layer(layer)
        with QSignalBlocker(self.name_field_combo):
            self.name_field_combo.setLayer(layer)
            if layer is not None:
                names = [name for name in layer.fields().names() if "name" in name.lower()]
                self.name_field_combo.setField(min(names, key=len, default=""))
        self._reload_zones()

    def _reload_zones(self) -> None:
        """Discard the zones, and read those of the selected layer in the background."""
        self._zone_runner.cancel_task(reads_layer=True)
        wait_for_canceled_reads()
        self._set_zones((None, {}))
        if self._layer_observer.layer is None:
            return
        try:
            source = open_layer_source(self._layer_observer.layer)
        except TrackMinerError as error:
            self._zone_runner.report_error(error)
            return
        read = partial(_read_zones, source, self.name_field_combo.currentField(), self._is_planar)
        self._zone_runner.start_task("", read, self._set_zones)

    def _set_zones(self, zones_and_points: tuple[Zones | None, dict[str, PointArray]]) -> None:
        zones, zone_points = zones_and_points
        self.settings = replace(self.settings, zones=zones, zone_points=zone_points)
        self.settings_changed.emit()


def _read_zones(
    source: InputSource, name_field: str, is_planar: bool, progress: ProgressCallback
) -> tuple[Zones | None, dict[str, PointArray]]:
    """Return the zones of `source`, or None if it has none, and the center of each by its name."""
    zones = read_zones(source, name_field, is_planar, progress).zones
    if not len(zones.names):
        return None, {}
    crs_adapter = CrsAdapter.from_source(source, is_planar)
    vertices = crs_adapter.to_cartesian(Vertices(*zones.start.T))
    zone_index = zones.zone[zones.polygon]
    sums = np.column_stack([np.bincount(zone_index, axis) for axis in vertices.T])
    centers = crs_adapter.space.project_to_surface(sums / np.bincount(zone_index)[:, None])
    return zones, dict(zip(map(format_label, zones.names.tolist()), centers, strict=True))
