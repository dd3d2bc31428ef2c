"""The next-place method "auto": a conditional logit with temperature scaling.

A query is a request to predict one object's next place at one time. Its alternatives are its
`MAX_CANDIDATE_PLACES` most plausible places (the candidates), then any other known place (column
-2), then a place that no object has visited (column -1). A choice set is the features of a query's
alternatives, with the true one marked. A `TrainingSet` holds queries about past trips, with the
place that followed each. Temperature scaling multiplies the scores by a learned factor, so that the
probabilities are calibrated. A move is a past trip of the object from its current origin to a
candidate, and a candidate that has one `is_predicted`. `trip_start_weight` is 1 at the departure,
and decays with the distance traveled.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays.types import AnyArray, FloatArray
from ...parallel import map_in_threads
from ...places.place_sets import NO_PLACE_INDEX
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...stats.conditional_logit import (
    CalibrationSamples,
    ChoiceSets,
    TemperatureScaler,
    compute_linear_scores,
    fit_logit_weights,
)
from .features import compute_alternative_features, get_prior_weights
from .query_context import MAX_CANDIDATE_PLACES, CandidatePlaces, QueryContext
from .ranking import PlaceRanking
from .training_set import TrainingSet

MIN_TRAINING_TRIPS = 30
"""With fewer trips than this, the prior weights have more influence than the training data."""
_L2_PENALTY = 10.0
"""The strength of the regularization toward the prior weights."""


@dataclass(frozen=True)
class LogitRanker:
    """A conditional logit over the candidate places, any other known place, and a new place."""

    weights: FloatArray
    """Shape (n_features,): the coefficient of each column of `compute_alternative_features`."""
    temperature_scaler: TemperatureScaler = TemperatureScaler()
    """Converts scores to calibrated probabilities."""
    calibration_samples: CalibrationSamples | None = None
    """The latest scores and outcomes, to which `temperature_scaler` was fitted."""

    @classmethod
    def fit(
        cls, training_set: TrainingSet, progress: ProgressCallback = discard_progress
    ) -> tuple[LogitRanker, FloatArray]:
        """Fit the weights and the temperature to `training_set`.

        Returns
        -------
        ranker : LogitRanker
            It has the prior weights if `training_set` is empty.
        true_place_probability : array of shape (n_queries,)
            The probability that the ranker gives to the true outcome of each training query.
        """
        if not len(training_set):
            return cls(get_prior_weights()), np.zeros(0)
        choice_sets, temperature_features = _build_choice_sets(
            training_set, create_subprogress(progress, 0, 0.6)
        )
        weights = fit_logit_weights(
            choice_sets, get_prior_weights(), _L2_PENALTY, create_subprogress(progress, 0.6, 1)
        )
        return cls(weights)._fit_temperature(choice_sets, temperature_features)

    def recalibrate(self, training_set: TrainingSet) -> tuple[LogitRanker, FloatArray]:
        """Refit only the temperature, and return the same values as `fit`.

        This follows objects that become more or less predictable over time.
        """
        return self._fit_temperature(*_build_choice_sets(training_set, discard_progress))

    def _fit_temperature(
        self, choice_sets: ChoiceSets, temperature_features: FloatArray
    ) -> tuple[LogitRanker, FloatArray]:
        """Fit the temperature to the stored samples plus `choice_sets`. Return as `fit` does."""
        is_available = choice_sets.is_available
        scores = compute_linear_scores(choice_sets.features, self.weights).astype(float)
        top_index = np.where(is_available, scores, -np.inf)[:, :MAX_CANDIDATE_PLACES].argmax(axis=1)
        is_correct = choice_sets.target[np.arange(len(top_index)), top_index]
        has_candidates = is_available[:, 0]
        new_samples = CalibrationSamples(
            scores, is_available, temperature_features, top_index, is_correct
        ).select_rows(has_candidates)
        previous_samples = self.calibration_samples or new_samples.select_rows(slice(0))
        samples = previous_samples.append_samples(new_samples)
        scaler = TemperatureScaler.fit(samples, self.temperature_scaler.coefficients)
        probabilities = scaler.compute_probabilities(scores, temperature_features, is_available)
        true_place_probability = (probabilities * choice_sets.target).sum(axis=1)
        return LogitRanker(self.weights, scaler, samples), true_place_probability

    def rank_candidates(self, context: QueryContext) -> PlaceRanking:
        """Return the candidate places of each query in `context`, ranked by probability."""
        candidates = CandidatePlaces(context)
        features, is_available = compute_alternative_features(candidates)
        probabilities = self.temperature_scaler.compute_probabilities(
            compute_linear_scores(features, self.weights).astype(float),
            _get_temperature_features(candidates),
            is_available,
        )
        query_index, candidate_index = np.nonzero(candidates.place_index != NO_PLACE_INDEX)
        move_counts = candidates.sum_object_transitions(context.is_from_current_origin)
        probability = probabilities[query_index, candidate_index]
        ranking = PlaceRanking(
            query_index=query_index,
            place_index=candidates.place_index[query_index, candidate_index],
            score=probability,
            probability=probability,
            is_predicted=move_counts[query_index, candidate_index] > 0,
            new_place_probability=probabilities[query_index, -1],
        )
        return ranking.sort_by_score()


def _get_temperature_features(candidates: CandidatePlaces) -> FloatArray:
    """Return the features that the temperature depends on, with shape (n_queries, 1).

    A prediction at the start of a trip rests on the history alone, so it needs a different
    calibration from one that also uses the path.
    """
    return candidates.trip_start_weight[:, None]


def _build_choice_sets(
    training_set: TrainingSet, progress: ProgressCallback
) -> tuple[ChoiceSets, FloatArray]:
    """Return the choice set and the temperature features of each query in `training_set`."""
    transitions = training_set.stay_history.transitions
    true_place_index = transitions.destination_index[training_set.target_transition_index]

    def compute_batch_columns(context_batch: tuple[slice, QueryContext]) -> tuple[AnyArray, ...]:
        batch, context = context_batch
        candidates = CandidatePlaces(context)
        features, is_available = compute_alternative_features(candidates)
        is_target = np.zeros(is_available.shape, dtype=bool)
        is_target[:, :MAX_CANDIDATE_PLACES] = (
            candidates.place_index == true_place_index[batch, None]
        )
        # A true place that is no candidate is either another known place or a new place.
        is_unlisted = ~is_target.any(axis=1)
        is_known = context.is_known_place(np.arange(len(is_available)), true_place_index[batch])
        is_target[:, -2] = is_unlisted & is_known
        is_target[:, -1] = is_unlisted & ~is_known
        return features, is_available, is_target, _get_temperature_features(candidates)

    # The first batch gives the shapes and dtypes of the full columns, and fills their first rows.
    first_batch, *other_batches = training_set.context_batches
    columns = [
        np.resize(values, (len(training_set), *values.shape[1:]))
        for values in compute_batch_columns(first_batch)
    ]
    other_columns = map_in_threads(compute_batch_columns, other_batches, progress)
    for (batch, _), batch_columns in zip(other_batches, other_columns, strict=True):
        for column, values in zip(columns, batch_columns, strict=True):
            column[batch] = values
    features, is_available, is_target, temperature_features = columns
    choice_sets = ChoiceSets(features, is_available, is_target, training_set.sample_weight)
    return choice_sets, temperature_features
