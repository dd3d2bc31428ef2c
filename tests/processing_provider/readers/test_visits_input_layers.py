"""Tests of reading a table of visits: rows of an object id, a place id, a start time and an end time."""

import pytest
from qgis.core import QgsProcessingException

from support.layers import make_memory_layer, make_point_layer, run_tool
from support.reading import TWO_TRIP_ROWS


@pytest.mark.parametrize(
    ("local_intervals", "expected_log_text"),
    [
        (
            [("01:00", "02:10"), ("02:20", "02:50"), ("02:05", "02:15"), ("02:30", "03:30")],
            "2024-10-26 23:00:00 UTC to 2024-10-27 02:30:00 UTC.",
        ),
        ([("02:50", "02:10")], "2024-10-27 00:50:00 UTC to 2024-10-27 01:10:00 UTC."),
    ],
    ids=["transition between visits", "transition within visit"],
)
def test_place_flows_resolves_hour_that_daylight_saving_repeats(local_intervals, expected_log_text):
    rows = [
        [None, "bus", place_id, f"2024-10-27 {start_time}", f"2024-10-27 {end_time}"]
        for place_id, (start_time, end_time) in enumerate(local_intervals)
    ]
    fields = "object_id:string,place_id:long,start_time:string,end_time:string"
    visits = make_memory_layer("None", fields, rows)

    result = run_tool("placeflows", visits, TIME_ZONE="Europe/Berlin")

    assert result["NUM_SKIPPED"] == 0
    assert expected_log_text in result["log"]


@pytest.mark.parametrize(
    "field_parameters",
    [{}, {"ID_FIELD": "", "PLACE_FIELD": "", "TIME_FIELD": "", "END_FIELD": ""}],
    ids=["default fields", "no fields"],
)
def test_place_flows_raises_with_advice_when_input_is_fixes(field_parameters):
    with pytest.raises(
        QgsProcessingException, match=r"'test' cannot be read as visits.* Run 'Detect stays'"
    ):
        run_tool("placeflows", make_point_layer(TWO_TRIP_ROWS), **field_parameters)
