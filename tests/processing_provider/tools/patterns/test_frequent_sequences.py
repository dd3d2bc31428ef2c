"""Tests of the tool "Frequent sequences", which finds places that are often visited in order.

A sequence is one object's visits on one day. A task is a label by which sequences are grouped.
"""

import json

import pytest

from support.layers import (
    format_iso_time,
    make_memory_layer,
    make_point_layer,
    read_records,
    run_tool,
)
from support.tool_inputs import ROUND_TRIP_ROWS, STAY_PARAMETERS
from trackminer.algorithms.timestamps.time_zones import DAY_S

ALL_PATTERNS_KIND = 2


@pytest.fixture
def visit_table():
    """Return a table without geometry of three days of visits."""
    places_and_task_by_day = [("baba", "x"), ("bacba", "x"), ("cc", "y")]
    rows = [
        [None, "ship", place_id, format_iso_time(DAY_S * day + 60 * visit_index), task]
        for day, (place_ids, task) in enumerate(places_and_task_by_day)
        for visit_index, place_id in enumerate(place_ids)
    ]
    fields = "object_id:string,place_id:string,start_time:string,job:string"
    return make_memory_layer("None", fields, rows)


def test_frequent_sequences_finds_daily_round_trip_until_end_date(tmp_path):
    points = make_point_layer(ROUND_TRIP_ROWS)
    stays_path = str(tmp_path / "stays.gpkg")
    stays = run_tool("detectstays", points, **STAY_PARAMETERS, OUTPUT=stays_path)["OUTPUT"]

    result = run_tool("frequentsequences", stays, END="2024-03-10")

    [pattern] = read_records(result["OUTPUT"])
    assert json.loads(pattern["places"]) == [1, 2, 3, 1]
    assert pattern["count"] == 10
    assert (pattern["first_date"], pattern["last_date"]) == ("2024-03-01", "2024-03-10")


def test_frequent_sequences_finds_pattern_of_task_in_table_without_geometry(visit_table):
    result = run_tool("frequentsequences", visit_table, TASK_FIELD="job", TASKS="x", MIN_SHARE=1)

    [pattern] = read_records(result["OUTPUT"])
    assert (pattern["task"], pattern["places"], pattern["share"]) == (
        "x",
        '["b", "a", "b", "a"]',
        1,
    )
    assert not result["OUTPUT"].isSpatial()


def test_frequent_sequences_lists_every_frequent_subsequence_on_request(visit_table):
    result = run_tool(
        "frequentsequences",
        visit_table,
        MIN_SHARE=1,
        KIND=ALL_PATTERNS_KIND,
        PER_OBJECT=False,
        END=format_iso_time(DAY_S),
    )

    assert result["NUM_PATTERNS"] == 11


def test_frequent_sequences_warns_about_unknown_object_in_filter(visit_table):
    result = run_tool("frequentsequences", visit_table, OBJECTS="boat, ship", MIN_SHARE=1)

    assert result["NUM_PATTERNS"] == 0
    assert "match nothing in the layer: boat." in result["log"]
