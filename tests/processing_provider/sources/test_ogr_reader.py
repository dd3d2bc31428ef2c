"""Tests that a file gives the same trips as a memory layer with the same content.

`OgrReader` is the columnar path: it reads a file into arrays through GDAL's Arrow stream. The
feature path, which iterates over QGIS's features, is its fallback.
"""

import sys
from functools import cache

import pytest
from osgeo import gdal
from qgis.core import QgsVectorLayer
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from support.layers import (
    format_iso_time,
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_column,
    read_records,
    run_tool,
    save_and_reopen_layer,
)
from support.reading import (
    TWO_TRIP_ROWS,
    build_trip_records,
    disable_columnar_readers,
    disable_feature_reader,
)
from support.tracks import make_waypoint_rows
from trackminer.processing_provider.sources import ogr_reader

WKT_TEMPLATES = {
    "Point": "Point({})",
    "PointZ": "PointZ({} 7)",
    "PointM": "PointM({} 7)",
    "MultiPoint": "MultiPoint(({}))",
}
HAS_COLUMNAR_GEOJSON_TIMES = int(gdal.VersionInfo()) >= 3_110_000
"""Before GDAL 3.11, the date-times of a GeoJSON file require the feature path."""


def make_layer_with_nulls(geometry_type):
    """Return `TWO_TRIP_ROWS` as a memory layer with one NULL geometry, one NULL id and one NULL time."""
    rows = [
        [WKT_TEMPLATES[geometry_type].format(wkt.removeprefix("Point(").rstrip(")")), *attributes]
        for wkt, *attributes in make_point_rows(TWO_TRIP_ROWS)
    ]
    for column_index in range(3):
        rows[3 + column_index][column_index] = None
    return make_memory_layer(geometry_type, "id:string,time:string", rows)


def make_offset_time_layer(offset_hours, fix_count, object_id=1):
    """Return a fix per minute from 1 March 2024, 00:00 UTC, in the time zone UTC+`offset_hours`."""
    time_spec = (Qt.TimeSpec.OffsetFromUTC, 3600 * offset_hours)
    rows = [
        [
            f"Point(10.0{minute} 50)",
            object_id,
            QDateTime(QDate(2024, 3, 1), QTime(offset_hours, minute), *time_spec),
        ]
        for minute in range(fix_count)
    ]
    return make_memory_layer("Point", "id:long,time:datetime", rows)


def summarize_trips(layer):
    """Run 'Build trips' on `layer`, and return its attributes, geometries and skipped row count."""
    result = run_tool("buildtrips", layer, POINTS=None)
    return {
        "attributes": read_records(result["OUTPUT"]),
        "geometries": [trip.geometry().asWkt(7) for trip in result["OUTPUT"].getFeatures()],
        "skipped_row_count": result["NUM_SKIPPED"],
    }


@cache
def summarize_memory_layer_trips(geometry_type):
    """Return the expected summary for a file that holds `make_layer_with_nulls(geometry_type)`."""
    return summarize_trips(make_layer_with_nulls(geometry_type))


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
@pytest.mark.parametrize("geometry_type", WKT_TEMPLATES)
def test_columnar_path_equals_memory_layer(geometry_type, suffix, tmp_path, monkeypatch):
    expected_summary = summarize_memory_layer_trips(geometry_type)
    path = tmp_path / f"points.{suffix}"
    layer = save_and_reopen_layer(make_layer_with_nulls(geometry_type), path)
    if suffix != "geojson" or HAS_COLUMNAR_GEOJSON_TIMES:
        disable_feature_reader(monkeypatch)

    summary = summarize_trips(layer)

    assert summary == expected_summary
    assert summary["skipped_row_count"] == 3


@pytest.mark.parametrize(
    ("geometry_type", "suffix"),
    [("Point", "geojson"), ("PointZ", "gpkg"), ("PointM", "shp"), ("MultiPoint", "gpkg")],
)
def test_feature_path_equals_memory_layer(geometry_type, suffix, tmp_path, monkeypatch):
    path = tmp_path / f"points.{suffix}"
    layer = save_and_reopen_layer(make_layer_with_nulls(geometry_type), path)
    disable_columnar_readers(monkeypatch)

    assert summarize_trips(layer) == summarize_memory_layer_trips(geometry_type)


@pytest.mark.usefixtures("machine_in_berlin")
def test_columnar_path_applies_offsets_and_reads_naive_time_as_utc(tmp_path, monkeypatch):
    object_id = 2**53 + 1  # A float cannot represent this integer.
    layer = save_and_reopen_layer(make_offset_time_layer(2, 3, object_id), tmp_path / "points.gpkg")
    # QGIS's writer converts a time without an offset to UTC, so SQL must insert it.
    gdal.OpenEx(layer.source(), gdal.OF_UPDATE).ExecuteSQL(
        "UPDATE points SET time = '2024-03-01T00:02:00.500' WHERE fid = 3"
    )
    disable_feature_reader(monkeypatch)

    [trip] = build_trip_records(layer)

    assert (trip["object_id"], trip["start_time"], trip["end_time"]) == (object_id, 0, 120.5)


@pytest.mark.parametrize("suffix", ["gpkg", "sqlite", "csv", "geojson", "fgb"])
def test_build_trips_applies_utc_offsets_with_every_driver(suffix, tmp_path):
    path = str(tmp_path / f"points.{suffix}")
    run_tool("cleanpoints", make_offset_time_layer(8, 4), OUTPUT=path, REJECTED=None)
    layer = QgsVectorLayer(path)
    if suffix == "gpkg":
        # A gap in the feature ids selects GDAL's generic stream instead of the driver's.
        assert layer.dataProvider().deleteFeatures([2])

    result = run_tool("buildtrips", layer, POINTS=None)

    assert read_column(result["OUTPUT"], "start_time") == [0]
    assert "Times run from 2024-03-01 00:00:00 UTC to 2024-03-01 00:03:00 UTC." in result["log"]


def test_build_trips_reads_ids_whose_length_differs_between_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(ogr_reader, "READ_BATCH_SIZE", 8)
    memory_layer = make_point_layer(
        TWO_TRIP_ROWS
        + make_waypoint_rows("船" * 200, 0, [(0, 0), (300, 0)])
        + make_waypoint_rows("z", 0, [(0, 0), (3000, 0)])
    )
    file_layer = save_and_reopen_layer(memory_layer, tmp_path / "points.gpkg")

    assert summarize_trips(file_layer) == summarize_trips(memory_layer)


def test_columnar_path_reads_geopackage_with_deleted_row(tmp_path, monkeypatch):
    expected_summary = summarize_trips(make_point_layer(TWO_TRIP_ROWS[:2] + TWO_TRIP_ROWS[3:]))
    layer = save_and_reopen_layer(make_point_layer(TWO_TRIP_ROWS), tmp_path / "points.gpkg")
    assert layer.dataProvider().deleteFeatures([3])
    disable_feature_reader(monkeypatch)

    assert summarize_trips(layer) == expected_summary


def test_build_trips_reads_flatgeobuf_with_null_geometry(tmp_path):
    rows = [*make_point_rows(TWO_TRIP_ROWS), [None, "a", format_iso_time(1)]]
    memory_layer = make_memory_layer("Point", "id:string,time:string", rows)
    geopackage_path = save_and_reopen_layer(memory_layer, tmp_path / "points.gpkg").source()
    flatgeobuf_path = str(tmp_path / "points.fgb")
    gdal.VectorTranslate(flatgeobuf_path, geopackage_path, options="-lco SPATIAL_INDEX=NO")

    assert summarize_trips(QgsVectorLayer(flatgeobuf_path)) == summarize_trips(memory_layer)


def test_build_trips_uses_feature_path_when_gdal_array_cannot_be_imported(tmp_path, monkeypatch):
    layer = save_and_reopen_layer(make_layer_with_nulls("Point"), tmp_path / "points.gpkg")
    monkeypatch.setitem(sys.modules, "osgeo.gdal_array", None)
    monkeypatch.delattr("osgeo.gdal_array", raising=False)

    assert summarize_trips(layer) == summarize_memory_layer_trips("Point")
