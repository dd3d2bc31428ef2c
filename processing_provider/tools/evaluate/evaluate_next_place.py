"""The tool "Evaluate next place"."""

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
from ...reports.next_place import build_next_place_evaluation_report
from ...text import tr
from ..common.evaluation import (
    create_evaluation_output_parameters,
    create_train_test_split_parameters,
    write_evaluation_outputs,
)
from ..common.next_place import (
    create_next_place_parameters,
    create_rebuild_after_parameter,
    has_visit_input,
    log_stay_history,
    read_next_place_arguments,
)


class EvaluateNextPlaceTool(Tool):
    """Backtests the next-place methods and their baselines on the later trips or visits."""

    tool_id = "evaluatenextplace"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Evaluate next place"),
            ToolGroup.EVALUATE,
            tr(
                "Measures how accurate each method of 'Predict next place' is on your tracks or "
                "visits."
            ),
            tr(
                "The earliest trips are the training data, and the later trips are the test "
                "cases. The destination of each test trip is predicted from the first part of "
                "that trip, with a model trained only on stays that ended before it began. A trip "
                "to a place that is not in the training data counts as a wrong prediction. With a "
                "table of visits, each visit is predicted at the start of the previous visit.\n\n"
                "Three baselines are tested too. 'fleet lp-mt' is 'lp-mt' with the trips of all "
                "objects pooled. 'recency' ranks places by the object's own trips, giving more "
                "weight to recent ones. 'stay-put' predicts the place that the object visited "
                "last.\n\n"
                "The summary also gives the log loss, the calibration error and the metrics of Li "
                "et al. (2014). Their combined error rate takes the better of the 'predicted' and "
                "'recommended' lists once the true place is known, so it makes every method look "
                "more accurate than it is."
            ),
            tr("accuracy,validate,test,calibration,LP-MT"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from input_layers.create_track_input_parameters(
            supports_lines=False, has_trip_field=False, optional=True
        )
        yield from input_layers.create_optional_visit_input_parameters()
        yield from create_next_place_parameters()
        yield from create_train_test_split_parameters()
        yield from builders.mark_as_advanced(
            builders.create_setting_parameter(
                "PROGRESS",
                algorithms.Arguments.setting("seen_share"),
                tr("Fraction of each trip completed at the time of prediction"),
                tr(
                    "The fraction of each test trip's duration that has passed when its destination "
                    "is predicted, from 0 (at departure) to 1 (at arrival). It has no effect on a "
                    "table of visits."
                ),
            ),
            create_rebuild_after_parameter(),
            shared.create_max_cases_parameter(algorithms.Arguments.setting("place_cases")),
            shared.create_keep_fields_parameter(),
        )
        yield from create_evaluation_output_parameters()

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
        dataset: algorithms.Tracks | algorithms.Visits
        if has_visit_input(inputs):
            visit_layer = inputs.read_visit_input("VISITS", "VISIT_", progress_end=0.1)
            dataset = visit_layer.visits
            output_schema = visit_layer.output_schema
        elif "INPUT" in inputs.sources:
            track_layer = inputs.read_track_input(analysis_topic="next places", progress_end=0.1)
            dataset = track_layer.tracks
            output_schema = track_layer.output_schema
        else:
            raise algorithms.TrackMinerError(
                "There is no data to evaluate. Choose INPUT or VISITS."
            )
        arguments = parameters.read_arguments(
            train_share="TRAIN_SHARE",
            seen_share="PROGRESS",
            rebuild_after="REBUILD_AFTER",
            max_cases="MAX_CASES",
            split="SPLIT",
        )
        if not parameters.is_set("REPORT"):
            # Only the report shows the accuracy at other observed fractions than PROGRESS.
            arguments["other_shares"] = ()
        evaluation = algorithms.evaluate_next_places(
            dataset,
            algorithms.PlaceChoices(**read_next_place_arguments(parameters)),
            **arguments,
            progress=progress.start_step(0.94),
        )
        log_stay_history(log, evaluation.stay_history)
        write_evaluation_outputs(
            parameters, outputs, log, evaluation, output_schema, build_next_place_evaluation_report
        )
