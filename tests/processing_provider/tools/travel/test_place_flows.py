"""Tests of the tool "Place flows", which counts the transitions between consecutive places."""

from support.layers import make_point_layer, read_column, run_tool
from support.tool_inputs import ROUND_TRIP_ROWS, STAY_PARAMETERS


def test_place_flows_counts_each_leg_of_daily_round_trip(tmp_path):
    points = make_point_layer(ROUND_TRIP_ROWS)
    stays_path = str(tmp_path / "stays.gpkg")
    stays = run_tool("detectstays", points, **STAY_PARAMETERS, OUTPUT=stays_path)["OUTPUT"]

    flows = run_tool("placeflows", stays)["OUTPUT"]

    assert read_column(flows, "count") == [12, 12, 12]
    assert read_column(flows, "probability") == [1, 1, 1]
    assert read_column(flows, "travel_s")[0] == 600
