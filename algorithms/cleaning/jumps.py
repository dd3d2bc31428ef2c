"""Detection of impossible steps, from the local motion and each object's speed statistics.

A step is the move from one fix to the next, and has the index of its first fix. A step is
corroborated if the track does not return from it, as it would from an outlier. The thresholds that
are in meters apply only on the Earth, because the unit of a plane is unknown.

`Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.operations import divide_or_fill, dot, norm, normalize_vectors
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.per_object import ObjectSetting
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..sampling.defaults import (
    MAX_LAND_TRANSPORT_SPEED_MPS,
    SPEED_LIMIT_FACTOR,
    SPEED_LIMIT_RANGE_MPS,
    broadcast_to_fixes,
    derive_per_object_value,
)
from ..sampling.object_statistics import (
    MIN_MOVING_SPEED_MPS,
    MotionStatistics,
    SamplingStatistics,
    get_motion_statistics,
    get_valid_errors_m,
)
from .speed_ceiling import MAX_CEILING_STEP_S, compute_speed_ceilings_mps

_WINDOW_STEPS = 8
"""The number of steps on each side of a step that define its local motion."""
_TIME_TOLERANCE_S = 1.0
"""Timestamps are often truncated to whole seconds."""
_MAX_OBSERVED_INTERVAL_S = 300
"""During a longer step the object is unobserved, and may have taken a car or a train."""
_TOP_SPEED_TOLERANCE_FACTOR = 1.1
"""The top speed ignores a few extremes, so a valid step may exceed it by this factor."""
_MIN_STEADY_COSINE = 0.7
"""In steady motion, the cosine between the directions before and after a step exceeds this."""
_MIN_STEADY_SPEED_RATIO = 0.5
"""In steady motion, the ratio of the lower to the higher of those two speeds exceeds this."""
_MIN_EXCESS_SPEED_RATIO = 1.5
"""The factor by which a step to or from an outlier is faster than the local motion."""
_MAX_SPIKE_BASE_RATIO = 0.3
"""The limit on the distance between a spike's neighbors, and on the adjacent steps.

It is a fraction of the spike's shorter step.
"""
_MIN_SPIKE_M = 100.0
"""Nearer outliers are retained, because stay detection tolerates them."""
_MIN_TRAVEL_STEP_M = 500.0
"""An object whose usual steps are shorter has not shown how fast it can travel."""
_MAX_TRAVEL_INTERVAL_S = 12 * 3600
"""Neither has one that is sampled less often than this, because its steps include its rests."""
_MAX_IRREGULAR_TRAVEL_INTERVAL_S = 900
"""The same limit for an object whose fixes are irregular events."""
_MIN_RESIDUAL_JUMP_M = 1000.0
"""A shorter jump is a delayed fix, such as after a tunnel, and does not end a trip."""
_MIN_REVERSAL_COSINE = 0.9
"""How exactly a backward jump opposes the motion. A bend or a turn around a block is less exact."""
_MIN_UNDERWAY_CRUISE_FRACTION = 0.25
"""The fraction of its cruise speed above which an object is underway."""
_MIN_NET_SPEED_FRACTION = 0.75
"""The net speed across a backward jump, as a fraction of the local speed.

A ferry that really turns back loses time, and so has a lower net speed.
"""


@dataclass(frozen=True)
class LocalMotion:
    """The motion in the windows before and after each of a set of steps."""

    speed_mps: FloatArray
    """Shape (n_steps,): the higher of the two windows' speeds."""
    direction: PointArray
    """Shape (n_steps, 3): the unit direction if the two windows agree, and otherwise zero."""

    @classmethod
    def from_steps(cls, tracks: Tracks, step_index: IndexArray) -> LocalMotion:
        """Measure the motion around each step in `step_index`, excluding the step itself."""
        track_index = tracks.track[step_index]
        first_fix_index = tracks.first_fix_index[track_index]
        last_fix_index = tracks.last_fix_index[track_index]
        next_fix_index = np.minimum(step_index + 1, last_fix_index)
        speed_before_mps, direction_before = _estimate_speed_and_direction(
            tracks, np.maximum(step_index - _WINDOW_STEPS, first_fix_index), step_index
        )
        speed_after_mps, direction_after = _estimate_speed_and_direction(
            tracks, next_fix_index, np.minimum(next_fix_index + _WINDOW_STEPS, last_fix_index)
        )
        speed_mps = np.maximum(speed_before_mps, speed_after_mps)
        is_steady = dot(direction_before, direction_after) > _MIN_STEADY_COSINE
        is_steady &= (
            np.minimum(speed_before_mps, speed_after_mps) > _MIN_STEADY_SPEED_RATIO * speed_mps
        )
        direction = normalize_vectors(direction_before + direction_after) * is_steady[:, None]
        return cls(speed_mps, direction)


def _estimate_speed_and_direction(
    tracks: Tracks, start_index: IndexArray, end_index: IndexArray
) -> tuple[FloatArray, PointArray]:
    """Return the speed and the unit direction from each fix in `start_index` to that in `end_index`.

    The speed is the lowest net speed of the whole window and its two halves. Neither a jump nor an
    alternation between two sources can raise all three.
    """
    middle_index = (start_index + end_index) // 2
    windows = ((start_index, middle_index), (middle_index, end_index), (start_index, end_index))
    speeds_mps = [_compute_net_speed_mps(tracks, *window) for window in windows]
    direction = normalize_vectors(_compute_displacements(tracks, start_index, end_index))
    return np.minimum.reduce(speeds_mps), direction


def _compute_displacements(
    tracks: Tracks, start_index: IndexArray, end_index: IndexArray
) -> PointArray:
    """Return the vector from each fix in `start_index` to that in `end_index`."""
    return tracks.points.take(end_index, axis=0) - tracks.points.take(start_index, axis=0)


def _compute_net_speed_mps(
    tracks: Tracks, start_index: IndexArray, end_index: IndexArray
) -> FloatArray:
    """Return the straight-line distance over the time between pairs of fixes, or 0 if they are equal."""
    return divide_or_fill(
        norm(_compute_displacements(tracks, start_index, end_index)),
        tracks.time[end_index] - tracks.time[start_index],
    )


@dataclass(frozen=True)
class MotionLimits:
    """The limits of plausible motion of each object. All arrays have shape (n_objects,)."""

    max_uncorroborated_speed_mps: FloatArray
    """The speed limit for a step that the neighboring fixes do not corroborate."""
    max_corroborated_speed_mps: FloatArray
    """The speed limit for a step that they corroborate."""
    cruise_speed_mps: FloatArray
    """The typical speed while moving."""
    top_speed_mps: FloatArray
    """The highest speed of the corroborated steps, ignoring a few extremes."""
    noise_tolerance_m: FloatArray
    """The step length that position noise can explain."""
    interval_s: FloatArray
    """The typical sampling interval."""
    max_step_m: FloatArray
    """The longest usual step. Infinite if the fixes are irregular events, which may be anywhere."""
    max_excursion_speed_mps: FloatArray
    """The speed limit for an excursion that is seen in one fix, far beyond the usual steps."""
    ceiling_mps: FloatArray
    """The limit that neither corroboration nor the local motion raises. It may be infinite."""
    is_user_specified: bool = False
    """Whether the user set the speed limit, which then applies regardless of the local motion."""

    @classmethod
    def from_statistics(
        cls,
        tracks: Tracks,
        sampling: SamplingStatistics,
        motion: MotionStatistics,
        max_speed_mps: float | None,
    ) -> MotionLimits:
        """Derive the limits from each object's statistics, or from `max_speed_mps` if it is set."""
        if max_speed_mps is not None:
            # The factor tolerates rounding errors.
            speed_limit_mps = np.full(len(motion.top_speed_mps), max_speed_mps * (1 + 1e-9))
            return cls(
                max_uncorroborated_speed_mps=speed_limit_mps,
                max_corroborated_speed_mps=speed_limit_mps,
                cruise_speed_mps=motion.cruise_speed_mps,
                top_speed_mps=speed_limit_mps,
                noise_tolerance_m=0 * speed_limit_mps,
                interval_s=sampling.interval_s,
                max_step_m=np.inf * speed_limit_mps,
                max_excursion_speed_mps=speed_limit_mps,
                ceiling_mps=np.inf * speed_limit_mps,
                is_user_specified=True,
            )
        speed_limits_mps = SPEED_LIMIT_FACTOR * np.stack(
            [motion.cruise_speed_mps, motion.top_speed_mps]
        )
        max_excursion_speed_mps = speed_limits_mps[1]
        if is_on_earth(tracks.space):
            min_limit_mps = np.where(
                sampling.is_irregular, MAX_LAND_TRANSPORT_SPEED_MPS, SPEED_LIMIT_RANGE_MPS[0]
            )
            speed_limits_mps = np.clip(speed_limits_mps, min_limit_mps, SPEED_LIMIT_RANGE_MPS[1])
            max_interval_s = np.where(
                sampling.is_irregular, _MAX_IRREGULAR_TRAVEL_INTERVAL_S, _MAX_TRAVEL_INTERVAL_S
            )
            max_excursion_speed_mps = np.where(
                (motion.max_step_m >= _MIN_TRAVEL_STEP_M) & (sampling.interval_s <= max_interval_s),
                np.maximum(max_excursion_speed_mps, MIN_MOVING_SPEED_MPS),
                speed_limits_mps[0],
            )
        else:
            # On a plane, an object with neither measured speed nor noise has no limit.
            has_scale = speed_limits_mps + motion.noise_tolerance_m > 0
            speed_limits_mps = np.where(has_scale, speed_limits_mps, np.inf)
        return cls(
            max_uncorroborated_speed_mps=speed_limits_mps[0],
            max_corroborated_speed_mps=speed_limits_mps[1],
            cruise_speed_mps=motion.cruise_speed_mps,
            top_speed_mps=motion.top_speed_mps,
            noise_tolerance_m=motion.noise_tolerance_m,
            interval_s=sampling.interval_s,
            max_step_m=np.where(sampling.is_irregular, np.inf, motion.max_step_m),
            max_excursion_speed_mps=max_excursion_speed_mps,
            ceiling_mps=compute_speed_ceilings_mps(tracks, motion),
        )

    def select_rows(self, object_index: IndexArray) -> MotionLimits:
        """Return the limits of the objects in `object_index`."""
        return MotionLimits(
            self.max_uncorroborated_speed_mps[object_index],
            self.max_corroborated_speed_mps[object_index],
            self.cruise_speed_mps[object_index],
            self.top_speed_mps[object_index],
            self.noise_tolerance_m[object_index],
            self.interval_s[object_index],
            self.max_step_m[object_index],
            self.max_excursion_speed_mps[object_index],
            self.ceiling_mps[object_index],
            self.is_user_specified,
        )

    def compute_max_speed_mps(
        self, object_index: IndexArray, local_speed_mps: FloatArray
    ) -> FloatArray:
        """Return the speed limit of uncorroborated steps, raised where `local_speed_mps` is high."""
        return np.maximum(
            self.max_uncorroborated_speed_mps[object_index],
            SPEED_LIMIT_FACTOR * local_speed_mps * (not self.is_user_specified),
        )

    def compute_max_distance_m(
        self, object_index: IndexArray, speed_mps: FloatArray, duration_s: FloatArray
    ) -> FloatArray:
        """Return the distance covered at `speed_mps` in `duration_s`, plus the error tolerances."""
        time_tolerance_s = _TIME_TOLERANCE_S * (not self.is_user_specified)
        return speed_mps * (duration_s + time_tolerance_s) + self.noise_tolerance_m[object_index]

    def mark_links_above_ceiling(
        self, tracks: Tracks, start_index: IndexArray, end_index: IndexArray
    ) -> BoolArray:
        """Return whether the move from each fix in `start_index` to that in `end_index` is too fast.

        The two arrays broadcast.
        """
        object_index = tracks.fix_object_index[end_index]
        duration_s = np.abs(tracks.time[end_index] - tracks.time[start_index])
        max_distance_m = self.compute_max_distance_m(
            object_index, self.ceiling_mps[object_index], np.maximum(duration_s, 1e-9)
        )
        distance_m = tracks.space.distance(tracks.points[start_index], tracks.points[end_index])
        return (distance_m > max_distance_m) & (duration_s <= MAX_CEILING_STEP_S)


def find_steps_above_ceiling(tracks: Tracks, limits: MotionLimits) -> IndexArray:
    """Return the indices of the steps that exceed their object's speed ceiling."""
    step_index = np.flatnonzero(tracks.step_m > MAX_LAND_TRANSPORT_SPEED_MPS * tracks.step_s)
    return step_index[limits.mark_links_above_ceiling(tracks, step_index, step_index + 1)]


def find_overspeed_steps(
    tracks: Tracks, limits: MotionLimits, is_corroborated: BoolArray
) -> IndexArray:
    """Return the ascending indices of the steps that are too fast for object and local motion alike.

    `is_corroborated` has shape (n_fixes,), and describes the step that starts at each fix.
    """
    step_index = np.flatnonzero(
        tracks.step_m / tracks.step_s
        > np.repeat(
            limits.max_uncorroborated_speed_mps[tracks.object_index], tracks.n_fixes_per_track
        )
    )
    object_index = tracks.fix_object_index[step_index]
    duration_s = tracks.step_s[step_index]
    land_transport_speed_mps = (
        MAX_LAND_TRANSPORT_SPEED_MPS
        * (duration_s > _MAX_OBSERVED_INTERVAL_S)
        * (is_on_earth(tracks.space) and not limits.is_user_specified)
    )
    max_speed_mps = np.where(
        is_corroborated[step_index],
        np.maximum(limits.max_corroborated_speed_mps[object_index], land_transport_speed_mps),
        limits.max_uncorroborated_speed_mps[object_index],
    )
    max_distance_m = limits.compute_max_distance_m(object_index, max_speed_mps, duration_s)
    step_index = step_index[tracks.step_m[step_index] > max_distance_m]

    object_index = tracks.fix_object_index[step_index]
    local_speed_mps = LocalMotion.from_steps(tracks, step_index).speed_mps
    max_distance_m = limits.compute_max_distance_m(
        object_index,
        limits.compute_max_speed_mps(object_index, local_speed_mps),
        tracks.step_s[step_index],
    )
    return step_index[tracks.step_m[step_index] > max_distance_m]


def mark_attainable_steps(
    tracks: Tracks, limits: MotionLimits, step_index: IndexArray
) -> BoolArray:
    """Return whether each step in `step_index` is sparse, and about as fast as the top speed at most.

    Sparse steps include rests, so the top speed may be several times the cruise speed, and a
    winding path leaves such a step uncorroborated. It is evidence of an outlier only in a spike.
    """
    step_s = tracks.step_s[step_index]
    top_speed_mps = limits.top_speed_mps[tracks.fix_object_index[step_index]]
    is_attainable = (
        tracks.step_m[step_index] <= _TOP_SPEED_TOLERANCE_FACTOR * top_speed_mps * step_s
    )
    return is_attainable & (step_s > _MAX_OBSERVED_INTERVAL_S) & (not limits.is_user_specified)


def find_backward_jumps(
    tracks: Tracks, limits: MotionLimits, is_corroborated: BoolArray
) -> IndexArray:
    """Return the indices of the steps that oppose steady motion and are offset by a fast step nearby.

    `is_corroborated` has shape (n_fixes,), and describes the step that starts at each fix.
    """
    step_index = np.flatnonzero(~is_corroborated)
    step_index = step_index[
        (tracks.step_m[step_index] > limits.noise_tolerance_m[tracks.fix_object_index[step_index]])
        & np.isfinite(limits.max_step_m[tracks.fix_object_index[step_index]])
    ]
    local_motion = LocalMotion.from_steps(tracks, step_index)
    forward_distance_m = dot(
        _compute_displacements(tracks, step_index, step_index + 1), local_motion.direction
    )
    is_reversal = forward_distance_m < -np.maximum(
        limits.noise_tolerance_m[tracks.fix_object_index[step_index]],
        _MIN_REVERSAL_COSINE * tracks.step_m[step_index],
    )
    step_index = step_index[is_reversal]
    local_speed_mps = local_motion.speed_mps[is_reversal]
    neighbor_index = np.clip(
        step_index[:, None] + np.arange(-1, _WINDOW_STEPS // 2), 0, tracks.n_fixes - 1
    )
    max_neighbor_speed_mps = (
        tracks.step_m[neighbor_index]
        / tracks.step_s[neighbor_index]
        * (neighbor_index != step_index[:, None])
    ).max(axis=1)

    track_index = tracks.track[step_index]
    cruise_speed_mps = limits.cruise_speed_mps[tracks.fix_object_index[step_index]]
    net_speed_mps = _compute_net_speed_mps(
        tracks,
        np.maximum(step_index - _WINDOW_STEPS, tracks.first_fix_index[track_index]),
        np.minimum(step_index + 1 + _WINDOW_STEPS, tracks.last_fix_index[track_index]),
    )
    is_net_speed_maintained = net_speed_mps > _MIN_NET_SPEED_FRACTION * local_speed_mps
    has_fast_neighbor = max_neighbor_speed_mps > _MIN_EXCESS_SPEED_RATIO * np.maximum(
        local_speed_mps, cruise_speed_mps
    )
    is_underway = local_speed_mps > np.maximum(
        _MIN_UNDERWAY_CRUISE_FRACTION * cruise_speed_mps,
        MIN_MOVING_SPEED_MPS * is_on_earth(tracks.space),
    )
    return step_index[is_net_speed_maintained & has_fast_neighbor & is_underway]


def find_single_point_outliers(
    tracks: Tracks, limits: MotionLimits, neighbor_distance_m: FloatArray, is_impossible: BoolArray
) -> IndexArray:
    """Return the indices of the isolated fixes that lie off their track (spikes).

    Parameters
    ----------
    tracks : Tracks
        The tracks to test.
    limits : MotionLimits
        The limits of each object of `tracks`.
    neighbor_distance_m : ndarray of float, shape (n_fixes,)
        The distance from the previous to the next fix: `compute_window_displacement_m(tracks, 1, 1)`.
    is_impossible : ndarray of bool, shape (n_fixes,)
        Whether the step that starts at each fix is impossible.

    Returns
    -------
    ndarray of int
        The spikes whose removal leaves a possible step between their neighbors.
    """
    incoming_step_m = np.roll(tracks.step_m, 1)
    fix_index = np.flatnonzero(
        (neighbor_distance_m < np.maximum(incoming_step_m, tracks.step_m))
        | (is_impossible & np.roll(is_impossible, 1))
    )
    shorter_step_m = np.minimum(incoming_step_m[fix_index], tracks.step_m[fix_index])
    object_index = tracks.fix_object_index[fix_index]
    is_above_noise = shorter_step_m > limits.noise_tolerance_m[object_index]
    fix_index = fix_index[is_above_noise]
    shorter_step_m = shorter_step_m[is_above_noise]
    object_index = object_index[is_above_noise]

    is_impossible = np.append(is_impossible, False)  # Pad for indices beyond either end.
    is_isolated = ~is_impossible[fix_index - 2] & ~is_impossible[fix_index + 1]
    max_base_m = _MAX_SPIKE_BASE_RATIO * shorter_step_m
    is_distant_spike = shorter_step_m > SPEED_LIMIT_FACTOR * limits.max_step_m[object_index]
    is_distant_spike &= neighbor_distance_m[fix_index] < max_base_m
    is_distant_spike &= shorter_step_m > _MIN_SPIKE_M * is_on_earth(tracks.space)
    is_distant_spike &= (
        np.maximum(incoming_step_m[fix_index - 1], tracks.step_m[fix_index + 1]) < max_base_m
    )
    is_distant_spike &= limits.max_excursion_speed_mps[object_index] < np.maximum(
        incoming_step_m[fix_index] / tracks.step_s[fix_index - 1],
        tracks.step_m[fix_index] / tracks.step_s[fix_index],
    )
    is_fast_spike = _mark_fast_spikes(tracks, limits, neighbor_distance_m, fix_index)
    has_two_impossible_steps = is_impossible[fix_index - 1] & is_impossible[fix_index]
    is_spike = is_distant_spike | is_fast_spike | has_two_impossible_steps
    if tracks.error_m is not None:
        # The chain search decides between a fix and two less accurate neighbors that contradict it.
        error_m = get_valid_errors_m(tracks)
        is_most_accurate = error_m[fix_index] < np.minimum(
            error_m[fix_index - 1], error_m[fix_index + 1]
        )
        is_spike &= ~(has_two_impossible_steps & is_most_accurate)
    fix_index = fix_index[is_isolated & is_spike]
    fix_index = fix_index[~limits.mark_links_above_ceiling(tracks, fix_index - 1, fix_index + 1)]

    object_index = tracks.fix_object_index[fix_index]
    local_speed_mps = LocalMotion.from_steps(tracks, fix_index).speed_mps
    max_distance_m = limits.compute_max_distance_m(
        object_index,
        limits.compute_max_speed_mps(object_index, local_speed_mps),
        tracks.time[fix_index + 1] - tracks.time[fix_index - 1],
    )
    return fix_index[neighbor_distance_m[fix_index] <= max_distance_m]


def _mark_fast_spikes(
    tracks: Tracks, limits: MotionLimits, neighbor_distance_m: FloatArray, fix_index: IndexArray
) -> BoolArray:
    """Return, for each fix in `fix_index`, whether the steps to it and from it are both too fast.

    They must be densely sampled, and exceed both the object's top speed and the local speed.
    """
    # Columns 1 and 2 are the steps to and from the fix. Columns 0 and 3 are the adjacent steps.
    step_index = np.clip(fix_index[:, None] + np.arange(-2, 2), 0, tracks.n_fixes - 1)
    step_m = tracks.step_m[step_index]
    step_s = tracks.step_s[step_index]
    object_index = tracks.fix_object_index[fix_index]
    spike_speed_mps = (step_m / (step_s + _TIME_TOLERANCE_S))[:, 1:3].min(axis=1)
    spike_duration_s = step_s[:, 1:3].sum(axis=1)
    max_duration_s = 2 * _MAX_OBSERVED_INTERVAL_S
    local_speed_mps = np.maximum(
        (step_m / step_s)[:, ::3].max(axis=1),
        divide_or_fill(
            neighbor_distance_m[fix_index], np.minimum(spike_duration_s, max_duration_s)
        ),
    )
    is_too_fast = spike_speed_mps > np.maximum(
        limits.top_speed_mps[object_index], _MIN_EXCESS_SPEED_RATIO * local_speed_mps
    )
    is_distant = step_m[:, 1:3].min(axis=1) > _MIN_SPIKE_M * is_on_earth(tracks.space)
    has_step_limit = np.isfinite(limits.max_step_m[object_index])
    return is_too_fast & is_distant & (spike_duration_s < max_duration_s) & has_step_limit


def mark_residual_jumps(tracks: Tracks) -> BoolArray:
    """Return, for each fix of screened `tracks`, whether the step that starts at it is a jump.

    Such a jump remains after screening because no few outliers cause it, as when an id is reused.
    """
    is_jump = np.zeros(tracks.n_fixes, dtype=bool)
    step_index = np.flatnonzero(
        tracks.step_m / tracks.step_s
        > broadcast_to_fixes(derive_per_object_value(tracks, ObjectSetting.MAX_SPEED), tracks)
    )
    noise_tolerance_m = get_motion_statistics(tracks).noise_tolerance_m
    step_index = step_index[
        tracks.step_m[step_index] > noise_tolerance_m[tracks.fix_object_index[step_index]]
    ]
    local_speed_mps = LocalMotion.from_steps(tracks, step_index).speed_mps
    is_jump[step_index] = tracks.step_m[step_index] > np.maximum(
        SPEED_LIMIT_FACTOR * local_speed_mps * (tracks.step_s[step_index] + _TIME_TOLERANCE_S),
        _MIN_RESIDUAL_JUMP_M * is_on_earth(tracks.space),
    )
    return is_jump
