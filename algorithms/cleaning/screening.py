"""Screening: the outlier removal that precedes every analysis, with a `Fault` for each outlier.

Fixes that arrive in several batches are screened together, so that the result does not depend on
how they were batched.

`Tracks.track` is the index of each fix's track. `Tracks.row` is each fix's row in the input.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays.operations import factorize, find_in_sorted
from ..arrays.types import BoolArray, IndexArray, LabelArray
from ..data.assembly import Fault
from ..data.blocks import map_object_blocks, reuse_object_results
from ..data.fix_store import FixStore, merge_tracks
from ..data.tracks import Tracks
from ..errors import TrackMinerError
from ..progress import ProgressCallback, create_subprogress, discard_progress
from ..sampling.object_statistics import (
    MotionStatistics,
    compute_motion_statistics,
    compute_noise_statistics,
    compute_sampling_statistics,
    compute_window_displacement_m,
    mark_corroborated_steps,
)
from .chains import compute_fix_weights, mark_fixes_outside_best_chain, mark_unreachable_fixes
from .coarse_errors import mark_large_errors
from .contradictions import ReportedLimits
from .invalid_values import (
    TrackingPeriods,
    mark_fixes_reported_invalid,
    mark_frozen_fixes,
    mark_null_island_fixes,
)
from .jumps import (
    MotionLimits,
    find_backward_jumps,
    find_overspeed_steps,
    find_single_point_outliers,
    find_steps_above_ceiling,
    mark_attainable_steps,
)
from .speed_ceiling import exclude_remaining_jumps

_MIN_SECOND_SOURCE_FRACTION = 0.1
"""The fraction of an object's fixes that must be outliers to count as a second source."""
_MIN_SECOND_SOURCE_RUNS = 10
"""The number of separate runs that those outliers must form."""
_MAX_SECOND_SOURCE_FRACTION = 0.55
"""A larger fraction of all fixes is an error. Two feeds of every object lose half, which is valid."""
_MAX_SECOND_SOURCE_FRACTION_WITHOUT_IDS = 0.25
"""The same limit for input that has no object ids."""


class FaultCounts(NamedTuple):
    """The number of rejected rows by object and `Fault`."""

    object_ids: LabelArray
    """Shape (n_objects,): the sorted ids of the objects that have rejected rows."""
    counts: IndexArray
    """Shape (n_objects, len(Fault)): the number of rows."""


class _ScreeningStatistics(NamedTuple):
    """The motion statistics that screening used, with the tracks that they describe."""

    tracks: Tracks
    """The fixes whose motion was tested."""
    motion: MotionStatistics
    """A row for each object of `tracks`."""


def screen_tracks(
    tracks: Tracks,
    max_speed_mps: float | None = None,
    progress: ProgressCallback = discard_progress,
    is_outlier_period: BoolArray | None = None,
) -> Tracks:
    """Remove the outliers from `tracks`.

    Parameters
    ----------
    tracks : Tracks
        The tracks to screen.
    max_speed_mps : float, optional
        The speed that no remaining step may exceed. By default limits are derived for each object.
    progress : callable, optional
        Called with the completed fraction.
    is_outlier_period : ndarray of bool, shape (n_periods,), optional
        Which of the `TrackingPeriods` of `tracks` are date outliers. Pass it for a shard of a
        dataset, whose dates are tested against the whole dataset. By default it is computed.

    Returns
    -------
    Tracks
        The remaining fixes. The outliers are in its `removed`, and their reasons in its `faults`.
    """
    fix_faults, statistics = _detect_faults_with_statistics(
        tracks, max_speed_mps, progress, is_outlier_period
    )
    row_faults = (
        np.zeros(tracks.row.max(initial=-1) + 1, np.uint8)
        if tracks.faults is None
        else tracks.faults.copy()
    )
    is_outlier = fix_faults > 0
    row_faults[tracks.row[is_outlier]] = fix_faults[is_outlier]
    clean_tracks = tracks.filter_fixes(~is_outlier)
    if statistics is not None:
        reuse_object_results(
            clean_tracks, statistics.tracks, compute_sampling_statistics, compute_noise_statistics
        )
        # The motion statistics are robust to outliers, so they remain valid for the clean tracks.
        object_index = find_in_sorted(
            statistics.tracks.unique_object_ids, clean_tracks.unique_object_ids
        )
        clean_tracks = clean_tracks.with_metadata(
            motion_statistics=statistics.motion.select_rows(object_index)
        )
    return clean_tracks.with_metadata(
        faults=row_faults,
        unread=tracks.unread,
        removed=tracks.filter_fixes(is_outlier),
        is_screened=True,
        screening_max_speed_mps=max_speed_mps,
    )


def require_one_object_per_id(tracks: Tracks, has_ids: bool = True) -> None:
    """Raise `TrackMinerError` if the faults of screened `tracks` show that objects share an id.

    `has_ids` is False if the input had no id column.
    """
    validate_second_source_fraction(
        int(np.count_nonzero(tracks.faults == Fault.SECOND_SOURCE)), tracks.n_fixes, has_ids
    )


def validate_second_source_fraction(
    n_second_source_fixes: int, n_retained_fixes: int, has_ids: bool = True
) -> None:
    """Raise `TrackMinerError` if too large a fraction of the fixes came from a second source.

    If ids are shared that widely, screening cannot recover the complete track of any one object.
    """
    max_fraction = (
        _MAX_SECOND_SOURCE_FRACTION if has_ids else _MAX_SECOND_SOURCE_FRACTION_WITHOUT_IDS
    )
    n_fixes = n_second_source_fixes + n_retained_fixes
    if n_second_source_fixes > max_fraction * n_fixes:
        raise TrackMinerError(
            "Several objects seem to share an id: the tracks repeatedly jump between distant "
            "positions, which affects {count:,} of {total:,} fixes. Set `ids` to the field that "
            "identifies each object.",
            count=n_second_source_fixes,
            total=n_fixes,
        )


def count_faults_by_object(tracks: Tracks) -> FaultCounts:
    """Count the rows of each object that reading or screening rejected, by `Fault`."""
    row_ids, row_faults = tracks.unread or (tracks.object_ids[:0], np.zeros(0, dtype=np.uint8))
    if tracks.removed is not None and tracks.faults is not None:
        row_ids = np.append(row_ids, tracks.removed.object_ids[tracks.removed.track])
        row_faults = np.append(row_faults, tracks.faults[tracks.removed.row])
    object_ids, object_index = factorize(row_ids)
    counts = np.bincount(
        object_index * len(Fault) + row_faults, minlength=len(object_ids) * len(Fault)
    )
    return FaultCounts(object_ids, counts.reshape(-1, len(Fault)))


def restore_removed_fixes(tracks: Tracks) -> Tracks:
    """Return `tracks` with the fixes that screening removed, each with its original `row`."""
    if tracks.removed is None or not len(tracks.removed):
        return tracks
    return merge_tracks(tracks, tracks.removed, keep_rows=True).with_metadata(
        faults=tracks.faults, unread=tracks.unread
    )


def detect_faults(
    tracks: Tracks,
    max_speed_mps: float | None = None,
    progress: ProgressCallback = discard_progress,
) -> IndexArray:
    """Return the `Fault` of each fix, which is 0 for a valid one. See `screen_tracks`."""
    return _detect_faults_with_statistics(tracks, max_speed_mps, progress, None)[0]


def _detect_faults_with_statistics(
    tracks: Tracks,
    max_speed_mps: float | None,
    progress: ProgressCallback,
    is_outlier_period: BoolArray | None,
) -> tuple[IndexArray, _ScreeningStatistics | None]:
    """Return the `Fault` of each fix, and the statistics used, or None if `tracks` has no times."""
    faults = np.zeros(tracks.n_fixes, dtype=np.uint8)
    faults[mark_fixes_reported_invalid(tracks)] = Fault.INVALID_POSITION
    faults[mark_null_island_fixes(tracks)] = Fault.NULL_ISLAND
    if not tracks.is_timed:
        return faults, None
    periods = TrackingPeriods.from_tracks(tracks)
    if is_outlier_period is None:
        is_outlier_period = periods.mark_date_outliers()
    faults[np.repeat(is_outlier_period, periods.n_fixes)] = Fault.DATE_OUTLIER

    remaining_tracks = tracks.filter_fixes(faults == 0)
    block_results = map_object_blocks(
        remaining_tracks,
        lambda block: _detect_motion_faults(block.tracks, max_speed_mps, block.progress),
        create_subprogress(progress, 0.1, 0.9),
    )
    block_faults, block_motions = zip(*block_results, strict=True)
    faults[faults == 0] = np.concatenate(block_faults)
    if max_speed_mps is not None:
        faults[faults == 0] = Fault.IMPOSSIBLE_JUMP * mark_unreachable_fixes(
            tracks.filter_fixes(faults == 0), max_speed_mps, create_subprogress(progress, 0.9, 1)
        )
    motion = MotionStatistics.concatenate_rows(*block_motions)
    return faults, _ScreeningStatistics(remaining_tracks, motion)


def _detect_motion_faults(
    tracks: Tracks, max_speed_mps: float | None, progress: ProgressCallback
) -> tuple[IndexArray, MotionStatistics]:
    """Return the `Fault` that its motion gives each fix, and the statistics of each object."""
    if max_speed_mps is not None:
        return _detect_jumps(tracks, max_speed_mps, progress)
    is_large_error = mark_large_errors(tracks)
    if not is_large_error.any():
        return _detect_jumps(tracks, None, progress)
    faults = np.full(tracks.n_fixes, Fault.IMPOSSIBLE_JUMP, dtype=np.uint8)
    faults[~is_large_error], motion = _detect_jumps(
        tracks.filter_fixes(~is_large_error), None, progress
    )
    return faults, motion


def _detect_jumps(
    tracks: Tracks, max_speed_mps: float | None, progress: ProgressCallback
) -> tuple[IndexArray, MotionStatistics]:
    """Return the `Fault` that impossible steps give each fix, and the statistics of each object."""
    neighbor_distance_m = compute_window_displacement_m(tracks, 1, 1)
    is_corroborated = mark_corroborated_steps(tracks, neighbor_distance_m)
    motion = compute_motion_statistics(tracks, is_corroborated)
    limits = MotionLimits.from_statistics(
        tracks, compute_sampling_statistics(tracks), motion, max_speed_mps
    )
    motion = replace(motion, top_speed_mps=np.minimum(motion.top_speed_mps, limits.ceiling_mps))
    progress(0.3)
    is_impossible = np.zeros(tracks.n_fixes, dtype=bool)
    is_impossible[find_backward_jumps(tracks, limits, is_corroborated)] = True
    is_impossible[find_steps_above_ceiling(tracks, limits)] = True
    reported_limits = ReportedLimits.from_tracks(tracks, motion) if max_speed_mps is None else None
    if reported_limits is not None:
        is_impossible[reported_limits.find_contradicting_steps(tracks)] = True
    overspeed_index = find_overspeed_steps(tracks, limits, is_corroborated)
    is_suspect = is_impossible.copy()
    is_suspect[overspeed_index] = True
    is_impossible[overspeed_index[~mark_attainable_steps(tracks, limits, overspeed_index)]] = True
    faults = np.zeros(tracks.n_fixes, dtype=np.uint8)
    spike_index = find_single_point_outliers(tracks, limits, neighbor_distance_m, is_suspect)
    faults[spike_index] = Fault.IMPOSSIBLE_JUMP
    faults[mark_frozen_fixes(tracks, motion)] = Fault.FROZEN_POSITION

    # The chain search covers the remaining fixes of the tracks that still have an impossible step.
    is_candidate = faults == 0
    impossible_step_index = np.flatnonzero(is_impossible & is_candidate & np.roll(is_candidate, -1))
    has_impossible_step = np.isin(np.arange(len(tracks)), tracks.track[impossible_step_index])
    is_candidate &= has_impossible_step[tracks.track]
    if len(impossible_step_index):
        affected_tracks = tracks.filter_fixes(is_candidate)
        affected_fix_index = np.flatnonzero(is_candidate)
        limits = limits.select_rows(
            find_in_sorted(tracks.unique_object_ids, affected_tracks.unique_object_ids)
        )
        fix_weights = compute_fix_weights(tracks)[is_candidate]
        is_excluded = mark_fixes_outside_best_chain(
            affected_tracks,
            limits,
            None if reported_limits is None else reported_limits.select_rows(is_candidate),
            fix_weights,
            affected_fix_index.searchsorted(impossible_step_index),
            create_subprogress(progress, 0.4, 1),
        )
        is_excluded = exclude_remaining_jumps(
            affected_tracks, is_excluded, fix_weights, limits.mark_links_above_ceiling
        )
        has_second_source = _mark_objects_with_second_source(affected_tracks, is_excluded)
        faults[affected_fix_index[is_excluded]] = np.where(
            has_second_source[affected_tracks.fix_object_index[is_excluded]],
            Fault.SECOND_SOURCE,
            Fault.IMPOSSIBLE_JUMP,
        )
    return faults, motion


def _mark_objects_with_second_source(tracks: Tracks, is_excluded: BoolArray) -> BoolArray:
    """Return, for each object, whether many excluded fixes alternate with its retained fixes."""
    n_objects = len(tracks.unique_object_ids)
    excluded_index = np.flatnonzero(is_excluded)
    run_start_index = excluded_index[~is_excluded[excluded_index - 1]]
    n_runs = np.bincount(tracks.fix_object_index[run_start_index], minlength=n_objects)
    n_excluded = np.bincount(tracks.fix_object_index[excluded_index], minlength=n_objects)
    min_excluded = _MIN_SECOND_SOURCE_FRACTION * np.bincount(tracks.fix_object_index)
    return (n_excluded >= min_excluded) & (n_runs >= _MIN_SECOND_SOURCE_RUNS)


def screen_fix_store(fix_store: FixStore, is_enabled: bool) -> tuple[FixStore, BoolArray]:
    """Return `fix_store` without its outliers, and a mask of the outliers among its fixes.

    If `is_enabled` is False, no fix is an outlier.
    """
    if not is_enabled:
        return fix_store, np.zeros(fix_store.tracks.n_fixes, dtype=bool)
    is_outlier = detect_faults(fix_store.tracks) > 0
    clean_store = fix_store.filter_fixes(~is_outlier)
    screened_tracks = clean_store.tracks.with_metadata(is_screened=True)
    return FixStore(screened_tracks, clean_store.tasks), is_outlier
