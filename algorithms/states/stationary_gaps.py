"""The labeled state of a stationary gap: a long step in which the object stayed where it was.

A logger that sleeps overnight leaves no fix to classify. The night must not inherit the state of the
evening's last fix, such as "walk" or "work". A *resting state* is one whose labeled fixes lie almost
all in stays, such as "parked".
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..arrays.operations import divide_or_fill
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks
from ..progress import ProgressCallback
from ..segmentation.stays import find_stays
from ..segmentation.trips import mark_stay_steps
from .steps import NO_STATE, ClassifiedSteps, StateAssignment

_MIN_RESTING_STAY_FRACTION = 0.8
"""A resting state has at least this fraction of its labeled fixes in stays."""


def compute_stay_fractions(
    tracks: Tracks, label_index: IndexArray, n_states: int, progress: ProgressCallback
) -> FloatArray:
    """Return the fraction of each state's labeled fixes that lie in a stay, of shape (n_states,)."""
    is_labeled = label_index != NO_STATE
    is_stay_step = mark_stay_steps(tracks, find_stays(tracks, progress=progress))
    state_index = label_index[is_labeled]
    return divide_or_fill(
        np.bincount(state_index, is_stay_step[is_labeled], n_states),
        np.bincount(state_index, minlength=n_states),
    )


def assign_stationary_gaps(
    assignment: StateAssignment, steps: ClassifiedSteps, stay_fractions: FloatArray, bout_s: float
) -> StateAssignment:
    """Return `assignment` with a state for each stationary gap, by the first rule that applies.

    1. A resting state at either end of the gap continues through it.
    2. A gap of at most `bout_s`, the typical duration of a state, has the state of its first fix.
    3. A longer gap has the resting state with the highest of `stay_fractions`, or else no state.
    """
    gap_index = np.flatnonzero(steps.is_stationary_gap)
    start_state = assignment.fix_state_index[gap_index]
    end_state = assignment.fix_state_index[gap_index + 1]
    is_resting = stay_fractions >= _MIN_RESTING_STAY_FRACTION
    step_state_index = assignment.step_state_index.copy()
    step_state_index[gap_index] = np.select(
        [is_resting[start_state], is_resting[end_state], steps.tracks.step_s[gap_index] <= bout_s],
        [start_state, end_state, start_state],
        stay_fractions.argmax() if is_resting.any() else NO_STATE,
    )
    return replace(assignment, step_state_index=step_state_index)
