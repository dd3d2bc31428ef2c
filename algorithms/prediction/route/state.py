"""`RouteState`: all that a `RouteModel` computes from its training data, and its forecasts.

The forecast horizon is how far ahead a position is predicted. The lead time is the time from a
track's last fix to its predicted position: the horizon plus the age of that fix. The error radius is
the distance from the predicted position that contains the true position in 80% of cases. A track is
active if its last fix is recent enough to predict from, and otherwise stale. An event is an
encounter or a zone arrival, and an `EventDetector` defines one kind of event.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ...arrays.cache import CacheOwner
from ...arrays.types import BoolArray, FloatArray
from ...data.settings import validate_argument
from ...data.tracks import Tracks
from ...encounters.default_distance import derive_encounter_distance
from ...modeling.history import TrackHistory
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...segmentation.continuity import is_recently_observed
from ...segmentation.incremental_trips import TripSegmenter
from ...segmentation.trips import select_since_last_gap_or_stay
from ..events.arrivals import ArrivalDetector
from ..events.detection import EventDetector, Events
from ..events.encounters import EncounterDetector
from ..events.next_places import find_next_place_arrivals
from ..events.results import EventForecast
from ..next_place.model import NextPlaceModel
from .cursors import mark_single_fixes_with_velocity
from .event_forecaster import EventForecaster
from .forecast import (
    RouteForecast,
    RoutePredictor,
    RouteSettings,
    concatenate_forecasts,
    reorder_forecast,
)
from .gap_calibration import FULL_FACTOR_HORIZONS
from .straight_predictor import StraightPredictor


@dataclass(frozen=True)
class RouteState(CacheOwner):
    """The immutable fitted state of a `RouteModel`."""

    settings: RouteSettings
    """The settings, including the derived values."""
    segmenter: TripSegmenter
    """Splits new fixes into trips, and holds the trips in progress."""
    predictor: RoutePredictor
    """The fitted prediction method."""
    straight_predictor: StraightPredictor
    """Predicts the tracks that consist of one fix with a reported speed and course."""
    event_forecaster: EventForecaster
    """Predicts events from the paths of `predictor`."""
    gap_radius_factor: float = 1.0
    """The result of `fit_gap_radius_factor`, which widens the error radius of an old fix."""

    def trim_tracks(
        self, tracks: Tracks, as_of: FloatArray | float | None
    ) -> tuple[Tracks, BoolArray]:
        """Return the end of each track that `predictor` may read, and whether it is active at `as_of`."""
        rule = self.segmenter.continuation_rule
        if not self.predictor.matches_from_trip_start:
            rule = replace(rule, split_at_stays=False)
        is_active = np.ones(len(tracks), dtype=bool)
        if as_of is not None:
            is_active = is_recently_observed(tracks, as_of, self.segmenter.max_gap_s)
        return select_since_last_gap_or_stay(tracks, rule), is_active

    def compute_forecast(
        self,
        current: Tracks,
        lead_time_s: FloatArray,
        progress: ProgressCallback = discard_progress,
    ) -> RouteForecast:
        """Forecast each track of `current` for its `lead_time_s` after its last fix.

        `lead_time_s`, of shape (n_tracks,), is the forecast horizon plus the age of that fix.
        """
        if not len(current):
            return RouteForecast.create_empty(current.space)
        forecast = self._run_predictors(current, lead_time_s, progress)
        lead_time_horizons = lead_time_s / self.settings.horizon
        gap_fraction = np.interp(lead_time_horizons, [1, FULL_FACTOR_HORIZONS], [0, 1])
        return replace(forecast, radius_m=forecast.radius_m * self.gap_radius_factor**gap_fraction)

    def create_encounter_detector(
        self, max_distance: float | None, vertical_distance: float
    ) -> EncounterDetector:
        """Validate both distances, and derive `max_distance` from the training data if it is None."""
        max_distance_m = validate_argument(max_distance=max_distance)
        vertical_distance_m = validate_argument(vertical_distance=vertical_distance)
        if max_distance_m is None:
            max_distance_m = derive_encounter_distance(self.event_forecaster.training_tracks)
        return EncounterDetector(max_distance_m, vertical_distance_m)

    def predict_events(
        self,
        history: TrackHistory,
        detector: EventDetector,
        current: Tracks,
        as_of: FloatArray | float | None,
        progress: ProgressCallback,
    ) -> EventForecast:
        """Predict the events of `detector` for the tracks `current`, from the time `as_of`.

        `as_of` is one Unix time, one for each track, or None for each track's last fix. Tracks with
        the same time can meet. `history` is the model's training data.
        """
        tracks, is_predicted = self.trim_tracks(current, as_of)
        start_time = compute_start_times(current, as_of)
        place_events = Events.create_empty()
        if isinstance(detector, ArrivalDetector) and self._needs_next_places(history):
            model = self.derived_cache.get_or_compute(
                NextPlaceModel,
                lambda: NextPlaceModel().fit(history.tracks, create_subprogress(progress, 0, 0.3)),
            )
            prediction = model.predict(
                current, as_of=None if isinstance(as_of, np.ndarray) else as_of
            )
            # That model also predicts the objects whose trackers sleep while they are parked.
            is_predicted[current.find_track_index(prediction.queries.last_fix_index)] = True
            place_events = find_next_place_arrivals(
                prediction, detector.zones, start_time, self.settings.horizon
            )
            query_index = np.cumsum(is_predicted)[place_events.query_index] - 1
            place_events = replace(place_events, query_index=query_index)
            progress = create_subprogress(progress, 0.3, 1)

        tracks = tracks.select(is_predicted)
        queries = self.event_forecaster.create_queries(
            tracks, tracks.last_fix_index, start_time[is_predicted]
        )
        raw_events, calibration = self.event_forecaster.detect_events(
            detector, self.predictor, queries, progress
        )
        events = calibration.calibrate_events(raw_events)
        is_ongoing = detector.mark_ongoing(raw_events.ensemble, place_events)
        place_events = place_events.select_rows(~is_ongoing)
        events, is_next_place = events.merge_by_score(
            place_events, events.probability, place_events.probability
        )
        return EventForecast(raw_events, events, is_next_place, is_predicted)

    def _needs_next_places(self, history: TrackHistory) -> bool:
        """Return whether the horizon outlasts a typical trip, and `history` can have stays."""
        median_trip_s = self.event_forecaster.median_trip_s or math.inf
        return self.settings.horizon > median_trip_s and history.fitted_data.trip_ids is None

    def _run_predictors(
        self, current: Tracks, lead_time_s: FloatArray, progress: ProgressCallback
    ) -> RouteForecast:
        """Extrapolate each single fix that reports its velocity, and apply `predictor` to the others."""
        is_single_fix = mark_single_fixes_with_velocity(current)
        if not is_single_fix.any():
            return self.predictor.predict(current, lead_time_s, progress)
        groups: list[tuple[RoutePredictor, BoolArray]] = [
            (self.predictor, ~is_single_fix),
            (self.straight_predictor, is_single_fix),
        ]
        forecasts = [
            predictor.predict(current.select(is_selected), lead_time_s[is_selected], progress)
            for predictor, is_selected in groups
            if is_selected.any()
        ]
        return reorder_forecast(
            concatenate_forecasts(forecasts, current.space),
            np.argsort(is_single_fix, kind="stable"),
        )


def compute_start_times(tracks: Tracks, as_of: FloatArray | float | None) -> FloatArray:
    """Return the time at which each track's forecast horizon starts: `as_of`, or its last fix."""
    return tracks.end_time if as_of is None else np.maximum(tracks.end_time, as_of)
