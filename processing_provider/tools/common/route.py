"""The parameters and log messages of the tools that predict and evaluate routes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from qgis.core import QgsProcessingParameterDefinition

from .... import algorithms
from ....algorithms.prediction.route.evaluation import RouteEvaluation
from ....algorithms.prediction.route.results import RoutePrediction
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...parameters import builders, shared
from ...text import format_duration, tr
from . import saved_models
from .trips import log_h3_resolution, log_trip_rule


def create_route_method_parameter() -> QgsProcessingParameterDefinition:
    """Return the parameter `METHOD`."""
    return builders.create_setting_parameter(
        "METHOD",
        algorithms.Arguments.setting("route_method"),
        tr("Method"),
        tr(
            "How routes are predicted. 'auto' combines similar past trips with the current "
            "motion. 'ps-tree' follows past trips that began in the same way. 'straight' "
            "extrapolates the current speed and direction."
        ),
    )


def create_route_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield the parameters that set the fields of `RouteChoices`."""
    yield builders.create_setting_parameter(
        "HORIZON",
        algorithms.RouteChoices.setting("horizon"),
        tr("Forecast horizon"),
        tr(
            "How far ahead to predict, in minutes after the prediction time. If not set, it is "
            "about a third of the median trip duration, and at least two sampling intervals."
        ),
    )
    yield from builders.mark_as_advanced(
        shared.create_h3_resolution_parameter(),
        builders.create_setting_parameter(
            "MIN_COUNT",
            algorithms.RouteChoices.setting("min_count"),
            tr("Minimum number of trips on a route (method 'ps-tree')"),
            tr(
                "The method 'ps-tree' predicts a route only if at least this many trips in the "
                "training data followed it."
            ),
        ),
        builders.create_setting_parameter(
            "MIN_SHARE",
            algorithms.RouteChoices.setting("min_share"),
            tr("Minimum fraction of trips on a route (method 'ps-tree')"),
            tr(
                "The method 'ps-tree' predicts a route only if at least this fraction of the "
                "trips in the training data followed it, from 0 to 1. The minimum number of trips "
                "applies too."
            ),
        ),
        shared.create_max_gap_parameter(),
    )


def read_route_arguments(parameters: ParameterValues) -> dict[str, Any]:
    """Return the keyword arguments of `RouteChoices` that `create_route_parameters` declares."""
    return parameters.read_arguments(
        horizon="HORIZON",
        resolution="RESOLUTION",
        min_count="MIN_COUNT",
        min_share="MIN_SHARE",
        max_gap="MAX_GAP",
    )


def fit_route_model(
    parameters: ParameterValues,
    inputs: InputReader,
    progress: ProgressSteps,
    log: ToolLog,
    progress_end: float,
) -> tuple[saved_models.ModelInputs[algorithms.RouteModel], float | None]:
    """Load or create the run's `RouteModel`, and add the training data up to `AS_OF` to it.

    Return the model with the input layers, and `AS_OF` in Unix seconds or None.
    """
    arguments = {**parameters.read_arguments(method="METHOD"), **read_route_arguments(parameters)}
    model_inputs = saved_models.read_model_inputs(
        parameters,
        inputs,
        log,
        (algorithms.RouteModel,),
        lambda: algorithms.RouteModel(**arguments),
        analysis_topic="routes",
    )
    as_of = saved_models.update_model_until_as_of(parameters, progress, model_inputs, progress_end)
    return model_inputs, as_of


def log_route_settings(
    log: ToolLog, result: RoutePrediction | RouteEvaluation, *, has_h3_cells: bool
) -> None:
    """Log the trip rule and the derived horizon of `result`, and its resolution if `has_h3_cells`."""
    log_trip_rule(log, result.rule)
    if has_h3_cells:
        log_h3_resolution(log, result.settings.resolution)
    log.info_derived_parameters(HORIZON=format_duration(result.settings.horizon))
