"""The Processing tool 'Port calls'."""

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
from ...parameters import builders, shared
from ...parameters.input_layers import create_track_input_parameters
from ...reports.page import Report
from ...reports.port_calls import CALL_VALUE_FIELDS, build_port_call_report
from ...schema.output_schema import OutputSchema
from ...styles.places import apply_port_calls_style
from ...text import tr
from ..common.place_names import add_place_names, create_place_name_parameters
from ..common.previous_result import (
    STAY_SETTING_IDS,
    PreviousResult,
    UpdateSpec,
    create_update_parameters,
)
from ..common.trips import log_stay_rule, read_stay_rule

_LAYER_IDS = ("BERTHS", "ANCHORAGES", "PORT_AREA")
_UPDATE_SPEC = UpdateSpec("portcalls", STAY_SETTING_IDS, _LAYER_IDS, ("arrival", "departure"))


class PortCallsTool(Tool):
    """Lists each object's calls, with the wait at anchor and the time at a berth."""

    tool_id = "portcalls"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Port calls"),
            ToolGroup.STOPS,
            tr(
                "Lists each call at a port, depot or customer site, with its arrival, wait at "
                "anchor, berth, time at berth and departure."
            ),
            tr(
                "A call consists of stays at berths and in anchorages. Passing through a polygon "
                "without stopping is not a call. A shift between berths belongs to the same call, "
                "and a gap in reception does not split it. The field 'complete' is false if the "
                "start or end of the record, or a gap, hides the arrival or the departure.\n\n"
                "With a port area, a call lasts from entering that area to leaving it, and includes "
                "a preceding wait outside it. Without one, it lasts from its first stay to its "
                "last, and only a short, direct move continues it.\n\n"
                "All polygons are optional. Without berths, each detected place is a berth. Without "
                "anchorages, a ship is waiting where it swings at anchor. For vehicles, use the "
                "loading bays as berths, and the site as the port area: any other stay on the site "
                "before the first bay is then a wait."
            ),
            tr("berth,anchorage,waiting,turnaround,alongside,vessel,depot,site visit"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        def create_polygon_parameter(
            parameter_id: str, label: str, tooltip: str
        ) -> ParameterOrOutputDefinition:
            return builders.create_source_parameter(
                parameter_id, label, tooltip, builders.POLYGON_LAYER_TYPE, optional=True
            )

        yield from create_track_input_parameters(supports_lines=False, has_trip_field=False)
        yield create_polygon_parameter(
            "BERTHS",
            tr("Berths"),
            tr(
                "Polygons in any CRS that cover the positions of objects at each berth, loading "
                "bay or site. If not set, the detected places are the berths."
            ),
        )
        yield builders.create_field_parameter(
            "BERTH_FIELD",
            tr("Berth name field"),
            tr(
                "The field with each berth's name. Polygons with the same name form one berth. If "
                "not set, the feature id is the name."
            ),
            parent_parameter_id="BERTHS",
        )
        yield create_polygon_parameter(
            "ANCHORAGES",
            tr("Anchorages"),
            tr(
                "Polygons in which a stay counts as waiting. If not set, a stay is a wait if the "
                "ship swings at anchor for at least an hour or, if berths are set, if it is "
                "elsewhere in the port area."
            ),
        )
        yield create_polygon_parameter(
            "PORT_AREA",
            tr("Port area"),
            tr(
                "Polygons of the port limits. All stays between entering and leaving them form one "
                "call. If not set, a move to another berth continues a call only if it is direct, "
                "and shorter than 1 km, or slow and shorter than 5 km."
            ),
        )
        yield shared.create_kind_field_parameter(
            tr(
                "A field with the type of each object, such as the vessel type. It is copied to "
                "the field 'kind', and the report gives figures for each type."
            )
        )
        yield from builders.mark_as_advanced(*create_place_name_parameters())
        yield from create_update_parameters()
        yield from builders.mark_as_advanced(
            shared.create_keep_fields_parameter(),
            *shared.create_stay_rule_parameters(),
            *shared.create_place_grouping_parameters(),
            shared.create_max_gap_parameter(),
        )
        yield builders.create_sink_parameter(
            "OUTPUT",
            tr("Port calls"),
            tr("One point for each call, at its first berth or, if it has none, where it waited."),
            builders.POINT_LAYER_TYPE,
            optional=False,
        )
        yield builders.create_report_parameter(
            tr(
                "An HTML page with the number of calls, the waiting times and the occupancy, by "
                "berth and by object type."
            )
        )
        yield builders.create_number_output("NUM_CALLS", tr("Number of calls"))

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
        track_input = inputs.read_track_input(progress_end=0.5, analysis_topic="stays")
        berths, anchorages, port_area = (
            inputs.read_zone_input(0.5, layer_id) if layer_id in inputs.sources else None
            for layer_id in _LAYER_IDS
        )
        update = algorithms.update_port_calls(
            previous.state,
            track_input.tracks,
            berths.zones if berths else None,
            anchorages.zones if anchorages else None,
            port_area.zones if port_area else None,
            rule=read_stay_rule(parameters),
            **parameters.read_arguments(
                place_size="PLACE_SIZE", place_method="PLACE_METHOD", max_gap="MAX_GAP"
            ),
            progress=progress.start_step(0.85),
        )
        log_stay_rule(log, update.result.rule)
        message = tr(
            "Found {count:,} {count:call|calls}, of which {incomplete:,} {incomplete:is|are} incomplete."
        )
        log.info(
            message.format(count=len(update.added), incomplete=(~update.added["complete"]).sum())
        )
        if previous.state is None and (
            omitted_count := len(track_input.tracks) - len(set(update.added["object_id"].tolist()))
        ):
            message = tr(
                "{count:,} of {total:,} {total:object|objects} {count:has|have} no call, because no "
                "stay at a berth or at anchor was found."
            )
            log.info(message.format(count=omitted_count, total=len(track_input.tracks)))
        if berths and not update.added["berth_s"].any() and previous.state is None:
            log.warn_with_labels(
                tr(
                    "No stay lies in BERTHS. Check that the polygons cover the positions of the "
                    "objects, and that their layer has the correct CRS."
                )
            )
        berth_field = berths.name_field if berths else track_input.source.create_label_field("")
        schema = track_input.output_schema.with_label_fields(place=berth_field)
        schema = add_place_names(inputs, log, schema, lambda: update.result.locations)
        outputs.results["NUM_CALLS"] = previous.write_update(
            outputs, update, schema, apply_port_calls_style, 0.95
        )
        outputs.write_report("REPORT", lambda: _build_report(previous, update, schema))


def _build_report(
    previous: PreviousResult,
    update: algorithms.Update[algorithms.PortCallResult],
    schema: OutputSchema,
) -> Report:
    """Return the report on all calls, including those of earlier runs."""
    added = update.added.with_object_names(schema.object_names or {})
    id_fields = [name for name in ("object_id", "object_name", "kind") if name in added.columns]
    calls = previous.read_all_rows(added, id_fields, CALL_VALUE_FIELDS)
    return build_port_call_report(calls, update.state.time_range, schema.place_names or {})
