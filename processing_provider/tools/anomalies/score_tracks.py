"""The Processing tool 'Score tracks'."""

from __future__ import annotations

from collections.abc import Iterator
from typing import override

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
    POINT_LAYER_TYPE,
    create_boolean_parameter,
    create_number_output,
    create_sink_parameter,
    create_source_parameter,
    mark_as_advanced,
)
from ...parameters.input_layers import create_track_input_parameters
from ...parameters.shared import (
    create_keep_fields_parameter,
    create_max_gap_parameter,
    create_z_field_parameter,
)
from ...storage.clusters import read_cluster_norms
from ...styles.clusters import apply_deviations_style, apply_scored_tracks_style
from ...text import tr
from ..common.trips import log_trip_summary


class ScoreTracksTool(Tool):
    """Score new trips against the stored result of `ClusterTracksTool`."""

    tool_id = "scoretracks"

    @override
    def create_metadata(self) -> ToolMetadata:
        return ToolMetadata(
            tr("Score tracks"),
            ToolGroup.ANOMALIES,
            tr(
                "Assigns new trips to the clusters found by 'Cluster tracks', and reports why "
                "and where each abnormal trip deviates."
            ),
            tr(
                "A trip's score is its distance to the K-th nearest clustered trip (lambda), "
                "divided by the abnormal trip threshold of the nearest clustered trip. A trip "
                "with a score above 1 is abnormal. The reason is 'off route', 'wrong way', "
                "'too fast' or 'too slow'.\n\n"
                "K and the other comparison settings are read from the layer of clustered "
                "tracks. Input points are split into trips by the same rule as the clustered "
                "tracks."
            ),
            tr("anomaly,abnormal,deviation,classify,monitor,STTCA"),
        )

    @override
    def declare_parameters(self) -> Iterator[ParameterOrOutputDefinition]:
        yield from create_track_input_parameters()
        yield create_source_parameter(
            "CLUSTERS",
            tr("Clustered tracks"),
            tr(
                "The output 'Clustered tracks' of the tool 'Cluster tracks'. The input trips "
                "are compared with its trips."
            ),
            LINE_LAYER_TYPE,
            expected_fields=("cluster_id", "settings"),
        )
        yield create_boolean_parameter(
            "UNFINISHED",
            tr("Treat the trips as still in progress"),
            tr(
                "If checked, each trip is scored only on the part travelled so far, so it is "
                "not abnormal merely because it is incomplete."
            ),
        )
        yield from mark_as_advanced(
            create_z_field_parameter(), create_keep_fields_parameter(), create_max_gap_parameter()
        )
        yield create_sink_parameter(
            "OUTPUT",
            tr("Scored tracks"),
            tr(
                "One line for each trip, with its cluster, its score and, if it is abnormal, "
                "the reason."
            ),
            LINE_LAYER_TYPE,
            optional=False,
            m_values=M_VALUES_FROM_TIME,
        )
        yield create_sink_parameter(
            "DEVIATIONS",
            tr("Deviations"),
            tr(
                "One point for each abnormal trip, at the position and time at which it began "
                "to deviate."
            ),
            POINT_LAYER_TYPE,
        )
        yield create_number_output("NUM_ABNORMAL", tr("Number of abnormal trips"))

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
        cluster_norms = read_cluster_norms(inputs.sources["CLUSTERS"], progress.start_step(0.1))
        track_input = inputs.read_track_input(
            progress_end=0.2, needs_time=cluster_norms.how.needs_time
        )
        scores = algorithms.score_tracks(
            track_input.tracks,
            cluster_norms,
            **parameters.read_arguments(unfinished="UNFINISHED", max_gap="MAX_GAP"),
            progress=progress.start_step(0.9),
        )
        log_trip_summary(log, scores.rule, scores.trips)
        message = tr("{abnormal:,} of {count:,} {count:trip|trips} {abnormal:is|are} abnormal.")
        log.info(message.format(abnormal=len(scores.onsets), count=len(scores.trips)))
        outputs.results["NUM_ABNORMAL"] = len(scores.onsets)
        outputs.write_layer(
            "OUTPUT",
            track_input.create_layer_factory(scores.table),
            apply_scored_tracks_style,
            0.98,
        )
        outputs.write_layer(
            "DEVIATIONS", track_input.create_layer_factory(scores.onsets), apply_deviations_style
        )
