"""Automatic selection of cluster centers from the decision graph, by a test for density valleys.

The decision graph holds each track's lambda (the distance to its k-th nearest neighbor), its parent
(the nearest track with a smaller lambda), its delta (the distance to that parent) and its gamma
(delta divided by lambda). A peak is a track with a large gamma, and the root is the track that is
its own parent. A center is the track that represents a cluster. An abnormal track is an outlier
that is in no cluster. A density valley is a sparsely populated range on the line between two
centers.
"""

from __future__ import annotations

import math

import numpy as np

from ..arrays.operations import (
    concatenate_ranges,
    divide_or_fill,
    find_in_sorted,
    sample_stratified_indices,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..progress import ProgressCallback, discard_progress
from ..similarity.measures import TrackDistanceIndex
from .density_peaks import MIN_DISTINCT_PEAK_GAMMA, DensityPeaks

MAX_CENTER_CANDIDATES = 1000
"""The maximum number of peaks that are tested, and so of clusters."""
_MIN_CANDIDATE_GAMMA = 1.3
"""The gamma that a track must exceed to be tested as a center."""
_MIN_CLUSTER_SIZE = 3
"""The number of members that a candidate needs to pass the valley test or count as isolated."""
_FAR_DELTA_LENGTH_FRACTION = 0.15
"""A delta above this fraction of the track's length lets timing alone separate two clusters."""
_ISOLATED_DELTA_LENGTH_FRACTION = 0.4
"""A delta above this fraction of the track's length makes a center without a valley test."""

_STRICT_VALLEY_Z_SCORE = 3.5
"""The valley depth, in standard deviations, that a weak peak needs."""
_LENIENT_VALLEY_Z_SCORE = 2.3
"""The valley depth that suffices from `MIN_DISTINCT_PEAK_GAMMA` on."""
_LARGER_CLUSTER_SAMPLE_SIZE = 300
"""The valley test samples two clusters at one rate, which gives the larger at least this many."""
_SMALLER_CLUSTER_SAMPLE_SIZE = 60
"""The rate also gives the smaller cluster at least this many tracks, if it has them."""
_MAX_VALLEY_TO_PEAK_RATIO = 0.5
"""The largest density that counts as a valley, as a fraction of the lower peak."""
_BIN_CENTERS = np.linspace(-0.25, 1.25, 25)
"""The positions at which density is counted, on an axis from one cluster at 0 to the other at 1."""
_BIN_WIDTHS = (0.5, 0.3)
"""The widths of the overlapping bins on that axis. Each is tried."""


def select_cluster_centers(
    peaks: DensityPeaks,
    distance_index: TrackDistanceIndex,
    route_distance_index: TrackDistanceIndex,
    length_m: FloatArray,
    is_abnormal: BoolArray,
    progress: ProgressCallback = discard_progress,
) -> BoolArray:
    """Return, for each track, whether it is a peak whose cluster is separated from its parent's.

    Gamma alone is not enough: the far side of a large cluster can have a higher gamma than a small
    cluster beside it. So every peak starts as a center. From the weakest peak on, a cluster is merged
    into its parent's unless a significant density valley, or a large distance, separates them.

    Parameters
    ----------
    peaks : DensityPeaks
        The decision graph, in which no track has an abnormal parent.
    distance_index : TrackDistanceIndex
        The index from which `peaks` was computed.
    route_distance_index : TrackDistanceIndex
        The same tracks compared by route only. Slightly different timing on one route is not a
        separate behavior, so the valley must appear here unless the peak is far from its parent.
    length_m : FloatArray of shape (n_tracks,)
        The length of each track.
    is_abnormal : BoolArray of shape (n_tracks,)
        The tracks that belong to no cluster.
    progress : callable, optional
        Receives the completed fraction of the work.
    """
    gamma = np.where(is_abnormal, 0, peaks.gamma)
    is_root = (peaks.parent_index == np.arange(len(gamma))) & ~is_abnormal
    candidate_index = np.argsort(-gamma, kind="stable")[:MAX_CENTER_CANDIDATES]
    is_candidate = (gamma[candidate_index] > _MIN_CANDIDATE_GAMMA) & ~is_root[candidate_index]
    candidate_index = candidate_index[is_candidate][::-1]
    is_center = is_root.copy()
    is_center[candidate_index] = True
    center_index = peaks.assign_to_centers(is_center, is_abnormal)
    # The second pass tests the remaining candidates again, with the clusters that merging enlarged.
    for test_count, peak_index in enumerate(np.tile(candidate_index, 2).tolist()):
        progress(test_count / (2 * len(candidate_index)))
        if not is_center[peak_index]:
            continue
        parent_center_index = int(center_index[peaks.parent_index[peak_index]])
        member_index = np.flatnonzero(center_index == peak_index)
        parent_member_index = np.flatnonzero(center_index == parent_center_index)
        delta_m = peaks.delta_m[peak_index]
        is_isolated = delta_m > _ISOLATED_DELTA_LENGTH_FRACTION * length_m[peak_index]
        if is_isolated and len(member_index) >= _MIN_CLUSTER_SIZE:
            continue
        is_far = delta_m > _FAR_DELTA_LENGTH_FRACTION * length_m[peak_index]
        if is_far and (
            gamma[peak_index] >= 2 * MIN_DISTINCT_PEAK_GAMMA
            or not _has_link_between(peaks, member_index, parent_member_index)
        ):
            continue
        valley_distance_index = distance_index if is_far else route_distance_index
        min_valley_depth = (
            np.interp(
                gamma[peak_index],
                [_MIN_CANDIDATE_GAMMA, MIN_DISTINCT_PEAK_GAMMA],
                [_STRICT_VALLEY_Z_SCORE, _LENIENT_VALLEY_Z_SCORE],
            )
            if valley_distance_index is distance_index
            else _STRICT_VALLEY_Z_SCORE
        )
        valley_depth = _estimate_valley_depth(
            valley_distance_index,
            peak_index,
            member_index,
            parent_center_index,
            parent_member_index,
        )
        if valley_depth < min_valley_depth:
            is_center[peak_index] = False
            center_index[member_index] = parent_center_index
    return is_center


def _has_link_between(
    peaks: DensityPeaks, first_member_index: IndexArray, second_member_index: IndexArray
) -> bool:
    """Return whether a track of either cluster has a nearest neighbor in the other.

    Both index arrays are ascending. For clusters that are too small to show a valley, the absence of
    such a link is the only evidence of separation.
    """
    links = peaks.links
    for source_index, target_index in (
        (first_member_index, second_member_index),
        (second_member_index, first_member_index),
    ):
        link_index = concatenate_ranges(
            links.track.searchsorted(source_index), links.track.searchsorted(source_index, "right")
        )
        if (find_in_sorted(target_index, links.other[link_index]) >= 0).any():
            return True
    return False


def _estimate_valley_depth(
    distance_index: TrackDistanceIndex,
    first_center_index: int,
    first_member_index: IndexArray,
    second_center_index: int,
    second_member_index: IndexArray,
) -> float:
    """Return `compute_valley_depth` for a sample of two clusters, on the line through their centers."""
    if len(first_member_index) < _MIN_CLUSTER_SIZE:
        return 0
    sizes = (len(first_member_index), len(second_member_index))
    sampling_rate = max(
        _LARGER_CLUSTER_SAMPLE_SIZE / max(sizes), _SMALLER_CLUSTER_SAMPLE_SIZE / min(sizes)
    )

    def sample_members(member_index: IndexArray) -> IndexArray:
        sample_size = math.ceil(sampling_rate * len(member_index))
        return member_index[sample_stratified_indices(len(member_index), sample_size)]

    first_sample_index = sample_members(first_member_index)
    sample_index = np.append(first_sample_index, sample_members(second_member_index))
    distances = distance_index.compute_distances(
        np.tile(sample_index, 2),
        np.repeat([first_center_index, second_center_index], len(sample_index)),
    )
    squared_to_first, squared_to_second = distances.reshape(2, -1) ** 2
    # In a Euclidean space, this difference is linear in the position along the line.
    return compute_valley_depth(squared_to_first - squared_to_second, len(first_sample_index))


def compute_valley_depth(positions: FloatArray, first_cluster_size: int) -> float:
    """Return the depth of the density valley between two clusters, in Poisson standard deviations.

    Parameters
    ----------
    positions : FloatArray
        The one-dimensional positions of the first cluster's tracks, followed by the second's. The
        depth is 0 unless the second cluster has the larger median.
    first_cluster_size : int
        The number of positions that belong to the first cluster.
    """
    first_median = np.median(positions[:first_cluster_size])
    second_median = np.median(positions[first_cluster_size:])
    if second_median <= first_median:
        return 0
    positions = np.sort((positions - first_median) / (second_median - first_median))
    max_depth = 0.0
    for bin_width in _BIN_WIDTHS:
        bin_starts = positions.searchsorted(_BIN_CENTERS - bin_width / 2)
        counts = positions.searchsorted(_BIN_CENTERS + bin_width / 2) - bin_starts
        left_peak_counts = np.maximum.accumulate(counts)
        right_peak_counts = np.maximum.accumulate(counts[::-1])[::-1]
        peak_counts = np.minimum(left_peak_counts, right_peak_counts)
        depths = divide_or_fill(peak_counts - counts, np.sqrt(peak_counts + counts))
        is_valley = counts <= _MAX_VALLEY_TO_PEAK_RATIO * peak_counts
        max_depth = max(max_depth, float(depths[is_valley].max(initial=0)))
    return max_depth
