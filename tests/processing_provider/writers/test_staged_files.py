"""A run locks its output file, and does not overwrite the files of another dataset."""

import pytest
from qgis.core import QgsProcessingException

from support.layers import reproject_layer, run_tool, save_and_reopen_layer
from support.outputs import (
    assert_run_is_refused,
    count_rows,
    make_day_layer,
    read_directory,
    run_tool_with_callback,
)


@pytest.fixture
def projected_shapefile(tmp_path):
    layer = reproject_layer(make_day_layer(0), "EPSG:32632")
    return save_and_reopen_layer(layer, tmp_path / "ships.shp")


def test_shapefile_output_does_not_overwrite_separate_dbf_table(tmp_path):
    (tmp_path / "ships.dbf").write_text("the user's table")
    output = str(tmp_path / "ships.shp")
    message = r"would overwrite the separate table ships\.dbf"

    assert_run_is_refused(tmp_path, message, "detectstays", make_day_layer(0), OUTPUT=output)


def test_csv_output_keeps_prj_file_of_shapefile_with_same_stem(projected_shapefile, tmp_path):
    shapefile_files = read_directory(tmp_path)

    for tool_id in ("detectstays", "dailycooccurrence"):  # with and without geometry
        run_tool(tool_id, projected_shapefile, OUTPUT=str(tmp_path / "ships.csv"))

    assert shapefile_files.items() <= read_directory(tmp_path).items()


@pytest.mark.usefixtures("projected_shapefile")
def test_csv_output_is_refused_when_shapefile_with_same_stem_has_another_crs(tmp_path):
    expected_files = read_directory(tmp_path)

    with pytest.raises(QgsProcessingException, match=r"share the projection file ships\.prj"):
        run_tool("detectstays", make_day_layer(0), OUTPUT=str(tmp_path / "ships.csv"))

    assert read_directory(tmp_path) == expected_files


def test_output_in_missing_directory_is_refused(tmp_path):
    output = str(tmp_path / "missing" / "places.gpkg")
    message = r"places\.gpkg could not be written: No such file or directory"

    assert_run_is_refused(tmp_path, message, "detectstays", make_day_layer(0), PLACES=output)


@pytest.mark.parametrize("suffix", ["gpkg", "csv"])
def test_second_run_is_refused_while_destination_is_locked(suffix, tmp_path):
    output = str(tmp_path / f"stays.{suffix}")
    error_messages = []

    def run_second_tool():
        try:
            run_tool("detectstays", make_day_layer(0), OUTPUT=output)
        except QgsProcessingException as error:
            error_messages.append(str(error))

    results = run_tool_with_callback(
        "detectstays", make_day_layer(0, 1), run_second_tool, OUTPUT=output
    )

    [error_message] = error_messages
    assert f"Another run is writing {output}." in error_message
    assert count_rows(output) == results["NUM_STAYS"]
