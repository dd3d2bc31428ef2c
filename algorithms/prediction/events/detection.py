"""The interface that predicted encounters and predicted arrivals share.

An event is an encounter of two objects, or the arrival of one object in one zone, inside the
forecast horizon. A query is a request to forecast one track from one time. A `PathEnsemble` holds
the weighted future paths of some queries, each in a numbered slot.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from ...arrays.columns import ColumnarData
from ...arrays.operations import find_in_sorted
from ...arrays.types import BoolArray, FloatArray, IndexArray
from ...progress import ProgressCallback
from .ensemble import PathEnsemble

_KEY_SHIFT_BITS = 32
"""The number of bits of an event's key that hold its target."""


@dataclass(frozen=True)
class Events(ColumnarData):
    """Possible events, sorted by query and then by target."""

    query_index: IndexArray
    """Shape (n_events,): the query of the object."""
    target_index: IndexArray
    """Shape (n_events,): the query of the other object, or the zone."""
    probability: FloatArray
    """Shape (n_events,): the probability of the event."""
    time: FloatArray
    """Shape (n_events, 3): its Unix time at each of `ETA_QUANTILES`."""
    slot_index: IndexArray
    """Shape (n_events, 2): the most probable path to the event, of the object and of any other."""

    @classmethod
    def create_empty(cls) -> Events:
        """Return zero events."""
        indices = np.zeros(0, dtype=np.int64)
        return cls(indices, indices, np.zeros(0), np.zeros((0, 3)), np.zeros((0, 2), np.int64))

    @property
    def key(self) -> IndexArray:
        """Shape (n_events,): an ascending integer that identifies the query and the target."""
        return (self.query_index << _KEY_SHIFT_BITS) + self.target_index

    def get_probabilities(self, key: IndexArray) -> FloatArray:
        """Return the probability of each event in `key`, or 0 if it is not among these events."""
        return np.append(self.probability, 0)[find_in_sorted(self.key, key)]

    def get_median_times(self, key: IndexArray) -> FloatArray:
        """Return the median time of each event in `key`, or NaN if it is not among these events."""
        return np.append(self.time[:, 1], np.nan)[find_in_sorted(self.key, key)]

    def merge_by_score(
        self, other: Events, score: FloatArray, other_score: FloatArray
    ) -> tuple[Events, BoolArray]:
        """Return the union with `other`, and whether each row is from it: the higher score wins."""
        events = self.concatenate_rows(other)
        order = np.lexsort((-np.append(score, other_score), events.key))
        order = order[np.unique(events.key[order], return_index=True)[1]]
        return events.select_rows(order), order >= len(self)


class EventDetector(Protocol):
    """Finds one kind of event on the paths of an ensemble."""

    needs_snapshots: ClassVar[bool]
    """Whether an event involves several objects, whose queries must have a common time."""

    @property
    def cache_key(self) -> Hashable:
        """Equal for detectors that find the same events."""

    def detect_events(self, ensemble: PathEnsemble, progress: ProgressCallback) -> Events:
        """Return the events of `ensemble`, including those whose condition holds from the start."""

    def mark_ongoing(self, ensemble: PathEnsemble, events: Events) -> BoolArray:
        """Return whether the condition of each event already holds, so that it is no warning."""
