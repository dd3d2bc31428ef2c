"""Travel divided into segments of about equal duration, which are the units that are scored.

A leg is uninterrupted travel, between two stops or gaps. A scoring window is a trip together with
its short stops, and its cruise speed is its median speed. A step is the move from one fix to the
next, and has the index of its first fix.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    dot,
    mark_run_starts,
    normalize_vectors,
)
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..stats.quantiles import compute_group_quantiles, compute_weighted_quantile
from .segmented_tracks import SegmentedTracks

SHAPE_HORIZONS = (1, 4, 8)
"""The time scales at which the shape of a path is measured, in units of `Resolution.interval_s`."""
_HIGH_SPEED_QUANTILE = 0.95
"""The quantile of an object's speeds that it reaches routinely."""
_MAX_SEGMENT_COUNT = 250_000
"""The derived interval is long enough to give the training data about this many segments at most."""
_MAX_SEGMENTS_PER_MEDIAN_LEG = 40
"""Dense fixes are thinned to this many segments per leg of the median duration."""
_MAX_THINNED_INTERVAL_S = 60.0
"""That thinning never lengthens the interval beyond this."""
_BIN_FRACTION = 0.7
"""A segment starts in each period of this many intervals, so that jitter does not merge steps."""
_MAX_SEGMENT_WEIGHT = 2
"""The cap on a segment's weight, because a long step is still one observation."""
_MAX_PASSAGE_STOP_INTERVALS = 16
"""A longer stop ends a passage."""
_PRIOR_REST_S = 10_000.0
"""This time at rest is added to each object, so that a burst does not set a short track's high speed."""
_MAX_STEP_HORIZONS = 4
"""Next to a step that is longer than this many horizons, the shape at that horizon is unknown."""
_MIN_CRUISE_SPEED_RATIO = 0.1
"""The lower bound of a cruise speed, relative to the typical speed. It excludes drift at a mooring."""
_SPEED_OFFSET = 0.1
"""Added to a relative speed before its logarithm is taken, so that noise at rest has no effect."""


@dataclass(frozen=True)
class Resolution:
    """The scales of time and distance at which tracks are compared."""

    interval_s: float
    """The typical duration of a segment."""
    spacing_m: float
    """The distance that is typically travelled in `interval_s`."""

    @classmethod
    def from_segmented_tracks(cls, segmented_tracks: SegmentedTracks) -> Resolution:
        """Derive a resolution that is no finer than the sampling of `segmented_tracks`."""
        tracks = segmented_tracks.tracks
        step_s = tracks.step_s[segmented_tracks.is_travel]
        step_m = tracks.step_m[segmented_tracks.is_travel]
        if not step_m.any():
            return cls(1.0, 1.0)
        first_fix_index, last_fix_index = segmented_tracks.leg_fix_bounds
        median_leg_s = np.median(tracks.time[last_fix_index] - tracks.time[first_fix_index])
        interval_s = max(
            float(np.median(step_s)),
            min(float(median_leg_s) / _MAX_SEGMENTS_PER_MEDIAN_LEG, _MAX_THINNED_INTERVAL_S),
            float(step_s.sum()) / (_BIN_FRACTION * _MAX_SEGMENT_COUNT),
        )
        speed_mps = compute_weighted_quantile(step_m / step_s, np.sqrt(step_m * step_s), 0.5)
        return cls(interval_s, interval_s * float(speed_mps))

    def compute_log_speed(self, speed_mps: FloatArray) -> FloatArray:
        """Return the logarithm of `speed_mps` relative to the typical speed."""
        return np.log(speed_mps * self.interval_s / self.spacing_m + _SPEED_OFFSET)


@dataclass(frozen=True)
class TravelSegments(ColumnarData):
    """Short parts of legs, each from one fix to a later one, in the order of their fixes."""

    first_fix_index: IndexArray
    """Shape (n_segments,): the fix at which the segment starts."""
    last_fix_index: IndexArray
    """Shape (n_segments,): the fix at which it ends."""
    leg_index: IndexArray
    """Shape (n_segments,): the leg that contains it."""
    passage_index: IndexArray
    """Shape (n_segments,): its passage, which is a run of legs with only short stops between them."""
    scoring_window_index: IndexArray
    """Shape (n_segments,): the scoring window in which it starts."""
    duration_s: FloatArray
    """Shape (n_segments,): the time from its first to its last fix."""
    weight: FloatArray
    """Shape (n_segments,): its duration in intervals, at most `_MAX_SEGMENT_WEIGHT`."""
    leg_margin_intervals: FloatArray
    """Shape (n_segments,): the time from its first fix to the nearer end of its leg, in intervals."""
    direction: PointArray
    """Shape (n_segments, 3): the unit vector from its first to its last fix."""
    speed_mps: FloatArray
    """Shape (n_segments,): its path length divided by its duration."""
    cruise_speed_mps: FloatArray
    """Shape (n_segments,): the cruise speed of its window, a proxy for the type of vehicle."""
    object_high_speed_mps: FloatArray
    """Shape (n_segments,): a high speed that its object reaches routinely."""
    shape: FloatArray
    """Shape (n_segments, len(SHAPE_HORIZONS), 4): the path around its first fix, at each horizon.

    The values are the mean east and north velocity before that fix, and then after it, divided by
    the cruise speed. They are 0 if the horizon reaches a gap, a jump or an end of the track, or if
    the fixes are too far apart.
    """
    max_horizon_s: FloatArray
    """Shape (n_segments,): the time from its first fix to the nearest gap, jump or end of the track."""

    @classmethod
    def from_segmented_tracks(
        cls, segmented_tracks: SegmentedTracks, resolution: Resolution
    ) -> TravelSegments:
        """Divide each leg into segments. A segment is never shorter than one step."""
        tracks = segmented_tracks.tracks
        leg_first_index, leg_last_index = segmented_tracks.leg_fix_bounds
        step_index = np.flatnonzero(segmented_tracks.is_travel)
        leg_index = compute_group_index(compute_offsets(leg_last_index - leg_first_index))
        elapsed_s = tracks.time[step_index] - tracks.time[leg_first_index][leg_index]
        remaining_s = tracks.time[leg_last_index][leg_index] - tracks.time[step_index]
        is_first_step = mark_run_starts(
            leg_index, elapsed_s // (_BIN_FRACTION * resolution.interval_s)
        )
        first_fix_index = step_index[is_first_step]
        last_fix_index = step_index[np.roll(is_first_step, -1)] + 1
        duration_s = tracks.time[last_fix_index] - tracks.time[first_fix_index]
        cumulative_m = tracks.cumulative_distance_m
        window_index = segmented_tracks.scoring_window_index[first_fix_index]
        cruise_speed_mps = np.maximum(
            segmented_tracks.scoring_window_cruise_speed_mps[window_index],
            _MIN_CRUISE_SPEED_RATIO * resolution.spacing_m / resolution.interval_s,
        )
        # A path is a run of fixes without a gap or a jump.
        path_offsets = np.append(0, np.flatnonzero(~segmented_tracks.is_path_known) + 1)
        path_index = path_offsets.searchsorted(first_fix_index, "right") - 1
        time = tracks.time[first_fix_index]
        max_horizon_s = np.minimum(
            time - tracks.time[path_offsets[path_index]],
            tracks.time[path_offsets[path_index + 1] - 1] - time,
        )
        velocities_mps = _compute_velocities_mps(
            tracks, first_fix_index, max_horizon_s, resolution.interval_s
        )
        idle_s = time - np.roll(tracks.time[last_fix_index], 1)
        is_passage_start = mark_run_starts(window_index, path_index) | (
            idle_s > _MAX_PASSAGE_STOP_INTERVALS * resolution.interval_s
        )
        speed_mps = (cumulative_m[last_fix_index] - cumulative_m[first_fix_index]) / duration_s
        object_index = tracks.fix_object_index[first_fix_index]
        n_objects = len(tracks.unique_object_ids)
        high_speed_mps = compute_group_quantiles(
            np.append(speed_mps, np.zeros(n_objects)),
            np.append(duration_s, np.full(n_objects, _PRIOR_REST_S)),
            np.append(object_index, np.arange(n_objects)),
            n_objects,
            _HIGH_SPEED_QUANTILE,
        )
        return cls(
            first_fix_index,
            last_fix_index,
            leg_index[is_first_step],
            np.cumsum(is_passage_start),
            window_index,
            duration_s,
            np.minimum(duration_s / resolution.interval_s, _MAX_SEGMENT_WEIGHT),
            np.minimum(elapsed_s, remaining_s)[is_first_step] / resolution.interval_s,
            normalize_vectors(tracks.points[last_fix_index] - tracks.points[first_fix_index]),
            speed_mps,
            cruise_speed_mps,
            high_speed_mps[object_index],
            (velocities_mps / cruise_speed_mps[:, None, None]).astype(np.float32),
            max_horizon_s,
        )


def _compute_velocities_mps(
    tracks: Tracks, fix_index: IndexArray, max_horizon_s: FloatArray, interval_s: float
) -> FloatArray:
    """Return `TravelSegments.shape` at `fix_index` in m/s, with 0 beyond each `max_horizon_s`."""
    time = tracks.time[fix_index]
    step_s = np.maximum(tracks.step_s[fix_index - 1], tracks.step_s[fix_index])
    points = tracks.points[fix_index]
    axes = np.stack(tracks.space.compute_east_north_axes(points), axis=-2)
    track_index = tracks.track[fix_index]
    velocities_mps = np.zeros((len(fix_index), len(SHAPE_HORIZONS), 2, 2))
    for horizon_index, horizon_s in enumerate(interval_s * np.array(SHAPE_HORIZONS)):
        for side_index, shift_s in enumerate((-horizon_s, horizon_s)):
            offset_m = tracks.interpolate_points_at_time(track_index, time + shift_s) - points
            velocities_mps[:, horizon_index, side_index] = dot(offset_m[:, None], axes) / shift_s
        is_unknown = (max_horizon_s < horizon_s) | (step_s > _MAX_STEP_HORIZONS * horizon_s)
        velocities_mps[is_unknown, horizon_index] = 0
    return velocities_mps.reshape(len(fix_index), len(SHAPE_HORIZONS), 4)
