"""Tests of transforming layers between their CRS and WGS 84.

One coordinate operation must apply to a whole layer, so that a track has no artificial jump. It is
the operation selected in the project, if there is one. `step_m` is the output field that holds the
distance from the previous fix.
"""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import override

import numpy as np
import processing
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingContext,
    QgsProject,
)

from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    format_iso_time,
    make_memory_layer,
    make_point_layer,
    reproject_layer,
    run_tool,
)
from support.tracks import make_waypoint_rows

WGS84 = "EPSG:4326"
ETRS89 = "EPSG:4258"
ED50 = "EPSG:4230"
NAD27 = "EPSG:4267"
PIPELINE_TEMPLATE = (
    "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad +step {} "
    "+step +proj=unitconvert +xy_in=rad +xy_out=deg"
)
"""Wraps a PROJ operation, which works in radians, for coordinates in degrees."""
SHIFT_60_DEGREES_NORTH = "+proj=geogoffset +dlat=216000"
"""Moves the equator to the latitude at which a degree of longitude is half as long."""
TRANSFORM_SCRIPT = """
import http.client
import sys

import numpy as np
from qgis.core import QgsApplication, QgsCoordinateReferenceSystem

from trackminer.processing_provider.geo.transform import DatumSettings, Wgs84Transform

application = QgsApplication([], False)
# QGIS itself may request the datum grid of this CRS, so a marker request follows its creation.
crs = QgsCoordinateReferenceSystem("EPSG:27700")
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
connection.request("GET", "/marker")
connection.getresponse()
longitude, _ = Wgs84Transform(crs, DatumSettings()).to_wgs84(np.array([4e5]), np.array([3e5]))
print(round(longitude[0]), flush=True)
"""


def make_eastward_track(crs, start_longitude, end_longitude, latitude, fix_count):
    """Return a layer in the geographic `crs` with evenly spaced fixes along `latitude`."""
    rows = [
        [f"Point({longitude} {latitude})", "a", format_iso_time(60 * index)]
        for index, longitude in enumerate(np.linspace(start_longitude, end_longitude, fix_count))
    ]
    return make_memory_layer("Point", "id:string,time:string", rows, crs)


def run_with_operation(
    tool_id, layer, operation, project_crs=WGS84, is_fallback_allowed=True, **parameters
):
    """Run a tool in a project that selects the PROJ `operation` from `layer` to `project_crs`."""
    project = QgsProject()
    project.setCrs(QgsCoordinateReferenceSystem(project_crs))
    transform_context = QgsCoordinateTransformContext()
    transform_context.addCoordinateOperation(
        layer.crs(), project.crs(), PIPELINE_TEMPLATE.format(operation), is_fallback_allowed
    )
    context = QgsProcessingContext()
    context.setProject(project)
    context.setTransformContext(transform_context)
    parameters = {"INPUT": layer, **DEFAULT_FIELD_PARAMETERS, "OUTPUT": "memory:", **parameters}
    return processing.run(f"trackminer:{tool_id}", parameters, context=context)


def read_step_lengths_m(result):
    """Return the distances between consecutive fixes in a `result` of 'Clean points'."""
    return [point["step_m"] for point in result["OUTPUT"].getFeatures()][1:]


@pytest.fixture(scope="module")
def grid_shift_operation(tmp_path_factory):
    """Return an operation that shifts ED50 by 5 arcseconds, with a grid that ends at 11° east."""
    path = tmp_path_factory.mktemp("grid") / "grid.tif"
    with gdal.GetDriverByName("GTiff").Create(str(path), 3, 3, 2, gdal.GDT_Float32) as grid:
        grid.SetGeoTransform([8.5, 1, 0, 51.5, 0, -1])
        grid.SetProjection(QgsCoordinateReferenceSystem(ED50).toWkt())
        grid.SetMetadataItem("TYPE", "HORIZONTAL_OFFSET")
        grid.GetRasterBand(2).Fill(5)
    return f"+proj=hgridshift +grids={path}"


@pytest.fixture
def grid_server():
    """Yield a local HTTP server that answers 404, and lists the requests in `requested_paths`."""

    class RecordingHandler(BaseHTTPRequestHandler):
        @override
        def do_GET(self):
            self.server.requested_paths.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), RecordingHandler) as server:
        server.requested_paths = []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("crs", "start_longitude", "end_longitude", "latitude"),
    [(ED50, -9, 12, 43), (NAD27, -125, -65, 45)],
)
def test_clean_points_adds_no_jump_where_areas_of_use_of_operations_meet(
    crs, start_longitude, end_longitude, latitude
):
    layer = make_eastward_track(crs, start_longitude, end_longitude, latitude, fix_count=500)

    step_lengths_m = read_step_lengths_m(run_tool("cleanpoints", layer))

    assert len(step_lengths_m) == 499
    assert np.abs(np.diff(step_lengths_m)).max() < 0.01


@pytest.mark.parametrize("project_crs", [WGS84, ETRS89])
def test_clean_points_measures_distances_with_operation_of_project(project_crs):
    layer = make_eastward_track(ED50, 10, 10.001, latitude=0, fix_count=20)

    result = run_with_operation("cleanpoints", layer, SHIFT_60_DEGREES_NORTH, project_crs)

    assert sum(read_step_lengths_m(result)) == pytest.approx(55.8, abs=0.1)


@pytest.mark.parametrize("project_crs", [WGS84, ETRS89])
def test_detect_stays_writes_geometry_with_inverse_of_operation_of_project(project_crs):
    layer = make_eastward_track(ED50, 10, 10.001, latitude=0, fix_count=20)

    result = run_with_operation(
        "detectstays", layer, SHIFT_60_DEGREES_NORTH, project_crs, STAY_RADIUS=100
    )

    [stay] = result["OUTPUT"].getFeatures()
    assert stay.geometry().asWkt(4) in ("Point (10.0005 0)", "Point (10.0005 -0)")


def test_clean_points_adds_no_jump_where_track_leaves_datum_grid(grid_shift_operation):
    layer = make_eastward_track(ED50, 10, 12, latitude=50, fix_count=200)

    result = run_with_operation("cleanpoints", layer, grid_shift_operation)

    step_lengths_m = read_step_lengths_m(result)
    assert len(step_lengths_m) == 199
    assert np.ptp(step_lengths_m) < 0.01


def test_clean_points_skips_fixes_outside_datum_grid_without_fallback(grid_shift_operation):
    layer = make_eastward_track(ED50, 10, 12, latitude=50, fix_count=200)

    result = run_with_operation(
        "cleanpoints", layer, grid_shift_operation, is_fallback_allowed=False
    )

    assert result["NUM_SKIPPED"] == 100


@pytest.mark.parametrize("crs", ["EPSG:3857", "EPSG:4720", "ESRI:54009"])
def test_build_trips_writes_continuous_line_across_antimeridian(crs):
    rows = make_waypoint_rows("a", 0, [(-3000, 0), (3000, 0)])
    layer = reproject_layer(make_point_layer(rows, origin=(180, -17)), crs)

    [trip] = run_tool("buildtrips", layer, POINTS=None)["OUTPUT"].getFeatures()

    x_steps = np.diff([vertex.x() for vertex in trip.geometry().asPolyline()])
    assert x_steps == pytest.approx(x_steps[0], rel=0.01)
    assert trip["length_m"] == pytest.approx(6000, abs=1)


def test_to_wgs84_downloads_no_datum_grid_when_proj_network_is_enabled(grid_server, tmp_path):
    # PROJ reads these variables once, so the transformation needs a new process.
    environment = {
        **os.environ,
        "PROJ_NETWORK": "ON",
        "PROJ_NETWORK_ENDPOINT": f"http://127.0.0.1:{grid_server.server_port}",
        "PROJ_USER_WRITABLE_DIRECTORY": str(tmp_path),
    }
    command = [sys.executable, "-c", TRANSFORM_SCRIPT, str(grid_server.server_port)]

    process = subprocess.run(command, env=environment, capture_output=True, text=True)

    assert process.stdout.strip() == "-2", process.stderr
    assert grid_server.requested_paths[-1] == "/marker"
