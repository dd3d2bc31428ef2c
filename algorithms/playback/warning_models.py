"""The models that detect warnings, and their training on data that grow.

A warning is a predicted encounter, a predicted arrival in a zone, or an alert (a detected anomaly).
The forecast horizon is how far ahead they are predicted. The context is the recent period from which
warnings are detected: `LOOKBACK_HORIZONS` horizons. Times are Unix seconds. All `tracks` arguments
have one track per object, and include their outliers.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..anomalies.model import WatchModel
from ..arrays.types import PointArray
from ..data.formatting import Translator
from ..data.labels import format_label
from ..data.settings import Arguments
from ..data.table import Table
from ..data.tracks import Tracks
from ..data.zones import Zones
from ..encounters.default_distance import derive_encounter_distance
from ..prediction.route.cursors import LOOKBACK_HORIZONS
from ..prediction.route.model import RouteModel
from ..progress import ProgressCallback, create_subprogress, create_thread_callbacks
from .live_fixes import screen_time_range
from .timeline import build_alert_table
from .warning_list import KEEP_PROBABILITY_FRACTION, Detection, WarningKey, WarningKind, WarningList

_REFIT_GROWTH_FRACTION = 0.25
"""The models are fitted again when updates have added this fraction of the fitted fixes."""
_REPLAY_COUNT_BITS = 3
"""A replay trains on a number of fixes with this many significant bits: at least 80% of them."""


@dataclass(frozen=True)
class WarningSettings:
    """The settings of detection. Changing them needs no training."""

    max_distance_m: float | None = None
    """The encounter distance. If None, it is derived from the training data."""
    vertical_distance_m: float = Arguments.vertical_distance
    """Objects with heights must also be this close vertically."""
    min_probability: float = 0.5
    """The probability from which an encounter or an arrival raises a warning."""
    zones: Zones | None = None
    """The zones for which arrivals are predicted, if any."""
    zone_points: Mapping[str, PointArray] = field(default_factory=dict)
    """The location of each of `zones`, by its name as text."""
    translate: Translator = str
    """Translates the explanations of alerts."""


@dataclass(frozen=True)
class WarningModels:
    """Models that are trained up to `end_time`. An instance may be used by several threads."""

    route_model: RouteModel
    watch_model: WatchModel | None
    """Its training data end one context before `end_time`, because an anomaly that it had learned
    would look normal. It is None if there are no such data."""
    default_distance_m: float
    """The encounter distance that was derived from the training data."""
    end_time: float
    remaining_fix_count: float
    """The number of fixes that updates may add before the models are fitted again."""

    @classmethod
    def fit(
        cls,
        tracks: Tracks,
        end_time: float,
        horizon_s: float | None,
        settings: WarningSettings,
        progress: ProgressCallback,
    ) -> WarningModels:
        """Fit to the fixes up to `end_time`. A `horizon_s` of None is derived from them.

        What the models compute on their first use with `settings` is computed here too, so that it
        does not delay a batch.
        """
        history = screen_time_range(tracks, -np.inf, end_time, create_subprogress(progress, 0, 0.1))
        route_model = RouteModel(horizon=horizon_s)
        route_model.fit(history, create_subprogress(progress, 0.1, 0.5))
        models = cls(
            route_model,
            None,
            derive_encounter_distance(history),
            end_time,
            _REFIT_GROWTH_FRACTION * history.n_fixes,
        )
        models = models._with_watch_fixes(tracks, -np.inf, create_subprogress(progress, 0.5, 0.8))
        latest_track = history.select(np.argsort(history.end_time)[-1:])
        models.update_warnings(
            WarningList(), latest_track, end_time, settings, create_subprogress(progress, 0.8, 1)
        )
        return models

    @property
    def horizon_s(self) -> float:
        """The forecast horizon."""
        return self.route_model.settings.horizon

    @property
    def _context_s(self) -> float:
        return LOOKBACK_HORIZONS * self.horizon_s

    def is_outdated(self, current_time: float) -> bool:
        """Return whether the training data end a forecast horizon or more before `current_time`."""
        return current_time >= self.end_time + self.horizon_s

    def extend_training(
        self,
        tracks: Tracks,
        end_time: float,
        horizon_s: float | None,
        settings: WarningSettings,
        progress: ProgressCallback,
    ) -> WarningModels:
        """Return models that are trained up to the later `end_time`. These remain unchanged.

        They are updated with the new fixes only. When those have accumulated, they are fitted again
        to `tracks` and `horizon_s`, which releases the fixes that `tracks` no longer has.
        """
        new_tracks = self._screen_new_fixes(tracks, self.end_time, end_time, progress)
        if new_tracks.n_fixes > self.remaining_fix_count:
            return self.fit(tracks, end_time, horizon_s, settings, progress)
        models = replace(
            self,
            route_model=copy.copy(self.route_model).update(new_tracks, progress),
            end_time=end_time,
            remaining_fix_count=self.remaining_fix_count - new_tracks.n_fixes,
        )
        return models._with_watch_fixes(tracks, self.end_time - self._context_s, progress)

    def update_warnings(
        self,
        previous_list: WarningList,
        tracks: Tracks,
        time: float,
        settings: WarningSettings,
        progress: ProgressCallback,
    ) -> WarningList:
        """Return the successor of `previous_list` at `time`. Later fixes of `tracks` are not used."""
        current = screen_time_range(
            tracks, time - self._context_s, time, create_subprogress(progress, 0, 0.1)
        )
        detections: list[Detection] = []
        if len(current):
            report_progress, check_canceled = create_thread_callbacks(progress)
            with ThreadPoolExecutor(1) as pool:
                alerts = pool.submit(self._detect_alerts, current, time, settings, check_canceled)
                detections += self._iter_predictions(current, time, settings, report_progress)
                detections += alerts.result()
        return previous_list.apply_detections(
            time, detections, settings.min_probability, self.horizon_s
        )

    def _iter_predictions(
        self, current: Tracks, time: float, settings: WarningSettings, progress: ProgressCallback
    ) -> Iterator[Detection]:
        """Yield the encounters and the arrivals at `time`, at which `current` ends."""
        min_probability = KEEP_PROBABILITY_FRACTION * settings.min_probability
        encounters = self.route_model.predict_encounters(
            current,
            settings.max_distance_m or self.default_distance_m,
            vertical_distance=settings.vertical_distance_m,
            as_of=time,
            min_probability=min_probability,
            progress=create_subprogress(progress, 0.1, 0.5),
        )
        yield from _iter_encounters(encounters.table, encounters.paths)
        if settings.zones is not None:
            arrivals = self.route_model.predict_arrivals(
                current,
                settings.zones,
                as_of=time,
                min_probability=min_probability,
                progress=create_subprogress(progress, 0.5, 1),
            )
            yield from _iter_arrivals(arrivals.table, settings.zone_points)

    def _detect_alerts(
        self, current: Tracks, time: float, settings: WarningSettings, progress: ProgressCallback
    ) -> list[Detection]:
        """Return the anomalies of `current` that have lasted into the horizon before `time`."""
        if self.watch_model is None:
            return []
        watch_list = self.watch_model.predict(
            current, since=time - self.horizon_s, progress=progress
        )
        return list(_iter_alerts(build_alert_table(watch_list, settings.translate)))

    def _screen_new_fixes(
        self, tracks: Tracks, start_time: float, end_time: float, progress: ProgressCallback
    ) -> Tracks:
        """Return the valid fixes after `start_time`. A context before it helps to find outliers."""
        tracks = screen_time_range(tracks, start_time - self._context_s, end_time, progress)
        return tracks.filter_fixes(tracks.time > start_time).with_metadata(removed=None)

    def _with_watch_fixes(
        self, tracks: Tracks, start_time: float, progress: ProgressCallback
    ) -> WarningModels:
        """Return a copy whose watch model has also learned the fixes after `start_time`."""
        end_time = self.end_time - self._context_s
        new_tracks = screen_time_range(
            tracks, start_time, end_time, create_subprogress(progress, 0, 0.1)
        )
        if not len(new_tracks):
            return self
        watch_model = copy.copy(self.watch_model) or WatchModel()
        watch_model.update(new_tracks, create_subprogress(progress, 0.1, 1))
        return replace(self, watch_model=watch_model)


@dataclass(frozen=True)
class WarningReplay:
    """Computes the warnings that would have been raised at past times, without later fixes."""

    models: WarningModels | None = None
    """The models of the latest call, which nearby times reuse."""
    warning_list: WarningList = field(default_factory=WarningList)
    """The result of the latest call."""

    def seek_to(
        self,
        tracks: Tracks,
        time: float,
        horizon_s: float,
        settings: WarningSettings,
        progress: ProgressCallback,
    ) -> WarningReplay:
        """Return the replay at `time`. A step forward of up to `horizon_s` continues the list."""
        past_times = tracks.time[tracks.time <= time]
        if not len(past_times):
            return replace(self, warning_list=WarningList(time))
        shift = max(len(past_times).bit_length() - _REPLAY_COUNT_BITS, 0)
        index = (len(past_times) >> shift << shift) - 1
        end_time = float(np.partition(past_times, index)[index])
        models = self.models
        if models is None or not end_time - horizon_s <= models.end_time <= time:
            models = WarningModels.fit(
                tracks, end_time, horizon_s, settings, create_subprogress(progress, 0, 0.9)
            )
        is_continued = 0 <= time - self.warning_list.time <= horizon_s
        previous_list = self.warning_list if is_continued else WarningList()
        warning_list = models.update_warnings(
            previous_list, tracks, time, settings, create_subprogress(progress, 0.9, 1)
        )
        return WarningReplay(models, warning_list)


def _iter_encounters(table: Table, path_table: Table) -> Iterator[Detection]:
    """Yield a detection for each row of the encounters `table`, which has two lines in `path_table`."""
    lines: Any = path_table.geometry
    paths = np.split(_get_points(path_table), lines.offsets[1:-1])
    for index, (row, point) in enumerate(zip(_iter_rows(table), _get_points(table), strict=True)):
        object_ids = sorted(format_label(row[name]) for name in ("object_a", "object_b"))
        key = WarningKey(WarningKind.ENCOUNTER, tuple(object_ids))
        pair_paths = tuple(paths[2 * index : 2 * index + 2])
        yield Detection(key, row["closest_time"], row["probability"], point, row, pair_paths)


def _iter_arrivals(table: Table, zone_points: Mapping[str, PointArray]) -> Iterator[Detection]:
    """Yield a detection for each row of the arrivals `table`."""
    for row in _iter_rows(table):
        zone_name = format_label(row["place_id"])
        key = WarningKey(WarningKind.ARRIVAL, (format_label(row["object_id"]),), zone_name)
        yield Detection(key, row["eta"], row["probability"], zone_points[zone_name], row)


def _iter_alerts(table: Table) -> Iterator[Detection]:
    """Yield a detection for each row of the alerts `table`."""
    for row, point in zip(_iter_rows(table), _get_points(table), strict=True):
        key = WarningKey(WarningKind.ALERT, (format_label(row["object_id"]),), row["reason"])
        yield Detection(key, row["start_time"], np.nan, point, row)


def _iter_rows(table: Table) -> Iterator[dict[str, Any]]:
    """Yield each row of `table` by column name, with times in Unix seconds."""
    columns = [
        (column - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        if column.dtype.kind == "M"
        else column
        for column in table.columns.values()
    ]
    for values in zip(*(column.tolist() for column in columns), strict=True):
        yield dict(zip(table.columns, values, strict=True))


def _get_points(table: Table) -> PointArray:
    """Return the vertices of the geometry of `table`, with the shape (n_vertices, 3)."""
    geometry: Any = table.geometry
    return geometry.space.embed(geometry.x, geometry.y)
