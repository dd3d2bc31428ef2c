"""Tests of the tool "Daily co-occurrence", and of "Rank pairs" on its output.

Two objects co-occur while they are in the same zone, and the output has a row per pair and day. A
task is a label of a fix, by which pairs can be filtered. A pair's tier is a class of its rank.
"""

import pytest

from support.layers import make_memory_layer, make_point_rows, read_records, run_tool
from support.scene import SCENARIO_ROWS, assert_outputs_close, read_sorted_outputs


@pytest.fixture(scope="module")
def points():
    """Return five days of a convoy of three objects, and two others. Only "007" has a task, in "job"."""
    rows = [
        [wkt, object_id, time, "tow" if object_id == "007" else None]
        for wkt, object_id, time in make_point_rows(SCENARIO_ROWS)
    ]
    return make_memory_layer("Point", "id:string(0),time:string,job:string", rows)


@pytest.fixture(scope="module")
def zone_parameters(points):
    return {"ZONES": run_tool("detectstays", points)["PLACES"], "ZONE_FIELD": "place_id"}


@pytest.fixture(scope="module")
def zone_result(points, zone_parameters):
    return run_tool("dailycooccurrence", points, **zone_parameters, TASK_FIELD="job")


def test_daily_cooccurrence_finds_each_pair_of_convoy_on_each_day(zone_result):
    records = read_records(zone_result["OUTPUT"])

    assert len(records) == 3 * 5
    for record in records:
        assert record["zone_a"] == record["zone_b"]
        assert record["duration_s"] > 3400


def test_daily_cooccurrence_is_equal_for_zones_and_their_visits(
    points, zone_parameters, zone_result
):
    visits = run_tool("zonevisits", points, **zone_parameters)["OUTPUT"]

    visit_result = run_tool("dailycooccurrence", points, VISITS=visits, TASK_FIELD="job")

    ignored_fields = ["zone_a", "zone_b", "settings"]
    assert_outputs_close(
        read_sorted_outputs(zone_result, ignored_fields),
        read_sorted_outputs(visit_result, ignored_fields),
        tolerance=1e-4,
    )


def test_rank_pairs_filters_by_task_and_dates(zone_result):
    result = run_tool(
        "rankpairs", zone_result["OUTPUT"], TASKS="tow", START="2024-03-02", END="2024-03-04"
    )

    assert [
        (pair["object_a"], pair["object_b"], pair["n_days"], pair["tier"])
        for pair in read_records(result["OUTPUT"])
    ] == [("007", "07", 3, "strong"), ("007", "拖轮", 3, "strong")]
