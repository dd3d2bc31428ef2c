"""Reporting the fixes that a model or a fix store drops when it exceeds `MAX_STORED_FIXES`.

A fix store is the copy of the raw fixes that is saved with a result, so that it can be updated.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays.types import BoolArray
from ..timestamps.time_zones import to_utc_datetime
from . import fix_store
from .labels import format_label
from .tracks import Tracks

_MAX_LISTED_IDS = 10
"""The maximum number of object ids that a message lists."""


class DroppedFixesWarning(UserWarning):
    """A model exceeded its fix limit, and dropped its earliest fixes."""


@dataclass(frozen=True)
class DroppedFixes:
    """A summary of the fixes that were dropped to stay within `max_fix_count`."""

    fix_count: int
    """The number of dropped fixes."""
    first_time: float
    """The time of the earliest dropped fix, in Unix seconds."""
    last_time: float
    """The time of the latest dropped fix, in Unix seconds."""
    object_ids: tuple[object, ...]
    """The ids of the objects that have no fix left."""
    max_fix_count: int
    """The limit that was exceeded."""

    @classmethod
    def from_mask(cls, tracks: Tracks, is_dropped: BoolArray) -> DroppedFixes:
        """Summarize the fixes of `tracks` where `is_dropped` is true. There must be at least one."""
        times = tracks.time[is_dropped]
        retained_counts = np.bincount(
            tracks.fix_object_index[~is_dropped], minlength=len(tracks.unique_object_ids)
        )
        return cls(
            len(times),
            float(times.min()),
            float(times.max()),
            tuple(tracks.unique_object_ids[retained_counts == 0].tolist()),
            fix_store.MAX_STORED_FIXES,
        )

    def format_object_ids(self) -> str:
        """Return the first `_MAX_LISTED_IDS` of `object_ids` as text."""
        texts = [format_label(object_id) for object_id in self.object_ids[:_MAX_LISTED_IDS]]
        return ", ".join(texts + ["…"] * (len(self.object_ids) > _MAX_LISTED_IDS))

    def __str__(self) -> str:
        return (
            f"{self.fix_count:,} fixes from {format_time(self.first_time)} to "
            f"{format_time(self.last_time)} were dropped to stay within the limit of "
            f"{self.max_fix_count:,} stored fixes. "
            f"Objects with no fix left: {self.format_object_ids() or 'none'}."
        )


def format_time(time: float) -> str:
    """Return `time`, in Unix seconds, as ISO 8601 text in UTC."""
    return to_utc_datetime(time).isoformat(" ", "seconds").replace("+00:00", " UTC")
