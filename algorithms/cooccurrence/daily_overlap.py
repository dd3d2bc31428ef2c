"""The handling of new input on a day that a daily table has computed without storing its fixes.

A daily table has a row for each pair of objects that were together on a local day. The method
"exact" sums the time that a pair is within a distance, and "five instants" tests its mean distance
at five times in each overlap of two visits. The coverage of a day (`DayCoverage`) is the time of
its first and last fix in seconds of the day, and a hash of the object with the most fixes. A table
stores it only for its edge days: the first and the last. A margin is the few fixes of an adjacent
day that an input includes. A run is a part of a track between two gaps; runs are held as `Visits`
whose `object_ids` are track indices. `tracked_s` is the time in which either object of a pair has a
run.
"""

from __future__ import annotations

import numpy as np

from ..arrays.types import FloatArray, IndexArray
from ..data.labels import find_label_indices, format_label
from ..data.per_object import get_max_over_objects
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..errors import TrackMinerError
from ..timestamps.time_zones import DAY_S, MILLISECOND_S
from .daily_coverage import DayCoverage, get_day_bounds, hash_object_ids, measure_coverage
from .daily_table import DailyTable
from .visits import make_continuous_track_visits, split_visits_by_day

MIDNIGHT_TOLERANCE_S = 300
"""Daily files may be split this far from midnight. The fixes in between are not counted."""
_TIME_TOLERANCE_S = 1
"""The tolerance for comparing coverages, which are rounded to seconds, and tracked times."""
_MAX_MARGIN_S = 3600
"""The maximum time by which the input of one day is assumed to extend into an adjacent day."""


def should_replace_day(
    day: int, previous: DailyTable, new_table: DailyTable, tracks: Tracks
) -> bool:
    """Decide whether the rows of `day` in `previous` are replaced by those in `new_table`.

    Parameters
    ----------
    day : int
        A local day that `previous` has computed, but whose fixes it does not store.
    previous : DailyTable
        The table that is being updated.
    new_table : DailyTable
        The rows that were computed from `tracks` alone.
    tracks : Tracks
        The new input.

    Returns
    -------
    bool
        True if `tracks` contain the whole of `day`, and False if they add nothing to it.

    Raises
    ------
    TrackMinerError
        If `tracks` contain another part of `day`. Two parts cannot be combined, because
        `min_overlap` and the method "five instants" apply to the whole day.
    """
    settings = new_table.settings
    day_start_time, day_end_time = get_day_bounds(day, settings.time_zone)
    inner_period_s = MIDNIGHT_TOLERANCE_S, day_end_time - day_start_time - MIDNIGHT_TOLERANCE_S
    stored_coverage = next((edge for edge in previous.edge_days if edge.day == day), None)
    new_coverage = measure_coverage(tracks, day, settings.time_zone)
    if new_coverage is None or not _has_fixes_in_period(new_coverage, inner_period_s):
        return False
    if stored_coverage and not _has_fixes_in_period(stored_coverage, inner_period_s):
        return True
    max_gap_s = get_max_over_objects(settings.max_gap)
    if stored_coverage and _is_margins_only(stored_coverage, new_coverage, max_gap_s):
        return False

    stored_rows = previous.select(previous.day == day)
    new_rows = new_table.select(new_table.day == day)
    run_days, runs = split_visits_by_day(
        make_continuous_track_visits(tracks, settings.max_gap), settings.zone_name
    )
    runs = runs.select(run_days == day)
    stored_track_index = np.stack(
        [
            find_label_indices(tracks.object_ids, stored_rows.object_a),
            find_label_indices(tracks.object_ids, stored_rows.object_b),
        ]
    )
    has_stored_object = bool(np.isin(runs.object_ids, stored_track_index).any())
    if stored_coverage is None:
        is_complete = _is_tracked_throughout(
            runs, stored_track_index, stored_rows.start, stored_rows.end
        )
        if is_complete and not _has_less_tracked_time(new_rows, stored_rows):
            return True
        is_within_stored_period = True
    else:
        object_hashes = hash_object_ids(tracks.object_ids[runs.object_ids])
        has_hashed_object = stored_coverage.object_hash in object_hashes
        has_stored_object |= has_hashed_object
        # A stored row can reach midnight through a fix of the adjacent day.
        required_start_time = np.where(
            stored_rows.start <= day_start_time, day_start_time + max_gap_s, stored_rows.start
        )
        required_end_time = np.where(
            stored_rows.end >= day_end_time, day_end_time - max_gap_s, stored_rows.end
        )
        is_complete = (
            has_hashed_object
            and _contains_period(new_coverage, stored_coverage, inner_period_s)
            and _is_tracked_throughout(
                runs, stored_track_index, required_start_time, required_end_time
            )
        )
        if is_complete:
            return True
        is_within_stored_period = _contains_period(stored_coverage, new_coverage, inner_period_s)

    is_fragment = (runs.end - runs.start <= max(max_gap_s, settings.min_overlap)).all()
    is_repeat = has_stored_object and _is_within_stored_rows(new_rows, stored_rows)
    if is_within_stored_period and (is_fragment or is_repeat):
        return False
    raise TrackMinerError(
        "`previous` was computed from other fixes of {date} (time zone {zone}) than those in "
        "`tracks`, and does not store its fixes. The results for two parts of one day cannot be "
        "combined. Provide all fixes of that day in one run, or none of them. To add fixes in "
        "arbitrary batches, rebuild the table from all tracks with KEEP_FIXES enabled.",
        date=np.datetime64(day, "D"),
        zone=settings.zone_name,
    )


def _has_fixes_in_period(coverage: DayCoverage, period_s: tuple[float, float]) -> bool:
    """Return whether the time range of `coverage` overlaps `period_s`, in seconds of the day."""
    return coverage.last_s > period_s[0] and coverage.first_s < period_s[1]


def _is_margins_only(coverage_a: DayCoverage, coverage_b: DayCoverage, max_gap_s: float) -> bool:
    """Return whether the coverages are only the margins of the previous and of the next day.

    The input of the day itself has then not been added yet.
    """
    margin_s = min(max_gap_s, _MAX_MARGIN_S)
    earlier, later = sorted((coverage_a, coverage_b))
    return earlier.last_s <= margin_s and later.first_s >= DAY_S - margin_s


def _contains_period(outer: DayCoverage, inner: DayCoverage, period_s: tuple[float, float]) -> bool:
    """Return whether `outer` spans the part of `inner` that is within `period_s`."""
    return (
        outer.first_s <= max(inner.first_s, period_s[0]) + _TIME_TOLERANCE_S
        and outer.last_s >= min(inner.last_s, period_s[1]) - _TIME_TOLERANCE_S
    )


def _is_tracked_throughout(
    runs: Visits, track_index: IndexArray, start_time: FloatArray, end_time: FloatArray
) -> bool:
    """Return whether the `runs` of each track extend from `start_time` to `end_time`.

    `track_index` has shape (2, n_rows), and the times have shape (n_rows,). Where the times are
    NaN, the track only needs to have a run.
    """
    # The extra last element is for index -1, an object with no track.
    size = max(track_index.max(initial=0), runs.object_ids.max(initial=0)) + 2
    first_time_by_track = np.full(size, np.inf)
    last_time_by_track = np.full(size, -np.inf)
    np.minimum.at(first_time_by_track, runs.object_ids, runs.start)
    np.maximum.at(last_time_by_track, runs.object_ids, runs.end)
    first_time = first_time_by_track[track_index]
    last_time = last_time_by_track[track_index]
    is_short = (first_time > start_time + MILLISECOND_S) | (last_time < end_time - MILLISECOND_S)
    return bool((np.isfinite(first_time) & ~is_short).all())


def _match_pairs(new_rows: DailyTable, stored_rows: DailyTable) -> IndexArray:
    """Return, for each new row, the index of its pair's stored row, or -1."""

    def list_pairs(rows: DailyTable) -> list[frozenset[str]]:
        pairs = zip(rows.object_a.tolist(), rows.object_b.tolist(), strict=True)
        return [frozenset(map(format_label, pair)) for pair in pairs]

    row_indices = {pair: index for index, pair in enumerate(list_pairs(stored_rows))}
    return np.array([row_indices.get(pair, -1) for pair in list_pairs(new_rows)], dtype=np.int64)


def _has_less_tracked_time(new_rows: DailyTable, stored_rows: DailyTable) -> bool:
    """Return whether any pair is tracked for less time in `new_rows` than in `stored_rows`."""
    stored_tracked_s = np.append(stored_rows.tracked_s, 0)[_match_pairs(new_rows, stored_rows)]
    return not (new_rows.tracked_s >= stored_tracked_s - _TIME_TOLERANCE_S).all()


def _is_within_stored_rows(new_rows: DailyTable, stored_rows: DailyTable) -> bool:
    """Return whether the period of each new row is part of that of its pair's stored row."""
    row_index = _match_pairs(new_rows, stored_rows)
    if (row_index < 0).any():
        return False
    is_within = (stored_rows.start[row_index] - MILLISECOND_S <= new_rows.start) & (
        new_rows.end <= stored_rows.end[row_index] + MILLISECOND_S
    )
    return bool((is_within | np.isnan(new_rows.start)).all())
