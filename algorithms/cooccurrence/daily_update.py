"""The creation and incremental update of a daily co-occurrence table.

If the table stores its fixes, adding them in any batches and in any order gives the same result as
one run over all of them. A *sealed* day has been computed, but its fixes are not stored.

A daily table has a row for each pair of objects that were together on a local day. Its `ledger`
holds the stored inputs, and its `edge_days` summarize the input of its first and last day. A visit
is an interval in which an object is compared with others: by default a part of its track between
two gaps, or else a time in a zone, or a row of the user's table. Visits from such a table are
explicit visits. A task is an optional label of a fix, such as the job that its object was doing.
Screening is the removal of outlier fixes. A step is the move from one fix to the next fix of its
track, and has the index of its first fix. `Continuity` holds the longest time and the highest speed
between two fixes that may be interpolated across, and `Continuity.bridged` marks the steps within
both limits. A run is a part of a track between two gaps. The margin of a day is the time before and
after it whose fixes affect its rows, and `margin_in_gaps` is its length in units of `max_gap`.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import tzinfo

import numpy as np
from numpy.typing import ArrayLike

from ..arrays.operations import concatenate_ranges, find_unique_values
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..cleaning.screening import restore_removed_fixes, screen_fix_store
from ..data.fix_store import FixStore, MergeResult, compute_retention_cutoff_time, merge_fix_stores
from ..data.id_types import unify_ids
from ..data.per_object import ObjectSetting, get_max_over_objects
from ..data.retention import DroppedFixes
from ..data.tracks import Tracks
from ..data.visits import Visits
from ..data.zones import Zones
from ..errors import TrackMinerError
from ..places.label_columns import to_label_column
from ..places.zone_visits import find_zone_visits
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.defaults import broadcast_to_fixes, derive_per_object_value
from ..segmentation.continuity import Continuity
from ..timestamps.time_zones import DAY_S, parse_time_zone, to_local_day
from .daily_coverage import get_day_bounds, measure_edge_days, select_edge_days
from .daily_overlap import should_replace_day
from .daily_rows import compute_daily_rows
from .daily_table import DailySettings, DailyTable, DailyTableInputs, DailyUpdateSummary
from .visits import (
    make_continuous_track_visits,
    match_visits_to_tracks,
    merge_explicit_visits,
    split_visits_by_task,
)

_MAX_MARGIN_S = 100.0 * 365 * DAY_S
"""The limit on the margin around a day, which keeps it finite if `max_gap` is infinite."""
_RETAINED_FRACTION = 2 / 3
"""A full fix store shrinks to this fraction of its limit, so that it does not drop fixes daily."""


def daily_cooccurrence(
    tracks: Tracks,
    settings: DailySettings | None = None,
    visits: Visits | Zones | None = None,
    previous: DailyTable | None = None,
    progress: ProgressCallback = discard_progress,
    *,
    tasks: ArrayLike | None = None,
) -> DailyTable:
    """Record which pairs of objects were together on each day (Xie et al. 2018).

    Parameters
    ----------
    tracks : Tracks
        One track for each object.
    settings : DailySettings, optional
        The conditions for being together. By default `DailySettings()`. It is ignored if
        `previous` is passed.
    visits : Visits or Zones, optional
        The intervals in which objects are compared, or zones whose visits are those intervals. By
        default each part of a track between two gaps is a visit.
    previous : DailyTable, optional
        A table to update, whose settings are then used. Each day that `tracks` affect is computed
        again from all of its fixes. By default a new table is created.
    progress : callable, optional
        Receives the completed fraction, from 0 to 1. By default progress is not reported.
    tasks : array-like, optional
        For each row of the input to `make_tracks`, a label for the object's activity. Visits are
        split where it changes. By default there are no tasks.

    Returns
    -------
    DailyTable
        One row for each pair and day. Its `change` lists the days that were added and replaced.

    Examples
    --------
    >>> from trackminer.algorithms import simulate
    >>> len(daily_cooccurrence(simulate("fleet", 2).tracks))  # one pair, for a week
    7
    """
    tracks.require_one_track_per_object()
    previous = DailyTable(settings or DailySettings()) if previous is None else previous
    stored_inputs = previous.ledger or _create_sealed_inputs(previous)
    raw_tracks = restore_removed_fixes(tracks)
    row_count = int(raw_tracks.row.max(initial=-1)) + 1
    task_labels = None if tasks is None else to_label_column("tasks", tasks, row_count)
    merge_result = merge_fix_stores(
        stored_inputs.fix_store,
        FixStore(raw_tracks, None if task_labels is None else task_labels[raw_tracks.row]),
    )
    explicit_visits = stored_inputs.explicit_visits
    time_zone = parse_time_zone(stored_inputs.requested_settings.zone_name)

    # Find the days that must be computed.
    if stored_inputs.fix_store is None:
        fixes = FixStore(tracks, None if task_labels is None else task_labels[tracks.row])
        settings = stored_inputs.requested_settings.resolve_defaults(tracks)
        days = _find_affected_days(tracks, np.ones(tracks.n_fixes, dtype=bool), settings)
    else:
        fixes, is_outlier = screen_fix_store(merge_result.fix_store, tracks.is_screened)
        settings = stored_inputs.requested_settings.resolve_defaults(fixes.tracks)
        # A different derived distance invalidates the days of all fixes.
        is_changed = merge_result.is_new_or_corrected | (
            settings.max_distance != previous.settings.max_distance
        )
        days = _find_outdated_days(
            stored_inputs,
            stored_inputs.fix_store,
            replace(merge_result, is_new_or_corrected=is_changed),
            is_outlier,
            fixes.tracks,
            settings,
        )
    continuity = settings.derive_continuity(fixes.tracks)
    edge_days = measure_edge_days(fixes.tracks, time_zone)
    visit_source = (
        "tracks" if visits is None else "zones" if isinstance(visits, Zones) else "visits"
    )
    if len(tracks):
        _require_consistent_inputs(previous, stored_inputs, visit_source, task_labels is not None)
    if isinstance(visits, Visits):
        _require_tracked_object(visits, fixes.tracks)
        explicit_visits = _merge_visits(explicit_visits, visits)
        visits = explicit_visits
        # An explicit visit may lie on any day, and span any gap.
        visit_days = concatenate_ranges(
            to_local_day(visits.start, time_zone), to_local_day(visits.end, time_zone) + 1
        )
        days = np.union1d(days, np.setdiff1d(visit_days, stored_inputs.sealed_days))
    elif stored_inputs.fix_store is not None:
        fixes = fixes.filter_fixes(_mark_fixes_near_days(fixes.tracks.time, days, settings))

    track_visits = _prepare_visits(fixes, visits, settings, create_subprogress(progress, 0, 0.3))
    new_rows = compute_daily_rows(
        fixes.tracks, settings, track_visits, days, continuity, create_subprogress(progress, 0.3, 1)
    )

    # Replace the previous rows of those days, except on sealed days to which nothing is added.
    unchanged_days = [
        day
        for day in np.intersect1d(days, stored_inputs.sealed_days).tolist()
        if not should_replace_day(day, previous, new_rows, fixes.tracks)
    ]
    updated_days = np.setdiff1d(days, unchanged_days)
    retained_rows = replace(
        previous.select(~np.isin(previous.day, updated_days)), settings=settings
    )
    table = retained_rows.joined(new_rows.select(np.isin(new_rows.day, updated_days)))

    sealed_days = np.setdiff1d(stored_inputs.sealed_days, updated_days)
    inputs = DailyTableInputs(
        requested_settings=stored_inputs.requested_settings,
        fix_store=merge_result.fix_store,
        visit_source=visit_source if len(tracks) else stored_inputs.visit_source,
        explicit_visits=explicit_visits,
        sealed_days=sealed_days,
        is_screened=tracks.is_screened,
    )
    inputs, dropped_fixes = _apply_retention_limit(inputs, table, time_zone)
    added_days = np.setdiff1d(table.day, previous.day)
    summary = DailyUpdateSummary(
        merge_result.counts,
        added=added_days,
        replaced=np.intersect1d(updated_days, previous.day),
        unchanged_days=np.array(unchanged_days, dtype=np.int64),
        n_untracked_visits=_count_untracked_visits(explicit_visits, merge_result.fix_store.tracks),
        unverified_days=_find_unverified_days(previous, added_days),
        dropped=dropped_fixes,
    )
    return replace(
        table,
        ledger=inputs,
        change=summary,
        edge_days=select_edge_days(
            [edge for edge in edge_days if edge.day not in sealed_days]
            + [edge for edge in previous.edge_days if edge.day in sealed_days]
        ),
        visit_source=inputs.visit_source,
    )


def _create_sealed_inputs(table: DailyTable) -> DailyTableInputs:
    """Return inputs with no fixes, in which the days that `table` has computed are sealed."""
    edge_days = np.array([edge.day for edge in table.edge_days], dtype=np.int64)
    return DailyTableInputs(
        table.settings,
        visit_source=table.visit_source,
        sealed_days=np.union1d(table.day, edge_days),
    )


def _count_untracked_visits(visits: Visits | None, tracks: Tracks) -> int:
    """Return the number of `visits` whose object is not in `tracks`."""
    return 0 if visits is None else len(visits) - len(match_visits_to_tracks(visits, tracks))


def _find_unverified_days(previous: DailyTable, added_days: IndexArray) -> IndexArray:
    """Return the `added_days` strictly inside the period of `previous`, if it stores no inputs."""
    if previous.ledger is not None or previous.days is None:
        return added_days[:0]
    return added_days[(added_days > previous.days[0]) & (added_days < previous.days[1])]


def _merge_visits(earlier: Visits | None, later: Visits) -> Visits:
    """Convert the ids of `earlier` and `later` to common types, and merge the visits."""
    if earlier is not None:
        object_ids = unify_ids(earlier.object_ids, later.object_ids)
        place_ids = unify_ids(earlier.place_ids, later.place_ids)
        earlier = replace(earlier, object_ids=object_ids[0], place_ids=place_ids[0])
        later = replace(later, object_ids=object_ids[1], place_ids=place_ids[1])
    return merge_explicit_visits(earlier, later)


def _require_consistent_inputs(
    previous: DailyTable, stored_inputs: DailyTableInputs, visit_source: str, has_tasks: bool
) -> None:
    """Raise an error if `visit_source` differs from that of `previous`, or its tasks are missing.

    Unlike settings, zones and tasks are part of each run's input, so a table cannot supply them.
    """
    has_zones = any(zone is not None for zone in previous.zone_a)
    if stored_inputs.visit_source not in ("", visit_source) or (
        has_zones and visit_source == "tracks"
    ):
        raise TrackMinerError(
            "`previous` was computed with a different source of visits than this run: `zones`, "
            "`visits` or neither. Select the same source as before, in every update."
        )
    if stored_inputs.fix_store:
        has_stored_tasks = stored_inputs.fix_store.tasks is not None
    else:
        has_stored_tasks = any(task is not None for task in previous.task_a)
    if has_stored_tasks and not has_tasks:
        raise TrackMinerError(
            "`previous` was computed with `tasks`, which is not set in this run. Set it as before, "
            "in every update."
        )


def _require_tracked_object(visits: Visits, tracks: Tracks) -> None:
    """Raise an error if `visits` and `tracks` are not empty, but have no object in common."""
    if len(visits) and len(tracks) and not len(match_visits_to_tracks(visits, tracks)):
        raise TrackMinerError(
            "None of the object ids in `visits`, such as '{object_id}', occurs in `tracks`. Check "
            "that both inputs use the same object ids.",
            object_id=visits.object_ids[0],
        )


def _prepare_visits(
    fixes: FixStore,
    visits: Visits | Zones | None,
    settings: DailySettings,
    progress: ProgressCallback,
) -> Visits:
    """Return the visits to compare, split by task, with track indices as their `object_ids`."""
    tracks = fixes.tracks
    if isinstance(visits, Zones):
        # The published method has a plain limit on gaps, and no margin.
        continuity = Continuity(settings.max_gap, infer_gaps=False).resolve_defaults(tracks)
        visits = find_zone_visits(
            tracks, visits, None, continuity, margin=0, min_duration_s=0, progress=progress
        ).visits
    track_visits = (
        make_continuous_track_visits(tracks, settings.max_gap)
        if visits is None
        else match_visits_to_tracks(visits, tracks)
    )
    if fixes.tasks is None:
        return track_visits
    return split_visits_by_task(track_visits, tracks, fixes.tasks)


def _find_outdated_days(
    stored_inputs: DailyTableInputs,
    stored_fixes: FixStore,
    merge_result: MergeResult,
    is_outlier: BoolArray,
    tracks: Tracks,
    settings: DailySettings,
) -> IndexArray:
    """Return the days whose rows an update can change.

    New fixes affect their own days. They can also change which earlier fixes are outliers, and
    which steps are gaps.

    Parameters
    ----------
    stored_inputs : DailyTableInputs
        The inputs before the update.
    stored_fixes : FixStore
        The fixes before the update, including outliers.
    merge_result : MergeResult
        `stored_fixes` merged with the new fixes.
    is_outlier : ndarray of shape (n_merged_fixes,)
        Whether each merged fix is an outlier.
    tracks : Tracks
        The merged fixes without the outliers.
    settings : DailySettings
        The settings, with their defaults derived from `tracks`.

    Returns
    -------
    ndarray of shape (n_days,)
        Local days, in ascending order.
    """
    old_fixes, is_old_outlier = screen_fix_store(stored_fixes, stored_inputs.is_screened)
    old_settings = replace(
        settings,
        max_gap=stored_inputs.requested_settings.max_gap
        or derive_per_object_value(old_fixes.tracks, ObjectSetting.MAX_GAP),
    )
    # These two masks are indexed by `source_fix_index`: the stored fixes, then the new ones.
    n_stored = len(is_old_outlier)
    source_fix_index = merge_result.source_fix_index
    is_old_inlier = np.zeros(n_stored + source_fix_index.max(initial=0) + 1, dtype=bool)
    is_retained = is_old_inlier.copy()
    is_old_inlier[:n_stored] = ~is_old_outlier
    is_unchanged = ~merge_result.is_new_or_corrected & ~is_outlier & is_old_inlier[source_fix_index]
    is_retained[source_fix_index[is_unchanged]] = True

    is_removed = ~is_retained[:n_stored][~is_old_outlier]
    old_continuity = old_settings.derive_continuity(old_fixes.tracks)
    continuity = settings.derive_continuity(tracks)
    has_changed_continuity = old_continuity.bridged(tracks) != continuity.bridged(tracks)
    is_changed = ~is_unchanged[~is_outlier] | has_changed_continuity
    affected_days = [
        _find_affected_days(old_fixes.tracks, is_removed, old_settings),
        _find_affected_days(tracks, is_changed, settings),
        _find_affected_days(tracks, has_changed_continuity, old_settings),
    ]
    return find_unique_values(np.concatenate(affected_days))


def _find_affected_days(
    tracks: Tracks, is_changed: BoolArray, settings: DailySettings
) -> IndexArray:
    """Return the local days of the fixes in the mask `is_changed`, and of the steps they affect."""
    day = to_local_day(tracks.time, settings.time_zone)
    max_gap_s = broadcast_to_fixes(settings.max_gap, tracks)
    is_interpolated = tracks.step_s <= max_gap_s
    if settings.margin_in_gaps > 1 and not is_changed.all():
        # A fix affects the uncertainty of the nearby steps of its run, so the mask is dilated.
        runs = Continuity(
            settings.max_gap, max_speed=np.inf, infer_gaps=False
        ).split_at_discontinuities(tracks)
        changed_index = np.flatnonzero(is_changed)
        margin_s = np.broadcast_to((settings.margin_in_gaps - 1) * max_gap_s, day.shape)[
            changed_index
        ]
        first_fix_index, last_fix_index = (
            runs.find_fix_at_or_before(
                runs.track[changed_index], runs.time[changed_index] + offset_s
            )
            for offset_s in (-margin_s, margin_s)
        )
        start_counts = np.bincount(first_fix_index, minlength=len(day) + 1)
        stop_counts = np.bincount(last_fix_index + 1, minlength=len(day) + 1)
        is_changed = np.cumsum(start_counts - stop_counts)[:-1] > 0
    midnight_step_index = np.flatnonzero(
        (is_changed[:-1] | is_changed[1:]) & (day[:-1] < day[1:]) & is_interpolated[:-1]
    )
    step_days = concatenate_ranges(day[midnight_step_index], day[midnight_step_index + 1] + 1)
    return np.union1d(find_unique_values(day[is_changed]), step_days)


def _mark_fixes_near_days(
    fix_time: FloatArray, days: IndexArray, settings: DailySettings
) -> BoolArray:
    """Return whether each `fix_time` is close enough to one of the sorted `days` to affect it."""
    margin_s = min(settings.margin_in_gaps * get_max_over_objects(settings.max_gap), _MAX_MARGIN_S)
    time_zone = settings.time_zone
    first_day = to_local_day(fix_time - margin_s, time_zone)
    last_day = to_local_day(fix_time + margin_s, time_zone)
    return days.searchsorted(last_day, "right") > days.searchsorted(first_day)


def _apply_retention_limit(
    inputs: DailyTableInputs, table: DailyTable, time_zone: tzinfo
) -> tuple[DailyTableInputs, DroppedFixes | None]:
    """Drop the earliest fixes of `inputs` and seal their days, if the store exceeds its limit.

    Return the resulting inputs, and a summary of the dropped fixes or None.
    """
    if inputs.fix_store is None:
        return inputs, None
    tracks = inputs.fix_store.tracks
    required_cutoff_time = compute_retention_cutoff_time(tracks)
    if np.isinf(required_cutoff_time):
        return inputs, None
    preferred_cutoff_time = compute_retention_cutoff_time(tracks, _RETAINED_FRACTION)
    margin_s = table.settings.margin_in_gaps * get_max_over_objects(table.settings.max_gap)
    cutoff_times = np.array([required_cutoff_time, preferred_cutoff_time])
    required_day, preferred_day = to_local_day(cutoff_times + margin_s, time_zone) + 1
    last_day = to_local_day(tracks.end_time, time_zone).max()
    first_retained_day = max(required_day, min(preferred_day, last_day))
    is_dropped = tracks.time < get_day_bounds(int(first_retained_day), time_zone)[0] - margin_s
    inputs = replace(
        inputs,
        # Sealed days cannot be computed again, so the distance must not change any more.
        requested_settings=replace(
            inputs.requested_settings, max_distance=table.settings.max_distance
        ),
        fix_store=inputs.fix_store.filter_fixes(~is_dropped),
        sealed_days=np.union1d(inputs.sealed_days, table.day[table.day < first_retained_day]),
    )
    return inputs, DroppedFixes.from_mask(tracks, is_dropped)
