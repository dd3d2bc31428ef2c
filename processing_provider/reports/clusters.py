"""The report of the tool 'Cluster tracks', which clusters trips around density peaks.

A trip's lambda is the distance to its k-th nearest trip, so a small lambda means a high density. Its
delta is the distance to the nearest denser trip, and its gamma is delta divided by lambda. The decision
graph plots delta against lambda. A trip's status is one of four: the center of a cluster, which has a
high gamma; an ordinary member; suspicious, if it is between two clusters; or abnormal, if its lambda
is too high for any cluster.
"""

from __future__ import annotations

from collections import Counter

import numpy as np

from ...algorithms.arrays.operations import divide_or_fill, find_unique_values, subsample_indices
from ...algorithms.arrays.types import FloatArray, IndexArray, PointArray
from ...algorithms.clustering.norms import (
    STATUS_ABNORMAL,
    STATUS_CENTER,
    STATUS_MEMBER,
    STATUS_SUSPICIOUS,
)
from ...algorithms.clustering.track_clustering import ClusteringResult
from ...algorithms.data.labels import lookup_object_names
from ...algorithms.data.tracks import Tracks
from ..styles.anomaly_labels import get_anomaly_labels_and_colors
from ..styles.palette import BLUE, DARK_GRAY, GRAY, ORANGE, RED, get_cluster_color
from ..text import format_approximate_duration, format_distance, format_speed, tr
from .charts import (
    PlotlyTrace,
    create_axis,
    create_figure,
    create_log_axis,
    create_reference_line_trace,
    create_scatter_trace,
    escape_chart_label,
)
from .columns import format_approximate_distance, format_decimal, format_percent
from .page import ChartSection, DefinitionSection, MapSection, Report, Section
from .thumbnail_maps import SvgDrawing, ThumbnailMap

_MAX_CLUSTER_MAPS = 35
_MAX_TRIPS_PER_MAP = 25
_VERTEX_FRACTIONS = np.linspace(0, 1, 40)
"""The fractions of a trip's length at which its line on a map has a vertex."""
_MIN_DISTANCE_M = 1e-3
"""Replaces a distance of 0 as the extent of a map, or on a logarithmic axis."""
_OTHER_CENTERS_COLOR = "#dde1e6"
_HALF_OPACITY_SUFFIX = "80"
"""The alpha channel to append to a color of the form #RRGGBB."""
_MAX_SAMPLED_MARKERS = 2500
"""The size of the sample of the trips of each status that a chart shows."""
_N_TOP_GAMMA_MARKERS = 200
"""The number of trips of each status with the highest gamma, which are shown besides the sample."""
_MIN_GAMMA_RANKS = 30
_GAMMA_RANKS_PER_CLUSTER = 3
_LOG_AXIS_RANGE_BELOW_THRESHOLD = 1000
"""The decision graph shows distances down to the lambda threshold divided by this factor."""
_CHART_HEIGHT_PX = 400


def format_abnormal_threshold_range(clustering: ClusteringResult) -> str:
    """Return the range of the trips' lambda thresholds, or one value if they are all the same."""
    distinct_limits = dict.fromkeys(map(format_distance, clustering.lambda_limit_range_m))
    return " \N{EN DASH} ".join(distinct_limits)


def get_cluster_warnings(clustering: ClusteringResult) -> list[str]:
    """Return a warning if there are too few trips, or else an empty list. "K" is a parameter id."""
    if not clustering.has_too_few_trips:
        return []
    warning = tr(
        "There are too few trips to tell normal from abnormal ones reliably: the data has "
        "{count:,}, and each cluster needs more than {k:,}. Use more data, or a lower value of K."
    ).format(count=len(clustering.trips), k=clustering.density_peaks.k)
    return [warning]


def build_cluster_report(clustering: ClusteringResult, silhouette: float, purity: float) -> Report:
    """Return a report with a map of each cluster, and the charts for choosing the thresholds.

    Parameters
    ----------
    clustering : ClusteringResult
        The clustered trips.
    silhouette : float
        The mean silhouette coefficient, or NaN if it is undefined.
    purity : float
        The purity of the clusters with respect to known classes, or NaN if there are none.
    """
    title = tr("Trip clusters and abnormal trips")
    if not len(clustering.trips):
        return Report(title, tr("There are no trips to cluster."))
    n_clusters = len(clustering.centres)
    n_mapped_clusters = min(n_clusters, _MAX_CLUSTER_MAPS)
    sections: list[Section] = [
        _build_map_legend(n_mapped_clusters, n_clusters),
        *(_build_cluster_section(clustering, index) for index in range(n_mapped_clusters)),
    ]
    abnormal_trip_index = np.flatnonzero(clustering.status_index == STATUS_ABNORMAL)
    if len(abnormal_trip_index):
        sections.append(_build_abnormal_section(clustering, abnormal_trip_index))
    sections += [
        _build_threshold_glossary(),
        _build_decision_graph(clustering),
        _build_gamma_chart(clustering),
    ]
    settings = {
        tr(
            "Distance from other trips that makes a trip abnormal (lambda)"
        ): format_abnormal_threshold_range(clustering),
        tr("Minimum density-peak score of a cluster centre (gamma)"): format_decimal(
            clustering.center_threshold, 2
        ),
        tr("Number of neighbours (K)"): str(clustering.density_peaks.k),
    }
    summary = _describe_clustering(clustering, silhouette, purity)
    return Report(title, summary, sections, settings, get_cluster_warnings(clustering))


def _describe_clustering(clustering: ClusteringResult, silhouette: float, purity: float) -> str:
    """Return sentences with the counts of clusters and statuses, and the defined quality metrics."""
    sentences = [
        tr(
            "{clusters:,} {clusters:cluster was|clusters were} found in {trips:,} "
            "{trips:trip|trips}. {abnormal:,} {abnormal:trip is|trips are} abnormal (in no "
            "cluster), and {suspicious:,} {suspicious:is|are} suspicious (between two clusters)."
        ).format(
            clusters=len(clustering.centres),
            trips=len(clustering.trips),
            abnormal=np.count_nonzero(clustering.status_index == STATUS_ABNORMAL),
            suspicious=np.count_nonzero(clustering.status_index == STATUS_SUSPICIOUS),
        )
    ]
    if np.isfinite(silhouette):
        sentences.append(
            tr(
                "The silhouette coefficient is {value:.2f}, on a scale from -1 to 1 where higher "
                "means better separated clusters."
            ).format(value=silhouette)
        )
        if clustering.is_silhouette_sampled:
            sentences.append(tr("The coefficient is estimated from a sample of the trips."))
    if np.isfinite(purity):
        sentences.append(
            tr(
                "The purity is {purity}: that fraction of the clustered trips has the most frequent "
                "known class of its cluster."
            ).format(purity=format_percent(purity))
        )
    return " ".join(sentences)


def _build_map_legend(n_mapped_clusters: int, n_clusters: int) -> DefinitionSection:
    """Return the explanation of the lines in the maps of the clusters."""
    definitions = {
        tr("Black line"): tr(
            "The trip at the centre of the cluster. It starts at the ring and ends at the dot."
        ),
        tr("Coloured lines"): tr("A sample of the cluster's trips."),
        tr("Grey lines"): tr("The centres of the other clusters, for orientation."),
    }
    caption = tr("{count:,} of {total:,} {total:cluster|clusters}, sorted by size.").format(
        count=n_mapped_clusters, total=n_clusters
    )
    return DefinitionSection(tr("Maps of the clusters"), caption, definitions)


def _build_cluster_section(clustering: ClusteringResult, cluster_index: int) -> MapSection:
    """Return the map of the cluster `cluster_index`, with the medians of its trips."""
    trips = clustering.trips
    trip_index = np.flatnonzero(clustering.cluster_index == cluster_index)
    length_m = trips.length_m[trip_index]
    duration_s = trips.duration_s[trip_index]
    if trips.is_timed:
        caption_template = tr(
            "{trips:,} {trips:trip|trips} by {objects:,} {objects:object|objects}. Median length "
            "{length}, duration {duration}, speed {speed}."
        )
    else:
        caption_template = tr(
            "{trips:,} {trips:trip|trips} by {objects:,} {objects:object|objects}. Median length "
            "{length}."
        )
    caption = caption_template.format(
        trips=len(trip_index),
        objects=len(find_unique_values(trips.object_index[trip_index])),
        length=format_approximate_distance(float(np.median(length_m))),
        duration=format_approximate_duration(float(np.median(duration_s))),
        speed=format_speed(float(np.median(divide_or_fill(length_m, duration_s)))),
    )
    cluster_id = cluster_index + 1
    drawing = _draw_trip_map(
        clustering, trip_index, get_cluster_color(cluster_id), clustering.centres[cluster_index]
    )
    title = tr("Cluster {number}").format(number=cluster_id)
    return MapSection(title, caption, drawing, width="third")


def _build_abnormal_section(clustering: ClusteringResult, trip_index: IndexArray) -> MapSection:
    """Return a map of the abnormal trips `trip_index`, with their number for each reason."""
    labels_and_colors = get_anomaly_labels_and_colors()
    reason_counts = Counter(clustering.reasons[trip_index].tolist()).most_common()
    counts_text = ", ".join(
        f"{labels_and_colors[reason][0]}: {count:,}" for reason, count in reason_counts
    )
    caption = tr(
        "The map shows a sample of the abnormal trips. Number of trips by reason: {counts}"
    ).format(counts=counts_text)
    drawing = _draw_trip_map(clustering, trip_index, RED)
    return MapSection(tr("Abnormal trips"), caption, drawing, width="third")


def _draw_trip_map(
    clustering: ClusteringResult,
    trip_index: IndexArray,
    color: str,
    center_trip_index: int | None = None,
) -> SvgDrawing:
    """Return a map of a sample of the trips `trip_index`, above the centers of the clusters.

    The trip `center_trip_index` is highlighted, with a ring at its start and a dot at its end.
    """
    trips = clustering.trips
    sample_index = trip_index[subsample_indices(len(trip_index), _MAX_TRIPS_PER_MAP)]
    sample_lines = _resample_trip_lines(trips, sample_index)
    thumbnail = ThumbnailMap(sample_lines.reshape(-1, 3), _MIN_DISTANCE_M, trips.space)

    def draw_lines(lines: PointArray, line_color: str, width_px: float) -> None:
        thumbnail.draw_segments(
            lines[:, :-1].reshape(-1, 3), lines[:, 1:].reshape(-1, 3), line_color, width_px
        )

    center_lines = _resample_trip_lines(trips, clustering.centres[:_MAX_CLUSTER_MAPS])
    draw_lines(center_lines, _OTHER_CENTERS_COLOR, width_px=1)
    draw_lines(sample_lines, color + _HALF_OPACITY_SUFFIX, width_px=1)
    if center_trip_index is not None:
        highlighted_lines = _resample_trip_lines(trips, np.array([center_trip_index]))
        draw_lines(highlighted_lines, DARK_GRAY, width_px=2)
        thumbnail.draw_marker(highlighted_lines[0, -1], DARK_GRAY)
        thumbnail.draw_marker(highlighted_lines[0, 0], DARK_GRAY, is_hollow=True)
    return thumbnail.finish_drawing()


def _resample_trip_lines(trips: Tracks, trip_index: IndexArray) -> PointArray:
    """Return each trip's points at `_VERTEX_FRACTIONS`, of shape (n_trips, n_vertices, 3)."""
    trip_index = trip_index[:, None]
    start_distance_m = trips.cumulative_distance_m[trips.first_fix_index[trip_index]]
    vertex_distance_m = start_distance_m + _VERTEX_FRACTIONS * trips.length_m[trip_index]
    vertex_time = trips.interpolate_time_at_distance(trip_index, vertex_distance_m)
    return trips.interpolate_points_at_time(trip_index, vertex_time)


def _build_threshold_glossary() -> DefinitionSection:
    """Return the definitions of the quantities in the two charts."""
    definitions = {
        tr("Lambda"): tr(
            "The distance from a trip to its K-th nearest trip. It is small where many trips are "
            "similar, and large for an abnormal trip."
        ),
        tr("Delta"): tr("The distance from a trip to the nearest trip with a smaller lambda."),
        tr("Gamma"): tr(
            "The density-peak score: delta divided by lambda. It is large for the centre of a "
            "cluster."
        ),
    }
    caption = tr("Each dot in the two charts is a trip. Hover over it to see which one.")
    return DefinitionSection(tr("Choosing the thresholds"), caption, definitions)


def _build_decision_graph(clustering: ClusteringResult) -> ChartSection:
    """Return a chart of delta against lambda, with a line for each of the two thresholds."""
    peaks = clustering.density_peaks
    min_distance_m = max(
        clustering.abnormal_threshold_m / _LOG_AXIS_RANGE_BELOW_THRESHOLD, _MIN_DISTANCE_M
    )
    lambda_m = np.maximum(peaks.lambda_m, min_distance_m)
    delta_m = np.maximum(peaks.delta_m, min_distance_m)
    lambda_threshold_m = max(clustering.abnormal_threshold_m, min_distance_m)
    normal_lambda_range_m = np.array([lambda_m.min(), lambda_threshold_m])
    traces = [
        *_create_status_traces(clustering, np.arange(len(clustering.trips)), lambda_m, delta_m),
        create_reference_line_trace([lambda_threshold_m] * 2, [delta_m.min(), delta_m.max()]),
        create_reference_line_trace(
            normal_lambda_range_m, normal_lambda_range_m * clustering.center_threshold
        ),
    ]
    figure = create_figure(
        traces,
        create_log_axis(tr("Lambda (m)")),
        create_log_axis(tr("Delta (m)")),
        _CHART_HEIGHT_PX,
    )
    caption = tr(
        "The vertical line is the median of the trips' lambda thresholds. Set 'Distance from other "
        "trips that makes a trip abnormal (lambda)' to use one value for all trips. The sloping "
        "line is the gamma threshold, and the centres are above it."
    )
    return ChartSection(tr("Decision graph"), caption, figure, width="half")


def _build_gamma_chart(clustering: ClusteringResult) -> ChartSection:
    """Return a chart of the highest gamma values of the trips that are not abnormal, by rank."""
    gamma = clustering.density_peaks.gamma
    candidate_index = np.flatnonzero((clustering.status_index != STATUS_ABNORMAL) & (gamma > 0))
    n_ranks = max(_GAMMA_RANKS_PER_CLUSTER * len(clustering.centres), _MIN_GAMMA_RANKS)
    trip_index = candidate_index[np.argsort(-gamma[candidate_index], kind="stable")[:n_ranks]]
    ranks = np.arange(1.0, len(trip_index) + 1)
    traces = [
        *_create_status_traces(clustering, trip_index, ranks, gamma[trip_index]),
        create_reference_line_trace([1, len(trip_index)], [clustering.center_threshold] * 2),
    ]
    figure = create_figure(
        traces,
        create_axis(tr("Rank")),
        create_log_axis(tr("Gamma")),
        _CHART_HEIGHT_PX,
    )
    caption = tr(
        "The line is the gamma threshold. By default it is just below the lowest gamma of any "
        "centre, and a trip above it is a centre only if a drop in density separates it from the "
        "other clusters. Set 'Minimum density-peak score of a cluster centre (gamma)' to select "
        "the centres by gamma alone."
    )
    return ChartSection(tr("Highest gamma values"), caption, figure, width="half")


def _create_status_traces(
    clustering: ClusteringResult, trip_index: IndexArray, x_values: FloatArray, y_values: FloatArray
) -> list[PlotlyTrace]:
    """Return a trace of markers for each status. The three arrays have one element per trip."""
    status_styles = (
        (STATUS_MEMBER, tr("Member"), GRAY, 4),
        (STATUS_SUSPICIOUS, tr("Suspicious"), ORANGE, 5),
        (STATUS_ABNORMAL, tr("Abnormal"), RED, 5),
        (STATUS_CENTER, tr("Centre"), BLUE, 10),
    )
    gamma = clustering.density_peaks.gamma[trip_index]
    traces = []
    for status, label, color, size_px in status_styles:
        rows = np.flatnonzero(clustering.status_index[trip_index] == status)
        rows = rows[np.argsort(-gamma[rows], kind="stable")]
        shown_rows = np.union1d(
            rows[:_N_TOP_GAMMA_MARKERS], rows[subsample_indices(len(rows), _MAX_SAMPLED_MARKERS)]
        )
        traces.append(
            create_scatter_trace(
                label,
                x_values[shown_rows],
                y_values[shown_rows],
                "markers",
                marker={"color": color, "size": size_px},
                text=_format_trip_tooltips(clustering.trips, trip_index[shown_rows]),
            )
        )
    return traces


def _format_trip_tooltips(trips: Tracks, trip_index: IndexArray) -> list[str]:
    """Return the object name and the trip id of each of `trip_index`, escaped for a chart."""
    trip_ids = trip_index if trips.trip_ids is None else trips.trip_ids[trip_index]
    object_names = lookup_object_names(trips.object_ids[trip_index], trips.names)
    template = tr("{object}, trip {trip}")
    return [
        escape_chart_label(template.format(object=object_name, trip=trip_id))
        for object_name, trip_id in zip(object_names, trip_ids, strict=True)
    ]
