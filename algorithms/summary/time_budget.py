"""The time budget of tracks: in which steps each object was moving, stationary or in an unknown state.

A step is the move from one fix to the next. Arrays that describe steps have shape (n_fixes,), with
the value of each step at its first fix. A gap is a step that is not observed.

Screened tracks have had their outliers removed, and a residual jump is an impossibly fast step that
remains in them.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo
from enum import IntEnum

import numpy as np

from ..arrays.operations import concatenate_ranges, divide_or_fill, find_run_offsets
from ..arrays.types import BoolArray, FloatArray, IndexArray
from ..cleaning.jumps import mark_residual_jumps
from ..data.tracks import Tracks
from ..sampling.observation import StepClass
from ..segmentation.stays import Stays
from ..segmentation.trips import mark_stay_steps
from ..timestamps.time_zones import DAY_S, HOUR_S, to_wall_clock


class MotionState(IntEnum):
    """What an object did during a step."""

    NONE = 0
    """There is no step: the fix is the last of its track."""
    MOVING = 1
    """The step is part of a trip, and is not a routine gap."""
    STATIONARY = 2
    """It is part of a stay, a stationary gap, or observed drift that is not a trip."""
    UNKNOWN = 3
    """It is any other gap, or an impossible jump."""


@dataclass(frozen=True)
class TimeBudget:
    """The class, the state and the travelled distance of each step."""

    tracks: Tracks
    """One track per object."""
    step_classes: IndexArray
    """Shape (n_fixes,): the `StepClass` of each step."""
    states: IndexArray
    """Shape (n_fixes,): the `MotionState` of each step."""
    trip_step_m: FloatArray
    """Shape (n_fixes,): the length of each step along its trip, or 0 outside trips."""

    @classmethod
    def from_segmentation(
        cls,
        tracks: Tracks,
        step_classes: IndexArray,
        stays: Stays,
        trips: Tracks,
        trip_start_index: IndexArray,
    ) -> TimeBudget:
        """Combine `stays` and `trips`. `trip_start_index` is each trip's first fix in `tracks`."""
        is_drift = step_classes == StepClass.OBSERVED
        if tracks.is_screened:
            is_drift &= ~mark_residual_jumps(tracks)
        is_stationary = (
            is_drift | (step_classes == StepClass.STATIONARY_GAP) | mark_stay_steps(tracks, stays)
        )
        states = np.full(tracks.n_fixes, MotionState.UNKNOWN, dtype=np.uint8)
        states[is_stationary] = MotionState.STATIONARY
        states[tracks.last_fix_index] = MotionState.NONE
        step_index = concatenate_ranges(
            trip_start_index, trip_start_index + trips.n_fixes_per_track - 1
        )
        states[step_index] = np.where(
            step_classes[step_index] == StepClass.ROUTINE_GAP,
            MotionState.UNKNOWN,
            MotionState.MOVING,
        )
        trip_step_m = np.zeros(tracks.n_fixes)
        trip_step_m[step_index] = trips.step_m[np.isfinite(trips.step_s)]
        return cls(tracks, step_classes, states, trip_step_m)

    def sum_periods(
        self, track_index: IndexArray, start_time: FloatArray, end_time: FloatArray
    ) -> dict[str, FloatArray]:
        """Return the table columns of time and distance, for periods within the tracks.

        The arguments have one element for each period. A step that a period cuts is apportioned by
        time. `moving_s`, `stay_s` and `unknown_s` add up to the period, to the millisecond.
        """
        tracks = self.tracks
        # Steps of one class and state form a run, so that the sums over time have few terms.
        run_offsets = find_run_offsets(self.step_classes, self.states)
        run_start_index = run_offsets[:-1]
        run_classes = self.step_classes[run_start_index]
        run_states = self.states[run_start_index]
        run_start_ms = _to_milliseconds(tracks.time[run_start_index])
        run_ms = np.diff(run_start_ms, append=0) * (run_states != MotionState.NONE)

        bound_time = np.stack([start_time, end_time])
        fix_index = tracks.find_fix_at_or_before(np.tile(track_index, 2), bound_time.ravel())
        fix_index = fix_index.reshape(2, -1)
        run_index = run_offsets.searchsorted(fix_index, "right") - 1
        elapsed_ms = _to_milliseconds(bound_time) - run_start_ms[run_index]
        fraction = divide_or_fill(bound_time - tracks.time[fix_index], tracks.step_s[fix_index])

        def sum_time_s(is_counted: BoolArray) -> FloatArray:
            cumulative_ms = np.append(0, np.cumsum(run_ms * is_counted))[run_index]
            return np.diff(cumulative_ms + elapsed_ms * is_counted[run_index], axis=0)[0] / 1000

        def sum_distance_m(step_m: FloatArray) -> FloatArray:
            cumulative_m = np.append(0, np.cumsum(step_m))[fix_index]
            return np.diff(cumulative_m + fraction * step_m[fix_index], axis=0)[0].round(3)

        return {
            "tracked_s": sum_time_s(run_classes == StepClass.OBSERVED),
            "moving_s": sum_time_s(run_states == MotionState.MOVING),
            "stay_s": sum_time_s(run_states == MotionState.STATIONARY),
            "unknown_s": sum_time_s(run_states == MotionState.UNKNOWN),
            "distance_m": sum_distance_m(self.trip_step_m),
            "gap_distance_m": sum_distance_m(
                self.trip_step_m * (self.step_classes > StepClass.OBSERVED)
            ),
        }

    def sum_by_hour(self, state: MotionState, time_zone: tzinfo) -> FloatArray:
        """Return all objects' seconds in `state` within each local hour of the day, with shape (24,)."""
        run_offsets = find_run_offsets(self.states)
        is_counted = self.states[run_offsets[:-1]] == state
        start_time = self.tracks.time[run_offsets[:-1][is_counted]]
        end_time = self.tracks.time[run_offsets[1:][is_counted]]
        return sum_periods_by_hour(start_time, end_time, time_zone)


def sum_periods_by_hour(
    start_time: FloatArray, end_time: FloatArray, time_zone: tzinfo
) -> FloatArray:
    """Return the seconds that the periods spend within each local hour of the day, with shape (24,)."""
    local_start_s = to_wall_clock(start_time, time_zone) % DAY_S
    local_end_s = local_start_s + (end_time - start_time)

    def sum_seconds_in_hour(elapsed_s: FloatArray, hour: int) -> float:
        """Return the total time within `hour` of the intervals from midnight to each `elapsed_s`."""
        whole_days_s = elapsed_s // DAY_S * HOUR_S
        last_day_s = np.clip(elapsed_s % DAY_S - HOUR_S * hour, 0, HOUR_S)
        return float((whole_days_s + last_day_s).sum())

    return np.array(
        [
            sum_seconds_in_hour(local_end_s, hour) - sum_seconds_in_hour(local_start_s, hour)
            for hour in range(24)
        ]
    )


def _to_milliseconds(time: FloatArray) -> IndexArray:
    """Return the Unix `time` in whole milliseconds, whose sums are exact."""
    return np.rint(1000 * time).astype(np.int64)
