"""Differences between the library versions that QGIS ships. CI also runs these on the oldest."""

import gzip
import importlib.util
import sys
from unittest.mock import MagicMock

import numpy as np
import pytest

from support.narrow_integers import patch_default_integer_to_int32
from trackminer.algorithms.arrays.intervals import group_overlapping_intervals
from trackminer.algorithms.arrays.operations import compute_group_index, subsample_indices
from trackminer.algorithms.cleaning.construction import make_tracks
from trackminer.algorithms.timestamps.parsing import parse_times
from trackminer.processing_provider.datasources import containers, gdal_access

STAYS_MARKER = f"{containers.MARKER_PREFIX}1"
OFFSET_TIMES = ["2024-03-20T08:00:00+08:00", "2024-03-20T00:01:00Z", "2024-03-19T19:02:00-05:00"]
OFFSET_TIMES_S = [1_710_892_800, 1_710_892_860, 1_710_892_920]


@pytest.fixture
def int32_default(monkeypatch):
    """Make numpy's default integer 32 bits wide in the product's code, as numpy 1 does on Windows."""
    patch_default_integer_to_int32(monkeypatch)


@pytest.mark.usefixtures("int32_default")
def test_subsample_indices_does_not_overflow_with_int32_default():
    assert subsample_indices(1_000_000, 50_000).tolist() == list(range(0, 1_000_000, 20))


@pytest.mark.usefixtures("int32_default")
def test_group_overlapping_intervals_does_not_overflow_with_int32_default():
    indices = np.arange(70_000)

    groups = group_overlapping_intervals(indices // 2, 1.0 * indices, indices + 1.5)

    assert len(groups.offsets) == 35_001


@pytest.mark.usefixtures("int32_default")
def test_compute_group_index_returns_64_bit_integers_with_int32_default():
    group_index = compute_group_index(np.arange(70_000))

    assert (group_index * 70_000).max() == 69_998 * 70_000


@pytest.mark.usefixtures("int32_default")
def test_make_tracks_separates_all_objects_with_int32_default():
    # 65,536 squared is 0 in 32 bits.
    object_ids = np.append(np.arange(65_537), 0)
    trip_ids = object_ids % 65_535
    row_count = len(object_ids)

    tracks = make_tracks(
        object_ids, np.arange(row_count), np.zeros(row_count), np.ones(row_count), trips=trip_ids
    )

    assert len(tracks) == 65_537


@pytest.fixture(params=[False, True], ids=["error codes", "exceptions"])
def gdal(request):
    """Yield the GDAL module, in each of its two modes of reporting errors."""
    module = pytest.importorskip("osgeo.gdal")
    was_using_exceptions = module.GetUseExceptions()
    (module.UseExceptions if request.param else module.DontUseExceptions)()
    yield module
    (module.UseExceptions if was_using_exceptions else module.DontUseExceptions)()


def write_geopackage(path, table_name, row_count):
    """Write a GeoPackage with one table of identical points, by converting a compressed CSV file."""
    csv_path = path.with_suffix(".csv.gz")
    csv_text = "lon,lat,time\n" + "1,2,2024-03-20T08:00:00+08:00\n" * row_count
    csv_path.write_bytes(gzip.compress(csv_text.encode()))
    gdal_access.convert_csv_gz_to_geopackage(csv_path, path, table_name)


@pytest.fixture
def updated_geopackage(gdal, tmp_path):
    """Return a GeoPackage of 2 "points", to which a table of 3 "stays" was added and then replaced."""
    target_path = tmp_path / "target.gpkg"
    source_path = tmp_path / "source.gpkg"
    write_geopackage(target_path, "points", 2)
    write_geopackage(source_path, "stays", 3)
    for _ in range(2):
        with containers.replace_tables(
            target_path, [containers.TableSource(source_path, "stays", STAYS_MARKER)]
        ):
            pass
    return target_path


def assert_has_points_and_stays(gdal, path):
    assert containers.read_container_contents(path).markers == {"stays": STAYS_MARKER}
    dataset = gdal.OpenEx(str(path))
    assert [dataset.GetLayer(name).GetFeatureCount() for name in ("points", "stays")] == [2, 3]
    stay_time = dataset.GetLayer("stays").GetNextFeature()["time"]
    assert stay_time in ("2024/03/20 08:00:00+08", "2024/03/20 00:00:00+00")
    assert containers.describe_table(path, 0) == ("points", "")


def test_replace_tables_keeps_other_tables_in_either_gdal_error_mode(gdal, updated_geopackage):
    assert_has_points_and_stays(gdal, updated_geopackage)


def test_replace_tables_raises_and_changes_nothing_when_source_is_missing(
    gdal, updated_geopackage, tmp_path
):
    missing_source = containers.TableSource(
        tmp_path / "missing.gpkg", "stays", f"{containers.MARKER_PREFIX}2"
    )

    # Without exceptions, GDAL reports a NULL source dataset rather than the file name.
    with (
        pytest.raises(gdal_access.GdalError, match=r"missing\.gpkg|NULL"),
        containers.replace_tables(updated_geopackage, [missing_source]),
    ):
        pass

    assert_has_points_and_stays(gdal, updated_geopackage)


@pytest.fixture
def read_time_column(monkeypatch, tmp_path):
    """Return a function that writes date-times with GDAL and reads them with the columnar reader.

    It returns None where the reader leaves the file to QGIS.
    """
    gdal = pytest.importorskip("osgeo.gdal")
    ogr = pytest.importorskip("osgeo.ogr")
    if importlib.util.find_spec("qgis") is None:  # the reader uses QGIS only to locate its file
        for module_name in ("qgis", "qgis.core", "qgis.PyQt", "qgis.PyQt.QtCore"):
            monkeypatch.setitem(sys.modules, module_name, MagicMock())
    from trackminer.processing_provider.sources.batch import FastPathUnavailableError, ReadRequest
    from trackminer.processing_provider.sources.ogr_reader import OgrReader

    def write_and_read(driver, suffix, texts):
        path = str(tmp_path / f"fixes.{suffix}")
        with gdal.ExceptionMgr(useExceptions=True):
            dataset = gdal.GetDriverByName(driver).Create(path, 0, 0, 0, gdal.GDT_Unknown)
            layer = dataset.CreateLayer("fixes", geom_type=ogr.wkbPoint)
            layer.CreateField(ogr.FieldDefn("time", ogr.OFTDateTime))
            for text in texts:
                feature = ogr.Feature(layer.GetLayerDefn())
                feature.SetField("time", text)
                feature.SetGeometry(ogr.CreateGeometryFromWkt("POINT (10 50)"))
                layer.CreateFeature(feature)
            dataset.Close()
        reader = OgrReader(
            path, 0, [], driver, is_utf8=True, provider_field_names=frozenset({"time"})
        )
        request = ReadRequest(
            value_fields=(), time_fields=("time",), needs_geometry=False, is_naive_time_utc=True
        )
        try:
            columns = [batch.columns["time"] for batch in reader.read_batches(request)]
        except FastPathUnavailableError:
            return None
        return sorted(parse_times(np.ma.concatenate(columns)).unix_time.tolist())

    return write_and_read


@pytest.mark.parametrize(("driver", "suffix"), [("GPKG", "gpkg"), ("FlatGeobuf", "fgb")])
def test_read_batches_applies_utc_offsets_with_native_stream(read_time_column, driver, suffix):
    assert read_time_column(driver, suffix, OFFSET_TIMES) == OFFSET_TIMES_S


@pytest.mark.parametrize(("driver", "suffix"), [("SQLite", "sqlite"), ("GeoJSON", "geojson")])
def test_read_batches_never_drops_utc_offsets_with_generic_stream(read_time_column, driver, suffix):
    assert read_time_column(driver, suffix, OFFSET_TIMES) in (OFFSET_TIMES_S, None)
