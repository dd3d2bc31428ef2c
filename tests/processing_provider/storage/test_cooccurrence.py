"""Updates of a daily co-occurrence table give the same rows as a single run.

The table has one row for each pair of objects and each day. An update adds new fixes to the table in
`PREVIOUS`. With `KEEP_FIXES`, the input fixes are stored beside the table, so a day can be recomputed.
"""

import json

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from support.layers import make_memory_layer, make_point_layer, read_column, read_records, run_tool
from support.outputs import FIRST_DAY_ROWS, make_day_layer, select_day_rows
from support.scene import assert_outputs_close, read_sorted_outputs
from support.tracks import REPOSITORY_ROOT
from trackminer.algorithms.timestamps.time_zones import DAY_S

TOOL_ID = "dailycooccurrence"


@pytest.fixture
def zone_parameters():
    polygon = "Polygon((9 49, 10 49, 10 51, 9 51, 9 49))"
    zones = make_memory_layer("Polygon", "name:string", [[polygon, "west"]])
    return {"ZONES": zones, "ZONE_FIELD": "name"}


def run_on_next_week(**parameters):
    """Return the settings that are stored in the table of a run on fixes of 8 March."""
    rows = [(object_id, time + 7 * DAY_S, x, y) for object_id, time, x, y in FIRST_DAY_ROWS]
    table = run_tool(TOOL_ID, make_point_layer(rows), **parameters)["OUTPUT"]
    return json.loads(read_column(table, "settings")[0])


@pytest.mark.parametrize("is_layer_open", [False, True])
def test_updates_in_same_file_count_repeated_day_once(is_layer_open, tmp_path):
    path = str(tmp_path / "daily.gpkg")
    settings = {"MAX_DISTANCE": 300, "INCLUDE_SAME_DAY": True}
    expected = read_sorted_outputs(run_tool(TOOL_ID, make_day_layer(0, 1, 2), **settings))
    run_tool(TOOL_ID, make_day_layer(0), **settings, OUTPUT=path)
    previous = QgsVectorLayer(path) if is_layer_open else path

    for day_indices in ([1], [1, 2]):
        run_tool(TOOL_ID, make_day_layer(*day_indices), PREVIOUS=previous, OUTPUT=path)

    assert_outputs_close(read_sorted_outputs({"OUTPUT": QgsVectorLayer(path)}, ["fid"]), expected)


@pytest.mark.parametrize("visit_source", ["ZONES", "VISITS"])
def test_update_with_other_objects_equals_single_run(visit_source, zone_parameters):
    rows = select_day_rows(3, 4)
    parameters = zone_parameters
    if visit_source == "VISITS":
        visits = run_tool("zonevisits", make_point_layer(rows), **zone_parameters)["OUTPUT"]
        parameters = {"VISITS": visits}
    expected = run_tool(TOOL_ID, make_point_layer(rows), **parameters)["OUTPUT"]
    first_batch = make_point_layer([row for row in rows if row[0] in ("007", "late")])
    second_batch = make_point_layer([row for row in rows if row[0] not in ("007", "late")])
    previous = run_tool(TOOL_ID, first_batch, KEEP_FIXES=True, **parameters)["OUTPUT"]

    table = run_tool(TOOL_ID, second_batch, PREVIOUS=previous, KEEP_FIXES=True, **parameters)[
        "OUTPUT"
    ]

    assert read_records(table) == read_records(expected)
    assert set(read_column(table, "zone_a")) == {"west"}


def test_update_is_refused_without_visits_that_previous_used(zone_parameters):
    visits = run_tool("zonevisits", make_day_layer(0), **zone_parameters)["OUTPUT"]
    previous = run_tool(TOOL_ID, make_day_layer(0), VISITS=visits, KEEP_FIXES=True)["OUTPUT"]

    with pytest.raises(QgsProcessingException, match="with a different source of visits"):
        run_tool(TOOL_ID, make_day_layer(1), PREVIOUS=previous)


def test_update_with_corrected_fixes_replaces_rows_of_their_day_and_logs_it():
    previous = run_tool(TOOL_ID, make_day_layer(0, 1), KEEP_FIXES=True)["OUTPUT"]
    moved_rows = [
        (object_id, time, x, y + 9000)
        for object_id, time, x, y in select_day_rows(1)
        if object_id == "07"
    ]

    results = run_tool(TOOL_ID, make_point_layer(moved_rows), PREVIOUS=previous)

    assert read_column(results["OUTPUT"], "date") == ["2024-03-01"] * 3 + ["2024-03-02"]
    assert "replaced: 2024-03-02." in results["log"]
    assert f"Replaced {len(moved_rows)} earlier" in results["log"]


def test_update_is_refused_for_rest_of_day_when_fixes_are_not_stored(tmp_path):
    path = str(tmp_path / "daily.gpkg")
    rows = [row for row in select_day_rows(0, 1) if row[0] in ("007", "07")]
    split_time = rows[-1][1] - 300
    run_tool(TOOL_ID, make_point_layer([row for row in rows if row[1] < split_time]), OUTPUT=path)
    remainder = make_point_layer([row for row in rows if row[1] >= split_time])

    with pytest.raises(QgsProcessingException, match=r"other fixes of 2024-03-02.*KEEP_FIXES"):
        run_tool(TOOL_ID, remainder, PREVIOUS=path, OUTPUT=path)


def test_new_table_stores_exact_method_by_default():
    assert run_on_next_week()["method"] == "exact"


def test_update_keeps_method_of_previous_table():
    previous = run_tool(TOOL_ID, make_day_layer(0), METHOD=1)["OUTPUT"]

    assert run_on_next_week(PREVIOUS=previous)["method"] == "five instants"


def test_update_keeps_method_of_first_release():
    path = REPOSITORY_ROOT / "tests" / "fixtures" / "format-1.gpkg"

    assert run_on_next_week(PREVIOUS=f"{path}|layername=daily")["method"] == "five instants"
