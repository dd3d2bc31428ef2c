"""Piecewise linear approximations of tracks, on a common grid of time windows.

A step is the move from one fix to the next fix of its track, and has the index of its first fix. A
run is a part of a track in which every step may be interpolated. Points are 3-D Cartesian positions
in meters.
"""

from __future__ import annotations

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    divide_or_fill,
    dot,
    norm,
    take_vectors,
)
from ..data.tracks import Tracks
from ..parallel import map_in_threads
from ..progress import ProgressCallback, discard_progress, iter_slices
from ..timestamps.time_zones import DAY_S

STEPS_PER_WINDOW = 8
"""The target length of a time window, in mean sampling intervals."""
_MIN_WINDOW_COUNT = 6
"""The minimum number of time windows into which the whole period is divided."""
_SEGMENTS_PER_BATCH = 4000
"""The number of segments that one thread fits at once."""
_DEVIATION_MARGIN_M = 1e-3
"""Added to each maximum deviation, so that it remains an upper bound despite rounding error."""


class LinearSegments:
    """Tracks split into segments, one for each run and time window.

    A segment is approximated by motion at constant velocity from its start to its end, with a
    known maximum deviation. A step is identified by the index of the fix at which it starts.

    Parameters
    ----------
    runs : Tracks
        Tracks in which every step may be interpolated. A run with one fix has no segment.
    progress : callable, optional
        Receives the completed fraction.

    Attributes
    ----------
    epoch_time : float
        The Unix time at which window 0 starts.
    window_s, total_duration_s : float
        The duration of one window, and that of the whole period.
    window_index, run_index, object_index : ndarray of shape (n_segments,)
        The window, run and object of each segment.
    start_time, end_time : ndarray of shape (n_segments,)
        The part of the window that the run covers.
    first_step_index, last_step_index : ndarray of shape (n_segments,)
        The first and the last step of the segment, inclusive.
    start_point, midpoint, velocity_mps : ndarray of shape (n_segments, 3)
        The linear approximation, in Cartesian coordinates.
    max_deviation_m : ndarray of shape (n_segments,)
        An upper bound on the distance between the run and the approximation at the same time.
    bounding_radius_m : ndarray of shape (n_segments,)
        The radius of a sphere around `midpoint` that contains the segment.
    """

    def __init__(self, runs: Tracks, progress: ProgressCallback = discard_progress) -> None:
        self.runs = runs
        run_index = np.flatnonzero(runs.n_fixes_per_track > 1)
        start_time = runs.start_time[run_index]
        end_time = runs.end_time[run_index]
        self.epoch_time = start_time.min() if len(run_index) else 0.0
        self.total_duration_s = float(end_time.max() - self.epoch_time) if len(run_index) else 1.0
        mean_step_s = (end_time - start_time).sum() / max(runs.n_fixes - len(runs), 1) or 1.0
        max_window_s = min(
            STEPS_PER_WINDOW * mean_step_s, self.total_duration_s / _MIN_WINDOW_COUNT
        )
        # A day is a whole number of windows, so no window is longer than a day.
        self.window_s = DAY_S / np.ceil(DAY_S / max_window_s)

        start_window = np.floor((start_time - self.epoch_time) / self.window_s).astype(np.int64)
        stop_window = np.ceil((end_time - self.epoch_time) / self.window_s).astype(np.int64)
        stop_window = np.maximum(stop_window, start_window + 1)
        self.window_index = concatenate_ranges(start_window, stop_window)
        self.run_index = np.repeat(run_index, stop_window - start_window)
        self.start_time, self.end_time = (
            np.clip(
                self.epoch_time + (self.window_index + window_offset) * self.window_s,
                runs.start_time[self.run_index],
                runs.end_time[self.run_index],
            )
            for window_offset in (0, 1)
        )
        self.object_index = runs.object_index[self.run_index]

        n_segments = len(self.run_index)
        self.start_point = np.empty((n_segments, 3))
        self.midpoint = np.empty((n_segments, 3))
        self.velocity_mps = np.empty((n_segments, 3))
        self.max_deviation_m = np.empty(n_segments)
        self.bounding_radius_m = np.empty(n_segments)
        self.first_step_index = np.empty(n_segments, dtype=np.int64)
        self.last_step_index = np.empty(n_segments, dtype=np.int64)
        # This call fills the caches of `runs` before the threads share them.
        runs.interpolate_points_at_time(self.run_index[:1], self.start_time[:1])
        list(
            map_in_threads(
                self._fit_segments, list(iter_slices(n_segments, _SEGMENTS_PER_BATCH)), progress
            )
        )

    def _fit_segments(self, batch: slice) -> None:
        """Compute and store the approximation and the step range of the segments in `batch`."""
        runs = self.runs
        run_index = self.run_index[batch]
        start_time = self.start_time[batch]
        end_time = self.end_time[batch]
        start_fix_index, start_fraction = runs.locate_in_steps(run_index, start_time)
        end_fix_index, end_fraction = runs.locate_in_steps(run_index, end_time)
        start_point = runs.interpolate_points_in_step(
            start_fix_index, start_fraction, is_on_surface=False
        )
        displacement = (
            runs.interpolate_points_in_step(end_fix_index, end_fraction, is_on_surface=False)
            - start_point
        )
        velocity_mps = divide_or_fill(displacement, (end_time - start_time)[:, None])

        # The deviation is linear between fixes, so its maximum is at an interior fix.
        interior_counts = end_fix_index - start_fix_index
        offsets = compute_offsets(interior_counts)
        segment_index = compute_group_index(offsets)
        fix_index = (start_fix_index + 1 - offsets[:-1])[segment_index] + np.arange(offsets[-1])
        residual = take_vectors(velocity_mps, segment_index)
        residual *= (runs.time[fix_index] - start_time[segment_index])[:, None]
        residual += take_vectors(start_point, segment_index)
        residual -= take_vectors(runs.points, fix_index)
        max_squared_residual = np.maximum.reduceat(
            np.append(dot(residual, residual), 0), offsets[:-1]
        )

        self.start_point[batch] = start_point
        self.velocity_mps[batch] = velocity_mps
        self.midpoint[batch] = start_point + displacement / 2
        self.first_step_index[batch] = start_fix_index
        self.last_step_index[batch] = np.minimum(end_fix_index, runs.last_fix_index[run_index] - 1)
        self.max_deviation_m[batch] = (
            np.sqrt(max_squared_residual * (interior_counts > 0)) + _DEVIATION_MARGIN_M
        )
        self.bounding_radius_m[batch] = norm(displacement) / 2 + self.max_deviation_m[batch]
