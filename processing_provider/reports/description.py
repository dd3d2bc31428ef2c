"""The report of the tool 'Describe tracks'.

A sampling interval is the time between two consecutive fixes of an object, and a gap is one that is
too long to interpolate across. A fault is the reason for which an input row is skipped. A suitability
verdict states whether the data can support one kind of analysis.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...algorithms.arrays.intervals import compute_interval_union
from ...algorithms.arrays.operations import (
    divide_or_fill,
    factorize,
    find_in_sorted,
    subsample_indices,
)
from ...algorithms.cleaning.screening import count_faults_by_object
from ...algorithms.data.assembly import FAULT_REASONS, Fault
from ...algorithms.data.formatting import KMH_PER_MPS
from ...algorithms.data.labels import lookup_object_names
from ...algorithms.data.tracks import Tracks
from ...algorithms.summary.description import DescriptionResult
from ...algorithms.summary.suitability import SuitabilityVerdict
from ..styles.palette import BLUE, BLUE_RAMP
from ..text import format_approximate_duration, format_local_time, tr
from .charts import (
    create_axis,
    create_bar_trace,
    create_figure,
    create_time_span_trace,
    create_timeline_figure,
)
from .columns import (
    create_distance_column,
    create_duration_column,
    create_number_column,
    create_speed_column,
    create_text_column,
    create_time_column,
    format_approximate_distance,
    select_distance_unit,
    to_unix_times,
)
from .day_sheets import build_day_sheets
from .page import ChartSection, Report, TableSection

_MAX_TIMELINE_ROWS = 40
_MAX_OBJECT_ROWS = 20
_MAX_OBJECTS_PER_FAULT = 3
_TIMELINE_WIDTH_PX = 1000
"""The approximate width of the timeline. A gap that is narrower than a pixel is not drawn."""
_MAX_DATE_TICKS = 4
"""With at most this many days, each has a tick. Automatic ticks would fall within the days."""
_SMALL_CHART_HEIGHT_PX = 280
_INTERVAL_BIN_STARTS_S = np.array([0, 2, 5, 15, 45, 90, 300, 900, 2700, 5400, 21_600, 86_400])
"""The lower edge of each bin of the histogram of sampling intervals. The last bin has no upper edge."""


def build_description_report(description: DescriptionResult) -> Report:
    """Return a report on the coverage and quality of the tracks."""
    title = tr("Track coverage and data quality")
    tracks = description.tracks
    if not len(tracks):
        return Report(title, tr("The input has no valid fixes."))
    summary = tr(
        "The data has {fixes:,} {fixes:fix|fixes} of {objects:,} {objects:object|objects}, from "
        "{start} to {end}. It contains {stays:,} {stays:stay|stays} and {trips:,} "
        "{trips:trip|trips}. The total distance travelled is {distance}."
    ).format(
        fixes=tracks.n_fixes,
        objects=len(tracks),
        start=format_local_time(tracks.start_time.min()),
        end=format_local_time(tracks.end_time.max()),
        stays=len(description.stays),
        trips=len(description.trips),
        distance=format_approximate_distance(float(description.trips.length_m.sum())),
    )
    sections = [
        _build_coverage_timeline(description),
        _build_sampling_interval_chart(tracks),
        _build_daily_distance_chart(description),
        _build_hourly_activity_chart(description),
        _build_outage_table(description),
        _build_fault_table(tracks),
        _build_object_table(description),
        _build_suitability_table(description.verdicts),
        *build_day_sheets(description),
    ]
    return Report(title, f"{summary} {_describe_time_budget(description)}", sections)


def format_suitability_reasons(verdicts: Sequence[SuitabilityVerdict]) -> list[str]:
    """Return each distinct reason of `verdicts`, followed by all of its distinct consequences."""
    consequences_by_reason: dict[str, list[str]] = {}
    for verdict in verdicts:
        reason = verdict.format_reason(tr)
        consequences_by_reason.setdefault(reason, []).append(tr(verdict.consequence))
    return [
        " ".join([reason, *dict.fromkeys(consequences)]).strip()
        for reason, consequences in consequences_by_reason.items()
    ]


def _build_coverage_timeline(description: DescriptionResult) -> ChartSection:
    """Return a timeline of when a sample of the objects was tracked, and when it was moving."""
    tracks = description.tracks
    start_order = np.argsort(tracks.start_time, kind="stable")
    object_index = start_order[subsample_indices(len(tracks), _MAX_TIMELINE_ROWS)]
    # An object outside the sample has the row -1.
    row_by_object = np.full(len(tracks), -1)
    row_by_object[object_index] = np.arange(len(object_index))
    seconds_per_pixel = (tracks.end_time.max() - tracks.start_time.min()) / _TIMELINE_WIDTH_PX
    traces = []
    for name, segments, color in (
        (tr("Tracked"), description.continuous_tracks, BLUE_RAMP[0]),
        (tr("Moving"), description.trips, BLUE),
    ):
        row_index = row_by_object[find_in_sorted(tracks.object_ids, segments.object_ids)]
        is_shown = row_index >= 0
        spans = compute_interval_union(
            row_index[is_shown],
            segments.start_time[is_shown],
            segments.end_time[is_shown],
            seconds_per_pixel,
        )
        traces.append(create_time_span_trace(name, spans.start, spans.end, spans.keys, color))
    object_names = lookup_object_names(tracks.object_ids[object_index], tracks.names)
    caption = tr(
        "{count:,} of {total:,} {total:object|objects}, sorted by the time of the first fix. An "
        "object was not tracked where its row is white. 'Moving' includes the gaps within trips."
    ).format(count=len(object_index), total=len(tracks))
    figure = create_timeline_figure(traces, object_names.tolist(), row_height_px=14)
    return ChartSection(tr("When each object was tracked"), caption, figure)


def _build_sampling_interval_chart(tracks: Tracks) -> ChartSection:
    """Return a histogram of the sampling intervals of all objects."""
    intervals_s = tracks.step_s[np.isfinite(tracks.step_s)]
    bin_index = _INTERVAL_BIN_STARTS_S.searchsorted(intervals_s, "right") - 1
    counts = np.bincount(bin_index, minlength=len(_INTERVAL_BIN_STARTS_S))
    edge_labels = [format_approximate_duration(edge_s) for edge_s in _INTERVAL_BIN_STARTS_S]
    bin_labels = [f"{start} \N{EN DASH} {end}" for start, end in pairwise(edge_labels)]
    bin_labels.append(f"\N{GREATER-THAN OR EQUAL TO} {edge_labels[-1]}")
    figure = create_figure(
        [create_bar_trace("", bin_labels, divide_or_fill(counts, len(intervals_s)))],
        create_axis(type="category", tickangle=-60),
        create_axis(tr("Fraction of intervals"), tickformat=".0%"),
        _SMALL_CHART_HEIGHT_PX,
    )
    caption = tr("The time between consecutive fixes of an object.")
    return ChartSection(tr("Sampling intervals"), caption, figure, width="third")


def _build_daily_distance_chart(description: DescriptionResult) -> ChartSection:
    """Return a bar chart of the distance that all objects traveled on each local date."""
    dates, date_index = factorize(description.days["date"])
    distance_m = np.bincount(date_index, description.days["distance_m"])
    unit = select_distance_unit(distance_m)
    ticks = {"tickvals": dates.astype(str).tolist(), "tickformat": "%Y-%m-%d"}
    figure = create_figure(
        [create_bar_trace("", dates, distance_m / unit.size)],
        create_axis(type="date", **(ticks if len(dates) <= _MAX_DATE_TICKS else {})),
        create_axis(unit.format_heading(tr("Distance"))),
        _SMALL_CHART_HEIGHT_PX,
    )
    caption = tr("The total distance travelled by all objects.")
    return ChartSection(tr("Distance by day"), caption, figure, width="third")


def _build_hourly_activity_chart(description: DescriptionResult) -> ChartSection:
    """Return a bar chart of the fraction of time spent moving in each local hour of the day."""
    hours = description.hours
    moving_fraction = divide_or_fill(
        hours["moving_s"], hours["moving_s"] + hours["resting_s"], np.nan
    )
    figure = create_figure(
        [create_bar_trace("", hours["hour"], moving_fraction)],
        create_axis(tr("Hour of the day ({zone})").format(zone=description.time_zone), dtick=3),
        create_axis(tr("Time spent moving"), tickformat=".0%"),
        _SMALL_CHART_HEIGHT_PX,
    )
    caption = tr("The fraction of the tracked time that objects spent moving.")
    return ChartSection(tr("Activity by hour"), caption, figure, width="third")


def _describe_time_budget(description: DescriptionResult) -> str:
    """Return a sentence on the fractions of moving, stationary and unknown time in all records."""
    totals_s = np.array(
        [description.table[name].sum() for name in ("moving_s", "stay_s", "unknown_s")]
    )
    moving, stationary, unknown = divide_or_fill(totals_s, totals_s.sum())
    return tr(
        "Between their first and last fixes, the objects were moving for {moving:.0%} of the time "
        "and stationary for {stationary:.0%}. The other {unknown:.0%} is unknown."
    ).format(moving=moving, stationary=stationary, unknown=unknown)


def _build_outage_table(description: DescriptionResult) -> TableSection:
    """Return the outages that affected the most objects, in time order."""
    outages = description.outages
    title = tr("Outages")
    if not len(outages):
        return TableSection(title, tr("No outage of the data feed was found."), [])
    rows = np.sort(np.argsort(-outages["n_objects"], kind="stable")[:_MAX_OBJECT_ROWS])
    start_times = to_unix_times(outages["start_time"][rows])
    scope_labels = {"feed": tr("Whole data feed"), "area": tr("One area")}
    columns = [
        create_time_column(tr("Start time"), start_times),
        create_duration_column(tr("Duration"), outages["duration_s"][rows]),
        create_text_column(
            tr("Extent of the outage"), [scope_labels[scope] for scope in outages["scope"][rows]]
        ),
        create_number_column(tr("Objects"), outages["n_objects"][rows]),
    ]
    caption = tr(
        "Periods in which most of the reporting objects stopped reporting together. The table "
        "shows {count:,} of {total:,}."
    ).format(count=len(rows), total=len(outages))
    return TableSection(title, caption, columns)


def _build_fault_table(tracks: Tracks) -> TableSection:
    """Return the number of skipped rows for each fault, with the most affected objects."""
    title = tr("Skipped input rows")
    total_counts = np.bincount([] if tracks.faults is None else tracks.faults, minlength=len(Fault))
    faults = [fault for fault in FAULT_REASONS if total_counts[fault]]
    if not faults:
        return TableSection(title, tr("No rows were skipped."), [])
    object_ids, counts_by_object = count_faults_by_object(tracks)
    object_names = lookup_object_names(object_ids, tracks.names)

    def format_affected_objects(fault: Fault) -> str:
        counts = counts_by_object[:, fault]
        top_indices = np.argsort(-counts, kind="stable")[:_MAX_OBJECTS_PER_FAULT]
        return ", ".join(
            f"{object_names[index]} ({counts[index]:,})" for index in top_indices if counts[index]
        )

    columns = [
        create_text_column(tr("Reason"), [tr(FAULT_REASONS[fault]) for fault in faults]),
        create_number_column(tr("Rows"), [total_counts[fault] for fault in faults]),
        create_text_column(
            tr("Most affected objects, with their number of rows"),
            map(format_affected_objects, faults),
        ),
    ]
    caption = tr("The other tools skip these rows too. To map them, run 'Clean points'.")
    return TableSection(title, caption, columns)


def _build_object_table(description: DescriptionResult) -> TableSection:
    """Return the statistics and the derived settings of the objects with the most fixes."""
    table = description.table.with_object_names(description.tracks.names)
    rows = np.argsort(-table["n_fixes"], kind="stable")[:_MAX_OBJECT_ROWS]
    columns = [
        create_text_column(tr("Object"), table["object_name"][rows]),
        create_number_column(tr("Fixes"), table["n_fixes"][rows]),
        create_duration_column(tr("Sampling interval"), table["interval_s"][rows]),
        create_number_column(
            tr("Gaps"),
            table["n_gaps"][rows],
            tr(
                "The number of intervals between consecutive fixes that are unusually long for the "
                "object."
            ),
        ),
        create_distance_column(
            tr("Position noise"),
            table["noise_m"][rows],
            tr("The estimated standard deviation of a position along one axis."),
        ),
        create_distance_column(tr("Distance travelled"), table["distance_m"][rows]),
        create_distance_column(
            tr("Distance travelled in gaps"),
            table["gap_distance_m"][rows],
            tr(
                "How much of 'Distance travelled' was not recorded. Across each gap in a trip, the "
                "straight line between the fixes before and after it is counted, so the true "
                "distance may be longer. Other gaps add no distance."
            ),
        ),
        create_duration_column(tr("Maximum gap"), table["max_gap_s"][rows]),
        create_speed_column(
            tr("Maximum speed"),
            table["max_speed_kmh"][rows] / KMH_PER_MPS,
            tr("The limit for outlier removal. It is not a speed that the object has reached."),
        ),
        create_distance_column(tr("Stay radius"), table["stay_radius_m"][rows]),
        create_duration_column(tr("Minimum stay duration"), table["stay_duration_s"][rows]),
    ]
    caption = tr(
        "The output layer lists all objects. The last four columns are the settings that the other "
        "tools derive for each object, unless you set them yourself."
    )
    return TableSection(tr("Objects with the most fixes"), caption, columns)


def _build_suitability_table(verdicts: Sequence[SuitabilityVerdict]) -> TableSection:
    """Return a table of whether the data suits each kind of analysis, and why."""
    topic_labels = {
        "stays": tr("Stays, places and dwell times"),
        "routes": tr("Trips, routes and speeds"),
        "next places": tr("Next place prediction"),
        "routines": tr("Daily routines"),
        "companions": tr("Encounters and co-occurrence"),
    }
    support_labels = {"yes": tr("Yes"), "partly": tr("Partly"), "no": tr("No")}
    columns = [
        create_text_column(tr("Analysis"), [topic_labels[verdict.topic] for verdict in verdicts]),
        create_text_column(
            tr("Suitable"), [support_labels[verdict.support_level] for verdict in verdicts]
        ),
        create_text_column(
            tr("Reason"), [format_suitability_reasons([verdict])[0] for verdict in verdicts]
        ),
    ]
    caption = tr(
        "Based on the sampling intervals, the gaps, and how long the objects were tracked."
    )
    return TableSection(tr("Suitability of the data for each analysis"), caption, columns)
