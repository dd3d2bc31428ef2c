"""The tool "Evaluate place by time"."""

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
from ...parameters import builders, input_layers, shared
from ...reports.routines import build_routine_evaluation_report
from ...text import format_distance, tr
from ..common.evaluation import (
    create_evaluation_output_parameters,
    create_train_test_split_parameters,
    write_evaluation_outputs,
)
from ..common.routine import create_routine_parameters, read_routine_settings


class EvaluateByTimeTool(Tool):
    """Backtests the routine methods and their baselines on the later days of the input."""

    tool_id = "evaluatebytime"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Evaluate place by time"),
            ToolGroup.EVALUATE,
            tr(
                "Measures how accurately daily routines learned from earlier days predict where "
                "objects are on later days."
            ),
            tr(
                "A test case is one object in one time slot of a later day. It is predicted from "
                "earlier days only. The field 'top1' is the fraction of test cases in which the "
                "first-ranked place was the object's main place in that slot. A prediction of "
                "'roaming' (at no frequent place) never counts as correct. The error is the "
                "distance from the predicted position to the object's median position in the "
                "slot.\n\n"
                "Larger places or regions raise 'top1' without making predictions more precise, "
                "so compare the errors too.\n\n"
                "The methods 'auto' and 'k-means' of 'Daily routine' are compared with three "
                "baselines. 'raw' treats every distinct position as a place, like the baseline of "
                "Hu et al. (2017). 'ignore-time' always predicts the object's most frequent "
                "place. 'own-median' predicts the object's median position in that slot on "
                "earlier days."
            ),
            tr("accuracy,validate,test,routine,K-Means"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from input_layers.create_track_input_parameters(
            supports_lines=False, has_trip_field=False
        )
        yield from create_routine_parameters()
        yield from create_train_test_split_parameters()
        yield from builders.mark_as_advanced(shared.create_keep_fields_parameter())
        yield from create_evaluation_output_parameters()
        yield builders.create_sink_parameter(
            "BY_SLOT",
            tr("Metrics by time slot"),
            tr("A table with one row of accuracy metrics for each method and time slot."),
            builders.TABLE_LAYER_TYPE,
        )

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
        settings = read_routine_settings(parameters)
        layer = inputs.read_track_input(analysis_topic="routines", progress_end=0.2)
        arguments = parameters.read_arguments(k="K", train_share="TRAIN_SHARE", split="SPLIT")
        evaluation = algorithms.evaluate_routines(
            layer.tracks, settings, **arguments, progress=progress.start_step(0.93)
        )
        if evaluation.settings.place_size:
            log.info_derived_parameters(PLACE_SIZE=format_distance(evaluation.settings.place_size))
        outputs.write_layer(
            "BY_SLOT", layer.create_layer_factory(evaluation.by_slot), progress_end=0.94
        )
        write_evaluation_outputs(
            parameters,
            outputs,
            log,
            evaluation,
            layer.output_schema,
            build_routine_evaluation_report,
        )
