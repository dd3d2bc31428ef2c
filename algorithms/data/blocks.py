"""Running per-object computations in parallel, on blocks of whole objects.

The temporary arrays of a block fit in the CPU cache, so time and memory grow at most linearly with
the number of fixes.

`Tracks.derived_cache` holds the values that were computed from a `Tracks`: per-fix columns such as
`points` (Cartesian positions), `step_m` and `step_s` (the distance and the time to the next fix),
and the results of functions that are decorated with `cache_on_tracks`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple

import numpy as np

from ..arrays.cache import Cache
from ..arrays.columns import ColumnarData
from ..arrays.operations import find_in_sorted, find_run_offsets, partition_by_cost
from ..parallel import map_in_threads
from ..progress import ProgressCallback, create_thread_callbacks, discard_progress
from .tracks import Tracks, cache_on_tracks

N_FIXES_PER_BLOCK = 125_000
"""The default approximate size of a block."""


@dataclass(frozen=True)
class ObjectBlock:
    """Consecutive whole objects of a larger `Tracks`."""

    tracks: Tracks
    """The tracks of the block's objects."""
    object_slice: slice
    """The block's range in per-object arrays of the larger `Tracks`."""
    track_slice: slice
    """Its range in per-track arrays."""
    fix_slice: slice
    """Its range in per-fix arrays."""
    progress: ProgressCallback
    """The callback for the computation on this block, which raises if the job is canceled."""


class _BlockLayout(NamedTuple):
    """The partition of tracks into blocks. Both lists are empty if the tracks are not split."""

    slices: list[tuple[slice, slice]]
    """For each block, its object slice and its track slice."""
    caches: list[Cache]
    """For each block, the results that have been computed from it."""


def map_object_blocks[Result](
    tracks: Tracks,
    function: Callable[[ObjectBlock], Result],
    progress: ProgressCallback = discard_progress,
    n_fixes_per_block: int = N_FIXES_PER_BLOCK,
) -> list[Result]:
    """Call `function` on each block of about `n_fixes_per_block` fixes, in worker threads.

    Returns the results in block order. Results that are cached on a block's tracks are available to
    later calls with the same `tracks` and `n_fixes_per_block`. Each block has its rows of the
    results that `cache_on_object_blocks` has cached on `tracks`.
    """
    block_slices, block_caches = _compute_block_layout(tracks, n_fixes_per_block)
    if len(block_slices) < 2:
        full_slice = slice(0, None)
        return [function(ObjectBlock(tracks, full_slice, full_slice, full_slice, progress))]
    shared_columns = {
        Tracks.points: tracks.points,
        Tracks.step_m: tracks.step_m,
        Tracks.step_s: tracks.step_s,
    }
    main_progress, worker_progress = create_thread_callbacks(progress)

    def process_block(block_index: int) -> Result:
        object_slice, track_slice = block_slices[block_index]
        offsets = tracks.offsets[track_slice.start : track_slice.stop + 1]
        fix_slice = slice(offsets[0], offsets[-1])
        block_tracks = tracks.regroup_fixes(fix_slice, offsets - offsets[0])
        for column, values in shared_columns.items():
            block_tracks.derived_cache.set_column(column, values[fix_slice])
        block_tracks.derived_cache.share_results(block_caches[block_index])
        for key, rows in _get_object_results(tracks).copy().items():
            _get_object_results(block_tracks)[key] = rows.select_rows(object_slice)
        return function(
            ObjectBlock(block_tracks, object_slice, track_slice, fix_slice, worker_progress)
        )

    return list(map_in_threads(process_block, range(len(block_slices)), main_progress))


@cache_on_tracks
def _compute_block_layout(tracks: Tracks, n_fixes_per_block: int) -> _BlockLayout:
    """Partition `tracks` into blocks, unless they fit in two or are not sorted by object."""
    if tracks.n_fixes <= 2 * n_fixes_per_block or (np.diff(tracks.object_index) < 0).any():
        return _BlockLayout([], [])
    track_offsets = find_run_offsets(tracks.object_index)
    object_slices = partition_by_cost(np.diff(tracks.offsets[track_offsets]), n_fixes_per_block)
    slices = [
        (object_slice, slice(track_offsets[object_slice.start], track_offsets[object_slice.stop]))
        for object_slice in object_slices
    ]
    return _BlockLayout(slices, [Cache() for _ in slices])


def cache_on_object_blocks[Result: ColumnarData](
    compute: Callable[[Tracks], Result],
) -> Callable[[Tracks], Result]:
    """Decorate `compute(tracks)` so that it is evaluated block by block, and cached on `tracks`.

    `compute` must return a row for each object, which does not depend on any other object.
    """

    @wraps(compute)
    def compute_in_blocks(tracks: Tracks) -> Result:
        results = _get_object_results(tracks)
        if compute_in_blocks not in results:
            if len(_compute_block_layout(tracks, N_FIXES_PER_BLOCK).slices) < 2:
                results[compute_in_blocks] = compute(tracks)
            else:
                parts = map_object_blocks(tracks, lambda block: compute_in_blocks(block.tracks))
                results[compute_in_blocks] = parts[0].concatenate_rows(*parts[1:])
        return results[compute_in_blocks]

    return compute_in_blocks


@cache_on_tracks
def _get_object_results(tracks: Tracks) -> dict[Callable[[Tracks], Any], Any]:
    """Return the mutable store of the results of `cache_on_object_blocks`, by decorated function."""
    return {}


def reuse_object_results(
    tracks: Tracks, source: Tracks, *functions: Callable[[Tracks], ColumnarData]
) -> None:
    """Cache the results of `functions` on `tracks`, computing them only for objects that lost fixes.

    `tracks` must be a subset of the fixes of `source`, and `functions` must be decorated with
    `cache_on_object_blocks`. If those objects have most of the fixes, nothing is cached, because
    copying them would take longer than the reuse saves.
    """
    source_index = find_in_sorted(source.unique_object_ids, tracks.unique_object_ids)
    n_fixes = np.bincount(tracks.object_index, tracks.n_fixes_per_track)
    is_changed = n_fixes < np.bincount(source.object_index, source.n_fixes_per_track)[source_index]
    if n_fixes[is_changed].sum() >= n_fixes[~is_changed].sum():
        return
    changed_tracks = tracks.select(is_changed[tracks.object_index])
    source_index[is_changed] = len(source.unique_object_ids) + np.arange(is_changed.sum())
    for function in functions:
        rows = function(source)
        if is_changed.any():
            rows = rows.concatenate_rows(function(changed_tracks))
        _get_object_results(tracks)[function] = rows.select_rows(source_index)
