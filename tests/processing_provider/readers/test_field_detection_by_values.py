"""Tests of detecting the object id field (ID_FIELD) and the time field from a layer's values."""

import pytest
from qgis.core import QgsProcessingException, QgsProject

from support.layers import make_memory_layer, make_point_rows, run_tool
from support.tracks import make_waypoint_rows
from trackminer.processing_provider.readers.field_detection import detect_field_selection


@pytest.fixture
def taxi_layer():
    """Return a project layer of three taxis, in which no field name indicates the id or the time."""
    fix_rows = [
        row
        for index in range(3)
        for row in make_waypoint_rows(
            f"cab {index}", index, [(0, 4000 * index), (9000, 4000 * index)]
        )
    ]
    rows = [
        [wkt, row_number, row_number % 2, object_id, 0.1 * row_number, time]
        for row_number, (wkt, object_id, time) in enumerate(make_point_rows(fix_rows))
    ]
    layer = make_memory_layer("Point", "n:long,fare:long,cab:string,fuel:double,seen:string", rows)
    yield QgsProject.instance().addMapLayer(layer)
    QgsProject.instance().clear()


def test_detect_field_selection_finds_fields_by_their_values(taxi_layer):
    assert detect_field_selection(taxi_layer) == {"ID_FIELD": "cab", "TIME_FIELD": "seen"}


def test_detect_field_selection_prefers_selection_of_previous_run(taxi_layer):
    selection = {"ID_FIELD": "fare", "TIME_FIELD": "seen", "TIME_ZONE": "+02:00"}

    run_tool("describetracks", taxi_layer, **selection, SCREEN=False)

    assert detect_field_selection(taxi_layer) == selection | {"ERROR_KIND": "0", "SPEED_UNIT": "0"}


@pytest.mark.parametrize("separation_m", [5, 50_000])
@pytest.mark.parametrize("time_offset_s", [0, 7])
def test_unset_id_field_raises_error_that_suggests_field(separation_m, time_offset_s):
    fix_rows = [
        row
        for index in range(3)
        for row in make_waypoint_rows(
            f"boat {index}",
            time_offset_s * index,
            [(-900 * index, separation_m * index), (9000, separation_m * index)],
        )
    ]
    rows = [[*row, row_number, "ok"] for row_number, row in enumerate(make_point_rows(fix_rows))]
    layer = make_memory_layer("Point", "hull:string,time:string,n:integer,state:string", rows)

    with pytest.raises(QgsProcessingException, match=r"several objects.*'hull'.*ID_FIELD"):
        run_tool("buildtrips", layer, ID_FIELD="")


def test_unset_id_field_only_warns_when_fixes_form_one_track():
    point_rows = make_point_rows(make_waypoint_rows(1, 0, [(0, 0), (30_000, 0)]))
    rows = [[wkt, index % 3, time, index // 50] for index, (wkt, _, time) in enumerate(point_rows)]
    layer = make_memory_layer("Point", "satellites:integer,time:string,track_id:integer", rows)

    result = run_tool("buildtrips", layer, ID_FIELD="")

    assert result["NUM_TRIPS"] == 1
    assert "'track_id' has several values" in result["log"]


@pytest.fixture
def collar_layer():
    """Return two collars with no animal id, and the date and the time of day in two fields."""
    rows = [
        [
            f"Point({10 + collar + hour / 500} 50)",
            "N/A",
            collar,
            f"3/{20 + hour // 24}/2024",
            f"{hour % 24}:00:07",
        ]
        for collar in range(2)
        for hour in range(0, 200, 13)
    ]
    return make_memory_layer("Point", "AnimalID:string,CollarID:long,Date:string,Time:string", rows)


def test_detect_field_selection_finds_collar_and_time_of_day(collar_layer):
    expected = {"ID_FIELD": "CollarID", "TIME_FIELD": "Date", "CLOCK_FIELD": "Time"}

    assert detect_field_selection(collar_layer) == expected


def test_unset_clock_field_raises_error_that_suggests_field(collar_layer):
    with pytest.raises(QgsProcessingException, match=r"'Time' as .*CLOCK_FIELD"):
        run_tool("buildtrips", collar_layer, ID_FIELD="CollarID", TIME_FIELD="Date")
