"""Next-place prediction and evaluation from tables of visits."""

import numpy as np
import pytest

from support.tracks import BASE_TIME, make_planar_tracks
from trackminer import algorithms as tm

HOUR_S = 3600


def make_ferry_visits(stop_hour, start_hour=0):
    """Return hourly visits of 1,200 s in the cycle pier, yard, pier, island.

    The place after the pier depends on the place before it, so a first-order model cannot tell it.
    """
    hours = np.arange(start_hour, stop_hour)
    place_ids = np.array(["pier", "yard", "pier", "island"])[hours % 4]
    start_times = BASE_TIME + HOUR_S * hours
    return tm.Visits.of(["ferry"] * len(hours), place_ids, start_times, start_times + 1200)


def make_hourly_check_ins(place_ids):
    """Return one object's visits of zero duration to `place_ids`, an hour apart."""
    times = BASE_TIME + HOUR_S * np.arange(len(place_ids))
    return tm.Visits.of(["a"] * len(place_ids), place_ids, times, times)


@pytest.fixture(scope="module")
def reloaded_model(tmp_path_factory):
    """Return a model that was saved during visit 49, loaded, and updated with visits 45 to 58."""
    path = tmp_path_factory.mktemp("models") / "ferry.tmm"
    tm.NextVisitModel().fit(make_ferry_visits(50).until(BASE_TIME + 49 * HOUR_S + 300)).save(path)
    return tm.load(path).update(make_ferry_visits(59, start_hour=45))


@pytest.mark.parametrize(("n_visits", "expected_place_id"), [(57, "yard"), (59, "island")])
def test_predict_next_places_gives_place_and_eta_without_coordinates(n_visits, expected_place_id):
    table = tm.predict_next_places(make_ferry_visits(n_visits), top=1).table

    assert table["place_id"].tolist() == [expected_place_id]
    assert table.geometry is None
    eta = table["eta"][0].astype(float) / 1000
    assert eta == pytest.approx(BASE_TIME + n_visits * HOUR_S, abs=360)


def test_predict_next_places_reports_at_rest_during_visit():
    as_of = BASE_TIME + 58 * HOUR_S + 600

    table = tm.predict_next_places(make_ferry_visits(60), as_of=as_of, top=1).table

    assert table["state"][0] == "at rest"
    assert table["place_id"][0] == "island"


def test_with_method_follows_each_baseline_when_routine_has_changed():
    visits = make_hourly_check_ins(list("ab" * 10 + "ac" * 8 + "a"))
    prediction = tm.predict_next_places(visits, top=1)

    top_place_by_method = {
        method: prediction.with_method(method).table["place_id"][0]
        for method in ("markov", "recency", "stay-put")
    }

    assert top_place_by_method == {"markov": "b", "recency": "c", "stay-put": "a"}


def test_update_counts_each_visit_once_when_visits_overlap_history(reloaded_model):
    counts = reloaded_model.merge_counts

    assert (counts.n_new, counts.n_corrected, counts.n_duplicates) == (9, 1, 4)
    assert reloaded_model.history.visits.end.tolist() == make_ferry_visits(59).end.tolist()


def test_predict_uses_new_visits_after_load_and_update(reloaded_model):
    assert reloaded_model.predict(top=1).table["place_id"].tolist() == ["island"]


def test_update_raises_when_given_tracks(reloaded_model):
    tracks = make_planar_tracks([("ferry", 0, 0, 0), ("ferry", 60, 100, 0)])

    with pytest.raises(
        tm.TrackMinerError, match="`tracks` has the type Tracks, and must be Visits"
    ):
        reloaded_model.update(tracks)


@pytest.mark.parametrize("n_visits", [0, 1])
def test_predict_gives_one_row_per_object_with_fewer_than_two_visits(n_visits):
    model = tm.NextVisitModel().fit(make_ferry_visits(n_visits))

    assert len(model.predict(top=1).table) == n_visits


@pytest.mark.parametrize("n_visits", [0, 1])
def test_evaluate_next_places_has_no_cases_with_fewer_than_two_visits(n_visits):
    assert len(tm.evaluate_next_places(make_ferry_visits(n_visits)).cases) == 0


def test_evaluate_next_places_counts_repeated_visit_as_transition():
    visits = make_hourly_check_ins(["gym"] * 29 + ["bar"])

    evaluation = tm.evaluate_next_places(visits)

    assert evaluation.cases.query_time.tolist() == visits.start[20:-1].tolist()
    assert evaluation.results_by_method["stay-put"].rank.tolist() == [1] * 8 + [np.inf]


def test_evaluate_next_places_scores_auto_above_recency_on_second_order_cycle():
    results = tm.evaluate_next_places(make_ferry_visits(200)).results_by_method

    assert results["auto"].score.top1 == 1
    assert results["recency"].score.top1 <= 0.75
