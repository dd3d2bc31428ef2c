"""The explorer: a dock widget that animates a track layer on the map canvas.

This module lays out the explorer's panels and connects them. An object is a moving thing, such as a
ship, and an object index is its position in `Tracks.unique_object_ids`. An alert is a detected anomaly.
A result row is a feature of a tool's output that refers to one or two objects. A warning is a
predicted encounter, a predicted arrival or an alert. The data are live while they follow a growing layer.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import override

import numpy as np
from qgis.core import QgsTemporalNavigationObject
from qgis.gui import QgsDockWidget, QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QCloseEvent
from qgis.PyQt.QtWidgets import QLabel, QTabWidget, QWidget

from ...algorithms.arrays.types import PointArray
from ...algorithms.data.per_object import ObjectSetting
from ...algorithms.data.table import Table
from ...algorithms.errors import TrackMinerError
from ...algorithms.playback.forecast import ForecastSnapshot
from ...algorithms.playback.timeline import TimelineEvents
from ...algorithms.playback.warning_list import Detection
from ...algorithms.sampling.defaults import derive_per_object_value
from ...processing_provider.libraries import require_libraries
from ...processing_provider.text import tr
from .clock import PlaybackClock
from .cluster_panel import ClusterPanel
from .data import ExplorerData, open_layer_source
from .display_units import DisplayForm, DisplayUnits
from .dock_layout import create_column, create_row, create_settings_page, create_splitter
from .forecast_panel import ForecastPanel
from .layer_dimmer import LayerDimmer
from .layer_observer import DATA_CHANGE_SIGNAL_NAMES, LayerObserver
from .live_control import LiveControl
from .navigator import MapNavigator
from .object_list import ObjectList
from .overlay import MapOverlay
from .playback_bar import PlaybackBar
from .results_panel import ResultRow, ResultsPanel
from .source_form import SourceForm
from .tasks import TaskRunner, wait_for_canceled_reads
from .time_filter_hint import TimeFilterHint
from .timeline import Timeline

_TAIL_PLAYBACK_DURATION_S = 2.5
"""The line behind each marker shows the object's movement in this many seconds of playback."""
_RELOAD_DELAY_MS = 700
"""An edited layer is read again after this long without a further edit."""


class ExplorerDock(QgsDockWidget):
    """The explorer for `canvas`. Call `delete_dock` before the plugin is unloaded.

    Attributes
    ----------
    explorer_data : ExplorerData or None
        The contents of the selected layer, once they have been read.
    """

    def __init__(self, canvas: QgsMapCanvas, parent: QWidget | None = None) -> None:
        super().__init__(tr("TrackMiner explorer"), parent)
        self.setObjectName("TrackMinerExplorer")
        self.explorer_data: ExplorerData | None = None
        self._layer_observer = LayerObserver(
            dict.fromkeys(DATA_CHANGE_SIGNAL_NAMES, self._schedule_reload)
            | {"styleChanged": self._update_layer_dimming}
        )
        self._canvas = canvas
        self._units = DisplayUnits()
        self.overlay = MapOverlay(canvas)
        controller = canvas.temporalController() or QgsTemporalNavigationObject(self)
        self.clock = PlaybackClock(controller, self)

        self.source_form = SourceForm()
        self.object_list = ObjectList()
        self.results_panel = ResultsPanel()
        self.cluster_panel = ClusterPanel()
        self.timeline = Timeline()
        self.forecast_panel = ForecastPanel()
        self.tab_widget = QTabWidget()
        self.playback_bar = PlaybackBar(self.clock)
        self.display_form = DisplayForm()
        self.live = LiveControl(self.overlay, self)
        self.time_filter_hint = TimeFilterHint(canvas)
        self.status_label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)

        self._read_runner = TaskRunner(self._show_input_error)
        self._analysis_runner = TaskRunner(self.status_label.setText)
        self._navigation_runner = TaskRunner(self.status_label.setText)
        self._layer_dimmer = LayerDimmer(canvas)
        self._navigator = MapNavigator(self.overlay, self.clock, self._navigation_runner)
        self._reload_timer = QTimer(self, singleShot=True, interval=_RELOAD_DELAY_MS)
        self._build_layout()
        self._connect_signals()
        self._set_data(None)

    def delete_dock(self) -> None:
        """Cancel all tasks, undo all changes to the canvas and its layers, and delete the dock."""
        self._clear_layer_selections()
        self.clock.disconnect_controller()
        self._canvas.destinationCrsChanged.disconnect(self._handle_crs_changed)
        self._canvas.scene().removeItem(self.overlay)
        sip.delete(self)

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        self._clear_layer_selections()
        super().closeEvent(event)

    def select_objects(self, object_indices: list[int]) -> None:
        """Highlight `object_indices` on the map, and show the first one's timeline and forecast."""
        self.overlay.select_objects(object_indices)
        self.timeline.set_object(self.explorer_data, self._primary_object_index)
        if object_indices:
            self.object_list.set_current_object(object_indices[0])
        self._show_frame(self.clock.time)
        self._detect_live_events()

    @property
    def _primary_object_index(self) -> int | None:
        """The first selected object, or None."""
        return next(iter(self.overlay.selected_object_indices), None)

    def _build_layout(self) -> None:
        """Put the layer selector and the tabs on the left, and the playback controls on the right."""
        self._settings_page = create_settings_page(
            self.source_form, self.live.form, self.display_form
        )
        self.tab_widget.addTab(self.object_list, tr("Objects"))
        self.tab_widget.addTab(self.live.panel, tr("Warnings"))
        self.tab_widget.addTab(self.results_panel, tr("Results"))
        self.tab_widget.addTab(self.cluster_panel, tr("Clusters"))
        self.tab_widget.addTab(self._settings_page, tr("Settings"))
        layer_combo = self.source_form.layer_combo
        layer_row = create_row(
            QLabel(tr("Tracks")), layer_combo, self.live.checkbox, stretched=layer_combo
        )
        self.setWidget(
            create_splitter(
                create_column(layer_row, self.tab_widget, stretched=self.tab_widget),
                create_column(
                    self.playback_bar,
                    self.status_label,
                    self.time_filter_hint,
                    self.timeline,
                    self.forecast_panel,
                    stretched=self.timeline,
                ),
            )
        )

    def _connect_signals(self) -> None:
        self.source_form.source_changed.connect(self._handle_source_changed)
        self.display_form.units_changed.connect(self._apply_units)
        self._reload_timer.timeout.connect(self._read_layer)
        self.object_list.object_selected.connect(self._select_object)
        self.object_list.object_activated.connect(self._zoom_to_object)
        self.results_panel.row_selected.connect(self._zoom_to_result)
        self.timeline.seek_requested.connect(self.clock.seek_to)
        self.clock.time_changed.connect(self._show_frame)
        self.time_filter_hint.linkActivated.connect(self.clock.disable_time_filter)
        self.forecast_panel.forecast_changed.connect(self._show_forecast)
        self.forecast_panel.training_end_changed.connect(self.timeline.set_training_end_time)
        self.forecast_panel.seek_requested.connect(self.clock.seek_to)
        self.forecast_panel.horizon_spin_box.valueChanged.connect(self._apply_horizon)
        self.live.form.settings_changed.connect(
            lambda: self.forecast_panel.set_zones(self.live.form.settings.zones)
        )
        self.live.checkbox.toggled.connect(self._handle_live_toggled)
        self.live.data_changed.connect(self._set_live_data)
        self.live.alerts_changed.connect(self._set_live_alerts)
        self.live.status_changed.connect(self.status_label.setText)
        self.live.warning_count_changed.connect(self._show_warning_count)
        self.live.panel.warning_selected.connect(self._zoom_to_warning)
        self._canvas.destinationCrsChanged.connect(self._handle_crs_changed)

    def _select_object(self, object_index: int) -> None:
        self.select_objects([object_index])

    def _zoom_to_object(self, object_index: int) -> None:
        if self.explorer_data is not None:
            self._navigator.zoom_to_object(self.explorer_data, object_index)

    def _zoom_to_result(self, row: ResultRow) -> None:
        """Select the objects of `row`, and show them on the map at its time."""
        data = self.explorer_data
        if data is None:
            return
        object_indices = data.find_object_indices(row.object_ids)
        if not object_indices:
            self.status_label.setText(
                tr(
                    "The track layer has no object with the id of the selected row. Select the "
                    "layer and the object id field from which that row was computed."
                )
            )
            return
        self.status_label.clear()
        self.select_objects(object_indices)
        self._navigator.zoom_to_result(data, row)

    def _zoom_to_warning(self, detection: Detection) -> None:
        if (data := self.explorer_data) is not None:
            self.select_objects(data.find_object_indices(list(detection.key.object_ids)))
            self._navigator.zoom_to_warning(data, detection)

    def _show_frame(self, time: float) -> None:
        """Update the map, the timeline and the forecast to the Unix time `time`."""
        if self.explorer_data is None:
            return
        previous_position = self._get_primary_object_position()
        tail_duration_s = _TAIL_PLAYBACK_DURATION_S * self.clock.playback_rate
        self.overlay.frame = self.explorer_data.playback.compute_frame(time, tail_duration_s)
        self._follow_primary_object(previous_position)
        self.overlay.update()
        self.timeline.set_cursor_time(time)
        frame = self.overlay.frame
        speeds_mps = frame.speed_mps[frame.object_index == self._primary_object_index]
        self.playback_bar.show_time(time, next(iter(speeds_mps.tolist()), None), self._units)
        self.live.set_cursor_time(time)
        self.forecast_panel.update_forecast(self._primary_object_index, time)

    def _follow_primary_object(self, previous_position: PointArray) -> None:
        if (viewport := self.overlay.viewport) is not None:
            viewport.follow_point(previous_position, self._get_primary_object_position())

    def _get_primary_object_position(self) -> PointArray:
        """Return the first selected object's position, of shape (1, 3), or (0, 3) if it has none."""
        frame = self.overlay.frame
        if frame is None:
            return np.zeros((0, 3))
        is_primary = np.isin(frame.object_index, self.overlay.selected_object_indices[:1])
        return frame.tail_points[is_primary, 0]

    def _apply_units(self) -> None:
        """Display all times and speeds in the selected units."""
        try:
            self._units = self.display_form.get_units()
        except TrackMinerError as error:
            self._read_runner.report_error(error)
            return
        for panel in (self.timeline, self.forecast_panel, self.results_panel, self.live.panel):
            panel.set_units(self._units)
        self._show_frame(self.clock.time)

    def _apply_horizon(self) -> None:
        self.live.set_horizon(self.forecast_panel.horizon_s)

    def _show_warning_count(self, count: int) -> None:
        title = tr("Warnings") + (f" ({count:,})" if count else "")
        self.tab_widget.setTabText(self.tab_widget.indexOf(self.live.panel), title)

    def _show_forecast(self, snapshot: ForecastSnapshot | None) -> None:
        self.overlay.forecast = snapshot
        self.overlay.update()

    def _handle_crs_changed(self) -> None:
        self.overlay.set_data(self.explorer_data)
        self._show_frame(self.clock.time)

    def _clear_layer_selections(self) -> None:
        """Clear every layer selector, which makes each panel cancel its tasks and release its layer."""
        for panel in (self.source_form, self.results_panel, self.cluster_panel, self.live.form):
            panel.layer_combo.setLayer(None)

    def _handle_source_changed(self) -> None:
        """Observe the form's layer instead of the previous one, and read its tracks."""
        self._layer_observer.set_layer(self.source_form.layer)
        self._set_data(None)
        self.display_form.set_layer(self._layer_observer.layer, self.source_form.time_zone_name)
        self._read_layer()
        wait_for_canceled_reads()
        self._apply_units()

    def _show_input_error(self, message: str) -> None:
        """Show `message`, and the settings if they may be why there are no tracks."""
        self.status_label.setText(message)
        if message and self.explorer_data is None:
            self.tab_widget.setCurrentWidget(self._settings_page)

    def _update_layer_dimming(self) -> None:
        self._layer_dimmer.set_layer(self._layer_observer.layer if self.explorer_data else None)

    def _schedule_reload(self) -> None:
        self._read_runner.cancel_task(reads_layer=True)
        self.live.stop_session()
        wait_for_canceled_reads()
        self._reload_timer.start()

    def _read_layer(self) -> None:
        """Cancel any pending read, and start reading or following the selected layer."""
        self._reload_timer.stop()
        self._read_runner.cancel_task(reads_layer=True)
        self.live.stop_session()
        self.status_label.clear()
        if self._layer_observer.layer is None:
            self.live.checkbox.setChecked(False)
            return
        try:
            require_libraries("scipy")
            source = open_layer_source(self._layer_observer.layer)
            fields = self.source_form.get_track_fields()
            if self.live.checkbox.isChecked():
                self.live.start_session(self._layer_observer.layer, fields)
                return
        except TrackMinerError as error:
            self._read_runner.report_error(error)
            return
        description = tr("Reading the tracks\u2026")
        self.status_label.setText(description)
        self._read_runner.start_task(
            description, partial(ExplorerData.from_source, source, fields), self._set_data
        )

    def _set_data(self, data: ExplorerData | None) -> None:
        """Show `data` in every panel, and start detecting its stays, trips and alerts.

        After a reload, the playback state and the selection of objects are preserved.
        """
        is_reload = self.explorer_data is not None
        selected_object_ids = self._get_selected_object_ids()
        self.explorer_data = data
        self._analysis_runner.cancel_task()
        self._navigation_runner.cancel_task()
        self._update_layer_dimming()
        self.overlay.set_data(data)
        self.object_list.set_data(data)
        self.forecast_panel.set_data(data)
        self.results_panel.set_alerts(data)
        for widget in (self.playback_bar, self.forecast_panel):
            widget.setEnabled(data is not None)
        if data is None:
            self.clock.release_controller()
            self.playback_bar.update_play_button(False)
            self.playback_bar.time_label.clear()
            self.select_objects([])
            return
        if not is_reload:
            # `seek_to` would activate the Temporal Controller, which filters other layers.
            self.clock.time = float(np.median(data.tracks.time))
            interval_s = derive_per_object_value(data.tracks, ObjectSetting.INTERVAL)
            self.playback_bar.reset_playback_rate(float(interval_s))
        self.clock.set_time_range(data.time_range, should_seek_to_end=data.live_time is not None)
        self.select_objects(data.find_object_indices(selected_object_ids))
        if data.live_time is None:
            description = tr("Detecting stays and trips\u2026")
            self.status_label.setText(description)
            self._analysis_runner.start_task(
                description, data.with_stays_and_trips, self._show_events
            )

    def _get_selected_object_ids(self) -> list[str]:
        """Return the ids of the selected objects. Unlike indices, they are valid after a reload."""
        if self.explorer_data is None:
            return []
        object_ids = list(self.explorer_data.object_indices_by_id)
        return [object_ids[index] for index in self.overlay.selected_object_indices]

    def _handle_live_toggled(self, is_live: bool) -> None:
        if is_live:
            self.tab_widget.setCurrentWidget(self.live.panel)
        self._read_layer()

    def _set_live_data(self, data: ExplorerData) -> None:
        """Show `data`, which has new fixes. A time cursor at the latest fix moves with it."""
        previous_data = self.explorer_data
        if previous_data is None or previous_data.live_time is None:
            self._set_data(data)
            return
        object_indices = data.find_object_indices(self._get_selected_object_ids())
        previous_position = self._get_primary_object_position()
        self.explorer_data = data
        self.overlay.extend_data(data, object_indices)
        self.forecast_panel.extend_data(data, self._primary_object_index)
        self.object_list.set_data(data)
        if object_indices:
            self.object_list.set_current_object(object_indices[0], should_scroll=False)
        self.clock.set_time_range(data.time_range, self.clock.time >= previous_data.live_time)
        self._follow_primary_object(previous_position)
        self._detect_live_events()

    def _set_live_alerts(self, table: Table) -> None:
        if (data := self.explorer_data) is not None and data.live_time is not None:
            self.explorer_data = replace(data, alerts=TimelineEvents.from_table(table, data.tracks))
            self.results_panel.set_alerts(self.explorer_data)
            self._detect_live_events()

    def _detect_live_events(self) -> None:
        """Detect the stays and trips of the selected object only, and then update the timeline."""
        if (data := self.explorer_data) is None or data.live_time is None:
            return
        if self._primary_object_index is None:
            self._analysis_runner.cancel_task()
            self._show_events(data)
        else:
            detect = partial(data.with_stays_and_trips, object_indices=[self._primary_object_index])
            self._analysis_runner.start_task("", detect, self._show_events)

    def _show_events(self, data: ExplorerData) -> None:
        """Show the events that `data` has so far, and start detecting its alerts if it has none."""
        self.explorer_data = data
        self.timeline.set_object(data, self._primary_object_index)
        self.results_panel.set_alerts(data)
        if data.alerts is None:
            description = tr("Detecting anomalies\u2026")
            self.status_label.setText(description)
            self._analysis_runner.start_task(description, data.with_alerts, self._show_events)
        elif data.live_time is None:
            template = tr(
                "{objects:,} {objects:object|objects}. The tab 'Results' lists {alerts:,} "
                "{alerts:alert|alerts}."
            )
            self.status_label.setText(
                template.format(objects=len(data.object_names), alerts=len(data.alerts.table))
            )
