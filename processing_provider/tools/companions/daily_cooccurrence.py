"""The Processing tool 'Daily co-occurrence'."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import override

from .... import algorithms as tm
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters.builders import (
    TABLE_LAYER_TYPE,
    create_number_output,
    create_setting_parameter,
    create_sink_parameter,
    create_source_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import (
    create_track_input_parameters,
    create_visit_field_parameters,
    create_zone_input_parameters,
)
from ...parameters.shared import (
    create_local_time_zone_parameter,
    create_max_gap_parameter,
    create_previous_result_parameter,
    create_task_field_parameter,
)
from ...schema.output_schema import OutputSchema
from ...storage.cooccurrence import (
    encode_cooccurrence_table,
    read_cooccurrence_for_update,
    save_cooccurrence_sidecar,
)
from ...text import (
    format_date_ranges,
    format_distance,
    format_duration,
    format_per_object_value,
    tr,
)
from ..common.updates import (
    create_keep_fixes_parameter,
    log_merge_counts,
    log_previous_result,
    require_complete_history,
    write_sidecar,
)


class DailyCooccurrenceTool(Tool):
    """Creates or updates the table of the pairs of objects that were together on each day."""

    tool_id = "dailycooccurrence"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Daily co-occurrence"),
            ToolGroup.COMPANIONS,
            tr(
                "Records which pairs of objects were close together on each day, in a table "
                "that is the input of 'Rank pairs'."
            ),
            tr(
                "The method 'exact' adds up, for each pair and day, the time in which the two "
                "objects were within the maximum distance, as in 'Find encounters', except that "
                "time in a gap never counts. "
                "The method 'five instants' is the first step of Xie et al. (2018). It "
                "compares two objects' visits that overlap in time, and counts the whole "
                "overlap if their mean distance at five evenly spaced times is below the "
                "maximum distance. The paper uses a minimum overlap of 12 minutes and a "
                "maximum distance of 200 km. It then keeps the pairs with more than one day "
                "and more than 12 minutes together, which you can filter for in 'Rank pairs'.\n\n"
                "The visits are computed from a zone layer or read from a visit table. If "
                "neither is selected, each part of a track between two gaps is one visit.\n\n"
                "To add new days to an existing table, select it as the previous result to "
                "update. If its fixes were stored, you can add fixes in any batches and in any "
                "order, with the same result as from a single run. Otherwise, add whole days. "
                "To find brief encounters, use 'Find encounters'."
            ),
            tr("together,pair,association,accompany,co-location"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters(supports_lines=False, has_trip_field=False)
        yield from mark_as_advanced(
            create_setting_parameter(
                "METHOD",
                tm.DailySettings.setting("method"),
                tr("Method"),
                tr(
                    "'exact' measures the time that two objects spend within the maximum distance. "
                    "'five instants' is the rule of Xie et al. (2018), which tests their mean "
                    "distance at five times in each overlap of two visits."
                ),
            ),
            create_task_field_parameter(),
            *create_zone_input_parameters(),
            create_source_parameter(
                "VISITS",
                tr("Visits"),
                tr(
                    "A table with one row for each visit of an object to a region, with entry and "
                    "exit times. Objects are compared only during their visits. Select either this "
                    "table or a zone layer. If neither is set, each part of a track between two "
                    "gaps is one visit."
                ),
                TABLE_LAYER_TYPE,
                optional=True,
            ),
            *create_visit_field_parameters("VISITS", "VISIT_"),
        )
        yield create_setting_parameter(
            "MIN_OVERLAP",
            tm.DailySettings.setting("min_overlap"),
            tr("Minimum time together within a day"),
            tr(
                "A pair is recorded for a day only if its time together exceeds this duration, "
                "in minutes. For the method 'exact', it applies to the day's total. For 'five "
                "instants', it applies to each overlap of two visits."
            ),
        )
        yield create_setting_parameter(
            "MAX_DISTANCE",
            tm.DailySettings.setting("max_distance"),
            tr("Maximum distance to count as together"),
            tr(
                "Two objects are together while they are within this distance, in metres. For "
                "the method 'five instants', the limit applies to their mean distance. If not "
                "set, it is the derived stay radius, and at least 50 m. That default is "
                "doubled for 'five instants', and for objects that always keep much closer, "
                "such as a herd."
            ),
        )
        yield from mark_as_advanced(
            create_setting_parameter(
                "INCLUDE_SAME_DAY",
                tm.DailySettings.setting("include_same_day"),
                tr("Include pairs that were active on the same day but not together"),
                tr(
                    "If checked, two objects that were active on the same day but were not together "
                    "also get a row, with the value 1 in the field 'kind'. The number of these rows "
                    "grows with the square of the number of objects."
                ),
            )
        )
        yield create_local_time_zone_parameter()
        max_gap = create_max_gap_parameter()
        max_gap.setHelp(
            tr(
                "The maximum time between two consecutive fixes, in minutes, across which "
                "positions are interpolated. If not set, it is derived from each object's sampling "
                "interval."
            )
        )
        yield from mark_as_advanced(max_gap)
        yield create_previous_result_parameter(
            tr(
                "An earlier output of this tool, to which the input's fixes are added. Its "
                "method and settings are used instead of those in this dialog. If not set, a "
                "new table is created."
            )
        )
        yield create_keep_fixes_parameter()
        yield create_sink_parameter(
            "OUTPUT",
            tr("Daily co-occurrence"),
            tr(
                "One row for each pair of objects and each day, with their time together and "
                "their mean distance."
            ),
            TABLE_LAYER_TYPE,
            optional=False,
        )
        yield create_number_output("NUM_ROWS", tr("Number of rows in the table"))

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
        previous_source = inputs.sources.get("PREVIOUS")
        visit_source = inputs.sources.get("VISITS")
        if "ZONES" in inputs.sources and visit_source:
            raise tm.TrackMinerError(
                "Both ZONES and VISITS are set, but visits can come from only one of them. "
                "Clear one of the two."
            )
        previous = (
            read_cooccurrence_for_update(previous_source, progress.start_step(0.1))
            if previous_source
            else None
        )
        has_sidecar = previous is not None and previous.ledger is not None
        require_complete_history(parameters, previous is not None, has_sidecar)
        zone_name = parameters.read_string("LOCAL_ZONE") or parameters.read_string("TIME_ZONE")
        settings = None
        if previous is None:
            settings = tm.DailySettings(
                zone_name=zone_name,
                **parameters.read_arguments(
                    method="METHOD",
                    min_overlap="MIN_OVERLAP",
                    max_distance="MAX_DISTANCE",
                    max_gap="MAX_GAP",
                    include_same_day="INCLUDE_SAME_DAY",
                ),
            )
        task_field = parameters.read_string("TASK_FIELD")
        # The task field is read from VISITS if that table has it, and otherwise from INPUT.
        visit_task_field = task_field if visit_source and visit_source.has_field(task_field) else ""
        layer = inputs.read_track_input(
            analysis_topic="" if previous_source else "companions",
            task_field="" if visit_task_field else task_field,
        )
        visits_or_zones, schema = _read_visits_or_zones(
            inputs, visit_task_field, layer.output_schema
        )
        daily_table = tm.daily_cooccurrence(
            layer.tracks,
            settings,
            visits_or_zones,
            previous,
            progress.start_step(0.8),
            tasks=layer.tasks,
        )
        _log_update_summary(inputs, log, daily_table, previous)
        outputs.results["NUM_ROWS"] = len(daily_table)
        if previous_source and previous and not len(layer.tracks):
            schema = schema.with_label_fields(object=previous_source.create_label_field("object_a"))
        schema = schema.with_fallback_attributes(
            inputs.read_stored_object_attributes("PREVIOUS", 0.82)
        )
        outputs.write_layer(
            "OUTPUT",
            schema.create_layer_factory(encode_cooccurrence_table(daily_table)),
            progress_end=0.98,
        )
        dropped_fixes = daily_table.change.dropped if daily_table.change else None
        write_sidecar(
            parameters,
            inputs,
            outputs,
            log,
            partial(save_cooccurrence_sidecar, daily_table),
            has_sidecar,
            dropped_fixes,
        )


def _read_visits_or_zones(
    inputs: InputReader, visit_task_field: str, schema: OutputSchema
) -> tuple[tm.Visits | tm.Zones | None, OutputSchema]:
    """Read `ZONES` or `VISITS`; the first return value is None if neither is set.

    The second is `schema` with the label fields and the place names of that layer.
    `visit_task_field` is the field of `VISITS` that holds the tasks, or an empty string.
    """
    if "ZONES" in inputs.sources:
        zone_layer = inputs.read_zone_input(0.35)
        return zone_layer.zones, schema.with_label_fields(place=zone_layer.name_field)
    if "VISITS" not in inputs.sources:
        return None, schema
    visit_layer = inputs.read_visit_input("VISITS", "VISIT_", [visit_task_field], 0.4)
    if visit_task_field:
        schema = schema.with_label_fields(
            task=inputs.sources["VISITS"].create_label_field(visit_task_field, visit_layer.rows)
        )
    visits = replace(visit_layer.visits, tasks=visit_layer.get_visit_labels(visit_task_field))
    schema = replace(schema, place_names=visit_layer.output_schema.place_names)
    return visits, schema.with_label_fields(place=visit_layer.output_schema.label_fields["place"])


def _log_update_summary(
    inputs: InputReader, log: ToolLog, daily_table: tm.DailyTable, previous: tm.DailyTable | None
) -> None:
    """Log the skipped visits, the days that differ from `previous`, and the derived parameters."""
    summary = daily_table.change
    stored_inputs = daily_table.ledger
    if summary is None or stored_inputs is None:
        raise ValueError(
            "`daily_table` has no update summary. Pass a result of daily_cooccurrence."
        )
    if "VISITS" in inputs.sources:
        log.record_skipped_rows(
            summary.n_untracked_visits,
            inputs.sources["VISITS"].name,
            tr("the visit's object has no track in the input"),
        )
    if "PREVIOUS" in inputs.sources:
        log_previous_result(
            log, previous is not None, previous is not None and previous.ledger is not None
        )
        log_merge_counts(inputs, log, summary.merge_counts)
        text = tr("Days added: {added}. Days recomputed and replaced: {replaced}.")
        log.info(
            text.format(
                added=format_date_ranges(summary.added),
                replaced=format_date_ranges(summary.replaced),
            )
        )
    if len(summary.unchanged_days):
        text = tr(
            "These days were not updated, because the input contains only part of their "
            "fixes and the earlier fixes are not stored: {days}. To recompute a day, "
            "include all of its fixes in the input."
        )
        log.warn(text.format(days=format_date_ranges(summary.unchanged_days)))
    if len(summary.unverified_days):
        text = tr(
            "The previous result spans these days but had no rows for them: {days}. Their rows "
            "were computed from the current input only, because the fixes of earlier runs are not "
            "stored."
        )
        log.info(text.format(days=format_date_ranges(summary.unverified_days)))
    if stored_inputs.requested_settings.max_distance is None:
        log.info_derived_parameters(MAX_DISTANCE=format_distance(daily_table.settings.max_distance))
    if stored_inputs.requested_settings.max_gap is None:
        log.info_derived_parameters(
            MAX_GAP=format_per_object_value(daily_table.settings.max_gap, format_duration)
        )
    log.info(tr("The table has {count:,} {count:row|rows}.").format(count=len(daily_table)))
