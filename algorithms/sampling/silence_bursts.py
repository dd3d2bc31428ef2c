"""Bursts: times at which far more silences begin than just before, anywhere or in one grid cell.

A silence is a gap or the time after an object's last fix. Its *onset window* runs from the fix
before it to the time at which the next fix was due. The *members* of a burst are the silences whose
onset windows contain the time of the burst. Objects that park one by one, or that leave the coverage
area, fall silent at a steady rate, and cause no burst.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    INVERSE_GOLDEN_RATIO,
    argsort_stable,
    compute_offsets,
    concatenate_ranges,
    encode_composite_key,
    factorize,
    mark_run_starts,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, PointArray
from .silences import Silences

MIN_FEED_MEMBERS = 3
"""The fewest members of a burst in the whole feed. Two objects often stop together by chance."""
MIN_AREA_MEMBERS = 4
"""The same for a cell. It is higher, because there are many cells."""
_MAX_EVIDENCE_DEFICIT = 1
"""The evidence of a burst may be this much lower than the minimum number of members."""
_N_BACKGROUND_WINDOWS = 10
"""The background rate of silences is measured in this many onset windows before a burst."""
_MIN_RATE_RATIO = 4
"""A burst has this many times the silences of the previous window, and of the mean window."""
_DEPOT_STAY_RADII = 2
"""Objects that park together are within this many stay radii of their center."""
_MAX_GRID_LEVELS = 14
"""Each level halves the cell size. The last has cells of about 1 km if the data spans the Earth."""


@dataclass(frozen=True)
class SilenceBursts(ColumnarData):
    """Bursts of silences. Each array has one element, or one point, for each burst."""

    silence_index: IndexArray
    """The member that begins last. Its start is the time of the burst."""
    window_s: FloatArray
    """The geometric mean of the members' onset windows."""
    evidence: FloatArray
    """The number of members that would be as improbable if there were no background at all."""
    n_members: IndexArray
    """The number of members."""
    center: PointArray
    """The center of the bounding box of the members' positions."""
    radius_m: FloatArray
    """Half the diagonal of that box."""
    is_feed_wide: BoolArray
    """Whether the burst is one of the whole feed, and not of a cell."""


def find_silence_bursts(silences: Silences) -> SilenceBursts:
    """Return the bursts in `silences`: those in the whole feed, then the others by falling evidence.

    `silences` must be sorted by start. One event usually gives bursts in cells of several sizes.
    """
    feed_bursts, max_member_count = _scan_cells(silences, None)
    bursts_by_level = []
    if max_member_count >= MIN_AREA_MEMBERS:
        coordinates_m = np.ascontiguousarray(silences.start_point.T)
        coordinates_m = coordinates_m - coordinates_m.min(axis=1, keepdims=True)
        extent_m = max(float(coordinates_m.max()), 1.0)
        min_cell_size_m = 2 * compute_min_area_radii_m(silences).min()
        for level in range(_MAX_GRID_LEVELS):
            # Each grid has another offset, so that an area that one splits is whole in the next.
            cell_size_m = extent_m / 2**level
            cells = coordinates_m / cell_size_m + (level + 1) * INVERSE_GOLDEN_RATIO % 1
            cell_index = factorize(encode_composite_key(*cells.astype(np.int64)))[1]
            level_bursts, max_member_count = _scan_cells(silences, cell_index)
            bursts_by_level.append(level_bursts)
            if max_member_count < MIN_AREA_MEMBERS or cell_size_m < 2 * min_cell_size_m:
                break
    bursts = feed_bursts.concatenate_rows(*bursts_by_level)
    return bursts.select_rows(np.lexsort((-bursts.evidence, ~bursts.is_feed_wide)))


def compute_min_area_radii_m(silences: Silences) -> FloatArray:
    """Return, for each silence, the radius up to which its neighbors may be one depot or convoy.

    The objects of a depot or a convoy stop together without an outage. Their last fixes are spread
    over the distance that they travel in one onset window.
    """
    travel_m = silences.speed_mps * silences.onset_window_s
    return _DEPOT_STAY_RADII * silences.stay_radius_m + travel_m / 2


def _scan_cells(silences: Silences, cell_index: IndexArray | None) -> tuple[SilenceBursts, int]:
    """Return the bursts in the cells `cell_index`, or the feed if None, and the most members of any time."""
    time_s = silences.start_time - silences.start_time[:1]
    start_order: IndexArray = np.arange(len(time_s))
    min_member_count = MIN_FEED_MEMBERS
    if cell_index is not None:
        # The cells lie one after another on a single time axis, so that one search serves them all.
        padding_s = (_N_BACKGROUND_WINDOWS + 2) * silences.onset_window_s.max()
        time_s += cell_index * np.ceil(time_s[-1] + padding_s)
        start_order = argsort_stable(cell_index)
        min_member_count = MIN_AREA_MEMBERS
    start_s = time_s[start_order]
    onset_window_s = silences.onset_window_s[start_order]
    end_order = np.argsort(start_s + onset_window_s, kind="stable")
    end_s = (start_s + onset_window_s)[end_order]
    n_ended = end_s.searchsorted(start_s)
    n_members = np.arange(1, len(start_s) + 1) - n_ended
    max_member_count = int(n_members.max(initial=0))

    # Only a local maximum of the number of members can be the time of a burst.
    is_peak = (n_members >= min_member_count) & (n_members >= np.append(n_members[1:], 0))
    peak_index = np.flatnonzero(is_peak)
    n_members, n_ended, peak_s = n_members[peak_index], n_ended[peak_index], start_s[peak_index]
    log_window = np.log(onset_window_s)
    log_sum = np.cumsum(log_window)[peak_index]
    log_sum -= np.append(0, np.cumsum(log_window[end_order]))[n_ended]
    window_s = np.exp(log_sum / n_members)
    n_previous = n_ended - end_s.searchsorted(peak_s - window_s)
    n_background = n_ended - end_s.searchsorted(peak_s - _N_BACKGROUND_WINDOWS * window_s)
    evidence = _compute_evidence(n_members, n_background)
    background_rate = np.maximum(n_previous, n_background / _N_BACKGROUND_WINDOWS)
    is_burst = (n_members >= _MIN_RATE_RATIO * background_rate) & (
        evidence >= min_member_count - _MAX_EVIDENCE_DEFICIT
    )

    # Of the peaks that follow each other within a window, the one with most members remains.
    rows = np.flatnonzero(is_burst)
    group_index = np.cumsum(np.diff(peak_s[rows], prepend=-np.inf) > window_s[rows])
    order = np.lexsort((-n_members[rows], group_index))
    rows = rows[order[mark_run_starts(group_index[order])]]

    # The latest silences stand for the members, from which they differ only if their windows do.
    stop_index = peak_index[rows] + 1
    members = silences.select_rows(
        start_order[concatenate_ranges(stop_index - n_members[rows], stop_index)]
    )
    offsets = compute_offsets(n_members[rows])[:-1]
    min_corner = np.minimum.reduceat(members.start_point, offsets)
    max_corner = np.maximum.reduceat(members.start_point, offsets)
    bursts = SilenceBursts(
        silence_index=start_order[peak_index[rows]],
        window_s=window_s[rows],
        evidence=evidence[rows],
        n_members=n_members[rows],
        center=(min_corner + max_corner) / 2,
        radius_m=norm(max_corner - min_corner) / 2,
        is_feed_wide=np.full(len(rows), cell_index is None),
    )
    min_radius_m = np.minimum.reduceat(compute_min_area_radii_m(members), offsets)
    is_extensive = bursts.is_feed_wide | (bursts.radius_m > min_radius_m)
    return bursts.select_rows(is_extensive), max_member_count


def _compute_evidence(n_members: IndexArray, n_background: IndexArray) -> FloatArray:
    """Return `SilenceBursts.evidence`, which is `n_members` where `n_background` is 0.

    It is the log-likelihood ratio against a steady rate of silences, scaled to units of one member.
    """
    n_windows = _N_BACKGROUND_WINDOWS + 1
    steady_rate = (n_members + n_background) / n_windows
    background_rate = np.maximum(n_background, 1) / _N_BACKGROUND_WINDOWS
    log_ratio = n_members * np.log(n_members / steady_rate)
    log_ratio += n_background * np.log(background_rate / steady_rate)
    return np.round(log_ratio / np.log(n_windows), 6)
