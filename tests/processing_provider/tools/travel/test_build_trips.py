"""Tests of the tool "Build trips", which writes trips as lines (OUTPUT) and their fixes (POINTS)."""

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from support.layers import (
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_column,
    read_records,
    reproject_layer,
    run_tool,
)
from support.tool_inputs import (
    STRAIGHT_ROWS,
    format_rectangle_ring,
    make_road_layer,
    make_two_altitude_layer,
)
from support.tracks import BASE_TIME, make_waypoint_rows

TWO_TRIP_ROWS = make_waypoint_rows("007", 0, [(0, 0), (3000, 0, 900), (3000, 3000)])
"""Two trips of 3 km and 300 s each, with a stay of 900 s between them."""
FARE_FLAGS = [0, 0, 1, 1, 1, 0, 0, 1, 1, 1, 0]
"""Whether a taxi has a passenger, at intervals of 60 s."""


@pytest.fixture(scope="module")
def two_trip_result():
    layer = make_point_layer(TWO_TRIP_ROWS)
    return run_tool("buildtrips", layer, KEEP_FIELDS=["time"], STAY_RADIUS=100)


@pytest.fixture
def fare_trips():
    layer = make_road_layer("fare:integer", FARE_FLAGS)
    return run_tool("buildtrips", layer, SPLIT_FIELD="fare")["OUTPUT"]


def test_build_trips_splits_track_at_stay(two_trip_result):
    assert [
        (trip["object_id"], trip["trip_id"], trip["start_time"], trip["duration_s"])
        for trip in read_records(two_trip_result["OUTPUT"])
    ] == [("007", 1, 0, 300), ("007", 2, 1200, 300)]
    assert read_column(two_trip_result["POINTS"], "trip_id") == [1] * 11 + [2] * 11


def test_build_trips_copies_passthrough_fields_from_first_fix(two_trip_result):
    assert read_column(two_trip_result["OUTPUT"], "time") == [
        "2024-03-01T00:00:00+00:00",
        "2024-03-01T00:20:00+00:00",
    ]


def test_build_trips_logs_only_derived_parameters(two_trip_result):
    assert "'Maximum gap (min)' (MAX_GAP) was derived" in two_trip_result["log"]
    assert "STAY_RADIUS" not in two_trip_result["log"]


def test_build_trips_ignores_stay_when_splitting_is_off():
    result = run_tool("buildtrips", make_point_layer(TWO_TRIP_ROWS), SPLIT_AT_STAYS=False)

    assert result["NUM_TRIPS"] == 1


def test_build_trips_drops_trips_below_minimum_length():
    result = run_tool("buildtrips", make_point_layer(TWO_TRIP_ROWS), MIN_LENGTH=3500)

    assert result["NUM_TRIPS"] == 0


def test_build_trips_splits_where_split_field_changes(fare_trips):
    assert read_column(fare_trips, "fare") == [0, 1, 0, 1]
    assert read_column(fare_trips, "duration_s") == [120, 180, 120, 180]


def test_trips_from_split_field_have_destinations_that_can_be_predicted(fare_trips):
    fare_trips.setSubsetString("fare = 1")

    result = run_tool("predictnextplace", VISITS=fare_trips)

    assert read_column(fare_trips, "to_place")[0]
    assert result["OUTPUT"].featureCount() > 0


@pytest.mark.parametrize(
    ("trip_ids", "is_suggested"), [(FARE_FLAGS, True), ([1] * 5 + [2] * 6, False)]
)
def test_build_trips_suggests_split_field_only_when_trip_ids_recur(trip_ids, is_suggested):
    result = run_tool("buildtrips", make_road_layer("trip:integer", trip_ids), TRIP_FIELD="trip")

    assert ("SPLIT_FIELD" in result["log"]) == is_suggested


def test_build_trips_clips_trips_to_area_in_another_crs():
    area_row = [f"Polygon({format_rectangle_ring(900, -500, 2100, 500)})", "port"]
    area = reproject_layer(make_memory_layer("Polygon", "name:string", [area_row]), "EPSG:32632")
    layer = make_road_layer("fix_index:integer", range(11))

    result = run_tool("buildtrips", layer, AREA=area, KEEP_FIELDS=["fix_index"])

    [trip] = read_records(result["OUTPUT"])
    assert trip["duration_s"] == pytest.approx(120, abs=0.1)
    assert trip["fix_index"] == 1
    assert read_column(result["POINTS"], "fix_index") == [2, 3]


def test_build_trips_warns_when_area_contains_no_trip():
    area = make_memory_layer(
        "Polygon", "name:string", [["Polygon((50 9, 51 9, 51 11, 50 9))", "a"]]
    )

    result = run_tool("buildtrips", make_point_layer(STRAIGHT_ROWS), AREA=area)

    assert "No trip lies inside" in result["log"]


def test_build_trips_reads_z_values_from_field():
    trips = run_tool("buildtrips", make_two_altitude_layer(), Z_FIELD="altitude")["OUTPUT"]

    z_values = {vertex.z() for trip in trips.getFeatures() for vertex in trip.geometry().vertices()}
    assert z_values == {0, 3000}


def test_build_trips_raises_when_z_field_is_not_numeric():
    with pytest.raises(QgsProcessingException, match=r"'id'.*Z_FIELD.*text that is not a number"):
        run_tool("buildtrips", make_two_altitude_layer(), Z_FIELD="id")


@pytest.mark.parametrize("suffix", ["shp", "csv", "gpkg"])
def test_build_trips_preserves_times_and_ids_in_file(suffix, tmp_path):
    layer = make_point_layer(TWO_TRIP_ROWS)
    output_path = str(tmp_path / f"trips.{suffix}")

    uri = run_tool("buildtrips", layer, STAY_RADIUS=100, OUTPUT=output_path)["OUTPUT"]

    _, second_trip = QgsVectorLayer(uri).getFeatures()
    assert second_trip.geometry().vertexAt(0).m() == BASE_TIME + 1200
    assert second_trip["object_id"] == "007"
    start_time = read_column(uri, "start_time")[1]
    assert start_time == 1200 or "00:20:00" in start_time  # text if there is no date-time type


def test_build_trips_raises_when_id_is_too_long_for_shapefile(tmp_path):
    layer = make_point_layer([("x" * 300, *row[1:]) for row in TWO_TRIP_ROWS])

    with pytest.raises(QgsProcessingException, match=r"truncates text.*'object_id'.*GeoPackage"):
        run_tool("buildtrips", layer, OUTPUT=str(tmp_path / "trips.shp"))


def test_build_trips_preserves_trip_id_above_float_precision(tmp_path):
    trip_id = 2**53 + 1
    rows = [[*row, trip_id] for row in make_point_rows(TWO_TRIP_ROWS)]
    layer = make_memory_layer("Point", "id:string,time:string,leg:long", rows)

    result = run_tool("buildtrips", layer, TRIP_FIELD="leg", OUTPUT=str(tmp_path / "trips.shp"))

    assert set(read_column(result["OUTPUT"], "trip_id")) == {trip_id}
    assert set(read_column(result["POINTS"], "trip_id")) == {trip_id}
