"""The calibration that makes the raw scores of all types of anomaly comparable.

A raw score is the output of one detector. A calibrated score is -log10 of the probability that a
normal scoring window (a trip with its short stops) contains an event of the same type that is at
least as extreme. The exposure of a window is its expected number of events, relative to a window of
the median length. An alert is an event whose calibrated score exceeds a threshold.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.types import FloatArray, IndexArray
from .events import AnomalyEvents, AnomalyType

_MAX_SCALED_EXCESS = 100
"""The cap on a score's excess over the tail threshold, in tail scales, which avoids underflow."""
_TAIL_EVENTS_PER_WINDOW = 0.1
"""The number of highest raw scores to which an exponential tail is fitted, per typical window."""
_MIN_TAIL_EVENTS = 10
"""The lower bound of that number in total, if the type has so many events."""
_PRIOR_TAIL_SCALE = 0.5
"""The prior for the scale of the exponential tail. It dominates if a type has few events."""
_PRIOR_TAIL_EVENTS = 5
"""The weight of that prior, as a number of events."""
_RATE_MULTIPLIERS = {
    AnomalyType.WEAVING: 0.4,
    AnomalyType.MANEUVER: 0.7,
    AnomalyType.TOO_FAST: 0.7,
    AnomalyType.GAP: 0.75,
    AnomalyType.JUMP: 3,
    AnomalyType.STOP: 3.2,
    AnomalyType.TOO_SLOW: 4,
    AnomalyType.WRONG_WAY: 10,
    AnomalyType.OFF_NETWORK: 20,
    AnomalyType.TRAILING_GAP: 30,
}
"""A type that is often benign must be this many times rarer to get the same score."""
_MIN_RATE_SCALE = 0.2
"""A normal window is assumed to have at least exp(-raw score / this) events of any raw score.

A weak event is therefore no alert, even if the training data is so regular that it has none.
"""
_CONFIDENCE_SIGMAS = 1.645
"""The alert threshold is a one-sided 95% confidence bound."""
_MIN_ALERT_COUNT = 2
"""The threshold lies below the scores of this many windows, because they may be true anomalies."""
_EXPOSURE_EXPONENT = 0.1
"""The exposure grows less than linearly with the length of a window, because events cluster."""


@dataclass(frozen=True)
class ScoreCalibrator:
    """Converts raw scores to calibrated scores, by their frequency in the training data."""

    reference_raw_scores: list[FloatArray]
    """For each `AnomalyType`: the out-of-sample raw scores in the training data, ascending."""
    median_window_length_m: float
    """The median travel distance of the scoring windows that have any."""
    total_exposure: float
    """The amount of data that produced those scores, in windows of the median length."""
    alert_threshold: float = 0
    """An event with a higher calibrated score is an alert."""

    @classmethod
    def from_events(
        cls,
        events: AnomalyEvents,
        window_index: IndexArray,
        window_length_m: FloatArray,
        alert_fraction: float,
        novelty_factor: float = 1,
    ) -> ScoreCalibrator:
        """Fit the calibration and the alert threshold to the out-of-sample events of training data.

        Parameters
        ----------
        events : AnomalyEvents
            All events of the scored windows.
        window_index : IndexArray of shape (n_events,)
            The window of each event, as an index into `window_length_m`.
        window_length_m : FloatArray of shape (n_windows,)
            The travel distance of each scored window, including those without events.
        alert_fraction : float
            The maximum fraction of normal windows that raise an alert.
        novelty_factor : float, default 1
            How many times more frequent extreme events are expected to be in the data to be scored.

        Returns
        -------
        ScoreCalibrator
        """
        nonzero_lengths_m = window_length_m[window_length_m > 0]
        median_length_m = float(np.median(nonzero_lengths_m)) if len(nonzero_lengths_m) else 1.0
        raw_scores_by_type = [
            np.sort(events.raw_score[events.anomaly_type == anomaly_type])
            for anomaly_type in AnomalyType
        ]
        total_exposure = float(_compute_exposures(window_length_m, median_length_m).sum())
        calibrator = cls(raw_scores_by_type, median_length_m, max(total_exposure, 1))

        n_windows = len(window_length_m)
        max_score_by_window = np.zeros(n_windows)
        scores = calibrator.calibrate_scores(events, window_length_m[window_index])
        np.maximum.at(max_score_by_window, window_index, scores)
        # The margin keeps the rate on new data below `alert_fraction`.
        expected_alerts = alert_fraction * n_windows
        margin = _CONFIDENCE_SIGMAS * np.sqrt(expected_alerts * (1 - alert_fraction))
        n_alerts = max(int(expected_alerts - margin), _MIN_ALERT_COUNT)
        empirical_threshold = 0.0
        if expected_alerts >= _MIN_ALERT_COUNT:
            empirical_threshold = float(np.sort(max_score_by_window)[-min(n_alerts + 1, n_windows)])
        threshold = max(empirical_threshold, -np.log10(alert_fraction))
        return replace(calibrator, alert_threshold=threshold + np.log10(novelty_factor))

    def calibrate_scores(self, events: AnomalyEvents, window_length_m: FloatArray) -> FloatArray:
        """Return the calibrated score of each event, assuming that events are a Poisson process.

        `window_length_m`, of shape (n_events,), is the travel distance of each event's window. At
        a score of n, one window of that length in 10^n has such an extreme event of that type.
        """
        expected_count = np.zeros(len(events))
        for anomaly_type in AnomalyType:
            is_of_type = events.anomaly_type == anomaly_type
            exceedance_count = self._estimate_exceedance_count(
                self.reference_raw_scores[anomaly_type], events.raw_score[is_of_type]
            )
            expected_count[is_of_type] = exceedance_count * _RATE_MULTIPLIERS.get(anomaly_type, 1)
        exposures = _compute_exposures(window_length_m, self.median_window_length_m)
        expected_count *= exposures / self.total_exposure
        expected_count += np.exp(-events.raw_score / _MIN_RATE_SCALE)
        probability = -np.expm1(-expected_count)
        return -np.log10(probability)

    def _estimate_exceedance_count(
        self, reference_scores: FloatArray, raw_scores: FloatArray
    ) -> FloatArray:
        """Estimate how many of the sorted `reference_scores` reach each of `raw_scores`.

        Below the tail this is the empirical count plus 1. Within the tail it follows an exponential
        distribution that is fitted to the highest scores (peaks over threshold).
        """
        n_reference = len(reference_scores)
        max_tail_size = max(round(_TAIL_EVENTS_PER_WINDOW * self.total_exposure), _MIN_TAIL_EVENTS)
        n_tail = min(n_reference, max_tail_size)
        tail_threshold = reference_scores[-n_tail - 1] if n_tail < n_reference else 0
        total_excess = (reference_scores[n_reference - n_tail :] - tail_threshold).sum()
        tail_scale = (total_excess + _PRIOR_TAIL_EVENTS * _PRIOR_TAIL_SCALE) / (
            n_tail + _PRIOR_TAIL_EVENTS
        )
        scaled_excess = np.clip((raw_scores - tail_threshold) / tail_scale, 0, _MAX_SCALED_EXCESS)
        tail_count = (n_tail + 1) * np.exp(-scaled_excess)
        empirical_count = n_reference - reference_scores.searchsorted(raw_scores) + 1
        return np.where(raw_scores > tail_threshold, tail_count, empirical_count)


def _compute_exposures(window_length_m: FloatArray, median_length_m: float) -> FloatArray:
    """Return each window's expected number of events, relative to a window of the median length."""
    return np.maximum(window_length_m / median_length_m, 1) ** _EXPOSURE_EXPONENT
