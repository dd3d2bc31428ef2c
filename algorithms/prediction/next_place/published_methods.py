"""LP-MT (Li, Xia, Liu, Zhang and Yuan 2014), and its baselines PPM-C and first-order Markov.

LP-MT adds a movement tendency to Markov transition probabilities. PPM-C is prediction by partial
matching with escape method C. As published, all three rank only places that the object has visited.

A query is a request to predict one object's next place at one time. A transition is an object's
arrival at a place (the destination) from its previous place (the origin). In `Transitions` that
were selected for queries, `group_index` is the query. The fleet is all objects in the training
data. A `PlaceRanking` has a row for each query and candidate place. A candidate place is
"predicted" if it has followed the current origin before, and otherwise "recommended"; these are the
two lists of LP-MT. The `peak_points` of places are the positions where their stays are densest.
`NO_PLACE_INDEX` (-1) stands for a position outside all known places.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...arrays.operations import (
    compute_offsets,
    divide_or_fill,
    dot,
    mark_run_starts,
    normalize_vectors,
)
from ...arrays.types import IndexArray
from ...places.place_sets import NO_PLACE_INDEX
from .queries import Queries
from .query_context import QueryContext
from .ranking import PlaceRanking
from .stay_history import StayHistory


def compute_object_transition_probabilities(queries: Queries) -> PlaceRanking:
    """Return all places of each query's object, with their first-order Markov probabilities.

    A place's probability is the fraction of the object's transitions from the current origin that
    ended there. The rows are not sorted by score.
    """
    transitions = queries.select_object_transitions(len(queries.transitions))
    is_from_current_origin = queries.mark_from_current_origin(transitions)
    return PlaceRanking.from_weights(
        transitions.group_index, transitions.destination_index, is_from_current_origin
    )


def compute_fleet_transition_probabilities(context: QueryContext) -> PlaceRanking:
    """Return the Markov probabilities of the fleet's transitions, for the baseline "fleet lp-mt".

    The object's other places are included with probability 0. The rows are not sorted by score.
    """
    object_transitions = context.object_transitions
    fleet_transitions = context.fleet_transitions
    return PlaceRanking.from_weights(
        np.append(object_transitions.group_index, fleet_transitions.group_index),
        np.append(object_transitions.destination_index, fleet_transitions.destination_index),
        np.append(np.zeros(len(object_transitions)), np.ones(len(fleet_transitions))),
    )


def rank_by_markov(queries: Queries) -> PlaceRanking:
    """Rank the places that have followed the current origin by their transition probability."""
    ranking = compute_object_transition_probabilities(queries)
    return ranking.select_rows(ranking.is_predicted).sort_by_score()


def rank_by_lp_mt(
    ranking: PlaceRanking,
    stay_history: StayHistory,
    queries: Queries,
    weight_distance: float,
    weight_direction: float,
) -> PlaceRanking:
    """Rank places by LP-MT: the Markov probability Pmar plus the movement tendency Pmov.

    At each entry of the current trip into a grid cell, each place is scored by its proximity and by
    the cosine between the heading and the bearing to it. Pmov is the mean of these scores, in which
    the i-th entry has weight i. Predicted places precede recommended ones, whose Pmar is 0.

    Parameters
    ----------
    ranking : PlaceRanking
        The candidate places, with Pmar as their `probability`.
    stay_history : StayHistory
        Supplies the grid and the positions of the places.
    queries : Queries
        Supplies the current trips.
    weight_distance, weight_direction : float
        The weights of the proximity and of the cosine.
    """
    grid = stay_history.trip_cell_index.grid
    place_points = stay_history.places.peak_points[ranking.place_index]
    tendency = np.zeros(len(ranking))
    for query_index, rows in enumerate(_list_query_slices(ranking, len(queries))):
        if not queries.traveled_distance_m[query_index]:
            continue
        trip_points = queries.tracks.points[
            queries.departure_fix_index[query_index] : queries.last_fix_index[query_index] + 1
        ]
        entry_index = np.flatnonzero(mark_run_starts(grid.find_cells_at_points(trip_points)))[1:]
        entry_points = trip_points[entry_index]
        distance_m = grid.space.distance(entry_points[:, None], place_points[rows])
        min_distance_m = distance_m.min(axis=1, keepdims=True, initial=np.inf)
        max_distance_m = distance_m.max(axis=1, keepdims=True, initial=0)
        proximity = 1 - divide_or_fill(distance_m - min_distance_m, max_distance_m - min_distance_m)
        cosine = dot(
            normalize_vectors(entry_points - trip_points[entry_index - 1])[:, None],
            normalize_vectors(place_points[rows] - entry_points[:, None]),
        )
        entry_weights = np.arange(1, len(entry_index) + 1)
        entry_scores = weight_distance * proximity + weight_direction * cosine
        tendency[rows] = entry_weights @ entry_scores / max(int(entry_weights.sum()), 1)
    ranking = replace(ranking, score=ranking.probability + tendency)
    return ranking.sort_by_score(is_predicted_first=True)


def rank_by_ppm_c(queries: Queries, order: int) -> PlaceRanking:
    """Rank each object's places by PPM-C, with its last `order` places as the context."""
    ranking = compute_object_transition_probabilities(queries)
    probability = np.zeros(len(ranking))
    new_place_probability = np.zeros(len(ranking))
    for query_index, rows in enumerate(_list_query_slices(ranking, len(queries))):
        start = queries.first_transition_index[query_index]
        stop = queries.stop_transition_index[query_index]
        sequence = queries.transitions.destination_index[start:stop]
        context = sequence[len(sequence) - min(order, len(sequence)) :].tolist()
        probability_by_place, new_place_probability[rows] = compute_ppm_c_probabilities(
            sequence[sequence != NO_PLACE_INDEX], context, order
        )
        probability[rows] = [
            probability_by_place[place_index] for place_index in ranking.place_index[rows].tolist()
        ]
    return replace(
        ranking,
        score=probability,
        probability=probability,
        new_place_probability=new_place_probability,
    ).sort_by_score()


def _list_query_slices(ranking: PlaceRanking, n_queries: int) -> list[slice]:
    """Return the slice of the rows of `ranking` for each query."""
    offsets = compute_offsets(np.bincount(ranking.query_index, minlength=n_queries)).tolist()
    return list(map(slice, offsets, offsets[1:]))


def compute_ppm_c_probabilities(
    sequence: IndexArray, context: list[int], order: int
) -> tuple[dict[int, float], float]:
    """Return the PPM-C probabilities of the symbol that follows `context`.

    If a context was followed by n symbols, of which d are distinct, each gets count / (n + d). The
    escape probability d / (n + d) passes to the next shorter context. Symbols that a longer context
    has predicted are excluded from the shorter ones.

    Parameters
    ----------
    sequence : array
        The training sequence of non-negative integers.
    context : list of int
        The latest symbols, with the most recent last.
    order : int
        The maximum number of symbols of `context` to match.

    Returns
    -------
    probabilities : dict
        The probability of each symbol that occurs in `sequence`.
    escape_probability : float
        The probability of any other symbol.

    Examples
    --------
    >>> probabilities, escape = compute_ppm_c_probabilities(np.array([1, 2, 1, 2, 1, 3]), [1], 1)
    >>> {symbol: round(value, 9) for symbol, value in probabilities.items()}, escape
    ({2: 0.4, 3: 0.2, 1: 0.3}, 0.1)
    """
    # Item k holds the indices in `sequence` that are preceded by the last k symbols of `context`.
    matches_by_length = [np.arange(len(sequence))]
    for length in range(1, min(order, len(context)) + 1):
        match_index = matches_by_length[-1][matches_by_length[-1] >= length]
        matches_by_length.append(match_index[sequence[match_index - length] == context[-length]])
    probabilities: dict[int, float] = {}
    escape_probability = 1.0
    for match_index in reversed(matches_by_length):
        histogram = np.bincount(sequence[match_index].astype(np.int64))
        counts = {
            symbol: int(histogram[symbol])
            for symbol in np.flatnonzero(histogram).tolist()
            if symbol not in probabilities
        }
        if counts:
            total = sum(counts.values()) + len(counts)
            for symbol, count in counts.items():
                probabilities[symbol] = escape_probability * count / total
            escape_probability *= len(counts) / total
    return probabilities, escape_probability
