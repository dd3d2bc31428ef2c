"""The next-place model for tracks, and the function that fits and predicts in one call.

A query is a request to predict one object's next place at one time. A transition is an object's
arrival at a place (the destination) from its previous place (the origin). A model's history is all
training data that it has received. A `StayHistory` holds the stays, places and transitions of the
training data. An object's resume time is the start of its last stored stay, from which its data
must be read again. A gap is a time between two consecutive fixes that is too long to interpolate
across. A track is reporting if its last fix is recent, and stale if that fix is too old to predict
from. `StayRule.max_silence` is the longest gap that a stay may contain. `PersistentState` holds
what a refit must preserve: the derived settings and the assigned ids. ETA is the estimated time of
arrival. `NO_PLACE_INDEX` (-1) stands for a position outside all known places. The timeout is the age
of the last fix at which a track becomes stale.
"""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ...arrays.types import BoolArray
from ...data.fix_store import require_same_space
from ...data.per_object import get_max_over_objects
from ...data.settings import Arguments, validate_argument
from ...data.tracks import Tracks
from ...data.visits import Visits
from ...modeling.base import PersistentState, TrackModel
from ...modeling.history import HistoryUpdate
from ...places.place_sets import NO_PLACE_INDEX
from ...progress import ProgressCallback, create_subprogress, discard_progress
from ...sampling.defaults import broadcast_to_tracks
from ...segmentation.continuity import compute_timeout_s, is_recently_observed
from ...segmentation.incremental_trips import derive_object_timeouts
from ...segmentation.trips import estimate_current_time
from .predictor import NextPlacePrediction, NextPlacePredictor
from .query_building import build_track_queries, find_stopped_places
from .settings import PlaceChoices
from .stay_history import StayHistory
from .training_set import TrainingSet
from .visit_model import NextVisitModel


class NextPlaceModel(TrackModel[NextPlacePredictor]):
    """A model that predicts each object's next place and time of arrival from tracks.

    `fit` learns the places and the transitions between them, `update` adds later fixes, and
    `predict` uses the fitted state without refitting.

    Parameters
    ----------
    method : {"auto", "lp-mt", "ppm-c", "markov"}, default "auto"
        How places are ranked. "auto" is a conditional logit on features of the history and of the
        current trip. The others are LP-MT (Li et al. 2014), prediction by partial matching, and a
        first-order Markov chain.
    rebuild_after : int, default 20
        All stays are clustered into places again when any object has had this many new stays. Each
        place keeps its id. 0 means never.
    **choices
        The fields of `PlaceChoices`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> tracks = simulate("fleet", 4).tracks
    >>> model = NextPlaceModel().fit(tracks.until(np.median(tracks.time)))
    >>> len(model.update(tracks).predict(tracks, top=1).table)
    4
    """

    STORED_NAME = "NextPlaceModel"

    def __init__(
        self,
        method: str = Arguments.place_method,
        *,
        rebuild_after: int = Arguments.rebuild_after,
        **choices: Any,
    ) -> None:
        self.method = validate_argument("place_method", method=method)
        self.choices = PlaceChoices.from_keywords(**choices)
        super().__init__(
            method=self.method,
            rebuild_after=validate_argument(rebuild_after=rebuild_after),
            **self.choices.to_stored_parameters(),
        )

    @property
    def stay_history(self) -> StayHistory:
        """The stays and places that the model has learned."""
        return self.fitted_state.stay_history

    def predict(
        self,
        current: Tracks | None = None,
        *,
        as_of: Any = None,
        top: int = Arguments.top,
        progress: ProgressCallback = discard_progress,
    ) -> NextPlacePrediction:
        """Rank the next places of objects that are moving or stationary.

        Parameters
        ----------
        current : Tracks, optional
            The tracks to predict for. By default, the latest fixes of the model's history.
        as_of : float, datetime or str, optional
            The time of the prediction; a number is Unix seconds. Later fixes of `current` are
            ignored. By default it is the end of each track of `current` or, without `current`, the
            time of the history's latest fix.
        top : int, default 3
            The number of places to list for each object.
        progress : callable, optional
            Receives the completed fraction, from 0 to 1.

        Returns
        -------
        NextPlacePrediction
            Its `table` has a row for each object and listed place. Objects whose last fix is too
            old are omitted.
        """
        stay_history = self.stay_history
        max_gap_s = stay_history.max_gap_s
        max_stay_gap_s = stay_history.stay_rule.max_silence
        as_of = validate_argument(as_of=as_of)
        top = validate_argument(top=top)
        object_ids, object_end_time = self.history.object_end_times
        is_from_history = current is None
        if current is None:
            self.require_as_of_not_before_history(as_of)
            if as_of is None:
                as_of = estimate_current_time(object_end_time, float(max_gap_s))
            max_age_s = max(map(get_max_over_objects, (max_gap_s, max_stay_gap_s)))
            recent_ids = object_ids[object_end_time >= as_of - max_age_s]
            current = self.history.select_fixes_since(
                recent_ids, stay_history.get_resume_times(recent_ids)
            )
            current = current.select(current.n_fixes_per_track > 1)
        else:
            require_same_space(self.history.space, current.space)
            current = current.until(as_of)
        query_time = current.end_time if as_of is None else np.maximum(current.end_time, as_of)
        last_fix_age_s = query_time - current.end_time
        is_reporting = is_recently_observed(current, query_time, max_gap_s)
        stopped_place_index = find_stopped_places(current, stay_history, is_reporting)
        can_stay_continue = last_fix_age_s <= broadcast_to_tracks(max_stay_gap_s, current)

        def predict_with_arrivals(
            has_arrived: BoolArray, subprogress: ProgressCallback
        ) -> NextPlacePrediction:
            queries = build_track_queries(
                current, stay_history, query_time, self._is_continuation(current), has_arrived
            )
            is_predictable = is_reporting | (queries.is_stationary & can_stay_continue)
            n_stale_tracks = 0 if is_from_history else int((~is_predictable).sum())
            return self.fitted_state.predict(
                queries.select_rows(is_predictable), self.method, top, subprogress, n_stale_tracks
            )

        # An object that stopped reporting at a known place has arrived there.
        has_arrived = (stopped_place_index != NO_PLACE_INDEX) & ~is_reporting
        prediction = predict_with_arrivals(has_arrived, create_subprogress(progress, 0, 0.5))

        # So has an object that stopped at its top-ranked place, although the stop is still shorter
        # than the minimum stay duration. The prediction is then repeated, for the following place.
        ranking = prediction.ranking
        is_moving = ~prediction.queries.is_stationary[ranking.query_index]
        top_places = ranking.select_rows((ranking.rank == 1) & is_moving)
        track_index = current.track[prediction.queries.last_fix_index[top_places.query_index]]
        is_at_top_place = top_places.place_index == stopped_place_index[track_index]
        if not is_at_top_place.any():
            return prediction
        has_arrived[track_index[is_at_top_place]] = True
        return predict_with_arrivals(has_arrived, create_subprogress(progress, 0.5, 1))

    def _is_continuation(self, tracks: Tracks) -> BoolArray:
        """Return, for each track, whether it starts within the timeout of its object's last fix."""
        last_fix_time = self.history.get_last_fix_times(tracks.object_ids)
        timeout_s = compute_timeout_s(tracks, self.stay_history.max_gap_s)
        return np.abs(tracks.start_time - last_fix_time) <= timeout_s

    def _validate_dataset(self, tracks: Tracks) -> None:
        """Raise an error unless `tracks` has one track for each object."""
        tracks.require_one_track_per_object()

    def _fit_state(
        self, tracks: Tracks, persistent_state: PersistentState, progress: ProgressCallback
    ) -> tuple[NextPlacePredictor, PersistentState]:
        """Fit the predictor to `tracks`, reusing the place ids in `persistent_state`."""
        stay_rule, grouping = self.choices.resolve_defaults(tracks)
        stay_history = StayHistory.from_tracks(
            tracks,
            stay_rule,
            derive_object_timeouts(tracks, self.choices.max_gap),
            grouping,
            persistent_state.id_registry,
            create_subprogress(progress, 0, 0.3),
        )
        training_set = TrainingSet.from_tracks(stay_history, tracks)
        predictor = NextPlacePredictor.fit(
            self.method, self.choices, training_set, create_subprogress(progress, 0.3, 1)
        )
        return (
            predictor,
            replace(persistent_state, id_registry=stay_history.id_registry),
        )

    def _update_state(
        self, fitted_state: NextPlacePredictor, update: HistoryUpdate, progress: ProgressCallback
    ) -> tuple[NextPlacePredictor, PersistentState]:
        """Return `fitted_state` with the new stays of `update`, recalibrated on the new trips."""
        object_ids = update.new_tracks.object_ids
        previous_history = fitted_state.stay_history
        tracks = update.history.select_fixes_since(
            object_ids, previous_history.get_resume_times(object_ids)
        )
        stay_history = previous_history.append_stays(
            tracks, self.parameters["rebuild_after"], progress
        )
        predictor = fitted_state.update(
            TrainingSet.from_tracks(stay_history, tracks, previous_history)
        )
        return (
            predictor,
            self._with_id_registry(stay_history.id_registry),
        )


def predict_trip_destinations(
    model: NextPlaceModel, trips: Tracks, progress: ProgressCallback = discard_progress
) -> NextPlacePrediction:
    """Rank the destinations of the trip in progress at the end of each track of `trips`.

    The queries are in the order of `trips`; a public method of the model would sort them by object.
    Unlike `NextPlaceModel.predict`, this never treats a short stop as an arrival, so the destination
    may be the place where the object has just stopped.
    """
    has_arrived = np.zeros(len(trips), dtype=bool)
    queries = build_track_queries(
        trips, model.stay_history, trips.end_time, model._is_continuation(trips), has_arrived
    )
    return model.fitted_state.predict(queries, model.method, Arguments.top, progress)


def predict_next_places(
    tracks: Tracks | Visits,
    current: Tracks | Visits | None = None,
    *,
    as_of: float | None = None,
    method: str = Arguments.place_method,
    top: int = Arguments.top,
    choices: PlaceChoices | None = None,
    progress: ProgressCallback = discard_progress,
) -> NextPlacePrediction:
    """Fit a model to `tracks`, and rank the places where each object may stay next.

    To reuse the fitted model, use `NextPlaceModel` for tracks or `NextVisitModel` for visits.

    Parameters
    ----------
    tracks : Tracks or Visits
        The training data: one track for each object, or a table of visits.
    current : Tracks or Visits, optional
        The data to predict for, of the same type as `tracks`. By default, the objects of `tracks`,
        whether moving or stationary.
    as_of : float, datetime or str, optional
        The time of the prediction; a number is Unix seconds. Later data is ignored. By default, the
        end of the data.
    method : {"auto", "lp-mt", "ppm-c", "markov"}, default "auto"
        How places are ranked; see `NextPlaceModel`.
    top : int, default 3
        The number of places to list for each object.
    choices : PlaceChoices, optional
        The settings of stays, places and methods. By default, `PlaceChoices()`.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1.

    Returns
    -------
    NextPlacePrediction
        Its `table` has a row for each object and listed place.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> tracks = simulate("fleet", 2).tracks
    >>> predict_next_places(tracks, tracks.select([0]), top=2).table["rank"].tolist()
    [1, 2]
    """
    settings = asdict(choices or PlaceChoices())
    fit_progress = create_subprogress(progress, 0, 0.8)
    model: Any  # Its `predict` checks that `current` has the type of `tracks`.
    if isinstance(tracks, Visits):
        model = NextVisitModel(method, **settings)
        model.fit(tracks.until(validate_argument(as_of=as_of)), fit_progress)
    else:
        model = NextPlaceModel(method, **settings)
        model.fit(tracks.until(validate_argument(as_of=as_of)), fit_progress)
    return model.predict(
        current, as_of=as_of, top=top, progress=create_subprogress(progress, 0.8, 1)
    )
