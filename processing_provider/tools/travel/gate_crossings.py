"""The Processing tool 'Gate crossings'."""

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
    POINT_LAYER_TYPE,
    TABLE_LAYER_TYPE,
    create_field_parameter,
    create_number_output,
    create_setting_parameter,
    create_sink_parameter,
    create_source_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import (
    create_keep_fields_parameter,
    create_local_time_zone_parameter,
    create_max_gap_parameter,
    create_period_parameter,
)
from ...styles.traffic import apply_gate_crossings_style
from ...text import format_distance, format_duration, format_per_object_value, tr
from ..common.previous_result import (
    PreviousResult,
    UpdateSpec,
    create_update_parameters,
)
from ..common.trips import log_continuity

_UPDATE_SPEC = UpdateSpec("gatecrossings", ("MARGIN", "MAX_GAP"), time_fields=("time", "time"))


class GateCrossingsTool(Tool):
    """List and count the crossings of gate lines by tracks."""

    tool_id = "gatecrossings"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Gate crossings"),
            ToolGroup.TRAVEL,
            tr(
                "Lists and counts the crossings of lines that you provide (gates), with the "
                "object, time, direction and speed of each crossing."
            ),
            tr(
                "Crossing times are interpolated between fixes. A crossing within a gap counts "
                "only if the path is certain to have crossed the gate. Its field in_gap is true. "
                "An object that moves back and forth over a gate within the margin "
                "counts as one crossing if it ends on the other side, and otherwise as none.\n\n"
                "The field 'direction' is 'left to right' or 'right to left', as seen along "
                "the gate from its first vertex to its last. The field 'bound' gives the same "
                "direction as a compass direction, such as 'east'."
            ),
            tr("transit,passage line,screenline,count,tripwire,cordon"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield create_source_parameter(
            "GATES",
            tr("Gates"),
            tr(
                "A line layer with the gates at which crossings are counted. It may have any "
                "CRS, and a line may have any number of vertices."
            ),
            LINE_LAYER_TYPE,
        )
        yield create_field_parameter(
            "GATE_FIELD",
            tr("Gate name field"),
            tr(
                "The field that names each gate. Lines with the same name form one gate. If "
                "not set, the feature id is the name."
            ),
            parent_parameter_id="GATES",
        )
        yield create_period_parameter(
            tr(
                "The length of the periods in which crossings are counted, in minutes (1440 is "
                "one day). If not set, it is ten minutes, an hour, a day or a week, depending "
                "on the time span of the data."
            )
        )
        yield create_local_time_zone_parameter()
        yield from create_update_parameters()
        yield from mark_as_advanced(
            create_keep_fields_parameter(),
            create_setting_parameter(
                "MARGIN",
                algorithms.Arguments.setting("margin"),
                tr("Margin around gates"),
                tr(
                    "An object that passes a gate and turns back within this distance of it, in "
                    "metres, is not counted as crossing. If not set, it is each object's stay "
                    "radius, which is derived from the data."
                ),
            ),
            create_max_gap_parameter(),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Crossings"),
            tr("One point for each crossing."),
            POINT_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "COUNTS",
            tr("Crossings per period"),
            tr(
                "One row for each gate, period and direction, with the number of crossings, "
                "even if it is 0."
            ),
            TABLE_LAYER_TYPE,
        )
        yield create_number_output("NUM_CROSSINGS", tr("Number of crossings found"))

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
        previous = PreviousResult(_UPDATE_SPEC, parameters, inputs, log)
        track_input = inputs.read_track_input(analysis_topic="routes", progress_end=0.5)
        gate_input = inputs.read_zone_input(0.55, "GATES")
        arguments = parameters.read_arguments(period="PERIOD", margin="MARGIN", max_gap="MAX_GAP")
        update = algorithms.update_gate_crossings(
            previous.state,
            track_input.tracks,
            gate_input.zones,
            zone=parameters.read_time_zone(),
            **arguments,
            progress=progress.start_step(0.8),
        )
        crossings = update.result
        log_continuity(parameters, log, track_input.tracks)
        log.info_derived_parameters(
            PERIOD=format_duration(crossings.periods.duration_s),
            MARGIN=format_per_object_value(crossings.margin, format_distance),
        )
        message = tr(
            "Found {count:,} {count:crossing|crossings}. {ignored:,} other "
            "{ignored:pass over a gate was|passes over a gate were} not counted, because "
            "the object only moved back and forth within the margin."
        )
        log.info(message.format(count=len(update.added), ignored=crossings.n_within_margin))
        if crossings.n_in_gaps:
            message = tr(
                "{count:,} possible {count:crossing was|crossings were} not counted, because "
                "the object changed sides of a gate during a gap, and may have passed around it. "
                "To count {count:it|them}, set {parameter} to the length of those gaps, or move the "
                "gate to where the data coverage is better."
            )
            log.warn(
                message.format(
                    count=crossings.n_in_gaps, parameter=log.format_parameter_label("MAX_GAP")
                )
            )
        output_schema = track_input.output_schema.with_label_fields(gate=gate_input.name_field)
        outputs.results["NUM_CROSSINGS"] = previous.write_update(
            outputs, update, output_schema, apply_gate_crossings_style, 0.95
        )
        if parameters.is_set("COUNTS"):
            id_fields = ["object_id", "gate_id", "direction", "bound"]
            rows = previous.read_all_rows(update.added, id_fields, ["time"])
            outputs.write_layer(
                "COUNTS", output_schema.create_layer_factory(crossings.count_rows(rows))
            )
