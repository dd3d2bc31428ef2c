"""Formatting of error messages with the dialog's parameter labels.

Each label is followed by the parameter id, for users who run the tool from a script.
"""

from __future__ import annotations

import re

from qgis.core import QgsProcessingAlgorithm, QgsProcessingException

from ...algorithms.errors import MissingLibraryError, TrackMinerError
from ..libraries import get_install_instructions
from ..text import tr

_PARAMETER_ID_PATTERN = re.compile(r"(?<![A-Za-z_%{])[A-Z][A-Z_]*(?![A-Za-z_])")
_ARGUMENT_PATTERN = re.compile(r"`(\w+)`")
PARAMETER_IDS_BY_ARGUMENT = {
    "abnormal": ("ABNORMAL_THRESHOLD",),
    "alert_share": ("ALERT_SHARE",),
    "as_of": ("AS_OF",),
    "bandwidth": ("BANDWIDTH",),
    "by_route": ("COMPARE",),
    "centre": ("CENTER_THRESHOLD",),
    "clock": ("CLOCK_FIELD",),
    "count": ("COUNT",),
    "course": ("COURSE_FIELD",),
    "current": ("CURRENT",),
    "delimiter": ("DELIMITER",),
    "distance": ("MAX_DISTANCE",),
    "duration": ("STAY_DURATION",),
    "either_way": ("EITHER_WAY",),
    "encoding": ("ENCODING",),
    "end": ("END",),
    "error": ("ERROR_FIELD",),
    "error_kind": ("ERROR_KIND",),
    "groups": ("GROUP_FIELD",),
    "horizon": ("HORIZON",),
    "ids": ("ID_FIELD",),
    "include_same_day": ("INCLUDE_SAME_DAY",),
    "interval": ("INTERVAL",),
    "k": ("K",),
    "kind": ("KIND",),
    "labels": ("LABEL_FIELD",),
    "learn_current": ("LEARN_CURRENT",),
    "levels": ("LEVELS",),
    "location_error": ("LOCATION_ERROR",),
    "margin": ("MARGIN",),
    "max_cases": ("MAX_CASES",),
    "max_distance": ("MAX_DISTANCE",),
    "max_gap": ("MAX_GAP",),
    "max_silence": ("MAX_SILENCE",),
    "max_skip": ("MAX_SKIP",),
    "max_speed": ("MAX_SPEED",),
    "method": ("METHOD",),
    "metric": ("METRIC",),
    "min_count": ("MIN_COUNT",),
    "min_days": ("MIN_DAYS",),
    "min_duration": ("MIN_DURATION",),
    "min_length": ("MIN_LENGTH",),
    "min_overlap": ("MIN_OVERLAP",),
    "min_probability": ("MIN_PROBABILITY",),
    "min_share": ("MIN_SHARE",),
    "motion_variance": ("MOTION_VARIANCE",),
    "n_clusters": ("N_CLUSTERS",),
    "n_states": ("N_STATES",),
    "names": ("NAME_FIELD",),
    "noise": ("NOISE",),
    "norms": ("CLUSTERS",),
    "objects": ("OBJECTS",),
    "order": ("ORDER",),
    "overlap": ("OVERLAP",),
    "per_object": ("PER_OBJECT",),
    "period": ("PERIOD",),
    "place_method": ("PLACE_METHOD",),
    "place_size": ("PLACE_SIZE",),
    "previous": ("PREVIOUS",),
    "query": ("QUERY",),
    "radius": ("STAY_RADIUS",),
    "rebuild_after": ("REBUILD_AFTER",),
    "resolution": ("RESOLUTION",),
    "scenario": ("SCENARIO",),
    "screen": ("SCREEN",),
    "seed": ("SEED",),
    "seen_share": ("PROGRESS",),
    "slots": ("SLOTS",),
    "speed": ("SPEED_FIELD",),
    "speed_unit": ("SPEED_UNIT",),
    "space": ("PLANAR",),
    "split": ("SPLIT",),
    "split_at_stays": ("SPLIT_AT_STAYS",),
    "start": ("START",),
    "stay_duration": ("STAY_DURATION",),
    "stay_method": ("STAY_METHOD",),
    "stay_radius": ("STAY_RADIUS",),
    "tasks": ("TASKS", "TASK_FIELD"),
    "time": ("TIME_FIELD",),
    "time_format": ("TIME_FORMAT",),
    "tolerance": ("TOLERANCE",),
    "training_days": ("TRAINING_DAYS",),
    "top": ("TOP",),
    "tracks": ("INPUT",),
    "train_share": ("TRAIN_SHARE",),
    "trips": ("TRIP_FIELD",),
    "unfinished": ("UNFINISHED",),
    "use_all_fixes": ("USE_ALL_FIXES",),
    "use_z": ("USE_Z",),
    "vertical_distance": ("VERTICAL_DISTANCE",),
    "visits": ("VISITS",),
    "weekends": ("WEEKENDS",),
    "weight_direction": ("WEIGHT_DIRECTION",),
    "weight_distance": ("WEIGHT_DISTANCE",),
    "weights": ("WEIGHT_POSITION", "WEIGHT_DAYS"),
    "window_points": ("WINDOW_POINTS",),
    "x": ("X_FIELD",),
    "y": ("Y_FIELD",),
    "z": ("Z_FIELD",),
    "zone_name": ("LOCAL_ZONE",),
    "zones": ("ZONES",),
}
"""The parameters that can set each argument that the core's messages name.

A message shows the label of the first one that its tool declares.
"""


def find_parameter_id(argument: str, algorithm: QgsProcessingAlgorithm) -> str:
    """Return the id of the parameter that sets the core argument `argument`, or else `argument`."""
    candidate_ids = PARAMETER_IDS_BY_ARGUMENT.get(argument, ())
    return next(filter(algorithm.parameterDefinition, candidate_ids), argument)


def format_parameter_label(parameter_id: str, algorithm: QgsProcessingAlgorithm) -> str:
    """Return `'label' (ID)`, or only `parameter_id` if `algorithm` has no such parameter."""
    definition = algorithm.parameterDefinition(parameter_id)
    if definition is None or definition.name() != parameter_id:
        return parameter_id
    return tr("'{label}' ({name})").format(label=definition.description(), name=parameter_id)


def insert_parameter_labels(text: str, algorithm: QgsProcessingAlgorithm) -> str:
    """Replace each parameter id of `algorithm` in `text` with its label and id."""
    return _PARAMETER_ID_PATTERN.sub(
        lambda match: format_parameter_label(match[0], algorithm), text
    )


def format_error_message(error: TrackMinerError, algorithm: QgsProcessingAlgorithm) -> str:
    """Return the translated message of `error`, with the parameter labels of `algorithm`.

    A value whose key ends in "parameter" is a parameter id, and a `TrackMinerError` is formatted in
    turn. Other values are inserted unchanged.
    """
    values = {
        key: format_parameter_label(str(value), algorithm) if key.endswith("parameter") else value
        for key, value in error.values.items()
    }
    for key, value in values.items():
        if isinstance(value, TrackMinerError):
            values[key] = format_error_message(value, algorithm)
    template = tr(error.template).replace("{argument}", str(values.get("argument")))
    template = _ARGUMENT_PATTERN.sub(lambda match: find_parameter_id(match[1], algorithm), template)
    text = insert_parameter_labels(template, algorithm).format(**values)
    if isinstance(error, MissingLibraryError):
        text += " " + get_install_instructions(str(error.values["package"]))
    return text


def create_canceled_exception() -> QgsProcessingException:
    """Return the exception that ends a run which the user canceled."""
    return QgsProcessingException(tr("Cancelled. No output has been changed."))
