"""The Live switch, and the widgets that show the warnings of a `LiveSession`.

A warning is a predicted encounter, a predicted arrival in a zone, or an alert (a detected anomaly).
"""

from __future__ import annotations

from time import monotonic

from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox

from ...algorithms.data.table import Table
from ...algorithms.playback.warning_list import WarningList
from ...processing_provider.readers.track_fields import TrackFields
from ...processing_provider.text import format_approximate_duration, format_distance, tr
from .layer_tail import LayerTail
from .live_session import LiveSession
from .overlay import MapOverlay
from .warning_form import WarningForm
from .warning_renderer import WarningRenderer
from .warnings_panel import WarningsPanel

_EMPTY_LIST = WarningList()
_MIN_REPORTED_IDLE_S = 60
"""The status mentions that no rows have arrived after this long."""


class LiveControl(QObject):
    """Runs a session while `checkbox` is ticked, and draws its warnings on `overlay`.

    Attributes
    ----------
    data_changed : pyqtSignal
        Emitted with the `ExplorerData` that includes new fixes.
    alerts_changed : pyqtSignal
        Emitted with the `Table` of the alerts that have been raised.
    warning_count_changed : pyqtSignal
        Emitted with the number of active warnings at the time cursor.
    status_changed : pyqtSignal
        Emitted with a text that describes the session or its latest error.
    """

    data_changed = pyqtSignal(object)
    alerts_changed = pyqtSignal(object)
    warning_count_changed = pyqtSignal(int)
    status_changed = pyqtSignal(str)

    def __init__(self, overlay: MapOverlay, parent: QObject) -> None:
        super().__init__(parent)
        self.session: LiveSession | None = None
        self._overlay = overlay
        self._horizon_s: float | None = None
        self._shown_list = _EMPTY_LIST
        self._shown_status = ""
        self._shown_alerts: Table | None = None
        self.checkbox = QCheckBox(tr("Live"))
        self.checkbox.setToolTip(
            tr(
                "Follow the rows that another program appends to this GeoPackage, CSV file or "
                "PostGIS table, and list the predicted encounters, the arrivals and the alerts."
            )
        )
        self.panel = WarningsPanel(self._get_object_name)
        self.form = WarningForm(self.status_changed.emit)
        self.form.settings_changed.connect(self._apply_settings)
        self.panel.table.selectionModel().selectionChanged.connect(self._draw_warnings)
        self._show_state()

    def start_session(self, layer: QgsVectorLayer, fields: TrackFields) -> None:
        """Follow `layer`. Raise `TrackMinerError`, and untick the switch, if that is not possible."""
        self._set_checked(False)
        self._shown_status = ""
        self.form.set_planar(fields.is_planar)
        self.session = LiveSession(LayerTail(layer, fields), self.form.settings, self._horizon_s)
        self._set_checked(True)
        self.session.data_changed.connect(self.data_changed)
        self.session.state_changed.connect(self._show_state)
        self.session.failed.connect(self._handle_failure)
        self._show_state()

    def stop_session(self) -> None:
        """Stop any session, and remove its warnings."""
        if self.session is not None:
            self.session.stop_tasks()
            self.session = None
            self._show_state()

    def set_cursor_time(self, time: float) -> None:
        """Show the warnings at the Unix time `time`."""
        if self.session is not None:
            self.session.set_cursor_time(time)

    def set_horizon(self, horizon_s: float | None) -> None:
        """Predict `horizon_s` ahead. With None, the horizon is derived from the tracks."""
        self._horizon_s = horizon_s
        self._apply_settings()

    def _set_checked(self, is_checked: bool) -> None:
        with QSignalBlocker(self.checkbox):
            self.checkbox.setChecked(is_checked)

    def _apply_settings(self) -> None:
        if self.session is not None:
            self.session.set_settings(self.form.settings, self._horizon_s)

    def _get_object_name(self, object_id: str) -> str:
        data = self._overlay.explorer_data
        return data.tracks.names.get(object_id, object_id) if data else object_id

    def _handle_failure(self, message: str) -> None:
        self.stop_session()
        self._set_checked(False)
        self.status_changed.emit(message)

    def _draw_warnings(self) -> None:
        selected_warning = self.panel.selected_warning
        selected_key = selected_warning.detection.key if selected_warning else None
        has_warnings = bool(self._shown_list.warnings)
        renderer = WarningRenderer(self._shown_list, selected_key) if has_warnings else None
        self._overlay.warning_renderer = renderer
        self._overlay.update()

    def _show_state(self) -> None:
        """Update the table, the map and the texts from the session."""
        session = self.session
        warning_list = (session.cursor_list if session else None) or _EMPTY_LIST
        if warning_list is not self._shown_list:
            self._shown_list = warning_list
            self.panel.set_list(warning_list)
            self._draw_warnings()
            self.warning_count_changed.emit(len(warning_list.active_detections))
        self.panel.set_message(self._describe_warnings())
        if session is not None:
            if (status := self._describe_session(session)) != self._shown_status:
                self._shown_status = status
                self.status_changed.emit(status)
            if session.log.alerts.table is not self._shown_alerts:
                self._shown_alerts = session.log.alerts.table
                self.alerts_changed.emit(self._shown_alerts)

    def _describe_session(self, session: LiveSession) -> str:
        if session.error_message:
            return session.error_message
        if session.fixes.tracks is None:
            return tr("Live: waiting for fixes\u2026")
        if session.models is None:
            return tr("Training the warning models\u2026")
        if session.cursor_list is None:
            return tr("Computing the warnings\u2026")
        if not session.is_following:
            return tr("Live: showing the warnings at the time cursor, not the latest ones.")
        if (idle_s := monotonic() - session.last_batch_wall_time) >= _MIN_REPORTED_IDLE_S:
            template = tr("Live: no new fixes have arrived for {duration}.")
            return template.format(duration=format_approximate_duration(round(idle_s)))
        return tr("Live: following the latest fix.")

    def _describe_warnings(self) -> str:
        models = self.session.models if self.session else None
        if models is None:
            return tr(
                "With Live on, this tab lists predicted encounters, arrivals and alerts. It is an "
                "analysis tool, not an aid to navigation."
            )
        settings = self.form.settings
        text = tr("Encounters within {distance} in the next {horizon}.").format(
            distance=format_distance(settings.max_distance_m or models.default_distance_m),
            horizon=format_approximate_duration(models.horizon_s),
        )
        if settings.zones is None:
            return text + " " + tr("For arrivals, select zones in the tab 'Settings'.")
        return text
