"""Builders of plotly.js figures in the style that all reports share.

The figures are JSON-serializable dictionaries, so building them needs no plotly import. A trace is
plotly's term for one data series. Each `**attributes` argument holds further plotly attributes.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...algorithms.arrays.types import FloatArray, IndexArray
from ...algorithms.data.table import to_datetime_column
from ...algorithms.timestamps.time_zones import to_wall_clock
from ..display import get_display_settings
from ..styles.palette import CATEGORICAL_COLORS, DARK_GRAY
from ..text import tr

type PlotlyTrace = dict[str, Any]
type PlotlyAxis = dict[str, Any]
type PlotlyFigure = dict[str, Any]

MAX_CHART_PERIODS = 5000
"""A time series with more periods than this is not charted."""
_MAX_TICK_LABEL_LENGTH = 50
_JSON_DECIMALS = 4
"""Values are rounded to this many decimals, to limit the size of the file."""
_TIMELINE_MARGIN_PX = 120
"""The height that a timeline needs for its legend and its time axis."""


def to_json_numbers(values: ArrayLike) -> list[Any]:
    """Return `values` as a list of rounded floats, with None for those that are not finite."""
    return np.ma.masked_invalid(np.round(np.asarray(values, dtype=float), _JSON_DECIMALS)).tolist()


def to_json_times(unix_times: FloatArray) -> list[str]:
    """Return `unix_times` as ISO 8601 strings in the display time zone, for `create_time_axis`."""
    wall_times = to_wall_clock(unix_times, get_display_settings().time_zone)
    return to_datetime_column(wall_times).astype(str).tolist()


def escape_chart_label(label: object) -> str:
    """Return `label` escaped, so that plotly interprets no HTML tag or `%{template}` in it."""
    return escape(str(label), quote=False).replace("%", "&#37;")


def create_scatter_trace(
    name: str, x_values: ArrayLike, y_values: ArrayLike, mode: str = "lines", **attributes: Any
) -> PlotlyTrace:
    """Return a trace of lines, markers or both, as `mode` says. `name` is its legend entry."""
    return {
        "type": "scatter",
        "name": escape_chart_label(name),
        "x": to_json_numbers(x_values),
        "y": to_json_numbers(y_values),
        "mode": mode,
        **attributes,
    }


def create_bar_trace(
    name: str, labels: Iterable[object], heights: ArrayLike, **attributes: Any
) -> PlotlyTrace:
    """Return a trace with a vertical bar at each of `labels`. `name` is its legend entry."""
    return {
        "type": "bar",
        "name": escape_chart_label(name),
        "x": [escape_chart_label(label) for label in labels],
        "y": to_json_numbers(heights),
        **attributes,
    }


def create_time_span_trace(
    name: str, start_time: FloatArray, end_time: FloatArray, row_index: IndexArray, color: str
) -> PlotlyTrace:
    """Return a trace for `create_timeline_figure`, with a horizontal bar for each time span.

    `start_time` and `end_time` are Unix times, and `row_index` is each span's row of the timeline.
    """
    # The axis shows wall-clock time, which jumps at a daylight saving transition.
    wall_times = to_wall_clock(np.stack([start_time, end_time]), get_display_settings().time_zone)
    duration_ms = 1000 * np.maximum(wall_times[1] - wall_times[0], 0)
    return {
        "type": "bar",
        "orientation": "h",
        "name": escape_chart_label(name),
        # The outline keeps a bar visible if it is narrower than a pixel.
        "marker": {"color": color, "line": {"color": color, "width": 0.5}},
        "base": to_json_times(start_time),
        "x": to_json_numbers(duration_ms),
        "y": row_index.tolist(),
    }


def create_reference_line_trace(x_values: ArrayLike, y_values: ArrayLike) -> PlotlyTrace:
    """Return a dashed line that has no legend entry and no tooltip."""
    return create_scatter_trace(
        "",
        x_values,
        y_values,
        line={"dash": "dash", "color": DARK_GRAY, "width": 1},
        showlegend=False,
        hoverinfo="skip",
    )


def create_axis(title: str = "", **attributes: Any) -> PlotlyAxis:
    """Return an axis with light grid lines."""
    return {
        "title": {"text": title, "standoff": 8},
        "gridcolor": "#eef0f3",
        "zeroline": False,
        "automargin": True,
        **attributes,
    }


def create_percent_axis(title: str) -> PlotlyAxis:
    """Return an axis that shows fractions from 0 to 1 as percentages."""
    return create_axis(title, tickformat=".0%", range=[0, 1.02])


def create_log_axis(title: str) -> PlotlyAxis:
    """Return a logarithmic axis, with labels at 1, 2 and 5 times each power of ten."""
    return create_axis(title, type="log", dtick="D2", tickformat=",~r")


def create_time_axis(**attributes: Any) -> PlotlyAxis:
    """Return an axis of dates and times in the display time zone."""
    title = tr("{name} ({unit})").format(name=tr("Time"), unit=get_display_settings().time_zone)
    return create_axis(title, type="date", **attributes)


def create_labeled_axis(title: str, labels: Sequence[object], **attributes: Any) -> PlotlyAxis:
    """Return an axis whose positions 0, 1, 2, ... show `labels`, shortened if they are long.

    Unlike plotly's category axis, it keeps equal labels apart, such as two objects with one name.
    """
    return create_axis(
        title,
        tickvals=list(range(len(labels))),
        ticktext=[escape_chart_label(_truncate_label(str(label))) for label in labels],
        tickfont={"size": 10},
        **attributes,
    )


def _truncate_label(label: str) -> str:
    """Return `label`, cut to `_MAX_TICK_LABEL_LENGTH` characters with an ellipsis if it is longer."""
    if len(label) <= _MAX_TICK_LABEL_LENGTH:
        return label
    return label[: _MAX_TICK_LABEL_LENGTH - 1] + "\N{HORIZONTAL ELLIPSIS}"


def create_figure(
    traces: Iterable[PlotlyTrace],
    x_axis: PlotlyAxis,
    y_axis: PlotlyAxis,
    height_px: int = 340,
    **layout_attributes: Any,
) -> PlotlyFigure:
    """Return the figure that `Plotly.newPlot` takes: its data, layout and configuration."""
    return {
        "data": list(traces),
        "layout": {
            "xaxis": x_axis,
            "yaxis": y_axis,
            "height": height_px,
            "colorway": CATEGORICAL_COLORS,
            "font": {"family": "system-ui, sans-serif", "color": DARK_GRAY},
            "margin": {"l": 10, "r": 10, "t": 28, "b": 10},
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
            "hovermode": "closest",
            **layout_attributes,
        },
        "config": {
            "displaylogo": False,
            "responsive": True,
            "modeBarButtons": [["toImage", "resetScale2d"]],
        },
    }


def create_timeline_figure(
    traces: Iterable[PlotlyTrace], row_labels: Sequence[object], row_height_px: int = 20
) -> PlotlyFigure:
    """Return a figure of `create_time_span_trace` traces, with row 0 at the top."""
    n_rows = len(row_labels)
    return create_figure(
        traces,
        create_time_axis(),
        create_labeled_axis("", row_labels, range=[n_rows - 0.4, -0.6]),
        _TIMELINE_MARGIN_PX + row_height_px * n_rows,
        barmode="overlay",
        showlegend=True,
    )
