"""The test cases of a next-place evaluation: the trips or visits after the training period.

A test case is one prediction of an object's next place, whose true outcome is known. A query is a
request to predict one object's next place at one time. A transition is an object's arrival at a
place (the destination) from its previous place (the origin). A stay at the same place as the
previous one is no transition, unless its excursion exceeds the place size. The excursion of a stay
is the farthest that the object moved from its previous stay on the way to it. The place size is the
distance that an object must travel to have left a place. The seen fraction is the part of a test
trip's duration that the model is given before it predicts the destination. An object's resume time
is the start of its last stored stay, from which its data must be read again. `PlaceChoices` holds
the settings of the model. `NO_PLACE_INDEX` (-1) stands for a position outside all known places.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import mark_run_starts
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...data.labels import find_label_indices
from ...data.per_object import get_max_over_objects
from ...data.tracks import Tracks
from ...data.visits import Visits
from ...modeling.backtest import TrainTestSplit, make_trip_train_test_split
from ...places.place_sets import NO_PLACE_INDEX
from ...progress import ProgressCallback
from ...segmentation.incremental_trips import derive_object_timeouts
from ...segmentation.stays import find_stays
from ..gaps import attach_prefix_step_classes
from .model import NextPlaceModel, predict_trip_destinations
from .predictor import NextPlacePrediction
from .settings import PlaceChoices
from .transitions import StayRecords
from .visit_model import NextVisitModel

_MAX_CONTEXT_STAYS = 8
"""The maximum number of stays before the origin that the track of a query includes.

They supply the stays that the object has made since the model's last update.
"""


@dataclass(frozen=True)
class NextPlaceCases(ColumnarData):
    """The ground truth of test cases. Each array has one row for each case."""

    object_index: IndexArray
    """The index of the object in `TrainTestSplit.object_ids`."""
    query_time: FloatArray
    """The time of the prediction."""
    arrival_time: FloatArray
    """The start time of the next stay."""
    true_position: PointArray
    """Shape (n_cases, 3): the center of the next stay, or NaN for a visit without coordinates."""
    true_place_index: IndexArray
    """The place of the next stay among the model's places at `query_time`, or `NO_PLACE_INDEX`."""

    @property
    def is_new_place(self) -> BoolArray:
        """Whether the next stay is at none of the model's places."""
        return self.true_place_index == NO_PLACE_INDEX


class TripCaseGenerator:
    """A source of test cases from tracks: each is the trip between two consecutive stays.

    The parameters are those of `evaluate_next_places`.

    Attributes
    ----------
    model : NextPlaceModel
        The model to test. The caller fits and updates it.
    split : TrainTestSplit
        The start of each object's test period.
    stays : StayRecords
        All stays of `tracks`, detected with settings that are derived from the training data only.
    object_index, case_start_time : arrays of shape (n_stays,)
        The object and the departure time of the trip to each stay. The time is NaN for an object's
        first stay.
    """

    def __init__(
        self,
        tracks: Tracks,
        choices: PlaceChoices,
        rebuild_after: int,
        train_fraction: float,
        split_method: str,
        progress: ProgressCallback,
    ) -> None:
        def find_trip_starts(training_tracks: Tracks) -> tuple[IndexArray, FloatArray]:
            """Return each trip's object index and departure time, and store the stays."""
            stay_rule, grouping = choices.resolve_defaults(training_tracks)
            stays = StayRecords.from_stays(
                tracks,
                find_stays(tracks, stay_rule, progress),
                stay_rule,
                grouping,
                derive_object_timeouts(training_tracks, choices.max_gap),
            )
            self.stays = stays
            min_excursion_m = grouping.compute_place_sizes(stays.stay_radius_m) / 2
            is_trip = np.isfinite(stays.previous_end_time) & (stays.excursion_m > min_excursion_m)
            return stays.object_index[is_trip], stays.previous_end_time[is_trip]

        tracks.require_one_track_per_object()
        self.tracks = tracks
        self.model = NextPlaceModel(rebuild_after=rebuild_after, **asdict(choices))
        self.split = make_trip_train_test_split(
            tracks, train_fraction, split_method, find_trip_starts
        )
        self.object_index = self.stays.object_index
        self.case_start_time = self.stays.previous_end_time

    def predict_cases(
        self,
        stay_index: IndexArray,
        seen_fractions: list[float],
        cutoff_time: float,
        progress: ProgressCallback,
    ) -> tuple[NextPlaceCases, NextPlacePrediction]:
        """Predict the destinations of some trips, each from several prefixes of its track.

        Parameters
        ----------
        stay_index : array
            The stay at which each trip ends. Trips that are no transition are omitted.
        seen_fractions : list of float
            The fractions of each trip's duration that the model is given.
        cutoff_time : float
            The time up to which the model has been updated.
        progress : callable
            Receives the completed fraction, from 0 to 1.

        Returns
        -------
        cases : NextPlaceCases
            One row for each trip, with the query time of the first fraction.
        prediction : NextPlacePrediction
            The queries are all cases at the first fraction, then all at the second, and so on.
        """
        tracks = self.tracks
        stays = self.stays
        stay_history = self.model.stay_history

        # The rows of `endpoints` alternate between a trip's origin and its destination.
        endpoints = stays.select_rows(np.column_stack([stay_index - 1, stay_index]).ravel())
        endpoint_place_index = stay_history.places.locate_points(endpoints.center)
        is_transition = endpoints.is_transition(endpoint_place_index, stay_history.grouping)[1::2]
        stay_index = stay_index[is_transition]
        destinations = stays.select_rows(stay_index)
        track_index = destinations.object_index
        departure_time = stays.end_time[stay_index - 1]

        # Start each track at the latest stay that the model could have detected by `cutoff_time`.
        earlier_stay_index = stay_index[:, None] - 2 - np.arange(_MAX_CONTEXT_STAYS)
        is_context = (earlier_stay_index >= 0) & (
            stays.object_index[np.maximum(earlier_stay_index, 0)] == track_index[:, None]
        )
        next_start_time = stays.start_time[np.maximum(earlier_stay_index + 1, 0)]
        min_stay_duration_s = get_max_over_objects(stay_history.stay_rule.duration)
        is_context &= next_start_time + min_stay_duration_s >= cutoff_time
        first_stay_index = stay_index - 1 - is_context.sum(axis=1)
        first_fix_index = tracks.find_fix_at_or_before(
            track_index, stays.start_time[first_stay_index]
        )

        # End each track at the seen fraction of the trip, and always before the arrival.
        travel_s = destinations.start_time - departure_time
        end_time = departure_time + np.array(seen_fractions)[:, None] * travel_s
        arrival_fix_index = tracks.find_fix_at_or_before(track_index, destinations.start_time)
        stop_fix_index = np.minimum(
            tracks.find_fix_at_or_before(track_index, end_time) + 1, arrival_fix_index
        )
        current = tracks.select_fix_ranges(
            np.tile(first_fix_index, len(seen_fractions)), stop_fix_index.ravel()
        )
        current = attach_prefix_step_classes(current, stay_history.max_gap_s)
        cases = NextPlaceCases(
            object_index=track_index,
            query_time=current.end_time[: len(destinations)],
            arrival_time=destinations.start_time,
            true_position=destinations.center,
            true_place_index=endpoint_place_index[1::2][is_transition],
        )
        return cases, predict_trip_destinations(self.model, current, progress)


class VisitCaseGenerator:
    """A source of test cases from visits: each visit is predicted at the start of the previous one.

    The attributes are those of `TripCaseGenerator`, with visits in place of stays.
    """

    def __init__(
        self, visits: Visits, choices: PlaceChoices, train_fraction: float, split_method: str
    ) -> None:
        self.visits = visits
        self.model = NextVisitModel(**asdict(choices))
        self.object_index = visits.object_index
        is_first_visit = mark_run_starts(visits.object_index)
        self.case_start_time = np.where(is_first_visit, np.nan, np.roll(visits.start, 1))
        self.split = TrainTestSplit.from_start_times(
            visits.object_ids[is_first_visit],
            self.object_index[~is_first_visit],
            self.case_start_time[~is_first_visit],
            train_fraction,
            split_method,
        )

    def predict_cases(
        self,
        visit_index: IndexArray,
        seen_fractions: list[float],
        cutoff_time: float,
        progress: ProgressCallback,
    ) -> tuple[NextPlaceCases, NextPlacePrediction]:
        """Predict the visits at `visit_index`, and return the ground truth and the prediction.

        `seen_fractions` and `cutoff_time` are unused. They match the interface of
        `TripCaseGenerator`.
        """
        true_visits = self.visits.select(visit_index)
        query_time = self.case_start_time[visit_index]
        stay_history = self.model.stay_history
        true_position = true_visits.points
        if true_position is None:
            true_position = np.full((len(visit_index), 3), np.nan)
        cases = NextPlaceCases(
            object_index=self.object_index[visit_index],
            query_time=query_time,
            arrival_time=true_visits.start,
            true_position=true_position,
            true_place_index=find_label_indices(stay_history.places.labels, true_visits.place_ids),
        )
        resume_time = stay_history.get_resume_times(true_visits.object_ids)
        prediction = self.model.predict_after_visits(
            self.visits, visit_index - 1, resume_time, query_time, top=1, progress=progress
        )
        return cases, prediction
