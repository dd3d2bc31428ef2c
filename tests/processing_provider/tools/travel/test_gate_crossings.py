"""Tests of the tool "Gate crossings", which counts the tracks that cross the lines of GATES."""

import pytest
from qgis.core import QgsProcessingException

from support.layers import make_memory_layer, make_point_layer, run_tool
from support.tool_inputs import ROAD_ROWS


def test_gate_crossings_raises_when_gates_are_points():
    with pytest.raises(QgsProcessingException, match="The gates of 'test' are not lines"):
        run_tool("gatecrossings", make_point_layer(ROAD_ROWS), GATES=make_point_layer(ROAD_ROWS))


def test_gate_crossings_warns_when_gate_layer_is_empty():
    gates = make_memory_layer("LineString", "name:string", [])

    result = run_tool("gatecrossings", make_point_layer(ROAD_ROWS), GATES=gates)

    assert "(GATES) has no features" in result["log"]
