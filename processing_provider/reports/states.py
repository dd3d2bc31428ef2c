"""The report of the tool 'Movement states'.

A label is the state that the user has assigned to a fix. A segment is a part of a track in one state.
An object's record runs from its first fix to its last. A held-out object is one that is predicted by
a model that was trained without its labels.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...algorithms import StateEvaluation, StateModel, StatePrediction, Table
from ...algorithms.arrays.operations import divide_or_fill
from ...algorithms.arrays.types import FloatArray
from ...algorithms.data.formatting import KMH_PER_MPS
from ...algorithms.data.labels import lookup_object_names
from ...algorithms.states.classifier import StateClassifier
from ...algorithms.states.steps import NO_STATE
from ..styles.states import NO_STATE_COLOR, StateCategory
from ..text import format_approximate_duration, format_duration, tr
from .charts import (
    PlotlyAxis,
    PlotlyFigure,
    create_axis,
    create_bar_trace,
    create_figure,
    create_labeled_axis,
    create_percent_axis,
    create_time_span_trace,
    create_timeline_figure,
)
from .columns import (
    PERCENT,
    create_distance_column,
    create_duration_column,
    create_number_column,
    create_quantity_column,
    create_speed_column,
    create_text_column,
    format_percent,
    select_speed_unit,
)
from .page import ChartSection, Report, Section, TableSection

_MAX_OBJECTS = 30
"""The maximum number of objects in a chart or a table."""
_MAX_TIMELINE_SEGMENTS = 400
"""With more segments than this for one object, bars would hide each other, so there is no timeline."""


def build_states_report(
    model: StateModel,
    prediction: StatePrediction,
    evaluation: StateEvaluation | None,
    categories: Sequence[StateCategory],
    object_names: Mapping[str, str],
) -> Report:
    """Return a report on the time in each state, and on the `evaluation` or the fitted model."""
    title = tr("Movement states")
    summary = describe_time_budget(prediction, categories)
    estimator = model.estimator
    if estimator is None or not len(prediction.segments):
        return Report(title, summary)
    names = [category.name for category in categories]
    sections: list[Section] = [_build_state_table(prediction, names)]
    warnings = []
    if isinstance(estimator, StateClassifier):
        windows_s = estimator.feature_settings.windows_s
        settings = {
            tr("Labelled fixes"): f"{model.n_labeled_fixes:,}",
            tr("Time windows before and after each fix"): ", ".join(
                map(format_approximate_duration, windows_s)
            ),
        }
    else:
        sections.append(_build_distribution_table(model.distributions, names))
        settings = {tr("Minimum time between kept fixes"): format_duration(estimator.interval_s)}
    if evaluation:
        summary = f"{describe_evaluation(evaluation)} {summary}"
        sections.append(_build_confusion_table(evaluation, names))
        sections.append(_build_accuracy_table(evaluation, object_names))
        if evaluation.accuracy <= evaluation.majority_accuracy:
            warnings.append(
                tr(
                    "The model is no better than always choosing the most frequent label. Label "
                    "more objects, or merge the states whose movement is alike."
                )
            )
    object_labels = lookup_object_names(
        prediction.tracks.object_ids[:_MAX_OBJECTS], object_names
    ).tolist()
    sections.append(_build_object_chart(prediction, categories, object_labels))
    sections.append(_build_hour_chart(prediction, categories))
    segment_track_index = prediction.runs.track_index[prediction.runs.state_index != NO_STATE]
    if np.bincount(segment_track_index)[:_MAX_OBJECTS].max() <= _MAX_TIMELINE_SEGMENTS:
        sections.append(_build_timeline(prediction, categories, object_labels))
    return Report(title, summary, sections, settings, warnings)


def describe_time_budget(prediction: StatePrediction, categories: Sequence[StateCategory]) -> str:
    """Return a sentence on the fraction of the records that is in each state, and in none."""
    duration_s = prediction.summary["duration_s"]
    if not duration_s.any():
        return tr("No time could be assigned to a state.")
    fractions = duration_s / prediction.tracks.duration_s.sum()
    states = ", ".join(
        f"{category.name} {format_percent(fraction)}"
        for category, fraction in zip(categories, fractions, strict=True)
    )
    return tr("Time by state: {states}. Gaps without a state are {unknown} of the time.").format(
        states=states, unknown=format_percent(max(1 - fractions.sum(), 0))
    )


def describe_evaluation(evaluation: StateEvaluation) -> str:
    """Return sentences on the held-out accuracy, and on that of the majority class."""
    if evaluation.is_split_by_time:
        template = tr(
            "Only one object has labels, so periods of its record were held out, and the accuracy "
            "on other objects may be lower. {accuracy} of the held-out fixes got their labelled "
            "state. Always choosing the most frequent label gives {majority}."
        )
    else:
        template = tr(
            "On objects held out of the training, {accuracy} of the fixes got their labelled "
            "state. Always choosing the most frequent label gives {majority}."
        )
    return template.format(
        accuracy=format_percent(evaluation.accuracy),
        majority=format_percent(evaluation.majority_accuracy),
    )


def _build_state_table(prediction: StatePrediction, names: Sequence[str]) -> TableSection:
    """Return a table of the totals of each state."""
    summary = prediction.summary
    duration_s = summary["duration_s"]
    columns = [
        create_text_column(tr("State"), names),
        create_duration_column(tr("Time"), duration_s),
        create_quantity_column(
            tr("Fraction of time"), duration_s / prediction.tracks.duration_s.sum(), PERCENT
        ),
        create_distance_column(tr("Distance"), summary["distance_m"]),
        create_speed_column(tr("Mean speed"), summary["speed_kmh"] / KMH_PER_MPS),
        create_number_column(tr("Segments"), summary["n_segments"]),
        create_duration_column(
            tr("Mean segment duration"),
            divide_or_fill(duration_s, summary["n_segments"], np.nan),
            tr("A segment ends at a change of state, or at a gap without a state."),
        ),
    ]
    return TableSection(tr("States"), "", columns)


def _build_distribution_table(distributions: Table, names: Sequence[str]) -> TableSection:
    """Return a table of the parameters of the hidden Markov model."""
    mean_mps = distributions["mean_speed_kmh"] / KMH_PER_MPS
    speed_unit = select_speed_unit(mean_mps[:1])
    columns = [
        create_text_column(tr("State"), names),
        create_distance_column(
            tr("Mean step length"),
            distributions["mean_step_m"],
            tr(
                "The distance covered between consecutive fixes, at the state's mean speed and the "
                "median time between fixes."
            ),
        ),
        create_quantity_column(tr("Mean speed"), mean_mps, speed_unit),
        create_quantity_column(
            tr("Standard deviation of speed"),
            distributions["sd_speed_kmh"] / KMH_PER_MPS,
            speed_unit,
        ),
        create_quantity_column(
            tr("Steps with no movement"), distributions["zero_probability"], PERCENT
        ),
        create_number_column(
            tr("Mean turning angle (degrees)"),
            distributions["mean_turn_deg"].round() + 0.0,  # The sum turns -0 into 0.
            tr("0 is straight on, and 180 or -180 is a reversal. Left turns are positive."),
        ),
        create_number_column(
            tr("Concentration"),
            distributions["turn_concentration"],
            tr(
                "How tightly the turning angles are concentrated around their mean. At 0, all "
                "directions are equally likely."
            ),
            decimals=2,
        ),
        create_quantity_column(
            tr("Persistence"),
            distributions["persistence"],
            PERCENT,
            tr("The probability that the object is still in this state in the next step."),
        ),
    ]
    caption = tr(
        "In each state, the speed of a step is zero or has a gamma distribution, and the turning "
        "angle has a von Mises distribution."
    )
    return TableSection(tr("Hidden Markov model"), caption, columns)


def _build_confusion_table(evaluation: StateEvaluation, names: Sequence[str]) -> TableSection:
    """Return the confusion matrix, with each state's recall and precision."""
    matrix = evaluation.confusion_matrix
    columns = [
        create_text_column(tr("Label"), names),
        *(
            create_number_column(tr("Predicted: {state}").format(state=name), counts)
            for name, counts in zip(names, matrix.T, strict=True)
        ),
        create_quantity_column(
            tr("Recall"),
            divide_or_fill(matrix.diagonal(), matrix.sum(axis=1), np.nan),
            PERCENT,
            tr("The fraction of the fixes with this label that were predicted correctly."),
        ),
        create_quantity_column(
            tr("Precision"),
            divide_or_fill(matrix.diagonal(), matrix.sum(axis=0), np.nan),
            PERCENT,
            tr("The fraction of the fixes predicted as this state that have this label."),
        ),
    ]
    caption = tr("The number of held-out fixes, by their label and their predicted state.")
    return TableSection(tr("Confusion matrix"), caption, columns)


def _build_accuracy_table(
    evaluation: StateEvaluation, object_names: Mapping[str, str]
) -> TableSection:
    """Return a table of the held-out objects with the lowest accuracy."""
    table = evaluation.table
    rows = np.argsort(table["accuracy"], kind="stable")[:_MAX_OBJECTS]
    columns = [
        create_text_column(
            tr("Object"), lookup_object_names(table["object_id"][rows], object_names)
        ),
        create_number_column(tr("Labelled fixes"), table["n_fixes"][rows]),
        create_quantity_column(tr("Accuracy"), table["accuracy"][rows], PERCENT),
        create_quantity_column(
            tr("Majority class"),
            table["majority_accuracy"][rows],
            PERCENT,
            tr("The accuracy of always choosing the most frequent label."),
        ),
    ]
    caption = tr("Sorted by accuracy, lowest first. {caption}").format(
        caption=_describe_object_limit(len(rows), len(table))
    )
    return TableSection(tr("Accuracy by object"), caption, columns)


def _build_object_chart(
    prediction: StatePrediction, categories: Sequence[StateCategory], object_labels: Sequence[str]
) -> ChartSection:
    """Return stacked bars of the time in each state, for the first objects."""
    tracks = prediction.tracks
    runs = prediction.runs
    n_objects = len(object_labels)
    run_s = tracks.time[runs.last_fix_index] - tracks.time[runs.first_fix_index]

    def compute_fractions(state_index: int) -> FloatArray:
        state_s = np.bincount(
            runs.track_index, run_s * (runs.state_index == state_index), n_objects
        )
        return divide_or_fill(state_s[:n_objects], tracks.duration_s[:n_objects])

    figure = _create_stacked_figure(
        [*categories, StateCategory(None, tr("No state"), NO_STATE_COLOR)],
        [compute_fractions(index) for index in (*range(len(categories)), NO_STATE)],
        create_labeled_axis("", object_labels),
    )
    caption = _describe_object_limit(n_objects, len(tracks))
    return ChartSection(tr("Time budget by object"), caption, figure, width="half")


def _build_hour_chart(
    prediction: StatePrediction, categories: Sequence[StateCategory]
) -> ChartSection:
    """Return stacked bars of the time in each state, for each local hour of the day."""
    duration_s = np.array([prediction.sum_by_hour(index) for index in range(len(categories))])
    axis = create_axis(tr("Hour of the day ({zone})").format(zone=prediction.time_zone), dtick=3)
    fractions = divide_or_fill(duration_s, duration_s.sum(axis=0))
    figure = _create_stacked_figure(categories, list(fractions), axis)
    return ChartSection(tr("Time budget by hour of the day"), "", figure, width="half")


def _create_stacked_figure(
    categories: Sequence[StateCategory], fractions: Sequence[FloatArray], x_axis: PlotlyAxis
) -> PlotlyFigure:
    """Return bars at 0, 1, 2 and so on, which stack the `fractions` of each of `categories`."""
    traces = [
        create_bar_trace(name, (), heights, x=list(range(len(heights))), marker={"color": color})
        for (_, name, color), heights in zip(categories, fractions, strict=True)
    ]
    figure = create_figure(
        traces, x_axis, create_percent_axis(tr("Fraction of time")), barmode="stack"
    )
    figure["layout"]["legend"]["traceorder"] = "normal"
    return figure


def _build_timeline(
    prediction: StatePrediction, categories: Sequence[StateCategory], object_labels: Sequence[str]
) -> ChartSection:
    """Return a timeline of the segments of the first objects."""
    time = prediction.tracks.time
    runs = prediction.runs
    is_shown = runs.track_index < len(object_labels)
    caption = _describe_object_limit(len(object_labels), len(prediction.tracks))
    traces = []
    for state_index, (_, name, color) in enumerate(categories):
        run_index = np.flatnonzero(is_shown & (runs.state_index == state_index))
        start_time = time[runs.first_fix_index[run_index]]
        end_time = time[runs.last_fix_index[run_index]]
        traces.append(
            create_time_span_trace(name, start_time, end_time, runs.track_index[run_index], color)
        )
    return ChartSection(tr("Timeline"), caption, create_timeline_figure(traces, object_labels))


def _describe_object_limit(shown_count: int, object_count: int) -> str:
    """Return a sentence on the objects that a section omits, or "" if it shows all."""
    if shown_count == object_count:
        return ""
    return tr("{count:,} of {total:,} objects are shown.").format(
        count=shown_count, total=object_count
    )
