"""The parameters and log messages of the tools that predict and evaluate encounters and arrivals."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterDefinition

from .... import algorithms
from ...framework.log import ToolLog
from ...parameters import builders
from ...text import tr
from .saved_models import ModelInputs, log_stale_tracks


def create_min_probability_parameter() -> QgsProcessingParameterDefinition:
    """Return the parameter `MIN_PROBABILITY`."""
    return builders.create_setting_parameter(
        "MIN_PROBABILITY",
        algorithms.Arguments.setting("min_probability"),
        tr("Minimum probability"),
        tr("Events that are less probable than this, from 0 to 1, are not listed."),
    )


def create_encounter_distance_parameter(tooltip: str) -> QgsProcessingParameterDefinition:
    """Return the parameter `MAX_DISTANCE`."""
    return builders.create_setting_parameter(
        "MAX_DISTANCE",
        algorithms.Arguments.setting("max_distance"),
        tr("Encounter distance"),
        tooltip,
    )


def create_vertical_distance_parameter() -> QgsProcessingParameterDefinition:
    """Return the parameter `VERTICAL_DISTANCE`."""
    return builders.create_setting_parameter(
        "VERTICAL_DISTANCE",
        algorithms.Arguments.setting("vertical_distance"),
        tr("Vertical encounter distance"),
        tr(
            "If the fixes have heights, two objects must also be within this many metres "
            "vertically. The default is less than the 1,000 feet between flight levels. To ignore "
            "heights, enter a distance that exceeds all of them."
        ),
    )


def log_omitted_tracks(
    log: ToolLog,
    prediction: algorithms.EncounterPrediction | algorithms.ArrivalPrediction,
    model_inputs: ModelInputs[algorithms.RouteModel],
) -> None:
    """Log how many objects have no forecast: as a warning if they are current tracks, or all."""
    if model_inputs.current_tracks is not None:
        log_stale_tracks(log, prediction.n_stale)
    elif prediction.n_stale and not len(prediction.current_tracks):
        log.warn_with_labels(
            tr(
                "Nothing was predicted, because the training data ends too long before the "
                "prediction time. Choose recent fixes for CURRENT, or set an earlier AS_OF."
            )
        )
    elif prediction.n_stale:
        message = tr(
            "{count:,} {count:object is|objects are} not included, because {count:its|their} last "
            "fix is too long before the prediction time."
        )
        log.info(message.format(count=prediction.n_stale))
