"""Tests of the tools "Predict encounters" and "Predict arrivals", and of their evaluation."""

import pytest

from support.layers import (
    RecordingFeedback,
    format_iso_time,
    make_memory_layer,
    make_point_layer,
    read_column,
    read_records,
    run_tool,
)
from support.tool_inputs import BEND_ROWS
from support.tracks import make_waypoint_rows, to_lon_lat

PREDICTION_TIME_S = 55_420
"""The time at which the last trip of `BEND_ROWS`, by the object "v2", is 1800 m before the bend."""
BUOY_ROWS = [("buoy", PREDICTION_TIME_S - age_s, 6080, 2000) for age_s in range(900, -1, -30)]
"""A stationary object beside the lane, 2 km after the bend."""
ZONE_NAME = "<b>Pier 7</b>"


def make_zone_layer():
    """Return one zone, whose edge the lane crosses 1700 m after the bend."""
    x, y = to_lon_lat([5700, 6300, 6300, 5700, 5700], [1700, 1700, 2300, 2300, 1700])
    ring = ", ".join(f"{lon} {lat}" for lon, lat in zip(x, y, strict=True))
    return make_memory_layer("Polygon", "name:string", [[f"Polygon(({ring}))", ZONE_NAME]])


def test_predict_encounters_finds_stationary_object_behind_bend():
    result = run_tool(
        "predictencounters",
        make_point_layer(BEND_ROWS + BUOY_ROWS),
        AS_OF=format_iso_time(PREDICTION_TIME_S),
        HORIZON=10,
        MAX_DISTANCE=200,
    )

    [encounter] = read_records(result["OUTPUT"])
    assert (encounter["object_a"], encounter["object_b"]) == ("buoy", "v2")
    assert encounter["probability"] > 0.7
    assert encounter["closest_time"] == pytest.approx(PREDICTION_TIME_S + 380, abs=10)
    assert (encounter["closest_m"], encounter["cpa_m"]) == pytest.approx((80, 2000), abs=15)
    assert read_column(result["PATHS"], "object_id") == ["buoy", "v2"]


def test_predict_arrivals_names_zone_when_model_is_loaded(tmp_path):
    model_path = str(tmp_path / "lane.tmm")
    report_path = tmp_path / "report.html"
    run_tool("predictroute", make_point_layer(BEND_ROWS), HORIZON=10, SAVED_MODEL=model_path)
    current = make_point_layer(make_waypoint_rows("new", 90_000, [(0, 0), (4200, 0)]))

    result = run_tool(
        "predictarrivals",
        MODEL=model_path,
        CURRENT=current,
        ZONES=make_zone_layer(),
        ZONE_FIELD="name",
        REPORT=str(report_path),
    )

    [arrival] = read_records(result["OUTPUT"])
    assert (arrival["object_id"], arrival["place_id"]) == ("new", ZONE_NAME)
    assert arrival["eta_earliest"] <= arrival["eta"] <= arrival["eta_latest"]
    assert arrival["eta"] == pytest.approx(90_770, abs=10)
    assert read_column(result["BY_ZONE"], "expected_arrivals") == [arrival["probability"]]
    assert ZONE_NAME not in report_path.read_text(encoding="utf-8")


def test_evaluate_route_scores_arrivals_when_zones_are_set():
    result = run_tool(
        "evaluateroute", make_point_layer(BEND_ROWS), HORIZON=5, ZONES=make_zone_layer()
    )

    rows = {(row["event"], row["method"]): row for row in read_records(result["WARNINGS"])}
    assert rows["arrival", "auto"]["average_precision"] == pytest.approx(1)
    assert rows["arrival", "straight"]["average_precision"] < 0.9


def test_predict_encounters_uses_distance_and_local_zone_of_loaded_model(tmp_path):
    model_path = str(tmp_path / "lane.tmm")
    layer = make_point_layer(BEND_ROWS + BUOY_ROWS)
    settings = {"HORIZON": 10, "MAX_DISTANCE": 234, "LOCAL_ZONE": "Asia/Tokyo"}
    first, second = RecordingFeedback(), RecordingFeedback()
    run_tool("predictencounters", layer, first, SAVED_MODEL=model_path, **settings)
    run_tool("predictroute", MODEL=model_path, SAVED_MODEL=model_path)

    run_tool("predictencounters", None, second, MODEL=model_path)

    [summary] = [line for line in first.text.splitlines() if "may come within 234 m" in line]
    assert "The prediction time is" in summary
    assert summary in second.text.splitlines()
    assert not any("derived from the data" in line for line in second.text.splitlines())


def test_predict_arrivals_warns_when_all_fixes_are_too_old():
    feedback = RecordingFeedback()

    run_tool(
        "predictarrivals",
        make_point_layer(BEND_ROWS),
        feedback,
        ZONES=make_zone_layer(),
        AS_OF=format_iso_time(10 * PREDICTION_TIME_S),
    )

    assert any("Nothing was predicted" in warning for warning in feedback.warning_messages)
