"""Tests of the tool "Trip flows", which counts trips by origin and destination."""

from support.layers import make_point_layer, run_tool
from support.tool_inputs import STRAIGHT_ROWS


def test_trip_flows_warns_when_trip_does_not_end_at_stay():
    result = run_tool("tripflows", make_point_layer(STRAIGHT_ROWS))

    assert "1 of the 1 trip begins or ends at a gap" in result["log"]
