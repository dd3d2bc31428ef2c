"""Training queries from the latest trips of the history. Each uses only data from before it.

A query is a request to predict one object's next place at one time. A transition is an object's
arrival at a place (the destination) from its previous place (the origin). In
`StayHistory.transitions`, `group_index` is the object. A `StayHistory` holds the stays, places and
transitions of the training data. The cutoff time of a query hides all later transitions from it, so
that training never sees the future. A stay's serial number is its number in order of insertion,
which never changes, and it also identifies the trip that ended at that stay. A `QueryContext` holds
a batch of queries, with the past transitions and trips that are relevant to each. An update adds
new data to a fitted model, and recalibrates it on the new trips. `NO_PLACE_INDEX` (-1) stands for a
position outside all known places.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays.operations import INVERSE_GOLDEN_RATIO
from ...arrays.types import FloatArray, IndexArray
from ...data.labels import find_label_indices
from ...data.tracks import Tracks
from ...places.place_sets import NO_PLACE_INDEX
from ...progress import iter_slices
from ...sampling.defaults import broadcast_to_tracks
from .queries import Queries
from .query_building import find_pace_segment_starts, make_single_fix_tracks
from .query_context import QUERY_BATCH_SIZE, QueryContext
from .stay_history import StayHistory

_MAX_TRAINING_TRIPS = 1500
"""The number of latest trips that a model of tracks is trained on."""
_MAX_TRAINING_VISITS = 5000
"""The number of latest visits that a model of visits is trained on."""
_UPDATE_FRACTION = 0.06
"""An update is recalibrated on at most this fraction of those numbers."""
_N_QUERIES_PER_TRIP = 5
"""The number of queries during each trip, at equal intervals of its duration."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Queries about past trips, in order of arrival time, with the true outcome of each."""

    stay_history: StayHistory
    """The history that contains the trips."""
    queries: Queries
    """The queries. Their cutoff times hide later transitions."""
    target_transition_index: IndexArray
    """Shape (n_queries,): the index in `stay_history.transitions` of the transition to predict."""

    @classmethod
    def from_tracks(
        cls, stay_history: StayHistory, tracks: Tracks, previous_history: StayHistory | None = None
    ) -> TrainingSet:
        """Return a query from each fifth of each latest trip, and one from the stay before it.

        The query from the stay is omitted if its sampled time is after the departure.

        Parameters
        ----------
        stay_history : StayHistory
            The history that supplies the trips.
        tracks : Tracks
            The fixes of those trips, with one track for each object.
        previous_history : StayHistory, optional
            The history before an update. If it is given, only trips that it lacks are used.
        """
        transitions = stay_history.transitions
        trip_index = _find_latest_trips(stay_history, _MAX_TRAINING_TRIPS)
        elapsed_dwell_s = _sample_elapsed_times(transitions.origin_dwell_s[trip_index])
        if previous_history is not None:
            serial_number = stay_history.serial_number[transitions.stay_index[trip_index]]
            new_index = np.flatnonzero(serial_number >= len(previous_history.stays))
            new_index = new_index[-int(_UPDATE_FRACTION * _MAX_TRAINING_TRIPS) :]
            trip_index = trip_index[new_index]
            elapsed_dwell_s = elapsed_dwell_s[new_index]

        # A row for each trip: column 0 is a time during the stay, and the others during the trip.
        departure_time = transitions.departure_time[trip_index, None]
        travel_s = transitions.arrival_time[trip_index, None] - departure_time
        jitter = _make_golden_ratio_sequence(len(trip_index))[:, None]
        trip_fractions = (np.arange(_N_QUERIES_PER_TRIP) + jitter) / _N_QUERIES_PER_TRIP
        moving_times = departure_time + trip_fractions * travel_s
        stationary_time = transitions.arrival_time[trip_index - 1] + elapsed_dwell_s
        # The comparison with -inf is true for every query during a trip.
        is_valid = np.column_stack(
            [stationary_time <= departure_time[:, 0], moving_times > -np.inf]
        )
        row_index, column_index = np.nonzero(is_valid)
        sampled_time = np.column_stack([stationary_time, moving_times])[row_index, column_index]

        target_index = trip_index[row_index]
        object_index = transitions.group_index[target_index]
        track_index = find_label_indices(tracks.object_ids, stay_history.object_ids)[object_index]
        last_fix_index = tracks.find_fix_at_or_before(track_index, sampled_time)
        departure_fix_index = tracks.find_fix_at_or_before(
            track_index, transitions.departure_time[target_index]
        )
        query_time = np.where(column_index > 0, tracks.time[last_fix_index], sampled_time)
        # A stay can be detected only after it has lasted for the minimum duration.
        detection_delay_s = broadcast_to_tracks(stay_history.stay_rule.duration, tracks)
        queries = Queries(
            transitions=transitions,
            first_transition_index=transitions.group_index.searchsorted(object_index),
            stop_transition_index=target_index,
            rests=stay_history.rests,
            last_rest_index=stay_history.rests.find_rest_index(
                transitions.stay_index[target_index] - 1
            ),
            object_index=object_index,
            tracks=tracks,
            departure_fix_index=np.minimum(departure_fix_index, last_fix_index),
            segment_start_fix_index=find_pace_segment_starts(tracks, last_fix_index, stay_history),
            last_fix_index=last_fix_index,
            query_time=query_time,
            is_stationary=last_fix_index <= departure_fix_index,
            cutoff_time=query_time - detection_delay_s[track_index],
        )
        return cls(stay_history, queries, target_index)

    @classmethod
    def from_visits(
        cls, stay_history: StayHistory, previous_history: StayHistory | None = None
    ) -> TrainingSet:
        """Return a query at the start of each latest visit, and one at a later sampled time.

        The second query is omitted if the next visit has started by then. If `previous_history`, the
        history before an update, is given, only as many visits are used as the update added.
        """
        transitions = stay_history.transitions
        trip_index = _find_latest_trips(stay_history, _MAX_TRAINING_VISITS)
        start_time = transitions.arrival_time[trip_index - 1]
        elapsed_s = _sample_elapsed_times(transitions.arrival_time[trip_index] - start_time)
        sampled_times = np.column_stack([start_time, start_time + elapsed_s])
        if previous_history is not None:
            n_new_trips = min(
                stay_history.n_trips - previous_history.n_trips,
                int(_UPDATE_FRACTION * _MAX_TRAINING_VISITS),
            )
            n_old_trips = len(trip_index) - n_new_trips
            trip_index = trip_index[n_old_trips:]
            start_time = start_time[n_old_trips:]
            sampled_times = sampled_times[n_old_trips:]
        # The comparison with -inf is true for every query at the start of a visit.
        is_valid = np.column_stack(
            [start_time > -np.inf, sampled_times[:, 1] < transitions.arrival_time[trip_index]]
        )
        row_index, column_index = np.nonzero(is_valid)
        query_time = sampled_times[row_index, column_index]

        target_index = trip_index[row_index]
        object_index = transitions.group_index[target_index]
        departure_time = transitions.departure_time[target_index]
        # Every visit is a transition, so transitions and stays have the same indices.
        tracks = make_single_fix_tracks(
            stay_history.stays.center[target_index - 1],
            np.minimum(query_time, departure_time),
            object_index,
            stay_history,
        )
        queries = Queries(
            transitions=transitions,
            first_transition_index=transitions.group_index.searchsorted(object_index),
            stop_transition_index=target_index,
            rests=stay_history.rests,
            last_rest_index=stay_history.rests.find_rest_index(
                transitions.stay_index[target_index] - 1
            ),
            object_index=object_index,
            tracks=tracks,
            departure_fix_index=tracks.last_fix_index,
            segment_start_fix_index=tracks.last_fix_index,
            last_fix_index=tracks.last_fix_index,
            query_time=query_time,
            is_stationary=query_time < departure_time,
            cutoff_time=query_time,
        )
        return cls(stay_history, queries, target_index)

    def __len__(self) -> int:
        """Return the number of queries."""
        return len(self.target_transition_index)

    @cached_property
    def context_batches(self) -> list[tuple[slice, QueryContext]]:
        """The slice and the context of each batch of queries, shared by the ranker and ETA model."""
        return [
            (batch, QueryContext(self.stay_history, self.queries.select_rows(batch)))
            for batch in iter_slices(len(self), QUERY_BATCH_SIZE)
        ]

    @property
    def sample_weight(self) -> FloatArray:
        """Shape (n_queries,): the weight of each query in the loss."""
        return compute_recency_weights(len(self))


def compute_recency_weights(n_samples: int) -> FloatArray:
    """Return `n_samples` weights that rise exponentially from 1/e to 1.

    The latest trips get most weight, because they resemble future trips most.
    """
    return np.exp(np.linspace(-1, 0, n_samples))


def _find_latest_trips(stay_history: StayHistory, max_count: int) -> IndexArray:
    """Return the indices of the latest `max_count` transitions with an origin, by arrival time."""
    time_order = np.argsort(stay_history.transitions.arrival_time, kind="stable")
    return time_order[stay_history.transitions.origin_index[time_order] != NO_PLACE_INDEX][
        -max_count:
    ]


def _make_golden_ratio_sequence(length: int) -> FloatArray:
    """Return a deterministic low-discrepancy sequence of `length` values in [0, 1)."""
    return np.arange(length) * INVERSE_GOLDEN_RATIO % 1


def _sample_elapsed_times(durations_s: FloatArray) -> FloatArray:
    """Return, for each of `durations_s`, half of a duration sampled from all of them.

    A fraction of the same duration would leak its end time into the features.
    """
    quantiles = _make_golden_ratio_sequence(len(durations_s))
    return np.sort(durations_s)[(quantiles * len(durations_s)).astype(np.int64)] / 2
