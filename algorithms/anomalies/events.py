"""Anomaly events: the parts of tracks that deviate from the training data or break a rule.

A raw score is the output of one detector. A trip is a scoring window: it includes its short stops,
and lasts a day at most.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..arrays.columns import ColumnarData
from ..arrays.types import FloatArray, IndexArray
from ..data.tracks import Tracks


class AnomalyType(IntEnum):
    """The test that produced an event."""

    OFF_LANE = 0
    """Travel beside the nearby tracks of the training data."""
    WRONG_WAY = 1
    """Travel against the direction of the nearby tracks."""
    TOO_FAST = 2
    """Travel much faster than comparable tracks at that location."""
    TOO_SLOW = 3
    """Travel much slower than comparable tracks at that location."""
    STOP = 4
    """A stop where others do not stop, or not for as long."""
    GAP = 5
    """A long time without fixes, after which the track resumes."""
    TRAILING_GAP = 6
    """The track ends while it is moving, and has not resumed."""
    JUMP = 7
    """A move between two fixes that is too fast to be real."""
    WEAVING = 8
    """Quick changes of velocity that are unusual both for the location and for the trip."""
    MANEUVER = 9
    """The same at longer time scales, such as a loop or a U-turn."""
    OFF_ASSIGNED_ROUTE = 10
    """Travel far from the other trips on the route to which the object is assigned."""
    SPEED_LIMIT = 11
    """A speed between fixes above the limit of a zone."""
    REPORTED_SPEED_LIMIT = 12
    """A reported speed above the limit of a zone."""
    FORBIDDEN_ZONE = 13
    """A visit to a forbidden zone."""
    OFF_NETWORK = 14
    """Travel far from all tracks of the training data."""
    OFF_ASSIGNED_LANE = 15
    """Travel beside the other trips on the assigned route."""


ANOMALY_REASONS = (
    "off route",
    "wrong way",
    "too fast",
    "too slow",
    "unusual stop",
    "silence",
    "silence",
    "jump",
    "erratic course",
    "erratic course",
    "off route",
    "speed limit",
    "speed limit",
    "forbidden zone",
    "off route",
    "off route",
)
"""The values of the `reason` column, indexed by `AnomalyType`. Some types have the same reason."""


@dataclass(frozen=True)
class AnomalyEvents(ColumnarData):
    """Parts of tracks that deviate from the training data. Each array has shape (n_events,)."""

    anomaly_type: IndexArray
    """The `AnomalyType`."""
    first_fix_index: IndexArray
    """The fix at which the event starts."""
    last_fix_index: IndexArray
    """The fix at which it ends."""
    peak_fix_index: IndexArray
    """The fix at which it deviates most."""
    raw_score: FloatArray
    """Positive, and on a logarithmic scale that is comparable only within one type."""
    observed_value: FloatArray
    """The distance in m or the speed in m/s at the peak, if the type has one."""
    expected_value: FloatArray
    """The usual or permitted speed in m/s, or the longest stop there in s, if the type has one."""
    peak_duration_s: FloatArray
    """The time over which a speed in `observed_value` is averaged, or 0 if it is too short to quote."""
    start_offset_s: FloatArray
    """The time from the first fix to the start of the event. It is 0 except in a forbidden zone."""
    end_offset_s: FloatArray
    """The time from the last fix to the end. It is 0 except there, and for a trailing gap."""
    n_compared: IndexArray
    """The number of trips in the training data with which the event was compared."""
    n_similar: IndexArray
    """The number of those that also stopped or had a gap.

    For a jump it is the number of jumps, and for a forbidden zone that of the fixes in it.
    """
    zone_index: IndexArray
    """The zone of a broken rule, as an index into `ZoneRules.labels`, or else -1."""

    @classmethod
    def from_candidates(
        cls,
        anomaly_type: AnomalyType,
        first_fix_index: IndexArray,
        last_fix_index: IndexArray,
        raw_score: FloatArray,
        *,
        peak_fix_index: IndexArray | None = None,
        observed_value: FloatArray | float = 0.0,
        expected_value: FloatArray | float = 0.0,
        peak_duration_s: FloatArray | float = 0.0,
        start_offset_s: FloatArray | float = 0.0,
        end_offset_s: FloatArray | float = 0.0,
        n_compared: IndexArray | int = 0,
        n_similar: IndexArray | int = 0,
        zone_index: IndexArray | int = -1,
    ) -> AnomalyEvents:
        """Return the candidates whose `raw_score` is positive.

        The arguments are the fields of this class. Scalars are broadcast, and `peak_fix_index`
        defaults to `first_fix_index`.
        """
        columns = np.broadcast_arrays(
            int(anomaly_type),
            first_fix_index,
            last_fix_index,
            first_fix_index if peak_fix_index is None else peak_fix_index,
            raw_score,
            observed_value,
            expected_value,
            peak_duration_s,
            start_offset_s,
            end_offset_s,
            n_compared,
            n_similar,
            zone_index,
        )
        return cls(*columns).select_rows(raw_score > 0)

    @classmethod
    def create_empty(cls) -> AnomalyEvents:
        """Return zero events, with the correct dtype in each column."""
        empty_indices = np.zeros(0, dtype=np.int64)
        return cls.from_candidates(AnomalyType.JUMP, empty_indices, empty_indices, np.zeros(0))

    def compute_time_spans(self, tracks: Tracks) -> tuple[FloatArray, FloatArray]:
        """Return the Unix times at which each event of `tracks` starts and ends."""
        return (
            tracks.time[self.first_fix_index] + self.start_offset_s,
            tracks.time[self.last_fix_index] + self.end_offset_s,
        )

    def compute_path_lengths_m(self, tracks: Tracks) -> FloatArray:
        """Return the distance along `tracks` from the first to the last fix of each event."""
        cumulative_m = tracks.cumulative_distance_m
        return cumulative_m[self.last_fix_index] - cumulative_m[self.first_fix_index]

    @property
    def cause_code(self) -> IndexArray:
        """A number that is equal for the events with the same reason and the same zone."""
        code_by_type = np.array([ANOMALY_REASONS.index(reason) for reason in ANOMALY_REASONS])
        return code_by_type[self.anomaly_type] + len(AnomalyType) * (self.zone_index + 1)
