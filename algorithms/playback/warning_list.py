"""The list of current warnings, and the log from which earlier lists are replayed.

A warning is a predicted encounter of two objects, a predicted arrival of an object in a zone, or an
alert (a detected anomaly). A detection is a warning as the models report it at one time. Detections
with the same key update one warning. Times are Unix seconds, and points are 3-D Cartesian positions
in meters.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays.types import PointArray
from ..data.table import Table, to_datetime_column

KEEP_PROBABILITY_FRACTION = 0.5
"""A raised warning stays active down to this fraction of the probability that raises one."""
_ENDED_DURATION_HORIZONS = 0.5
"""A warning stays listed for this many forecast horizons after it has ended."""
_LOG_INTERVAL_HORIZONS = 0.05
"""Between lists with the same warnings, the log keeps this interval, in forecast horizons."""
_MAX_LOGGED_WARNING_COUNT = 20_000
"""The limit on the summed lengths of the logged lists."""
_MAX_RAISED_ALERT_COUNT = 500


class WarningKind(Enum):
    """What a warning reports."""

    ENCOUNTER = auto()
    ARRIVAL = auto()
    ALERT = auto()


class WarningKey(NamedTuple):
    """The identity of a warning."""

    kind: WarningKind
    object_ids: tuple[str, ...]
    """The id of the object as text, or the sorted ids of a pair."""
    subject: str = ""
    """The zone name of an arrival, or the reason of an alert."""


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    """The state of one warning at one time."""

    key: WarningKey
    event_time: float
    """The time of the closest approach, of the arrival, or at which the anomaly began."""
    probability: float
    """NaN for an alert, which is observed and not predicted."""
    point: PointArray
    """Shape (3,): the location of the closest approach, of the zone, or of the anomaly."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """The row of the model's table, by column name, with times in Unix seconds."""
    paths: tuple[PointArray, ...] = ()
    """For an encounter: each object's predicted path up to `event_time`."""


class ListedWarning(NamedTuple):
    """A row of a `WarningList`."""

    detection: Detection
    """The latest detection."""
    raised_time: float
    """The time of the first detection."""
    ended_time: float = np.inf
    """The first time at which it was no longer detected, or infinity."""

    @property
    def is_active(self) -> bool:
        """Whether the warning has not ended."""
        return self.ended_time == np.inf


@dataclass(frozen=True)
class WarningList:
    """The warnings at `time`, with the most recently raised first."""

    time: float = -np.inf
    warnings: Mapping[WarningKey, ListedWarning] = field(default_factory=dict)

    @property
    def active_detections(self) -> list[Detection]:
        """The latest detection of each warning that has not ended."""
        return [warning.detection for warning in self.warnings.values() if warning.is_active]

    def apply_detections(
        self, time: float, detections: Iterable[Detection], min_probability: float, horizon_s: float
    ) -> WarningList:
        """Return the list at `time`, given all `detections` at that time.

        A detection raises a warning from `min_probability`, and updates a listed one from
        `KEEP_PROBABILITY_FRACTION` of that. A warning without a detection ends, but stays listed
        for a part of the forecast horizon `horizon_s`, so that it can resume in the same row.
        """
        listed = {
            key: warning._replace(ended_time=min(warning.ended_time, time))
            for key, warning in self.warnings.items()
            if time - warning.ended_time <= _ENDED_DURATION_HORIZONS * horizon_s
        }
        raised = {}
        for detection in sorted(detections, key=lambda detection: detection.event_time):
            key = detection.key
            threshold = min_probability * (KEEP_PROBABILITY_FRACTION if key in listed else 1)
            if detection.probability < threshold:
                continue
            if key in listed:
                listed[key] = ListedWarning(detection, listed[key].raised_time)
            else:
                raised[key] = ListedWarning(detection, time)
        return WarningList(time, raised | listed)


@dataclass(frozen=True)
class RaisedAlerts:
    """The latest `_MAX_RAISED_ALERT_COUNT` alerts, including those that are no longer listed."""

    details: Mapping[tuple[WarningKey, float], Mapping[str, Any]] = field(default_factory=dict)
    """The latest `Detection.details` of each alert, by its key and its start time."""

    def merge_list(self, warning_list: WarningList) -> RaisedAlerts:
        """Return a copy with the active alerts of `warning_list`, or this instance if it has none."""
        active_details = {
            (detection.key, detection.event_time): detection.details
            for detection in warning_list.active_detections
            if detection.key.kind is WarningKind.ALERT
        }
        if not active_details:
            return self
        # A later detection may move the start of an alert. It replaces the alerts that it overlaps.
        start_times = dict(active_details.keys())
        items = [
            (identity, details)
            for identity, details in self.details.items()
            if details["end_time"] < start_times.get(identity[0], np.inf)
        ]
        return RaisedAlerts(dict([*items, *active_details.items()][-_MAX_RAISED_ALERT_COUNT:]))

    @cached_property
    def table(self) -> Table:
        """The alerts by descending score, with the columns that the explorer displays."""
        rows = sorted(self.details.values(), key=lambda row: -row["score"])
        columns = {
            name: np.array([row[name] for row in rows], dtype=object)
            for name in ("object_id", "reason", "score", "explanation", "explanation_knots")
        }
        for name in ("start_time", "end_time"):
            columns[name] = to_datetime_column(np.array([row[name] for row in rows], dtype=float))
        return Table(columns)


class WarningLog:
    """The lists that were shown, in order of time. The earliest are dropped to limit its memory."""

    def __init__(self, alerts: RaisedAlerts | None = None) -> None:
        self.alerts = alerts or RaisedAlerts()
        self._lists: deque[WarningList] = deque()
        self._row_count = 0

    @property
    def latest_list(self) -> WarningList:
        """The list that was appended last, or an empty list."""
        return self._lists[-1] if self._lists else WarningList()

    def append_list(self, warning_list: WarningList, horizon_s: float) -> None:
        """Log `warning_list`, which must not be earlier than `latest_list`.

        It replaces `latest_list` if that only repeats the warnings of a list shortly before it.
        `horizon_s` is the forecast horizon.
        """
        self.alerts = self.alerts.merge_list(warning_list)
        lists = self._lists
        if (
            len(lists) > 1
            and lists[-1].time - lists[-2].time < _LOG_INTERVAL_HORIZONS * horizon_s
            and _get_states(lists[-1]) == _get_states(lists[-2])
        ):
            self._row_count -= _count_rows(lists.pop())
        lists.append(warning_list)
        self._row_count += _count_rows(warning_list)
        while self._row_count > _MAX_LOGGED_WARNING_COUNT and len(lists) > 1:
            self._row_count -= _count_rows(lists.popleft())

    def find_list(self, time: float) -> WarningList | None:
        """Return the list that was current at `time`, or None if the log starts later."""
        index = bisect_right(self._lists, time, key=lambda warning_list: warning_list.time)
        return self._lists[index - 1] if index else None


def _get_states(warning_list: WarningList) -> dict[WarningKey, bool]:
    """Return whether each warning of `warning_list` is active."""
    return {key: warning.is_active for key, warning in warning_list.warnings.items()}


def _count_rows(warning_list: WarningList) -> int:
    """Return the size of `warning_list` for the limit of the log. An empty list counts too."""
    return len(warning_list.warnings) + 1
