"""An output replaces one table of a container, and preserves the rest of the file.

A container is a GeoPackage or SQLite file. A sidecar is the `.fixes.npz` file in which a tool stores
its input fixes beside an output table.
"""

import shutil

import pytest
from qgis.core import QgsProcessingException, QgsProject, QgsVectorLayer

from support.layers import DEFAULT_FIELD_PARAMETERS, run_tool, run_tools_in_background
from support.outputs import (
    FIRST_DAY_ROWS,
    SIDECAR_PARAMETERS,
    assert_run_is_refused,
    count_rows,
    create_first_day_output,
    create_user_container,
    make_day_layer,
    make_single_object_layer,
    query_rows,
    read_directory,
)
from trackminer.processing_provider.datasources import containers
from trackminer.processing_provider.writers import staged_tables
from trackminer.processing_provider.writers.staging import StagingArea


@pytest.mark.parametrize("suffix", ["gpkg", "sqlite"])
@pytest.mark.parametrize(
    ("user_tables", "expected_table"),
    [(("survey",), "project"), (("project", "survey"), "project_trackminer")],
)
def test_path_without_table_name_replaces_only_the_earlier_output(
    suffix, user_tables, expected_table, tmp_path
):
    path = tmp_path / f"project.{suffix}"
    create_user_container(path, *user_tables)
    run_tool("detectstays", make_day_layer(0), OUTPUT=str(path))

    results = run_tool("detectstays", make_single_object_layer("a"), OUTPUT=str(path))

    assert results["OUTPUT"] == f"{path}|layername={expected_table}"
    assert count_rows(results["OUTPUT"]) == results["NUM_STAYS"] > 0
    assert set(containers.list_layers(path)) == {*user_tables, expected_table}
    for table in user_tables:
        assert count_rows(f"{path}|layername={table}") == len(FIRST_DAY_ROWS)


def test_rerun_keeps_qgis_project_stored_in_geopackage(tmp_path):
    path = create_first_day_output("detectstays", tmp_path / "stays.gpkg")
    assert QgsProject().write(f"geopackage:{path}?projectName=harbour")

    run_tool("detectstays", make_day_layer(1), OUTPUT=path)

    assert query_rows(path, "SELECT name FROM qgis_projects") == [("harbour",)]


@pytest.mark.filterwarnings("ignore:.*saveStyleToDatabase")
def test_rerun_keeps_default_style_of_user(tmp_path):
    path = create_first_day_output("detectstays", tmp_path / "stays.gpkg")
    QgsVectorLayer(path).saveStyleToDatabase("custom", "", True, "")

    run_tool("detectstays", make_day_layer(1), OUTPUT=path)

    styles = query_rows(path, "SELECT styleName, useAsDefault FROM layer_styles ORDER BY 1")
    assert styles == [("TrackMiner", 0), ("custom", 1)]


def test_replaced_table_has_valid_spatial_index_and_leaves_no_old_bytes(tmp_path):
    path = tmp_path / "project.gpkg"
    create_user_container(path, "survey")
    run_tool("cleanpoints", make_single_object_layer("secret-id", fix_count=60), OUTPUT=str(path))

    results = run_tool("detectstays", make_day_layer(0), OUTPUT=str(path))

    assert query_rows(path, "SELECT rtreecheck('rtree_project_geom')") == [("ok",)]
    assert query_rows(path, "SELECT count(*) FROM rtree_project_geom") == [(results["NUM_STAYS"],)]
    assert b"secret-id" not in path.read_bytes()


def test_run_refuses_existing_file_that_is_not_a_geopackage(tmp_path):
    path = tmp_path / "notes.gpkg"
    path.write_text("my notes")
    message = r"notes\.gpkg cannot be opened for writing"

    assert_run_is_refused(tmp_path, message, "detectstays", make_day_layer(0), OUTPUT=str(path))


def test_run_replaces_empty_file(tmp_path):
    path = tmp_path / "stays.gpkg"
    path.touch()

    results = run_tool("detectstays", make_day_layer(0), OUTPUT=str(path))

    assert count_rows(path) == results["NUM_STAYS"]


@pytest.mark.parametrize("stem", ["[2024] stays", "gpkg_export", "a%20b", "it's", "停留", "--"])
def test_rerun_replaces_geopackage_with_special_file_name(stem, tmp_path):
    path = tmp_path / f"{stem}.gpkg"
    run_tool("detectstays", make_single_object_layer("a"), OUTPUT=str(path))

    results = run_tool("detectstays", make_day_layer(0), OUTPUT=str(path))

    [table] = containers.list_layers(path)
    assert query_rows(path, f'SELECT count(*) FROM "{table}"') == [(results["NUM_STAYS"],)]
    assert list(read_directory(tmp_path)) == [path.name]


def test_concurrent_runs_write_different_tables_of_one_new_container(tmp_path):
    path = tmp_path / "project.gpkg"
    layers = [make_day_layer(0), make_day_layer(0), make_day_layer(0, 1)]
    runs = [
        (
            "detectstays",
            {"INPUT": layer, **DEFAULT_FIELD_PARAMETERS, "OUTPUT": f"{path}|layername=t{index}"},
        )
        for index, layer in enumerate(layers)
    ]

    for results in run_tools_in_background(*runs):
        assert count_rows(results["OUTPUT"]) == results["NUM_STAYS"]
    assert list(read_directory(tmp_path)) == [path.name]


def test_commit_fails_when_container_stays_locked_past_timeout(tmp_path, monkeypatch):
    monkeypatch.setattr(staged_tables, "_COMMIT_TIMEOUT_S", 0)
    path = tmp_path / "stays.gpkg"
    other_run_area = StagingArea.for_destination(path)
    assert other_run_area.acquire(timeout_s=0)

    with pytest.raises(QgsProcessingException, match=r"Another run is writing .*stays\.gpkg\."):
        run_tool("detectstays", make_day_layer(0), OUTPUT=str(path))
    other_run_area.release()

    assert read_directory(tmp_path) == {}


def test_rerun_removes_only_sidecar_of_replaced_table(tmp_path):
    path = create_first_day_output("dailyroutine", tmp_path / "routine.gpkg", **SIDECAR_PARAMETERS)
    other_table = f"{path}|layername=other"
    run_tool("dailyroutine", make_day_layer(0), **SIDECAR_PARAMETERS, OUTPUT=other_table)
    shutil.copy(f"{path}.fixes.npz", f"{path}.bak.fixes.npz")

    run_tool("detectstays", make_day_layer(0), OUTPUT=path)

    assert sorted(read_directory(tmp_path)) == [
        "routine.gpkg",
        "routine.gpkg.bak.fixes.npz",
        "routine.gpkg.other.fixes.npz",
    ]


def test_update_of_renamed_container_and_sidecar_keeps_table_name_and_one_sidecar(tmp_path):
    create_first_day_output("dailyroutine", tmp_path / "routine.gpkg", **SIDECAR_PARAMETERS)
    for suffix in ("", ".fixes.npz"):
        (tmp_path / f"routine.gpkg{suffix}").rename(tmp_path / f"new.gpkg{suffix}")
    path = tmp_path / "new.gpkg"

    run_tool("dailyroutine", make_day_layer(1), PREVIOUS=str(path), OUTPUT=str(path))

    assert sorted(read_directory(tmp_path)) == ["new.gpkg", "new.gpkg.fixes.npz"]
    assert containers.list_layers(path) == ["routine"]
