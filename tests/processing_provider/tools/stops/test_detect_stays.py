"""Tests of the tool "Detect stays", which writes stays (OUTPUT) and the places that group them."""

import pytest
from qgis.core import QgsVectorLayer

from support.layers import make_point_layer, read_column, run_tool
from support.tool_inputs import ROUND_TRIP_ROWS, STAY_PARAMETERS

STAYS_SCENARIO = 3
FIRST_FIX_STAY_METHOD = 1
GRID_PLACE_METHOD = 1


@pytest.fixture(scope="module")
def simulated_points():
    """Return four objects with different sampling intervals. The field "fault" labels invalid fixes."""
    return run_tool("simulatetracks", SCENARIO=STAYS_SCENARIO, COUNT=4)["OUTPUT"]


@pytest.fixture(scope="module")
def default_result(simulated_points):
    return run_tool("detectstays", simulated_points)


def test_detect_stays_returns_valid_places_that_contain_their_stays(tmp_path):
    layer = make_point_layer(ROUND_TRIP_ROWS)

    result = run_tool("detectstays", layer, **STAY_PARAMETERS, OUTPUT=str(tmp_path / "stays.gpkg"))

    polygons = {place["place_id"]: place.geometry() for place in result["PLACES"].getFeatures()}
    assert read_column(result["PLACES"], "n_visits") == [24, 12, 12]
    assert all(polygon.isGeosValid() for polygon in polygons.values())
    for stay in QgsVectorLayer(result["OUTPUT"]).getFeatures():
        assert polygons[stay["place_id"]].contains(stay.geometry())


def test_stays_scenario_has_six_fault_labels(simulated_points):
    assert len(set(read_column(simulated_points, "fault"))) == 6


def test_detect_stays_logs_range_of_parameter_derived_per_object(default_result):
    assert "(median; 5 min to 45 min depending on the object)" in default_result["log"]


def test_detect_stays_finds_more_stays_with_published_methods(simulated_points, default_result):
    result = run_tool(
        "detectstays",
        simulated_points,
        STAY_METHOD=FIRST_FIX_STAY_METHOD,
        PLACE_METHOD=GRID_PLACE_METHOD,
    )

    assert result["NUM_STAYS"] > default_result["NUM_STAYS"]
    assert "(PLACE_SIZE) was derived" in result["log"]
