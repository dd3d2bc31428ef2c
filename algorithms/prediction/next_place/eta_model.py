"""The model of departure and arrival times.

An arrival time is the sum of the time to departure and the travel time. Quantile regressions predict
the log ratio of the true travel time to the estimate of `eta_baseline`. They are fitted to the errors
of that baseline on the training queries. The time to departure has no such correction, because the
objects that stop most often would determine it for all others.

ETA is the estimated time of arrival. A query is a request to predict one object's next place at one
time. A transition is an object's arrival at a place (the destination) from its previous place (the
origin). A `QueryContext` holds a batch of queries, with the past transitions and trips that are
relevant to each. A `TrainingSet` holds queries about past trips, with the transition that followed
each. The ranker is the model that gives each candidate place its probability. `ETA_QUANTILES` are
0.1, 0.5 and 0.9, so column 1 of an array of quantiles is the median. `LOG_OFFSET_S` is added to
each duration before its logarithm is taken. The shift of an `OnlineQuantileRegression` is a
constant that is added to its predictions, and adapts to new residuals.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import find_unique_values
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...progress import ProgressCallback, discard_progress
from ...stats.quantile_regression import OnlineQuantileRegression, QuantileRegression
from ..eta import ETA_QUANTILES
from .departure import estimate_remaining_rest_s
from .eta_baseline import LOG_OFFSET_S, estimate_remaining_travel
from .query_context import QueryContext
from .ranking import PlaceRanking
from .training_set import TrainingSet, compute_recency_weights

_MAX_LOG_CORRECTION = 4
"""The maximum absolute logarithm of the factor that corrects a baseline estimate."""
_MIN_SAMPLE_WEIGHT = 0.1
"""A training sample's weight is this plus the probability of its place.

Likely places get more weight, because they are the ones that predictions list.
"""
_MAX_DURATION_FACTOR = 2
"""Caps a predicted duration, as a multiple of the longest interval between two arrivals so far."""
_ZERO_CORRECTIONS = tuple(map(OnlineQuantileRegression, ETA_QUANTILES))
"""An unfitted regression for each quantile, which predicts a log ratio of zero."""


@dataclass(frozen=True)
class EtaEstimates(ColumnarData):
    """Predicted times, with one row for each pair of query and place."""

    departure_time: FloatArray
    """The median time of departure from the last place, or NaN if the object has already left."""
    earliest_arrival_time: FloatArray
    """The lowest of `ETA_QUANTILES` of the arrival time."""
    expected_arrival_time: FloatArray
    """The median arrival time."""
    latest_arrival_time: FloatArray
    """The highest of `ETA_QUANTILES` of the arrival time."""


@dataclass(frozen=True)
class _BaselineEstimates(ColumnarData):
    """Uncorrected travel times, with one row for each pair of query and place."""

    is_stationary: BoolArray
    """Whether the object is still at its last place."""
    reference_time: FloatArray
    """The time from which the travel time counts, or the earliest such time if `is_stationary`."""
    travel_s: FloatArray
    """Shape (n_rows, 3): the travel time at each of `ETA_QUANTILES`."""
    features: FloatArray
    """Shape (n_rows, n_features): the inputs of the correcting regressions."""

    @classmethod
    def from_context(
        cls,
        context: QueryContext,
        query_index: IndexArray,
        place_index: IndexArray,
        probability: FloatArray,
    ) -> _BaselineEstimates:
        """Return the estimates for pairs of a query and a place that has the given `probability`."""
        queries = context.queries
        is_stationary = queries.is_stationary[query_index]
        travel = estimate_remaining_travel(context, query_index, place_index)
        reference_time = np.where(
            queries.is_stationary | context.stay_history.is_from_visits,
            queries.query_time,
            queries.last_fix_time,
        )
        log_durations = np.log(travel.quantiles_s + LOG_OFFSET_S)
        return cls(
            is_stationary=is_stationary,
            reference_time=reference_time[query_index],
            travel_s=travel.quantiles_s,
            features=np.column_stack([log_durations, travel.features, probability]),
        )


@dataclass(frozen=True)
class _BaselineResiduals(ColumnarData):
    """The errors of the baseline for the true places of training queries, in order of time."""

    is_stationary: BoolArray
    """Whether the object was still at its last place."""
    features: FloatArray
    """Shape (n_samples, n_features): the inputs of the correcting regressions."""
    travel_log_ratio: FloatArray
    """Shape (n_samples, 3): the log of the true travel time over each baseline quantile."""
    transition_index: IndexArray
    """The predicted transition. Samples of the same transition are not independent."""
    sample_weight: FloatArray
    """The weight of the sample, before weighting by recency."""

    @classmethod
    def from_training_set(
        cls,
        training_set: TrainingSet,
        true_place_probability: FloatArray,
        progress: ProgressCallback,
    ) -> _BaselineResiduals:
        """Return the residuals of the queries whose true place had been visited before."""
        stay_history = training_set.stay_history
        target_index = training_set.target_transition_index
        targets = stay_history.transitions.select_rows(target_index)
        batch_estimates = []
        for batch, context in training_set.context_batches:
            progress(batch.start / len(training_set))
            batch_estimates.append(
                _BaselineEstimates.from_context(
                    context,
                    np.arange(len(context.queries)),
                    targets.destination_index[batch],
                    true_place_probability[batch],
                )
            )
        baseline = _BaselineEstimates.concatenate_rows(*batch_estimates)
        start_time = np.maximum(baseline.reference_time, targets.departure_time)
        true_travel_s = np.maximum(targets.arrival_time - start_time, 0)
        residuals = cls(
            is_stationary=baseline.is_stationary,
            features=baseline.features,
            travel_log_ratio=np.log(
                (true_travel_s[:, None] + LOG_OFFSET_S) / (baseline.travel_s + LOG_OFFSET_S)
            ),
            transition_index=target_index,
            sample_weight=_MIN_SAMPLE_WEIGHT + true_place_probability,
        )
        # The first visit to a place is omitted, because no prediction could have listed that place.
        by_destination = stay_history.transitions_by_destination
        first_visit_index = by_destination.sort_order[
            by_destination.search_sorted(targets.destination_index, -np.inf)
        ]
        return residuals.select_rows(first_visit_index != target_index)

    def fit_regression(self, log_ratio: FloatArray, quantile: float) -> QuantileRegression:
        """Fit a regression of `quantile` of `log_ratio`, shape (n_samples,), on `features`."""
        weight = self.sample_weight * compute_recency_weights(len(self))
        weight = weight / weight.max(initial=0)
        n_transitions = len(find_unique_values(self.transition_index))
        return QuantileRegression.fit(self.features, log_ratio, weight, quantile, n_transitions)


@dataclass(frozen=True)
class _TravelCorrection:
    """The model of the log ratio of the true travel time to its baseline estimate."""

    regressions: tuple[OnlineQuantileRegression, ...] = _ZERO_CORRECTIONS
    """One for each of `ETA_QUANTILES`, with a shift that adapts to the residuals of updates."""

    @classmethod
    def fit(cls, residuals: _BaselineResiduals) -> _TravelCorrection:
        """Fit a regression for each of `ETA_QUANTILES` to `residuals`."""
        regressions = (
            OnlineQuantileRegression(quantile, residuals.fit_regression(log_ratio, quantile))
            for quantile, log_ratio in zip(ETA_QUANTILES, residuals.travel_log_ratio.T, strict=True)
        )
        return cls(tuple(regressions))

    def recalibrate(self, residuals: _BaselineResiduals) -> _TravelCorrection:
        """Return a copy whose shifts are adapted to the new `residuals`."""
        regressions = (
            regression.adapt_to_residuals(residuals.features, log_ratio, residuals.sample_weight)
            for regression, log_ratio in zip(
                self.regressions, residuals.travel_log_ratio.T, strict=True
            )
        )
        return _TravelCorrection(tuple(regressions))

    def predict_log_ratios(self, features: FloatArray) -> FloatArray:
        """Return the log ratios for each row of `features`, with shape (n_rows, 3)."""
        return np.column_stack([regression.predict(features) for regression in self.regressions])


@dataclass(frozen=True)
class EtaModel:
    """A model of departure and arrival times. By default it returns the baseline uncorrected."""

    moving_travel_model: _TravelCorrection = _TravelCorrection()
    """Corrects the travel time of moving objects."""
    stationary_travel_model: _TravelCorrection = _TravelCorrection()
    """Corrects the travel time of stationary objects."""

    @classmethod
    def fit(
        cls,
        training_set: TrainingSet,
        true_place_probability: FloatArray,
        progress: ProgressCallback,
    ) -> EtaModel:
        """Fit the corrections to the errors of the baseline on `training_set`.

        `true_place_probability`, of shape (n_queries,), is the probability that the ranker gave to
        each true place. It is a feature, because arrivals at likely places are more punctual.
        """
        if not len(training_set):
            return cls()
        residuals = _BaselineResiduals.from_training_set(
            training_set, true_place_probability, progress
        )
        moving = residuals.select_rows(~residuals.is_stationary)
        stationary = residuals.select_rows(residuals.is_stationary)
        return cls(
            moving_travel_model=_TravelCorrection.fit(moving),
            stationary_travel_model=_TravelCorrection.fit(stationary),
        )

    def recalibrate(
        self, training_set: TrainingSet, true_place_probability: FloatArray
    ) -> EtaModel:
        """Return a copy whose corrections are shifted to fit new queries; see `fit`."""
        residuals = _BaselineResiduals.from_training_set(
            training_set, true_place_probability, discard_progress
        )
        return replace(
            self,
            moving_travel_model=self.moving_travel_model.recalibrate(
                residuals.select_rows(~residuals.is_stationary)
            ),
            stationary_travel_model=self.stationary_travel_model.recalibrate(
                residuals.select_rows(residuals.is_stationary)
            ),
        )

    def predict_times(self, context: QueryContext, ranking: PlaceRanking) -> EtaEstimates:
        """Return the times for each row of `ranking`, whose `query_index` refers to `context`."""
        query_index = ranking.query_index
        baseline = _BaselineEstimates.from_context(
            context, query_index, ranking.place_index, np.nan_to_num(ranking.probability)
        )
        query_time = context.queries.query_time[query_index]
        since_arrival_s = query_time - context.queries.last_transition.arrival_time[query_index]
        max_duration_s = _MAX_DURATION_FACTOR * np.maximum(
            context.stay_history.max_arrival_interval_s, since_arrival_s
        )
        log_ratios = np.where(
            baseline.is_stationary[:, None],
            self.stationary_travel_model.predict_log_ratios(baseline.features),
            self.moving_travel_model.predict_log_ratios(baseline.features),
        )
        factor = np.exp(np.clip(log_ratios, -_MAX_LOG_CORRECTION, _MAX_LOG_CORRECTION))
        # The regressions are independent, so their quantiles can cross.
        travel_s = np.sort(
            np.maximum((baseline.travel_s + LOG_OFFSET_S) * factor - LOG_OFFSET_S, 0), axis=1
        )
        rest_s = estimate_remaining_rest_s(context)[query_index]
        earliest_time, expected_time, latest_time = baseline.reference_time + np.minimum(
            _add_independent_durations(rest_s, travel_s).T, max_duration_s
        )
        departure_time = np.minimum(baseline.reference_time + rest_s[:, 1], expected_time)
        # An arrival that was due during a gap is moved to the query time. The latest time moves by
        # the same amount, because the gap has not reduced the uncertainty.
        overdue_s = np.maximum(query_time - expected_time, 0)
        return EtaEstimates(
            departure_time=np.where(baseline.is_stationary, departure_time, np.nan),
            earliest_arrival_time=np.maximum(earliest_time, query_time),
            expected_arrival_time=expected_time + overdue_s,
            latest_arrival_time=latest_time + overdue_s,
        )


def _add_independent_durations(first_s: FloatArray, second_s: FloatArray) -> FloatArray:
    """Approximate `ETA_QUANTILES` of the sum of two durations from theirs, each of shape (n, 3).

    The medians are added, and the deviations from them are added in quadrature.
    """
    first_median_s = first_s[:, 1:2]
    second_median_s = second_s[:, 1:2]
    deviation_s = np.hypot(first_s - first_median_s, second_s - second_median_s)
    return first_median_s + second_median_s + np.array([-1, 0, 1]) * deviation_s
