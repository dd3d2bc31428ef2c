"""The sidecars and a model file that release 0.2 wrote are read completely.

A sidecar is the `.fixes.npz` file that holds the input fixes of the layer beside it, so that a later run
can update that layer. A model file (.tmm) holds a model's settings and training data. A case is the name
of a layer in `tests/fixtures/sidecars-1`. Never rewrite a fixture.
"""

import json
import shutil

import pytest
from qgis.core import QgsVectorLayer

from support.layers import (
    format_iso_time,
    make_memory_layer,
    make_point_rows,
    read_column,
    read_records,
    run_tool,
)
from support.scene import assert_outputs_close, read_sorted_outputs
from support.tracks import BASE_TIME, REPOSITORY_ROOT, make_daily_route_rows
from trackminer import algorithms as tm

FIXTURE_DIRECTORY = REPOSITORY_ROOT / "tests" / "fixtures"
HOUR_S = 3600
DAY_S = 24 * HOUR_S
WAYPOINTS = [(0, 0), (5000, 0), (5000, 4000)]
FIXES = [
    (object_id, time, east_m + offset_m, north_m)
    for object_id, offset_m in (("07", 0), ("拖轮", 40))
    for _, time, east_m, north_m in make_daily_route_rows(object_id, WAYPOINTS, range(4))[::2]
]
ROUTINE_PARAMETERS = {"LOCAL_ZONE": "+02:00", "SLOTS": "6,10:30,20"}
DAILY_PARAMETERS = {
    "LOCAL_ZONE": "-08:30",
    "MIN_OVERLAP": 3,
    "MAX_DISTANCE": 150,
    "MAX_GAP": 15,
    "INCLUDE_SAME_DAY": True,
}
SIDECAR_CASES = {
    "routine-auto": ("dailyroutine", {**ROUTINE_PARAMETERS, "WEEKENDS": 1}),
    "routine-k-means": ("dailyroutine", {**ROUTINE_PARAMETERS, "METHOD": 1, "K": 3}),
    "daily-derived": ("dailycooccurrence", {}),
    "daily-tasks": ("dailycooccurrence", {**DAILY_PARAMETERS, "METHOD": 1}),
    "daily-visits": ("dailycooccurrence", DAILY_PARAMETERS),
}
"""The tool id and the settings with which each case was written, from the times that `is_stored`."""


def is_stored(time_s):
    """Return whether the fixtures contain `time_s`. They lack the end of day 1, and all of day 2."""
    return not DAY_S + 8.6 * HOUR_S <= time_s < 3 * DAY_S


def make_inputs(case, is_selected):
    """Return the layer and field parameters of `case`, for the times that `is_selected`."""
    fixes = [fix for fix in FIXES if is_selected(fix[1])]
    rows = [
        [*row, "towing" if time % DAY_S < 8.7 * HOUR_S else "returning"]
        for row, (_, time, _, _) in zip(make_point_rows(fixes), fixes, strict=True)
    ]
    inputs = {"layer": make_memory_layer("Point", "id:string,time:string,task:string", rows)}
    if case == "daily-tasks":
        inputs["TASK_FIELD"] = "task"
    if case == "daily-visits":
        visits = [
            [None, object_id, zone, format_iso_time(start_s), format_iso_time(start_s + 1500), duty]
            for object_id in ("07", "拖轮")
            for day in range(4)
            for zone, start_hour, duty in (("pier", 8, "loading"), ("yard", 8.75, "repair"))
            if is_selected(start_s := day * DAY_S + start_hour * HOUR_S)
        ]
        fields = "object_id:string,place_id:string,start_time:string,end_time:string,duty:string"
        inputs |= {"VISITS": make_memory_layer("None", fields, visits), "TASK_FIELD": "duty"}
    if case == "routine-k-means":
        inputs["K"] = 3  # not stored: an update takes it from its own parameters
    return inputs


def make_port_calls(first_day, stop_day):
    """Return one visit per day for each of two objects that cycle through three ports."""
    calls = [
        (object_id, ("Piraeus", "Naxos", "Ios")[day * direction % 3], BASE_TIME + day * DAY_S)
        for object_id, direction in (("07", 1), ("拖轮", -1))
        for day in range(first_day, stop_day)
    ]
    object_ids, place_ids, start_times = zip(*calls, strict=True)
    return tm.Visits.of(object_ids, place_ids, start_times, [time + HOUR_S for time in start_times])


def make_visit_model():
    """Return the fixture's model before `fit` on days 0 to 19 and `update` with days 20 to 23."""
    return tm.NextVisitModel(order=2, weight_distance=0.25)


@pytest.mark.parametrize("case", SIDECAR_CASES)
def test_update_from_released_sidecar_equals_one_run_on_all_fixes(case, tmp_path):
    tool_id, settings = SIDECAR_CASES[case]
    for fixture_path in (FIXTURE_DIRECTORY / "sidecars-1").glob(f"{case}.*"):
        shutil.copy(fixture_path, tmp_path)
    path = str(tmp_path / f"{case}.gpkg")
    expected = run_tool(tool_id, **(settings | make_inputs(case, lambda _: True)))["OUTPUT"]
    missing_inputs = make_inputs(case, lambda time_s: not is_stored(time_s))

    run_tool(tool_id, **missing_inputs, PREVIOUS=path, OUTPUT=path)

    assert len(read_records(expected)) >= 4
    assert_outputs_close(
        read_sorted_outputs({"OUTPUT": QgsVectorLayer(path)}, ["fid"]),
        read_sorted_outputs({"OUTPUT": expected}),
    )


@pytest.mark.parametrize("case", SIDECAR_CASES)
def test_new_layer_has_settings_of_released_layer(case, tmp_path):
    tool_id, settings = SIDECAR_CASES[case]
    path = shutil.copy(FIXTURE_DIRECTORY / "sidecars-1" / f"{case}.gpkg", tmp_path)
    expected = json.loads(read_column(path, "settings")[0])

    layer = run_tool(tool_id, **(settings | make_inputs(case, is_stored)))["OUTPUT"]

    actual = json.loads(read_column(layer, "settings")[0])
    assert {key: actual[key] for key in expected} == expected


def test_update_of_released_visit_model_equals_fit_on_all_visits():
    expected = make_visit_model().fit(make_port_calls(0, 40))

    model = tm.load(FIXTURE_DIRECTORY / "model-1-visit-auto.tmm").update(make_port_calls(24, 40))

    assert repr(model) == repr(expected)
    assert model.history.visits.start.tolist() == expected.history.visits.start.tolist()
    actual_table = model.predict().table
    expected_table = expected.predict().table
    assert len(expected_table) >= 2
    for name in ("object_id", "place_id", "probability", "eta"):
        assert actual_table[name].tolist() == expected_table[name].tolist()
