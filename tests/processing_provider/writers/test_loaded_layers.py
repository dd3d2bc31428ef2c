"""A run replaces the data of a layer that is loaded in QGIS, unless the layer is in edit mode."""

import processing
import pytest
from qgis.core import QgsProcessingException, QgsProject, QgsVectorLayer

from support.layers import DEFAULT_FIELD_PARAMETERS, read_records, run_tool, run_tools_in_background
from support.outputs import (
    assert_run_is_refused,
    count_rows,
    create_first_day_output,
    make_day_layer,
    make_single_object_layer,
    run_tool_with_callback,
)
from support.windows_renames import enable_windows_rename_rules

EDIT_MODE_MESSAGE = "would replace the layer 'my stays', which is being edited"


@pytest.fixture
def stay_layer(suffix, tmp_path):
    """Yield a layer of the project that holds the output of an earlier run, in a `suffix` file."""
    path = create_first_day_output("detectstays", tmp_path / f"stays.{suffix}")
    yield QgsProject.instance().addMapLayer(QgsVectorLayer(path, "my stays"))
    QgsProject.instance().clear()


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_run_is_refused_when_output_layer_is_in_edit_mode(stay_layer):
    expected_rows = read_records(stay_layer)
    stay_layer.startEditing()

    with pytest.raises(QgsProcessingException, match=EDIT_MODE_MESSAGE):
        run_tool("detectstays", make_day_layer(1), OUTPUT=stay_layer.source())

    stay_layer.rollBack()
    assert read_records(stay_layer.source()) == expected_rows


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_commit_is_refused_when_output_layer_enters_edit_mode_during_run(stay_layer):
    expected_rows = read_records(stay_layer)

    with pytest.raises(QgsProcessingException, match=EDIT_MODE_MESSAGE):
        run_tool_with_callback(
            "detectstays", make_day_layer(1), stay_layer.startEditing, OUTPUT=stay_layer.source()
        )

    stay_layer.rollBack()
    assert read_records(stay_layer.source()) == expected_rows


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_loaded_layer_with_spatial_index_shows_new_result(stay_layer):
    assert len(read_records(stay_layer)) == 11
    stay_layer.dataProvider().createSpatialIndex()
    parameters = {"INPUT": make_day_layer(0, 1), "OUTPUT": stay_layer.source()}

    results = processing.run("trackminer:detectstays", parameters | DEFAULT_FIELD_PARAMETERS)

    assert len(read_records(stay_layer)) == results["NUM_STAYS"] == 22
    assert count_rows(results["OUTPUT"]) == 22


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "fgb", "csv"])
@pytest.mark.parametrize("is_background", [False, True])
def test_loaded_layer_shows_new_result_with_its_style_on_windows(
    stay_layer, is_background, monkeypatch
):
    enable_windows_rename_rules(monkeypatch)
    stay_layer.setOpacity(0.25)
    stay_layer.setFieldAlias(stay_layer.fields().indexOf("object_id"), "vessel")
    expected_renderer = stay_layer.renderer().dump()
    old_row_count = len(read_records(stay_layer))
    parameters = {
        "INPUT": make_day_layer(0, 1),
        **DEFAULT_FIELD_PARAMETERS,
        "OUTPUT": stay_layer.source(),
    }

    if is_background:
        [results] = run_tools_in_background(("detectstays", parameters))
    else:
        results = run_tool("detectstays", **parameters)

    assert results["NUM_STAYS"] > old_row_count
    assert len(read_records(stay_layer)) == stay_layer.featureCount() == results["NUM_STAYS"]
    assert stay_layer.renderer().dump() == expected_renderer
    assert stay_layer.opacity() == 0.25
    assert stay_layer.fields().field("object_id").alias() == "vessel"


def test_output_that_is_open_in_another_program_is_refused_on_windows(tmp_path, monkeypatch):
    enable_windows_rename_rules(monkeypatch)
    path = tmp_path / "stays.xlsx"
    output = create_first_day_output("detectstays", path)
    message = r"stays\.xlsx could not be written: The file is in use by another process"

    with path.open("rb"):
        assert_run_is_refused(tmp_path, message, "detectstays", make_day_layer(1), OUTPUT=output)


def test_script_overwrites_file_that_earlier_run_read_on_windows(tmp_path, monkeypatch):
    enable_windows_rename_rules(monkeypatch)
    path = str(tmp_path / "clean.shp")

    for fix_count in (30, 60):
        run_tool("cleanpoints", make_single_object_layer("a", fix_count), OUTPUT=path)
        run_tool("detectstays", path, **DEFAULT_FIELD_PARAMETERS)

    assert count_rows(path) == 60
