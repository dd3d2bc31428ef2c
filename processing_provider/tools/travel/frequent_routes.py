"""The Processing tool 'Frequent routes'."""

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
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import create_h3_resolution_parameter, create_max_gap_parameter
from ...styles.routes import apply_frequent_routes_style
from ...text import tr
from ..common.trips import log_continuity, log_h3_resolution, log_trip_rule


class FrequentRoutesTool(Tool):
    """Find the sequences of H3 cells that many trips follow."""

    tool_id = "frequentroutes"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Frequent routes"),
            ToolGroup.TRAVEL,
            tr(
                "Finds the routes that many trips follow, such as ferry lanes, shipping "
                "channels, roads and airways."
            ),
            tr(
                "Each trip is converted to the sequence of hexagonal H3 cells that it passes "
                "through. The method 'stretches' finds long sequences of cells that enough "
                "trips follow in order, with a tolerance of one cell, regardless of where "
                "those trips start. Nearly identical routes are merged, and each direction of "
                "travel is a separate route.\n\n"
                "The method 'ps-tree' (Lai et al. 2013) counts whole trips that have exactly "
                "the same sequence of cells."
            ),
            tr("H3,hexagon,lane,corridor,pattern,PS-Tree"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield create_h3_resolution_parameter()
        yield from mark_as_advanced(
            create_setting_parameter(
                "METHOD",
                algorithms.Arguments.setting("frequent_method"),
                tr("Method"),
                tr(
                    "'stretches' finds route sections that trips have in common. 'ps-tree' counts "
                    "whole trips that pass through identical cells (Lai et al. 2013)."
                ),
            )
        )
        yield create_setting_parameter(
            "MIN_COUNT",
            algorithms.Arguments.setting("min_count"),
            tr("Minimum number of trips on a route"),
            tr(
                "A route is listed only if at least this many trips follow it. If neither this nor "
                "the minimum fraction is set, the minimum is a third of the square root of the "
                "number of trips, or 2 trips with the method 'ps-tree'."
            ),
        )
        yield from mark_as_advanced(
            create_setting_parameter(
                "MIN_SHARE",
                algorithms.Arguments.setting("min_share"),
                tr("Minimum fraction of trips on a route"),
                tr(
                    "A route is listed only if at least this fraction of all trips, from 0 to 1, "
                    "follows it. If the minimum number is also set, a route must reach both. If "
                    "not set, only the minimum number applies."
                ),
            ),
            create_max_gap_parameter(),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Frequent routes"),
            tr("One line for each route, in descending order of the number of trips."),
            LINE_LAYER_TYPE,
            optional=False,
        )
        yield create_number_output("NUM_ROUTES", tr("Number of routes found"))

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("h3",)

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        track_input = inputs.read_track_input(analysis_topic="routes", progress_end=0.2)
        arguments = parameters.read_arguments(
            method="METHOD",
            min_count="MIN_COUNT",
            min_share="MIN_SHARE",
            resolution="RESOLUTION",
            max_gap="MAX_GAP",
        )
        routes = algorithms.frequent_routes(
            track_input.tracks, **arguments, progress=progress.start_step(0.95)
        )
        log_continuity(parameters, log, track_input.tracks)
        log_trip_rule(log, routes.rule)
        log_h3_resolution(log, routes.resolution)
        message = tr(
            "Found {count:,} {count:route|routes} followed by at least {min_count:,} "
            "{min_count:trip|trips}."
        )
        log.info(message.format(count=len(routes), min_count=routes.min_count))
        outputs.results["NUM_ROUTES"] = len(routes)
        outputs.write_layer(
            "OUTPUT", track_input.create_layer_factory(routes.table), apply_frequent_routes_style
        )
