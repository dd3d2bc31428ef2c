"""The rows of a daily co-occurrence table: the first step of Xie, Zhang, Cai, Jiang and Ma (2018).

A daily table has a row for each pair of objects that were together on a local day. A visit is an
interval in which an object is compared with others: by default a part of its track between two
gaps, or else a time in a zone, or a row of the user's table. The method "exact" sums the time that
a pair is within a distance, and "five instants" tests its mean distance at five times in each
overlap of two visits. A match is an interval in which the objects of two visits count as together.
A same-day row is for a pair that was active on the same day, but not together. A task is an
optional label of a fix, such as the job that its object was doing. `Continuity` holds the longest
time and the highest speed between two fixes that may be interpolated across.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays.intervals import compute_union_length
from ..arrays.operations import factorize, find_run_offsets, find_unique_values
from ..arrays.types import AnyArray, IndexArray
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..encounters.spans import compute_tracked_union_duration
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..segmentation.continuity import Continuity
from .daily_table import METHOD_EXACT, DailySettings, DailyTable
from .exact import find_exact_matches
from .five_instants import count_candidate_overlaps, find_five_instant_matches
from .search import build_daily_search
from .visits import (
    VisitMatches,
    check_daily_size_limits,
    make_continuous_track_visits,
    split_visits_by_day,
)


def compute_daily_rows(
    tracks: Tracks,
    settings: DailySettings,
    visits: Visits,
    days: IndexArray,
    continuity: Continuity,
    progress: ProgressCallback = discard_progress,
) -> DailyTable:
    """Compute the rows of a daily table for the local `days`.

    Parameters
    ----------
    tracks : Tracks
        One track for each object.
    settings : DailySettings
        The settings, with their defaults resolved.
    visits : Visits
        The intervals that are compared. Their `object_ids` are indices into `tracks`.
    days : ndarray of shape (n_days,)
        Local days, counted from 1 January 1970.
    continuity : Continuity
        The limits on interpolation, for the method "exact".
    progress : callable, optional
        Receives the completed fraction.

    Returns
    -------
    DailyTable
        The rows, without the state that an update needs.
    """
    is_exact = settings.method == METHOD_EXACT
    tracked_intervals = make_continuous_track_visits(tracks, settings.max_gap)
    visits_by_day = _group_visits_by_day(visits, days, settings.zone_name)
    _check_predicted_size(visits_by_day, settings)
    search = build_daily_search(tracks, continuity, settings.max_distance) if is_exact else None

    def match_visits(
        day_visits: Visits, match_progress: ProgressCallback
    ) -> tuple[VisitMatches, IndexArray]:
        """Return the matches, and the keys of the pairs that get no same-day row."""
        if search is not None:
            matches = find_exact_matches(search, day_visits, settings, match_progress)
            return matches, np.zeros(0, dtype=np.int64)
        return find_five_instant_matches(tracks, day_visits, settings, match_progress)

    tables = []
    row_count = 0
    tracked_intervals_by_day = _group_visits_by_day(tracked_intervals, days, settings.zone_name)
    for day_index, day_intervals in enumerate(tracked_intervals_by_day):
        day = int(days[day_index])
        day_visits = visits_by_day[day_index]
        day_progress = create_subprogress(
            progress, day_index / len(days), (day_index + 1) / len(days)
        )
        table = _build_day_table(
            tracks,
            day_visits,
            day_intervals,
            settings,
            *match_visits(day_visits, create_subprogress(day_progress, 0, 0.9)),
            create_subprogress(day_progress, 0.9, 1),
        )
        # A single fix with an erroneous date must not extend the period of the table.
        period = (day, day) if len(find_unique_values(day_intervals.object_ids)) > 1 else None
        tables.append(replace(table, day=np.full(len(table.start), day, np.int64), days=period))
        row_count += len(table.start)
        check_daily_size_limits(row_count, n_overlaps=0)
    return DailyTable(settings).joined(*tables)


def _group_visits_by_day(visits: Visits, days: IndexArray, zone_name: str) -> list[Visits]:
    """Return, for each of the local `days`, the parts of `visits` that lie on it."""
    visit_days, split_visits = split_visits_by_day(visits, zone_name)
    bounds = zip(visit_days.searchsorted(days), visit_days.searchsorted(days, "right"), strict=True)
    return [split_visits.select(np.arange(start, stop)) for start, stop in bounds]


def _check_predicted_size(visits_by_day: list[Visits], settings: DailySettings) -> None:
    """Raise an error before any day is computed, if the visits are certain to exceed the limits."""
    min_row_count = 0
    for visits in visits_by_day:
        n_active = len(find_unique_values(visits.object_ids)) if settings.include_same_day else 0
        pair_count = n_active * (n_active - 1) // 2
        overlap_count = (
            0
            if settings.method == METHOD_EXACT
            else int(count_candidate_overlaps(visits, settings).sum())
        )
        # Each pair of active objects gets a row, unless "five instants" rejects its overlaps.
        min_row_count += max(pair_count - overlap_count, 0)
        check_daily_size_limits(max(min_row_count, pair_count), overlap_count)


def _build_day_table(
    tracks: Tracks,
    visits: Visits,
    tracked_intervals: Visits,
    settings: DailySettings,
    matches: VisitMatches,
    rejected_pair_keys: IndexArray,
    progress: ProgressCallback,
) -> DailyTable:
    """Aggregate one day's `matches` into one row for each pair. The `day` column is left empty.

    A row has the zones and tasks of the pair's longest match. With `settings.include_same_day`,
    all other pairs of objects that have `visits` get a row too, except `rejected_pair_keys`. The
    key of a pair of track indices is `a * len(tracks) + b`.
    """
    n_tracks = len(tracks)
    pair_keys, pair_index = factorize(
        visits.object_ids[matches.visit_index_a] * n_tracks
        + visits.object_ids[matches.visit_index_b]
    )
    match_duration_s = matches.end_time - matches.start_time
    # Sort by pair, then by descending duration, then by start time.
    order = np.lexsort((matches.start_time, (-match_duration_s).round(3), pair_index))
    pair_starts = find_run_offsets(pair_index[order])[:-1]
    visit_index_a = matches.visit_index_a[order[pair_starts]]
    visit_index_b = matches.visit_index_b[order[pair_starts]]
    start_time = np.minimum.reduceat(matches.start_time[order], pair_starts)
    end_time = np.maximum.reduceat(matches.end_time[order], pair_starts)
    duration_s = compute_union_length(
        pair_index, matches.start_time, matches.end_time, len(pair_keys)
    )
    distance_m = np.bincount(pair_index, matches.mean_distance_m * match_duration_s) / np.bincount(
        pair_index, match_duration_s
    )
    zone_a = visits.place_ids[visit_index_a]
    zone_b = visits.place_ids[visit_index_b]

    if settings.include_same_day:
        same_day_index_a, same_day_index_b = _find_same_day_pairs(
            visits, n_tracks, np.append(pair_keys, rejected_pair_keys)
        )

        def pad_column(values: AnyArray, fill_value: float | None) -> AnyArray:
            return np.append(values, np.full(len(same_day_index_a), fill_value))

        visit_index_a = np.append(visit_index_a, same_day_index_a)
        visit_index_b = np.append(visit_index_b, same_day_index_b)
        start_time = pad_column(start_time, np.nan)
        end_time = pad_column(end_time, np.nan)
        duration_s = pad_column(duration_s, 0.0)
        distance_m = pad_column(distance_m, np.nan)
        zone_a = pad_column(zone_a, None)
        zone_b = pad_column(zone_b, None)

    # An object counts as tracked during its visits too, since a visit may span a gap.
    observed_intervals = visits.concatenate_visits(tracked_intervals)
    tasks = np.full(len(visits), None) if visits.tasks is None else visits.tasks
    return DailyTable(
        settings,
        object_a=tracks.object_ids[visits.object_ids[visit_index_a]],
        object_b=tracks.object_ids[visits.object_ids[visit_index_b]],
        task_a=tasks[visit_index_a],
        task_b=tasks[visit_index_b],
        zone_a=zone_a,
        zone_b=zone_b,
        start=start_time,
        end=end_time,
        duration_s=duration_s,
        tracked_s=compute_tracked_union_duration(
            visits.object_ids[visit_index_a],
            visits.object_ids[visit_index_b],
            (observed_intervals.object_ids, observed_intervals.start, observed_intervals.end),
            progress,
        ),
        distance_m=distance_m,
    )


def _find_same_day_pairs(
    visits: Visits, n_tracks: int, excluded_pair_keys: IndexArray
) -> tuple[IndexArray, IndexArray]:
    """Return all pairs of objects with `visits`, except `excluded_pair_keys`.

    Each object is represented by the index of its longest visit.
    """
    order = np.lexsort((visits.start - visits.end, visits.object_ids))
    longest_visit_index = order[find_run_offsets(visits.object_ids[order])[:-1]]
    visit_index_a, visit_index_b = (
        longest_visit_index[index] for index in np.triu_indices(len(longest_visit_index), 1)
    )
    is_included = ~np.isin(
        visits.object_ids[visit_index_a] * n_tracks + visits.object_ids[visit_index_b],
        excluded_pair_keys,
    )
    return visit_index_a[is_included], visit_index_b[is_included]
