"""Tests of the tool "Home ranges"."""

import math

import numpy as np
import pytest
from qgis.core import QgsDistanceArea, QgsField, QgsProcessingException
from qgis.PyQt.QtCore import QMetaType

from support.layers import make_point_layer, read_records, run_tool
from support.ranges import make_path_rows, simulate_hourly_positions
from support.report_pages import read_report_body
from support.tool_inputs import STRAIGHT_ROWS


@pytest.mark.parametrize("origin", [(10, 50), (180, -17)], ids=["Europe", "antimeridian"])
def test_home_range_of_circular_track_is_valid_ring_with_stated_area(origin):
    rows = [
        (1, 60 * index, 2000 * math.cos(index / 10), 2000 * math.sin(index / 10))
        for index in range(600)
    ]
    calculator = QgsDistanceArea()
    calculator.setEllipsoid("WGS84")

    result = run_tool(
        "homeranges", make_point_layer(rows, origin), METHOD=0, LEVELS=[95], LOCATION_ERROR=50
    )

    [home_range] = result["OUTPUT"].getFeatures()
    geometry = home_range.geometry()
    assert geometry.isGeosValid()
    assert [len(rings) for rings in geometry.asMultiPolygon()] == [2]  # the exterior and one hole
    assert calculator.measureArea(geometry) / 1e6 == pytest.approx(home_range["area_km2"], rel=0.01)


def test_home_ranges_warns_when_bandwidth_does_not_apply_to_method():
    layer = make_point_layer(STRAIGHT_ROWS)

    result = run_tool("homeranges", layer, BANDWIDTH=100, LOCATION_ERROR=100)

    assert "(BANDWIDTH) is ignored, because it applies only if" in result["log"]


def make_study_layer():
    """Return a resident, a disperser, and an animal whose tag is stationary from 6 March on."""
    path = simulate_hourly_positions(1, 5)
    rows = make_path_rows("resident", path)
    rows += make_path_rows("disperser", path + 300 * np.arange(120)[:, None])
    rows += make_path_rows("dead", np.concatenate([path, np.tile(path[-1] + 400, (72, 1))]))
    return make_point_layer(rows)


def test_home_ranges_names_disperser_and_final_stay_in_log():
    log = run_tool("homeranges", make_study_layer())["log"]

    assert "to show a range: disperser." in log
    assert "It was left out: dead (stationary since 2024-03-06 00:00:00 UTC)." in log


def test_home_ranges_report_has_variogram_of_each_object(tmp_path):
    result = run_tool("homeranges", make_study_layer(), REPORT=str(tmp_path / "report.html"))

    body = read_report_body(result["REPORT"])
    assert body.count('"Observed"') == body.count('"name": "Model"') == 3
    assert ", not range-resident" in body


def test_home_ranges_writes_group_with_type_of_group_field():
    layer = make_point_layer(make_path_rows("a", simulate_hourly_positions(1, 10)))
    layer.addExpressionField("if($id <= 120, 2023, 2024)", QgsField("year", QMetaType.Type.Int))

    result = run_tool("homeranges", layer, GROUP_FIELD="year", LEVELS="0.95")

    assert [record["group"] for record in read_records(result["OUTPUT"])] == [2023, 2024]
    [overlap] = read_records(result["OVERLAP"])
    assert (overlap["group_a"], overlap["group_b"]) == (2023, 2024)


def test_home_ranges_refuses_distribution_of_convex_polygon(tmp_path):
    with pytest.raises(QgsProcessingException, match="convex polygon has no utilization"):
        run_tool("homeranges", make_study_layer(), METHOD=2, DISTRIBUTION=str(tmp_path / "a.tif"))
