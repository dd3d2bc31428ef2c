"""Tests of reading tracks from line layers, from oversized layers, and from repeated local times."""

from datetime import datetime, timedelta

import pytest
from qgis.core import QgsProcessingException

from support.delimited_text import write_csv_layer
from support.layers import (
    make_memory_layer,
    make_point_layer,
    read_records,
    run_tool,
    save_and_reopen_layer,
)
from support.reading import TWO_TRIP_ROWS, build_trip_records, disable_feature_reader
from trackminer.processing_provider.readers import tracks as track_reader


def test_hex_density_is_equal_for_points_and_their_saved_trip_lines(tmp_path):
    points = make_point_layer(TWO_TRIP_ROWS)
    trips = run_tool("buildtrips", points, POINTS=None)["OUTPUT"]
    lines = save_and_reopen_layer(trips, tmp_path / "trips.gpkg")

    line_cells = read_records(run_tool("hexdensity", lines, RESOLUTION=9)["OUTPUT"])
    point_cells = read_records(run_tool("hexdensity", points, RESOLUTION=9)["OUTPUT"])

    assert line_cells == point_cells
    assert sum(cell["duration_s"] for cell in line_cells) == pytest.approx(900)


def test_hex_density_raises_with_advice_for_lines_without_times():
    lines = make_memory_layer("LineString", "id:long", [["LineString(1 1, 2 2)", 1]])

    with pytest.raises(
        QgsProcessingException, match=r"have no times \(M values\)\..* lines from 'Build trips'"
    ):
        run_tool("hexdensity", lines)


def test_build_trips_raises_before_reading_when_layer_exceeds_max_input_fixes(monkeypatch):
    monkeypatch.setattr(track_reader, "MAX_INPUT_FIXES", 10)
    disable_feature_reader(monkeypatch)

    with pytest.raises(QgsProcessingException, match="The layer 'test' has more than 10 points"):
        build_trip_records(make_point_layer(TWO_TRIP_ROWS))


def test_build_trips_keeps_both_occurrences_of_hour_that_daylight_saving_repeats(tmp_path):
    minutes_after_midnight = [*range(60, 180), *range(120, 240)]
    lines = ["id,time,x,y"] + [
        f"bus,{datetime(2024, 10, 27) + timedelta(minutes=minute)},{10 + index / 200},50"
        for index, minute in enumerate(minutes_after_midnight)
    ]
    layer = write_csv_layer(tmp_path / "bus.csv", lines)

    [trip] = build_trip_records(layer, TIME_ZONE="Europe/Berlin")

    assert trip["n_points"] == 240
    assert trip["end_time"] - trip["start_time"] == 239 * 60
