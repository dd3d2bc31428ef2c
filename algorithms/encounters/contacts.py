"""The contacts of pairs of objects, from interpolation and from simultaneous fixes.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. A *contact* is a part of an encounter that has one
basis. A run is a part of a track in which every step may be interpolated. A sample is a fix that stands
for the adjacent halves of sparse steps (see `search`). It is *compared* with another object if that has
a simultaneous fix, or a position that is certain enough at the time of the sample.

Two animals that travel together deviate from their interpolated paths in the same way, so their
distance at simultaneous fixes represents a step in which neither position is known.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays.intervals import compute_union_length, find_interval_overlaps
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    divide_or_fill,
    encode_composite_key,
    factorize,
    norm,
    partition_by_cost,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.uncertainty import compute_interpolation_error_m
from .proximity import ProximityIndex
from .runs import Runs
from .search import SearchTracks
from .spans import SPAN_MERGE_TOLERANCE_S, Spans, compute_tracked_union_duration

_SAMPLES_PER_BATCH = 500_000
"""The approximate number of samples that are compared at once."""


@dataclass(frozen=True)
class Contacts:
    """The result of `find_contacts`. Contacts of one pair may overlap."""

    interpolated: Spans
    """The intervals in which both objects are interpolated and within the encounter distance."""
    sampled: Spans
    """The interval of each sample that is within that distance. Its time is `closest_time`."""
    sample_uncertainty_m: FloatArray
    """For each row of `sampled`, the interpolation error of the other object at that time."""

    def merge_into_encounters(self, min_duration_s: float) -> Spans:
        """Return the encounters of at least `min_duration_s`, sorted by pair and start time."""
        spans = self.interpolated
        if len(self.sampled):
            spans = Spans.merged([spans, self.sampled])
        return spans.filter_by_duration(min_duration_s)

    def mark_sampled_encounters(self, encounters: Spans) -> BoolArray:
        """Return whether any part of each of `encounters` rests on a sample."""
        is_sampled = np.zeros(len(encounters), dtype=bool)
        is_sampled[_match_contacts(self.sampled, encounters)[1]] = True
        return is_sampled

    def compute_mean_uncertainty_m(self, encounters: Spans, runs: Runs) -> FloatArray:
        """Return the time-weighted mean uncertainty of the distance in each of `encounters`.

        `runs` are those in which the interpolated contacts were found.
        """
        interpolated = self.interpolated.filter_by_duration(0)
        interpolated_m = np.hypot(
            runs.compute_mean_uncertainty(interpolated.a, interpolated.start, interpolated.end),
            runs.compute_mean_uncertainty(interpolated.b, interpolated.start, interpolated.end),
        )
        contacts = interpolated.concatenate_rows(self.sampled)
        contact_index, encounter_index = _match_contacts(contacts, encounters)
        duration_s = (contacts.end - contacts.start)[contact_index]
        uncertainty_m = np.append(interpolated_m, self.sample_uncertainty_m)[contact_index]
        return divide_or_fill(
            np.bincount(encounter_index, duration_s * uncertainty_m, len(encounters)),
            np.bincount(encounter_index, duration_s, len(encounters)),
        )


class _Comparisons(NamedTuple):
    """Samples that are compared with another object. Each array has one row for each."""

    query_index: IndexArray
    """The row of the query in which the sample was found."""
    fix_index: IndexArray
    """The sample."""
    other_step_index: IndexArray
    """The step of the other object that contains the time of the sample."""
    other_step_fraction: FloatArray
    """The elapsed fraction of that step."""
    start_time: FloatArray
    """The start of the interval that the sample stands for, while the other object is tracked."""
    end_time: FloatArray
    """The end of that interval."""


def find_contacts(
    search: SearchTracks,
    shifted: SearchTracks | None = None,
    progress: ProgressCallback = discard_progress,
) -> Contacts:
    """Return the contacts among the objects of `search`, with `a < b`.

    With `shifted`, return instead those of each object `a` of `search` with each other object `b`
    of `shifted`.
    """
    sides = [search] if shifted is None else [search, shifted]
    sample_times = np.sort(
        np.concatenate([side.tracks.time[side.sample_fix_index] for side in sides])
    )
    interpolated_end = 0.5 if len(sample_times) else 1
    interpolated = _find_run_spans(
        search, [side.runs for side in sides], create_subprogress(progress, 0, interpolated_end)
    )
    if not len(sample_times):
        return Contacts(interpolated, Spans.merged([]), np.zeros(0))

    # A sample is a contact if its time lies in a span of the comparable parts of the tracks.
    spans = _find_run_spans(
        search,
        [side.build_comparable_runs(sample_times) for side in sides],
        create_subprogress(progress, interpolated_end, 1),
    )
    span_parts = []
    uncertainty_parts = []
    for side, other, object_index, other_object_index in (
        (sides[0], sides[-1], spans.a, spans.b),
        (sides[-1], sides[0], spans.b, spans.a),
    ):
        row_ranges = _find_sample_ranges(side, object_index, spans.start, spans.end)
        comparisons = _compare_samples(side, row_ranges, other, other_object_index)
        step_index = comparisons.other_step_index
        fraction = comparisons.other_step_fraction
        distance_m = norm(
            side.measured_tracks.points[comparisons.fix_index]
            - other.measured_tracks.interpolate_points_in_step(step_index, fraction)
        )
        span_parts.append(
            Spans(
                spans.a[comparisons.query_index],
                spans.b[comparisons.query_index],
                comparisons.start_time,
                comparisons.end_time,
                np.minimum(distance_m, search.distance_m),
                side.tracks.time[comparisons.fix_index],
            )
        )
        midpoint_m = np.where(fraction > 0, other.steps.uncertainty_m[step_index], 0)
        uncertainty_parts.append(
            compute_interpolation_error_m(midpoint_m, other.steps.is_smooth[step_index], fraction)
        )
    return Contacts(
        interpolated, Spans.concatenate_rows(*span_parts), np.concatenate(uncertainty_parts)
    )


def compute_compared_durations_s(
    search: SearchTracks,
    object_index_a: IndexArray,
    object_index_b: IndexArray,
    progress: ProgressCallback,
) -> FloatArray:
    """Return, for each pair, the time in which its distance is known: interpolated or sampled.

    `search` must have a track for every object.
    """
    tracks = search.tracks
    intervals = search.runs.intervals
    interpolated_s = np.bincount(intervals.keys, intervals.end - intervals.start, len(tracks))
    compared_s = interpolated_s[object_index_a] + interpolated_s[object_index_b]
    compared_s = compared_s - compute_tracked_union_duration(
        object_index_a, object_index_b, intervals, create_subprogress(progress, 0, 0.5)
    )
    # Each pair has two adjacent queries: the samples of a during b's track, and the reverse.
    object_index = np.column_stack([object_index_a, object_index_b]).ravel()
    other_index = np.column_stack([object_index_b, object_index_a]).ravel()
    start_row, stop_row = _find_sample_ranges(
        search, object_index, tracks.start_time[other_index], tracks.end_time[other_index]
    )
    sample_counts = (stop_row - start_row).reshape(-1, 2).sum(axis=1)
    for batch in partition_by_cost(sample_counts, _SAMPLES_PER_BATCH):
        progress(0.5 + 0.5 * batch.start / len(sample_counts))
        queries = slice(2 * batch.start, 2 * batch.stop)
        comparisons = _compare_samples(
            search, (start_row[queries], stop_row[queries]), search, other_index[queries]
        )
        compared_s[batch] += compute_union_length(
            comparisons.query_index // 2,
            comparisons.start_time,
            comparisons.end_time,
            batch.stop - batch.start,
        )
    return compared_s


def _find_run_spans(search: SearchTracks, sides: list[Runs], progress: ProgressCallback) -> Spans:
    """Return the spans among the runs of one side, or between those of two sides."""
    runs = sides[0].tracks
    first_shifted_run = None
    if len(sides) > 1:
        first_shifted_run = len(runs)
        runs = runs.concatenate_tracks(sides[1].tracks)
    proximity_index = ProximityIndex(
        runs.with_elevated_points() if search.use_z else runs,
        search.distance_m,
        create_subprogress(progress, 0, 0.2),
    )
    spans = proximity_index.find_spans(first_shifted_run, create_subprogress(progress, 0.2, 1))
    return replace(spans, a=runs.unique_object_ids[spans.a], b=runs.unique_object_ids[spans.b])


def _find_sample_ranges(
    search: SearchTracks, object_index: IndexArray, start_time: FloatArray, end_time: FloatArray
) -> tuple[IndexArray, IndexArray]:
    """Return the start and stop rows of `sample_fix_index` for an object in each closed interval."""
    tracks = search.tracks
    track_index = search.find_track_index(object_index)
    start_index = tracks.find_fix_at_or_after(track_index, start_time - SPAN_MERGE_TOLERANCE_S)
    stop_index = tracks.find_fix_at_or_after(track_index, end_time + SPAN_MERGE_TOLERANCE_S)
    return (
        search.sample_fix_index.searchsorted(start_index),
        search.sample_fix_index.searchsorted(stop_index),
    )


def _compare_samples(
    search: SearchTracks,
    row_ranges: tuple[IndexArray, IndexArray],
    other: SearchTracks,
    other_object_index: IndexArray,
) -> _Comparisons:
    """Return those samples in each of `row_ranges` that can be compared with an object of `other`.

    Each range and the element of `other_object_index` in the same row form a query.
    """
    start_row, stop_row = row_ranges
    query_index = compute_group_index(compute_offsets(stop_row - start_row))
    fix_index = search.sample_fix_index[concatenate_ranges(start_row, stop_row)]
    step_index, fraction = other.tracks.locate_in_steps(
        other.find_track_index(other_object_index)[query_index], search.tracks.time[fix_index]
    )
    next_index = step_index + (fraction > 0)
    start_time, end_time = search.compute_sample_intervals(fix_index)
    start_time = np.maximum(
        start_time, other.tracks.time[step_index] - other.steps.tracked_before_s[step_index]
    )
    end_time = np.minimum(
        end_time, other.tracks.time[next_index] + other.steps.tracked_after_s[next_index]
    )
    # At a fix of the other object, either of the adjacent steps may be the comparable one.
    comparable_fraction = np.maximum(
        other.comparable_fraction[step_index], other.comparable_fraction[next_index - 1]
    )
    is_compared = (
        (comparable_fraction > 0)
        & (np.minimum(fraction, 1 - fraction) <= comparable_fraction)
        & (start_time < end_time)
    )
    columns = (query_index, fix_index, step_index, fraction, start_time, end_time)
    return _Comparisons._make(column[is_compared] for column in columns)


def _match_contacts(contacts: Spans, encounters: Spans) -> tuple[IndexArray, IndexArray]:
    """Return the indices of the `contacts` that are part of one of `encounters`, and of that one."""
    if not len(contacts):
        return np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64)
    rows = contacts.concatenate_rows(encounters)
    pair_index = factorize(encode_composite_key(rows.a, rows.b))[1]
    return find_interval_overlaps(
        (pair_index[: len(contacts)], contacts.start, contacts.end),
        (pair_index[len(contacts) :], encounters.start, encounters.end),
    )
