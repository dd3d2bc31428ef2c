"""Consecutive periods of a fixed wall-clock duration, such as local hours or days.

Wall-clock time is what a local clock shows, as seconds since 1970: Unix time plus the UTC offset.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np

from ..arrays.types import FloatArray, IndexArray
from ..errors import TrackMinerError
from .time_zones import DAY_S, HOUR_S, from_wall_clock, to_wall_clock

MAX_PERIOD_ROWS = 5_000_000
"""The limit on the rows of a table that has rows for every period."""
_ORIGIN_WALL_TIME = 4 * DAY_S
"""Periods are aligned to midnight on Monday, 5 January 1970."""
_DEFAULT_DURATIONS_S = (
    (3 * HOUR_S, 600),
    (2 * DAY_S, HOUR_S),
    (120 * DAY_S, DAY_S),
    (np.inf, 7 * DAY_S),
)
"""Pairs of a maximum time span of the data, and the default duration of a period for that span."""


@dataclass(frozen=True)
class Periods:
    """Consecutive time bins. Period `i` is from `edge_times[i]` to just before `edge_times[i + 1]`."""

    edge_times: FloatArray
    """Shape (n_periods + 1,): ascending Unix times."""
    duration_s: float
    """The wall-clock duration of a period. A daylight saving transition changes its elapsed time."""

    @classmethod
    def from_times(cls, times: FloatArray, duration_s: float | None, time_zone: tzinfo) -> Periods:
        """Create the periods that cover the Unix `times`.

        Days begin at midnight in `time_zone`, and weeks on Monday. If `duration_s` is None, it is
        derived from the span of `times`.
        """
        time_range = np.array([times.min(), times.max()]) if len(times) else np.zeros(2)
        first_wall_time, last_wall_time = to_wall_clock(time_range, time_zone)
        duration_s = duration_s or next(
            float(default_duration_s)
            for max_span_s, default_duration_s in _DEFAULT_DURATIONS_S
            if last_wall_time - first_wall_time <= max_span_s
        )
        # The margin of an hour allows for a daylight saving transition at either end.
        first_period = (first_wall_time - HOUR_S - _ORIGIN_WALL_TIME) // duration_s
        last_period = (last_wall_time + HOUR_S - _ORIGIN_WALL_TIME) // duration_s
        validate_period_row_count((last_period - first_period) + 2)
        edge_wall_times = np.arange(first_period, last_period + 2) * duration_s + _ORIGIN_WALL_TIME
        edge_times = np.unique(from_wall_clock(edge_wall_times, time_zone).unix_time)
        first_end_index, last_end_index = (
            edge_times.searchsorted(time_range, "right") if len(times) else (1, 0)
        )
        return cls(edge_times[first_end_index - 1 : last_end_index + 1], duration_s)

    def __len__(self) -> int:
        return len(self.edge_times) - 1

    def find_period_index(self, times: FloatArray) -> IndexArray:
        """Return the index of the period that contains each of the Unix `times`."""
        return self.edge_times.searchsorted(times, "right") - 1


def validate_period_row_count(n_rows: float) -> None:
    """Raise a `TrackMinerError` if `n_rows` exceeds `MAX_PERIOD_ROWS`."""
    if n_rows > MAX_PERIOD_ROWS:
        raise TrackMinerError(
            "`period` is too short: it would produce about {row_count:,.0f} rows, and the limit "
            "is {max_row_count:,}. Choose a longer period.",
            row_count=n_rows,
            max_row_count=MAX_PERIOD_ROWS,
        )
