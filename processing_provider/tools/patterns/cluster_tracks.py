"""The Processing tool 'Cluster tracks'."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import override

import numpy as np

from .... import algorithms
from ...framework.input_reader import InputReader
from ...framework.log import ToolLog
from ...framework.output_writer import OutputWriter
from ...framework.parameter_values import ParameterValues
from ...framework.progress import ProgressSteps
from ...framework.tool import ParameterOrOutputDefinition, Tool, ToolGroup, ToolMetadata
from ...parameters.builders import (
    LINE_LAYER_TYPE,
    M_VALUES_FROM_TIME,
    create_field_parameter,
    create_number_output,
    create_report_parameter,
    create_setting_parameter,
    create_sink_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import create_keep_fields_parameter
from ...reports.clusters import (
    build_cluster_report,
    format_abnormal_threshold_range,
    get_cluster_warnings,
)
from ...schema.passthrough_fields import PassthroughFields, format_column_labels
from ...storage.clusters import encode_cluster_table
from ...styles.clusters import apply_cluster_centers_style, apply_clustered_tracks_style
from ...text import tr
from ..common.comparison import (
    create_comparison_parameters,
    log_comparison_settings,
    read_comparison_settings,
)
from ..common.trips import log_trip_summary


class ClusterTracksTool(Tool):
    """Cluster trips by similarity and flag the abnormal ones."""

    tool_id = "clustertracks"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Cluster tracks"),
            ToolGroup.PATTERNS,
            tr(
                "Groups similar trips into clusters, selects one trip as the centre of each "
                "cluster, and flags the trips that fit no cluster as abnormal."
            ),
            tr(
                "By default, trips are compared by the spatio-temporal Hausdorff distance "
                "(STHD) of Jiang et al. (2021), which distinguishes speeds and directions.\n\n"
                "A trip's lambda is the distance to its K-th nearest trip. A trip is abnormal "
                "if its lambda is high for its length and its cluster, and the output gives "
                "the reason. A trip's gamma measures how well it qualifies as a cluster "
                "centre. A trip is suspicious if a member of another cluster is within its "
                "lambda; the method 'sttca' counts suspicious trips as abnormal. To detect a "
                "stop or a detour within a trip, use 'Watch list'.\n\n"
                "The thresholds for lambda and gamma are derived from the data, and the report "
                "shows how to override them. Save the output as a GeoPackage to compare new "
                "trips with these clusters in 'Score tracks'."
            ),
            tr("behaviour,anomaly,outlier,abnormal,STTCA,STHD,Hausdorff"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield from create_comparison_parameters()
        yield from mark_as_advanced(
            create_setting_parameter(
                "K",
                algorithms.Arguments.setting("k"),
                tr("Number of neighbours (K)"),
                tr(
                    "A trip's lambda is the distance to its K-th nearest trip. More than K similar "
                    "trips are needed to form a cluster."
                ),
            ),
            create_setting_parameter(
                "ABNORMAL_THRESHOLD",
                algorithms.Thresholds.setting("abnormal"),
                tr("Distance from other trips that makes a trip abnormal (lambda)"),
                tr(
                    "A trip is abnormal if the distance to its K-th nearest trip (lambda) exceeds "
                    "this value, in metres. If not set, it is derived from the data: the method "
                    "'auto' derives a threshold for each trip."
                ),
            ),
            create_setting_parameter(
                "CENTER_THRESHOLD",
                algorithms.Thresholds.setting("centre"),
                tr("Minimum density-peak score of a cluster centre (gamma)"),
                tr(
                    "A trip is a cluster centre if its gamma exceeds this value. The decision "
                    "graph in the report shows the gamma values. If not set, the centres are the "
                    "density peaks that are separated by a clear drop in density."
                ),
            ),
            create_setting_parameter(
                "N_CLUSTERS",
                algorithms.Thresholds.setting("n_clusters"),
                tr("Number of clusters"),
                tr(
                    "The number of clusters to find, as an alternative to the cluster centre "
                    "threshold. With the method 'sttca', the trips with the highest gamma become "
                    "the centres. If not set, the threshold determines the number."
                ),
            ),
            create_field_parameter(
                "LABEL_FIELD",
                tr("Field with the true class of each trip"),
                tr(
                    "A field with the true class of each trip. It is used only to compute the "
                    "purity of the clusters, and does not affect the clustering. If not set, "
                    "purity is not computed."
                ),
            ),
            create_keep_fields_parameter(),
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Clustered tracks"),
            tr(
                "One line for each trip, with its cluster and its status, such as centre or "
                "abnormal."
            ),
            LINE_LAYER_TYPE,
            optional=False,
            m_values=M_VALUES_FROM_TIME,
        )
        yield create_sink_parameter(
            "CENTERS",
            tr("Cluster centres"),
            tr(
                "One line for each cluster: the trip at its centre, with the statistics of the "
                "cluster."
            ),
            LINE_LAYER_TYPE,
            m_values=M_VALUES_FROM_TIME,
        )
        yield create_report_parameter(
            tr(
                "An HTML page with a map of each cluster, and the decision graph for choosing "
                "the lambda and gamma thresholds."
            )
        )
        yield create_number_output("NUM_CLUSTERS", tr("Number of clusters found"))
        yield create_number_output("NUM_ABNORMAL", tr("Number of abnormal trips"))
        yield create_number_output("SILHOUETTE", tr("Silhouette coefficient"))
        yield create_number_output("PURITY", tr("Cluster purity"))

    @override
    def get_required_libraries(self, parameters: ParameterValues) -> tuple[str, ...]:
        return ("scipy",)

    @override
    def execute(
        self,
        parameters: ParameterValues,
        inputs: InputReader,
        outputs: OutputWriter,
        progress: ProgressSteps,
        log: ToolLog,
    ) -> None:
        label_field = parameters.read_string("LABEL_FIELD")
        comparison = read_comparison_settings(parameters)
        track_input = inputs.read_track_input(
            analysis_topic="routes",
            progress_end=0.15,
            needs_time=comparison.needs_time,
            needs_source_features=bool(label_field),
        )
        clustering = algorithms.cluster_tracks(
            track_input.tracks,
            comparison,
            thresholds=algorithms.Thresholds(
                **parameters.read_arguments(
                    abnormal="ABNORMAL_THRESHOLD",
                    centre="CENTER_THRESHOLD",
                    n_clusters="N_CLUSTERS",
                )
            ),
            **parameters.read_arguments(k="K", max_gap="MAX_GAP"),
            progress=progress.start_step(0.75),
        )
        log_trip_summary(log, clustering.rule, clustering.trips)
        log_comparison_settings(log, clustering.comparison)
        clustering.compute_reasons(progress.start_step(0.8))
        log.info_derived_parameters(
            ABNORMAL_THRESHOLD=format_abnormal_threshold_range(clustering),
            CENTER_THRESHOLD=f"{clustering.center_threshold:.3g}",
        )
        message = tr(
            "Found {count:,} {count:cluster|clusters} and {abnormal:,} abnormal "
            "{abnormal:trip|trips}."
        )
        log.info(message.format(count=len(clustering.centres), abnormal=clustering.n_abnormal))
        for warning in get_cluster_warnings(clustering):
            log.warn_with_labels(warning)
        table = encode_cluster_table(clustering)
        attribute_sources = (
            (track_input.attribute_source,) if label_field and track_input.attribute_source else ()
        )
        label_columns = PassthroughFields((label_field,), attribute_sources).read_columns(
            table, progress.start_step(0.82)
        )
        silhouette = clustering.compute_silhouette(progress.start_step(0.88))
        purity = (
            clustering.compute_purity(format_column_labels(label_columns[label_field]))
            if label_field
            else np.nan
        )
        if clustering.is_silhouette_sampled:
            log.info(tr("The silhouette coefficient is estimated from a sample of the trips."))
        outputs.results.update(
            NUM_CLUSTERS=len(clustering.centres),
            NUM_ABNORMAL=clustering.n_abnormal,
            SILHOUETTE=None if np.isnan(silhouette) else silhouette,
            PURITY=None if np.isnan(purity) else purity,
        )
        outputs.write_layer(
            "OUTPUT",
            partial(track_input.output_schema.build_layer, table, label_columns),
            partial(
                apply_clustered_tracks_style, is_published_method=clustering.comparison.published
            ),
            0.96,
        )
        outputs.write_layer(
            "CENTERS",
            track_input.create_layer_factory(clustering.centre_tracks),
            apply_cluster_centers_style,
            0.97,
        )
        outputs.write_report(
            "REPORT",
            lambda: build_cluster_report(clustering, silhouette, purity),
        )
