"""Tests of the tool "Predict next place", which ranks the places at which an object may stay next.

`ROUND_TRIP_ROWS` visits the places A, B, C and A every day, and reaches C at 09:00.
"""

import pytest

from support.layers import format_iso_time, make_point_layer, read_records, run_tool
from support.square_route import PLACE_C
from support.tool_inputs import BEND_ROWS, BEND_WAYPOINTS, ROUND_TRIP_ROWS, STAY_PARAMETERS
from support.tracks import make_waypoint_rows, to_lon_lat
from trackminer.algorithms.timestamps.time_zones import DAY_S


@pytest.mark.parametrize("method_index", range(4))
def test_predict_next_place_predicts_c_and_arrival_time_after_b(method_index):
    arrival_time_s = 11 * DAY_S + 9 * 3600

    result = run_tool(
        "predictnextplace",
        make_point_layer(ROUND_TRIP_ROWS),
        **STAY_PARAMETERS,
        METHOD=method_index,
        AS_OF=format_iso_time(arrival_time_s - 300),
    )

    top_position = next(result["OUTPUT"].getFeatures()).geometry().asPoint()
    top_record = read_records(result["OUTPUT"])[0]
    assert tuple(top_position) == pytest.approx(to_lon_lat(*PLACE_C), abs=1e-3)
    assert top_record["list"] == "predicted"
    assert top_record["eta"] == pytest.approx(arrival_time_s, abs=30)


def test_predict_next_place_warns_and_predicts_with_little_training_data():
    result = run_tool(
        "predictnextplace",
        make_point_layer(ROUND_TRIP_ROWS[:230]),
        **STAY_PARAMETERS,
        AS_OF=format_iso_time(DAY_S + 8 * 3600 + 1500),
    )

    assert "It uses built-in weights instead" in result["log"]
    assert result["NUM_PREDICTED"] == 1


def test_predict_next_place_logs_why_other_objects_have_no_prediction():
    rows = [
        *BEND_ROWS,
        *make_waypoint_rows("late", 200_000, BEND_WAYPOINTS[:2]),
        *make_waypoint_rows("v0", 190_000, [(0, 0, 3000), (6000, 0, 3000)]),
    ]

    result = run_tool("predictnextplace", make_point_layer(rows))

    assert "other objects have no prediction, because their last fix" in result["log"]
