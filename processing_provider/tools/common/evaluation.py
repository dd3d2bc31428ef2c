"""The parameters and outputs that the three evaluation tools share."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from qgis.core import QgsProcessingParameterDefinition

from .... import algorithms
from ....algorithms.modeling.metrics import Evaluation
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...parameters import builders
from ...reports.evaluations import describe_tested_objects
from ...reports.page import Report
from ...schema.output_schema import OutputSchema
from ...styles.routes import apply_evaluation_cases_style
from ...text import tr


def create_train_test_split_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield the parameters that split the input into training data and test data."""
    yield builders.create_setting_parameter(
        "TRAIN_SHARE",
        algorithms.Arguments.setting("train_share"),
        tr("Training fraction"),
        tr(
            "The fraction of the input that is the initial training data, from 0.01 to 0.99. The "
            "earliest data is used for training. The later data is predicted in order of time, "
            "and is added to the training data once it has been tested."
        ),
    )
    yield from builders.mark_as_advanced(
        builders.create_setting_parameter(
            "SPLIT",
            algorithms.Arguments.setting("split"),
            tr("Split into training and test data"),
            tr(
                "'one date' starts the test period at the same date for all objects. 'each object' "
                "applies the training fraction to each object's data separately. 'auto' uses 'one "
                "date', unless that would leave half of the objects or more untested. No prediction "
                "ever uses data from after its prediction time."
            ),
        )
    )


def create_evaluation_output_parameters() -> Iterator[QgsProcessingParameterDefinition]:
    """Yield the destination parameters that `write_evaluation_outputs` writes to."""
    yield builders.create_sink_parameter(
        "SUMMARY",
        tr("Summary"),
        tr("A table with one row of accuracy metrics for each prediction method."),
        builders.TABLE_LAYER_TYPE,
        optional=False,
    )
    yield builders.create_sink_parameter(
        "CASES",
        tr("Test cases"),
        tr(
            "For each test case and method, a line from the predicted position to the true "
            "position."
        ),
        builders.LINE_LAYER_TYPE,
    )
    yield builders.create_sink_parameter(
        "BY_OBJECT",
        tr("Metrics by object"),
        tr(
            "A table with one row of accuracy metrics for each method and object. Objects without "
            "test cases are listed too."
        ),
        builders.TABLE_LAYER_TYPE,
    )
    yield builders.create_report_parameter(
        tr(
            "An HTML file with charts of the accuracy metrics. It opens without a network "
            "connection."
        )
    )


def write_evaluation_outputs[AnyEvaluation: Evaluation](
    parameters: ParameterValues,
    outputs: OutputWriter,
    log: ToolLog,
    evaluation: AnyEvaluation,
    output_schema: OutputSchema,
    build_report: Callable[[AnyEvaluation], Report],
) -> None:
    """Write `SUMMARY`, `BY_OBJECT`, `CASES` and `REPORT` from `evaluation`.

    `build_report` is called even if `REPORT` is not set, because the report's summary and warnings
    are also logged.
    """
    evaluation = evaluation.with_object_names(output_schema.object_names or {})
    report = build_report(evaluation)
    log.info(report.summary)
    if len(evaluation.object_index):
        log.info(describe_tested_objects(evaluation))
    for warning in report.warnings:
        log.warn(warning)
    outputs.write_layer(
        "SUMMARY", output_schema.create_layer_factory(evaluation.summary), progress_end=0.95
    )
    outputs.write_layer(
        "BY_OBJECT", output_schema.create_layer_factory(evaluation.by_object), progress_end=0.96
    )
    if parameters.is_set("CASES"):
        outputs.write_layer(
            "CASES",
            output_schema.create_layer_factory(evaluation.answers),
            apply_evaluation_cases_style,
            progress_end=0.99,
        )
    outputs.write_report("REPORT", lambda: report)
