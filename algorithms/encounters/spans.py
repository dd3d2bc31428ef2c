"""Spans: time intervals in which two objects are within a distance of each other.

The module also samples the positions of both objects during spans, and measures the time in which
either object of a pair is tracked.

An encounter is such a span. A step is the move from one fix to the next fix of its track, and has
the index of its first fix.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.intervals import (
    compute_interval_union,
    compute_union_length,
    group_overlapping_intervals,
)
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    enumerate_within_runs,
    partition_by_cost,
)
from ..arrays.types import AnyArray, FloatArray, IndexArray, LabelArray
from ..data.table import make_time_span_columns, to_datetime_column
from ..data.tracks import Tracks
from ..display.summary import Summarized
from ..progress import ProgressCallback

SPAN_MERGE_TOLERANCE_S = 1e-4
"""Spans of one pair that are at most this far apart are merged."""
_MAX_SAMPLES_PER_SPAN = 200
"""The limit on the result of `count_required_samples`."""
_MAX_TOTAL_SAMPLES = 5_000_000
"""The total to which `limit_sample_counts` scales down the samples of all spans."""
DURATION_TOLERANCE_S = 1e-6
"""A duration this much below the minimum still counts, to allow for rounding error."""
CLOSEST_DISTANCE_TOLERANCE_M = 1e-3
"""A distance this close to the minimum counts as equal to it."""
_SAMPLES_PER_BATCH = 200_000
"""The approximate number of samples in one `EncounterSamples`."""
_INTERVALS_PER_BATCH = 500_000
"""The approximate number of tracked intervals whose unions are computed at once."""


@dataclass(frozen=True)
class Spans(ColumnarData, Summarized):
    """Time intervals in which object `a` is near object `b`, one in each row.

    `Spans.merged` combines spans that were found in separate parts of the data.

    Examples
    --------
    >>> def make_span(start, end):
    ...     return Spans(*np.array([[1], [2]]), *np.array([[start], [end], [5.0], [start]]))
    >>> Spans.merged([make_span(0, 10), make_span(10, 30)]).end.tolist()
    [30.0]
    """

    a: IndexArray
    """Shape (n_spans,): the index of the first object."""
    b: IndexArray
    """Shape (n_spans,): the index of the second object."""
    start: FloatArray
    """Shape (n_spans,): the Unix time at which the span starts."""
    end: FloatArray
    """Shape (n_spans,): the Unix time at which the span ends."""
    closest_m: FloatArray
    """Shape (n_spans,): the minimum distance between the two objects."""
    closest_time: FloatArray
    """Shape (n_spans,): the Unix time of that minimum."""

    def to_columns(self, object_ids: LabelArray) -> dict[str, AnyArray]:
        """Return the columns of a table, with `a` and `b` looked up in `object_ids`."""
        return {
            "object_a": object_ids[self.a],
            "object_b": object_ids[self.b],
            **make_time_span_columns(self.start, self.end),
            "closest_m": self.closest_m,
            "closest_time": to_datetime_column(self.closest_time),
        }

    def filter_by_duration(self, min_duration_s: float) -> Spans:
        """Return the spans whose duration is positive and at least `min_duration_s`."""
        duration_s = self.end - self.start
        return self.select_rows(
            (duration_s > 0) & (duration_s >= min_duration_s - DURATION_TOLERANCE_S)
        )

    @classmethod
    def merged(cls, parts: list[Spans]) -> Spans:
        """Concatenate `parts`, and merge the spans of each pair that overlap or touch.

        Parameters
        ----------
        parts : list of Spans
            Spans that use the same object indices. The list may be empty.

        Returns
        -------
        Spans
            The merged spans, sorted by pair and start time.
        """
        # Two index columns and four float columns, with no rows.
        empty_spans = cls(*np.zeros((2, 0), dtype=np.int64), *np.zeros((4, 0)))
        spans = empty_spans.concatenate_rows(*parts)
        order, offsets = group_overlapping_intervals(
            spans.a * (spans.b.max(initial=0) + 1) + spans.b,
            spans.start,
            spans.end,
            SPAN_MERGE_TOLERANCE_S,
        )
        return spans.merge_row_groups(order, offsets)

    def merge_row_groups(self, order: IndexArray, offsets: IndexArray) -> Spans:
        """Return one span for each group of rows `order[offsets[i]:offsets[i + 1]]`.

        The rows of a group must belong to one pair, and be sorted by start time.
        """
        group_starts = offsets[:-1]
        first_row_index = order[group_starts]
        row_closest_m = self.closest_m[order]
        closest_m = np.minimum.reduceat(row_closest_m, group_starts)
        # Take the earliest time within 1 mm of the minimum, so that rounding errors do not decide.
        candidate_time = np.where(
            row_closest_m <= np.repeat(closest_m, np.diff(offsets)) + CLOSEST_DISTANCE_TOLERANCE_M,
            self.closest_time[order],
            np.inf,
        )
        end_time = np.maximum.reduceat(self.end[order], group_starts)
        return Spans(
            self.a[first_row_index],
            self.b[first_row_index],
            self.start[first_row_index],
            end_time,
            closest_m,
            np.minimum.reduceat(candidate_time, group_starts),
        )


@dataclass(frozen=True)
class EncounterSamples:
    """Evenly spaced times, from start to end inclusive, in each span of a batch."""

    span_slice: slice
    """The spans of the batch."""
    offsets: IndexArray
    """Shape (n_batch_spans + 1,): where the samples of each span start."""
    local_span_index: IndexArray
    """Shape (n_samples,): the span of each sample, relative to `span_slice`."""
    step_positions_a: tuple[IndexArray, FloatArray]
    """For each sample, the preceding fix of object `a` and the elapsed fraction of its step."""
    step_positions_b: tuple[IndexArray, FloatArray]
    """The same for object `b`."""


def count_required_samples(tracks: Tracks, spans: Spans, samples_per_step: int = 1) -> IndexArray:
    """Return, for each span, `samples_per_step` samples for each step of object `a`, plus one.

    The result is at least 2, for both ends of the span, and at most `_MAX_SAMPLES_PER_SPAN`.
    """
    n_steps = (
        tracks.find_fix_at_or_before(spans.a, spans.end)
        - tracks.find_fix_at_or_before(spans.a, spans.start)
        + 1
    )
    return np.minimum(samples_per_step * n_steps + 1, _MAX_SAMPLES_PER_SPAN)


def limit_sample_counts(sample_counts: IndexArray) -> IndexArray:
    """Scale `sample_counts` down to a total of `_MAX_TOTAL_SAMPLES`, but to no fewer than 2 each."""
    scale = min(_MAX_TOTAL_SAMPLES / max(int(sample_counts.sum()), 1), 1)
    return np.maximum(sample_counts * scale, 2).astype(np.int64)


def iter_encounter_samples(
    tracks: Tracks, spans: Spans, sample_counts: IndexArray, progress: ProgressCallback
) -> Iterator[EncounterSamples]:
    """Yield `sample_counts[i]` samples for each span `i`, in batches that limit memory use."""
    for batch in partition_by_cost(sample_counts, _SAMPLES_PER_BATCH):
        progress(batch.start / len(spans))
        offsets = compute_offsets(sample_counts[batch])
        batch_spans = spans.select_rows(batch)
        span_index = compute_group_index(offsets)
        interval_s = (batch_spans.end - batch_spans.start) / (sample_counts[batch] - 1)
        sample_time = (
            batch_spans.start[span_index]
            + enumerate_within_runs(span_index) * interval_s[span_index]
        )
        yield EncounterSamples(
            batch,
            offsets,
            span_index,
            tracks.locate_in_steps(batch_spans.a[span_index], sample_time),
            tracks.locate_in_steps(batch_spans.b[span_index], sample_time),
        )


def compute_tracked_union_duration(
    object_index_a: IndexArray,
    object_index_b: IndexArray,
    tracked_intervals: tuple[IndexArray, FloatArray, FloatArray],
    progress: ProgressCallback,
) -> FloatArray:
    """Return, for each pair, the time in which at least one of its objects is tracked.

    Parameters
    ----------
    object_index_a, object_index_b : ndarray of shape (n_pairs,)
        The two objects of each pair.
    tracked_intervals : tuple of three ndarrays of shape (n_intervals,)
        The object index, start time and end time of each tracked interval. They may overlap.
    progress : callable
        Receives the completed fraction.

    Returns
    -------
    ndarray of shape (n_pairs,)
        The durations in seconds.
    """
    object_index, start_time, end_time = compute_interval_union(*tracked_intervals)
    pair_objects = np.column_stack([object_index_a, object_index_b])
    start_row = object_index.searchsorted(pair_objects)
    stop_row = object_index.searchsorted(pair_objects, "right")
    interval_counts = (stop_row - start_row).sum(axis=1)
    tracked_s = np.zeros(len(pair_objects))
    for batch in partition_by_cost(interval_counts, _INTERVALS_PER_BATCH):
        progress(batch.start / len(pair_objects))
        row_index = concatenate_ranges(start_row[batch].ravel(), stop_row[batch].ravel())
        n_pairs = batch.stop - batch.start
        tracked_s[batch] = compute_union_length(
            np.repeat(np.arange(n_pairs), interval_counts[batch]),
            start_time[row_index],
            end_time[row_index],
            n_pairs,
        )
    return tracked_s
