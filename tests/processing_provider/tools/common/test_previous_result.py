"""Tests of PREVIOUS in the tools that extend a stored result night by night."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from qgis.core import QgsField, QgsProcessingException, QgsVectorLayer
from qgis.PyQt.QtCore import QMetaType

from support.layers import (
    RecordingFeedback,
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_column,
    read_records,
    reproject_layer,
    run_tool,
    save_and_reopen_layer,
)
from support.port import AREA_BOX, BERTH_BOXES, NIGHT_ROWS, make_box_layer
from support.scene import assert_outputs_close, read_sorted_outputs
from support.tracks import REPOSITORY_ROOT, to_lon_lat

TOOL_IDS = ["detectstays", "zonevisits", "buildtrips", "gatecrossings", "portcalls"]
FIXTURE_PATH = REPOSITORY_ROOT / "tests" / "fixtures" / "update-1.gpkg"
"""Holds a table for each of `TOOL_IDS`, from `run_night` on the first night, in the format update/1."""
GENERATED_ID_FIELDS = ("fid", "trip_id", "place_id", "from_place", "to_place", "width_m")


def run_night(tool_id, rows, **parameters):
    """Run a tool on the fix rows or layer `rows`, with the port's polygons and a gate."""
    x, y = to_lon_lat(-3000, [-4000, 4000])
    berths = make_box_layer(BERTH_BOXES)
    defaults = {
        "STAY_RADIUS": 200,
        "STAY_DURATION": 15,
        "MARGIN": 20,
        "ZONES": berths,
        "BERTHS": berths,
        "PORT_AREA": make_box_layer({"port": AREA_BOX}),
        "GATES": make_memory_layer(
            "LineString", "name:string", [[f"LineString({x[0]} {y[0]}, {x[1]} {y[1]})", "gate"]]
        ),
        **dict.fromkeys(("ZONE_FIELD", "BERTH_FIELD", "GATE_FIELD"), "name"),
    }
    layer = make_point_layer(rows) if isinstance(rows, list) else rows
    return run_tool(tool_id, layer, **{**defaults, "POINTS": None, **parameters})


def read_outputs(result):
    """Return the sorted records of each output, without the ids whose numbering may differ."""
    if isinstance(result["OUTPUT"], str):
        result = {**result, "OUTPUT": QgsVectorLayer(result["OUTPUT"])}
    return read_sorted_outputs(result, GENERATED_ID_FIELDS)


def assert_equals_one_run(tool_id, result, night_count):
    expected = run_night(tool_id, [row for rows in NIGHT_ROWS[:night_count] for row in rows])

    assert_outputs_close(read_outputs(result), read_outputs(expected))
    assert all(
        result[name] == expected[name] > 0
        for name in expected
        if name[:4] == "NUM_" != name != "NUM_SKIPPED"
    )


def update_in_place(tool_id, rows, path, **parameters):
    return run_night(tool_id, rows, PREVIOUS=str(path), OUTPUT=str(path), **parameters)


@pytest.mark.parametrize("tool_id", TOOL_IDS)
def test_update_in_place_of_stored_format_1_gives_outputs_of_one_run(tool_id, tmp_path):
    table_uri = f"{shutil.copy(FIXTURE_PATH, tmp_path)}|layername={tool_id}"

    result = update_in_place(tool_id, NIGHT_ROWS[1], table_uri)

    assert_equals_one_run(tool_id, result, 2)
    assert [path.name for path in tmp_path.iterdir()] == [FIXTURE_PATH.name]


@pytest.fixture(scope="module")
def first_night_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("first_night") / "stays.gpkg"
    update_in_place("detectstays", NIGHT_ROWS[0], path)
    return path


@pytest.fixture
def stays_path(first_night_path, tmp_path):
    """Return a GeoPackage with the stays of the first night."""
    return Path(shutil.copy(first_night_path, tmp_path))


def test_updates_into_temporary_layers_give_outputs_of_one_run(stays_path):
    second = run_night("detectstays", NIGHT_ROWS[1], PREVIOUS=str(stays_path))
    third = run_night("detectstays", NIGHT_ROWS[2], PREVIOUS=second["OUTPUT"])

    assert_equals_one_run("detectstays", third, 3)


def test_update_uses_stored_settings_and_warns(stays_path):
    result = update_in_place("detectstays", NIGHT_ROWS[1], stays_path, STAY_DURATION=5000)

    assert_equals_one_run("detectstays", result, 2)
    assert "(STAY_DURATION)" in result["log"]


def test_update_keeps_values_of_added_field_in_open_rows(stays_path):
    layer = QgsVectorLayer(str(stays_path))
    layer.dataProvider().addAttributes([QgsField("note", QMetaType.Type.QString)])
    layer.updateFields()
    note = {layer.fields().lookupField("note"): "checked"}
    layer.dataProvider().changeAttributeValues(dict.fromkeys(layer.allFeatureIds(), note))
    expected_count = layer.featureCount()
    del layer

    notes = read_column(update_in_place("detectstays", NIGHT_ROWS[1], stays_path)["OUTPUT"], "note")

    assert notes.count("checked") == expected_count < len(notes)


def test_update_keeps_copied_field_value_of_first_fix_from_earlier_night():
    layers = [
        make_memory_layer(
            "Point",
            "id:long,time:string,night:long",
            [[*row, night] for row in make_point_rows(NIGHT_ROWS[night])],
        )
        for night in (0, 1)
    ]
    first = run_night("detectstays", layers[0], KEEP_FIELDS=["night"])

    second = run_night("detectstays", layers[1], KEEP_FIELDS=["night"], PREVIOUS=first["OUTPUT"])

    assert all(
        record["night"] == record["start_time"] // 86_400
        for record in read_records(second["OUTPUT"])
    )


def test_update_converts_stored_ids_to_text_when_new_id_is_not_a_number(stays_path):
    rows = [(f"{row[0]}" if row[0] != 3 else "X3", *row[1:]) for row in NIGHT_ROWS[1]]

    result = update_in_place("detectstays", rows, stays_path)

    object_ids = read_column(result["OUTPUT"], "object_id")
    assert {"0", "X3"} <= set(object_ids)
    assert len(object_ids) == run_night("detectstays", NIGHT_ROWS[0] + NIGHT_ROWS[1])["NUM_STAYS"]


def test_update_with_empty_input_changes_no_row(stays_path):
    expected = read_records(str(stays_path))

    update_in_place(
        "detectstays", make_memory_layer("Point", "id:long,time:string", []), stays_path
    )

    assert read_records(str(stays_path)) == expected


def test_update_raises_when_crs_differs(stays_path):
    with pytest.raises(QgsProcessingException, match="same CRS"):
        update_in_place(
            "detectstays",
            reproject_layer(make_point_layer(NIGHT_ROWS[1]), "EPSG:32632"),
            stays_path,
        )


def test_update_raises_when_previous_comes_from_other_tool(stays_path):
    with pytest.raises(QgsProcessingException, match="lacks the data that this tool stores"):
        update_in_place("buildtrips", NIGHT_ROWS[1], stays_path)


def test_update_raises_when_previous_is_exported_copy(stays_path):
    copy = save_and_reopen_layer(QgsVectorLayer(str(stays_path)), stays_path.with_name("copy.gpkg"))

    with pytest.raises(QgsProcessingException, match="lacks the data"):
        run_night("detectstays", NIGHT_ROWS[1], PREVIOUS=copy)


def test_update_raises_when_previous_is_filtered(stays_path):
    with pytest.raises(QgsProcessingException, match="filter or a selection"):
        run_night("detectstays", NIGHT_ROWS[1], PREVIOUS=f'{stays_path}|subset="object_id" = 0')


def test_update_raises_when_state_is_damaged(stays_path):
    with closing(sqlite3.connect(stays_path)) as connection, connection:
        connection.execute("UPDATE gpkgext_trackminer_state SET state = substr(state, 1, 99)")

    with pytest.raises(QgsProcessingException, match="is damaged"):
        update_in_place("detectstays", NIGHT_ROWS[1], stays_path)


def test_update_raises_when_zones_are_omitted():
    first = run_night("zonevisits", NIGHT_ROWS[0])

    with pytest.raises(QgsProcessingException, match=r"\(ZONES\) is set in this run but was not"):
        run_night("zonevisits", NIGHT_ROWS[1], PREVIOUS=first["OUTPUT"], ZONES=None)


def test_update_without_store_state_erases_stored_fixes(stays_path):
    assert b"tail.time" in stays_path.read_bytes()

    update_in_place("detectstays", NIGHT_ROWS[1], stays_path, STORE_STATE=False)

    assert b"tail.time" not in stays_path.read_bytes()


def test_update_writes_only_input_points_to_trip_points():
    first = run_night("buildtrips", NIGHT_ROWS[0])

    second = run_night(
        "buildtrips", NIGHT_ROWS[1], PREVIOUS=first["OUTPUT"], POINTS="TEMPORARY_OUTPUT"
    )

    assert set(read_column(second["POINTS"], "trip_id")) <= set(
        read_column(second["OUTPUT"], "trip_id")
    )
    assert min(read_column(second["POINTS"], "time")) >= "2024-03-02"


@pytest.mark.parametrize(("second_night", "expected_count"), [(1, 0), (2, 1)])
def test_update_warns_only_when_a_night_was_skipped(second_night, expected_count):
    rows_by_night = [
        [("ship", 86_400 * night + time_s, 0, 0) for time_s in range(0, 86_400, 600)]
        for night in (0, second_night)
    ]
    previous = run_night("detectstays", rows_by_night[0])["OUTPUT"]
    feedback = RecordingFeedback()

    run_night("detectstays", rows_by_night[1], PREVIOUS=previous, feedback=feedback)

    assert (
        sum("has no fixes from" in warning for warning in feedback.warning_messages)
        == expected_count
    )
