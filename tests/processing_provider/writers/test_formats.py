"""Each file format that QGIS can write either stores an output without loss, or is refused at once.

A downstream tool is one that takes another tool's output layer as its input.
"""

import zipfile
from functools import cache
from typing import NamedTuple

import pytest
from qgis.core import QgsGeometry, QgsProcessingException, QgsVectorFileWriter, QgsVectorLayer

from support.layers import get_algorithm, reproject_layer, run_tool
from support.outputs import assert_run_is_refused, make_day_layer
from support.scene import assert_outputs_close, read_sorted_outputs
from support.tool_inputs import make_scenario_layer
from trackminer.processing_provider.writers.formats import list_writable_extensions

PROJECTED_CRS = "EPSG:32632"
DOWNSTREAM_TOOL_IDS = {
    "detectstays": "placeflows",
    "buildtrips": "hexdensity",
    "dailycooccurrence": "rankpairs",
    "dailyroutine": "predictbytime",
}
SUPPORTED_SUFFIXES = list_writable_extensions()
UNSUPPORTED_SUFFIXES = sorted(
    set(QgsVectorFileWriter.supportedFormatExtensions()) - {*SUPPORTED_SUFFIXES, "gpkg.zip"}
)
ALIAS_SUFFIXES = ["json", "geojsons", "gpkg.zip"]
"""Other suffixes of formats, tested with one tool."""
WORKBOOK_SUFFIXES = ["xlsx", "ods"]
"""The formats that store a geometry as text, in the field "WKT"."""
GEOMETRY_ERRORS = {
    ("dailycooccurrence", "shp"): r"\(OUTPUT\) is a table with no geometry",
    **{
        ("buildtrips", suffix): r"\(OUTPUT\) has M values"
        for suffix in ("geojson", "json", "geojsonl", "geojsons", "gml", "parquet")
        if suffix in SUPPORTED_SUFFIXES
    },
}
"""The expected error, by tool id and suffix, where a supported format cannot store the geometry."""
ROUND_TRIP_CASES = [
    (tool_id, suffix)
    for tool_id in DOWNSTREAM_TOOL_IDS
    for suffix in (*SUPPORTED_SUFFIXES, "gpkg.zip")
    if (tool_id, suffix) not in GEOMETRY_ERRORS
    and (tool_id == "detectstays" or suffix not in ALIAS_SUFFIXES)
]


class MemoryResult(NamedTuple):
    """What a tool's output contains if it is a memory layer."""

    coordinates: list[list[float]]
    downstream_outputs: dict[str, list[dict]]


@pytest.fixture(scope="module")
def projected_points():
    # pytest-qgis deletes the layer of a fixture whose name contains "layer" after each test.
    return reproject_layer(make_day_layer(0), PROJECTED_CRS)


@pytest.fixture(scope="module")
def get_memory_result(projected_points):
    @cache
    def compute_memory_result(tool_id):
        layer = run_tool(tool_id, projected_points, LOCAL_ZONE="UTC")["OUTPUT"]
        return MemoryResult(read_coordinates(layer), run_downstream_tool(tool_id, layer))

    return compute_memory_result


def run_downstream_tool(tool_id, layer):
    results = run_tool(DOWNSTREAM_TOOL_IDS[tool_id], layer, WHEN="2024-03-12 08:10")
    return read_sorted_outputs(results)


def read_coordinates(layer, is_wkt=False):
    """Return, for each feature, the x, y and M values of its vertices in `PROJECTED_CRS`."""
    if layer.isSpatial() and layer.crs().isValid() and layer.crs().authid() != PROJECTED_CRS:
        layer = reproject_layer(layer, PROJECTED_CRS)
    geometries = (
        QgsGeometry.fromWkt(feature["WKT"]) if is_wkt else feature.geometry()
        for feature in layer.getFeatures()
    )
    return [
        [value for vertex in geometry.vertices() for value in (vertex.x(), vertex.y(), vertex.m())]
        for geometry in geometries
    ]


@pytest.mark.parametrize(("tool_id", "suffix"), ROUND_TRIP_CASES)
def test_file_output_has_geometries_and_downstream_result_of_memory_output(
    tool_id, suffix, projected_points, get_memory_result, tmp_path
):
    expected = get_memory_result(tool_id)
    is_wkt = suffix in WORKBOOK_SUFFIXES and any(expected.coordinates)
    output = str(tmp_path / f"result.{suffix}")

    uri = run_tool(tool_id, projected_points, LOCAL_ZONE="UTC", OUTPUT=output)["OUTPUT"]

    layer = QgsVectorLayer(uri)
    assert layer.featureCount() == len(expected.coordinates) > 0
    assert read_coordinates(layer, is_wkt) == [
        pytest.approx(values, abs=1e-3, rel=0, nan_ok=True) for values in expected.coordinates
    ]
    if not is_wkt:
        assert_outputs_close(run_downstream_tool(tool_id, uri), expected.downstream_outputs)


@pytest.mark.parametrize(("tool_id", "suffix"), GEOMETRY_ERRORS)
def test_format_that_cannot_store_geometry_type_is_refused(
    tool_id, suffix, projected_points, tmp_path
):
    output = str(tmp_path / f"result.{suffix}")
    message = GEOMETRY_ERRORS[tool_id, suffix]

    assert_run_is_refused(tmp_path, message, tool_id, projected_points, OUTPUT=output)


@pytest.mark.parametrize("suffix", UNSUPPORTED_SUFFIXES)
def test_unsupported_format_is_refused(suffix, projected_points, tmp_path):
    output = str(tmp_path / f"result.{suffix}")
    message = f"The format of result.{suffix} is not supported.* Choose one of: gpkg, shp"

    assert_run_is_refused(tmp_path, message, "detectstays", projected_points, OUTPUT=output)


def test_provider_offers_exactly_the_supported_formats():
    provider = get_algorithm("detectstays").provider()

    assert provider.supportedOutputVectorLayerExtensions() == SUPPORTED_SUFFIXES


def test_geojson_output_is_refused_when_crs_has_no_epsg_code(tmp_path):
    crs = "PROJ:+proj=tmerc +lon_0=9.5 +datum=WGS84 +type=crs"
    layer = reproject_layer(make_day_layer(0), crs)
    output = str(tmp_path / "stays.geojson")
    message = "has no EPSG code, and GeoJSON cannot hold such a CRS"

    assert_run_is_refused(tmp_path, message, "detectstays", layer, OUTPUT=output)


def test_zipped_geopackage_is_written_under_its_own_name(tmp_path):
    path = tmp_path / "stays.gpkg.zip"

    result = run_tool("detectstays", make_scenario_layer(), OUTPUT=str(path))

    assert list(tmp_path.iterdir()) == [path]
    assert zipfile.ZipFile(path).namelist() == ["stays.gpkg"]
    assert QgsVectorLayer(result["OUTPUT"]).featureCount() == result["NUM_STAYS"]


def test_other_archive_suffix_raises(tmp_path):
    with pytest.raises(QgsProcessingException, match=r"stays\.shp\.zip is not supported"):
        run_tool("detectstays", make_scenario_layer(), OUTPUT=str(tmp_path / "stays.shp.zip"))
