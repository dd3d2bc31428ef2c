"""The Processing tool 'Rank pairs'."""

from __future__ import annotations

from collections.abc import Iterator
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
    create_report_parameter,
    create_setting_parameter,
    create_sink_parameter,
    create_source_parameter,
    mark_as_advanced,
)
from ...parameters.shared import create_filter_parameters
from ...reports.encounters import build_pair_ranking_report
from ...storage.cooccurrence import read_cooccurrence_table
from ...text import tr
from ..common.filters import log_unmatched_labels


class RankPairsTool(Tool):
    """Ranks the pairs of a daily co-occurrence table by their strength in a period."""

    tool_id = "rankpairs"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Rank pairs"),
            ToolGroup.COMPANIONS,
            tr(
                "Ranks pairs of objects by the strength of their co-occurrence in a period, "
                "from the output of 'Daily co-occurrence'."
            ),
            tr(
                "This is the second step of Xie et al. (2018), with TrackMiner's own formulas "
                "for the scores. The field 'strength' is the weighted mean of three scores "
                "from 0 to 1: the days together divided by the days in the period; the time "
                "together divided by the time in which either object was tracked on those "
                "days; and the proximity, which falls from 1 at a mean distance of zero to 0 "
                "at the maximum distance.\n\n"
                "The field 'tier' is 'weak', 'medium' or 'strong'. The tiers divide the range "
                "from the lowest to the highest strength into thirds. They divide the scale "
                "from 0 to 1 instead if there are fewer than ten pairs, if the strengths are "
                "almost equal, or if the table was made with the method 'five instants'.\n\n"
                "A pair passes the filter on objects or tasks if either of its two objects "
                "does. The paper keeps the pairs with more than one day and more than 12 "
                "minutes together."
            ),
            tr("together,association,network,strength,tier"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield create_source_parameter(
            "INPUT",
            tr("Daily co-occurrence"),
            tr("A table that was created by the tool 'Daily co-occurrence'."),
            TABLE_LAYER_TYPE,
            expected_fields=("object_a", "settings"),
        )
        yield from create_filter_parameters()
        yield create_setting_parameter(
            "MIN_DAYS",
            tm.PairQuery.setting("min_days"),
            tr("Minimum number of days together"),
            tr(
                "Pairs that appear in the daily co-occurrence table on fewer than this many days "
                "of the period are omitted. With the default of 1, this filter omits no pair."
            ),
        )
        yield create_setting_parameter(
            "MIN_DURATION",
            tm.PairQuery.setting("min_duration"),
            tr("Minimum time together"),
            tr(
                "Pairs whose total time together in the period is less than this duration, in "
                "minutes, are omitted. With the default of 0, this filter omits no pair."
            ),
        )
        yield from mark_as_advanced(
            create_setting_parameter(
                "MAX_DISTANCE",
                tm.PairQuery.setting("max_distance"),
                tr("Maximum mean distance while together"),
                tr(
                    "Pairs whose mean distance reaches this value, in metres, are omitted. It is "
                    "also the distance at which the proximity score is 0. If not set, no pair is "
                    "omitted, and the score uses the maximum distance with which the table was "
                    "created."
                ),
            )
        )
        weight_tooltip = tr(
            "The weight of this score in a pair's strength. Only the ratios of the three "
            "weights matter, and a weight of 0 ignores the score. By default, the weights "
            "are equal."
        )
        weight_spec = tm.Arguments.setting("weight")
        yield from mark_as_advanced(
            create_setting_parameter(
                "WEIGHT_DAYS", weight_spec, tr("Weight of days together"), weight_tooltip
            ),
            create_setting_parameter(
                "WEIGHT_DURATION", weight_spec, tr("Weight of time together"), weight_tooltip
            ),
            create_setting_parameter(
                "WEIGHT_DISTANCE", weight_spec, tr("Weight of proximity"), weight_tooltip
            ),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Ranked pairs"),
            tr("One row for each pair of objects, in descending order of co-occurrence strength."),
            TABLE_LAYER_TYPE,
            optional=False,
        )
        yield create_report_parameter(
            tr(
                "An HTML report that shows the pairs with the highest strength, as a matrix "
                "and as a list."
            )
        )
        yield create_number_output("NUM_PAIRS", tr("Number of pairs"))

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        source = inputs.sources["INPUT"]
        # An empty table stores no settings, and any valid ones give the same empty result.
        daily_table = read_cooccurrence_table(source, progress.start_step(0.6)) or tm.DailyTable(
            tm.DailySettings(1, 1)
        )
        first_day, last_day = map(
            daily_table.settings.to_local_day,
            parameters.read_time_range(daily_table.settings.time_zone),
        )
        query = tm.PairQuery(
            **parameters.read_arguments(
                min_days="MIN_DAYS", min_duration="MIN_DURATION", max_distance="MAX_DISTANCE"
            ),
            first_day=first_day,
            last_day=last_day,
            objects=parameters.read_label_list("OBJECTS"),
            tasks=parameters.read_label_list("TASKS"),
            weights=tuple(
                parameters.read_number(parameter_id) or 0
                for parameter_id in ("WEIGHT_DAYS", "WEIGHT_DURATION", "WEIGHT_DISTANCE")
            ),
        )
        pairs = tm.rank_pairs(daily_table, query)
        log_unmatched_labels(parameters, log, "OBJECTS", daily_table.object_a, daily_table.object_b)
        log_unmatched_labels(parameters, log, "TASKS", daily_table.task_a, daily_table.task_b)
        text = tr("Found {count:,} {count:pair|pairs} in a period of {days:,} {days:day|days}.")
        log.info(text.format(count=len(pairs.strength), days=pairs.n_days_in_period))
        outputs.results["NUM_PAIRS"] = len(pairs.strength)
        schema = inputs.read_stored_object_attributes("INPUT", 0.9).with_label_fields(
            object=source.create_label_field("object_a")
        )
        outputs.write_layer("OUTPUT", schema.create_layer_factory(pairs.table), progress_end=0.95)
        outputs.write_report(
            "REPORT", lambda: build_pair_ranking_report(pairs, schema.object_names or {})
        )
