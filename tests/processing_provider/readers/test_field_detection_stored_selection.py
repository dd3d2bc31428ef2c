"""Tests of the stored selection: the field names of the last run, as JSON in a layer property."""

import pytest

from support.layers import format_iso_time, make_memory_layer
from trackminer.processing_provider.readers.field_detection import detect_field_selection


@pytest.mark.parametrize("stored_value", ["{not json", "[1]", 7, '{"ID_FIELD": "removed"}'])
def test_detect_field_selection_infers_fields_when_stored_selection_is_invalid(stored_value):
    rows = [["Point(10 50)", "a", "note", format_iso_time(60 * minute)] for minute in range(5)]
    layer = make_memory_layer("Point", "mmsi:string,note:string,timestamp:string", rows)
    layer.setCustomProperty("trackminer/fields", stored_value)

    assert detect_field_selection(layer) == {"ID_FIELD": "mmsi", "TIME_FIELD": "timestamp"}
