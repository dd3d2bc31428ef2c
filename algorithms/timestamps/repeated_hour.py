"""Resolution of wall-clock times that occur twice when daylight saving time ends.

Each such row is labeled as the earlier or the later occurrence. The label comes from the order of the
rows if that is conclusive, and otherwise from the positions; see `repeated_hour_paths`.

Wall-clock time is what a local clock shows, as seconds since 1970: Unix time plus the UTC offset. A
transition is one such change of the clocks, and its `TransitionWindow` holds the rows in the
repeated hour and the unambiguous context rows around it. There, `clock_time` is Unix time as if the
clocks had not been set back, and `shift_s` is how far they were. The labels are `EARLIER` (0),
`LATER` (1) and `UNRESOLVED` (-1). A step is the time between two consecutive rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..arrays.operations import enumerate_within_runs, factorize, find_run_offsets
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..geometry.geodesy import EARTH, Space
from .parsing import ParsedTimes, RepeatedTimes
from .repeated_hour_paths import EARLIER, LATER, UNRESOLVED, TransitionWindow, label_by_position
from .time_zones import DAY_S

_MAX_CONTEXT_S = 7 * DAY_S
"""Unambiguous rows serve as context only within this time of the repeated hour."""
_CONTEXT_ROW_COUNT = 12
"""The number of a track's unambiguous rows that are used on each side of the repeated hour."""
_MAX_JITTER_S = 60
"""A row may precede the previous row by this much in a file that is in chronological order."""
_MIN_ORDERED_ROW_COUNT = 5
"""The order of fewer rows is no evidence."""
_MAX_RESET_GAP_RATIO = 3
"""The time elapsed across a conclusive clock reset is at most this many times the longest other step."""


@dataclass(frozen=True)
class _RowOrderLabels:
    """The labels that the order of the rows implies."""

    labels: IndexArray
    """Shape (n_rows,): `EARLIER`, `LATER` or `UNRESOLVED`."""
    is_conclusive: BoolArray
    """Shape (n_rows,): false where a delayed row, or sorting by clock time, could give the same order."""


def resolve_repeated_hours(
    times: ParsedTimes,
    track_index: IndexArray,
    positions: tuple[FloatArray, FloatArray] | None = None,
    space: Space = EARTH,
) -> ParsedTimes:
    """Return `times` with a Unix time for each repeated wall-clock time that the data determines.

    Parameters
    ----------
    times : ParsedTimes
        The parsed column, in the row order of the input.
    track_index : array of shape (n_rows,)
        The track of each row. Rows with a negative index are ignored.
    positions : tuple of two arrays of shape (n_rows,), optional
        The x and y coordinates. Without them, only the row order is used.
    space : Space, default EARTH
        The surface that `positions` refer to.
    """
    repeated = times.repeated
    if repeated is None:
        return times
    unix_time = times.unix_time.copy()
    is_ambiguous = times.is_ambiguous.copy()
    for transition in _split_by_transition(
        repeated.select_rows(track_index[repeated.row_index] >= 0)
    ):
        window = _select_window(times.unix_time, transition, track_index)
        labels = _label_window(window, positions, space)
        is_resolved = window.is_repeated & (labels != UNRESOLVED)
        row_indices = window.row_index[is_resolved]
        unix_time[row_indices] = (window.clock_time + window.shift_s * labels)[is_resolved]
        is_ambiguous[row_indices] = False
    unresolved = repeated.select_rows(is_ambiguous[repeated.row_index])
    return ParsedTimes(unix_time, is_ambiguous, unresolved if len(unresolved.row_index) else None)


def resolve_repeated_intervals(times: ParsedTimes, object_index: IndexArray) -> ParsedTimes:
    """Resolve the repeated start and end times of intervals by their row order.

    `times` has all starts followed by all ends. `object_index` has shape (n_intervals,).
    """
    repeated = times.repeated
    if repeated is None:
        return times
    interval_count = len(object_index)
    # Interleaving the starts and the ends puts them in chronological order.
    order = np.arange(2 * interval_count).reshape(2, -1).T.ravel()
    inverse_order = np.argsort(order)
    interleaved = ParsedTimes(
        times.unix_time[order],
        times.is_ambiguous[order],
        replace(repeated, row_index=inverse_order[repeated.row_index]),
    )
    resolved = resolve_repeated_hours(interleaved, np.repeat(object_index, 2))
    unix_time = resolved.unix_time[inverse_order]
    is_ambiguous = resolved.is_ambiguous[inverse_order]

    # An interval that ends at an earlier clock time than it starts spans the transition.
    candidate_times = np.full((2, 2 * interval_count), np.nan)
    candidate_times[:, repeated.row_index] = repeated.earlier_time, repeated.later_time
    (earlier_start, earlier_end), (_, later_end) = candidate_times.reshape(2, 2, -1)
    spans_transition = np.tile((earlier_end < earlier_start) & (earlier_start < later_end), 2)
    unix_time[spans_transition] = np.append(earlier_start, later_end)[spans_transition]
    return ParsedTimes(unix_time, is_ambiguous & ~spans_transition)


def _split_by_transition(repeated: RepeatedTimes) -> list[RepeatedTimes]:
    """Split `repeated` into one group, sorted by time, for each daylight saving transition."""
    order = np.argsort(repeated.earlier_time, kind="stable")
    group_starts = np.flatnonzero(np.diff(repeated.earlier_time[order]) > DAY_S) + 1
    return [
        repeated.select_rows(indices) for indices in np.split(order, group_starts) if len(indices)
    ]


def _select_window(
    unix_time: FloatArray, transition: RepeatedTimes, track_index: IndexArray
) -> TransitionWindow:
    """Return the rows of `transition` and the nearest unambiguous rows of its tracks, in row order."""
    start_time = transition.earlier_time[0]
    shift_s = np.round(transition.later_time[0] - transition.earlier_time[0])
    context_indices = np.flatnonzero(np.abs(unix_time - start_time) < _MAX_CONTEXT_S)
    context_indices = context_indices[
        np.isin(track_index[context_indices], track_index[transition.row_index])
    ]
    # A row with an explicit UTC offset can lie within the repeated hour. It is not used as context.
    context_time = unix_time[context_indices]
    is_outside = (context_time > transition.later_time.max()) | (context_time < start_time)
    context_indices = context_indices[is_outside]
    context_time = context_time[is_outside]
    track_side_key = 2 * track_index[context_indices] + (context_time > start_time)
    proximity_order = np.lexsort((np.abs(context_time - start_time), track_side_key))
    is_nearest = enumerate_within_runs(track_side_key[proximity_order]) < _CONTEXT_ROW_COUNT
    context_indices = context_indices[proximity_order[is_nearest]]

    row_index = np.concatenate([transition.row_index, context_indices])
    is_after = unix_time[row_index] > start_time
    clock_time = (
        np.concatenate([transition.earlier_time, unix_time[context_indices]]) - shift_s * is_after
    )
    is_repeated = np.arange(len(row_index)) < len(transition.row_index)
    window_track_index = factorize(track_index[row_index])[1]
    window = TransitionWindow(
        row_index, window_track_index, clock_time, is_repeated, is_after, shift_s
    )
    return window.select_rows(np.argsort(row_index))


def _label_window(
    window: TransitionWindow, positions: tuple[FloatArray, FloatArray] | None, space: Space
) -> IndexArray:
    """Label each row by conclusive row order, else by position, else by any consistent row order."""
    track_order = _label_by_row_order(window, window.track_index)
    file_order = _label_by_row_order(window, np.zeros_like(window.track_index))
    labels = np.select(
        [track_order.is_conclusive, file_order.is_conclusive],
        [track_order.labels, file_order.labels],
        UNRESOLVED,
    )
    is_unresolved = labels == UNRESOLVED
    if positions is not None and is_unresolved.any():
        x, y = (coordinate[window.row_index[is_unresolved]] for coordinate in positions)
        labels[is_unresolved] = label_by_position(
            window.select_rows(is_unresolved), space.embed(x, y), space
        )
    has_unresolved_rows = (
        np.bincount(window.track_index, window.is_repeated & (labels == UNRESOLVED)) > 0
    )
    uses_track_order = has_unresolved_rows[window.track_index] & (track_order.labels != UNRESOLVED)
    return np.where(uses_track_order, track_order.labels, labels)


def _label_by_row_order(window: TransitionWindow, group_index: IndexArray) -> _RowOrderLabels:
    """Label the groups whose rows are in ascending or descending time order, apart from one reset.

    A reset is the step at which the clock is set back. The rows from there on are `LATER`.
    """
    labels = np.full(len(group_index), UNRESOLVED)
    is_conclusive = np.zeros(len(group_index), dtype=bool)
    forward_order = np.argsort(group_index, kind="stable")
    for order in (forward_order, forward_order[::-1]):
        offsets = find_run_offsets(group_index[order])
        group_starts = offsets[:-1]
        group_sizes = np.diff(offsets)
        is_repeated = window.is_repeated[order]
        step_s = np.diff(window.clock_time[order], prepend=np.nan)
        step_s[group_starts] = np.nan
        is_within_hour = is_repeated & np.roll(is_repeated, 1)

        is_backward = step_s < -_MAX_JITTER_S
        # With an hourly sampling interval, a clock time repeats and there is no backward step.
        has_backward_step = np.repeat(np.logical_or.reduceat(step_s < 0, group_starts), group_sizes)
        is_reset = np.where(has_backward_step, is_backward, is_within_hour & (step_s == 0))
        is_ordered = (
            (np.add.reduceat(is_reset, group_starts, dtype=np.int64) == 1)
            & np.logical_or.reduceat(is_reset & is_within_hour, group_starts)
            & np.logical_or.reduceat(~is_repeated, group_starts)
            & (group_sizes >= _MIN_ORDERED_ROW_COUNT)
        )
        is_forward_near_hour = (is_repeated | np.roll(is_repeated, 1)) & (step_s > 0)
        max_step_s = np.maximum.reduceat(np.where(is_forward_near_hour, step_s, 0), group_starts)
        reset_gap_s = np.add.reduceat(
            np.where(is_backward, step_s + window.shift_s, 0), group_starts
        )
        is_continuous = (reset_gap_s > 0) & (reset_gap_s <= _MAX_RESET_GAP_RATIO * max_step_s)

        reset_count = np.cumsum(is_reset)
        is_later = reset_count > np.repeat(reset_count[group_starts], group_sizes)
        is_labeled = np.repeat(is_ordered, group_sizes)
        labels[order[is_labeled]] = np.where(is_later, LATER, EARLIER)[is_labeled]
        is_conclusive[order[is_labeled]] = np.repeat(is_continuous, group_sizes)[is_labeled]
    return _RowOrderLabels(labels, is_conclusive)
