"""The behaviour of `fit`, `update`, `predict` and `save` that all models and methods share."""

import copy
from functools import cache, partial

import pytest

from support.tracks import (
    BASE_TIME,
    REPOSITORY_ROOT,
    make_daily_route_rows,
    make_geographic_tracks,
    make_planar_tracks,
    make_waypoint_rows,
)
from trackminer import algorithms as tm

DAY_S = 86_400
DEPOT = (0, 0)
FIRST_STOP = (6000, 0)
DAILY_ROUTE = [DEPOT, FIRST_STOP, (6000, 6000), DEPOT]
REMOTE_START = (40_000, 0)
REMOTE_END = (46_000, 3000)
ROUTE_METHODS = ("auto", "ps-tree", "straight")
PLACE_METHODS = ("auto", "lp-mt", "ppm-c", "markov")
MODEL_FACTORIES = {
    **{f"route-{method}": partial(tm.RouteModel, method, horizon=180) for method in ROUTE_METHODS},
    **{f"place-{method}": partial(tm.NextPlaceModel, method) for method in PLACE_METHODS},
    "routine-auto": tm.RoutineModel,
    "routine-k-means": partial(tm.RoutineModel, "k-means", k=3),
    "behaviour-auto": tm.BehaviourModel,
    "behaviour-sttca": partial(tm.BehaviourModel, published=True),
    "behaviour-path": partial(tm.BehaviourModel, by_path=True, either_way=True),
    "watch-auto": tm.WatchModel,
    "states-auto": partial(tm.StateModel, n_states=2),
}


def list_model_names(*prefixes):
    return [name for name in MODEL_FACTORIES if name.startswith(prefixes)]


@cache
def make_training_tracks(start_day, stop_day):
    """Return two objects that drive `DAILY_ROUTE` every day, from 10:00 and from 11:00."""
    rows = [
        row
        for object_id, start_hour in (("拖轮", 10), ("007", 11))
        for row in make_daily_route_rows(
            object_id, DAILY_ROUTE, range(start_day, stop_day), start_hour
        )
    ]
    return make_geographic_tracks(rows)


def make_current_track(object_id="007", day=40):
    """Return a track that ends on the second leg of `DAILY_ROUTE`."""
    waypoints = [(*DEPOT, 1200), (*FIRST_STOP, 1200), (6000, 2400)]
    return make_geographic_tracks(
        make_waypoint_rows(object_id, day * DAY_S + 11 * 3600, waypoints, interval_s=60)
    )


def get_prediction_table(result):
    """Return the main table or, for a watch list, one that has rows even if there are no alerts."""
    is_watch_list = hasattr(result, "ranking") and hasattr(result, "alerts")
    return result.context if is_watch_list else result.table


def predict_columns(model):
    """Return the prediction for the current track: its columns as text, and its longitudes as "x"."""
    table = get_prediction_table(model.predict(make_current_track()))
    columns = {name: list(map(str, values.tolist())) for name, values in table.columns.items()}
    return {**columns, "x": table.geometry.x.tolist()}


def raise_cancellation(fraction):
    raise KeyboardInterrupt


@pytest.fixture(scope="module", params=MODEL_FACTORIES)
def create_model(request):
    return MODEL_FACTORIES[request.param]


@pytest.fixture(scope="module")
def shared_model(create_model):
    return create_model().fit(make_training_tracks(0, 8))


@pytest.fixture
def fitted_model(shared_model):
    """Return a model of days 0 to 7. A shallow copy is enough, as `update` replaces the state."""
    return copy.copy(shared_model)


def test_predict_raises_error_before_fit(create_model):
    with pytest.raises(tm.TrackMinerError, match="fit first"):
        create_model().predict(make_current_track())


def test_constructor_rejects_unknown_keyword(create_model):
    with pytest.raises(tm.TrackMinerError, match="`horizn`"):
        create_model(horizn=5)


def test_fit_returns_model_and_discards_earlier_training_data(create_model):
    remote_rows = make_daily_route_rows("other", [REMOTE_START, REMOTE_END], range(4))
    model = create_model()
    assert model.fit(make_geographic_tracks(remote_rows)) is model
    reference_model = create_model().update(make_training_tracks(0, 8))
    expected = predict_columns(reference_model.update(make_training_tracks(8, 9)))

    model.fit(make_training_tracks(0, 8)).update(make_training_tracks(8, 9))

    assert predict_columns(model) == expected
    assert expected["object_id"][0] == "007"


def test_update_returns_model(fitted_model):
    assert fitted_model.update(make_training_tracks(8, 9)) is fitted_model


@pytest.fixture(scope="module")
def saved_model_and_path(shared_model, tmp_path_factory):
    model = copy.copy(shared_model)
    model.update(make_training_tracks(8, 9)).update(make_current_track(day=9))
    path = tmp_path_factory.mktemp("contract") / "model.tmm"
    model.save(path)
    return model, path


def test_save_leaves_only_model_file(saved_model_and_path):
    _, path = saved_model_and_path

    assert list(path.parent.iterdir()) == [path]


def test_load_returns_model_with_same_predictions(saved_model_and_path):
    model, path = saved_model_and_path
    expected_row_count = len(get_prediction_table(model.predict()))

    loaded_model = tm.load(str(path))

    assert repr(loaded_model) == repr(model)
    assert predict_columns(loaded_model) == predict_columns(model)
    assert len(get_prediction_table(loaded_model.predict())) == expected_row_count > 0


def test_update_gives_same_predictions_after_load(saved_model_and_path):
    model, path = saved_model_and_path
    expected = predict_columns(copy.copy(model).update(make_training_tracks(10, 11)))

    loaded_model = tm.load(path).update(make_training_tracks(10, 11))

    assert predict_columns(loaded_model) == expected


def test_update_changes_nothing_when_fixes_are_duplicates(fitted_model):
    expected = predict_columns(fitted_model.update(make_training_tracks(8, 9)))

    fitted_model.update(make_training_tracks(7, 9))

    assert predict_columns(fitted_model) == expected
    assert fitted_model.merge_counts.n_new == 0


def test_update_equals_fit_when_fixes_arrive_out_of_order(create_model):
    reference_model = create_model().fit(make_training_tracks(0, 9))
    expected_x = predict_columns(reference_model)["x"]

    model = create_model().fit(make_training_tracks(3, 9)).update(make_training_tracks(0, 3))

    assert model.history.tracks.time.tolist() == reference_model.history.tracks.time.tolist()
    assert predict_columns(model)["x"] == pytest.approx(expected_x, abs=1e-3)


def test_update_changes_nothing_when_canceled(fitted_model):
    expected = predict_columns(fitted_model)

    for stop_day in (9, 20):  # an incremental update, and one that causes a refit
        with pytest.raises(KeyboardInterrupt):
            fitted_model.update(make_training_tracks(8, stop_day), raise_cancellation)

        assert predict_columns(fitted_model) == expected
        assert fitted_model.history.n_fixes == make_training_tracks(0, 8).n_fixes


def test_update_rejects_tracks_in_another_space(fitted_model):
    with pytest.raises(tm.TrackMinerError, match="`space`"):
        fitted_model.update(make_planar_tracks([("007", 0, 0, 0)]))


@pytest.mark.parametrize("end_time", [0, BASE_TIME + 10 * 3600], ids=["no fix", "one fix"])
def test_model_stays_usable_when_fitted_to_at_most_one_fix(create_model, end_time, tmp_path):
    empty_tracks = make_training_tracks(0, 1).until(0)
    create_model().fit(make_training_tracks(0, 1).until(end_time)).save(tmp_path / "model.tmm")
    model = tm.load(tmp_path / "model.tmm")

    assert len(model.predict(empty_tracks).table) == 0

    model.update(empty_tracks).update(make_training_tracks(0, 8))

    assert len(get_prediction_table(model.predict(make_current_track()))) > 0


def make_remote_route_tracks():
    """Return five days of a new object on a new route, and a current track on that route."""
    waypoints = [(*REMOTE_START, 1200), (42_000, 0), (*REMOTE_END, 1200)]
    new_rows = [
        row
        for day in range(12, 17)
        for row in make_waypoint_rows("new", day * DAY_S, waypoints, interval_s=60)
    ]
    current_rows = make_waypoint_rows("new", 40 * DAY_S, [waypoints[0], (41_800, 0)], interval_s=60)
    return make_geographic_tracks(new_rows), make_geographic_tracks(current_rows)


def make_new_object_tracks():
    """Return five days of a new object on `DAILY_ROUTE`, and its current track."""
    new_rows = make_daily_route_rows("new", DAILY_ROUTE, range(12, 17))
    return make_geographic_tracks(new_rows), make_current_track("new")


def predict_before_and_after_update(model, new_tracks, current_track):
    """Fit `model`, and predict before and after an update, which must be incremental."""
    result_before = model.fit(make_training_tracks(0, 12)).predict(current_track)
    result_after = model.update(new_tracks).predict(current_track)
    assert model.history.appended_data.n_fixes == new_tracks.n_fixes
    return result_before, result_after


@pytest.mark.parametrize("model_name", ["route-auto", "route-ps-tree"])
def test_route_model_update_learns_new_route(model_name):
    model = MODEL_FACTORIES[model_name]()

    before, after = predict_before_and_after_update(model, *make_remote_route_tracks())

    assert not before.forecast.is_from_history[0]
    assert after.forecast.is_from_history[0]


@pytest.mark.parametrize("model_name", list_model_names("place"))
def test_next_place_model_update_learns_new_destination(model_name):
    model = MODEL_FACTORIES[model_name]()
    new_tracks, current_track = make_remote_route_tracks()

    _, after = predict_before_and_after_update(model, new_tracks, current_track)

    assert after.table.geometry.x[0] == pytest.approx(new_tracks.x[-1], abs=1e-3)


def test_watch_model_update_covers_new_route():
    before, after = predict_before_and_after_update(tm.WatchModel(), *make_remote_route_tracks())

    assert before.n_uncovered_objects == 1
    assert after.n_uncovered_objects == 0


@pytest.mark.parametrize("model_name", list_model_names("routine"))
def test_routine_model_update_learns_new_object(model_name):
    model = MODEL_FACTORIES[model_name]()

    before, after = predict_before_and_after_update(model, *make_new_object_tracks())

    assert before.table["basis"][0] == "fleet"
    assert after.table["basis"][0] != "fleet"


@pytest.mark.parametrize("model_name", list_model_names("behaviour"))
def test_behaviour_model_update_adds_trips_of_new_object(model_name):
    model = MODEL_FACTORIES[model_name]()

    predict_before_and_after_update(model, *make_new_object_tracks())

    assert model.norms.trips.object_ids.tolist().count("new") == 15


@pytest.mark.parametrize("model_name", list_model_names("place", "routine", "behaviour"))
def test_update_keeps_place_and_cluster_ids(model_name):
    def predict_first_id():
        table = model.predict(make_current_track()).table
        return table["nearest_cluster" if "nearest_cluster" in table.columns else "place_id"][0]

    model = MODEL_FACTORIES[model_name]().fit(make_training_tracks(5, 13))
    expected_id = predict_first_id()
    busier_rows = [
        row
        for object_id in "!#$"
        for row in make_daily_route_rows(object_id, [REMOTE_START, REMOTE_END] * 2, range(13, 30))
    ]

    for new_tracks in (
        make_training_tracks(13, 14),
        make_geographic_tracks(busier_rows),
        make_training_tracks(0, 5),
    ):
        model.update(new_tracks)

        assert predict_first_id() == expected_id


@pytest.mark.parametrize(
    "model_name", ["route-auto", "place-auto", "routine-k-means", "behaviour-auto", "watch-auto"]
)
def test_load_restores_model_from_file_of_first_format(model_name):
    # Each file was saved after a fit on days 0 to 2 and an update with day 3.
    path = REPOSITORY_ROOT / "tests" / "fixtures" / f"model-1-{model_name}.tmm"
    tracks = make_training_tracks(0, 4)
    expected_x = predict_columns(MODEL_FACTORIES[model_name]().fit(tracks))["x"]

    model = tm.load(path)

    assert repr(model) == repr(MODEL_FACTORIES[model_name]())
    assert model.history.tracks.x == pytest.approx(tracks.x)
    assert predict_columns(model)["x"] == pytest.approx(expected_x, abs=1e-3)
