"""Tests of the parameters through which the tools read the observation model."""

import pytest
from qgis.core import QgsProcessingException

from support.gaps import drop_rows, make_parked_rows
from support.layers import (
    get_algorithm,
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_column,
    run_tool,
)
from support.scene import TOOL_IDS

SLEEPING_ROWS = drop_rows(make_parked_rows(3600), 600, 4200)


def make_layer_with_field(field, value):
    rows = [[*row, value] for row in make_point_rows(SLEEPING_ROWS)]
    return make_memory_layer("Point", f"id:string,time:string,{field}", rows)


@pytest.mark.parametrize("tool_id", TOOL_IDS)
def test_tool_that_reads_tracks_has_the_observation_parameters(tool_id):
    parameter_ids = {item.name() for item in get_algorithm(tool_id).parameterDefinitions()}
    expected_ids = {"MAX_GAP", "ERROR_FIELD", "SPEED_FIELD", "SPEED_UNIT", "COURSE_FIELD"}

    assert expected_ids <= parameter_ids or "CLOCK_FIELD" not in parameter_ids


@pytest.mark.parametrize(("parameters", "expected_count"), [({}, 1), ({"SPEED_FIELD": "sog"}, 0)])
def test_detect_stays_uses_the_reported_speed(parameters, expected_count):
    result = run_tool("detectstays", make_layer_with_field("sog:double", 19.4), **parameters)

    assert result["NUM_STAYS"] == expected_count


def test_detect_stays_spans_no_gap_beyond_max_gap():
    assert run_tool("detectstays", make_point_layer(SLEEPING_ROWS), MAX_GAP=30)["NUM_STAYS"] == 0


def test_detect_stays_logs_the_time_in_gaps():
    log = run_tool("detectstays", make_point_layer(SLEEPING_ROWS))["log"]

    assert "1 gap. In gaps, objects were stationary for 60 min" in log


def test_ambiguous_error_field_names_the_parameter_that_resolves_it():
    with pytest.raises(QgsProcessingException, match=r"Set .*\(ERROR_KIND\) to say which"):
        run_tool("detectstays", make_layer_with_field("q:integer", 2), ERROR_FIELD="q")


def test_clean_points_has_no_speed_after_a_gap_beyond_max_gap():
    output = run_tool("cleanpoints", make_point_layer(SLEEPING_ROWS), MAX_GAP=30)["OUTPUT"]

    assert read_column(output, "speed_kmh").count(None) == 2
