"""The input of all next-place methods: each object's past transitions and its current trip.

A transition is an object's arrival at a place (the destination) from its previous place (the
origin). The fleet is all objects in the training data. A `StayHistory` holds the stays, places and
transitions of the training data. `NO_PLACE_INDEX` (-1) stands for a position outside all known
places. A rest is a run of stays between which the object did not leave.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays.operations import compute_group_index, compute_offsets, concatenate_ranges
from ...arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ...data.tracks import Tracks
from ...places.place_sets import NO_PLACE_INDEX
from .rests import Rests
from .stay_history import StayHistory
from .transitions import Transitions


@dataclass(frozen=True, eq=False)
class Queries:
    """Requests to predict an object's next place at a time. Each array has shape (n_queries,)."""

    transitions: Transitions
    """A table that holds a range of past transitions for each query."""
    first_transition_index: IndexArray
    """The start of the query's range in `transitions`. The range is never empty."""
    stop_transition_index: IndexArray
    """The exclusive end of that range. Its last destination is the origin of the current trip."""
    rests: Rests
    """A table that holds a group of rests for each query."""
    last_rest_index: IndexArray
    """The rest that the object is in or has last left. The earlier rows of its group precede it."""
    object_index: IndexArray
    """The index in `StayHistory.object_ids`, or -1 for an object that is not in the history."""
    tracks: Tracks
    """The tracks that the fix indices refer to."""
    departure_fix_index: IndexArray
    """The fix at which the current trip starts. It is `last_fix_index` for a stationary object."""
    segment_start_fix_index: IndexArray
    """The first fix after the last unknown gap before `last_fix_index`, or else of the track."""
    last_fix_index: IndexArray
    """The latest fix that the query may use."""
    query_time: FloatArray
    """The time of the prediction."""
    is_stationary: BoolArray
    """Whether the object is still at its last place."""
    cutoff_time: FloatArray
    """The fleet's transitions that arrive at this time or later are hidden from the query."""

    def __len__(self) -> int:
        """Return the number of queries."""
        return len(self.first_transition_index)

    def select_rows(self, selection: IndexArray | BoolArray | slice) -> Queries:
        """Return the queries at `selection`. They share their tables and `tracks` with these."""
        return replace(
            self,
            first_transition_index=self.first_transition_index[selection],
            stop_transition_index=self.stop_transition_index[selection],
            last_rest_index=self.last_rest_index[selection],
            object_index=self.object_index[selection],
            departure_fix_index=self.departure_fix_index[selection],
            segment_start_fix_index=self.segment_start_fix_index[selection],
            last_fix_index=self.last_fix_index[selection],
            query_time=self.query_time[selection],
            is_stationary=self.is_stationary[selection],
            cutoff_time=self.cutoff_time[selection],
        )

    @property
    def object_ids(self) -> LabelArray:
        """The id of each query's object."""
        return self.tracks.object_ids[self.tracks.track[self.last_fix_index]]

    @cached_property
    def last_transition(self) -> Transitions:
        """For each query, the transition whose destination is the origin of the current trip."""
        return self.transitions.select_rows(self.stop_transition_index - 1)

    @cached_property
    def departure_time(self) -> FloatArray:
        """The start of the current trip. For a stationary object, the earliest start: `query_time`."""
        return np.where(
            self.is_stationary, self.query_time, self.tracks.time[self.departure_fix_index]
        )

    @cached_property
    def last_fix_time(self) -> FloatArray:
        """The time of each query's last fix."""
        return self.tracks.time[self.last_fix_index]

    @cached_property
    def current_position(self) -> PointArray:
        """Shape (n_queries, 3): the position of each query's last fix."""
        return self.tracks.points[self.last_fix_index]

    @cached_property
    def traveled_distance_m(self) -> FloatArray:
        """The length of the path from the departure to the last fix."""
        return (
            self.tracks.cumulative_distance_m[self.last_fix_index]
            - self.tracks.cumulative_distance_m[self.departure_fix_index]
        )

    def interpolate_past_positions(self, lookback_distances_m: FloatArray) -> PointArray:
        """Return the positions at `lookback_distances_m` along the path before each last fix.

        The result has shape (n_queries, n_distances, 3). A distance that exceeds the length of the
        current trip gives the position of the departure.
        """
        tracks = self.tracks
        track_index = tracks.track[self.last_fix_index, None]
        lookback_m = np.minimum(lookback_distances_m, self.traveled_distance_m[:, None])
        cumulative_distance_m = tracks.cumulative_distance_m[self.last_fix_index, None] - lookback_m
        time = np.minimum(
            tracks.interpolate_time_at_distance(track_index, cumulative_distance_m),
            self.last_fix_time[:, None],
        )
        return tracks.interpolate_points_at_time(track_index, time)

    def select_object_transitions(self, max_count: int) -> Transitions:
        """Return the latest `max_count` transitions of each query's object, grouped by query.

        Those whose destination is `NO_PLACE_INDEX` are then omitted.
        """
        stop = self.stop_transition_index
        start = np.maximum(self.first_transition_index, stop - max_count)
        transitions = replace(
            self.transitions.select_rows(concatenate_ranges(start, stop)),
            group_index=compute_group_index(compute_offsets(stop - start)),
        )
        return transitions.select_rows(transitions.destination_index != NO_PLACE_INDEX)

    def mark_from_current_origin(self, transitions: Transitions) -> BoolArray:
        """Return whether each of `transitions`, grouped by query, has its query's known origin."""
        current_origin = self.last_transition.destination_index[transitions.group_index]
        return (transitions.origin_index == current_origin) & (current_origin != NO_PLACE_INDEX)

    def select_fleet_transitions(self, stay_history: StayHistory, max_count: int) -> Transitions:
        """Return the fleet's latest `max_count` transitions from each origin, grouped by query.

        A query whose origin is `NO_PLACE_INDEX` has none.
        """
        origin_index = self.last_transition.destination_index
        by_origin = stay_history.transitions_by_origin
        stop = by_origin.search_sorted(origin_index, self.cutoff_time)
        start = np.maximum(by_origin.search_sorted(origin_index, -np.inf), stop - max_count)
        start = np.where(origin_index == NO_PLACE_INDEX, stop, start)
        transition_index = by_origin.sort_order[concatenate_ranges(start, stop)]
        return replace(
            stay_history.transitions.select_rows(transition_index),
            group_index=compute_group_index(compute_offsets(stop - start)),
        )
