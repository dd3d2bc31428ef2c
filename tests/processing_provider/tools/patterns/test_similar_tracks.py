"""Tests of the tool "Similar tracks", which finds the K trips nearest to each trip of QUERY."""

from support.layers import read_records, run_tool
from support.tool_inputs import make_reversed_line_layer, make_untimed_line_layer

HAUSDORFF_METRIC = 1


def test_similar_tracks_ranks_untimed_lines_by_distance_regardless_of_direction():
    result = run_tool(
        "similartracks",
        make_untimed_line_layer(),
        QUERY=make_reversed_line_layer(),
        METRIC=HAUSDORFF_METRIC,
        K=2,
    )

    assert [
        (match["other_trip_id"], match["rank"], round(match["distance"]))
        for match in read_records(result["OUTPUT"])
    ] == [(1, 1, 0), (2, 2, 11)]
