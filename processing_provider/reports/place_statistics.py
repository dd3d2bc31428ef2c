"""The report of the tool 'Place statistics'.

A visit is one object's presence at a place, and its dwell time is its duration. Occupancy is the
number of objects at a place. The role of a place says whether an object spends most of its nights
there (the value "home"), most of its weekday daytime ("work"), or neither ("other").
"""

from __future__ import annotations

import numpy as np

from ...algorithms.arrays.types import IndexArray
from ...algorithms.data.labels import lookup_object_names
from ...algorithms.data.table import Table, to_datetime_column
from ...algorithms.places.statistics import PlaceStatistics
from ..styles.palette import BLUE, ORANGE
from ..text import format_approximate_duration, format_duration, tr
from .charts import (
    MAX_CHART_PERIODS,
    create_axis,
    create_figure,
    create_labeled_axis,
    create_log_axis,
    create_scatter_trace,
    create_time_axis,
    to_json_times,
)
from .columns import (
    PERCENT,
    create_duration_column,
    create_number_column,
    create_quantity_column,
    create_text_column,
    format_place_labels,
    select_duration_unit,
)
from .page import ChartSection, Report, Section, TableSection

_MAX_PLACE_ROWS = 20
_MAX_OCCUPANCY_CURVES = 6
_MAX_ROLE_ROWS = 40


def build_place_statistics_report(
    statistics: PlaceStatistics, place_names: dict[str, str]
) -> Report:
    """Return a report on the visits, dwell times and occupancy of the most visited places.

    `place_names` has the name of each place that has one, keyed by the text of its id.
    """
    title = tr("Visits and dwell times by place")
    place_table = _add_place_labels(statistics.table, place_names)
    if not len(place_table):
        return Report(title, tr("There are no visits."))
    top_rows = np.argsort(-place_table["n_visits"], kind="stable")[:_MAX_PLACE_ROWS]
    sections: list[Section] = [_build_place_table(place_table, top_rows)]
    # Visits without durations, such as check-ins, have neither dwell times nor a mean occupancy.
    if statistics.visits.has_durations:
        sections.append(_build_dwell_time_chart(place_table, top_rows))
        if len(statistics.periods) <= MAX_CHART_PERIODS:
            sections.append(
                _build_occupancy_chart(statistics, place_table, top_rows[:_MAX_OCCUPANCY_CURVES])
            )
    object_place_table = _add_place_labels(statistics.by_object, place_names)
    if (object_place_table["role"] != "other").any():
        sections.append(_build_role_table(object_place_table, statistics.visits.names))
    return Report(title, _describe_visits(statistics, place_table, top_rows[0]), sections)


def _add_place_labels(table: Table, place_names: dict[str, str]) -> Table:
    """Return the columns of `table`, and the column "place_label" with the text to show."""
    labels = format_place_labels(table["place_id"], place_names)
    return Table({**table.columns, "place_label": labels})


def _describe_visits(statistics: PlaceStatistics, place_table: Table, top_row: int) -> str:
    """Return sentences on all visits, and on the most visited place: row `top_row` of the table."""
    description = tr(
        "The data has {visits:,} {visits:visit|visits} to {places:,} {places:place|places}. The "
        "most visited place is {place}, with {count:,} {count:visit|visits}."
    ).format(
        visits=len(statistics.visits),
        places=len(place_table),
        place=place_table["place_label"][top_row],
        count=place_table["n_visits"][top_row],
    )
    median_dwell_s = place_table["median_dwell_s"][top_row]
    if not np.isfinite(median_dwell_s):
        return description
    dwell_text = tr("Its median dwell time is {duration}.").format(
        duration=format_approximate_duration(median_dwell_s)
    )
    return f"{description} {dwell_text}"


def _build_place_table(place_table: Table, rows: IndexArray) -> TableSection:
    """Return a table of the statistics in `rows` of `place_table`."""
    median_dwell_s = place_table["median_dwell_s"][rows]
    dwell_unit = select_duration_unit(median_dwell_s)
    columns = [
        create_text_column(tr("Place"), place_table["place_label"][rows]),
        create_number_column(tr("Visits"), place_table["n_visits"][rows]),
        create_number_column(
            tr("Incomplete visits"),
            place_table["n_cut"][rows],
            tr(
                "Visits whose arrival or departure was not recorded. The dwell time estimate "
                "excludes those without an arrival, and treats the duration of the others as a "
                "lower bound (censored)."
            ),
        ),
        create_number_column(tr("Objects"), place_table["n_objects"][rows]),
        create_quantity_column(tr("Median dwell time"), median_dwell_s, dwell_unit),
        create_quantity_column(
            tr("90th percentile"),
            place_table["p90_dwell_s"][rows],
            dwell_unit,
            tr("The dwell time that 90% of the visits do not exceed."),
        ),
        create_number_column(
            tr("Peak occupancy"),
            place_table["peak_occupancy"][rows],
            tr("The maximum number of objects at the place at the same time."),
        ),
        create_duration_column(
            tr("Median time until an object returns"),
            place_table["return_interval_s"][rows],
            tr("The median time from an object's departure to its next arrival at the place."),
        ),
        create_quantity_column(
            tr("Fraction of dwell time at night"),
            place_table["night_share"][rows],
            PERCENT,
            tr("The fraction of the total dwell time that is between 22:00 and 06:00."),
        ),
    ]
    caption = tr("A dash means that there is too little data to compute the value.")
    return TableSection(tr("Most visited places"), caption, columns)


def _build_dwell_time_chart(place_table: Table, rows: IndexArray) -> ChartSection:
    """Return a dot plot of the median and 90th percentile dwell times in `rows` of `place_table`."""
    place_labels = place_table["place_label"][rows].tolist()
    unit = select_duration_unit(place_table["median_dwell_s"][rows])
    traces = [
        create_scatter_trace(
            name,
            np.arange(len(rows)),
            place_table[column][rows] / unit.size,
            "markers",
            marker={"color": color, "size": 10},
        )
        for name, column, color in (
            (tr("Median"), "median_dwell_s", BLUE),
            (tr("90th percentile"), "p90_dwell_s", ORANGE),
        )
    ]
    # Short calls and overnight stays differ by orders of magnitude.
    y_axis = create_log_axis(unit.format_heading(tr("Dwell time")))
    figure = create_figure(traces, create_labeled_axis(tr("Place"), place_labels), y_axis)
    caption = tr(
        "The duration of a visit at each of the most visited places, on a logarithmic scale."
    )
    return ChartSection(tr("Dwell time"), caption, figure)


def _build_occupancy_chart(
    statistics: PlaceStatistics, place_table: Table, rows: IndexArray
) -> ChartSection:
    """Return a step chart of the mean occupancy of the places in `rows` of `place_table`."""
    occupancy = statistics.occupancy
    edge_times = statistics.periods.edge_times
    edge_labels = to_json_times(edge_times)
    period_index = to_datetime_column(edge_times).searchsorted(occupancy["period"])
    traces = []
    for row in rows:
        place_id = place_table["place_id"][row]
        is_at_place = occupancy["place_id"] == place_id
        # The table has no row for a period without visits.
        mean_occupancy = np.zeros(len(edge_times))
        mean_occupancy[period_index[is_at_place]] = occupancy["mean_occupancy"][is_at_place]
        # The last step extends to the end of the last period.
        mean_occupancy[-1] = mean_occupancy[-2]
        name = place_table["place_label"][row]
        if name.isdigit():
            name = tr("Place {place}").format(place=name)
        trace = create_scatter_trace(name, [], mean_occupancy, line={"shape": "hv"})
        traces.append({**trace, "x": edge_labels})
    figure = create_figure(
        traces,
        create_time_axis(),
        create_axis(tr("Mean number of objects"), rangemode="tozero"),
        showlegend=True,
    )
    caption = tr(
        "The mean number of objects at the most visited places, in each period of {duration}."
    ).format(duration=format_duration(statistics.periods.duration_s))
    return ChartSection(tr("Occupancy"), caption, figure)


def _build_role_table(object_place_table: Table, object_names: dict[str, str]) -> TableSection:
    """Return a table of the places that have a role for an object.

    The roles are labeled by their times of day, because a ship or an animal has no home or workplace.
    """
    role_labels = {"home": tr("Night"), "work": tr("Weekday daytime")}
    rows = np.flatnonzero(object_place_table["role"] != "other")[:_MAX_ROLE_ROWS]
    columns = [
        create_text_column(
            tr("Object"), lookup_object_names(object_place_table["object_id"][rows], object_names)
        ),
        create_text_column(
            tr("Time of day"),
            [role_labels[role] for role in object_place_table["role"][rows]],
            tr(
                "Night is from 22:00 to 06:00. Weekday daytime is from 09:00 to 17:00 on Monday to "
                "Friday, and excludes the time at the object's main place at night."
            ),
        ),
        create_text_column(tr("Main place"), object_place_table["place_label"][rows]),
        create_number_column(tr("Days with a visit"), object_place_table["n_days"][rows]),
        create_duration_column(
            tr("Total dwell time"),
            object_place_table["duration_s"][rows],
            tr("The object's total time at the place, at any time of day."),
        ),
    ]
    caption = tr(
        "An object is listed if one place clearly dominates at that time of day. The output "
        "'Places by object' has the full list, in the field 'role'."
    )
    return TableSection(tr("Main places by night and by day"), caption, columns)
