"""Tests of the tool "Clean points", which splits the input into OUTPUT and REJECTED rows."""

import pytest
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QMetaType

from support.layers import make_memory_layer, make_point_rows, read_column, read_records, run_tool
from support.tool_inputs import ROAD_ROWS, make_road_layer
from support.tracks import make_waypoint_rows


@pytest.fixture(scope="module")
def faulty_input_result():
    """Return the result for 21 fixes and a duplicate. One fix is at (0, 0), and one has an invalid time."""
    rows = make_point_rows(make_waypoint_rows("a", 0, [(0, 0), (6000, 0)]))
    rows[0][0] = "Point(0 0)"
    rows[5][2] = "?"
    layer = make_memory_layer("Point", "id:string,time:string", [*rows, rows[9]])
    return run_tool("cleanpoints", layer)


@pytest.fixture
def hdop_layer():
    """Return eleven fixes with a horizontal dilution of precision that is high once and NULL once."""
    return make_road_layer("hdop:double", [1, 9, None, *[1] * 8])


def test_clean_points_writes_every_row_to_one_output(faulty_input_result):
    assert faulty_input_result["OUTPUT"].featureCount() == 19
    assert read_column(faulty_input_result["REJECTED"], "reason") == [
        "position (0, 0)",
        "no readable time",
        "same object and time as another fix",
    ]
    assert faulty_input_result["NUM_SKIPPED"] == 2


def test_clean_points_adds_motion_since_previous_fix(faulty_input_result):
    first_fix, second_fix, *_ = read_records(faulty_input_result["OUTPUT"])

    assert first_fix["speed_kmh"] is None
    motion = [second_fix[field] for field in ("speed_kmh", "heading", "step_m", "step_s")]
    assert motion == pytest.approx([36, 90, 300, 30], abs=0.05)


def test_clean_points_renames_input_fields_that_conflict_in_geopackage(tmp_path):
    rows = [[*row, 5, "mine"] for row in make_point_rows(ROAD_ROWS)]
    layer = make_memory_layer("Point", "id:string,time:string,fid:long,Heading:string", rows)

    result = run_tool("cleanpoints", layer, OUTPUT=str(tmp_path / "clean.gpkg"))

    assert read_column(result["OUTPUT"], "input_fid") == [5] * len(rows)
    assert read_column(result["OUTPUT"], "input_Heading") == ["mine"] * len(rows)


def test_clean_points_rejects_rows_that_match_expression(hdop_layer):
    result = run_tool("cleanpoints", hdop_layer, REJECT_IF="hdop > 5 OR $x > 10.08 -- too far")

    assert read_column(result["REJECTED"], "reason") == ["rejected by the expression"] * 2
    assert (result["NUM_REJECTED"], result["NUM_SKIPPED"]) == (2, 0)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("hdop >", r"REJECT_IF\) cannot be evaluated.*(Incomplete expression|syntax error)"),
        ("pdop > 5", "has no field 'pdop'"),
        ("sqrt(id)", r"REJECT_IF\) cannot be evaluated.*'cab'"),
    ],
)
def test_clean_points_raises_for_invalid_expression(hdop_layer, expression, message):
    with pytest.raises(QgsProcessingException, match=f"(?s){message}"):
        run_tool("cleanpoints", hdop_layer, REJECT_IF=expression)


def test_clean_points_adds_date_time_field_for_text_times(faulty_input_result):
    fields = faulty_input_result["OUTPUT"].fields()

    assert fields.field("time_utc").type() == QMetaType.Type.QDateTime


def test_clean_points_adds_no_second_date_time_field_to_its_own_output(faulty_input_result):
    result = run_tool("cleanpoints", faulty_input_result["OUTPUT"], TIME_FIELD="time_utc")

    assert "input_time_utc" not in result["OUTPUT"].fields().names()
