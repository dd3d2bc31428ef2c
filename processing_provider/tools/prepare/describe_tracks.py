"""The Processing tool 'Describe tracks'."""

from __future__ import annotations

from collections.abc import Iterator
from typing import override

from .... import algorithms as tm
from ...framework.input_log import log_suitability_warnings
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
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import (
    create_keep_fields_parameter,
    create_local_time_zone_parameter,
    create_max_gap_parameter,
)
from ...reports.description import build_description_report
from ...styles.tracks import apply_object_summary_style, apply_outages_style
from ...text import tr
from ..common.trips import log_trip_rule


class DescribeTracksTool(Tool):
    """Summarizes each object's coverage, sampling, data quality and motion."""

    tool_id = "describetracks"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Describe tracks"),
            ToolGroup.PREPARE,
            tr(
                "Summarises the period, sampling interval and data quality of each object's "
                "track. Run it first on a new dataset."
            ),
            tr(
                "For each object, the output lists the sampling interval, the gaps, the number "
                "of skipped rows by reason, the position noise, the speeds and the distance "
                "travelled, and divides its time into moving, stationary and unknown. It also "
                "lists the maximum gap, maximum speed, stay radius and "
                "minimum stay duration that the other tools derive for that object by default.\n\n"
                "The report adds outages of the data feed, the distance travelled on each day and "
                "the activity in each "
                "hour of the day. It ends with the analyses for which the data is suitable, "
                "and those for which it is not."
            ),
            tr("summary,statistics,quality,overview,sampling,gaps,profile"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(supports_lines=False, has_trip_field=False)
        yield create_local_time_zone_parameter()
        yield from mark_as_advanced(create_keep_fields_parameter(), create_max_gap_parameter())
        yield create_sink_parameter(
            "OUTPUT",
            tr("Objects"),
            tr(
                "One point for each object, at the time-weighted centroid of its track, with "
                "its statistics."
            ),
            POINT_LAYER_TYPE,
            optional=False,
        )
        yield create_sink_parameter(
            "DAYS",
            tr("Daily statistics"),
            tr("One row for each object and each local day from its first fix to its last."),
            TABLE_LAYER_TYPE,
        )
        yield create_sink_parameter(
            "OUTAGES",
            tr("Outages"),
            tr(
                "One point for each period in which most of the reporting objects, in the whole "
                "feed or in one area, stopped reporting together."
            ),
            POINT_LAYER_TYPE,
        )
        yield create_report_parameter(
            tr(
                "An HTML report on the coverage and quality of the data, and on the analyses "
                "for which it is suitable."
            )
        )
        yield create_number_output("NUM_OBJECTS", tr("Number of objects"))

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        layer = inputs.read_track_input(progress_end=0.5)
        description = tm.describe_tracks(
            layer.tracks,
            parameters.read_time_zone(),
            progress.start_step(0.75),
            **parameters.read_arguments(max_gap="MAX_GAP"),
        )
        log_trip_rule(log, description.rule)
        log_suitability_warnings(log, layer.tracks)
        outputs.results["NUM_OBJECTS"] = len(layer.tracks)
        outputs.write_layer(
            "OUTPUT",
            layer.create_layer_factory(description.table),
            apply_object_summary_style,
            0.85,
        )
        if parameters.is_set("DAYS"):
            outputs.write_layer(
                "DAYS", layer.create_layer_factory(description.days), progress_end=0.95
            )
        if parameters.is_set("OUTAGES"):
            outputs.write_layer(
                "OUTAGES",
                layer.create_layer_factory(description.outages),
                apply_outages_style,
                0.97,
            )
        outputs.write_report("REPORT", lambda: build_description_report(description))
