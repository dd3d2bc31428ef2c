"""Selection of the fixes to remove where a track has impossible steps.

A step is the move from one fix to the next, and has the index of its first fix. A chain is a
subsequence of a track's fixes. Dynamic programming finds the chain with the highest score: the
number of fixes that it retains, minus the cost of its jumps. All scores and costs are in fixes.

`Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

import itertools
from operator import sub

import numpy as np

from ..arrays.operations import divide_or_fill, dot, find_run_offsets, find_unique_values
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.formatting import KMH_PER_MPS
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..progress import ProgressCallback, iter_slices
from ..sampling.defaults import SPEED_LIMIT_FACTOR
from ..sampling.object_statistics import compute_relative_errors
from .contradictions import ReportedLimits
from .jumps import LocalMotion, MotionLimits
from .speed_ceiling import MAX_CEILING_STEP_S

_BLOCK_START_OFFSETS = np.arange(-2, 5)
"""The fixes that start a block, relative to an impossible step.

A block is retained or removed as a whole. The fixes near such a step are thus blocks of their own.
"""
_MAX_LOOKBACK_BLOCKS = 32
"""The number of preceding blocks that a block can be linked to."""
_REPEATED_FIX_WEIGHT = 0.2
"""The score of a fix that repeats the previous position. Any other fix scores 1."""
_MAX_ACCURACY_WEIGHT = 1.4
"""The limit on the factor for a fix with a small reported error. It is below `_JUMP_COST`."""
_JUMP_COST = 1.5
"""The base cost of a jump. It exceeds 1, so that a single fix is removed to avoid a jump."""
_MISSING_FIX_COST = 4
"""The cost of each fix that would have been recorded if the object had traveled a link's length."""
_MAX_JUMP_COST = 500
_FLIGHT_COST = 2
"""The cost of a jump that an airliner could have made."""
_MAX_FLIGHT_SPEED_MPS = 1200 / KMH_PER_MPS
_MIN_FLIGHT_DURATION_S = 900
_TIE_BREAK_COST = 1e-3
"""The scale of a cost that favors the shorter of two otherwise equal links."""
_MIN_PERMANENT_JUMP_FRACTION = 0.75
"""The fraction of a path's length that its displacement and its longest step must both exceed."""


def compute_fix_weights(tracks: Tracks) -> FloatArray:
    """Return the score of each fix. It falls as the reported error rises, and is low for a repeat."""
    is_repeat = np.roll((tracks.step_m == 0) & np.isfinite(tracks.step_s), 1)
    weights = np.where(is_repeat, _REPEATED_FIX_WEIGHT, 1)
    if tracks.error_m is None:
        return weights
    relative_error = compute_relative_errors(tracks)
    return (
        weights * _MAX_ACCURACY_WEIGHT / (1 + (_MAX_ACCURACY_WEIGHT - 1) * np.sqrt(relative_error))
    )


def mark_fixes_outside_best_chain(
    tracks: Tracks,
    limits: MotionLimits,
    reported_limits: ReportedLimits | None,
    fix_weights: FloatArray,
    impossible_step_index: IndexArray,
    progress: ProgressCallback,
) -> BoolArray:
    """Return, for each fix, whether the best chain of its track excludes it.

    Parameters
    ----------
    tracks : Tracks
        The tracks that contain the impossible steps.
    limits : MotionLimits
        The limits of each object of `tracks`.
    reported_limits : ReportedLimits or None
        The limits from the motion that is reported at each fix, if any.
    fix_weights : ndarray of float, shape (n_fixes,)
        The score of each fix.
    impossible_step_index : ndarray of int
        The index of the first fix of each impossible step.
    progress : callable
        Called with the completed fraction.

    Returns
    -------
    ndarray of bool, shape (n_fixes,)
        True for the fixes to remove.
    """
    track_index = tracks.track[impossible_step_index, None]
    split_fix_index = np.clip(
        impossible_step_index[:, None] + _BLOCK_START_OFFSETS,
        tracks.first_fix_index[track_index],
        tracks.last_fix_index[track_index] + 1,
    )
    block_offsets = find_unique_values(np.append(split_fix_index, tracks.offsets))
    first_fix_index = block_offsets[:-1]
    last_fix_index = block_offsets[1:] - 1
    block_weights = np.add.reduceat(fix_weights, first_fix_index).tolist()
    is_entry_step_possible = ~np.isin(first_fix_index - 1, impossible_step_index)
    local_motion = LocalMotion.from_steps(tracks, last_fix_index)

    # For each block: the score of the best chain that ends with it, and the block before it in that
    # chain, or -1. The scores are padded so that every block has a full lookback window.
    chain_scores = [-np.inf] * _MAX_LOOKBACK_BLOCKS
    predecessor_index = []
    for batch in iter_slices(len(first_fix_index), 5000, progress):
        batch_block_index = np.arange(batch.start, batch.stop)
        for block_index, link_costs in zip(
            batch_block_index.tolist(),
            _compute_link_costs(
                tracks,
                limits,
                reported_limits,
                first_fix_index,
                last_fix_index,
                local_motion,
                batch_block_index,
                is_entry_step_possible,
            ).tolist(),
            strict=True,
        ):
            link_scores = list(map(sub, chain_scores[-_MAX_LOOKBACK_BLOCKS:], link_costs))
            max_score = max(link_scores)
            predecessor_index.append(
                block_index - _MAX_LOOKBACK_BLOCKS + link_scores.index(max_score)
                if max_score > 0
                else -1
            )
            chain_scores.append(block_weights[block_index] + max(max_score, 0))

    # Backtrack from the highest score of each track.
    chain_scores = chain_scores[_MAX_LOOKBACK_BLOCKS:]
    is_block_excluded = np.ones(len(first_fix_index), dtype=bool)
    track_block_offsets = find_run_offsets(tracks.track[first_fix_index]).tolist()
    for start, stop in itertools.pairwise(track_block_offsets):
        block_index = max(range(start, stop), key=chain_scores.__getitem__)
        while block_index >= 0:
            is_block_excluded[block_index] = False
            block_index = predecessor_index[block_index]
    is_excluded = np.repeat(is_block_excluded, np.diff(block_offsets))
    if limits.is_user_specified:
        return is_excluded
    return is_excluded & ~_mark_runs_across_permanent_jump(tracks, limits, is_excluded)


def _mark_runs_across_permanent_jump(
    tracks: Tracks, limits: MotionLimits, is_excluded: BoolArray
) -> BoolArray:
    """Return, for each fix, whether its run of equal `is_excluded` values spans a permanent jump.

    A jump is permanent if the track does not return from it. Removing the valid fixes around it
    would only hide the jump.
    """
    run_offsets = find_run_offsets(is_excluded, tracks.track)
    run_start = run_offsets[:-1]
    run_stop = run_offsets[1:]
    previous_fix_index = run_start - 1
    next_fix_index = np.minimum(run_stop, tracks.n_fixes - 1)
    is_interior = np.isfinite(tracks.step_s[previous_fix_index])
    is_interior &= np.isfinite(tracks.step_s[run_stop - 1])
    displacement_m = tracks.space.distance(
        tracks.points[previous_fix_index], tracks.points[next_fix_index]
    )
    entry_step_m = tracks.step_m[previous_fix_index]
    path_length_m = np.add.reduceat(tracks.step_m, run_start) + entry_step_m
    longest_step_m = np.maximum(np.maximum.reduceat(tracks.step_m, run_start), entry_step_m)
    is_single_jump = (
        np.minimum(displacement_m, longest_step_m) > _MIN_PERMANENT_JUMP_FRACTION * path_length_m
    )
    is_single_jump &= (
        longest_step_m > SPEED_LIMIT_FACTOR * limits.max_step_m[tracks.fix_object_index[run_start]]
    )
    return np.repeat(is_interior & is_single_jump, run_stop - run_start)


def _compute_link_costs(
    tracks: Tracks,
    limits: MotionLimits,
    reported_limits: ReportedLimits | None,
    first_fix_index: IndexArray,
    last_fix_index: IndexArray,
    local_motion: LocalMotion,
    block_index: IndexArray,
    is_entry_step_possible: BoolArray,
) -> FloatArray:
    """Return the cost of linking each block in `block_index` to each of the blocks before it.

    Parameters
    ----------
    tracks : Tracks
        The tracks that the blocks partition.
    limits : MotionLimits
        The limits of each object of `tracks`.
    reported_limits : ReportedLimits or None
        The limits from the motion that is reported at each fix, if any.
    first_fix_index, last_fix_index : ndarray of int, shape (n_blocks,)
        The inclusive bounds of each block.
    local_motion : LocalMotion
        The motion around the last fix of each block.
    block_index : ndarray of int, shape (batch_size,)
        The blocks to compute costs for.
    is_entry_step_possible : ndarray of bool, shape (n_blocks,)
        Whether the step into each block is possible, in which case that link costs nothing.

    Returns
    -------
    ndarray of float, shape (batch_size, _MAX_LOOKBACK_BLOCKS)
        The last column is the link to the adjacent block. A link to another track costs infinity.
    """
    source_block_index = block_index[:, None] + np.arange(-_MAX_LOOKBACK_BLOCKS, 0)
    source_fix_index = last_fix_index[np.maximum(source_block_index, 0)]
    target_fix_index = first_fix_index[block_index, None]
    source_points = tracks.points.take(source_fix_index, axis=0)
    target_points = tracks.points.take(target_fix_index, axis=0)
    displacement = target_points - source_points
    duration_s = np.abs(tracks.time[target_fix_index] - tracks.time[source_fix_index])
    object_index = tracks.fix_object_index[target_fix_index]
    distance_m = tracks.space.distance(target_points, source_points)
    max_speed_mps = limits.compute_max_speed_mps(
        object_index,
        np.maximum(
            local_motion.speed_mps[np.maximum(source_block_index, 0)],
            local_motion.speed_mps[block_index, None],
        ),
    )
    is_capped = duration_s <= MAX_CEILING_STEP_S
    max_speed_mps = np.minimum(
        max_speed_mps, np.where(is_capped, limits.ceiling_mps[object_index], np.inf)
    )
    max_speed_mps = np.minimum(max_speed_mps, 1e12)  # An infinite limit would produce NaN.
    max_distance_m = limits.compute_max_distance_m(object_index, max_speed_mps, duration_s)
    is_jump = distance_m > max_distance_m
    if not limits.is_user_specified:
        # A link that runs against steady motion is also a jump.
        is_jump |= (
            dot(displacement, local_motion.direction[block_index, None])
            < -limits.noise_tolerance_m[object_index]
        )
    if reported_limits is not None:
        is_jump |= reported_limits.mark_contradictions(tracks, source_fix_index, target_fix_index)
    is_jump[:, -1] = True  # The cost is reset below where the step is possible.
    n_missing_fixes = divide_or_fill(
        np.maximum(distance_m - max_distance_m / 2, 0),
        max_speed_mps * limits.interval_s[object_index],
        np.inf,
    )
    costs = np.minimum(_JUMP_COST * is_jump + _MISSING_FIX_COST * n_missing_fixes, _MAX_JUMP_COST)
    costs += _TIE_BREAK_COST * divide_or_fill(distance_m, distance_m + max_distance_m)
    if is_on_earth(tracks.space) and not limits.is_user_specified:
        is_flight = duration_s[:, -1] >= _MIN_FLIGHT_DURATION_S
        is_flight &= distance_m[:, -1] <= _MAX_FLIGHT_SPEED_MPS * duration_s[:, -1]
        costs[is_flight, -1] = _FLIGHT_COST
    costs[is_entry_step_possible[block_index], -1] = 0
    is_same_track = tracks.track[source_fix_index] == tracks.track[target_fix_index]
    return np.where((source_block_index >= 0) & is_same_track, costs, np.inf)


def mark_unreachable_fixes(
    tracks: Tracks, max_speed_mps: float, progress: ProgressCallback
) -> BoolArray:
    """Return, for each fix, whether to remove it so that no step exceeds `max_speed_mps`.

    After each step that is too fast, fixes are marked up to the first one that can be reached from
    the start of that step.
    """
    is_unreachable = np.zeros(tracks.n_fixes, dtype=bool)
    speed_limit_mps = max_speed_mps * (1 + 1e-9)  # Tolerate rounding errors.
    resume_index = 0
    for step_index in np.flatnonzero(tracks.step_m / tracks.step_s > speed_limit_mps).tolist():
        progress(step_index / tracks.n_fixes)
        if step_index < resume_index:
            continue
        track_stop = tracks.last_fix_index[tracks.track[step_index]] + 1
        window_size = 16
        resume_index = step_index + 1
        while resume_index < track_stop:
            window = slice(resume_index, min(resume_index + window_size, track_stop))
            distance_m = tracks.space.distance(tracks.points[window], tracks.points[step_index])
            elapsed_s = tracks.time[window] - tracks.time[step_index]
            reachable_offsets = np.flatnonzero(distance_m <= speed_limit_mps * elapsed_s)
            if len(reachable_offsets):
                resume_index += reachable_offsets[0]
                break
            resume_index = window.stop
            window_size *= 2
        is_unreachable[step_index + 1 : resume_index] = True
    return is_unreachable
