"""The report of the tool 'Port calls'.

A call is one object's visit to a port, from arrival to departure. It is complete if both were
observed. Its wait is its time at anchor before its first berth. The occupancy of a berth is its total
time in use, divided by the time span of the data.
"""

from __future__ import annotations

import numpy as np

from ...algorithms.arrays.intervals import split_intervals
from ...algorithms.arrays.operations import (
    compute_group_index,
    compute_offsets,
    divide_or_fill,
    factorize,
)
from ...algorithms.arrays.types import BoolArray, FloatArray, IndexArray, LabelArray
from ...algorithms.data.labels import format_label
from ...algorithms.data.table import Table
from ...algorithms.stats.quantiles import compute_group_medians
from ...algorithms.timestamps.periods import Periods
from ...algorithms.timestamps.time_zones import HOUR_S
from ..display import get_display_settings
from ..styles.palette import BLUE, ORANGE
from ..text import format_approximate_duration, format_duration, format_local_time, tr
from .charts import create_axis, create_bar_trace, create_figure, create_time_axis, to_json_times
from .columns import (
    DisplayUnit,
    TableColumn,
    create_number_column,
    create_quantity_column,
    create_text_column,
    create_time_column,
    format_place_labels,
    select_duration_unit,
    to_unix_times,
)
from .page import ChartSection, Report, Section, TableSection

CALL_VALUE_FIELDS = (
    "arrival",
    "departure",
    "berth_start",
    "berth_end",
    "wait_s",
    "berth_s",
    "complete",
    "berths",
    "berth_times_s",
)
"""The columns that the report needs, besides "object_id" and the optional "object_name" and "kind"."""
_MAX_GROUP_ROWS = 40
_MAX_WAIT_ROWS = 15


def build_port_call_report(
    calls: Table, time_range: tuple[float, float], place_names: dict[str, str]
) -> Report:
    """Return a report on `calls`, from data whose first and last Unix time are `time_range`.

    `place_names` has the name of each detected berth that has one, keyed by the text of its id.
    """
    title = tr("Port calls")
    if not len(calls):
        return Report(title, tr("There are no calls."))
    span_s = time_range[1] - time_range[0]
    sections: list[Section] = [_build_presence_chart(calls, time_range)]
    if calls["berth_s"].any():
        sections.append(_build_berth_table(calls, span_s, place_names))
    if "kind" in calls.columns:
        kinds = np.array(
            [kind or tr("No object type") for kind in calls["kind"].tolist()], dtype=object
        )
        columns = _create_group_columns(
            tr("Object type"), kinds, calls, np.arange(len(calls)), calls["berth_s"], span_s
        )
        sections.append(TableSection(tr("Calls by object type"), "", columns))
    if calls["wait_s"].any():
        sections.append(_build_wait_table(calls))
    return Report(title, _describe_calls(calls, time_range), sections)


def _describe_calls(calls: Table, time_range: tuple[float, float]) -> str:
    """Return sentences with the numbers of calls, and the median times of the complete ones."""
    is_complete = calls["complete"]
    sentences = [
        tr(
            "From {start} to {end}, {objects:,} {objects:object|objects} made {calls:,} "
            "{calls:call|calls}, of which {complete:,} {complete:was|were} observed from arrival to "
            "departure. {waits:,} {waits:call includes|calls include} a wait."
        ).format(
            start=format_local_time(time_range[0]),
            end=format_local_time(time_range[1]),
            objects=len(set(calls["object_id"].tolist())),
            calls=len(calls),
            complete=is_complete.sum(),
            waits=np.count_nonzero(calls["wait_s"]),
        )
    ]
    for name, template in (
        ("wait_s", tr("The median of those waits, in complete calls, is {duration}.")),
        ("berth_s", tr("The median time at berth, in complete calls, is {duration}.")),
    ):
        durations_s = calls[name][is_complete & (calls[name] > 0)]
        if len(durations_s):
            sentences.append(
                template.format(duration=format_approximate_duration(float(np.median(durations_s))))
            )
    return " ".join(sentences)


def _build_presence_chart(calls: Table, time_range: tuple[float, float]) -> ChartSection:
    """Return a stacked bar chart of the mean numbers of objects that are alongside and waiting."""
    periods = Periods.from_times(np.array(time_range), None, get_display_settings().time_zone)
    edge_times = periods.edge_times
    covered_s = np.diff(np.clip(edge_times, *time_range))
    berth_start = to_unix_times(calls["berth_start"])
    wait_end = np.fmin(berth_start, to_unix_times(calls["departure"]))
    traces = []
    for name, color, start_time, end_time, total_s in (
        (tr("At berth"), BLUE, berth_start, to_unix_times(calls["berth_end"]), calls["berth_s"]),
        (tr("Waiting"), ORANGE, to_unix_times(calls["arrival"]), wait_end, calls["wait_s"]),
    ):
        # Each total is spread evenly over the part of its call that contains it.
        rows = np.flatnonzero(total_s > 0)
        weight = divide_or_fill(total_s, end_time - start_time)[rows]
        parts = split_intervals(edge_times[1:-1], start_time[rows], end_time[rows])
        period_s = np.bincount(
            parts.bin_index, (parts.end - parts.start) * weight[parts.interval_index], len(periods)
        )
        heights = divide_or_fill(period_s, covered_s)
        traces.append(
            create_bar_trace(
                name, to_json_times(edge_times[:-1]), heights, offset=0, marker={"color": color}
            )
        )
    figure = create_figure(
        traces,
        create_time_axis(),
        create_axis(tr("Mean number of objects")),
        barmode="stack",
        showlegend=True,
    )
    caption = tr("The mean in each period of {duration}.").format(
        duration=format_duration(periods.duration_s)
    )
    return ChartSection(tr("Objects at berth and objects waiting"), caption, figure)


def _build_berth_table(calls: Table, span_s: float, place_names: dict[str, str]) -> TableSection:
    """Return a table of the berths. A call that uses several berths counts at each of them."""
    call_index = compute_group_index(compute_offsets([len(berths) for berths in calls["berths"]]))
    berth_ids, berth_index = factorize(
        np.array(
            [format_label(berth) for berths in calls["berths"] for berth in berths], dtype=object
        )
    )
    durations_s = np.array([time_s for times_s in calls["berth_times_s"] for time_s in times_s])
    pair_keys, pair_index = factorize(call_index * len(berth_ids) + berth_index)
    pair_call_index, pair_berth_index = np.divmod(pair_keys, len(berth_ids))
    labels = format_place_labels(berth_ids, place_names)[pair_berth_index]
    columns = _create_group_columns(
        tr("Berth"), labels, calls, pair_call_index, np.bincount(pair_index, durations_s), span_s
    )
    caption = tr(
        "{count:,} of {total:,} {total:berth|berths}, sorted by the number of calls. A call that "
        "uses several berths counts at each of them."
    ).format(count=len(columns[0].cells), total=len(berth_ids))
    return TableSection(tr("Calls by berth"), caption, columns)


def _create_group_columns(
    heading: str,
    labels: LabelArray,
    calls: Table,
    call_index: IndexArray,
    berth_s: FloatArray,
    span_s: float,
) -> list[TableColumn]:
    """Return a row for each of the commonest `labels`, which are parallel to `call_index` and `berth_s`."""
    group_labels, group_index = factorize(labels)
    n_groups = len(group_labels)
    call_counts = np.bincount(group_index)
    rows = np.argsort(-call_counts, kind="stable")[:_MAX_GROUP_ROWS]
    is_complete = calls["complete"][call_index]
    wait_s = calls["wait_s"][call_index]

    def sum_by_group(values: FloatArray | BoolArray) -> FloatArray:
        return np.bincount(group_index, values, n_groups)[rows]

    def create_median_column(name: str, durations_s: FloatArray, description: str) -> TableColumn:
        is_counted = is_complete & (durations_s > 0)
        medians_s = compute_group_medians(
            durations_s[is_counted], group_index[is_counted], n_groups
        )[rows]
        return create_quantity_column(name, medians_s, select_duration_unit(medians_s), description)

    return [
        create_text_column(heading, group_labels[rows]),
        create_number_column(tr("Calls"), call_counts[rows]),
        create_number_column(tr("Incomplete calls"), sum_by_group(~is_complete)),
        create_number_column(tr("Calls with a wait"), sum_by_group(wait_s > 0)),
        create_median_column(
            tr("Median wait"),
            wait_s,
            tr(
                "The median over the calls that include a wait and were observed from arrival to "
                "departure."
            ),
        ),
        create_quantity_column(
            tr("Total wait"), sum_by_group(wait_s), DisplayUnit(tr("h"), HOUR_S, decimals=1)
        ),
        create_median_column(
            tr("Median time at berth"),
            berth_s,
            tr("The median over the calls that were observed from arrival to departure."),
        ),
        create_number_column(
            tr("Occupancy"),
            divide_or_fill(sum_by_group(berth_s), span_s),
            tr(
                "The mean number of objects at berth, over the time span of the data. A berth for "
                "one ship with 0.80 is in use 80% of the time."
            ),
            decimals=2,
        ),
    ]


def _build_wait_table(calls: Table) -> TableSection:
    """Return a table of the calls with the longest waits."""
    n_rows = min(_MAX_WAIT_ROWS, np.count_nonzero(calls["wait_s"]))
    rows = np.argsort(-calls["wait_s"], kind="stable")[:n_rows]
    names = calls.columns.get("object_name", calls["object_id"])[rows]
    unit = select_duration_unit(calls["wait_s"][rows])
    columns = [
        create_text_column(
            tr("Object"),
            [
                name or object_id
                for name, object_id in zip(names, calls["object_id"][rows], strict=True)
            ],
        ),
        create_time_column(tr("Arrival"), to_unix_times(calls["arrival"])[rows]),
        create_quantity_column(tr("Wait"), calls["wait_s"][rows], unit),
        create_quantity_column(tr("Time at berth"), calls["berth_s"][rows], unit),
        create_text_column(
            tr("Complete"), [tr("Yes") if flag else tr("No") for flag in calls["complete"][rows]]
        ),
    ]
    caption = tr(
        "The wait of an incomplete call may have been longer. The output layer has all calls."
    )
    return TableSection(tr("Longest waits"), caption, columns)
