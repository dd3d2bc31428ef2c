"""The bundled models run like tools, and change no input or output unless every step succeeds.

A bundled model is a Processing model (.model3) that is installed with the plugin.
"""

import processing
import pytest
from qgis.core import QgsProcessingException, QgsProcessingModelAlgorithm, QgsProject

from support.layers import (
    DEFAULT_FIELD_PARAMETERS,
    get_algorithm,
    make_point_layer,
    read_records,
    reproject_layer,
    run_tool,
    run_tools_in_background,
    save_and_reopen_layer,
)
from support.outputs import (
    CANCELED_MESSAGE,
    FIRST_DAY_ROWS,
    count_rows,
    make_canceling_feedback,
    make_day_layer,
    read_directory,
)
from trackminer.plugin.project_outputs import run_algorithm_into_project

MAIN_OUTPUT_IDS = {
    "points_to_behaviours": "clustered_tracks",
    "points_to_rounds": "frequent_sequences",
    "points_to_companions": "ranked_pairs",
}
"""The id of each model's final output, by model id."""

parametrize_models = pytest.mark.parametrize("model_id", MAIN_OUTPUT_IDS)


@pytest.fixture(scope="module")
def input_points():
    # pytest-qgis deletes the layer of a fixture whose name contains "layer" after each test.
    return make_day_layer(0, 1, 2)


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


def list_layer_output_ids(model_id):
    definitions = get_algorithm(model_id).destinationParameterDefinitions()
    return [definition.name() for definition in definitions if definition.type() == "sink"]


def make_file_outputs(model_id, directory):
    return {name: str(directory / f"{name}.gpkg") for name in list_layer_output_ids(model_id)}


def make_temporary_outputs(model_id):
    return dict.fromkeys(list_layer_output_ids(model_id), "TEMPORARY_OUTPUT")


def load_plain_model(model_id):
    """Return the model as the model designer loads it, without the checks of a bundled model."""
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(get_algorithm(model_id).path))
    assert model.validate()[0]
    return model


def count_main_output_rows(model_id, layer, **parameters):
    results = run_tool(model_id, layer, **DEFAULT_FIELD_PARAMETERS, **parameters)
    return results[MAIN_OUTPUT_IDS[model_id]].featureCount()


@parametrize_models
def test_model_writes_empty_output_when_no_object_moves(model_id):
    stationary_layer = make_point_layer([("a", 36_000.0 * index, 0, 0) for index in range(100)])

    results = run_tool(model_id, stationary_layer, **DEFAULT_FIELD_PARAMETERS)

    assert results[MAIN_OUTPUT_IDS[model_id]].featureCount() == 0
    if model_id == "points_to_behaviours":
        assert "Found 0 clusters and 0 abnormal trips." in results["log"]


@parametrize_models
@pytest.mark.parametrize("is_file_output", [False, True])
def test_model_loads_styled_output_and_leaves_no_hidden_file(
    model_id, is_file_output, input_points, project, tmp_path
):
    outputs = (
        make_file_outputs(model_id, tmp_path)
        if is_file_output
        else make_temporary_outputs(model_id)
    )
    parameters = {"INPUT": input_points, **DEFAULT_FIELD_PARAMETERS}

    results = run_algorithm_into_project(project, f"trackminer:{model_id}", parameters, outputs)

    layer = results[MAIN_OUTPUT_IDS[model_id]]
    assert layer.featureCount() > 1
    assert not layer.isSpatial() or layer.renderer().type() != "singleSymbol"
    assert list(tmp_path.glob(".*")) == []


@parametrize_models
def test_background_rerun_on_projected_layer_gives_same_rows(model_id, input_points, tmp_path):
    parameters = {
        "INPUT": reproject_layer(input_points, "EPSG:32632"),
        **DEFAULT_FIELD_PARAMETERS,
        **make_file_outputs(model_id, tmp_path),
    }
    [first_results] = run_tools_in_background((model_id, parameters))
    expected_rows = read_records(first_results[MAIN_OUTPUT_IDS[model_id]])

    [second_results] = run_tools_in_background((model_id, parameters))

    assert read_records(second_results[MAIN_OUTPUT_IDS[model_id]]) == expected_rows != []


@parametrize_models
def test_no_output_of_bundled_model_or_plain_copy_overwrites_input(model_id, tmp_path):
    path = save_and_reopen_layer(make_day_layer(0), tmp_path / "ships.gpkg").source()
    plain_model = load_plain_model(model_id)

    for output_id in list_layer_output_ids(model_id):
        parameters = {
            "INPUT": path,
            **DEFAULT_FIELD_PARAMETERS,
            **make_temporary_outputs(model_id),
            output_id: path.removesuffix(".gpkg"),
        }
        with pytest.raises(QgsProcessingException, match=rf"\({output_id}\) would overwrite"):
            processing.run(f"trackminer:{model_id}", parameters)
        with pytest.raises(QgsProcessingException, match=r"\([A-Z_]+\) would overwrite "):
            processing.run(plain_model, parameters)

    assert count_rows(path) == len(FIRST_DAY_ROWS)


def test_canceled_model_keeps_all_old_outputs(input_points, tmp_path):
    parameters = {**DEFAULT_FIELD_PARAMETERS, **make_file_outputs("points_to_rounds", tmp_path)}
    run_tool("points_to_rounds", make_day_layer(0), **parameters)
    expected_files = read_directory(tmp_path)

    with pytest.raises(QgsProcessingException, match=CANCELED_MESSAGE):
        run_tool("points_to_rounds", input_points, make_canceling_feedback(70), **parameters)

    assert read_directory(tmp_path) == expected_files


@parametrize_models
def test_model_has_no_cleaning_step(model_id):
    steps = get_algorithm(model_id).childAlgorithms().values()

    assert "trackminer:cleanpoints" not in [step.algorithmId() for step in steps]


@pytest.mark.parametrize(
    ("model_id", "parameters"),
    [("points_to_rounds", {"STAY_DURATION": 3000}), ("points_to_companions", {"MIN_DAYS": 9})],
)
def test_model_passes_threshold_to_its_step(model_id, parameters, input_points):
    assert count_main_output_rows(model_id, input_points) > 0
    assert count_main_output_rows(model_id, input_points, **parameters) == 0


def test_clustering_model_accepts_comparison_and_cluster_count(input_points):
    assert count_main_output_rows("points_to_behaviours", input_points, COMPARE=2, N_CLUSTERS=2) > 0


@pytest.mark.parametrize("model_id", [*MAIN_OUTPUT_IDS, "nightly_update"])
def test_model_has_tooltip_for_every_input(model_id):
    definitions = get_algorithm(model_id).parameterDefinitions()

    assert [definition.name() for definition in definitions if not definition.help()] == []
