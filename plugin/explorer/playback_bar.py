"""The row of playback controls above the timeline.

The playback rate is the number of seconds of track time that are played per second.
"""

from __future__ import annotations

import numpy as np
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QSignalBlocker
from qgis.PyQt.QtWidgets import QComboBox, QHBoxLayout, QLabel, QToolButton, QWidget

from ...processing_provider.text import format_approximate_duration, tr
from .clock import PlaybackClock
from .display_units import DisplayUnits

_PLAYBACK_RATES = (1, 10, 60, 300, 1200, 3600, 21_600, 86_400, 604_800)
_DEFAULT_FIXES_PER_SECOND = 2
"""The initial playback rate plays about this many fixes of a typical object per second."""


class PlaybackBar(QWidget):
    """Controls `clock`."""

    def __init__(self, clock: PlaybackClock) -> None:
        super().__init__()
        self._clock = clock
        self.play_button = QToolButton(checkable=True, toolTip=tr("Play or pause"))
        self.latest_button = QToolButton(
            toolTip=tr(
                "Go to the latest fix. With Live on, the time cursor then follows new fixes."
            )
        )
        self.latest_button.setIcon(
            QgsApplication.getThemeIcon("/temporal_navigation/skipToEnd.svg")
        )
        self.rate_combo = QComboBox(
            toolTip=tr("Playback speed: the length of track time that is played in one second.")
        )
        for playback_rate in _PLAYBACK_RATES:
            duration_text = format_approximate_duration(playback_rate)
            label = tr("{duration} per second").format(duration=duration_text)
            self.rate_combo.addItem(label, playback_rate)
        self.time_label = QLabel()

        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self.play_button, self.latest_button, self.rate_combo, self.time_label):
            layout.addWidget(widget)
        layout.addStretch()
        self.play_button.clicked.connect(clock.set_playing)
        self.latest_button.clicked.connect(self._seek_to_end)
        self.rate_combo.currentIndexChanged.connect(self._apply_playback_rate)
        clock.playing_changed.connect(self.update_play_button)

    def reset_playback_rate(self, sampling_interval_s: float) -> None:
        """Choose the playback rate that suits fixes which are `sampling_interval_s` apart."""
        target_rate = _DEFAULT_FIXES_PER_SECOND * sampling_interval_s
        nearest_index = int(np.abs(np.log(np.divide(_PLAYBACK_RATES, target_rate))).argmin())
        with QSignalBlocker(self.rate_combo):
            self.rate_combo.setCurrentIndex(nearest_index)
        self._apply_playback_rate()

    def show_time(self, time: float, speed_mps: float | None, units: DisplayUnits) -> None:
        """Display the Unix time `time`, and the selected object's speed at that time, if it has one."""
        text = units.format_time(time)
        if speed_mps is not None:
            rounded_mps = round(speed_mps / units.speed_unit_mps, 1) * units.speed_unit_mps
            text += f" \u00b7 {units.format_speed(rounded_mps)}"
        self.time_label.setText(text)

    def update_play_button(self, is_playing: bool) -> None:
        """Show the pause icon if `is_playing`, and else the play icon."""
        icon_name = "pause" if is_playing else "forward"
        self.play_button.setChecked(is_playing)
        self.play_button.setIcon(
            QgsApplication.getThemeIcon(f"/temporal_navigation/{icon_name}.svg")
        )

    def _apply_playback_rate(self) -> None:
        self._clock.set_playback_rate(self.rate_combo.currentData())

    def _seek_to_end(self) -> None:
        self._clock.set_playing(False)
        self._clock.set_time_range(self._clock.time_range, should_seek_to_end=True)
