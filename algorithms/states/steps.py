"""The steps that can have a movement state, and the assignment of states to fixes and steps.

A step is the move from one fix to the next, and has the index of its first fix. It is *known* if the
observation model has evidence of what the object did in it, or if it is regular. A *sequence* is a
maximal run of fixes that known steps connect. A stationary gap is a long step in which the object
stayed where it was.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays.operations import dot, mark_run_starts, norm
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..data.tracks import Tracks
from ..sampling.defaults import get_object_defaults
from ..sampling.object_statistics import get_motion_statistics
from ..sampling.observation import StepClass
from ..segmentation.continuity import Continuity

NO_STATE = -1
"""The state index of a fix or a step that has no state."""
_MAX_REGULAR_INTERVALS = 2.5
"""The longest regular step, in sampling intervals. For bursts, that interval is their spacing."""
_MIN_RETAINED_STEP_FRACTION = 0.75
"""Thinning retains each step of this fraction of its interval, so that timing jitter drops no fix."""


@dataclass(frozen=True)
class ClassifiedSteps:
    """Tracks with the classes of their steps. Arrays have shape (n_fixes,)."""

    tracks: Tracks
    """One track per object."""
    step_classes: IndexArray
    """The `StepClass` of each step."""
    is_known: BoolArray
    """Whether each step is known. It is false at the last fix of a track."""

    @classmethod
    def from_tracks(cls, tracks: Tracks, max_gap_s: float | None) -> ClassifiedSteps:
        """Classify the steps of `tracks`. If `max_gap_s` is set, it replaces the evidence on gaps."""
        step_classes = Continuity.derive(tracks, max_gap_s).classify_steps(tracks)
        last_known_class = StepClass.TRANSIT_GAP if max_gap_s is None else StepClass.ROUTINE_GAP
        is_known = (step_classes != StepClass.NONE) & (step_classes <= last_known_class)
        is_known |= mark_regular_steps(tracks, step_classes)
        return cls(tracks, step_classes, is_known)

    @cached_property
    def is_stationary_gap(self) -> BoolArray:
        """Whether each step is a stationary gap."""
        return self.step_classes == StepClass.STATIONARY_GAP

    @cached_property
    def has_known_step(self) -> BoolArray:
        """Shape (n_tracks,): whether each track has any known step."""
        return np.logical_or.reduceat(self.is_known, self.tracks.first_fix_index)

    def select_tracks(self, is_selected: BoolArray) -> ClassifiedSteps:
        """Return the tracks where `is_selected` is true, with their present classes."""
        is_selected_fix = is_selected[self.tracks.track]
        return ClassifiedSteps(
            self.tracks.select(is_selected),
            self.step_classes[is_selected_fix],
            self.is_known[is_selected_fix],
        )

    def thin_fixes(self, interval_s: float) -> IndexArray:
        """Return the ascending indices of about one fix in each `interval_s`.

        They include both ends of each sequence and of each stationary gap.
        """
        is_boundary = ~self.is_known | self.is_stationary_gap
        is_long = self.tracks.step_s >= _MIN_RETAINED_STEP_FRACTION * interval_s
        is_bin_start = mark_run_starts(np.floor(self.tracks.time / interval_s))
        return np.flatnonzero(is_bin_start | is_boundary | np.roll(is_boundary | is_long, 1))


@dataclass(frozen=True)
class StateAssignment:
    """The states of fixes and steps, as indices or `NO_STATE`. Arrays have shape (n_fixes,)."""

    fix_state_index: IndexArray
    """The state of each fix."""
    probability: FloatArray
    """The probability of each fix's state, or NaN if it has none."""
    step_state_index: IndexArray
    """The state of each step."""

    @classmethod
    def create_empty(cls, n_fixes: int) -> StateAssignment:
        """Return an assignment in which nothing has a state."""
        state_index = np.full(n_fixes, NO_STATE)
        return cls(state_index, np.full(n_fixes, np.nan), state_index)

    @classmethod
    def from_probabilities(
        cls,
        steps: ClassifiedSteps,
        fix_index: IndexArray,
        probabilities: FloatArray,
        has_state: BoolArray,
    ) -> StateAssignment:
        """Assign the most probable state of each thinned fix to all fixes before the next one.

        `fix_index` is a result of `thin_fixes`. `probabilities` has a row for each state, and a
        column for each thinned fix. A thinned fix gets no state where `has_state` is false.
        """
        fix_counts = np.diff(fix_index, append=steps.tracks.n_fixes)
        state_index = np.where(has_state, probabilities.argmax(axis=0), NO_STATE).repeat(fix_counts)
        probability = np.where(has_state, probabilities.max(axis=0), np.nan).repeat(fix_counts)
        return cls(state_index, probability, np.where(steps.is_known, state_index, NO_STATE))


def mark_regular_steps(tracks: Tracks, step_classes: IndexArray) -> BoolArray:
    """Return whether each step is observed, or is the regular pause between two bursts of fixes."""
    interval_s = get_object_defaults(tracks).interval_s[tracks.fix_object_index]
    is_regular = tracks.step_s <= _MAX_REGULAR_INTERVALS * interval_s
    return (step_classes == StepClass.OBSERVED) | (is_regular & (step_classes != StepClass.UNKNOWN))


def measure_thinned_steps_m(tracks: Tracks, fix_index: IndexArray) -> FloatArray:
    """Return the distance from each of the thinned fixes `fix_index` to the next.

    It is at least half of the farthest excursion between the two, beyond position noise, so that a
    round trip is not taken for a rest.
    """
    points = tracks.points.take(fix_index, axis=0)
    length_m = tracks.space.distance(points, np.roll(points, -1, axis=0))
    if len(fix_index) == tracks.n_fixes:
        return length_m
    start_points = points.repeat(np.diff(fix_index, append=tracks.n_fixes), axis=0)
    excursion_m = np.maximum.reduceat(norm(tracks.points - start_points), fix_index)
    noise_m = get_motion_statistics(tracks).noise_tolerance_m[tracks.fix_object_index[fix_index]]
    return np.maximum(length_m, (excursion_m - noise_m) / 2)


def compute_turning_angles_rad(tracks: Tracks, fix_index: IndexArray) -> FloatArray:
    """Return the counterclockwise turn at each fix of the path through the fixes `fix_index`.

    The values at both ends of a track are meaningless.
    """
    points = tracks.points.take(fix_index, axis=0)
    east, north = tracks.space.compute_east_north_axes(points)
    outgoing = np.diff(points, axis=0, append=points[-1:])
    incoming = np.roll(outgoing, 1, axis=0)
    return np.arctan2(dot(outgoing, north), dot(outgoing, east)) - np.arctan2(
        dot(incoming, north), dot(incoming, east)
    )
