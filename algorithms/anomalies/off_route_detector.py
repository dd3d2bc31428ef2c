"""Detection of travel far from the tracks with which an object is compared.

A travel segment is a short part of a track. Its evidence is 0 for ordinary travel, and scaled so
that a moving average of 1 is the weakest event. The compared tracks are stored as short straight
lines, and a spacing is their typical length. Their spread at a location is the radius that contains
the nearest lines. A scoring window is a trip together with its short stops.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import compute_offsets, concatenate_ranges, dot, norm
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..geometry.geodesy import compute_up_axes
from .comparison import TravelComparison
from .events import AnomalyEvents, AnomalyType
from .evidence import (
    find_evidence_runs,
    find_member_runs,
    find_range_maxima,
)
from .neighbor_search import LineSearch, NearestLines
from .reference_model import ReferenceModel

_LANE_WIDTH_SPACINGS = 0.03
"""Added to the distance from the nearest line, so that position noise has no effect."""
_MIN_SPREAD_SPACINGS = 0.3
"""Added to the spread, for the same reason."""
_MIN_DEVIATION_RATIO = 0.1
"""A distance from the nearest line of up to this fraction of the spread is no deviation."""
_SPARSE_SPREAD_SPACINGS = 4
"""At this spread, the lines are so sparse that a deviation from them counts half."""
_DEVIATION_WEIGHT = 3.0
"""The evidence per unit of log deviation."""
_MIN_REMOTE_SPACINGS = 1.5
"""From this distance on, a fix is outside the network of the compared tracks."""
_MAX_ROUTE_WIDTH_SPACINGS = 0.75
"""The same distance for an assigned route."""
_BASELINE_FACTOR = 3
"""The distance from the network grows by this multiple of the baseline of the scoring window."""
_BASELINE_QUANTILE = 0.25
"""The quantile of the window's distances that is its baseline."""
_MIN_REMOTE_SEGMENTS = 2
"""A departure from the network needs this many segments, because a single fix may be faulty."""
_REMOTE_DISTANCE_WEIGHT = 2.0
"""The weight of the log distance in the raw score of such a departure."""
_REMOTE_DURATION_WEIGHT = 0.5
"""The weight of its log number of segments."""


def detect_off_route(
    comparison: TravelComparison,
    is_scored: BoolArray | bool = True,
    route_search: LineSearch | None = None,
) -> AnomalyEvents:
    """Return the deviations from the nearby lanes, and the departures from all lanes.

    Only the segments marked in `is_scored` give evidence. `route_search` has the lines of their
    assigned route, which then replace those of the whole training data.
    """
    segmented_tracks = comparison.segmented_tracks
    segments = comparison.segments
    reference = comparison.reference
    line_search = route_search or reference.line_search
    lines = (
        route_search.find_nearest_lines(comparison.points)
        if route_search
        else comparison.nearest_lines
    )

    def build_events(
        anomaly_type: AnomalyType,
        first_index: IndexArray,
        last_index: IndexArray,
        raw_score: FloatArray,
    ) -> AnomalyEvents:
        first_fix_index = segments.first_fix_index[first_index]
        last_fix_index = segments.last_fix_index[last_index]
        fix_index = concatenate_ranges(first_fix_index, last_fix_index + 1)
        distance_m = _compute_true_distances_m(
            segmented_tracks.scaled_points[fix_index], line_search, reference
        )
        offsets = compute_offsets(last_fix_index + 1 - first_fix_index)
        farthest_index = find_range_maxima(distance_m, offsets[:-1], offsets[1:])
        return AnomalyEvents.from_candidates(
            anomaly_type,
            first_fix_index,
            last_fix_index,
            raw_score,
            peak_fix_index=fix_index[farthest_index],
            observed_value=distance_m[farthest_index],
        )

    evidence = _DEVIATION_WEIGHT * compute_deviations(lines, reference.spacing_m)
    runs = find_evidence_runs(segments, segments.passage_index, evidence * is_scored)
    deviations = build_events(
        AnomalyType.OFF_ASSIGNED_LANE if route_search else AnomalyType.OFF_LANE,
        runs.first_index,
        runs.last_index,
        np.log(runs.max_average * np.maximum(runs.total, runs.max_average)) / 2,
    )

    min_distance_m: FloatArray | float = _MAX_ROUTE_WIDTH_SPACINGS * reference.spacing_m
    if not route_search:
        # A trip that is remote throughout lacks training data, unless its route is known.
        baseline_m = comparison.compute_baselines(lines.nearest_distance_m, _BASELINE_QUANTILE)
        min_distance_m = _MIN_REMOTE_SPACINGS * reference.spacing_m + _BASELINE_FACTOR * baseline_m
    distance_ratio = lines.nearest_distance_m / min_distance_m
    members, offsets = find_member_runs(is_scored & (distance_ratio > 1), segments.passage_index)
    segment_counts = np.diff(offsets)
    raw_score = _REMOTE_DISTANCE_WEIGHT * np.log(
        np.maximum.reduceat(distance_ratio[members], offsets[:-1])
    ) + _REMOTE_DURATION_WEIGHT * np.log(segment_counts)
    departures = build_events(
        AnomalyType.OFF_ASSIGNED_ROUTE if route_search else AnomalyType.OFF_NETWORK,
        members[offsets[:-1]],
        members[offsets[1:] - 1],
        raw_score * (segment_counts >= _MIN_REMOTE_SEGMENTS),
    )
    return deviations.concatenate_rows(departures)


def compute_deviations(lines: NearestLines, spacing_m: float) -> FloatArray:
    """Return the log of each distance to `lines` relative to their spread, weighted by density."""
    ratio = (lines.nearest_distance_m + _LANE_WIDTH_SPACINGS * spacing_m) / (
        lines.radius_m + _MIN_SPREAD_SPACINGS * spacing_m
    )
    log_ratio = np.maximum(np.log(ratio / _MIN_DEVIATION_RATIO), 0)
    return log_ratio * compute_density_weights(lines, spacing_m)


def compute_density_weights(lines: NearestLines, spacing_m: float) -> FloatArray:
    """Return a weight from 0 to 1 for each point, which is low where `lines` are sparse."""
    return 1 / (1 + lines.radius_m / (_SPARSE_SPREAD_SPACINGS * spacing_m))


def _compute_true_distances_m(
    points: PointArray, line_search: LineSearch, reference: ReferenceModel
) -> FloatArray:
    """Return the distance from each of `points` to its nearest line, without the scaling of heights."""
    lines = line_search.find_nearest_lines(points, is_exact=True)
    offsets_m = line_search.compute_offsets_m(points, lines.nearest_index)
    if reference.height_scale:
        up_axes = compute_up_axes(reference.space, points)
        offsets_m -= (1 - 1 / reference.height_scale) * dot(offsets_m, up_axes)[:, None] * up_axes
    return norm(offsets_m)
