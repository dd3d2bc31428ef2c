"""Tests of the warnings that tools log about suspicious object ids and insufficient data."""

import pytest

from support.layers import make_point_layer, run_tool
from support.tool_inputs import ONE_HOUR_ROWS
from support.tracks import make_waypoint_rows


def test_ids_that_differ_in_case_or_spaces_remain_separate_with_warning():
    rows = [
        row
        for object_id in ("Tug", "tug ")
        for row in make_waypoint_rows(object_id, 0, [(0, 0), (3000, 0)])
    ]

    result = run_tool("buildtrips", make_point_layer(rows))

    assert result["NUM_TRIPS"] == 2
    assert "'Tug' / 'tug '" in result["log"]


def test_row_numbers_as_object_ids_cause_warning():
    rows = [(row_number, *row[1:]) for row_number, row in enumerate(ONE_HOUR_ROWS)]

    result = run_tool("watchlist", make_point_layer(rows))

    assert "Every fix has a different id" in result["log"]


@pytest.mark.parametrize("tool_id", ["dailyroutine", "predictnextplace"])
def test_one_hour_of_data_causes_warning_in_tools_that_need_days(tool_id):
    result = run_tool(tool_id, make_point_layer(ONE_HOUR_ROWS), LOCAL_ZONE="UTC")

    assert "tracked only briefly, for a median of 60 min" in result["log"]
