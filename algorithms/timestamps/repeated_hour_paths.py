"""Assignment of fixes to the first or the second occurrence of a repeated hour, by their positions.

The fixes of a track, in clock order, interleave two chains: one for each occurrence. A Viterbi search
finds the labeling with the most plausible path from the fix before the hour, along both chains, to the
fix after it. Costs are on the scale of negative log-likelihoods. All tracks are searched at once.

A repeated hour occurs when the clocks are set back at the end of daylight saving time. Context
fixes are the unambiguous ones around it. A step is the move between two fixes, and a fix's rank is
its position among its track's fixes in the repeated hour.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.operations import compute_offsets
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from ..geometry.geodesy import Space
from ..progress import discard_progress
from ..stats.quantiles import compute_group_medians

UNRESOLVED = -1
"""The label of a fix whose occurrence is unknown."""
EARLIER = 0
"""The label of the first occurrence. A fix's Unix time is `clock_time + label * shift_s`."""
LATER = 1
"""The label of the second occurrence."""
_NO_FIX = -1
"""The fix index that stands for an empty chain or a missing neighbor."""
_POSITION_NOISE_M = 30.0
"""The assumed position error. A shorter step is not evidence of movement."""
_MIN_COST_MARGIN = 2.0
"""A fix is resolved if every path that labels it differently costs this much more."""
_GAP_COST = 4.0
"""The maximum cost of a gap. It is reached at twice the minimum gap duration."""
_ACCRUED_GAP_COST = _GAP_COST / 2
"""Reduced, so that a path with a real gap outranks one that fills the gap from the other chain."""
_OFF_SCHEDULE_COST = 3.0
"""The cost of a step that departs from a track's regular sampling interval."""
_UNEVEN_SPACING_COST = 0.01
"""The weight of the squared step duration, which breaks ties in favor of even steps."""
_MIN_GAP_INTERVALS = 2
"""A step is a gap if it is longer than this many sampling intervals, and than `_MIN_GAP_S`."""
_MIN_GAP_S = 300
"""The duration up to which a step is never a gap."""
_MAX_SCHEDULE_JITTER = 0.025
"""A track is sampled regularly if its steps' median relative deviation from the interval is less."""
_LOG_SPEED_SPREAD_RANGE = (0.1, 0.5)
"""The bounds of the robust standard deviation of a track's log speed."""
_MIN_DENSE_FIX_COUNT = 10
"""With this many fixes in the repeated hour, a track's position noise is estimated from its steps."""
_NOISE_PER_MEDIAN_STEP = 3
"""That estimate is this many times the median step length."""

# A Viterbi state is a label, and how many consecutive fixes have had it: 1 to `_MAX_RUN_LENGTH` or
# more. The last state of each label stands for a run that began at the first fix.
_MAX_RUN_LENGTH = 4
"""Runs of this many equal labels, and longer ones, share one state."""
_STATES_PER_LABEL = _MAX_RUN_LENGTH + 1
"""A state for each run length, and one for a run that began at the first fix."""
_STATE_LABEL = np.repeat([EARLIER, LATER], _STATES_PER_LABEL)
"""Shape (n_states,): the label of the state."""
_STATE_RUN_INDEX = np.tile(np.arange(_STATES_PER_LABEL), 2)
"""Shape (n_states,): the run length minus 1, or `_MAX_RUN_LENGTH` for a run from the first fix."""
_NEXT_STATE_IN_RUN = np.arange(len(_STATE_RUN_INDEX)) + (_STATE_RUN_INDEX < _MAX_RUN_LENGTH - 1)
"""Shape (n_states,): the state that follows if the next fix has the same label."""
_NEXT_STATE_AFTER_SWITCH = (1 - _STATE_LABEL) * _STATES_PER_LABEL
"""Shape (n_states,): the state that follows if the next fix has the other label."""
_NEXT_STATE = np.where(
    np.array([[EARLIER], [LATER]]) == _STATE_LABEL, _NEXT_STATE_IN_RUN, _NEXT_STATE_AFTER_SWITCH
)
"""Shape (2, n_states): indexed by the label of the next fix and the current state."""
_TRANSITION_COST = np.where(
    _NEXT_STATE[_STATE_LABEL] == np.arange(len(_STATE_LABEL))[:, None], 0, np.inf
)
"""Shape (n_states, n_states): indexed by the next and the current state. Infinite if impossible."""


@dataclass(frozen=True)
class TransitionWindow:
    """The rows in one repeated hour, and the unambiguous context rows around it."""

    row_index: IndexArray
    """Shape (n_rows,): the index of the row in the input."""
    track_index: IndexArray
    """Shape (n_rows,): the track of the row."""
    clock_time: FloatArray
    """Shape (n_rows,): Unix seconds, as if the UTC offset before the transition applied to every row."""
    is_repeated: BoolArray
    """Shape (n_rows,): true in the repeated hour, and false for a context row."""
    is_after: BoolArray
    """Shape (n_rows,): true for a context row that follows the repeated hour."""
    shift_s: float
    """How far the clocks were set back."""

    def select_rows(self, selection: IndexArray | BoolArray) -> TransitionWindow:
        """Return the rows in `selection`, which is indices or a mask."""
        return TransitionWindow(
            self.row_index[selection],
            self.track_index[selection],
            self.clock_time[selection],
            self.is_repeated[selection],
            self.is_after[selection],
            self.shift_s,
        )


class _MotionModel:
    """The cost of steps, from each track's speed and sampling interval outside the repeated hour.

    `window` must be sorted by track and clock time, with consecutive track indices. `points` has the
    position of each of its rows.
    """

    def __init__(self, window: TransitionWindow, points: PointArray, space: Space) -> None:
        self.window = window
        self.points = points
        self.space = space
        track_count = int(window.track_index[-1]) + 1
        step_s = np.diff(window.clock_time)
        is_context = ~window.is_repeated
        step_indices = np.flatnonzero(
            (np.diff(window.track_index) == 0) & is_context[1:] & is_context[:-1]
        )
        step_indices = step_indices[step_s[step_indices] > 0]
        step_s = step_s[step_indices]
        step_track_index = window.track_index[step_indices]
        step_m = space.distance(points[step_indices], points[step_indices + 1])

        def compute_track_medians(step_values: FloatArray) -> FloatArray:
            return compute_group_medians(step_values, step_track_index, track_count)

        # Each of the following attributes has shape (n_tracks,).
        self.interval_s = np.nan_to_num(compute_track_medians(step_s))
        self.speed_mps = np.nan_to_num(compute_track_medians(step_m / step_s))
        expected_step_m = self.speed_mps[step_track_index] * step_s
        log_ratio = np.log((step_m + _POSITION_NOISE_M) / (expected_step_m + _POSITION_NOISE_M))
        has_enough_steps = np.bincount(step_track_index, minlength=track_count) > 2
        # 1.5 times the median absolute deviation estimates the standard deviation.
        spread = np.where(has_enough_steps, 1.5 * compute_track_medians(np.abs(log_ratio)), np.inf)
        self.log_speed_spread = np.clip(spread, *_LOG_SPEED_SPREAD_RANGE)
        jitter = compute_track_medians(np.abs(step_s / self.interval_s[step_track_index] - 1))
        self.has_schedule = has_enough_steps & (jitter < _MAX_SCHEDULE_JITTER)

    def compute_step_cost(
        self, start_index: IndexArray, end_index: IndexArray, added_s: float = 0.0
    ) -> FloatArray:
        """Return the cost of the steps between the fixes `start_index` and `end_index`.

        `added_s` lengthens a step across the clock reset. The cost is 0 if either index is `_NO_FIX`.
        """
        window = self.window
        track_index = window.track_index[end_index]
        step_s = np.maximum(
            window.clock_time[end_index] - window.clock_time[start_index] + added_s, 0
        )
        step_m = self.space.distance(self.points[start_index], self.points[end_index])
        speed_ratio = np.maximum(step_m - _POSITION_NOISE_M, 0) / (
            self.speed_mps[track_index] * step_s + _POSITION_NOISE_M
        )
        cost = (
            np.log1p(speed_ratio**2)
            + np.log(np.maximum(speed_ratio, 1)) / self.log_speed_spread[track_index]
        )

        interval_s = self.interval_s[track_index]
        # The interval may change within the hour, so only the steps at its ends must match it.
        is_off_schedule = (
            self.has_schedule[track_index]
            & ~(window.is_repeated[start_index] & window.is_repeated[end_index])
            & (np.abs(step_s - interval_s) > np.minimum(interval_s / 10, window.shift_s / 4))
        )
        cost += _OFF_SCHEDULE_COST * is_off_schedule
        cost += self.compute_duration_cost(step_s, track_index, _GAP_COST)
        return np.where((start_index == _NO_FIX) | (end_index == _NO_FIX), 0, cost)

    def compute_duration_cost(
        self, step_s: FloatArray, track_index: IndexArray, max_gap_cost: float
    ) -> FloatArray:
        """Return the cost of gaps. A small convex term spreads a stationary object's fixes evenly."""
        min_gap_s = np.maximum(_MIN_GAP_INTERVALS * self.interval_s[track_index], _MIN_GAP_S)
        gap_cost = max_gap_cost * np.clip(step_s / min_gap_s - 1, 0, 1)
        return gap_cost + _UNEVEN_SPACING_COST * np.minimum(step_s / self.window.shift_s, 2) ** 2


def label_by_position(window: TransitionWindow, points: PointArray, space: Space) -> IndexArray:
    """Return `EARLIER`, `LATER` or `UNRESOLVED` for each row of `window`, from its `points`.

    The result does not depend on the order of the rows.
    """
    track_index = np.unique(window.track_index, return_inverse=True)[1]
    # Tracks with the most repeated fixes come first, so those still being searched are a prefix.
    fix_counts = np.bincount(track_index[window.is_repeated])
    track_index = np.argsort(np.argsort(-fix_counts, kind="stable"))[track_index]
    order = np.lexsort((*points.T, window.clock_time, track_index))
    window = replace(window, track_index=track_index).select_rows(order)
    model = _MotionModel(window, points[order], space)
    labels, is_uncertain = _run_viterbi_search(model)
    # Either label is harmless for a fix of a stationary object.
    labels[is_uncertain & ~_mark_stationary_fixes(model, labels)] = UNRESOLVED
    return labels[np.argsort(order)]


def _run_viterbi_search(model: _MotionModel) -> tuple[IndexArray, BoolArray]:
    """Return the label of each fix on the best path, and whether a path of similar cost disagrees."""
    window = model.window
    clock_time = window.clock_time
    # For each track: its repeated fixes, and the context fixes just before and after them.
    fix_counts = np.bincount(window.track_index[window.is_repeated])
    first_fix_index = np.flatnonzero(window.is_repeated)[compute_offsets(fix_counts)[:-1]]
    stop_fix_index = first_fix_index + fix_counts
    track_offsets = compute_offsets(np.bincount(window.track_index))
    before_index = np.where(first_fix_index > track_offsets[:-1], first_fix_index - 1, _NO_FIX)
    after_index = np.where(stop_fix_index < track_offsets[1:], stop_fix_index, _NO_FIX)
    # For each rank: the number of tracks that have a repeated fix of that rank.
    active_counts = np.searchsorted(-fix_counts, -np.arange(fix_counts[0])).tolist()

    # Shape (n_tracks, n_states): the cost of the best path to the state, the last fix of each of its
    # two chains, and the first fix of its later chain.
    is_later = _STATE_LABEL == LATER
    last_earlier_index = np.where(is_later, before_index[:, None], first_fix_index[:, None])
    last_later_index = np.where(is_later, first_fix_index[:, None], _NO_FIX)
    first_later_index = last_later_index.copy()
    path_cost = np.where(
        is_later, 0, model.compute_step_cost(before_index[:, None], first_fix_index[:, None])
    )
    path_cost[:, _STATE_RUN_INDEX < _MAX_RUN_LENGTH] = np.inf
    predecessor_state = np.zeros((len(window.track_index), len(_STATE_LABEL)), dtype=np.int8)
    for rank, active_count in enumerate(active_counts[1:], 1):
        discard_progress(0)  # Checks for cancellation.
        active = slice(active_count)
        fix_index = first_fix_index[active, None] + rank
        track_index = np.arange(active_count)[:, None]
        chain_end_index = np.stack([last_earlier_index[active], last_later_index[active]], axis=1)
        step_cost = model.compute_step_cost(chain_end_index, fix_index[:, None])
        candidate_cost = (path_cost[active, None] + step_cost)[:, _STATE_LABEL] + _TRANSITION_COST

        # Paths are compared with the gaps that they have accrued, but that their cost does not yet
        # include: since the last fix of the other chain, and before the first fix of the later chain.
        other_end_index = chain_end_index[:, ::-1]
        idle_s = clock_time[fix_index[:, None]] - clock_time[other_end_index]
        idle_s[other_end_index == _NO_FIX] = 0
        later_start_index = np.where(
            first_later_index[active] == _NO_FIX, fix_index, first_later_index[active]
        )
        delay_s = clock_time[later_start_index] - clock_time[first_fix_index[active, None]]
        accrued_cost = model.compute_duration_cost(idle_s, track_index[:, None], _ACCRUED_GAP_COST)
        delay_cost = model.compute_duration_cost(delay_s, track_index, _ACCRUED_GAP_COST)
        accrued_cost += delay_cost[:, None]

        best_state = (candidate_cost + accrued_cost[:, _STATE_LABEL]).argmin(axis=2)
        predecessor_state[fix_index[:, 0]] = best_state
        path_cost[active] = np.take_along_axis(candidate_cost, best_state[..., None], 2)[..., 0]
        best_paths = track_index, best_state
        last_earlier_index[active] = np.where(is_later, last_earlier_index[best_paths], fix_index)
        last_later_index[active] = np.where(is_later, fix_index, last_later_index[best_paths])
        chain_start_index = first_later_index[best_paths]
        first_later_index[active] = np.where(
            is_later & (chain_start_index == _NO_FIX), fix_index, chain_start_index
        )
    # Add the step across the clock reset, and the step to the context after the hour.
    post_reset_index = np.where(
        first_later_index == _NO_FIX, after_index[:, None], first_later_index
    )
    path_cost += model.compute_step_cost(last_earlier_index, post_reset_index, window.shift_s)
    path_cost += model.compute_step_cost(last_later_index, after_index[:, None])

    # Backtrack from every final state. Column 0 is the best path.
    state = np.argsort(path_cost, axis=1, kind="stable")
    has_similar_cost = (
        np.sort(path_cost, axis=1) < path_cost.min(axis=1, keepdims=True) + _MIN_COST_MARGIN
    )
    path_labels = np.zeros(predecessor_state.shape, dtype=np.int8)
    for rank, active_count in reversed(list(enumerate(active_counts))):
        active = slice(active_count)
        fix_index = first_fix_index[active] + rank
        path_labels[fix_index] = _STATE_LABEL[state[active]]
        state[active] = predecessor_state[fix_index[:, None], state[active]]
    is_conflicting = (path_labels != path_labels[:, :1]) & has_similar_cost[window.track_index]
    return np.where(window.is_after, LATER, path_labels[:, 0]), is_conflicting.any(axis=1)


def _mark_stationary_fixes(model: _MotionModel, labels: IndexArray) -> BoolArray:
    """Return, for each fix, whether its track is also at its position at the time of the other label."""
    window = model.window
    space = model.space
    track_count = len(model.speed_mps)
    # Each track is shifted to its own range of one time axis, so one interpolation serves all.
    track_span_s = np.ptp(window.clock_time) + 3 * window.shift_s
    shifted_time = window.clock_time - window.clock_time.min() + track_span_s * window.track_index
    labeled_time = shifted_time + window.shift_s * labels
    order = np.argsort(labeled_time, kind="stable")
    sorted_time = labeled_time[order]
    sorted_points = model.points[order]
    sorted_track_index = window.track_index[order]
    alternative_time = shifted_time + window.shift_s * (1 - labels)
    alternative_points = np.column_stack(
        [np.interp(alternative_time, sorted_time, coordinate) for coordinate in sorted_points.T]
    )
    track_offsets = compute_offsets(np.bincount(sorted_track_index))
    track_start_time = sorted_time[track_offsets[:-1]]
    track_end_time = sorted_time[track_offsets[1:] - 1]
    is_within_track = (alternative_time >= track_start_time[window.track_index]) & (
        alternative_time <= track_end_time[window.track_index]
    )

    step_indices = np.flatnonzero(
        (np.diff(sorted_track_index) == 0) & window.is_repeated[order][1:]
    )
    step_m = space.distance(sorted_points[step_indices], sorted_points[step_indices + 1])
    step_track_index = sorted_track_index[step_indices]
    is_dense = np.bincount(step_track_index, minlength=track_count) >= _MIN_DENSE_FIX_COUNT
    median_step_m = compute_group_medians(step_m, step_track_index, track_count)
    noise_m = np.where(is_dense, _NOISE_PER_MEDIAN_STEP * median_step_m, 0)
    tolerance_m = np.maximum(noise_m, _POSITION_NOISE_M)[window.track_index]
    distance_m = space.distance(model.points, space.project_to_surface(alternative_points))
    return is_within_track & (distance_m <= tolerance_m)
