"""`StatePrediction`: the movement states of tracks, as tables of points, segments and days.

A step is the move from one fix to the next. A *segment* is a maximal run of steps in one state. An
object's *record* runs from its first fix to its last. `Tracks.monotonic_time` is time shifted so that
it increases over all tracks.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..arrays.intervals import split_intervals
from ..arrays.operations import divide_or_fill, find_run_offsets
from ..arrays.types import AnyArray, FloatArray, IndexArray, LabelArray
from ..data.formatting import KMH_PER_MPS
from ..data.table import (
    Table,
    TabularResult,
    make_time_span_columns,
    to_date_column,
    to_datetime_column,
)
from ..data.tracks import Tracks
from ..geometry.shapes import POINT, Geometry
from ..summary.days import list_days
from ..summary.time_budget import sum_periods_by_hour
from ..timestamps.time_zones import DAY_S, from_wall_clock
from .steps import NO_STATE, ClassifiedSteps, StateAssignment


@dataclass(frozen=True, eq=False)
class StateRuns:
    """The maximal runs of steps with one state, or with none. Arrays have shape (n_runs,)."""

    track_index: IndexArray
    state_index: IndexArray
    """The index of the run's state, or `NO_STATE`."""
    first_fix_index: IndexArray
    last_fix_index: IndexArray
    """The fix at which the run ends, and the next run of its track starts."""


@dataclass(frozen=True, eq=False)
class StatePrediction(TabularResult):
    """The result of `StateModel.predict`. The main table has a row for each fix.

    Examples
    --------
    >>> from trackminer.algorithms import StateModel, simulate
    >>> prediction = StateModel(n_states=2).fit(simulate("fleet", 2).tracks).predict()
    >>> list(prediction.budget.columns)
    ['object_id', 'date', 'state', 'duration_s', 'time_fraction', 'distance_m']
    """

    PLOT_COLUMN: ClassVar[str | None] = "state"

    states: LabelArray
    """Shape (n_states,): the labels, or the names of the states from the slowest to the fastest."""
    steps: ClassifiedSteps
    """The tracks, with the classes of their steps."""
    assignment: StateAssignment
    """The index in `states` for each fix and each step."""
    time_zone: tzinfo
    """The time zone of the days of `budget`."""

    @property
    def tracks(self) -> Tracks:
        """The tracks whose states these are."""
        return self.steps.tracks

    @cached_property
    def table(self) -> Table:
        """A point for each fix, with `state` and `state_probability`."""
        tracks = self.tracks
        columns = {
            "object_id": tracks.object_ids[tracks.track],
            "time": to_datetime_column(tracks.time),
            "state": self._to_state_column(self.assignment.fix_state_index),
            "state_probability": self.assignment.probability.round(4),
        }
        return Table(columns, Geometry(POINT, tracks.space, tracks.x, tracks.y), tracks.row)

    @cached_property
    def runs(self) -> StateRuns:
        """The runs that make up the records: the segments, and the periods between them."""
        tracks = self.tracks
        state_index = self.assignment.step_state_index
        offsets = find_run_offsets(tracks.track, state_index)
        track_index = tracks.track[offsets[:-1]]
        last_index = np.minimum(offsets[1:], tracks.last_fix_index[track_index])
        has_steps = last_index > offsets[:-1]
        first_index = offsets[:-1][has_steps]
        return StateRuns(
            track_index[has_steps], state_index[first_index], first_index, last_index[has_steps]
        )

    @cached_property
    def segments(self) -> Table:
        """A line for each segment, with its state, times, length and mean speed."""
        tracks = self.tracks
        runs = self.runs
        has_state = runs.state_index != NO_STATE
        first_index = runs.first_fix_index[has_state]
        last_index = runs.last_fix_index[has_state]
        length_m = self._cumulative_m[last_index] - self._cumulative_m[first_index]
        start_time = tracks.time[first_index]
        end_time = tracks.time[last_index]
        columns = {
            "object_id": tracks.object_ids[runs.track_index[has_state]],
            "state": self.states[runs.state_index[has_state]],
            **make_time_span_columns(start_time, end_time),
            "length_m": length_m.round(3),
            "speed_kmh": (KMH_PER_MPS * length_m / (end_time - start_time)).round(4),
        }
        return Table(
            columns,
            lambda _: tracks.select_fix_ranges(first_index, last_index + 1).geometry,
            tracks.row[first_index],
        )

    @cached_property
    def budget(self) -> Table:
        """The time and distance in each state, for each object and each local day of its record.

        A row whose state is missing holds the time that belongs to no state. The durations of a day
        add up to the part of the record that lies in that day.
        """
        tracks = self.tracks
        runs = self.runs
        track_index, day = list_days(tracks, self.time_zone)
        day_start_time, day_end_time = (
            tracks.to_monotonic_time(
                track_index, from_wall_clock((day + shift) * float(DAY_S), self.time_zone).unix_time
            )
            for shift in (0, 1)
        )
        time = tracks.monotonic_time
        run_index, bin_index, start_time, end_time = split_intervals(
            day_start_time, time[runs.first_fix_index], time[runs.last_fix_index]
        )
        day_index = bin_index - 1
        end_time = np.minimum(end_time, day_end_time[day_index])  # `list_days` may omit days
        cells = (day_index, runs.state_index[run_index])  # `NO_STATE` is the last column
        duration_ms = np.zeros((len(day), len(self.states) + 1))
        np.add.at(duration_ms, cells, np.rint(1000 * end_time) - np.rint(1000 * start_time))
        distance_m = np.zeros_like(duration_ms)
        if len(run_index):
            bounds_m = np.interp([start_time, end_time], time, self._cumulative_m)
            np.add.at(distance_m, cells, bounds_m[1] - bounds_m[0])
        distance_m[:, NO_STATE] = np.nan

        # A day with any state lists all states, so that a mean over days includes the zeros.
        has_row = duration_ms > 0
        has_row[:, :NO_STATE] = has_row[:, :NO_STATE].any(axis=1, keepdims=True)
        day_index, column_index = np.nonzero(has_row)
        columns = {
            "object_id": tracks.object_ids[track_index[day_index]],
            "date": to_date_column(day[day_index]),
            "state": self._to_state_column(
                np.where(column_index < len(self.states), column_index, NO_STATE)
            ),
            "duration_s": duration_ms[has_row] / 1000,
            "time_fraction": duration_ms[has_row] / duration_ms.sum(axis=1)[day_index],
            "distance_m": distance_m[has_row].round(3),
        }
        return Table(columns, rows=tracks.row[tracks.first_fix_index[track_index[day_index]]])

    @cached_property
    def summary(self) -> Table:
        """A row for each state, with its total time and distance, mean speed and segment count."""
        runs = self.runs

        def sum_by_state(values: AnyArray) -> FloatArray:
            differences = values[runs.last_fix_index] - values[runs.first_fix_index]
            return np.bincount(runs.state_index + 1, differences, len(self.states) + 1)[1:]

        duration_s = sum_by_state(self.tracks.time)
        distance_m = sum_by_state(self._cumulative_m)
        return Table(
            {
                "state": self.states,
                "duration_s": duration_s,
                "distance_m": distance_m,
                "speed_kmh": KMH_PER_MPS * divide_or_fill(distance_m, duration_s, np.nan),
                "n_segments": np.bincount(runs.state_index + 1, minlength=len(self.states) + 1)[1:],
            }
        )

    def sum_by_hour(self, state_index: int) -> FloatArray:
        """Return all objects' seconds in one state within each local hour, with shape (24,)."""
        is_counted = self.runs.state_index == state_index
        start_time = self.tracks.time[self.runs.first_fix_index[is_counted]]
        end_time = self.tracks.time[self.runs.last_fix_index[is_counted]]
        return sum_periods_by_hour(start_time, end_time, self.time_zone)

    @cached_property
    def _cumulative_m(self) -> FloatArray:
        """Shape (n_fixes,): the distance up to each fix, to which stationary gaps add nothing."""
        step_m = self.tracks.step_m * (self.steps.is_known & ~self.steps.is_stationary_gap)
        return np.cumsum(np.append(0.0, step_m))[:-1]

    def _to_state_column(self, state_index: IndexArray) -> AnyArray:
        """Return the state at each index. `NO_STATE` becomes None, or is masked among integers."""
        if self.states.dtype.kind == "i":
            return np.ma.masked_array(self.states[state_index], state_index == NO_STATE)
        return np.append(self.states, [None])[state_index]
