"""The calibration of event probabilities and times on past events.

An event is an encounter or a zone arrival. It gets two raw probabilities: one from the predicted
routes, and one from straight lines at constant velocity. A logistic regression combines their log
odds. Where the routes are no better than the straight lines, it gives the weight to the latter.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays.operations import find_unique_values
from ...arrays.types import FloatArray, IndexArray
from ...progress import ProgressCallback, create_subprogress
from ...stats.conditional_logit import ChoiceSets, fit_logit_weights
from ..eta import ETA_INTERVAL_COVERAGE
from .detection import EventDetector, Events
from .ensemble import PathEnsemble

_PRIOR_WEIGHTS = (0.75, 0.25, 0.1)
"""The weights of the routes' log odds, the straight lines' log odds and the intercept, with no data."""
_L2_PENALTY = 10.0
"""Keeps the weights near `_PRIOR_WEIGHTS` unless dozens of past events contradict them."""
_INTERCEPT_FEATURE = 2.0
"""The constant feature. A value above 1 lets the intercept move more freely than the slopes."""
_PSEUDOCOUNTS = (0.002, 0.01)
"""Added to the raw probability of the routes and of the straight lines, and to their complements."""
_MIN_TIME_PROBABILITY = 0.1
"""The time intervals are calibrated on the past events that had at least this probability."""
_MIN_HALF_WIDTH_FRACTION = 0.03
"""Added to each half of a time interval, as a fraction of the time until the event."""
_PRIOR_EVENT_COUNT = 10
"""The number of past events at which the fitted factor on time intervals has half of the weight."""


@dataclass(frozen=True)
class RawEvents:
    """The possible events of one ensemble, before calibration."""

    ensemble: PathEnsemble
    """The paths on which the events were detected."""
    route_events: Events
    """The events on the predicted routes."""
    straight_events: Events
    """The events on the straight lines."""

    @classmethod
    def from_ensemble(
        cls, detector: EventDetector, ensemble: PathEnsemble, progress: ProgressCallback
    ) -> RawEvents:
        """Detect the events of `ensemble`, except those whose condition already holds."""
        return cls(
            ensemble,
            detect_new_events(detector, ensemble, ensemble, create_subprogress(progress, 0, 0.8)),
            detect_new_events(
                detector,
                ensemble.select_straight_paths(),
                ensemble,
                create_subprogress(progress, 0.8, 1),
            ),
        )

    def compute_features(self, key: IndexArray) -> FloatArray:
        """Return the regressors of the events `key`, of shape (n_events, 3)."""
        probability = np.column_stack(
            [events.get_probabilities(key) for events in (self.route_events, self.straight_events)]
        )
        log_odds = np.log((probability + _PSEUDOCOUNTS) / (1 - probability + _PSEUDOCOUNTS))
        return np.column_stack([log_odds, np.full(len(key), _INTERCEPT_FEATURE)])


def detect_new_events(
    detector: EventDetector,
    ensemble: PathEnsemble,
    predicted_ensemble: PathEnsemble,
    progress: ProgressCallback,
) -> Events:
    """Return the events of `ensemble`, without those that are ongoing in `predicted_ensemble`."""
    events = detector.detect_events(ensemble, progress)
    return events.select_rows(~detector.mark_ongoing(predicted_ensemble, events))


@dataclass(frozen=True)
class EventCalibration:
    """Converts `RawEvents` to calibrated probabilities and time intervals."""

    weights: FloatArray = field(default_factory=lambda: np.array(_PRIOR_WEIGHTS))
    """Shape (3,): the weights of the logistic regression."""
    interval_factor: float = 1.0
    """The factor on the width of the time intervals."""

    @classmethod
    def fit(cls, raw_events: RawEvents, true_events: Events) -> EventCalibration:
        """Return the calibration under which `raw_events` best predict `true_events`."""
        key = find_unique_values(
            np.append(raw_events.route_events.key, raw_events.straight_events.key)
        )
        is_true = true_events.get_probabilities(key) > 0
        # A logistic regression is a choice between the event, and its absence with a score of 0.
        features = raw_events.compute_features(key)
        cases = ChoiceSets(
            np.stack([features, np.zeros_like(features)], axis=1),
            np.ones((len(key), 2), dtype=bool),
            np.column_stack([is_true, ~is_true]),
            np.ones(len(key)),
        )
        calibration = cls(fit_logit_weights(cases, np.array(_PRIOR_WEIGHTS), _L2_PENALTY))

        events = calibration.calibrate_events(raw_events, is_clipped=False)
        events = events.select_rows(events.probability >= _MIN_TIME_PROBABILITY)
        earliest, median, latest = events.time.T
        error_s = true_events.get_median_times(events.key) - median
        half_width_s = np.where(error_s > 0, latest - median, median - earliest)
        is_usable = np.isfinite(error_s) & (half_width_s > 0)
        if not is_usable.any():
            return calibration
        factor = np.quantile(
            np.abs(error_s[is_usable]) / half_width_s[is_usable], ETA_INTERVAL_COVERAGE
        )
        weight = is_usable.sum() / (is_usable.sum() + _PRIOR_EVENT_COUNT)
        return replace(calibration, interval_factor=float(1 + weight * (factor - 1)))

    def calibrate_events(self, raw_events: RawEvents, is_clipped: bool = True) -> Events:
        """Return all events of `raw_events`, with calibrated probabilities and time intervals.

        An event takes its time and its paths from the source that gives it more weight. With
        `is_clipped`, the intervals are limited to the forecast horizon.
        """
        from scipy.special import expit

        route_weight, straight_weight, _ = self.weights
        events, _ = raw_events.route_events.merge_by_score(
            raw_events.straight_events,
            route_weight * raw_events.route_events.probability,
            straight_weight * raw_events.straight_events.probability,
        )
        probability = expit(raw_events.compute_features(events.key) @ self.weights)
        start_time, end_time = raw_events.ensemble.queries.time[events.query_index][:, [0, -1]].T
        median = events.time[:, 1:2]
        padding_s = _MIN_HALF_WIDTH_FRACTION * (median - start_time[:, None]) * [-1, 0, 1]
        time = median + self.interval_factor * (events.time - median + padding_s)
        if is_clipped:
            time = np.clip(time, start_time[:, None], end_time[:, None])
        return replace(events, probability=probability, time=time)
