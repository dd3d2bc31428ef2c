"""Loading, updating and saving the model of a tool that has `MODEL` and `SAVED_MODEL` parameters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from qgis.core import QgsProcessingParameterDefinition

from .... import algorithms
from ....algorithms.errors import TrackMinerError
from ....algorithms.geometry.geodesy import is_on_earth
from ....algorithms.modeling.base import BaseModel
from ....algorithms.modeling.history import TrackHistory
from ...display import replace_display_settings
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...parameters import builders
from ...readers.tracks import TrackLayer
from ...schema.crs_adapter import CrsAdapter
from ...schema.output_schema import OutputSchema
from ...text import format_utc_time, tr
from .updates import describe_dropped_fixes, log_merge_counts

_STORED_PARAMETER_IDS = (
    "ID_FIELD",
    "TIME_FIELD",
    "TRIP_FIELD",
    "CLOCK_FIELD",
    "TIME_FORMAT",
    "TIME_ZONE",
    "LOCAL_ZONE",
    "NAME_FIELD",
    "KIND_FIELD",
    "ROUTE_FIELD",
    "Z_FIELD",
    "ERROR_FIELD",
    "ERROR_KIND",
    "SPEED_FIELD",
    "SPEED_UNIT",
    "COURSE_FIELD",
    "MAX_DISTANCE",
)
"""The parameters whose values a model file stores, as defaults for the runs that load it."""


@dataclass(frozen=True)
class ModelInputs[AnyModel: BaseModel[Any, Any]]:
    """A loaded or new model, and the input layers of the run."""

    model: AnyModel
    """The model from `MODEL`, or a new one. It has not received `training_data` yet."""
    training_data: Any
    """The `Tracks` of `INPUT` or the `Visits` of `VISITS`; None if neither is set."""
    current_tracks: algorithms.Tracks | None
    """The tracks of `CURRENT`; None if it is not set."""
    output_schema: OutputSchema
    """The CRS, id fields and object attributes of the output layers."""
    training_layer: TrackLayer | None = None
    """The layer of `INPUT`, if it is set."""
    current_layer: TrackLayer | None = None
    """The layer of `CURRENT`, if it is set."""


def create_input_model_parameter() -> QgsProcessingParameterDefinition:
    """Return the parameter `MODEL`, the model file to load."""
    return builders.create_model_file_parameter(
        tr(
            "A model file (.tmm) that this tool saved in an earlier run. Its settings replace "
            "those in this dialog, and it supplies the fields, units and time zone that you leave "
            "unset. Training data is then optional, and is added to the model if you choose any. "
            "If not set, a new model is trained."
        )
    )


def create_saved_model_parameter() -> QgsProcessingParameterDefinition:
    """Return the parameter `SAVED_MODEL`, the model file to write."""
    return builders.create_model_destination_parameter(
        tr(
            "The file (.tmm) in which to save the trained model for later runs. It may be the "
            "file that was loaded. It contains the training data, so share it only with people "
            "who may see that data. If not set, the model is not saved."
        )
    )


def read_model_inputs[AnyModel: BaseModel[Any, Any]](
    parameters: ParameterValues,
    inputs: InputReader,
    log: ToolLog,
    model_classes: tuple[type[AnyModel], ...],
    create_model: Callable[[], AnyModel],
    analysis_topic: str,
    label_field: str = "",
    needs_source_features: bool = False,
) -> ModelInputs[AnyModel]:
    """Load `MODEL` or create a new model, and read `INPUT`, `VISITS` and `CURRENT`.

    Parameters
    ----------
    parameters, inputs, log
        As in `Tool.execute`.
    model_classes : tuple of type
        The classes of model that the tool accepts.
    create_model : callable
        Returns an unfitted model with the settings of this run.
    analysis_topic : str
        As in `InputReader.read_track_input`. The suitability of `INPUT` is checked only for a new
        model, because the input of an update is only a part of the training data.
    label_field : str, optional
        A field of `INPUT` to read into `training_layer.tasks`.
    needs_source_features : bool, default False
        Whether an output copies the features of `CURRENT` or, if that is not set, of `INPUT`.
    """
    model_path = parameters.read_file_path("MODEL")
    if not model_path and not inputs.sources.keys() & {"INPUT", "VISITS"}:
        raise TrackMinerError(
            "There is no training data. Choose a layer for INPUT, or a model file for MODEL."
        )
    model: Any = algorithms.load(model_path) if model_path else create_model()
    _require_compatible_model(inputs, model, model_classes, model_path)
    output_schema = OutputSchema()
    if model_path:
        # Without INPUT, the dialog has no field names to choose from.
        parameters.set_fallback_values(model.notes.get("fields", {}))
        replace_display_settings(parameters.read_display_settings())
        log.has_loaded_model = True
        _log_loaded_model(parameters, log, model, create_model)
        output_schema = OutputSchema(
            CrsAdapter.create_wgs84()
            if is_on_earth(model.history.space)
            else CrsAdapter.create_planar()
        )
    model.notes["fields"] = model.notes.get("fields", {}) | {
        parameter_id: parameters.read_string(parameter_id)
        for parameter_id in _STORED_PARAMETER_IDS
        if parameters.has_parameter(parameter_id) and parameters.read_string(parameter_id)
    }
    stored_object_names = model.history.names if model_path else {}

    if "VISITS" in inputs.sources:
        visit_layer = inputs.read_visit_input("VISITS", "VISIT_", progress_end=0.15)
        visit_schema = visit_layer.output_schema
        if model_path and visit_layer.visits.points is None:
            # The table has no geometry, so the output positions come from the model.
            visit_schema = replace(visit_schema, crs_adapter=output_schema.crs_adapter)
        return ModelInputs(
            model, visit_layer.visits, None, visit_schema.with_object_names(stored_object_names)
        )

    training_layer = (
        inputs.read_track_input(
            progress_end=0.15,
            task_field=label_field,
            needs_source_features=needs_source_features and "CURRENT" not in inputs.sources,
            analysis_topic="" if model_path else analysis_topic,
        )
        if "INPUT" in inputs.sources
        else None
    )
    current_layer = (
        inputs.read_track_input(
            "CURRENT", progress_end=0.2, needs_source_features=needs_source_features
        )
        if "CURRENT" in inputs.sources
        else None
    )
    if first_layer := training_layer or current_layer:
        # The output rows describe the current tracks, so they take the id fields of that layer.
        label_fields = (current_layer or first_layer).output_schema.label_fields
        output_schema = first_layer.output_schema.with_label_fields(**label_fields)
    for layer in filter(None, (training_layer, current_layer)):
        output_schema = output_schema.with_fallback_attributes(layer.output_schema)
    return ModelInputs(
        model,
        training_layer.tracks if training_layer else None,
        current_layer.tracks if current_layer else None,
        output_schema.with_object_names(stored_object_names),
        training_layer,
        current_layer,
    )


def _require_compatible_model(
    inputs: InputReader, model: object, model_classes: tuple[type, ...], model_path: str
) -> None:
    """Raise an error unless `model` is one of `model_classes` and accepts the input layers."""
    if not isinstance(model, model_classes):
        raise TrackMinerError(
            "MODEL is '{path}', which was saved by another tool. Choose a model that this tool "
            "saved.",
            path=model_path,
        )
    is_visit_model = isinstance(model, algorithms.NextVisitModel)
    if is_visit_model and inputs.sources.keys() & {"INPUT", "CURRENT"}:
        raise TrackMinerError(
            "MODEL was trained on visits, so it cannot use tracks. Clear INPUT and CURRENT, and "
            "choose any new visits in VISITS."
        )
    if not is_visit_model and "VISITS" in inputs.sources:
        raise TrackMinerError(
            "MODEL was trained on tracks, so it cannot use visits. Clear VISITS, and choose any "
            "new tracks in INPUT."
        )


def _log_loaded_model(
    parameters: ParameterValues,
    log: ToolLog,
    model: BaseModel[Any, Any],
    create_model: Callable[[], BaseModel[Any, Any]],
) -> None:
    """Log the size of the training data of `model`, and warn about the parameters it overrides."""
    message = tr(
        "The loaded model has {count:,} {count:row|rows} of training data, up to {time}. Its "
        "saved settings are used."
    )
    log.info(
        message.format(
            count=sum(model.history.row_counts), time=format_utc_time(model.history.end_time)
        )
    )
    stored_zone_name = model.notes.get("fields", {}).get("TIME_ZONE")
    if stored_zone_name and stored_zone_name != parameters.read_string("TIME_ZONE"):
        message = tr(
            "TIME_ZONE differs from the time zone in which the model's training data was read, "
            "which is {name}. Check it if the input has times without an offset."
        )
        log.warn_with_labels(message.format(name=stored_zone_name))
    if conflicting_arguments := model.find_conflicting_parameters(create_model()):
        labels = ", ".join(
            log.format_parameter_label(parameters.find_parameter_id(argument))
            for argument in conflicting_arguments
        )
        message = tr(
            "The loaded model keeps its saved settings, so these parameters have no effect: "
            "{parameters}."
        )
        log.warn(message.format(parameters=labels))


def update_model_until_as_of(
    parameters: ParameterValues,
    progress: ProgressSteps,
    model_inputs: ModelInputs[Any],
    progress_end: float,
) -> float | None:
    """Add the training data up to `AS_OF` to the model, in a step that ends at `progress_end`.

    Return `AS_OF` in Unix seconds, or None if it is not set.
    """
    as_of = parameters.read_unix_time("AS_OF", parameters.read_time_zone("TIME_ZONE"))
    if parameters.is_set("MODEL"):
        model_inputs.model.require_as_of_not_before_history(as_of)
    if model_inputs.training_data is not None:
        model_inputs.model.update(
            model_inputs.training_data.until(as_of), progress.start_step(progress_end)
        )
    return as_of


def log_stale_tracks(log: ToolLog, stale_track_count: int) -> None:
    """Warn about the current tracks that got no prediction because their last fix is too old."""
    if stale_track_count:
        message = tr(
            "{count:,} current {count:track has|tracks have} no prediction, because "
            "{count:its|their} last fix is too long before the prediction time."
        )
        log.warn(message.format(count=stale_track_count))


def log_objects_without_prediction(
    log: ToolLog, model_inputs: ModelInputs[Any], predicted_object_count: int, message: str
) -> None:
    """Log how many objects of the training data got no prediction, if other objects got one.

    `message` has a `count` placeholder. Nothing is logged if `CURRENT` is set, because only its
    objects are then predicted.
    """
    if model_inputs.current_tracks is not None:
        return
    history = model_inputs.model.history
    if isinstance(history, TrackHistory):
        object_ids, _ = history.object_end_times
        omitted_object_count = len(object_ids) - predicted_object_count
        if predicted_object_count and omitted_object_count > 0:
            log.info(message.format(count=omitted_object_count))


def save_model(
    parameters: ParameterValues,
    inputs: InputReader,
    outputs: OutputWriter,
    log: ToolLog,
    model_inputs: ModelInputs[Any],
) -> None:
    """Log how the training data of the model changed, and write `SAVED_MODEL` if it is set."""
    model = model_inputs.model
    if parameters.is_set("MODEL") and model_inputs.training_data is not None:
        log_merge_counts(inputs, log, model.merge_counts)
    if dropped := model.dropped:
        limit_message = tr(
            "A model keeps at most {limit:,} {limit:fix|fixes}, so the oldest fixes are not used "
            "for training."
        ).format(limit=dropped.max_fix_count)
        log.warn(f"{limit_message} {describe_dropped_fixes(dropped)}")
        # `save` gets a staging path, so its own check cannot see the destination.
        if (destination := outputs.get_destination("SAVED_MODEL")) and destination.path:
            model.require_safe_overwrite(destination.path)
    outputs.write_file("SAVED_MODEL", model.save)
