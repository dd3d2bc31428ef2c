"""Bulk insertion writes the same GeoPackage as QGIS's own writer.

Bulk insertion fills a table and its spatial index from arrays through SQLite, with no QGIS features.
"""

import re
from typing import NamedTuple

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsFeature, QgsFeatureRequest, QgsGeometry, QgsRectangle, QgsVectorLayer

from support.layers import (
    make_memory_layer,
    make_point_layer,
    make_point_rows,
    read_column,
    run_tool,
    save_and_reopen_layer,
)
from support.outputs import FIRST_DAY_ROWS, make_day_layer, make_single_object_layer, query_rows
from support.scene import SCENARIO_ROWS
from trackminer.processing_provider.sources import source_features
from trackminer.processing_provider.writers import file_writer, geopackage


class GeoPackageContents(NamedTuple):
    """The contents of a GeoPackage whose table is named after the file."""

    attribute_rows: list[str]
    geometries: list[str | None]
    schema_statements: list[str]
    extent_and_count: list[tuple]


def assert_spatial_index_is_valid(path):
    assert query_rows(path, f"SELECT rtreecheck('rtree_{path.stem}_geom')") == [("ok",)]


def read_geopackage(path):
    """Return the `GeoPackageContents` of `path`, after SQLite has checked its spatial index."""
    table = path.stem
    geometry_column_count = len(query_rows(path, "SELECT * FROM gpkg_geometry_columns"))
    if geometry_column_count:
        assert_spatial_index_is_valid(path)
    attribute_rows = [
        # Whether GDAL writes the ".000" of a whole second depends on its version.
        re.sub(r"(:\d\d)\.000", r"\1", repr((feature_id, *values[geometry_column_count:])))
        for feature_id, *values in query_rows(path, f"SELECT * FROM {table}")
    ]
    geometries = [
        None if feature.geometry().isEmpty() else feature.geometry().asWkt()
        for feature in QgsVectorLayer(f"{path}|layername={table}").getFeatures()
    ]
    schema_rows = query_rows(
        path, "SELECT sql FROM sqlite_master WHERE name NOT LIKE 'trackminer%'"
    )
    extent_and_count = query_rows(
        path,
        "SELECT round(min_x, 9), round(max_x, 9), round(min_y, 9), round(max_y, 9), feature_count "
        f"FROM gpkg_contents JOIN gpkg_ogr_contents USING (table_name) WHERE table_name = '{table}'",
    )
    schema_statements = sorted(statement for (statement,) in schema_rows if statement)
    return GeoPackageContents(attribute_rows, geometries, schema_statements, extent_and_count)


def write_geopackages(directory, tool_id, layer, output_ids, **parameters):
    """Write each of `output_ids` to a file in the new `directory`, and return their contents."""
    directory.mkdir()
    paths = {output_id: directory / f"{output_id.lower()}.gpkg" for output_id in output_ids}
    run_tool(tool_id, layer, **{name: str(path) for name, path in paths.items()}, **parameters)
    return [read_geopackage(path) for path in paths.values()]


def assert_both_writers_agree(directory, *arguments, **parameters):
    """Assert that `write_geopackages` gives the same contents with and without bulk insertion."""
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(file_writer, "supports_bulk_insert", lambda output: False)
        expected_contents = write_geopackages(directory / "qgis", *arguments, **parameters)
    with pytest.MonkeyPatch.context() as patches:
        patches.delattr(file_writer, "write_features_to_sink")  # so that a fallback fails
        actual_contents = write_geopackages(directory / "bulk", *arguments, **parameters)
    for actual, expected in zip(actual_contents, expected_contents, strict=True):
        assert all(expected)
        assert actual == expected


def write_mixed_type_csv(path, is_ascii):
    """Write fixes with a field of each type, missing values, and no position in every 50th row."""
    extra_cells = [
        'true,1.5,7,2024-03-01,"it\'s ""船""",2024-03-01 08:00:00.25+08:00',
        "false,,-4000000000,,,2024-03-01T08:00:00",
        ",1e-7,,2024-12-31,a,",
    ]
    lines = ["id,time,lon,lat,flag,real,big,day,note,seen"]
    for index, (wkt, object_id, time) in enumerate(make_point_rows(SCENARIO_ROWS[:110])):
        position = wkt[len("Point(") : -1].replace(" ", ",") if index % 50 else ","
        lines.append(f"{object_id},{time[:19]},{position},{extra_cells[index % 3]}")
    text = "\n".join(lines)
    path.write_text(text.replace("船", "") if is_ascii else text, encoding="utf-8")


@pytest.mark.parametrize(
    ("tool_id", "output_ids"),
    [
        ("detectstays", ["OUTPUT", "PLACES"]),
        ("buildtrips", ["OUTPUT"]),
        ("resampletracks", ["OUTPUT"]),
        ("homeranges", ["OUTPUT"]),
        ("dailyroutine", ["OUTPUT"]),
        ("describetracks", ["DAYS"]),
    ],
)
def test_bulk_insert_equals_qgis_writer_for_computed_layers(tool_id, output_ids, tmp_path):
    layer = make_single_object_layer("拖轮", 79) if tool_id == "homeranges" else make_day_layer(0)

    assert_both_writers_agree(
        tmp_path, tool_id, layer, output_ids, KEEP_FIELDS=["time"], LOCAL_ZONE="UTC"
    )


@pytest.mark.parametrize("input_format", ["csv", "gpkg", "shp", "memory"])
def test_bulk_insert_equals_qgis_writer_for_copied_features(input_format, tmp_path, monkeypatch):
    if input_format == "gpkg" and int(gdal.VersionInfo()) < 3_110_000:
        pytest.skip("GDAL before 3.11 does not return date-times as they are stored")
    csv_path = tmp_path / "ships.csv"
    write_mixed_type_csv(csv_path, is_ascii=input_format == "shp")
    uri = f"{csv_path.as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
    if input_format == "shp":
        uri += "&detectTypes=no"
    layer = QgsVectorLayer(uri, "ships", "delimitedtext")
    if input_format == "memory":
        monkeypatch.setattr(source_features, "_MAX_ID_LOOKUP_FRACTION", 0)
        layer = layer.materialize(QgsFeatureRequest())
    elif input_format != "csv":
        layer = save_and_reopen_layer(layer, tmp_path / f"ships.{input_format}")

    assert_both_writers_agree(tmp_path, "cleanpoints", layer, ["OUTPUT", "REJECTED"])


@pytest.mark.parametrize("is_input_in_file", [False, True])
def test_bulk_insert_copies_infinite_value(is_input_in_file, tmp_path):
    rows = [[*row, np.inf] for row in make_point_rows(FIRST_DAY_ROWS[:20])]
    layer = make_memory_layer("Point", "id:long,time:string,range:double", rows)
    if is_input_in_file:
        layer = save_and_reopen_layer(layer, tmp_path / "input.gpkg")

    uri = run_tool("cleanpoints", layer, OUTPUT=str(tmp_path / "clean.gpkg"))["OUTPUT"]

    assert set(read_column(uri, "range")) == {np.inf}


@pytest.mark.parametrize(
    ("chunk_row_count", "rows", "min_row_count"),
    [
        # A node holds 51 entries, so 51 * 51 + 1 rows need a tree of three levels.
        pytest.param(geopackage.RTREE_CHUNK_ROWS, FIRST_DAY_ROWS, 51 * 51 + 1, id="one chunk"),
        pytest.param(3000, SCENARIO_ROWS, 14_000, id="several chunks"),
    ],
)
def test_spatial_index_finds_every_point_after_edits(
    chunk_row_count, rows, min_row_count, tmp_path, monkeypatch
):
    monkeypatch.setattr(geopackage, "RTREE_CHUNK_ROWS", chunk_row_count)
    path = tmp_path / "result.gpkg"
    run_tool("resampletracks", make_point_layer(rows), OUTPUT=str(path), INTERVAL=0.1)
    layer = QgsVectorLayer(f"{path}|layername=result")
    new_feature = QgsFeature(layer.fields())
    new_feature.setGeometry(QgsGeometry.fromWkt("Point(10.01 50.01)"))

    assert layer.dataProvider().addFeatures([new_feature])[0]
    assert layer.dataProvider().deleteFeatures([5, 900])

    assert_spatial_index_is_valid(path)
    features = layer.getFeatures(QgsFeatureRequest().setNoAttributes())
    points = [(feature.id(), *feature.geometry().asPoint()) for feature in features]
    feature_ids, x, y = np.array(points).T
    assert len(points) >= min_row_count
    assert query_rows(path, "SELECT count(*) FROM result") == [(len(points),)]
    for index in np.random.default_rng(0).choice(len(points), 8):
        min_x, min_y, max_x, max_y = x[index], y[index], x[index] + 0.01, y[index] + 0.01
        is_inside = (min_x <= x) & (x <= max_x) & (min_y <= y) & (y <= max_y)
        request = QgsFeatureRequest(QgsRectangle(min_x, min_y, max_x, max_y)).setNoAttributes()
        assert {feature.id() for feature in layer.getFeatures(request)} == set(
            feature_ids[is_inside]
        )
