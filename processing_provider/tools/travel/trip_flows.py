"""The Processing tool 'Trip flows'."""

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
    create_number_output,
    create_report_parameter,
    create_setting_parameter,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters, create_zone_input_parameters
from ...parameters.shared import (
    create_h3_resolution_parameter,
    create_local_time_zone_parameter,
    create_max_gap_parameter,
    create_period_parameter,
)
from ...reports.flows import build_trip_flow_report
from ...styles.traffic import apply_trip_endpoints_style, apply_trip_flows_style
from ...text import tr
from ..common.place_names import add_place_names, create_place_name_parameters
from ..common.trips import log_h3_resolution, log_trip_summary


class TripFlowsTool(Tool):
    """Count the trips between zones or H3 cells as an origin-destination matrix."""

    tool_id = "tripflows"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Trip flows"),
            ToolGroup.TRAVEL,
            tr(
                "Counts the trips between each pair of zones or hexagonal cells, which gives "
                "an origin-destination matrix."
            ),
            tr(
                "Points without a trip id are split into trips at gaps and stays. To count "
                "taxi rides, run 'Build trips' first, and select the trips with a passenger. "
                "Only the origin and destination of a trip are used, and the trip is counted "
                "in the period in which it departs.\n\n"
                "The map initially shows only the largest flows; check the other classes in "
                "the layer's legend to show the rest. Trips that start and end in the same "
                "zone or cell also form a flow, which is drawn as a ring."
            ),
            tr("origin,destination,OD matrix,desire lines,commute,taxi,H3"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield from create_zone_input_parameters()
        yield create_h3_resolution_parameter(
            tr(
                "The H3 resolution of the hexagonal cells that are used if no zones are given. "
                "A higher value gives smaller cells. If not set, it is chosen so that a "
                "typical trip ends about three cells from its origin."
            )
        )
        yield create_period_parameter(
            tr(
                "The length of the periods in which trips are counted, in minutes (1440 is one "
                "day). If not set, all trips are counted together."
            )
        )
        yield from mark_as_advanced(
            create_setting_parameter(
                "TOP",
                algorithms.Arguments.setting("n_flows"),
                tr("Maximum number of flows per period"),
                tr(
                    "The number of flows to list for each period, starting with the flow that has "
                    "the most trips. If not set, all flows are listed."
                ),
            )
        )
        yield create_local_time_zone_parameter()
        yield from mark_as_advanced(*create_place_name_parameters(), create_max_gap_parameter())
        yield create_sink_parameter(
            "OUTPUT",
            tr("Trip flows"),
            tr("One line for each origin, destination and period, with the number of trips."),
            LINE_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "ENDS",
            tr("Departures and arrivals"),
            tr(
                "One point for each zone or cell and each period, with the numbers of "
                "departures and arrivals."
            ),
            POINT_LAYER_TYPE,
        )
        yield create_report_parameter(
            tr(
                "An HTML page with the origin-destination matrix of the busiest zones or "
                "cells, and the largest flows."
            )
        )
        yield create_number_output("NUM_FLOWS", tr("Number of flows found"))

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("scipy",) if parameters.is_set("ZONES") else ("h3",)

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        track_input = inputs.read_track_input(analysis_topic="routes", progress_end=0.4)
        output_schema = track_input.output_schema
        zones = None
        if "ZONES" in inputs.sources:
            zone_input = inputs.read_zone_input(0.45)
            output_schema = output_schema.with_label_fields(place=zone_input.name_field)
            zones = zone_input.zones
        arguments = parameters.read_arguments(
            resolution="RESOLUTION", period="PERIOD", top="TOP", max_gap="MAX_GAP"
        )
        flow_result = algorithms.trip_flows(
            track_input.tracks,
            zones,
            zone=parameters.read_time_zone(),
            **arguments,
            progress=progress.start_step(0.8),
        )
        log_trip_summary(log, flow_result.rule, flow_result.trips)
        if flow_result.resolution is not None and len(flow_result.trips):
            log_h3_resolution(log, flow_result.resolution)
        if flow_result.n_trips_outside_zones:
            message = tr(
                "{count:,} {count:trip begins or ends|trips begin or end} outside the zones, "
                "and {count:is|are} not counted."
            )
            log.warn(message.format(count=flow_result.n_trips_outside_zones))
        if flow_result.n_truncated_trips:
            message = tr(
                "{count:,} of the {total:,} {total:trip|trips} "
                "{count:begins or ends|begin or end} at a gap or at the start or end of the "
                "record, not at a stay, so the true origin or destination is unknown. To "
                "exclude such trips, run 'Build trips', and use only the trips that have "
                "values in both from_place and to_place."
            )
            log.warn(
                message.format(count=flow_result.n_truncated_trips, total=len(flow_result.trips))
            )
        output_schema = add_place_names(
            inputs, log, output_schema, lambda: _locate_places(flow_result)
        )
        flow_table = flow_result.table
        outputs.results["NUM_FLOWS"] = len(flow_table)
        outputs.write_layer(
            "OUTPUT", output_schema.create_layer_factory(flow_table), apply_trip_flows_style, 0.9
        )
        outputs.write_layer(
            "ENDS",
            output_schema.create_layer_factory(flow_result.ends),
            apply_trip_endpoints_style,
            0.95,
        )
        outputs.write_report(
            "REPORT", lambda: build_trip_flow_report(flow_result, output_schema.place_names or {})
        )


def _locate_places(flows: algorithms.TripFlows) -> algorithms.PlaceLocations:
    """Return the id and the mean trip endpoint of each zone or hexagon of `flows`."""
    return algorithms.PlaceLocations(flows.place_ids, flows.place_centers, flows.trips.space)
