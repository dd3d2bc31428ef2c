"""Tests of NAMED_PLACES, and of the names that later tools take from an earlier output."""

import pytest
from qgis.core import QgsProcessingException

from support.layers import make_memory_layer, read_column, reproject_layer, run_tool
from support.port import make_box_layer
from support.report_pages import run_tool_for_report
from support.scene import DEPOT, PIER, YARD
from support.tool_inputs import make_scenario_layer
from support.tracks import to_lon_lat

POSITIONS_BY_NAME = {"Pier <1>": PIER, "Yard": YARD, "Depot": DEPOT}


def make_named_points(field="name"):
    rows = [
        ["Point({} {})".format(*to_lon_lat(*position)), name]
        for name, position in POSITIONS_BY_NAME.items()
    ]
    return make_memory_layer("Point", f"{field}:string", [*rows, [None, "no geometry"]])


def run_with_names(tool_id, **parameters):
    parameters = {"NAMED_PLACES": make_named_points(), "LOCAL_ZONE": "UTC", **parameters}
    return run_tool(tool_id, make_scenario_layer(), **parameters)


@pytest.fixture(scope="module")
def named_stays():
    return run_with_names("detectstays")


@pytest.mark.parametrize(
    ("tool_id", "field"),
    [
        ("zonevisits", "place_name"),
        ("buildtrips", "to_name"),
        ("tripflows", "to_name"),
        ("portcalls", "berth_name"),
        ("predictnextplace", "place_name"),
    ],
)
def test_tool_writes_place_names(tool_id, field):
    assert {"Yard", "Depot"} <= set(read_column(run_with_names(tool_id)["OUTPUT"], field))


def test_detect_stays_names_places_after_polygons_in_other_crs():
    boxes = {
        name: (x - 200, y - 200, x + 200, y + 200) for name, (x, y) in POSITIONS_BY_NAME.items()
    }

    result = run_with_names(
        "detectstays", NAMED_PLACES=reproject_layer(make_box_layer(boxes), "EPSG:32632")
    )

    assert set(read_column(result["PLACES"], "place_name")) == set(POSITIONS_BY_NAME)


@pytest.mark.parametrize(
    ("tool_id", "field"),
    [
        ("placeflows", "from_name"),
        ("placestatistics", "place_name"),
        ("frequentsequences", "place_names"),
    ],
)
def test_tool_copies_names_from_named_visits(named_stays, tool_id, field):
    assert "Yard" in str(read_column(run_tool(tool_id, named_stays["OUTPUT"])["OUTPUT"], field))


def test_predict_next_place_copies_names_from_named_visits(named_stays):
    result = run_tool(
        "predictnextplace", VISITS=named_stays["OUTPUT"], ID_FIELD=None, TIME_FIELD=None
    )

    assert set(read_column(result["OUTPUT"], "place_name")) <= set(POSITIONS_BY_NAME)


def test_daily_cooccurrence_copies_names_from_named_visits_and_keeps_them_in_update(named_stays):
    parameters = {"VISITS": named_stays["OUTPUT"], "METHOD": 1, "MAX_DISTANCE": 500}
    first = run_tool("dailycooccurrence", make_scenario_layer(), **parameters)["OUTPUT"]

    second = run_tool("dailycooccurrence", make_scenario_layer(), PREVIOUS=first, **parameters)

    assert "Pier <1>" in read_column(first, "zone_name_a")
    assert read_column(second["OUTPUT"], "zone_name_b") == read_column(first, "zone_name_b")


def test_place_statistics_report_shows_escaped_names(named_stays, tmp_path):
    assert ">Pier &lt;1&gt;<" in run_tool_for_report(
        "placestatistics", named_stays["OUTPUT"], tmp_path
    )


def test_predict_by_time_copies_names_from_routine(tmp_path):
    routine = run_with_names("dailyroutine", REPORT=str(tmp_path / "routine.html"))

    result = run_tool("predictbytime", routine["OUTPUT"], WHEN="2024-03-12T08:10:00Z")

    assert set(read_column(result["OUTPUT"], "place_name")) & set(POSITIONS_BY_NAME)
    assert "(Depot)" in (tmp_path / "routine.html").read_text(encoding="utf-8")


def test_tool_raises_when_name_field_is_not_set_and_not_called_name():
    with pytest.raises(
        QgsProcessingException, match=r"\(PLACE_NAME_FIELD\) to one of its fields: label"
    ):
        run_with_names("detectstays", NAMED_PLACES=make_named_points("label"))
