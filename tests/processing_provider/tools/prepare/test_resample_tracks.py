"""Tests of the tool "Resample tracks"."""

from support.layers import make_point_layer, run_tool
from support.tool_inputs import STRAIGHT_ROWS, make_two_altitude_layer

SMOOTHING_METHOD = 1


def test_resample_tracks_reads_z_values_from_field():
    result = run_tool("resampletracks", make_two_altitude_layer(), Z_FIELD="altitude", INTERVAL=0.5)

    assert {fix.geometry().vertexAt(0).z() for fix in result["OUTPUT"].getFeatures()} == {0, 3000}


def test_resample_tracks_warns_when_smoothing_has_no_noise_to_remove():
    result = run_tool("resampletracks", make_point_layer(STRAIGHT_ROWS), METHOD=SMOOTHING_METHOD)

    assert "left most tracks unchanged" in result["log"]
