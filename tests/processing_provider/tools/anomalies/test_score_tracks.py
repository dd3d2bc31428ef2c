"""Tests of the tool "Score tracks", which compares trips with the output of "Cluster tracks"."""

from support.layers import read_column, run_tool
from support.tool_inputs import make_reversed_line_layer, make_untimed_line_layer

ROUTE_ONLY_COMPARISON = 1


def test_score_tracks_reports_wrong_way_for_reversed_untimed_line():
    lines = make_untimed_line_layer()
    clusters = run_tool("clustertracks", lines, COMPARE=ROUTE_ONLY_COMPARISON)["OUTPUT"]

    result = run_tool("scoretracks", make_reversed_line_layer(), CLUSTERS=clusters)

    assert read_column(result["OUTPUT"], "reason") == ["wrong way"]
