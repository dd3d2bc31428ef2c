"""Cancelable background tasks whose results are delivered on the main thread.

Only a task with a description runs in QGIS's task manager. The others run in their runner's own
thread, because the manager can lose a queued task that is added while another one is finishing, and
because the user's long Processing runs would delay them.
"""

from __future__ import annotations

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, override

from qgis.core import Qgis, QgsApplication, QgsMessageLog, QgsTask
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal, pyqtSlot

from ...algorithms.errors import TrackMinerError
from ...algorithms.progress import ProgressCallback, discard_progress
from ...processing_provider.framework.messages import format_error_message

_active_tasks: set[_FunctionTask] = set()
"""Prevents garbage collection of each task until it finishes, even if the plugin is unloaded first."""


class _TaskCanceledError(Exception):
    """Raised by a task's progress callback to stop its function. Its message is empty."""


class _FunctionTask:
    """Calls `function` with a progress callback on a worker thread, then `on_finished` on the main one.

    Attributes
    ----------
    outcome : object
        The function's return value, or the exception that it raised.
    run_lock : threading.Lock
        Held while the function runs.
    is_discarded : bool
        Whether the outcome is no longer needed. The function then stops at its next progress report.
    reads_layer : bool
        Whether the task was canceled while its function may read a layer.
    managed_task : QgsTask or None
        Its entry in the task manager, which must stay referenced while it runs.
    """

    def __init__(
        self,
        function: Callable[[ProgressCallback], Any],
        on_finished: Callable[[_FunctionTask], None],
    ) -> None:
        self._function = function
        self.on_finished = on_finished
        self.outcome: Any = _TaskCanceledError()
        self.run_lock = threading.Lock()
        self.is_discarded = False
        self.reads_layer = False
        self.managed_task: QgsTask | None = None

    def run_function(self, progress: ProgressCallback = discard_progress) -> None:
        """Call the function, which reports to `progress`, and store its `outcome`."""

        def report_progress(fraction: float) -> None:
            if self.is_discarded:
                raise _TaskCanceledError
            progress(fraction)

        with self.run_lock:
            try:
                report_progress(0)
                self.outcome = self._function(report_progress)
            except Exception as error:  # reported on the main thread
                self.outcome = error


class _ManagedTask(QgsTask):
    """Runs `task` in QGIS's task manager, which lists it under `description`."""

    def __init__(self, description: str, task: _FunctionTask) -> None:
        flags = QgsTask.Flag.CanCancel | QgsTask.Flag.CancelWithoutPrompt | QgsTask.Flag.Silent
        super().__init__(description, flags)
        self._task = task

    @override
    def run(self) -> bool:
        self._task.run_function(self._report_progress)
        return True

    @override
    def finished(self, result: bool) -> None:
        _dispatcher.task_finished.emit(self._task)

    def _report_progress(self, fraction: float) -> None:
        """Stop the function if the task is canceled, and else report progress in steps of 1%."""
        if self.isCanceled():
            raise _TaskCanceledError
        if 100 * fraction >= self.progress() + 1:
            self.setProgress(100 * fraction)


class _Dispatcher(QObject):
    """Completes each task of `task_finished` in a later pass of the main thread's event loop."""

    task_finished = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.task_finished.connect(self._complete_task, Qt.ConnectionType.QueuedConnection)

    @pyqtSlot(object)
    def _complete_task(self, task: _FunctionTask) -> None:
        _active_tasks.discard(task)
        task.managed_task = None
        task.on_finished(task)
        task.outcome = None


_dispatcher = _Dispatcher()


def has_active_tasks() -> bool:
    """Return whether any task of the explorer has not yet delivered its outcome."""
    return bool(_active_tasks)


def wait_for_canceled_reads() -> None:
    """Block until each task that was canceled with `reads_layer` has stopped."""
    for task in list(_active_tasks):
        if task.reads_layer:
            with task.run_lock:
                pass


class TaskRunner:
    """Runs one background task at a time. Starting a task cancels the previous one.

    Parameters
    ----------
    on_error : callable
        Receives the message of a failed task, or "" if the user canceled it in the task manager.
    tool_id : str, default "detectstays"
        The TrackMiner Processing algorithm whose parameter labels are used in error messages.
    """

    def __init__(self, on_error: Callable[[str], None], tool_id: str = "detectstays") -> None:
        self._on_error = on_error
        self._tool_id = tool_id
        self._task: _FunctionTask | None = None
        self._thread_pool = ThreadPoolExecutor(1, "trackminer-explorer")

    @property
    def is_busy(self) -> bool:
        """Whether a task has been started, and has neither finished nor been canceled."""
        return self._task is not None

    def start_task[T](
        self,
        description: str,
        function: Callable[[ProgressCallback], T],
        on_success: Callable[[T], None],
    ) -> None:
        """Call `function` in the background, and pass its result to `on_success` on the main thread.

        QGIS's task manager lists the task under `description`. An empty one hides a short task.
        """

        def dispatch_outcome(task: _FunctionTask) -> None:
            if task is not self._task:
                return
            self._task = None
            if isinstance(task.outcome, Exception):
                self.report_error(task.outcome)
            else:
                on_success(task.outcome)

        self.cancel_task()
        task = _FunctionTask(function, dispatch_outcome)
        self._task = task
        _active_tasks.add(task)
        if description:
            task.managed_task = _ManagedTask(description, task)
            QgsApplication.taskManager().addTask(task.managed_task)
        else:
            future = self._thread_pool.submit(task.run_function)
            future.add_done_callback(lambda _: _dispatcher.task_finished.emit(task))

    def cancel_task(self, reads_layer: bool = False) -> None:
        """Cancel the current task, if any, without calling its callbacks.

        If it `reads_layer`, call `wait_for_canceled_reads` before that layer is deleted or changed.
        """
        task = self._task
        self._task = None
        if task is not None:
            task.is_discarded = True
            task.reads_layer = reads_layer

    def report_error(self, error: Exception) -> None:
        """Pass the message of `error` to `on_error`, and log the traceback of an unexpected error."""
        if isinstance(error, TrackMinerError):
            registry = QgsApplication.processingRegistry()
            algorithm = registry.algorithmById(f"trackminer:{self._tool_id}")
            self._on_error(format_error_message(error, algorithm))
            return
        if not isinstance(error, _TaskCanceledError):
            traceback_text = "".join(traceback.format_exception(error))
            QgsMessageLog.logMessage(traceback_text, "TrackMiner", Qgis.MessageLevel.Critical)
        self._on_error(str(error))
