"""Tests of the raster output of "Home ranges": its values, and how it replaces an earlier file."""

import numpy as np
import pytest
from qgis.core import QgsPointXY, QgsProcessingException, QgsProject, QgsRasterLayer

from support.layers import make_point_layer, reproject_layer, run_tool
from support.outputs import read_directory
from support.ranges import make_path_rows, simulate_hourly_positions
from trackminer.processing_provider.framework.messages import create_canceled_exception
from trackminer.processing_provider.tools.stops import home_ranges
from trackminer.processing_provider.writers import distribution_raster

PATH = simulate_hourly_positions(1, 5)
ROWS = make_path_rows("a", PATH) + make_path_rows("b", 2 * PATH + 3000)


def read_bands(raster):
    """Return the values of `raster`, with shape (n_bands, n_rows, n_columns)."""
    blocks = [
        raster.dataProvider().block(number, raster.extent(), raster.width(), raster.height())
        for number in range(1, raster.bandCount() + 1)
    ]
    values = [np.frombuffer(bytes(block.data()), np.float32) for block in blocks]
    return np.reshape(values, (-1, raster.height(), raster.width()))


@pytest.mark.parametrize(
    ("origin", "crs"),
    [((10, 50), "EPSG:4326"), ((10, 50), "EPSG:32632"), ((180, -17), "EPSG:4326")],
)
def test_band_of_object_has_level_of_its_probability_inside_range(origin, crs, tmp_path):
    layer = reproject_layer(make_point_layer(ROWS, origin), crs)

    result = run_tool("homeranges", layer, LEVELS="0.5", DISTRIBUTION=str(tmp_path / "a.tif"))

    raster = QgsRasterLayer(result["DISTRIBUTION"])
    values = read_bands(raster)[1]
    polygon = next(result["OUTPUT"].getFeatures()).geometry()
    polygon.translate(
        360 * round((raster.extent().center() - polygon.centroid().asPoint()).x() / 360)
        if origin[0] == 180
        else 0,
        0,
    )
    row, column = np.nonzero(values > values.max() / 10)
    x = raster.extent().xMinimum() + (column + 0.5) * raster.rasterUnitsPerPixelX()
    y = raster.extent().yMaximum() - (row + 0.5) * raster.rasterUnitsPerPixelY()
    is_inside = [polygon.contains(QgsPointXY(*point)) for point in zip(x, y, strict=True)]
    assert raster.crs().authid() == crs
    assert values[row, column][is_inside].sum() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("max_side_pixels", [16_384, 12])
def test_first_band_is_mean_of_named_bands_that_sum_to_one(max_side_pixels, tmp_path, monkeypatch):
    monkeypatch.setattr(distribution_raster, "_MAX_SIDE_PIXELS", max_side_pixels)

    result = run_tool("homeranges", make_point_layer(ROWS), DISTRIBUTION=str(tmp_path / "a.tif"))

    raster = QgsRasterLayer(result["DISTRIBUTION"])
    bands = read_bands(raster)
    assert [raster.bandName(2), raster.bandName(3)] == ["Band 2: a", "Band 3: b"]
    assert bands.sum(axis=(1, 2)) == pytest.approx([1, 1, 1], abs=1e-4)
    assert np.allclose(bands[0], bands[1:].mean(axis=0))


def test_canceled_run_keeps_earlier_raster(tmp_path, monkeypatch):
    def cancel_run(*_):
        raise create_canceled_exception()

    (tmp_path / "a.tif").write_bytes(b"earlier")
    monkeypatch.setattr(home_ranges, "build_home_range_report", cancel_run)
    outputs = {"DISTRIBUTION": str(tmp_path / "a.tif"), "REPORT": str(tmp_path / "a.html")}

    with pytest.raises(QgsProcessingException):
        run_tool("homeranges", make_point_layer(ROWS), **outputs)

    assert read_directory(tmp_path) == {"a.tif": b"earlier"}


def test_full_disk_raises_and_keeps_earlier_raster(tmp_path):
    resource = pytest.importorskip("resource")
    (tmp_path / "a.tif").write_bytes(b"earlier")
    layer = make_point_layer(ROWS)
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)

    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, hard_limit))
    try:
        with pytest.raises(QgsProcessingException, match=r"a\.tif could not be written"):
            run_tool("homeranges", layer, DISTRIBUTION=str(tmp_path / "a.tif"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))

    assert read_directory(tmp_path) == {"a.tif": b"earlier"}


def test_run_reloads_open_raster_and_removes_its_overviews(tmp_path):
    project = QgsProject.instance()
    path = str(tmp_path / "a.tif")
    run_tool("homeranges", make_point_layer(ROWS[:120]), DISTRIBUTION=path)
    raster = project.addMapLayer(QgsRasterLayer(path))
    (tmp_path / "a.tif.ovr").write_bytes(b"earlier")

    run_tool("homeranges", make_point_layer(ROWS), DISTRIBUTION=path)

    n_bands = raster.bandCount()
    project.clear()
    assert n_bands == 3
    assert not (tmp_path / "a.tif.ovr").exists()


def test_run_refuses_raster_format_other_than_geotiff(tmp_path):
    with pytest.raises(QgsProcessingException, match=r"png"):
        run_tool("homeranges", make_point_layer(ROWS), DISTRIBUTION=str(tmp_path / "a.png"))
