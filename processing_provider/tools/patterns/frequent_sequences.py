"""The Processing tool 'Frequent sequences'."""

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
    create_field_parameter,
    create_number_output,
    create_setting_parameter,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_visit_input_parameters
from ...parameters.shared import (
    create_filter_parameters,
    create_keep_fields_parameter,
    create_local_time_zone_parameter,
    create_task_field_parameter,
)
from ...styles.encounters import apply_sequences_style
from ...text import tr
from ..common.filters import log_unmatched_labels


class FrequentSequencesTool(Tool):
    """Mine frequent sequential patterns of visited places with PrefixSpan."""

    tool_id = "frequentsequences"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Frequent sequences"),
            ToolGroup.PATTERNS,
            tr(
                "Finds the sequences of places that each object repeatedly visits in the same "
                "order."
            ),
            tr(
                "The visits of each day, or of each sequence id, form one sequence. "
                "Consecutive visits to the same place count as one. The PrefixSpan algorithm "
                "finds the patterns (ordered lists of places) that enough sequences contain. "
                "Other places may be visited between the places of a pattern (Xie et al. "
                "2018).\n\n"
                "'maximal' lists the frequent patterns that are not part of a longer frequent "
                "pattern. 'closed' also lists those that are more frequent than every longer "
                "pattern that contains them. If an object has too many patterns to list, as a "
                "shuttle ferry can, only its patterns without skipped places are listed, and "
                "the log has a warning."
            ),
            tr("PrefixSpan,round,itinerary,pattern,habit"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_visit_input_parameters()
        yield from mark_as_advanced(
            create_field_parameter(
                "SEQUENCE_FIELD",
                tr("Sequence id field"),
                tr(
                    "A field that groups an object's visits into sequences, such as a trip id. If "
                    "not set, the visits of each day form one sequence."
                ),
            ),
            create_task_field_parameter(),
        )
        yield create_setting_parameter(
            "PER_OBJECT",
            algorithms.SequenceQuery.setting("per_object"),
            tr("Find patterns for each object separately"),
            tr(
                "If unchecked, the sequences of all objects are pooled, which gives the "
                "patterns of the whole fleet."
            ),
        )
        yield create_setting_parameter(
            "MIN_SHARE",
            algorithms.SequenceQuery.setting("min_share"),
            tr("Minimum support (fraction of sequences)"),
            tr(
                "The minimum support: a pattern is listed only if at least this fraction of "
                "the sequences, from 0 to 1, contains it."
            ),
        )
        yield from mark_as_advanced(
            create_setting_parameter(
                "MIN_COUNT",
                algorithms.SequenceQuery.setting("min_count"),
                tr("Minimum support (number of sequences)"),
                tr(
                    "A pattern is listed only if at least this many sequences contain it. The "
                    "minimum fraction of sequences must also be reached."
                ),
            ),
            create_setting_parameter(
                "KIND",
                algorithms.SequenceQuery.setting("kind"),
                tr("Patterns to list"),
                tr(
                    "'maximal' omits a pattern that is part of a longer frequent pattern. 'closed' "
                    "omits it only if the longer pattern is equally frequent. 'all' lists every "
                    "frequent pattern."
                ),
            ),
            create_setting_parameter(
                "MAX_SKIP",
                algorithms.SequenceQuery.setting("max_skip"),
                tr("Maximum places skipped between pattern places"),
                tr(
                    "The maximum number of other places that may be visited between two "
                    "consecutive places of a pattern. If not set, there is no limit."
                ),
            ),
            *create_filter_parameters(),
            create_local_time_zone_parameter(),
            create_keep_fields_parameter(),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Frequent sequences"),
            tr("One line for each pattern, which connects its places in order."),
            LINE_LAYER_TYPE,
            optional=False,
        )
        yield create_number_output("NUM_PATTERNS", tr("Number of patterns found"))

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
        sequence_field = parameters.read_string("SEQUENCE_FIELD")
        task_field = parameters.read_string("TASK_FIELD")
        visit_input = inputs.read_visit_input(label_fields=[sequence_field, task_field])
        time_zone = parameters.read_time_zone()
        start, end = parameters.read_time_range(time_zone)
        query = algorithms.SequenceQuery(
            **parameters.read_arguments(
                per_object="PER_OBJECT",
                min_share="MIN_SHARE",
                min_count="MIN_COUNT",
                kind="KIND",
                max_skip="MAX_SKIP",
            ),
            start=start,
            end=end,
            objects=parameters.read_label_list("OBJECTS"),
            tasks=parameters.read_label_list("TASKS"),
            zone=time_zone,
        )
        sequence_ids = visit_input.get_visit_labels(sequence_field) if sequence_field else None
        patterns = algorithms.frequent_sequences(
            visit_input.visits,
            query,
            sequence_ids,
            visit_input.get_visit_labels(task_field),
            progress.start_step(0.8),
        )
        log_unmatched_labels(parameters, log, "OBJECTS", visit_input.visits.object_ids)
        log_unmatched_labels(parameters, log, "TASKS", visit_input.get_visit_labels(task_field))
        log.record_skipped_rows(
            patterns.n_visits_without_sequence, source.name, tr("no sequence id")
        )
        log.info(tr("Found {count:,} {count:pattern|patterns}.").format(count=len(patterns.count)))
        if patterns.n_objects_without_skips:
            message = tr(
                "{count:,} {count:object has|objects have} too many patterns if a pattern may "
                "skip visits. Only {count:its|their} patterns of consecutive visits are "
                "listed, with 0 in the field max_skip."
            )
            log.warn(message.format(count=patterns.n_objects_without_skips))
        outputs.results["NUM_PATTERNS"] = len(patterns.count)
        output_schema = (
            visit_input.output_schema.with_label_fields(
                task=source.create_label_field(task_field, visit_input.rows)
            )
            if task_field
            else visit_input.output_schema
        )
        outputs.write_layer(
            "OUTPUT", output_schema.create_layer_factory(patterns.table), apply_sequences_style
        )
