"""The learning tools save a model to `SAVED_MODEL`, and load and update the model in `MODEL`.

A model file (.tmm) holds a tool's settings and training data. The fix limit is the maximum number of
fixes that it stores. `AS_OF` is the prediction time, and `CURRENT` holds the tracks to predict.
"""

import re
import shutil
from functools import cache

import pytest
from qgis.core import QgsProcessingException

from support.daily_updates import (
    NUMBER_TO_TEXT_IDS,
    ROUTE_PLACES,
    TEXT_TO_NUMBER_IDS,
    make_route_rows,
    run_tool_on_days,
    set_fix_limit,
)
from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    format_iso_time,
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_column,
    run_tool,
)
from support.scene import assert_outputs_close, read_sorted_outputs
from support.tracks import make_waypoint_rows
from trackminer import algorithms as tm
from trackminer.algorithms.timestamps.time_zones import DAY_S

TRAINING_DAY_COUNT = 4
FIXES_PER_DAY = len(make_route_rows([0], ["a"]))
CURRENT_ROWS = make_waypoint_rows(
    "a",
    20 * DAY_S + 8 * 3600,
    [(*ROUTE_PLACES[0], 1200), (*ROUTE_PLACES[1], 1200), (6000, 2400)],
    interval_s=60,
)
"""A track on a later day, which ends between the second and third places of the route."""

parametrize_predictors = pytest.mark.parametrize("tool_id", ["predictroute", "predictnextplace"])


@pytest.fixture(scope="module")
def train_model(tmp_path_factory):
    """Return a function that returns the results of one training run of a tool, which saves a model."""
    directory = tmp_path_factory.mktemp("models")

    @cache
    def run_training(tool_id):
        return run_tool_on_days(
            tool_id,
            range(TRAINING_DAY_COUNT),
            ["a"],
            CURRENT=make_point_layer(CURRENT_ROWS),
            HORIZON=5,
            SAVED_MODEL=str(directory / f"{tool_id}.tmm"),
        )

    return run_training


@pytest.fixture(scope="module")
def training_points():
    # pytest-qgis deletes the layer of a fixture whose name contains "layer" after each test.
    return make_point_layer(make_route_rows(range(2), ["a"]))


@pytest.fixture(scope="module")
def visits(training_points):
    return run_tool("detectstays", training_points)["OUTPUT"]


def format_row_count_message(day_count):
    return f"The loaded model has {day_count * FIXES_PER_DAY:,} rows"


@parametrize_predictors
def test_loaded_model_predicts_as_in_its_training_run(tool_id, train_model):
    expected = train_model(tool_id)

    results = run_tool(
        tool_id, MODEL=expected["SAVED_MODEL"], CURRENT=make_point_layer(CURRENT_ROWS)
    )

    assert expected["NUM_PREDICTED"] == 1
    assert_outputs_close(read_sorted_outputs(results), read_sorted_outputs(expected))


def test_loaded_model_reads_current_tracks_in_time_zone_and_speed_unit_of_training_run(tmp_path):
    def make_local_layer(rows):
        rows = [[wkt, name, time[:19], 20] for wkt, name, time in make_point_rows(rows)]
        return make_memory_layer("Point", "id:string,time:string,speed:double", rows)

    path = str(tmp_path / "model.tmm")
    training = make_local_layer(make_route_rows(range(2), ["a"]))
    options = {"TIME_ZONE": "+08:00", "SPEED_FIELD": "speed", "SPEED_UNIT": 2, "METHOD": 2}
    expected = run_tool(
        "predictroute",
        training,
        CURRENT=make_local_layer(CURRENT_ROWS),
        SAVED_MODEL=path,
        **options,
    )

    results = run_tool(
        "predictroute", MODEL=path, CURRENT=make_local_layer(CURRENT_ROWS), SAVED_MODEL=path
    )

    assert_outputs_close(read_sorted_outputs(results), read_sorted_outputs(expected))
    assert tm.load(path).notes["fields"]["SPEED_UNIT"] == "2"


@parametrize_predictors
def test_update_adds_only_new_fixes_to_model_file(tool_id, train_model, tmp_path):
    path = shutil.copy(train_model(tool_id)["SAVED_MODEL"], tmp_path)
    day_indices = [TRAINING_DAY_COUNT - 1, TRAINING_DAY_COUNT]

    update_results = run_tool_on_days(tool_id, day_indices, ["a"], MODEL=path, SAVED_MODEL=path)
    later_results = run_tool(tool_id, make_point_layer(CURRENT_ROWS), MODEL=path)

    assert update_results["NUM_SKIPPED"] == FIXES_PER_DAY
    assert format_row_count_message(TRAINING_DAY_COUNT + 1) in later_results["log"]
    assert later_results["NUM_PREDICTED"] == 1


@parametrize_predictors
def test_saved_model_excludes_fixes_after_as_of(tool_id, tmp_path):
    path = str(tmp_path / "model.tmm")

    run_tool_on_days(tool_id, range(3), ["a"], SAVED_MODEL=path, AS_OF=format_iso_time(2 * DAY_S))

    assert format_row_count_message(2) in run_tool(tool_id, MODEL=path)["log"]


@parametrize_predictors
def test_as_of_before_end_of_training_data_is_refused(tool_id, train_model):
    path = train_model(tool_id)["SAVED_MODEL"]
    current = make_point_layer(CURRENT_ROWS)
    message = r"\(AS_OF\) is before the end of the model's training data"

    with pytest.raises(QgsProcessingException, match=message):
        run_tool(tool_id, MODEL=path, CURRENT=current, AS_OF=format_iso_time(2 * DAY_S))


def test_run_without_training_data_or_model_is_refused():
    with pytest.raises(QgsProcessingException, match=r"no training data\. Choose .*\(INPUT\)"):
        run_tool("predictnextplace")


def test_model_of_another_tool_is_refused(train_model):
    path = train_model("predictroute")["SAVED_MODEL"]

    with pytest.raises(QgsProcessingException, match="which was saved by another tool"):
        run_tool("predictnextplace", MODEL=path)


def test_track_model_refuses_visits(train_model, visits):
    path = train_model("predictnextplace")["SAVED_MODEL"]

    with pytest.raises(QgsProcessingException, match="trained on tracks, so it cannot use visits"):
        run_tool("predictnextplace", MODEL=path, VISITS=visits)


def test_visit_model_refuses_tracks(training_points, visits, tmp_path):
    path = str(tmp_path / "model.tmm")
    run_tool("predictnextplace", VISITS=visits, SAVED_MODEL=path)

    with pytest.raises(QgsProcessingException, match="trained on visits, so it cannot use tracks"):
        run_tool("predictnextplace", training_points, **DEFAULT_FIELD_PARAMETERS, MODEL=path)


def test_run_with_both_tracks_and_visits_is_refused(training_points, visits):
    with pytest.raises(QgsProcessingException, match="either visits or tracks, not both"):
        run_tool("predictnextplace", training_points, **DEFAULT_FIELD_PARAMETERS, VISITS=visits)


def test_parameter_that_equals_saved_setting_causes_no_warning(train_model):
    path = train_model("predictroute")["SAVED_MODEL"]

    assert "no effect" not in run_tool("predictroute", MODEL=path, HORIZON=5)["log"]


def test_warning_names_parameters_that_differ_from_saved_settings(train_model):
    path = train_model("predictroute")["SAVED_MODEL"]

    log = run_tool("predictroute", MODEL=path, HORIZON=10, METHOD=2)["log"]

    assert "no effect: 'Method' (METHOD), 'Forecast horizon (min)' (HORIZON)." in log


@pytest.mark.filterwarnings("ignore:.*were dropped")
@pytest.mark.parametrize("tool_id", ["predictroute", "predictnextplace", "watchlist"])
def test_model_past_fix_limit_does_not_overwrite_its_file_and_warns_in_another(
    tool_id, tmp_path, monkeypatch
):
    set_fix_limit(monkeypatch, 2 * FIXES_PER_DAY)
    path = str(tmp_path / "model.tmm")
    run_tool_on_days(tool_id, [0], ["old"], SAVED_MODEL=path)
    message = re.escape(f"Overwriting {path} would delete the stored copy")

    with pytest.raises(QgsProcessingException, match=message):
        run_tool_on_days(tool_id, [1], MODEL=path, SAVED_MODEL=path)
    results = run_tool_on_days(tool_id, [1], MODEL=path, SAVED_MODEL=str(tmp_path / "next.tmm"))

    assert tm.load(path).history.n_fixes == FIXES_PER_DAY
    [warning] = (text for text in results["warnings"] if "Dropped" in text)
    assert f"Dropped {FIXES_PER_DAY} fixes, from 2024-03-01" in warning
    assert warning.endswith("1 object were dropped: old.")


@pytest.mark.parametrize(
    ("tool_id", "output_id"),
    [("predictroute", "OUTPUT"), ("predictnextplace", "OUTPUT"), ("watchlist", "RANKING")],
)
@pytest.mark.parametrize(("stored_ids", "new_ids"), [NUMBER_TO_TEXT_IDS, TEXT_TO_NUMBER_IDS])
def test_update_matches_objects_across_id_types(tool_id, output_id, stored_ids, new_ids, tmp_path):
    path = str(tmp_path / "model.tmm")
    run_tool_on_days(tool_id, [0], stored_ids, SAVED_MODEL=path)
    current = make_point_layer(make_route_rows([2], new_ids[:1])[:25])

    results = run_tool_on_days(
        tool_id, [0, 1], new_ids, MODEL=path, SAVED_MODEL=path, CURRENT=current
    )

    assert results["NUM_SKIPPED"] == 2 * FIXES_PER_DAY
    object_ids, _ = tm.load(path).history.object_end_times
    assert object_ids.tolist() == ["10", "9", "X"]
    assert set(map(str, read_column(results[output_id], "object_id"))) == {"9"}
