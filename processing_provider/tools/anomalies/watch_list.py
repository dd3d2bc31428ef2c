"""The Processing tool 'Watch list'."""

from __future__ import annotations

from collections.abc import Iterator
from typing import override

from .... import algorithms
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters.builders import (
    LINE_LAYER_TYPE,
    M_VALUES_FROM_TIME,
    POINT_LAYER_TYPE,
    TABLE_LAYER_TYPE,
    create_boolean_parameter,
    create_datetime_parameter,
    create_field_parameter,
    create_number_output,
    create_report_parameter,
    create_setting_parameter,
    create_sink_parameter,
    create_source_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import (
    create_height_parameters,
    create_keep_fields_parameter,
)
from ...reports.anomalies import build_watch_list_report
from ...styles.anomalies import (
    apply_alert_paths_style,
    apply_alerts_style,
    apply_background_tracks_style,
)
from ...text import tr
from ..common.previous_result import PreviousResult, UpdateSpec, create_update_parameters
from ..common.saved_models import (
    create_input_model_parameter,
    create_saved_model_parameter,
    read_model_inputs,
    save_model,
)
from ..common.zone_rules import create_rule_parameters, read_rules


class WatchListTool(Tool):
    """Detect movement that is anomalous for its location, and rank the objects."""

    tool_id = "watchlist"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Watch list"),
            ToolGroup.ANOMALIES,
            tr(
                "Raises alerts for movement that is unusual for its location, and ranks the "
                "objects by how anomalous they are."
            ),
            tr(
                "Each part of a track is compared with the training data at the same location. "
                "The reason for an alert is 'off route', 'wrong way', 'too fast', 'too slow', "
                "'erratic course' (such as a loop, a U-turn or weaving), 'unusual stop', 'silence' "
                "(an unusual gap in the record) or 'jump' (an implausible change of position). "
                "'Zones with rules' adds 'speed limit' and 'forbidden zone'. Scores are comparable "
                "between reasons: a score of 3 means that about 0.1% of normal trips have an event "
                "at least this extreme. Alerts about one situation form an incident. An object "
                "that never comes near the training data has 'thin history' in the ranking.\n\n"
                "Set 'Current tracks' to score a separate layer, or 'Start of the period to check' to "
                "score the later part of the training data. If neither is set, each object is "
                "scored against the other objects. Trips in progress can be scored.\n\n"
                "For a daily run, choose the day as 'Current tracks', and the same file as 'Saved "
                "model to load' and 'Model to save'. The day is scored and then learned. Running "
                "the latest day again gives the same alerts and the same model."
            ),
            tr(
                "anomaly,alert,abnormal,grounding,dark,spoofing,deviation,monitor,geofence,speeding"
            ),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(label=tr("Training data"), optional=True)
        yield create_field_parameter(
            "KIND_FIELD",
            tr("Object type field"),
            tr(
                "A field with the type of each object, such as the vessel type. If a type has "
                "at least 20 trips in the training data, its objects are compared only with "
                "that type. If not set, objects are compared with all training data."
            ),
        )
        yield from mark_as_advanced(
            create_field_parameter(
                "ROUTE_FIELD",
                tr("Assigned route field"),
                tr(
                    "A field with the route to which the object is assigned at each fix, such as a bus "
                    "line. Its position is then compared only with the other trips on that route. If "
                    "not set, or where the field is empty, it is compared with all routes."
                ),
            )
        )
        yield create_source_parameter(
            "CURRENT",
            tr("Current tracks"),
            tr(
                "The tracks to score against the training data. The layer must have the same "
                "field names as the training data. If not set, the tracks of the training data "
                "are scored."
            ),
            POINT_LAYER_TYPE,
            LINE_LAYER_TYPE,
            optional=True,
        )
        yield create_datetime_parameter(
            "START",
            tr("Start of the period to check"),
            tr(
                "Only fixes before this time are used for training, and only fixes after it "
                "are scored. A time without an offset is in the time zone of the input. If not "
                "set, the data is not split by time."
            ),
        )
        yield create_setting_parameter(
            "ALERT_SHARE",
            algorithms.WatchSettings.setting("alert_share"),
            tr("Fraction of normal trips that may raise an alert"),
            tr(
                "The accepted false alert rate, from 0.001 to 1. A lower value gives fewer "
                "alerts. Here a trip runs from one long stationary period to the next, and "
                "lasts one day at most."
            ),
        )
        yield from create_rule_parameters()
        yield from mark_as_advanced(*create_height_parameters())
        yield create_input_model_parameter()
        yield from create_update_parameters()
        yield from mark_as_advanced(
            create_boolean_parameter(
                "LEARN_CURRENT",
                tr("Add the scored tracks to the saved model"),
                tr(
                    "After scoring, adds the current tracks, or the fixes after the start of scoring, "
                    "to the training data of the model to save. Untick it to keep an unusual day out "
                    "of the model."
                ),
                default=True,
            ),
            create_setting_parameter(
                "TRAINING_DAYS",
                algorithms.Arguments.setting("training_days"),
                tr("Days of training data to keep"),
                tr(
                    "Whenever a learning model is trained again, its fixes that are older than this many "
                    "days are deleted from it. The model then follows recent traffic, and its size and "
                    "run time stop growing. If not set, it keeps all fixes."
                ),
            ),
            create_keep_fields_parameter(),
            create_setting_parameter(
                "MAX_GAP",
                algorithms.WatchSettings.setting("max_gap"),
                tr("Maximum gap"),
                tr(
                    "A moving object that has no fix for longer than this, in minutes, can raise an "
                    "alert for a gap. If not set, it is the longest time that is usual for each object."
                ),
            ),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Alerts"),
            tr("One point for each alert, with its reason, score and explanation."),
            POINT_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "PATHS",
            tr("Alert paths"),
            tr("One line for each alert: the section of the track that raised it."),
            LINE_LAYER_TYPE,
            m_values=M_VALUES_FROM_TIME,
        )
        yield create_sink_parameter(
            "INCIDENTS",
            tr("Incidents"),
            tr(
                "One point for each group of alerts about one situation, at its highest-scoring alert."
            ),
            POINT_LAYER_TYPE,
        )
        yield create_sink_parameter(
            "CONTEXT",
            tr("Scored tracks"),
            tr("The tracks of the scored objects, as a background for the alerts on the map."),
            LINE_LAYER_TYPE,
        )
        yield create_sink_parameter(
            "RANKING",
            tr("Object ranking"),
            tr("One row for each scored object, with the most anomalous first."),
            TABLE_LAYER_TYPE,
        )
        yield create_report_parameter(
            tr("An HTML page with a map and a timeline for each of the highest-scoring incidents.")
        )
        yield create_saved_model_parameter()
        yield create_number_output("NUM_ALERTS", tr("Number of alerts raised"))
        yield create_number_output("NUM_INCIDENTS", tr("Number of incidents"))

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("scipy",)

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        previous = PreviousResult(UpdateSpec(self.tool_id, ()), parameters, inputs, log)
        settings = parameters.read_arguments(
            alert_share="ALERT_SHARE", use_z="USE_Z", max_gap="MAX_GAP"
        )
        rules = read_rules(parameters, inputs, progress, log)
        model_inputs = read_model_inputs(
            parameters,
            inputs,
            log,
            (algorithms.WatchModel,),
            lambda: algorithms.WatchModel(**settings),
            "routes",
        )
        if rules and rules.speed_limits and not parameters.read_string("SPEED_FIELD"):
            log.warn_with_labels(
                tr(
                    "SPEED_FIELD is not set, so speeds are measured between consecutive fixes in a "
                    "zone. Speeding that is briefer than the sampling interval is missed."
                )
            )
        is_learning = (
            parameters.read_boolean("LEARN_CURRENT")
            and outputs.is_requested("SAVED_MODEL")
            and (parameters.is_set("CURRENT") or parameters.is_set("START"))
        )
        update = algorithms.update_alerts(
            previous.state,
            model_inputs.training_data,
            model_inputs.current_tracks,
            start=parameters.read_unix_time("START", parameters.read_time_zone("TIME_ZONE")),
            model=model_inputs.model,
            rules=rules,
            learn_current=is_learning,
            **parameters.read_arguments(training_days="TRAINING_DAYS"),
            translate=tr,
            is_speed_in_knots=parameters.read_boolean("KNOTS"),
            progress=progress.start_step(0.85),
        )
        watch_list = update.result
        output_schema = model_inputs.output_schema
        _log_result(parameters, log, watch_list)
        if is_learning:
            message = tr(
                "The model to save has learned the scored tracks. It has {count:,} {count:fix|fixes}."
            )
            log.info(message.format(count=model_inputs.model.history.n_fixes))
        outputs.results["NUM_INCIDENTS"] = len(watch_list.incidents)
        if parameters.is_set("CONTEXT"):
            outputs.write_layer(
                "CONTEXT",
                output_schema.create_layer_factory(watch_list.context),
                apply_background_tracks_style,
                0.92,
            )
        outputs.write_layer(
            "PATHS",
            output_schema.create_layer_factory(watch_list.paths),
            apply_alert_paths_style,
            0.93,
        )
        outputs.results["NUM_ALERTS"] = previous.write_update(
            outputs, update, output_schema, apply_alerts_style, 0.94
        )
        outputs.write_layer(
            "INCIDENTS",
            output_schema.create_layer_factory(watch_list.incidents),
            apply_alerts_style,
            0.945,
        )
        outputs.write_layer(
            "RANKING", output_schema.create_layer_factory(watch_list.ranking), progress_end=0.95
        )
        outputs.write_report(
            "REPORT", lambda: build_watch_list_report(watch_list, output_schema.object_names or {})
        )
        save_model(parameters, inputs, outputs, log, model_inputs)


def _log_result(
    parameters: ParameterValues, log: ToolLog, watch_list: algorithms.WatchList
) -> None:
    """Log the number of alerts, and warn about the tracks that could not be scored."""
    message = tr(
        "Scored {objects:,} {objects:object|objects}, and raised {count:,} {count:alert|alerts} "
        "for anomaly scores above {score:.1f}. Grouping the alerts by place and cause gives "
        "{incidents:,} {incidents:incident|incidents}."
    )
    log.info(
        message.format(
            count=len(watch_list.alerts),
            incidents=len(watch_list.incidents),
            objects=len(watch_list.scored_object_indices),
            score=watch_list.alert_threshold,
        )
    )
    if parameters.is_set("START") and not len(watch_list.scored_object_indices):
        log.warn_with_labels(
            tr("There are no fixes after START, so nothing was scored. Set an earlier time.")
        )
    elif parameters.is_set("START") and not len(watch_list.reference_model.scoring_window_kinds):
        log.warn_with_labels(
            tr("There are no fixes before START, so there is no training data. Set a later time.")
        )
    if watch_list.n_uncovered_objects:
        message = tr(
            "{count:,} {count:object|objects} travelled mostly where there is too little "
            "training data to score {count:it|them}."
        )
        log.warn(message.format(count=watch_list.n_uncovered_objects))
