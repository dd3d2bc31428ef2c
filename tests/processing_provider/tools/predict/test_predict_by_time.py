"""Tests of the tool "Predict place by time", which queries the output of "Daily routine".

A routine holds each object's usual places for each slot, which is an interval of local time. The
field "basis" says whether a prediction comes from that slot ("slot"), from all of the object's data
("overall"), or from all objects ("fleet").
"""

import pytest
from qgis.core import QgsProcessingException

from support.layers import make_memory_layer, read_column, run_tool
from support.scene import DEPOT, PIER
from support.tool_inputs import make_scenario_layer
from support.tracks import to_lon_lat

K_MEANS_METHOD = 1


@pytest.fixture(scope="module")
def routine():
    """Return a routine in UTC+8, in which "007" is at `PIER` at 16:10 and at `DEPOT` at 17:10."""
    return run_tool(
        "dailyroutine",
        make_scenario_layer(),
        LOCAL_ZONE="Asia/Shanghai",
        SLOTS="22,16,16:30,17",
        METHOD=K_MEANS_METHOD,
        K=3,
    )["OUTPUT"]


@pytest.fixture(scope="module")
def query_result(routine):
    query_rows = [
        [None, "007", "2024-05-01 16:10"],
        [None, "007", "2024-05-01T09:10Z"],
        [None, "007", "2024-05-01 03:00"],  # a slot without training data
        [None, "unknown", "2024-05-01 16:10"],
        [None, "007", None],
    ]
    queries = make_memory_layer("None", "object_id:string,time:string", query_rows)
    return run_tool("predictbytime", routine, QUESTIONS=queries, TOP=1)


def test_predict_by_time_reads_times_without_offset_in_time_zone_of_routine(query_result):
    local_time_prediction, utc_prediction, *_ = query_result["OUTPUT"].getFeatures()

    for prediction, expected_place in ((local_time_prediction, PIER), (utc_prediction, DEPOT)):
        position = tuple(prediction.geometry().asPoint())
        assert position == pytest.approx(to_lon_lat(*expected_place), abs=0.012)


def test_predict_by_time_falls_back_for_empty_slot_and_unknown_object(query_result):
    assert read_column(query_result["OUTPUT"], "basis") == ["slot", "slot", "overall", "fleet"]


def test_predict_by_time_skips_query_without_time(query_result):
    assert query_result["NUM_SKIPPED"] == 1


def test_predict_by_time_raises_without_time_or_queries(routine):
    with pytest.raises(QgsProcessingException, match=r"Set either .*WHEN.* or .*QUESTIONS"):
        run_tool("predictbytime", routine)
