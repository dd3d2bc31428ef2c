"""The tool "Evaluate route prediction"."""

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
from ...reports.routes import build_route_evaluation_report
from ...text import format_distance, tr
from ..common import early_warning
from ..common.evaluation import (
    create_evaluation_output_parameters,
    create_train_test_split_parameters,
    write_evaluation_outputs,
)
from ..common.route import create_route_parameters, log_route_settings, read_route_arguments


class EvaluateRouteTool(Tool):
    """Backtests the route prediction methods and a baseline on the later trips of the input."""

    tool_id = "evaluateroute"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Evaluate route prediction"),
            ToolGroup.EVALUATE,
            tr("Measures how accurate each method of 'Predict route' is on your tracks."),
            tr(
                "The earliest trips are the training data. A test case is a time in a later trip "
                "at which the object is moving, including just before it stops. Tested trips are "
                "then added to the training data. No prediction uses data from after its "
                "prediction time, and the default settings are derived from the training data "
                "only.\n\n"
                "The error is the distance between the predicted and the true position at the "
                "forecast horizon. The baseline 'stay-put' predicts that the object remains where "
                "it is.\n\n"
                "Three fields score the prediction of which hexagon the object enters next. "
                "'top1' and 'top3' are the fractions of test cases in which the true hexagon is "
                "ranked first, or among the first three. 'mrr' is its mean reciprocal rank. These "
                "fields and the method 'ps-tree' need the Python package h3, and are not "
                "available for planar coordinates."
            )
            + "\n\n"
            + tr(
                "With an encounter distance, the tool also evaluates the warnings of 'Predict "
                "encounters'. With zones, it evaluates those of 'Predict arrivals'. Both are "
                "compared with warnings from constant speed and course."
            ),
            tr("accuracy,validate,test,error,PS-Tree"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from input_layers.create_track_input_parameters()
        yield from create_route_parameters()
        yield from create_train_test_split_parameters()
        yield early_warning.create_encounter_distance_parameter(
            tr(
                "If set, the warnings of 'Predict encounters' are evaluated too, for this distance "
                "in metres. If not set, they are evaluated only if the table of warnings is "
                "requested, with a distance that is derived from the training data."
            )
        )
        yield from input_layers.create_zone_input_parameters()
        yield from builders.mark_as_advanced(
            early_warning.create_vertical_distance_parameter(),
            shared.create_z_field_parameter(),
            shared.create_max_cases_parameter(algorithms.Arguments.setting("route_cases")),
            shared.create_keep_fields_parameter(),
        )
        yield from create_evaluation_output_parameters()
        yield builders.create_sink_parameter(
            "WARNINGS",
            tr("Metrics of encounter and arrival warnings"),
            tr(
                "A table with the precision, recall, lead time and calibration of predicted "
                "encounters and arrivals, beside those of constant speed and course."
            ),
            builders.TABLE_LAYER_TYPE,
            create_by_default=False,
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
        layer = inputs.read_track_input(analysis_topic="routes", progress_end=0.1)
        arguments = parameters.read_arguments(
            train_share="TRAIN_SHARE",
            max_cases="MAX_CASES",
            split="SPLIT",
            max_distance="MAX_DISTANCE",
            vertical_distance="VERTICAL_DISTANCE",
        )
        zones = inputs.read_zone_input(0.11).zones if "ZONES" in inputs.sources else None
        evaluation = algorithms.evaluate_routes(
            layer.tracks,
            algorithms.RouteChoices(**read_route_arguments(parameters)),
            **arguments,
            include_encounters=parameters.is_set("WARNINGS"),
            zones=zones,
            progress=progress.start_step(0.94),
        )
        # "ps-tree" is evaluated exactly when H3 cells are available.
        log_route_settings(log, evaluation, has_h3_cells="ps-tree" in evaluation.results)
        if evaluation.max_distance is not None:
            log.info_derived_parameters(MAX_DISTANCE=format_distance(evaluation.max_distance))
        outputs.write_layer(
            "WARNINGS",
            layer.output_schema.create_layer_factory(evaluation.warnings),
            progress_end=0.945,
        )
        write_evaluation_outputs(
            parameters, outputs, log, evaluation, layer.output_schema, build_route_evaluation_report
        )
