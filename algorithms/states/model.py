"""`StateModel`: movement states as a model that can be fitted, updated, saved and queried.

A label is the state that a user has assigned to a fix. Without labels, the estimator is a
`HiddenMarkovModel`, and with them a `StateClassifier`. A model's history is all tracks that it has
received. `PersistentState` holds the derived settings that a refit must preserve.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.types import AnyArray, FloatArray, LabelArray
from ..data import settings
from ..data.fix_store import FixStore, merge_fix_stores
from ..data.formatting import KMH_PER_MPS
from ..data.settings import Settings, validate_argument
from ..data.table import Table
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..modeling.base import PersistentState, TrackModel
from ..modeling.history import HistoryUpdate
from ..modeling.serialization import Serializer, deserialize_value
from ..progress import ProgressCallback, create_subprogress, discard_progress
from .classifier import StateClassifier
from .evaluation import StateEvaluation, cross_validate_classifier
from .hidden_markov import HiddenMarkovModel, derive_interval_s
from .labels import find_label_index, list_states, select_labeled_fixes
from .results import StatePrediction
from .stationary_gaps import assign_stationary_gaps, compute_stay_fractions
from .steps import ClassifiedSteps, StateAssignment

_STATE_NAMES_BY_COUNT = {
    2: ("slow", "fast"),
    3: ("slow", "medium", "fast"),
    4: ("very slow", "slow", "fast", "very fast"),
    5: ("very slow", "slow", "medium", "fast", "very fast"),
    6: ("very slow", "slow", "medium slow", "medium fast", "fast", "very fast"),
}


@dataclass(frozen=True)
class StateSettings(Settings):
    """The settings of a `StateModel`.

    Parameters
    ----------
    n_states : int, default 3
        The number of states, from 2 to 6. It has no effect on a model with labels.
    interval : float or timedelta, optional
        The time scale of the steps, in seconds: denser fixes are thinned to it. By default only
        bursts of fixes and steps within the position noise are merged. It has no effect on a model
        with labels.
    max_gap : float or timedelta, optional
        The longest time between two fixes that has a state, in seconds. By default a gap has a state
        if the object evidently stayed where it was or travelled on.

    Examples
    --------
    >>> StateSettings().n_states
    3
    """

    n_states: int = settings.declare_count(3, min_value=2, max_value=max(_STATE_NAMES_BY_COUNT))
    interval: float | None = settings.declare_duration()
    max_gap: float | None = settings.declare_duration()


@dataclass(frozen=True)
class _FittedState:
    """What `StateModel` has learned."""

    states: LabelArray
    """Shape (n_states,): the labels, or the names by speed."""
    estimator: HiddenMarkovModel | StateClassifier | None
    """None if the training data has no step to learn from."""
    stay_fractions: FloatArray
    """Shape (n_states,): the fraction of each state's labeled fixes that lie in stays."""


class StateModel(TrackModel[_FittedState]):
    """A model that assigns a movement state, such as fishing or resting, to each fix.

    Without labels, it is a hidden Markov model of step length and turning angle, whose states are
    named by their speed. With labels, it learns the labeled states from the movement around each fix.

    Parameters
    ----------
    **settings
        The parameters of `StateSettings`: `n_states`, `interval` and `max_gap`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> tracks = simulate("fleet", 2).tracks
    >>> StateModel(n_states=3).fit(tracks).predict(tracks).summary["state"].tolist()
    ['slow', 'medium', 'fast']
    """

    STORED_NAME = "StateModel"

    def __init__(self, **settings: Any) -> None:
        self.settings = StateSettings.from_keywords(**settings)
        super().__init__(
            n_states=self.settings.n_states,
            interval=self.settings.interval,
            max_gap=self.settings.max_gap,
        )
        self._labeled_fixes: FixStore | None = None

    @property
    def n_labeled_fixes(self) -> int:
        """The number of fixes of the training data that have a label."""
        return 0 if self._labeled_fixes is None else self._labeled_fixes.tracks.n_fixes

    @property
    def has_few_steps(self) -> bool:
        """Whether the model has no labels, and too little training data for its number of states."""
        return isinstance(self.estimator, HiddenMarkovModel) and self.estimator.has_few_steps

    @property
    def estimator(self) -> HiddenMarkovModel | StateClassifier | None:
        """The fitted estimator. It is None if the training data has no step to learn from."""
        return self.fitted_state.estimator

    @property
    def distributions(self) -> Table:
        """The fitted parameters of each state of a model without labels."""
        estimator = self.estimator
        if not isinstance(estimator, HiddenMarkovModel):
            raise TrackMinerError(
                "Only a model that was fitted to moving objects without `labels` has distributions."
            )
        shape, mean_mps = estimator.estimate_gamma_parameters()
        return Table(
            {
                "state": self.fitted_state.states,
                "mean_step_m": mean_mps * estimator.median_step_s,
                "mean_speed_kmh": KMH_PER_MPS * mean_mps,
                "sd_speed_kmh": KMH_PER_MPS * mean_mps / np.sqrt(shape),
                "zero_probability": estimator.zero_probability,
                "mean_turn_deg": np.degrees(estimator.mean_turn_rad),
                "turn_concentration": estimator.turn_concentration,
                "persistence": estimator.chain.transition_matrix.diagonal(),
            }
        )

    def fit(
        self,
        tracks: Tracks,
        progress: ProgressCallback = discard_progress,
        *,
        labels: ArrayLike | None = None,
    ) -> Self:
        """Fit the model to `tracks`, and discard any earlier training data.

        Parameters
        ----------
        tracks : Tracks
            The training data, with one track per object.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1. It may raise an exception to cancel.
        labels : array_like, optional
            The state of each row that `tracks` were made from, with None or NaN where it is unknown.

        Returns
        -------
        self
        """
        labeled_fixes = select_labeled_fixes(tracks, labels)
        if labels is not None and labeled_fixes is None and len(tracks):
            raise TrackMinerError(
                "`labels` is empty for every fix. Label examples of each state, or leave `labels` "
                "unset to find states from speed and turning alone."
            )
        with self._replace_labeled_fixes(labeled_fixes):
            return super().fit(tracks, progress)

    def update(
        self,
        tracks: Tracks,
        progress: ProgressCallback = discard_progress,
        *,
        labels: ArrayLike | None = None,
    ) -> Self:
        """Add `tracks` to the training data. If this fails or is canceled, the model is unchanged.

        Parameters
        ----------
        tracks : Tracks
            More training data. Fixes that the model already has are skipped, but not their labels.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1. It may raise an exception to cancel.
        labels : array_like, optional
            As in `fit`. A new or changed label causes a refit. A missing one erases nothing.

        Returns
        -------
        self
        """
        if self._history is None or not self._history.n_fixes:
            return self.fit(tracks, progress, labels=labels)
        self._validate_dataset(tracks)
        if (new_fixes := select_labeled_fixes(tracks, labels)) is not None:
            merge_result = merge_fix_stores(self._labeled_fixes, new_fixes)
            if merge_result.is_new_or_corrected.any():
                with self._replace_labeled_fixes(merge_result.fix_store):
                    return super().update(tracks, progress)
        return super().update(tracks, progress)

    def predict(
        self,
        current: Tracks | None = None,
        *,
        labels: ArrayLike | None = None,
        zone_name: str | tzinfo = "UTC",
        progress: ProgressCallback = discard_progress,
    ) -> StatePrediction:
        """Assign a state to each fix.

        Parameters
        ----------
        current : Tracks, optional
            The tracks, one per object. By default the training data, whose labels are then kept.
        labels : array_like, optional
            The known states of the rows of `current`, as in `fit`. Those fixes keep their labels. By
            default every fix of `current` is predicted.
        zone_name : str or tzinfo, default "UTC"
            The time zone that defines the days of the time budget.
        progress : callable, optional
            Receives the completed fraction of the work, from 0 to 1.

        Returns
        -------
        StatePrediction
            Its `table` has the points, `segments` the lines, and `budget` the daily time budget.
        """
        time_zone = validate_argument("zone", zone_name=zone_name)
        if current is None and labels is not None:
            raise TrackMinerError("`labels` needs `current`, the tracks whose rows it describes.")
        fitted_state = self.fitted_state
        tracks = self.history.tracks if current is None else current
        self._validate_dataset(tracks, "current")
        labeled_fixes = (
            self._labeled_fixes if current is None else select_labeled_fixes(current, labels)
        )
        label_index = find_label_index(tracks, labeled_fixes, fitted_state.states)
        steps = ClassifiedSteps.from_tracks(tracks, self.settings.max_gap)
        estimator = fitted_state.estimator
        if estimator is None or not len(tracks):
            assignment = StateAssignment.create_empty(tracks.n_fixes)
        elif isinstance(estimator, HiddenMarkovModel):
            assignment = estimator.assign_states(steps, progress)
        else:
            assignment = assign_stationary_gaps(
                estimator.assign_states(steps, label_index, progress),
                steps,
                fitted_state.stay_fractions,
                estimator.bout_s,
            )
        return StatePrediction(fitted_state.states, steps, assignment, time_zone)

    def evaluate(self, progress: ProgressCallback = discard_progress) -> StateEvaluation:
        """Measure the accuracy on labeled objects that are held out of the training data.

        Parameters
        ----------
        progress : callable, optional
            Receives the completed fraction of the work, from 0 to 1.

        Returns
        -------
        StateEvaluation
            The accuracy, that of the majority class, and the confusion matrix.
        """
        tracks = self.history.tracks
        if self._labeled_fixes is None:
            raise TrackMinerError("The model has no `labels` to compare its states with.")
        states = list_states(self._labeled_fixes)
        return cross_validate_classifier(
            ClassifiedSteps.from_tracks(tracks, self.settings.max_gap),
            find_label_index(tracks, self._labeled_fixes, states),
            states,
            progress,
        )

    def restore_state(self, metadata: dict[str, Any], arrays: dict[str, AnyArray]) -> None:
        """Restore the state that `save` wrote, including the labels."""
        super().restore_state(metadata, arrays)
        if label_arrays := deserialize_value(metadata["labeled_fixes"], arrays):
            self._labeled_fixes = FixStore.from_arrays(label_arrays, self.history.space)

    def _serialize_training_data(self, serializer: Serializer) -> dict[str, Any]:
        """Add the labels to the part of a model file that every release reads."""
        label_arrays = self._labeled_fixes.to_arrays() if self._labeled_fixes else None
        return {
            **super()._serialize_training_data(serializer),
            "labeled_fixes": serializer.serialize_value(label_arrays),
        }

    @contextmanager
    def _replace_labeled_fixes(self, labeled_fixes: FixStore | None) -> Iterator[None]:
        """Set the labels and invalidate the fitted state. An exception restores both."""
        previous_values = (self._labeled_fixes, self._fitted_state)
        self._labeled_fixes = labeled_fixes
        self._fitted_state = None
        try:
            yield
        except BaseException:
            self._labeled_fixes, self._fitted_state = previous_values
            raise

    def _validate_dataset(self, tracks: Tracks, argument_name: str = "tracks") -> None:
        tracks.require_one_track_per_object(argument_name)

    def _fit_state(
        self, tracks: Tracks, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[_FittedState, PersistentState]:
        """Fit a classifier if there are labels, and otherwise a hidden Markov model."""
        progress(0)
        steps = ClassifiedSteps.from_tracks(tracks, self.settings.max_gap)
        if self._labeled_fixes is not None:
            states = list_states(self._labeled_fixes)
            label_index = find_label_index(tracks, self._labeled_fixes, states)
            stay_fractions = compute_stay_fractions(
                tracks, label_index, len(states), create_subprogress(progress, 0.1, 0.3)
            )
            classifier = StateClassifier.fit(
                steps, label_index, len(states), create_subprogress(progress, 0.3, 1)
            )
            return _FittedState(states, classifier, stay_fractions), persistent_state

        states = np.array(_STATE_NAMES_BY_COUNT[self.settings.n_states], dtype=object)
        interval_s = (
            self.settings.interval
            or persistent_state.settings.get("interval")
            or derive_interval_s(steps)
        )
        estimator = None
        if interval_s and len(tracks):
            estimator = HiddenMarkovModel.fit(steps, len(states), interval_s, progress)
        if estimator:
            persistent_state = replace(persistent_state, settings={"interval": interval_s})
        return _FittedState(states, estimator, np.zeros(len(states))), persistent_state

    def _update_state(
        self, fitted_state: _FittedState, update: HistoryUpdate, progress: ProgressCallback
    ) -> tuple[_FittedState, PersistentState]:
        """Add the new steps to a hidden Markov model. Unlabeled fixes teach a classifier nothing."""
        progress(0)
        estimator = fitted_state.estimator
        if estimator is None:
            return self._fit_state(update.history.tracks, self._persistent_state, progress)
        if isinstance(estimator, HiddenMarkovModel):
            steps = ClassifiedSteps.from_tracks(update.new_tracks, self.settings.max_gap)
            fitted_state = replace(fitted_state, estimator=estimator.with_steps(steps, progress))
        return fitted_state, self._persistent_state
