"""The Processing tool 'Similar tracks'."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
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
    create_setting_parameter,
    create_sink_parameter,
    create_source_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import create_keep_fields_parameter
from ...styles.clusters import apply_similar_tracks_style
from ...text import tr
from ..common.comparison import (
    create_comparison_parameters,
    log_comparison_settings,
    read_comparison_settings,
)
from ..common.trips import log_trip_summary


class SimilarTracksTool(Tool):
    """Find the k nearest neighbors of each trip under a trajectory distance."""

    tool_id = "similartracks"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Similar tracks"),
            ToolGroup.PATTERNS,
            tr(
                "Finds the most similar input trips for each input trip, or for each trip of a "
                "query layer."
            ),
            tr(
                "'sthd' (spatio-temporal Hausdorff distance, in metres) compares trips in "
                "successive time windows, so it distinguishes speeds and directions. "
                "'hausdorff' (in metres) compares only the positions of the fixes, in any "
                "order. 'mfhd' (multi-factor Hausdorff distance, no unit) compares position, "
                "speed and heading, each divided by its spread in the data.\n\n"
                "The search is exact, except when more than 1,200 trips are compared by "
                "'path', where it is approximate. The geometry of each output row is the "
                "similar trip that was found."
            ),
            tr("nearest,neighbour,search,distance,STHD,Hausdorff"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield create_source_parameter(
            "QUERY",
            tr("Query tracks"),
            tr(
                "The tracks for which similar input trips are found. The layer must have the "
                "same field names as the input. If not set, each input trip is compared with "
                "the other input trips."
            ),
            POINT_LAYER_TYPE,
            LINE_LAYER_TYPE,
            optional=True,
        )
        yield create_setting_parameter(
            "METRIC",
            algorithms.Arguments.setting("metric"),
            tr("Distance measure"),
            tr(
                "'sthd' compares positions over time. 'hausdorff' compares only positions. "
                "'mfhd' compares positions, speeds and headings."
            ),
        )
        yield create_setting_parameter(
            "K",
            algorithms.Arguments.setting("k"),
            tr("Number of similar trips"),
            tr("The number of most similar trips to list for each trip."),
        )
        yield from mark_as_advanced(*create_comparison_parameters())
        weight_tooltip = tr(
            "The weight of this feature in the distance measure 'mfhd'. Only the ratios "
            "between the weights of position, speed and heading matter."
        )
        weight_setting = algorithms.Arguments.setting("weight")
        yield from mark_as_advanced(
            create_setting_parameter(
                "WEIGHT_POSITION",
                weight_setting,
                tr("Weight of position in the multi-factor Hausdorff distance"),
                weight_tooltip,
            ),
            create_setting_parameter(
                "WEIGHT_SPEED",
                weight_setting,
                tr("Weight of speed in the multi-factor Hausdorff distance"),
                weight_tooltip,
            ),
            create_setting_parameter(
                "WEIGHT_HEADING",
                weight_setting,
                tr("Weight of heading in the multi-factor Hausdorff distance"),
                weight_tooltip,
            ),
        )
        yield from mark_as_advanced(create_keep_fields_parameter())
        yield create_sink_parameter(
            "OUTPUT",
            tr("Similar tracks"),
            tr(
                "One line for each pair of a trip and one of its most similar trips, with "
                "their distance and its rank."
            ),
            LINE_LAYER_TYPE,
            optional=False,
            m_values=M_VALUES_FROM_TIME,
        )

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
        comparison = read_comparison_settings(parameters)
        arguments = parameters.read_arguments(k="K", metric="METRIC", max_gap="MAX_GAP")
        needs_time = comparison.needs_time_for_metric(arguments["metric"])
        track_input = inputs.read_track_input(progress_end=0.15, needs_time=needs_time)
        query_input = (
            inputs.read_track_input("QUERY", 0.25, needs_time)
            if "QUERY" in inputs.sources
            else None
        )
        similarity = algorithms.similar_tracks(
            track_input.tracks,
            how=comparison,
            query=query_input.tracks if query_input else None,
            weights=[
                parameters.read_number(parameter_id) or 0
                for parameter_id in ("WEIGHT_POSITION", "WEIGHT_SPEED", "WEIGHT_HEADING")
            ],
            needs_geometry=True,
            **arguments,
            progress=progress.start_step(0.8),
        )
        log_trip_summary(log, similarity.rule, similarity.trips)
        log_comparison_settings(log, similarity.comparison)
        input_label_fields = track_input.output_schema.label_fields
        query_label_fields = (query_input or track_input).output_schema.label_fields
        output_schema = track_input.output_schema.with_label_fields(
            **query_label_fields,
            other_object=input_label_fields["object"],
            other_trip=input_label_fields["trip"],
        )
        if query_input:
            # Kept fields come from the query layer, but the geometries are trips of INPUT.
            output_schema = replace(
                query_input.output_schema.with_fallback_attributes(track_input.output_schema),
                crs_adapter=output_schema.crs_adapter,
                label_fields=output_schema.label_fields,
            )
        outputs.write_layer(
            "OUTPUT",
            output_schema.create_layer_factory(similarity.table),
            apply_similar_tracks_style,
        )
