"""The next place is predicted, and the prediction evaluated, from a table of visits instead of tracks.

A visit is a period that an object spends at a place. It is open if it has no end time.
"""

import itertools

import pytest

from support.daily_updates import ROUTE_PLACES, make_route_rows
from support.layers import (
    format_iso_time,
    make_memory_layer,
    make_point_layer,
    read_column,
    read_records,
    run_tool,
)
from support.tracks import to_lon_lat

HOUR_S = 3600
DAY_S = 24 * HOUR_S


@pytest.fixture
def port_calls():
    """Return 41 daily visits of one hour to three ports in turn. The last, to Naxos, is open."""
    rows = [
        [
            None,
            7,
            ("Piraeus", "Naxos", "Ios")[day_index % 3],
            format_iso_time(day_index * DAY_S),
            format_iso_time(day_index * DAY_S + HOUR_S) if day_index < 40 else None,
        ]
        for day_index in range(41)
    ]
    fields = "object_id:integer,place_id:string,start_time:string,end_time:string"
    return make_memory_layer("None", fields, rows)


def test_prediction_from_detected_stays_treats_last_stay_as_in_progress():
    # The last day ends during the stay at the second place, which usually ends at 08:50.
    rows = make_route_rows(range(20), ["a"]) + make_route_rows([20], ["a"])[:45]
    stays = run_tool("detectstays", make_point_layer(rows))["OUTPUT"]

    output = run_tool("predictnextplace", VISITS=stays, TOP=1)["OUTPUT"]

    [prediction] = output.getFeatures()
    expected_position = to_lon_lat(*ROUTE_PLACES[2])
    assert tuple(prediction.geometry().asPoint()) == pytest.approx(expected_position, abs=1e-3)
    assert prediction["state"] == "at rest"
    expected_departure = 20 * DAY_S + 8 * HOUR_S + 50 * 60
    assert read_column(output, "departure") == pytest.approx([expected_departure], abs=120)


def test_prediction_from_table_without_geometry_continues_open_visit(port_calls):
    output = run_tool("predictnextplace", VISITS=port_calls, TOP=1)["OUTPUT"]

    [prediction] = read_records(output)
    assert prediction["object_id"] == 7
    assert prediction["place_id"] == "Ios"
    assert prediction["state"] == "at rest"
    assert prediction["eta"] == pytest.approx(41 * DAY_S, abs=HOUR_S)


def test_evaluation_from_table_without_geometry_tests_latest_visits(port_calls, tmp_path):
    results = run_tool("evaluatenextplace", VISITS=port_calls, REPORT=str(tmp_path / "report.html"))

    assert read_column(results["SUMMARY"], "top1")[0] == 1
    assert read_column(results["CASES"], "time")[:2] == [28 * DAY_S, 29 * DAY_S]


def test_prediction_from_origin_destination_table_gives_next_destination():
    places = ["airport", "hotel", "rank"] * 10 + ["airport"]
    rows = [
        [
            None,
            "cab",
            origin,
            destination,
            format_iso_time(trip_index * HOUR_S),
            format_iso_time(trip_index * HOUR_S + 3000),
        ]
        for trip_index, (origin, destination) in enumerate(itertools.pairwise(places))
    ]
    fields = "object_id:string,from_place:string,to_place:string,start_time:string,end_time:string"

    results = run_tool("predictnextplace", VISITS=make_memory_layer("None", fields, rows), TOP=1)

    assert "Read 31 visits" in results["log"]
    assert read_column(results["OUTPUT"], "place_id") == ["hotel"]
