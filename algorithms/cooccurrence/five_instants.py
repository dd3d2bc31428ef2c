"""The method "five instants" of Xie et al. (2018).

Two visits that overlap in time match if the mean distance of their objects, at five evenly spaced
times in the overlap, is below a limit.

A visit is an interval in which an object is compared with others: by default a part of its track
between two gaps, or else a time in a zone, or a row of the user's table. A same-day row is for a
pair that was active on the same day, but not together. `include_same_day` requests such rows. A
step is the move from one fix to the next fix of its track, and has the index of its first fix. A
gap is a time between two consecutive fixes that is too long to interpolate across.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.operations import (
    concatenate_ranges,
    divide_or_fill,
    dot,
    find_unique_values,
    partition_by_cost,
)
from ..arrays.types import FloatArray, IndexArray, PointArray
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..progress import ProgressCallback
from ..sampling.defaults import broadcast_to_tracks
from ..timestamps.time_zones import MILLISECOND_S
from .daily_table import DailySettings
from .visits import VisitMatches, check_daily_size_limits

_SAGITTA_DIVISOR_M = 5e7
"""About eight Earth radii. A chord's depth below the surface is its squared length divided by this."""
_SAMPLE_FRACTIONS = np.linspace(0, 1, 5)
"""The five times, as fractions of an overlap."""
_CANDIDATES_PER_BATCH = 100_000
"""The approximate number of pairs of visits that are compared at once."""


class FiveInstantResult(NamedTuple):
    """The result of `find_five_instant_matches`."""

    matches: VisitMatches
    """The overlaps that are long enough and close enough."""
    rejected_pair_keys: IndexArray
    """The pairs of tracks, as `a * n_tracks + b`, that get no row for sharing the day.

    They have an overlap that is too distant, and none that is too short or cannot be measured.
    """


def count_candidate_overlaps(visits: Visits, settings: DailySettings) -> IndexArray:
    """Return, for each visit, the number of later visits that start early enough to be compared.

    `visits` must be sorted by start time.
    """
    min_overlap_s = 0 if settings.include_same_day else settings.min_overlap
    stop_index = visits.start.searchsorted(visits.end - min_overlap_s)
    return np.maximum(stop_index - np.arange(len(visits.start)) - 1, 0)


def find_five_instant_matches(
    tracks: Tracks, visits: Visits, settings: DailySettings, progress: ProgressCallback
) -> FiveInstantResult:
    """Find the overlaps of `visits` that satisfy `min_overlap` and `max_distance` of `settings`.

    `visits` are those of one day, sorted by start time. Their `object_ids` are indices into
    `tracks`.
    """
    track_index = visits.object_ids
    # Visit i is compared with the visits from `start_index[i]` up to `stop_index[i]`.
    candidate_counts = count_candidate_overlaps(visits, settings)
    start_index = np.arange(1, len(visits.start) + 1)
    stop_index = start_index + candidate_counts
    box_min, box_max = _compute_bounding_boxes(tracks, visits)
    # The rows of each match part are the two visit indices and the mean distance.
    match_parts = [np.zeros((3, 0))]
    distant_key_parts = [np.zeros(0, dtype=np.int64)]
    unmeasured_key_parts = [np.zeros(0, dtype=np.int64)]
    for batch in partition_by_cost(candidate_counts, _CANDIDATES_PER_BATCH):
        progress(0.9 * batch.start / len(start_index))
        visit_index_a = np.repeat(start_index[batch] - 1, candidate_counts[batch])
        visit_index_b = concatenate_ranges(start_index[batch], stop_index[batch])
        start_time = visits.start[visit_index_b]
        overlap_s = np.minimum(visits.end[visit_index_a], visits.end[visit_index_b]) - start_time
        box_separation_m = np.maximum(
            np.maximum(
                box_min.take(visit_index_a, axis=0) - box_max.take(visit_index_b, axis=0),
                box_min.take(visit_index_b, axis=0) - box_max.take(visit_index_a, axis=0),
            ),
            0,
        )
        is_candidate = (overlap_s > 0) & (track_index[visit_index_a] != track_index[visit_index_b])
        # NaN marks an overlap that is too short. Infinity remains where the boxes are too distant.
        distance_m = np.where(overlap_s > settings.min_overlap, np.inf, np.nan)
        near_index = np.flatnonzero(
            is_candidate
            & np.isinf(distance_m)
            & (dot(box_separation_m, box_separation_m) < settings.max_distance**2)
        )
        distance_m[near_index] = _compute_mean_distances(
            tracks,
            track_index[visit_index_a[near_index]],
            track_index[visit_index_b[near_index]],
            start_time[near_index],
            overlap_s[near_index],
            settings,
        )
        if not settings.include_same_day:
            is_candidate &= distance_m < settings.max_distance
        visit_index_a = visit_index_a[is_candidate]
        visit_index_b = visit_index_b[is_candidate]
        distance_m = distance_m[is_candidate]
        visit_index_a, visit_index_b = np.where(
            track_index[visit_index_a] < track_index[visit_index_b],
            (visit_index_a, visit_index_b),
            (visit_index_b, visit_index_a),
        )
        is_match = distance_m < settings.max_distance
        match_parts.append(np.stack([visit_index_a, visit_index_b, distance_m])[:, is_match])
        pair_keys = track_index[visit_index_a] * len(tracks) + track_index[visit_index_b]
        distant_key_parts.append(find_unique_values(pair_keys[distance_m >= settings.max_distance]))
        unmeasured_key_parts.append(find_unique_values(pair_keys[np.isnan(distance_m)]))
        check_daily_size_limits(sum(part.shape[1] for part in match_parts) // 2, n_overlaps=0)

    match_columns = np.concatenate(match_parts, axis=1)
    visit_index_a, visit_index_b = match_columns[:2].astype(np.int64)
    matches = VisitMatches(
        visit_index_a,
        visit_index_b,
        start_time=np.maximum(visits.start[visit_index_a], visits.start[visit_index_b]),
        end_time=np.minimum(visits.end[visit_index_a], visits.end[visit_index_b]),
        mean_distance_m=match_columns[2],
    )
    rejected_pair_keys = np.setdiff1d(
        np.concatenate(distant_key_parts), np.concatenate(unmeasured_key_parts)
    )
    return FiveInstantResult(matches, rejected_pair_keys)


def _compute_bounding_boxes(tracks: Tracks, visits: Visits) -> tuple[PointArray, PointArray]:
    """Return the lower and the upper corner of a box around the path of each visit.

    The box is padded for the curvature of the Earth along the longest step.
    """
    track_index = visits.object_ids
    start_fix_index = tracks.find_fix_at_or_before(track_index, visits.start)
    last_fix_index = np.minimum(
        tracks.find_fix_at_or_before(track_index, visits.end) + 1,
        tracks.last_fix_index[track_index],
    )
    fix_index = concatenate_ranges(start_fix_index, last_fix_index + 1)
    fix_counts = last_fix_index + 1 - start_fix_index
    visit_starts = np.cumsum(fix_counts) - fix_counts
    points = tracks.points.take(fix_index, axis=0)
    max_step_m = np.maximum.reduceat(tracks.step_m[fix_index], visit_starts)
    sagitta_m = max_step_m[:, None] ** 2 / _SAGITTA_DIVISOR_M
    return (
        np.minimum.reduceat(points, visit_starts) - sagitta_m,
        np.maximum.reduceat(points, visit_starts) + sagitta_m,
    )


def _compute_mean_distances(
    tracks: Tracks,
    track_index_a: IndexArray,
    track_index_b: IndexArray,
    start_time: FloatArray,
    duration_s: FloatArray,
    settings: DailySettings,
) -> FloatArray:
    """Return the mean distance in metres of each pair of tracks at five times in its interval.

    A time at which either position is unknown is omitted. The result is NaN if all five are.
    """
    sample_time = start_time[:, None] + duration_s[:, None] * _SAMPLE_FRACTIONS
    max_gap_s = broadcast_to_tracks(settings.max_gap, tracks)
    is_observed = np.ones(sample_time.shape, dtype=bool)
    points_by_side = []
    for track_index in (track_index_a[:, None], track_index_b[:, None]):
        fix_index, step_fraction = tracks.locate_in_steps(track_index, sample_time)
        # A gap is interpolated too, if the object has moved less than `max_distance` across it.
        is_short_move = np.isfinite(tracks.step_s[fix_index]) & (
            tracks.step_m[fix_index] < settings.max_distance
        )
        is_interpolated = (sample_time > tracks.time[fix_index]) & (
            (tracks.step_s[fix_index] <= max_gap_s[track_index]) | is_short_move
        )
        is_at_fix = np.abs(sample_time - tracks.time[fix_index]) < MILLISECOND_S
        is_observed &= is_interpolated | is_at_fix
        points_by_side.append(tracks.interpolate_points_in_step(fix_index, step_fraction))
    distance_sum_m = (tracks.space.distance(*points_by_side) * is_observed).sum(axis=1)
    return divide_or_fill(distance_sum_m, np.sum(is_observed, axis=1), np.nan)
