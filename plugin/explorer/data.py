"""The tracks that the explorer dock animates, with their stays, trips and alerts.

An object is a moving thing, such as a ship, and an object index is its position in
`Tracks.unique_object_ids`. An alert is an anomaly that `watch_list` detects in an object's movement.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from qgis.core import QgsApplication, QgsProcessingContext, QgsProject, QgsVectorLayer

from ... import algorithms
from ...algorithms.arrays.types import IndexArray
from ...algorithms.cleaning.screening import require_one_object_per_id, screen_tracks
from ...algorithms.data.labels import format_label, lookup_object_names
from ...algorithms.data.tracks import Tracks
from ...algorithms.errors import TrackMinerError
from ...algorithms.playback.motion import TrackPlayback
from ...algorithms.playback.timeline import TimelineEvents, build_alert_table
from ...algorithms.progress import ProgressCallback, create_subprogress
from ...processing_provider.readers.track_fields import TrackFields
from ...processing_provider.readers.tracks import read_tracks
from ...processing_provider.sources.opening import open_input_source
from ...processing_provider.sources.source import InputSource
from ...processing_provider.text import tr


@dataclass(frozen=True)
class ExplorerData:
    """The contents of one track layer. Its events take longer to compute, and are None until then."""

    tracks: Tracks
    """One track per object, with outliers removed."""
    playback: TrackPlayback
    """Interpolates the positions of `tracks` at any time."""
    object_names: list[str]
    """The display name at each object index. It is the id if the object has no name."""
    object_indices_by_id: dict[str, int]
    """The object index of each object id, with the id formatted as text."""
    stays: TimelineEvents | None = None
    """Set by `with_stays_and_trips`."""
    trips: TimelineEvents | None = None
    """Set by `with_stays_and_trips`."""
    alerts: TimelineEvents | None = None
    """Set by `with_alerts`."""
    live_time: float | None = None
    """The Unix time of the latest fix of a layer that is followed live, and otherwise None."""

    @classmethod
    def from_source(
        cls, source: InputSource, fields: TrackFields, progress: ProgressCallback
    ) -> ExplorerData:
        """Read the tracks of `source`, join each object's trips into one track, and remove outliers."""
        tracks = read_tracks(source, fields, create_subprogress(progress, 0, 0.7)).tracks
        if tracks.trip_ids is not None:
            fix_object_ids = tracks.object_ids[tracks.track]
            joined_tracks = algorithms.make_tracks(
                fix_object_ids, tracks.time, tracks.x, tracks.y, space=tracks.space, screen=False
            )
            tracks = replace(joined_tracks, names=tracks.names)
        return cls.from_tracks(
            tracks, source.name, bool(fields.id_field), create_subprogress(progress, 0.7, 1)
        )

    @classmethod
    def from_tracks(
        cls,
        tracks: Tracks,
        layer_name: str,
        has_ids: bool,
        progress: ProgressCallback,
        live_time: float | None = None,
    ) -> ExplorerData:
        """Remove the outliers of `tracks`. `has_ids` is false if the layer has no id field."""
        tracks = screen_tracks(tracks, None, progress)
        require_one_object_per_id(tracks, has_ids)
        if not len(tracks):
            raise TrackMinerError(
                "The layer '{layer}' has no fixes. Select a layer that has positions with times.",
                layer=layer_name,
            )
        return cls(
            tracks=tracks,
            playback=TrackPlayback.from_tracks(tracks, is_live=live_time is not None),
            object_names=lookup_object_names(tracks.unique_object_ids, tracks.names).tolist(),
            object_indices_by_id={
                format_label(object_id): object_index
                for object_index, object_id in enumerate(tracks.unique_object_ids.tolist())
            },
            live_time=live_time,
        )

    def with_stays_and_trips(
        self, progress: ProgressCallback, object_indices: list[int] | None = None
    ) -> ExplorerData:
        """Return a copy with the `stays` and `trips` of `object_indices`, or by default of all objects."""
        tracks = self.tracks
        if object_indices is not None:
            tracks = tracks.select(np.isin(tracks.object_index, object_indices))
        stays = algorithms.detect_stays(tracks, progress=create_subprogress(progress, 0, 0.6))
        trips = algorithms.split_trips(tracks, progress=create_subprogress(progress, 0.6, 1))
        return replace(
            self,
            stays=TimelineEvents.from_table(stays.table, self.tracks),
            trips=TimelineEvents.from_table(trips.lines, self.tracks),
        )

    def with_alerts(self, progress: ProgressCallback) -> ExplorerData:
        """Return a copy with `alerts`, for which each object is scored against the other objects."""
        table = build_alert_table(algorithms.watch_list(self.tracks, progress=progress), tr)
        return replace(self, alerts=TimelineEvents.from_table(table, self.tracks))

    def find_object_indices(self, object_ids: list[str]) -> list[int]:
        """Return the object index of each of `object_ids` that occurs in the tracks."""
        indices_by_id = self.object_indices_by_id
        return [indices_by_id[object_id] for object_id in object_ids if object_id in indices_by_id]

    @cached_property
    def color_numbers(self) -> IndexArray:
        """The number that selects each object's color. In live data, it depends only on the id."""
        if self.live_time is None:
            return np.arange(len(self.object_names))
        return np.array([zlib.crc32(object_id.encode()) for object_id in self.object_indices_by_id])

    @property
    def time_range(self) -> tuple[float, float]:
        """The Unix times of the first and the last fix, extended to be at least 1 second apart."""
        start_time = float(self.tracks.start_time.min())
        if self.live_time is not None:
            return min(start_time, self.live_time - 1), self.live_time
        return start_time, max(float(self.tracks.end_time.max()), start_time + 1)


def open_layer_source(layer: QgsVectorLayer, has_project: bool = True) -> InputSource:
    """Open `layer` as a Processing input that a background task can read.

    Call it on the thread that owns `layer`. `has_project` must be false outside the main thread.
    """
    context = QgsProcessingContext()
    if has_project:
        context.setProject(QgsProject.instance())
    # Any algorithm whose parameter INPUT is a feature source would do.
    algorithm = QgsApplication.processingRegistry().algorithmById("trackminer:detectstays")
    source_and_layer = open_input_source(algorithm, layer, "INPUT", context)
    if source_and_layer is None:
        raise TrackMinerError(
            "The layer '{layer}' cannot be read. Repair its data source, or select another layer.",
            layer=layer.name(),
        )
    return source_and_layer[0]
