"""Measures of how unusual the shape of a path is, for its location and for its scoring window.

A travel segment is a short part of a track, which lasts about one interval. A scoring window is a
trip with its short stops, and all velocities are relative to its cruise speed. A horizon is a time
scale, and a shape is the mean velocity over one horizon before a fix and over one after it. A
residual is the part of the change between those velocities that no maneuver in the training data at
that location explains. A baseline is a quantile within a scoring window. The similar samples are
the parts of the training data with a similar position, heading and cruise speed.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.operations import dot, norm, normalize_vectors
from ..arrays.types import FloatArray
from .comparison import TravelComparison
from .neighbor_search import compute_straight_residuals
from .off_route_detector import compute_density_weights, compute_deviations
from .speed_detector import compute_slowness
from .travel_segments import SHAPE_HORIZONS

_BASELINE_QUANTILE = 0.6
"""The quantile of a window's values that is ordinary for it."""
_PEAK_QUANTILE = 0.9
"""The quantile of its residuals that it reaches routinely."""
_NOISE_VELOCITY = 0.1
"""Added to both terms of a ratio of velocities, so that position noise has no effect on it."""
_TURN_BASELINE_FACTOR = 1.5
"""A turn is unusual for its window from this multiple of the baseline."""
_MAX_USUAL_ACCELERATION = 1.6
"""The cap on `ShapeMeasures.usual_acceleration`. Among random walks, a calm path is no anomaly."""
_APPROACH_INTERVALS = 8
"""Within this time of a stop, a deviation from the usual routes falls to a half."""
_TRANSIT_INTERVALS = 4
"""The time beyond each end of the longest horizon over which the velocity of transit is measured."""
_MAX_TRANSIT_SPEED = 1.3
"""The cap on that velocity."""


class ShapeMeasures(NamedTuple):
    """Measures of each segment. The first three have a column for each of `SHAPE_HORIZONS`."""

    log_residuals: FloatArray
    """The log of the residual relative to its baseline, or 0 if it is lower."""
    peak_residuals: FloatArray
    """The same, relative to the residual that the window reaches routinely."""
    turns: FloatArray
    """The unexplained turn, discounted where the training data is sparse."""
    excess_turn: FloatArray
    """The unexplained turn at the longest horizon, beyond a multiple of its baseline."""
    reversal: FloatArray
    """Up to 1 for an unexplained reversal of direction at the cruise speed."""
    delay: FloatArray
    """The unexplained loss of progress of an object that then continues on its earlier course."""
    forecast_residual: FloatArray
    """The log distance from the shapes of the similar samples, in units of their spread."""
    acceleration: FloatArray
    """The log change of velocity at the shortest horizon, whether it is explained or not."""
    usual_acceleration: FloatArray
    """The mean of its usual values at the location and in the window."""
    deviation: FloatArray
    """The log distance from the usual routes, beyond half of its baseline."""
    slowness: FloatArray
    """The log ratio by which the speed is below the median of the similar samples."""
    speed_deficit: FloatArray
    """The fraction by which it is below the cruise speed."""
    sparsity: FloatArray
    """The log dissimilarity of the most similar samples."""
    randomness: FloatArray
    """The baseline of the residuals at the shortest horizon. It is high for a random walk."""


def measure_shapes(comparison: TravelComparison) -> ShapeMeasures:
    """Compare the shape at each segment with the training data, and with its scoring window."""
    segments = comparison.segments
    reference = comparison.reference
    residuals = reference.shape_search.compute_residuals(comparison.points, segments.shape)
    straight_residuals = compute_straight_residuals(segments.shape)
    quantiles = (_BASELINE_QUANTILE, _PEAK_QUANTILE)
    baselines = np.stack(
        [comparison.compute_baselines(column, quantiles) for column in residuals.T], axis=-1
    )
    log_residuals, peak_residuals = np.maximum(
        _compute_log_velocity(residuals) - _compute_log_velocity(baselines), 0
    )

    before = segments.shape[..., :2]
    after = segments.shape[..., 2:]
    lost_progress = np.maximum(norm(before) + norm(after) - norm(before + after), 0) / 2
    turns = np.sqrt(lost_progress) * residuals / (straight_residuals + _NOISE_VELOCITY / 2)
    turn_baselines = comparison.compute_baselines(turns[:, -1], _BASELINE_QUANTILE)
    density_weights = compute_density_weights(comparison.nearest_lines, reference.spacing_m)
    nearest_shapes = reference.samples.shape.take(comparison.nearest_lines.sample_indices, axis=0)
    local_acceleration = compute_straight_residuals(nearest_shapes).mean(axis=1)
    usual_acceleration = _compute_log_velocity(
        np.array([local_acceleration, baselines[1, :, 0]])
    ).mean(axis=0)
    return ShapeMeasures(
        log_residuals,
        peak_residuals,
        turns=turns * density_weights[:, None],
        excess_turn=np.maximum(turns[:, -1] - _TURN_BASELINE_FACTOR * turn_baselines, 0),
        reversal=np.clip(-dot(before, after)[:, 0], 0, 1) * np.minimum(log_residuals[:, 0], 1),
        delay=_compute_delays(comparison) * log_residuals[:, 1:].sum(axis=1),
        forecast_residual=_compute_forecast_residuals(comparison),
        acceleration=_compute_log_velocity(straight_residuals[:, 0]),
        usual_acceleration=np.minimum(usual_acceleration, _MAX_USUAL_ACCELERATION),
        deviation=_compute_excess_deviations(comparison),
        slowness=compute_slowness(comparison),
        speed_deficit=np.maximum(1 - segments.speed_mps / segments.cruise_speed_mps, 0),
        sparsity=np.log1p(comparison.similar_samples.key_distances[:, 2]),
        randomness=baselines[0, :, 0],
    )


def _compute_log_velocity(velocity: FloatArray) -> FloatArray:
    """Return the logarithm of a relative `velocity`, shifted so that 0 gives 0."""
    return np.log1p(velocity / _NOISE_VELOCITY)


def _compute_forecast_residuals(comparison: TravelComparison) -> FloatArray:
    """Return `ShapeMeasures.forecast_residual`, which is 0 where the shape is unknown."""
    shapes = comparison.segments.shape[:, 0]
    analogs = comparison.reference.samples.shape.take(
        comparison.similar_samples.sample_indices, axis=0
    )
    spread = norm(analogs - analogs.mean(axis=1, keepdims=True)).mean(axis=1)
    # The nearest analog is skipped, because it may be an anomaly itself.
    distance = np.sort(norm(analogs - shapes[:, None]))[:, 1]
    return np.log1p(distance / (spread + _NOISE_VELOCITY)) * shapes.any(axis=1)


def _compute_delays(comparison: TravelComparison) -> FloatArray:
    """Return by how much the net speed over the longest horizon is below that of the transit around it.

    The speed of transit is the lower of the speeds before and after, reduced by the turn between
    them. It is therefore 0 at a destination, where an object stops or turns back.
    """
    segments = comparison.segments
    tracks = comparison.segmented_tracks.tracks
    interval_s = comparison.reference.resolution.interval_s
    inner_s = SHAPE_HORIZONS[-1] * interval_s
    outer_s = inner_s + _TRANSIT_INTERVALS * interval_s
    rows = np.flatnonzero(segments.max_horizon_s >= outer_s)
    fix_index = segments.first_fix_index[rows]
    start, entry, exit_, end = (
        tracks.interpolate_points_at_time(tracks.track[fix_index], tracks.time[fix_index] + shift_s)
        / segments.cruise_speed_mps[rows, None]
        for shift_s in (-outer_s, -inner_s, inner_s, outer_s)
    )
    arrival = (entry - start) / (outer_s - inner_s)
    departure = (end - exit_) / (outer_s - inner_s)
    transit_speed = np.minimum(norm(arrival), norm(departure)).clip(max=_MAX_TRANSIT_SPEED)
    transit_speed *= dot(normalize_vectors(arrival), normalize_vectors(departure))
    delays = np.zeros(len(segments))
    delays[rows] = np.maximum(transit_speed - norm(exit_ - entry) / (2 * inner_s), 0)
    return delays


def _compute_excess_deviations(comparison: TravelComparison) -> FloatArray:
    """Return `ShapeMeasures.deviation`."""
    deviations = compute_deviations(comparison.nearest_lines, comparison.reference.spacing_m)
    deviations -= comparison.compute_baselines(deviations, _BASELINE_QUANTILE) / 2
    # Next to a stop, a deviation is usually the approach to a new destination.
    margins = comparison.segments.leg_margin_intervals / _APPROACH_INTERVALS
    return np.maximum(deviations, 0) * (1 + np.minimum(margins, 1)) / 2
