"""The history that is relevant to a batch of queries, and the candidate places of each query.

A query is a request to predict one object's next place at one time. A transition is an object's
arrival at a place (the destination) from its previous place (the origin). In `Transitions` that
were selected for queries, `group_index` is the query. The fleet is all objects in the training
data. A `StayHistory` holds the stays, places and transitions of the training data. The cutoff time
of a query hides all later transitions from it, so that training never sees the future. A trip match
is a past trip that crossed the same grid cells as the current trip, in a similar direction. Its
`recent_similarity` covers the last few cells and its `overall_similarity` a longer stretch, both
from 0 to 1. A stay's serial number is its number in order of insertion, which never changes, and it
also identifies the trip that ended at that stay. The place size is the distance that an object must
travel to have left a place. `NO_PLACE_INDEX` (-1) stands for a position outside all known places.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...arrays.operations import enumerate_within_runs, norm
from ...arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ...places.place_sets import NO_PLACE_INDEX
from .queries import Queries
from .stay_history import StayHistory
from .transitions import Transitions
from .trip_cell_index import TripMatches

QUERY_BATCH_SIZE = 250
"""The number of queries in a batch, small enough for its arrays to fit in the CPU cache."""
MAX_CANDIDATE_PLACES = 40
"""The number of places that are scored individually for each query."""
EXACT_MATCH_WEIGHT = 10
"""A past trip along exactly the same path as the current one counts as this many transitions."""
_MAX_OBJECT_TRANSITIONS = 400
"""The number of the object's latest transitions to use. Older ones add little, as routines change."""
_MAX_FLEET_TRANSITIONS = 300
"""The number of the fleet's latest transitions from the origin to use, for the same reason."""
_N_NEAREST_PLACES = 24
"""The number of places that are considered as candidates only for being near the object."""


class QueryContext:
    """The past transitions and trips that are relevant to some queries, each selected on first use.

    Parameters
    ----------
    stay_history : StayHistory
        The history to select from.
    queries : Queries
        One batch of queries.
    """

    def __init__(self, stay_history: StayHistory, queries: Queries) -> None:
        self.stay_history = stay_history
        self.queries = queries

    @cached_property
    def object_transitions(self) -> Transitions:
        """The latest transitions of each query's object, from any origin, grouped by query."""
        return self.queries.select_object_transitions(_MAX_OBJECT_TRANSITIONS)

    @cached_property
    def is_from_current_origin(self) -> BoolArray:
        """For each of `object_transitions`, whether its origin is that of the current trip."""
        return self.queries.mark_from_current_origin(self.object_transitions)

    @cached_property
    def fleet_transitions(self) -> Transitions:
        """The latest transitions of all objects from each query's origin, grouped by query."""
        return self.queries.select_fleet_transitions(self.stay_history, _MAX_FLEET_TRANSITIONS)

    @cached_property
    def trip_matches(self) -> TripMatches:
        """The past trips that share grid cells with each query's current trip."""
        history = self.stay_history
        queries = self.queries
        n_visible_stays = np.full(len(queries), len(history.stays))
        if np.isfinite(queries.cutoff_time).any() and not history.is_from_visits:
            start_time_by_serial = history.stays.start_time[history.stay_index_by_serial]
            n_visible_stays = start_time_by_serial.searchsorted(queries.cutoff_time)
        return history.trip_cell_index.find_matching_trips(
            queries.interpolate_past_positions(history.trip_cell_index.lookback_distances_m),
            n_visible_stays,
        )

    @cached_property
    def match_stay_index(self) -> IndexArray:
        """For each of `trip_matches`, the index of the stay at which the past trip ended."""
        return self.stay_history.stay_index_by_serial[self.trip_matches.serial_number]

    def is_known_place(self, query_index: IndexArray, place_index: IndexArray) -> BoolArray:
        """Return, for each pair, whether any object visited the place before the query's cutoff."""
        by_destination = self.stay_history.transitions_by_destination
        stop = by_destination.search_sorted(place_index, self.queries.cutoff_time[query_index])
        return stop > by_destination.search_sorted(place_index, -np.inf)


class CandidatePlaces:
    """The `MAX_CANDIDATE_PLACES` most plausible next places of each query in `context`.

    The pool of a query consists of the destinations of its object transitions, fleet transitions
    and trip matches, and the nearest places. A heuristic score selects the candidates from it.
    Arrays have shape (n_queries, MAX_CANDIDATE_PLACES) unless stated otherwise.

    Attributes
    ----------
    place_index : array
        The candidates in order of descending heuristic score, padded with `NO_PLACE_INDEX`.
    place_size_m : array of shape (n_queries, 1)
        The place size of each query's object, which is the unit of distance in the features.
    """

    def __init__(self, context: QueryContext) -> None:
        self.context = context
        self.stay_history = context.stay_history
        self.queries = context.queries
        self.place_size_m = self.queries.last_transition.place_size_m[:, None]
        history = self.stay_history
        n_queries = len(self.queries)
        n_places = len(history.places)
        nearest_place_index = np.zeros((n_queries, 0), dtype=np.int64)
        if history.place_positions is not None:
            neighbor_ranks = np.arange(min(_N_NEAREST_PLACES, n_places)) + 1
            _, nearest_place_index = history.center_kdtree.query(
                self.queries.current_position, neighbor_ranks
            )

        # Find the distinct (query, place) pairs, and the pair of each transition and trip match.
        keys_by_source = [
            context.object_transitions.group_index * n_places
            + context.object_transitions.destination_index,
            context.fleet_transitions.group_index * n_places
            + context.fleet_transitions.destination_index,
            context.trip_matches.query_index * n_places
            + history.place_index[context.match_stay_index],
            (np.arange(n_queries)[:, None] * n_places + nearest_place_index).ravel(),
        ]
        pair_keys, pair_index = np.unique(np.concatenate(keys_by_source), return_inverse=True)
        object_pair_index, fleet_pair_index, match_pair_index, _ = np.split(
            pair_index, np.cumsum([len(keys) for keys in keys_by_source[:-1]])
        )
        query_index, place_index = np.divmod(pair_keys, n_places)
        n_pairs = len(pair_keys)

        # The heuristic score is a weighted sum of log counts, minus the log distance.
        distance_m = norm(
            history.place_centers[place_index] - self.queries.current_position[query_index]
        )
        score = -np.log1p(distance_m / self.place_size_m[query_index, 0])
        match_weight = EXACT_MATCH_WEIGHT * context.trip_matches.overall_similarity**3
        # Each term has a coefficient, the pair of each row, and the row weights (None for 1).
        score_terms = (
            (1.0, object_pair_index, None),
            (2.0, object_pair_index, context.is_from_current_origin),
            (1.0, fleet_pair_index, None),
            (2.0, match_pair_index, match_weight),
        )
        for coefficient, term_pair_index, weights in score_terms:
            score += coefficient * np.log1p(np.bincount(term_pair_index, weights, n_pairs))

        # Keep the best pairs of each query, among the places that had been visited by its cutoff.
        is_visited_by_object = np.bincount(object_pair_index, minlength=n_pairs) > 0
        is_known = context.is_known_place(query_index, place_index) | is_visited_by_object
        selected_index = np.flatnonzero(is_known)
        selected_index = selected_index[
            np.lexsort((-score[selected_index], query_index[selected_index]))
        ]
        rank = enumerate_within_runs(query_index[selected_index])
        is_candidate = rank < MAX_CANDIDATE_PLACES
        selected_index = selected_index[is_candidate]
        rank = rank[is_candidate]
        self.place_index = np.full((n_queries, MAX_CANDIDATE_PLACES), NO_PLACE_INDEX)
        self.place_index[query_index[selected_index], rank] = place_index[selected_index]

        # A bin is a flat index into `place_index`. One extra bin collects the unselected pairs.
        bin_index = np.full(n_pairs, self.place_index.size)
        bin_index[selected_index] = query_index[selected_index] * MAX_CANDIDATE_PLACES + rank
        self._object_bin_index = bin_index[object_pair_index]
        self._fleet_bin_index = bin_index[fleet_pair_index]
        self._match_bin_index = bin_index[match_pair_index]

    def log_scale_distance(self, distance_m: FloatArray) -> FloatArray:
        """Return `log(1 + distance_m / place_size_m)`, which compresses long distances."""
        return np.log1p(distance_m / self.place_size_m)

    def _sum_by_candidate(
        self, bin_index: IndexArray, weights: FloatArray | BoolArray | None
    ) -> FloatArray:
        """Return the sum of `weights` in each candidate's bin, or the count if `weights` is None."""
        sums = np.bincount(bin_index, weights, self.place_index.size + 1)
        return sums[:-1].reshape(self.place_index.shape).astype(float, copy=False)

    def sum_object_transitions(self, weights: FloatArray | BoolArray | None = None) -> FloatArray:
        """Sum `weights`, one for each of `context.object_transitions`, by destination.

        By default each weight is 1.
        """
        return self._sum_by_candidate(self._object_bin_index, weights)

    def sum_fleet_transitions(self, weights: FloatArray | BoolArray | None = None) -> FloatArray:
        """Sum `weights`, one for each of `context.fleet_transitions`, by destination.

        By default each weight is 1.
        """
        return self._sum_by_candidate(self._fleet_bin_index, weights)

    def sum_trip_matches(self, weights: FloatArray) -> FloatArray:
        """Sum `weights`, one for each of `context.trip_matches`, by destination."""
        return self._sum_by_candidate(self._match_bin_index, weights)

    @cached_property
    def center(self) -> PointArray:
        """Shape (n_queries, MAX_CANDIDATE_PLACES, 3): the center of each candidate."""
        return self.stay_history.place_centers[self.place_index]

    @cached_property
    def distance_m(self) -> FloatArray:
        """The straight-line distance from the last fix to each candidate."""
        return norm(self.center - self.queries.current_position[:, None])

    @cached_property
    def distance_from_origin_m(self) -> FloatArray:
        """The straight-line distance from the departure fix to each candidate."""
        return norm(
            self.center - self.queries.tracks.points[self.queries.departure_fix_index, None]
        )

    @cached_property
    def trip_start_weight(self) -> FloatArray:
        """Shape (n_queries,): 1 at the departure, falling by a factor of e per place size traveled."""
        return np.exp(-self.queries.traveled_distance_m / self.place_size_m[:, 0])
