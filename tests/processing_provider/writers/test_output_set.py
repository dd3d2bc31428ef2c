"""No output of a run overwrites an input or another output, and a failed run changes no output.

An update is a run that adds fixes to the earlier result in `PREVIOUS`. It is in place if `OUTPUT` is
that same layer. A sidecar is the `.fixes.npz` file that holds the input fixes of such a result.
"""

import gc

import pytest
from osgeo import gdal
from qgis.core import (
    QgsField,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QMetaType

from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    RecordingFeedback,
    get_algorithm,
    make_point_layer,
    read_records,
    run_tool,
    save_and_reopen_layer,
)
from support.outputs import (
    CANCELED_MESSAGE,
    FIRST_DAY_ROWS,
    OVERWRITES_INPUT_MESSAGE,
    SIDECAR_PARAMETERS,
    assert_run_is_refused,
    create_first_day_output,
    make_canceling_feedback,
    make_day_layer,
    make_single_object_layer,
    read_directory,
)
from support.windows_renames import list_open_files


@pytest.fixture
def input_layer(tmp_path):
    """Yield the project's layer "ships", which is stored in ships.gpkg."""
    layer = save_and_reopen_layer(make_single_object_layer("a"), tmp_path / "ships.gpkg")
    layer.setName("ships")
    yield QgsProject.instance().addMapLayer(layer)
    QgsProject.instance().clear()


def assert_overwrite_is_refused(directory, layer, output):
    assert_run_is_refused(
        directory, OVERWRITES_INPUT_MESSAGE, "detectstays", layer, OUTPUT=str(output)
    )


def test_report_does_not_overwrite_input(input_layer, tmp_path):
    message = r"\(REPORT\) would overwrite .*\(INPUT\)"

    assert_run_is_refused(
        tmp_path, message, "findencounters", input_layer, REPORT=input_layer.source()
    )


def test_output_does_not_overwrite_another_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = {"OUTPUT": "result", "PLACES": "result.gpkg"}
    message = r"\(PLACES\) would overwrite .*\(OUTPUT\)"

    assert_run_is_refused(tmp_path, message, "detectstays", make_day_layer(0), **outputs)


def test_output_does_not_overwrite_source_of_vrt_input(input_layer, tmp_path):
    vrt_path = tmp_path / "ships.vrt"
    vrt_path.write_text(
        '<OGRVRTDataSource><OGRVRTLayer name="ships">'
        f"<SrcDataSource>{input_layer.source()}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )

    assert_overwrite_is_refused(tmp_path, str(vrt_path), input_layer.source())


def test_output_does_not_overwrite_layer_joined_to_input(input_layer, tmp_path):
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(input_layer)
    join.setJoinFieldName("id")
    join.setTargetFieldName("id")
    layer = make_single_object_layer("a")
    layer.addJoin(join)

    assert_overwrite_is_refused(tmp_path, layer, input_layer.source())


def test_output_does_not_overwrite_source_of_virtual_layer(input_layer, tmp_path):
    layer = QgsVectorLayer("?query=SELECT * FROM ships", "virtual", "virtual")

    assert_overwrite_is_refused(tmp_path, layer, input_layer.source())


def test_output_does_not_overwrite_input_shapefile_through_uppercase_suffix(tmp_path):
    layer = save_and_reopen_layer(make_single_object_layer("a"), tmp_path / "ships.shp")

    assert_overwrite_is_refused(tmp_path, layer, tmp_path / "ships.SHP")


def test_output_does_not_overwrite_spatialite_input(input_layer, tmp_path):
    path = str(tmp_path / "ships.sqlite")
    gdal.VectorTranslate(path, input_layer.source(), options="-f SQLite -dsco SPATIALITE=YES")
    table_uri = f"dbname='{path}' table=\"ships\" (geom)"
    layer = QgsVectorLayer(table_uri, "", "spatialite")

    for output in (f"{path}|layername=ships", f"spatialite://{table_uri}"):
        assert_overwrite_is_refused(tmp_path, layer, output)


@pytest.mark.parametrize("name", ["old.gpkg", "old.shp", "old.csv", "old.gpkg|layername=clean"])
def test_run_keeps_old_outputs_when_canceled_or_when_an_output_fails(name, tmp_path):
    outputs = {"OUTPUT": str(tmp_path / name), "REJECTED": str(tmp_path / "rejected.csv")}
    run_tool("cleanpoints", make_single_object_layer("old"), **outputs)
    expected_files = read_directory(tmp_path)
    new_rows = FIRST_DAY_ROWS[:60]
    # The duplicate goes to REJECTED, and its id cannot be written to a CSV file.
    formula_rows = [("=A1", 0, 0, 0)] * 2

    with pytest.raises(QgsProcessingException, match=CANCELED_MESSAGE):
        run_tool("cleanpoints", make_point_layer(new_rows), make_canceling_feedback(90), **outputs)
    assert read_directory(tmp_path) == expected_files

    with pytest.raises(QgsProcessingException, match="the text '=A1' as a formula"):
        run_tool("cleanpoints", make_point_layer(new_rows + formula_rows), **outputs)
    assert read_directory(tmp_path) == expected_files


@pytest.mark.parametrize(
    ("suffix", "failure"), [("gpkg", "cancellation"), ("shp", "cancellation"), ("gpkg", "report")]
)
def test_failed_update_in_place_keeps_layer_and_sidecar(suffix, failure, tmp_path):
    path = tmp_path / f"routine.{suffix}"
    uri = create_first_day_output("dailyroutine", path, **SIDECAR_PARAMETERS)
    expected_rows = read_records(uri)
    if failure == "cancellation":
        arguments = {"feedback": make_canceling_feedback(91)}
        message = CANCELED_MESSAGE
    else:
        arguments = {"REPORT": str(path / "report.html")}
        message = r"report\.html could not be written: Not a directory"

    with pytest.raises(QgsProcessingException, match=message):
        run_tool("dailyroutine", make_day_layer(1), PREVIOUS=uri, OUTPUT=uri, **arguments)

    assert read_records(uri) == expected_rows
    repeated_day_results = run_tool("dailyroutine", make_day_layer(0), PREVIOUS=uri)
    assert repeated_day_results["NUM_SKIPPED"] == len(FIRST_DAY_ROWS)


@pytest.mark.parametrize("suffix", ["gpkg", "csv"])
def test_update_is_refused_when_previous_changes_after_preparation(suffix, tmp_path, monkeypatch):
    # With support.windows_renames, the file that the queued run has open would block the other run.
    monkeypatch.undo()
    path = tmp_path / f"daily.{suffix}"
    uri = create_first_day_output("dailycooccurrence", path, **SIDECAR_PARAMETERS)
    layer = make_day_layer(1)
    parameters = {"INPUT": layer, **DEFAULT_FIELD_PARAMETERS, "PREVIOUS": uri, "OUTPUT": uri}
    queued_tool = get_algorithm("dailycooccurrence").create()
    context = QgsProcessingContext()
    feedback = RecordingFeedback()
    assert queued_tool.prepare(parameters, context, feedback)
    run_tool("dailycooccurrence", layer, PREVIOUS=uri, OUTPUT=uri)
    expected_rows = read_records(uri)

    with pytest.raises(QgsProcessingException, match=r"Another run changed .*daily\."):
        queued_tool.runPrepared(parameters, context, feedback)
    queued_tool.postProcess(context, feedback, False)

    assert read_records(uri) == expected_rows


def test_update_in_place_is_refused_when_user_added_field(tmp_path):
    path = create_first_day_output("dailycooccurrence", tmp_path / "daily.gpkg")
    layer = QgsVectorLayer(path)
    layer.dataProvider().addAttributes([QgsField("remark", QMetaType.Type.QString)])
    layer.updateFields()

    with pytest.raises(QgsProcessingException, match="fields that were added to it: remark"):
        run_tool("dailycooccurrence", make_day_layer(1), PREVIOUS=layer, OUTPUT=path)

    assert "remark" in QgsVectorLayer(path).fields().names()


def test_reruns_leave_no_file_open(tmp_path):
    layer = make_single_object_layer("a")

    for _ in range(3):
        run_tool("homeranges", layer, OUTPUT=str(tmp_path / "ranges.gpkg"))
    gc.collect()

    assert [path for path in list_open_files() if path.startswith(str(tmp_path))] == []
