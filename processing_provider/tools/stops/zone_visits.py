"""The Processing tool 'Zone visits'."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import override

from .... import algorithms as tm
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters.builders import (
    POINT_LAYER_TYPE,
    create_number_output,
    create_setting_parameter,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters, create_zone_input_parameters
from ...parameters.shared import (
    create_h3_resolution_parameter,
    create_keep_fields_parameter,
    create_max_gap_parameter,
)
from ...styles.places import apply_zone_visits_style
from ...text import format_distance, format_per_object_value, tr
from ..common.place_names import add_place_names, create_place_name_parameters
from ..common.previous_result import (
    PreviousResult,
    UpdateSpec,
    create_update_parameters,
)
from ..common.trips import log_continuity, log_h3_resolution

_UPDATE_SPEC = UpdateSpec(
    "zonevisits", ("RESOLUTION", "MAX_GAP", "MARGIN", "MIN_DURATION"), ("ZONES",)
)


class ZoneVisitsTool(Tool):
    """Lists when each object entered and left each zone or H3 hexagon."""

    tool_id = "zonevisits"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Zone visits"),
            ToolGroup.STOPS,
            tr(
                "Lists when each object entered and left each zone of a polygon layer, or each "
                "cell of a hexagonal grid."
            ),
            tr(
                "Entry and exit times are interpolated, so a zone that is crossed between two "
                "fixes also counts as visited. A visit continues through a gap in which the "
                "object evidently stayed in the zone, such as while a parked tracker sleeps. The "
                "field observed_fraction says how much of each visit was observed. Position noise "
                "at the edge of a zone does not split a visit.\n\n"
                "If no trip id field is selected, each continuous part of a track gets its own "
                "trip id. If no zone layer is selected, H3 hexagons are used as zones."
            ),
            tr("geofence,region,area,entry,exit,port call,H3"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield from create_zone_input_parameters()
        yield create_h3_resolution_parameter(
            tr(
                "The H3 resolution of the hexagons, from 0 (largest) to 15 (smallest). It is "
                "used only if no zone layer is selected. If not set, it is chosen so that a "
                "typical trip crosses about four hexagons."
            )
        )
        yield create_setting_parameter(
            "MIN_DURATION",
            tm.Arguments.setting("min_duration"),
            tr("Minimum visit duration"),
            tr(
                "Visits that are shorter than this, in minutes, are left out. If not set, all are listed."
            ),
        )
        yield from mark_as_advanced(*create_place_name_parameters())
        yield from create_update_parameters()
        yield from mark_as_advanced(
            create_keep_fields_parameter(),
            create_setting_parameter(
                "MARGIN",
                tm.Arguments.setting("margin"),
                tr("Tolerance distance at zone boundaries"),
                tr(
                    "An object that leaves a zone by no more than this distance, in metres, and "
                    "then returns has made one visit. If not set, it is five times the object's "
                    "position noise."
                ),
            ),
            create_max_gap_parameter(),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Zone visits"),
            tr(
                "One point for each visit, at the object's position halfway between its entry "
                "time and its exit time."
            ),
            POINT_LAYER_TYPE,
            optional=False,
        )
        yield create_number_output("NUM_VISITS", tr("Number of visits"))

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
        previous = PreviousResult(_UPDATE_SPEC, parameters, inputs, log)
        layer = inputs.read_track_input(analysis_topic="routes")
        zones = None
        if "ZONES" in inputs.sources:
            zone_layer = inputs.read_zone_input(0.35)
            layer = replace(
                layer,
                output_schema=layer.output_schema.with_label_fields(place=zone_layer.name_field),
            )
            zones = zone_layer.zones
        arguments = parameters.read_arguments(
            resolution="RESOLUTION", max_gap="MAX_GAP", margin="MARGIN", min_duration="MIN_DURATION"
        )
        update = tm.update_zone_visits(
            previous.state, layer.tracks, zones, **arguments, progress=progress.start_step(0.7)
        )
        result = update.result
        log_continuity(parameters, log, layer.tracks)
        log.info_derived_parameters(MARGIN=format_per_object_value(result.margin, format_distance))
        if result.resolution is not None:
            log_h3_resolution(log, result.resolution)
        log.info(tr("Found {count:,} {count:visit|visits}.").format(count=len(update.added)))
        if result.n_uncertain:
            message = tr(
                "{count:,} possible {count:visit was|visits were} left out, because the straight "
                "line across a gap passes through the zone, but the true path may have missed it. "
                "To include {count:it|them}, set {parameter} to the length of those gaps."
            )
            log.warn(
                message.format(
                    count=result.n_uncertain, parameter=log.format_parameter_label("MAX_GAP")
                )
            )
        schema = add_place_names(inputs, log, layer.output_schema, lambda: result.locations)
        outputs.results["NUM_VISITS"] = previous.write_update(
            outputs, update, schema, apply_zone_visits_style
        )
