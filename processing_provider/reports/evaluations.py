"""The sections and sentences that the reports of the three evaluation tools share.

An evaluation trains several prediction methods on earlier data and tests them on later data. A test
case is one prediction that every method makes. The method "auto" is the default one, and a baseline
is a simpler method to compare it with. Coverage is the fraction of test cases in which a predicted
error radius or time interval contains the true value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from ...algorithms.arrays.types import FloatArray
from ...algorithms.modeling.backtest import SPLIT_PER_OBJECT
from ...algorithms.modeling.metrics import Evaluation, compute_metrics_by_group
from ..styles.palette import CATEGORICAL_COLORS
from ..text import format_local_time, tr
from .charts import create_axis, create_bar_trace, create_figure, create_percent_axis
from .columns import (
    DisplayUnit,
    create_number_column,
    create_quantity_column,
    create_text_column,
    format_percent,
)
from .page import ChartSection, DefinitionSection, TableSection

_MAX_UNTESTED_NAMES = 8
_MAX_OBJECT_ROWS = 25


def describe_tested_objects(evaluation: Evaluation) -> str:
    """Return sentences on how many objects were tested, from when, and which ones were not."""
    split = evaluation.split
    is_tested = evaluation.is_tested
    if split.method == SPLIT_PER_OBJECT:
        template = tr(
            "{count:,} of {total:,} {total:object|objects} {count:was|were} tested. The test data "
            "is the last part of each object's own track."
        )
    else:
        template = tr(
            "{count:,} of {total:,} {total:object|objects} {count:was|were} tested. The test data "
            "starts at {time}."
        )
    description = template.format(
        count=is_tested.sum(), total=len(is_tested), time=format_local_time(split.first_test_time)
    )
    if is_tested.all():
        return description
    untested_names = split.object_names[~is_tested]
    listed_names = untested_names[:_MAX_UNTESTED_NAMES].tolist()
    if len(untested_names) > _MAX_UNTESTED_NAMES:
        listed_names.append("\N{HORIZONTAL ELLIPSIS}")
    untested_text = tr("Not tested: {objects}").format(objects=", ".join(listed_names))
    return f"{description} {untested_text}"


def assign_method_colors(methods: Iterable[str]) -> dict[str, str]:
    """Return a color for each of `methods`, so that it is the same in all charts of a report."""
    return dict(zip(methods, CATEGORICAL_COLORS, strict=False))


def build_method_glossary(
    evaluation: Evaluation, descriptions_by_method: Mapping[str, str]
) -> DefinitionSection:
    """Return a section that describes each method of `evaluation`."""
    return DefinitionSection(
        tr("Methods compared"),
        "",
        {method: descriptions_by_method[method] for method in evaluation.results_by_method},
    )


def build_object_metric_table(
    evaluation: Evaluation,
    baseline: str,
    metric: str,
    metric_label: str,
    select_unit: Callable[[FloatArray], DisplayUnit],
) -> TableSection:
    """Return a table that compares "auto" with a baseline, for the objects with the most test cases.

    Parameters
    ----------
    evaluation : Evaluation
        The results of all methods.
    baseline : str
        The name of the method to compare with.
    metric : str
        The field of `PredictionMetrics` to show.
    metric_label : str
        The translated name of `metric`.
    select_unit : callable
        Takes the values of both methods, and returns the unit of their columns.
    """
    object_names = evaluation.split.object_names
    metrics_by_method = {
        method: compute_metrics_by_group(
            evaluation.results_by_method[method], evaluation.object_index, len(object_names)
        )
        for method in ("auto", baseline)
    }
    case_counts = metrics_by_method["auto"]["n_cases"]
    n_rows = min(_MAX_OBJECT_ROWS, int(evaluation.is_tested.sum()))
    object_index = np.argsort(-case_counts, kind="stable")[:n_rows]
    values = np.array([metrics[metric][object_index] for metrics in metrics_by_method.values()])
    unit = select_unit(values)
    heading_template = tr("{metric} of '{method}'")
    columns = [
        create_text_column(tr("Object"), object_names[object_index]),
        create_number_column(tr("Test cases"), case_counts[object_index]),
        *(
            create_quantity_column(
                heading_template.format(metric=metric_label, method=method), method_values, unit
            )
            for method, method_values in zip(metrics_by_method, values, strict=True)
        ),
    ]
    return TableSection(
        tr("Objects with the most test cases"), describe_tested_objects(evaluation), columns
    )


def build_coverage_chart(
    title: str,
    caption: str,
    x_axis_title: str,
    coverages_by_method: Mapping[str, Sequence[float]],
    target_coverage: float,
    colors_by_method: Mapping[str, str],
) -> ChartSection:
    """Return a bar chart of coverage, with a dashed line at `target_coverage`.

    Each method has three coverages: those of the test cases with the smallest, the middle and the
    largest third of its radii or intervals.
    """
    tercile_labels = [
        tr("Third of cases with lowest predicted error"),
        tr("Middle third of cases"),
        tr("Third of cases with highest predicted error"),
    ]
    traces = [
        create_bar_trace(
            method, tercile_labels, coverages, marker={"color": colors_by_method[method]}
        )
        for method, coverages in coverages_by_method.items()
    ]
    target_line = {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": target_coverage,
        "y1": target_coverage,
        "line": {"dash": "dash", "width": 1},
    }
    figure = create_figure(
        traces,
        create_axis(x_axis_title),
        create_percent_axis(tr("Coverage")),
        shapes=[target_line],
        showlegend=True,
    )
    return ChartSection(title, caption, figure, width="half")


def format_miscalibration_warning(mean_probability: float, accuracy: float) -> str:
    """Return the warning that the top predictions' `mean_probability` differs from their `accuracy`."""
    return tr(
        "The predicted probabilities are unreliable for this data. The first-ranked place had a "
        "mean probability of {probability}, but was correct in {accuracy} of the test cases."
    ).format(probability=format_percent(mean_probability), accuracy=format_percent(accuracy))
