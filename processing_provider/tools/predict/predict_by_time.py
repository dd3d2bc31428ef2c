"""The tool "Predict place by time"."""

from __future__ import annotations

from collections.abc import Iterator
from typing import override

import numpy as np

from .... import algorithms
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters import builders, input_layers, shared
from ...schema.output_schema import OutputSchema
from ...storage.routines import read_routine_for_prediction
from ...styles.routines import apply_routine_predictions_style
from ...text import tr


class PredictByTimeTool(Tool):
    """Predicts where objects are at specified times, from a stored daily routine."""

    tool_id = "predictbytime"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Predict place by time"),
            ToolGroup.PREDICT,
            tr("Predicts where each object is at a given date and time, from its daily routine."),
            tr(
                "Run 'Daily routine' first. Then enter one date and time for all objects, or "
                "choose a query table with an object id and a time in each row. Times without a "
                "UTC offset are read in the routine's local time zone, unless you set a time zone "
                "for the input.\n\n"
                "The field 'basis' shows where the routine had no data for a query. 'overall' "
                "means that the object was never observed in that time slot, so its places in the "
                "other slots are used. 'fleet' means that the object is not in the routine, so a "
                "typical place of the other objects is used."
            ),
            tr("habit,schedule,time of day,whereabouts,K-Means"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield builders.create_source_parameter(
            "INPUT",
            tr("Routine"),
            tr("The routine layer, which is the first output of the tool 'Daily routine'."),
            builders.POINT_LAYER_TYPE,
            expected_fields=("slot", "settings"),
        )
        query_time = builders.create_datetime_parameter(
            "WHEN",
            tr("Date and time to predict"),
            tr(
                "The date and time at which to predict the place of every object, such as "
                "2024-03-19 15:00. Set either this or a query table."
            ),
        )
        yield builders.mark_as_usually_required(query_time)
        yield from builders.mark_as_advanced(
            builders.create_source_parameter(
                "QUESTIONS",
                tr("Query table (objects and times to predict)"),
                tr(
                    "A table with an object id and a time in each row. The place of that object at "
                    "that time is predicted. If not set, enter one date and time for all objects."
                ),
                builders.TABLE_LAYER_TYPE,
                optional=True,
            ),
            builders.create_field_parameter(
                "ID_FIELD",
                tr("Object id field"),
                tr(
                    "The field of the query table that identifies the object. It is required with a "
                    "query table."
                ),
                "object_id",
                parent_parameter_id="QUESTIONS",
            ),
            builders.create_field_parameter(
                "TIME_FIELD",
                tr("Time field"),
                tr(
                    "The field of the query table with the time to predict, as a date-time, text or "
                    "Unix time. It is required with a query table."
                ),
                "time",
                parent_parameter_id="QUESTIONS",
            ),
        )
        yield shared.create_top_places_parameter()
        yield from builders.mark_as_advanced(
            *input_layers.create_time_parsing_parameters(None),
            shared.create_keep_fields_parameter(),
        )
        yield builders.create_sink_parameter(
            "OUTPUT",
            tr("Predicted places"),
            tr("Points at the most likely places for each object and time, ranked by probability."),
            builders.POINT_LAYER_TYPE,
            optional=False,
        )

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        has_query_table = "QUESTIONS" in inputs.sources
        if parameters.is_set("WHEN") == has_query_table:
            raise algorithms.TrackMinerError(
                "Set either WHEN or QUESTIONS. Exactly one of them is required."
            )
        routine_source = inputs.sources["INPUT"]
        routine, crs_adapter = read_routine_for_prediction(routine_source, progress.start_step(0.5))
        time_zone = (
            parameters.read_time_zone("TIME_ZONE")
            if parameters.is_set("TIME_ZONE")
            else routine.settings.zone
        )
        if has_query_table:
            query_layer = inputs.read_time_query_input(time_zone, 0.65)
            object_ids = query_layer.object_ids
            query_times = query_layer.query_times
            id_field = query_layer.id_field
        else:
            object_ids = routine.object_ids
            id_field = routine_source.create_label_field("object_id")
            query_times = np.full(len(object_ids), parameters.read_unix_time("WHEN", time_zone))
        prediction = algorithms.ask(
            routine, None, object_ids, query_times, **parameters.read_arguments(top="TOP")
        )

        # One code for each query. It is 0 if the object was observed in the query's time slot.
        basis_codes = prediction.basis_code[prediction.rank == 1]
        message = tr(
            "Predicted places for {count:,} {count:query|queries}. For {fallbacks:,} of them, the "
            "daily routine has no data for the object in the time slot, so a fallback was used "
            "(see the field 'basis')."
        )
        log.info(message.format(count=len(basis_codes), fallbacks=np.count_nonzero(basis_codes)))

        output_schema = OutputSchema(crs_adapter, {"object": id_field}).with_fallback_attributes(
            inputs.read_stored_object_attributes("INPUT", 0.8)
        )
        outputs.write_layer(
            "OUTPUT",
            output_schema.create_layer_factory(prediction.table),
            apply_routine_predictions_style,
        )
