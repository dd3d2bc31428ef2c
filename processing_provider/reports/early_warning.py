"""The reports of predicted encounters and arrivals, and the sections that evaluate them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ... import algorithms
from ...algorithms.arrays.types import FloatArray
from ...algorithms.data.formatting import KMH_PER_MPS
from ...algorithms.data.labels import format_label
from ...algorithms.prediction.events.scoring import WARNING_PROBABILITY, WarningScores
from ..styles.palette import BLUE, CATEGORICAL_COLORS, ORANGE
from ..text import format_distance, format_duration, format_local_time, tr
from .charts import (
    create_axis,
    create_bar_trace,
    create_figure,
    create_percent_axis,
    create_reference_line_trace,
    create_scatter_trace,
    create_time_span_trace,
    create_timeline_figure,
)
from .columns import (
    PERCENT,
    TableColumn,
    create_distance_column,
    create_duration_column,
    create_number_column,
    create_quantity_column,
    create_speed_column,
    create_text_column,
    create_time_column,
    to_unix_times,
)
from .page import ChartSection, Report, Section, TableSection

_MAX_TABLE_ROWS = 100
"""The number of most probable events in a table."""
_MAX_CHART_ROWS = 25
"""The number of zones or arrivals in a chart."""


def get_analysis_notice() -> str:
    """Return the translated statement of what the predictions must not be used for."""
    return tr("This is an analysis tool. It is not an aid to navigation or to collision avoidance.")


def build_encounter_prediction_report(
    prediction: algorithms.EncounterPrediction, horizon_s: float, object_names: Mapping[str, str]
) -> Report:
    """Return a report that lists the encounters of `prediction`."""
    table = prediction.encounters.with_object_names(object_names)
    summary = tr(
        "Among {objects:,} {objects:object|objects}, {count:,} {count:pair|pairs} may come within "
        "{distance} in the next {horizon}, {likely:,} of them with a probability of at least "
        "{threshold:.0%}."
    ).format(
        objects=len(prediction.current_tracks),
        count=len(table),
        distance=format_distance(prediction.max_distance),
        horizon=format_duration(horizon_s),
        likely=(table["probability"] >= WARNING_PROBABILITY).sum(),
        threshold=WARNING_PROBABILITY,
    )
    rows = {name: values[:_MAX_TABLE_ROWS] for name, values in table.columns.items()}
    columns = [
        create_text_column(tr("Object"), rows["name_a"]),
        create_text_column(tr("Other object"), rows["name_b"]),
        _create_probability_column(rows["probability"]),
        create_time_column(tr("Time of closest approach"), to_unix_times(rows["closest_time"])),
        create_distance_column(
            tr("Predicted closest distance"),
            rows["closest_m"],
            tr(
                "The minimum distance between the two objects on their most probable paths to an "
                "encounter."
            ),
        ),
        create_speed_column(tr("Relative speed"), rows["relative_speed_kmh"] / KMH_PER_MPS),
        create_number_column(
            tr("Crossing angle (\N{DEGREE SIGN})"),
            rows["crossing_angle"],
            tr("0 is the same course, and 180 is head-on. A dash means that one is stationary."),
        ),
        create_distance_column(
            tr("CPA"),
            rows["cpa_m"],
            tr(
                "The distance at the closest point of approach, if both objects keep their present "
                "speed and course."
            ),
        ),
        create_duration_column(
            tr("TCPA"),
            rows["tcpa_s"],
            tr(
                "The time to the closest point of approach. It is 0 if the objects are moving "
                "apart."
            ),
        ),
    ]
    sections = [TableSection(tr("Predicted encounters"), _describe_rows(len(table)), columns)]
    settings = _format_settings(prediction.start_time, horizon_s)
    settings[tr("Encounter distance")] = format_distance(prediction.max_distance)
    summary = _add_prediction_time(summary, prediction.start_time)
    return Report(tr("Predicted encounters"), summary, sections if len(table) else [], settings)


def build_arrival_prediction_report(
    prediction: algorithms.ArrivalPrediction, horizon_s: float, object_names: Mapping[str, str]
) -> Report:
    """Return a report of the expected arrivals in each zone, and of their times."""
    table = prediction.arrivals.with_object_names(object_names)
    summary = tr(
        "Among {objects:,} {objects:object|objects}, {expected:,.1f} arrivals in the zones are "
        "expected in the next {horizon}. Possible arrivals that are listed: {count:,}."
    ).format(
        objects=len(prediction.current_tracks),
        expected=prediction.by_zone["expected_arrivals"].sum(),
        horizon=format_duration(horizon_s),
        count=len(table),
    )
    rows = {name: values[:_MAX_TABLE_ROWS] for name, values in table.columns.items()}
    columns = [
        create_text_column(tr("Object"), rows["object_name"]),
        create_text_column(tr("Zone"), rows["place_id"]),
        _create_probability_column(rows["probability"]),
        create_time_column(tr("Estimated arrival"), to_unix_times(rows["eta"])),
        create_time_column(tr("Earliest"), to_unix_times(rows["eta_earliest"])),
        create_time_column(tr("Latest"), to_unix_times(rows["eta_latest"])),
    ]
    sections: list[Section] = [
        _build_zone_chart(prediction.by_zone),
        _build_arrival_timeline(table),
        TableSection(tr("Predicted arrivals"), _describe_rows(len(table)), columns),
    ]
    warnings = []
    if len(prediction.start_time) and np.ptp(prediction.start_time) > horizon_s:
        warnings.append(
            tr(
                "The current tracks end at different times, and each is predicted from its own "
                "last fix. To predict all of them from one time, set the prediction time."
            )
        )
    return Report(
        tr("Predicted arrivals"),
        _add_prediction_time(summary, prediction.start_time),
        sections if len(table) else [],
        _format_settings(prediction.start_time, horizon_s),
        warnings,
    )


def build_warning_sections(scores: Sequence[WarningScores]) -> list[Section]:
    """Return a table of `scores` and their calibration plot, or nothing if `scores` is empty."""
    if not scores:
        return []
    event_labels = {"encounter": tr("Encounters"), "arrival": tr("Arrivals")}
    metrics = {name: [row.metrics[name] for row in scores] for name in scores[0].metrics}
    columns = [
        create_text_column(tr("Event"), [event_labels[row.event] for row in scores]),
        create_text_column(tr("Method"), [row.method for row in scores]),
        create_duration_column(
            tr("Tested time"),
            metrics["tested_s"],
            tr(
                "Warnings are tested in sampled parts of the test period, which last this long in total."
            ),
        ),
        create_number_column(
            tr("Events"),
            metrics["n_events"],
            tr(
                "The actual events whose whole forecast horizon lies in the tested time. Recall and "
                "lead time refer to these. Precision refers to all warnings in that time."
            ),
        ),
        create_quantity_column(
            tr("Precision"),
            metrics["precision"],
            PERCENT,
            tr(
                "The fraction of the warnings that were followed by the predicted encounter or "
                "arrival."
            ),
        ),
        create_quantity_column(
            tr("Recall"),
            metrics["recall"],
            PERCENT,
            tr(
                "The fraction of the actual encounters or arrivals that were preceded by a warning."
            ),
        ),
        create_duration_column(
            tr("Lead time"),
            metrics["lead_time_s"],
            tr("The median time from the first warning to the event."),
        ),
        create_number_column(tr("False warnings per hour"), metrics["false_per_hour"], decimals=1),
        create_number_column(
            tr("Average precision"),
            metrics["average_precision"],
            tr("How well the method ranks true events first, at any threshold. The best is 1."),
            decimals=2,
        ),
    ]
    caption = tr(
        "'auto' warns of an event whose probability is at least {threshold:.0%}. 'straight' warns "
        "if the event would occur at constant speed and course. A repeated warning counts once."
    ).format(threshold=WARNING_PROBABILITY)
    traces = [
        create_scatter_trace(
            event_labels[row.event],
            row.reliability["probability"],
            row.reliability["frequency"],
            mode="lines+markers",
            line={"color": color},
        )
        for row, color in zip(scores[::2], CATEGORICAL_COLORS, strict=False)
    ]
    figure = create_figure(
        [create_reference_line_trace([0, 1], [0, 1]), *traces],
        create_percent_axis(tr("Predicted probability")),
        create_percent_axis(tr("Observed frequency")),
    )
    chart_caption = tr(
        "How often the events that 'auto' predicted did occur. Points on the dashed line are "
        "correct probabilities."
    )
    return [
        TableSection(tr("Accuracy of encounter and arrival warnings"), caption, columns),
        ChartSection(tr("Calibration of the warnings"), chart_caption, figure, width="half"),
    ]


def _build_zone_chart(by_zone: algorithms.Table) -> ChartSection:
    """Return a bar chart of the zones with the most expected arrivals."""
    expected_count = by_zone["expected_arrivals"]
    order = np.argsort(-expected_count, kind="stable")[:_MAX_CHART_ROWS]
    labels = map(format_label, by_zone["place_id"][order].tolist())
    figure = create_figure(
        [create_bar_trace("", labels, expected_count[order], marker={"color": BLUE})],
        create_axis(tr("Zone"), type="category"),
        create_axis(tr("Expected arrivals")),
    )
    caption = tr(
        "The sum of the probabilities of all objects, including those that are not listed."
    )
    return ChartSection(tr("Expected arrivals by zone"), caption, figure, width="half")


def _build_arrival_timeline(table: algorithms.Table) -> ChartSection:
    """Return a chart of the time intervals of the most probable arrivals, earliest first."""
    order = np.argsort(table["eta"][:_MAX_CHART_ROWS], kind="stable")
    labels = [
        f"{name} \N{RIGHTWARDS ARROW} {format_label(zone)}"
        for name, zone in zip(table["object_name"][order], table["place_id"][order], strict=True)
    ]
    is_likely = table["probability"][order] >= WARNING_PROBABILITY
    traces = [
        create_time_span_trace(
            name.format(threshold=WARNING_PROBABILITY),
            to_unix_times(table["eta_earliest"][order[is_selected]]),
            to_unix_times(table["eta_latest"][order[is_selected]]),
            np.flatnonzero(is_selected),
            color,
        )
        for name, is_selected, color in (
            (tr("Probability of at least {threshold:.0%}"), is_likely, BLUE),
            (tr("Less probable"), ~is_likely, ORANGE),
        )
    ]
    caption = tr(
        "Each bar is the 80% prediction interval of the arrival time, assuming that the "
        "object enters the zone."
    )
    return ChartSection(
        tr("Arrival times"), caption, create_timeline_figure(traces, labels), width="half"
    )


def _create_probability_column(probability: FloatArray) -> TableColumn:
    """Return a column of percentages."""
    return create_quantity_column(tr("Probability"), probability, PERCENT)


def _describe_rows(row_count: int) -> str:
    """Return the caption of a table of the most probable of `row_count` events."""
    order = tr("Most probable first.")
    if row_count > _MAX_TABLE_ROWS:
        order = tr("The {shown:,} most probable of {count:,}.").format(
            shown=_MAX_TABLE_ROWS, count=row_count
        )
    return f"{order} {get_analysis_notice()}"


def _add_prediction_time(summary: str, start_time: FloatArray) -> str:
    """Return `summary`, followed by the prediction time if all tracks share it."""
    if len(np.unique(start_time)) != 1:
        return summary
    sentence = tr("The prediction time is {time}.").format(time=format_local_time(start_time[0]))
    return f"{summary} {sentence}"


def _format_settings(start_time: FloatArray, horizon_s: float) -> dict[str, str]:
    """Return the horizon, and the prediction time if all tracks share it, by label."""
    settings = {tr("Forecast horizon"): format_duration(horizon_s)}
    if len(np.unique(start_time)) == 1:
        settings[tr("Prediction time")] = format_local_time(start_time[0])
    return settings
