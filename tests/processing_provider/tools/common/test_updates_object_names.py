"""Tests that an update, which adds new fixes to the earlier output PREVIOUS, keeps its attributes."""

import pytest

from support.layers import read_column, read_records, run_tool
from support.tool_inputs import OBJECT_NAMES, make_named_scenario_layer


@pytest.mark.parametrize(
    ("tool_id", "name_field"), [("dailyroutine", "object_name"), ("dailycooccurrence", "name_a")]
)
def test_update_keeps_names_and_passthrough_fields_of_absent_objects(tool_id, name_field):
    layer = make_named_scenario_layer()
    parameters = {"LOCAL_ZONE": "UTC", "KEEP_FIELDS": ["size"]}
    previous = run_tool(tool_id, layer, NAME_FIELD="ship", KEEP_FIXES=True, **parameters)["OUTPUT"]
    layer.setSubsetString("id = 'late'")

    output = run_tool(tool_id, layer, PREVIOUS=previous, **parameters)["OUTPUT"]

    assert OBJECT_NAMES["007"] in read_column(output, name_field)
    for record in read_records(output):
        if "object_id" in record:
            assert record["size"] == len(record["object_id"])
