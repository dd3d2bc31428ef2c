"""The evidence that an object did not move during a long step.

A step is the move from one fix to the next, and has the index of its first fix. An object's stay
radius and minimum stay duration are the thresholds of stay detection. Their quotient is the *stay
speed*: an object that is slower than this does not leave the radius within that duration.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..geometry.geodesy import is_on_earth
from ..timestamps.time_zones import DAY_S
from .defaults import get_object_defaults
from .object_statistics import get_valid_speeds_mps

_MAX_SLOW_STAY_SPEEDS = 3.5
"""An object has slowed below this multiple of its stay speed, which is half its slow travel speed."""
_SAME_SPOT_SLOW_SPEED_FACTOR = 2
"""Less slowing is needed as evidence if the object reappears within its stay radius."""
_MAX_DENSE_STEP_MEDIANS = 2
"""A step of at most this many median steps is short enough to show the speed at its end."""
_MAX_NEARBY_RADII = 4
"""The distance across a stationary gap, in stay radii. A receiver is inaccurate after a restart."""
_MIN_NEARBY_LIMIT_M = 100.0
"""On the Earth, the limit on that distance is at least this."""
_MIN_UNCONFIRMED_STAY_DURATIONS = 3
"""An object that is fast at both ends of a shorter gap may only have turned around."""
_MAX_UNCONFIRMED_GAP_S = DAY_S
"""After a longer gap, an object that is fast at both ends may have returned by routine."""


@dataclass(frozen=True)
class StayThresholds(ColumnarData):
    """The thresholds of a `StayRule`. Each array has one element for each track."""

    radius_m: FloatArray
    """The maximum distance from the first fix of a stay."""
    min_duration_s: FloatArray
    """The minimum duration of a stay."""
    max_stay_gap_s: FloatArray
    """The longest gap between fixes that a stay may contain."""

    @classmethod
    def from_defaults(cls, tracks: Tracks) -> StayThresholds:
        """Return the thresholds that are derived for the object of each track."""
        defaults = get_object_defaults(tracks)
        return cls(
            defaults.stay_radius_m, defaults.min_stay_duration_s, defaults.max_stay_gap_s
        ).select_rows(tracks.object_index)


def mark_stationary_gaps(
    tracks: Tracks, step_index: IndexArray, thresholds: StayThresholds
) -> BoolArray:
    """Return, for each gap in `step_index`, whether the object stayed where it was.

    It did if it slowed before the gap or resumes from rest, and reappears nearby. Without that
    evidence, it must reappear at the same spot, after more time than a turn takes.
    """
    limits = thresholds.select_rows(tracks.find_track_index(step_index))
    step_m = tracks.step_m[step_index]
    step_s = tracks.step_s[step_index]
    # The object may drift by one radius in each minimum duration, up to a limit.
    max_nearby_m = np.minimum(
        limits.radius_m * step_s / limits.min_duration_s,
        np.maximum(
            _MAX_NEARBY_RADII * limits.radius_m, _MIN_NEARBY_LIMIT_M * is_on_earth(tracks.space)
        ),
    )
    # The last fix before a stop can be a whole step short of it, and so can the first fix after it.
    same_spot_m = limits.radius_m + sum(
        tracks.step_m[adjacent_index] * _mark_dense_steps(tracks, adjacent_index)
        for adjacent_index in (step_index - 1, step_index + 1)
    )
    is_long_at_same_spot = (
        (step_m <= same_spot_m)
        & (step_s >= _MIN_UNCONFIRMED_STAY_DURATIONS * limits.min_duration_s)
        & (step_s <= _MAX_UNCONFIRMED_GAP_S)
    )
    if (reported_mps := get_valid_speeds_mps(tracks)) is not None:
        # A reported speed is that at the fix itself, so it rules out a stop just after the fix.
        slower_speed_mps = np.minimum(reported_mps[step_index], reported_mps[step_index + 1])
        is_long_at_same_spot &= ~(slower_speed_mps > _compute_max_slow_speed_mps(limits))
    has_rest = _mark_rests(tracks, step_index, limits, reported_mps)
    is_nearby = (step_m <= max_nearby_m) & (step_s <= limits.max_stay_gap_s)
    return is_nearby & (has_rest | is_long_at_same_spot)


def mark_gaps_with_rest(
    tracks: Tracks, step_index: IndexArray, thresholds: StayThresholds
) -> BoolArray:
    """Return, for each gap in `step_index`, whether the object slowed before it or resumes from rest.

    The speed at each end of the gap is the reported one, or else that of the adjacent step. A track
    that ends on both sides of the gap has no speed to contradict a rest.
    """
    limits = thresholds.select_rows(tracks.find_track_index(step_index))
    return _mark_rests(tracks, step_index, limits, get_valid_speeds_mps(tracks))


def _mark_rests(
    tracks: Tracks, step_index: IndexArray, limits: StayThresholds, reported_mps: FloatArray | None
) -> BoolArray:
    """Return `mark_gaps_with_rest`, given the `limits` of each gap and each fix's valid speed."""
    max_slow_speed_mps = _compute_max_slow_speed_mps(limits) * np.where(
        tracks.step_m[step_index] <= limits.radius_m, _SAME_SPOT_SLOW_SPEED_FACTOR, 1
    )
    has_rest = np.isinf(tracks.step_s[step_index - 1]) & np.isinf(tracks.step_s[step_index + 1])
    for fix_index, adjacent_index in ((step_index, step_index - 1), (step_index + 1,) * 2):
        adjacent_m = tracks.step_m[adjacent_index]
        adjacent_s = tracks.step_s[adjacent_index]
        # A long step that covers some distance may hide travel at any speed.
        shows_speed = _mark_dense_steps(tracks, adjacent_index) | (adjacent_m <= limits.radius_m)
        speed_mps = np.where(shows_speed & np.isfinite(adjacent_s), adjacent_m / adjacent_s, np.inf)
        if reported_mps is not None:
            speed_mps = np.fmin(speed_mps, reported_mps[fix_index])
        has_rest |= speed_mps <= max_slow_speed_mps
    return has_rest


def _compute_max_slow_speed_mps(thresholds: StayThresholds) -> FloatArray:
    """Return the speed below which an object has slowed, for each row of `thresholds`."""
    return _MAX_SLOW_STAY_SPEEDS * thresholds.radius_m / thresholds.min_duration_s


def _mark_dense_steps(tracks: Tracks, step_index: IndexArray) -> BoolArray:
    """Return whether each step in `step_index` is not much longer than its object's median step."""
    object_index = tracks.object_index[tracks.find_track_index(step_index)]
    median_step_s = get_object_defaults(tracks).median_step_s[object_index]
    return tracks.step_s[step_index] <= _MAX_DENSE_STEP_MEDIANS * median_step_s
