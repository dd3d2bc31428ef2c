"""The playback clock of the track animation, which is synchronized with QGIS's Temporal Controller.

Data time is the time of the fixes, in Unix seconds. Wall time is the real time during playback.
"""

from __future__ import annotations

import math
from time import monotonic

from qgis.core import Qgis, QgsDateTimeRange, QgsInterval, QgsTemporalNavigationObject
from qgis.PyQt.QtCore import QObject, Qt, QTimer, pyqtSignal, pyqtSlot

from .date_times import to_qdatetime, to_unix_time

_INTERPOLATION_INTERVAL_MS = 25
_ANIMATED_MODE = Qgis.TemporalNavigationMode.Animated
_EMPTY_TIME_RANGE = (0.0, 0.0)


class PlaybackClock(QObject):
    """The current data time. Either this clock or the Temporal Controller can change it.

    The controller drives playback in discrete frames. The clock interpolates the time between them,
    so that objects move smoothly.

    Attributes
    ----------
    time : float
        The current data time.
    time_range : tuple of float
        The minimum and the maximum of `time`.
    playback_rate : float
        The seconds of data time per second of wall time.
    """

    time_changed = pyqtSignal(float)
    playing_changed = pyqtSignal(bool)

    def __init__(self, controller: QgsTemporalNavigationObject, parent: QObject) -> None:
        super().__init__(parent)
        self.time = 0.0
        self.time_range = _EMPTY_TIME_RANGE
        self.playback_rate = 60.0
        self._controller = controller
        self._is_updating_controller = False
        # The controller's mode before this clock first changed it, or None if it is unchanged.
        self._original_mode: Qgis.TemporalNavigationMode | None = None
        # The data time and the wall time from which interpolation starts.
        self._reference_time = 0.0
        self._reference_wall_time = 0.0
        self._interpolation_timer = QTimer(
            self, interval=_INTERPOLATION_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer
        )
        self._interpolation_timer.timeout.connect(self._interpolate_time)
        controller.updateTemporalRange.connect(self._handle_frame_changed)
        controller.stateChanged.connect(self._handle_animation_state_changed)

    @property
    def is_playing(self) -> bool:
        """Whether playback is running, in either direction."""
        return self._interpolation_timer.isActive()

    def set_time_range(
        self, time_range: tuple[float, float], should_seek_to_end: bool = False
    ) -> None:
        """Set `time_range`, and clamp the current time to it or move it to the end.

        Unlike `seek_to`, this does not make an inactive controller filter the map.
        """
        has_changed = time_range != self.time_range
        self.time_range = time_range
        self._set_reference_time(time_range[1] if should_seek_to_end else self.time)
        if self._original_mode is not None and self._controller.navigationMode() == _ANIMATED_MODE:
            self._update_controller(should_set_extents=has_changed)

    def seek_to(self, time: float) -> None:
        """Move the clock and the controller to the data time `time`."""
        self._set_reference_time(time)
        self._update_controller()

    def set_playback_rate(self, playback_rate: float) -> None:
        """Set the seconds of data time per second of wall time."""
        self.playback_rate = playback_rate
        if self._original_mode is not None:
            self._update_controller(should_set_frame_duration=True)
        self.time_changed.emit(self.time)

    def set_playing(self, is_playing: bool) -> None:
        """Start or pause playback. At the end of `time_range`, playback restarts from its beginning."""
        if not is_playing:
            self._controller.pause()
            return
        start_time, end_time = self.time_range
        self._set_reference_time(start_time if self.time >= end_time else self.time)
        self._update_controller(should_set_frame_duration=True)
        self._controller.playForward()

    def disable_time_filter(self) -> None:
        """Pause, and let all layers show all features until the next seek or playback."""
        self._controller.pause()
        self._controller.setNavigationMode(Qgis.TemporalNavigationMode.Disabled)

    def release_controller(self) -> None:
        """Stop playback and restore the controller's mode, so that it no longer filters the map."""
        original_mode = self._original_mode
        self._original_mode = None
        self.time_range = _EMPTY_TIME_RANGE
        self._interpolation_timer.stop()
        if original_mode is not None:
            self._controller.pause()
            self._controller.setNavigationMode(original_mode)

    def disconnect_controller(self) -> None:
        """Release the controller and disconnect from its signals. The clock is unusable afterwards."""
        self.release_controller()
        self._controller.updateTemporalRange.disconnect(self._handle_frame_changed)
        self._controller.stateChanged.disconnect(self._handle_animation_state_changed)

    @property
    def _has_time_range(self) -> bool:
        return self.time_range[1] > self.time_range[0]

    def _update_controller(
        self, should_set_frame_duration: bool = False, should_set_extents: bool = False
    ) -> None:
        """Put the controller in animation mode, at the frame that contains the current time."""
        controller = self._controller
        self._is_updating_controller = True
        needs_setup = self._original_mode is None or controller.navigationMode() != _ANIMATED_MODE
        if self._original_mode is None:
            self._original_mode = controller.navigationMode()
        is_time_covered = controller.temporalExtents().contains(to_qdatetime(self.time))
        if needs_setup or should_set_extents or not is_time_covered:
            controller.setTemporalExtents(QgsDateTimeRange(*map(to_qdatetime, self.time_range)))
        if needs_setup or should_set_frame_duration:
            frame_duration_s = self.playback_rate / controller.framesPerSecond()
            controller.setFrameDuration(QgsInterval(frame_duration_s, Qgis.TemporalUnit.Seconds))
            controller.setNavigationMode(_ANIMATED_MODE)
        elapsed_s = self.time - to_unix_time(controller.temporalExtents().begin())
        controller.setCurrentFrameNumber(
            math.floor(elapsed_s / (controller.frameDuration().seconds() or 1))
        )
        self._is_updating_controller = False

    def _handle_frame_changed(self, frame: QgsDateTimeRange) -> None:
        """Move the clock to the start of the controller's new `frame`."""
        if self._is_updating_controller or not frame.begin().isValid() or not self._has_time_range:
            return
        frame_start_time = to_unix_time(frame.begin())
        # QGIS also emits the current frame again, for example when a layer is added.
        frame_end_time = to_unix_time(frame.end())
        is_before_end = self.time < frame_end_time or frame_end_time >= self.time_range[1]
        is_paused_in_frame = frame_start_time <= self.time and is_before_end and not self.is_playing
        self._set_reference_time(self.time if is_paused_in_frame else frame_start_time)

    @pyqtSlot()  # PyQGIS cannot convert the signal's argument, so the slot must not receive it
    def _handle_animation_state_changed(self) -> None:
        """Start or stop interpolation when the controller starts or stops playing."""
        self._reference_time = self.time
        self._reference_wall_time = monotonic()
        controller = self._controller
        is_playing = (
            controller.animationState() != Qgis.AnimationState.Idle and self._has_time_range
        )
        if is_playing:
            self._interpolation_timer.start()
        elif self.is_playing:
            self._interpolation_timer.stop()
            # The controller stops at the start of its last frame.
            if 0 < controller.currentFrameNumber() >= controller.totalFrameCount() - 1:
                self._set_reference_time(to_unix_time(controller.temporalExtents().end()))
        self.playing_changed.emit(is_playing)

    def _interpolate_time(self) -> None:
        """Advance the time with the wall time, but not past the start of the next frame."""
        controller = self._controller
        direction = -1 if controller.animationState() == Qgis.AnimationState.Reverse else 1
        next_frame = controller.dateTimeRangeForFrameNumber(
            controller.currentFrameNumber() + direction
        )
        elapsed_frames = (monotonic() - self._reference_wall_time) * controller.framesPerSecond()
        time = (
            self._reference_time + direction * elapsed_frames * controller.frameDuration().seconds()
        )
        limit_time = to_unix_time(next_frame.begin())
        self._set_time(min(time, limit_time) if direction > 0 else max(time, limit_time))

    def _set_reference_time(self, time: float) -> None:
        """Set the current time, and restart interpolation from it."""
        self._set_time(time)
        self._reference_time = self.time
        self._reference_wall_time = monotonic()

    def _set_time(self, time: float) -> None:
        """Set the current time to `time`, clamped to `time_range`, and emit `time_changed`."""
        start_time, end_time = self.time_range
        self.time = min(max(time, start_time), end_time)
        self.time_changed.emit(self.time)
