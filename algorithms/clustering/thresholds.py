"""The thresholds on the decision graph, which select the abnormal tracks and the cluster centers.

A track is abnormal if its lambda, the distance to its k-th nearest neighbor, exceeds its limit. This
module derives the limits, and applies them and the choice of centers.

The decision graph holds each track's lambda (the distance to its k-th nearest neighbor), its parent
(the nearest track with a smaller lambda), its delta (the distance to that parent) and its gamma
(delta divided by lambda). A center is the track that represents a cluster. A distinct peak has a
gamma of at least `MIN_DISTINCT_PEAK_GAMMA`, and the valley test accepts a peak as a center if a
sparse region separates it from its parent's cluster. A cap is an upper bound on a limit. A
suspicious trip is in a cluster, but has a nearest neighbor in another.

A `Comparison` selects the distance between tracks: by default it depends on position and timing,
with `by_route` on the route only, and with `by_path` on the parts that run side by side.
`either_way` ignores the direction of travel, `use_z` includes heights, and `published` follows
Jiang et al. (2021) exactly.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays.operations import divide_or_fill
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data import settings
from ..data.settings import Settings
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..progress import ProgressCallback, create_subprogress
from ..similarity.measures import TrackDistanceIndex, build_distance_index
from ..similarity.settings import Comparison
from ..stats.quantiles import compute_group_medians
from .center_selection import MAX_CENTER_CANDIDATES, select_cluster_centers
from .density_peaks import MIN_DISTINCT_PEAK_GAMMA, NO_CLUSTER, DensityPeaks
from .norms import STATUS_ABNORMAL, STATUS_CENTER, STATUS_MEMBER, STATUS_SUSPICIOUS
from .spectral import assign_spectral_centers

_LIMIT_TO_MEDIAN_RATIO = 5
"""The default limit, in multiples of the median lambda."""
_MAX_LIMIT_TO_MEDIAN_RATIO = 10
"""The multiple up to which the limit is raised to include a sparse but distinct cluster."""
_CLUSTER_EDGE_TO_CENTER_RATIO = 2.5
"""The lambda at the edge of a sparse cluster, in multiples of the lambda of its center."""
_MIN_LIMIT_LENGTH_FRACTION = 1 / 50
"""The minimum limit as a fraction of track length, because among near-duplicates lambda is about 0."""
_MIN_PATH_LIMIT_LENGTH_FRACTION = 0.05
"""The same for the path distance: a sharp corner can add this much between two similar tracks."""

_CAP_LENGTH_FRACTION = 0.45
"""The cap on the limit of a track of median length, as a fraction of that length."""
_CAP_LENGTH_EXPONENT = 0.75
"""The cap grows with this power of the track's length relative to the median."""
_CAP_MIN_RELATIVE_LENGTH = 1 / 3
"""A shorter track has the same cap as one of this relative length."""
_MAX_FRACTION_ABOVE_CAP = 0.5
"""The caps are raised until at most this fraction of the tracks exceeds them."""
_CAP_MARGIN_FACTOR = 1.5
"""An additional factor on caps that are raised in this way."""

_LIMIT_TO_CLUSTER_MEDIAN_RATIO = 6
"""The limit within a cluster, in multiples of the median lambda of its members."""
_MIN_CLUSTER_LIMIT_FRACTION = 0.3
"""That rule never reduces a limit below this fraction of its value."""

_MIN_LOG_LENGTH_RANGE = np.log(3)
"""The log ratio of long to short tracks' lengths from which the slope of lambda is fully trusted."""
_MIN_LOG_LOG_SLOPE = 0.5
"""The minimum, and the default, slope of log lambda over log length."""
_LAMBDA_OFFSET_LENGTH_FRACTION = 1e-3
"""This fraction of the length is added to lambda, so that duplicates have a finite logarithm."""
_EPSILON_M = 1e-9
"""Keeps the logarithm of a zero length finite."""


@dataclass(frozen=True)
class Thresholds(Settings):
    """Thresholds on the decision graph of `cluster_tracks`. Omitted ones are derived from the data.

    Parameters
    ----------
    abnormal : float, optional
        A trip is abnormal if its lambda, the distance to its k-th nearest trip, exceeds this many
        meters.
    centre : float, optional
        A trip is a cluster center if its gamma exceeds this. Gamma is the distance to the nearest trip
        with a smaller lambda, divided by the trip's lambda.
    n_clusters : int, optional
        The number of clusters, as an alternative to `centre`. With `Comparison.published`, the centers
        are the trips with the highest gammas.

    Examples
    --------
    >>> Thresholds(n_clusters=4).abnormal is None
    True
    """

    abnormal: float | None = settings.declare_distance(min_value=0)
    centre: float | None = settings.declare_number()
    n_clusters: int | None = settings.declare_count(max_value=MAX_CENTER_CANDIDATES)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.centre is not None and self.n_clusters:
            raise TrackMinerError(
                "`centre` is {threshold:g} and `n_clusters` is {count}, but each of them determines "
                "the number of clusters. Set only one of them.",
                threshold=self.centre,
                count=self.n_clusters,
            )


class GraphCut(NamedTuple):
    """The fields of `ClusteringResult` that depend on the thresholds."""

    cluster_index: IndexArray
    """Shape (n_tracks,): the cluster, numbered from 0 by descending size, or `NO_CLUSTER`."""
    status_index: IndexArray
    """Shape (n_tracks,): an index into `CLUSTER_STATUSES`."""
    center_track_index: IndexArray
    """Shape (n_clusters,): the track that is the center of each cluster."""
    lambda_limit_m: FloatArray
    """Shape (n_tracks,): the lambda above which the track is abnormal."""
    center_threshold: float
    """`Thresholds.centre` if it is set, and else a gamma just below that of the weakest center."""


def apply_cluster_thresholds(
    trips: Tracks,
    comparison: Comparison,
    distance_index: TrackDistanceIndex,
    peaks: DensityPeaks,
    thresholds: Thresholds,
    progress: ProgressCallback,
) -> GraphCut:
    """Select the abnormal trips and the centers in `peaks`, and assign the other trips to clusters.

    `distance_index` and `peaks` are those of `trips` under `comparison`. Each trip gets its own lambda
    limit, unless `thresholds.abnormal` is set or the comparison is the published one.
    """
    length_m = trips.length_m
    has_individual_limits = thresholds.abnormal is None and not comparison.published
    min_limit_m = _MIN_PATH_LIMIT_LENGTH_FRACTION * length_m * comparison.by_path
    if has_individual_limits:
        limit_m = np.maximum(compute_length_scaled_limits(peaks, length_m), min_limit_m)
    elif thresholds.abnormal is None:
        limit_m = np.full(len(trips), compute_global_lambda_limit(peaks, length_m))
    else:
        limit_m = np.full(len(trips), thresholds.abnormal)
    center_index = _assign_centers(
        trips, comparison, distance_index, peaks, peaks.lambda_m > limit_m, thresholds, progress
    )
    if has_individual_limits:
        center_index, limit_m = _apply_cluster_limits(
            center_index, peaks, length_m, limit_m, min_limit_m
        )

    is_center = center_index == np.arange(len(trips))
    center_track_index = np.flatnonzero(is_center)
    cluster_sizes = np.bincount(center_index + 1, minlength=len(trips) + 1)[center_track_index + 1]
    center_track_index = center_track_index[np.argsort(-cluster_sizes, kind="stable")]
    # The extra last element maps the center index `NO_CLUSTER`, which is -1, to itself.
    cluster_by_center = np.full(len(trips) + 1, NO_CLUSTER)
    cluster_by_center[center_track_index] = np.arange(len(center_track_index))
    status_index = np.select(
        [center_index == NO_CLUSTER, is_center, peaks.flag_suspicious_tracks(center_index)],
        [STATUS_ABNORMAL, STATUS_CENTER, STATUS_SUSPICIOUS],
        STATUS_MEMBER,
    )
    center_threshold = thresholds.centre
    if center_threshold is None:
        center_threshold = _derive_center_threshold(peaks, center_track_index, status_index)
    return GraphCut(
        cluster_by_center[center_index], status_index, center_track_index, limit_m, center_threshold
    )


def compute_global_lambda_limit(peaks: DensityPeaks, length_m: FloatArray) -> float:
    """Return one lambda limit for all tracks, as the published method uses, in meters.

    It is five times the median lambda, or up to ten times if a sparse but distinct cluster needs that.
    `length_m`, the length of each track, sets a lower bound.
    """
    if not len(peaks.lambda_m):
        return 0.0
    median_lambda_m = float(np.median(peaks.lambda_m))
    distinct_peak_lambda_m = peaks.lambda_m[peaks.gamma >= MIN_DISTINCT_PEAK_GAMMA]
    sparse_cluster_limit_m = min(
        _CLUSTER_EDGE_TO_CENTER_RATIO * float(distinct_peak_lambda_m.max(initial=0)),
        _MAX_LIMIT_TO_MEDIAN_RATIO * median_lambda_m,
    )
    min_limit_m = _MIN_LIMIT_LENGTH_FRACTION * float(np.median(length_m))
    return max(_LIMIT_TO_MEDIAN_RATIO * median_lambda_m, sparse_cluster_limit_m, min_limit_m)


def compute_length_scaled_limits(peaks: DensityPeaks, length_m: FloatArray) -> FloatArray:
    """Return a lambda limit in meters for each track, scaled by its length `length_m`.

    Lambda grows with length, so a global limit would flag long trips more often than short ones.
    """
    if not len(length_m):
        return length_m
    scale = _estimate_lambda_scale(peaks.lambda_m, length_m)
    normalized_peaks = replace(
        peaks, lambda_m=peaks.lambda_m / scale, delta_m=peaks.delta_m / scale
    )
    limit_m = compute_global_lambda_limit(normalized_peaks, length_m) * scale
    median_length_m = float(np.median(length_m))
    relative_length = np.maximum(
        divide_or_fill(length_m, median_length_m), _CAP_MIN_RELATIVE_LENGTH
    )
    cap_m = _CAP_LENGTH_FRACTION * median_length_m * relative_length**_CAP_LENGTH_EXPONENT
    # With too few trips for any cluster to form, the cap must not make most of them abnormal.
    lambda_to_cap_ratio = float(
        np.quantile(divide_or_fill(peaks.lambda_m, cap_m), 1 - _MAX_FRACTION_ABOVE_CAP)
    )
    cap_m *= max(lambda_to_cap_ratio * _CAP_MARGIN_FACTOR, 1)
    return np.maximum(np.minimum(limit_m, cap_m), _MIN_LIMIT_LENGTH_FRACTION * length_m)


def _estimate_lambda_scale(lambda_m: FloatArray, length_m: FloatArray) -> FloatArray:
    """Return the expected lambda at each track's length, relative to that at the median length.

    The model is a power law. Its exponent is the slope of Tukey's resistant line in log-log space,
    through the medians of the shortest and the longest third of the tracks.
    """
    if len(lambda_m) < 3:
        return np.ones(len(lambda_m))
    log_length = np.log(length_m + _EPSILON_M)
    log_lambda = np.log(lambda_m + _LAMBDA_OFFSET_LENGTH_FRACTION * length_m + _EPSILON_M)
    short_index, _, long_index = np.array_split(np.argsort(length_m, kind="stable"), 3)
    log_lambda_range = np.median(log_lambda[long_index]) - np.median(log_lambda[short_index])
    log_length_range = np.median(log_length[long_index]) - np.median(log_length[short_index])
    # Similar lengths say little about the slope, so the missing range gets the minimum slope.
    missing_range = max(_MIN_LOG_LENGTH_RANGE - log_length_range, 0)
    slope = (log_lambda_range + _MIN_LOG_LOG_SLOPE * missing_range) / max(
        log_length_range, _MIN_LOG_LENGTH_RANGE
    )
    return np.exp(np.clip(slope, _MIN_LOG_LOG_SLOPE, 1) * (log_length - np.median(log_length)))


def reduce_limits_in_compact_clusters(
    limit_m: FloatArray, lambda_m: FloatArray, length_m: FloatArray, cluster_index: IndexArray
) -> FloatArray:
    """Return `limit_m`, reduced for the tracks in clusters with a small median lambda.

    All arguments have the shape (n_tracks,), and `cluster_index` is non-negative.
    """
    cluster_count = cluster_index.max(initial=0) + 1
    median_lambda_m = compute_group_medians(lambda_m, cluster_index, cluster_count)[cluster_index]
    cluster_limit_m = np.maximum(
        _LIMIT_TO_CLUSTER_MEDIAN_RATIO * median_lambda_m, _MIN_CLUSTER_LIMIT_FRACTION * limit_m
    )
    return np.minimum(limit_m, np.maximum(cluster_limit_m, _MIN_LIMIT_LENGTH_FRACTION * length_m))


def _assign_centers(
    trips: Tracks,
    comparison: Comparison,
    distance_index: TrackDistanceIndex,
    peaks: DensityPeaks,
    is_abnormal: BoolArray,
    thresholds: Thresholds,
    progress: ProgressCallback,
) -> IndexArray:
    """Return, for each trip, the trip that is the center of its cluster, or `NO_CLUSTER`.

    The centers are density peaks. Outside the published method, spectral clustering is used instead
    for the path distance without a gamma threshold, and if the peaks do not number `n_clusters`.
    """
    cluster_count = thresholds.n_clusters
    is_published = comparison.published
    peaks = peaks.reassign_abnormal_parents(is_abnormal)
    is_root = peaks.parent_index == np.arange(len(trips))
    gamma = np.where(is_abnormal, -1, np.where(is_root, np.inf, peaks.gamma))
    gamma_rank = np.argsort(np.argsort(-gamma, kind="stable"))
    is_center = None
    if thresholds.centre is not None:
        is_center = gamma > thresholds.centre
    elif cluster_count and is_published:
        is_center = (gamma_rank < cluster_count) & ~is_abnormal
    elif is_published or not comparison.by_path:
        route_distance_index = distance_index
        if comparison.needs_time:
            route_distance_index, _ = build_distance_index(
                trips, replace(comparison, by_route=True), create_subprogress(progress, 0, 0.2)
            )
        is_center = select_cluster_centers(
            peaks,
            distance_index,
            route_distance_index,
            trips.length_m,
            is_abnormal,
            create_subprogress(progress, 0.2, 0.5),
        )
        if is_published:
            # The paper takes the highest gammas, so the valley test supplies only their number.
            is_center = gamma_rank < is_center.sum()
    if is_center is None or (
        cluster_count and not is_published and is_center.sum() != cluster_count
    ):
        return assign_spectral_centers(
            distance_index,
            peaks,
            np.flatnonzero(~is_abnormal),
            trips.length_m,
            cluster_count,
            create_subprogress(progress, 0.5, 1),
        )
    center_index = peaks.assign_to_centers(is_center, is_abnormal)
    return center_index if is_published else peaks.reassign_by_majority_vote(center_index)


def _apply_cluster_limits(
    center_index: IndexArray,
    peaks: DensityPeaks,
    length_m: FloatArray,
    limit_m: FloatArray,
    min_limit_m: FloatArray,
) -> tuple[IndexArray, FloatArray]:
    """Return `center_index` and `limit_m` after reducing the limits in compact clusters.

    A member that exceeds its reduced limit becomes abnormal. A center never does.
    """
    member_index = np.flatnonzero(center_index != NO_CLUSTER)
    reduced_limit_m = reduce_limits_in_compact_clusters(
        limit_m, peaks.lambda_m, length_m, center_index + 1
    )
    limit_m = limit_m.copy()
    limit_m[member_index] = np.maximum(reduced_limit_m, min_limit_m)[member_index]
    is_center = center_index == np.arange(len(center_index))
    limit_m[is_center] = np.maximum(limit_m, peaks.lambda_m)[is_center]
    return np.where(peaks.lambda_m > limit_m, NO_CLUSTER, center_index), limit_m


def _derive_center_threshold(
    peaks: DensityPeaks, center_track_index: IndexArray, status_index: IndexArray
) -> float:
    """Return the midpoint between the weakest center's gamma and the next lower normal gamma."""
    min_center_gamma = peaks.gamma[center_track_index].min() if len(center_track_index) else np.nan
    normal_gamma = peaks.gamma[status_index != STATUS_ABNORMAL]
    next_lower_gamma = normal_gamma[normal_gamma < min_center_gamma].max(initial=0)
    return float(min_center_gamma + next_lower_gamma) / 2
