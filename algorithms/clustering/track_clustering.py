"""`cluster_tracks`: clusters of trips around density peaks, and the outliers that fit none.

The method is STTCA (Jiang, Liu, Tan, Sun and Dong 2021).

The decision graph holds each track's lambda (the distance to its k-th nearest neighbor), its parent
(the nearest track with a smaller lambda), its delta (the distance to that parent) and its gamma
(delta divided by lambda). A center is the track that represents a cluster. A track is abnormal if
its lambda exceeds its limit, and then has the cluster index `NO_CLUSTER` (-1). A suspicious trip is
in a cluster, but has a nearest neighbor in another. A `Comparison` holds the settings of the
distance between trips. A `TripRule` holds the thresholds at which gaps and stays split a track into
trips. A default of `DERIVED` (None) means that the value is derived from the data.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays.cache import CacheOwner
from ..arrays.types import FloatArray, IndexArray, LabelArray
from ..data.formatting import KMH_PER_MPS
from ..data.input_columns import encode_ids, to_column_array
from ..data.per_object import FloatOrPerObject
from ..data.settings import DERIVED, Arguments, validate_argument
from ..data.table import (
    Table,
    TabularResult,
    format_category_note,
    make_row_numbers,
    make_time_span_columns,
    to_category_column,
    to_datetime_column,
)
from ..data.tracks import Tracks
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.trips import TripRule, ensure_trips
from ..similarity.measures import TrackDistanceIndex, build_distance_index
from ..similarity.settings import Comparison
from ..stats.quantiles import compute_group_medians
from .density_peaks import NO_CLUSTER, DensityPeaks, compute_density_peaks
from .deviations import DEVIATION_REASONS
from .norms import CLUSTER_STATUSES, STATUS_ABNORMAL, STATUS_SUSPICIOUS, Norms, to_cluster_id_column
from .quality import MAX_EXACT_SILHOUETTE_TRACKS, compute_purity, compute_silhouette
from .scoring import TrackScorer
from .thresholds import Thresholds, apply_cluster_thresholds

_MIN_TRIPS_PER_NEIGHBOR = 4
"""With fewer trips than this times k, lambda cannot distinguish dense regions from sparse ones."""


@dataclass(frozen=True)
class ClusteringResult(TabularResult, CacheOwner):
    """The result of `cluster_tracks`."""

    cluster_index: IndexArray
    """Shape (n_trips,): the cluster, numbered from 0 by descending size, or `NO_CLUSTER`."""
    status_index: IndexArray
    """Shape (n_trips,): an index into `CLUSTER_STATUSES`."""
    centres: IndexArray
    """Shape (n_clusters,): the index of each cluster's center trip."""
    density_peaks: DensityPeaks
    """The decision graph: each trip's lambda, delta and gamma."""
    distance_index: TrackDistanceIndex
    """The index that computes distances between `trips`."""
    lambda_limit_m: FloatArray
    """Shape (n_trips,): the lambda above which the trip is abnormal."""
    center_threshold: float
    """`Thresholds.centre` if it was set, and else a gamma just below that of the weakest center."""
    trips: Tracks
    """The trips that were clustered."""
    comparison: Comparison
    """The settings of the distance, including derived values."""
    rule: TripRule
    """The rule by which tracks without trip ids were split into trips."""

    @property
    def abnormal_threshold_m(self) -> float:
        """The median of `lambda_limit_m`, or 0 if there are no trips."""
        return float(np.median(self.lambda_limit_m)) if len(self.lambda_limit_m) else 0.0

    @property
    def has_too_few_trips(self) -> bool:
        """Whether there are trips, but too few for lambda to be a meaningful density estimate."""
        return 0 < len(self.trips) < _MIN_TRIPS_PER_NEIGHBOR * self.density_peaks.k

    @property
    def lambda_limit_range_m(self) -> tuple[float, float]:
        """The minimum and the maximum of `lambda_limit_m`."""
        median_limit_m = self.abnormal_threshold_m
        min_limit_m = float(self.lambda_limit_m.min(initial=median_limit_m))
        max_limit_m = float(self.lambda_limit_m.max(initial=median_limit_m))
        return min_limit_m, max_limit_m

    def with_thresholds(
        self, thresholds: Thresholds, progress: ProgressCallback = discard_progress
    ) -> ClusteringResult:
        """Return the result that `cluster_tracks` gives with other `thresholds`.

        The decision graph is reused. If `thresholds.centre` is set, no distances are computed, and the
        call is fast enough for interactive use.
        """
        graph_cut = apply_cluster_thresholds(
            self.trips,
            self.comparison,
            self.distance_index,
            self.density_peaks,
            thresholds,
            progress,
        )
        return replace(
            self,
            cluster_index=graph_cut.cluster_index,
            status_index=graph_cut.status_index,
            centres=graph_cut.center_track_index,
            lambda_limit_m=graph_cut.lambda_limit_m,
            center_threshold=graph_cut.center_threshold,
        )

    @property
    def reasons(self) -> LabelArray:
        """For each trip: one of `DEVIATION_REASONS` if it is abnormal, and else None."""
        return self.compute_reasons()

    def compute_reasons(self, progress: ProgressCallback = discard_progress) -> LabelArray:
        """Return `reasons`, reporting `progress` if they are not cached yet."""

        def classify_abnormal_trips() -> LabelArray:
            abnormal_index = np.flatnonzero(self.status_index == STATUS_ABNORMAL)
            reasons = np.full(len(self.trips), None)
            reasons[abnormal_index] = DEVIATION_REASONS[0]  # Without clusters, all are off route.
            if len(abnormal_index) and len(self.centres):
                reason_index = TrackScorer(self.norms).classify_deviations(
                    self.trips.select(abnormal_index), self.lambda_limit_m[abnormal_index], progress
                )
                reasons[abnormal_index] = to_category_column(DEVIATION_REASONS, reason_index)
            return reasons

        return self.derived_cache.get_or_compute(
            ClusteringResult.compute_reasons, classify_abnormal_trips
        )

    @property
    def table(self) -> Table:
        """A line for each trip, with its cluster, status and position in the decision graph."""
        trips = self.trips
        start_time = np.where(trips.is_timed, trips.start_time, np.nan)
        end_time = np.where(trips.is_timed, trips.end_time, np.nan)
        columns = {
            **trips.get_id_columns(),
            "cluster_id": to_cluster_id_column(self.cluster_index),
            "status": to_category_column(CLUSTER_STATUSES, self.status_index),
            "lambda_m": self.density_peaks.lambda_m,
            "delta_m": self.density_peaks.delta_m,
            "gamma": self.density_peaks.gamma,
            "limit_m": self.lambda_limit_m,
            "reason": self.reasons,
            **make_time_span_columns(start_time, end_time),
            "length_m": trips.length_m,
        }
        notes = {
            "cluster_id": "1 is the largest cluster; NULL if the trip is abnormal",
            "status": format_category_note(CLUSTER_STATUSES),
            "limit_m": "the trip is abnormal if lambda_m exceeds this threshold",
            "reason": format_category_note(DEVIATION_REASONS),
        }
        return Table(columns, trips.geometry, trips.row[trips.first_fix_index], notes)

    @property
    def centre_tracks(self) -> Table:
        """The center trip of each cluster, with the cluster's median length, duration and speed."""
        trips = self.trips
        trip_statistics = {"length_m": trips.length_m}
        if trips.is_timed:
            trip_statistics.update(
                duration_s=trips.duration_s,
                speed_kmh=KMH_PER_MPS * trips.length_m / trips.duration_s,
            )
        columns = {
            "cluster_id": make_row_numbers(len(self.centres)),
            **trips.get_id_columns(self.centres),
            "n_tracks": self.cluster_sizes,
            **{
                name: self.compute_cluster_medians(values)
                for name, values in trip_statistics.items()
            },
        }
        center_trips = trips.select(self.centres)
        if trips.is_timed:
            columns.update(
                start_time=to_datetime_column(center_trips.start_time),
                end_time=to_datetime_column(center_trips.end_time),
            )
        notes = dict.fromkeys(trip_statistics, "median of the cluster's trips")
        return Table(columns, center_trips.geometry, notes=notes)

    @property
    def norms(self) -> Norms:
        """The clustered trips and their thresholds, as `score_tracks` needs them."""
        is_clustered = self.cluster_index != NO_CLUSTER
        return Norms(
            trips=self.trips.select(is_clustered),
            cluster=self.cluster_index[is_clustered],
            how=self.comparison,
            k=self.density_peaks.k,
            threshold=self.abnormal_threshold_m,
            rule=self.rule if self.rule.stays else None,
            limits=self.lambda_limit_m[is_clustered],
        )

    @property
    def n_abnormal(self) -> int:
        """The number of abnormal trips. The published method counts suspicious trips as abnormal."""
        abnormal_statuses = (
            (STATUS_ABNORMAL, STATUS_SUSPICIOUS)
            if self.comparison.published
            else (STATUS_ABNORMAL,)
        )
        return int(np.count_nonzero(np.isin(self.status_index, abnormal_statuses)))

    def compute_silhouette(self, progress: ProgressCallback = discard_progress) -> float:
        """Return the mean silhouette coefficient, from -1 to 1, or NaN with fewer than two clusters."""
        return compute_silhouette(self.distance_index, self.cluster_index, progress)

    @property
    def is_silhouette_sampled(self) -> bool:
        """Whether `compute_silhouette` returns an estimate from a sample."""
        return bool(self.cluster_sizes.sum() > MAX_EXACT_SILHOUETTE_TRACKS)

    def compute_purity(self, labels: Any) -> float:
        """Return the fraction of clustered trips that have the most frequent label of their cluster.

        `labels` is a sequence with the true class of each of `trips`, or None where it is unknown.
        """
        return compute_purity(self.cluster_index, encode_ids(to_column_array(labels))[1])

    @property
    def cluster_sizes(self) -> IndexArray:
        """The number of trips in each cluster."""
        return np.bincount(self.cluster_index + 1, minlength=len(self.centres) + 1)[1:]

    def compute_cluster_medians(self, values: FloatArray) -> FloatArray:
        """Return the median of `values`, which has an element for each trip, in each cluster."""
        return compute_group_medians(values, self.cluster_index + 1, len(self.centres) + 1)[1:]


def cluster_tracks(
    trips: Tracks,
    how: Comparison | None = None,
    k: int = Arguments.k,
    thresholds: Thresholds | None = None,
    progress: ProgressCallback = discard_progress,
    *,
    max_gap: FloatOrPerObject = DERIVED,
) -> ClusteringResult:
    """Cluster trips with similar routes and speeds, and find the outliers that fit no cluster.

    Parameters
    ----------
    trips : Tracks
        The trips to cluster. Tracks without trip ids are first split at gaps and stays.
    how : Comparison, optional
        The settings of the distance between trips. By default `Comparison()`.
    k : int, default 5
        The number of neighbors. A trip's lambda, which measures how isolated it is, is the distance to
        its k-th nearest trip.
    thresholds : Thresholds, optional
        The thresholds for abnormal trips and cluster centers. By default they are derived.
    progress : callable, optional
        Receives the completed fraction of the work, from 0 to 1.
    max_gap : float or timedelta, optional
        The longest time between two fixes of one trip, in seconds. By default it is derived for each
        object.

    Returns
    -------
    ClusteringResult
        Its per-trip arrays have an element for each of its `trips`.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> clusters = cluster_tracks(simulate("behaviours").tracks)
    >>> len(clusters.centres), clusters.n_abnormal
    (10, 200)
    """
    k = validate_argument(k=k)
    trip_rule = TripRule.derive(trips, validate_argument(max_gap=max_gap))
    trips = ensure_trips(trips, trip_rule, create_subprogress(progress, 0, 0))
    comparison = (how or Comparison()).resolve_defaults(trips)
    distance_index, comparison = build_distance_index(
        trips, comparison, create_subprogress(progress, 0, 0.1)
    )
    peaks = compute_density_peaks(distance_index, k, create_subprogress(progress, 0.1, 0.8))
    graph_cut = apply_cluster_thresholds(
        trips,
        comparison,
        distance_index,
        peaks,
        thresholds or Thresholds(),
        create_subprogress(progress, 0.8, 1),
    )
    return ClusteringResult(
        cluster_index=graph_cut.cluster_index,
        status_index=graph_cut.status_index,
        centres=graph_cut.center_track_index,
        lambda_limit_m=graph_cut.lambda_limit_m,
        center_threshold=graph_cut.center_threshold,
        density_peaks=peaks,
        distance_index=distance_index,
        trips=trips,
        comparison=comparison,
        rule=trip_rule,
    )
