"""Tests of the tool "Traffic density in hexagons", which counts the trips in each H3 cell."""

import h3

from support.layers import make_point_layer, run_tool
from support.tool_inputs import BEND_ROWS


def test_hex_density_draws_each_cell_with_its_trip_and_object_counts():
    hexagons = run_tool("hexdensity", make_point_layer(BEND_ROWS), RESOLUTION=8)["OUTPUT"]

    assert hexagons.featureCount() > 0
    for hexagon in hexagons.getFeatures():
        center = hexagon.geometry().centroid().asPoint()
        assert h3.latlng_to_cell(center.y(), center.x(), 8) == hexagon["cell"]
        assert (hexagon["n_trips"], hexagon["n_objects"]) == (12, 3)
