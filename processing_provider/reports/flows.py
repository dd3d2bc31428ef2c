"""The report of the tool 'Trip flows'.

A flow is the set of trips from one origin to one destination. Origins and destinations are places:
the user's zones or, if there are none, the hexagonal cells of the H3 grid.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...algorithms.arrays.types import LabelArray
from ...algorithms.data.labels import format_label
from ...algorithms.data.table import Table
from ...algorithms.timestamps.periods import Periods
from ...algorithms.traffic.origin_destination import TripFlows
from ..styles.palette import BLUE_RAMP
from ..text import format_duration, tr
from .charts import (
    MAX_CHART_PERIODS,
    create_axis,
    create_bar_trace,
    create_figure,
    create_labeled_axis,
    create_time_axis,
    to_json_times,
)
from .columns import (
    create_distance_column,
    create_duration_column,
    create_number_column,
    create_text_column,
    format_place_labels,
)
from .page import ChartSection, Report, Section, TableSection

_MAX_FLOW_ROWS = 20
_MAX_MATRIX_PLACES = 15
_MATRIX_MARGIN_PX = 200
"""The height that the matrix needs for the labels of its horizontal axis."""
_MATRIX_ROW_HEIGHT_PX = 26


def build_trip_flow_report(flows: TripFlows, place_names: dict[str, str]) -> Report:
    """Return a report with the origin-destination matrix and the largest of `flows`.

    `place_names` has the name of each place that has one, keyed by the text of its id.
    """
    title = tr("Trip origins and destinations")
    labels = format_place_labels(flows.place_ids, place_names, _format_unnamed_labels(flows))
    flows = replace(flows, place_ids=labels)
    # One row for each flow over all periods, by descending number of trips.
    flow_table = replace(flows, periods=None, top=None).table
    if not len(flow_table):
        return Report(title, tr("There are no trips to count."))
    sections: list[Section] = [_build_matrix_chart(flows), _build_flow_table(flow_table)]
    if flows.periods is not None and len(flows.periods) <= MAX_CHART_PERIODS:
        sections.append(_build_departure_chart(flows, flows.periods))
    return Report(title, _describe_flows(flows, flow_table), sections)


def _format_unnamed_labels(flows: TripFlows) -> LabelArray:
    """Return each zone's name, or each cell's coordinates, because an H3 id is not readable."""
    if flows.resolution is None:
        return np.array([format_label(place_id) for place_id in flows.place_ids], dtype=object)
    # Smaller cells need more decimals to be told apart.
    decimals = 2 + flows.resolution // 4
    longitudes, latitudes = flows.trips.space.coordinates(flows.place_centers)
    labels = [
        f"({latitude:.{decimals}f}, {longitude:.{decimals}f})"
        for latitude, longitude in zip(latitudes, longitudes, strict=True)
    ]
    return np.array(labels, dtype=object)


def _describe_flows(flows: TripFlows, flow_table: Table) -> str:
    """Return sentences with the numbers of trips and flows, and the largest flow that is no loop."""
    sentences = [
        tr(
            "The data has {trips:,} {trips:trip|trips} in {flows:,} {flows:flow|flows} "
            "(combinations of origin and destination)."
        ).format(trips=len(flows.trips), flows=len(flow_table))
    ]
    non_loop_rows = np.flatnonzero(flow_table["from_place"] != flow_table["to_place"])
    if len(non_loop_rows):
        row = non_loop_rows[0]
        sentences.append(
            tr(
                "The largest flow between two different places is from {origin} to {destination}, "
                "with {count:,} {count:trip|trips}."
            ).format(
                origin=flow_table["from_place"][row],
                destination=flow_table["to_place"][row],
                count=flow_table["count"][row],
            )
        )
    else:
        sentences.append(tr("Every trip ends in the place where it started."))
    if flows.resolution is not None:
        sentences.append(
            tr(
                "Each place is a hexagon. Unless it has a name, it is labelled with the mean "
                "latitude and longitude at which trips start or end in it."
            )
        )
    return " ".join(sentences)


def _build_matrix_chart(flows: TripFlows) -> ChartSection:
    """Return a heatmap of the numbers of trips between the places with the most trip endpoints."""
    endpoint_counts = np.bincount(flows.place_index.ravel(), minlength=len(flows.place_ids))
    n_shown = min(_MAX_MATRIX_PLACES, int(np.count_nonzero(endpoint_counts)))
    shown_place_index = np.argsort(-endpoint_counts, kind="stable")[:n_shown]
    # All other places share an extra row and column, which are then dropped.
    matrix_index_by_place = np.full(len(endpoint_counts), n_shown)
    matrix_index_by_place[shown_place_index] = np.arange(n_shown)
    origin_index, destination_index = matrix_index_by_place[flows.place_index]
    trip_counts = np.zeros((n_shown + 1, n_shown + 1), dtype=np.int64)
    np.add.at(trip_counts, (origin_index, destination_index), 1)
    heatmap = {
        "type": "heatmap",
        "z": np.ma.masked_equal(trip_counts[:-1, :-1], 0).tolist(),
        "colorscale": [[0, "#eaf2fa"], [1, BLUE_RAMP[3]]],
        "texttemplate": "%{z}",
        "hoverongaps": False,
        "showscale": False,
    }
    labels = flows.place_ids[shown_place_index].tolist()
    figure = create_figure(
        [heatmap],
        create_labeled_axis(tr("Destination"), labels, tickangle=-45, showgrid=False),
        create_labeled_axis(tr("Origin"), labels, autorange="reversed", showgrid=False),
        _MATRIX_MARGIN_PX + _MATRIX_ROW_HEIGHT_PX * n_shown,
    )
    caption = tr("The number of trips between the busiest places, over the whole time span.")
    return ChartSection(tr("Origin-destination matrix"), caption, figure)


def _build_flow_table(flow_table: Table) -> TableSection:
    """Return a table of the first rows of `flow_table`."""
    rows = slice(_MAX_FLOW_ROWS)
    columns = [
        create_text_column(tr("Origin"), flow_table["from_place"][rows]),
        create_text_column(tr("Destination"), flow_table["to_place"][rows]),
        create_number_column(tr("Trips"), flow_table["count"][rows]),
        create_number_column(tr("Objects"), flow_table["n_objects"][rows]),
        create_duration_column(tr("Median travel time"), flow_table["travel_s"][rows]),
        create_distance_column(tr("Median trip length"), flow_table["length_m"][rows]),
    ]
    return TableSection(tr("Largest flows"), "", columns)


def _build_departure_chart(flows: TripFlows, periods: Periods) -> ChartSection:
    """Return a bar chart of the number of trips that start in each of `periods`."""
    period_index = periods.find_period_index(flows.trips.start_time)
    trip_counts = np.bincount(period_index, minlength=len(periods))
    edge_labels = to_json_times(periods.edge_times)
    # With `offset=0`, a bar begins at the start of its period instead of being centered on it.
    trace = create_bar_trace("", edge_labels[:-1], trip_counts, offset=0)
    time_axis = create_time_axis(range=[edge_labels[0], edge_labels[-1]])
    figure = create_figure([trace], time_axis, create_axis(tr("Trips")))
    caption = tr("The number of trips that start in each period of {duration}.").format(
        duration=format_duration(periods.duration_s)
    )
    return ChartSection(tr("Departures over time"), caption, figure)
