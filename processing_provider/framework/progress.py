"""The progress of one run, divided into consecutive steps."""

from __future__ import annotations

import threading

from qgis.core import QgsProcessingFeedback

from ...algorithms.progress import ProgressCallback, create_subprogress
from .messages import create_canceled_exception

_MIN_CHANGE_PERCENT = 0.1


class ProgressSteps:
    """Reports progress to Processing, and stops the run when the user cancels it."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback
        self._step_end = 0.0
        self._thread_id = threading.get_ident()

    def start_step(self, end: float) -> ProgressCallback:
        """Return the callback of the next step, which ends at the fraction `end` of the run."""
        start = self._step_end
        self._step_end = max(end, start)
        self.report_progress(start)
        return create_subprogress(self.report_progress, start, self._step_end)

    def report_progress(self, fraction: float) -> None:
        """Show `fraction` of the run as complete, or raise an exception if it was canceled.

        Worker threads only check for cancellation: their signals would arrive late and out of order.
        """
        if self._feedback.isCanceled():
            raise create_canceled_exception()
        if threading.get_ident() != self._thread_id:
            return
        if 100 * fraction >= self._feedback.progress() + _MIN_CHANGE_PERCENT:
            self._feedback.setProgress(100 * fraction)
