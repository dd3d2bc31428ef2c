"""The report of the tool 'Watch list'.

The tool compares tracks with training data, and gives each unusual event an anomaly score. An alert is
an event whose score exceeds a threshold, and its reason is the type of anomaly, such as "off route".
An incident is a group of alerts about one situation, and its top alert has the highest score. A step
is the movement from a fix to the next.
"""

from __future__ import annotations

import numpy as np

from ...algorithms.anomalies.results import WatchList
from ...algorithms.arrays.intervals import compute_interval_union
from ...algorithms.arrays.operations import concatenate_ranges
from ...algorithms.arrays.types import FloatArray, IndexArray
from ...algorithms.data.labels import format_label
from ...algorithms.geometry.geodesy import is_on_earth
from ...algorithms.timestamps.time_zones import HOUR_S
from ..styles.anomaly_labels import get_anomaly_labels_and_colors
from ..styles.palette import BLUE, BLUE_RAMP
from ..text import format_local_time, tr
from .columns import create_number_column, create_text_column, create_time_column
from .page import DefinitionSection, MapAnnotation, MapSection, Report, TableSection
from .thumbnail_maps import SvgDrawing, SvgLabel, ThumbnailMap

_MAX_INCIDENTS = 20
_MAX_EXPLAINED_ALERTS = 3
"""The number of an incident's alerts that are explained and marked."""
_MAX_DRAWN_ALERTS = 30
"""The number of its alerts whose paths are drawn."""
_TRAINING_DATA_COLOR = "#dde1e6"
_TRAFFIC_COLOR = "#6b7785"
_TRAFFIC_TRAIL_INTERVALS = 2
"""The length of the line behind another object, in typical sampling intervals."""
_MIN_MAP_EXTENT_IN_SPACINGS = 8
"""The minimum extent of a map, as a multiple of the distance between samples of the training data."""
_MIN_CONTEXT_S = 6 * HOUR_S
"""The object's track is shown for this long before and after the top alert, or for its duration."""
_TIMELINE_WIDTH_PX = 720
_TIMELINE_HEIGHT_PX = 46
_TIMELINE_MARGIN_PX = 6
_TIMELINE_BAR_HEIGHT_PX = 7
_ALERT_BAR_Y_PX = 8
_MOTION_BAR_Y_PX = 20
_TIME_LABEL_Y_PX = 40


def build_watch_list_report(watch_list: WatchList, object_names: dict[str, str]) -> Report:
    """Return a ranking of the incidents, and a map and a timeline for each.

    `object_names` has the display name of each object that has one, keyed by the text of its id.
    """
    title = tr("Watch list")
    summary = _describe_alert_counts(watch_list)
    incidents = watch_list.incidents
    if not len(incidents):
        return Report(title, summary)

    _, top_alerts = np.unique(watch_list.table["incident_id"], return_index=True)
    top_alerts = top_alerts[:_MAX_INCIDENTS]
    rows = slice(len(top_alerts))
    object_labels = [_format_object_label(watch_list, alert, object_names) for alert in top_alerts]
    reason_labels = [_get_label_and_color(watch_list, alert)[0] for alert in top_alerts]
    start_time, _ = watch_list.alerts.compute_time_spans(watch_list.tracks)
    columns = [
        create_number_column(tr("Incident"), incidents["incident_id"][rows]),
        create_text_column(tr("Object"), object_labels),
        create_text_column(tr("Reason for the top alert"), reason_labels),
        create_time_column(tr("Start"), start_time[top_alerts]),
        create_text_column(
            tr("Position"), [_format_position(watch_list, alert) for alert in top_alerts]
        ),
        create_number_column(
            tr("Highest anomaly score"),
            incidents["score"][rows],
            tr(
                "A higher score means a rarer event. At a score of 3, about 0.1% of normal trips "
                "have an event of that type at least this extreme. A broken rule scores above 3."
            ),
            decimals=1,
        ),
        create_number_column(tr("Alerts"), incidents["n_alerts"][rows]),
        create_number_column(tr("Objects"), incidents["n_objects"][rows]),
    ]
    top_text = tr("The most anomalous object is {object}: {reason}.").format(
        object=object_labels[0], reason=reason_labels[0].lower()
    )
    caption = tr(
        "An incident groups the alerts with the same reason at the same location, and those of one "
        "object at the same time."
    )
    sections = [
        TableSection(tr("Highest-scoring incidents"), caption, columns),
        _build_legend(),
        *(
            _build_incident_section(watch_list, incident_id, label, object_names)
            for incident_id, label in enumerate(object_labels, start=1)
        ),
    ]
    return Report(title, f"{top_text} {summary}", sections)


def _describe_alert_counts(watch_list: WatchList) -> str:
    """Return sentences with the numbers of alerts, and of objects that could not be scored."""
    description = tr(
        "{alerts:,} {alerts:alert|alerts} in {incidents:,} {incidents:incident|incidents} "
        "{alerts:was|were} raised for {alerted:,} of {total:,} scored {total:object|objects}."
    ).format(
        alerts=len(watch_list.alerts),
        incidents=len(watch_list.incidents),
        alerted=int(np.count_nonzero(watch_list.ranking["n_events"])),
        total=len(watch_list.ranking),
    )
    if not watch_list.n_uncovered_objects:
        return description
    uncovered_text = tr(
        "For {count:,} {count:object|objects}, most of the track could not be scored, because "
        "there is too little training data nearby."
    ).format(count=watch_list.n_uncovered_objects)
    return f"{description} {uncovered_text}"


def _format_object_label(watch_list: WatchList, alert: int, object_names: dict[str, str]) -> str:
    """Return "name (id)" for the object of `alert`, or only the id if it has no name."""
    id_text = format_label(watch_list.table["object_id"][[alert]].tolist()[0])
    return f"{object_names[id_text]} ({id_text})" if id_text in object_names else id_text


def _format_position(watch_list: WatchList, alert: int) -> str:
    """Return the latitude and longitude of `alert`, or its x and y on a plane."""
    space = watch_list.tracks.space
    x, y = (float(axis[0]) for axis in space.coordinates(watch_list.alert_points[[alert]]))
    if not is_on_earth(space):
        return f"{x:.1f}, {y:.1f}"
    return f"{abs(y):.4f}\u00b0{'NS'[y < 0]} {abs(x):.4f}\u00b0{'EW'[x < 0]}"


def _get_label_and_color(watch_list: WatchList, alert: int) -> tuple[str, str]:
    """Return the translated reason of `alert`, and the color of that reason."""
    return get_anomaly_labels_and_colors()[watch_list.table["reason"][alert]]


def _build_legend() -> DefinitionSection:
    """Return the explanation of the colors in the maps and timelines."""
    definitions = {
        tr("Map"): tr(
            "The area of the top alert. The training data is light grey, and the object's track is "
            "light blue. Dark grey dots with tails are the other objects at the time of the alert. "
            "Each alert is a dot on a thick line, in the colour of its heading. The line is dashed "
            "where the route between two fixes is unknown."
        ),
        tr("Timeline"): tr(
            "The upper row marks the alerts. In the lower row, the object is moving where the bar "
            "is dark blue, and stationary where it is light blue. White is a gap in the record."
        ),
    }
    return DefinitionSection(tr("How to read the maps and timelines"), "", definitions)


def _build_incident_section(
    watch_list: WatchList, incident_id: int, object_label: str, object_names: dict[str, str]
) -> MapSection:
    """Return the map, the timeline and the explanations of one incident."""
    table = watch_list.table
    tracks = watch_list.tracks
    # The alerts are sorted by descending score.
    alert_index = np.flatnonzero(table["incident_id"] == incident_id)
    start_time, end_time = watch_list.alerts.compute_time_spans(tracks)
    annotations = []
    for alert in alert_index[:_MAX_EXPLAINED_ALERTS]:
        reason_label, color = _get_label_and_color(watch_list, alert)
        heading = tr("{reason}: {object}, {time}, {position} (score {score:.1f})").format(
            reason=reason_label,
            object=_format_object_label(watch_list, alert, object_names),
            time=format_local_time(start_time[alert]),
            position=_format_position(watch_list, alert),
            score=table["score"][alert],
        )
        annotations.append(MapAnnotation(color, heading, table["explanation"][alert]))
    if len(alert_index) > len(annotations):
        caption_template = tr("The {shown} highest-scoring of {count:,} alerts are shown.")
    else:
        caption_template = tr("{count:,} {count:alert|alerts}.")

    top_alert = alert_index[0]
    margin_s = max(_MIN_CONTEXT_S, end_time[top_alert] - start_time[top_alert])
    track_index = np.flatnonzero(tracks.object_ids == table["object_id"][top_alert])
    fix_index = concatenate_ranges(
        tracks.first_fix_index[track_index], tracks.last_fix_index[track_index] + 1
    )
    time = tracks.time[fix_index]
    period = (
        float(max(start_time[top_alert] - margin_s, time.min())),
        float(np.clip(time.max(), end_time[top_alert], end_time[top_alert] + margin_s)),
    )
    step_index = fix_index[(time >= period[0]) & (time < period[1])]
    step_index = step_index[watch_list.segmented_tracks.is_path_known[step_index]]
    return MapSection(
        f"{incident_id}. {object_label}",
        caption_template.format(shown=len(annotations), count=len(alert_index)),
        _draw_incident_map(watch_list, alert_index[:_MAX_DRAWN_ALERTS], step_index),
        _draw_timeline(watch_list, top_alert, step_index, period),
        annotations,
    )


def _draw_incident_map(
    watch_list: WatchList, alert_index: IndexArray, step_index: IndexArray
) -> SvgDrawing:
    """Return a map of the alerts `alert_index` and the steps `step_index`, zoomed to the first alert."""
    alerts = watch_list.alerts
    space = watch_list.tracks.space
    points = watch_list.tracks.points
    top_alert = alert_index[0]
    thumbnail = ThumbnailMap(
        points[alerts.first_fix_index[top_alert] : alerts.last_fix_index[top_alert] + 1],
        _MIN_MAP_EXTENT_IN_SPACINGS * watch_list.reference_model.spacing_m,
        space,
    )
    samples = watch_list.reference_model.samples
    sample_points = space.project_to_surface(samples.point)
    half_lines = samples.direction * samples.half_length_m[:, None]
    thumbnail.draw_segments(
        sample_points - half_lines, sample_points + half_lines, _TRAINING_DATA_COLOR, width_px=1
    )
    thumbnail.draw_segments(points[step_index], points[step_index + 1], BLUE_RAMP[1], width_px=1.2)
    _draw_other_objects(thumbnail, watch_list, top_alert)

    # The top alert is drawn last, so that no other one covers it.
    for alert in alert_index[::-1]:
        _, color = _get_label_and_color(watch_list, alert)
        alert_steps = np.arange(alerts.first_fix_index[alert], alerts.last_fix_index[alert])
        is_known = watch_list.segmented_tracks.is_path_known[alert_steps]
        for steps, is_dashed in ((alert_steps[is_known], False), (alert_steps[~is_known], True)):
            thumbnail.draw_segments(points[steps], points[steps + 1], color, 2.5, is_dashed)
        if alert in alert_index[:_MAX_EXPLAINED_ALERTS]:
            thumbnail.draw_marker(watch_list.alert_points[alert], color)
    return thumbnail.finish_drawing()


def _draw_other_objects(thumbnail: ThumbnailMap, watch_list: WatchList, alert: int) -> None:
    """Draw a dot and a tail for each other object whose position is known at the peak of `alert`."""
    tracks = watch_list.tracks
    time = tracks.time[watch_list.alerts.peak_fix_index[alert]]
    track_index = np.flatnonzero(
        (tracks.start_time <= time)
        & (tracks.end_time > time)
        & (tracks.object_ids != watch_list.table["object_id"][alert])
    )
    fix_index = tracks.find_fix_at_or_before(track_index, np.full(len(track_index), time))
    track_index = track_index[watch_list.segmented_tracks.is_path_known[fix_index]]
    interval_s = watch_list.reference_model.resolution.interval_s
    trails = np.stack(
        [
            tracks.interpolate_points_at_time(track_index, np.full(len(track_index), time - lag_s))
            for lag_s in interval_s * np.arange(_TRAFFIC_TRAIL_INTERVALS + 1)
        ]
    )
    thumbnail.draw_segments(
        trails[:-1].reshape(-1, 3), trails[1:].reshape(-1, 3), _TRAFFIC_COLOR, width_px=0.8
    )
    thumbnail.draw_segments(trails[0], trails[0], _TRAFFIC_COLOR, width_px=4.5)


def _draw_timeline(
    watch_list: WatchList, top_alert: int, step_index: IndexArray, period: tuple[float, float]
) -> SvgDrawing:
    """Return a timeline of the steps `step_index`, and of the alerts of the object of `top_alert`.

    `period` is the first and the last Unix time to show.
    """
    drawing = SvgDrawing(_TIMELINE_WIDTH_PX, _TIMELINE_HEIGHT_PX)
    start_time, end_time = period
    axis_width_px = _TIMELINE_WIDTH_PX - 2 * _TIMELINE_MARGIN_PX
    seconds_per_pixel = max(end_time - start_time, 1) / axis_width_px

    def to_pixels(times: FloatArray, y_px: int) -> FloatArray:
        x_px = _TIMELINE_MARGIN_PX + (times.clip(*period) - start_time) / seconds_per_pixel
        return np.column_stack([x_px, np.full(len(times), y_px)])

    def draw_bars(start: FloatArray, end: FloatArray, y_px: int, color: str) -> None:
        # Bars that are less than a pixel apart are merged.
        spans = compute_interval_union(np.zeros(len(start)), start, end, seconds_per_pixel)
        drawing.draw_segments(
            to_pixels(spans.start, y_px), to_pixels(spans.end, y_px), color, _TIMELINE_BAR_HEIGHT_PX
        )

    time = watch_list.tracks.time
    is_travel = watch_list.segmented_tracks.is_travel[step_index]
    for steps, color in ((step_index[~is_travel], BLUE_RAMP[0]), (step_index[is_travel], BLUE)):
        draw_bars(time[steps], time[steps + 1], _MOTION_BAR_Y_PX, color)
    table = watch_list.table
    alert_start, alert_end = watch_list.alerts.compute_time_spans(watch_list.tracks)
    is_shown = table["object_id"] == table["object_id"][top_alert]
    is_shown &= (alert_end >= start_time) & (alert_start <= end_time)
    for alert in np.flatnonzero(is_shown)[::-1]:
        _, color = _get_label_and_color(watch_list, alert)
        draw_bars(alert_start[[alert]], alert_end[[alert]], _ALERT_BAR_Y_PX, color)
    drawing.labels += [
        SvgLabel(2, _TIME_LABEL_Y_PX, "start", format_local_time(start_time)),
        SvgLabel(_TIMELINE_WIDTH_PX - 2, _TIME_LABEL_Y_PX, "end", format_local_time(end_time)),
    ]
    return drawing
