"""Encoding and decoding of the cluster layer, which holds one line per clustered trip."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from qgis.core import Qgis

from ...algorithms.arrays.types import IndexArray
from ...algorithms.cleaning.construction import make_tracks
from ...algorithms.clustering.norms import Norms
from ...algorithms.clustering.track_clustering import ClusteringResult
from ...algorithms.data.assembly import assemble_tracks
from ...algorithms.data.settings import DERIVED
from ...algorithms.data.table import Table
from ...algorithms.data.tracks import Tracks
from ...algorithms.errors import TrackMinerError
from ...algorithms.geometry.geodesy import is_on_earth
from ...algorithms.progress import ProgressCallback, create_subprogress
from ...algorithms.segmentation.stays import StayRule
from ...algorithms.segmentation.trips import TripRule
from ...algorithms.similarity.settings import Comparison
from ...algorithms.timestamps.parsing import parse_times
from ..readers.track_fields import TrackFields
from ..readers.tracks import make_sequential_times, read_tracks
from ..sources.source import InputSource
from .stored_layer import StoredLayerFormat, encode_setting

CLUSTER_LAYER_FORMAT = StoredLayerFormat(
    "clustertracks",
    2,
    ("cluster_id",),
    geometry_type=Qgis.GeometryType.Line,
    optional_fields=("limit_m",),
)


def encode_cluster_table(result: ClusteringResult) -> Table:
    """Return the table of `result`, with the format and settings columns."""
    trip_rule = result.rule
    encoded_rule = None
    if trip_rule.stays:
        encoded_rule = {
            "max_gap": encode_setting(trip_rule.max_gap),
            "stays": _encode_stay_rule(trip_rule.stays),
        }
    return CLUSTER_LAYER_FORMAT.add_metadata_columns(
        result.table,
        compare=_encode_comparison(result.comparison),
        k=result.density_peaks.k,
        threshold=float(f"{result.abnormal_threshold_m:.9g}"),
        planar=not is_on_earth(result.trips.space),
        cut=encoded_rule,
    )


def _encode_comparison(comparison: Comparison) -> dict[str, Any]:
    """Return `comparison` as a JSON object, whose keys are part of the stored format."""
    return {
        "step": comparison.step,
        "window_points": comparison.window_points,
        "by_route": comparison.by_route,
        "published": comparison.published,
        "use_z": comparison.use_z,
        "by_path": comparison.by_path,
        "either_way": comparison.either_way,
        "heading_m": comparison.heading_m,
    }


def _decode_comparison(stored: dict[str, Any]) -> Comparison:
    """Decode a comparison. Format 1 lacks the keys "by_path", "either_way" and "heading_m"."""
    return Comparison(
        step=stored["step"],
        window_points=stored["window_points"],
        by_route=stored["by_route"],
        published=stored["published"],
        use_z=stored["use_z"],
        by_path=stored.get("by_path", False),
        either_way=stored.get("either_way", False),
        heading_m=stored.get("heading_m", DERIVED),
    )


def _encode_stay_rule(rule: StayRule) -> dict[str, Any]:
    """Return `rule` as a JSON object, whose keys are part of the stored format."""
    return {
        "radius": encode_setting(rule.radius),
        "duration": encode_setting(rule.duration),
        "max_silence": encode_setting(rule.max_silence),
        "method": rule.method,
        "trim_approach": rule.trim_approach,
    }


def _decode_stay_rule(stored: dict[str, Any]) -> StayRule:
    """Decode a stay rule. Format 1 lacks the key "method": it always used the published method.

    A layer without the key "trim_approach" has trips that begin where they leave the stay radius.
    Trips that are compared with them must be split in the same way.
    """
    return StayRule(
        radius=stored["radius"],
        duration=stored["duration"],
        max_silence=stored["max_silence"],
        method=stored.get("method", "first fix"),
        trim_approach=stored.get("trim_approach", False),
    )


def read_cluster_norms(source: InputSource, progress: ProgressCallback) -> Norms:
    """Return the trips of the cluster layer that belong to a cluster, as a reference for scoring."""
    with CLUSTER_LAYER_FORMAT.open_layer(source, progress) as stored:
        if not stored.settings:
            no_trips = make_tracks(None, [], [], [])
            return Norms(no_trips, no_trips.row, Comparison(by_route=True), k=1, threshold=0)
        settings = stored.settings
        rows = stored.rows
        crs_adapter = stored.create_crs_adapter()
        comparison = _decode_comparison(settings["compare"])
        vertices = rows.vertices
        cluster_ids = rows.get_numbers("cluster_id")
        vertex_row_index = np.repeat(
            np.arange(len(rows)),
            vertices.vertex_counts if vertices.vertex_counts is not None else 1,
        )
        if vertices.m is None and comparison.needs_time:
            raise ValueError("M")
        times = (
            make_sequential_times(len(vertex_row_index))
            if vertices.m is None
            else parse_times(vertices.m, time_format="unix")
        )
        # The row index serves as the object id. Masking it drops the trips without a cluster.
        trips = assemble_tracks(
            np.ma.masked_array(vertex_row_index, np.isnan(cluster_ids)[vertex_row_index]),
            times,
            *crs_adapter.to_core_coordinates(vertices.x, vertices.y),
            z=vertices.z,
            space=crs_adapter.space,
        )
        trip_rule = None
        if encoded_rule := settings["cut"]:
            trip_rule = TripRule(encoded_rule["max_gap"], _decode_stay_rule(encoded_rule["stays"]))
        cluster_index = cluster_ids[trips.object_ids].astype(np.int64) - 1
        limits_m = (
            rows.get_numbers("limit_m")[trips.object_ids] if "limit_m" in rows.columns else None
        )
        if limits_m is not None and np.isnan(limits_m).any():
            raise ValueError("limit_m")
        return Norms(
            trips,
            cluster_index,
            comparison,
            settings["k"],
            settings["threshold"],
            trip_rule,
            limits_m,
        )


class ClusteredTrips(NamedTuple):
    """All trips of a cluster layer, with the settings of the clustering."""

    trips: Tracks
    """One track per trip."""
    comparison: Comparison
    """The settings of the distance between two trips."""
    k: int
    """The number of nearest neighbors that the clustering used."""
    feature_ids: IndexArray
    """Shape (n_trips,): the id of each trip's feature in the layer."""


def read_clustered_trips(source: InputSource, progress: ProgressCallback) -> ClusteredTrips:
    """Return all trips of the cluster layer `source`, including those without a cluster."""
    with CLUSTER_LAYER_FORMAT.open_layer(source, create_subprogress(progress, 0, 0.5)) as stored:
        settings = stored.settings
        feature_ids = stored.rows.feature_ids
        if not settings:
            raise TrackMinerError(
                "The layer '{layer}' has no fixes. Select a cluster layer that contains trips.",
                layer=source.name,
            )
        comparison = _decode_comparison(settings["compare"])
        k = settings["k"]
        fields = TrackFields("object_id", trip_field="trip_id", is_planar=settings["planar"])
        vertex_counts = stored.rows.vertices.vertex_counts
    trips = read_tracks(
        source, fields, create_subprogress(progress, 0.5, 1), comparison.needs_time
    ).tracks
    if vertex_counts is None:
        raise ValueError("The cluster layer was not read as lines.")
    trip_feature_ids = np.repeat(feature_ids, vertex_counts)[trips.row[trips.first_fix_index]]
    return ClusteredTrips(trips, comparison, k, trip_feature_ids)
