"""A run fails, and keeps the old output, if a file that it writes is incomplete.

An output is first written to a staging directory, `.trackminer-*/new`, beside its destination.
"""

import os
import resource
from contextlib import contextmanager

import pytest
from qgis.core import QgsProcessingException

from support.layers import make_point_layer, read_records, run_tool
from support.outputs import (
    FIRST_DAY_ROWS,
    create_first_day_output,
    create_user_container,
    make_day_layer,
    query_rows,
    read_directory,
)
from trackminer.processing_provider.writers import file_writer

SINGLE_LAYER_SUFFIXES = ["shp", "fgb", "csv", "geojson", "geojsonl", "gml", "xlsx"]
WRITE_ERROR_MESSAGE = "The output .* could not be written"


@contextmanager
def limit_file_size(byte_count):
    """Make every write past `byte_count` bytes of a file fail, as on a full disk."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


@pytest.mark.parametrize("suffix", ["gpkg", "sqlite", *SINGLE_LAYER_SUFFIXES])
def test_run_keeps_old_output_when_disk_is_full(suffix, tmp_path_factory):
    layer = make_point_layer(FIRST_DAY_ROWS[:150])
    reference_directory = tmp_path_factory.mktemp("reference")
    run_tool("cleanpoints", layer, OUTPUT=str(reference_directory / f"stays.{suffix}"))
    full_size = max(path.stat().st_size for path in reference_directory.iterdir())
    output_directory = tmp_path_factory.mktemp("output")
    output = create_first_day_output("detectstays", output_directory / f"stays.{suffix}")
    expected_files = read_directory(output_directory)

    for size_limit in (full_size // 2, full_size - 20):
        with (
            pytest.raises(QgsProcessingException, match=WRITE_ERROR_MESSAGE),
            limit_file_size(size_limit),
        ):
            run_tool("cleanpoints", layer, OUTPUT=output)

        assert read_directory(output_directory) == expected_files


def test_run_keeps_geopackage_unchanged_when_disk_fills_during_transaction(tmp_path):
    path = tmp_path / "project.gpkg"
    create_user_container(path, "survey", "notes")
    outputs = {"OUTPUT": f"{path}|layername=clean", "REJECTED": f"{path}|layername=rejected"}
    run_tool("cleanpoints", make_point_layer(FIRST_DAY_ROWS[:50]), **outputs)
    expected_rows = read_records(outputs["OUTPUT"])

    with (
        pytest.raises(QgsProcessingException, match=WRITE_ERROR_MESSAGE),
        limit_file_size(path.stat().st_size + 8192),
    ):
        run_tool("cleanpoints", make_day_layer(0), **outputs)

    assert read_records(outputs["OUTPUT"]) == expected_rows
    assert query_rows(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize(
    ("suffix", "truncated_suffix", "lost_byte_count"),
    [
        *((suffix, suffix, 30) for suffix in SINGLE_LAYER_SUFFIXES),
        ("csv", "csv", 3),
        ("shp", "dbf", 30),
        ("shp", "shx", 8),
        ("shp", "prj", 10_000),
    ],
)
def test_run_fails_when_file_is_truncated_without_an_error(
    suffix, truncated_suffix, lost_byte_count, tmp_path, monkeypatch
):
    write_features = file_writer.write_features_to_sink

    def write_features_and_truncate(*arguments):
        write_features(*arguments)
        [path] = tmp_path.glob(f".trackminer-*/new/result.{truncated_suffix}")
        os.truncate(path, max(path.stat().st_size - lost_byte_count, 0))

    monkeypatch.setattr(file_writer, "write_features_to_sink", write_features_and_truncate)
    layer = make_point_layer(FIRST_DAY_ROWS[:30])

    with pytest.raises(QgsProcessingException, match=WRITE_ERROR_MESSAGE):
        run_tool("cleanpoints", layer, OUTPUT=str(tmp_path / f"result.{suffix}"))

    assert read_directory(tmp_path) == {}
