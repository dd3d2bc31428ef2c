"""A commit that fails or is killed leaves either all the old files or all the new ones.

A run writes its outputs to a staging directory, and its commit then moves them to their destinations.
A snapshot is a copy of the output directory as a process that is killed at that moment would leave it.
A sidecar is the `.fixes.npz` file in which a tool stores its input fixes beside an output.
"""

import errno
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException

from support.layers import read_records, run_tool
from support.outputs import (
    SIDECAR_PARAMETERS,
    create_first_day_output,
    create_user_container,
    make_day_layer,
    read_directory,
    run_tool_with_callback,
)
from trackminer.processing_provider.datasources import containers
from trackminer.processing_provider.writers import staging


@pytest.fixture
def output_directory(tmp_path):
    directory = tmp_path / "results"
    directory.mkdir()
    return directory


@contextmanager
def record_snapshots(directory):
    """Yield a list that receives a snapshot of `directory` before and after each step of a commit."""
    snapshots = []

    def take_snapshot():
        snapshots.append(directory.with_name(f"snapshot-{len(snapshots)}"))
        shutil.copytree(directory, snapshots[-1])

    def wrap_function(function):
        def call_between_snapshots(*arguments, **keywords):
            take_snapshot()
            function(*arguments, **keywords)
            take_snapshot()

        return call_between_snapshots

    steps = [(staging, "_rename_file"), (containers, "_create_marker"), (Path, "unlink")]
    with pytest.MonkeyPatch.context() as patches:
        for namespace, name in steps:
            patches.setattr(namespace, name, wrap_function(getattr(namespace, name)))
        yield snapshots


def create_routine_layer(path, has_user_table):
    """Write a routine layer with a sidecar to `path`, and return its URI."""
    if not has_user_table:
        return create_first_day_output("dailyroutine", path, **SIDECAR_PARAMETERS)
    create_user_container(path, "survey")
    results = run_tool("dailyroutine", make_day_layer(0), **SIDECAR_PARAMETERS, OUTPUT=str(path))
    return results["OUTPUT"]


@pytest.mark.parametrize(
    ("suffix", "has_user_table"), [("gpkg", False), ("gpkg", True), ("shp", False)]
)
def test_recover_directory_leaves_matching_layer_and_sidecar_wherever_update_is_killed(
    suffix, has_user_table, output_directory
):
    path = output_directory / f"routine.{suffix}"
    uri = create_routine_layer(path, has_user_table)

    def read_state(directory):
        sidecar_content = (directory / f"{path.name}.fixes.npz").read_bytes()
        rows = read_records(uri.replace(str(output_directory), str(directory)))
        names = [name for name in read_directory(directory) if not name.endswith("-journal")]
        return sorted(names), rows, sidecar_content

    old_state = read_state(output_directory)
    with record_snapshots(output_directory) as snapshots:
        run_tool("dailyroutine", make_day_layer(3), PREVIOUS=uri, OUTPUT=uri)
    valid_states = [old_state, read_state(output_directory)]

    for snapshot in snapshots:
        staging.recover_directory(snapshot)

    assert {valid_states.index(read_state(snapshot)) for snapshot in snapshots} == {0, 1}


def test_rerun_completes_update_that_was_killed_inside_its_transaction(output_directory):
    uri = create_routine_layer(output_directory / "routine.gpkg", has_user_table=True)
    new_fixes = make_day_layer(3)
    # With a cache of one page, SQLite writes uncommitted pages to the file.
    with (
        record_snapshots(output_directory) as snapshots,
        gdal.config_option("OGR_SQLITE_PRAGMA", "cache_size=1"),
    ):
        run_tool("dailyroutine", new_fixes, PREVIOUS=uri, OUTPUT=uri)
    *_, snapshot = (path for path in snapshots if (path / "routine.gpkg-journal").exists())
    snapshot_uri = uri.replace(str(output_directory), str(snapshot))

    run_tool("dailyroutine", new_fixes, PREVIOUS=snapshot_uri, OUTPUT=snapshot_uri)

    assert read_records(snapshot_uri) == read_records(uri)
    assert read_directory(snapshot).keys() == read_directory(output_directory).keys()


def test_recover_directory_keeps_file_that_was_written_after_the_kill(output_directory):
    output = create_first_day_output("detectstays", output_directory / "stays.geojson")
    with record_snapshots(output_directory) as snapshots:
        run_tool("detectstays", make_day_layer(1), OUTPUT=output)
    assert snapshots

    for snapshot in snapshots:
        (snapshot / "stays.geojson").write_text("newer")
        staging.recover_directory(snapshot)

        assert read_directory(snapshot) == {"stays.geojson": b"newer"}


def test_commit_restores_replaced_outputs_when_later_rename_fails(tmp_path, monkeypatch):
    outputs = {"OUTPUT": str(tmp_path / "stays.shp"), "PLACES": str(tmp_path / "places.fgb")}
    run_tool("detectstays", make_day_layer(0), **outputs)
    expected_files = read_directory(tmp_path)
    rename_file = staging._rename_file

    def rename_file_except_places(source, target):
        if target.name == "places.fgb":
            raise PermissionError(errno.EACCES, "in use")
        rename_file(source, target)

    monkeypatch.setattr(staging, "_rename_file", rename_file_except_places)

    with pytest.raises(QgsProcessingException, match=r"places\.fgb could not be written: in use"):
        run_tool("detectstays", make_day_layer(1), **outputs)

    assert read_directory(tmp_path) == expected_files


def test_staging_directories_have_default_permissions(tmp_path_factory):
    directory = tmp_path_factory.mktemp("output")
    reference_directory = tmp_path_factory.mktemp("reference") / "default"
    reference_directory.mkdir()
    modes = set()

    def record_modes():
        modes.update(path.stat().st_mode for path in directory.rglob("*") if path.is_dir())

    run_tool_with_callback(
        "detectstays", make_day_layer(0), record_modes, OUTPUT=str(directory / "stays.csv")
    )

    assert modes == {reference_directory.stat().st_mode}
