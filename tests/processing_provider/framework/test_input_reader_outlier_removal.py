"""Tests of the parameter SCREEN, which removes outliers and rows that are marked as invalid.

Movebank marks a row as invalid with the value false in the field "visible".
"""

import pytest

from support.layers import read_column, run_tool, save_and_reopen_layer
from support.tool_inputs import OUTLIER_FEATURE_ROWS, make_road_layer, make_scenario_layer


@pytest.fixture(
    params=[("boolean", True, False), ("string", "TRUE", "false")], ids=["boolean", "text"]
)
def movebank_layers(request, tmp_path):
    """Return a memory layer and a GeoPackage of 11 fixes, 60 s apart. The second and last are invalid."""
    field_type, true_value, false_value = request.param
    values = [true_value, false_value, None, *[true_value] * 7, false_value]
    layer = make_road_layer(f"visible:{field_type}", values)
    return layer, save_and_reopen_layer(layer, tmp_path / "tags.gpkg")


def test_outliers_are_used_when_screen_is_off():
    result = run_tool("buildtrips", make_scenario_layer(OUTLIER_FEATURE_ROWS), SCREEN=False)

    assert result["NUM_SKIPPED"] == 0
    assert max(read_column(result["OUTPUT"], "length_m")) > 1e7


def test_rows_marked_invalid_are_skipped_by_default(movebank_layers):
    for layer in movebank_layers:
        result = run_tool("buildtrips", layer)

        assert read_column(result["OUTPUT"], "duration_s")[0] == 540
        assert result["NUM_SKIPPED"] == 2


def test_rows_marked_invalid_cause_warning_when_screen_is_off(movebank_layers):
    for layer in movebank_layers:
        result = run_tool("buildtrips", layer, SCREEN=False)

        assert "2 rows are marked as invalid (the field 'visible' is false)" in result["log"]
