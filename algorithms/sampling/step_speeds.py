"""Speeds of steps that are robust to late timestamps and to coarse position noise.

A step is the move from one fix to the next, and has the index of its first fix.

`Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import norm
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks

_MAX_DELAY_S = 60.0
"""The longest time by which a fix may be stamped late, as when a feed stamps it on reception."""
_DELAY_WINDOW_STEPS = 8
"""The number of earlier steps in which such a delay may have arisen."""
_MAX_DELAY_WINDOW_S = 300.0
"""The speed over a longer window says nothing about that of its last step."""
_MAX_SHORTENED_STEP_FRACTION = 0.75
"""A step that lasts less than this fraction of a window's mean step may start at a late fix."""
_NOISE_WINDOWS = ((1, 3600), (8, 900), (64, 900), (512, 900), (4096, 900))
"""The windows in which speed is measured under coarse noise: their steps, and minimum seconds.

A shorter window counts as that long, so that one large error cannot imply a high speed.
"""


def compute_delay_corrected_speeds_mps(tracks: Tracks, step_index: IndexArray) -> FloatArray:
    """Return the speed of each step in `step_index`, without the effect of a late first fix.

    Such a fix is stamped after the object was there, so the step from it seems too fast. The sign of
    it is an earlier step that lasted longer, or that repeats a position. The speed is then measured
    from before that step. Fixes at a constant rate that do not repeat keep their plain speed.
    """
    step_m = tracks.step_m[step_index]
    step_s = tracks.step_s[step_index]
    speed_mps = step_m / step_s
    is_short = step_s < _MAX_DELAY_S
    step_index = step_index[is_short]
    start_index = np.maximum(
        step_index - np.arange(1, _DELAY_WINDOW_STEPS + 1)[:, None],
        tracks.first_fix_index[tracks.track[step_index]],
    )
    window_s = tracks.time[step_index + 1] - tracks.time[start_index]
    mean_step_s = window_s / (step_index + 1 - start_index)
    has_delay = step_s[is_short] < _MAX_SHORTENED_STEP_FRACTION * mean_step_s
    has_delay[0] |= tracks.step_m[start_index[0]] == 0
    has_delay &= window_s <= _MAX_DELAY_WINDOW_S
    row, column = np.nonzero(has_delay)
    end_points = tracks.points.take(step_index[column] + 1, axis=0)
    window_m = norm(end_points - tracks.points.take(start_index[row, column], axis=0))
    window_speed_mps = np.full(window_s.shape, np.inf)
    window_speed_mps[row, column] = window_m / window_s[row, column]
    speed_mps[is_short] = np.clip(
        window_speed_mps.min(axis=0),
        step_m[is_short] / (step_s[is_short] + _MAX_DELAY_S),
        speed_mps[is_short],
    )
    return speed_mps


def compute_noise_corrected_speeds_mps(
    tracks: Tracks, step_index: IndexArray, noise_tolerance_m: FloatArray
) -> FloatArray:
    """Return a lower bound of the speed around each step in `step_index`.

    It is the net speed over a window of steps, less the distance `noise_tolerance_m` that noise can
    explain, which has one value for each step.
    """
    track_index = tracks.track[step_index]
    first_fix_index = tracks.first_fix_index[track_index]
    last_fix_index = tracks.last_fix_index[track_index]
    speed_mps = np.zeros(len(step_index))
    for n_steps, min_duration_s in _NOISE_WINDOWS:
        start_index = np.maximum(step_index - n_steps // 2, first_fix_index)
        end_index = np.minimum(start_index + n_steps, last_fix_index)
        distance_m = norm(tracks.points[end_index] - tracks.points[start_index]) - noise_tolerance_m
        duration_s = tracks.time[end_index] - tracks.time[start_index]
        speed_mps = np.maximum(speed_mps, distance_m / np.maximum(duration_s, min_duration_s))
    return speed_mps
