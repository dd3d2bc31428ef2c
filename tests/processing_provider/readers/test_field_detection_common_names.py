"""Tests that the id and time fields of well-known track formats are detected."""

import pytest

from support.layers import make_memory_layer
from trackminer.processing_provider.readers.field_detection import detect_field_selection


@pytest.mark.parametrize(
    ("field_definitions", "expected_id_field", "expected_time_field"),
    [
        ("OBJECTID:long,MMSI:long,BaseDateTime:string", "MMSI", "BaseDateTime"),
        (
            "id:long,individual-local-identifier:long,seen:datetime",
            "individual-local-identifier",
            "seen",
        ),
        ("id:long,speed:long,note:string", None, None),
    ],
    ids=["AIS", "Movebank", "not tracks"],
)
def test_detect_field_selection_finds_id_and_time_fields(
    field_definitions, expected_id_field, expected_time_field
):
    rows = [["Point(1 1)", row_index, 7, None] for row_index in range(5)]

    selection = detect_field_selection(make_memory_layer("Point", field_definitions, rows))

    assert selection.get("ID_FIELD") == expected_id_field
    assert selection.get("TIME_FIELD") == expected_time_field
