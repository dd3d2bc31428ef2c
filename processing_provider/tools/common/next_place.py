"""The parameters and log messages of the tools that predict and evaluate next places."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from qgis.core import QgsProcessingParameterDefinition

from .... import algorithms
from ....algorithms.errors import TrackMinerError
from ....algorithms.places.detection import PlaceGrouping
from ....algorithms.prediction.next_place.logit_ranker import MIN_TRAINING_TRIPS
from ....algorithms.prediction.next_place.stay_history import StayHistory
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.parameter_values import ParameterValues
from ...parameters import builders, shared
from ...text import format_distance, tr
from .trips import log_stay_rule


def create_next_place_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield the parameters of stay detection, place detection and the published methods."""
    yield from builders.mark_as_advanced(
        *shared.create_stay_rule_parameters(),
        *shared.create_place_grouping_parameters(),
        shared.create_max_gap_parameter(),
        builders.create_setting_parameter(
            "WEIGHT_DISTANCE",
            algorithms.PlaceChoices.setting("weight_distance"),
            tr("Weight of distance (method 'lp-mt')"),
            tr(
                "How strongly the method 'lp-mt' favours places that are near the trip in "
                "progress. 0 ignores distance."
            ),
        ),
        builders.create_setting_parameter(
            "WEIGHT_DIRECTION",
            algorithms.PlaceChoices.setting("weight_direction"),
            tr("Weight of direction (method 'lp-mt')"),
            tr(
                "How strongly the method 'lp-mt' favours places that the object is heading "
                "towards. 0 ignores direction."
            ),
        ),
        builders.create_setting_parameter(
            "ORDER",
            algorithms.PlaceChoices.setting("order"),
            tr("Model order (method 'ppm-c')"),
            tr(
                "The maximum number of most recently visited places from which the method 'ppm-c' "
                "predicts the next place."
            ),
        ),
    )


def create_rebuild_after_parameter() -> QgsProcessingParameterDefinition:
    """Return the parameter `REBUILD_AFTER`, which sets how often places are clustered again."""
    return builders.create_setting_parameter(
        "REBUILD_AFTER",
        algorithms.Arguments.setting("rebuild_after"),
        tr("Number of new stays after which places are detected again"),
        tr(
            "As training data is added, all stays are clustered into places again whenever any "
            "object has had this many new stays. 0 means never. It has no effect on a table of "
            "visits."
        ),
    )


def read_next_place_arguments(parameters: ParameterValues) -> dict[str, Any]:
    """Return the keyword arguments of `PlaceChoices` that `create_next_place_parameters` declares."""
    return parameters.read_arguments(
        stay_radius="STAY_RADIUS",
        stay_duration="STAY_DURATION",
        max_silence="MAX_SILENCE",
        stay_method="STAY_METHOD",
        place_size="PLACE_SIZE",
        place_method="PLACE_METHOD",
        weight_distance="WEIGHT_DISTANCE",
        weight_direction="WEIGHT_DIRECTION",
        order="ORDER",
        max_gap="MAX_GAP",
    )


def has_visit_input(inputs: InputReader) -> bool:
    """Return whether `VISITS` is set, and raise an error if a track layer is set too."""
    if "VISITS" in inputs.sources and inputs.sources.keys() & {"INPUT", "CURRENT"}:
        raise TrackMinerError(
            "VISITS and {parameter} are both set. This tool uses either visits or tracks, not "
            "both, so clear one of them.",
            parameter="INPUT" if "INPUT" in inputs.sources else "CURRENT",
        )
    return "VISITS" in inputs.sources


def log_place_grouping(log: ToolLog, grouping: PlaceGrouping) -> None:
    """Log the derived `PLACE_SIZE` of a grid. Density-based places have no common size."""
    if grouping.method == "grid":
        log.info_derived_parameters(PLACE_SIZE=format_distance(grouping.size_m))


def log_stay_history(log: ToolLog, stay_history: StayHistory) -> None:
    """Log the derived settings of `stay_history`, and warn if it has too few trips to train on."""
    if not stay_history.is_from_visits:
        log_stay_rule(log, stay_history.stay_rule)
        log_place_grouping(log, stay_history.grouping)
    if stay_history.n_trips < MIN_TRAINING_TRIPS:
        message = tr(
            "The training data has {count:,} {count:trip|trips} between places, but the method "
            "'auto' needs at least {minimum:,} to learn its weights. It uses built-in weights "
            "instead, so its probabilities are approximate."
        )
        log.warn(message.format(count=stay_history.n_trips, minimum=MIN_TRAINING_TRIPS))
