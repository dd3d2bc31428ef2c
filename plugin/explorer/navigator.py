"""Navigation of the map extent and the playback time to a moving object, or to a result row.

A result row is a feature of a tool's output that refers to one or two objects, such as an encounter
or an alert (a detected anomaly). An object index is a position in `Tracks.unique_object_ids`.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ...algorithms.arrays.types import PointArray
from ...algorithms.data.per_object import ObjectSetting
from ...algorithms.data.tracks import Tracks
from ...algorithms.playback.timeline import find_longest_encounter_time
from ...algorithms.playback.warning_list import Detection
from ...algorithms.sampling.defaults import derive_per_object_value
from .clock import PlaybackClock
from .data import ExplorerData
from .overlay import MapOverlay
from .results_panel import ResultRow
from .tasks import TaskRunner

_MIN_MARGIN_STAY_RADII = 12
"""The minimum margin around an object, as a multiple of its default stay radius."""


class MapNavigator:
    """Zooms to the objects that are selected on `overlay`, and moves `clock` to the relevant time.

    `task_runner` runs the search for a pair's encounters.
    """

    def __init__(self, overlay: MapOverlay, clock: PlaybackClock, task_runner: TaskRunner) -> None:
        self._overlay = overlay
        self._clock = clock
        self._task_runner = task_runner

    def zoom_to_result(self, data: ExplorerData, row: ResultRow) -> None:
        """Show the selected objects at the time of `row`.

        If `row` has no time, use a pair's longest encounter, or an object's highest-scoring alert.
        If there is none, show the whole tracks.
        """
        self._task_runner.cancel_task()
        object_indices = self._overlay.selected_object_indices
        alerts = data.alerts
        if row.time is not None:
            self._zoom_to_selection(data, row.time, row.end_time)
        elif len(object_indices) > 1:
            self._task_runner.start_task(
                "",
                partial(find_longest_encounter_time, data.tracks, object_indices),
                partial(self._zoom_to_selection, data),
            )
        elif alerts is not None and len(
            alert_indices := alerts.find_object_rows(object_indices[0])
        ):
            top_index = alert_indices[0]  # alerts are sorted by descending score
            self._zoom_to_selection(data, alerts.start_time[top_index], alerts.end_time[top_index])
        else:
            self._zoom_to_selection(data, None)

    def zoom_to_object(self, data: ExplorerData, object_index: int) -> None:
        """Show the selected object, `object_index`, at the current time.

        If it is not tracked at that time, go to its next fix, or else to its last fix.
        """
        tracks = data.playback.select_object_tracks(object_index)
        current_time = self._clock.time
        track_index = min(int(tracks.end_time.searchsorted(current_time)), len(tracks) - 1)
        time = np.clip(current_time, tracks.start_time[track_index], tracks.end_time[track_index])
        if data.live_time == current_time and time < current_time:  # keep following new fixes
            self._zoom_with_margin(data, self._compute_positions(data, current_time))
        else:
            self._zoom_to_selection(data, float(time))

    def zoom_to_warning(self, data: ExplorerData, detection: Detection) -> None:
        """Show the location of `detection` and the selected objects, without moving the clock."""
        positions = self._compute_positions(data, self._clock.time)
        self._zoom_with_margin(data, np.vstack([detection.point, positions, *detection.paths]))

    def _zoom_to_selection(
        self, data: ExplorerData, time: float | None, end_time: float | None = None
    ) -> None:
        """Seek to `time`, and zoom to the selected objects and the first one's path to `end_time`.

        If `time` is None, zoom to their whole tracks and leave the clock unchanged.
        """
        object_indices = self._overlay.selected_object_indices
        if not object_indices:
            return
        if time is None:
            points = np.vstack(
                [data.playback.select_object_tracks(index).points for index in object_indices]
            )
        else:
            self._clock.seek_to(time)
            path = data.playback.clip_object_tracks(object_indices[0], time, end_time or time)
            points = np.vstack([self._compute_positions(data, time), path.points])
        self._zoom_with_margin(data, points)

    def _select_tracks(self, data: ExplorerData) -> Tracks:
        """Return the track of each selected object."""
        return data.tracks.select(np.array(self._overlay.selected_object_indices, dtype=np.int64))

    def _compute_positions(self, data: ExplorerData, time: float) -> PointArray:
        """Return the position of each selected object at `time`."""
        tracks = self._select_tracks(data)
        return tracks.interpolate_points_at_time(np.arange(len(tracks)), np.full(len(tracks), time))

    def _zoom_with_margin(self, data: ExplorerData, points: PointArray) -> None:
        stay_radius_m = derive_per_object_value(
            self._select_tracks(data), ObjectSetting.STAY_RADIUS
        )
        if self._overlay.viewport is not None:
            margin_m = _MIN_MARGIN_STAY_RADII * float(stay_radius_m)
            self._overlay.viewport.zoom_with_margin(points, margin_m)
