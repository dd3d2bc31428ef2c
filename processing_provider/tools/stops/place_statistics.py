"""The Processing tool 'Place statistics'."""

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
    POINT_LAYER_TYPE,
    TABLE_LAYER_TYPE,
    create_number_output,
    create_report_parameter,
    create_sink_parameter,
    create_string_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_visit_input_parameters
from ...parameters.shared import create_keep_fields_parameter, create_period_parameter
from ...reports.place_statistics import build_place_statistics_report
from ...styles.places import apply_home_and_work_style, apply_place_statistics_style
from ...text import format_duration, tr


class PlaceStatisticsTool(Tool):
    """Summarize the visits to each place in total, by period and by object."""

    tool_id = "placestatistics"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Place statistics"),
            ToolGroup.STOPS,
            tr(
                "Summarises how each place, such as a berth, zone, den or home, is used: "
                "number of visits, dwell time, occupancy and return visits."
            ),
            tr(
                "The input is a layer of visits from 'Detect stays' or 'Zone visits', or your "
                "own table of visits. A visit whose end was not recorded is treated as lasting "
                "at least its recorded duration (censored), so it does not bias the dwell "
                "time. If too few visits have a recorded end, the dwell time is NULL.\n\n"
                "An object's place has the role 'home' if the object spends most of its night "
                "time (22:00 to 06:00) there, and no other place has more of its total time. "
                "Another place has the role 'work' if the object spends most of its working "
                "hours (weekdays, 09:00 to 17:00) away from home there. Each role requires at "
                "least three days, and twice as much time as at the second-ranked place. All "
                "remaining places have the role 'other'."
            ),
            tr("port call,dwell time,waiting,berth,occupancy,home,work,revisit"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_visit_input_parameters()
        yield create_string_parameter(
            "LOCAL_ZONE",
            tr("Local time zone"),
            tr(
                "The time zone that defines days, nights and working hours, such as "
                "America/New_York. If not set, the time zone of the input is used. If that is "
                "UTC, nights and working hours are in the solar time at each place's "
                "longitude."
            ),
        )
        yield create_period_parameter(
            tr(
                "The length of the periods in the occupancy table, in minutes (1440 is one "
                "day). If not set, it is ten minutes, an hour, a day or a week, depending on "
                "the time span of the data."
            )
        )
        yield from mark_as_advanced(create_keep_fields_parameter())
        yield create_sink_parameter(
            "OUTPUT",
            tr("Place statistics"),
            tr("One point for each place, with the statistics of its visits."),
            POINT_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "OCCUPANCY",
            tr("Occupancy"),
            tr("One row for each place and each period in which at least one object was present."),
            TABLE_LAYER_TYPE,
        )
        yield create_sink_parameter(
            "BY_OBJECT",
            tr("Places by object"),
            tr(
                "One point for each object and each place that it visited, with the role of "
                "the place: 'home', 'work' or 'other'."
            ),
            POINT_LAYER_TYPE,
        )
        yield create_report_parameter(
            tr(
                "An HTML page with the dwell times of the busiest places, and their occupancy "
                "over time."
            )
        )
        yield create_number_output("NUM_PLACES", tr("Number of places found"))

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        visit_input = inputs.read_visit_input(progress_end=0.5)
        # None selects the solar time at each place's longitude for nights and working hours.
        time_zone = (
            parameters.read_time_zone()
            if parameters.is_set("LOCAL_ZONE") or parameters.read_string("TIME_ZONE") != "UTC"
            else None
        )
        statistics = algorithms.place_statistics(
            visit_input.visits, zone=time_zone, **parameters.read_arguments(period="PERIOD")
        )
        log.info_derived_parameters(PERIOD=format_duration(statistics.periods.duration_s))
        if time_zone is None:
            log.info_derived_parameters(
                LOCAL_ZONE=tr(
                    "UTC for periods, and the solar time at each place's longitude for nights and "
                    "working hours"
                )
            )
        message = tr(
            "Found {count:,} {count:place|places}. The start or end of {incomplete:,} "
            "{incomplete:visit|visits} was not recorded; the dwell times are corrected for "
            "this."
        )
        if not visit_input.visits.has_durations:
            message = tr(
                "Found {count:,} {count:place|places}. The visits have no durations, so dwell "
                "times cannot be computed."
            )
        log.info(
            message.format(count=len(statistics.table), incomplete=statistics.table["n_cut"].sum())
        )
        outputs.results["NUM_PLACES"] = len(statistics.table)
        outputs.write_layer(
            "BY_OBJECT",
            visit_input.output_schema.create_layer_factory(statistics.by_object),
            apply_home_and_work_style,
            0.7,
        )
        outputs.write_layer(
            "OUTPUT",
            visit_input.output_schema.create_layer_factory(statistics.table),
            apply_place_statistics_style,
            0.75,
        )
        if parameters.is_set("OCCUPANCY"):
            outputs.write_layer(
                "OCCUPANCY",
                visit_input.output_schema.create_layer_factory(statistics.occupancy),
                progress_end=0.95,
            )
        place_names = visit_input.output_schema.place_names or {}
        outputs.write_report(
            "REPORT", lambda: build_place_statistics_report(statistics, place_names)
        )
