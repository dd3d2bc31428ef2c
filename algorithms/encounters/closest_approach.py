"""The exact intervals in which two track segments are within a distance.

While both objects move at constant velocity, the vector between them is
`separation + relative_velocity * t`. The closest point of approach (CPA), and the times at which
the distance is crossed, then have closed forms.

An encounter is a time interval in which two objects, `a` and `b`, are within the encounter distance
of each other. `Spans` is a table of such intervals. A step is the move from one fix to the next fix
of its track, and has the index of its first fix. A run is a part of a track in which every step may
be interpolated. `LinearSegments` splits time into windows of equal length, and a segment is the
part of one run in one window, approximated by motion at constant velocity. Its maximum deviation
bounds the error of that approximation.

Arrays of vectors are column-major here, so that numpy's inner loops do not have length 3.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    compute_group_index,
    compute_offsets,
    divide_or_fill,
    dot,
    mark_run_starts,
    norm,
    take_vectors,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..progress import iter_slices
from .segments import LinearSegments
from .spans import CLOSEST_DISTANCE_TOLERANCE_M, SPAN_MERGE_TOLERANCE_S, Spans

_SQUARED_SPEED_EPSILON = 1e-16
"""Prevents a division by zero if two objects have the same velocity."""
_PAIRS_PER_CHUNK = 16_000
"""The number of pairs of segments whose distance is bounded at once."""
_SOLVED_PAIRS_PER_CHUNK = 2000
"""The number of pairs of segments that are solved at once. Their steps fit in the CPU cache."""


@dataclass(frozen=True)
class _SegmentPairs(ColumnarData):
    """Pairs of simultaneous segments, with bounds on their distance. Arrays have shape (n_pairs,)."""

    index_a: IndexArray
    index_b: IndexArray
    start_time: FloatArray
    """The start of the period that both segments cover."""
    end_time: FloatArray
    """The end of that period."""
    min_closest_m: FloatArray
    """A lower bound on the distance at the closest approach."""
    max_closest_m: FloatArray
    """An upper bound on it."""
    max_distance_m: FloatArray
    """An upper bound on the distance at any time."""


class _RelativeMotion(NamedTuple):
    """Intervals in which both objects of a pair of segments have constant velocity."""

    pair_index: IndexArray
    """Shape (n_intervals,): the pair of segments, in ascending order."""
    start_time: FloatArray
    """Shape (n_intervals,): the Unix time of the start."""
    duration_s: FloatArray
    """Shape (n_intervals,): the length of the interval."""
    separation: PointArray
    """Shape (n_intervals, 3): the position of a minus that of b, at `start_time`."""
    velocity_mps: PointArray
    """Shape (n_intervals, 3): the velocity of a minus that of b."""


def compute_exact_spans(
    segments: LinearSegments,
    segment_index_a: IndexArray,
    segment_index_b: IndexArray,
    distance_m: float,
) -> Spans:
    """Return the intervals in which candidate pairs of segments are within `distance_m`.

    Parameters
    ----------
    segments : LinearSegments
        The segments of all tracks.
    segment_index_a, segment_index_b : ndarray of shape (n_pairs,)
        The two segments of each candidate pair.
    distance_m : float
        The encounter distance.

    Returns
    -------
    Spans
        The merged intervals, sorted by pair of objects and start time.
    """
    if not len(segment_index_a):
        return Spans.merged([])
    pairs = _SegmentPairs.concatenate_rows(
        *(
            _find_near_pairs(segments, segment_index_a[chunk], segment_index_b[chunk], distance_m)
            for chunk in iter_slices(len(segment_index_a), _PAIRS_PER_CHUNK)
        )
    )
    certain_spans, is_needed = _find_certain_spans(segments, pairs, distance_m)
    needed_index = np.flatnonzero(is_needed)
    solved_spans = [
        _solve_pairs(segments, pairs.select_rows(needed_index[chunk]), distance_m)
        for chunk in iter_slices(len(needed_index), _SOLVED_PAIRS_PER_CHUNK)
    ]
    return Spans.merged([certain_spans, *solved_spans])


def _find_near_pairs(
    segments: LinearSegments, index_a: IndexArray, index_b: IndexArray, distance_m: float
) -> _SegmentPairs:
    """Return those pairs of the segments `index_a` and `index_b` that can come within `distance_m`.

    The test uses the linear approximation of each segment, widened by its maximum deviation.
    """
    start_time_a = segments.start_time[index_a]
    start_time_b = segments.start_time[index_b]
    start_time = np.maximum(start_time_a, start_time_b)
    end_time = np.minimum(segments.end_time[index_a], segments.end_time[index_b])
    duration_s = end_time - start_time
    velocity_a = take_vectors(segments.velocity_mps, index_a)
    velocity_b = take_vectors(segments.velocity_mps, index_b)
    velocity_mps = velocity_a - velocity_b
    separation = take_vectors(segments.start_point, index_a)
    separation -= take_vectors(segments.start_point, index_b)
    separation += velocity_a * (start_time - start_time_a)[:, None]
    separation -= velocity_b * (start_time - start_time_b)[:, None]
    closest_m, _ = compute_closest_approach(separation, velocity_mps, duration_s)
    deviation_m = segments.max_deviation_m[index_a] + segments.max_deviation_m[index_b]
    start_m = norm(separation)
    end_m = norm(separation + velocity_mps * duration_s[:, None])
    # At the start of a segment, its approximation is exact.
    max_start_m = np.where(start_time_a == start_time_b, start_m, np.inf)
    pairs = _SegmentPairs(
        index_a,
        index_b,
        start_time,
        end_time,
        min_closest_m=closest_m - deviation_m,
        max_closest_m=np.minimum(closest_m + deviation_m, max_start_m),
        max_distance_m=np.maximum(start_m, end_m) + deviation_m,
    )
    is_near = (pairs.min_closest_m <= distance_m) & (duration_s > 0)
    is_near &= segments.object_index[index_a] != segments.object_index[index_b]
    return pairs.select_rows(np.flatnonzero(is_near))


def _find_certain_spans(
    segments: LinearSegments, pairs: _SegmentPairs, distance_m: float
) -> tuple[Spans, BoolArray]:
    """Join the consecutive `pairs` that are within `distance_m` throughout into spans.

    Returns
    -------
    spans : Spans
        Their `closest_m` is infinite, so they must be merged with the solutions of the needed pairs.
    is_needed : ndarray of bool, shape (n_pairs,)
        Whether each pair must be solved: it is in no span, or may hold the closest approach of one.
    """
    row_index = np.flatnonzero(pairs.max_distance_m <= distance_m)
    # The segments of a run are consecutive, so the keys of consecutive windows differ by 1.
    keys = segments.run_index[pairs.index_b[row_index]] * len(segments.run_index)
    keys += pairs.index_a[row_index]
    order = np.argsort(keys)
    row_index = row_index[order]
    is_span_start = mark_run_starts(
        keys[order] - np.arange(len(keys)),
        segments.run_index[pairs.index_a[row_index]],
        segments.run_index[pairs.index_b[row_index]],
    )
    first_index = np.flatnonzero(is_span_start)
    max_closest_m = np.minimum.reduceat(pairs.max_closest_m[row_index], first_index)
    is_needed = np.ones(len(pairs), dtype=bool)
    is_needed[row_index] = pairs.min_closest_m[row_index] <= np.repeat(
        max_closest_m + CLOSEST_DISTANCE_TOLERANCE_M, np.diff(first_index, append=len(keys))
    )
    first_pairs = pairs.select_rows(row_index[first_index])
    spans = Spans(
        segments.object_index[first_pairs.index_a],
        segments.object_index[first_pairs.index_b],
        first_pairs.start_time,
        pairs.end_time[row_index[np.roll(is_span_start, -1)]],
        closest_m=np.full(len(first_index), np.inf),
        closest_time=first_pairs.start_time,
    )
    return spans, is_needed


def _solve_pairs(segments: LinearSegments, pairs: _SegmentPairs, distance_m: float) -> Spans:
    """Return the intervals in which each of `pairs` is within `distance_m`, merged within pairs."""
    motion = _compute_relative_motion(segments, pairs, distance_m)
    closest_m, closest_offset_s = compute_closest_approach(
        motion.separation, motion.velocity_mps, motion.duration_s
    )
    within_index = np.flatnonzero(closest_m <= distance_m)
    pair_index = motion.pair_index[within_index]
    start_time = motion.start_time[within_index]
    entry_time, exit_time = start_time + _solve_entry_and_exit(
        take_vectors(motion.separation, within_index),
        take_vectors(motion.velocity_mps, within_index),
        motion.duration_s[within_index],
        distance_m,
    )
    is_span_start = mark_run_starts(pair_index)
    is_span_start[1:] |= entry_time[1:] > exit_time[:-1] + SPAN_MERGE_TOLERANCE_S
    spans = Spans(
        segments.object_index[pairs.index_a][pair_index],
        segments.object_index[pairs.index_b][pair_index],
        entry_time,
        exit_time,
        closest_m[within_index],
        start_time + closest_offset_s[within_index],
    )
    span_offsets = np.append(np.flatnonzero(is_span_start), len(pair_index))
    return spans.merge_row_groups(np.arange(len(pair_index)), span_offsets)


def _compute_relative_motion(
    segments: LinearSegments, pairs: _SegmentPairs, distance_m: float
) -> _RelativeMotion:
    """Split the common interval of each of `pairs` at the fixes of both objects.

    Parts that are certainly farther apart than `distance_m` may be omitted. The object that deviates
    more from its approximation is called a here, which changes no distance.
    """
    runs = segments.runs
    is_ordered = segments.max_deviation_m[pairs.index_a] >= segments.max_deviation_m[pairs.index_b]
    index_a = np.where(is_ordered, pairs.index_a, pairs.index_b)
    index_b = np.where(is_ordered, pairs.index_b, pairs.index_a)
    pair_index, step_index_a = _find_near_steps(segments, index_a, index_b, distance_m)
    start_time = np.maximum(pairs.start_time[pair_index], runs.time[step_index_a])
    end_time = np.minimum(pairs.end_time[pair_index], runs.time[step_index_a + 1])
    index_b = index_b[pair_index]
    first_step_index, last_step_index = np.minimum(
        runs.find_fix_at_or_before(segments.run_index[index_b], np.stack([start_time, end_time])),
        segments.last_step_index[index_b],
    )
    part_index, step_index_b, start_time, end_time = _split_at_fixes(
        runs, np.minimum(first_step_index, last_step_index), last_step_index, start_time, end_time
    )
    pair_index = pair_index[part_index]
    point_a, velocity_a = _interpolate_motion(runs, step_index_a[part_index], start_time)
    point_b, velocity_b = _interpolate_motion(runs, step_index_b, start_time)
    return _RelativeMotion(
        pair_index, start_time, end_time - start_time, point_a - point_b, velocity_a - velocity_b
    )


def _find_near_steps(
    segments: LinearSegments, index_a: IndexArray, index_b: IndexArray, distance_m: float
) -> tuple[IndexArray, IndexArray]:
    """Return the steps of the segments `index_a` that can come within `distance_m` of `index_b`.

    The test uses the linear approximation of the latter. Return each step's pair, and its index.
    """
    runs = segments.runs
    first_index = segments.first_step_index[index_a]
    fix_counts = segments.last_step_index[index_a] + 2 - first_index
    offsets = compute_offsets(fix_counts)
    pair_index = compute_group_index(offsets)
    fix_index = np.repeat(first_index - offsets[:-1], fix_counts) + np.arange(offsets[-1])
    elapsed_s = runs.time[fix_index] - np.repeat(segments.start_time[index_b], fix_counts)
    separation = np.repeat(segments.velocity_mps[index_b].T, fix_counts, axis=1)
    separation *= elapsed_s
    separation += np.repeat(segments.start_point[index_b].T, fix_counts, axis=1)
    separation -= runs.points.take(fix_index, axis=0).T
    closest_m, _ = compute_closest_approach(separation[:, :-1].T, np.diff(separation).T, np.ones(1))
    max_distance_m = np.repeat(distance_m + segments.max_deviation_m[index_b], fix_counts)
    max_distance_m[offsets[1:] - 1] = -1  # No step of the segment starts at its last fix.
    near_index = np.flatnonzero(closest_m <= max_distance_m[:-1])
    return pair_index[near_index], fix_index[near_index]


def _solve_entry_and_exit(
    separation: PointArray, velocity_mps: PointArray, duration_s: FloatArray, distance_m: float
) -> FloatArray:
    """Return the first and last t at which `|separation + velocity_mps * t| <= distance_m`.

    The result has shape (2, n_intervals), and is clipped to the range from 0 to `duration_s`.
    """
    squared_speed = dot(velocity_mps, velocity_mps)
    closest_offset_s = divide_or_fill(-dot(separation, velocity_mps), squared_speed)
    closest_separation = separation + closest_offset_s[:, None] * velocity_mps
    squared_half_chord = np.maximum(distance_m**2 - dot(closest_separation, closest_separation), 0)
    half_duration_s = np.sqrt(divide_or_fill(squared_half_chord, squared_speed, np.inf))
    return np.clip(
        [closest_offset_s - half_duration_s, closest_offset_s + half_duration_s], 0, duration_s
    )


def _split_at_fixes(
    runs: Tracks,
    first_step_index: IndexArray,
    last_step_index: IndexArray,
    start_time: FloatArray,
    end_time: FloatArray,
) -> tuple[IndexArray, IndexArray, FloatArray, FloatArray]:
    """Split each interval into its steps, from `first_step_index` to `last_step_index` inclusive.

    Return the interval index, step index, start time and end time of each nonempty part.
    """
    offsets = compute_offsets(last_step_index + 1 - first_step_index)
    interval_index = compute_group_index(offsets)
    step_index = (first_step_index - offsets[:-1])[interval_index] + np.arange(offsets[-1])
    start_time = np.maximum(start_time[interval_index], runs.time[step_index])
    end_time = np.minimum(end_time[interval_index], runs.time[step_index + 1])
    part_index = np.flatnonzero(start_time < end_time)
    return (
        interval_index[part_index],
        step_index[part_index],
        start_time[part_index],
        end_time[part_index],
    )


def _interpolate_motion(
    runs: Tracks, step_index: IndexArray, time: FloatArray
) -> tuple[PointArray, PointArray]:
    """Return the position at `time` and the velocity on each step in `step_index`."""
    start_point = take_vectors(runs.points, step_index)
    velocity_mps = take_vectors(runs.points, step_index + 1) - start_point
    velocity_mps /= runs.step_s[step_index][:, None]
    return start_point + velocity_mps * (time - runs.time[step_index])[:, None], velocity_mps


def compute_closest_approach(
    separation: PointArray, velocity_mps: PointArray, duration_s: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the minimum of `|separation + velocity_mps * t|` for t in [0, `duration_s`], and t."""
    closest_offset_s = np.clip(
        -dot(separation, velocity_mps) / (dot(velocity_mps, velocity_mps) + _SQUARED_SPEED_EPSILON),
        0,
        np.maximum(duration_s, 0),
    )
    return norm(separation + velocity_mps * closest_offset_s[:, None]), closest_offset_s
