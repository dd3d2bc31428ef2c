"""The stops of which port calls consist: periods at a berth, at anchor, or elsewhere in the port.

A stay is a period in which an object is stationary. A stop is a stay that belongs to a call, the part
of one that is spent at one berth, or all stays on one anchor. A step is the move from one fix to the
next, and has the index of its first fix. A gap is a step that is unusually long for its object.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import (
    INVERSE_GOLDEN_RATIO,
    compute_group_index,
    compute_offsets,
    concatenate_ranges,
    divide_or_fill,
    find_run_offsets,
    mark_run_starts,
    norm,
)
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..data.tracks import Tracks
from ..data.zones import Zones
from ..geometry.geodesy import is_on_earth
from ..progress import discard_progress
from ..sampling.defaults import broadcast_to_tracks
from ..sampling.object_statistics import get_motion_statistics
from ..sampling.observation import StepClass, classify_steps
from ..segmentation.stays import StayRule, Stays
from ..segmentation.zone_crossings import locate_fixes_in_zones
from ..timestamps.time_zones import DAY_S, HOUR_S
from .naming import locate_points_in_zones

MAX_GAP_BESIDE_STOP_S = DAY_S
"""A longer gap just before or after a stay ends a call."""
_MIN_ANCHOR_DURATION_S = HOUR_S
"""Without anchorage polygons, a shorter stop is not recognized as anchoring."""
_MAX_SWING_DIAMETER_M = 1000.0
"""The diameter of the circle in which a large ship swings: twice its length and its anchor cable."""
_MIN_ANCHOR_SPREAD_M = 7.0
"""The median distance from its center that a stay at anchor has. A moored ship moves less."""
_SPREAD_SAMPLE_FRACTIONS = np.arange(1, 26) * INVERSE_GOLDEN_RATIO % 1
"""Where in a stay that distance is sampled. Evenly spaced samples could alias with the tide."""
_MAX_SHIP_SPEED_MPS = 14.0
"""A faster object (over 27 knots) is not recognized as anchoring: it may be a truck in a yard."""


class PortLayout(NamedTuple):
    """The user's polygons. Each is None if it was not supplied."""

    berths: Zones | None
    anchorages: Zones | None
    area: Zones | None


@dataclass(frozen=True)
class Stops(ColumnarData):
    """Stops, sorted by track and time. Each array has one element, or one point, for each stop."""

    first_fix_index: IndexArray
    last_fix_index: IndexArray
    center: PointArray
    """The Cartesian position, in meters."""
    berth: LabelArray
    """The name of the berth, or None if the stop is not at one."""
    is_waiting: BoolArray
    """Whether the stop is at anchor, or in a queue."""
    is_in_area: BoolArray
    """Whether the stop is inside the port area."""


def find_stops(
    tracks: Tracks, stays: Stays, rule: StayRule, place_ids: LabelArray | None, layout: PortLayout
) -> Stops:
    """Classify `stays`, which were found with `rule`, and return those that can be part of a call.

    `place_ids` has the detected place of each stay. It names the berth if `layout` has no berths.
    """
    center, _ = stays.compute_median_centers_and_radii(tracks)

    def locate_stays(zones: Zones | None) -> IndexArray:
        if zones is None:
            return np.full(len(stays), -1)
        return locate_points_in_zones(center, zones, tracks.space)

    is_in_area = locate_stays(layout.area) >= 0
    berth_index = locate_stays(layout.berths)
    if layout.anchorages is not None:
        may_be_anchored = locate_stays(layout.anchorages) >= 0
    else:
        may_be_anchored = _mark_swinging_stays(tracks, stays)
    is_joined = _mark_stays_on_same_anchor(
        tracks, stays, center, may_be_anchored & (berth_index < 0)
    )
    last_fix_index = stays.last[np.roll(~is_joined, -1)][np.cumsum(~is_joined) - 1]
    is_waiting = may_be_anchored
    if layout.anchorages is None:
        duration_s = tracks.time[last_fix_index] - tracks.time[stays.first]
        is_waiting = may_be_anchored & (duration_s >= _MIN_ANCHOR_DURATION_S)
        if layout.berths is not None:
            is_waiting |= is_in_area
    if layout.berths is None:
        is_at_berth = ~is_waiting & (is_in_area | (layout.area is None))
        berth = np.where(is_at_berth, np.asarray(place_ids, dtype=object), np.array(None))
    else:
        is_at_berth = berth_index >= 0
        berth = np.append(layout.berths.names.astype(object), [None])[berth_index]
    stops = Stops(stays.first, last_fix_index, center, berth, is_waiting & ~is_at_berth, is_in_area)
    is_stop = (is_at_berth | is_waiting | is_in_area) & ~is_joined
    stops = stops.select_rows(is_stop)
    if layout.berths is None:
        return stops
    return _split_at_berth_changes(tracks, stops, berth_index[is_stop], layout.berths, rule)


def _mark_swinging_stays(tracks: Tracks, stays: Stays) -> BoolArray:
    """Return whether each stay looks like a ship that swings at anchor."""
    is_swinging = _mark_ship_stays(tracks, stays)
    sample_offsets = np.outer((stays.last - stays.first + 1)[is_swinging], _SPREAD_SAMPLE_FRACTIONS)
    samples = tracks.points[stays.first[is_swinging, None] + sample_offsets.astype(np.int64)]
    distance_m = norm(samples - np.median(samples, axis=1, keepdims=True))
    is_swinging[is_swinging] = np.median(distance_m, axis=1) >= _MIN_ANCHOR_SPREAD_M
    return is_swinging


def _mark_ship_stays(tracks: Tracks, stays: Stays) -> BoolArray:
    """Return whether the object of each stay is slow enough to be a ship."""
    top_speed_mps = get_motion_statistics(tracks).top_speed_mps
    is_slow = top_speed_mps[tracks.find_track_index(stays.first)] <= _MAX_SHIP_SPEED_MPS
    return is_slow & is_on_earth(tracks.space)


def _mark_stays_on_same_anchor(
    tracks: Tracks, stays: Stays, center: PointArray, may_be_anchored: BoolArray
) -> BoolArray:
    """Return whether each stay continues the one before it, because the ship only swung in between.

    A change of wind or tide carries a ship around its anchor, which is farther than its stay radius.
    """
    may_be_anchored = may_be_anchored & _mark_ship_stays(tracks, stays)
    is_joined = (
        may_be_anchored
        & np.roll(may_be_anchored, 1)
        & ~mark_run_starts(tracks.find_track_index(stays.first))
    )
    rows = np.flatnonzero(is_joined)
    start_index = stays.last[rows - 1]
    stop_index = stays.first[rows] + 1
    fix_index = concatenate_ranges(start_index, stop_index)
    link_index = compute_group_index(compute_offsets(stop_index - start_index))
    is_interrupted = (
        norm(tracks.points[fix_index] - center[rows - 1][link_index]) > _MAX_SWING_DIAMETER_M
    ) | (
        (tracks.step_s[fix_index] > MAX_GAP_BESIDE_STOP_S)
        & (fix_index < stays.first[rows][link_index])
    )
    is_joined[rows[link_index[is_interrupted]]] = False
    return is_joined


def _split_at_berth_changes(
    tracks: Tracks, stops: Stops, berth_index: IndexArray, berths: Zones, rule: StayRule
) -> Stops:
    """Split each stop in which the object shifts to an adjacent berth, within its stay radius.

    `berth_index` is the berth at the center of each stop, or -1. A part lasts at least `rule.duration`.
    """
    track_index = tracks.find_track_index(stops.first_fix_index)
    min_duration_s = broadcast_to_tracks(rule.duration, tracks)[track_index]
    has_shift = np.zeros(len(stops), dtype=bool)
    for end_index, sign in ((stops.first_fix_index, 1), (stops.last_fix_index, -1)):
        probe_time = tracks.time[end_index] + sign * min_duration_s / 2
        probe_index = tracks.find_fix_at_or_before(track_index, probe_time)
        probe_berth_index = locate_fixes_in_zones(tracks, probe_index, berths, discard_progress)
        has_shift |= (
            (berth_index >= 0) & (probe_berth_index >= 0) & (probe_berth_index != berth_index)
        )
    if not has_shift.any():
        return stops

    start_index = stops.first_fix_index[has_shift]
    stop_index = stops.last_fix_index[has_shift] + 1
    fix_index = concatenate_ranges(start_index, stop_index)
    fix_row = np.flatnonzero(has_shift)[
        compute_group_index(compute_offsets(stop_index - start_index))
    ]
    fix_berth_index = locate_fixes_in_zones(tracks, fix_index, berths, discard_progress)
    run_offsets = find_run_offsets(fix_row, fix_berth_index)
    run_first = run_offsets[:-1]
    run_last = run_offsets[1:] - 1
    run_s = tracks.time[fix_index[run_last]] - tracks.time[fix_index[run_first]]
    is_long_run = (fix_berth_index[run_first] >= 0) & (run_s >= min_duration_s[fix_row[run_first]])
    run_first = run_first[is_long_run]
    run_last = run_last[is_long_run]
    # Consecutive long runs at one berth form a part.
    part_offsets = find_run_offsets(fix_row[run_first], fix_berth_index[run_first])
    part_first = run_first[part_offsets[:-1]]
    part_last = run_last[part_offsets[1:] - 1]
    part_row = fix_row[part_first]
    parts = stops.select_rows(part_row)
    is_first_part = mark_run_starts(part_row)
    parts = replace(
        parts,
        first_fix_index=np.where(is_first_part, parts.first_fix_index, fix_index[part_first]),
        last_fix_index=np.where(
            np.roll(is_first_part, -1), parts.last_fix_index, fix_index[part_last]
        ),
        center=tracks.points[fix_index[(part_first + part_last) // 2]],
        berth=berths.names.astype(object)[fix_berth_index[part_first]],
    )
    stops = stops.select_rows(~np.isin(np.arange(len(stops)), part_row)).concatenate_rows(parts)
    return stops.select_rows(np.argsort(stops.first_fix_index, kind="stable"))


def estimate_stop_bounds(
    tracks: Tracks, end_index: IndexArray, direction: int, is_stay_step: BoolArray
) -> FloatArray:
    """Return the Unix time at which each stop starts (`direction` -1) or ends (`direction` 1).

    That is the time of its fix `end_index`, unless a gap adjoins it, and the object is moving on the
    other side of the gap. It is then assumed to have covered the gap's distance at that speed.
    """
    gap_index = end_index - (direction < 0)
    outer_index = (gap_index + direction) % max(tracks.n_fixes, 1)
    step_classes = classify_steps(tracks)
    gap_s = tracks.step_s[gap_index]
    is_estimated = (
        (step_classes[gap_index] > StepClass.OBSERVED)
        & (gap_s <= MAX_GAP_BESIDE_STOP_S)
        & (step_classes[outer_index] == StepClass.OBSERVED)
        & ~is_stay_step[outer_index]
    )
    speed_mps = tracks.step_m[outer_index] / tracks.step_s[outer_index]
    travel_s = divide_or_fill(tracks.step_m[gap_index], speed_mps, np.inf)
    hidden_s = np.maximum(np.where(is_estimated, gap_s, 0) - travel_s, 0)
    return tracks.time[end_index] + direction * hidden_s
