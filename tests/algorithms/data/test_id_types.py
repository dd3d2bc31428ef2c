"""Matching objects, trips and places when an update has ids of another type."""

from dataclasses import replace

import numpy as np
import pytest

from support.daily_routes import (
    MODEL_FACTORIES,
    format_ids,
    make_daily_tracks,
    predict_ids_and_longitudes,
)
from trackminer import algorithms as tm
from trackminer.algorithms.data.id_types import unify_ids

parametrize_id_changes = pytest.mark.parametrize(
    ("stored_ids", "new_ids"),
    [
        ([9, 10], ["9", "10", "X"]),
        ([9, 10], ["9", "10"]),
        (["9", "10", "X"], [9, 10]),
        ([9.0, 10.0], [9, 10, 2**53 + 1]),
    ],
)
parametrize_id_types = pytest.mark.parametrize(
    ("stored_type", "new_type"), [(int, str), (str, int)]
)


def make_cyclic_visits(hours, id_type, extra_ids=()):
    """Return hourly visits of object 7 to places 9, 10 and 11, and one visit for each extra id."""
    object_ids = [id_type(7)] * len(hours) + list(extra_ids)
    place_ids = [id_type(9 + hour % 3) for hour in hours] + list(extra_ids)
    times = 3600 * np.array([*hours, *(hours[-1] for _ in extra_ids)])
    return tm.Visits.of(object_ids, place_ids, times, times)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (([7], ["7", "8"]), [[7], [7, 8]]),
        (([7], ["07"]), [["7"], ["07"]]),
        (([7], ["+7"]), [["7"], ["+7"]]),
        (([7], [7.0]), [[7], [7]]),
        (([7], [7.5]), [["7"], ["7.5"]]),
        (([7], [str(2**64)]), [["7"], [str(2**64)]]),
        (([150.1], ["150.10"]), [["150.1"], ["150.10"]]),
        (([1.0], ["nan"]), [["1"], ["nan"]]),
        (([1.0], [2**53 + 1]), [["1"], [str(2**53 + 1)]]),
    ],
)
def test_unify_ids_never_merges_or_alters_an_id(columns, expected):
    unified_columns = unify_ids(*map(np.array, columns))

    assert [ids.tolist() for ids in unified_columns] == expected


@pytest.mark.parametrize("create_model", MODEL_FACTORIES.values(), ids=MODEL_FACTORIES)
@parametrize_id_changes
def test_model_update_matches_objects_across_id_types(create_model, stored_ids, new_ids):
    text_id_model = create_model().fit(make_daily_tracks(0, 5, format_ids(stored_ids)))
    text_id_model.update(make_daily_tracks(4, 6, format_ids(new_ids)))
    expected_ids = text_id_model.history.object_end_times.object_ids.tolist()
    expected_prediction = predict_ids_and_longitudes(text_id_model, "9")
    model = create_model().fit(make_daily_tracks(0, 5, stored_ids))

    model.update(make_daily_tracks(4, 6, new_ids))

    assert model.merge_counts == text_id_model.merge_counts
    assert sorted(format_ids(model.history.object_end_times.object_ids.tolist())) == expected_ids
    assert predict_ids_and_longitudes(model, 9) == expected_prediction
    assert predict_ids_and_longitudes(model, "9") == expected_prediction


def test_model_update_matches_trips_across_id_types():
    trips = tm.split_trips(make_daily_tracks(0, 2))
    model = tm.RouteModel().fit(trips)

    model.update(replace(trips, trip_ids=np.array(format_ids(trips.trip_ids), dtype=object)))

    assert model.merge_counts.n_new == 0
    assert len(model.history.tracks) == len(trips)


@parametrize_id_types
def test_visit_model_predict_matches_objects_and_places_across_id_types(stored_type, new_type):
    model = tm.NextVisitModel().fit(make_cyclic_visits(range(12), stored_type))

    table = model.predict(make_cyclic_visits(range(12, 14), new_type), top=1).table

    assert format_ids(table["place_id"]) == ["11"]


@parametrize_id_types
def test_visit_model_update_matches_objects_and_places_across_id_types(stored_type, new_type):
    model = tm.NextVisitModel().fit(make_cyclic_visits(range(12), stored_type))
    extra_ids = ["X"] if new_type is str else []

    model.update(make_cyclic_visits(range(11, 14), new_type, extra_ids))

    assert model.merge_counts.n_duplicates == 1
    assert format_ids(model.predict(top=1).table["place_id"])[0] == "11"


@parametrize_id_changes
@pytest.mark.parametrize("has_fixes", [True, False])
@pytest.mark.parametrize("method", ["auto", "k-means"])
def test_update_routine_matches_objects_across_id_types(stored_ids, new_ids, has_fixes, method):
    def compute_total_weights(first_ids, second_ids):
        settings = tm.RoutineSettings(method, "UTC", place_size=200)
        routine = tm.learn_routine(make_daily_tracks(0, 2, first_ids), settings).routine
        routine = routine if has_fixes else replace(routine, fix_store=None)
        routine = tm.update_routine(routine, make_daily_tracks(1, 3, second_ids)).routine
        id_texts = format_ids(routine.object_ids.tolist())
        return dict(zip(id_texts, routine.total_weight.round().tolist(), strict=True))

    expected = compute_total_weights(format_ids(stored_ids), format_ids(new_ids))

    assert compute_total_weights(stored_ids, new_ids) == expected


@parametrize_id_changes
@pytest.mark.parametrize("has_fixes", [True, False])
def test_rank_pairs_lists_each_pair_once_across_id_types(stored_ids, new_ids, has_fixes):
    table = tm.daily_cooccurrence(make_daily_tracks(0, 2, stored_ids, delay_h=0))
    table = table if has_fixes else replace(table, ledger=None)
    table = tm.daily_cooccurrence(make_daily_tracks(2, 3, new_ids, delay_h=0), previous=table)
    extra_object_count = len({*stored_ids[2:], *new_ids[2:]})

    pairs = tm.rank_pairs(table)

    assert len(pairs.n_days) == 2 * extra_object_count + 1
    assert sorted(format_ids([pairs.object_a[0], pairs.object_b[0]])) == ["10", "9"]
    assert pairs.n_days[0] == 3
