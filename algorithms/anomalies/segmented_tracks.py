"""Segmentation of tracks into the units that anomaly detection scores.

Each step between two fixes is travel, part of a stop, a gap or a jump. A leg is a maximal run of
travel steps. A scoring window is a trip together with its short stops; anomaly scores state how
often an event occurs per window.

A stop is a stay with a shorter minimum duration. The stay radius is the distance within which an
object counts as stationary. An object's timeout is the longest normal time between two of its
fixes, and a gap is a step that lasts longer. A trailing gap is the time since the last fix of a
track that ended while it was moving. A jump is a step that is too fast to be real. A
`PerObjectValue` is a setting with a separate value for each moving object.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.operations import mark_run_starts
from ..arrays.types import BoolArray, FloatArray, IndexArray, LabelArray, PointArray
from ..cleaning.jumps import mark_residual_jumps
from ..data.labels import format_label
from ..data.per_object import ObjectSetting, PerObjectValue
from ..data.tracks import Tracks
from ..progress import ProgressCallback, discard_progress
from ..sampling.defaults import broadcast_to_tracks, derive_per_object_value, get_object_defaults
from ..sampling.observation import (
    StepClass,
    classify_steps,
    compute_ordinary_step_limits_s,
    compute_routine_gap_limits_s,
)
from ..sampling.outages import Outages, find_outages
from ..segmentation.stays import StayRule, find_stays
from ..segmentation.trips import mark_stay_steps
from ..stats.quantiles import compute_group_medians, compute_group_quantiles
from ..timestamps.time_zones import DAY_S, HOUR_S

SCORING_WINDOW_BREAK_S = 6 * HOUR_S
"""A stop or a gap that is longer than this ends a scoring window."""
_MIN_STOP_SAMPLING_INTERVALS = 1.5
"""The minimum duration of a stop, in sampling intervals.

It is less than that of a stay, so that a grounded ship is detected within a few fixes.
"""
_MIN_STOP_DURATION_S = 300.0
"""The lower bound of that duration."""
_MAX_STOP_DURATION_RATIO = 8
"""Beyond this multiple of the minimum duration, a longer stop does not score higher."""
_ONGOING_STOP_DURATION_FACTOR = 5
"""A stop that has not ended is expected to last this many times its duration so far."""
_MAX_GAP_DURATION_RATIO = 12
"""Beyond this multiple of the minimum duration, a longer gap does not score higher."""
_MIN_DURATION_RATIO = 1e-3
"""The lower bound of that multiple, so that its logarithm is finite."""
_MAX_GAP_TRAVEL_TIME_RATIO = 4
"""A gap counts for at most this multiple of its travel time. The remainder is assumed stationary."""


@dataclass(frozen=True)
class Interruptions(ColumnarData):
    """Interruptions of travel of one type: either stops or gaps."""

    first_fix_index: IndexArray
    """Shape (n_rows,): the first fix of a stop, or the fix before a gap."""
    last_fix_index: IndexArray
    """Shape (n_rows,): the last fix of a stop, or the fix after a gap (before a trailing gap)."""
    point: PointArray
    """Shape (n_rows, 3): the middle fix of a stop or the fix before a gap, with scaled height."""
    duration_s: FloatArray
    """Shape (n_rows,): the duration, so far if the interruption has not ended."""
    scored_duration_s: FloatArray
    """Shape (n_rows,): the duration that is compared: bounded, and only as far as it is evident.

    It excludes a gap's time at rest, and the time in a stop during which the object may have left.
    """
    min_duration_s: FloatArray
    """Shape (n_rows,): the shortest duration that counts as such an interruption for its object."""
    radius_m: FloatArray
    """Shape (n_rows,): the stay radius of its object."""
    is_ongoing: BoolArray
    """Shape (n_rows,): whether it reaches the last fix of an object that is still reporting."""

    @property
    def log_unscored_ratio(self) -> FloatArray:
        """The log of `duration_s` over `scored_duration_s`, or 0 if that is negative."""
        return np.log(np.maximum(self.duration_s / self.scored_duration_s, 1))


@dataclass(frozen=True, eq=False)
class SegmentedTracks:
    """Tracks whose steps are classified as travel, stops, gaps and jumps."""

    tracks: Tracks
    """The tracks, to which all fix indices refer."""
    scaled_points: PointArray
    """Shape (n_fixes, 3): the position of each fix, with its height multiplied by `height_scale`."""
    height_scale: float
    """The horizontal distance that is equivalent to one metre of height; 0 ignores heights."""
    is_travel: BoolArray
    """Shape (n_fixes,): whether the step to the next fix is travel."""
    is_jump: BoolArray
    """Shape (n_fixes,): whether the step to the next fix is impossibly fast."""
    is_path_known: BoolArray
    """Shape (n_fixes,): whether the step to the next fix is travel or part of a stop."""
    stops: Interruptions
    """The stationary periods."""
    gaps: Interruptions
    """The gaps outside stops that exceed their object's timeout, unless an outage explains them."""
    trailing_gaps: Interruptions
    """The ends of the tracks that were moving, and have timed out with no outage to explain it."""
    scoring_window_index: IndexArray
    """Shape (n_fixes,): each fix's window, which runs between long breaks and lasts at most a day."""
    scoring_window_cruise_speed_mps: FloatArray
    """Shape (n_windows,): each window's median speed, weighted equally by time and by distance."""

    @classmethod
    def from_tracks(
        cls,
        tracks: Tracks,
        current_time: float,
        height_scale: float = 0,
        progress: ProgressCallback = discard_progress,
        outages: Outages | None = None,
        max_gap_s: float | None = None,
    ) -> SegmentedTracks:
        """Classify the steps of `tracks`.

        Parameters
        ----------
        tracks : Tracks
            The tracks, with timestamps.
        current_time : float
            The Unix time up to which trailing gaps are measured.
        height_scale : float, default 0
            The factor applied to heights in `scaled_points`.
        progress : callable, optional
            Called with the completed fraction, from 0 to 1.
        outages : Outages, optional
            The outages of the dataset that `tracks` are a shard of. By default those of `tracks`.
        max_gap_s : float, optional
            The duration above which a step outside stops is a gap. By default the observation model decides.

        Returns
        -------
        SegmentedTracks
        """
        points = tracks.points
        if height_scale:
            points = points + height_scale * (tracks.with_elevated_points().points - points)
        stop_rule = _derive_stop_rule(tracks)
        stays = find_stays(tracks, stop_rule, progress)
        max_ordinary_step_s = compute_ordinary_step_limits_s(tracks)
        timeout_s = np.maximum(max_ordinary_step_s, compute_routine_gap_limits_s(tracks))
        is_unobserved = classify_steps(tracks) > StepClass.STATIONARY_GAP
        is_gap = is_unobserved
        if max_gap_s is not None:
            # The limit must be finite, because `step_s` is infinite at the end of a track.
            max_ordinary_step_s = np.full(len(tracks), min(max_gap_s, np.finfo(float).max))
            timeout_s = max_ordinary_step_s
            is_gap = np.isfinite(tracks.step_s) & (tracks.step_s > max_gap_s)
        outages = find_outages(tracks) if outages is None else outages
        is_explained = outages.mark_explained_silences(tracks)
        radius_m = broadcast_to_tracks(stop_rule.radius, tracks)
        is_recently_observed = current_time - tracks.end_time <= timeout_s
        live_fix_indices = tracks.last_fix_index[is_recently_observed]

        def build_interruptions(
            first_fix_index: IndexArray,
            last_fix_index: IndexArray,
            duration_s: FloatArray,
            scored_duration_s: FloatArray,
            min_duration_by_track_s: FloatArray,
            max_duration_ratio: float,
        ) -> Interruptions:
            track_index = tracks.track[first_fix_index]
            min_duration_s = min_duration_by_track_s[track_index]
            return Interruptions(
                first_fix_index,
                last_fix_index,
                points[first_fix_index],
                duration_s,
                np.clip(scored_duration_s / min_duration_s, _MIN_DURATION_RATIO, max_duration_ratio)
                * min_duration_s,
                min_duration_s,
                radius_m[track_index],
                np.isin(last_fix_index, live_fix_indices),
            )

        is_stationary = mark_stay_steps(tracks, stays)
        is_gap = is_gap & ~is_stationary
        is_jump = mark_residual_jumps(tracks)
        # A longer step is observed if the device changed its rate, but does not show the speed.
        is_travel = (tracks.step_s <= max_ordinary_step_s[tracks.track]) & ~is_stationary & ~is_jump

        stop_duration_s = tracks.time[stays.last] - tracks.time[stays.first]
        # During a gap that is not known to be stationary, the object may have left and returned.
        unobserved_index = np.flatnonzero(is_stationary & is_unobserved)
        evident_duration_s = stop_duration_s - np.bincount(
            stays.first.searchsorted(unobserved_index, "right") - 1,
            tracks.step_s[unobserved_index],
            len(stop_duration_s),
        )
        is_ongoing = np.isin(stays.last, live_fix_indices)
        stops = build_interruptions(
            stays.first,
            stays.last,
            stop_duration_s,
            evident_duration_s * np.where(is_ongoing, _ONGOING_STOP_DURATION_FACTOR, 1),
            broadcast_to_tracks(stop_rule.duration, tracks),
            _MAX_STOP_DURATION_RATIO,
        )
        stops.point[:] = points[(stays.first + stays.last) // 2]

        break_fix_indices = np.append(
            stays.last[stop_duration_s > SCORING_WINDOW_BREAK_S],
            np.flatnonzero(tracks.step_s > SCORING_WINDOW_BREAK_S) + 1,
        )
        window_index = _assign_scoring_windows(tracks, break_fix_indices)
        cruise_speed_mps = _compute_cruise_speeds_mps(tracks, is_travel, window_index)

        gap_index = np.flatnonzero(
            is_gap & ~is_explained & (tracks.step_s > timeout_s[tracks.track])
        )
        gap_distance_m = tracks.step_m[gap_index] - radius_m[tracks.track[gap_index]]
        travel_time_s = gap_distance_m / cruise_speed_mps[window_index[gap_index]]
        gaps = build_interruptions(
            gap_index,
            gap_index + 1,
            tracks.step_s[gap_index],
            np.minimum(tracks.step_s[gap_index], _MAX_GAP_TRAVEL_TIME_RATIO * travel_time_s),
            timeout_s,
            _MAX_GAP_DURATION_RATIO,
        )

        end_index = tracks.last_fix_index[~is_recently_observed]
        end_index = end_index[is_travel[end_index - 1] & ~is_explained[end_index]]
        trailing_s = current_time - tracks.time[end_index]
        trailing_gaps = build_interruptions(
            end_index, end_index, trailing_s, trailing_s, timeout_s, max_duration_ratio=1
        )
        return cls(
            tracks,
            points,
            height_scale,
            is_travel,
            is_jump,
            is_travel | is_stationary,
            stops,
            gaps,
            trailing_gaps,
            window_index,
            cruise_speed_mps,
        )

    @cached_property
    def leg_fix_bounds(self) -> tuple[IndexArray, IndexArray]:
        """The indices of the first and of the last fix of each leg."""
        transitions = np.diff(self.is_travel.astype(np.int8), prepend=0)
        return np.flatnonzero(transitions > 0), np.flatnonzero(transitions < 0)

    @cached_property
    def scoring_window_length_m(self) -> FloatArray:
        """The total length of the travel steps in each scoring window."""
        return np.bincount(self.scoring_window_index, self.tracks.step_m * self.is_travel)

    @cached_property
    def scoring_window_starts(self) -> IndexArray:
        """The index of the first fix of each scoring window."""
        return np.flatnonzero(mark_run_starts(self.scoring_window_index))

    @cached_property
    def scoring_window_kinds(self) -> LabelArray:
        """The kind of each window's object, such as a vessel type; an empty string if unknown."""
        tracks = self.tracks
        kind_by_track = [
            tracks.kinds.get(format_label(object_id), "")
            for object_id in tracks.object_ids.tolist()
        ]
        return np.array(kind_by_track, dtype=object)[tracks.track[self.scoring_window_starts]]

    def get_route_codes(self, fix_index: IndexArray) -> FloatArray:
        """Return `Tracks.route_code` at `fix_index`, or NaN if the tracks have no routes."""
        route_code = self.tracks.route_code
        return np.full(len(fix_index), np.nan) if route_code is None else route_code[fix_index]


def _derive_stop_rule(tracks: Tracks) -> StayRule:
    """Return a stay rule with each object's default radius, but with a shorter minimum duration."""
    min_duration_s = np.maximum(
        _MIN_STOP_SAMPLING_INTERVALS * get_object_defaults(tracks).interval_s, _MIN_STOP_DURATION_S
    )
    duration = PerObjectValue.from_values(
        ObjectSetting.STAY_DURATION, tracks.unique_object_ids, min_duration_s, _MIN_STOP_DURATION_S
    )
    radius = derive_per_object_value(tracks, ObjectSetting.STAY_RADIUS)
    return StayRule(radius, duration).resolve_defaults(tracks)


def _assign_scoring_windows(tracks: Tracks, break_fix_indices: IndexArray) -> IndexArray:
    """Return the scoring window of each fix.

    A window starts with each track, at each of `break_fix_indices` unless the tracks have trip
    ids, and every 24 hours after such a start.
    """
    # The extra element absorbs a break after the last fix.
    is_start = np.zeros(tracks.n_fixes + 1, dtype=bool)
    if tracks.trip_ids is None:
        is_start[break_fix_indices] = True
    is_start[tracks.first_fix_index] = True
    is_start = is_start[:-1]
    trip_index = np.cumsum(is_start) - 1
    elapsed_days = (tracks.time - tracks.time[is_start][trip_index]) // DAY_S
    return np.cumsum(mark_run_starts(trip_index, elapsed_days)) - 1


def _compute_cruise_speeds_mps(
    tracks: Tracks, is_travel: BoolArray, window_index: IndexArray
) -> FloatArray:
    """Return the median speed of the travel steps in each window. `window_index` is per fix."""
    object_index = tracks.fix_object_index[mark_run_starts(window_index)]
    step_s = tracks.step_s[is_travel]
    step_m = tracks.step_m[is_travel]
    speed_mps = compute_group_quantiles(
        step_m / step_s, np.sqrt(step_m * step_s), window_index[is_travel], len(object_index), 0.5
    )
    # A window without travel gets the median of its object, so that its scores do not depend on
    # which other objects are scored.
    has_travel = speed_mps > 0
    object_speed_mps = compute_group_medians(
        speed_mps[has_travel], object_index[has_travel], len(tracks.unique_object_ids)
    )
    return np.where(has_travel, speed_mps, np.nan_to_num(object_speed_mps, nan=1)[object_index])
