"""The next-place model for tables of visits, such as port calls, check-ins or zone visits.

A model's history is all training data that it has received. A transition is an object's arrival at
a place (the destination) from its previous place (the origin). A query is a request to predict one
object's next place at one time. A `StayHistory` holds the visits as stays, with their places and
transitions. An object's resume time is the start of its last stored visit; its earlier visits are
read from the `StayHistory`. LP-MT (Li et al. 2014) is a published method that adds a movement
tendency, from the heading and the proximity to each place, to Markov transition probabilities.
`PersistentState` holds what a refit must preserve: the derived settings and the assigned ids.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...arrays.operations import find_run_offsets
from ...arrays.types import FloatArray, IndexArray
from ...data.settings import Arguments, validate_argument
from ...data.visits import Visits
from ...modeling.base import BaseModel, PersistentState
from ...modeling.visit_history import VisitHistory, VisitHistoryUpdate
from ...progress import ProgressCallback, discard_progress
from ...segmentation.trips import estimate_current_time
from ...timestamps.time_zones import DAY_S
from .predictor import NextPlacePrediction, NextPlacePredictor
from .query_building import build_visit_queries
from .settings import PlaceChoices
from .stay_history import StayHistory
from .training_set import TrainingSet
from .visit_conversion import make_stay_history_from_visits


class NextVisitModel(BaseModel[NextPlacePredictor, VisitHistory]):
    """A model that predicts each object's next place and time of arrival from a table of visits.

    Every visit counts as a transition, including a repeated visit to the same place.

    Parameters
    ----------
    method : {"auto", "lp-mt", "ppm-c", "markov"}, default "auto"
        How places are ranked; see `NextPlaceModel`. Visits have no track, so the movement tendency
        of `lp-mt` is zero.
    **choices
        The fields of `PlaceChoices`. Those that detect stays and places have no effect.

    Examples
    --------
    >>> calls = Visits.of(["tug"] * 9, list("abcabcabc"), np.arange(9) * 3600, np.arange(9) * 3600)
    >>> NextVisitModel().fit(calls).predict(top=1).table["place_id"].tolist()
    ['a']
    """

    _history_class = VisitHistory

    STORED_NAME = "NextVisitModel"

    def __init__(self, method: str = Arguments.place_method, **choices: Any) -> None:
        self.method = validate_argument("place_method", method=method)
        self.choices = PlaceChoices.from_keywords(**choices)
        super().__init__(method=self.method, **self.choices.to_stored_parameters())

    @property
    def stay_history(self) -> StayHistory:
        """The visits and places that the model has learned."""
        return self.fitted_state.stay_history

    def predict(
        self,
        current: Visits | None = None,
        *,
        as_of: Any = None,
        top: int = Arguments.top,
        progress: ProgressCallback = discard_progress,
    ) -> NextPlacePrediction:
        """Rank the places that may follow each object's last visit.

        Parameters
        ----------
        current : Visits, optional
            The visits to predict for. By default, those of the model's history.
        as_of : float, datetime or str, optional
            The time of the prediction; a number is Unix seconds. Later visits of `current` are
            ignored. By default, the end of the latest visit.
        top : int, default 3
            The number of places to list for each object.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1.

        Returns
        -------
        NextPlacePrediction
            Its `table` has a row for each object and listed place.
        """
        as_of = validate_argument(as_of=as_of)
        if current is None:
            self.require_as_of_not_before_history(as_of)
        visits = self.history.visits if current is None else current.until(as_of)
        last_visit_index = find_run_offsets(visits.object_index)[1:] - 1
        last_end_time = visits.end[last_visit_index]
        if as_of is None:
            as_of = estimate_current_time(last_end_time, max_gap_s=DAY_S)
        resume_time = self.stay_history.get_resume_times(visits.object_ids[last_visit_index])
        return self.predict_after_visits(
            visits, last_visit_index, resume_time, np.maximum(last_end_time, as_of), top, progress
        )

    def predict_after_visits(
        self,
        visits: Visits,
        visit_index: IndexArray,
        resume_time: FloatArray,
        query_time: FloatArray,
        top: int,
        progress: ProgressCallback,
    ) -> NextPlacePrediction:
        """Rank the `top` places that may follow each of the visits at `visit_index`.

        See `build_visit_queries` for `resume_time` and `query_time`.
        """
        queries = build_visit_queries(
            visits, visit_index, resume_time, query_time, self.stay_history
        )
        return self.fitted_state.predict(queries, self.method, validate_argument(top=top), progress)

    def _fit_state(
        self, visits: Visits, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[NextPlacePredictor, PersistentState]:
        """Fit the predictor to `visits`. They have place ids, so `persistent_state` is unchanged."""
        training_set = TrainingSet.from_visits(make_stay_history_from_visits(visits))
        predictor = NextPlacePredictor.fit(self.method, self.choices, training_set, progress)
        return predictor, persistent_state

    def _update_state(
        self, predictor: NextPlacePredictor, update: VisitHistoryUpdate, progress: ProgressCallback
    ) -> tuple[NextPlacePredictor, PersistentState]:
        """Return `predictor` with the visits of `update`, recalibrated on the new transitions."""
        progress(0)
        previous_history = predictor.stay_history
        stay_history = make_stay_history_from_visits(
            update.history.visits, previous_history.grouping.size_m
        )
        training_set = TrainingSet.from_visits(stay_history, previous_history)
        return predictor.update(training_set), self._persistent_state
