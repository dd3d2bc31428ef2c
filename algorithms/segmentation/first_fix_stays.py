"""The published stay point detection (Li et al. 2014), vectorized.

A stay is a run of fixes that remain within a radius of the run's first fix, its anchor, for a
minimum duration. A break is a fix that ends any stay that it is in, such as the last of a track. A
candidate is a fix that passes a quick test for being an anchor. The scan for stays is sequential, so
the candidates are split into sections that no stay can span, and many sections are scanned in
lockstep. A block is a few consecutive fixes with a bounding box (see `stay_circles`).

`Tracks.step_s` is the time from each fix to the next, and infinite at the last fix of a track.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays.operations import concatenate_ranges
from ..arrays.search import find_first_at_least
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..geometry.geodesy import compute_chord_length_m
from ..parallel import map_in_threads
from ..progress import ProgressCallback, create_subprogress, create_thread_callbacks, iter_slices
from ..sampling.stationary_gaps import StayThresholds
from .stay_circles import N_FIXES_PER_BLOCK, BlockBoxes, Circles

_TIME_TOLERANCE_S = 5e-4
"""Times are whole milliseconds, so half of one absorbs the rounding errors of their sums."""
_INNER_PROBE_FRACTIONS = (0.25, 0.5, 0.75)
"""The positions of the other probes between a fix and its last probe."""
_MIN_STEPS_FOR_INNER_PROBES = 12
"""If the last probe is fewer steps ahead, the other probes cost more time than they save."""
_BLOCKS_PER_BATCH = 16_000
_FIXES_PER_BATCH = 16_000
_SECTIONS_PER_BATCH = 5000
_TESTS_PER_ITERATION = 2000
"""The sections share this many tests of a kind. With fewer, the overhead of numpy's calls dominates."""
_BLOCK_WINDOW_RANGE = (4, 256)
"""The bounds of the number of blocks that one section tests in an iteration."""
_FIX_WINDOW_RANGE = (N_FIXES_PER_BLOCK, 96)
"""The same for fixes."""


class _Probes(NamedTuple):
    """What a stay from each of several fixes would have to contain. Arrays have shape (n_fixes,)."""

    end_index: IndexArray
    """The fix at which the stay reaches the minimum duration, or `break_index` if that is earlier."""
    is_feasible: BoolArray
    """Whether the stay can reach that duration by `break_index`."""
    break_index: IndexArray
    """The next break, which may be the fix itself."""
    radius_m: FloatArray
    """The stay radius, as the length of a chord."""


def find_first_fix_stays(
    tracks: Tracks,
    thresholds: StayThresholds,
    progress: ProgressCallback,
    is_excluded_step: BoolArray | None = None,
) -> IndexArray:
    """Return the indices of the first and the last fix of each stay, with shape (2, n_stays).

    `is_excluded_step`, of shape (n_fixes,), marks further breaks.
    """
    search = _StaySearch(tracks, thresholds, is_excluded_step)
    is_candidate = search.mark_candidates(create_subprogress(progress, 0.1, 0.5))
    # The last fix is a break, so each run of candidates has a start and a stop.
    run_bounds = np.flatnonzero(np.diff(is_candidate, prepend=False))
    run_start, run_stop = run_bounds.reshape(-1, 2).T.copy()
    is_section_start = search.mark_section_starts(run_start, run_stop)
    section_start = run_start[is_section_start]
    section_stop = run_stop[np.roll(is_section_start, -1)]
    main_progress, worker_progress = create_thread_callbacks(create_subprogress(progress, 0.5, 1))

    def scan_batch(batch: slice) -> IndexArray:
        return search.scan_sections(
            section_start[batch], section_stop[batch], run_start, run_stop, worker_progress
        )

    batches = list(iter_slices(len(section_start), _SECTIONS_PER_BATCH))
    no_bounds = np.zeros((2, 0), dtype=np.int64)
    return np.hstack([no_bounds, *map_in_threads(scan_batch, batches, main_progress)])


class _StaySearch:
    """The stages of `find_first_fix_stays`, whose parameters the constructor takes."""

    def __init__(
        self, tracks: Tracks, thresholds: StayThresholds, is_excluded_step: BoolArray | None
    ) -> None:
        self._tracks = tracks
        self._monotonic_time = tracks.monotonic_time
        self._boxes = BlockBoxes.from_tracks(tracks)
        # The limit must be finite, because `step_s` is infinite at the end of a track.
        max_step_s = np.minimum(thresholds.max_stay_gap_s, np.finfo(float).max)
        is_break = tracks.step_s > tracks.broadcast_to_fixes(max_step_s)
        if is_excluded_step is not None:
            is_break |= is_excluded_step
        self._break_index = np.flatnonzero(is_break)
        # These thresholds apply to the fixes up to each break.
        thresholds = thresholds.select_rows(tracks.find_track_index(self._break_index))
        self._radius_m = compute_chord_length_m(tracks.space, thresholds.radius_m)
        self._min_duration_s = thresholds.min_duration_s - _TIME_TOLERANCE_S

    def mark_candidates(self, progress: ProgressCallback) -> BoolArray:
        """Return whether each fix is a candidate. Every anchor is one, and no break is.

        A fix is rejected if it is not within the radius of its probes: a few later fixes that a
        stay from it would have to contain. Whole blocks are tested first.
        """
        n_fixes = self._tracks.n_fixes
        is_candidate = np.empty(n_fixes, dtype=bool)

        def mark_batch(batch: slice) -> None:
            block_index = np.arange(batch.start, batch.stop)[:, None]
            start_index = N_FIXES_PER_BLOCK * block_index[:, 0]
            stop_index = np.minimum(start_index + N_FIXES_PER_BLOCK, n_fixes)
            # A probe of a block's first fix is in the stay of any fix between the two.
            probes = self._find_probes(start_index)
            is_accepted = probes.is_feasible.copy()
            is_rejected = ~probes.is_feasible
            for probe_index in (probes.end_index, (start_index + probes.end_index) // 2):
                circles = Circles(self._tracks, probe_index, probes.radius_m)
                is_accepted &= circles.mark_blocks_inside(self._boxes, block_index)[:, 0]
                is_rejected |= circles.mark_blocks_outside(self._boxes, block_index)[:, 0]
            is_undecided = ~(is_accepted | is_rejected) | (probes.break_index < stop_index)
            is_candidate[start_index[0] : stop_index[-1]] = np.repeat(
                is_accepted & ~is_undecided, stop_index - start_index
            )
            fix_index = concatenate_ranges(start_index[is_undecided], stop_index[is_undecided])
            for fix_batch in iter_slices(len(fix_index), _FIXES_PER_BATCH):
                is_candidate[fix_index[fix_batch]] = self._mark_fixes_near_probes(
                    fix_index[fix_batch]
                )

        batches = list(iter_slices(len(self._boxes.min_x), _BLOCKS_PER_BATCH))
        list(map_in_threads(mark_batch, batches, progress))
        return is_candidate

    def _mark_fixes_near_probes(self, fix_index: IndexArray) -> BoolArray:
        """Return whether each fix in `fix_index` is within the radius of all its probes."""
        probes = self._find_probes(fix_index)
        circles = Circles(self._tracks, fix_index, probes.radius_m)
        is_near = circles.mark_fixes_inside(probes.end_index[:, None])[:, 0] & probes.is_feasible
        n_steps = probes.end_index - fix_index
        row_index = np.flatnonzero(is_near & (n_steps >= _MIN_STEPS_FOR_INNER_PROBES))
        offsets = np.outer(n_steps[row_index], _INNER_PROBE_FRACTIONS).astype(np.int64)
        circles = Circles(self._tracks, fix_index[row_index], probes.radius_m[row_index])
        is_inside = circles.mark_fixes_inside(fix_index[row_index, None] + offsets)
        is_near[row_index] = is_inside.all(axis=1)
        return is_near

    def _find_probes(self, fix_index: IndexArray) -> _Probes:
        """Return the last probe of each fix in `fix_index`."""
        break_number = find_first_at_least(self._break_index, fix_index)
        break_index = self._break_index[break_number]
        end_time = self._monotonic_time[fix_index] + self._min_duration_s[break_number]
        end_index = np.maximum(find_first_at_least(self._monotonic_time, end_time), fix_index + 1)
        return _Probes(
            np.minimum(end_index, break_index),
            end_index <= break_index,
            break_index,
            self._radius_m[break_number],
        )

    def mark_section_starts(self, run_start: IndexArray, run_stop: IndexArray) -> BoolArray:
        """Return, for each run of candidates, whether no earlier stay can reach its first fix.

        That is so if a break, or a distance of more than two radii, separates it from the last fix
        of the previous run.
        """
        break_number = self._break_index.searchsorted(run_start)
        circles = Circles(self._tracks, run_start, 2.001 * self._radius_m[break_number])
        is_near = circles.mark_fixes_inside(np.roll(run_stop, 1)[:, None] - 1)[:, 0]
        return ~is_near | (np.diff(break_number, prepend=-1) > 0)

    def scan_sections(
        self,
        anchor_index: IndexArray,
        stop_index: IndexArray,
        run_start: IndexArray,
        run_stop: IndexArray,
        progress: ProgressCallback,
    ) -> IndexArray:
        """Return the bounds of the stays in the sections `anchor_index[i]:stop_index[i]`.

        `run_start` and `run_stop` delimit the runs of candidates. In each iteration, every section
        extends the run of its current anchor. If the run ends, it takes its next anchor.
        """
        time = self._tracks.time
        break_number = self._break_index.searchsorted(anchor_index)
        cursor = anchor_index + 1
        stay_bounds = []
        while len(anchor_index):
            progress(0)
            radius_m = self._radius_m[break_number]
            break_index = self._break_index[break_number]
            circles = Circles(self._tracks, anchor_index, radius_m)
            max_run_size = int((cursor - anchor_index).max())
            cursor, is_outside = self._advance_inside(circles, cursor, max_run_size)
            is_outside &= cursor <= break_index
            cursor = np.minimum(cursor, break_index + 1)
            is_ended = is_outside | (cursor > break_index)
            is_stay = time[cursor - 1] - time[anchor_index] >= self._min_duration_s[break_number]
            is_stay &= is_ended & (cursor > anchor_index + 1)
            stay_bounds.append(np.stack([anchor_index[is_stay], cursor[is_stay] - 1]))

            resume_index = np.where(is_ended, cursor, anchor_index)
            is_short = is_outside & ~is_stay
            if is_short.any():
                resume_index[is_short] = self._skip_short_runs(
                    anchor_index[is_short], cursor[is_short], radius_m[is_short]
                )
            is_unfinished = resume_index < stop_index
            resume_index = resume_index[is_unfinished]
            stop_index = stop_index[is_unfinished]
            break_number = break_number[is_unfinished]
            anchor_index = np.maximum(
                resume_index, run_start[run_stop.searchsorted(resume_index, "right")]
            )
            cursor = np.where(is_ended[is_unfinished], anchor_index + 1, cursor[is_unfinished])
        return np.sort(np.hstack(stay_bounds), axis=1)

    def _advance_inside(
        self, circles: Circles, cursor: IndexArray, max_run_size: int
    ) -> tuple[IndexArray, BoolArray]:
        """Move each `cursor` past a limited number of fixes that are inside its circle.

        Return the new cursors, and whether each stopped at a fix that is outside. `max_run_size` is
        the highest number of fixes that any cursor has passed since its anchor.
        """
        block_index = cursor // N_FIXES_PER_BLOCK
        block_window = block_index[:, None] + _make_window(len(cursor), *_BLOCK_WINDOW_RANGE)
        block_index += _count_leading_true(circles.mark_blocks_inside(self._boxes, block_window))
        cursor = np.maximum(cursor, N_FIXES_PER_BLOCK * block_index)
        # The window grows with the runs, in case their boxes decide nothing.
        min_size, max_size = _FIX_WINDOW_RANGE
        fix_window = cursor[:, None] + _make_window(
            len(cursor), min_size, max(max_size, max_run_size)
        )
        n_inside = _count_leading_true(circles.mark_fixes_inside(fix_window))
        return cursor + n_inside, n_inside < fix_window.shape[1]

    def _skip_short_runs(
        self, anchor_index: IndexArray, exit_index: IndexArray, radius_m: FloatArray
    ) -> IndexArray:
        """Return the fix at which the scan resumes after a short run from each of `anchor_index`.

        The fix in `exit_index`, which ended that run, also ends the run of each later anchor that is
        more than a radius from it. Those runs are shorter still, so their anchors are skipped.
        """
        start_index = anchor_index + 1
        fix_window = start_index[:, None] + _make_window(len(start_index), *_FIX_WINDOW_RANGE)
        circles = Circles(self._tracks, exit_index, radius_m)
        is_near = circles.mark_fixes_inside(fix_window)
        return start_index + _count_leading_true(~is_near)


def _make_window(n_sections: int, min_size: int, max_size: int) -> IndexArray:
    """Return the offsets 0, 1, 2 and so on that each of `n_sections` sections tests."""
    return np.arange(min(max(_TESTS_PER_ITERATION // n_sections, min_size), max_size))


def _count_leading_true(mask: BoolArray) -> IndexArray:
    """Return the number of true values before the first false one, in each row of `mask`."""
    first_false_index = mask.argmin(axis=1)
    return np.where(mask[:, 0] & (first_false_index == 0), mask.shape[1], first_false_index)
