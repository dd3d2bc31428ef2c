"""The report of the tool 'Evaluate route prediction'.

A test case is a time in a later trip from which each method predicts the object's position one
forecast horizon ahead, and the hexagon of the H3 grid that it enters next. The error radius is the
distance from the predicted position within which a method expects the true one. The method "auto" is
the default one, and a baseline is a simpler method to compare it with.
"""

from __future__ import annotations

import numpy as np

from ...algorithms.prediction.route.error_radius import TARGET_RADIUS_COVERAGE
from ...algorithms.prediction.route.evaluation import RouteCaseResults, RouteEvaluation
from ..text import format_distance, format_duration, tr
from .charts import (
    create_axis,
    create_bar_trace,
    create_figure,
    create_percent_axis,
    create_scatter_trace,
)
from .columns import (
    PERCENT,
    create_distance_column,
    create_quantity_column,
    create_text_column,
    format_approximate_distance,
    format_percent,
    select_distance_unit,
)
from .early_warning import build_warning_sections
from .evaluations import (
    assign_method_colors,
    build_coverage_chart,
    build_method_glossary,
    build_object_metric_table,
)
from .page import ChartSection, Report, Section, TableSection

_N_PROGRESS_BINS = 4
"""The number of equal parts of a trip's duration for which the error is shown."""
_ERROR_QUANTILE_LEVELS = np.linspace(0.02, 0.98, 97)
"""The levels at which the cumulative distribution of the errors is drawn."""
_MIN_CHART_ERROR_M = 0.1
"""Smaller errors are drawn at this value, because a logarithmic axis cannot show 0."""


def build_route_evaluation_report(evaluation: RouteEvaluation) -> Report:
    """Return a report that compares the errors of the route prediction methods."""
    title = tr("Accuracy of route prediction")
    results_by_method = evaluation.results
    # "ps-tree" is evaluated exactly when H3 cells are available.
    has_h3_cells = "ps-tree" in results_by_method
    settings = {tr("Forecast horizon"): format_duration(evaluation.settings.horizon)}
    if has_h3_cells:
        settings[tr("Hexagon resolution (H3)")] = str(evaluation.settings.resolution)
    settings[tr("Trips in the initial training data")] = f"{evaluation.n_history_trips:,}"
    if evaluation.max_distance is not None:
        settings[tr("Encounter distance")] = format_distance(evaluation.max_distance)
    if not len(evaluation.object_index):
        summary = tr(
            "There are no test cases: no trip in the test data is tracked for as long as the "
            "forecast horizon."
        )
        return Report(title, summary, settings=settings)

    colors_by_method = assign_method_colors(results_by_method)
    sections: list[Section] = [
        _build_metric_table(results_by_method, has_h3_cells),
        build_method_glossary(evaluation, _get_method_descriptions()),
        _build_error_distribution_chart(results_by_method, colors_by_method),
        _build_error_by_progress_chart(evaluation, colors_by_method),
        _build_radius_coverage_chart(results_by_method, colors_by_method),
    ]
    if has_h3_cells:
        sections.append(_build_next_cell_chart(results_by_method, colors_by_method))
    sections += build_warning_sections(evaluation.warning_scores)
    sections.append(
        build_object_metric_table(
            evaluation,
            evaluation.best_baseline,
            "median_error_m",
            tr("Median error"),
            select_distance_unit,
        )
    )
    return Report(
        title, _describe_errors(evaluation), sections, settings, _format_warnings(evaluation)
    )


def _get_method_descriptions() -> dict[str, str]:
    """Return a translated description of each evaluated method."""
    return {
        "auto": tr("The default method. It combines similar past trips with the current motion."),
        "ps-tree": tr("Follows past trips that began in the same way (Lai et al. 2013)."),
        "straight": tr("Baseline: extrapolates the current speed and direction."),
        "stay-put": tr("Baseline: predicts that the object remains where it is."),
    }


def _describe_errors(evaluation: RouteEvaluation) -> str:
    """Return sentences that compare the median error of "auto" with that of the best baseline."""
    baseline = evaluation.best_baseline
    return tr(
        "At a forecast horizon of {horizon}, the default method 'auto' has a median error of "
        "{error} in {count:,} test {count:case|cases}. The best baseline, '{baseline}', has a "
        "median error of {baseline_error}."
    ).format(
        horizon=format_duration(evaluation.settings.horizon),
        error=format_approximate_distance(evaluation.results["auto"].score.median_error_m),
        count=len(evaluation.object_index),
        baseline=baseline,
        baseline_error=format_approximate_distance(
            evaluation.results[baseline].score.median_error_m
        ),
    )


def _format_warnings(evaluation: RouteEvaluation) -> list[str]:
    """Return a warning if the error radius of "auto" is miscalibrated, or else an empty list."""
    if not evaluation.is_radius_miscalibrated:
        return []
    auto_results = evaluation.results["auto"]
    warning = tr(
        "The predicted error radius is unreliable for this data. It should contain {target:.0%} of "
        "the true positions, and contained {coverage}. Among the smallest, middle and largest "
        "third of the radii, the lowest value was {lowest}."
    ).format(
        target=TARGET_RADIUS_COVERAGE,
        coverage=format_percent(auto_results.radius_coverage),
        lowest=format_percent(min(auto_results.compute_radius_coverage_by_tercile())),
    )
    return [warning]


def _build_metric_table(
    results_by_method: dict[str, RouteCaseResults], has_h3_cells: bool
) -> TableSection:
    """Return a table with the metrics of each method, and those of the next cell if `has_h3_cells`."""
    all_results = results_by_method.values()
    all_metrics = [results.score for results in all_results]
    columns = [
        create_text_column(tr("Method"), results_by_method),
        create_distance_column(
            tr("Median error"),
            [metrics.median_error_m for metrics in all_metrics],
            tr("The distance from the predicted to the true position at the forecast horizon."),
        ),
        create_quantity_column(
            tr("True positions within the error radius"),
            [results.radius_coverage for results in all_results],
            PERCENT,
            tr(
                "Test cases whose error is within the radius that the method predicted. The target "
                "is {target:.0%}."
            ).format(target=TARGET_RADIUS_COVERAGE),
        ),
        create_quantity_column(
            tr("Based on past trips"),
            [results.is_from_history.mean() for results in all_results],
            PERCENT,
            tr(
                "The fraction of test cases in which the first-ranked route follows past trips, "
                "instead of extrapolating the current motion."
            ),
        ),
    ]
    if has_h3_cells:
        columns += [
            create_quantity_column(
                tr("Next hexagon: top-1 accuracy"),
                [metrics.top1 for metrics in all_metrics],
                PERCENT,
                tr(
                    "The fraction of test cases in which the hexagon that the object enters next is "
                    "ranked first."
                ),
            ),
            create_quantity_column(
                tr("Next hexagon: top-3 accuracy"),
                [metrics.top3 for metrics in all_metrics],
                PERCENT,
                tr(
                    "The fraction of test cases in which the hexagon that the object enters next is "
                    "ranked among the first three."
                ),
            ),
        ]
    caption = tr(
        "A test case is a time at which an object is moving, including just before it stops. A "
        "dash means that the metric does not apply to the method."
    )
    return TableSection(tr("Metrics by method"), caption, columns)


def _build_error_distribution_chart(
    results_by_method: dict[str, RouteCaseResults], colors_by_method: dict[str, str]
) -> ChartSection:
    """Return a chart of the cumulative distribution of each method's errors."""
    traces = [
        create_scatter_trace(
            method,
            np.maximum(np.quantile(results.error_m, _ERROR_QUANTILE_LEVELS), _MIN_CHART_ERROR_M),
            _ERROR_QUANTILE_LEVELS,
            line={"color": colors_by_method[method]},
        )
        for method, results in results_by_method.items()
    ]
    figure = create_figure(
        traces,
        create_axis(tr("Error (m), logarithmic scale"), type="log", dtick=1),
        create_percent_axis(tr("Fraction of test cases")),
    )
    caption = tr("The fraction of test cases with at most this error. A higher curve is better.")
    return ChartSection(tr("Distribution of the errors"), caption, figure, width="half")


def _build_error_by_progress_chart(
    evaluation: RouteEvaluation, colors_by_method: dict[str, str]
) -> ChartSection:
    """Return a bar chart of each method's median error by the elapsed fraction of the trip."""
    case_bin_index = np.minimum(
        evaluation.cases.observed_fraction * _N_PROGRESS_BINS, _N_PROGRESS_BINS - 1
    ).astype(int)
    occupied_bins = np.unique(case_bin_index)
    bin_labels = [
        f"{index / _N_PROGRESS_BINS:.0%}\N{EN DASH}{(index + 1) / _N_PROGRESS_BINS:.0%}"
        for index in occupied_bins
    ]
    median_errors_m = np.array(
        [
            [np.median(results.error_m[case_bin_index == index]) for index in occupied_bins]
            for results in evaluation.results.values()
        ]
    )
    unit = select_distance_unit(median_errors_m)
    traces = [
        create_bar_trace(
            method, bin_labels, errors_m / unit.size, marker={"color": colors_by_method[method]}
        )
        for method, errors_m in zip(evaluation.results, median_errors_m, strict=True)
    ]
    figure = create_figure(
        traces,
        create_axis(tr("Elapsed fraction of the trip's duration"), type="category"),
        create_axis(unit.format_heading(tr("Median error"))),
    )
    return ChartSection(
        tr("Error by elapsed fraction of the trip"), tr("Lower is better."), figure, width="half"
    )


def _build_radius_coverage_chart(
    results_by_method: dict[str, RouteCaseResults], colors_by_method: dict[str, str]
) -> ChartSection:
    """Return a chart of how often the error radius holds, for the methods that predict one."""
    caption = tr(
        "Coverage is how often the true position is within the predicted radius. The target is "
        "{target:.0%} (dashed line), for small and large radii alike."
    ).format(target=TARGET_RADIUS_COVERAGE)
    return build_coverage_chart(
        tr("How often the true position is within the error radius"),
        caption,
        tr("Test cases by size of the predicted radius"),
        {
            method: results.compute_radius_coverage_by_tercile()
            for method, results in results_by_method.items()
            if np.isfinite(results.radius_coverage)
        },
        TARGET_RADIUS_COVERAGE,
        colors_by_method,
    )


def _build_next_cell_chart(
    results_by_method: dict[str, RouteCaseResults], colors_by_method: dict[str, str]
) -> ChartSection:
    """Return a bar chart of the top-1 and top-3 accuracy for the next H3 cell."""
    metric_labels = [tr("Ranked first"), tr("Among the first three")]
    metrics_by_method = {method: results.score for method, results in results_by_method.items()}
    traces = [
        create_bar_trace(
            method,
            metric_labels,
            [metrics.top1, metrics.top3],
            marker={"color": colors_by_method[method]},
        )
        for method, metrics in metrics_by_method.items()
        if np.isfinite(metrics.top1)
    ]
    figure = create_figure(traces, create_axis(), create_percent_axis(tr("Fraction of test cases")))
    caption = tr(
        "How often the hexagon that the object enters next is predicted. Higher is better."
    )
    return ChartSection(tr("Accuracy for the next hexagon"), caption, figure, width="half")
