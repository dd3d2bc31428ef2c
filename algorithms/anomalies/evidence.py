"""Conversion of the evidence of single travel segments into events, by a moving average.

A travel segment is a short part of a track, which lasts about one interval
(`Resolution.interval_s`). Its evidence for a type of anomaly is a non-negative number, which is 0
for ordinary travel.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    find_run_offsets,
    mark_run_starts,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from .travel_segments import TravelSegments

_HALF_WINDOW_INTERVALS = 10
"""The moving average extends this many intervals to each side of a segment."""
_TICKS_PER_INTERVAL = 256
"""The resolution of the bounds of that average. It is a power of two."""
_MIN_PEAK_FRACTION = 0.5
"""An event extends as far as the evidence is this fraction of the highest moving average."""
_MAX_SUPPORT_RATIO = 4
"""Supporting evidence counts for at most this multiple of the evidence that it supports."""


class SegmentRuns(NamedTuple):
    """Runs of consecutive segments with high evidence. Each array has shape (n_runs,)."""

    first_index: IndexArray
    """The first segment."""
    last_index: IndexArray
    """The last segment."""
    peak_index: IndexArray
    """The segment with the highest evidence."""
    max_average: FloatArray
    """The highest moving average of the evidence, which exceeds 1."""
    total: FloatArray
    """The sum of the evidence, in the unit of `max_average`: divided by the width of the average."""

    def trim_bounds(self, is_member: BoolArray, group_index: IndexArray) -> SegmentRuns:
        """Return the runs with the bounds of the consecutive `is_member` segments around each peak.

        Every peak must be a member. Both arrays have shape (n_segments,).
        """
        member_index, offsets = find_member_runs(is_member, group_index)
        first_index = member_index[offsets[:-1]]
        run_index = first_index.searchsorted(self.peak_index, "right") - 1
        return self._replace(
            first_index=first_index[run_index], last_index=member_index[offsets[run_index + 1] - 1]
        )


def find_evidence_runs(
    segments: TravelSegments,
    group_index: IndexArray,
    evidence: FloatArray,
    support: FloatArray | None = None,
) -> SegmentRuns:
    """Return the runs of `segments` in which the moving average of `evidence` exceeds 1.

    Neither an average nor a run crosses a change of `group_index`. `support` is evidence that
    strengthens a run, but cannot create one. All arrays have shape (n_segments,).
    """
    window_width = 2 * _HALF_WINDOW_INTERVALS
    # Sums of these rounded widths are exact, so no bound depends on the segments of other objects.
    widths = np.round(segments.weight * _TICKS_PER_INTERVAL) / _TICKS_PER_INTERVAL
    position = np.cumsum(widths + 2 * window_width * mark_run_starts(group_index)) - widths / 2
    window_start = position.searchsorted(position - _HALF_WINDOW_INTERVALS)
    window_stop = position.searchsorted(position + _HALF_WINDOW_INTERVALS)

    def compute_moving_average(values: FloatArray) -> FloatArray:
        cumulative = np.cumsum(np.append(0, values * segments.weight))
        return (cumulative[window_stop] - cumulative[window_start]) / window_width

    own_average = compute_moving_average(evidence)
    average = own_average
    if support is not None:
        average = average + np.minimum(
            compute_moving_average(support), _MAX_SUPPORT_RATIO * own_average
        )

    # The second pass cuts each run down to its summits, so that a weak plateau does not join them.
    member_index, offsets = find_member_runs(average > 1, group_index)
    max_average = np.maximum.reduceat(average[member_index], offsets[:-1])
    min_average = np.full(len(segments), np.inf)
    min_average[member_index] = np.repeat(_MIN_PEAK_FRACTION * max_average, np.diff(offsets))
    member_index, offsets = find_member_runs(average >= np.maximum(min_average, 1), group_index)
    starts = offsets[:-1]
    run_index = compute_group_index(offsets)
    member_evidence = evidence[member_index]
    peak_index = member_index[find_range_maxima(member_evidence, starts, offsets[1:])]
    min_evidence = np.minimum(
        _MIN_PEAK_FRACTION * np.maximum.reduceat(own_average[member_index], starts),
        evidence[peak_index],
    )
    bound_index = np.where(
        member_evidence >= min_evidence[run_index], member_index, peak_index[run_index]
    )
    runs = SegmentRuns(
        np.minimum.reduceat(bound_index, starts),
        np.maximum.reduceat(bound_index, starts),
        peak_index,
        np.maximum.reduceat(average[member_index], starts),
        np.add.reduceat(member_evidence * segments.weight[member_index], starts) / window_width,
    )
    return SegmentRuns._make(column[evidence[peak_index] > 0] for column in runs)


def find_range_maxima(
    values: FloatArray, start_index: IndexArray, stop_index: IndexArray
) -> IndexArray:
    """Return the index of the highest of `values` in each non-empty range `start_index:stop_index`."""
    index = concatenate_ranges(start_index, stop_index)
    offsets = compute_offsets(stop_index - start_index)
    return index[np.lexsort((-values[index], compute_group_index(offsets)))[offsets[:-1]]]


def find_member_runs(
    is_member: BoolArray, group_index: IndexArray
) -> tuple[IndexArray, IndexArray]:
    """Return the indices of `is_member`, and the offsets of their consecutive runs in each group."""
    member_index = np.flatnonzero(is_member)
    # Consecutive indices have a constant difference from their position in the array.
    run_key = member_index - np.arange(len(member_index))
    return member_index, find_run_offsets(run_key, group_index[member_index])
