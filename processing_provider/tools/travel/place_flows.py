"""The Processing tool 'Place flows'."""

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
    create_number_output,
    create_setting_parameter,
    create_sink_parameter,
)
from ...parameters.input_layers import create_visit_input_parameters
from ...styles.places import apply_place_flows_style
from ...text import format_duration, format_per_object_value, tr


class PlaceFlowsTool(Tool):
    """Count the moves between consecutively visited places."""

    tool_id = "placeflows"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Place flows"),
            ToolGroup.TRAVEL,
            tr(
                "Counts the moves of objects from each place to each other place, and draws "
                "these flows as arrows."
            ),
            tr(
                "A move is a pair of consecutive visits by one object to two different places. "
                "A flow consists of all moves with the same origin and destination. Its "
                "probability is the fraction of all moves from the origin that go to that "
                "destination. Its travel time is the median time from leaving the origin to "
                "arriving at the destination."
            ),
            tr("origin,destination,OD matrix,transition,Markov"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_visit_input_parameters()
        yield create_setting_parameter(
            "MAX_GAP",
            algorithms.Arguments.setting("max_gap"),
            tr("Maximum gap"),
            tr(
                "The maximum time between two consecutive visits, in minutes. A longer time is "
                "a gap in the record, and is not counted as a move. If not set, it is about "
                "ten times each object's median travel time, and at least one day."
            ),
        )
        yield create_setting_parameter(
            "MIN_COUNT",
            algorithms.Arguments.setting("min_count"),
            tr("Minimum number of moves in a flow"),
            tr(
                "A flow between two places is listed only if it has at least this many moves. "
                "If not set, all flows are listed."
            ),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Flows"),
            tr(
                "One line for each origin and destination, in descending order of the number "
                "of moves."
            ),
            LINE_LAYER_TYPE,
            optional=False,
        )
        yield create_number_output("NUM_FLOWS", tr("Number of flows found"))

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        visit_input = inputs.read_visit_input(progress_end=0.6)
        flow_result = algorithms.place_flows(
            visit_input.visits,
            **parameters.read_arguments(max_gap="MAX_GAP", min_count="MIN_COUNT"),
        )
        flow_table = flow_result.table
        log.info_derived_parameters(
            MAX_GAP=format_per_object_value(flow_result.max_gap, format_duration)
        )
        message = tr(
            "Found {count:,} {count:flow|flows}. {gaps:,} {gaps:move was|moves were} not "
            "counted, because the time between the two visits exceeds the maximum gap."
        )
        log.info(message.format(count=len(flow_table), gaps=flow_result.n_gaps))
        outputs.results["NUM_FLOWS"] = len(flow_table)
        outputs.write_layer(
            "OUTPUT",
            visit_input.output_schema.create_layer_factory(flow_table),
            apply_place_flows_style,
        )
