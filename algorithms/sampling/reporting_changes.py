"""The summary of a shard of tracks from which outages are detected.

A silence is a gap or the *trailing* time after an object's last fix. An object's timeout is the
longest time between two fixes that does not suggest a failure.

`Tracks.step_s` and `Tracks.step_m` are the time and the distance from each fix to the next; at the
last fix of a track they are infinity and 0.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    concatenate_ranges,
    mark_run_starts,
)
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..timestamps.time_zones import HOUR_S
from .object_statistics import compute_sampling_statistics
from .silences import Silences, compute_silence_timeouts_s, find_silence_starts

_FIX_SAMPLE_STEP = 50
"""One in this many fixes is retained, to reveal objects that report from inside an area."""
_MAX_IRREGULAR_INTERVAL_S = HOUR_S
"""No fix is ever due from an object with irregular fixes that are farther apart, such as check-ins."""


@dataclass(frozen=True)
class FixPositions(ColumnarData):
    """Fixes of any objects."""

    time: FloatArray
    """Shape (n_rows,): the Unix time."""
    point: PointArray
    """Shape (n_rows, 3): the position."""

    @classmethod
    def from_fixes(cls, tracks: Tracks, fix_index: IndexArray) -> FixPositions:
        """Return the fixes of `tracks` in `fix_index`."""
        return cls(tracks.time[fix_index], tracks.points.take(fix_index, axis=0))

    def sort_by_time(self) -> FixPositions:
        """Return the rows in ascending order of time."""
        order = np.argsort(self.time, kind="stable")
        return FixPositions(self.time[order], self.point.take(order, axis=0))

    def select_period(self, start_time: float, stop_time: float) -> FixPositions:
        """Return the rows, which must be sorted, with `start_time <= time < stop_time`."""
        rows = slice(*self.time.searchsorted([start_time, stop_time]))
        return FixPositions(self.time[rows], self.point[rows])


@dataclass(frozen=True)
class ReportingChanges:
    """The times and positions at which objects stop and start reporting."""

    silences: Silences
    """The silences that exceed their object's timeout, and the trailing silences of any length."""
    first_fixes: FixPositions
    """The first fix of each object."""
    sampled_fixes: FixPositions
    """One in `_FIX_SAMPLE_STEP` fixes of each track."""
    end_time: float
    """The Unix time of the last fix of any object."""

    @classmethod
    def from_tracks(cls, tracks: Tracks) -> ReportingChanges:
        """Return the changes in `tracks`, which may be one shard."""
        fix_index = find_silence_starts(tracks)
        timeout_s = compute_silence_timeouts_s(tracks, fix_index)
        sampling = compute_sampling_statistics(tracks)
        is_sporadic = sampling.is_irregular & (sampling.interval_s > _MAX_IRREGULAR_INTERVAL_S)
        max_step_s = np.where(is_sporadic[tracks.object_index], np.inf, timeout_s)
        fix_index = fix_index[
            tracks.step_s[fix_index] > max_step_s[tracks.find_track_index(fix_index)]
        ]
        silences = Silences.from_fixes(tracks, fix_index, timeout_s)
        is_long = silences.end_time - silences.start_time > silences.start_timeout_s
        first_index = tracks.first_fix_index[mark_run_starts(tracks.object_index)]
        sample_sizes = tracks.n_fixes_per_track // _FIX_SAMPLE_STEP
        sample_index = np.repeat(tracks.first_fix_index, sample_sizes) + _FIX_SAMPLE_STEP * (
            concatenate_ranges(0 * sample_sizes, sample_sizes)
        )
        return cls(
            silences.select_rows(is_long),
            FixPositions.from_fixes(tracks, first_index),
            FixPositions.from_fixes(tracks, sample_index),
            float(tracks.end_time.max(initial=-np.inf)),
        )
