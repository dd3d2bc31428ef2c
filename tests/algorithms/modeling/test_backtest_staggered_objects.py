"""The train-test split of all evaluations, for objects that are tracked in disjoint periods."""

import numpy as np
import pytest

from support.tracks import make_daily_route_rows, make_geographic_tracks
from trackminer import algorithms as tm
from trackminer.algorithms.modeling import backtest
from trackminer.algorithms.prediction.route import training

USUAL_ROUTE = [(0, 0), (6000, 0), (6000, 6000), (0, 0)]
OTHER_ROUTE = [(0, 0), (6000, 0), (6000, -6000), (0, 0)]
"""The mirror image of `USUAL_ROUTE`, which gives the same test times and so the same batches."""
OBJECT_COUNT = 5
NOISE_DEG = 3e-5


def make_staggered_tracks(routes):
    """Return tracks in which object i follows `routes[i]` for six days, starting on day 10 i.

    Position noise makes the errors depend on the training data, where they would otherwise be 0.
    """
    tracks = make_geographic_tracks(
        [
            row
            for index, route in enumerate(routes)
            for row in make_daily_route_rows(index, route, range(10 * index, 10 * index + 6))
        ]
    )
    noise_x, noise_y = np.random.default_rng(0).normal(0, NOISE_DEG, (tracks.n_fixes, 2)).T
    return tracks.replace_columns(x=tracks.x + noise_x, y=tracks.y + noise_y)


def get_first_object_errors(evaluation):
    """Return the errors of the method "auto" for object 0, rounded to millimetres."""
    errors_m = evaluation.results_by_method["auto"].error_m[evaluation.object_index == 0]
    return errors_m.round(3).tolist()


@pytest.fixture(scope="module", autouse=True)
def limit_training_cost():
    """Fit route models to few cases, and backtest in the minimum number of batches.

    That number still allows a batch to start at each object's first case.
    """
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(backtest, "_BATCH_ROW_BUDGET", 0)
        monkeypatch.setattr(training, "_MAX_TRAINING_CASES", 250)
        yield


@pytest.fixture(
    scope="module", params=[tm.evaluate_routes, tm.evaluate_next_places, tm.evaluate_routines]
)
def evaluate(request):
    return request.param


@pytest.fixture(scope="module")
def staggered_tracks():
    return make_staggered_tracks([USUAL_ROUTE] * OBJECT_COUNT)


@pytest.fixture(scope="module")
def auto_split_evaluation(evaluate, staggered_tracks):
    return evaluate(staggered_tracks, split="auto")


def test_evaluate_tests_only_latest_objects_when_split_is_one_date(evaluate, staggered_tracks):
    evaluation = evaluate(staggered_tracks, split="one date")

    assert evaluation.is_tested.sum() == 2
    table = evaluation.by_object
    has_cases = table["n_cases"][table["method"] == "auto"] > 0
    assert has_cases.tolist() == [False] * 3 + [True] * 2


def test_evaluate_splits_each_object_when_split_is_auto(auto_split_evaluation):
    assert auto_split_evaluation.is_tested.all()
    assert auto_split_evaluation.split.method == "each object"


def test_evaluate_ignores_later_objects_when_split_is_each_object(evaluate, auto_split_evaluation):
    expected = get_first_object_errors(auto_split_evaluation)
    altered_tracks = make_staggered_tracks([USUAL_ROUTE] + [OTHER_ROUTE] * (OBJECT_COUNT - 1))

    actual = get_first_object_errors(evaluate(altered_tracks, split="each object"))

    assert expected
    assert actual == expected
