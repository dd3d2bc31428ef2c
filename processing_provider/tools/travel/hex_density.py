"""The Processing tool 'Traffic density in hexagons'."""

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
    POLYGON_LAYER_TYPE,
    create_number_output,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import (
    create_h3_resolution_parameter,
    create_kind_field_parameter,
    create_local_time_zone_parameter,
    create_max_gap_parameter,
    create_period_parameter,
)
from ...styles.routes import apply_density_style
from ...styles.traffic import apply_hours_density_style
from ...text import format_distance, tr
from ..common.trips import log_continuity, log_h3_resolution, log_trip_rule


class HexDensityTool(Tool):
    """Aggregate trip count, duration, speed and heading by H3 cell."""

    tool_id = "hexdensity"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Traffic density in hexagons"),
            ToolGroup.TRAVEL,
            tr(
                "Counts the trips that cross each cell of a hexagonal grid, and measures their "
                "time spent, speed and heading in that cell."
            ),
            tr(
                "Trips are interpolated between their fixes, so the counts do not depend on "
                "the sampling interval. A trip is counted once in each cell that it crosses. "
                "Stays are not part of trips, so moored or parked objects do not dominate the "
                "result.\n\n"
                "The field hours_per_km2 is the time spent in a cell divided by its area, which "
                "can be compared between grids and regions. It can be divided by object type and "
                "by period.\n\n"
                "The heading is the mean direction of travel. It is not meaningful where the "
                "field one_way is near 0, which indicates traffic in opposite directions."
            ),
            tr("H3,hexagon,grid,heat map,aggregate"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield create_h3_resolution_parameter()
        yield create_kind_field_parameter(
            tr(
                "A field with the type of each object, such as the vessel type. Each type gets "
                "its own hexagons. If not set, all objects are counted together."
            )
        )
        yield create_period_parameter(
            tr(
                "The length of the periods that get their own hexagons, in minutes (1440 is one "
                "day, and 10080 one week). If not set, the whole time span is counted together."
            )
        )
        yield create_local_time_zone_parameter()
        yield from mark_as_advanced(create_max_gap_parameter())
        yield create_sink_parameter(
            "OUTPUT",
            tr("Traffic density"),
            tr(
                "One hexagon for each cell that at least one trip crosses, and for each object "
                "type and period if those are set."
            ),
            POLYGON_LAYER_TYPE,
            optional=False,
        )
        yield create_number_output("NUM_CELLS", tr("Number of cells crossed"))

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
            resolution="RESOLUTION", max_gap="MAX_GAP", period="PERIOD"
        )
        density = algorithms.hex_density(
            track_input.tracks,
            **arguments,
            by_kind=parameters.is_set("KIND_FIELD"),
            zone=parameters.read_time_zone(),
            progress=progress.start_step(0.8),
        )
        log_continuity(parameters, log, track_input.tracks)
        log_trip_rule(log, density.rule)
        log_h3_resolution(log, density.resolution)
        if density.unassigned_distance_m:
            message = tr(
                "{distance} of travel is not counted in any hexagon, because it lies in gaps in "
                "which the path is too uncertain. Larger hexagons include more of it."
            )
            log.warn(message.format(distance=format_distance(density.unassigned_distance_m)))
        outputs.results["NUM_CELLS"] = len(set(density.cell.tolist()))
        is_divided = density.kind is not None or density.period_bounds is not None
        outputs.write_layer(
            "OUTPUT",
            track_input.create_layer_factory(density.table),
            apply_hours_density_style if is_divided else apply_density_style,
        )
