"""A layer that one step of a model passes to the next gives the same result from a file as from memory.

Such an intermediate layer is stored in a temporary file if it has `MIN_FILE_BACKED_ROWS` rows or more.
"""

import processing
import pytest
from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
    QgsProcessingParameterFeatureSource,
)

from support.layers import DEFAULT_FIELD_PARAMETERS, read_records, save_and_reopen_layer
from support.outputs import make_day_layer
from trackminer.processing_provider.sources import feature_reader
from trackminer.processing_provider.writers import intermediate_layer
from trackminer.processing_provider.writers.file_writer import write_vector_file

SECOND_STEP_PARAMETERS = {
    "trackminer:detectstays": {**DEFAULT_FIELD_PARAMETERS, "KEEP_FIELDS": ["speed_kmh"]},
    "trackminer:cleanpoints": DEFAULT_FIELD_PARAMETERS,
    "native:extractbyextent": {"EXTENT": "9.99,10.1,49,51 [EPSG:4326]"},
}


def make_step(step_id, algorithm_id, input_source, parameters):
    step = QgsProcessingModelChildAlgorithm(algorithm_id)
    step.setChildId(step_id)
    step.addParameterSources("INPUT", [input_source])
    for name, value in parameters.items():
        source = QgsProcessingModelChildParameterSource.fromStaticValue(value)
        step.addParameterSources(name, [source])
    return step


def make_two_step_model(algorithm_id):
    """Return a model that cleans its input "points", and passes the result to `algorithm_id`."""
    model = QgsProcessingModelAlgorithm("two steps", "tests")
    model.addModelParameter(
        QgsProcessingParameterFeatureSource("points"), QgsProcessingModelParameter("points")
    )
    model_input = QgsProcessingModelChildParameterSource.fromModelParameter("points")
    model.addChildAlgorithm(
        make_step("first", "trackminer:cleanpoints", model_input, DEFAULT_FIELD_PARAMETERS)
    )
    first_output = QgsProcessingModelChildParameterSource.fromChildOutput("first", "OUTPUT")
    step = make_step("second", algorithm_id, first_output, SECOND_STEP_PARAMETERS[algorithm_id])
    model_output = QgsProcessingModelOutput("result")
    model_output.setChildId("second")
    model_output.setChildOutputName("OUTPUT")
    step.setModelOutputs({"result": model_output})
    model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    return model


def run_model(model, layer):
    """Return the sorted rows, as text, of the only output of `model`, which must be in memory."""
    [output_id] = [definition.name() for definition in model.destinationParameterDefinitions()]
    output = processing.run(model, {"points": layer, output_id: "TEMPORARY_OUTPUT"})[output_id]
    assert output.providerType() == "memory"
    return sorted(map(repr, read_records(output)))


@pytest.mark.parametrize("algorithm_id", SECOND_STEP_PARAMETERS)
def test_file_backed_layer_gives_same_result_as_memory_layer(algorithm_id, tmp_path, monkeypatch):
    model = make_two_step_model(algorithm_id)
    layer = save_and_reopen_layer(make_day_layer(0), tmp_path / "input.gpkg")
    expected_rows = run_model(model, layer)
    written_paths = []

    def write_and_record_file(path, *arguments):
        write_vector_file(path, *arguments)
        written_paths.append(path)

    monkeypatch.setattr(intermediate_layer, "MIN_FILE_BACKED_ROWS", 1)
    monkeypatch.setattr(intermediate_layer, "write_vector_file", write_and_record_file)
    if algorithm_id == "trackminer:detectstays":
        monkeypatch.setattr(feature_reader, "read_feature_batches", None)  # it must read columns

    rows = run_model(model, layer)

    assert rows == expected_rows
    assert len(rows) > 10
    assert len(written_paths) == 1
