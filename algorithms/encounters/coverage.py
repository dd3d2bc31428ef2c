"""`SearchCoverage`: how much of each object's tracked time the encounter search had to omit.

An encounter is a time interval in which two objects are within the encounter distance of each other.
An object's tracked time runs from its first fix to its last. A sample is a fix that stands for the
adjacent halves of sparse steps (see `search`). It is compared with each other object that has a
simultaneous fix, or a position that is certain enough at the time of the sample.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.intervals import KeyedIntervals, compute_interval_union
from ..arrays.operations import divide_or_fill
from ..arrays.types import FloatArray, IndexArray
from .search import SearchTracks


@dataclass(frozen=True)
class SearchCoverage:
    """The parts of each object's tracked time, in seconds. Arrays have shape (n_objects,)."""

    interpolated_s: FloatArray
    """The time in which positions are interpolated."""
    sampled_s: FloatArray
    """The time that samples stand for, times the fraction of other objects they are compared with."""
    unsynchronized_s: FloatArray
    """The rest of the time that samples stand for: the other objects have no simultaneous fix."""
    uncertain_s: FloatArray
    """The time in unknown gaps, and in steps whose positions are too uncertain."""

    @classmethod
    def from_search(cls, search: SearchTracks) -> SearchCoverage:
        """Measure the coverage of `search`, which must have a track for every object."""
        tracks = search.tracks

        def sum_by_object(object_index: IndexArray, duration_s: FloatArray) -> FloatArray:
            return np.bincount(object_index, duration_s, len(tracks)).astype(float)

        intervals = search.runs.intervals
        interpolated_s = sum_by_object(intervals.keys, intervals.end - intervals.start)
        fix_index = search.sample_fix_index
        time = tracks.time[fix_index]
        n_compared = _count_objects(search.build_comparable_runs(np.sort(time)).intervals, time) - 1
        n_searched = _count_objects(search.searched_intervals, time) - 1
        compared_fraction = divide_or_fill(n_compared, n_searched, 1)
        start_time, end_time = search.compute_sample_intervals(fix_index)
        object_index = tracks.find_track_index(fix_index)
        sampled_s = sum_by_object(object_index, (end_time - start_time) * compared_fraction)
        unsynchronized_s = sum_by_object(
            object_index, (end_time - start_time) * (1 - compared_fraction)
        )
        uncertain_s = tracks.duration_s - interpolated_s - sampled_s - unsynchronized_s
        # Rounding removes the error of the sums, so that complete coverage gives exactly 0.
        return cls(interpolated_s, sampled_s, unsynchronized_s, np.maximum(uncertain_s, 0).round(3))

    @property
    def omitted_s(self) -> FloatArray:
        """The time in which encounters could not be found."""
        return self.unsynchronized_s + self.uncertain_s

    @property
    def tracked_s(self) -> FloatArray:
        """The time from the first fix to the last."""
        return self.interpolated_s + self.sampled_s + self.omitted_s


def _count_objects(intervals: KeyedIntervals, time: FloatArray) -> IndexArray:
    """Return, for each `time`, the number of objects that have a closed interval around it."""
    _, start_time, end_time = compute_interval_union(*intervals)
    return np.sort(start_time).searchsorted(time, "right") - np.sort(end_time).searchsorted(time)
