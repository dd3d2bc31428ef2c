"""The features with which the conditional logit of the method "auto" scores the next places.

Each feature is registered under its name in the manual, with the prior weight of each of its
columns. A feature of the candidates has shape (n_queries, MAX_CANDIDATE_PLACES), and a feature of
the queries has shape (n_queries,); several columns lie along an additional last axis.

A *move* is a past transition from the origin of the current trip to the candidate. A *visit* is a
past transition from any origin to the candidate.

A query is a request to predict one object's next place at one time. A transition is an object's
arrival at a place (the destination) from its previous place (the origin). The fleet is all objects
in the training data. The candidates are the places that are scored individually for a query, and
`CandidatePlaces` sums weights of past transitions for each of them. In `Transitions`, `group_index`
is the query. The cutoff time of a query hides all later transitions from it, so that training never
sees the future. The place size is the distance that an object must travel to have left a place.
`trip_start_weight` is 1 at the departure, and decays with the distance traveled. A trip match is a
past trip that crossed the same grid cells as the current trip, in a similar direction. Its
`recent_similarity` covers the last few cells and its `overall_similarity` a longer stretch, both
from 0 to 1.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...arrays.operations import divide_or_fill, dot, norm, normalize_vectors
from ...arrays.types import BoolArray, FloatArray
from ...places.place_sets import NO_PLACE_INDEX
from ...stats.conditional_logit import FeatureRegistry
from ...timestamps.time_zones import DAY_S, HOUR_S
from .query_context import EXACT_MATCH_WEIGHT, MAX_CANDIDATE_PLACES, CandidatePlaces
from .transitions import Transitions, compute_periodic_kernel

_WEEK_S = 7 * DAY_S
_MONTH_S = 30 * DAY_S
_DECAY_PER_TRANSITION = 0.75
"""The weight of a transition relative to the next later one."""
_TIME_OF_DAY_BANDWIDTH_S = 1.5 * HOUR_S
"""The difference in time of day at which the weight of a transition falls to 1/e."""
_TIME_OF_WEEK_BANDWIDTH_S = 6 * HOUR_S
"""The difference in time of the week at which the weight of a transition falls to 1/e."""
_OBJECT_VISIT_DECAY_TIMES_S = (3 * HOUR_S, DAY_S, _WEEK_S, _MONTH_S)
"""The time constants of the exponential decay of the object's visits, one for each column."""
_FLEET_VISIT_WINDOWS_S = (4 * HOUR_S, 4 * DAY_S)
"""The windows in which the fleet's visits are counted, one for each column."""
_UPCOMING_ARRIVAL_DECAY_S = 3 * HOUR_S
"""The time constant with which an arrival's weight decays as its time of day lies further ahead."""
_TYPICAL_WEIGHT = 1 / 3
"""The typical weight of a transition. Dividing by it puts weighted counts on the scale of counts."""
_HEADING_WINDOW_FRACTION = 0.2
"""The final fraction of the trip's elapsed time over which the heading is measured."""
_SLOWNESS_RATE = 3
"""Slowness is 1/e at the trip's mean speed divided by this value."""
_MATCH_AGE_EXPONENT = 0.7
"""The weight of a matching trip is divided by (1 + its age in hours) to this power."""
_SAME_OBJECT_MATCH_WEIGHT = 3
"""The weight of a matching trip of the same object, relative to that of another object."""
_MATCH_WEIGHT_SMOOTHING = 0.003
"""Added to the total weight of the matching trips, so that weak matches give small fractions."""
_MATCH_FRACTION_SCALE = 0.01
"""The fraction of the total weight below which a candidate's matches have little effect."""

PLACE_HISTORY_FEATURES: FeatureRegistry[CandidatePlaces] = FeatureRegistry()
"""Features of the candidates from the history.

Each enters the model twice: as it is, and multiplied by `CandidatePlaces.trip_start_weight`.
"""
PLACE_MOTION_FEATURES: FeatureRegistry[CandidatePlaces] = FeatureRegistry()
"""Features of the candidates from the path of the current trip."""
OTHER_PLACE_FEATURES: FeatureRegistry[CandidatePlaces] = FeatureRegistry()
"""Features of the queries, for the alternatives "any other known place" and "a new place".

The two alternatives have separate weights.
"""
_DWELL_SIMILARITY_RATE = 2
"""The weight of a move is `exp(-rate * r**2)`, where `r` is the log ratio of the dwell times."""
_PROXIMITY_RATE = 2
"""Proximity is 1/e at the place size divided by this value."""
_PRIOR_FIRST_VISIT_COUNT = 0.5
"""The pseudocount that is added to an object's number of first visits."""
_PRIOR_TRANSITION_COUNT = 2
"""The pseudocount that is added to its number of transitions."""


class AlternativeFeatures(NamedTuple):
    """The input of the conditional logit.

    The alternatives of a query are its candidates, then any other known place, then a new place.
    """

    features: FloatArray
    """Shape (n_queries, MAX_CANDIDATE_PLACES + 2, n_features)."""
    is_available: BoolArray
    """Shape (n_queries, MAX_CANDIDATE_PLACES + 2): whether the alternative exists for the query."""


def _stack_log_count_and_fraction(counts: FloatArray) -> FloatArray:
    """Return two columns: log(1 + count), and the count over 1 + the total of its query."""
    return np.stack([np.log1p(counts), counts / (counts.sum(axis=1, keepdims=True) + 1)], axis=-1)


def _log_scale_weighted_counts(weighted_counts: FloatArray) -> FloatArray:
    """Return log(1 + count) for sums of weights that are typically below 1."""
    return np.log1p(weighted_counts / _TYPICAL_WEIGHT)


def _compute_time_of_day_weights(
    candidates: CandidatePlaces, transitions: Transitions
) -> FloatArray:
    """Return how close in time of day each transition's departure is to that of its query."""
    lag_s = transitions.departure_time - candidates.queries.departure_time[transitions.group_index]
    return compute_periodic_kernel(lag_s, DAY_S, _TIME_OF_DAY_BANDWIDTH_S)


def _compute_age_weights(
    candidates: CandidatePlaces, transitions: Transitions, decay_time_s: float
) -> FloatArray:
    """Return weights that decay exponentially with the time since each transition's arrival."""
    age_s = candidates.queries.query_time[transitions.group_index] - transitions.arrival_time
    return np.exp(-np.maximum(age_s, 0) / decay_time_s)


def _compute_recency_weights(
    transitions: Transitions, is_counted: BoolArray | FloatArray
) -> FloatArray:
    """Return weights that decay with the number of later transitions that have `is_counted`."""
    return transitions.compute_decay_weights(is_counted, _DECAY_PER_TRANSITION)


@PLACE_HISTORY_FEATURES.register_feature("own_moves", 0.8, 0.5)
def _count_object_moves(candidates: CandidatePlaces) -> FloatArray:
    """Return the log count and the fraction of the object's moves."""
    return _stack_log_count_and_fraction(
        candidates.sum_object_transitions(candidates.context.is_from_current_origin)
    )


@PLACE_HISTORY_FEATURES.register_feature("fleet_moves", 0.4, 0.5)
def _count_fleet_moves(candidates: CandidatePlaces) -> FloatArray:
    """Return the log count and the fraction of the fleet's moves, which also serve a new object."""
    return _stack_log_count_and_fraction(candidates.sum_fleet_transitions())


@PLACE_HISTORY_FEATURES.register_feature("own_second_order", 0.8, 1)
def _count_second_order_moves(candidates: CandidatePlaces) -> FloatArray:
    """Return the log count and the fraction of the object's moves after the same previous place.

    This second-order Markov feature distinguishes the two directions of a ferry line.
    """
    context = candidates.context
    transitions = context.object_transitions
    previous_place_index = candidates.queries.last_transition.origin_index[transitions.group_index]
    has_same_previous_place = (transitions.previous_origin_index == previous_place_index) & (
        transitions.previous_origin_index != NO_PLACE_INDEX
    )
    return _stack_log_count_and_fraction(
        candidates.sum_object_transitions(context.is_from_current_origin & has_same_previous_place)
    )


@PLACE_HISTORY_FEATURES.register_feature("own_visits", 0.2, 0.5)
def _count_object_visits(candidates: CandidatePlaces) -> FloatArray:
    """Return the log count of the object's visits, and whether it has any."""
    counts = candidates.sum_object_transitions()
    return np.stack([np.log1p(counts), counts > 0], axis=-1)


@PLACE_HISTORY_FEATURES.register_feature("own_moves_lately", 0.5)
def _count_recent_object_moves(candidates: CandidatePlaces) -> FloatArray:
    """Return the object's moves weighted by recency, as a truck serves one site for a period."""
    context = candidates.context
    weights = _compute_recency_weights(context.object_transitions, context.is_from_current_origin)
    return _log_scale_weighted_counts(candidates.sum_object_transitions(weights))


@PLACE_HISTORY_FEATURES.register_feature("own_visits_lately", 0.3)
def _count_recent_object_visits(candidates: CandidatePlaces) -> FloatArray:
    """Return the object's visits weighted by recency."""
    transitions = candidates.context.object_transitions
    weights = _compute_recency_weights(transitions, np.ones(len(transitions)))
    return _log_scale_weighted_counts(candidates.sum_object_transitions(weights))


@PLACE_HISTORY_FEATURES.register_feature("own_visits_by_age", 0, 0, 0, 0)
def _count_object_visits_by_age(candidates: CandidatePlaces) -> FloatArray:
    """Return the object's visits weighted by their age, for several time constants.

    A visit of this morning may make a place less likely, and one of last week more likely.
    """
    transitions = candidates.context.object_transitions
    weighted_counts = [
        candidates.sum_object_transitions(
            _compute_age_weights(candidates, transitions, decay_time_s)
        )
        for decay_time_s in _OBJECT_VISIT_DECAY_TIMES_S
    ]
    return _log_scale_weighted_counts(np.dstack(weighted_counts))


@PLACE_HISTORY_FEATURES.register_feature("fleet_visits_lately", 0, 0)
def _count_recent_fleet_visits(candidates: CandidatePlaces) -> FloatArray:
    """Return the log count of the fleet's visits in each recent window, which marks busy places."""
    queries = candidates.queries
    by_destination = candidates.stay_history.transitions_by_destination
    window_end_time = np.minimum(queries.cutoff_time, queries.query_time)[:, None, None]
    place_index = candidates.place_index[..., None]
    stop = by_destination.search_sorted(place_index, queries.cutoff_time[:, None, None])
    start = by_destination.search_sorted(place_index, window_end_time - _FLEET_VISIT_WINDOWS_S)
    return np.log1p(stop - start)


@PLACE_HISTORY_FEATURES.register_feature("fleet_moves_lately", 0.3)
def _count_recent_fleet_moves(candidates: CandidatePlaces) -> FloatArray:
    """Return the fleet's moves weighted by recency, as a fleet often works on the same job."""
    moves = candidates.context.fleet_transitions
    weights = _compute_recency_weights(moves, np.ones(len(moves)))
    return _log_scale_weighted_counts(candidates.sum_fleet_transitions(weights))


@PLACE_HISTORY_FEATURES.register_feature("time_since_a_visit", -0.1)
def _compute_time_since_last_visit(candidates: CandidatePlaces) -> FloatArray:
    """Return log(1 + hours since any object's last visit), which marks places no longer in use."""
    queries = candidates.queries
    by_destination = candidates.stay_history.transitions_by_destination
    stop = by_destination.search_sorted(candidates.place_index, queries.cutoff_time[:, None])
    last_visit_index = by_destination.sort_order[stop - 1]
    last_visit_time = candidates.stay_history.transitions.arrival_time[last_visit_index]
    return np.log1p(np.abs(queries.query_time[:, None] - last_visit_time) / HOUR_S)


@PLACE_HISTORY_FEATURES.register_feature("own_moves_at_this_hour", 0.3)
def _count_object_moves_at_time_of_day(candidates: CandidatePlaces) -> FloatArray:
    """Return the object's moves at a similar time of day, which capture timetables and commutes."""
    context = candidates.context
    weights = _compute_time_of_day_weights(candidates, context.object_transitions)
    return _log_scale_weighted_counts(
        candidates.sum_object_transitions(context.is_from_current_origin * weights)
    )


@PLACE_HISTORY_FEATURES.register_feature("fleet_moves_at_this_hour", 0.1)
def _count_fleet_moves_at_time_of_day(candidates: CandidatePlaces) -> FloatArray:
    """Return the fleet's moves at a similar time of day, which capture work shifts."""
    weights = _compute_time_of_day_weights(candidates, candidates.context.fleet_transitions)
    return _log_scale_weighted_counts(candidates.sum_fleet_transitions(weights))


@PLACE_HISTORY_FEATURES.register_feature("own_visits_at_this_hour", 0.1)
def _count_object_visits_at_time_of_day(candidates: CandidatePlaces) -> FloatArray:
    """Return the object's visits at a similar time of day, such as going home in the evening."""
    weights = _compute_time_of_day_weights(candidates, candidates.context.object_transitions)
    return _log_scale_weighted_counts(candidates.sum_object_transitions(weights))


@PLACE_HISTORY_FEATURES.register_feature("own_timetable", 0, 0, 0, 0)
def _count_scheduled_object_transitions(candidates: CandidatePlaces) -> FloatArray:
    """Return four weighted counts of the object's transitions that fit a timetable.

    They are its visits and its moves at a similar time of the week, and its visits and its moves at
    a similar time of day within about a month.
    """
    transitions = candidates.context.object_transitions
    is_move = candidates.context.is_from_current_origin
    lag_s = transitions.departure_time - candidates.queries.departure_time[transitions.group_index]
    weekly_weight = compute_periodic_kernel(lag_s, _WEEK_S, _TIME_OF_WEEK_BANDWIDTH_S)
    daily_weight = _compute_time_of_day_weights(candidates, transitions)
    daily_weight *= _compute_age_weights(candidates, transitions, _MONTH_S)
    column_weights = (weekly_weight, weekly_weight * is_move, daily_weight, daily_weight * is_move)
    return _log_scale_weighted_counts(
        np.dstack([candidates.sum_object_transitions(weights) for weights in column_weights])
    )


@PLACE_HISTORY_FEATURES.register_feature("own_arrivals_soon", 0)
def _count_upcoming_object_arrivals(candidates: CandidatePlaces) -> FloatArray:
    """Return the object's visits whose time of day is in the hours after the query time."""
    transitions = candidates.context.object_transitions
    query_time = candidates.queries.query_time[transitions.group_index]
    lead_time_s = (transitions.arrival_time - query_time) % DAY_S
    return _log_scale_weighted_counts(
        candidates.sum_object_transitions(np.exp(-lead_time_s / _UPCOMING_ARRIVAL_DECAY_S))
    )


@PLACE_HISTORY_FEATURES.register_feature("time_on_the_way", 0, 0)
def _count_fleet_moves_by_travel_time(candidates: CandidatePlaces) -> FloatArray:
    """Return the fleet's moves that took longer than the current trip so far, and those that took less.

    A longer move has full weight if it took at most twice the elapsed time.
    """
    queries = candidates.queries
    moves = candidates.context.fleet_transitions
    elapsed_s = np.maximum(queries.query_time - queries.departure_time, 0)[moves.group_index]
    travel_s = moves.arrival_time - moves.departure_time
    longer_weight = (travel_s > elapsed_s) * np.minimum(2 * divide_or_fill(elapsed_s, travel_s), 1)
    longer_counts = candidates.sum_fleet_transitions(longer_weight)
    shorter_counts = candidates.sum_fleet_transitions(travel_s < elapsed_s)
    return _log_scale_weighted_counts(np.dstack([longer_counts, shorter_counts]))


@PLACE_HISTORY_FEATURES.register_feature("moves_after_a_like_rest", 0.1)
def _count_fleet_moves_after_similar_dwell(candidates: CandidatePlaces) -> FloatArray:
    """Return the fleet's moves after a similar dwell time at the origin.

    A short stop and an overnight stay are followed by different places.
    """
    queries = candidates.queries
    moves = candidates.context.fleet_transitions
    dwell_s = np.maximum(queries.departure_time - queries.last_transition.arrival_time, 0)
    log_ratio = np.log1p(moves.origin_dwell_s) - np.log1p(dwell_s[moves.group_index])
    return _log_scale_weighted_counts(
        candidates.sum_fleet_transitions(np.exp(-_DWELL_SIMILARITY_RATE * log_ratio**2))
    )


@PLACE_HISTORY_FEATURES.register_feature("is_a_recent_place", -1, 0.5, 0)
def _is_recent_place(candidates: CandidatePlaces) -> BoolArray:
    """Return whether the candidate is the origin, the place before it, or the place before that.

    Few trips end at their origin, but many return to one of the two earlier places.
    """
    transition = candidates.queries.last_transition
    recent_place_index = np.stack(
        [transition.destination_index, transition.origin_index, transition.previous_origin_index],
        axis=-1,
    )
    return candidates.place_index[..., None] == recent_place_index[:, None]


@PLACE_HISTORY_FEATURES.register_feature("distance_from_the_origin", -0.3)
def _compute_distance_from_origin(candidates: CandidatePlaces) -> FloatArray:
    """Return the log distance from the origin, because short trips are more common."""
    return candidates.log_scale_distance(candidates.distance_from_origin_m)


@PLACE_MOTION_FEATURES.register_feature("distance", -0.5)
def _compute_remaining_distance(candidates: CandidatePlaces) -> FloatArray:
    """Return the log distance from the last fix, because near places are more likely."""
    return candidates.log_scale_distance(candidates.distance_m)


@PLACE_MOTION_FEATURES.register_feature("more_to_go_than_gone", 0)
def _compute_excess_remaining_distance(candidates: CandidatePlaces) -> FloatArray:
    """Return the amount by which the log remaining distance exceeds the log traveled distance.

    At a random time during a trip, the two distances are about equal.
    """
    log_remaining = candidates.log_scale_distance(candidates.distance_m)
    log_traveled = candidates.log_scale_distance(candidates.queries.traveled_distance_m[:, None])
    return np.maximum(log_remaining - log_traveled, 0)


@PLACE_MOTION_FEATURES.register_feature("approach", 1.5)
def _compute_approach_ratio(candidates: CandidatePlaces) -> FloatArray:
    """Return the fraction of the traveled distance by which the object has neared the candidate."""
    approach_m = candidates.distance_from_origin_m - candidates.distance_m
    return approach_m / (candidates.queries.traveled_distance_m[:, None] + candidates.place_size_m)


@PLACE_MOTION_FEATURES.register_feature("heading", 0.7)
def _compute_heading_cosine(candidates: CandidatePlaces) -> FloatArray:
    """Return the cosine of the angle between the recent heading and the bearing to the candidate."""
    queries = candidates.queries
    tracks = queries.tracks
    elapsed_s = np.maximum(queries.last_fix_time - queries.departure_time, 0)
    window_start_fix_index = tracks.find_fix_at_or_before(
        tracks.track[queries.last_fix_index],
        queries.last_fix_time - _HEADING_WINDOW_FRACTION * elapsed_s,
    )
    heading = normalize_vectors(queries.current_position - tracks.points[window_start_fix_index])
    bearing = normalize_vectors(candidates.center - queries.current_position[:, None])
    return dot(heading[:, None], bearing)


@PLACE_MOTION_FEATURES.register_feature("pulling_in", 0, 0)
def _compute_arrival_indicators(candidates: CandidatePlaces) -> FloatArray:
    """Return the proximity to the candidate, and its product with the slowness of the last step.

    Both range from 0 to 1. Proximity is suppressed at the start of the trip.
    """
    queries = candidates.queries
    tracks = queries.tracks
    previous_fix_index = np.maximum(queries.last_fix_index - 1, queries.departure_fix_index)
    speed_mps = divide_or_fill(
        norm(queries.current_position - tracks.points[previous_fix_index]),
        queries.last_fix_time - tracks.time[previous_fix_index],
    )
    mean_speed_mps = divide_or_fill(
        queries.traveled_distance_m, queries.last_fix_time - queries.departure_time
    )
    slowness = np.exp(-_SLOWNESS_RATE * divide_or_fill(speed_mps, mean_speed_mps))
    proximity = np.exp(-_PROXIMITY_RATE * candidates.distance_m / candidates.place_size_m)
    proximity *= 1 - candidates.trip_start_weight[:, None]
    return np.dstack([proximity, proximity * slowness[:, None]])


@PLACE_MOTION_FEATURES.register_feature("trail_lately", 0.5, 0.5)
def _count_recent_path_matches(candidates: CandidatePlaces) -> FloatArray:
    """Return the log count and the fraction of past trips that match the last few cells."""
    weights = candidates.context.trip_matches.recent_similarity**3
    return _stack_log_count_and_fraction(EXACT_MATCH_WEIGHT * candidates.sum_trip_matches(weights))


@PLACE_MOTION_FEATURES.register_feature("trail_overall", 0.4)
def _compute_overall_match_fraction(candidates: CandidatePlaces) -> FloatArray:
    """Return the log fraction of the past trips along the whole path that ended at the candidate.

    Recent trips and those of the same object have more weight.
    """
    queries = candidates.queries
    stays = candidates.stay_history.stays
    matches = candidates.context.trip_matches
    stay_index = candidates.context.match_stay_index
    age_h = np.abs(queries.query_time[matches.query_index] - stays.start_time[stay_index]) / HOUR_S
    is_same_object = stays.object_index[stay_index] == queries.object_index[matches.query_index]
    weight = candidates.sum_trip_matches(
        (matches.overall_similarity * matches.recent_similarity) ** 2
        * np.where(is_same_object, _SAME_OBJECT_MATCH_WEIGHT, 1)
        / (1 + age_h) ** _MATCH_AGE_EXPONENT
    )
    fraction = weight / (weight.sum(axis=1, keepdims=True) + _MATCH_WEIGHT_SMOOTHING)
    return np.log1p(fraction / _MATCH_FRACTION_SCALE)


@OTHER_PLACE_FEATURES.register_feature("bias", 0)
def _get_intercept(candidates: CandidatePlaces) -> float:
    """Return 1. Its weight learns how often trips end at none of the candidates."""
    return 1


@OTHER_PLACE_FEATURES.register_feature("own_novelty", 0.5)
def _compute_exploration_rate(candidates: CandidatePlaces) -> FloatArray:
    """Return the log of the smoothed fraction of the object's transitions that were first visits."""
    transitions = candidates.context.object_transitions
    n_queries = len(candidates.place_index)
    n_places = len(candidates.stay_history.places)
    pair_keys = np.unique(transitions.group_index * n_places + transitions.destination_index)
    n_distinct_places = np.bincount(pair_keys // n_places, minlength=n_queries)
    n_transitions = np.bincount(transitions.group_index, minlength=n_queries)
    return np.log(
        (n_distinct_places + _PRIOR_FIRST_VISIT_COUNT) / (n_transitions + _PRIOR_TRANSITION_COUNT)
    )


@OTHER_PLACE_FEATURES.register_feature("way_gone", -0.3, 0)
def _compute_trip_progress(candidates: CandidatePlaces) -> FloatArray:
    """Return the log traveled distance and `trip_start_weight`.

    They offset the motion features, which grow with the traveled distance for all candidates.
    """
    log_traveled = candidates.log_scale_distance(candidates.queries.traveled_distance_m[:, None])
    return np.column_stack([log_traveled, candidates.trip_start_weight])


def get_prior_weights() -> FloatArray:
    """Return the prior weight of each column of `compute_alternative_features`."""
    return np.concatenate(
        [
            PLACE_HISTORY_FEATURES.prior_weights,
            0 * PLACE_HISTORY_FEATURES.prior_weights,  # their products with `trip_start_weight`
            PLACE_MOTION_FEATURES.prior_weights,
            OTHER_PLACE_FEATURES.prior_weights,
            OTHER_PLACE_FEATURES.prior_weights,
        ]
    )


def compute_alternative_features(candidates: CandidatePlaces) -> AlternativeFeatures:
    """Return the features of all alternatives of each query, and which of them are available.

    The candidates, the other known places and the new place each have a separate block of columns,
    and are zero in the other blocks.
    """
    n_queries = len(candidates.place_index)
    shape = candidates.place_index.shape
    history_features = PLACE_HISTORY_FEATURES.compute_features(candidates, shape)
    query_features = OTHER_PLACE_FEATURES.compute_features(candidates, (n_queries,))
    candidate_features = np.dstack(
        [
            history_features,
            history_features * candidates.trip_start_weight[:, None, None].astype(np.float32),
            PLACE_MOTION_FEATURES.compute_features(candidates, shape),
        ]
    )
    other_place_column = candidate_features.shape[2]
    new_place_column = other_place_column + query_features.shape[1]
    n_columns = new_place_column + query_features.shape[1]
    features = np.zeros((n_queries, MAX_CANDIDATE_PLACES + 2, n_columns), dtype=np.float32)
    features[:, :MAX_CANDIDATE_PLACES, :other_place_column] = candidate_features
    features[:, -2, other_place_column:new_place_column] = query_features
    features[:, -1, new_place_column:] = query_features

    is_candidate = candidates.place_index != NO_PLACE_INDEX
    n_known_places = candidates.stay_history.first_visit_times.searchsorted(
        candidates.queries.cutoff_time
    )
    has_other_places = n_known_places > is_candidate.sum(axis=1)
    is_available = np.column_stack([is_candidate, has_other_places, np.ones(n_queries, dtype=bool)])
    return AlternativeFeatures(features, is_available)
