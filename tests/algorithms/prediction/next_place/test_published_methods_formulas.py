"""The published methods LP-MT and PPM-C, compared with their definitions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.square_route import PLACE_A, PLACE_B, PLACE_C, PLACE_D, SQUARE_PLACE_CHOICES
from support.tracks import make_daily_route_rows, make_planar_tracks, make_waypoint_rows
from trackminer.algorithms.arrays.operations import norm
from trackminer.algorithms.prediction.next_place.model import predict_next_places
from trackminer.algorithms.prediction.next_place.published_methods import (
    compute_ppm_c_probabilities,
)

DISTANCE_WEIGHT = 0.3
DIRECTION_WEIGHT = 0.7
CELL_SIZE_M = 200


@pytest.fixture(scope="module")
def tracks():
    """Return an object that has gone from A to B twice and to D once, and is now heading from A to C."""
    visited_places = [PLACE_A, PLACE_B, PLACE_A, PLACE_D, PLACE_A, PLACE_B, PLACE_C]
    return make_planar_tracks(
        make_daily_route_rows("a", visited_places, [0])
        + make_waypoint_rows("a", 60_000, [(*PLACE_A, 1200), (1500, 1500)], interval_s=60)
    )


@pytest.fixture(scope="module")
def lp_mt_prediction(tracks):
    choices = replace(
        SQUARE_PLACE_CHOICES,
        place_method="grid",
        weight_distance=DISTANCE_WEIGHT,
        weight_direction=DIRECTION_WEIGHT,
    )
    return predict_next_places(tracks, method="lp-mt", top=9, choices=choices)


def compute_reference_movement_scores(trip_xy, place_xy):
    """Return the movement tendency Pmov (Li et al. 2014) of the trip `trip_xy` towards each place."""
    cells = [tuple(cell) for cell in np.floor(trip_xy / CELL_SIZE_M)]
    entry_indices = [index for index in range(1, len(cells)) if cells[index] != cells[index - 1]]
    total_weight = sum(range(len(entry_indices) + 1))
    scores = np.zeros(len(place_xy))
    for weight, fix_index in enumerate(entry_indices, 1):
        offset = place_xy - trip_xy[fix_index]
        distance_m = norm(offset)
        step = trip_xy[fix_index] - trip_xy[fix_index - 1]
        proximity = 1 - (distance_m - distance_m.min()) / (distance_m.max() - distance_m.min())
        cosine = offset @ step / distance_m / norm(step)
        scores += weight / total_weight * (DISTANCE_WEIGHT * proximity + DIRECTION_WEIGHT * cosine)
    return scores


def test_lp_mt_score_is_markov_probability_plus_movement_tendency(tracks, lp_mt_prediction):
    history = lp_mt_prediction.stay_history
    ranking = lp_mt_prediction.ranking
    trip_xy = tracks.points[tracks.time >= history.stays.end_time[-1], :2]
    seed_cell_centers = history.places.grid.compute_cell_centers(history.places.seed_cells)

    movement_scores = compute_reference_movement_scores(
        trip_xy, seed_cell_centers[ranking.place_index, :2]
    )

    assert ranking.score == pytest.approx(ranking.probability + movement_scores)


def test_lp_mt_ranks_previous_destinations_first_with_markov_probabilities(lp_mt_prediction):
    ranking = lp_mt_prediction.ranking

    assert ranking.probability == pytest.approx([2 / 3, 1 / 3, 0, 0])
    assert ranking.is_predicted.tolist() == [True, True, False, False]


def test_lp_mt_recommends_place_in_direction_of_travel_first(lp_mt_prediction):
    first_recommended_index = lp_mt_prediction.ranking.place_index[2]

    center = lp_mt_prediction.stay_history.place_centers[first_recommended_index]

    assert center[:2] == pytest.approx(PLACE_C, abs=50)


@given(
    st.lists(st.integers(0, 4), max_size=30),
    st.lists(st.integers(0, 5), max_size=4),
    st.integers(0, 3),
)
def test_compute_ppm_c_probabilities_returns_distribution_over_observed_and_new_symbols(
    sequence, context, order
):
    probabilities, new_symbol_probability = compute_ppm_c_probabilities(
        np.array(sequence), context, order
    )

    assert set(probabilities) == set(sequence)
    assert sum(probabilities.values()) + new_symbol_probability == pytest.approx(1)
