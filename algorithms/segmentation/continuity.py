"""`Continuity`: the observation model under a user's limits, and the timeout of a track.

A step is the move from one fix to the next. Arrays that describe steps have shape (n_fixes,), with
the value of each step at its first fix. A jump is a step that is faster than its object can move.

`Tracks.track` is the index of each fix's track.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data import settings
from ..data.per_object import FloatOrPerObject, ObjectSetting, PerObjectValue
from ..data.settings import DERIVED, Settings
from ..data.tracks import Tracks
from ..sampling.defaults import broadcast_to_fixes, broadcast_to_tracks, derive_per_object_value
from ..sampling.observation import (
    StepClass,
    attach_step_classes,
    classify_steps,
    compute_routine_gap_limits_s,
    find_steps_longer_than,
)
from ..sampling.uncertainty import estimate_gap_uncertainty_m


@dataclass(frozen=True)
class Continuity(Settings):
    """The limits within which positions are interpolated between consecutive fixes.

    A field that is None is derived for each object, as in the tools. `math.inf` means no limit.

    Parameters
    ----------
    max_gap : float or timedelta, optional
        The time between two fixes, in seconds, up to which positions are always interpolated. By
        default it is about ten sampling intervals, and at least 10 minutes.
    max_speed : float, optional
        The highest speed between two fixes, in m/s. By default it is about three times the object's
        top speed.
    infer_gaps : bool, optional
        Whether a gap that is longer than `max_gap` is interpolated too, if the object evidently
        stayed where it was or travelled straight on. By default it is, unless `max_gap` is set.

    Examples
    --------
    >>> from trackminer.algorithms import make_tracks
    >>> Continuity(max_gap=90).bridged(make_tracks(None, [0, 60, 600], [0] * 3, [9] * 3)).tolist()
    [True, False, False]
    """

    max_gap: FloatOrPerObject = settings.declare_duration()
    max_speed: FloatOrPerObject = settings.declare_number()
    infer_gaps: bool | None = settings.declare_flag(None)

    @classmethod
    def derive(cls, tracks: Tracks, max_gap: FloatOrPerObject | None = None) -> Continuity:
        """Return limits derived from `tracks`, except for `max_gap` (in seconds) if it is set."""
        return cls(max_gap or DERIVED).resolve_defaults(tracks)

    def resolve_defaults(self, tracks: Tracks) -> Continuity:
        """Return a copy in which each field that is None is derived from `tracks`."""
        max_gap_s = self.max_gap
        if max_gap_s is None:
            max_gap_s = derive_per_object_value(tracks, ObjectSetting.MAX_GAP)
        max_speed_mps = self.max_speed
        if max_speed_mps is None:
            max_speed_mps = derive_per_object_value(tracks, ObjectSetting.MAX_SPEED)
        infer_gaps = self.infer_gaps
        if infer_gaps is None:
            infer_gaps = isinstance(max_gap_s, PerObjectValue)
        return Continuity(max_gap_s, max_speed_mps, infer_gaps)

    def classify_steps(self, tracks: Tracks) -> IndexArray:
        """Return the `StepClass` of each step under these limits.

        A step within `max_gap` is never unknown. A jump is, and so is every longer step unless
        `infer_gaps` is true.
        """
        limits = self.resolve_defaults(tracks)
        step_classes = classify_steps(tracks).copy()
        is_within_max_gap = tracks.step_s <= broadcast_to_fixes(limits.max_gap, tracks)
        step_classes[is_within_max_gap & (step_classes == StepClass.UNKNOWN)] = (
            StepClass.ROUTINE_GAP
        )
        is_unknown = limits.mark_jumps(tracks)
        if not limits.infer_gaps:
            is_unknown |= ~is_within_max_gap & np.isfinite(tracks.step_s)
        step_classes[is_unknown] = StepClass.UNKNOWN
        return step_classes

    def bridged(self, tracks: Tracks, tolerance_m: FloatOrPerObject | None = None) -> BoolArray:
        """Return, for each fix, whether positions are interpolated in the step to the next.

        That is so for each step within `max_gap` that is not a jump. With `infer_gaps`, it is also
        so for each longer step that is observed or stationary, or in which the uncertainty of the
        position is at most `tolerance_m`. That is by default the object's stay radius.
        """
        limits = self.resolve_defaults(tracks)
        step_index = find_steps_longer_than(tracks, broadcast_to_tracks(limits.max_gap, tracks))
        is_bridged = np.isfinite(tracks.step_s)
        is_bridged[step_index] = False
        if limits.infer_gaps and len(step_index):
            if tolerance_m is None:
                tolerance_m = derive_per_object_value(tracks, ObjectSetting.STAY_RADIUS)
            step_classes = classify_steps(tracks)[step_index]
            is_certain = (
                estimate_gap_uncertainty_m(tracks, step_index)
                <= broadcast_to_tracks(tolerance_m, tracks)[tracks.find_track_index(step_index)]
            )
            is_bridged[step_index] = (step_classes <= StepClass.STATIONARY_GAP) | (
                is_certain & (step_classes != StepClass.UNKNOWN)
            )
        return is_bridged & ~limits.mark_jumps(tracks)

    def mark_jumps(self, tracks: Tracks) -> BoolArray:
        """Return, for each fix, whether the step to the next exceeds `max_speed`."""
        return tracks.step_m / tracks.step_s > broadcast_to_fixes(
            self.resolve_defaults(tracks).max_speed, tracks
        )

    def split_at_discontinuities(
        self, tracks: Tracks, tolerance_m: FloatOrPerObject | None = None
    ) -> Tracks:
        """Split `tracks` at each step that is not `bridged`. A part may consist of a single fix."""
        stop_index = np.flatnonzero(~self.bridged(tracks, tolerance_m)) + 1
        if self.resolve_defaults(tracks).infer_gaps:
            tracks = attach_step_classes(tracks)
        if len(stop_index) == len(tracks):
            return tracks
        return tracks.select_fix_ranges(np.append(0, stop_index[:-1]), stop_index)

    def select_since_last_jump(self, tracks: Tracks) -> Tracks:
        """Return the part of each track after its last jump, so that no jump is read as motion."""
        return select_since_last_split(tracks, np.flatnonzero(self.mark_jumps(tracks)) + 1)


def select_since_last_split(tracks: Tracks, split_fix_index: IndexArray) -> Tracks:
    """Return each track from its last fix in `split_fix_index`, or whole if it has none there."""
    start_index = tracks.first_fix_index.copy()
    np.maximum.at(start_index, tracks.track[split_fix_index], split_fix_index)
    return tracks.select_fix_ranges(start_index, tracks.last_fix_index + 1)


def compute_timeout_s(tracks: Tracks, max_gap_s: FloatOrPerObject) -> FloatArray:
    """Return, for each track, the time without a fix after which its object's state is unknown.

    It is `max_gap_s`. If that is derived for each object, it is at least the object's longest
    routine gap, such as the time between two passes of a satellite.
    """
    timeout_s = broadcast_to_tracks(max_gap_s, tracks)
    if isinstance(max_gap_s, PerObjectValue):
        return np.maximum(timeout_s, compute_routine_gap_limits_s(tracks))
    return timeout_s


def is_recently_observed(
    tracks: Tracks, current_time: FloatArray | float, max_gap_s: FloatOrPerObject
) -> BoolArray:
    """Return, for each track, whether its last fix is within `compute_timeout_s` of `current_time`."""
    return current_time - tracks.end_time <= compute_timeout_s(tracks, max_gap_s)
