"""The controls that train or load forecast models, and request forecasts for the selected object.

A `Forecaster` holds a route model, a next-place model, or both. A `ForecastSnapshot` is their
prediction for one object at the cursor time, which is the current playback time. Times are Unix
seconds. An object index is a position in `Tracks.unique_object_ids`.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from qgis.PyQt.QtCore import QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QDateTimeEdit,
    QFileDialog,
    QLabel,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from ... import algorithms
from ...algorithms.errors import TrackMinerError
from ...algorithms.playback.forecast import Forecaster, ForecastSnapshot
from ...algorithms.progress import ProgressCallback
from ...algorithms.timestamps.time_zones import from_wall_clock, to_wall_clock
from ...processing_provider.text import (
    format_approximate_duration,
    format_distance,
    tr,
)
from .data import ExplorerData
from .date_times import to_qdatetime, to_unix_time
from .display_units import DisplayUnits
from .flow_layout import FlowLayout
from .tasks import TaskRunner

_MINUTE_S = 60
_MAX_HORIZON_MINUTES = 100_000


class ForecastPanel(QWidget):
    """A row of forecast controls above a description of the current forecast.

    Attributes
    ----------
    forecast_changed : pyqtSignal
        Emitted with the `ForecastSnapshot` to draw, or None.
    training_end_changed : pyqtSignal
        Emitted with the end time of the models' training data, or -inf if there is no model.
    seek_requested : pyqtSignal
        Emitted with a time to which the cursor should move.
    """

    forecast_changed = pyqtSignal(object)
    training_end_changed = pyqtSignal(float)
    seek_requested = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self._data: ExplorerData | None = None
        self._object_index: int | None = None
        self._cursor_time = 0.0
        self._forecaster: Forecaster | None = None
        self._uses_saved_model = False
        self._units = DisplayUnits()
        self._zones: algorithms.Zones | None = None
        self._model_runner = TaskRunner(self._show_message, "predictroute")
        self._forecast_runner = TaskRunner(self._show_message, "predictroute")

        self.enable_checkbox = QCheckBox(tr("Forecast"))
        self.training_end_edit = QDateTimeEdit()
        self.use_cursor_button = QPushButton(tr("Train until cursor"))
        self.horizon_spin_box = QSpinBox()
        self.load_model_button = QPushButton(tr("Load model\u2026"))
        self.status_label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._configure_widgets()
        self._build_layout()
        self.enable_checkbox.toggled.connect(self._handle_enabled_changed)
        self.training_end_edit.dateTimeChanged.connect(self._train_models)
        self.use_cursor_button.clicked.connect(self._train_up_to_cursor)
        self.horizon_spin_box.valueChanged.connect(self._train_models)
        self.load_model_button.clicked.connect(self._choose_model_file)

    @property
    def horizon_s(self) -> float | None:
        """The selected forecast horizon, or None for 'Automatic'."""
        return _MINUTE_S * self.horizon_spin_box.value() or None

    def set_units(self, units: DisplayUnits) -> None:
        """Display times in `units`."""
        training_end_time = self._get_training_end_time()
        self._units = units
        with QSignalBlocker(self.training_end_edit):
            self._set_training_end_time(training_end_time)

    def set_zones(self, zones: algorithms.Zones | None) -> None:
        """Name the next place after the one of `zones` that contains it or is near it."""
        self._zones = zones

    def extend_data(self, data: ExplorerData, object_index: int | None) -> None:
        """Use `data`, which has newer fixes and may number the selected object `object_index`."""
        self._data = data
        self._object_index = object_index

    def set_data(self, data: ExplorerData | None) -> None:
        """Forecast the objects of `data`, and retrain any models that were not loaded from a file.

        While forecasting is disabled, the end of the training data is reset to the median fix time.
        """
        self._data = data
        self._object_index = None
        if data is None:
            self.enable_checkbox.setChecked(False)
        elif not self.enable_checkbox.isChecked():
            self._set_training_end_time(float(np.median(data.tracks.time)))
        elif not self._uses_saved_model:
            self._train_models()

    def update_forecast(self, object_index: int | None, cursor_time: float) -> None:
        """Compute the forecast for `object_index` at `cursor_time` in the background.

        One forecast is computed at a time. Of the requests made meanwhile, only the latest is run.
        """
        if object_index is None or object_index != self._object_index:
            self._forecast_runner.cancel_task()
        self._object_index = object_index
        self._cursor_time = cursor_time
        data = self._data
        forecaster = self._forecaster
        if data is None or forecaster is None:
            return
        if object_index is None:
            self._show_message(tr("Select an object to show its forecast."))
        elif cursor_time < forecaster.history_end_time:
            self._forecast_runner.cancel_task()
            template = tr(
                "No forecast: the time cursor is inside the training data, which ends at {time}. "
                "Move the cursor past that time, or click 'Train until cursor'."
            )
            self._show_message(
                template.format(time=self._units.format_time(forecaster.history_end_time))
            )
        elif not self._forecast_runner.is_busy:
            self._forecast_runner.start_task(
                "",
                lambda _: forecaster.make_snapshot(
                    data.tracks, data.playback, object_index, cursor_time
                ),
                self._show_forecast,
            )

    def load_model(self, path: str) -> None:
        """Load the model file `path`. A loaded route model and next-place model are used together."""
        base_forecaster = Forecaster()
        if self._forecaster is not None and self._uses_saved_model:
            base_forecaster = self._forecaster
        description = tr("Loading the model\u2026")
        self._discard_models(description)
        self._uses_saved_model = True
        self.enable_checkbox.setChecked(True)
        self._model_runner.start_task(
            description, partial(_add_saved_model, base_forecaster, path), self._set_forecaster
        )

    def _configure_widgets(self) -> None:
        """Set the tooltips, the formats and the ranges of the controls."""
        self.enable_checkbox.setToolTip(
            tr(
                "Predict the route, the position and the next place of the selected object from the "
                "time cursor, and compare them with its actual movement."
            )
        )
        self.training_end_edit.setToolTip(
            tr(
                "The models are trained on the fixes of all objects up to this time. "
                "Forecasts are shown only after the last of those fixes."
            )
        )
        self.training_end_edit.setTimeSpec(Qt.TimeSpec.UTC)
        self.training_end_edit.setDisplayFormat("yyyy-MM-dd HH:mm")
        self.training_end_edit.setKeyboardTracking(False)
        self.use_cursor_button.setToolTip(
            tr("Train the models on the fixes up to the time cursor.")
        )
        self.horizon_spin_box.setToolTip(
            tr(
                "The forecast horizon: how far ahead positions and warnings are predicted, in "
                "minutes. With 'Automatic', it is derived from the training data."
            )
        )
        self.horizon_spin_box.setRange(0, _MAX_HORIZON_MINUTES)
        self.horizon_spin_box.setSpecialValueText(tr("Automatic"))
        self.horizon_spin_box.setSuffix(" " + tr("min"))
        self.horizon_spin_box.setKeyboardTracking(False)
        self.load_model_button.setToolTip(
            tr(
                "Use a model file saved by 'Predict route' or 'Predict next place' instead of "
                "training. To use one of each, load them one after the other."
            )
        )
        self.status_label.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.status_label.hide()
        self.enable_checkbox.toggled.connect(self.status_label.setVisible)
        self.status_label.setAlignment(Qt.AlignmentFlag.AlignTop)

    def _build_layout(self) -> None:
        controls_layout = FlowLayout(
            (self.enable_checkbox, QLabel(tr("Horizon")), self.horizon_spin_box),
            (QLabel(tr("Train until")), self.training_end_edit),
            (self.use_cursor_button,),
            (self.load_model_button,),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(controls_layout)
        layout.addWidget(self.status_label)

    def _choose_model_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(
            self, tr("Saved model to load"), "", tr("TrackMiner models (*.tmm)")
        )
        if path:
            self.load_model(path)

    def _handle_enabled_changed(self, is_enabled: bool) -> None:
        """Discard the models, or train them and move the cursor out of their training data."""
        if not is_enabled:
            self._uses_saved_model = False
            self._discard_models("")
        elif self._data is not None and not self._uses_saved_model:
            training_end_time = self._get_training_end_time()
            if self._cursor_time < training_end_time:
                self.seek_requested.emit(training_end_time)
            self._train_models()

    def _get_training_end_time(self) -> float:
        """Return the Unix time in the editor, which shows the wall clock of the display's time zone."""
        wall_time = np.array([to_unix_time(self.training_end_edit.dateTime())])
        return float(from_wall_clock(wall_time, self._units.time_zone).unix_time[0])

    def _set_training_end_time(self, time: float) -> None:
        """Show `time`, rounded down to a minute, as the end of the training data."""
        wall_time = float(to_wall_clock(np.array([time]), self._units.time_zone)[0])
        self.training_end_edit.setDateTime(to_qdatetime(wall_time // _MINUTE_S * _MINUTE_S))

    def _train_up_to_cursor(self) -> None:
        with QSignalBlocker(self.training_end_edit), QSignalBlocker(self.enable_checkbox):
            self._set_training_end_time(self._cursor_time)
            self.enable_checkbox.setChecked(True)
        self.status_label.show()
        self._train_models()

    def _train_models(self) -> None:
        """If forecasting is enabled, train both models in the background with the current settings."""
        if self._data is None or not self.enable_checkbox.isChecked():
            return
        tracks = self._data.tracks
        training_end_time = self._get_training_end_time()
        horizon_s = self.horizon_s
        description = tr("Training the forecast models\u2026")
        self._uses_saved_model = False
        self._discard_models(description)
        self._model_runner.start_task(
            description,
            lambda progress: Forecaster.fit(tracks.until(training_end_time), horizon_s, progress),
            self._set_forecaster,
        )

    def _discard_models(self, message: str) -> None:
        """Cancel all tasks, discard the models and the forecast, and show `message`."""
        self._model_runner.cancel_task()
        self._forecast_runner.cancel_task()
        self._forecaster = None
        self._show_message(message)
        self.training_end_changed.emit(-np.inf)

    def _set_forecaster(self, forecaster: Forecaster) -> None:
        self._forecaster = forecaster
        self.training_end_changed.emit(forecaster.history_end_time)
        self.update_forecast(self._object_index, self._cursor_time)

    def _show_message(self, message: str) -> None:
        """Show `message` instead of a forecast."""
        self.status_label.setText(message)
        self.forecast_changed.emit(None)

    def _show_forecast(self, snapshot: ForecastSnapshot) -> None:
        """Show `snapshot`, and request a new one if the cursor has moved since its request."""
        # If the cursor has moved back, the snapshot is based on fixes that are now in the future.
        if snapshot.time <= self._cursor_time:
            self.forecast_changed.emit(snapshot)
            self.status_label.setText(_describe_forecast(snapshot, self._units, self._zones))
        if snapshot.time != self._cursor_time:
            self.update_forecast(self._object_index, self._cursor_time)


def _add_saved_model(forecaster: Forecaster, path: str, progress: ProgressCallback) -> Forecaster:
    """Return `forecaster` with the model in the file `path`. Loading does not report `progress`."""
    model = algorithms.load(path)
    if not isinstance(model, (algorithms.RouteModel, algorithms.NextPlaceModel)):
        raise TrackMinerError(
            "The model {path} cannot be used for forecasts in the explorer. Select a model that "
            "'Predict route' or 'Predict next place' has trained on tracks.",
            path=path,
        )
    # A model from another release is refitted on first access. Do that here, not during playback.
    _ = model.fitted_state
    return forecaster.with_model(model)


def _format_next_place(table: algorithms.Table, zones: algorithms.Zones | None) -> str:
    """Return the name that `zones` give to the place in the one row of `table`, or else its id."""
    if zones is not None and (geometry := table.geometry) is not None:
        center = geometry.space.embed(geometry.x, geometry.y)
        locations = algorithms.PlaceLocations(table["place_id"], center, geometry.space)
        for name in algorithms.Gazetteer(zones).find_names(locations).values():
            return name
    return tr("id {place_id}").format(place_id=table["place_id"][0])


def _describe_forecast(
    snapshot: ForecastSnapshot, units: DisplayUnits, zones: algorithms.Zones | None
) -> str:
    """Return the predicted position, its error and the next place of `snapshot` as sentences."""
    sentences = []
    if (prediction := snapshot.route_prediction) is not None:
        template = tr("Position in {horizon}: within {radius} of the orange dot (80% probability).")
        sentences.append(
            template.format(
                horizon=format_approximate_duration(prediction.settings.horizon),
                radius=format_distance(prediction.forecast.radius_m[0]),
            )
        )
    if np.isfinite(snapshot.error_m):
        template = tr("Actual prediction error: {error}.")
        sentences.append(template.format(error=format_distance(snapshot.error_m)))
    if (table := snapshot.next_place_table) is not None:
        eta = table["eta"][0]
        arrival_time = np.nan if np.isnat(eta) else eta.astype("M8[s]").astype(float)
        template = tr(
            "Next place: {place} ({probability:.0%} probability), estimated arrival {time}."
        )
        sentences.append(
            template.format(
                place=_format_next_place(table, zones),
                probability=table["probability"][0],
                time=units.format_time(arrival_time),
            )
        )
    return " ".join(sentences) or tr(
        "No forecast: the object has no recent fix before the time cursor."
    )
