"""Follows a layer that another program appends to, and maintains its warnings.

A warning is a predicted encounter, a predicted arrival in a zone, or an alert (a detected anomaly).
A batch is the rows that one poll finds. Three kinds of background task run independently:

- Each batch is read and shown, and then its warnings are detected. The next poll follows.
- The models are trained, as copies that replace the previous models when they are ready.
- For a time cursor before the logged warnings, a replay computes them from the earlier fixes.

Times are Unix seconds. The current time is that of the latest fix.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import monotonic

import numpy as np
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ...algorithms.playback.live_fixes import LiveFixes
from ...algorithms.playback.timeline import TimelineEvents
from ...algorithms.playback.warning_list import WarningList, WarningLog
from ...algorithms.playback.warning_models import WarningModels, WarningReplay, WarningSettings
from ...algorithms.progress import ProgressCallback, create_subprogress
from ...processing_provider.text import tr
from .data import ExplorerData
from .layer_tail import LayerTail
from .tasks import TaskRunner

POLL_INTERVAL_MS = 200
_RETRY_INTERVAL_MS = 2000
_MIN_TRAINING_GROWTH = 2
"""With this many times the fixes of their training, the models are fitted again at once."""


class LiveSession(QObject):
    """Starts to read from `tail` at once.

    Before its layer is deleted, call `stop_tasks` and `wait_for_canceled_reads`.

    Attributes
    ----------
    data_changed : pyqtSignal
        Emitted with the `ExplorerData` that includes a new batch.
    state_changed : pyqtSignal
        Emitted after each poll, and when `log`, `cursor_list`, `models` or `error_message` has changed.
    failed : pyqtSignal
        Emitted with a message if the first read fails, or with "" if the user cancels a task.
    cursor_list : WarningList or None
        The warnings at the time cursor, or None while they are being computed.
    error_message : str
        The latest error, or "" if a batch has been read since.
    last_batch_wall_time : float
        The value of `time.monotonic` when new fixes were last read.
    """

    data_changed = pyqtSignal(object)
    state_changed = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, tail: LayerTail, settings: WarningSettings, horizon_s: float | None) -> None:
        super().__init__()
        self.fixes = LiveFixes()
        self.models: WarningModels | None = None
        self.log = WarningLog()
        self.cursor_list: WarningList | None = None
        self.error_message = ""
        self.last_batch_wall_time = monotonic()
        self._tail = tail
        self._settings = settings
        self._horizon_s = horizon_s
        self._replay = WarningReplay()
        self._cursor_time = np.inf
        self._fitted_fix_count = 0
        self._needs_detection = False
        self._read_runner = TaskRunner(self._handle_batch_error)
        self._detection_runner = TaskRunner(self._handle_batch_error, "predictroute")
        self._training_runner = TaskRunner(self._handle_error, "predictroute")
        self._replay_runner = TaskRunner(self._handle_error, "predictroute")
        self._poll_timer = QTimer(self, singleShot=True)
        self._poll_timer.timeout.connect(self._poll_layer)
        self._poll_layer(tr("Reading the tracks\u2026"))

    @property
    def is_following(self) -> bool:
        """Whether the time cursor is at the latest fix."""
        return self._cursor_time >= self.fixes.current_time

    def stop_tasks(self) -> None:
        """Stop polling, cancel all tasks, and release the fixes and the models."""
        self._poll_timer.stop()
        self._read_runner.cancel_task(reads_layer=True)
        for runner in (self._detection_runner, self._training_runner, self._replay_runner):
            runner.cancel_task()
        self.fixes = LiveFixes()
        self.models = None
        self._replay = WarningReplay()

    def set_settings(self, settings: WarningSettings, horizon_s: float | None) -> None:
        """Detect the warnings again. A new forecast horizon `horizon_s` also restarts training."""
        self._settings = settings
        self._needs_detection = True
        self._replay_runner.cancel_task()
        self._replay = WarningReplay(self._replay.models)
        self.log = WarningLog(self.log.alerts)
        if self._detection_runner.is_busy:
            self._detection_runner.cancel_task()
            self._poll_timer.start(0)
        if horizon_s != self._horizon_s:
            self._horizon_s = horizon_s
            self._training_runner.cancel_task()
            self.models = None
            self._replay = WarningReplay()
            self._train_if_outdated()
        self._update_cursor_list()

    def set_cursor_time(self, time: float) -> None:
        """Make `cursor_list` the warnings at `time`."""
        was_following = self.is_following
        self._cursor_time = time
        self._update_cursor_list(should_always_emit=was_following != self.is_following)

    def _poll_layer(self, description: str = "") -> None:
        read_batch = partial(_read_batch, self._tail, self.fixes)
        self._read_runner.start_task(description, read_batch, self._handle_batch)

    def _handle_batch(self, result: tuple[LiveFixes, ExplorerData] | None) -> None:
        """Show the new fixes of `result`, if any, and start detecting their warnings."""
        if result is not None:
            self.fixes, data = result
            self.error_message = ""
            self.last_batch_wall_time = monotonic()
            self._needs_detection = True
            self._train_if_outdated()
            alerts = TimelineEvents.from_table(self.log.alerts.table, data.tracks)
            self.data_changed.emit(replace(data, alerts=alerts))
        self.state_changed.emit()
        tracks = self.fixes.tracks
        if not self._needs_detection or self.models is None or tracks is None:
            self._poll_timer.start(POLL_INTERVAL_MS)
            return
        self._needs_detection = False
        update_warnings = partial(
            self.models.update_warnings,
            self.log.latest_list,
            tracks,
            self.fixes.current_time,
            self._settings,
        )
        on_success = partial(self._handle_warnings, self.models.horizon_s)
        self._detection_runner.start_task("", update_warnings, on_success)

    def _handle_warnings(self, horizon_s: float, warning_list: WarningList) -> None:
        self.log.append_list(warning_list, horizon_s)
        self._poll_timer.start(POLL_INTERVAL_MS)
        self._update_cursor_list()

    def _train_if_outdated(self) -> None:
        """Start to fit or to update the models, unless they are recent or being trained."""
        tracks = self.fixes.tracks
        time = self.fixes.current_time
        if tracks is None or self._training_runner.is_busy:
            return
        models = self.models
        if models is None or tracks.n_fixes >= _MIN_TRAINING_GROWTH * self._fitted_fix_count:
            self._fitted_fix_count = tracks.n_fixes
            train = WarningModels.fit
        elif models.is_outdated(time):
            train = models.extend_training
        else:
            return
        train_models = partial(train, tracks, time, self._horizon_s, self._settings)
        description = tr("Training the warning models\u2026") if models is None else ""
        self._training_runner.start_task(
            description, partial(_train_and_trim, train_models), self._set_models
        )

    def _set_models(self, models: WarningModels) -> None:
        self.models = models
        self._update_cursor_list()

    def _update_cursor_list(self, should_always_emit: bool = True) -> None:
        """Take `cursor_list` from the log or, before the log's start, from a replay."""
        cursor_list = self.log.find_list(self._cursor_time)
        if cursor_list is None and not self.is_following:
            cursor_list = self._request_replay()
        else:  # this releases the replay's models
            self._replay_runner.cancel_task()
            self._replay = WarningReplay()
        if should_always_emit or cursor_list is not self.cursor_list:
            self.cursor_list = cursor_list
            self.state_changed.emit()

    def _request_replay(self) -> WarningList | None:
        """Start a replay at the cursor if needed, and return the latest one if it is shortly before."""
        tracks = self.fixes.tracks
        if self.models is None or tracks is None:
            return None
        horizon_s = self.models.horizon_s
        age_s = self._cursor_time - self._replay.warning_list.time
        if age_s and not self._replay_runner.is_busy:
            seek = partial(
                self._replay.seek_to, tracks, self._cursor_time, horizon_s, self._settings
            )
            self._replay_runner.start_task("", seek, self._set_replay)
        return self._replay.warning_list if 0 <= age_s <= horizon_s else None

    def _set_replay(self, replay: WarningReplay) -> None:
        self._replay = replay
        self._update_cursor_list()

    def _handle_batch_error(self, message: str) -> None:
        self._poll_timer.start(_RETRY_INTERVAL_MS)
        self._handle_error(message)

    def _handle_error(self, message: str) -> None:
        if message and self.fixes.tracks is not None:
            self.error_message = message
            self.state_changed.emit()
        else:
            self.failed.emit(message)


def _train_and_trim(
    train_models: Callable[[ProgressCallback], WarningModels], progress: ProgressCallback
) -> WarningModels:
    """Return the result of `train_models`, and give freed memory back to the operating system.

    glibc would otherwise keep the peak allocation of every thread, which doubles the resident size.
    """
    models = train_models(progress)
    if sys.platform == "linux" and (trim_heap := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim_heap(0)
    return models


def _read_batch(
    tail: LayerTail, fixes: LiveFixes, progress: ProgressCallback
) -> tuple[LiveFixes, ExplorerData] | None:
    """Return `fixes` with the new rows of `tail`, and their playback. Return None if none is new."""
    batch = tail.read_new_tracks(create_subprogress(progress, 0, 0.7))
    merged_fixes = fixes if batch is None else fixes.merge_batch(batch)
    if merged_fixes is fixes or merged_fixes.tracks is None:
        return None
    data = ExplorerData.from_tracks(
        merged_fixes.tracks,
        tail.layer_name,
        tail.has_ids,
        create_subprogress(progress, 0.7, 1),
        merged_fixes.current_time,
    )
    return merged_fixes, data
