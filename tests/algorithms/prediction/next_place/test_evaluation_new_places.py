"""Next-place evaluation when a test trip ends at a place that is not in the training data."""

import numpy as np
import pytest

from support.square_route import PLACE_A, PLACE_B, PLACE_C, PLACE_D, SQUARE_PLACE_CHOICES
from support.tracks import make_daily_route_rows, make_geographic_tracks
from trackminer.algorithms.prediction.next_place.evaluation import evaluate_next_places

TEN_DAY_ROWS = [
    *make_daily_route_rows("a", [PLACE_A, PLACE_B, PLACE_C, PLACE_A], range(9)),
    *make_daily_route_rows("a", [PLACE_A, PLACE_D, PLACE_A], [9]),
]
"""29 trips, of which the last but one is the first to end at D."""
SEEN_FRACTION = 0.5
"""The default fraction of a test trip that has been traveled when its destination is predicted."""


def evaluate_rows(rows, train_fraction):
    tracks = make_geographic_tracks(rows)
    return evaluate_next_places(
        tracks, SQUARE_PLACE_CHOICES, train_share=train_fraction, other_shares=()
    )


@pytest.fixture(scope="module")
def ten_day_evaluation():
    return evaluate_rows(TEN_DAY_ROWS, train_fraction=21 / 29)


def test_evaluate_next_places_scores_miss_when_destination_is_new(ten_day_evaluation):
    results_by_method = ten_day_evaluation.results[SEEN_FRACTION]

    assert ten_day_evaluation.cases.is_new_place.tolist() == [False] * 6 + [True, False]
    assert all(np.isinf(results.rank[6]) for results in results_by_method.values())


def test_evaluate_next_places_returns_same_probabilities_when_later_days_are_appended(
    ten_day_evaluation,
):
    later_rows = make_daily_route_rows("a", [PLACE_A, PLACE_D, PLACE_B], range(10, 14))

    evaluation = evaluate_rows(TEN_DAY_ROWS + later_rows, train_fraction=21 / 40)

    assert evaluation.split.first_test_time == ten_day_evaluation.split.first_test_time
    for method, ten_day_results in ten_day_evaluation.results[SEEN_FRACTION].items():
        top_probability = evaluation.results[SEEN_FRACTION][method].top_probability
        np.testing.assert_allclose(ten_day_results.top_probability, top_probability[:8], atol=1e-6)
