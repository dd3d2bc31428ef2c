"""Access to the inputs and intermediate results of the Processing model that runs a tool."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingModelAlgorithm,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
    QgsVectorLayer,
)

from ..algorithms.errors import TrackMinerError

_MS_PER_SECOND = 1000
_MS_PER_MINUTE = 60_000


def _get_model_variables(context: QgsProcessingContext) -> dict[str, Any]:
    """Return the model's inputs and the results of its earlier steps; empty outside a model."""
    expression_context = context.expressionContext()
    scopes = (expression_context.scope(index) for index in range(expression_context.scopeCount()))
    return {
        name: scope.variable(name)
        for scope in scopes
        if scope.name() == "algorithm_inputs"
        for name in scope.variableNames()
    }


def get_model_layers(context: QgsProcessingContext) -> list[QgsVectorLayer]:
    """Return the vector layers that the model reads or has written. Call it on the main thread."""
    variables = _get_model_variables(context)
    layers = []
    for name in variables:
        # QGIS defines extent variables, such as <name>_minx, only for layers.
        value = variables[name] if f"{name}_minx" in variables else None
        if isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source.value(context.expressionContext())[0]
        if isinstance(value, str):
            value = QgsProcessingUtils.mapLayerFromString(value, context)
        if isinstance(value, QgsVectorLayer):
            layers.append(value)
    return layers


def is_intermediate_destination(
    definition: QgsProcessingParameterDefinition, value: Any, context: QgsProcessingContext
) -> bool:
    """Return whether `value` is a temporary destination that a model generated for later steps."""
    is_generated = isinstance(value, str) and value == definition.generateTemporaryDestination(
        context
    )
    return is_generated and context.expressionContext().indexOfScope("algorithm_inputs") >= 0


def convert_model_duration_to_minutes(
    parameter_id: str, value: float, context: QgsProcessingContext
) -> float:
    """Return `value`, the value of the duration parameter `parameter_id`, in minutes.

    A model's Duration input passes milliseconds, whatever its unit, so `value` is converted if it
    equals the value of such an input. If the input's type is unknown, a multiple of 60,000 is taken
    as milliseconds, and any other multiple of 1,000 is ambiguous and raises `TrackMinerError`.
    """
    if value < _MS_PER_SECOND:
        return value
    input_names = [
        name
        for name, input_value in _get_model_variables(context).items()
        if isinstance(input_value, (int, float, str)) and _parse_number(input_value) == value
    ]
    if not input_names:
        return value
    if input_types := _get_model_input_types(input_names, context):
        return value / _MS_PER_MINUTE if "duration" in input_types else value
    if value % _MS_PER_MINUTE == 0:
        return value / _MS_PER_MINUTE
    if value % _MS_PER_SECOND == 0:
        raise TrackMinerError(
            "{parameter} receives the value {value:,.0f} from a model input, and its unit could be "
            "minutes or milliseconds. Save the model and run it again, so that the tool can read "
            "the type of that input.",
            parameter=parameter_id,
            value=value,
        )
    return value


def _parse_number(value: float | str) -> float | None:
    try:
        return float(value)
    except ValueError:
        return None


def _get_model_input_types(input_names: list[str], context: QgsProcessingContext) -> set[str]:
    """Return the parameter types of the model inputs `input_names`.

    The result is empty if the model is saved neither in a file nor in the project.
    """
    path = context.expressionContext().variable("model_path")
    model_name = context.expressionContext().variable("model_name")
    saved_model = QgsProcessingModelAlgorithm()
    if isinstance(path, str) and Path(path).suffix == ".model3" and saved_model.fromFile(path):
        models = [saved_model]
    else:
        provider = QgsApplication.processingRegistry().providerById("project")
        project_models = provider.algorithms() if provider else ()
        models = [model for model in project_models if model.name() == model_name]
    return {
        definition.type()
        for model in models
        for definition in map(model.parameterDefinition, input_names)
        if definition is not None
    }
