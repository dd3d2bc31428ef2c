"""The uncertainty of positions: the error of each fix, and the error of interpolating in a step.

A step is the move from one fix to the next, and has the index of its first fix. A gap is a step that
is longer than is ordinary for its object, and any other step is observed. `step_classes` holds the
`StepClass` of each step, with shape (n_fixes,). All uncertainties are standard deviations, in metres.

The interpolation error is zero at both fixes of a step, and largest at its middle. A *smooth* step is
an observed step that is short enough for the velocity to persist, so its error follows a parabola. In
any other step the variance does, as in a Brownian bridge. The sampling interval of a *sparse* track
is longer than any smooth step.

An *event track* has rare fixes that follow no schedule, such as check-ins. Its fixes are recorded
because the object is at certain locations, so they do not show how far it moves in between.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import divide_or_fill, norm
from ..arrays.read_only import make_read_only
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks, cache_on_tracks
from ..parallel import fill_in_chunks
from .defaults import get_object_defaults
from .object_statistics import get_motion_statistics, get_valid_errors_m, get_valid_speeds_mps
from .observation import StepClass, classify_steps
from .reported_motion import validate_reported_directions

MAX_SMOOTH_STEP_S = 270.0
"""The duration of the longest smooth step. It excludes 5-minute fixes, with 10% of jitter."""
_MIDPOINT_DEVIATION_FRACTION = 0.25
"""A parabola that leaves its chord at the velocity `v` is `v * duration / 4` off at the middle."""
_MIN_GAP_LENGTH_FRACTION = 0.01
"""The uncertainty of a gap that looks straight at both ends, as a fraction of its length."""
_CURVATURE_DEVIATION_FACTOR = 0.35
"""The uncertainty of an observed step, as a fraction of the midpoint deviation across two steps.

Halving the interval leaves 0.25 of the deviation on a smooth curve, and 0.7 on a random walk.
"""
RANDOM_WALK_FACTOR = 2
"""A sparse track is taken to be a random walk, and is this many times as uncertain."""
_MIN_ADJACENT_STEP_FRACTION = 0.75
"""A run must continue for this fraction of a step beyond it for the deviation to be measured."""
_MIN_LONG_STEP_S = 900.0
"""A step that lasts longer is *long*."""
_MIN_LONG_STEP_FRACTION = 0.25
"""At least this fraction of the steps of an event track are long."""
_SCHEDULE_TOLERANCE_FRACTION = 0.1
"""A long step is on schedule if its duration is within this fraction of that of the next long step."""
_MAX_SCHEDULE_TOLERANCE_S = 600.0
"""The limit on that tolerance. A logger keeps its schedule more exactly than a daily habit does."""
_MIN_SCHEDULED_STEP_FRACTION = 0.25
"""In an event track, a smaller fraction of the long steps is on schedule.

The fraction is 0.05 for fixes at random times, and 0.33 for a logger that misses half of its fixes.
"""
_EVENT_VARIANCE_RATE_M2_PER_S = 100.0
"""The variance that an event track gains each second: a walk at 1 m/s that turns every minute or so."""


def get_fix_errors_m(tracks: Tracks, fix_index: IndexArray) -> FloatArray:
    """Return the position error of each fix in `fix_index`: as reported, or else its object's noise."""
    object_index = tracks.object_index[tracks.find_track_index(fix_index)]
    noise_m = get_object_defaults(tracks).noise_m[object_index]
    if tracks.error_m is None:
        return noise_m
    error_m = get_valid_errors_m(tracks)[fix_index]
    return np.where(np.isnan(error_m), noise_m, error_m)


def estimate_step_uncertainty_m(tracks: Tracks, step_classes: IndexArray) -> FloatArray:
    """Return the error of linear interpolation at the middle of every step, with shape (n_fixes,).

    It is 0 at the last fix of a track.
    """
    stop_index = np.flatnonzero(step_classes != StepClass.OBSERVED) + 1
    uncertainty_m = estimate_curvature_uncertainty_m(
        tracks.regroup_fixes(slice(None), np.append(0, stop_index))
    )
    uncertainty_m[np.repeat(mark_sparse_tracks(tracks), tracks.n_fixes_per_track)] *= (
        RANDOM_WALK_FACTOR
    )
    if mark_event_tracks(tracks).any():
        step_index = np.flatnonzero(step_classes == StepClass.OBSERVED)
        uncertainty_m[step_index] = np.maximum(
            uncertainty_m[step_index], _estimate_event_uncertainty_m(tracks, step_index)
        )
    gap_index = np.flatnonzero(step_classes > StepClass.OBSERVED)
    uncertainty_m[gap_index] = estimate_gap_uncertainty_m(tracks, gap_index)
    return uncertainty_m


def estimate_gap_uncertainty_m(tracks: Tracks, step_index: IndexArray) -> FloatArray:
    """Return the error of linear interpolation at the middle of each gap in `step_index`.

    In a stationary gap it is half the distance between the two fixes. In any other gap it grows with
    the duration, and with the difference between the mean velocity and the velocities at the ends.
    """
    step_s = tracks.step_s[step_index]
    step_m = tracks.step_m[step_index]
    mean_velocity = compute_step_velocities(tracks, step_index)
    velocity_change_mps = norm(_estimate_end_velocities(tracks, step_index) - mean_velocity).max(
        axis=0
    )
    moving_m = np.maximum(
        _MIDPOINT_DEVIATION_FRACTION * velocity_change_mps * step_s,
        _MIN_GAP_LENGTH_FRACTION * step_m,
    )
    is_stationary = classify_steps(tracks)[step_index] == StepClass.STATIONARY_GAP
    return np.maximum(
        np.where(is_stationary, step_m / 2, moving_m),
        _estimate_event_uncertainty_m(tracks, step_index),
    )


def estimate_position_uncertainty_m(
    tracks: Tracks, step_index: IndexArray, fraction: FloatArray
) -> FloatArray:
    """Return the uncertainty of the position at `fraction`, from 0 to 1, of each step in `step_index`.

    It combines the errors of the two fixes with the interpolation error.
    """
    fix_variance = ((1 - fraction) * get_fix_errors_m(tracks, step_index)) ** 2
    fix_variance += (fraction * get_fix_errors_m(tracks, step_index + 1)) ** 2
    step_classes = classify_steps(tracks)
    if (step_classes[step_index] == StepClass.OBSERVED).any():
        midpoint_m = estimate_step_uncertainty_m(tracks, step_classes)[step_index]
    else:
        midpoint_m = estimate_gap_uncertainty_m(tracks, step_index)
    is_smooth = mark_smooth_steps(tracks.step_s[step_index], step_classes[step_index])
    interpolation_m = compute_interpolation_error_m(midpoint_m, is_smooth, fraction)
    return np.sqrt(fix_variance + interpolation_m**2)


def mark_smooth_steps(step_s: FloatArray, step_classes: IndexArray) -> BoolArray:
    """Return whether each step, given by its duration and its `StepClass`, is smooth."""
    return (step_classes == StepClass.OBSERVED) & (step_s <= MAX_SMOOTH_STEP_S)


def compute_interpolation_error_m(
    midpoint_m: FloatArray, is_smooth: BoolArray, fraction: FloatArray
) -> FloatArray:
    """Return the interpolation error at `fraction` of steps that have `midpoint_m` at the middle."""
    parabola = 4 * fraction * (1 - fraction)
    return midpoint_m * np.where(is_smooth, parabola, np.sqrt(parabola))


def compute_certain_fractions(
    midpoint_m: FloatArray, is_smooth: BoolArray, max_error_m: float
) -> FloatArray:
    """Return the fraction at each end of a step in which the error is at most `max_error_m`.

    This is the inverse of `compute_interpolation_error_m`. It is 0.5 if the whole step qualifies.
    """
    ratio = max_error_m / np.maximum(midpoint_m, max_error_m)
    return (1 - np.sqrt(1 - np.where(is_smooth, ratio, ratio**2))) / 2


def mark_sparse_tracks(tracks: Tracks) -> BoolArray:
    """Return whether each track is sparse."""
    return get_object_defaults(tracks).interval_s[tracks.object_index] > MAX_SMOOTH_STEP_S


def compute_schedule_tolerance_s(interval_s: FloatArray) -> FloatArray:
    """Return the time by which a step may deviate from `interval_s` and still be on schedule."""
    return np.minimum(_SCHEDULE_TOLERANCE_FRACTION * interval_s, _MAX_SCHEDULE_TOLERANCE_S)


@cache_on_tracks
def mark_event_tracks(tracks: Tracks) -> BoolArray:
    """Return whether each track is an event track. All tracks of one object have the same value."""
    n_objects = len(tracks.unique_object_ids)
    step_index = np.flatnonzero((tracks.step_s > _MIN_LONG_STEP_S) & np.isfinite(tracks.step_s))
    object_index = tracks.object_index[tracks.find_track_index(step_index)]
    step_s = tracks.step_s[step_index]
    tolerance_s = compute_schedule_tolerance_s(step_s[1:])
    is_scheduled = (np.abs(np.diff(step_s)) <= tolerance_s) & (np.diff(object_index) == 0)
    n_long_steps = np.bincount(object_index, minlength=n_objects)
    n_steps = np.bincount(tracks.object_index, tracks.n_fixes_per_track - 1, n_objects)
    n_scheduled_steps = np.bincount(object_index[1:], is_scheduled, n_objects)
    is_event = (n_long_steps >= _MIN_LONG_STEP_FRACTION * n_steps) & (
        n_scheduled_steps < _MIN_SCHEDULED_STEP_FRACTION * n_long_steps
    )
    return make_read_only(is_event[tracks.object_index])


def estimate_curvature_uncertainty_m(runs: Tracks) -> FloatArray:
    """Estimate the interpolation error at the middle of each step from the local curvature.

    The *midpoint deviation* of a fix is its distance from the midpoint of the positions one step
    duration before and after it. The estimate uses the median over five consecutive steps, so that
    a single corner does not make a step uncertain.

    Parameters
    ----------
    runs : Tracks
        Tracks without gaps. Each is called a run.

    Returns
    -------
    ndarray of shape (n_fixes,)
        The uncertainty in metres of the step after each fix, or 0 at the end of a run.
    """
    step_s = np.where(np.isfinite(runs.step_s), runs.step_s, 0)

    def compute_midpoint_deviations(batch: slice) -> FloatArray:
        """Return the deviation at each step's start, else at its end, or 0 in too short a run."""
        fix_index = np.arange(batch.start, batch.stop)
        run_index = runs.track[batch]
        time = runs.time[batch]
        duration_s = step_s[batch]
        run_start_time = runs.start_time[run_index]
        is_at_start = (
            time - duration_s >= run_start_time - (1 - _MIN_ADJACENT_STEP_FRACTION) * duration_s
        )
        # The deviation is measured at `center_point`. `inner_point` is the other end of the step,
        # and `outer_point` lies on the opposite side, outside the step.
        center_point = runs.points.take(fix_index + ~is_at_start, axis=0, mode="clip")
        inner_point = runs.points.take(fix_index + is_at_start, axis=0, mode="clip")
        outer_time = np.clip(
            np.where(is_at_start, time - duration_s, time + 2 * duration_s),
            run_start_time,
            runs.end_time[run_index],
        )
        outer_point = runs.interpolate_points_in_step(
            *runs.locate_in_steps(run_index, outer_time), is_on_surface=False
        )
        center_time = np.where(is_at_start, time, time + duration_s)
        outer_fraction = divide_or_fill(np.abs(outer_time - center_time), duration_s)
        # Where the run ends early, the offset is extrapolated to a whole step.
        outer_point -= center_point
        early_index = np.flatnonzero((outer_fraction != 1) & (outer_fraction > 0))
        outer_point[early_index] /= outer_fraction[early_index, None]
        outer_point += inner_point
        outer_point -= center_point
        deviation_m = norm(outer_point) / 2
        return np.where(outer_fraction >= _MIN_ADJACENT_STEP_FRACTION, deviation_m, 0)

    if not runs.n_fixes:
        return step_s
    # This call fills the caches of `runs` before the threads share them.
    runs.locate_in_steps(runs.track[:1], runs.time[:1])
    median_deviation_m = _compute_running_median(
        fill_in_chunks(np.empty(runs.n_fixes), compute_midpoint_deviations), runs
    )
    return _CURVATURE_DEVIATION_FACTOR * median_deviation_m * (step_s > 0)


def _estimate_event_uncertainty_m(tracks: Tracks, step_index: IndexArray) -> FloatArray:
    """Return the lowest uncertainty of each step in `step_index`. It is 0 except in event tracks."""
    is_event = mark_event_tracks(tracks)[tracks.find_track_index(step_index)]
    step_s = np.where(is_event, tracks.step_s[step_index], 0)
    return np.sqrt(_EVENT_VARIANCE_RATE_M2_PER_S * step_s / 4)


def compute_step_velocities(tracks: Tracks, step_index: IndexArray) -> PointArray:
    """Return the mean velocity of each step in m/s, or zero at the end of a track."""
    displacement = tracks.points.take(step_index + 1, axis=0, mode="clip")
    displacement -= tracks.points.take(step_index, axis=0)
    return divide_or_fill(displacement, tracks.step_s[step_index, None])


def _estimate_end_velocities(tracks: Tracks, step_index: IndexArray) -> PointArray:
    """Return the velocity at both ends of each step: as reported, or else that of the adjacent step.

    The result has shape (2, n_steps, 3).
    """
    fix_index = np.stack([step_index, step_index + 1])
    velocity = compute_step_velocities(tracks, np.stack([step_index - 1, step_index + 1]))
    speed_mps = get_valid_speeds_mps(tracks)
    if speed_mps is None or tracks.reported_course_deg is None:
        return velocity
    directions = validate_reported_directions(
        tracks, get_motion_statistics(tracks).noise_tolerance_m
    )
    reported_velocity = speed_mps[fix_index, None] * directions[fix_index]
    return np.where(np.isnan(reported_velocity), velocity, reported_velocity)


def _compute_running_median(values: FloatArray, runs: Tracks) -> FloatArray:
    """Return the median of the per-step `values` over five steps, mirrored at the ends of runs."""
    run_index = runs.track
    run_last_step_index = np.maximum(runs.last_fix_index - 1, runs.first_fix_index)

    def compute_medians(batch: slice) -> FloatArray:
        step_index = np.arange(batch.start, batch.stop)
        first_step_index = runs.first_fix_index[run_index[batch]]
        last_step_index = run_last_step_index[run_index[batch]]
        is_edge = (step_index - 2 < first_step_index) | (step_index + 2 > last_step_index)
        edge_index = step_index[is_edge]
        edge_bounds = (first_step_index[is_edge], last_step_index[is_edge])

        def get_neighbor_values(offset: int) -> FloatArray:
            neighbor_values = values.take(step_index + offset, mode="clip")
            index = edge_index + offset
            index[index != np.clip(index, *edge_bounds)] -= 2 * offset
            neighbor_values[edge_index - batch.start] = values[np.clip(index, *edge_bounds)]
            return neighbor_values

        # The median of five is the central value, clipped to the middle two of the other four.
        before_2, before_1, after_1, after_2 = map(get_neighbor_values, (-2, -1, 1, 2))
        middle_a = np.maximum(np.minimum(before_2, before_1), np.minimum(after_1, after_2))
        middle_b = np.minimum(np.maximum(before_2, before_1), np.maximum(after_1, after_2))
        return np.clip(
            values[batch], np.minimum(middle_a, middle_b), np.maximum(middle_a, middle_b)
        )

    return fill_in_chunks(np.empty(runs.n_fixes), compute_medians)
