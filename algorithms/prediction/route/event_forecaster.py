"""Turns a route predictor into calibrated probabilities of encounters and zone arrivals.

An event is an encounter or an arrival inside the forecast horizon. A query is a request to forecast
one track from one time, and a snapshot is a set of queries with the same time. A `PathEnsemble` holds
the weighted future paths of some queries, sampled at equal intervals, called stages. The horizon
distance is the typical displacement of a moving object in one horizon.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays.operations import norm
from ...arrays.types import FloatArray, IndexArray
from ...data.tracks import Tracks
from ...progress import ProgressCallback, create_subprogress
from ...stats.quantiles import compute_weighted_quantile
from ..events.calibration import EventCalibration, RawEvents, detect_new_events
from ..events.detection import EventDetector, Events
from ..events.ensemble import CandidatePaths, EventQueries, PathEnsemble
from ..events.past_queries import sample_local_snapshots
from .cursors import MotionScale, mark_single_fixes_with_velocity, sample_training_fixes
from .forecast import RoutePredictor, RouteSettings
from .straight_predictor import StraightPredictor

_STAGE_COUNT_RANGE = (16, 64)
"""The bounds on the number of stages in one horizon."""
_STAGES_PER_TRIP = 24
"""Within those bounds, a trip of median duration spans this many stages."""
_MAX_CALIBRATION_QUERIES = 1500
"""The maximum number of past queries on which one kind of event is calibrated."""
_MIN_POSITIVE_QUERIES = 250
"""Those queries are subsampled as long as about this many of them have an event."""
_SNAPSHOT_RADIUS_HORIZON_DISTANCES = 2.5
"""The radius of a calibration snapshot. Objects that are farther apart rarely meet."""
_PRIOR_STRAIGHT_KERNEL_FRACTION = 0.15
"""The kernel scale of a straight line, relative to its length, if there is no past query."""
_STRAIGHT_ERROR_TO_KERNEL_RATIO = 2
"""The median error of a straight line, in kernel scales."""
_MAX_CACHED_CALIBRATIONS = 8
"""The number of distances and sets of zones whose calibration is cached."""


@dataclass(frozen=True)
class _PastQueries:
    """A sample of queries in the training data, with their outcomes."""

    recorded: PathEnsemble
    """The paths that the objects really took."""
    straight_kernel_fraction: float
    """The kernel scale of a straight line, relative to its length."""
    predicted_by_step: dict[int, PathEnsemble] = field(default_factory=dict)
    """The cache of `_get_held_out_ensemble`."""


@dataclass(frozen=True)
class EventForecaster:
    """Predicts events. It calibrates them on the training data when they are first asked for."""

    training_tracks: Tracks
    """The fixes of the latest full fit."""
    settings: RouteSettings
    """The forecast horizon and the other resolved settings."""
    training_predictor: RoutePredictor
    """The predictor as it was fitted to `training_tracks`, without later updates."""
    straight_predictor: StraightPredictor
    """Extrapolates at constant velocity."""
    median_trip_s: float
    """The median duration of the training trips."""

    def create_queries(
        self, tracks: Tracks, fix_index: IndexArray, start_time: FloatArray
    ) -> EventQueries:
        """Return `EventQueries` with these fields, and with this model's horizon and stages."""
        horizon_s = self.settings.horizon
        n_stages = _STAGES_PER_TRIP * horizon_s / max(self.median_trip_s, 1)
        n_stages = round(float(np.clip(n_stages, *_STAGE_COUNT_RANGE)))
        return EventQueries(tracks, fix_index, start_time, horizon_s, n_stages)

    def detect_events(
        self,
        detector: EventDetector,
        predictor: RoutePredictor,
        queries: EventQueries,
        progress: ProgressCallback,
    ) -> tuple[RawEvents, EventCalibration]:
        """Return the possible events of `queries`, and the calibration to apply to them.

        Each query must be at the last fix of its own track. `predictor` includes all updates.
        """
        if not len(queries):
            no_events = Events.create_empty()
            ensemble = PathEnsemble.from_recorded_paths(queries)
            return RawEvents(ensemble, no_events, no_events), EventCalibration()
        past = self._get_past_queries(detector.needs_snapshots)
        calibration = self._get_calibration(detector, past, create_subprogress(progress, 0, 0.5))
        current = queries.tracks
        straight_paths = self.straight_predictor.predict_paths(current, queries.lead_time_s)
        route_paths = self._get_route_paths(
            predictor, queries, create_subprogress(progress, 0.5, 0.8)
        )
        ensemble = PathEnsemble.from_candidates(
            queries, straight_paths, route_paths, past.straight_kernel_fraction
        )
        # A single fix has no past to match, so its reported velocity is all that is known.
        is_single_fix = mark_single_fixes_with_velocity(current)
        ensemble.paths.probability[is_single_fix] = np.arange(ensemble.kernel_scale_m.shape[1]) == 0
        raw_events = RawEvents.from_ensemble(
            detector, ensemble, create_subprogress(progress, 0.8, 1)
        )
        return raw_events, calibration

    @cached_property
    def _past_queries(self) -> dict[bool, _PastQueries]:
        """The cache of `_get_past_queries`."""
        return {}

    @cached_property
    def _calibrations(self) -> dict[Hashable, EventCalibration]:
        """The cache of `_get_calibration`, by `EventDetector.cache_key`, oldest first."""
        return {}

    @cached_property
    def _latest_paths(self) -> deque[tuple[RoutePredictor, EventQueries, CandidatePaths]]:
        """The cache of `_get_route_paths`: the arguments and the result of its latest call."""
        return deque(maxlen=1)

    def _get_route_paths(
        self, predictor: RoutePredictor, queries: EventQueries, progress: ProgressCallback
    ) -> CandidatePaths:
        """Return the paths of `queries`, which encounters and arrivals of the same tracks share."""
        for cached_predictor, cached_queries, paths in self._latest_paths.copy():
            if cached_predictor is predictor and _has_equal_fields(cached_queries, queries):
                return paths
        paths = predictor.predict_paths(queries.tracks, queries.lead_time_s, progress)
        self._latest_paths.append((predictor, queries, paths))
        return paths

    def _get_calibration(
        self, detector: EventDetector, past: _PastQueries, progress: ProgressCallback
    ) -> EventCalibration:
        """Return the cached result of `_fit_calibration`."""
        key = detector.cache_key
        if (calibration := self._calibrations.get(key)) is None:
            calibration = self._fit_calibration(detector, past, progress)
            for old_key in list(self._calibrations)[: 1 - _MAX_CACHED_CALIBRATIONS]:
                self._calibrations.pop(old_key, None)
            self._calibrations[key] = calibration
        return calibration

    def _fit_calibration(
        self, detector: EventDetector, past: _PastQueries, progress: ProgressCallback
    ) -> EventCalibration:
        """Return the calibration for the events of `detector`, fitted to those of `past`."""
        if not len(past.recorded.queries):
            return EventCalibration()
        true_progress = create_subprogress(progress, 0, 0.1)
        true_events = detect_new_events(detector, past.recorded, past.recorded, true_progress)
        snapshot_step = max(len(np.unique(true_events.query_index)) // _MIN_POSITIVE_QUERIES, 1)
        predicted = self._get_held_out_ensemble(
            past, snapshot_step, create_subprogress(progress, 0.1, 0.6)
        )
        if predicted is None:
            return EventCalibration()
        recorded = PathEnsemble.from_recorded_paths(predicted.queries)
        return EventCalibration.fit(
            RawEvents.from_ensemble(detector, predicted, create_subprogress(progress, 0.6, 0.9)),
            detect_new_events(detector, recorded, predicted, create_subprogress(progress, 0.9, 1)),
        )

    def _get_past_queries(self, needs_snapshots: bool) -> _PastQueries:
        """Return a sample of past queries, which form snapshots if `needs_snapshots` is true."""
        if (past := self._past_queries.get(needs_snapshots)) is None:
            queries = self._sample_past_queries(needs_snapshots)
            recorded = PathEnsemble.from_recorded_paths(queries)
            kernel_fraction = _PRIOR_STRAIGHT_KERNEL_FRACTION
            if len(queries):
                straight_paths = self.straight_predictor.predict_held_out_paths(
                    queries.tracks, queries.fix_index, queries.lead_time_s
                )
                kernel_fraction = _fit_straight_kernel_fraction(straight_paths, recorded.paths)
            past = _PastQueries(recorded, kernel_fraction)
            self._past_queries[needs_snapshots] = past
        return past

    def _get_held_out_ensemble(
        self, past: _PastQueries, snapshot_step: int, progress: ProgressCallback
    ) -> PathEnsemble | None:
        """Return the paths from cross-validation for one in `snapshot_step` snapshots of `past`.

        The result is None if the predictor has no such paths.
        """
        if snapshot_step not in past.predicted_by_step:
            queries = past.recorded.queries
            is_selected = queries.snapshot_index % snapshot_step == 0
            queries = replace(
                queries,
                fix_index=queries.fix_index[is_selected],
                start_time=queries.start_time[is_selected],
            )
            arguments = (queries.tracks, queries.fix_index, queries.lead_time_s)
            route_paths = self.training_predictor.predict_held_out_paths(*arguments, progress)
            if route_paths is None:
                return None
            straight_paths = self.straight_predictor.predict_held_out_paths(*arguments)
            past.predicted_by_step[snapshot_step] = PathEnsemble.from_candidates(
                queries, straight_paths, route_paths, past.straight_kernel_fraction
            )
        return past.predicted_by_step[snapshot_step]

    def _sample_past_queries(self, needs_snapshots: bool) -> EventQueries:
        """Return queries at fixes of mostly moving objects, or in snapshots around such fixes."""
        horizon_s = self.settings.horizon
        tracks = self.settings.continuity.split_at_discontinuities(self.training_tracks)
        fix_index = sample_training_fixes(tracks, horizon_s, _MAX_CALIBRATION_QUERIES, None)
        seed_fix_index = fix_index
        if needs_snapshots and len(fix_index):
            scale = MotionScale.from_tracks(tracks, np.isfinite(tracks.step_s), horizon_s)
            radius_m = _SNAPSHOT_RADIUS_HORIZON_DISTANCES * scale.horizon_distance_m
            fix_index, seed_fix_index = sample_local_snapshots(
                tracks, fix_index, horizon_s, radius_m, _MAX_CALIBRATION_QUERIES
            )
        return self.create_queries(tracks, fix_index, tracks.time[seed_fix_index])


def _has_equal_fields(first: Any, second: Any) -> bool:
    """Return whether two `EventQueries`, or two values of their fields, are certainly equal."""
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, EventQueries | Tracks):
        return all(
            _has_equal_fields(getattr(first, item.name), getattr(second, item.name))
            for item in fields(first)
        )
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second, equal_nan=first.dtype.kind == "f")
    return isinstance(first, int | float) and first == second


def _fit_straight_kernel_fraction(predicted: CandidatePaths, recorded: CandidatePaths) -> float:
    """Return the kernel scale, relative to the length, that matches the errors of straight lines."""
    error_m = norm(predicted.offset_m[:, 0, -1] - recorded.offset_m[:, 0, -1])
    length_m = predicted.length_m[:, 0]
    is_moving = length_m > 0
    if not is_moving.any():
        return _PRIOR_STRAIGHT_KERNEL_FRACTION
    relative_error = compute_weighted_quantile(
        error_m[is_moving] / length_m[is_moving], length_m[is_moving], 0.5
    )
    # Errors are small on straight legs and large at turns, so the median alone is too extreme.
    fitted_fraction = float(relative_error) / _STRAIGHT_ERROR_TO_KERNEL_RATIO
    return math.sqrt(fitted_fraction * _PRIOR_STRAIGHT_KERNEL_FRACTION)
