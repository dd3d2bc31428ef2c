"""The report of the tool 'Evaluate next place'.

Each method ranks the places that an object may go to next. A test case is one trip, predicted after a
fraction of its duration has been observed, or one visit, predicted from the visit before it. Top-1
accuracy is the fraction of test cases whose first-ranked place is correct. The method "auto" is the
default one, and also predicts an interval for the time of arrival. LP-MT is the published method of
Li et al. (2014).
"""

from __future__ import annotations

import numpy as np

from ...algorithms.prediction.eta import ETA_INTERVAL_COVERAGE
from ...algorithms.prediction.next_place.evaluation import NextPlaceEvaluation
from ...algorithms.prediction.next_place.predictor import NEXT_PLACE_METHODS
from ...algorithms.prediction.next_place.scoring import NextPlaceCaseResults
from ..text import (
    format_approximate_duration,
    format_distance,
    format_duration,
    format_per_object_value,
    tr,
)
from .charts import (
    create_axis,
    create_figure,
    create_percent_axis,
    create_reference_line_trace,
    create_scatter_trace,
    to_json_numbers,
)
from .columns import (
    PERCENT,
    create_distance_column,
    create_number_column,
    create_quantity_column,
    create_text_column,
    create_time_column,
    format_decimal,
    format_percent,
)
from .evaluations import (
    assign_method_colors,
    build_coverage_chart,
    build_method_glossary,
    build_object_metric_table,
    format_miscalibration_warning,
)
from .page import ChartSection, Report, Section, TableSection

_MAX_ERROR_ROWS = 15
_MIN_MARKER_SIZE_PX = 4
_MAX_MARKER_SIZE_PX = 26
"""The size of a marker in the calibration chart that stands for all test cases."""


def build_next_place_evaluation_report(evaluation: NextPlaceEvaluation) -> Report:
    """Return a report that compares the accuracy and calibration of the next-place methods."""
    title = tr("Accuracy of next place prediction")
    settings = _format_settings(evaluation)
    if not len(evaluation.cases):
        summary = tr(
            "There are no test cases: the test data has no trip from one place to another."
        )
        return Report(title, summary, settings=settings)

    results_by_method = evaluation.results_by_method
    colors_by_method = assign_method_colors(results_by_method)
    sections: list[Section] = [
        _build_metric_table(results_by_method),
        build_method_glossary(evaluation, _get_method_descriptions()),
    ]
    if not evaluation.stay_history.is_from_visits:
        sections.append(_build_accuracy_by_progress_chart(evaluation, colors_by_method))
    sections += [
        _build_calibration_chart(results_by_method, colors_by_method),
        _build_arrival_interval_chart(results_by_method["auto"], colors_by_method),
        _build_lp_mt_metric_table(results_by_method),
        build_object_metric_table(
            evaluation, evaluation.best_baseline, "top1", tr("Top-1 accuracy"), lambda _: PERCENT
        ),
    ]
    if evaluation.stay_history.place_positions is not None:
        sections.append(_build_largest_error_table(evaluation))
    return Report(
        title, _describe_accuracy(evaluation), sections, settings, _format_warnings(evaluation)
    )


def _get_method_descriptions() -> dict[str, str]:
    """Return a translated description of each evaluated method."""
    return {
        "auto": tr("The default method. It learns how to rank the places from the training data."),
        "lp-mt": tr("Uses the object's last place and its trip in progress (Li et al. 2014)."),
        "ppm-c": tr("Uses the sequence of the object's last few places."),
        "markov": tr("Uses only the object's last place."),
        "fleet lp-mt": tr("Baseline: 'lp-mt' with the trips of all objects pooled."),
        "recency": tr(
            "Baseline: ranks places by the object's trips, with more weight on recent ones."
        ),
        "stay-put": tr("Baseline: predicts the place that the object visited last."),
    }


def _format_settings(evaluation: NextPlaceEvaluation) -> dict[str, str]:
    """Return the size of the training data and the stay detection settings, by their labels."""
    stay_history = evaluation.stay_history
    settings = {tr("Trips in the initial training data"): f"{stay_history.n_trips:,}"}
    if not stay_history.is_from_visits:
        stay_rule = stay_history.stay_rule
        settings[tr("Stay radius")] = format_per_object_value(stay_rule.radius, format_distance)
        settings[tr("Minimum stay duration")] = format_per_object_value(
            stay_rule.duration, format_duration
        )
    return settings


def _describe_accuracy(evaluation: NextPlaceEvaluation) -> str:
    """Return sentences that compare the top-1 accuracy of "auto" with that of the best other method."""
    results_by_method = evaluation.results_by_method
    if evaluation.stay_history.is_from_visits:
        accuracy_template = tr(
            "At the start of a visit, the default method 'auto' predicts the next place correctly "
            "in {accuracy} of {count:,} test {count:case|cases}."
        )
    else:
        accuracy_template = tr(
            "After {observed:.0%} of a trip's duration, the default method 'auto' predicts the "
            "destination correctly in {accuracy} of {count:,} test {count:case|cases}."
        )
    accuracy_text = accuracy_template.format(
        observed=evaluation.seen_fraction,
        accuracy=format_percent(results_by_method["auto"].score.top1),
        count=len(evaluation.cases),
    )
    comparison_text = tr(
        "The best other method, '{baseline}', is correct in {accuracy}. In {new} of the test "
        "cases, the destination is not in the training data, so no method can predict it."
    ).format(
        baseline=evaluation.best_baseline,
        accuracy=format_percent(results_by_method[evaluation.best_baseline].score.top1),
        new=format_percent(evaluation.cases.is_new_place.mean()),
    )
    return f"{accuracy_text} {comparison_text}"


def _format_warnings(evaluation: NextPlaceEvaluation) -> list[str]:
    """Return a warning each if the probabilities or the arrival intervals of "auto" are miscalibrated."""
    auto_results = evaluation.results_by_method["auto"]
    warnings = []
    if evaluation.is_probability_miscalibrated:
        predicted_cases = auto_results.select_rows(np.isfinite(auto_results.top_probability))
        warnings.append(
            format_miscalibration_warning(
                float(predicted_cases.top_probability.mean()), predicted_cases.score.top1
            )
        )
    if evaluation.is_interval_miscalibrated:
        warnings.append(
            tr(
                "The predicted arrival intervals are unreliable for this data. They should contain "
                "{target:.0%} of the arrivals, and contained {coverage}. Among the shortest, middle "
                "and longest third of the intervals, the lowest value was {lowest}."
            ).format(
                target=ETA_INTERVAL_COVERAGE,
                coverage=format_percent(auto_results.interval_coverage),
                lowest=format_percent(min(auto_results.compute_interval_coverage_by_tercile())),
            )
        )
    return warnings


def _build_metric_table(results_by_method: dict[str, NextPlaceCaseResults]) -> TableSection:
    """Return a table with the accuracy and calibration metrics of each method."""
    all_results = results_by_method.values()
    all_metrics = [results.score for results in all_results]
    columns = [
        create_text_column(tr("Method"), results_by_method),
        create_quantity_column(
            tr("Top-1 accuracy"),
            [metrics.top1 for metrics in all_metrics],
            PERCENT,
            tr("Test cases in which the first-ranked place is the true destination."),
        ),
        create_quantity_column(
            tr("Top-3 accuracy"),
            [metrics.top3 for metrics in all_metrics],
            PERCENT,
            tr("Test cases in which the true destination is among the first three places."),
        ),
        create_quantity_column(
            tr("Test cases with a prediction"),
            [metrics.coverage for metrics in all_metrics],
            PERCENT,
            tr(
                "The fraction of test cases for which the method made a prediction. The others "
                "count as wrong."
            ),
        ),
        create_distance_column(
            tr("Median error"),
            [metrics.median_error_m for metrics in all_metrics],
            tr(
                "The distance from the first-ranked place to the true destination. It is 0 if more "
                "than half of the predictions are correct."
            ),
        ),
        create_number_column(
            tr("Log loss"),
            [results.log_loss for results in all_results],
            tr("The mean negative logarithm of the probability given to the true destination."),
            decimals=2,
        ),
        create_quantity_column(
            tr("Calibration error"),
            [results.calibration_error for results in all_results],
            PERCENT,
            tr("The mean difference between the predicted probability and the observed accuracy."),
        ),
    ]
    caption = tr("Higher is better in the first three metrics, and lower in the last three.")
    return TableSection(tr("Metrics by method"), caption, columns)


def _build_accuracy_by_progress_chart(
    evaluation: NextPlaceEvaluation, colors_by_method: dict[str, str]
) -> ChartSection:
    """Return a line chart of each method's top-1 accuracy by the observed fraction of the trip."""
    results_by_fraction = evaluation.results
    traces = [
        create_scatter_trace(
            method,
            list(results_by_fraction),
            [results[method].score.top1 for results in results_by_fraction.values()],
            "lines+markers",
            marker={"color": color},
        )
        for method, color in colors_by_method.items()
    ]
    figure = create_figure(
        traces,
        create_axis(tr("Elapsed fraction of the trip's duration"), tickformat=".0%"),
        create_percent_axis(tr("Top-1 accuracy")),
    )
    caption = tr("How often the destination is predicted correctly as the trip progresses.")
    return ChartSection(tr("Accuracy by elapsed fraction of the trip"), caption, figure)


def _build_calibration_chart(
    results_by_method: dict[str, NextPlaceCaseResults], colors_by_method: dict[str, str]
) -> ChartSection:
    """Return a reliability diagram of the methods that the prediction tool offers."""
    traces = []
    for method in NEXT_PLACE_METHODS:
        curve = results_by_method[method].compute_calibration_curve()
        case_fraction = curve.case_count / max(int(curve.case_count.sum()), 1)
        size_range_px = _MAX_MARKER_SIZE_PX - _MIN_MARKER_SIZE_PX
        marker_size_px = _MIN_MARKER_SIZE_PX + size_range_px * np.sqrt(case_fraction)
        traces.append(
            create_scatter_trace(
                method,
                curve.mean_probability,
                curve.accuracy,
                "lines+markers" if method == "auto" else "markers",
                marker={"size": to_json_numbers(marker_size_px), "color": colors_by_method[method]},
            )
        )
    figure = create_figure(
        [*traces, create_reference_line_trace([0, 1], [0, 1])],
        create_percent_axis(tr("Predicted probability of the first-ranked place")),
        create_percent_axis(tr("Top-1 accuracy")),
    )
    caption = tr(
        "Reliable probabilities lie on the diagonal. Below it, a method is overconfident. A larger "
        "dot represents more test cases."
    )
    return ChartSection(tr("Calibration of the probabilities"), caption, figure, width="half")


def _build_arrival_interval_chart(
    auto_results: NextPlaceCaseResults, colors_by_method: dict[str, str]
) -> ChartSection:
    """Return a chart of how often the arrival interval of "auto" contains the true arrival."""
    caption = tr(
        "Coverage is how often the predicted interval contains the true arrival time, where the "
        "place was predicted correctly. The target is {target:.0%} (dashed line). Over all test "
        "cases, the median error of the expected arrival time is {error}."
    ).format(
        target=ETA_INTERVAL_COVERAGE, error=format_approximate_duration(auto_results.eta_error_s)
    )
    return build_coverage_chart(
        tr("How often the true arrival is within the predicted interval"),
        caption,
        tr("Test cases by length of the arrival interval"),
        {"auto": auto_results.compute_interval_coverage_by_tercile()},
        ETA_INTERVAL_COVERAGE,
        colors_by_method,
    )


def _build_lp_mt_metric_table(results_by_method: dict[str, NextPlaceCaseResults]) -> TableSection:
    """Return a table with the metrics of the LP-MT paper for each method."""
    all_metrics = [results.compute_lp_mt_metrics() for results in results_by_method.values()]
    values = {name: [metrics[name] for metrics in all_metrics] for name in all_metrics[0]}
    columns = [
        create_text_column(tr("Method"), results_by_method),
        create_number_column(
            tr("Places already reached from the origin: cases"),
            values["n_predicted"],
            tr(
                "The number of test cases whose true destination is a place that the object had "
                "already reached from the trip's origin. The top-1 accuracy is how often, in these "
                "cases, it ranks first among those places."
            ),
        ),
        create_quantity_column(
            tr("Places already reached from the origin: top-1"), values["top1_predicted"], PERCENT
        ),
        create_number_column(
            tr("Places already reached from the origin: error rate"),
            values["error_rate_predicted"],
            tr(
                "The distance from the first-ranked of these places to the true destination, "
                "divided by the object's distance from that destination, averaged over the test "
                "cases. Lower is better."
            ),
            decimals=2,
        ),
        create_number_column(
            tr("Places not yet reached from the origin: cases"), values["n_recommended"]
        ),
        create_quantity_column(
            tr("Places not yet reached from the origin: top-1"), values["top1_recommended"], PERCENT
        ),
        create_number_column(
            tr("Places not yet reached from the origin: error rate"),
            values["error_rate_recommended"],
            decimals=2,
        ),
        create_number_column(
            tr("Combined error rate"),
            values["error_rate_combined"],
            tr(
                "For each test case, the lower error rate of the two lists of places. This choice "
                "requires the true destination, so it overstates the accuracy of every method."
            ),
            decimals=2,
        ),
        create_quantity_column(
            tr("Cases with a combined error rate below 0.1"),
            values["error_rate_under_tenth"],
            PERCENT,
        ),
    ]
    caption = tr(
        "For comparison with Li et al. (2014), which ranks two lists of places. Its predicted list "
        "has the places that the object has already reached from the trip's origin, and its "
        "recommended list has the others."
    )
    return TableSection(tr("Metrics of Li et al. (2014)"), caption, columns)


def _build_largest_error_table(evaluation: NextPlaceEvaluation) -> TableSection:
    """Return a table of the wrong predictions of "auto" that are farthest from the true place."""
    title = tr("Largest errors of 'auto'")
    results = evaluation.results_by_method["auto"]
    wrong_case_index = np.flatnonzero((results.rank > 1) & np.isfinite(results.error_m))
    if not len(wrong_case_index):
        return TableSection(title, tr("The method predicted no wrong place."), [])
    error_order = np.argsort(-results.error_m[wrong_case_index], kind="stable")
    case_index = wrong_case_index[error_order[:_MAX_ERROR_ROWS]]

    def format_true_rank(case: int) -> str:
        if evaluation.cases.is_new_place[case]:
            return tr("not in the training data")
        rank = results.rank[case]
        return format_decimal(rank, decimals=0) if np.isfinite(rank) else tr("not ranked")

    columns = [
        create_text_column(
            tr("Object"), evaluation.split.object_names[evaluation.object_index[case_index]]
        ),
        create_time_column(tr("Prediction time"), evaluation.cases.query_time[case_index]),
        create_distance_column(tr("Error"), results.error_m[case_index]),
        create_quantity_column(
            tr("Probability of the predicted place"), results.top_probability[case_index], PERCENT
        ),
        create_text_column(tr("Rank of the true destination"), map(format_true_rank, case_index)),
    ]
    return TableSection(title, tr("The output 'Test cases' has all predictions."), columns)
