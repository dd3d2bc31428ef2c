"""Tests of the tool "Predict route", which extends each trip in progress by HORIZON minutes.

The trips in progress are those of the layer CURRENT, or those of INPUT at the time AS_OF.
"""

import pytest

from support.layers import format_iso_time, make_point_layer, read_column, read_records, run_tool
from support.tool_inputs import BEND_ROWS, BEND_WAYPOINTS
from support.tracks import make_waypoint_rows, to_lon_lat

PREDICTION_TIME_S = 55_420
"""The time at which the last trip of `BEND_ROWS`, by the object "v2", is 1800 m before the bend."""


@pytest.mark.parametrize("parameter_id", ["CURRENT", "AS_OF"])
def test_predict_route_follows_bend_in_training_data(parameter_id):
    value = {
        "CURRENT": make_point_layer(make_waypoint_rows("v2", 55_000, [(0, 0), (4200, 0)])),
        "AS_OF": format_iso_time(PREDICTION_TIME_S),
    }[parameter_id]
    end_time_s = PREDICTION_TIME_S + 600

    result = run_tool(
        "predictroute", make_point_layer(BEND_ROWS), HORIZON=10, **{parameter_id: value}
    )

    [position] = result["POSITIONS"].getFeatures()
    assert tuple(position.geometry().asPoint()) == pytest.approx(to_lon_lat(6000, 4200), abs=1e-3)
    assert read_column(result["POSITIONS"], "time") == [end_time_s]
    [route] = read_records(result["OUTPUT"])
    assert (route["object_id"], route["rank"], route["basis"]) == ("v2", 1, "history")
    arrival_times_s = read_column(result["CELLS"], "eta")
    assert PREDICTION_TIME_S <= min(arrival_times_s) <= max(arrival_times_s) <= end_time_s


def test_predict_route_logs_why_other_objects_have_no_prediction():
    rows = BEND_ROWS + make_waypoint_rows("late", 200_000, BEND_WAYPOINTS[:2])

    result = run_tool("predictroute", make_point_layer(rows))

    assert "3 other objects have no prediction, because they are stationary" in result["log"]
