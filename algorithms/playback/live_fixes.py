"""The latest fixes of a data source that grows, within a fixed amount of memory.

The current time is that of the latest fix, and not that of the computer's clock. Screening is the
removal of outlier fixes. Times are Unix seconds.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..cleaning.screening import screen_tracks
from ..data.fix_store import FixStore, merge_fix_stores
from ..data.id_types import sort_by_object
from ..data.tracks import Tracks
from ..progress import ProgressCallback
from ..segmentation.trips import estimate_current_time

MAX_LIVE_FIX_COUNT = 1_000_000
"""Above this number of fixes, the earliest are dropped."""
_MAX_CLOCK_SKEW_S = 600
"""A few objects that are further ahead of all others are assumed to have a wrong clock."""


@dataclass(frozen=True)
class LiveFixes:
    """The retained fixes of all batches so far."""

    tracks: Tracks | None = None
    """One track per object, with its outliers. None until there is a fix."""
    current_time: float = -np.inf
    """It never decreases."""

    def merge_batch(self, batch: Tracks) -> LiveFixes:
        """Return a copy with the fixes of `batch`, or this instance if it has them all.

        The fixes may be late, or repeat or correct earlier ones.
        """
        stored = None if self.tracks is None else FixStore(self.tracks)
        result = merge_fix_stores(stored, FixStore(batch))
        if not result.is_new_or_corrected.any():
            return self
        tracks = sort_by_object(result.fix_store.tracks)
        if tracks.n_fixes > MAX_LIVE_FIX_COUNT:
            index = tracks.n_fixes - MAX_LIVE_FIX_COUNT
            tracks = tracks.filter_fixes(tracks.time >= np.partition(tracks.time, index)[index])
        return LiveFixes(tracks, max(self.current_time, estimate_latest_time(tracks)))


def estimate_latest_time(tracks: Tracks) -> float:
    """Return the time of the latest fix of `tracks`, ignoring a few clocks that are ahead."""
    return estimate_current_time(tracks.end_time, _MAX_CLOCK_SKEW_S)


def screen_time_range(
    tracks: Tracks, start_time: float, end_time: float, progress: ProgressCallback
) -> Tracks:
    """Screen the fixes with `start_time < time <= end_time`, using no others, and return them."""
    tracks = tracks.filter_fixes((tracks.time > start_time) & (tracks.time <= end_time))
    renumbered_tracks = tracks.with_metadata(row=np.arange(tracks.n_fixes), faults=None)
    return screen_tracks(renumbered_tracks, None, progress)
