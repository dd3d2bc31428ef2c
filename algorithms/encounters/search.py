"""`SearchTracks`: tracks whose steps are divided by how they are searched for encounters.

An encounter is a time interval in which two objects are within the encounter distance of each other.
A step is the move from one fix to the next fix of its track, and has the index of its first fix. A
run is a part of a track in which every step may be interpolated. Sparse steps are defined in `steps`.

Each step is treated in one of three ways:

- It is *interpolated* if the uncertainty allows. Of an uncertain step, that may be the two ends.
- It is *sampled* if it is sparse and too uncertain. A *sample* is a fix next to a sampled step, and
  stands for the adjacent half of it.
- Otherwise it is omitted.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays.intervals import KeyedIntervals, compute_interval_union
from ..arrays.operations import compute_offsets, concatenate_ranges, find_run_offsets
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..sampling.uncertainty import compute_certain_fractions
from .runs import (
    MAX_TRIMMED_FRACTION,
    MIN_RETAINED_S,
    UNCERTAINTY_LIMIT_MARGIN,
    WHOLE_STEP_FRACTION,
    Runs,
    compute_uncertainty_limit_m,
)
from .steps import SearchSteps


@dataclass(frozen=True)
class SearchTracks:
    """Tracks and their steps, prepared for a search at one encounter distance."""

    tracks: Tracks
    """At most one track for each object. Its ids are the ascending indices of the objects."""
    steps: SearchSteps
    """One row for each fix of `tracks`."""
    distance_m: float
    """The encounter distance."""
    use_z: bool = False
    """Whether distances are 3-D. If so, `tracks` has a height at every fix."""

    @classmethod
    def from_tracks(
        cls, tracks: Tracks, steps: SearchSteps, distance_m: float, use_z: bool = False
    ) -> SearchTracks:
        """Return a search of `tracks`, which has one track for each object, with indices as ids."""
        indexed_tracks = tracks.replace_columns(
            object_ids=np.arange(len(tracks)), z=tracks.interpolate_heights_m() if use_z else None
        )
        indexed_tracks.derived_cache.share_columns(
            tracks.derived_cache, Tracks.points, Tracks.step_m, Tracks.step_s
        )
        return cls(indexed_tracks, steps, distance_m, use_z)

    @cached_property
    def measured_tracks(self) -> Tracks:
        """`tracks`, with the points between which distances are measured."""
        return self.tracks.with_elevated_points() if self.use_z else self.tracks

    @cached_property
    def _is_usable(self) -> BoolArray:
        """Whether each step is known, and neither fix reports an error above `distance_m`."""
        is_known = np.isfinite(self.steps.uncertainty_m) & np.isfinite(self.tracks.step_s)
        return is_known & (self.steps.max_error_m <= self.distance_m)

    @cached_property
    def _certain_fraction(self) -> FloatArray:
        """The fraction at each end of each step in which the uncertainty allows interpolation."""
        limit_m = compute_uncertainty_limit_m(self.distance_m)
        steps = self.steps
        step_index = np.flatnonzero(
            self._is_usable & (steps.uncertainty_m > UNCERTAINTY_LIMIT_MARGIN * limit_m)
        )
        trimmed_fraction = np.minimum(
            compute_certain_fractions(
                steps.uncertainty_m[step_index], steps.is_smooth[step_index], limit_m
            ),
            MAX_TRIMMED_FRACTION,
        )
        fraction = WHOLE_STEP_FRACTION * self._is_usable
        fraction[step_index] = trimmed_fraction * (
            trimmed_fraction * self.tracks.step_s[step_index] >= MIN_RETAINED_S
        )
        return fraction

    @cached_property
    def is_sampled(self) -> BoolArray:
        """Whether each step is sampled."""
        return (
            self._is_usable
            & (self.steps.simultaneous_fraction > 0)
            & (self._certain_fraction < WHOLE_STEP_FRACTION)
        )

    @cached_property
    def sample_fix_index(self) -> IndexArray:
        """The fixes that are samples, in ascending order."""
        return np.flatnonzero(self.is_sampled | np.roll(self.is_sampled, 1))

    @cached_property
    def sample_reach_s(self) -> float:
        """The longest time that a sample stands for on either side of its fix."""
        return float(self.tracks.step_s[self.is_sampled].max(initial=0)) / 2

    @cached_property
    def comparable_fraction(self) -> FloatArray:
        """The fraction at each end of each step in which a sample can be compared with the track.

        The position there is certain enough, or simultaneous with a fix.
        """
        return np.maximum(
            self._certain_fraction, self.steps.simultaneous_fraction * self.is_sampled
        )

    @cached_property
    def runs(self) -> Runs:
        """The parts of `tracks` that are interpolated. Every track has at least one run."""
        return Runs.from_retained_fractions(
            self.tracks,
            self.steps.uncertainty_m,
            self._certain_fraction * ~self.is_sampled,
            self.distance_m,
        )

    @cached_property
    def searched_intervals(self) -> KeyedIntervals:
        """The disjoint intervals in which each object is interpolated or sampled."""
        tracks = self.tracks
        step_index = np.flatnonzero(self.is_sampled)
        intervals = self.runs.intervals
        return compute_interval_union(
            np.append(intervals.keys, tracks.object_ids[tracks.find_track_index(step_index)]),
            np.append(intervals.start, tracks.time[step_index]),
            np.append(intervals.end, tracks.time[step_index + 1]),
        )

    def compute_sample_intervals(self, fix_index: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Return the start and end time of the interval that each sample in `fix_index` stands for."""
        time = self.tracks.time
        previous_index = fix_index - self.is_sampled[fix_index - 1]
        next_index = fix_index + self.is_sampled[fix_index]
        return (time[previous_index] + time[fix_index]) / 2, (
            time[fix_index] + time[next_index]
        ) / 2

    def build_comparable_runs(self, sample_times: FloatArray) -> Runs:
        """Return the comparable parts of the steps that contain one of the ascending `sample_times`."""
        tracks = self.tracks
        is_needed = (self.comparable_fraction > 0) & (
            sample_times.searchsorted(tracks.time)
            < sample_times.searchsorted(np.roll(tracks.time, -1), "right")
        )
        fix_index = np.flatnonzero(is_needed | np.roll(is_needed, 1))
        return Runs.from_retained_fractions(
            tracks.regroup_fixes(fix_index, find_run_offsets(tracks.find_track_index(fix_index))),
            self.steps.uncertainty_m[fix_index],
            (self.comparable_fraction * is_needed)[fix_index],
            self.distance_m,
        )

    def select_period(self, start_time: float, end_time: float) -> SearchTracks:
        """Return the steps that overlap or touch the period between two Unix times."""
        tracks = self.tracks
        track_index = np.flatnonzero(
            (tracks.start_time <= end_time) & (tracks.end_time >= start_time)
        )
        start_index = np.maximum(
            tracks.find_fix_at_or_after(track_index, np.full(len(track_index), start_time)) - 1,
            tracks.first_fix_index[track_index],
        )
        stop_index = 1 + np.minimum(
            tracks.find_fix_at_or_before(track_index, np.full(len(track_index), end_time)) + 1,
            tracks.last_fix_index[track_index],
        )
        fix_index = concatenate_ranges(start_index, stop_index)
        return replace(
            self,
            tracks=tracks.regroup_fixes(fix_index, compute_offsets(stop_index - start_index)),
            steps=self.steps.select_rows(fix_index),
        )

    def find_track_index(self, object_index: IndexArray) -> IndexArray:
        """Return the track of each object in `object_index`, which must have one."""
        return self.tracks.object_ids.searchsorted(object_index)
