"""Tests of the tool "Frequent routes", whose routes are sequences of H3 cells."""

import json
from itertools import pairwise

import h3
import pytest

from support.layers import make_point_layer, read_records, run_tool
from support.tool_inputs import BEND_ROWS


@pytest.mark.parametrize("method_index", [0, 1])
def test_frequent_routes_finds_one_connected_route_when_all_trips_follow_it(method_index):
    layer = make_point_layer(BEND_ROWS)

    result = run_tool("frequentroutes", layer, METHOD=method_index, RESOLUTION=8)

    [route] = read_records(result["OUTPUT"])
    assert (route["count"], route["share"], route["n_objects"]) == (12, 1, 3)
    cells = json.loads(route["cells"])
    assert len(cells) >= 15
    assert all(h3.are_neighbor_cells(*cell_pair) for cell_pair in pairwise(cells))
