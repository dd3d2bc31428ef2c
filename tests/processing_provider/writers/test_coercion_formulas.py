"""Tests that a CSV output never holds text that a spreadsheet application would evaluate."""

import pytest
from qgis.core import QgsProcessingException

from support.layers import make_point_layer, read_column, run_tool
from support.tracks import make_waypoint_rows


def write_trip_csv(object_id, output_directory):
    """Run 'Build trips' on one track of `object_id`, and return the path of its CSV output."""
    layer = make_point_layer(make_waypoint_rows(object_id, 0, [(0, 0), (3000, 0)]))
    output_path = str(output_directory / "trips.csv")
    return run_tool("buildtrips", layer, OUTPUT=output_path, POINTS=None)["OUTPUT"]


def test_build_trips_writes_phone_number_with_leading_plus_to_csv(tmp_path):
    assert read_column(write_trip_csv("+86 139", tmp_path), "object_id") == ["+86 139"]


def test_build_trips_raises_when_csv_would_contain_formula(tmp_path):
    with pytest.raises(
        QgsProcessingException, match=r"would evaluate the text '=SUM\(1,2\)' as a formula"
    ):
        write_trip_csv("=SUM(1,2)", tmp_path)
